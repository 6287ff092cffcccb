"""Reads files as people save them: whole, or in chunks for a model to predict from."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import warn
from ...limits import MAX_CATEGORIES
from ..cells import Cells, Text, joined
from ..names import fold, listed, quoted
from ..values.conventions import AmbiguityError, Conventions, Origin
from ..values.kinds import BLANKS_AMONG_WORDS
from ..values.parser import parse_columns
from ..values.reading import Columns, Reading
from ..values.words import merge_spellings
from .header import header_or_data
from .parts import ParquetPart, Part, TextPart, open_part
from .source import File, Options, Source, open_source

CHUNK_BLOCKS = 4
MOST_BLOCKS = 64  # in a chunk that grows until a row settles an ambiguity


@dataclass(frozen=True)
class Expected:
    """The columns that a model reads."""

    readings: Mapping[str, Reading]
    categories: Mapping[str, Collection[str]] = field(default_factory=dict)  # folded
    # The lists of names that a file with no header may hold, in order of preference.
    arrangements: Sequence[Sequence[str]] = ()
    numbered: bool = False  # the model knows its columns by position only
    named: bool = True  # it was fitted to columns with names, if only "1", "2", ...


class Rows(Origin):
    """Where the rows in hand came from, in one file or several."""

    def __init__(self, parts: Sequence[Part], expected: Expected | None) -> None:
        super().__init__(parts[0].source.name)
        self.sources, self.options = [part.source for part in parts], parts[0].source.options
        self.name = self.what + f" and {len(parts) - 1:,} more" * (len(parts) > 1)
        self.decimal, self.date_order = self.options.decimal, self.options.date_order
        self.blanks, self.not_blanks = self.options.blanks, self.options.not_blanks
        self.usual_mark = parts[0].usual_mark
        self.categories = expected.categories if expected else {}
        self.lines = np.empty(0, np.intp)  # on which each row starts
        self.ends: list[int] = []  # of each file's rows

    def note(self, text: str, lost: bool = False) -> None:
        self.notes[text] = None

    def all_notes(self) -> list[str]:
        """With several files, those about one of them name it."""
        own = [(source.name, note) for source in self.sources for note in source.notes]
        return [f"{name}: {note}" if self.sources[1:] else note for name, note in own] + [
            *self.notes
        ]

    def blank_words(self, name: str) -> frozenset[str]:
        return BLANKS_AMONG_WORDS.difference(self.categories.get(name, ()))

    def error(self, problem: str, row: int | None = None, column: str | None = None) -> ValueError:
        source = self.sources[int(np.searchsorted(self.ends, row, "right")) if row else 0]
        return source.error(problem, None if row is None else int(self.lines[row]), column)

    def place(self, row: int) -> str:
        return str(self.error("", row)).removeprefix(f"{self.what}, " * (not self.sources[1:]))[:-2]

    def option(self, name: str, value: object) -> str:
        return self.options.spell(name, value)

    def offers(self, option: str) -> bool:
        return True

    def _say(self, name: str, row: int, cell: str, problem: str) -> str:
        return str(self.error(f"{quoted(cell)} {problem}", row, name))


@dataclass
class Sheet:
    """Columns as read from files."""

    columns: Columns
    rows: Rows
    names: list[str]  # of the columns, with those that were dropped
    has_header: bool
    extras: dict[str, Cells] = field(default_factory=dict)  # columns beside those a model reads

    def __len__(self) -> int:
        return len(self.rows.lines)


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
) -> dict[str, NDArray[Any]]:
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
    options = Options(encoding, separator, decimal, header, skip_lines, date_order, *lists)  # type: ignore[arg-type]
    sheet = read_sheet(file if isinstance(file, list | tuple) else [file], options)  # type: ignore[list-item]
    table = sheet.columns
    for name, cells in table.items():  # in place, so that each column's codes are freed in turn
        if isinstance(cells, Text):
            if len(cells.labels) <= MAX_CATEGORIES:
                cells = merged(name, cells, sheet.rows)
            table.add(
                name,
                np.fromiter(chain(cells.labels, [None]), object)[cells.codes],
                table.reading(name),
            )
    for note in sheet.rows.all_notes():
        warn(note if sheet.rows.sources[1:] else f"{sheet.rows.what}: {note}", UserWarning)
    return table


def merged(name: str, text: Text, rows: Rows, others: Sequence[NDArray[Any]] = ()) -> Text:
    """A column's categories, each in its commonest spelling."""
    text, _, merger = merge_spellings(text, others=others)
    if merger:
        keep = rows.option("categorical", name)
        rows.note(f"Merged spellings in column {name!r}, such as {merger} ({keep} keeps case).")
    return text


def read_sheet(
    files: Sequence[File],
    options: Options,
    expected: Expected | None = None,
    extra: Mapping[str, Reading | None] | None = None,
) -> Sheet:
    """Read all of some files: each column by what its cells are, or those that a model expects.

    `extra` names more columns to read for a model, such as its target.
    """
    if not files:
        raise ValueError("there is no file to read.")
    parts, blocks = [], []
    for file in files:
        with open_source(file, options) as source:
            parts.append(_open(source, expected))
            blocks.append(list(parts[-1].blocks))
    first, known = parts[0], dict(expected.readings) if expected else {}
    if expected:
        places = [_find_expected(expected, part, extra or {}) for part in parts]
        known |= {name: reading for name, reading in (extra or {}).items() if reading}
    else:
        places = [_find_all(part, first) for part in parts]
        forced = [str(first.names[at]) for at in first.find(options.categorical)]
        known = dict.fromkeys(forced, Reading("category"))
    rows = Rows(parts, expected)
    conventions = Conventions(rows, known)
    for each in zip(parts, blocks, places, strict=True):
        _prepare(*each, known, conventions)
    cells = _gather(parts, blocks, places, known, rows)
    blocks.clear()
    names = [name for name in first.names if name is not None]
    if not expected:
        for name in (first.names[at] for at in first.unnamed):
            if name in cells and _is_empty(cells[name]):
                del cells[name]
                names.remove(name)
        for name in known.keys() & cells.keys():
            cells[name] = replace(cells[name], declared=True)  # type: ignore[type-var]
    sheet = Sheet(_parsed(cells, known, conventions, expected), rows, names, first.has_header)
    for name in extra or ():
        sheet.extras[name] = sheet.columns[name]
        if expected and name not in expected.readings:
            del sheet.columns[name]
    for part in parts:
        if isinstance(part, TextPart):
            part.layout.note_skipped()
            if not expected:
                _check_header(sheet.columns, part)
    return sheet


def read_chunks(source: Source, expected: Expected, copy: Sequence[str] = ()) -> Iterator[Sheet]:
    """Read the columns that a model expects in bounded memory, and those to `copy` as written."""
    part = _open(source, expected)
    places = _find_expected(expected, part, ())
    copied = {str(part.names[at]): at for at in part.find(copy)}
    known, rows = expected.readings, Rows([part], expected)
    conventions = Conventions(rows, known)
    blocks = list(islice(part.blocks, CHUNK_BLOCKS))
    _prepare(part, blocks, places, known, conventions)
    while True:
        cells = _gather([part], [blocks], [places | copied], known, rows, copied)
        try:
            columns = _parsed({name: cells[name] for name in places}, known, conventions, expected)
        except AmbiguityError:
            more = list(islice(part.blocks, len(blocks) * (len(blocks) < MOST_BLOCKS)))
            if not more:
                raise
            blocks += more
            continue
        yield Sheet(columns, rows, list(places), part.has_header, {n: cells[n] for n in copied})
        if not (blocks := list(islice(part.blocks, CHUNK_BLOCKS))):
            break
    source.notes |= rows.notes
    if isinstance(part, TextPart):
        part.layout.note_skipped()
        if empty := part.layout.empty_rows:
            source.note(f"Skipped {empty:,} empty row{'s' * (empty > 1)}.")


def _open(source: Source, expected: Expected | None) -> Part:
    if not expected:
        return open_part(source)
    names = [] if expected.numbered else list(map(fold, expected.readings))
    part = open_part(source, names, set().union(*expected.categories.values()))
    if isinstance(part, ParquetPart):
        part.utc = any(reading.utc for reading in expected.readings.values())
    return part


def _find_all(part: Part, first: Part) -> dict[str, int]:
    """The place in a file of each column that the first file has, but for those to drop."""
    own, names = (
        [
            name
            for at, name in enumerate(each.names)
            if name and (each is part is first or at not in each.unnamed)
        ]
        for each in (part, first)
    )
    if sorted(map(fold, own)) != sorted(map(fold, names)):
        other = f"{first.source.name} has {listed(names)}"
        raise part.source.error(f"it has the columns {listed(own)}, but {other}.")
    if first.source is not part.source:
        names += [str(first.names[at]) for at in first.unnamed if first.names[at]]
    dropped = {first.names[at] for at in first.find(part.source.options.drop)}
    names = [name for name in names if name not in dropped]
    present = set(map(fold, filter(None, part.names)))
    names = [name for name in names if fold(name) in present]
    return dict(zip(names, part.find(names, lists=False), strict=True))


def _find_expected(expected: Expected, part: Part, extra: Collection[str]) -> dict[str, int]:
    """The place of each column that a model reads: by name, or else by position."""
    names, source = [*expected.readings, *extra], part.source
    if part.has_header:
        present = {fold(name) for name in part.names if name is not None}
        if not expected.numbered or present >= set(map(fold, expected.readings)):
            return dict(zip(names, part.find(names, lists=False), strict=True))
        source.note("The model knows its columns by position, so the header's names were not used.")
    places = [place for place, name in enumerate(part.names) if name is not None]
    # The last columns may be blank in these rows, or be no columns at all.
    fewest = sum(place < part.required for place in places)
    placed = [name for name in names if name in expected.arrangements[0]]
    possible = [each for each in expected.arrangements if set(placed) <= set(each)]
    fitting = [each for each in possible if fewest <= len(each) <= len(places)]
    choices = [{name: places[each.index(name)] for name in placed} for each in fitting]
    if not choices:
        counts = " or ".join(map(str, sorted(set(map(len, possible)))))
        raise source.error(
            f"it has {fewest} {'columns' if part.has_header else 'columns and no header'}, but "
            f"the model needs {counts}. It reads {listed(min(possible, key=len), 12)}."
        )
    if any(choice != choices[0] for choice in choices):
        raise source.error(
            "it has no header and its last column is empty, so it is not clear whether it holds "
            "the target. Add a header, or write NA for a blank."
        )
    if not expected.numbered:
        source.note(f"With no header, the columns were taken to be {listed(fitting[0], 12)}.")
    if isinstance(part, TextPart):  # a row must reach every column that is read
        part.layout.required = max(part.required, max(choices[0].values()) + 1)
    others = [name for name in names if name not in placed]
    return choices[0] | dict(zip(others, part.find(others, lists=False), strict=True))


def _prepare(
    part: Part,
    blocks: list[Any],
    places: Mapping[str, int],
    known: Mapping[str, Reading],
    conventions: Conventions,
) -> None:
    readings = {at: known.get(name, Reading()) for name, at in places.items()}
    shown = part.prepare(
        blocks, {at: r.decimal for at, r in readings.items() if r.kind == "number"}
    )
    for name, at in places.items():
        if at in shown:
            conventions.see(name, "decimal", {shown[at]}, None)


def _gather(
    parts: Sequence[Part],
    blocks: Sequence[list[Any]],
    places: Sequence[Mapping[str, int]],
    known: Mapping[str, Reading],
    rows: Rows,
    copied: Collection[str] = (),
) -> dict[str, Cells]:
    """Each column through all the blocks. One that is text in any block is text in all."""
    wordy = {*copied, *(name for name in known if known[name].kind == "category")}
    scanned = []
    for part, own, at in zip(parts, blocks, places, strict=True):
        for block in own:
            lines, cells = part.scan(block, set(at.values()), {at[n] for n in wordy if n in at})
            scanned.append((part, block, at, lines, cells))
    counts = [sum(len(each[3]) for each in scanned if each[0] is part) for part in parts]
    rows.ends = np.cumsum(counts).tolist()
    rows.lines = np.concatenate([np.empty(0, np.intp), *(each[3] for each in scanned)])
    kinds: dict[str, set[str]] = {name: set() for name in places[0]}
    for _, _, at, _, cells in scanned:
        for name in kinds.keys() & at.keys():
            kinds[name].add(
                "text" if isinstance(each := cells[at[name]], Text) else each.dtype.kind
            )
    mixed = [name for name in kinds if len(kinds[name]) > 1]
    for part, block, at, _, cells in scanned:
        if again := {at[n] for n in mixed if n in at and not isinstance(cells[at[n]], Text)}:
            cells |= part.scan(block, again, again)[1]
    columns = {}
    for name in kinds:
        pieces = [cells[at[name]] if name in at else None for _, _, at, _, cells in scanned]
        columns[name] = _tidied(joined(pieces, [len(each[3]) for each in scanned]))
    return columns


def _tidied(cells: Cells) -> Cells:
    """Without spaces around texts, with accents composed, and with empty texts as blanks."""
    if not isinstance(cells, Text):
        return cells
    labels = list(map(str.strip, cells.labels))
    if not "".join(labels).isascii():
        labels = [unicodedata.normalize("NFC", label.replace("\xa0", " ")) for label in labels]
    return cells.relabelled(labels) if labels != cells.labels or "" in labels else cells


def _is_empty(cells: Cells) -> bool:
    return not cells.labels if isinstance(cells, Text) else bool(np.isnan(cells).all())


def _parsed(
    cells: Mapping[str, Cells],
    known: Mapping[str, Reading],
    conventions: Conventions,
    expected: Expected | None,
) -> Columns:
    columns = Columns()
    columns.named = not expected or expected.named
    for name, (values, reading) in parse_columns(cells, known, conventions).items():
        columns.add(name, values, reading)
    return columns


def _check_header(columns: Columns, part: TextPart) -> None:
    """Above text alone, the first rows may be too few to show that the names are categories."""
    header = part.layout.header
    if header and part.source.options.header is None and not any(part.layout.shape.typed):
        texts = [(name, cells) for name, cells in columns.items() if isinstance(cells, Text)]
        few = [(name, text.labels) for name, text in texts if 0 < 2 * len(text.labels) <= len(text)]
        again = [name for name, labels in few if name in labels]
        if 2 * len(again) > len(few):
            why = f", since {quoted(again[0])} comes again in its column"
            raise header_or_data(header, part.source, why)
