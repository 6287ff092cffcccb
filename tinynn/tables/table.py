"""X in any container, as a table whose columns are converted only when they are needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array, Rows
from ..limits import MAX_COLUMNS
from .cells import Cells, Text, as_array, as_cells, as_objects, as_spelled, as_text, may_be_rounded
from .names import fold
from .values.reading import Columns, Reading


@dataclass(frozen=True, eq=False)
class Table:
    what: str  # "X" or "y", for messages
    names: list[str]
    named: bool  # False if the names are made up
    rows: int
    fetch: Callable[[int], Any]  # a column, in its own container
    matrix: Array | None = None  # the whole table, if it is one block of numbers
    original: Callable[[int], Any] | None = None  # a column as given, if `fetch` converts it
    readings: Mapping[int, Reading] = field(default_factory=dict)  # of columns read from a file

    def cells(self, position: int, utc: bool = False) -> Cells:
        what = f"column {self.names[position]!r} of {self.what}"
        return as_cells(self.fetch(position), what, utc)

    def objects(self, position: int) -> list[Any]:
        return as_objects((self.original or self.fetch)(position))

    def labels(self, position: int) -> Text:
        """A column as categories. Long codes, which floats would merge, stay distinct."""
        cells = self.cells(position)
        return as_spelled(self.objects(position)) if may_be_rounded(cells) else as_text(cells)

    def take(self, rows: Rows) -> Table:
        """The table of these rows."""

        def fetch(position: int) -> Cells:
            return self.cells(position)[rows]

        def original(position: int) -> list[Any]:
            return list(map(self.objects(position).__getitem__, rows.tolist()))

        return replace(self, rows=len(rows), fetch=fetch, matrix=None, original=original)

    def find(self, names: Sequence[str]) -> list[int | None]:
        """Each name's position. An exact match comes before one that differs in case or spaces."""
        exact = _positions(self.names)
        folded = {} if all(name in exact for name in names) else _positions(self.names, fold)
        wanted = set(names)
        found: list[int | None] = []
        for name in names:
            matches = exact.get(name) or [
                position
                for position in folded.get(fold(name), [])
                if self.names[position] not in wanted  # "T" must not stand in for a missing "t"
            ]
            if len(matches) > 1:
                raise ValueError(f"{self.what} has {len(matches)} columns named {name!r}.")
            found.append(matches[0] if matches else None)
        return found


def as_table(data: Any, what: str = "X") -> Table:
    """A 2-D array, a list of rows, a dict of columns, or a pandas, polars or Arrow table."""
    if isinstance(data, Mapping) and not hasattr(data, "toarray"):  # one sparse format is a dict
        table = _from_columns(data, what)
    elif hasattr(data, "iloc") and hasattr(data, "columns"):
        table = _from_pandas(data, what)
    elif hasattr(data, "to_series") and hasattr(data, "columns"):
        table = _from_polars(data, what)
    elif hasattr(data, "column_names"):
        table = _from_arrow(data, what)
    elif isinstance(data, np.ndarray) and data.dtype.names:
        table = _from_columns({name: data[name] for name in data.dtype.names}, what)
    elif isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        table = _from_records(data, what)
    else:
        table = _from_array(data, what)
    shape = (table.rows, len(table.names))
    if not table.names:
        raise ValueError(
            f"{what} has no columns: 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )
    if not table.rows:
        raise ValueError(f"{what} has no rows: its shape is {shape}.")
    return table


def _positions(names: list[str], key: Callable[[str], str] = str) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        positions.setdefault(key(name), []).append(position)
    return positions


def _check_width(columns: int, what: str) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"{what} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")


def _made_up_names(columns: int, what: str) -> list[str]:
    return [f"{what.lower()}{position}" for position in range(columns)]


def _from_array(data: Any, what: str) -> Table:
    first = data[0] if isinstance(data, list) and data else None
    cells = first if isinstance(first, list | tuple) else ()
    if any(isinstance(cell, str) for cell in cells):
        data = np.array(data, object)  # spares a copy of every cell as text
        if data.ndim != 2:
            raise ValueError(f"{what} is ragged: its rows differ in length.")
    array = as_array(data, what)
    if array.ndim == 0:
        raise TypeError(
            f"{what} must be a table (a 2-D array, a list of rows, a data frame or a dict of "
            f"columns), not {type(data).__name__}."
        )
    if array.ndim != 2:
        raise ValueError(
            f"{what} must have the shape (rows, columns), not {array.shape}. Reshape your data: "
            f"[{what}] is one row, and np.reshape({what}, (-1, 1)) is one column."
        )
    rows, columns = array.shape
    _check_width(columns, what)
    matrix = array if array.dtype.kind in "fiub" else None
    names = _made_up_names(columns, what)

    def original(position: int) -> Any:
        if isinstance(data, list | tuple):
            return [row[position] for row in data]
        return np.asarray(data)[:, position]

    return Table(what, names, False, rows, array.T.__getitem__, matrix, original)


def _from_columns(data: Mapping[Any, Any], what: str) -> Table:
    _check_width(len(data), what)
    names = list(map(str, data))
    columns = [[value] if _is_one_cell(value) else value for value in data.values()]
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(columns[0]):
            raise ValueError(
                f"the columns of {what} differ in length: {names[0]!r} has {len(columns[0])} "
                f"rows and {name!r} has {len(column)}."
            )
    table = Table(what, names, True, len(columns[0]) if columns else 0, columns.__getitem__)
    if not isinstance(data, Columns):
        return table
    readings = {at: reading for at, name in enumerate(data) if (reading := data.reading(name))}
    return replace(table, readings=readings)


def _is_one_cell(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def _from_records(records: Sequence[Any], what: str) -> Table:
    if not all(isinstance(record, Mapping) for record in records):
        raise TypeError(f"some rows of {what} are dicts and some are not.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    _check_width(len(keys), what)

    def fetch(position: int) -> list[Any]:
        return [record.get(keys[position]) for record in records]

    return Table(what, list(map(str, keys)), True, len(records), fetch)


def _from_pandas(frame: Any, what: str) -> Table:
    rows, columns = frame.shape
    _check_width(columns, what)
    labels = frame.columns.tolist()
    named = labels != list(range(columns))
    names = list(map(str, labels)) if named else _made_up_names(columns, what)
    if rows == 1 and (row := frame.iloc[0]).dtype == object:  # a Series for each cell is slow
        return Table(what, names, named, rows, [[cell] for cell in row.tolist()].__getitem__)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes.tolist()):
        matrix = frame.to_numpy()
        fetch = matrix.T.__getitem__
        return Table(what, names, named, rows, fetch, matrix, lambda at: frame.iloc[:, at])
    return Table(what, names, named, rows, [series for _, series in frame.items()].__getitem__)


def _from_arrow(table: Any, what: str) -> Table:
    """Without the index that pandas stores among the columns."""
    index = (getattr(table.schema, "pandas_metadata", None) or {}).get("index_columns", ())
    places = [place for place, name in enumerate(table.column_names) if name not in index]
    _check_width(len(places), what)
    names = list(map(table.column_names.__getitem__, places))
    return Table(what, names, True, table.num_rows, lambda at: table.column(places[at]))


def _from_polars(frame: Any, what: str) -> Table:
    _check_width(frame.width, what)
    if frame.width and all(dtype.is_float() or dtype.is_integer() for dtype in frame.dtypes):
        matrix = frame.to_numpy()
        fetch = matrix.T.__getitem__
        return Table(what, frame.columns, True, frame.height, fetch, matrix, frame.to_series)
    return Table(what, frame.columns, True, frame.height, frame.to_series)
