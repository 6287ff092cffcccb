"""Finds what parts a file's cells: a character, runs of spaces, or fixed places in the line."""

import re
from collections import Counter
from functools import cached_property
from itertools import accumulate, pairwise

from ..._native.csv import Row, sample
from ...limits import MAX_COLUMNS
from .aligned import ALIGNED, Aligned, find_cuts
from .sample import BLANK, DATE, NUMBER, WORD, count_values, kinds_in, kinds_of
from .titles import is_sentence

ONE_COLUMN = "\n"
_CHARACTERS = "\t;|,"  # the likeliest to be text comes last, and loses a tie
_SAMPLE_ROWS, _FEWEST_ROWS, _SAMPLE_CELLS = 64, 12, 10_000


class Split:
    """The first rows that are not empty, as one separator parts them."""

    def __init__(self, head: bytes, separator: str, aligned: Aligned | None = None) -> None:
        self.separator, self.aligned = separator, aligned
        self.rows, self.joined = sample(head, separator, _SAMPLE_ROWS, _FEWEST_ROWS, _SAMPLE_CELLS)
        self._widths = [row.width for row in self.rows]
        later = self._widths[len(self.rows) // 2 :]
        if len(set(later)) > 1:  # in a short file, let the earlier rows settle a tie
            later = [Counter(self._widths + later * 2).most_common(1)[0][0]]
        self.width = later[0] if later else 0  # the usual number of cells

    @cached_property
    def kinds(self) -> list[str]:
        """Those of each row's cells."""
        kinds = kinds_in(self.joined, sum(self._widths))
        return [kinds[start:end] for start, end in pairwise(accumulate(self._widths, initial=0))]

    @property
    def later_rows(self) -> list[Row]:
        """Those most likely to be data."""
        return self.rows[len(self.rows) // 2 :]

    def regularity(self) -> float:
        """The share of rows of the usual width. A header above row names is one short."""
        widths = self._widths
        short = self.width > 2 and self.width - 1 in widths[: widths.index(self.width)]
        short = short and not any(mark in self.rows[-1].cells[0] for mark in ";\t|")
        return (widths.count(self.width) + short) / len(widths)

    def later_cells(self) -> list[str]:
        return [cell for row in self.later_rows for cell in row.cells]

    def later_kinds(self) -> str:
        return "".join(self.kinds[len(self.rows) // 2 :])

    def share_of_values(self) -> float:
        kinds = self.later_kinds()
        return count_values(kinds) / max(len(kinds) - kinds.count(BLANK), 1)

    def cuts_quotes(self) -> bool:
        """Whether quoted text was taken apart."""
        return sum(cell.count('"') % 2 for cell in self.rows[-1].cells if '"' in cell) >= 2

    def leftovers(self) -> int:
        """Other separators that remain inside words."""
        cells = zip(self.later_cells(), self.later_kinds(), strict=True)
        words = "".join(cell for cell, kind in cells if kind == WORD)
        return sum(map(words.count, _CHARACTERS))


def find_split(head: bytes) -> Split:
    splits = [Split(head, character) for character in _CHARACTERS if character.encode() in head]
    splits = [each for each in splits if each.width > 1]
    most_regular = max(map(Split.regularity, splits), default=0)
    splits = [each for each in splits if each.regularity() == most_regular]
    best = min(splits, key=Split.leftovers) if len(splits) > 1 else next(iter(splits), None)
    if (b" " in head or b"\t" in head) and (best is None or _may_be_spaced(best, head)):
        spaced = split_at_spaces(head)
        if spaced.width > 1 and _spaces_separate(spaced, best):
            best = spaced
    if best is not None and (best.separator not in ", " or best.width > 4):
        return best
    # Under a lone name, 1,5 and 12 kg are single values; so is 31 Jan 2024 anywhere.
    whole = Split(head, ONE_COLUMN)
    if best is None:
        return whole
    kinds = "".join(whole.kinds)
    named = best.rows[0].width == 1 and WORD not in kinds[1:] and count_values(kinds)
    if named and NUMBER in kinds:  # "12 kg" is still a number without its space; "12 no" is not
        named = WORD not in kinds_of([row.cells[0].replace(" ", "") for row in whole.rows[1:]])
    dates = best.separator == " " and set(kinds[1:] or kinds) == {DATE}
    return whole if named or dates else best


def _may_be_spaced(parted: Split, head: bytes) -> bool:
    """Whether its separator might only be inside the cells of a table that spaces separate."""
    if parted.regularity() <= 0.5 or parted.cuts_quotes():
        return True
    last = "\0".join(parted.rows[-1].cells)
    if "  " in last:
        return True
    if parted.separator == "\t" or not re.search(r'[ \t](?:(?<=[\d"].)|-?\d+[.\0])', last):
        return False
    if len(parted.rows) == 1 and not re.search(r"\d\0 ?\d", last):
        return False  # names alone, such as "Delta 15 N": no number or date was cut
    # Most tables with a number beside a space end here: spaces would cut their first row short.
    top = head[: parted.rows[-1].end]
    ends = sample(top, " ", 1)[0] + sample(top[parted.rows[-1].offset :], " ", 1)[0]
    even = len(ends) == 2 and ends[1].width - ends[0].width in (0, 1)
    return even or parted.regularity() < 1 or b"  " in top


def _spaces_separate(spaced: Split, parted: Split | None) -> bool:
    if parted is None:
        even = all(row.width == spaced.width for row in spaced.rows[len(spaced.rows) > 3 :])
        return even or spaced.share_of_values() > 0 or bool(spaced.aligned)
    if parted.cuts_quotes() and not spaced.cuts_quotes():
        return spaced.regularity() > 0.5
    if parted.regularity() <= 0.5 and spaced.regularity() == 1 and parted.width <= spaced.width:
        return spaced.share_of_values() >= parted.share_of_values()
    gain = spaced.share_of_values() - parted.share_of_values()
    gaps = all("  " in "\0".join(row.cells) for row in parted.later_rows)
    # In a table of words, wide gaps part the columns unless the separator stands beside them.
    cells = spaced.later_cells() if gaps else []
    inside = gaps and all(cell == cell.strip(parted.separator) for cell in cells)
    if gaps and not parted.share_of_values() and parted.rows[0].width == 1:
        lined_up = bool(spaced.aligned) or spaced.regularity() > parted.regularity()
        return gain > 0 or (inside and lined_up)  # uneven rows are then refused, and not misread
    return spaced.regularity() >= parted.regularity() and (
        gain > 0 or (gain == 0 and inside and bool(spaced.aligned))
    )


def _is_title(row: Row, head: bytes, spaced: Split) -> bool:
    """A title has single spaces, and an empty line after it or the wrong number of words."""
    end = head.index(b"\n", row.offset)
    fits = row.width == spaced.width > 1 and head[end + 1 : end + 2] != b"\n"
    return (not fits or is_sentence(row.cells)) and b"  " not in head[row.offset : end]


def _holds_two_cells(cell: str) -> bool:
    return "  " in cell or (" " in cell and set(kinds_of(cell.split())) == {NUMBER})


def split_at_spaces(head: bytes) -> Split:
    """Split at runs of spaces or, where that would break up cells, at the gaps all lines share."""
    spaced = Split(head, " ")
    if b"  " not in head or not 0 < spaced.width <= MAX_COLUMNS:
        return spaced
    first = next((row for row in spaced.rows if not _is_title(row, head, spaced)), spaced.rows[0])
    body = head[first.offset :]
    # Runs of spaces are quicker to scan, and do not need later lines to keep to the same places.
    widths = [row.width for row in sample(body, " ", body.count(b"\n"))[0]]
    even = set(widths[1:]) <= {spaced.width} and spaced.width - widths[0] in (0, 1)
    if even and set(spaced.later_kinds()) == {NUMBER}:
        return spaced
    aligned = Aligned(first.line, find_cuts(body.decode()))
    if not aligned.cuts:
        return spaced
    top = head[: spaced.rows[-1].end] if len(spaced.rows) == _SAMPLE_ROWS else head
    lined_up = Split(aligned.separate(top, 1), ALIGNED, aligned)
    if lined_up.width < 2 or any(map(_holds_two_cells, lined_up.later_cells())):
        return spaced  # the columns are not lined up after all
    return spaced if even and spaced.rows[-1].cells == lined_up.rows[-1].cells else lined_up
