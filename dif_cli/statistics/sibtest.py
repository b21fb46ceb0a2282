"""SIBTEST and crossing SIBTEST."""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Array, Bools, Floats, Ints, dot, ratio, share
from dif_cli.model.counts import FOCAL, REFERENCE, CountTable, Moments
from dif_cli.statistics.distributions import chi2_tail, chi2_tail_1df

_FEWEST = 5  # a stratum needs more than this many of each group


class Sibtest(Struct, frozen=True):
    sibtest_beta: Floats
    sibtest_se: Floats
    sibtest_chi2: Floats
    sibtest_p: Floats
    sibtest_cross_beta: Floats
    sibtest_cross_chi2: Floats
    sibtest_cross_df: Floats
    sibtest_cross_p: Floats
    sibtest_cross_point: Floats


def sibtest(table: CountTable, included: Bools) -> Sibtest:
    """Shealy and Stout (1993); crossing by Li and Stout (1996), tested as in Chalmers (2018).

    `table` is compacted, holds every item, and matches on the `included` items without the
    studied one. Each group's mean is moved along its local slope to a common true score. Beta is
    their pooled-weight difference: positive favors the reference group. NaN if no stratum has
    enough examinees. Examinees of one form and one count of blanks make a test of their own.
    """
    moments, test = Moments.of(table.counts), _tests(table)
    true_score = _true_scores(table, moments, test, included)
    slope = ratio(_across(moments.mean), _across(true_score))
    kept = _usable(moments, test) & np.isfinite(slope).all(axis=-1)
    shift = true_score.mean(axis=-1, keepdims=True) - true_score
    means = np.where(kept[..., None], moments.mean + np.where(kept[..., None], slope, 0) * shift, 0)
    difference = means[..., REFERENCE] - means[..., FOCAL]
    size = moments.n.sum(axis=-1) * kept
    weight = ratio(size, size.sum(axis=-1, keepdims=True))
    parts, variances = weight * difference, weight**2 * share(moments.variance, moments.n).sum(-1)
    beta, variance = parts.sum(axis=-1), variances.sum(axis=-1)

    point = _crossing_point(table.score, difference, moments.n)
    sides = np.array([table.score <= point[..., None], table.score > point[..., None]])
    side_beta, side_variance = (parts * sides).sum(axis=-1), (variances * sides).sum(axis=-1)
    df = np.where(np.isnan(beta + point), np.nan, (side_variance > 0).sum(axis=0))
    cross = np.where(side_variance > 0, ratio(side_beta**2, side_variance), 0).sum(axis=0) + 0 * df
    chi2 = beta**2 / variance
    cross_beta = side_beta[0] - side_beta[1] + 0 * df
    crossing = (cross_beta, cross, df, chi2_tail(cross, df), point)
    return Sibtest(beta, np.sqrt(variance), chi2, chi2_tail_1df(chi2), *crossing)


def _tests(table: CountTable) -> Ints:
    """A number for each combination of form and count of blanks."""
    blanks = (table.blanks - table.blanks.min()).astype(int)
    key = table.form * (blanks.max() + 1) + blanks
    return np.asarray(((np.bincount(key.ravel()) > 0).cumsum() - 1)[key])


def _true_scores(table: CountTable, moments: Moments, test: Ints, included: Bools) -> Floats:
    """Kelley's estimate for each stratum and group, with that group's alpha on the rest score."""
    tests, groups = int(test.max()) + 1, moments.n.shape[-1]
    rows = np.arange(included.size).reshape(*included.shape, 1)
    cell = ((rows * tests + test)[..., None] * groups + np.arange(groups)).ravel()

    def by_test(*arrays: Floats) -> Moments:
        sums: list[Array] = [
            np.bincount(cell, a.ravel(), included.size * tests * groups) for a in arrays
        ]
        return Moments(*(total.reshape(*included.shape, tests, groups) for total in sums))

    def of_the_others(values: Array) -> Floats:
        own = values * included[..., None, None]
        return np.asarray(own.sum(axis=-3, keepdims=True) - own)

    score = table.score[..., None]
    item = by_test(moments.n, moments.total, moments.squares)
    rest = by_test(moments.n, moments.n * score, moments.n * score**2)
    length, explained = (
        of_the_others(item.n > 0),
        1 - ratio(of_the_others(item.variance), rest.variance),
    )
    alpha = np.where((length > 1) & (rest.variance > 0), explained, 0) * share(length, length - 1)
    mean, alpha = (values.ravel()[cell].reshape(moments.n.shape) for values in (rest.mean, alpha))
    return np.asarray(mean + np.maximum(alpha, 0) * (score - mean))


def _across(values: Floats) -> Floats:
    """The next stratum's value minus the one before's."""
    return np.roll(values, -1, axis=-2) - np.roll(values, 1, axis=-2)


def _usable(moments: Moments, test: Ints) -> Bools:
    """Strata with enough of both groups, some variance, and both groups on either side."""
    usable = np.asarray(((moments.n > _FEWEST) & (moments.variance > 0)).all(axis=-1))
    both = (moments.n > 0).all(axis=-1)
    for side in (1, -1):
        usable &= np.roll(both, side, axis=-1) & (np.roll(test, side, axis=-1) == test)
    usable[..., [0, -1]] = False
    return usable


def _crossing_point(score: Floats, difference: Floats, n: Floats) -> Floats:
    """Where a weighted line through the differences meets zero."""
    larger = n.max(axis=-1)
    weight = larger * (n > 0).all(axis=-1) * (larger > 0.01 * n.sum(axis=(-2, -1))[..., None])
    total = weight.sum(axis=-1)
    centre, level = ratio(dot(weight, score), total), ratio(dot(weight, difference), total)
    centred = score - centre[..., None]
    slope = ratio(dot(weight, centred * difference), dot(weight, centred**2))
    return centre - ratio(level, slope)
