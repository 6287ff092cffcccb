"""The rows that the user gave to `fit`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Floats, Rows
from ...tables.table import Table


@dataclass(frozen=True)
class Labelled:
    """A raw table, with each row's target, weight and group."""

    table: Table
    y: Array  # (rows,) class numbers, or (rows, targets) values in the user's units
    weights: Floats
    groups: Rows | None
    numbers: Rows  # each row's place in the table as the user gave it

    @classmethod
    def of(cls, table: Table, y: Array, weights: Floats, groups: Rows | None = None) -> Labelled:
        return cls(table, y, weights, groups, np.arange(table.rows))

    def take(self, rows: Rows) -> Labelled:
        groups = None if self.groups is None else self.groups[rows]
        table = self.table.take(rows)
        return Labelled(table, self.y[rows], self.weights[rows], groups, self.numbers[rows])

    def without_weightless_rows(self) -> Labelled:
        if self.weights.all():
            return self
        return self.take(np.flatnonzero(self.weights))
