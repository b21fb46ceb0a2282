"""The marginal likelihood of right/wrong responses (Bock & Aitkin, 1981) and its derivatives.

An item's parameters are (slope, intercept), or those and logit(c). Ability is standard normal,
on 61 equally spaced nodes from -6 to 6.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Bools, Floats, logistic

NODES = np.linspace(-6, 6, 61)
_LOG_WEIGHTS = -(NODES**2) / 2 - np.log(np.exp(-(NODES**2) / 2).sum())
_EXAMINEES_AT_ONCE = 1024  # so that a block's arrays stay in the processor's cache
_NEGLIGIBLE = 1e-9  # posterior weight


class Curves(Struct, frozen=True):
    """At each node: (items, nodes), with one parameter axis more for each derivative."""

    right: Floats
    wrong: Floats
    first: Floats
    second: Floats

    @property
    def per_residual(self) -> Floats:
        """A response's score is this times its residual."""
        return self.first / (self.right * self.wrong)[:, None]


def curves(parameters: Floats) -> Curves:
    count = parameters.shape[1]
    logit = np.clip(parameters[:, :1] * NODES + parameters[:, 1:2], -100, 100)
    knows, lacks = logistic(logit), logistic(-logit)
    c = logistic(np.clip(parameters[:, 2:], -100, 20)) if count == 3 else np.zeros((1, 1))
    wrong, linear = (1 - c) * lacks, np.array([NODES, np.ones_like(NODES)])
    first, second = np.zeros((len(logit), 3, len(NODES))), np.zeros((len(logit), 3, 3, len(NODES)))
    first[:, :2] = (wrong * knows)[:, None] * linear
    first[:, 2] = wrong * c
    second[:, :2, :2] = (first[:, :2] * (lacks - knows)[:, None])[:, None] * linear[:, None]
    second[:, 2, :2] = second[:, :2, 2] = -c[..., None] * first[:, :2]
    second[:, 2, 2] = first[:, 2] * (1 - 2 * c)
    return Curves(c + (1 - c) * knows, wrong, first[:, :count], second[:, :count, :count])


class _Block(Struct, frozen=True):
    """Examinees by items or nodes. `given` is one row of ones where no response is missing."""

    right: Floats
    given: Floats
    posterior: Floats
    log_likelihood: float

    def counts(self) -> Floats:
        """Expected numbers right and given, at each node."""
        at_node = self.posterior if len(self.given) > 1 else self.posterior.sum(axis=0)[None]
        return np.array([self.right.T @ self.posterior, self.given.T @ at_node])

    def scores(self, at: Curves) -> Floats:
        """Each examinee's gradient: (examinees, items x parameters)."""
        shape = (len(self.right), *at.first.shape[:2])
        gain, expected = (
            (self.posterior @ values.reshape(-1, len(NODES)).T).reshape(shape)
            for values in (at.per_residual, at.per_residual * at.right[:, None])
        )
        return (self.right[..., None] * gain - self.given[..., None] * expected).reshape(
            shape[0], -1
        )


class Likelihood:
    """`right` and `given` are (examinees, items). A response not given is not in the likelihood."""

    def __init__(self, right: Bools, given: Bools) -> None:
        self._right, self._given = right, None if given.all() else given

    def _blocks(self, at: Curves) -> Iterator[_Block]:
        log_wrong = np.log(at.wrong)
        log_odds = np.log(at.right) - log_wrong
        for start in range(0, len(self._right), _EXAMINEES_AT_ONCE):
            rows = slice(start, start + _EXAMINEES_AT_ONCE)
            right = self._right[rows].astype(float)
            given = np.ones((1, right.shape[1])) if self._given is None else self._given[rows] * 1.0
            joint = right @ log_odds
            joint += given @ log_wrong + _LOG_WEIGHTS
            peak = joint.max(axis=1, keepdims=True)
            joint -= peak
            np.exp(joint, out=joint)
            total = joint.sum(axis=1, keepdims=True)
            joint /= total
            yield _Block(right, given, joint, float((np.log(total) + peak).sum()))

    def value_and_gradient(self, parameters: Floats) -> tuple[float, Floats]:
        at, value, counts = curves(parameters), 0.0, np.zeros((2, len(parameters), len(NODES)))
        for block in self._blocks(at):
            value, counts = value + block.log_likelihood, counts + block.counts()
        residual = counts[0] - counts[1] * at.right
        return value, np.einsum("iq,ipq->ip", residual, at.per_residual)

    def cross_product(self, parameters: Floats) -> Floats:
        """The outer product of the scores: a quick estimate of the information."""
        at, total = curves(parameters), np.zeros((parameters.size, parameters.size))
        for block in self._blocks(at):
            scores = block.scores(at)
            total += scores.T @ scores
        return total

    def information(self, parameters: Floats) -> Floats:
        """The observed information, by Louis's (1982) identity."""
        at, (items, count) = curves(parameters), parameters.shape
        total, counts = np.zeros((items * count,) * 2), np.zeros((2, items, len(NODES)))
        products = np.zeros((len(NODES), items, items))
        for block in self._blocks(at):
            scores = block.scores(at)
            total, counts = total + scores.T @ scores, counts + block.counts()
            for node, weight in enumerate(block.posterior.T):
                rows = np.flatnonzero(weight > _NEGLIGIBLE)
                residual = block.right[rows]
                residual -= (block.given[rows] if len(block.given) > 1 else 1) * at.right[:, node]
                residual *= np.sqrt(weight[rows, None])
                products[node] += residual.T @ residual
        gain = at.per_residual
        missing = np.einsum("qij,ipq,jrq->ipjr", products, gain, gain, optimize=True)
        own = np.arange(items)
        missing[own, :, own] -= _complete_information(at, counts[0], counts[1])
        return np.asarray(total - missing.reshape(total.shape))


def _complete_information(at: Curves, right: Floats, given: Floats) -> Floats:
    """Each item's, were abilities known."""
    per_right, per_wrong = right / at.right, np.maximum(given - right, 0) / at.wrong
    curvature = per_right / at.right + per_wrong / at.wrong
    outer = np.einsum("iq,ipq,irq->ipr", curvature, at.first, at.first)
    return np.asarray(outer - np.einsum("iq,iprq->ipr", per_right - per_wrong, at.second))
