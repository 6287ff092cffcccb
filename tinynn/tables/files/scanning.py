"""Turns a block of a file into columns: plain numbers as floats, and all else as text.

np.loadtxt reads a block whose lines are all rows of the table. Any other goes row by row.
"""

import io
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, groupby
from typing import Any

import numpy as np

from ...arrays import Array, Rows
from ..cells import EXACT_WHOLES, Cells, Text, as_text, factorised, joined
from ..values.conventions import Conventions
from ..values.kinds import BLANKS, WORD, kinds_of, spellings
from ..values.parser import STAMP
from ..values.reading import Reading
from ..values.shapes import shapes_of
from .layout import Layout
from .rows import as_row, records, split
from .source import Block

Scanned = tuple[Rows, dict[int, Cells]]  # each row's line, and the columns by place

_SAMPLE_ROWS, _SAMPLE_CELLS = 100, 30_000
_SMALL = 2**14  # characters in a block of which every row is sampled
_MANY = 1_000  # different texts in a block
_LONGEST = 40  # bytes in a text that is read into an array
_PADDED = r"[.,]\d+0\n"  # as in 3.10, which may be a version and not 3.1
_MOST_DIGITS = 17  # after the point
_NANS = (b"+nAn", b"+nAN", b"-nAn", b"-nAN")  # np.loadtxt reads them as NaN, and nobody writes them
_PADDING = b"\xfd"  # stands for the first 0 of 007, which is then no plain number
# Whole numbers parse three times as fast as such. Older NumPy would cut 1.5 to 1, not refuse it.
_WHOLE = "i8" if np.lib.NumpyVersion(np.__version__) >= "2.3.0" else "f8"
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


class Scanner:
    """A sample of the first blocks shows which columns are plain numbers, and with which mark."""

    def __init__(
        self,
        layout: Layout,
        blocks: list[Block],
        places: Mapping[str, int],
        conventions: Conventions,
    ) -> None:
        self.layout, options = layout, layout.source.options
        self._blanks = spellings(BLANKS, options.blanks, options.not_blanks)
        typed = [at for at, typed in enumerate(layout.shape.typed) if typed]
        self._probe = typed[:1] + typed[1:][-1:]  # columns that are checked for status lines
        columns = self._sample(blocks)
        readings = {at: conventions.known.get(name, Reading()) for name, at in places.items()}
        texts = {
            at: "\n".join([cell for cell in columns[at] if cell not in self._blanks]) + "\n"
            for at, reading in readings.items()
            if reading.kind == "number"
        }
        shown = {at: _evident_mark(text) for at, text in texts.items()}
        marks = set(shown.values()) - {None} or {"," if layout.separator == ";" else "."}
        self.mark = options.decimal or ("," if marks == {","} and layout.separator != "," else ".")
        # 1.234 is no plain number where anything suggests that the point groups thousands.
        unclear = (not options.decimal and marks != {self.mark}) or self.mark == layout.separator
        clear = {at for at in texts if not unclear and readings[at].decimal in (None, self.mark)}
        clear |= {at for at in texts if shown[at] == self.mark != layout.separator}
        self.plain = {at for at in clear if _is_plain(texts[at], self.mark)}
        self._report_mark = {  # for each column, to call once all its cells prove plain
            at: partial(conventions.observe if shown[at] else conventions.require, name, "decimal")
            for name, at in places.items()
            if at in self.plain and self.mark in texts[at]
        }
        seen = {cell for at in self.plain for cell in self._blanks.intersection(columns[at])}
        words = sorted(b for b in seen if b.lower() != "nan" and b.strip(".-0123456789"))
        self._nans = [*zip([b"", *map(str.encode, words)], _NANS, strict=False)]
        self._has_wholes = any(self.mark not in texts[at] for at in self.plain)
        self._wholes = {
            at for at in self.plain if all(re.fullmatch(r"-?\d+", c) for c in columns[at])
        }
        self._unpadded = {at for at in self.plain if not re.search(_PADDED, texts[at])}
        self._text_types = list(map(_text_type, columns))

    def _sample(self, blocks: list[Block]) -> list[Sequence[str]]:
        layout, width = self.layout, len(self.layout.names)
        size = max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // width), 12)
        rows = []
        for _, text in blocks[:: len(blocks) // 8 + 1]:
            step, at = len(text) * min(len(blocks), 8) // size * (len(text) > _SMALL), 0
            while (end := text.find("\n", at)) >= 0:
                cells = split(record := text[at:end], layout.separator)
                if self._is_usual(record, cells) or (
                    layout.required <= len(cells)
                    and not layout.is_status(as_row(0, record, layout.separator, layout.blanks))
                ):
                    rows.append([*cells, *[""] * (width - len(cells))][:width])
                at = text.find("\n", max(end, at + step)) + 1 or len(text)
        return list(zip(*rows, strict=True)) or [()] * width

    def _is_usual(self, record: str, cells: list[str]) -> bool:
        """A quick test that most rows of data pass, and no other line."""
        full = len(cells) == len(self.layout.names) and record[:1] not in "#%/"
        probes = [cells[at] for at in self._probe] if full else []
        valued = probes and all(cell[-1:].isdigit() and not cell[0].isalpha() for cell in probes)
        return bool(valued) and not record.count('"') % 2 and cells not in self.layout.repeats

    def read(self, blocks: list[Block], wanted: Collection[int], raw: Collection[int]) -> Scanned:
        """The `wanted` columns. Those wanted `raw`, or that are text in any block, come as text."""
        plain = self.plain.intersection(wanted).difference(raw)
        most = blocks[-1][0] + blocks[-1][1].count("\n") - blocks[0][0]
        lines, numbers = np.empty(most, np.intp), {at: np.empty(most) for at in plain}
        texts: dict[int, list[Any]] = {at: [] for at in wanted if at not in plain}
        end = 0
        for block in blocks:
            how = block, wanted, set(numbers)
            scanned = self._wholes and self._load(*how, _WHOLE)
            found, cells = scanned or self._load(*how, "f8") or self._by_row(*how)
            rows, end = slice(end, end + len(found)), end + len(found)
            lines[rows] = found
            for at, piece in cells.items():
                if at in texts:
                    texts[at].append(_normalised(as_text(piece)))
                elif isinstance(piece, Text):
                    del numbers[at]
                    texts[at] = []
                else:
                    numbers[at][rows] = piece
        columns: dict[int, Cells] = {at: _concatenated(texts[at]) for at in texts.keys() - plain}
        # Codes may have more digits than a float64 holds.
        columns |= {
            at: values[:end]
            for at, values in numbers.items()
            if np.fmax.reduce(values[:end], initial=0) < EXACT_WHOLES
        }
        for at in self._report_mark.keys() & columns.keys() & plain:
            self._report_mark[at]({self.mark})
        if again := plain - columns.keys():
            columns |= self.read(blocks, again, again)[1]
        return lines[:end], columns

    def _load(
        self, block: Block, wanted: Collection[int], plain: set[int], whole: str
    ) -> Scanned | None:
        """`whole` is the type for columns whose sample had only whole numbers."""
        (line, text), layout = block, self.layout
        if not (prepared := self._prepared(text, numbers := bool(plain))):
            return None
        data, count = prepared
        types = ["S1"] * max(layout.shape.width, len(layout.names))
        if (unpadded := plain & self._unpadded) and self.mark in text:
            plain = plain - (unpadded & _padded_columns(data, layout.separator, len(types)))
        # A line that is not data fails to convert, or else has a word in the probed column.
        probe = [at for at in self._probe[:1] if at not in plain]
        if not plain and layout.header and layout.header.text + "\n" in text:
            return None
        for at in (*wanted, *probe):
            number = whole if at in self._wholes else "f8"
            types[at] = number if at in plain else self._text_types[at]
        runs = [(str(n), kind, (len(list(run)),)) for n, (kind, run) in enumerate(groupby(types))]
        delimiter = None if layout.separator == " " else layout.separator
        load = partial(np.loadtxt, comments=None, quotechar='"', ndmin=1, delimiter=delimiter)
        try:  # as Latin-1, so that a text keeps its bytes
            rows: Any = load(io.BytesIO(data), runs, encoding="latin-1")
        except ValueError:
            return None
        fields = [column for name, _, _ in runs for column in rows[name].T]
        if len(rows) < count or any((field != b"").any() for field in fields[len(layout.names) :]):
            return None
        columns: dict[int, Cells] = {at: fields[at] for at in plain}
        for at in {*wanted, *probe} - plain:
            fields[at] = np.ascontiguousarray(fields[at])
            if types[at] != "O" and fields[at].view(np.uint8).reshape(count, -1)[:, -1].any():
                self._text_types[at] = "O"  # a cell may have been cut short
                return self._load(block, wanted, plain, whole)
            codes, texts = _factorised(fields[at])
            labels = self._restored(texts, numbers)
            odd = [x.strip() for x in labels if not x[:1].isdigit()] if at in probe else []
            if WORD in kinds_of(odd, self._blanks):
                return None
            columns[at] = Text(codes, labels)
        return np.arange(line, line + count), {at: columns[at] for at in wanted}

    def _prepared(self, text: str, numbers: bool) -> tuple[bytes, int] | None:
        """The lines with NaN for blanks and points for decimal commas, and how many they are.

        None if a row is empty or a quote is irregular.
        """
        mark = self.layout.separator.encode()
        data = text.encode(errors="surrogatepass")
        codes = np.frombuffer(data, np.uint8)
        breaks = codes == ord("\n")
        ends = breaks | (codes == ord(mark))
        if text.isspace() or not text or (mark == b" " and not text.isascii()):
            return None
        if '"' in text:
            quotes = np.flatnonzero(codes == ord('"'))
            beside = np.r_[quotes[::2] - 1, quotes[1::2] + 1]
            if len(quotes) % 2 or not (ends[beside] | (codes[beside] == ord('"'))).all():
                return None
        before_blank = ends[:-1] & ends[1:]
        blanks = mark != b" " and (ends[0] or before_blank.any())
        if (blanks or not numbers) and re.search(rb'\n[%s \t"]*\n' % re.escape(mark), b"\n" + data):
            return None
        if numbers and self._has_wholes:
            starts = np.roll(ends | (codes <= ord('"')), 1) & (codes == ord("0"))
            codes = codes.copy()
            codes[:-1][starts[:-1] & (codes[1:] - ord("0") < 10)] = ord(_PADDING)
            data = codes.tobytes()
        if numbers and (blanks or self._nans[1:]):
            if "A" in text and "nA" in text and any(nan in data for nan in _NANS):
                return None
            # Two bytes that UTF-8 never has mark the separators and line ends before blanks.
            codes, places = codes.copy(), np.flatnonzero(before_blank if blanks else ())
            codes[places] = 254 + breaks[places]
            data = _NANS[0] * bool(blanks and ends[0]) + codes.tobytes()
            data = data.replace(b"\xfe", mark + _NANS[0]).replace(b"\xff", b"\n" + _NANS[0])
            for blank, nan in self._nans[1:]:
                data = data.replace(blank, nan)
        data = data.translate(_SWAP_MARKS) if numbers and self.mark == "," else data
        return data, int(np.count_nonzero(breaks))

    def _restored(self, texts: list[Any], numbers: bool) -> list[str]:
        """Texts as they were before `_prepared`, from bytes or from their Latin-1 spelling."""
        latin = "\0".join(texts) if isinstance(texts[0], str) else ""
        data = latin.encode("latin-1") if isinstance(texts[0], str) else b"\0".join(texts)
        data = data.translate(_SWAP_MARKS) if numbers and self.mark == "," else data
        for blank, nan in reversed(self._nans) if numbers and b"A" in data else ():
            data = data.replace(nan, blank)
        restored = data.replace(_PADDING, b"0").decode(errors="surrogatepass")
        return texts if latin and restored == latin else restored.split("\0")

    def _by_row(self, block: Block, wanted: Collection[int], plain: set[int]) -> Scanned:
        layout, width = self.layout, len(self.layout.names)
        lines, rows = [], []
        for line, record in records(block, separator := layout.separator):
            cells = split(record, separator)
            usual = self._is_usual(record, cells)
            if usual or layout.is_data(as_row(line, record, separator, layout.blanks)):
                lines.append(line)
                rows.append(cells[:width] + [""] * (width - len(cells)))
        written = list(zip(*rows, strict=True)) or [()] * width
        columns: dict[int, Cells] = {}
        for at in wanted:
            cells = ["nan" if c in self._blanks else c for c in written[at]] if at in plain else []
            text = "\n".join(cells) + "\n"
            bare = len(text.split()) == len(cells) and not re.search(r"\n0\d+\n", "\n" + text)
            bare = bare and not (at in self._unpadded and re.search(_PADDED, text))
            if at in plain and bare and _is_number(text, self.mark):
                columns[at] = np.array(text.replace(",", ".").split(), np.float64)
            else:
                columns[at] = Text(*factorised(written[at]))
        return np.array(lines, np.intp), columns


def _is_number(text: str, mark: str) -> bool:
    """Whether each line is a bare number."""
    number = rf"[-+]?(0+[{mark}]?0*|[{mark}]0+)([eE][-+]?0+)?|nan|"
    shapes = set(shapes_of([text])[0].split("\n"))
    return all(re.fullmatch(number, shape) for shape in shapes)


def _is_plain(text: str, mark: str) -> bool:
    """Whether the lines are numbers whose spelling says no more than their values do."""
    if not _is_number(text, mark) or re.search(rf"\n(0\d|{STAMP}\n)", "\n" + text):
        return False
    # Zeros at the end are only a format if they fill many different values out to one length.
    cells = text.split()
    lengths = {len(shape.partition(mark)[2]) for shape in set(shapes_of(cells))}
    formatted = len(lengths) < 2 and 2 * len(set(cells)) > len(cells)
    return formatted or not re.search(r"[.,]\d*[1-9]0+\n", text)


def _padded_columns(data: bytes, separator: str, width: int) -> set[int]:
    """Those with a decimal that ends in 0, among whole rows with decimal points."""
    codes = np.frombuffer(data, np.uint8)
    digits = codes - ord("0") < 10
    last = (codes[1:-1] == ord("0")) & ~digits[2:] & (codes[2:] != ord("."))
    at = np.flatnonzero(digits[:-2] & last)
    for _ in range(_MOST_DIGITS):  # back to before the digits
        at -= (more := digits[at])
        if not more.any():
            break
    if not len(at := at[codes[at] == ord(".")]):
        return set()
    ends = (codes == ord("\n")) | (codes == ord(separator))
    if separator == " ":
        ends |= codes == ord("\t")
        ends &= ~np.roll(ends, 1)
    if b'"' in data:
        ends &= ~np.logical_xor.accumulate(codes == ord('"'))
    return set(np.unique(np.flatnonzero(ends).searchsorted(at) % width).tolist())


def _evident_mark(text: str) -> str | None:
    """The decimal mark of bare numbers, unless they are all like 1.234."""
    for mark in ".,":
        evident = rf"[{mark}](?:\d\d?|\d{{4,}})\n|(?:\d{{4}}|(?<![1-9\d])0)[{mark}]\d+\n"
        if mark in text and re.search(evident, text) and _is_number(text, mark):
            return mark
    return None


def _concatenated(pieces: list[Text]) -> Text:
    """The pieces end to end. IDs and time stamps hardly repeat, so each row keeps its label."""
    if pieces[1:] and len(pieces[0].labels) > _MANY:
        some = [label for piece in pieces for label in piece.labels[:: len(pieces)]]
        if all(len(set(each)) > 0.99 * len(each) for each in (some, pieces[0].labels)):
            starts = accumulate((len(piece.labels) for piece in pieces), initial=0)
            codes = [p.codes + n * (p.codes >= 0) for p, n in zip(pieces, starts, strict=False)]
            return Text(np.concatenate(codes), list(chain(*(piece.labels for piece in pieces))))
    return as_text(joined(pieces))


def _normalised(cells: Text) -> Text:
    """Without spaces around texts, with accents composed, and with empty texts as blanks."""
    labels = list(map(str.strip, cells.labels))
    if not "".join(labels).isascii():
        labels = [unicodedata.normalize("NFC", label.replace("\xa0", " ")) for label in labels]
    return cells.relabelled(labels) if labels != cells.labels or not all(labels) else cells


def _text_type(sample: Sequence[str]) -> str:
    """Whole 64-bit words for short texts that repeat, and objects for any other."""
    length = max(map(len, sample), default=0) + 3
    repeats = len(set(sample)) < len(sample)
    return f"S{length // 8 * 8 + 8}" if repeats and length <= _LONGEST else "O"


def _factorised(cells: Array) -> tuple[Rows, list[Any]]:
    """Each cell's place among some texts, and those.

    Sorting a hash of each cell is several times quicker than making an object of each.
    """
    if cells.dtype.kind == "O":
        return np.arange(len(cells)), cells.tolist()
    words = cells.view(np.uint64).reshape(len(cells), -1)
    factors = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, words.shape[1] + 1, dtype=np.uint64)
    hashes, codes = np.unique(words @ factors, return_inverse=True)
    examples = np.empty(len(hashes), np.intp)
    examples[codes] = np.arange(len(cells))
    if not np.array_equal(words.take(examples[codes], axis=0), words):
        codes = examples = np.arange(len(cells))
    return codes, cells[examples].tolist()
