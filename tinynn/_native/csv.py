"""The C scanner of delimited text. Every text given to it is UTF-8 and ends with a line break."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..limits import MAX_COLUMNS, MAX_ROW_BYTES
from .library import ffi, lib

# A cell's tag and a column's mode; csrc/csv.h explains them.
EMPTY: int = lib.CSV_EMPTY
TEXT: int = lib.CSV_TEXT
PLAIN: int = lib.CSV_PLAIN
POINT: int = lib.CSV_POINT
COMMA: int = lib.CSV_COMMA
POINT_UNSURE: int = lib.CSV_POINT_UNSURE
COMMA_UNSURE: int = lib.CSV_COMMA_UNSURE
NUMBER = PLAIN | POINT | COMMA | POINT_UNSURE | COMMA_UNSURE
SKIP: int = lib.CSV_SKIP
KEEP_NUMBERS: int = lib.CSV_KEEP_NUMBERS
KEEP_TEXT: int = lib.CSV_KEEP_TEXT

_DOUBLES = ffi.typeof("double[]")


class RowError(ValueError):
    """A row that cannot be split: it has the wrong number of `cells` or, if None, a lone quote."""

    def __init__(self, line: int, cells: int | None) -> None:
        super().__init__(line, cells)
        self.line, self.cells = line, cells


class Row(NamedTuple):
    line: int
    offset: int  # of its first byte
    cells: list[str]  # cut off just past MAX_COLUMNS


@dataclass
class Cells:
    """One column as scanned."""

    values: NDArray[np.float64]  # a number, NaN, or for a TEXT cell the int64 place of its text
    tags: NDArray[np.uint8]
    seen: int  # the tags, joined
    texts: str  # each followed by a NUL; distinct, unless there are very many
    lines: NDArray[np.int64]


def split_rows(text: bytes, separator: str) -> Iterator[Row]:
    """The rows of `text`, up to any with a lone quote."""
    cursor = _cursor(text, separator, 1)
    out, written = np.empty(len(text), np.uint8), ffi.new("size_t *")
    pointer = ffi.from_buffer(out)
    while cursor.offset < len(text):
        line, offset = cursor.line, cursor.offset
        if lib.csv_split(text, len(text), cursor, MAX_COLUMNS + 1, pointer, written):
            return
        yield Row(line, offset, str(out[: written[0] - 1].data, "utf-8").split("\0"))


def read_lines(text: bytes, count: int, mode: int) -> Cells:
    """Scan about `count` lines of one cell each."""
    scanner = Scanner("\n", [mode], 1, 1, count)
    scanner.feed(text)
    return scanner.take()[0][0]


class Scanner:
    """Gathers columns from the blocks of one table."""

    def __init__(
        self, separator: str, modes: Sequence[int], required: int, line: int, rows: int
    ) -> None:
        """Rows need `required` cells and start on `line`. Expect `rows` of them at a time."""
        self._cursor = _cursor(b"", separator, line)
        width = len(modes)
        self._columns = ffi.gc(
            ffi.new("CsvColumn[]", width), lambda columns: lib.csv_free_texts(columns, width)
        )
        self._kept = {i: self._columns + i for i, mode in enumerate(modes) if mode != SKIP}
        for index, column in self._kept.items():
            column.mode = modes[index]
        self._table = ffi.new("CsvTable *")
        self._table.columns, self._table.powers = self._columns, _powers()
        self._table.width, self._table.required = width, required
        self._expected = rows + 1
        self._unfinished = b""
        self._start_over()

    @property
    def empty_rows(self) -> int:
        """How many were passed over, not counting those at the end."""
        return int(self._table.empty_rows - self._table.trailing_empty_rows)

    def feed(self, block: bytes) -> None:
        """Scan whole lines. A row whose quotes are still open waits for the next block."""
        text, cursor = self._unfinished + block, self._cursor
        _check_end(text)
        cursor.offset = 0
        while (status := lib.csv_scan(text, len(text), cursor, self._table)) == lib.CSV_FULL:
            self._resize(max(self._expected, self._table.capacity * 3 // 2 + 1))
        self._unfinished = text[cursor.offset :]
        if status == lib.CSV_NO_MEMORY:
            raise MemoryError
        if status == lib.CSV_RAGGED:
            raise RowError(cursor.line, cursor.cells)
        if status == lib.CSV_STRAY_QUOTE or len(self._unfinished) > MAX_ROW_BYTES:
            raise RowError(cursor.line, None)

    def check_finished(self) -> None:
        if self._unfinished:
            raise RowError(self._cursor.line, None)

    def take(self) -> tuple[dict[int, Cells], NDArray[np.int64]]:
        """Hand over the columns so far, by position, and the line of each row."""
        rows = self._table.rows
        self._expected = rows + rows // 8 + 1
        if 2 * rows + 16 < self._table.capacity:  # a little spare room is never touched, and free
            self._resize(rows)
        lines, taken = self._lines[:rows], {}
        columns = zip(self._kept.items(), self._values, self._tags[:, :rows], strict=True)
        for (index, column), values, tags in columns:
            seen, texts = column.seen, ""
            if seen & TEXT:
                texts = str(ffi.buffer(column.texts.bytes, column.texts.size), "utf-8")
                lib.csv_free_texts(column, 1)
            taken[index] = Cells(values[:rows], tags, seen, texts, lines)
            column.seen = 0
        self._start_over()
        return taken, lines

    def _start_over(self) -> None:
        self._table.rows = self._table.capacity = 0
        self._lines = np.empty(0, np.int64)
        self._values = [np.empty(0)] * len(self._kept)  # apart, so that each can be freed alone
        self._tags = np.empty((len(self._kept), 0), np.uint8)

    def _resize(self, capacity: int) -> None:
        """Move the rows to arrays of another length."""
        rows = self._table.rows
        self._table.capacity = rows  # if memory runs out half way, C writes nothing more
        lines, tags = np.empty(capacity, np.int64), np.empty((len(self._kept), capacity), np.uint8)
        lines[:rows], tags[:, :rows] = self._lines[:rows], self._tags[:, :rows]
        self._lines, self._tags = lines, tags
        self._table.lines = ffi.from_buffer("int64_t[]", lines)
        first_tag = ffi.from_buffer("uint8_t[]", tags)
        for number, column in enumerate(self._kept.values()):
            # Long arrays all start at one place in a page, and would fight over one cache set.
            stagger = 8 * (number % 64) if capacity > 4096 else 0
            values = np.empty(capacity + stagger)[stagger:]
            if rows:
                values[:rows] = self._values[number][:rows]
            self._values[number] = values
            column.values = ffi.from_buffer(_DOUBLES, values)
            column.tags = first_tag + number * capacity
        self._table.capacity = capacity


def _check_end(text: bytes) -> None:
    if text[-1:] not in b"\n":
        raise ValueError("the text to scan must end with a line break")


def _cursor(text: bytes, separator: str, line: int) -> Any:
    _check_end(text)
    return ffi.new("CsvCursor *", {"separator": separator.encode("ascii"), "line": line})


@cache
def _powers() -> Any:
    """The top 64 bits of each power of ten, rounded down, and the power of two that scales them."""
    powers = []
    for power in range(-lib.CSV_MAX_POWER, lib.CSV_MAX_POWER + 1):
        scaled = 10**power << 512 if power >= 0 else (1 << 512) // 10**-power
        spare = scaled.bit_length() - 64
        powers.append((scaled >> spare, spare - 512))
    return ffi.new("CsvPower[]", powers)
