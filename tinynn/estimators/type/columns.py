"""Decides what each column of a training table is, and whether to use it."""

import math
import re
from typing import Any

import numpy as np

from ...arrays import Array, Mask
from ...tables.cells import Text
from ...tables.columns import UnusedColumn
from ...tables.name_hints import COUNTER, name_hint
from ...tables.names import listed, quoted
from ...tables.parsing import refuse_infinite, type_table
from ...tables.ramps import same_but_for_rounding
from ...tables.table import Table
from ...tables.values.kinds import NUMBER, kinds_of
from ..data.labelled import Labelled
from ..data.typed import TypedColumn
from ..options import Options
from .identifiers import FEW_VALUES, follows_the_target, looks_like_an_id

_LIKE_AN_ID = "like an ID"
_NUMBERED_ROWS = f"{_LIKE_AN_ID}, by its name and a new number in each row"
_SAMPLE_LABELS = 100  # that show what kind of text a column holds
_FEWEST_BLANKS = 0.01  # of the rows, for the blanks of a column of IDs to be worth a feature
_MEASURE = re.compile(r"[-+(\[<>~$€£¥ ]*\d+[^\w-].*|\d+[a-z]+\d+[a-z]+")  # 5 ft 3, 12h30m


def read_columns(options: Options, data: Labelled) -> tuple[dict[int, TypedColumn], list[str]]:
    """Return each column that was not dropped, by position, and notes on what reading lost."""
    table = data.table
    table.find(table.names)  # refuses two columns of one name
    dropped = _listed_positions(table, options.drop, "drop")
    categorical = _listed_positions(table, options.categorical, "categorical")
    wanted = [position for position in range(len(table.names)) if position not in dropped]
    typed, notes = type_table(table, wanted, categorical, data.y)
    columns = {
        position: TypedColumn(table.names[position], cells, reading)
        for position, (cells, reading) in typed.items()
    }
    return columns, notes


def named_time(options: Options, table: Table) -> int | None:
    """Return the position of the column that the user named as the time, if any."""
    if options.time in ("auto", None):
        return None
    [position] = _listed_positions(table, options.time, "time")
    return position


def type_columns(
    options: Options, data: Labelled
) -> tuple[list[TypedColumn | UnusedColumn], dict[int, TypedColumn], list[str]]:
    """Return every column, the doubtful ones among those left out, and notes for the user."""
    read, notes = read_columns(options, data)
    time = named_time(options, data.table)
    categorical = _listed_positions(data.table, options.categorical, "categorical")
    columns: list[TypedColumn | UnusedColumn] = []
    doubtful: dict[int, TypedColumn] = {}
    unread_text = []
    for position, name in enumerate(data.table.names):
        column = read.get(position)
        if column is None:
            columns.append(UnusedColumn(name, "unused", "dropped on request", text=False))
        elif reason := _why_empty(column):
            columns.append(UnusedColumn(name, "unused", reason, column.kind == "category"))
        elif isinstance(column.cells, Text) and position not in categorical and _is_unique(column):
            reason = _describe_unique_text(column.cells)
            columns.append(_without_its_text(column, reason))
            if not reason.startswith(_LIKE_AN_ID):
                unread_text.append(name)
            if (column.cells.counts() - 1).sum() >= FEW_VALUES:  # its repeats may predict
                doubtful[position] = column
        elif _is_an_id(column) and len(read) > 1 and position != time:
            columns.append(UnusedColumn(name, "unused", _NUMBERED_ROWS, text=False))
            if not follows_the_target(column.numbers, data.y):
                doubtful[position] = column
            elif name_hint(name) == COUNTER:
                notes.append(
                    f"Column {name!r} predicts the target, but was left out since the table is "
                    "sorted by the target. If it is a measurement, rename it to keep it; if not, "
                    "list it in drop=."
                )
        else:
            columns.append(column)
    if unread_text:
        notes.append(
            f"The text in {listed(unread_text)} differs from row to row, and is not used. Turn "
            "what matters in it into numbers or categories, or list it in categorical= or drop=."
        )
    if time is not None:
        _require_times(columns[time])
    _require_a_column(columns, doubtful)
    return columns, doubtful, notes


def _require_times(column: TypedColumn | UnusedColumn) -> None:
    """Refuse a time column that has no numbers or dates to learn from."""
    if isinstance(column, UnusedColumn):
        raise ValueError(f"The time column {column.name!r} is left out: {column.reason}.")
    if isinstance(column.cells, Text):
        raise ValueError(
            f"The time column {column.name!r} must hold dates or numbers, but was read as "
            f"categories, such as {quoted(column.cells.labels[0])}."
        )


def _require_a_column(
    columns: list[TypedColumn | UnusedColumn], doubtful: dict[int, TypedColumn]
) -> None:
    """If every column is left out, take back any counters, or else refuse the table."""
    unused = [column for column in columns if isinstance(column, UnusedColumn)]
    if len(unused) < len(columns):
        return
    counters = [
        position
        for position, column in doubtful.items()
        if column.kind == "number" and name_hint(column.name) == COUNTER
    ]
    if not counters:
        reasons = [f"{column.name}: {column.reason}" for column in unused]
        raise ValueError(f"X has no column to learn from: {listed(reasons)}.")
    for position in counters:
        columns[position] = doubtful.pop(position)


def _listed_positions(table: Table, choices: Any, option: str) -> set[int]:
    """Return the positions of the columns that an option lists, by name or by position."""
    if choices is None:
        return set()
    if isinstance(choices, str) or np.ndim(choices) == 0:
        choices = [choices]
    positions = set()
    width = len(table.names) - table.index_columns  # an index has a name, and no position
    for choice in choices:
        if isinstance(choice, str):
            [position] = table.find([choice])
        elif isinstance(choice, int | np.integer) and not isinstance(choice, bool):
            position = int(choice) % width if -width <= choice < width else None
        else:
            raise TypeError(f"{option} must list columns by name or position, not {choice!r}.")
        if position is None:
            raise ValueError(
                f"{option} lists the column {choice!r}, but X has {listed(table.names)}."
            )
        positions.add(position)
    return positions


def _why_empty(column: TypedColumn) -> str | None:
    """Return "all blank" or "constant" if the column is. Values beside blanks say something."""
    if isinstance(column.cells, Text):
        if not column.cells.labels:
            return "all blank"
        constant = len(column.cells.labels) == 1 and column.cells.codes.min() >= 0
        return "constant" if constant else None
    values = _filled(column.numbers)
    if not len(values):
        return "all blank"
    minimum, maximum = float(values.min()), float(values.max())
    if not math.isfinite(maximum - minimum):
        refuse_infinite(column.numbers, column.name)
        raise ValueError(f"column {column.name!r} of X spans more than a float64 can hold.")
    constant = len(values) == len(column.cells) and same_but_for_rounding(minimum, maximum)
    return "constant" if constant else None


def _is_unique(column: TypedColumn) -> bool:
    """Return whether a column's text differs from row to row, more than it repeats."""
    assert isinstance(column.cells, Text)
    filled_rows = column.cells.counts().sum()
    return bool(len(column.cells.labels) > max(filled_rows / 2, FEW_VALUES))


def _describe_unique_text(text: Text) -> str:
    some = text.labels[:_SAMPLE_LABELS]
    mixed_units = set(kinds_of(some)) == {NUMBER} and not all(map(str.isdigit, some))
    if mixed_units or all(map(_MEASURE.fullmatch, some)):
        kind = f"numbers or dates in a form that is not read, such as {quoted(some[0])}"
    elif sum(label.count(" ") for label in some) > len(some):
        kind = "free text"
    else:
        kind = _LIKE_AN_ID
    return f"{kind}, {len(text.labels):,} different values in {text.counts().sum():,} rows"


def _without_its_text(column: TypedColumn, reason: str) -> TypedColumn | UnusedColumn:
    """Keep only which cells are blank, or nothing if too few or too many are."""
    if not _partly_blank(column.numbers < 0):
        return UnusedColumn(column.name, "unused", reason, text=True)
    filled = Text(np.minimum(column.numbers, 0), ["filled"])
    return TypedColumn(column.name, filled, column.reading, blanks_only=True)


def _is_an_id(column: TypedColumn) -> bool:
    if column.kind != "number" or name_hint(column.name) is None:
        return False
    if _partly_blank(np.isnan(column.numbers)):
        return False
    return looks_like_an_id(column.name, _filled(column.numbers))


def _partly_blank(blank: Mask) -> bool:
    """Return whether there are enough blanks and filled cells to learn from which is which."""
    fewest = max(FEW_VALUES, _FEWEST_BLANKS * len(blank))
    return bool(min(blank.sum(), (~blank).sum()) >= fewest)


def _filled(cells: Array) -> Array:
    values = np.ascontiguousarray(cells, np.float64)
    return values[~np.isnan(values)]
