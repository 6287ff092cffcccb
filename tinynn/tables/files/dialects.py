"""How a file's lines split into cells: at a character, at spaces, at fixed places, or as a log.

Each likely way is tried on a sample of lines, and the one that gives the best table is taken.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, pairwise

import numpy as np

from ..names import fold
from ..values.amounts import UNIT
from ..values.kinds import BLANK, DATE, NUMBER, TIME, WORD, kinds_of
from .logs import log_dialects
from .rows import COMMENT, GAP, Dialect, RowShape, as_row, records

_CHARACTERS = "\t;|,"  # the likeliest to be text comes last, and loses a tie
_SAMPLE_LINES, _FEWEST_LINES, _SAMPLE_CHARACTERS = 24, 6, 40_000  # for each half of the sample


def find_dialect(
    head: str, separator: str | None, blanks: Collection[str], known: Collection[str]
) -> tuple[Dialect, RowShape]:
    """`known` are the names that a model looks for, folded."""
    sample = _sample_of(head)

    def best(dialects: Iterable[Dialect]) -> tuple[float, Dialect, RowShape]:
        scored = []
        for dialect in dialects:
            rows = [as_row(0, dialect.rewrite(line), dialect.separator, blanks) for line in sample]
            shape = RowShape(rows, dialect.separator)
            scored.append((_score(dialect, shape), dialect, shape))
        return max(scored, key=lambda each: each[0])

    if "@" in head and re.search(r"(?im)^@data\s*$", head):
        names = re.findall(r"""(?im)^\s*@attribute\s+(?:'(.+?)'|"(.+?)"|([^\s{]+))""", head)
        requote = partial(re.sub, r"(?m)(?<![^,\n ])'(.*?)'(?= *(,|$))", r'"\1"')
        return best([Dialect(separator or ",", requote, list(map("".join, names)))])[1:]
    if separator:
        return best(_spaced(head) if separator == " " else [Dialect(separator)])[1:]
    if len(known) != 1 or {*known}.isdisjoint(fold(line.strip('"')) for line in sample):
        characters = [Dialect(mark) for mark in _CHARACTERS if mark in head] or [Dialect(",")]
        score, dialect, shape = best([*log_dialects(sample), *characters])
        if score < 3 or shape.width < 3 or dialect.rewrite is not str:
            score, dialect, shape = best([dialect, *_spaced(head)])
        if score and not _is_one_column(sample, shape):
            return dialect, shape
    return best([Dialect(GAP)])[1:]


def _sample_of(head: str) -> list[str]:
    """Lines from the start of the head, from all through it, and from its end."""
    lines = [line for _, line in records((1, head), _CHARACTERS + " ") if line]
    size = min(
        max(_SAMPLE_CHARACTERS * len(lines) // len(head or " "), _FEWEST_LINES), _SAMPLE_LINES
    )
    if any(map(COMMENT.match, lines[:: len(lines) // size + 1])):
        lines = list(filter(_holds_cells, lines)) or lines
    middle = lines[size // 2 : -size // 2]
    spread = middle[:: len(middle) // size + 1]
    sample = [*lines[: size // 2], *spread, *lines[size // 2 + len(middle) :]]
    return list(filter(_holds_cells, sample)) or sample


def _holds_cells(line: str) -> bool:
    return bool(line.strip(" \t,;|")) and not COMMENT.match(line)


def _score(dialect: Dialect, shape: RowShape) -> float:
    """A good table has even rows, many values, names above them and no separators left over."""
    if shape.width < 2 and not dialect.names:
        return 0
    even = [len(row.cells) == shape.width for row in shape.sample]
    named = bool(dialect.names) or any(
        row.kinds.count(WORD) > shape.count(row)[0] and row.filled in (shape.filled, shape.width)
        for row in shape.sample[max(shape.first - 2, 0) : shape.first + (not any(shape.typed))]
    )
    last = shape.rows[-6:]
    words = [
        "\n".join(
            cell
            for cell in compress(row.cells[:50], map(WORD.__eq__, row.kinds))
            if f'"{cell}"' not in row.text.replace('""', '"')
        )
        for row in last
    ]
    merged = [bool(re.search(r"(?m)  |^[-\d.,:]+ [-\d.]", text)) for text in words]
    cut = [
        bool(re.search(r'(?m)[\t|]|[,;]\S|^[,"]|[,;]$|^[^"\n]*"[^"\n]*$', text)) for text in words
    ]
    if dialect.separator in ",;|":  # a tab at a cell's end was stripped
        cut = [each or "\t" in row.text for each, row in zip(cut, last, strict=True)]
    # Where wide gaps separate the columns, single spaces separate only words.
    phrases = any(" " in cell for row in (shape.sample[0], last[-1]) for cell in row.cells)
    gaps = dialect.separator == GAP and not dialect.names and phrases and not any(merged)
    score = 1.5 * np.mean(even[shape.first :]) + np.mean(even) + shape.value_share + named / 2
    return float(score - 0.6 * np.mean(np.logical_or(merged, cut)) + 0.3 * gaps)


def _is_one_column(sample: list[str], shape: RowShape) -> bool:
    """Under a lone name, 1,5 and 12 kg are single values; so is 31 Jan 2024 anywhere."""
    lines = [line.strip() for line in sample]
    kinds = set(kinds_of(lines[1:] or lines)) - {BLANK}
    if kinds in ({DATE}, {TIME}):
        return not re.search(r"\t|,\d+$", lines[-1])
    widths = [len(row.cells) for row in shape.sample]
    if shape.separator == " " and not shape.value_share:
        return set(widths[len(widths) > 3 :]) != {shape.width}
    unit = shape.separator == " " and re.search(rf"(\d|{UNIT})$", lines[-1])
    return kinds == {NUMBER} and widths[0] == 1 and bool(shape.separator == "," or unit)


def _spaced(head: str) -> Iterator[Dialect]:
    """Runs of spaces, and the gaps that all the lines of a paragraph share."""
    yield Dialect(" ")
    if "  " in head:
        lines = list(filter(_holds_cells, max(head.split("\n\n"), key=len).split("\n")))
        wide = [index for index, line in enumerate(lines) if "  " in line] or [0]
        # Lines with no wide gap may be a title or a legend, or may belong to the table.
        spans = {(0, len(lines)), (wide[0], wide[-1] + 1), (max(wide[0] - 1, 0), wide[-1] + 1)}
        found = (cuts for start, end in sorted(spans) for cuts in _cuts_in(lines[start:end]))
        yield from (Dialect(GAP, partial(_cut_at, cuts)) for cuts in dict.fromkeys(found) if cuts)


def _cuts_in(lines: Sequence[str]) -> list[tuple[int, ...]]:
    """Ways to cut lines at the gaps that all share. A single space may be inside a cell."""
    length = max(map(len, lines), default=0)
    if not lines or length * len(lines) > 4 * sum(map(len, lines)):
        return []
    padded = "".join(line.ljust(length) for line in lines).encode("ascii", "replace")
    used = np.frombuffer(padded, np.uint8).reshape(len(lines), length) != ord(" ")
    edges = np.flatnonzero(np.diff(used.any(axis=0), prepend=False, append=False)).reshape(-1, 2)
    gaps, wide = (edges[:-1, 1] + edges[1:, 0]) // 2, edges[1:, 0] - edges[:-1, 1] > 1
    # A name with values under it starts a left-aligned column, or ends a right-aligned one.
    named = np.array([used[0, a:b].any() and used[1:, a:b].any() for a, b in edges], bool)
    ways = [wide, wide | (named[1:] & named[:-1])] if wide.any() else [named[1:], named[:-1]]
    return [tuple(gaps[marks].tolist()) for marks in ways]


def _cut_at(cuts: Sequence[int], text: str) -> str:
    """Put GAP at the cuts. A line that breaks the alignment stays whole."""
    spans, lines = list(pairwise([0, *cuts, None])), text.split("\n")
    for index, line in enumerate(lines):
        if line and not "".join(line[cut : cut + 1] for cut in cuts).strip():
            lines[index] = GAP.join(line[start:end] for start, end in spans)
    return "\n".join(lines)
