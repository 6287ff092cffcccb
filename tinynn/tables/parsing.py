"""A table's columns as numbers or categories: deciding how to read them, and reading them again."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from .cells import Cells, Text, as_cells, as_seconds, may_be_rounded, spell
from .name_hints import TIME, UNIX_TIME, name_hint
from .order import in_order
from .table import Table
from .values.amounts import sentinel_in
from .values.conventions import Conventions, Origin
from .values.dates import epoch_seconds
from .values.parser import Typed, are_days, parse_columns
from .values.reading import Reading
from .values.words import merge_spellings, merger_note

_NUMBER = Reading()
_YEAR_1900 = 19_000_101  # written as a day
_UNIX_TIMES = (9.4e8, 2.5e9)  # seconds: about the years 2000 to 2049


def type_table(
    table: Table, positions: Collection[int], categorical: Collection[int], y: Any = None
) -> tuple[dict[int, Typed], list[str]]:
    """Each column as numbers or merged text, with how it was read; and what was lost on the way.

    Dates become seconds since 1970, and times seconds since midnight. The target `y` may show that
    two spellings are different categories.
    """
    columns: dict[str, Cells] = {}
    known = {}
    for position in positions:
        name, reading = table.names[position], table.readings.get(position)
        if position in categorical:
            columns[name] = table.labels(position)
            known[name] = replace(reading or _NUMBER, kind="category")
        else:
            cells = table.cells(position)
            columns[name] = _long_codes(table, position, cells) or cells
            known |= {name: reading} if reading else {}
    origin, typed = Origin(table.what), {}
    parsed = parse_columns(columns, Conventions(origin, known))
    targets = [] if y is None else list(np.reshape(y, (table.rows, -1)).T)
    for position, (name, cells) in zip(positions, parsed.items(), strict=True):
        reading = parsed.reading(name) or _NUMBER
        if isinstance(cells, Text):
            cells, sensitive, merger = merge_spellings(cells, position in categorical, targets)
            reading = replace(reading, case_sensitive=sensitive)
            if merger:
                origin.note(merger_note(name, merger, origin), lost=True)
        elif reading.kind == "number" and (unit := _unit_of_dates(name, cells)) is not None:
            reading = replace(reading, kind="date", unit=unit)
            cells = parse_columns({name: cells}, Conventions(origin, {name: reading}))[name]
        typed[position] = Typed(as_seconds(cells), reading)
    for code in filter(None, (sentinel_in(each) for each in targets if each.dtype.kind == "f")):
        advice = f"If it means no value, drop those rows (for a file, pass --blanks={spell(code)})"
        origin.note(f"In y, {spell(code)} is far from all other values. {advice}.", lost=True)
    return typed, list(origin.notes)


def _unit_of_dates(name: str, values: Array) -> str | None:
    """Return "" for dates written as 20240131, "s" for Unix times, and None for other numbers.

    Any large number could be a Unix time, so those must also be in order and be called a time.
    """
    if values.dtype.kind not in "fiu":
        return None
    if float(np.fmin.reduce(values)) >= _YEAR_1900 and are_days(values):
        return ""
    if name_hint(name) not in (TIME, UNIX_TIME) or not in_order(values):
        return None
    seconds = epoch_seconds(values)
    earliest, latest = _UNIX_TIMES
    return "s" if np.fmin.reduce(seconds) > earliest and np.fmax.reduce(seconds) < latest else None


def _long_codes(table: Table, position: int, cells: Cells) -> Text | None:
    """Whole numbers as text, if floats would merge some of them."""
    if isinstance(cells, Text) or cells.dtype.kind not in "iuf" or not may_be_rounded(cells):
        return None
    text = table.labels(position)
    merged = len(np.unique(cells[text.codes >= 0].astype(np.float64))) < len(text.labels)
    return text if merged else None


def read_table(table: Table, positions: Sequence[int], readings: Sequence[Reading]) -> list[Cells]:
    """Columns as a model knows them: text for categories, and numbers for all else."""
    columns: list[Cells] = []
    unread: dict[str, int] = {}
    for position, reading in zip(positions, readings, strict=True):
        category = reading.kind == "category"
        columns.append(
            cells := table.labels(position) if category else table.cells(position, reading.utc)
        )
        numbers = not isinstance(cells, Text) and cells.dtype.kind in "fiub"
        respelled = reading.unit or reading.decimal or reading.date_order
        if reading.blanks or (respelled if category else not numbers or reading.kind == "date"):
            unread[table.names[position]] = len(columns) - 1
    if unread:
        known = {name: readings[at] for name, at in unread.items()}
        given = {name: columns[at] for name, at in unread.items()}
        for name, cells in _parsed(given, known, table.what).items():
            columns[unread[name]] = cells
    return columns


def as_numbers(values: Any, what: str) -> Array:
    """One column of numbers in any container or spelling, or an error naming a cell that is not."""
    return np.asarray(_parsed({what: as_cells(values, what)}, {what: _NUMBER}, what)[what])


def _parsed(
    columns: Mapping[str, Cells], known: Mapping[str, Reading], what: str
) -> dict[str, Cells]:
    parsed = parse_columns(columns, Conventions(Origin(what), known))
    return {name: as_seconds(cells) for name, cells in parsed.items()}


def refuse_infinite(values: Array, name: str, what: str = "X") -> None:
    infinite = np.isinf(values)
    if infinite.any():
        row = infinite.argmax()
        raise ValueError(f"{what} has an infinite value at row {row}, column {name!r}.")
