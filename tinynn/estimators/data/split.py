"""What the Split stage returns: which rows train, which validate and which are tested."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Floats, Mask, Rows
from ..settings import FOLDS

_MOST_VALIDATION_ROWS = 10_000  # in a fold; more would not measure a network better
LARGEST_UNIT = 2 / 3  # of the rows; a larger unit is never held out
MOST_LEVELS = 12  # of a column that was swept; with more, its gaps are narrow
_NO_ROWS = np.zeros(0, np.intp)


class Fold(NamedTuple):
    training: Rows
    validation: Rows  # the training rows again, if there are too few to hold any out


class TimeColumn(NamedTuple):
    # By position, the columns whose weighted sum is the time: mostly one, or a year and a month.
    # There is none if the rows' order stands for the time.
    factors: dict[int, float]
    times: Floats  # each row's, with no blanks
    keys: tuple[int, ...] = ()  # in a panel, the positions of the columns that name a series
    hint: str = ""  # a sentence, if the column's name helped to find it
    part_of_a_year: bool = False  # its dates span months, but too few to learn the seasons from

    @property
    def position(self) -> int | None:
        """The position of the date, or of the year."""
        return next(iter(self.factors), None)


@dataclass(frozen=True)
class Split:
    """Rows are held out in whole units: a row and its copies, a group, or a stretch of a log.

    Each fold divides the learning rows into training rows and validation rows, which stop the
    training and choose among candidates. Test rows only give the score. The rows that the user
    gives as `validation` do both.
    """

    kind: str  # "random", "groups", "stretches", "time" or "validation"
    units: Rows  # (rows,), each row's unit
    learning: Rows  # the rows that a model may learn from, which the folds divide
    order: Rows  # the units that may be held out, in the order that they are dealt into folds
    test: Rows  # if there are any, the score is taken on these and not on the folds
    time: TimeColumn | None = None
    level_of: str | None = None  # in a grid, the column of which the test rows are one level

    @classmethod
    def stratified(cls, kind: str, units: Rows, y: Array, fewest: int, seed: int) -> Split:
        """Order the units so that every fold gets a like mix of targets.

        With under `fewest` different rows, none are held out.
        """
        sizes = np.bincount(units)
        order = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
        order = order[sizes[order] <= LARGEST_UNIT * len(units)]
        has_classes = y.ndim == 1
        if has_classes:
            order = order[~np.isin(order, units[_alone_in_their_class(units, y)])]
        first_target = y.reshape(len(units), -1)[:, 0]
        means = np.bincount(units, first_target)[order] / sizes[order]
        order = order[np.argsort(means, kind="stable")]
        different_rows = len(order) if kind == "random" else len(units)
        if different_rows < fewest:
            order = _NO_ROWS
        return cls(kind, units, np.arange(len(units)), order, _NO_ROWS)

    @classmethod
    def given(cls, rows: int, validation_rows: int) -> Split:
        """Make the split in which the user's validation rows follow the others."""
        everything = np.arange(rows + validation_rows)
        return cls("validation", everything, everything[:rows], _NO_ROWS, everything[rows:])

    @property
    def holds_out(self) -> bool:
        return bool(len(self.order) or len(self.test))

    @property
    def learns_from_test_rows(self) -> bool:
        """Whether the model delivered does, so that the score must come from a twin."""
        return bool(len(self.test)) and self.test[0] in self.learning

    def folds(self, count: int, parts: int | None = None) -> list[Fold]:
        """Return `count` folds. Each holds out the next of `parts` equal parts, round and round."""
        if not len(self.order):
            validation = self.test if self.kind == "validation" else self.learning
            return [Fold(self.learning, validation)] * count
        if parts is None:
            enough = len(self.learning) // _MOST_VALIDATION_ROWS
            parts = max(min(count, len(self.order) // 2), FOLDS, enough)
        parts = min(parts, len(self.order))
        part_of_unit = np.full(self.units.max() + 1, -1)
        part_of_unit[self.order] = np.arange(len(self.order)) % parts
        part_of_row = part_of_unit[self.units[self.learning]]
        folds = []
        for number in range(count):
            # Starting in the middle keeps the extreme targets in a lone network's training rows.
            held_out = part_of_row == (number + parts // 2) % parts
            folds.append(Fold(self.learning[~held_out], self.learning[held_out]))
        return folds

    def learning_from(self, rows: Rows) -> Split:
        """Return the split in which only these rows, of whole units, train and validate."""
        order = self.order[np.isin(self.order, self.units[rows])]
        if len(order) < 2:
            order = _NO_ROWS
        return replace(self, learning=rows, order=order, test=_NO_ROWS)

    def without_test_rows(self) -> Split:
        """Return the split in which the test rows play no part."""
        return self.learning_from(np.setdiff1d(self.learning, self.test, assume_unique=True))

    def with_test_rows(self, rows: Rows) -> Split:
        """Return the split in which these rows are tested, and kept from all learning."""
        others = np.setdiff1d(self.learning, rows, assume_unique=True)
        return replace(self.learning_from(others), test=rows)


def equal_shares(times: Array, count: int) -> Rows:
    """Number the rows from 0 in `count` periods of about equal size. Equal times stay together."""
    return np.sort(times).searchsorted(times) * count // len(times)


def number_series(keys: Sequence[Array]) -> Rows:
    """Number each row's series from 0, in the order of its cells in these columns."""
    series = np.zeros(len(keys[0]), np.intp)
    for cells in keys:
        distinct, codes = np.unique(cells, return_inverse=True)
        series = np.unique(series * len(distinct) + codes, return_inverse=True)[1]
    return series


def has_gaps(levels: Array) -> bool:
    """Return whether values can lie between these sorted ones. Counts and codes have none."""
    return bool((levels % 1 > 0).any() or (np.diff(levels) > 1).all())


def _alone_in_their_class(units: Rows, classes: Rows) -> Mask:
    """Mark the rows of each class that lies wholly in one unit, and so cannot be held out."""
    some_unit = np.zeros(classes.max() + 1, np.intp)
    some_unit[classes] = units
    in_several_units = np.bincount(classes, units != some_unit[classes]) > 0
    return ~in_several_units[classes]
