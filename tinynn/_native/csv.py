"""The C scanner of delimited text. Every text given to it is UTF-8 and ends with a line break."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..limits import MAX_COLUMNS, MAX_ROW_BYTES
from .library import ffi, lib

# A cell's tag; csrc/csv.h explains them.
EMPTY: int = lib.CSV_EMPTY
TEXT: int = lib.CSV_TEXT
PLAIN: int = lib.CSV_PLAIN
POINT: int = lib.CSV_POINT
COMMA: int = lib.CSV_COMMA
POINT_UNSURE: int = lib.CSV_POINT_UNSURE
COMMA_UNSURE: int = lib.CSV_COMMA_UNSURE
NUMBER = PLAIN | POINT | COMMA | POINT_UNSURE | COMMA_UNSURE

_FEWEST_ROWS = 64  # in a piece
_SLAB_CELLS = 2**19  # short columns share an array; long ones lie apart, each to be freed alone


class RowError(ValueError):
    """A row that cannot be split: it has the wrong number of `cells` or, if None, a lone quote."""

    def __init__(self, line: int, cells: int | None) -> None:
        super().__init__(line, cells)
        self.line, self.cells = line, cells


@dataclass
class Row:
    """A row of a sample."""

    _copied: bytes
    line: int
    offset: int  # of its first byte
    end: int  # and of the next line's
    width: int  # its cells, which are cut off just past MAX_COLUMNS
    filled: int  # those up to the last that is not empty
    _first: int
    _last: int

    @cached_property
    def cells(self) -> list[str]:
        return self._copied[self._first : self._last].decode().split("\0")


class Piece(NamedTuple):
    """Some rows, and where their cells lie in the text."""

    text: bytes
    spans: NDArray[np.uint64]  # (rows, width)
    room: int  # rows to allow for in the whole table


class Cells(NamedTuple):
    """One column as scanned."""

    values: NDArray[np.float64]  # see the tags in csrc/csv.h
    tags: NDArray[np.uint8]
    seen: int  # the tags, joined
    lines: NDArray[np.int64]
    texts: bytes = b""  # each followed by a NUL; distinct, unless there are very many
    text_count: int = 0


class Scanned:
    """Columns by place. Most need only their values, so they are not made into Cells unasked."""

    def __init__(self, lines: NDArray[np.int64]) -> None:
        self.lines = lines  # where each row starts
        self.values: dict[int, NDArray[np.float64]] = {}
        self.seen: dict[int, int] = {}
        self.tags: dict[int, NDArray[np.uint8]] = {}
        self.texts: dict[int, tuple[bytes, int]] = {}

    def cells(self, place: int) -> Cells:
        texts = self.texts.get(place, (b"", 0))
        return Cells(self.values[place], self.tags[place], self.seen[place], self.lines, *texts)

    def pop(self, place: int) -> Cells:
        cells = self.cells(place)
        del self.values[place]
        self.texts.pop(place, None)
        return cells


def end_lines(text: bytes) -> bytes:
    """Any text, with "\\n" for each "\\r\\n" or "\\r"."""
    if b"\r" not in text:
        return text
    out = np.empty(len(text), np.uint8)
    return out[: lib.csv_end_lines(text, len(text), ffi.from_buffer(out))].tobytes()


def sample(
    text: bytes, separator: str, most: int, fewest: int = 0, cells: int = 2**31
) -> tuple[list[Row], bytes]:
    """The first rows that are not empty, and all their cells, each followed by a NUL.

    It stops at a lone quote, at `most` rows, or past so many `cells` once it has the `fewest` rows.
    """
    _check(text)
    size = ffi.new("CsvSampleSize *", (most, fewest, cells, MAX_COLUMNS + 1))
    found, out = np.empty((most, 7), np.int64), np.empty(len(text), np.uint8)
    buffers = ffi.from_buffer("CsvSampleRow[]", found), ffi.from_buffer(out)
    count = lib.csv_sample(text, len(text), separator.encode(), size, *buffers)
    fields = found[:count].T.tolist()
    copied = out[: fields[-1][-1] + 1 if count else 0].tobytes()
    return list(map(Row, repeat(copied), *fields)), copied


class Splitter:
    """Finds the cells in the blocks of one table."""

    def __init__(self, separator: str, width: int, required: int, line: int, rows: int) -> None:
        """Rows need `required` cells and start on `line`. Expect `rows` of them at a time."""
        self._cursor = ffi.new("CsvCursor *", {"separator": separator.encode(), "line": line})
        self._rows = ffi.new("CsvRows *", {"width": width, "required": required})
        self._lines, self._count = np.empty(rows + 1, np.int64), 0
        self._unfinished = b""

    @property
    def empty_rows(self) -> int:
        """How many were passed over, not counting those at the end."""
        return int(self._rows.empty_rows - self._rows.trailing_empty_rows)

    def split(self, block: bytes, cells: int) -> Iterator[Piece]:
        """Split whole lines, some `cells` at a time. A row with open quotes waits for more."""
        text, cursor, rows = self._unfinished + block, self._cursor, self._rows
        _check(text)
        cursor.offset, status = 0, lib.CSV_FULL
        while status == lib.CSV_FULL:
            if self._count == len(self._lines):
                self._lines = np.append(self._lines, np.empty(self._count // 2 + 1, np.int64))
            lines = self._lines[self._count :][: max(cells // rows.width, _FEWEST_ROWS)]
            spans = np.empty((len(lines), rows.width), np.uint64)
            rows.spans = ffi.from_buffer("CsvSpan[]", spans)
            rows.lines = ffi.from_buffer("int64_t[]", lines)
            rows.count, rows.capacity = 0, len(lines)
            status = lib.csv_find_cells(text, len(text), cursor, rows)
            self._count += rows.count
            yield Piece(text, spans[: rows.count], len(self._lines))
        self._unfinished = text[cursor.offset :]
        if status == lib.CSV_RAGGED:
            raise RowError(cursor.line, cursor.cells)
        if status == lib.CSV_STRAY_QUOTE or len(self._unfinished) > MAX_ROW_BYTES:
            raise RowError(cursor.line, None)

    def check_finished(self) -> None:
        if self._unfinished:
            raise RowError(self._cursor.line, None)

    def take(self) -> NDArray[np.int64]:
        """Hand over the line of each row so far."""
        lines = self._lines[: self._count]
        self._lines, self._count = np.empty(len(lines) + len(lines) // 8 + 1, np.int64), 0
        return lines


class Columns:
    """Gathers the columns at some `places` of a table. The `wordy` keep numbers too as text."""

    def __init__(self, places: Sequence[int], wordy: Set[int]) -> None:
        self._places, count = places, len(places)
        self._arrays = {  # the structure does not keep them alive
            "places": ffi.new("uint32_t[]", places),
            "wordy": ffi.new("uint8_t[]", list(map(wordy.__contains__, places))),
            "values": ffi.new("double *[]", count),
            "seen": ffi.new("uint8_t[]", count),
            "texts": ffi.gc(ffi.new("CsvTexts[]", count), lambda t: lib.csv_free_texts(t, count)),
        }
        self._columns = ffi.new("CsvColumns *", self._arrays | {"count": count, "powers": powers()})
        self._start_over()

    def append(self, piece: Piece) -> None:
        columns, spans = self._columns, ffi.from_buffer("CsvSpan[]", piece.spans)
        if columns.rows + len(piece.spans) > columns.capacity:
            self._resize(max(piece.room, columns.rows + len(piece.spans)))
        if lib.csv_read_cells(piece.text, len(piece.text), spans, *piece.spans.shape, columns):
            raise MemoryError

    def move_to(self, scanned: Scanned) -> None:
        """Hand over the rows so far."""
        columns, places, rows = self._columns, self._places, self._columns.rows
        if 2 * rows + 16 < columns.capacity:  # a little spare room is never touched, and free
            self._resize(rows)
        values = chain.from_iterable(slab[:, :rows] for slab in self._slabs)
        seen = ffi.unpack(columns.seen, len(places))
        scanned.values.update(zip(places, values, strict=True))
        scanned.tags.update(zip(places, self._tags[:, :rows], strict=True))
        scanned.seen.update(zip(places, seen, strict=True))
        for number in [number for number, tags in enumerate(seen) if tags & TEXT]:
            texts = columns.texts + number
            scanned.texts[places[number]] = ffi.unpack(texts.bytes, texts.size), texts.count
            lib.csv_free_texts(texts, 1)
        self._start_over()

    def _start_over(self) -> None:
        count = len(self._places)
        self._columns.rows = self._columns.capacity = 0
        ffi.memmove(self._columns.seen, bytes(count), count)
        self._slabs, self._tags = [np.empty((count, 0))], np.empty((count, 0), np.uint8)

    def _resize(self, capacity: int) -> None:
        """Move the rows to arrays of another length."""
        columns, count, rows = self._columns, len(self._places), self._columns.rows
        columns.capacity = 0  # if memory runs out half way, C writes nothing more
        old = [column for slab in self._slabs for column in slab] if rows else []
        tags = np.empty((count, capacity), np.uint8)
        tags[:, :rows] = self._tags[:, :rows]
        self._slabs, self._tags, together = [], tags, _SLAB_CELLS // (capacity + 1) + 1
        starts = np.frombuffer(ffi.buffer(self._arrays["values"]), np.uintp)
        for first in range(0, count, together):
            slab = np.empty((min(together, count - first), capacity))
            if rows:
                np.stack([column[:rows] for column in old[: len(slab)]], out=slab[:, :rows])
                del old[: len(slab)]
            self._slabs.append(slab)
            offsets = np.arange(len(slab), dtype=np.uintp) * (capacity * slab.itemsize)
            starts[first : first + len(slab)] = offsets + slab.ctypes.data
        columns.tags, columns.capacity = ffi.from_buffer("uint8_t[]", tags), capacity


def _check(text: bytes) -> None:
    if text[-1:] not in b"\n" or len(text) >= 2**31:
        raise ValueError("the text to scan must end with a line break, and be under 2 GB")


@cache
def powers() -> Any:
    """The top 64 bits of each power of ten, rounded down, and the power of two that scales them."""
    table = []
    for power in range(-lib.CSV_MAX_POWER, lib.CSV_MAX_POWER + 1):
        scaled = 10**power << 512 if power >= 0 else (1 << 512) // 10**-power
        spare = scaled.bit_length() - 64
        table.append((scaled >> spare, spare - 512))
    return ffi.new("CsvPower[]", table)
