"""Tail probabilities. Those of the default analysis avoid scipy, which is slow to load."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from dif_cli.model.arrays import Floats


def normal_tail(z: Floats) -> Floats:
    """P(Z > z)."""
    tails = map(math.erfc, (z / math.sqrt(2)).ravel().tolist())
    return np.asarray(np.fromiter(tails, float, z.size).reshape(z.shape) / 2)


def normal_quantile(p: float) -> float:
    """NaN at 0 and 1."""
    return NormalDist().inv_cdf(p) if 0 < p < 1 else math.nan


def chi2_tail_1df(chi2: Floats) -> Floats:
    return 2 * normal_tail(np.sqrt(chi2))


def chi2_tail(chi2: Floats, df: ArrayLike) -> Floats:
    """NaN where there are no degrees of freedom."""
    from scipy.special import chdtrc

    return np.asarray(chdtrc(np.where(np.greater(df, 0), df, np.nan), chi2))
