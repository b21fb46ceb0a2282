"""fast-mlsirm's logistic regression."""

import sys

import fast_mlsirm
from reading import read

fast_mlsirm.detect_dif_logistic(*read(*sys.argv[1:]), fdr_q=0.05, max_iter=50)
