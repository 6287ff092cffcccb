"""Defines what every format gives the reader: the names of a table's columns, and their cells."""

import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Rows
from ...limits import MAX_COLUMNS
from ..cells import Cells, Text, as_objects, as_spelled, in_coarsest_unit, may_be_rounded
from ..names import fold
from ..values.conventions import Conventions
from ..values.reading import Columns
from .source import Source


class Scanned(NamedTuple):
    """Holds some rows of a file."""

    lines: Rows  # on which each row starts
    columns: dict[int, Cells]  # by place


class Vocabulary(NamedTuple):
    """Holds what a model knows, in folded form, which helps to find its table in a file."""

    names: Collection[str]
    categories: Collection[str]


class FileTable(ABC):
    """Stands for the table in one file. The reader calls `select`, and then reads its blocks.

    Attributes:
        names: each column's name, or None for a column of row names.
        has_header: whether the file gave those names.
        unnamed: the places of the columns that are left out if they are empty.
        required: how many cells a row must have.
        usual_mark: the decimal mark that 1.234 or 1,234 has if nothing shows another.
        has_nulls: whether the format can store a blank, so that a text such as "NA" is a word.
        has_lines: whether `skip_lines` applies to it.
        may_end_in_totals: whether its last row has a blank, as totals without a label do.
    """

    names: list[str | None]
    has_header = True
    unnamed: frozenset[int] = frozenset()
    required: int
    usual_mark = "."
    has_nulls = False
    has_lines = True
    may_end_in_totals = False

    def __init__(self, source: Source) -> None:
        self.source = source
        self.stated_zones: dict[str, str] = {}  # by name, of dates in a format that has types

    def select(
        self, places: Mapping[str, int], conventions: Conventions, copied: Collection[int] = ()
    ) -> None:
        """Choose the columns to parse, by the names they are parsed under, and those to copy."""
        self._places = places
        self._conventions = conventions
        self._copied = copied
        self._wanted = sorted({*places.values(), *copied})
        known = conventions.known
        self._zones = {places[name]: known[name].zone for name in places if name in known}

    @abstractmethod
    def blocks(self) -> Iterator[Any]:
        """Yield the rows in one block or more, whose form is the format's own."""

    @abstractmethod
    def read(self, blocks: list[Any]) -> Scanned:
        """Return the selected columns of consecutive blocks. A block may be read again."""

    def note_skipped(self, empty_rows: bool) -> None:  # noqa: B027
        """Say which lines were not data, once all are read, and count the `empty_rows` if asked."""

    def check_header(self, columns: Columns) -> None:  # noqa: B027
        """Refuse the table if its parsed columns cast doubt on a header that was guessed."""

    def _set_names(self, cells: Sequence[str]) -> None:
        """Name the columns. An empty name becomes a number, and a repeated one gets a suffix."""
        self._check_width(len(cells))
        cells = [tidy_name(cell) for cell in cells]
        given = {fold(cell) for cell in cells}
        taken: set[str] = set()
        repeats: Counter[str] = Counter()
        self.names = []
        for place, cell in enumerate(cells):
            name = base = cell or str(place + 1)
            # A made-up name must not take that of a later column.
            while fold(name) in taken or (name != cell and fold(name) in given):
                repeats[base] += 1
                name = f"{base}.{repeats[base] + 1}"
            if name != base and cell:
                note = f"Another column is called {base!r}: read it as {name!r}."
                self.source.notes.add(note, kind="repeated name", column=name)
            taken.add(fold(name))
            self.names.append(name)
        self.required = len(cells)

    def _check_width(self, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise self.source.error(f"it has more than the limit of {MAX_COLUMNS:,} columns.")

    def _unreadable(self, place: int, problem: str, line: int | None = None) -> ValueError:
        """Return an error about a column, which offers to drop it unless a model needs it."""
        name = self.names[place]
        if name not in self._conventions.known and place not in self._copied:
            drop = self.source.options.spell("drop", name)
            problem += f" To go on without the column, pass {drop}."
        return self.source.error(problem, line, name)


def tidy_name(name: str) -> str:
    """Return a column's name on one line, with its accents composed."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def normalised(text: Text) -> Text:
    """Strip the labels and compose their accents. A label that is then empty becomes a blank."""
    labels = list(map(str.strip, text.labels))
    if not "".join(labels).isascii():
        labels = [unicodedata.normalize("NFC", label.replace("\xa0", " ")) for label in labels]
    if labels == text.labels and all(labels):
        return text
    return text.relabelled(labels)


def as_file_cells(cells: Cells, stored: Any) -> Cells:
    """Give typed cells the types that those of a text file get. `stored` is their container."""
    if isinstance(cells, Text):
        return normalised(cells)
    if cells.dtype.kind in "Mm":
        return in_coarsest_unit(cells)
    if cells.dtype.kind == "b":
        return as_spelled(cells.tolist())
    if may_be_rounded(cells):
        values = as_objects(stored)
        if not any(isinstance(value, float) for value in values):  # they may be long codes
            return as_spelled(values)
    return cells if cells.dtype.kind == "f" else cells.astype(np.float64)
