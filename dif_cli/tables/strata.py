"""From scored responses to count tables, under one set of criterion items.

Each examinee has a state: form, count of blanks and unrounded score on the criterion items.
A stratum is a state as the criterion rounds or bands it. For an item outside the criterion the
responses are counted by state, and each cell then moves by what that response adds, which is
Holland's adjustment (Pomplun, Baron & McHale, 1992, equation 10) for every criterion.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod

import numpy as np

from dif_cli.model.arrays import Array, Bools, Bytes, Floats, Ints, look_up
from dif_cli.model.counts import CountTable
from dif_cli.model.errors import DifError
from dif_cli.model.responses import OMITTED, Sample
from dif_cli.model.settings import Procedure
from dif_cli.tables.criteria import Criterion, round_half_up, weights
from dif_cli.tables.external import quantile_bins
from dif_cli.tables.sample import chosen, outcome_table
from dif_cli.tables.tally import crosstab, distinct, tally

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
        second: Ints = state_blanks[:, None] + steps[:, 1:]
        if criterion.coarsen:
            score, second = criterion.coarsen(score, second, blanks, included.sum(axis=1))
        keys = [
            k.reshape(len(score), -1) for k in np.broadcast_arrays(forms[:, None], second, score)
        ]
        stratum, (self.form, self.blanks, level) = distinct(keys)
        self._stratum: Ints = stratum.reshape(score.shape)
        """The stratum of each state after each step: (replications, steps, states)."""
        self.score: Array = (
            np.take_along_axis(bin_means, level, 1) if criterion.score == "external" else level
        )

    @cached_property
    def sizes(self) -> Floats:
        """Examinees by (replication, stratum, group), whatever they answered."""
        shape = (len(self.sample.sizes), *self.score.shape)
        counts = np.bincount(self._stratum_cells.ravel(), minlength=prod(shape))
        return np.moveaxis(counts.reshape(shape), 0, -1).astype(float)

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
        cells = (
            max(self.score.size, self._stratum[:, 0].size * bool(self._moved.any()))
            * len(self.sample.sizes)
            * self.sample.width
        )
        step = max(_CELLS_AT_ONCE // cells, 1)
        return [range(start, min(start + step, items)) for start in range(0, items, step)]

    def tables(self, response_of: Sequence[int]) -> Iterator[CountTable]:
        """Tables whose response is `response_of[outcome]`, or which leave that outcome out."""
        return (self._by_outcome(block, response_of) for block in self._blocks)

    def one_item(self, item: int) -> CountTable:
        """One item's table of points earned."""
        return self._by_outcome([item], self._points_of_outcomes())

    def _by_outcome(self, items: Sequence[int], response_of: Sequence[int]) -> CountTable:
        codes = [self.sample.outcomes[:, at] for at in items]
        return self._table(items, codes, np.arange(self.sample.width), response_of)

    def choices(self, item: int) -> CountTable:
        """One item's table by answer given. The last response is no answer, counted as wrong."""
        sample, answers = self.sample, len(self.sample.items[item].answers)
        dense = np.arange(256, dtype=np.uint8)
        dense[OMITTED:] = answers + np.arange(3)
        codes = look_up(dense, chosen(sample.source, item, sample.rows))
        outcomes = outcome_table(sample.items[item], sample.levels)[[*range(answers), -3, -2, -1]]
        blanks = [r if r == LEFT_OUT else answers for r in self._points_of_outcomes()[-3:]]
        return self._table(
            [item], [codes], np.minimum(outcomes, sample.width - 1), [*range(answers), *blanks]
        )

    def _table(
        self,
        items: Sequence[int],
        codes: Sequence[Bytes],
        outcome_of: Ints,
        response_of: Sequence[int],
    ) -> CountTable:
        """Each code is one outcome for matching, and one response in the table."""
        groups, (replications, strata) = len(self.sample.sizes), self.score.shape
        by_code = self._count(items, codes, outcome_of).reshape(
            len(items), -1, groups, replications, strata
        )
        # Strata lie side by side in memory, since every statistic sums over them.
        counts = np.zeros((max(response_of) + 1, groups, replications, len(items), strata))
        for response, cells in zip(response_of, by_code.transpose(1, 2, 3, 0, 4), strict=False):
            if response != LEFT_OUT:
                counts[response] += cells
        labels = (self.score[:, None].astype(float), self.blanks[:, None].astype(float))
        table = CountTable(counts.transpose(2, 3, 4, 1, 0), *labels, self.form[:, None])
        return table if self.sample.form is None else table.compacted()

    def _count(self, items: Sequence[int], codes: Sequence[Bytes], outcome_of: Ints) -> Floats:
        """Counts by (item, code, group x replication x stratum)."""
        groups, width = len(self.sample.sizes), len(outcome_of)
        moves = self._moved[:, items].any(axis=0)
        staying, moving = np.flatnonzero(~moves).tolist(), np.flatnonzero(moves).tolist()
        counts = np.empty((len(items), width, groups * self.score.size))
        if staying:
            counts[staying] = crosstab(
                self._stratum_cells, counts.shape[2], [codes[at] for at in staying], width
            )
        if moving:
            states = groups * self._stratum[:, 0].size
            by_state = crosstab(self._state_cells, states, [codes[at] for at in moving], width)
            for at, cells in zip(moving, by_state, strict=True):
                targets = self._targets(items[at], outcome_of).ravel()
                counts[at] = np.bincount(targets, cells.ravel(), counts[at].size).reshape(width, -1)
        return counts

    def _targets(self, item: int, outcome_of: Ints) -> Ints:
        """Where each (code, group, replication, state) goes with the item's outcome added."""
        groups, (replications, strata) = len(self.sample.sizes), self.score.shape
        step = self._step_of[item][outcome_of, None] * self._moved[:, item]
        stratum = self._stratum[np.arange(replications), step]
        rows = np.arange(len(outcome_of) * groups * replications).reshape(
            -1, groups, replications, 1
        )
        return np.asarray(rows * strata + stratum[:, None])

    @cached_property
    def _stratum_cells(self) -> Ints:
        return self._cells(
            np.take_along_axis(self._stratum[:, 0], self._state, axis=1), self.score.shape[1]
        )

    @cached_property
    def _state_cells(self) -> Ints:
        return self._cells(self._state, self._stratum.shape[2])

    def _cells(self, places: Ints, size: int) -> Ints:
        """Each examinee's position in a table of groups by replications by places."""
        kind = np.min_scalar_type(len(self.sample.sizes) * len(places) * size)
        first = (size * np.arange(len(self.sample.sizes) * len(places))).astype(kind)
        by_examinee = first.reshape(-1, len(places)).T.repeat(self.sample.sizes, axis=1)
        return np.asarray(by_examinee + places.astype(kind))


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
