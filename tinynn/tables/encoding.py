"""The features of all a table's columns: the one description of the networks' inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._native.encode import NativeEncoding
from .columns import CategoryColumn, Column, Immutable, NumberColumn, UnusedColumn
from .operations import as_rows, weighted_sum


class Encoding(Immutable):
    """The columns' features, one column after another.

    Attributes:
        features: how many there are.
        roles: (features,), each one's role, from `operations.ROLES`.
        sources: (features,), the position of each one's column.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = list(columns)
        self.roles = np.array([feature.role for column in columns for feature in column.features])
        self.sources = np.repeat(np.arange(len(columns)), [column.width for column in columns])
        self.features = len(self.roles)
        used = [column for column in columns if column.width]
        self.native = NativeEncoding([(*_scaling(c), *as_rows(c.features)) for c in used])

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoding, (self.columns,)

    def keep(
        self,
        used: NDArray[np.bool_],
        sums: Mapping[int, NDArray[np.float64]] | None = None,
        reason: str = "of no help on held-out rows",
    ) -> Encoding:
        """The encoding with only the `used` features. A column with none is left out for `reason`.

        `sums` replaces some of them: it maps a feature's position to weights on all the features,
        of which those of its own column count.
        """
        columns: list[Column] = []
        end = 0
        for column in self.columns:
            start, end = end, end + column.width
            features = list(column.features)
            for at in range(start, end):
                if sums and at in sums:
                    count = len(column.categories) if isinstance(column, CategoryColumn) else 0
                    total = weighted_sum(column.features, sums[at][start:end].tolist(), count)
                    features[at - start] = features[at - start]._replace(operations=total)
            kept = tuple(compress(features, used[start:end]))
            if isinstance(column, UnusedColumn):
                columns.append(column)
            elif kept:
                columns.append(replace(column, features=kept))
            else:
                text = isinstance(column, CategoryColumn)
                columns.append(UnusedColumn(column.name, "unused", reason, text))
        return Encoding(columns)

    def encode(self, cells: NDArray[Any], order: Literal["C", "F"]) -> NDArray[np.float32] | None:
        """The features of (rows, columns in use) numbers, or None if one of those is infinite.

        Order "F" is the quicker to make and to predict from, and "C" to train on.
        """
        return self.native.encode(cells, order)

    def chain(self, cells: NDArray[Any], by_feature: NDArray[Any]) -> NDArray[np.float64]:
        """Derivatives by the cells, from (rows, outputs, features) derivatives by the features."""
        return self.native.chain(cells, by_feature)


def _scaling(column: Column) -> tuple[float, float]:
    return (column.center, column.scale) if isinstance(column, NumberColumn) else (0.0, 1.0)
