"""Reads files as people save them: whole, or in chunks for a model to predict from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from ...arrays import Array, Mask
from ...errors import warn
from ...reporting import counted
from ..cells import Cells, Text, as_text, blanks_in, joined
from ..names import fold, listed, quoted
from ..values.conventions import AmbiguityError, Conventions, Origin
from ..values.parser import parse_columns
from ..values.reading import Columns, Reading, ReadOptions
from ..values.words import loosely, merge_spellings, merger_note
from .header import header_or_data
from .layout import Layout
from .scanning import Scanner
from .selection import Expected, find_columns
from .source import File, Source, open_source

_MOST_MERGED = 1_000  # different texts; more are IDs or prose, and slow to compare
CHUNK_BLOCKS = 8
MOST_BLOCKS = 256  # in a chunk that grows until a row settles an ambiguity


class FileOrigin(Origin):
    """Where the rows in hand came from, in one file or several."""

    is_file = True

    def __init__(self, first: Layout, categories: Mapping[str, Collection[str]]) -> None:
        super().__init__(first.source.name)
        self.sources, self.options = [first.source], first.source.options
        self.categories = categories
        self.usual_mark = "," if first.separator == ";" else "."
        self.lines = np.empty(0, np.intp)  # on which each row starts
        self.ends: list[int] = []  # of each file's rows

    @property
    def name(self) -> str:
        return self.what + f" and {len(self.sources) - 1:,} more" * (len(self.sources) > 1)

    def all_notes(self) -> list[str]:
        """With several files, those about one of them name it."""
        form = "{0}: {1}" if self.sources[1:] else "{1}"
        own = [form.format(source.name, note) for source in self.sources for note in source.notes]
        return [*own, *self.notes]

    def error(self, problem: str, row: int | None = None, column: str | None = None) -> ValueError:
        source = self.sources[int(np.searchsorted(self.ends, row, "right")) if row else 0]
        return source.error(problem, None if row is None else int(self.lines[row]), column)

    def place(self, row: int) -> str:
        if row < 0:
            return "the rows before"
        return f"line {self.lines[row]}" + " of a file" * (len(self.sources) > 1)

    def cell_message(self, name: str, row: int, cell: str, problem: str) -> str:
        return str(self.error(f"{quoted(cell)} {problem}", row, name))


@dataclass
class Sheet:
    """Columns as read from files."""

    columns: Columns
    rows: FileOrigin
    names: list[str]  # of the columns, with those that were dropped
    has_header: bool
    extras: dict[str, Cells] = field(default_factory=dict)  # columns beside those a model reads

    def __len__(self) -> int:
        return len(self.rows.lines)

    def keep(self, rows: Mask) -> None:
        for name, cells in self.columns.items():
            self.columns.add(name, cells[rows], self.columns.reading(name))
        self.extras = {name: cells[rows] for name, cells in self.extras.items()}
        self.rows.lines = self.rows.lines[rows]
        self.rows.ends = [int(rows[:end].sum()) for end in self.rows.ends]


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
) -> dict[str, Array]:
    """Read a table as a dict of column name -> array.

    Numbers are float64 (NaN for a blank), dates datetime64 and times of day timedelta64 (NaT), and
    text is an object array of str (None). The layout is detected. What is left out or reinterpreted
    gives a UserWarning, and a typo or an ambiguity a ValueError that names the line and the fix.

    file: a path (text, .gz, .xlsx or .parquet), an open file, or a list with the same columns.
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
        tuple(map(str, words if np.iterable(words) and not isinstance(words, str) else [words]))
        for words in (blanks, not_blanks, categorical, drop)
    )
    options = ReadOptions(encoding, separator, decimal, header, skip_lines, date_order, *lists)  # type: ignore[arg-type]
    sheet = read_sheet(file if isinstance(file, list | tuple) else [file], options)  # type: ignore[list-item]
    table = sheet.columns
    for name, cells in table.items():  # in place, so that each column's codes are freed in turn
        if isinstance(cells, Text):
            labels = cells.labels if len(cells.labels) <= _MOST_MERGED else []
            if len(set(map(loosely, labels))) < len(labels):
                cells = merged(name, cells, sheet.rows)
            table.add(name, cells.objects(), table.reading(name))
    for note in sheet.rows.all_notes():
        warn(note if sheet.rows.sources[1:] else f"{sheet.rows.what}: {note}", UserWarning)
    return table


def merged(name: str, text: Text, rows: FileOrigin, others: Sequence[Array] = ()) -> Text:
    """A column's categories, each in its commonest spelling."""
    text, _, merger = merge_spellings(text, others=others)
    if merger:
        rows.note(merger_note(name, merger, rows))
    return text


def read_sheet(
    files: Sequence[File],
    options: ReadOptions,
    expected: Expected | None = None,
    extra: Mapping[str, Reading | None] | None = None,
) -> Sheet:
    """Read all of some files: each column by what its cells are, or those that a model expects.

    `extra` names more columns to read for a model, such as its target.
    """
    if not files:
        raise ValueError("there is no file to read.")
    extra = extra or {}
    known = {name: reading for name, reading in extra.items() if reading}
    known |= expected.readings if expected else {}
    pieces: dict[str, list[Cells]] = {}
    for number, file in enumerate(files):
        with open_source(file, options) as source:
            layout = expected.layout_of(source) if expected else Layout(source)
            blocks = list(layout.blocks)
        if not number:
            first, rows = layout, FileOrigin(layout, expected.categories if expected else {})
            conventions = Conventions(rows, known)
        rows.sources += [source] * (number > 0)
        places = expected.places_in(layout, extra) if expected else _places(layout, first, known)
        scanner = Scanner(layout, blocks, places, conventions)
        lines, cells = scanner.read(blocks, set(places.values()), ())
        del blocks
        layout.note_skipped()
        unnamed = () if expected else layout.unnamed & cells.keys()
        empty = {at for at in unnamed if blanks_in(cells[at]).all()}
        found = {name: cells[at] for name, at in places.items() if at not in empty}
        if number and found.keys() != pieces.keys():
            other = f"{first.source.name} has {listed([*pieces])}"
            raise source.error(f"it has the columns {listed([*found])}, but {other}.")
        if not number:
            names = [name for at, name in enumerate(layout.names) if name and at not in empty]
        for name in found:
            pieces.setdefault(name, []).append(found[name])
        rows.lines = np.concatenate([rows.lines, lines])
        rows.ends.append(len(rows.lines))
    whole = {name: joined(each) if each[1:] else each[0] for name, each in pieces.items()}
    for name in () if expected else known.keys() & whole.keys():
        whole[name] = replace(as_text(whole[name]), declared=True)
    sheet = Sheet(parse_columns(whole, conventions), rows, names, first.has_header)
    if layout.ends_with_gap:
        _drop_sums(sheet)
    sheet.extras = {name: sheet.columns[name] for name in extra}
    for name in sheet.extras.keys() - (expected.readings if expected else ()):
        del sheet.columns[name]
    if not expected:
        _check_header(sheet.columns, first)
    return sheet


def read_chunks(source: Source, expected: Expected, copy: Sequence[str] = ()) -> Iterator[Sheet]:
    """Read the columns that a model expects in bounded memory, and those to `copy` as written."""
    layout = expected.layout_of(source)
    places, copied = expected.places_in(layout), find_columns(copy, layout.names, source)
    rows = FileOrigin(layout, expected.categories)
    conventions = Conventions(rows, expected.readings)
    blocks = list(islice(layout.blocks, CHUNK_BLOCKS))
    scanner = Scanner(layout, blocks, places, conventions)
    while blocks:
        rows.lines, cells = scanner.read(blocks, {*places.values(), *copied}, copied)
        rows.ends = [len(rows.lines)]
        try:
            columns = parse_columns({name: cells[at] for name, at in places.items()}, conventions)
        except AmbiguityError:
            if len(blocks) >= MOST_BLOCKS or not (more := list(islice(layout.blocks, len(blocks)))):
                raise
            blocks += more
            continue
        copies = {str(layout.names[at]): cells[at] for at in copied}
        yield Sheet(columns, rows, list(places), layout.has_header, copies)
        blocks = list(islice(layout.blocks, CHUNK_BLOCKS))
    source.notes |= rows.notes
    layout.note_skipped()
    if empty := layout.empty_rows:
        source.note(f"Skipped {counted(empty, 'empty row')}.")


def _places(layout: Layout, first: Layout, known: dict[str, Reading]) -> dict[str, int]:
    """Each column that is not dropped, named as in the first file. Categorical ones get `known`."""
    source, spelled = layout.source, {fold(name): name for name in first.names if name}
    names = {at: spelled.get(fold(name), name) for at, name in enumerate(layout.names) if name}
    for at in find_columns(source.options.categorical, layout.names, source):
        known[names[at]] = Reading("category")
    dropped = set(find_columns(source.options.drop, layout.names, source))
    return {name: at for at, name in names.items() if at not in dropped}


def _drop_sums(sheet: Sheet) -> None:
    """A last row of totals may have no label: blanks, and the sums of the numbers above."""
    filled = [cells for cells in sheet.columns.values() if not blanks_in(cells[-1:]).all()]
    if filled and all(map(_ends_in_sum, filled)):
        sheet.rows.note(f"Skipped {sheet.rows.place(len(sheet) - 1)}, which holds totals.")
        sheet.keep(np.arange(len(sheet)) < len(sheet) - 1)


def _ends_in_sum(cells: Cells) -> bool:
    if isinstance(cells, Text) or cells.dtype.kind != "f" or not np.isfinite(cells[-1]):
        return False
    above = cells[:-1][np.isfinite(cells[:-1])]
    return bool(np.count_nonzero(above) > 4 and cells[-1] and np.isclose(above.sum(), cells[-1]))


def _check_header(columns: Columns, layout: Layout) -> None:
    """Above text alone, the first rows may be too few to show that the names are categories."""
    if layout.header and layout.source.options.header is None and not any(layout.shape.typed):
        texts = [(name, cells) for name, cells in columns.items() if isinstance(cells, Text)]
        few = [(name, text.labels) for name, text in texts if 0 < 2 * len(text.labels) <= len(text)]
        again = [name for name, labels in few if name in labels]
        if 2 * len(again) > len(few):
            why = f", since {quoted(again[0])} comes again in its column"
            raise header_or_data(layout.header, layout.source, why)
