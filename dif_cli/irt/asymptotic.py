"""Spray's (1989) asymptotic indices: the DIF statistics with true ability matched exactly."""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Floats, ratio


class Asymptotic(Struct, frozen=True):
    odds_ratio: Floats
    std: Floats
    rmwsd: Floats


def asymptotic_indices(
    reference: Floats, focal: Floats, masses: tuple[Floats, Floats], focal_share: float
) -> Asymptotic:
    """Equations 4 to 6, from curves (items, points, nodes) and each group's mass at each node.

        STD   = integral of (PF - PR) gF
        MH    = integral of PR QF gR gF / g, over that of PF QR gR gF / g
        RMWSD = root of the integral of (PF - PR)^2 gF

    g is the mixture of the two densities. Negative STD and MH above 1 are against the focal
    group. For a polytomous item they are the SMD and the Liu-Agresti odds ratio. MH is NaN if
    the groups' abilities do not overlap.
    """
    in_reference, in_focal = (mass / mass.sum() for mass in masses)
    mixture = focal_share * in_focal + (1 - focal_share) * in_reference
    overlap = in_reference * in_focal / np.maximum(mixture, 1e-300)
    favoring = (
        (p * (1 - q)).sum(axis=1) @ overlap for p, q in ((reference, focal), (focal, reference))
    )
    difference = (focal - reference).sum(axis=1)
    return Asymptotic(ratio(*favoring), difference @ in_focal, np.sqrt(difference**2 @ in_focal))
