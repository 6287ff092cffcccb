"""Holds the columns that were read from files, and remembers where each row came from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Mask, Rows
from ..cells import Cells
from ..names import quoted
from ..values.conventions import Origin, Remedy
from ..values.reading import Columns, Reading
from .file_table import FileTable

_MOST_LINES_OFFERED = 20  # for `skip_lines`, in one message


class FileOrigin(Origin):
    """Knows the file and the line of each row in hand, of one file or of several.

    Attributes:
        sources: the files.
        lines: the line on which each row starts.
        ends: the end of each file's rows.
    """

    is_file = True

    def __init__(self, first: FileTable, categories: Mapping[str, Collection[str]]) -> None:
        super().__init__(first.source.name)
        self.options = first.source.options
        self.categories = categories
        self.usual_mark = first.usual_mark
        self.has_nulls = first.has_nulls
        self._has_lines = first.has_lines
        self._has_header = first.has_header
        self.sources = [first.source]
        self.lines = np.empty(0, dtype=np.intp)
        self.ends: list[int] = []

    def add_rows(self, table: FileTable, lines: Rows) -> None:
        """Append the rows of one file."""
        if table.source is not self.sources[0]:
            self.sources.append(table.source)
        self.has_nulls = self.has_nulls and table.has_nulls
        self.lines = np.concatenate([self.lines, lines])
        self.ends.append(len(self.lines))

    def set_chunk(self, lines: Rows) -> None:
        """Replace the rows in hand with the next ones of the same file."""
        self.lines = lines
        self.ends = [len(lines)]

    @property
    def name(self) -> str:
        """Return what to call the files together."""
        others = len(self.sources) - 1
        return f"{self.what} and {others:,} more" if others else self.what

    def all_notes(self) -> list[str]:
        """Return the notes. With several files, a note about one of them names it."""
        notes = []
        for source in self.sources:
            prefix = f"{source.name}: " if len(self.sources) > 1 else ""
            notes += [prefix + note for note in source.notes]
        return [*notes, *self.notes]

    def error(self, problem: str, row: int | None = None, column: str | None = None) -> ValueError:
        """Return an error that names the file and the line of a row."""
        if row is None:
            return self.sources[0].error(problem, column=column)
        source = self.sources[int(np.searchsorted(self.ends, row, side="right"))]
        return source.error(problem, int(self.lines[row]), column)

    def place(self, row: int) -> str:
        """Return the words for a row in a message. Row -1 stands for rows no longer in hand."""
        if row < 0:
            return "the rows before"
        line = f"line {self.lines[row]}"
        return f"{line} of a file" if len(self.sources) > 1 else line

    def ways_to_skip(self, rows: Rows) -> list[Remedy]:
        """Return the options that pass over some rows, if they are few and of one file."""
        if not self._has_lines or len(self.sources) > 1 or len(rows) > _MOST_LINES_OFFERED:
            return []
        skip = Remedy("skip_lines", self.lines[rows].tolist(), "if that is not data")
        if not self._has_header and rows.tolist() == [0]:
            return [Remedy("header", True, "if it names the columns"), skip]
        return [skip]

    def cell_message(self, name: str, row: int, cell: str, problem: str) -> str:
        """Return a message that names a cell, followed by what is wrong with it."""
        return str(self.error(f"{quoted(cell)} {problem}", row, name))


@dataclass
class FileData:
    """Holds the parsed columns of some files, or of one chunk of a file."""

    columns: Columns
    origin: FileOrigin
    names: list[str]  # of the columns, with those that were dropped
    has_header: bool
    extras: dict[str, Cells] = field(default_factory=dict)  # columns beside those a model reads
    extra_readings: dict[str, Reading | None] = field(default_factory=dict)
    optional: dict[str, Cells] = field(default_factory=dict)  # those of `Expected` that it has

    def __len__(self) -> int:
        return len(self.origin.lines)

    def keep(self, rows: Mask) -> None:
        """Drop all the rows that are not marked."""
        for name, cells in self.columns.items():
            self.columns.add(name, cells[rows], self.columns.reading(name))
        self.extras = {name: cells[rows] for name, cells in self.extras.items()}
        self.optional = {name: cells[rows] for name, cells in self.optional.items()}
        self.origin.lines = self.origin.lines[rows]
        self.origin.ends = [int(rows[:end].sum()) for end in self.origin.ends]
