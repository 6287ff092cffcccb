"""The split of one fit. It is made once, and every solver, stage and score follows it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Rows

FEWEST_ROWS_TO_HOLD_OUT = 25
FOLDS = 5
_MOST_HELD_OUT = 10_000  # rows in a fold; more would not judge a network better


class Fold(NamedTuple):
    training: Rows
    judging: Rows  # the very same array, if there are too few rows to hold any out


@dataclass(frozen=True)
class Split:
    """Rows are held out in whole units: a row and its copies, a group, or a stretch of a log."""

    kind: str  # "random", "groups", "stretches", "time" or "validation"
    units: Rows  # (rows,), each row's
    learning: Rows  # the rows that a model may learn from
    order: Rows  # the units that may be held out, in the order that they are dealt into folds
    testing: Rows  # the latest or the user's own, which the score is then taken on

    @classmethod
    def dealt(cls, kind: str, units: Rows, targets: Array, fewest: int, seed: int) -> Split:
        """With like mixes of targets. A unit stays in if it has all of a class, or most rows."""
        sizes = np.bincount(units)
        order = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
        order = order[3 * sizes[order] <= 2 * len(units)]
        if targets.ndim == 1:
            one_unit = np.zeros(targets.max() + 1, np.intp)
            one_unit[targets] = units
            elsewhere = np.bincount(targets, units != one_unit[targets]) > 0
            order = order[~np.isin(order, units[~elsewhere[targets]])]
        totals = np.bincount(units, targets.reshape(len(units), -1)[:, 0])
        order = order[np.argsort(totals[order] / sizes[order], kind="stable")]
        enough = (len(order) if kind == "random" else len(units)) >= fewest
        everything = np.arange(len(units))
        return cls(kind, units, everything, order if enough else order[:0], everything[:0])

    @classmethod
    def given(cls, rows: int, validation: int) -> Split:
        """The user's validation rows follow the others, and judge every fold."""
        everything = np.arange(rows + validation)
        return cls("validation", everything, everything[:rows], everything[:0], everything[rows:])

    @property
    def holds_out(self) -> bool:
        return bool(len(self.order) or len(self.testing))

    @property
    def distinct(self) -> int:
        """The learning rows, not counting copies."""
        return len(self.order if self.kind == "random" and len(self.order) else self.learning)

    def folds(self, count: int, parts: int | None = None) -> list[Fold]:
        """`count` folds, that each hold out another of `parts` equal parts while there is one."""
        learning, order = self.learning, self.order
        if not len(order):
            return [Fold(learning, self.testing if self.kind == "validation" else learning)] * count
        parts = parts or max(min(count, len(order) // 2), FOLDS, len(learning) // _MOST_HELD_OUT)
        parts = min(parts, len(order))
        part_of = np.full(self.units.max() + 1, -1)
        part_of[order] = np.arange(len(order)) % parts
        own = part_of[self.units[learning]]
        # Starting in the middle keeps the extreme targets in a lone network's training rows.
        held = (own == (number + parts // 2) % parts for number in range(count))
        return [Fold(learning[~each], learning[each]) for each in held]

    def before_testing(self) -> Split:
        """The same, with the testing rows neither learned from nor held out."""
        order = self.order[~np.isin(self.order, self.units[self.testing])]
        learning = np.setdiff1d(self.learning, self.testing, True)
        order = order if len(order) > 1 else order[:0]
        return replace(self, learning=learning, order=order, testing=order[:0])
