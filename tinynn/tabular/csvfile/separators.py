"""Finds what parts a file's cells: a character, runs of spaces, or fixed places in the line."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..._native.csv import Row, split_rows
from .sample import DATE, NUMBER, WORD, count_values, kinds_of

ONE_COLUMN = "\n"
ALIGNED = "\x1f"  # what `Aligned.separate` puts between cells
_CHARACTERS = "\t;|,"  # the likeliest to be text comes last, and loses a tie
_SAMPLE_ROWS, _FEWEST_ROWS, _SAMPLE_CELLS = 64, 12, 10_000


class Aligned(NamedTuple):
    """Columns lined up with spaces, where a cell may be empty or hold spaces itself."""

    first_line: int  # any before it are a title
    cuts: list[int]  # places that hold a space in every line

    def separate(self, block: bytes, line: int) -> bytes:
        """Put ALIGNED at the cuts. A line that breaks the alignment stays whole, to be refused."""
        spans = list(pairwise([0, *self.cuts, None]))
        lines = block.decode().split("\n")
        for index in range(max(self.first_line - line, 0), len(lines) - 1):
            text = lines[index]
            if not "".join(text[cut : cut + 1] for cut in self.cuts).strip():
                lines[index] = ALIGNED.join(text[start:end] for start, end in spans)
        return "\n".join(lines).encode()


class Split(NamedTuple):
    """The first rows that are not empty, as one separator parts them."""

    separator: str
    rows: list[Row]
    width: int  # the usual number of cells
    aligned: Aligned | None = None

    @property
    def later_rows(self) -> list[Row]:
        """Those most likely to be data."""
        return self.rows[len(self.rows) // 2 :]

    def regularity(self) -> float:
        """The share of rows of the usual width. A header may be one short."""
        widths = [len(row.cells) for row in self.rows]
        short = self.width > 2 and self.width - 1 in widths[: widths.index(self.width)]
        return (widths.count(self.width) + short) / len(widths)

    def later_cells(self) -> list[str]:
        return [cell for row in self.later_rows for cell in row.cells]

    def share_of_values(self) -> float:
        kinds = kinds_of(self.later_cells())
        return count_values(kinds) / len(kinds)

    def leftovers(self) -> int:
        """Other separators that remain inside words."""
        cells = self.later_cells()
        words = "".join(c for c, kind in zip(cells, kinds_of(cells), strict=True) if kind == WORD)
        return sum(map(words.count, _CHARACTERS))


def split(head: bytes, separator: str, aligned: Aligned | None = None) -> Split:
    rows: list[Row] = []
    cells = 0
    for row in split_rows(head, separator):
        cells += len(row.cells)
        if any(row.cells):
            rows.append(row)
        if len(rows) == _SAMPLE_ROWS or (len(rows) >= _FEWEST_ROWS and cells > _SAMPLE_CELLS):
            break
    widths = Counter(len(row.cells) for row in rows[len(rows) // 2 :])
    if len(widths) > 1:  # in a short file, let the earlier rows settle a tie
        widths = Counter(len(row.cells) for row in rows + rows[len(rows) // 2 :] * 2)
    return Split(separator, rows, max(widths, key=widths.__getitem__, default=0), aligned)


def find_split(head: bytes) -> Split:
    splits = [split(head, character) for character in _CHARACTERS if character.encode() in head]
    splits = [each for each in splits if each.width > 1]
    most_regular = max(map(Split.regularity, splits), default=0)
    splits = [each for each in splits if each.regularity() == most_regular]
    best = min(splits, key=Split.leftovers) if len(splits) > 1 else next(iter(splits), None)
    if best is None or (best.separator == "," and _has_spaced_numbers(best)):
        spaced = split_at_spaces(head)
        if spaced.width > 1 and _spaces_separate(spaced, best):
            best = spaced
    if best is not None and (best.separator not in ", " or best.width > 4):
        return best
    # Under a lone name, 1,5 and 12 kg are single values; so is 31 Jan 2024 anywhere.
    whole = split(head, ONE_COLUMN)
    if best is None:
        return whole
    kinds = kinds_of([row.cells[0] for row in whole.rows])
    named = len(best.rows[0].cells) == 1 and len(kinds) > 1 and WORD not in kinds[1:]
    return whole if (named and NUMBER in kinds) or set(kinds[1:] or kinds) == {DATE} else best


def _has_spaced_numbers(commas: Split) -> bool:
    """Whether commas might only be inside the cells of a table that spaces separate."""
    return bool(re.search(r"\d[ \t]|[ \t][-\d]|  ", "\0".join(commas.rows[-1].cells)))


def _spaces_separate(spaced: Split, commas: Split | None) -> bool:
    if commas is None:
        return spaced.regularity() == 1 or spaced.share_of_values() > 0
    return (
        spaced.regularity() >= commas.regularity()
        and spaced.share_of_values() > commas.share_of_values()
    )


def split_at_spaces(head: bytes) -> Split:
    """Split at runs of spaces or, where that gives uneven rows, at the gaps all lines share."""
    spaced = split(head, " ")
    if b"  " not in head or not spaced.rows:
        return spaced
    first = next(  # a title has few words and single spaces
        row
        for row in spaced.rows
        if len(row.cells) == spaced.width
        or b"  " in head[row.offset : head.index(b"\n", row.offset)].rstrip()
    )
    body = head[first.offset :]
    widths = [len(row.cells) for row in split_rows(body, " ") if any(row.cells)]
    if set(widths[1:]) <= {spaced.width} and spaced.width - widths[0] in (0, 1):
        return spaced
    cuts = _find_cuts([line for line in body.decode().split("\n") if line.strip()])
    if not cuts:
        return spaced
    aligned = Aligned(first.line, cuts)
    lined_up = split(aligned.separate(head, 1), ALIGNED, aligned)
    parts = (cell.split() for cell in lined_up.later_cells())
    if lined_up.width < 2 or any(len(p) > 1 and set(kinds_of(p)) == {NUMBER} for p in parts):
        return spaced  # the columns are not lined up after all
    return lined_up


def _find_cuts(lines: Sequence[str]) -> list[int]:
    length = max(map(len, lines), default=0)
    if len(lines) < 2 or length * len(lines) > 4 * sum(map(len, lines)):
        return []
    padded = "".join(line.ljust(length) for line in lines).encode("ascii", "replace")
    ink = np.frombuffer(padded, np.uint8).reshape(len(lines), length) != ord(" ")
    edges = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False)).tolist()
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    # A single space parts two columns only if each has a name and values; "Body Mass" is one.
    complete = [ink[0, start:end].any() and ink[1:, start:end].any() for start, end in spans]
    return [
        (left[1] + right[0]) // 2
        for (left, right), both in zip(pairwise(spans), pairwise(complete), strict=True)
        if right[0] - left[1] > 1 or all(both)
    ]
