"""PyPI's mirt, at its defaults. Prints the log-likelihood."""

import sys

import mirt
from reading import read

print(mirt.fit_mirt(read(sys.argv[1])[0].astype(int), model=sys.argv[2]).log_likelihood)
