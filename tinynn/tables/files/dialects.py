"""Finds how lines split into cells: at a character, at spaces, at fixed places, or as in a log.

Each likely dialect is tried on a sample of lines, and the one that gives the best table is taken.
"""

import re
from collections.abc import Collection, Sequence
from functools import partial
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..names import fold
from ..values.amounts import UNIT
from ..values.kinds import BLANK, DATE, NUMBER, TIME, WORD, kinds_of
from .logs import log_dialects
from .rows import COMMENT, GAP, SAMPLE_ROWS, Dialect, Row, RowShape, as_row, records, spread_sample

CHARACTERS = "\t;|,"  # the likeliest to be part of a text comes last, and loses a tie

_SAMPLE_CHARACTERS = 40_000  # a sample has fewer lines if they are long
_FEWEST_SAMPLE_ROWS = 6
_CONVINCING_SCORE = 3
# These are signs that words were not split where they should have been, or were split wrongly.
_MERGED_CELLS = r"(?m)  |^[-\d.,:]+ [-\d.]"
_LEFTOVER_SEPARATOR = r'(?m)[\t|]|[,;]\S|^[,"]|[,;]$|^[^"\n]*"[^"\n]*$'


class Trial(NamedTuple):
    """Holds the table that a dialect makes of the sample, and how good that table is."""

    score: float
    dialect: Dialect
    shape: RowShape


def find_dialect(
    head: str, separator: str | None, blanks: Collection[str], known: Collection[str]
) -> tuple[Dialect, RowShape]:
    """Return the dialect of a file's first lines. `known` are a model's names, in folded form."""
    sample = _sample_of(head)
    best = None
    if separator:
        dialects = _spaced_dialects(head) if separator == " " else [Dialect(separator)]
        best = _best([_try(dialect, sample, blanks) for dialect in dialects])
    elif not _has_the_only_name(sample, known):
        best = _detect(head, sample, blanks)
    if best is None:
        best = _try(Dialect(GAP), sample, blanks)
    return best.dialect, best.shape


def _has_the_only_name(sample: list[str], known: Collection[str]) -> bool:
    """Return whether a model reads one column, and a whole line is that column's name."""
    return len(known) == 1 and any(fold(line.strip('"')) in known for line in sample)


def _detect(head: str, sample: list[str], blanks: Collection[str]) -> Trial | None:
    """Return the trial of the best dialect, or None if each line is a single cell."""
    marks = [mark for mark in CHARACTERS if mark in head] or [","]
    plain = [_try(Dialect(mark), sample, blanks) for mark in marks]
    logs = [_try(dialect, sample, blanks) for dialect in log_dialects(sample)]
    best = _best([*logs, *plain])
    if best.score < _CONVINCING_SCORE or best.shape.width < 3 or best.dialect.rewrite:
        spaced = [_try(dialect, sample, blanks) for dialect in _spaced_dialects(head)]
        best = _best([best, *spaced])
    if best.dialect.rewrite is None and not _has_names(best.dialect, best.shape):
        # A separator that the header lacks is part of the cells, as in 4;2;1 under "a,b".
        headed = [trial for trial in plain if _splits_like_its_header(trial.shape)]
        best = _best(headed) if headed else best
    if best.score == 0 or _is_one_column(sample, best.shape):
        return None
    return best


def _try(dialect: Dialect, sample: list[str], blanks: Collection[str]) -> Trial:
    rows = [as_row(0, dialect.rewritten(line), dialect.separator, blanks) for line in sample]
    shape = RowShape(rows, dialect.separator)
    return Trial(_score(dialect, shape), dialect, shape)


def _best(trials: list[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.score)


def _sample_of(head: str) -> list[str]:
    """Return lines from the start of the head, from all through it, and from its end."""
    lines = [line for _, line in records((1, head), CHARACTERS + " ")] or [""]
    affordable = _SAMPLE_CHARACTERS * len(lines) // max(len(head), 1)
    size = min(max(affordable, _FEWEST_SAMPLE_ROWS), SAMPLE_ROWS)
    if any(COMMENT.match(line) for line in lines[:: len(lines) // size + 1]):
        lines = _without_comments(lines) or lines
    sample = spread_sample(lines, size)
    return _without_comments(sample) or sample


def _without_comments(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip(" " + CHARACTERS) and not COMMENT.match(line)]


def _score(dialect: Dialect, shape: RowShape) -> float:
    """Score a table: a good one has even rows, many values, names and no separators left over."""
    if shape.width < 2 and not dialect.names:
        return 0
    even = [len(row.cells) == shape.width for row in shape.sample]
    score = 1.5 * fmean(even[shape.first :]) + fmean(even) + shape.value_share
    if _has_names(dialect, shape):
        score += 0.5

    last_rows = shape.rows[-6:]
    merged, badly_split = [], []
    for row in last_rows:
        words = _unquoted_words(row)
        merged.append(bool(re.search(_MERGED_CELLS, words)))
        # A tab at the end of a cell has been stripped, so the line is searched for one.
        has_tab = dialect.separator in ",;|" and "\t" in row.text
        badly_split.append(merged[-1] or has_tab or bool(re.search(_LEFTOVER_SEPARATOR, words)))
    score -= 0.6 * fmean(badly_split)

    # Where wide gaps separate the columns, single spaces separate only words.
    has_phrases = any(" " in cell for cell in shape.sample[0].cells + last_rows[-1].cells)
    if dialect.separator == GAP and not dialect.names and has_phrases and not any(merged):
        score += 0.3
    return score


def _has_names(dialect: Dialect, shape: RowShape) -> bool:
    """Return whether the dialect has names, or a row at the top of the table could be a header."""
    if dialect.names:
        return True
    end = shape.first if any(shape.typed) else shape.first + 1
    return any(
        row.kinds.count(WORD) > shape.count(row).values
        and row.filled in (shape.filled, shape.width)
        for row in shape.sample[max(shape.first - 2, 0) : end]
    )


def _splits_like_its_header(shape: RowShape) -> bool:
    """Return whether a row of bare names stands over rows that all have as many cells."""
    if shape.width < 2:
        return False
    even_rows = []
    for row in reversed(shape.sample):
        if len(row.cells) != shape.width:
            break
        even_rows.append(row)
    if len(even_rows) < 3 or 2 * len(even_rows) <= len(shape.sample):
        return False
    *rows, header = even_rows
    names = [name for name in header.cells if not name[:1].isdigit()]
    if len(names) < shape.width or set(header.kinds) != {WORD}:
        return False
    is_prose = f"{shape.separator} " in header.text or "  " in header.text
    has_other_marks = any(mark in name for name in names for mark in CHARACTERS)
    names_repeat = any(cell in names for row in rows for cell in row.cells)
    return not (is_prose or has_other_marks or names_repeat)


def _unquoted_words(row: Row) -> str:
    """Return a row's first cells that are words and had no quotes, each on a line."""
    text = row.text.replace('""', '"')
    cells = zip(row.cells[:50], row.kinds, strict=False)
    return "\n".join(cell for cell, kind in cells if kind == WORD and f'"{cell}"' not in text)


def _is_one_column(sample: list[str], shape: RowShape) -> bool:
    """Return whether each line is one value: 31 Jan 2024, or 1,5 or 12 kg under a lone name."""
    lines = [line.strip() for line in sample]
    kinds = set(kinds_of(lines[1:] or lines)) - {BLANK}
    if kinds in ({DATE}, {TIME}):
        return not re.search(r"\t|,\d+$", lines[-1])
    widths = [len(row.cells) for row in shape.sample]
    if shape.separator == " " and shape.value_share == 0:  # phrases differ in length
        below_any_title = widths[1:] if len(widths) > 3 else widths
        return set(below_any_title) != {shape.width}
    if kinds != {NUMBER} or widths[0] != 1:
        return False
    if shape.separator == " ":
        return bool(re.search(rf"(\d|{UNIT})$", lines[-1]))
    return shape.separator == ","


def _spaced_dialects(head: str) -> list[Dialect]:
    """Return dialects that split at any spaces, and at the gaps that a paragraph's lines share."""
    dialects = [Dialect(" ")]
    if "  " not in head:
        return dialects
    paragraph = max(head.split("\n\n"), key=len)
    lines = _without_comments(paragraph.split("\n"))
    with_wide_gap = [index for index, line in enumerate(lines) if "  " in line] or [0]
    first, end = with_wide_gap[0], with_wide_gap[-1] + 1
    # Lines with no wide gap may be a title or a legend, or may belong to the table.
    spans = {(0, len(lines)), (first, end), (max(first - 1, 0), end)}
    all_cuts = [cuts for start, stop in sorted(spans) for cuts in _cuts_in(lines[start:stop])]
    for cuts in dict.fromkeys(all_cuts):
        if cuts:
            dialects.append(Dialect(GAP, partial(_cut_at, cuts)))
    return dialects


def _cuts_in(lines: Sequence[str]) -> list[tuple[int, ...]]:
    """Return ways to cut lines at the gaps that all share. A single space may be inside a cell."""
    lengths = [len(line) for line in lines]
    if not lines or max(lengths) > 4 * fmean(lengths):
        return []
    longest = max(lengths)
    data = "".join(line.ljust(longest) for line in lines).encode("ascii", errors="replace")
    inked = np.frombuffer(data, dtype=np.uint8).reshape(len(lines), longest) != ord(" ")
    # A strip is a run of positions at which some line has a character.
    edges = np.flatnonzero(np.diff(inked.any(axis=0), prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    middles = (ends[:-1] + starts[1:]) // 2  # of the gaps between the strips
    is_wide = starts[1:] - ends[:-1] > 1
    # A name with values under it starts a left-aligned column, or ends a right-aligned one.
    strips = [inked[:, start:end] for start, end in zip(starts, ends, strict=True)]
    named = np.array([strip[0].any() and strip[1:].any() for strip in strips], dtype=bool)
    before_name, after_name = named[1:], named[:-1]
    if is_wide.any():
        ways = [is_wide, is_wide | (before_name & after_name)]
    else:
        ways = [before_name, after_name]
    return [tuple(middles[chosen].tolist()) for chosen in ways]


def _cut_at(cuts: Sequence[int], text: str) -> str:
    """Put GAP at the cuts. A line that breaks the alignment stays whole."""
    spans = list(pairwise([0, *cuts, None]))
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if line and not "".join(line[cut : cut + 1] for cut in cuts).strip():
            lines[index] = GAP.join(line[start:end] for start, end in spans)
    return "\n".join(lines)
