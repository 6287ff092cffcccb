"""Reads a CSV file as people save them: whole, or in chunks for a model to predict from."""

import io
import warnings
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._native import csv
from ..cells import Cells, Text
from .conventions import AmbiguityError, Conventions
from .layout import Layout, find_layout, header_or_data, quoted
from .options import Expected, Options
from .scanning import Scan
from .selection import find_columns, find_expected
from .source import File, Source, open_source
from .values import Pending, as_written, read_column

CHUNK_BYTES = 2**22
CHUNKS_HELD = 16  # while waiting for a row that settles an ambiguity


@dataclass
class Sheet:
    """Columns as read from a file."""

    columns: dict[str, Cells]
    lines: NDArray[np.int64]  # where each row starts in the file
    names: list[str]  # of the columns, with those that were dropped
    has_header: bool
    copies: dict[str, Text] = field(default_factory=dict)  # columns as they were written


def read_csv(
    file: File,
    *,
    encoding: str = "utf-8",
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_lines: Collection[int] = (),
    date_order: str | None = None,
    blanks: str | Sequence[str] = (),
    not_blanks: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
) -> dict[str, NDArray[Any]]:
    """Read a table from a path or an open file, as a dict of column name -> array.

    Numbers are float64 (NaN for a blank), dates datetime64[s] (NaT) and text is an object array
    of str (None). The layout is detected. What is left out or reinterpreted gives a UserWarning,
    and a typo or an ambiguity raises a ValueError that names the line and the way out.

    encoding: of the file's bytes.
    separator: a character, or "tab" or "space".
    decimal: "." or ",".
    header: whether the table's first row names the columns. If not, they are "1", "2", ...
    skip_lines: numbers of lines to pass over, counting from 1.
    date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/03.
    blanks, not_blanks: more ways to write a blank, and usual ways (NA) to keep as categories.
    categorical: columns to read as text, whatever they hold.
    drop: columns not to read.
    """
    lists = (
        [words] if isinstance(words, str) else [str(word) for word in words]
        for words in (blanks, not_blanks, categorical, drop)
    )
    options = Options(encoding, separator, decimal, header, skip_lines, date_order, *lists)  # type: ignore[arg-type]
    with open_source(file, options) as source:
        sheet = read_sheet(source)
    for note in source.notes:
        warnings.warn(f"{source.name}: {note}", stacklevel=2)
    table: dict[str, Any] = sheet.columns
    for name, cells in table.items():  # in place, so that each column's codes are freed in turn
        if isinstance(cells, Text):
            table[name] = _as_array(cells)
    return table


def _as_array(text: Text) -> NDArray[Any]:
    labels = np.fromiter(chain(text.labels, [None]), object, len(text.labels) + 1)
    # Labels come in the file's order, so if each row has its own they are the column already.
    return labels[:-1] if len(text.labels) == len(text) else labels.take(text.codes)


def read_sheet(source: Source) -> Sheet:
    """Read all of a file, deciding each column's kind from all its cells."""
    if not source.file.seekable():
        source.file = io.BytesIO(source.file.read())
    start = source.file.tell()
    layout = find_layout(source)
    dropped = set(find_columns(source.options.drop, layout.names, source))
    categorical = set(find_columns(source.options.categorical, layout.names, source))
    names = {place: name for place, name in enumerate(layout.names) if name is not None}
    kept = names.copy()
    for place in dropped:
        del kept[place]
    scanned = Scan(source, layout, kept, categorical.union(layout.top.wordy)).whole()
    for place in layout.unnamed - dropped:
        if scanned.seen[place] in (0, csv.EMPTY):
            del kept[place], names[place]

    conventions = Conventions(source, layout.separator)
    clear = set(filter(conventions.are_clear, set(scanned.seen.values())))
    columns: dict[str, Cells] = {name: scanned.values[place] for place, name in kept.items()}
    pending: dict[int, Pending | None] = {}
    for place in [place for place in kept if scanned.seen[place] not in clear]:
        kind = "category" if place in categorical else None
        pending[place] = read_column(names[place], scanned.pop(place), conventions, kind)
    if again := {place for place, column in pending.items() if column is None}:
        # Words turned up late among numbers, whose spelling (007) the first scan did not keep.
        source.file.seek(start)
        as_text = Scan(source, find_layout(source), again, again).whole()
        if not np.array_equal(scanned.lines, as_text.lines):
            raise source.error("it changed while it was being read.")
        for place in sorted(again):
            pending[place] = read_column(names[place], as_text.pop(place), conventions, "category")
    for place in list(pending):
        if make := pending.pop(place):
            columns[names[place]] = make()
    if layout.has_header and source.options.header is None and not layout.top.typed:
        _check_header(columns, layout, source)
    _note_leading_zeros(columns, layout, source)
    return Sheet(columns, scanned.lines, list(names.values()), layout.has_header)


def _note_leading_zeros(columns: dict[str, Cells], layout: Layout, source: Source) -> None:
    """A postcode or a class such as 007 loses its spelling as a number."""
    for place, cell in sorted(layout.top.padded_numbers(layout.start).items()):
        name = layout.names[place] if place < len(layout.names) else None
        if name in columns and not isinstance(columns[name], Text):
            keep = source.options.spell("categorical", name)
            source.note(f"Read {cell!r} in column {name!r} as {int(cell)} ({keep} keeps it).")


def _check_header(columns: dict[str, Cells], layout: Layout, source: Source) -> None:
    """Above text alone, the first rows may be too few to show that the names are categories."""
    names = [
        (name, cells.labels)
        for name, cells in columns.items()
        if isinstance(cells, Text) and 0 < 2 * len(cells.labels) <= len(cells)
    ]
    again = [name for name, labels in names if name in labels]
    if 2 * len(again) > len(names):
        why = f", since {quoted(again[0])} comes again in its column"
        raise header_or_data(layout.top.rows[layout.start - 1], source, why)


def read_chunks(source: Source, expected: Expected, copy: Sequence[str] = ()) -> Iterator[Sheet]:
    """Read the columns that a model expects, as it knows them, in bounded memory."""
    layout = find_layout(source, expected)
    names = dict(zip(find_expected(expected, layout, source), expected.kinds, strict=True))
    copied = {place: str(layout.names[place]) for place in find_columns(copy, layout.names, source)}
    wordy = {place for place, name in names.items() if expected.kinds[name] == "category"}
    if not layout.has_header:  # a row must reach every column that is read
        layout = replace(layout, required=max(layout.required, max(names, default=0) + 1))
    conventions = Conventions(source, layout.separator)
    scan = Scan(source, layout, names | copied, wordy | set(copied))
    held: deque[tuple[Sheet, dict[str, Pending | None]]] = deque()
    for scanned, last in scan.chunks(CHUNK_BYTES):
        copies = {name: as_written(scanned.cells(place)) for place, name in copied.items()}
        pending = {}
        for place, name in names.items():
            kind, categories = expected.kinds[name], expected.categories.get(name, ())
            pending[name] = read_column(name, scanned.pop(place), conventions, kind, categories)
        held.append((Sheet({}, scanned.lines, list(pending), layout.has_header, copies), pending))
        try:
            while held:
                sheet, pending = held[0]
                sheet.columns = {name: make() for name, make in pending.items() if make}
                held.popleft()
                yield sheet
        except AmbiguityError:
            if last or len(held) == CHUNKS_HELD:
                raise
    if empty := scan.empty_rows:
        source.note(f"Skipped {empty:,} empty {'row' if empty == 1 else 'rows'}.")
