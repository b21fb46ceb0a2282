"""Spray's study as a numpy loop over fast-mlsirm's Mantel-Haenszel."""

import sys

import fast_mlsirm
import numpy as np

SIZES = [(n, n) for n in (2000, 1000, 500, 250, 100, 50)] + [(2000, 200), (1000, 100), (500, 50)]
rng = np.random.default_rng(1)


def respond(items, group, theta):
    a, b, c = (items[f"{name}_{group}"] for name in "abc")
    p = c + (1 - c) / (1 + np.exp(-1.7 * a * (theta[:, None] - b)))
    return rng.random(p.shape) < p


for path, mean in zip(sys.argv[1:], (-0.5, -0.5, 0), strict=True):
    items = np.genfromtxt(path, delimiter=",", names=True, usecols=range(7))
    for reference, focal in SIZES:
        group = np.repeat([0, 1], [reference, focal])
        for _ in range(100):
            first = respond(items, "reference", rng.normal(0, 1, reference))
            second = respond(items, "focal", rng.normal(mean, 1, focal))
            responses = np.vstack([first, second]).astype(np.int8)
            fast_mlsirm.detect_dif_mantel_haenszel(responses, group, fdr_q=0.05)
