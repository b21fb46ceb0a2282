"""Ability distributions: normal, skewed (Pearson type III) or a mixture of normals."""

import math

import numpy as np

from dif_cli.model.arrays import Floats
from dif_cli.model.settings import Ability, Component

_LEAST_SKEW = 1e-3  # below it the gamma's shape is too large to compute with, and as good as normal


def _components(ability: Ability) -> tuple[Floats, Floats, Floats]:
    parts = ability.mixture or (Component(1.0),)
    share, mean, sd = np.array([(part.share, part.mean, part.sd) for part in parts]).T
    return share / share.sum(), ability.mean + ability.sd * mean, ability.sd * sd


def draw(ability: Ability, size: int, rng: "np.random.Generator") -> Floats:
    if abs(ability.skew) >= _LEAST_SKEW:
        shape = 4 / ability.skew**2
        return (
            ability.mean + ability.sd * (rng.standard_gamma(shape, size) - shape) * ability.skew / 2
        )
    if not ability.mixture:
        return rng.normal(ability.mean, ability.sd, size)
    share, mean, sd = _components(ability)
    part = rng.choice(len(share), size, p=share)
    return rng.normal(mean[part], sd[part])


def density(ability: Ability, theta: Floats) -> Floats:
    if abs(ability.skew) >= _LEAST_SKEW:
        shape = 4 / ability.skew**2
        x = shape + 2 / ability.skew * (theta - ability.mean) / ability.sd
        inside = np.maximum(x, 1e-300)
        gamma = np.exp((shape - 1) * np.log(inside) - inside - math.lgamma(shape))
        return np.where(x > 0, gamma * 2 / abs(ability.skew) / ability.sd, 0)
    share, mean, sd = _components(ability)
    normals = np.exp(-0.5 * ((theta[:, None] - mean) / sd) ** 2) / (sd * math.sqrt(2 * math.pi))
    return np.asarray(normals @ share)


def quadrature(*abilities: Ability) -> tuple[Floats, Floats]:
    """Nodes that resolve every part of these distributions, and their trapezoid widths."""
    grids = []
    for ability in abilities:
        _, mean, sd = _components(ability)
        grids.append((mean[:, None] + sd[:, None] * np.linspace(-9, 9, 721)).ravel())
        if abs(ability.skew) > 0.2:  # the density starts abruptly, and its other tail is long
            start = ability.mean - 2 * ability.sd / ability.skew
            reach = np.append(-1e-9, np.linspace(0.001, 6, 1000) ** 2)
            grids.append(start + math.copysign(ability.sd, ability.skew) * reach)
    nodes = np.sort(np.concatenate(grids))
    return nodes, np.gradient(nodes)
