"""The rows that the user gave to `fit`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Floats, Rows
from ...tables.table import Table
from ...windows.cutting import Log, LogColumns


@dataclass(frozen=True)
class Labelled:
    """A raw table, with each row's target, weight and group."""

    table: Table
    y: Array  # (rows,) class numbers, or (rows, targets) values in the user's units
    weights: Floats
    groups: Rows | None
    numbers: Rows  # each row's place in the table as the user gave it
    log: Log | None = None  # what the files of a stream say of its samples
    windows: str = ""  # if the rows are windows, what their groups are, such as "recordings"

    @classmethod
    def of(
        cls, table: Table, y: Array, weights: Floats, groups: Rows | None = None, X: object = None
    ) -> Labelled:
        """`X` is what the table wraps."""
        log = X.log if isinstance(X, LogColumns) else None
        return cls(table, y, weights, groups, np.arange(table.rows), log)

    def take(self, rows: Rows) -> Labelled:
        groups = None if self.groups is None else self.groups[rows]
        table, y, weights = self.table.take(rows), self.y[rows], self.weights[rows]
        return Labelled(table, y, weights, groups, self.numbers[rows], windows=self.windows)

    def without_weightless_rows(self) -> Labelled:
        if self.weights.all():
            return self
        return self.take(np.flatnonzero(self.weights))
