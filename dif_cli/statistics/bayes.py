"""Empirical Bayes D-DIF, which steadies the estimates of small groups."""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Floats, ratio
from dif_cli.model.settings import Classes
from dif_cli.statistics.distributions import normal_tail

_LEAST_PRIOR_SD = 0.1  # an estimated variance of 0 would make every class certain


class Bayes(Struct, frozen=True):
    bayes_d_dif: Floats
    bayes_sd: Floats
    bayes_prob_c_minus: Floats
    bayes_prob_b_minus: Floats
    bayes_prob_a: Floats
    bayes_prob_b_plus: Floats
    bayes_prob_c_plus: Floats


def empirical_bayes(d_dif: Floats, se: Floats, rule: Classes) -> Bayes:
    """The posterior of the true D-DIF under a normal prior (Zwick, Thayer & Lewis, 1999).

    Over the items of the last axis, the prior's mean is that of D-DIF, and its variance that of
    D-DIF less the mean squared standard error. A true class depends on size alone. The sign is
    D-DIF's. NaN where D-DIF has no standard error, or fewer than three items have one.
    """
    known = np.isfinite(se)
    items = known.sum(axis=-1, keepdims=True)

    def average(values: Floats, lost: int = 0) -> Floats:
        total = np.where(known, values, 0).sum(axis=-1, keepdims=True)
        return np.where(items < 3, np.nan, ratio(total, items - lost))

    d_dif = np.where(known, d_dif, np.nan)
    mean = average(d_dif)
    prior = np.maximum(average((d_dif - mean) ** 2, 1) - average(se**2), _LEAST_PRIOR_SD**2)
    trust = prior / (prior + se**2)
    centre, sd = mean + trust * (d_dif - mean), np.sqrt(trust) * se
    above = [normal_tail((edge - centre) / sd) for edge in (-rule.c, -rule.b, rule.b, rule.c)]
    return Bayes(centre, sd, *-np.diff(above, axis=0, prepend=1, append=0) + 0.0)
