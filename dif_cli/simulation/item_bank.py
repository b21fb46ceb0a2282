"""A spec's items as both groups' parameters, checked, with DIF planted."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct, structs

from dif_cli.irt.curves import Parameters
from dif_cli.irt.linking import mean_sigma
from dif_cli.loaders.parameters import Entry, ParameterFile, read_parameters, spell_out
from dif_cli.model import limits
from dif_cli.model.errors import DifError
from dif_cli.model.names import Names, fold, quoted
from dif_cli.specs.simulation import SimulationSpec

_ITEM_STREAM = 0
_RANGES = {
    "a": "above 0 and at most 100",
    "b": "between -1000 and 1000",
    "c": "at least 0 and below 1",
}


class Bank(Struct, frozen=True):
    entries: list[Entry]
    reference: Parameters
    focal: Parameters
    scale: float


class BankReader:
    """Reads each parameter file once, however many conditions use it."""

    def __init__(self) -> None:
        self.files: dict[tuple[object, ...], ParameterFile] = {}

    def bank(self, spec: SimulationSpec, study: str) -> Bank:
        entries = self._entries(spec, study)
        names = Names([entry.name for entry in entries], "item", study)
        dropped = set(names.select(spec.leave_out, "leave_out"))
        entries = [entry for at, entry in enumerate(entries) if at not in dropped]
        _check_names(entries, study)
        scale = _scale(entries, spec)
        reference = _parameters(entries, "reference", scale)
        focal = (
            reference
            if spec.focal_parameters == "reference"
            else _parameters(entries, "focal", scale)
        )
        if spec.rescale:
            focal = focal.rescaled(*mean_sigma(reference, focal, np.ones(len(entries), bool)))
        focal = _planted(focal, entries, spec, scale, study)
        for group, parameters in (("reference", reference), ("focal", focal)):
            _check_ranges(parameters, entries, group, scale)
        return Bank(entries, reference, focal, scale)

    def _entries(self, spec: SimulationSpec, study: str) -> list[Entry]:
        entries: list[Entry] = []
        for place, source in enumerate(spec.items):
            if isinstance(source, str):
                key = (source, *spec.select.items())
                if key not in self.files:
                    self.files[key] = read_parameters(source, spec.select)
                entries += self.files[key].entries
            else:
                entries += spell_out(
                    source, len(entries) + 1, [spec.seed, _ITEM_STREAM, place], study
                )
            limits.check(len(entries), limits.ITEMS, "items", study, "Simulate fewer.")
        return entries


def _check_names(entries: Sequence[Entry], study: str) -> None:
    if len(entries) < 2:
        raise DifError(f"{study}: a test needs at least 2 items.", "Give `count` with drawn items.")
    seen = set()
    for entry in entries:
        if fold(entry.name) in seen:
            fix = "Rename it; or, if the file holds several comparisons, choose one with `select`."
            raise DifError(f"{entry.where}: item {quoted(entry.name)} is there twice.", fix)
        seen.add(fold(entry.name))


def _scale(entries: Sequence[Entry], spec: SimulationSpec) -> float:
    stated = [entry for entry in entries if "scale" in entry.values]
    scale = spec.scale or (stated[0].values["scale"] if stated else 1.7)
    for entry in stated:
        if not 0 < entry.values["scale"] == scale:
            raise DifError(
                f"{entry.where}: its scale is not the study's, {scale:g}.", "Give one scale."
            )
    return scale


def _value(entry: Entry, name: str, group: str) -> float:
    """The group's own value, else the common one, else the usual one if none is mentioned."""
    given = [entry.values[key] for key in (f"{name}_{group}", name) if key in entry.values]
    known = [value for value in given if value == value]
    if known:
        return known[0]
    mentioned = any(key.split("_")[0] == name for key in entry.values)
    if name == "b" or (mentioned and not (name == "c" and entry.steps)):
        cause = f"{entry.where}: item {quoted(entry.name)} has no {name} for the {group} group."
        raise DifError(
            cause, f"Give {name}, or {name}_reference and {name}_focal; or list it under leave_out."
        )
    return 1.0 if name == "a" else 0.0


def _parameters(entries: Sequence[Entry], group: str, scale: float) -> Parameters:
    a, b, c = (np.array([_value(entry, name, group) for entry in entries]) for name in "abc")
    points = max(len(entry.steps) or 1 for entry in entries)
    limits.check(points, 20, "steps", "an item", "Use fewer.")
    steps = np.full((len(entries), points), np.inf)
    for at, entry in enumerate(entries):
        steps[at, : len(entry.steps) or 1] = entry.steps or 0
        disordered = entry.graded and sorted(entry.steps) != list(entry.steps)
        if disordered or max(map(abs, entry.steps), default=0) > 1000:
            raise DifError(
                f"{entry.where}: the steps of {quoted(entry.name)} must be within 1000, "
                "and ascend if it is graded."
            )
    polytomous = np.isfinite(steps).sum(axis=1) > 1
    partial_credit = polytomous & [not entry.graded for entry in entries]
    return Parameters(a * scale, b, np.where(polytomous, 0, c), steps, partial_credit)


def _planted(
    focal: Parameters, entries: Sequence[Entry], spec: SimulationSpec, scale: float, study: str
) -> Parameters:
    slope, b, c = focal.slope.copy(), focal.b.copy(), focal.c.copy()
    names = Names([entry.name for entry in entries], "item", study)
    for shift in spec.dif:
        items = names.select(shift.items, "dif")
        slope[items] += shift.a * scale
        b[items] += shift.b
        c[items] += shift.c * (np.isfinite(focal.steps[items]).sum(axis=1) == 1)
    return structs.replace(focal, slope=slope, b=b, c=c)


def _check_ranges(found: Parameters, entries: Sequence[Entry], group: str, scale: float) -> None:
    a = found.slope / scale
    possible = {
        "a": (a > 0) & (a <= 100),
        "b": np.abs(found.b) <= 1000,
        "c": (found.c >= 0) & (found.c < 1),
    }
    for (name, fine), values in zip(possible.items(), (a, found.b, found.c), strict=True):
        if not fine.all():
            entry, value = entries[int(fine.argmin())], values[fine.argmin()]
            raise DifError(
                f"{entry.where}: item {quoted(entry.name)} has {name} = {value:g} "
                f"in the {group} group.",
                f"It must be {_RANGES[name]}, after any drawing, rescaling and planted DIF.",
            )
