"""The Breslow-Day test that the odds ratio is the same at every score."""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Floats, dot, ratio, share
from dif_cli.model.counts import CountTable, cells
from dif_cli.statistics.distributions import chi2_tail, chi2_tail_1df
from dif_cli.statistics.mantel_haenszel import mantel_haenszel


class BreslowDay(Struct, frozen=True):
    breslow_day_chi2: Floats
    breslow_day_df: Floats
    breslow_day_p: Floats
    breslow_day_tarone_chi2: Floats
    breslow_day_tarone_p: Floats
    breslow_day_trend_chi2: Floats
    breslow_day_trend_p: Floats


def fitted_cell(reference: Floats, focal: Floats, right: Floats, odds_ratio: Floats) -> Floats:
    """The `a` cell that has these margins and this odds ratio, in a form that is stable at 1."""
    linear = focal - right + odds_ratio * (reference + right)
    constant = odds_ratio * reference * right
    root = np.sqrt(np.maximum(linear**2 + 4 * (1 - odds_ratio) * constant, 0))
    return ratio(2 * constant, linear + root)


def breslow_day(table: CountTable, *, several_forms: bool = False) -> BreslowDay:
    """Breslow and Day (1980), Tarone's (1985) correction, and the test of a trend in the score.

    Only strata with four non-zero margins count. The tests have no sign, and are NaN with fewer
    than two such strata or an odds ratio of zero or infinity.

    Forms and counts of blanks make many tiny strata, with which the chi-square rejected a quarter
    of clean items. There, a stratum counts only if its `a` cell has a variance of 1 or more.
    """
    a, b, c, d = cells(table.counts)
    reference, focal, right = a + b, c + d, a + c
    spread = share(reference * focal * right * (b + d), (reference + focal) ** 3)
    finely_cut = several_forms | table.blanks.any(axis=-1, keepdims=True)
    used = np.where(finely_cut, spread >= 1, spread > 0)
    df = used.sum(axis=-1) - 1.0
    common = mantel_haenszel(table.counts * used[..., None, None])
    defined = np.isfinite(common.mh_d_dif) & (df > 0)
    fitted = fitted_cell(
        reference, focal, right, np.where(defined, common.mh_odds_ratio, 1)[..., None]
    )
    margins = (fitted, reference - fitted, right - fitted, focal - right + fitted)
    precision = sum(1 / np.where(used, cell, 1) for cell in margins)
    residual, variance = np.where(used, a - fitted, 0), used / precision
    chi2 = np.where(defined, (residual**2 * precision).sum(axis=-1), np.nan)
    tarone = np.maximum(chi2 - ratio(residual.sum(axis=-1) ** 2, variance.sum(axis=-1)), 0)
    centred = table.score - ratio(dot(variance, table.score), variance.sum(axis=-1))[..., None]
    spread = dot(variance, centred**2)
    trend = np.where(
        defined & (spread > 1e-9), ratio(dot(residual, table.score) ** 2, spread), np.nan
    )
    df = np.where(defined, df, np.nan)
    return BreslowDay(
        chi2, df, chi2_tail(chi2, df), tarone, chi2_tail(tarone, df), trend, chi2_tail_1df(trend)
    )
