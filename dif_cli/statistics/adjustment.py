"""Adjusting p-values for the number of items tested."""

import numpy as np

from dif_cli.model.arrays import Floats
from dif_cli.model.settings import Adjustment


def adjusted(p: Floats, method: Adjustment) -> Floats:
    """Holm (1979) or Benjamini and Hochberg (1995) along the last axis. NaN is not a test."""
    if method == "none":
        return p
    order = np.argsort(p, axis=-1)
    ascending = np.take_along_axis(p, order, axis=-1)
    tests, rank = (~np.isnan(p)).sum(axis=-1, keepdims=True), np.arange(1, p.shape[-1] + 1)
    if method == "holm":
        stepped = np.maximum.accumulate(ascending * (tests - rank + 1), axis=-1)
    else:
        stepped = np.fmin.accumulate((ascending * tests / rank)[..., ::-1], axis=-1)[..., ::-1]
    return np.take_along_axis(np.minimum(stepped, 1), np.argsort(order, axis=-1), axis=-1)
