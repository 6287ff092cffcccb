"""Applies a fitted model's columns to a table: matches them by name, and makes the features."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import EXACT_WHOLES, Text, spell
from .columns import CategoryColumn, Column, Immutable, NumberColumn, UnusedColumn
from .encoding import Encoding
from .names import fold
from .parsing import as_numbers, parse_number_or_truth, refuse_infinite
from .table import Table, as_table, listed

# In a matrix of cells a category is its index, a blank is NaN, and any other label one of these.
_RARE, _UNSEEN = -1.0, -2.0


class Encoder(Immutable):
    def __init__(self, columns: list[Column], named: bool) -> None:
        self.columns = columns
        self.named = named
        self.positions = [i for i, column in enumerate(columns) if column.kind != "unused"]
        self.used = [column for column in columns if not isinstance(column, UnusedColumn)]
        if len({column.name for column in columns}) < len(columns):
            raise ValueError("two columns have the same name.")
        self.encoding = Encoding(columns)
        self._taken = np.array(self.positions, np.intp)
        self._names = [column.name for column in self.used]
        self._lookups = {
            column.name: _Lookup(column)
            for column in self.used
            if isinstance(column, CategoryColumn)
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.columns, self.named)

    def cells(self, X: Any) -> NDArray[Any]:
        """The columns in use as a (rows, columns) matrix of numbers; X itself where possible."""
        # The common cases of a call in a loop come ahead of all that other tables need.
        if type(X) is list and len(X) == 1 and type(X[0]) is list and X[0] and not self._lookups:
            X = np.array(X, np.float64) if all(isinstance(x, float) for x in X[0]) else X
        if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and not self._lookups:
            rows, columns = X.shape
            if rows and columns == len(self.used):
                return X
            if rows and columns == len(self.columns):
                return X.take(self._taken, axis=1)
        table = X if isinstance(X, Table) else as_table(X)
        positions = self._match(table)
        if table.matrix is not None and not self._lookups:
            whole = positions == list(range(len(table.names)))
            return table.matrix if whole else table.matrix[:, positions]
        cells = np.empty((len(self.used), table.rows))
        for out, column, position in zip(cells, self.used, positions, strict=True):
            if column.kind == "category":
                out[:] = self._lookups[column.name].indices(table.labels(position))
            else:
                values = table.cells(position)
                out[:] = as_numbers(values, column.kind, f"column {column.name!r} of X")
        return cells.T

    def features(self, cells: NDArray[Any], rows: slice | None = None) -> NDArray[np.float32]:
        """The networks' inputs for a matrix of cells, or for a block of rows to predict."""
        encode = self.encoding.encode
        features = encode(cells, "C") if rows is None else encode(cells[rows], "F")
        if features is None:
            self.refuse_infinite(cells)
            raise ValueError("X has a value too large to compute with.")
        return features

    def outside_range(self, X: Any) -> dict[str, NDArray[np.bool_]]:
        """For each column in use, the rows that hold something unlike any training row's."""
        cells = self.cells(X)
        self.refuse_infinite(cells)
        outside = {}
        for column, values in zip(self.used, cells.T, strict=True):
            if isinstance(column, NumberColumn):
                values = values.astype(np.float64, copy=False)
                beyond = (values < column.minimum) | (values > column.maximum)
                outside[column.name] = beyond & column.bounded
            else:
                outside[column.name] = (values == _UNSEEN) & bool(column.categories)
        return outside

    def refuse_infinite(self, cells: NDArray[Any]) -> None:
        for name, values in zip(self._names, cells.T, strict=True):
            refuse_infinite(values, name)

    def _match(self, table: Table) -> list[int]:
        """Where each column in use is: by name if both sides have names, else by position."""
        if table.named:
            found = table.find(self._names)
            if not self.named and None in found:  # a frame labelled 0, 1, 2 and then reordered
                numbered = table.find(list(map(str, range(len(self.columns)))))
                found = found if None in numbered else [numbered[i] for i in self.positions]
            if None not in found:
                return [position for position in found if position is not None]
            if self.named:
                missing = [n for n, at in zip(self._names, found, strict=True) if at is None]
                raise ValueError(
                    f"X lacks the column{'s' * (len(missing) > 1)} {listed(missing)}, which the "
                    f"model needs. It has {listed(table.names)}."
                )
        if len(table.names) == len(self.columns):
            return self.positions
        if len(table.names) == len(self.used):
            return list(range(len(self.used)))
        raise ValueError(
            f"X has {len(table.names)} features, but tinynn is expecting {len(self.columns)} "
            f"features as input: the columns {listed([column.name for column in self.columns])}."
        )


class _Lookup:
    """Finds a label's category: as spelled, else folded, else by its value as a number."""

    def __init__(self, column: CategoryColumn) -> None:
        self._exact = dict.fromkeys(column.rare, _RARE)
        self._exact.update((label, index) for index, label in enumerate(column.categories))
        numbers = {label: parse_number_or_truth(label) for label in self._exact}
        # Long codes that were all floats in training can only be matched as floats.
        long = [label for label, x in numbers.items() if x and abs(x) >= EXACT_WHOLES]
        self._bound = math.inf if all(spell(numbers[x]) == x for x in long) else EXACT_WHOLES
        self._loose: dict[str | float | None, float] = {}
        for label, index in self._exact.items():
            self._loose[fold(label)] = self._loose[self._key(numbers[label])] = index
        self._loose[None] = _UNSEEN

    def indices(self, text: Text) -> NDArray[np.float64]:
        return text.spread(list(map(self._index, text.labels)), math.nan)

    def _index(self, label: str) -> float:
        if label in self._exact:
            return self._exact[label]
        folded = fold(label)
        key = folded if folded in self._loose else self._key(parse_number_or_truth(label))
        return self._loose.get(key, _UNSEEN)

    def _key(self, number: float | None) -> float | None:
        """The number that a label spells, if that tells it from the other categories."""
        return number if number is not None and abs(number) < self._bound else None
