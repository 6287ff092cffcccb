"""Turns blocks of a text file into columns: plain numbers as floats, and all else as text.

`BlockLoader` reads a block whose lines are all rows of the table. Any other goes row by row.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from ..cells import EXACT_WHOLES, Cells, Text, as_text, factorised, joined
from ..values.conventions import Conventions
from .file_table import Scanned, normalised
from .layout import Layout
from .loading import BlockLoader
from .plain_numbers import PlainNumbers
from .rows import as_row, padded, records, split
from .source import Block

_SAMPLE_BLOCKS = 8
_SAMPLE_ROWS = (12, 100)  # the fewest and the most
_SAMPLE_CELLS = 30_000
_SMALL_BLOCK = 2**14  # characters in a block of which every row is sampled
_MANY_LABELS = 1_000  # in one block
# Whole numbers parse three times as fast as such. Older NumPy would cut 1.5 to 1, not refuse it.
_WHOLE_TYPE = "i8" if np.lib.NumpyVersion(np.__version__) >= "2.3.0" else "f8"


class Scanner:
    """Reads the blocks of one file, after a sample of the first `blocks` has shown its columns."""

    def __init__(
        self,
        layout: Layout,
        blocks: list[Block],
        places: Mapping[str, int],
        conventions: Conventions,
    ) -> None:
        self._layout = layout
        typed = [place for place, is_typed in enumerate(layout.shape.typed) if is_typed]
        # A status line has no number in the first column of values, or none in the last.
        self._probes = [typed[0], typed[-1]] if typed else []
        sample = self._sample(blocks)
        self._numbers = PlainNumbers(layout, sample, places, conventions)
        self._loader = BlockLoader(layout, self._numbers, sample, typed[0] if typed else None)

    def _sample(self, blocks: list[Block]) -> list[Sequence[str]]:
        """Return each column's cells in some rows of data from all through the blocks."""
        layout = self._layout
        width = len(layout.names)
        rows = []
        for record in _spread_lines(blocks, np.clip(_SAMPLE_CELLS // width, *_SAMPLE_ROWS)):
            cells = split(record, layout.separator)
            if not self._is_usual(record, cells):
                if len(cells) < layout.required:
                    continue
                if layout.is_status(as_row(0, record, layout.separator, layout.blanks)):
                    continue
            rows.append(padded(cells, width))
        return _columns_of(rows, width)

    def _is_usual(self, record: str, cells: list[str]) -> bool:
        """Apply a quick test that most rows of data pass, and that no other line does."""
        if not self._probes or len(cells) != len(self._layout.names) or record[:1] in "#%/":
            return False
        for place in self._probes:
            cell = cells[place]
            if not cell[-1:].isdigit() or cell[0].isalpha():
                return False
        return record.count('"') % 2 == 0 and cells not in self._layout.header_rows

    def read(self, blocks: list[Block], wanted: Collection[int], raw: Collection[int]) -> Scanned:
        """Return the `wanted` columns. Those wanted `raw`, or not plain in any block, are text."""
        plain = self._numbers.places.intersection(wanted).difference(raw)
        lines, columns = self._read_once(blocks, wanted, plain)
        for place in plain & columns.keys():
            self._numbers.report_mark(place)
        if not_plain := plain - columns.keys():
            columns |= self._read_once(blocks, not_plain, plain=set()).columns
        return Scanned(lines, columns)

    def _read_once(self, blocks: list[Block], wanted: Collection[int], plain: set[int]) -> Scanned:
        """Return the `wanted` columns, without any `plain` one that turns out not to be plain."""
        last_line, last_text = blocks[-1]
        line_count = last_line + last_text.count("\n") - blocks[0][0]
        # Blocks of empty lines have been left out, and a row takes two characters or more.
        most_rows = min(line_count, sum(len(text) for _, text in blocks) // 2)
        lines = np.empty(most_rows, dtype=np.intp)
        numbers = {place: np.empty(most_rows) for place in plain}
        texts: dict[int, list[Text]] = {place: [] for place in wanted if place not in plain}
        count = 0
        for block in blocks:
            places = [*texts, *numbers]
            scanned = self._load(block, places, set(numbers))
            if scanned is None:
                scanned = self._read_by_row(block, places, set(numbers))
            rows = slice(count, count + len(scanned.lines))
            count = rows.stop
            lines[rows] = scanned.lines
            for place, piece in scanned.columns.items():
                if place in texts:
                    texts[place].append(normalised(as_text(piece)))
                elif isinstance(piece, Text):
                    del numbers[place]
                else:
                    numbers[place][rows] = piece
        columns: dict[int, Cells] = {place: _concatenated(texts[place]) for place in texts}
        for place, values in numbers.items():
            # Codes may have more digits than a float64 holds.
            if np.fmax.reduce(values[:count], initial=0) < EXACT_WHOLES:
                columns[place] = values[:count]
        return Scanned(lines[:count], columns)

    def _load(self, block: Block, wanted: Collection[int], plain: set[int]) -> Scanned | None:
        """Read a block quickly, or return None if it has to be read row by row."""
        if self._numbers.wholes:
            scanned = self._loader.load(block, wanted, plain, whole_type=_WHOLE_TYPE)
            if scanned is not None:
                return scanned
        return self._loader.load(block, wanted, plain, whole_type="f8")

    def _read_by_row(self, block: Block, wanted: Collection[int], plain: set[int]) -> Scanned:
        layout = self._layout
        separator, width = layout.separator, len(layout.names)
        lines, rows = [], []
        for line, record in records(block, separator):
            cells = split(record, separator)
            is_usual = self._is_usual(record, cells)
            if is_usual or layout.is_data(as_row(line, record, separator, layout.blanks)):
                lines.append(line)
                rows.append(padded(cells, width))
        written = _columns_of(rows, width)
        columns: dict[int, Cells] = {}
        for place in wanted:
            numbers = self._numbers.read(place, written[place]) if place in plain else None
            columns[place] = Text(*factorised(written[place])) if numbers is None else numbers
        return Scanned(np.array(lines, dtype=np.intp), columns)


def _spread_lines(blocks: list[Block], count: int) -> Iterator[str]:
    """Yield about `count` lines, evenly spread over the blocks, and all those of a small block."""
    lines_per_block = count / min(len(blocks), _SAMPLE_BLOCKS)
    for _, text in blocks[:: len(blocks) // _SAMPLE_BLOCKS + 1]:
        step = int(len(text) / lines_per_block) if len(text) > _SMALL_BLOCK else 0
        start = 0
        while (end := text.find("\n", start)) >= 0:
            yield text[start:end]
            next_break = text.find("\n", max(end, start + step))
            if next_break < 0:
                break
            start = next_break + 1


def _columns_of(rows: list[list[str]], width: int) -> list[Sequence[str]]:
    return list(zip(*rows, strict=True)) if rows else [()] * width


def _concatenated(pieces: list[Text]) -> Text:
    """Join pieces end to end. IDs and time stamps hardly repeat, so their labels are not merged."""
    if not _hardly_repeat(pieces):
        return as_text(joined(pieces))
    codes = []
    labels: list[str] = []
    for piece in pieces:
        codes.append(np.where(piece.codes < 0, -1, piece.codes + len(labels)))
        labels += piece.labels
    return Text(np.concatenate(codes), labels)


def _hardly_repeat(pieces: list[Text]) -> bool:
    first = pieces[0].labels
    if len(pieces) == 1 or len(first) <= _MANY_LABELS:
        return False
    from_all = [label for piece in pieces for label in piece.labels[:: len(pieces)]]
    return all(len(set(labels)) > 0.99 * len(labels) for labels in (first, from_all))
