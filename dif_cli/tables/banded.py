"""The banded criterion: bivariate matching, coarse enough for small samples.

It is this project's own. docs/formula-scoring.md gives the evidence for the rule.
"""

import numpy as np

from dif_cli.model.arrays import Ints

ITEMS_PER_POINT_OF_WIDTH = 15
BLANK_QUANTILES = (0.35, 0.6, 0.78, 0.9)  # closer at the top, where counts of blanks spread out


def band(rights: Ints, blanks: Ints, everyones_blanks: Ints, items: Ints) -> tuple[Ints, Ints]:
    """The lowest score of each band of `rights`, and the band of `blanks`.

    The first axis is the replication. Bands of rights widen with the number of `items` in the
    criterion. Bands of blanks end at quantiles of both groups pooled, with ties kept together.
    """
    width = np.maximum(np.rint(items / ITEMS_PER_POINT_OF_WIDTH), 1).astype(int)[:, None, None]
    edges = np.quantile(everyones_blanks, BLANK_QUANTILES, axis=-1, method="inverted_cdf")
    return rights // width * width, (blanks > edges[:, :, None, None]).sum(axis=0)
