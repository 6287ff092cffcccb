"""Names a column that gives the target almost alone, since it may have been filled in afterwards.

Rows that are alike in such a column have much the same target. So the rows are sorted by each
column in turn, and neighbours are compared (as in Chatterjee's correlation). That needs no model,
and an ID gains nothing from having a value for each row.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Floats, Mask, Rows
from ...tables.cells import blanks_in
from ...tables.names import quoted
from ..data.split import Split, equal_shares
from ..data.typed import TypedData
from ..options import Options

_MOST_ROWS = 1000
_FEWEST_ROWS = 10  # besides those with the commonest target; fewer could agree by luck
_MOST_TARGETS = 8
_MOST_LEAKS = 3  # with more such columns, the target is simply easy to tell
# The share of the target's variance that a leak may leave unexplained.
_LEFT_BY_VALUES = 0.02
_LEFT_BY_CODES = 0.05  # of classes: one row in a hundred may disagree
_LEFT_BY_BLANKS = 0.15  # blanks seldom have an honest reason to tell so much
_BINS = 6
_SURELY = 5  # standard deviations


class Suspect(NamedTuple):
    """Describes a column to look at."""

    name: str
    kind: str  # "number", "date", "time" or "category"
    cells: Floats  # a category is its code, and a blank NaN


class Leak(NamedTuple):
    """Describes a column that gives a target almost alone."""

    column: str
    target: str
    by_blanks: bool

    def describe(self) -> str:
        how = "whether it is blank" if self.by_blanks else "it"
        column, target = quoted(self.column), quoted(self.target)
        return f"Column {column} is a possible leak: {how} gives {target} almost alone."


def notes_on_leaks(options: Options, typed: TypedData, split: Split) -> list[str]:
    """Return a sentence for each possible leak in a training table, and then advice."""
    data = typed.data
    # The inputs of a smooth function are its causes, and one feature of a signal often tells all.
    if options.solver == "lm" or data.windows:
        return []
    rows = np.arange(len(data.y))
    if split.kind in ("random", "groups"):  # copies, or a group's rows, would agree in any column
        rows = np.unique(split.units[: len(rows)], return_index=True)[1]
    rows = sample_for_leaks(rows, data.y)
    suspects = []
    for position, column in typed.used.items():
        cells = np.where(blanks_in(column.cells[rows]), np.nan, column.numbers[rows])
        is_the_time = split.time is not None and split.time.position == position
        suspects.append(Suspect(column.name, "date" if is_the_time else column.kind, cells))
    leaks = find_leaks(suspects, data.y[rows], typed.tasks[0].names)
    advice = "If that will not be known when you predict, leave it out with drop= or --drop."
    return [*(leak.describe() for leak in leaks), advice] if leaks else []


def sample_for_leaks(rows: Rows, y: Array) -> Rows:
    """Return enough of these rows, in a random order. Each class gets a like share, if it can."""
    generator = np.random.default_rng(0)
    rows = generator.permutation(rows)
    if y.ndim == 1:
        rows = rows[np.argsort(y[rows], kind="stable")]
        place_in_class = np.arange(len(rows)) - y[rows].searchsorted(y[rows])
        rows = rows[np.argsort(place_in_class, kind="stable")]
    return generator.permutation(rows[:_MOST_ROWS])


def find_leaks(suspects: Sequence[Suspect], y: Array, targets: list[str]) -> list[Leak]:
    """Return the columns that give a target almost alone.

    The rows must be in a random order. `y` is (rows,) class numbers, or (rows, targets) values.
    """
    if len(suspects) < 2:
        return []
    leaks = []
    for name, values in zip(targets[:_MOST_TARGETS], np.atleast_2d(y.T), strict=False):
        target = _Target(values, of_classes=y.ndim == 1)
        by_blanks = [each.name for each in suspects if target.is_given_by_blanks(each)]
        by_values = _leaks_by_values([s for s in suspects if s.name not in by_blanks], target)
        leaks += [Leak(column, name, by_blanks=True) for column in by_blanks[:_MOST_LEAKS]]
        leaks += [Leak(column, name, by_blanks=False) for column in by_values]
    return leaks


def _leaks_by_values(suspects: Sequence[Suspect], target: _Target) -> list[str]:
    """Name the columns whose values give the target, unless there is an innocent reason."""
    telling = {each.name: each for each in suspects if target.is_given_by_values(each)}
    others = [each for each in suspects if each.name not in telling]
    if len(telling) > min(_MOST_LEAKS, max(len(others), 1)):
        return []
    has_dates = any(each.kind == "date" for each in suspects)
    has_trend = any(each.kind == "date" for each in telling.values())

    def is_innocent(suspect: Suspect) -> bool:
        if target.is_copied_by(suspect):
            return False
        if not target.of_classes and (has_trend or (has_dates and suspect.kind == "category")):
            return True  # all that grows with time agrees, and a panel's series have their levels
        # A measurement may simply be the one cause. A leak stands in for other causes.
        return suspect.kind != "category" and not target.follows(others)

    return [name for name, suspect in telling.items() if not is_innocent(suspect)]


class _Target:
    """Measures how much columns tell of one target. Numbers count by their ranks."""

    def __init__(self, values: Array, of_classes: bool) -> None:
        self.of_classes = of_classes
        self._values = values
        _, self._codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        self._levels = len(counts)
        self._ranks = _mid_ranks(values)
        self._is_varied = len(values) - counts.max() >= _FEWEST_ROWS
        # The mean distance between two rows that are taken at random.
        self._chance = 2 * self._ranks.var()
        if of_classes:
            self._chance = 1 - np.square(counts / len(values)).sum()

    def is_given_by_blanks(self, suspect: Suspect) -> bool:
        blanks = np.isnan(suspect.cells)
        return bool(blanks.any()) and self._left_by(blanks, is_ordered=False) <= _LEFT_BY_BLANKS

    def is_given_by_values(self, suspect: Suspect) -> bool:
        filled = ~np.isnan(suspect.cells)
        if filled.mean() < 1 / 2:
            return False
        cells, target = suspect.cells[filled], self._at(filled)
        is_ordered = suspect.kind != "category"
        left = target._left_by(cells, is_ordered)
        if self.of_classes and left <= _LEFT_BY_CODES:
            return left <= _LEFT_BY_VALUES or not is_ordered or self.is_copied_by(suspect)
        if left > _LEFT_BY_VALUES:
            return False
        # A number that is made from the target rises or falls with it.
        return not is_ordered or target._rank_correlation(cells) ** 2 >= 1 - _LEFT_BY_VALUES

    def is_copied_by(self, suspect: Suspect) -> bool:
        """Return whether a column holds the target's own numbers, or one code for each class."""
        filled = ~np.isnan(suspect.cells)
        cells, values = suspect.cells[filled], self._values[filled]
        if self.of_classes:
            return len(np.unique(cells)) <= self._levels
        cells, values = cells / len(cells) / 4, values / len(cells) / 4  # so that sums stay finite
        spread = np.abs(values - np.median(values)).sum()
        return bool(np.abs(cells - values).sum() <= _LEFT_BY_VALUES * spread)

    def follows(self, suspects: Sequence[Suspect]) -> bool:
        """Return whether these columns surely tell something, by Pearson's chi-squared test."""
        own = self._codes if self.of_classes else _bins(self._ranks)
        statistic = freedom = 0.0
        for suspect in suspects:
            counts = np.zeros((_BINS, own.max() + 1))
            np.add.at(counts, (_bins(suspect.cells), own), 1)
            counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
            expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(own)
            statistic += (np.square(counts - expected) / expected).sum()
            freedom += (counts.shape[0] - 1) * (counts.shape[1] - 1)
        return bool(statistic > freedom + _SURELY * (np.sqrt(2 * freedom) + 1))

    def _at(self, rows: Mask) -> _Target:
        return self if rows.all() else _Target(self._values[rows], self.of_classes)

    def _left_by(self, cells: Array, is_ordered: bool) -> float:
        """Return the share of the variance that a column leaves unexplained."""
        order = np.argsort(cells, kind="stable")
        steps = np.diff(self._ranks[order])
        distances = (steps != 0) * 1.0 if self.of_classes else steps**2
        if not is_ordered:
            distances = distances[cells[order][1:] == cells[order][:-1]]
        elif self.of_classes:  # even a perfect column passes once from each class to the next
            distances = np.sort(distances)[: len(cells) - self._levels]
        if not self._is_varied or len(distances) < len(steps) / 2:
            return 1.0
        return float(distances.mean() / self._chance)

    def _rank_correlation(self, cells: Floats) -> float:
        return float(np.corrcoef(_mid_ranks(cells), self._ranks)[0, 1])


def _mid_ranks(values: Array) -> Floats:
    """Rank some values. Equal ones get the middle of their ranks."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[codes])


def _bins(cells: Floats) -> Rows:
    """Number a column's values if they are few, and else its quantiles."""
    distinct, codes = np.unique(cells, return_inverse=True)
    return codes if len(distinct) <= _BINS else equal_shares(codes, _BINS)
