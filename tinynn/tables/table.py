"""Wraps X, in any container, as a table whose columns are converted only when they are needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Array, Rows
from ..limits import MAX_COLUMNS
from .cells import Cells, Text, as_array, as_objects, as_spelled, as_text, holds, may_be_rounded
from .containers import as_cells, stated_zone
from .names import fold
from .values.reading import Columns, Reading


@dataclass(frozen=True, eq=False)
class Table:
    """Gives the columns of a user's table by position."""

    what: str  # "X" or "y", for messages
    names: list[str]
    named: bool  # False if the names are made up
    rows: int
    fetch: Callable[[int], Any]  # returns a column in its own container
    matrix: Array | None = None  # the whole table, if it is one block of numbers
    original: Callable[[int], Any] | None = None  # returns a column as given, if `fetch` does not
    readings: Mapping[int, Reading] = field(default_factory=dict)  # of columns read from a file
    index_columns: int = 0  # so many of the last columns are a frame's index

    def cells(self, position: int, zone: str = "") -> Cells:
        """Return a column as an array of numbers, dates or durations, or as text."""
        what = f"column {self.names[position]!r} of {self.what}"
        return as_cells(self.fetch(position), what, zone)

    def objects(self, position: int) -> list[Any]:
        """Return a column as the Python values that the user gave."""
        fetch = self.original or self.fetch
        return as_objects(fetch(position))

    def labels(self, position: int) -> Text:
        """Return a column as categories. Long codes, which floats would merge, stay distinct."""
        cells = self.cells(position)
        if may_be_rounded(cells):
            return as_spelled(self.objects(position))
        return as_text(cells)

    def take(self, rows: Rows) -> Table:
        """Return the table that has only these rows."""

        def fetch(position: int) -> Any:
            cells = self.cells(position)
            if holds(cells, "M") and stated_zone(self.fetch(position)) is not None:
                return original(position)  # an array would lose the zone
            return cells[rows]

        def original(position: int) -> list[Any]:
            values = self.objects(position)
            return [values[row] for row in rows.tolist()]

        return replace(self, rows=len(rows), fetch=fetch, matrix=None, original=original)

    def find(self, names: Sequence[str]) -> list[int | None]:
        """Return each name's position, or None. An exact match beats one in another case."""
        exact = _positions(self.names)
        folded = {}
        if not all(name in exact for name in names):
            folded = _positions([fold(name) for name in self.names])
        wanted = set(names)
        found: list[int | None] = []
        for name in names:
            matches = exact.get(name)
            if matches is None:
                # A column "T" that is wanted itself must not stand in for a missing "t".
                alike = folded.get(fold(name), [])
                matches = [position for position in alike if self.names[position] not in wanted]
            if len(matches) > 1:
                raise ValueError(f"{self.what} has {len(matches)} columns named {name!r}.")
            found.append(matches[0] if matches else None)
        return found


def as_table(data: Any, what: str = "X") -> Table:
    """Wrap a 2-D array, a list of rows, a dict of columns, or a pandas, polars or Arrow table."""
    if isinstance(data, Mapping) and not hasattr(data, "toarray"):  # one sparse format is a dict
        table = _from_columns(data, what)
    elif hasattr(data, "iloc") and hasattr(data, "columns"):
        table = _from_pandas(data, what)
        if what == "X":
            table = _with_a_date_index(table, data.index)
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


def _positions(names: list[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        positions.setdefault(name, []).append(position)
    return positions


def _check_width(columns: int, what: str) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"{what} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")


def _made_up_names(columns: int, what: str) -> list[str]:
    return [f"{what.lower()}{position}" for position in range(columns)]


def _from_array(data: Any, what: str) -> Table:
    if _is_rows_with_text(data):
        data = np.array(data, dtype=object)  # spares a copy of every cell as text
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

    def original(position: int) -> Any:
        if isinstance(data, list | tuple):
            return [row[position] for row in data]
        return np.asarray(data)[:, position]

    return Table(
        what,
        _made_up_names(columns, what),
        named=False,
        rows=rows,
        fetch=lambda position: array[:, position],
        matrix=array if array.dtype.kind in "fiub" else None,
        original=original,
    )


def _is_rows_with_text(data: Any) -> bool:
    if not isinstance(data, list) or not data or not isinstance(data[0], list | tuple):
        return False
    return any(isinstance(cell, str) for cell in data[0])


def _from_columns(data: Mapping[Any, Any], what: str) -> Table:
    _check_width(len(data), what)
    names = [str(name) for name in data]
    columns = [[value] if _is_one_cell(value) else value for value in data.values()]
    rows = len(columns[0]) if columns else 0
    for name, column in zip(names, columns, strict=True):
        if len(column) != rows:
            raise ValueError(
                f"the columns of {what} differ in length: {names[0]!r} has {rows} "
                f"rows and {name!r} has {len(column)}."
            )
    readings = {}
    if isinstance(data, Columns):
        for position, name in enumerate(data):
            if reading := data.reading(name):
                readings[position] = reading
    return Table(what, names, named=True, rows=rows, fetch=columns.__getitem__, readings=readings)


def _is_one_cell(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def _from_records(records: Sequence[Any], what: str) -> Table:
    if not all(isinstance(record, Mapping) for record in records):
        raise TypeError(f"some rows of {what} are dicts and some are not.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    _check_width(len(keys), what)

    def fetch(position: int) -> list[Any]:
        return [record.get(keys[position]) for record in records]

    return Table(what, [str(key) for key in keys], named=True, rows=len(records), fetch=fetch)


def _from_pandas(frame: Any, what: str) -> Table:
    rows, width = frame.shape
    _check_width(width, what)
    labels = frame.columns.tolist()
    named = labels != list(range(width))
    names = [str(label) for label in labels] if named else _made_up_names(width, what)
    if rows == 1 and (row := frame.iloc[0]).dtype == object:
        columns = [[cell] for cell in row.tolist()]  # a Series for each cell would be slow
    elif all(_is_numpy_number(dtype) for dtype in frame.dtypes.tolist()):
        matrix = frame.to_numpy()
        return Table(
            what,
            names,
            named=named,
            rows=rows,
            fetch=lambda position: matrix[:, position],
            matrix=matrix,
            original=lambda position: frame.iloc[:, position],
        )
    else:
        columns = [series for _, series in frame.items()]
    return Table(what, names, named=named, rows=rows, fetch=columns.__getitem__)


def _with_a_date_index(table: Table, index: Any) -> Table:
    """Add the index as the last columns if it holds dates, with any other levels that it has."""
    levels = index.levels if index.nlevels > 1 else [index]
    if not any(level.dtype.kind == "M" or "period" in level.dtype.name for level in levels):
        return table
    unnamed = ["index"] if len(levels) == 1 else [f"level_{n}" for n in range(len(levels))]
    added = {}  # by the names that reset_index gives
    for number, name in enumerate(index.names):
        name = unnamed[number] if name is None else str(name)
        if name not in table.names:
            added[name] = index.get_level_values(number)
    width, values = len(table.names), list(added.values())
    as_given = table.original or table.fetch
    return replace(
        table,
        names=[*table.names, *added],
        fetch=lambda at: table.fetch(at) if at < width else values[at - width],
        original=lambda at: as_given(at) if at < width else values[at - width],
        matrix=None,
        index_columns=len(added),
    )


def _is_numpy_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu"


def pandas_index_in(schema: Any) -> dict[str, str | None]:
    """Return the fields of an Arrow schema that pandas stored for its index.

    If it holds dates, each comes with its name as a column. Otherwise they are left out.
    """
    metadata = getattr(schema, "pandas_metadata", None) or {}
    fields = [name for name in metadata.get("index_columns", ()) if name in schema.names]
    types = [str(schema.field(name).type) for name in fields]
    if not any(each.startswith(("timestamp", "date")) or "period" in each for each in types):
        return dict.fromkeys(fields)
    unnamed = ["index"] if len(fields) == 1 else [f"level_{n}" for n in range(len(fields))]
    return {
        name: unnamed[number] if name.startswith("__index_level_") else name
        for number, name in enumerate(fields)
    }


def _from_arrow(table: Any, what: str) -> Table:
    index = pandas_index_in(table.schema)
    all_names = [index.get(name, name) for name in table.column_names]
    places = [place for place, name in enumerate(all_names) if name is not None]
    _check_width(len(places), what)
    return Table(
        what,
        [name for name in all_names if name is not None],
        named=True,
        rows=table.num_rows,
        fetch=lambda position: table.column(places[position]),
        index_columns=sum(name is not None for name in index.values()),
    )


def _from_polars(frame: Any, what: str) -> Table:
    _check_width(frame.width, what)
    table = Table(what, frame.columns, named=True, rows=frame.height, fetch=frame.to_series)
    if not frame.width or not all(dtype.is_float() or dtype.is_integer() for dtype in frame.dtypes):
        return table
    matrix = frame.to_numpy()
    return replace(
        table, fetch=lambda position: matrix[:, position], matrix=matrix, original=frame.to_series
    )
