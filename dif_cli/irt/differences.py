"""Tests of the difference between two groups' linked parameters. Linking error is ignored."""

import numpy as np
from msgspec import Struct

from dif_cli.irt.curves import Parameters
from dif_cli.model.arrays import Floats, logistic, ratio


def lord_chi2(
    reference: Parameters, focal: Parameters, covariance: Floats, free: list[int]
) -> Floats:
    """Lord's (1980) Wald test on the `free` ones of (slope, b, c). It has no sign.

    `covariance` is the sum of the groups'. NaN where that is unknown.
    """
    gaps = np.column_stack(
        [focal.slope - reference.slope, focal.b - reference.b, focal.c - reference.c]
    )
    gap, known = gaps[:, free], ~np.isnan(covariance).any(axis=(1, 2))
    inverse = np.linalg.pinv(np.nan_to_num(covariance[:, free][:, :, free]), hermitian=True)
    return np.where(known, np.einsum("ip,ipr,ir->i", gap, inverse, gap), np.nan)


class Areas(Struct, frozen=True):
    raju_signed: Floats
    raju_signed_se: Floats
    raju_unsigned: Floats
    raju_unsigned_se: Floats


def raju_areas(
    reference: Parameters, focal: Parameters, covariances: tuple[Floats, Floats]
) -> Areas:
    """The areas between two curves (Raju, 1988) and their standard errors (Raju, 1990).

    A positive signed area means harder for the focal group. Curves with different lower
    asymptotes enclose an infinite area, so the 3PL uses the mean of the two c.
    """
    gap, height = focal.b - reference.b, 1 - (reference.c + focal.c) / 2
    lean = 1 / reference.slope - 1 / focal.slope
    # Where the slopes are equal the curves never cross, and y is as good as infinite.
    y = np.clip(ratio(gap, np.where(lean == 0, 1e-12, lean)), -1e15, 1e15)
    beyond = np.logaddexp(0, -np.abs(y))
    unsigned = np.abs(gap) + 2 * np.abs(lean) * beyond
    by_gap, by_lean = 2 * logistic(y) - 1, 2 * (beyond + np.abs(y) * logistic(-np.abs(y)))
    variance = np.zeros_like(gap)
    for group, covariance in zip((reference, focal), covariances, strict=True):
        gradient = np.column_stack([by_lean / group.slope**2, by_gap])
        variance += np.einsum("ip,ipr,ir->i", gradient, covariance[:, :2, :2], gradient)
    signed_se = np.sqrt(covariances[0][:, 1, 1] + covariances[1][:, 1, 1])
    return Areas(height * gap, height * signed_se, height * unsigned, height * np.sqrt(variance))
