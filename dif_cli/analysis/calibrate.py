"""`dif calibrate`: each group's item parameters, on one scale."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from msgspec import structs

from dif_cli.analysis.batch import Findings, report_on, sources
from dif_cli.analysis.comparison import Comparison, plan_comparisons
from dif_cli.analysis.group_fit import GroupFit, fit_group
from dif_cli.analysis.power_study import power_studies
from dif_cli.analysis.true_dif import GroupCurves, item_curves, true_indices
from dif_cli.irt.differences import lord_chi2, raju_areas
from dif_cli.irt.fit import Calibrated
from dif_cli.irt.linking import mean_sigma, stocking_lord
from dif_cli.loaders.dataset import Dataset, load_dataset
from dif_cli.model import limits
from dif_cli.model.arrays import Bools, Columns, Ints, columns_of
from dif_cli.model.errors import DifError
from dif_cli.model.names import listing
from dif_cli.model.parallel import cores, on_threads
from dif_cli.model.progress import advance, watcher
from dif_cli.model.report import Note, Report, Table
from dif_cli.model.responses import item_mask
from dif_cli.model.settings import Ability, Normal
from dif_cli.specs.analysis import AnalysisSpec, Calibration
from dif_cli.statistics.distributions import chi2_tail

_FREE = {"1pl": [1], "2pl": [0, 1], "3pl": [0, 1, 2]}
_FEWEST = {"1pl": 30, "2pl": 100, "3pl": 100}
_VAGUE = 1.0  # the standard error of a b, in SDs of ability, past which it is not linked on
_ENOUGH = {"1pl": 200, "2pl": 500, "3pl": 1000}


def calibrate(data: Sequence[object], spec: AnalysisSpec) -> Report:
    source, *more = sources(data, spec)
    if more:
        raise DifError("calibrate takes one response file.")
    dataset = load_dataset(source, spec, need_groups=False)
    items = len(dataset.responses.items)
    limits.check(
        items, limits.CALIBRATED_ITEMS, "items", dataset.source, "Choose fewer with --items."
    )
    pooled = spec.calibration.pooled or not dataset.variables
    findings = _pooled(dataset) if pooled else _by_group(dataset)
    report = report_on(
        "calibrate", dataset, Findings.joined([Findings({}, [_rule(spec.calibration)]), findings])
    )
    return (
        report
        if pooled
        else structs.replace(report, extra_specs=power_studies(report, dataset.spec))
    )


def _rule(settings: Calibration) -> Note:
    text = f"{settings.model.upper()} with D = {settings.scale:g}, by marginal maximum likelihood"
    priors = {"log(a at D = 1.7)": settings.priors.log_a, "logit(c)": settings.priors.logit_c}
    for name, prior in priors.items():
        if settings.model == "3pl" and isinstance(prior, Normal):
            text += f"; {name} ~ normal({prior.mean:g}, SD {prior.sd:g})"
    return Note("rule", f"{text}; responses not reached or not administered are left out")


def _fit_all(dataset: Dataset, groups: dict[str, Ints]) -> dict[str, GroupFit]:
    model, steps, show = dataset.spec.calibration.model, count(1), watcher.get()
    for name, rows in groups.items():
        if len(rows) < _FEWEST[model]:
            raise DifError(
                f"{dataset.source}: too few examinees: {name} has {len(rows)}, and the "
                f"{model.upper()} needs {_FEWEST[model]}.",
                f"Choose a simpler --model, or skip such groups with --min-group {_FEWEST[model]}.",
            )

    def fit(name: str) -> GroupFit:
        watcher.set(show)  # a thread starts without its parent's
        return fit_group(
            dataset.responses,
            groups[name],
            dataset.spec,
            name,
            lambda: advance("Calibrating", next(steps), None),
        )

    return dict(zip(groups, on_threads(fit, groups, cores()), strict=True))


def _pooled(dataset: Dataset) -> Findings:
    if dataset.spec.by:
        raise DifError("--by needs groups to calibrate within each subset.", "Use --where instead.")
    fit = _fit_all(dataset, {"everyone": dataset.subsets[0].rows})["everyone"]
    labels = {"source": dataset.source, "variable": "", "reference": "everyone", "focal": ""}
    names, settings = [item.name for item in dataset.responses.items], dataset.spec.calibration
    own = _estimates(fit.fit, settings)
    parameters = {"item": names, **{name: own[name] for name in "abc"}, "scale": settings.scale}
    tables = {
        "parameters": Table({**parameters, "note": fit.problems, **labels}),
        **_group_tables(dataset, {"everyone": (fit, 1.0, 0.0)}, labels),
    }
    notes = [Note("assumed", "everyone is one group"), *_cautions(dataset, "everyone", fit)]
    return Findings(tables, notes)


def _by_group(dataset: Dataset) -> Findings:
    comparisons, skipped = plan_comparisons(dataset)

    def name(comparison: Comparison, role: str) -> str:
        return " ".join(
            str(v)
            for k, v in comparison.labels.items()
            if k not in ("source", {"reference": "focal", "focal": "reference"}[role])
        )

    roles = ("reference", "focal")
    fits = _fit_all(
        dataset, {name(c, role): getattr(c, role) for c in comparisons for role in roles}
    )
    parts = [_compare(dataset, c, *(fits[name(c, role)] for role in roles)) for c in comparisons]
    notes = [note for group, fit in fits.items() for note in _cautions(dataset, group, fit)]
    return Findings.joined([*parts, Findings({}, skipped + notes)])


def _cautions(dataset: Dataset, group: str, fit: GroupFit) -> Iterator[Note]:
    model = dataset.spec.calibration.model
    if fit.size < _ENOUGH[model]:
        text = (
            f"the {model.upper()} is rough with {fit.size} examinees; {_ENOUGH[model]:,} is usual."
        )
        yield Note("caution", f"{group}: {text}")
    for problem in dict.fromkeys(filter(None, fit.problems)):
        items = (dataset.responses.items[at].name for at in np.flatnonzero(fit.problems == problem))
        yield Note("caution", f"{group}: {listing(items)}: {problem}; not linked on or simulated.")


def _estimates(fit: Calibrated, settings: Calibration) -> Columns:
    found, errors = fit.parameters, np.sqrt(np.diagonal(fit.covariance, axis1=1, axis2=2))
    errors = np.where(np.isin(range(3), _FREE[settings.model]), errors, np.nan)
    return {
        "a": found.slope / settings.scale,
        "b": found.b,
        "c": found.c,
        "a_se": errors[:, 0] / settings.scale,
        "b_se": errors[:, 1],
        "c_se": errors[:, 2],
    }


def _group_tables(
    dataset: Dataset, groups: dict[str, tuple[GroupFit, float, float]], labels: dict[str, str]
) -> dict[str, Table]:
    """Each group's fit with its link (A, B), and its estimates on its own scale."""
    names = [item.name for item in dataset.responses.items]
    rows, estimates = [], []
    for group, (found, stretch, shift) in groups.items():
        fit = found.fit
        rows.append(
            {
                "group": group,
                "n": found.size,
                "mean": shift,
                "sd": stretch * fit.sd,
                "link_a": stretch,
                "link_b": shift,
            }
            | {
                "log_likelihood": fit.log_likelihood,
                "iterations": fit.iterations,
                "converged": fit.converged,
            }
        )
        own = _estimates(fit, dataset.spec.calibration)
        estimates.append(
            Table(
                {"group": group, "item": names, "n": found.answered, **own, "note": found.problems}
            )
        )
    return {
        "groups": Table.from_rows(rows).labelled(labels),
        "estimates": Table.stack(estimates).labelled(labels),
    }


def _anchor(
    dataset: Dataset, sound: Bools, fits: Sequence[Calibrated], title: str
) -> tuple[Bools, Bools]:
    """The items to link on, and those passed over because their b is hardly known.

    One nearly flat item, with b = -13, is enough to ruin the SD that mean/sigma rests on.
    """
    items = dataset.responses.items
    anchor = sound & [not item.pretest for item in items]
    if dataset.spec.anchor:
        anchor &= item_mask(items, dataset.spec.anchor, "anchor", dataset.source)
    if anchor.sum() < 2:
        raise DifError(
            f"{title}: fewer than 2 items could be calibrated in both groups and linked on.",
            "The fit may not have converged. Try a simpler --model, or a longer --anchor.",
        )
    error = np.max([np.sqrt(fit.covariance[:, 1, 1]) / fit.sd for fit in fits], axis=0)
    vague = anchor & (error > max(_VAGUE, np.sort(error[anchor])[anchor.sum() // 2]))
    vague &= not dataset.spec.anchor
    return np.asarray(anchor & ~vague), np.asarray(vague)


def _compare(
    dataset: Dataset, comparison: Comparison, reference: GroupFit, focal: GroupFit
) -> Findings:
    settings, labels = dataset.spec.calibration, comparison.labels
    names = [item.name for item in dataset.responses.items]
    sound = (reference.problems == "") & (focal.problems == "")
    anchor, vague = _anchor(dataset, sound, (reference.fit, focal.fit), comparison.title)
    link = mean_sigma if settings.link == "mean-sigma" else stocking_lord
    stretch, shift = link(
        reference.fit.parameters, focal.fit.parameters, anchor, stretch=settings.model != "1pl"
    )
    units = np.array([1 / stretch, stretch, 1])
    linked = structs.replace(
        focal.fit,
        parameters=focal.fit.parameters.rescaled(stretch, shift),
        covariance=focal.fit.covariance * np.outer(units, units),
    )
    both = {"reference": _estimates(reference.fit, settings), "focal": _estimates(linked, settings)}
    problems = zip(reference.problems, focal.problems, strict=True)
    notes = [
        "; ".join(f"{labels[role]}: {p}" for role, p in zip(both, pair, strict=True) if p)
        for pair in problems
    ]
    parameters = {f"{name}_{role}": both[role][name] for name in "abc" for role in both}
    curves = (
        GroupCurves(reference.fit.parameters.reach, Ability(0.0, reference.fit.sd)),
        GroupCurves(linked.parameters.reach, Ability(shift, stretch * linked.sd)),
    )
    share = focal.size / (focal.size + reference.size)
    with np.errstate(invalid="ignore"):  # items that were not fitted are NaN throughout
        found = _differences(reference.fit, linked, settings)
        found |= true_indices(*curves, [share], np.zeros(len(names), bool))[0]
    differences = {name: np.where(sound, values, np.nan) for name, values in found.items()}
    groups = {labels["reference"]: (reference, 1.0, 0.0), labels["focal"]: (focal, stretch, shift)}
    tables = {
        "parameters": Table(
            {"item": names, **parameters, "scale": settings.scale, "note": notes, **labels}
        ),
        "differences": Table({**labels, "item": names, "in_anchor": anchor, **differences}),
        **_group_tables(dataset, groups, labels),
        "item_curves": item_curves(*curves, names, sound).labelled(labels),
    }
    remarks = [Note("rule", f"linked by {settings.link}; tests ignore the error in linking")]
    if vague.any():
        imprecise = listing(np.array(names)[vague])
        remarks.append(
            Note("caution", f"{comparison.title}: b is too imprecise to link on for {imprecise}.")
        )
    if dataset.spec.form:
        remarks.append(
            Note("caution", "The power study gives every examinee every item, as one form.")
        )
    return Findings(tables, remarks)


def _differences(reference: Calibrated, focal: Calibrated, settings: Calibration) -> Columns:
    free, parameters = _FREE[settings.model], (reference.parameters, focal.parameters)
    chi2 = lord_chi2(*parameters, reference.covariance + focal.covariance, free)
    areas = raju_areas(*parameters, (reference.covariance, focal.covariance))
    lord = {
        "lord_chi2": chi2,
        "lord_df": np.full(len(chi2), len(free)),
        "lord_p": chi2_tail(chi2, len(free)),
    }
    return lord | columns_of(areas)
