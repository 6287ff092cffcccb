"""Reads a block of text with np.loadtxt, which is quick but needs every line to be a row of data.

np.loadtxt knows neither blanks nor decimal commas, and would drop the zeros of 007. So a block's
bytes are changed before it sees them, and the change is undone in the columns of text.
"""

import io
import re
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ...arrays import Array, Mask, Rows
from ..cells import Cells, Text
from ..values.kinds import WORD, kinds_of
from .file_table import Scanned
from .layout import Layout
from .plain_numbers import PlainNumbers
from .source import Block

# np.loadtxt reads these as NaN, and nobody writes them. Each stands for one way to write a blank.
_NANS = (b"+nAn", b"+nAN", b"-nAn", b"-nAN")
# UTF-8 never has these bytes.
_LEADING_ZERO = b"\xfd"  # stands for the first 0 of 007, which is then no number
_SEPARATOR_BEFORE_BLANK = b"\xfe"
_BREAK_BEFORE_BLANK = b"\xff"
_SWAP_MARKS = bytes.maketrans(b".,", b",.")

_LONGEST_TEXT = 40  # bytes in a text that is read into an array of bytes
_MOST_DECIMALS = 17
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class BlockLoader:
    """Loads the blocks of one file. A word in the column at `probe` shows a line to be no data."""

    def __init__(
        self, layout: Layout, numbers: PlainNumbers, sample: list[Sequence[str]], probe: int | None
    ) -> None:
        self._layout = layout
        self._numbers = numbers
        self._probe = probe
        self._text_types = [_text_type(cells) for cells in sample]
        blanks = [b"", *(word.encode() for word in numbers.blank_words)]
        self._nans = dict(zip(blanks, _NANS, strict=False))

    def load(
        self, block: Block, wanted: Collection[int], plain: set[int], whole_type: str
    ) -> Scanned | None:
        """Return the `wanted` columns, the `plain` ones as numbers, or None if a line is unusual.

        `whole_type` is the dtype for the columns whose sample had only whole numbers.
        """
        line, text = block
        layout = self._layout
        has_numbers = bool(plain)
        data = self._prepare(text, has_numbers)
        if data is None:
            return None
        width = max(layout.shape.width, len(layout.names))
        watched = plain & self._numbers.no_trailing_zeros
        if watched and self._numbers.mark in text:
            plain = plain - (watched & _columns_with_trailing_zeros(data, layout.separator, width))
        if not plain and layout.header and layout.header.text + "\n" in text:
            return None
        # A line that is not data fails to convert, or else has a word in the probed column.
        text_places = set(wanted) - plain
        if self._probe is not None and self._probe not in plain:
            text_places.add(self._probe)

        types = ["S1"] * width  # the least that shows whether an unwanted cell is empty
        for place in plain:
            types[place] = whole_type if place in self._numbers.wholes else "f8"
        for place in text_places:
            types[place] = self._text_types[place]
        fields = _loadtxt(data, types, layout.separator)
        count = np.count_nonzero(np.frombuffer(data, dtype=np.uint8) == ord("\n"))
        if fields is None or len(fields[0]) < count:
            return None
        if any((field != b"").any() for field in fields[len(layout.names) :]):
            return None

        columns: dict[int, Cells] = {place: fields[place] for place in plain}
        for place in text_places:
            field = np.ascontiguousarray(fields[place])
            if _may_be_cut_short(field):
                self._text_types[place] = "O"
                return self.load(block, wanted, plain, whole_type)
            codes, texts = _factorised(field)
            labels = self._restore(texts, has_numbers)
            if place == self._probe and self._has_word(labels):
                return None
            columns[place] = Text(codes, labels)
        return Scanned(np.arange(line, line + count), {place: columns[place] for place in wanted})

    def _has_word(self, labels: list[str]) -> bool:
        doubtful = [label.strip() for label in labels if not label[:1].isdigit()]
        return WORD in kinds_of(doubtful, self._numbers.blanks)

    def _prepare(self, text: str, has_numbers: bool) -> bytes | None:
        """Return the bytes for np.loadtxt, or None if a row is empty or a quote is irregular."""
        separator = self._layout.separator.encode()
        if not text or text.isspace() or (separator == b" " and not text.isascii()):
            return None
        data = text.encode(errors="surrogatepass")
        codes = np.frombuffer(data, dtype=np.uint8)
        ends = (codes == ord("\n")) | (codes == ord(separator))  # of the cells
        if '"' in text and not _quotes_wrap_cells(codes, ends):
            return None
        before_blank = ends[:-1] & ends[1:]
        has_blanks = separator != b" " and bool(ends[0] or before_blank.any())
        empty_row = rb'\n[%s \t"]*\n' % re.escape(separator)
        if (has_blanks or not has_numbers) and re.search(empty_row, b"\n" + data):
            return None
        if not has_numbers:
            return data

        if self._numbers.may_be_codes:
            data = _with_leading_zeros_marked(codes, ends)
        if has_blanks or self._numbers.blank_words:
            # The search for one letter is much quicker, and nearly always enough.
            if "A" in text and "nA" in text and any(nan in data for nan in _NANS):
                return None
            if has_blanks:
                data = _with_nan_in_empty_cells(data, separator, before_blank)
            for blank, nan in self._nans.items():
                if blank:
                    data = data.replace(blank, nan)
        if self._numbers.mark == ",":
            data = data.translate(_SWAP_MARKS)
        return data

    def _restore(self, texts: list[Any], has_numbers: bool) -> list[str]:
        """Return texts as they were before `_prepare`, from bytes or their Latin-1 spelling."""
        as_latin = "\0".join(texts) if isinstance(texts[0], str) else None
        data = b"\0".join(texts) if as_latin is None else as_latin.encode("latin-1")
        if has_numbers and self._numbers.mark == ",":
            data = data.translate(_SWAP_MARKS)
        if has_numbers and b"A" in data:
            for blank, nan in reversed(self._nans.items()):
                data = data.replace(nan, blank)
        restored = data.replace(_LEADING_ZERO, b"0").decode(errors="surrogatepass")
        return texts if restored == as_latin else restored.split("\0")


def _loadtxt(data: bytes, types: list[str], separator: str) -> list[Array] | None:
    """Return an array for each column, or None if a line does not convert."""
    # One field for each run of columns of one type is much quicker than a field for each column.
    runs = [(kind, len(list(run))) for kind, run in groupby(types)]
    dtype = [(str(number), kind, (length,)) for number, (kind, length) in enumerate(runs)]
    try:
        rows: Any = np.loadtxt(
            io.BytesIO(data),
            dtype=dtype,
            delimiter=None if separator == " " else separator,
            comments=None,
            quotechar='"',
            ndmin=1,
            encoding="latin-1",  # so that a text keeps its bytes
        )
    except ValueError:
        return None
    return [column for name in rows.dtype.names for column in rows[name].T]


def _quotes_wrap_cells(codes: Array, ends: Mask) -> bool:
    """Return whether each pair of quotes has a cell's end, or another quote, on both sides."""
    quotes = np.flatnonzero(codes == ord('"'))
    if len(quotes) % 2:
        return False
    outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    return bool((ends[outside] | (codes[outside] == ord('"'))).all())


def _are_digits(codes: Array) -> Mask:
    return codes - ord("0") < 10  # an unsigned byte wraps around below "0"


def _with_leading_zeros_marked(codes: Array, ends: Mask) -> bytes:
    before_a_cell = ends | (codes <= ord('"'))  # a space or a quote may stand before its digits
    starts_with_zero = np.roll(before_a_cell, 1) & (codes == ord("0"))
    marked = codes.copy()
    marked[:-1][starts_with_zero[:-1] & _are_digits(codes[1:])] = ord(_LEADING_ZERO)
    return marked.tobytes()


def _with_nan_in_empty_cells(data: bytes, separator: bytes, before_blank: Mask) -> bytes:
    codes = np.frombuffer(data, dtype=np.uint8).copy()
    places = np.flatnonzero(before_blank)
    is_break = codes[places] == ord("\n")
    codes[places] = np.where(is_break, ord(_BREAK_BEFORE_BLANK), ord(_SEPARATOR_BEFORE_BLANK))
    nan = _NANS[0]
    filled = codes.tobytes().replace(_SEPARATOR_BEFORE_BLANK, separator + nan)
    filled = filled.replace(_BREAK_BEFORE_BLANK, b"\n" + nan)
    return nan + filled if data.startswith(separator) else filled


def _columns_with_trailing_zeros(data: bytes, separator: str, width: int) -> set[int]:
    """Return the columns that have a number such as 3.10, in whole rows with decimal points."""
    codes = np.frombuffer(data, dtype=np.uint8)
    digits = _are_digits(codes)
    is_last_zero = (codes[1:-1] == ord("0")) & ~digits[2:] & (codes[2:] != ord("."))
    places = np.flatnonzero(digits[:-2] & is_last_zero)
    for _ in range(_MOST_DECIMALS):  # step back to the character before the digits
        on_digit = digits[places]
        if not on_digit.any():
            break
        places -= on_digit
    points = places[codes[places] == ord(".")]
    if not len(points):
        return set()
    ends = (codes == ord("\n")) | (codes == ord(separator))
    if separator == " ":  # a run of spaces and tabs ends one cell
        ends |= codes == ord("\t")
        ends &= ~np.roll(ends, 1)
    if b'"' in data:
        inside_quotes = np.logical_xor.accumulate(codes == ord('"'))
        ends &= ~inside_quotes
    cells_before = np.flatnonzero(ends).searchsorted(points)
    return set(np.unique(cells_before % width).tolist())


def _text_type(sample: Sequence[str]) -> str:
    """Return bytes in whole 64-bit words for short texts that repeat, and objects for others."""
    length = max(map(len, sample), default=0) + 3  # later cells may be a little longer
    if len(set(sample)) == len(sample) or length > _LONGEST_TEXT:
        return "O"
    return f"S{8 * (length // 8 + 1)}"


def _may_be_cut_short(field: Array) -> bool:
    """Return whether a text fills the last byte that its array has for it."""
    if field.dtype.kind == "O":
        return False
    return bool(field.view(np.uint8).reshape(len(field), -1)[:, -1].any())


def _factorised(cells: Array) -> tuple[Rows, list[Any]]:
    """Return each cell's place among some texts, and those texts.

    Sorting a hash of each cell is several times quicker than making an object of each.
    """
    if cells.dtype.kind != "O":
        words = cells.view(np.uint64).reshape(len(cells), -1)
        factors = _HASH_FACTOR ** np.arange(1, words.shape[1] + 1, dtype=np.uint64)
        hashes, codes = np.unique(words @ factors, return_inverse=True)
        examples = np.empty(len(hashes), dtype=np.intp)  # a row that has each hash
        examples[codes] = np.arange(len(cells))
        if np.array_equal(words.take(examples[codes], axis=0), words):  # no two texts share a hash
            return codes, cells[examples].tolist()
    return np.arange(len(cells)), cells.tolist()
