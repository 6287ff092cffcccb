"""Reads a table's columns as numbers or categories: first for training, and then as in training."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from .cells import Cells, Text, as_seconds, as_text, holds, may_be_rounded, spell
from .containers import as_cells, zone_of
from .name_hints import TIME, UNIX_TIME, name_hint
from .order import in_order
from .table import Table
from .values.amounts import sentinel_in
from .values.conventions import Conventions, Origin
from .values.dates import are_days, epoch_seconds
from .values.number_columns import PERCENT_ADVICE, as_fractions, percent_divisor
from .values.parser import parse_columns
from .values.reading import Reading, Typed
from .values.words import merge_spellings, note_merger, number_in
from .values.zones import offsets_in, on_the_clock_of

_YEAR_1900 = 19_000_101  # written as a day
_UNIX_TIMES = (9.4e8, 2.5e9)  # seconds: about the years 2000 to 2049


def type_table(
    table: Table, positions: Collection[int], categorical: Collection[int], y: Any = None
) -> tuple[dict[int, Typed], list[str]]:
    """Decide how to read the columns of a training table, and read them.

    Returns each column as numbers or as text, with its reading, and notes on what was lost. Dates
    become seconds since 1970, and times seconds since midnight. The columns at the `categorical`
    positions become text. The target `y` may show that two spellings are different categories.
    """
    columns = {
        table.names[position]: _cells_or_long_codes(table, position)
        for position in positions
        if position not in categorical
    }
    known = {table.names[position]: reading for position, reading in table.readings.items()}
    origin = Origin(table.what)
    parsed = parse_columns(columns, Conventions(origin, known))

    targets = [] if y is None else list(np.reshape(y, (table.rows, -1)).T)
    typed = {}
    for position in positions:
        name = table.names[position]
        if position in categorical:
            cells, reading = _as_categories(table, position)
        else:
            cells, reading = parsed[name], parsed.reading(name) or Reading()
        if isinstance(cells, Text):
            keep_case = position in categorical
            cells, case_sensitive, merger = merge_spellings(cells, keep_case, targets)
            reading = replace(reading, case_sensitive=case_sensitive)
            note_merger(origin, name, merger)
        elif reading.kind == "number" and (unit := _unit_of_dates(name, cells)) is not None:
            reading = replace(reading, kind="date", unit=unit)
            cells = _read_as({name: cells}, {name: reading}, table.what)[name]
        elif reading.kind == "date" and not reading.zone and holds(columns[name], "M"):
            reading = replace(reading, zone=zone_of(table.fetch(position), name))
        typed[position] = Typed(as_seconds(cells), reading)
    _note_sentinels(targets, origin)
    return typed, list(origin.notes)


def _cells_or_long_codes(table: Table, position: int) -> Cells:
    """Return a column's cells, as text if they are whole numbers that floats would merge."""
    cells = table.cells(position)
    if isinstance(cells, Text) or not may_be_rounded(cells):
        return cells
    text = table.labels(position)
    floats = np.unique(cells[text.codes >= 0].astype(np.float64))
    return text if len(floats) < len(text.labels) else cells


def _as_categories(table: Table, position: int) -> Typed:
    """Return a column as categories, with a reading that remembers what values they are.

    New cells are then parsed before they are matched, so that 1050 is the category "$1,050".
    """
    name = table.names[position]
    cells = table.cells(position)
    reading = table.readings.get(position)
    if isinstance(cells, Text):
        return _categories_of_text(name, cells, reading or Reading())
    reading = reading or Reading.of_array(cells)
    return Typed(table.labels(position), reading.as_categories())


def _categories_of_text(name: str, text: Text, reading: Reading) -> Typed:
    """Keep the labels as they are written, and take them for values if that loses nothing."""
    as_words = Typed(text, replace(reading, kind="category"))
    origin = Origin(name)
    try:
        parsed = parse_columns({name: replace(text, declared=False)}, Conventions(origin, {}))
    except ValueError:  # a typo or an ambiguity among values is just another label
        return as_words
    values, found = as_seconds(parsed[name]), parsed.reading(name)
    filled = text.codes >= 0
    if isinstance(values, Text) or not found or list(origin.notes):
        return as_words
    if np.isnan(values[filled]).any():  # a label such as "None" would become a blank
        return as_words

    label_values = np.full(len(text.labels), np.nan)
    label_values[text.codes[filled]] = values[filled]
    spellings: dict[float, str] = {}  # the commonest of each value
    for place in np.argsort(-text.counts(), kind="stable").tolist():
        spellings.setdefault(float(label_values[place]), text.labels[place])
    if found.kind == "number":
        if not found.unit and len(spellings) < len(text.labels):  # "1" and "1.0" stay apart
            return as_words
        for value, label in spellings.items():
            if number_in(label) not in (None, value):  # a stored "1.500" must not mean 1500
                spellings[value] = spell(value)
    labels = [spellings.get(value, "") for value in label_values.tolist()]
    return Typed(text.relabelled(labels), replace(found, blanks=reading.blanks).as_categories())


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


def _note_sentinels(targets: list[Array], origin: Origin) -> None:
    """Point out a target such as -999 that looks like a code for a blank."""
    for target in targets:
        sentinel = sentinel_in(target) if target.dtype.kind == "f" else None
        if sentinel is not None:
            code = spell(sentinel)
            origin.note(
                f"In y, {code} is far from all other values. If it means no value, drop those "
                f"rows (for a file, pass --blanks={code}).",
                lost=True,
            )


def read_table(table: Table, positions: Sequence[int], readings: Sequence[Reading]) -> list[Cells]:
    """Read columns as a model knows them: as text for categories, and as numbers for all else."""
    columns: list[Cells] = []
    unread: dict[str, int] = {}  # each one's place in `columns`
    for position, reading in zip(positions, readings, strict=True):
        cells = _cells_for(reading, table, position)
        if _needs_parsing(cells, reading):
            unread[table.names[position]] = len(columns)
        columns.append(cells)
    if unread:
        given = {name: columns[place] for name, place in unread.items()}
        known = {name: readings[place] for name, place in unread.items()}
        for name, cells in _read_as(given, known, table.what).items():
            columns[unread[name]] = cells
    return columns


def _cells_for(reading: Reading, table: Table, position: int) -> Cells:
    """Return a column's cells in the form, and on the scale, of a model's column."""
    given = table.readings.get(position)
    if given and given.unit == "%" and given.kind == "number":  # `read_csv` has dropped the sign
        divisor = percent_divisor(reading)
        if divisor is None:
            name = table.names[position]
            raise ValueError(f"column {name!r} of {table.what} holds percentages. {PERCENT_ADVICE}")
        if divisor == 100:
            fractions = as_fractions(np.asarray(table.cells(position)))
            return as_text(fractions) if reading.kind == "category" else fractions
    if reading.kind == "category":
        return table.labels(position)
    cells = table.cells(position, reading.zone)
    if given and given.zone and reading.zone not in ("", given.zone) and holds(cells, "M"):
        micros = np.array(cells, "M8[us]").view(np.int64)  # `read_csv` has left them on their clock
        moved = on_the_clock_of(reading.zone, micros, offsets_in(given.zone, micros))
        return np.where(np.isnat(np.asarray(cells)), np.asarray(cells), moved.view("M8[us]"))
    return cells


def _needs_parsing(cells: Cells, reading: Reading) -> bool:
    if reading.blanks:
        return True
    if isinstance(cells, Text) and reading.kind == "category":
        if reading.category_values == "number":
            return not cells.numbers.issuperset(cells.labels) or "%" in "".join(cells.labels)
        return bool(reading.category_values)
    # A number that is given for a date may be 20240131, or milliseconds.
    return reading.kind == "date" or not holds(cells, "fiub")


def values_of_categories(name: str, labels: list[str], reading: Reading) -> dict[str, str]:
    """Map a model's labels, such as "$1,050", to their values as `read_table` spells them."""
    if reading.category_values == "number":
        labels = [label for label in labels if number_in(label) is None]
    if not reading.category_values or not labels:
        return {}
    text = Text(np.arange(len(labels)), labels)
    parsed = _read_as({name: text}, {name: reading}, "the model")[name]
    assert isinstance(parsed, Text)
    return dict(zip(labels, parsed.objects().tolist(), strict=True))


def as_numbers(values: Any, what: str) -> Array:
    """Read a column of numbers in any container or spelling. An error names any other cell."""
    parsed = _read_as({what: as_cells(values, what)}, {what: Reading()}, what)
    return np.asarray(parsed[what])


def _read_as(
    columns: Mapping[str, Cells], known: Mapping[str, Reading], what: str
) -> dict[str, Cells]:
    """Parse columns whose readings are known. Dates and times become seconds."""
    parsed = parse_columns(columns, Conventions(Origin(what), known))
    return {name: as_seconds(cells) for name, cells in parsed.items()}


def refuse_infinite(values: Array, name: str, what: str = "X") -> None:
    """Raise an error that names the first infinite value of a column, if it has one."""
    infinite = np.isinf(values)
    if infinite.any():
        row = infinite.argmax()
        raise ValueError(f"{what} has an infinite value at row {row}, column {name!r}.")
