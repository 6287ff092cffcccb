"""Columns lined up with spaces, where a cell may be empty or hold spaces itself."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .sample import BLANK, DATE, NUMBER, kinds_of

ALIGNED = "\x1f"  # the separator that stands in for the gaps


class Aligned(NamedTuple):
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


def find_cuts(text: str) -> list[int]:
    """A place in each gap between columns; none if the lines are not lined up."""
    lines = [line for line in text.split("\n") if line.strip()]
    length = max(map(len, lines), default=0)
    if not lines or length * len(lines) > 4 * len(text):
        return []
    padded = "".join(line.ljust(length) for line in lines).encode("ascii", "replace")
    ink = np.frombuffer(padded, np.uint8).reshape(len(lines), length) != ord(" ")
    edges = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False)).tolist()
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    wide = [right[0] - left[1] > 1 for left, right in pairwise(spans)]
    last_lines = (lines[1:] or lines)[-20:]
    set_right = any((ink[:, end - 1] & ~ink[:, start]).any() for start, end in spans)

    def kinds(first: int, last: int) -> set[str]:
        cells = [line[spans[first][0] : spans[last][1]].strip() for line in last_lines]
        return set(kinds_of(cells)) - {BLANK}

    def is_column(place: int) -> bool:
        """Whether a span beside a single space stands alone, unlike Mass in "Body Mass"."""
        start, end = spans[place]
        filled = ink[:, start:end].any(axis=1)
        # Tables that mix narrow gaps with wide ones, as pandas prints them, are set to the right.
        return bool(filled[0] and filled[1:].any()) and (
            not any(wide)
            or (set_right and bool(ink[filled, end - 1].all()))
            or kinds(place, place) == {NUMBER}
        )

    cuts, gap = [], 0
    while gap < len(wide):
        reach = [
            last for last in range(gap + 1, min(gap + 6, len(spans))) if not any(wide[gap:last])
        ]
        dated = [last for last in reach if kinds(gap, last) == {DATE}]  # 31 Jan 2024 is one cell
        gap = max(dated, default=gap)
        if gap < len(wide) and (wide[gap] or (is_column(gap) and is_column(gap + 1))):
            cuts.append((spans[gap][1] + spans[gap + 1][0]) // 2)
        gap += 1
    return cuts
