"""Gathers the features of all a table's columns, which are the inputs of the networks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, islice
from typing import Any

import numpy as np

from .._native.encode import ColumnProgram, NativeEncoding
from ..arrays import Mask
from .columns import Column, NumberColumn, UnusedColumn
from .operations import as_rows


class Encoding(NativeEncoding):
    """Holds the columns' features, one column after another.

    Attributes:
        features: how many there are.
        roles: (features,), each one's role, from `operations.ROLES`.
        sources: (features,), the position of each one's column.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = list(columns)
        self.roles = np.array([feature.role for column in columns for feature in column.features])
        widths = [column.width for column in columns]
        self.sources = np.repeat(np.arange(len(columns)), widths)
        used = [column for column in columns if column.width]
        programs = [
            ColumnProgram(cell, *scaling_of(column), *as_rows(column.features))
            for cell, column in enumerate(used)
        ]
        super().__init__(programs, len(used))

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoding, (self.columns,)

    def keep(self, used: Mask, reason: str) -> list[Column]:
        """Return the columns with only the `used` features.

        A column left with no feature is left out for `reason`.
        """
        columns, marks = list(self.columns), iter(used.tolist())
        for position, column in enumerate(columns):
            if isinstance(column, UnusedColumn):
                continue
            kept = tuple(compress(column.features, list(islice(marks, column.width))))
            if not kept:
                is_text = column.kind == "category"
                columns[position] = UnusedColumn(column.name, "unused", reason, is_text)
            elif len(kept) < column.width:
                columns[position] = replace(column, features=kept)
        return columns


def scaling_of(column: Column) -> tuple[float, float]:
    """Return the center and the scale that turn a column's cell into the z of its ramps."""
    return (column.center, column.scale) if isinstance(column, NumberColumn) else (0.0, 1.0)
