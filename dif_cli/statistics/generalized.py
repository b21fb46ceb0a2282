"""The generalized Mantel-Haenszel test, across any number of groups."""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Floats, share
from dif_cli.model.counts import CountTable
from dif_cli.statistics.distributions import chi2_tail


class Generalized(Struct, frozen=True):
    gmh_chi2: Floats
    gmh_df: Floats
    gmh_p: Floats


def generalized_mh(table: CountTable) -> Generalized:
    """General association of group and response (Landis, Heyman & Koch, 1978).

    Responses are unordered, there is no continuity correction and no sign. The degrees of
    freedom are the rank of the covariance; with none, the test is NaN.
    """
    chi2, df = np.full((2, *table.counts.shape[:-3]), np.nan)
    for place in np.ndindex(chi2.shape):
        excess, covariance = _moments(table.counts[place])
        values, vectors = np.linalg.eigh(covariance)
        kept = values > 1e-10 * values.max(initial=1e-3)
        if kept.any():
            chi2[place], df[place] = (
                ((excess @ vectors)[kept] ** 2 / values[kept]).sum(),
                kept.sum(),
            )
    return Generalized(chi2, df, chi2_tail(chi2, df))


def _moments(counts: Floats) -> tuple[Floats, Floats]:
    """Observed minus expected, summed over strata, and its hypergeometric covariance."""
    counts = counts[..., counts.any(axis=(0, 1))]
    groups, responses = counts.sum(axis=2), counts.sum(axis=1)
    n = groups.sum(axis=1, keepdims=True)
    excess = (counts.sum(axis=0) - groups.T @ share(responses, n))[1:, 1:]
    p, q = share(groups, n)[:, 1:], share(responses, n)[:, 1:]
    # Each stratum adds n^2 / (n - 1) times the Kronecker product of two multinomial covariances.
    by_response = q[:, :, None] * (np.eye(q.shape[1]) - q[:, None]) * share(n**2, n - 1)[..., None]
    covariance = -np.einsum("kg,kh,kcd->gchd", p, p, by_response, optimize="greedy")
    own = np.arange(p.shape[1])
    covariance[own, :, own] += np.tensordot(p, by_response, (0, 0))
    return excess.ravel(), covariance.reshape(excess.size, excess.size)
