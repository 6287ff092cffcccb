"""Columns lined up with spaces, where a cell may be empty or hold spaces itself."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..values.kinds import BLANK, DATE, NUMBER, WORD, kinds_of
from .rows import GAP


def cut_at(cuts: Sequence[int], text: str) -> str:
    """Put GAP at the cuts. A line that breaks the alignment stays whole."""
    spans = list(pairwise([0, *cuts, None]))
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if line and not "".join(line[cut : cut + 1] for cut in cuts).strip():
            lines[index] = GAP.join(line[start:end] for start, end in spans)
    return "\n".join(lines)


def find_cuts(lines: Sequence[str]) -> list[int]:
    """A place in each gap between columns; none if the lines are not lined up."""
    length = max(map(len, lines), default=0)
    if not lines or length * len(lines) > 4 * sum(map(len, lines)):
        return []
    padded = "".join(line.ljust(length) for line in lines).encode("ascii", "replace")
    ink = np.frombuffer(padded, np.uint8).reshape(len(lines), length) != ord(" ")
    edges = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False)).tolist()
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    wide = [right[0] - left[1] > 1 for left, right in pairwise(spans)]
    last_lines = (lines[1:] or lines)[-20:]
    # A span with a name and values, which nearly all reach one edge, shows a column's edge.
    filled = [ink[:, start:end].any(axis=1) for start, end in spans]
    complete = [bool(rows[0] and rows[1:].any()) for rows in filled]
    flush_left, flush_right = (
        [
            complete[i] and ink[0, edge] and ink[filled[i], edge].mean() > 0.97
            for i, edge in enumerate(side)
        ]
        for side in (edges[::2], [end - 1 for end in edges[1::2]])
    )
    set_right = sum(flush_right) > sum(flush_left)

    def kinds(first: int, last: int) -> set[str]:
        cells = [line[spans[first][0] : spans[last][1]].strip() for line in last_lines]
        return set(kinds_of(cells)) - {BLANK}

    first_kinds = kinds_of([lines[0][start:end].strip() for start, end in spans])
    named = any(kind == WORD and kinds(i, i) - {WORD} for i, kind in enumerate(first_kinds))

    def inside_phrases(gap: int) -> bool:
        """With no names to go by, words one space apart in a table of wider gaps are one cell."""
        both = filled[gap] & filled[gap + 1]
        touching = ink[both, spans[gap][1] - 1].all() and ink[both, spans[gap + 1][0]].all()
        words = kinds(gap, gap) | kinds(gap + 1, gap + 1) <= {WORD}
        return bool(any(wide) and not named and touching and words)

    def parts_columns(gap: int) -> bool:
        """A single space may only part words, as in "Body Mass"."""
        if wide[gap] or all(complete[i] and kinds(i, i) == {NUMBER} for i in (gap, gap + 1)):
            return True
        if inside_phrases(gap):
            return False
        # Tables that mix narrow gaps with wide ones, as pandas prints them, are set to the right.
        return flush_right[gap] if set_right else flush_left[gap + 1] and not any(wide)

    cuts, gap = [], 0
    while gap < len(wide):
        reach = [
            last for last in range(gap + 1, min(gap + 6, len(spans))) if not any(wide[gap:last])
        ]
        # 31 Jan 2024 is one cell.
        dated = [i for i in reach if kinds(gap, i) == {DATE} and kinds(gap, gap) and kinds(i, i)]
        gap = max(dated, default=gap)
        if gap < len(wide) and parts_columns(gap):
            cuts.append((spans[gap][1] + spans[gap + 1][0]) // 2)
        gap += 1
    return cuts
