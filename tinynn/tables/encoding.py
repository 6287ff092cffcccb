"""Gathers the features of all a table's columns, which are the inputs of the networks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from .._native.encode import NativeEncoding
from ..arrays import Mask
from .columns import Column, NumberColumn, UnusedColumn
from .operations import Blank, as_rows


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
        super().__init__([(*_scaling(column), *as_rows(column.features)) for column in used])

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoding, (self.columns,)

    def keep(self, used: Mask, reason: str, zeroed: int | None = None) -> list[Column]:
        """The columns with only the `used` features, of which the `zeroed` one is made always 0.

        A column left with no feature is left out for `reason`.
        """
        features = [feature for column in self.columns for feature in column.features]
        if zeroed is not None:
            features[zeroed] = features[zeroed]._replace(operations=(Blank(0.0),))
        columns, pairs = list(self.columns), zip(features, used, strict=True)
        for at, column in enumerate(columns):
            if isinstance(column, UnusedColumn):
                continue
            if kept := tuple(feature for feature, use in islice(pairs, column.width) if use):
                columns[at] = replace(column, features=kept)
            else:
                columns[at] = UnusedColumn(column.name, "unused", reason, column.kind == "category")
        return columns


def _scaling(column: Column) -> tuple[float, float]:
    """Return a column's center and scale. A category's index is left as it is."""
    return (column.center, column.scale) if isinstance(column, NumberColumn) else (0.0, 1.0)
