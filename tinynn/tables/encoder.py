"""Applies a fitted model's columns to a table: matches them by name, and makes the features."""

from typing import Any

import numpy as np

from ..arrays import Array, Mask, Singles
from ..errors import warn
from .cells import Text
from .columns import CategoryColumn, Column, NumberColumn, UnusedColumn
from .encoding import Encoding
from .names import listed
from .parsing import read_table, refuse_infinite
from .table import Table, as_table
from .values.reading import Columns
from .values.words import Matcher

# In a matrix of cells a category is its index, a blank is NaN, and any other label one of these.
_RARE, _UNSEEN = -1.0, -2.0
# By whether X has names. They begin as scikit-learn's do, so that one filter silences both.
_NAMES_UNUSED = (
    "X does not have valid feature names, but the model was fitted with them. Its columns were "
    "taken in the order of the training table.",
    "X has feature names, but the model was fitted without them. Its columns were taken in order.",
)


class Encoder:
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
        self._readings = [column.reading for column in self.used]
        self._matchers = {c.name: _matcher(c) for c in self.used if isinstance(c, CategoryColumn)}
        # Numbers need no reading, unless they are categories or one of them stands for a blank.
        # A number given for a date may be 20240131 or milliseconds, so it has to be read.
        coded = (each.blanks or each.kind == "date" for each in self._readings)
        self._plain = not self._matchers and not any(coded)

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.columns, self.named)

    def cells(self, X: Any) -> Array:
        """The columns in use as a (rows, columns) matrix of numbers; X itself where possible."""
        # The common cases of a call in a loop come ahead of all that other tables need.
        direct = self._plain and not self.named
        if direct and type(X) is list and len(X) == 1 and type(X[0]) is list and X[0]:
            X = np.array(X, np.float64) if all(isinstance(x, float) for x in X[0]) else X
        if direct and type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f":
            rows, columns = X.shape
            if rows and columns == len(self.used):
                return X
            if rows and columns == len(self.columns):
                return X.take(self._taken, axis=1)
        table = X if isinstance(X, Table) else as_table(X)
        positions = self._match(table)
        if table.matrix is not None and self._plain:
            whole = positions == list(range(len(table.names)))
            return table.matrix if whole else table.matrix[:, positions]
        return self._read(table, positions)

    def cells_by_name(self, columns: Columns) -> Array:
        """For columns that were read from a file for this model, under its own names for them."""
        places = {name: place for place, name in enumerate(columns)}
        if not len(columns[self._names[0]]):
            return np.empty((0, len(self.used)))
        return self._read(as_table(columns), [places[name] for name in self._names])

    def _read(self, table: Table, positions: list[int]) -> Array:
        cells = np.empty((len(self.used), table.rows))
        columns = read_table(table, positions, self._readings)
        for out, name, values in zip(cells, self._names, columns, strict=True):
            out[:] = self._matchers[name].values(values) if isinstance(values, Text) else values
        return cells.T

    def features(self, cells: Array, rows: slice | None = None) -> Singles:
        """The networks' inputs for a matrix of cells, or for a block of rows to predict."""
        encode = self.encoding.encode
        features = encode(cells, "C") if rows is None else encode(cells[rows], "F")
        if features is None:
            self.refuse_infinite(cells)
            raise ValueError("X has a value too large to compute with.")
        return features

    def outside_range(self, cells: Array) -> dict[str, Mask]:
        """For each column in use, the rows that hold something unlike any training row's."""
        self.refuse_infinite(cells)
        outside = {}
        for column, values in zip(self.used, cells.T, strict=True):
            if isinstance(column, NumberColumn):
                values = values.astype(np.float64, copy=False)
                beyond = (values < column.minimum) | (values > column.maximum)
                outside[column.name] = beyond & column.bounded
            else:
                outside[column.name] = (values == _UNSEEN) & bool(column.categories)
            if not column.blank_flag:
                outside[column.name] |= np.isnan(values)
        return outside

    def refuse_infinite(self, cells: Array) -> None:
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
        if len(table.names) in (len(self.columns), len(self.used)):
            if table.named != self.named:
                warn(_NAMES_UNUSED[table.named], UserWarning)
            whole = len(table.names) == len(self.columns)
            return self.positions if whole else list(range(len(self.used)))
        raise ValueError(
            f"X has {len(table.names)} features, but tinynn is expecting {len(self.columns)} "
            f"features as input: the columns {listed([column.name for column in self.columns])}."
        )


def _matcher(column: CategoryColumn) -> Matcher:
    indices = dict.fromkeys(column.rare, _RARE)
    indices.update((label, index) for index, label in enumerate(column.categories))
    return Matcher(indices, column.reading.case_sensitive, _UNSEEN)
