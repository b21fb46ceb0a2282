"""fast-mlsirm's Mantel-Haenszel, with one round of purification."""

import sys

import fast_mlsirm
from reading import read

fast_mlsirm.detect_dif_mantel_haenszel_purified(
    *read(*sys.argv[1:]), fdr_q=0.05, max_rounds=1, min_anchor_items=4
)
