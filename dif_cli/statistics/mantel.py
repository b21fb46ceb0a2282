"""Mantel's test and its effect sizes, for items with ordered scores."""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Floats, dot, ratio, share
from dif_cli.model.counts import FOCAL, REFERENCE, Moments
from dif_cli.statistics.distributions import chi2_tail_1df
from dif_cli.statistics.standardization import contrast


class Mantel(Struct, frozen=True):
    mantel_chi2: Floats
    mantel_p: Floats
    smd: Floats
    smd_se: Floats
    smd_effect: Floats
    smd_effect_se: Floats
    liu_agresti: Floats
    liu_agresti_log_se: Floats


def mantel(counts: Floats) -> Mantel:
    """Mantel (1963): the focal group's total score against its expectation, on 1 df.

    The SMD is standardization on the item's points, and its effect size divides it by the
    item's pooled within-group SD. Both are negative against the focal group. The test is NaN if
    no stratum has both groups and two different scores.
    """
    moments = Moments.of(counts)
    by_stratum = contrast(moments)
    excess = dot(by_stratum.precision, by_stratum.difference)
    variance = dot(by_stratum.precision, by_stratum.pooled_variance)
    chi2 = np.where(variance > 0, ratio(excess**2, variance), np.nan)
    groups = moments.summed(-2)
    pooled_sd = np.sqrt(share(groups.deviations.sum(axis=-1), groups.n.sum(axis=-1) - 2))
    smd, se = by_stratum.mean, by_stratum.se
    effect = (ratio(smd, pooled_sd), ratio(se, pooled_sd))
    return Mantel(chi2, chi2_tail_1df(chi2), smd, se, *effect, *liu_agresti(counts))


def liu_agresti(counts: Floats) -> tuple[Floats, Floats]:
    """The common cumulative odds ratio and the standard error of its log (Liu & Agresti, 1996).

    Above 1 favors the reference group. It pools the 2 x 2 tables of every stratum and every cut
    between scores that occur. Zero, infinite or NaN as the Mantel-Haenszel odds ratio is.
    """
    below = counts.cumsum(axis=-1)
    x1, x2 = below[..., FOCAL, :], below[..., REFERENCE, :]
    n1, n2 = x1[..., -1:], x2[..., -1:]
    cut = counts.sum(axis=(-3, -2))[..., None, :] > 0
    n = np.maximum(n1 + n2, 1)
    r, s = (
        ((x * (m - y) / n) * cut).sum(axis=(-2, -1)) for x, m, y in ((x1, n2, x2), (x2, n1, x1))
    )
    odds_ratio = ratio(r, s)
    psi = np.where((r > 0) & (s > 0), odds_ratio, np.nan)[..., None, None]

    def paired(x: Floats) -> Floats:
        """A cut with itself, and twice with each lower one."""
        return np.asarray((2 * (x * cut).cumsum(axis=-1) - x) * cut)

    first = psi * (n1 - x1) * (n2 + (psi - 1) * x2) * paired(x2)
    second = (n2 - x2) * (psi * n1 - (psi - 1) * x1) * paired(x1)
    variance = ratio(((first + second) / n**2).sum(axis=(-2, -1)), r**2)
    return odds_ratio, np.sqrt(variance)
