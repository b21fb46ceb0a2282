"""Fitting proportional-odds models to counts, many at once. Two responses make it logistic."""

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Bools, Floats, logistic

_ITERATIONS = 60
_TOLERANCE = 1e-11  # the deviance that one more Newton step would gain
_RIDGE = 1e-9  # lets a predictor that is all zeros through, with a huge standard error


class Fit(Struct, frozen=True):
    """One row a model. Coefficients are the intercepts, then one for each predictor."""

    coefficients: Floats
    standard_errors: Floats
    deviance: Floats
    converged: Bools


def intercepts(counts: Floats) -> Floats:
    """The fit with no predictor: the logit of reaching each response above the lowest."""
    totals = counts.sum(axis=-1).T
    below = totals.cumsum(axis=1)[:, :-1]
    return np.asarray(np.log((totals.sum(axis=1, keepdims=True) - below) / below))


def fit(counts: Floats, design: Floats, start: Floats) -> Fit:
    """Newton's method for logit P(Y >= j) = intercept_j + design . beta (McCullagh, 1980).

    `counts` is (responses, models, cells), each response occurring in each model, and `design`
    is (models, predictors, cells). Coefficients that `start` lacks begin at 0.
    """
    size = len(counts) - 1 + design.shape[1]
    coefficients = np.pad(start, [(0, 0), (0, size - start.shape[1])])
    errors, converged = np.full(coefficients.shape, np.nan), np.zeros(len(start), bool)
    active = np.arange(len(start))
    reach, deviance = _evaluate(counts, design, coefficients)
    for _ in range(_ITERATIONS):
        gradient, information = _derivatives(counts, design, reach)
        covariance = np.linalg.inv(information + _RIDGE * np.eye(size))
        step = (covariance @ gradient[..., None])[..., 0]
        done = (step * gradient).sum(axis=1) < _TOLERANCE
        converged[active[done]] = True
        errors[active[done]] = np.sqrt(np.abs(np.diagonal(covariance[done], axis1=1, axis2=2)))
        if done.all():
            break
        if done.any():
            active, counts, design, step = (
                active[~done],
                counts[:, ~done],
                design[~done],
                step[~done],
            )
        for _ in range(30):
            reach, new = _evaluate(counts, design, coefficients[active] + step)
            worse = ~(new <= deviance[active] * (1 + 1e-12) + 1e-12)
            if not worse.any():
                break
            step[worse] /= 2
        coefficients[active] += step
        deviance[active] = new
    return Fit(coefficients, errors, deviance, converged)


def _probabilities(reach: Floats) -> Floats:
    """From P(Y >= j) to P(Y = j)."""
    p: Floats = np.concatenate([1 - reach[:1], reach[:-1] - reach[1:], reach[-1:]])
    return p.clip(min=1e-100)


def _evaluate(counts: Floats, design: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
    cuts = len(counts) - 1
    linear = (coefficients[:, None, cuts:] @ design)[:, 0]
    reach = logistic(coefficients.T[:cuts, :, None] + linear)
    return reach, -2 * np.einsum("jmn,jmn->m", counts, np.log(_probabilities(reach)))


def _derivatives(counts: Floats, design: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood's gradient and the observed information."""
    cuts, p = len(reach), _probabilities(reach)
    density, per_p = reach * (1 - reach), counts / p
    per_p2 = per_p / p
    score = density * (per_p[1:] - per_p[:-1])
    own = density**2 * (per_p2[1:] + per_p2[:-1]) - (1 - 2 * reach) * score
    neighbours = -density[:-1] * density[1:] * per_p2[1:-1]
    by_cut = own.copy()
    by_cut[:-1] += neighbours
    by_cut[1:] += neighbours
    information = np.zeros((len(design), *[cuts + design.shape[1]] * 2))
    cut = np.arange(cuts)
    information[:, cut, cut] = own.sum(axis=-1).T
    information[:, cut[:-1], cut[1:]] = information[:, cut[1:], cut[:-1]] = neighbours.sum(
        axis=-1
    ).T
    information[:, cuts:, :cuts] = across = design @ by_cut.transpose(1, 2, 0)
    information[:, :cuts, cuts:] = across.swapaxes(1, 2)
    information[:, cuts:, cuts:] = (design * by_cut.sum(axis=0)[:, None]) @ design.swapaxes(1, 2)
    slopes = (design @ score.sum(axis=0)[..., None])[..., 0]
    return np.concatenate([score.sum(axis=-1).T, slopes], axis=1), information
