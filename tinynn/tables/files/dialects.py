"""How a file's lines part into cells: at a character, at spaces, at fixed places, or as a log.

Each likely way is tried on a sample of lines, and the one that gives the best table is taken.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ..values.amounts import UNIT
from ..values.kinds import BLANK, DATE, NUMBER, TIME, WORD, kinds_of
from .aligned import cut_at, find_cuts
from .rows import COMMENT, GAP, Row, Shape, as_row, records

_CHARACTERS = "\t;|,"  # the likeliest to be text comes last, and loses a tie
_SAMPLE_LINES, _FEWEST_LINES, _SAMPLE_CHARACTERS = 24, 6, 40_000  # for each part of the sample
_DAY = r"""\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}
    | (?:\w{3},?[ ])? (?:\d\d?[ ]\w{3} | \w{3}[ ]+\d\d?,?) [ ]\d{4}"""
# What a logger or a serial monitor puts before each line.
_STAMP = rf"""(?mx) ^[ ]*\[? ( (?: (?:{_DAY})(?:[T_]|,?[ ]+)
    | (?P<ctime>\w{{3}}[ ]\w{{3}}[ ]+\d+[ ]))?
    \d\d?:\d\d(?::\d\d(?:[.:]\d+|,\d{{3}}(?=[] ]))?)? (?:[ ]?[AP]M)? (?:Z|[-+]\d\d:?\d\d|[ ]UTC)?
    (?(ctime)(?:[ ][A-Z]+)?[ ]\d{{4}}) )
    (?: \]?[ \t]*(?:-?>|[-:](?=[ ]))[ \t]* | \][ \t]* | [ \t]+ ) (?=[^\s,;|])"""
_PAIR = rf"""(?x) ([^\W\d](?:[\w.()/%°\[\]]|[ ](?=[^\W\d]|[(\[]))*) [ ]*[:=][ \t]*
    ( [-+]?[\d.]+(?:,\d+)?(?:[eE][-+]?\d+)?(?:[ ]?(?:{UNIT}|\*[CF]))? (?![^\s,;|]) | [^\s,;|]* )
    (?:[\s,;|]+|$)"""


class Dialect(NamedTuple):
    separator: str
    rewrite: Callable[[str], str] = str  # makes lines that the separator parts, as many as before
    names: Sequence[str] = ()  # if they do not come from a header

    def rows(self, lines: Sequence[str], blanks: Collection[str] = ()) -> list[Row]:
        rows = (as_row(0, self.rewrite(line), self.separator, blanks) for line in lines)
        return [row for row in rows if any(row.cells)]


def sample_of(head: str) -> list[str]:
    """Lines from the start of the head, from all through it, and from its end."""
    lines = records(head, _CHARACTERS + " ")
    size = min(max(_SAMPLE_CHARACTERS * len(lines) // len(head), _FEWEST_LINES), _SAMPLE_LINES)
    for _ in range(2):  # the sample is small, and is enough unless it is mostly comments
        middle = lines[size // 2 : -size // 2]
        spread = middle[:: len(middle) // size + 1]
        sample = [*lines[: size // 2], *spread, *lines[size // 2 + len(middle) :]]
        kept = [line for line in sample if _holds_cells(line)]
        if 2 * len(kept) > len(sample):
            break
        lines = list(filter(_holds_cells, lines))
    return kept or [line for line in head.split("\n") if line.strip()][:size]


def _holds_cells(line: str) -> bool:
    return bool(line.strip(" \t,;|")) and not COMMENT.match(line)


def find_dialect(
    head: str, sample: list[str], separator: str | None, blanks: Collection[str]
) -> tuple[Dialect, Shape]:
    if re.search(r"(?im)^@data\s*$", head) if "@" in head else None:
        names = re.findall(r"""(?im)^\s*@attribute\s+(?:'(.+?)'|"(.+?)"|([^\s{]+))""", head)
        requote = partial(re.sub, r"(?m)(?<![^,\n ])'(.*?)'(?= *(,|$))", r'"\1"')
        choices = [Dialect(separator or ",", requote, list(map("".join, names)))]
    elif separator:
        choices = [Dialect(separator), *(_spaced(head) if separator == " " else ())]
    else:
        choices = [*_logs(sample), *(Dialect(mark) for mark in _CHARACTERS if mark in head)]
    scored = _scored(choices, sample, blanks)
    if separator or (choices and choices[0].names):
        return max(scored, key=lambda each: each[0])[1:] if scored else _one(choices[0], sample)
    if not any(score >= 3 and shape.width > 2 and d.rewrite is str for score, d, shape in scored):
        scored += _scored(list(_spaced(head)), sample, blanks)
    _, dialect, shape = max(scored, key=lambda each: each[0], default=(0, None, None))
    if dialect and shape and not _is_one_column(sample, dialect, shape):
        return dialect, shape
    return _one(Dialect(GAP), sample, blanks)


def _one(
    dialect: Dialect, sample: list[str], blanks: Collection[str] = ()
) -> tuple[Dialect, Shape]:
    return dialect, Shape(dialect.rows(sample, blanks) or [Row(0, "", [""], BLANK)])


def _scored(
    dialects: list[Dialect], sample: list[str], blanks: Collection[str]
) -> list[tuple[float, Dialect, Shape]]:
    """A good table has even rows, many values, names above them and no separators left over."""
    scored: list[tuple[float, Dialect, Shape]] = []
    for dialect in dialects:
        rows = dialect.rows(sample, blanks)
        if not rows or (shape := Shape(rows)).width < 2:
            continue
        widths = [len(row.cells) for row in rows]
        even = widths[shape.first :].count(shape.width) / (len(rows) - shape.first)
        named = bool(dialect.names) or any(
            row.kinds.count(WORD) > shape.count(row)[0]
            and row.filled in (shape.filled, shape.width)
            for row in rows[max(shape.first - 2, 0) : shape.first + (not any(shape.typed))]
        )
        words = [
            cell
            for row in shape.rows[-6:]
            for cell, kind in zip(row.cells, row.kinds, strict=True)
            if kind == WORD and f'"{cell}"'.replace('""', '"') not in row.text.replace('""', '"')
        ]
        cut = sum(
            bool(re.search(r'[\t|]|[,;]\S|^[,"]|[,;"]$|  |^[-\d.,]+ [-\d.]', word))
            for word in words
        )
        cut_share = cut / len(shape.rows[-6:]) / shape.filled
        covered = widths.count(shape.width) / len(rows)
        score = 1.5 * even + covered + shape.share + named / 2 - 1.5 * cut_share
        if scored and scored[0][1] == Dialect(" ") and shape.width < scored[0][2].width:
            score += 0.3 * (
                not any(re.search(r"  |\d [-\d]", word) for word in words)
            )  # wide gaps part the columns, and single spaces only words
        scored.append((score, dialect, shape))
    return scored


def _is_one_column(sample: list[str], dialect: Dialect, shape: Shape) -> bool:
    """Under a lone name, 1,5 and 12 kg are single values; so is 31 Jan 2024 anywhere."""
    lines = [line.strip() for line in sample]
    kinds = set(kinds_of(lines[1:] or lines)) - {BLANK}
    if kinds in ({DATE}, {TIME}):
        return dialect.separator != "," or ", " in lines[-1]
    widths = [len(row.cells) for row in dialect.rows(sample)]
    if dialect.separator == " " and not shape.share:
        return set(widths[len(widths) > 3 :]) != {shape.width}
    if kinds != {NUMBER} or widths[0] > 1 or dialect.separator not in ", ":
        return False
    return dialect.separator == "," or bool(re.search(rf"(\d|{UNIT})$", lines[-1]))


def _spaced(head: str) -> Iterator[Dialect]:
    """Runs of spaces, and the gaps that all the lines of a paragraph share."""
    if " " not in head:
        return
    yield Dialect(" ")
    if "  " in head:
        lines = [
            line for line in max(head.split("\n\n"), key=len).split("\n") if _holds_cells(line)
        ]
        wide = [index for index, line in enumerate(lines) if "  " in line] or [0]
        # Lines with no wide gap may be a title or a legend, or may belong to the table.
        spans = [(0, len(lines)), (wide[0], len(lines)), (max(wide[0] - 1, 0), wide[-1] + 1)]
        spans += [(wide[0], wide[-1] + 1)]
        for cuts in dict.fromkeys(tuple(find_cuts(lines[a:b])) for a, b in dict.fromkeys(spans)):
            if cuts:
                yield Dialect(GAP, partial(cut_at, cuts))


def _logs(sample: list[str]) -> Iterator[Dialect]:
    """Lines that begin with a time stamp, or that are pairs such as T:23.5 H:40."""
    later = sample[len(sample) // 2 :]
    if not any(":" in line or "=" in line for line in later):
        return
    stamp = re.compile(_STAMP)
    stamped = 2 * sum(bool(stamp.match(line)) for line in later) > len(later)
    found = Counter(tuple(_pairs(stamp.sub("", line))) for line in later)
    names, count = found.most_common(1)[0]
    if names and 2 * count > len(later):
        names = tuple(
            dict.fromkeys(n for each in (names, *found) if {*names} & {*each} for n in each)
        )
        yield Dialect(GAP, partial(_without_names, names, stamped), ["time"] * stamped + [*names])
    elif stamped:
        for mark in ",;\t ":
            yield Dialect(mark, partial(stamp.sub, rf'"\1"{mark}'))


def _pairs(line: str) -> dict[str, str]:
    """Each name and its value, if the line holds nothing else."""
    pairs, at, line, pattern = {}, 0, line.strip(), re.compile(_PAIR)
    while match := pattern.match(line, at):
        if match[1] in pairs:
            return {}
        pairs[match[1]], at = match[2], match.end()
    return pairs if at == len(line) and NUMBER in kinds_of(list(pairs.values())) else {}


def _without_names(names: Sequence[str], stamped: bool, text: str) -> str:
    lines, stamp = text.split("\n"), re.compile(_STAMP)
    for index, line in enumerate(lines):
        start = stamp.match(line) if stamped else None
        pairs = _pairs(line[start.end() :] if start else line)
        if pairs and pairs.keys() <= set(names):
            cells = [start[1] if start else ""] * stamped + [pairs.get(name, "") for name in names]
            lines[index] = GAP.join(cells)
    return "\n".join(lines)
