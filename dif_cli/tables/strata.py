"""From scored responses to count tables, under one set of criterion items.

Each examinee has a state: form, count of blanks and unrounded score on the criterion items.
A stratum is a state as the criterion rounds or bands it. For an item outside the criterion the
responses are counted by state, and each cell then moves by what that response adds, which is
Holland's adjustment (Pomplun, Baron & McHale, 1992, equation 10) for every criterion.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from dif_cli.model.arrays import Array, Bools, Bytes, Floats, Ints
from dif_cli.model.counts import CountTable
from dif_cli.model.errors import DifError
from dif_cli.model.responses import OMITTED, Sample, recode
from dif_cli.model.settings import Procedure
from dif_cli.tables.criteria import Criterion, round_half_up, weights
from dif_cli.tables.external import quantile_bins
from dif_cli.tables.sample import outcome_table
from dif_cli.tables.tally import distinct, tally

LEFT_OUT = -1
_CELLS_AT_ONCE = 3_000_000


class Strata:
    """`included`, shaped (replications, items), marks the criterion items.

    The studied item is in its own criterion, or with `rest` out of it.
    """

    def __init__(
        self,
        sample: Sample,
        criterion: Criterion,
        procedure: Procedure,
        included: Bools,
        *,
        rest: bool = False,
    ) -> None:
        self.sample, self.criterion, self.included = sample, criterion, included
        self._omits_wrong = procedure.omits == "wrong"
        adds = weights(criterion, sample)
        points = tally(sample.outcomes, adds.points, included)
        blanks = tally(sample.outcomes, adds.blanks, included)
        if criterion.score == "external":
            points, bin_means = quantile_bins(_external(sample), procedure.bins)
        form = np.zeros((1, 1), int) if sample.form is None else sample.form[None]
        self._state, (forms, state_blanks, state_points) = distinct([form, blanks, points])
        self._moved = (included if rest else ~included) & (criterion.score != "external")
        steps, self._step_of = _steps(adds.points, adds.blanks, self._moved, -1 if rest else 1)
        score = round_half_up(state_points[:, None] + steps[:, :1], adds.unit)
        second = state_blanks[:, None] + steps[:, 1:]
        if criterion.coarsen:
            score, second = criterion.coarsen(score, second, blanks, included.sum(axis=1))
        keys = [
            k.reshape(len(score), -1) for k in np.broadcast_arrays(forms[:, None], second, score)
        ]
        stratum, (self.form, self.blanks, level) = distinct(keys)
        self._stratum = stratum.reshape(score.shape)
        """The stratum of each state after each step: (replications, steps, states)."""
        self.score: Array = (
            np.take_along_axis(bin_means, level, 1) if criterion.score == "external" else level
        )
        self._own = np.take_along_axis(self._stratum[:, 0], self._state, axis=1)
        self._cells: dict[tuple[bool, int], Ints] = {}

    @cached_property
    def sizes(self) -> Floats:
        """Examinees by (replication, stratum, group), whatever they answered."""
        nothing = np.zeros(self._own.shape, np.uint8)
        return np.moveaxis(self._count(None, nothing, np.zeros(1, int))[0], 0, -1).astype(float)

    def scored(self) -> Iterator[CountTable]:
        """The table of points earned, in blocks of items. A single block is kept for reuse."""
        if len(self._blocks) == 1:
            return iter(self._whole)
        return self.tables(self._points_of_outcomes())

    @cached_property
    def _whole(self) -> list[CountTable]:
        return list(self.tables(self._points_of_outcomes()))

    def _points_of_outcomes(self) -> list[int]:
        omitted = 0 if self._omits_wrong else LEFT_OUT
        not_reached = 0 if self.criterion.not_reached == "wrong" else LEFT_OUT
        return [*range(self.sample.levels), omitted, not_reached, LEFT_OUT]

    @cached_property
    def _blocks(self) -> list[range]:
        items = len(self.sample.items)
        cells = self.score.size * len(self.sample.sizes) * self.sample.width
        step = max(_CELLS_AT_ONCE // cells, 1)
        return [range(start, min(start + step, items)) for start in range(0, items, step)]

    def tables(self, response_of: Sequence[int]) -> Iterator[CountTable]:
        """Tables whose response is `response_of[outcome]`, or which leave that outcome out."""
        return (self._by_outcome(block, response_of) for block in self._blocks)

    def one_item(self, item: int) -> CountTable:
        """One item's table of points earned."""
        return self._by_outcome([item], self._points_of_outcomes())

    def _by_outcome(self, items: Sequence[int], response_of: Sequence[int]) -> CountTable:
        outcomes = np.arange(self.sample.width)
        counted = (self._count(at, self.sample.outcomes[:, at], outcomes) for at in items)
        return self._table(counted, len(items), response_of)

    def choices(self, item: int) -> CountTable:
        """One item's table by answer given. The last response is no answer, counted as wrong."""
        sample, answers = self.sample, len(self.sample.items[item].answers)
        dense = np.arange(256)
        dense[OMITTED:] = answers + np.arange(3)
        codes = recode(sample.source.codes[:, item][:, sample.rows], dense)
        outcomes = outcome_table(sample.items[item], sample.levels)[[*range(answers), -3, -2, -1]]
        counted = self._count(item, codes, np.minimum(outcomes, sample.width - 1))
        blanks = [r if r == LEFT_OUT else answers for r in self._points_of_outcomes()[-3:]]
        return self._table(iter([counted]), 1, [*range(answers), *blanks])

    def _table(
        self, counted: Iterator[Array], items: int, response_of: Sequence[int]
    ) -> CountTable:
        replications, strata = self.score.shape
        # Strata lie side by side in memory, since every statistic sums over them.
        shape = (max(response_of) + 1, len(self.sample.sizes), replications, items, strata)
        counts = np.zeros(shape)
        for at, by_outcome in enumerate(counted):
            for response, cells in zip(response_of, by_outcome, strict=False):
                if response != LEFT_OUT:
                    counts[response, :, :, at] += cells
        labels = (self.score[:, None].astype(float), self.blanks[:, None].astype(float))
        table = CountTable(counts.transpose(2, 3, 4, 1, 0), *labels, self.form[:, None])
        return table if self.sample.form is None else table.compacted()

    def _count(self, item: int | None, codes: Bytes, outcome_of: Ints) -> Array:
        """Counts by (code, group, replication, stratum)."""
        moved, width = item is not None and bool(self._moved[:, item].any()), len(outcome_of)
        groups, (replications, strata) = len(self.sample.sizes), self.score.shape
        size = groups * replications * (self._stratum.shape[2] if moved else strata) * width
        counts = np.bincount((self._first_cells(moved, width) + codes).ravel(), minlength=size)
        if moved:
            step = self._step_of[item][outcome_of] * self._moved[:, item, None]
            target = np.take_along_axis(self._stratum, step[:, :, None], axis=1).swapaxes(1, 2)
            rows = np.arange(groups * replications).reshape(groups, replications, 1, 1)
            cells = (rows * strata + target) * width + np.arange(width)
            counts = np.bincount(cells.ravel(), counts, groups * replications * strata * width)
        return np.moveaxis(counts.reshape(groups, replications, strata, width), -1, 0)

    def _first_cells(self, by_state: bool, width: int) -> Ints:
        """Each examinee's cell, to which the response's code is added."""
        if (by_state, width) not in self._cells:
            places = self._state if by_state else self._own
            size = self._stratum.shape[2] if by_state else self.score.shape[1]
            rows = self.sample.group * len(places) + np.arange(len(places))[:, None]
            cells = (rows * size + places) * width
            self._cells[by_state, width] = cells.astype(np.min_scalar_type(cells.max() + width))
        return self._cells[by_state, width]


def _external(sample: Sample) -> Floats:
    if sample.external is None:
        raise DifError("The external criterion needs an outside score.", "Give --match-on COLUMN.")
    return sample.external


def _steps(points: Ints, blanks: Ints, moved: Bools, sign: int) -> tuple[Ints, Ints]:
    """The distinct (points, blanks) that moved items add, and which each outcome adds.

    Step 0 adds nothing.
    """
    steps, step_of = {(0, 0): 0}, np.zeros(points.shape, np.intp)
    for item in np.flatnonzero(moved.any(axis=0)):
        pairs = zip(points[item].tolist(), blanks[item].tolist(), strict=True)
        step_of[item] = [steps.setdefault(pair, len(steps)) for pair in pairs]
    return sign * np.array(list(steps)), step_of
