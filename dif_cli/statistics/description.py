"""How many examinees an item's result rests on, and how hard the item is."""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Floats, dot, ratio, share
from dif_cli.model.counts import FOCAL, REFERENCE, CountTable, Moments
from dif_cli.statistics.distributions import normal_quantile


class Description(Struct, frozen=True):
    n_reference: Floats
    n_focal: Floats
    n_unmatched: Floats
    effective_n: Floats
    p_reference: Floats
    p_focal: Floats


def unmatched(sizes: Floats) -> Floats:
    """Examinees in strata that hold one group only, from sizes shaped (..., strata, groups)."""
    reference, focal = sizes[..., REFERENCE], sizes[..., FOCAL]
    return np.asarray(((reference + focal) * (reference * focal == 0)).sum(axis=-1))


def effective_size(sizes: Floats) -> Floats:
    """The sum of nR nF / n over strata, to which the precision of D-DIF is proportional."""
    reference, focal = sizes[..., REFERENCE], sizes[..., FOCAL]
    return np.asarray(share(reference * focal, reference + focal).sum(axis=-1))


def describe(moments: Moments) -> Description:
    """A proportion right is a mean score for a polytomous item, and NaN if nobody is counted."""
    n, mean = moments.n.sum(axis=-2), ratio(moments.total.sum(axis=-2), moments.n.sum(axis=-2))
    return Description(
        n[..., REFERENCE],
        n[..., FOCAL],
        unmatched(moments.n),
        effective_size(moments.n),
        mean[..., REFERENCE],
        mean[..., FOCAL],
    )


def delta_difficulty(proportion_right: Floats) -> Floats:
    """13 - 4 z(p), the ETS scale (Pomplun et al., 1992). Higher is harder; NaN at 0 and 1."""
    return np.array([13 - 4 * normal_quantile(p) for p in proportion_right.tolist()])


def item_rest_z(table: CountTable) -> Floats:
    """The item's correlation with the rest of the matching score, times the root of n.

    Far below 0, weaker examinees do better on it. NaN if either does not vary.
    """
    points = np.arange(table.counts.shape[-1])
    counts, rest = table.counts.sum(axis=-2), table.score[..., None] - points
    flat = (*counts.shape[:-2], -1)
    weight = counts.reshape(flat)
    x, y = (np.broadcast_to(values, counts.shape).reshape(flat) for values in (points, rest))
    x, y = (
        values - share(dot(weight, values), weight.sum(axis=-1))[..., None] for values in (x, y)
    )
    return ratio(
        dot(weight, x * y),
        np.sqrt(share(dot(weight, x * x) * dot(weight, y * y), weight.sum(axis=-1))),
    )
