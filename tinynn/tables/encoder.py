"""Applies a fitted model's columns to a table: matches them by name, and makes the features."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..arrays import Array, Mask, Singles
from ..errors import warn
from .cells import Text
from .columns import CategoryColumn, Column, NumberColumn, UnusedColumn
from .encoding import Encoding
from .lookup import LookupTable
from .names import listed
from .parsing import read_table, refuse_infinite, values_of_categories
from .table import Table, as_table
from .values.reading import Columns, Reading
from .values.words import Matcher, number_in

# In a matrix of cells a category is its index, a blank is NaN, and any other label one of these.
_RARE = -1.0
_UNSEEN = -2.0
# These begin as scikit-learn's warnings do, so that one filter silences both.
_X_HAS_NO_NAMES = (
    "X does not have valid feature names, but the model was fitted with them. Its columns were "
    "taken in the order of the training table."
)
_MODEL_HAS_NO_NAMES = (
    "X has feature names, but the model was fitted without them. Its columns were taken in order."
)


class CellMatrix(NamedTuple):
    """Stands for a table that is already a matrix of cells, so that it is not read again."""

    cells: Array


class Encoder:
    """Turns a table into a matrix of cells, and that into the networks' inputs.

    Attributes:
        columns: all the columns of the training table.
        named: whether that table had names.
        used: the columns that the model reads.
        positions: the position of each used column among `columns`.
    """

    def __init__(self, columns: list[Column], named: bool) -> None:
        if len({column.name for column in columns}) < len(columns):
            raise ValueError("two columns have the same name.")
        self.columns = columns
        self.named = named
        self.positions = [i for i, column in enumerate(columns) if column.kind != "unused"]
        self.used = [column for column in columns if not isinstance(column, UnusedColumn)]
        self.encoding = Encoding(columns)
        self._position_array = np.array(self.positions, dtype=np.intp)
        self._names = [column.name for column in self.used]
        self._takes_numbers_as_given = all(_takes_numbers_as_given(column) for column in self.used)

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.columns, self.named)

    @cached_property
    def readings(self) -> list[Reading]:
        """Return how the new cells of each used column are read."""
        return [replace(column.reading, magnitude=_magnitude(column)) for column in self.used]

    @cached_property
    def lookup_table(self) -> LookupTable:
        return LookupTable(self.encoding)

    @cached_property
    def _matchers(self) -> dict[str, Matcher]:
        categories = [column for column in self.used if isinstance(column, CategoryColumn)]
        return {column.name: _matcher(column) for column in categories}

    def cells(self, X: Any) -> Array:
        """Return the used columns as a (rows, columns) matrix of numbers, which may be X itself."""
        if self._takes_numbers_as_given and not self.named:
            matrix = self._floats_by_position(X)
            if matrix is not None:
                return matrix
        if isinstance(X, CellMatrix):
            return X.cells
        table = X if isinstance(X, Table) else as_table(X)
        positions = self._match(table)
        if table.matrix is None or not self._takes_numbers_as_given:
            return self._read(table, positions)
        if positions == list(range(len(table.names))):
            return table.matrix
        return table.matrix[:, positions]

    def _floats_by_position(self, X: Any) -> Array | None:
        """Take a short cut for a call in a loop: an array of floats, or one row of them."""
        is_one_row = type(X) is list and len(X) == 1 and type(X[0]) is list
        if is_one_row and all(isinstance(cell, float) for cell in X[0]):
            X = np.array(X, dtype=np.float64)
        if type(X) is not np.ndarray or X.ndim != 2 or X.dtype.kind != "f":
            return None
        rows, columns = X.shape
        if rows and columns == len(self.used):
            return X
        if rows and columns == len(self.columns):
            return X.take(self._position_array, axis=1)
        return None

    def cells_by_name(self, columns: Columns) -> Array:
        """Return the matrix of cells for columns that were read from a file for this model."""
        if not len(columns[self._names[0]]):
            return np.empty((0, len(self.used)))
        positions = {name: position for position, name in enumerate(columns)}
        return self._read(as_table(columns), [positions[name] for name in self._names])

    def _read(self, table: Table, positions: list[int]) -> Array:
        cells = np.empty((len(self.used), table.rows))
        for place, values in enumerate(read_table(table, positions, self.readings)):
            if isinstance(values, Text):
                cells[place] = self._matchers[self._names[place]].values(values)
            else:
                cells[place] = values
        return cells.T

    def features(self, cells: Array, rows: slice | None = None) -> Singles:
        """Return the networks' inputs for a matrix of cells, or for a block of rows to predict."""
        if rows is None:
            features = self.encoding.encode(cells, "C")
        else:
            features = self.encoding.encode(cells[rows], "F")
        if features is None:
            self.refuse(cells)
        return features

    def refuse(self, cells: Array) -> NoReturn:
        """Say why these cells gave a result that is not finite."""
        self.refuse_infinite(cells)
        raise ValueError("X has a value too large to compute with.")

    def outside_range(self, cells: Array) -> dict[str, Mask]:
        """Mark, for each used column, the rows that hold something unlike any training row."""
        self.refuse_infinite(cells)
        outside = {}
        for column, values in zip(self.used, cells.T, strict=True):
            if isinstance(column, NumberColumn) and column.bounded:
                values = values.astype(np.float64, copy=False)
                low, high = column.accepted_range()
                rows = (values < low) | (values > high)
            elif isinstance(column, CategoryColumn) and column.categories:
                rows = values == _UNSEEN
            else:
                rows = np.zeros(len(values), dtype=bool)
            if not column.blank_flag:
                rows |= np.isnan(values)
            outside[column.name] = rows
        return outside

    def refuse_infinite(self, cells: Array) -> None:
        """Raise an error that names the row and the column of an infinite cell, if there is one."""
        for name, values in zip(self._names, cells.T, strict=True):
            refuse_infinite(values, name)

    def _match(self, table: Table) -> list[int]:
        """Find the used columns in a table: by name if both have names, and else by position."""
        if table.named:
            found = self._find_by_name(table)
            if None not in found:
                return [position for position in found if position is not None]
            if self.named:
                raise self._missing_columns(table, found)
        if len(table.names) > len(self.columns):  # an index that the model was not fitted with
            table = replace(table, names=table.names[: len(table.names) - table.index_columns])
        if len(table.names) not in (len(self.columns), len(self.used)):
            raise ValueError(
                f"X has {len(table.names)} features, but tinynn is expecting {len(self.columns)} "
                f"features as input: the columns {listed([each.name for each in self.columns])}."
            )
        if table.named != self.named:
            warn(_MODEL_HAS_NO_NAMES if table.named else _X_HAS_NO_NAMES, UserWarning)
        if len(table.names) == len(self.columns):
            return self.positions
        return list(range(len(self.used)))

    def _find_by_name(self, table: Table) -> list[int | None]:
        found = table.find(self._names)
        if self.named or None not in found:
            return found
        # The table may be a frame that was labelled 0, 1, 2 and then reordered.
        numbered = table.find([str(number) for number in range(len(self.columns))])
        if None in numbered:
            return found
        return [numbered[position] for position in self.positions]

    def _missing_columns(self, table: Table, found: list[int | None]) -> ValueError:
        missing = [name for name, place in zip(self._names, found, strict=True) if place is None]
        columns = "column" if len(missing) == 1 else "columns"
        return ValueError(
            f"X lacks the {columns} {listed(missing)}, which the model needs. It has "
            f"{listed(table.names)}."
        )


def _takes_numbers_as_given(column: NumberColumn | CategoryColumn) -> bool:
    """Return False if a number may be a category, a blank, or a date such as 20240131."""
    return column.kind not in ("category", "date") and not column.reading.blanks


def _magnitude(column: NumberColumn | CategoryColumn) -> float | None:
    """Return the size of the largest number that a column held in training, if it held any."""
    if isinstance(column, NumberColumn):
        return max(-column.minimum, column.maximum)
    if column.reading.category_values != "number":
        return None
    numbers = [number_in(label) for label in column.categories]
    return max((abs(number) for number in numbers if number is not None), default=None)


def _matcher(column: CategoryColumn) -> Matcher:
    indices = dict.fromkeys(column.rare, _RARE)
    for index, label in enumerate(column.categories):
        indices[label] = index
    for label, value in values_of_categories(column.name, list(indices), column.reading).items():
        if value is not None:
            indices.setdefault(value, indices[label])
    return Matcher(indices, column.reading.case_sensitive, unseen=_UNSEEN)
