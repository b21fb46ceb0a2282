"""Binning an outside score."""

import numpy as np

from dif_cli.model.arrays import Floats, Ints, share


def quantile_bins(scores: Floats, bins: int) -> tuple[Ints, Floats]:
    """Each examinee's bin and each bin's mean score, for each replication.

    Bins end at pooled quantiles, with ties kept together. A score with no more values than
    there are bins is matched exactly.
    """
    member, means = np.empty(scores.shape, np.intp), np.empty((len(scores), bins))
    for replication, values in enumerate(scores):
        edges = np.unique(values)
        if len(edges) > bins:
            edges = np.quantile(values, np.arange(1, bins) / bins, method="inverted_cdf")
        member[replication] = found = np.searchsorted(edges, values)
        means[replication] = share(np.bincount(found, values, bins), np.bincount(found, None, bins))
    return member, means
