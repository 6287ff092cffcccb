"""Reads files as people save them: whole, or in chunks for a model to predict from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import warn
from ..cells import Cells, Text, as_text, blanks_in, holds, joined
from ..names import fold, listed
from ..values.conventions import AmbiguityError, Conventions
from ..values.parser import parse_columns
from ..values.reading import Reading, ReadOptions
from ..values.words import loosely, merge_spellings, note_merger
from .file_data import FileData, FileOrigin
from .file_table import FileTable
from .formats import check_sheet_option, find_table
from .layout import Layout
from .selection import Expected, find_columns
from .source import File, Source, open_source
from .totals import DOUBTFUL_TOTAL, ColumnSums, totals_by_arithmetic, totals_note

CHUNK_BLOCKS = 8
MOST_BLOCKS = 256  # in a chunk that grows until a row settles an ambiguity
_MOST_MERGED = 1_000  # different texts; more are IDs or prose, and slow to compare


def read_csv(
    file: File | Sequence[File],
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
    sheet: str | int | None = None,
) -> dict[str, Array]:
    """Read a table as a dict of column name -> array.

    Numbers are float64 (NaN for a blank), dates datetime64 and times of day timedelta64 (NaT), and
    text is an object array of str (None). The layout is detected. What is left out or reinterpreted
    gives a UserWarning, and a typo or an ambiguity a ValueError that names the line and the fix.

    file: a path (text, ARFF, .gz, .xlsx or .parquet), an open file, or a list of such files.
    encoding: of the file's bytes.
    separator: a character, or "tab" or "space".
    decimal: "." or ",".
    header: whether the table's first row names the columns. If not, they are "1", "2", ...
    skip_lines: numbers of lines to pass over, counting from 1.
    date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/03.
    blanks, not_blanks: more ways to write a blank, and usual ways (NA) to keep as categories.
    categorical: columns to read as text, whatever they hold.
    drop: columns not to read.
    sheet: a workbook's sheet, by name or by position from 0. The default is the first visible
        sheet that has a table.
    """
    options = ReadOptions(
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header=header,
        skip_lines=skip_lines,
        date_order=date_order,
        blanks=_as_words(blanks),
        not_blanks=_as_words(not_blanks),
        categorical=_as_words(categorical),
        drop=_as_words(drop),
        sheet=sheet,
    )
    files: Any = file if isinstance(file, list | tuple) else [file]
    check_sheet_option(files, options)
    dataset = read_files(files, options)
    table, origin = dataset.columns, dataset.origin
    for name, cells in table.items():  # in place, so that each column's codes are freed in turn
        table.add(name, _as_result(name, cells, origin), table.reading(name))
    for note in origin.all_notes():
        warn(note if len(origin.sources) > 1 else f"{origin.what}: {note}", UserWarning)
    return table


def _as_words(words: Any) -> tuple[str, ...]:
    """Return an option's one value, or its list of values, as a tuple of text."""
    if isinstance(words, str) or not np.iterable(words):
        words = [words]
    return tuple(str(word) for word in words)


def _as_result(name: str, cells: Cells, origin: FileOrigin) -> Array:
    """Return a column as the array that `read_csv` promises."""
    if not isinstance(cells, Text):
        return cells.astype(np.float64, copy=False) if holds(cells, "f") else cells
    labels = cells.labels
    if len(labels) <= _MOST_MERGED and len(set(map(loosely, labels))) < len(labels):
        cells = merged(name, cells, origin)
    return cells.objects()


def merged(name: str, text: Text, origin: FileOrigin, others: Sequence[Array] = ()) -> Text:
    """Give each of a column's categories its commonest spelling, and note any merger."""
    text, _, merger = merge_spellings(text, others=others)
    note_merger(origin, name, merger)
    return text


def read_files(
    files: Sequence[File],
    options: ReadOptions,
    expected: Expected | None = None,
    extra: Mapping[str, Reading | None] | None = None,
) -> FileData:
    """Read all of some files: each column by what its cells are, or those that a model expects.

    `extra` names more columns to read for a model, such as its target.
    """
    if not files:
        raise ValueError("there is no file to read.")
    extra = extra or {}
    collector = _Collector(expected, extra)
    for file in files:
        with open_source(file, options) as source:
            collector.add(source)
    dataset = collector.parse()
    dataset.extras = {name: dataset.columns[name] for name in extra}
    dataset.extra_readings = {name: dataset.columns.reading(name) for name in extra}
    if expected:
        for name in extra.keys() - expected.readings.keys():
            del dataset.columns[name]
    return dataset


class _Collector:
    """Gathers the columns of several files, so that they are parsed together."""

    def __init__(self, expected: Expected | None, extra: Mapping[str, Reading | None]) -> None:
        self._expected = expected
        self._extra = extra
        self._known = {name: reading for name, reading in extra.items() if reading}
        if expected:
            self._known.update(expected.readings)
        self._tables: list[FileTable] = []  # the first file's, and the last one's
        self._pieces: dict[str, list[Cells]] = {}

    def add(self, source: Source) -> None:
        """Read one more file."""
        expected = self._expected
        table = find_table(source, expected.vocabulary() if expected else None)
        is_first = not self._tables
        self._tables = [table] if is_first else [self._tables[0], table]
        if is_first:
            self._origin = FileOrigin(table, expected.categories if expected else {})
            self._conventions = Conventions(self._origin, self._known)
        places = expected.places_in(table, self._extra) if expected else self._places_in(table)
        table.select(places, self._conventions)
        lines, cells = table.read(list(table.blocks()))
        table.note_skipped(empty_rows=False)
        self._origin.add_rows(table, lines)

        unnamed = () if expected else table.unnamed.intersection(cells)
        empty = {place for place in unnamed if blanks_in(cells[place]).all()}
        columns = {name: cells[place] for name, place in places.items() if place not in empty}
        if is_first:
            named = enumerate(table.names)
            self._names = [name for place, name in named if name and place not in empty]
        elif columns.keys() != self._pieces.keys():
            first = f"{self._origin.what} has {listed(list(self._pieces))}"
            raise source.error(f"it has the columns {listed(list(columns))}, but {first}.")
        for name, piece in columns.items():
            self._pieces.setdefault(name, []).append(piece)

    def _places_in(self, table: FileTable) -> dict[str, int]:
        """Return the place of each column that is not dropped, named as in the first file."""
        source = table.source
        spelled = {fold(name): name for name in self._tables[0].names if name}
        names = {
            place: spelled.get(fold(name), name) for place, name in enumerate(table.names) if name
        }
        for place in find_columns(source.options.categorical, table.names, source):
            self._known[names[place]] = Reading("category")
        dropped = set(find_columns(source.options.drop, table.names, source))
        return {name: place for place, name in names.items() if place not in dropped}

    def parse(self) -> FileData:
        """Return the columns of all the files, parsed."""
        first, last = self._tables[0], self._tables[-1]
        columns = {}
        for name, pieces in self._pieces.items():
            cells = joined(pieces) if len(pieces) > 1 else pieces[0]
            if not self._expected and name in self._known:  # the user called it categorical
                cells = replace(as_text(cells), declared=True)
            columns[name] = cells
        parsed = parse_columns(columns, self._conventions)
        for name, zone in first.stated_zones.items():
            if name in parsed and (reading := parsed.reading(name)) and reading.kind == "date":
                parsed.add(name, parsed[name], replace(reading, zone=zone))
        dataset = FileData(parsed, self._origin, self._names, first.has_header)
        if last.may_end_in_totals:
            _drop_unlabelled_totals(dataset, ColumnSums())
        if first is last and isinstance(first, Layout):
            _drop_other_totals(dataset)
        if not self._expected:
            first.check_header(dataset.columns)
        return dataset


def _drop_unlabelled_totals(dataset: FileData, sums: ColumnSums) -> None:
    """Drop a last row that has only blanks and totals. `sums` are those of any earlier chunks."""
    sums.add(dataset.columns)
    if sums.end_in_totals(dataset.columns):
        last = len(dataset) - 1
        dataset.origin.sources[-1].notes.add(totals_note([int(dataset.origin.lines[last])]))
        dataset.keep(np.arange(len(dataset)) < last)


def _drop_other_totals(dataset: FileData) -> None:
    """Drop the totals that only a view of the whole table shows."""
    if rows := totals_by_arithmetic(dataset.columns):
        notes = dataset.origin.sources[0].notes
        notes.withdraw(DOUBTFUL_TOTAL)
        notes.add(totals_note(dataset.origin.lines[rows].tolist()))
        dataset.keep(~np.isin(np.arange(len(dataset)), rows))


def read_chunks(source: Source, expected: Expected, copy: Sequence[str] = ()) -> Iterator[FileData]:
    """Read the columns that a model expects in bounded memory, and those to `copy` as written."""
    table = find_table(source, expected.vocabulary())
    places = expected.places_in(table)
    copied = find_columns(copy, table.names, source)
    optional = {
        name: place
        for place, name in enumerate(table.names)
        if name and name in expected.optional and place not in places.values()
    }
    origin = FileOrigin(table, expected.categories)
    conventions = Conventions(origin, expected.readings)
    table.select(places, conventions, list(dict.fromkeys([*copied, *optional.values()])))
    sums = ColumnSums()

    blocks = table.blocks()
    chunk = list(islice(blocks, CHUNK_BLOCKS))
    is_first = True
    while chunk:
        lines, cells = table.read(chunk)
        origin.set_chunk(lines)
        wanted = {name: cells[place] for name, place in places.items()}
        try:
            columns = parse_columns(wanted, conventions)
        except AmbiguityError:
            more = list(islice(blocks, len(chunk))) if len(chunk) < MOST_BLOCKS else []
            if not more:
                raise
            chunk += more
            continue
        copies = {str(table.names[place]): cells[place] for place in copied}
        dataset = FileData(columns, origin, list(places), table.has_header, copies)
        dataset.optional = {name: cells[place] for name, place in optional.items()}
        chunk = list(islice(blocks, CHUNK_BLOCKS))
        if not chunk and table.may_end_in_totals:
            _drop_unlabelled_totals(dataset, sums)
        else:
            sums.add(columns)
        if is_first and not chunk and isinstance(table, Layout):
            _drop_other_totals(dataset)
        is_first = False
        yield dataset
    for note in origin.notes:
        source.notes.add(note)
    table.note_skipped(empty_rows=True)
