"""Calibrating one group by marginal maximum likelihood.

The search is quasi-Newton, started from the cross-product information. It needs some 15 passes
over the data where EM needs hundreds.
"""

from collections.abc import Callable

import numpy as np
from msgspec import Struct

from dif_cli.irt.curves import Parameters
from dif_cli.irt.likelihood import Likelihood
from dif_cli.model.arrays import Bools, Floats, logistic
from dif_cli.model.settings import Model, Normal, Priors

_ITERATIONS = 1000
_FRESH_STARTS = 3  # iterations that compute the information anew
_TOLERANCE = 1e-8  # twice the log-likelihood that one more step would gain
_LONGEST_STEP = 1.0


class Calibrated(Struct, frozen=True):
    """One group on its own scale. In the 1PL the slopes are 1 and `sd` is estimated."""

    parameters: Parameters
    covariance: Floats
    """Of each item's (slope, b, c): (items, 3, 3). NaN if the information is singular."""
    sd: float
    log_likelihood: float
    iterations: int
    converged: bool


class _Posterior:
    """The objective over the free parameters. The 1PL's slopes are one parameter."""

    def __init__(self, likelihood: Likelihood, items: int, model: Model, priors: Priors) -> None:
        self.likelihood, self.count = likelihood, 3 if model == "3pl" else 2
        self._priors = priors if model == "3pl" else Priors("none", "none")
        self.free = np.arange(items * self.count).reshape(items, self.count)
        if model == "1pl":
            self.free = np.column_stack([np.zeros(items, int), 1 + np.arange(items)])
        self._spread = np.eye(self.free.max() + 1)[self.free.ravel()]

    def prior(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """The log prior, its gradient, and its information (a diagonal)."""
        value, (gradient, information) = 0.0, np.zeros((2, *parameters.shape))
        on_slope, on_c, slope = self._priors.log_a, self._priors.logit_c, parameters[:, 0]
        if isinstance(on_slope, Normal):
            if slope.min() <= 0:
                return -np.inf, gradient, information
            z = (np.log(slope / 1.7) - on_slope.mean) / on_slope.sd
            value -= float(z @ z) / 2
            gradient[:, 0], information[:, 0] = (
                -z / on_slope.sd / slope,
                (on_slope.sd * slope) ** -2,
            )
        if isinstance(on_c, Normal):
            z = (parameters[:, 2] - on_c.mean) / on_c.sd
            value -= float(z @ z) / 2
            gradient[:, 2], information[:, 2] = -z / on_c.sd, on_c.sd**-2
        return value, gradient, information

    def evaluate(self, free: Floats) -> tuple[float, Floats]:
        prior, prior_gradient, _ = self.prior(free[self.free])
        value, gradient = self.likelihood.value_and_gradient(free[self.free])
        return value + prior, (gradient + prior_gradient).ravel() @ self._spread

    def covariance(
        self, free: Floats, information: Callable[[Floats], Floats], ridge: float
    ) -> Floats:
        full = information(free[self.free]) + np.diag(self.prior(free[self.free])[2].ravel())
        return np.linalg.inv(self._spread.T @ full @ self._spread + ridge * np.eye(len(free)))


def calibrate_group(
    right: Bools, given: Bools, model: Model, priors: Priors, on_step: Callable[[], None]
) -> Calibrated:
    """Every item must have both right and wrong answers."""
    posterior = _Posterior(Likelihood(right, given), right.shape[1], model, priors)
    start = np.zeros(posterior.free.max() + 1)
    start[posterior.free] = _start(right.sum(axis=0) / given.sum(axis=0))[:, : posterior.count]
    if model == "3pl":
        start[posterior.free[:, 1]] -= 0.5
    free, value, iterations, converged = _maximize(posterior, start, on_step)
    covariance = posterior.covariance(free, posterior.likelihood.information, 1e-8)
    by_item = covariance[posterior.free[:, :, None], posterior.free[:, None, :]]
    parameters, by_item, sd = _as_slope_b_c(free[posterior.free], by_item, model)
    log_likelihood = value - posterior.prior(free[posterior.free])[0]
    return Calibrated(parameters, by_item, sd, log_likelihood, iterations, converged)


def _start(proportion_right: Floats) -> Floats:
    intercept = 1.2 * np.log(proportion_right / (1 - proportion_right))
    return np.column_stack([np.full_like(intercept, 1.2), intercept, np.full_like(intercept, -1.4)])


def _maximize(
    posterior: _Posterior, free: Floats, on_step: Callable[[], None]
) -> tuple[Floats, float, int, bool]:
    """BFGS with backtracking."""
    value, gradient = posterior.evaluate(free)
    for iteration in range(_ITERATIONS):
        on_step()
        if iteration < _FRESH_STARTS:
            inverse = posterior.covariance(free, posterior.likelihood.cross_product, 0.1)
        step = inverse @ gradient
        if step @ gradient < _TOLERANCE:
            return free, value, iteration, True
        step *= min(1.0, _LONGEST_STEP / np.abs(step).max())
        for _ in range(30):
            new_value, new_gradient = posterior.evaluate(free + step)
            if new_value >= value + 1e-4 * (step @ gradient) - 1e-14 * abs(value):
                break
            step /= 2
        else:
            return free, value, iteration, False
        change = gradient - new_gradient
        if (curvature := step @ change) > 0:
            moved = inverse @ change
            inverse += np.outer(step, step * (1 + change @ moved / curvature) - moved) / curvature
            inverse -= np.outer(moved, step) / curvature
        free, value, gradient = free + step, new_value, new_gradient
    return free, value, _ITERATIONS, False


def _as_slope_b_c(
    fitted: Floats, covariance: Floats, model: Model
) -> tuple[Parameters, Floats, float]:
    """b = -intercept / slope, with the covariance by the delta method."""
    items, count = fitted.shape
    slope = np.ones(items) if model == "1pl" else fitted[:, 0]
    b, c = -fitted[:, 1] / slope, logistic(fitted[:, 2]) if count == 3 else np.zeros(items)
    jacobian = np.zeros((items, 3, 3))
    jacobian[:, 1, 1], jacobian[:, 2, 2] = -1 / slope, c * (1 - c)
    if model != "1pl":
        jacobian[:, 0, 0], jacobian[:, 1, 0] = 1, -b / slope
    jacobian = jacobian[..., :count]
    definite = np.linalg.eigvalsh(covariance)[:, :1, None] > 0
    transformed = np.where(definite, jacobian @ covariance @ jacobian.swapaxes(1, 2), np.nan)
    sd = abs(float(fitted[0, 0])) if model == "1pl" else 1.0
    return Parameters.right_wrong(slope, b, c), transformed, sd
