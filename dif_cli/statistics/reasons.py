"""Why an item differs: standardization of options, omits and items not reached.

After Dorans, Schmitt and Bleistein (1992). Positive means that the focal group does it more
often than matched reference examinees. All is NaN if no stratum holds both groups.
"""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Floats, ratio
from dif_cli.model.counts import FOCAL, REFERENCE, Moments
from dif_cli.statistics.distributions import chi2_tail_1df
from dif_cli.statistics.standardization import contrast


class Rates(Struct, frozen=True):
    reference: Floats
    focal: Floats
    std: Floats
    se: Floats
    p: Floats


def standardized_rates(counts: Floats) -> Rates:
    """The raw rate of each response in each group, and their standardized difference.

    Results are shaped (responses, ...).
    """
    chosen = np.moveaxis(counts, -1, 0)
    n = np.broadcast_to(chosen.sum(axis=0), chosen.shape)
    by_stratum = contrast(Moments(n, chosen, chosen))
    raw = ratio(chosen.sum(axis=-2), n.sum(axis=-2))
    std, se = by_stratum.mean, by_stratum.se
    p = chi2_tail_1df(ratio(std, np.where(se > 0, se, np.nan)) ** 2)
    return Rates(raw[..., REFERENCE], raw[..., FOCAL], std, se, p)
