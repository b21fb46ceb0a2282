"""Logistic and proportional-odds regression tests of DIF."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from dif_cli.model.arrays import Array, Floats, Ints, dot, share
from dif_cli.model.counts import CountTable
from dif_cli.statistics.distributions import chi2_tail
from dif_cli.statistics.proportional_odds import Fit, fit, intercepts

_SEPARATED = 1e3  # a standard error, on a standardized predictor, that only separation gives
_CELLS_AT_ONCE = 400_000
_JODOIN_GIERL = (0.035, 0.070)


class Regression(Struct, frozen=True):
    lr_uniform_chi2: Floats
    lr_uniform_p: Floats
    lr_nonuniform_chi2: Floats
    lr_nonuniform_p: Floats
    lr_total_chi2: Floats
    lr_total_p: Floats
    lr_delta_r2: Floats
    lr_uniform_delta_r2: Floats
    lr_nonuniform_delta_r2: Floats
    lr_beta_group: Floats
    lr_beta_group_se: Floats
    lr_beta_interaction: Floats
    lr_beta_interaction_se: Floats


def regression(table: CountTable) -> Regression:
    """Likelihood-ratio tests of nested models (Swaminathan & Rogers, 1990; Zumbo, 1999).

    Model 1 has the score, with a line for each form, and the criterion's count of blanks.
    Model 2 adds the groups (uniform DIF), and model 3 their product with the score (non-uniform).
    R-squared is Nagelkerke's, on the item's own n. A positive coefficient favors the first focal
    group. What needs a model whose data are separated is NaN.
    """
    table = table.compacted()
    shape, others = table.counts.shape[:-3], table.counts.shape[-2] - 1
    arrays: list[Array] = [table.counts, table.score, table.blanks, table.form_ranks()]
    flat = CountTable(*(values.reshape(-1, *values.shape[len(shape) :]) for values in arrays))
    results = np.full((9, len(flat.counts)), np.nan)
    for items, batch in _alike(flat):
        results[:, items] = _nested_models(batch)
    n, null, first, second, third, *coefficients = results.reshape(9, *shape)

    def test(smaller: Floats, larger: Floats, df: int) -> tuple[Floats, Floats]:
        chi2 = np.maximum(smaller - larger, 0)
        return chi2, chi2_tail(chi2, df)

    def gain(smaller: Floats, larger: Floats) -> Floats:
        explained = np.exp((smaller - null) / n) - np.exp((larger - null) / n)
        return np.asarray(np.maximum(explained / -np.expm1(-null / n), 0))

    tests = (
        *test(first, second, others),
        *test(second, third, others),
        *test(first, third, 2 * others),
    )
    return Regression(
        *tests, gain(first, third), gain(first, second), gain(second, third), *coefficients
    )


def effect_level(delta_r2: Floats, significant: Array) -> Floats:
    """Jodoin and Gierl's (2001) classes as 0, 1 and 2. NaN where the fit failed."""
    return np.where(np.isnan(delta_r2), np.nan, significant * np.digitize(delta_r2, _JODOIN_GIERL))


def _alike(table: CountTable) -> Iterator[tuple[Ints, CountTable]]:
    """Batches of items whose models have one shape, without the responses that nobody gave."""
    given = table.counts.sum(axis=(1, 2)) > 0
    responses, forms = given.sum(axis=1), table.form.max(axis=1) + 1
    strata = table.counts.any(axis=(2, 3)).sum(axis=1)
    groups = table.counts.shape[2]
    for levels, lines in set(zip(responses.tolist(), forms.tolist(), strict=True)):
        alike = np.flatnonzero((responses == levels) & (forms == lines) & (levels > 1))
        width = strata[alike].max(initial=1)
        step = max(_CELLS_AT_ONCE // (width * groups * 2 * (lines + groups)), 1)
        for items in (alike[start : start + step] for start in range(0, len(alike), step)):
            kept = np.argsort(~given[items], axis=1, kind="stable")[:, None, None, :levels]
            counts = np.take_along_axis(table.counts[items, :width], kept, axis=-1)
            labels = (table.score[items, :width], table.blanks[items, :width])
            yield items, CountTable(counts, *labels, table.form[items, :width])


def _standardized(values: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    centred = values - share(dot(sizes, values), sizes.sum(axis=1))[:, None]
    sd = np.sqrt(share(dot(sizes, centred**2), sizes.sum(axis=1)))
    scale = np.where(sd > 1e-12, sd, np.inf)
    return centred / scale[:, None] * (sizes > 0), scale


def _design(table: CountTable) -> tuple[Floats, Floats]:
    """Predictors shaped (items, predictors, strata x groups), and the score's scale."""
    sizes, groups = table.counts.sum(axis=(2, 3)), table.counts.shape[2]
    score, scale = _standardized(table.score, sizes)
    base = [score]
    if table.blanks.any():
        base.append(_standardized(table.blanks, sizes)[0])
    for form in range(1, table.form.max() + 1):
        base += [(table.form == form) * 1.0, (table.form == form) * score]
    members, everywhere = np.eye(groups)[1:], np.ones_like(score)
    terms = [(x, np.ones(groups)) for x in base]
    terms += [(x, member) for x in (everywhere, score) for member in members]
    design = np.stack([x[:, :, None] * member for x, member in terms], axis=1)
    return design.reshape(len(score), len(terms), -1), scale


def _nested_models(table: CountTable) -> list[Floats]:
    """n, the four deviances, and the two coefficients with their standard errors."""
    others = table.counts.shape[2] - 1
    counts = np.moveaxis(table.counts, -1, 0).reshape(table.counts.shape[-1], len(table.counts), -1)
    counts = np.ascontiguousarray(counts)
    design, scale = _design(table)
    totals = counts.sum(axis=-1)
    n = totals.sum(axis=0)
    first = fit(counts, design[:, : -2 * others], intercepts(counts))
    second = fit(counts, design[:, :-others], first.coefficients)
    third = fit(counts, design, second.coefficients)

    def last_terms(model: Fit, per: Floats) -> list[Floats]:
        sound = model.converged & (model.standard_errors[:, -others:].max(axis=1) < _SEPARATED)
        term = (model.coefficients[:, -others] / per, model.standard_errors[:, -others] / per)
        return [np.where(sound, values, np.nan) for values in (model.deviance, *term)]

    uniform, crossing = last_terms(second, np.ones(1)), last_terms(third, scale)
    # A slope whose group term has run off to infinity is not a fit either.
    crossing = [np.where(np.isnan(uniform[0]), np.nan, values) for values in crossing]
    null = -2 * (totals * np.log(totals / n)).sum(axis=0)
    return [n, null, first.deviance, uniform[0], crossing[0], *uniform[1:], *crossing[1:]]
