"""The Mantel-Haenszel procedure for right/wrong items."""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Floats, dot, ratio
from dif_cli.model.counts import cells
from dif_cli.statistics.distributions import chi2_tail_1df

DELTA_PER_LOGIT = 2.35
_Z_95 = 1.959963984540054


class MantelHaenszel(Struct, frozen=True):
    mh_odds_ratio: Floats
    mh_d_dif: Floats
    mh_d_dif_se: Floats
    mh_d_dif_low: Floats
    mh_d_dif_high: Floats
    mh_chi2: Floats
    mh_p: Floats


def d_dif(odds_ratio: Floats) -> Floats:
    """The odds ratio on the ETS delta scale. Negative is against the focal group."""
    with np.errstate(divide="ignore"):
        return np.asarray(0.0 - DELTA_PER_LOGIT * np.log(odds_ratio))


def mantel_haenszel(counts: Floats) -> MantelHaenszel:
    """The common odds ratio and its test (Holland & Thayer, 1988), with cells as in `cells`.

        odds ratio = sum(a d / n) / sum(b c / n)
        D-DIF      = -2.35 ln(odds ratio)
        chi-square = max(|sum(a - E a)| - 1/2, 0)^2 / sum(Var a)

    The standard error is that of Robins, Breslow and Greenland (1986), and the interval is 95%.
    D-DIF is infinite if one sum is zero, and then has no standard error. All is NaN if both are.
    """
    a, b, c, d = cells(counts)
    reference, focal, right = a + b, c + d, a + c
    n = reference + focal
    per_person = 1 / np.maximum(n, 1)  # an empty stratum adds 0, not 0/0
    with_reference, with_focal = a * d * per_person, b * c * per_person
    r, s = with_reference.sum(axis=-1), with_focal.sum(axis=-1)
    concordant = (a + d) * per_person
    pr, ps = dot(concordant, with_reference), dot(concordant, with_focal)
    log_variance = (ratio(pr, r * r) + ratio(ps + r - pr, r * s) + ratio(s - ps, s * s)) / 2
    variance = dot(reference * focal * per_person**2, right * (n - right) / np.maximum(n - 1, 1))
    chi2 = ratio(np.maximum(np.abs(r - s) - 0.5, 0) ** 2, variance)
    odds_ratio = ratio(r, s)
    d_value = d_dif(odds_ratio)
    se = DELTA_PER_LOGIT * np.sqrt(np.where(np.isfinite(d_value), log_variance, np.nan))
    low, high = d_value - _Z_95 * se, d_value + _Z_95 * se
    return MantelHaenszel(odds_ratio, d_value, se, low, high, chi2, chi2_tail_1df(chi2))


def extreme_table_p(counts: Floats, d_value: Floats, bound: float) -> Floats:
    """The one-sided exact conditional test of |D-DIF| = `bound`, where D-DIF is infinite.

    Each stratum is then as extreme as its margins allow, so the p-value is the product of those
    tables' noncentral hypergeometric probabilities. NaN for every other item.
    """
    p = np.full(d_value.shape, np.nan)
    for place in zip(*np.nonzero(np.isinf(d_value)), strict=True):
        a, b, c, d = cells(counts[place])
        if d_value[place] > 0:
            a, b, c, d = b, a, d, c
        moves = np.minimum(a, d)
        a, b, c, d = (cell[moves > 0, None] for cell in (a, b, c, d))
        # Each step moves one examinee of each group to the other response.
        step = np.arange(moves.max())
        odds = np.maximum(a - step, 0) * np.maximum(d - step, 0) / ((b + step + 1) * (c + step + 1))
        with np.errstate(divide="ignore"):
            relative = (np.log(odds) - bound / DELTA_PER_LOGIT).cumsum(axis=-1)
        p[place] = np.exp(-np.logaddexp.reduce(relative, axis=-1, initial=0.0).sum())
    return p
