"""Finds where a table starts: its first long run of like rows, and the names above that."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import compress, islice, pairwise
from typing import NamedTuple

from ..names import fold
from ..values.amounts import UNIT
from ..values.kinds import BLANK, WORD
from ..values.words import number_in
from .rows import COMMENT, GAP, Row, Shape
from .source import Source

_LONG_RUN = 8  # rows
_TEXT_ROWS = 56  # more that are looked at in a table of text alone
_UNITS = rf"""(?x) [(\[].*[)\]] | \S{{0,4}}[/%°²³^]\S{{0,4}} | {UNIT} | [AKJNLh] | TS | RN
    | (?i: hr | secs? | deg\ ?[cf]? | rad | ft | in | years | days | hours | minutes | seconds
         | volts? | amps?
         | grams | met(re|er)s | degrees | percent | celsius | units? | avg | smp | tot
         | int | float | string | continuous | discrete | hh:mm.* | [ymd]{{2,4}}[-/.][ymd].* )"""
_JOINING_WORD = r"\s(the|of|and|for|with|by|at|(from|in|on)(?!.*\b(to|out|off)\b))\s"


class Start(NamedTuple):
    above: list[Row]  # the rows that are skipped
    header: Row | None
    units: list[Row]  # between the header and the data
    line: int  # of the first row that may be data


def find_start(
    rows: Iterator[Row],
    shape: Shape,
    separator: str,
    source: Source,
    names: Collection[str],
    categories: Collection[str],
) -> Start:
    """`names` and `categories` are those that a model knows, folded."""
    told = source.options.header
    top, run = _top_rows(rows, shape)
    index = None
    if names and told is not False:
        named = (i for i, row in enumerate(top) if {*names} <= {*map(fold, names_in(row))})
        index = next(named, None)
    if index is None and told is not False:
        index = _names_above(top[:run], shape)
    is_header = index is not None
    if index is None:
        index = _first_data_row(top, run, shape)
        is_header = told if told is not None else _is_header(top[index:], shape, categories, source)
    doubted = is_header and told is None and not names and index + 1 < len(top)
    if doubted and _is_title(top[index:], shape, separator, source):
        index, is_header = index + 1, False
    if not is_header:
        return Start(top[:index], None, [], top[index].line)
    end = index + 1
    while end < len(top) and (
        _is_rule(top[end]) or _are_units(top[end], shape, after_units=end > index + 1)
    ):
        end += 1
    last = top[end - 1]
    units = [row for row in top[index + 1 : end] if not _is_rule(row)]
    return Start(top[:index], top[index], units, last.line + last.text.count("\n") + 1)


def names_in(row: Row) -> list[str]:
    """A row's cells without the "# " that numpy.savetxt puts before a header."""
    if row.cells[0] == "#" and re.match(r"#\s", row.text) and "\t" not in row.text[:2]:
        return row.cells[1:] or [""]
    return [row.cells[0].removeprefix("# "), *row.cells[1:]]


def _top_rows(rows: Iterator[Row], shape: Shape) -> tuple[list[Row], int]:
    """The rows to the end of the first long run of data, and where the longest run starts."""
    top: list[Row] = []
    length, best = 0, (0, 0)
    for row in rows:
        top.append(row)
        values, words = shape.count(row)
        full = values >= 0.6 * shape.usual_values and (values or not any(shape.typed))
        solid = shape.fits(row) and full and not words and not COMMENT.match(row.text)
        length = length + 1 if solid else 0
        best = max(best, (length, length - len(top)))
        if length == _LONG_RUN:
            break
    top += islice(rows, _LONG_RUN if any(shape.typed) else _TEXT_ROWS)
    return top, -best[1] if best[0] else len(top) - 1


def _names_above(rows: list[Row], shape: Shape) -> int | None:
    """The row most like a header, among those with words above the values."""
    best, last_line = None, -1
    best_merit: tuple[bool, ...] = ()
    for index, row in enumerate(rows):
        names = names_in(row)
        shift = int(len(names) == shape.filled - 1 > 0 and len(names) > 1)  # R's row names
        marked = len(row.cells) - len(names)
        values, words = shape.count(row._replace(kinds=row.kinds[marked:]), shift)
        filled = list(filter(None, names))
        wide = len(names) + shift >= shape.filled and row.filled - marked <= shape.width
        sparse = 2 * len(filled) < shape.filled or row.filled == 1 < shape.filled
        if not wide or words <= values or sparse:
            continue
        under, last_line = row.line == last_line + 1, row.line + row.text.count("\n")
        after_data = (
            index > 0 and shape.fits(rows[index - 1]) and not shape.count(rows[index - 1])[1]
        )
        merit = (
            not shift,
            not (under and _are_units(row, shape)) and not _is_rule(row),
            all(compress(names[1:], shape.typed[1:])) and len(filled) > (shape.filled > 1),
            not values,
            len(set(filled)) > len(filled) // 2,
            words > 1 or not (after_data and "v" in rows[index - 1].kinds),  # else it is a typo
            not COMMENT.match(row.text),
        )
        # The later of two is the nearer to the data, but one word there may be a typo.
        if merit > best_merit or (merit == best_merit and (words > 1 or not under)):
            best, best_merit = index, merit
    if best is None:
        return None
    return next(index for index, row in enumerate(rows) if row.cells == rows[best].cells)


def _first_data_row(top: list[Row], run: int, shape: Shape) -> int:
    """The first row of the table's width that is not a comment, nor a title with empty cells."""
    for index, row in enumerate(top[:run] if any(shape.typed) else top):
        values, words = shape.count(row)
        lone = row.filled == 1 < shape.filled and row.kinds[0] == WORD
        if any(shape.typed):
            sparse = lone or words > values or bool(COMMENT.match(row.text))
        else:
            sparse = 2 * sum(map(bool, row.cells)) <= shape.filled and index < run + 2
            sparse = sparse and not any(
                row.cells[0] == other.cells[0] for other in top[index + 1 :]
            )
        if shape.fits(row) and not sparse:
            return index
    return run


def _is_header(rows: list[Row], shape: Shape, categories: Collection[str], source: Source) -> bool:
    """Whether a row that could be data names the columns: with years, say, or above text."""
    first, below = rows[0], [row for row in rows[1:] if len(row.cells) == shape.width]
    cells, (values, words) = names_in(first), shape.count(first)
    if any(fold(cell) in categories for cell in compress(cells, map(WORD.__eq__, first.kinds))):
        return False
    if not below:
        return WORD in first.kinds and "v" not in first.kinds
    columns = list(zip(*(row.cells for row in below), strict=True))
    forms = Counter(map(_code_form, cells))
    for cell, column, kind, typed in zip(cells, columns, first.kinds, shape.typed, strict=False):
        form = _code_form(cell) if kind == WORD and not typed else None
        if kind == WORD and not typed and fold(cell) in map(fold, column):
            return False
        # Names may be numbered alike, as player1 and player2 are.
        numbered = form and "0" in form and cell[0].isalpha() and forms[form] > 1
        if (
            form
            and not numbered
            and 2 * [*map(_code_form, column)].count(form) > max(len(column), 3)
        ):
            return False
    if not values:
        return bool(words) or (WORD in first.kinds and not any(shape.typed))
    valued = [typed and kind == "v" for typed, kind in zip(shape.typed, first.kinds, strict=False)]
    heads = [*compress(cells, valued)]
    if _count_up(heads, evenly=not words):
        if words or 2 * sum(map(_stands_apart, heads, compress(columns, valued))) > len(heads):
            if words or len(below) >= _LONG_RUN:  # zeros, then fractions, is how many a log begins
                return True
            raise header_or_data(first, source)
    elif words:
        raise header_or_data(first, source)
    return False


def header_or_data(row: Row, source: Source, why: str = "") -> ValueError:
    choices = " or ".join(source.options.spell("header", told) for told in (True, False))
    problem = f"{row.excerpt} could be a header or a row of data{why}. Pass {choices}."
    return source.error(problem, row.line)


def _code_form(cell: str) -> str | None:
    """What addresses have in common, or codes such as AB-1234, or numbered words such as img7."""
    if address := re.search(r"\w(@)\w+\.|(://)", cell):
        return address[1] or address[2]
    shape, digits = re.subn(r"\d", "0", cell)
    if digits > 3:
        return re.sub(r"[^\W\d]", "a", shape)
    return re.sub("0+", "0", shape) if digits else None


def _numbers(cells: Sequence[str]) -> list[float]:
    return [n for cell in cells if (n := number_in(cell.replace(",", "."))) is not None]


def _count_up(cells: Sequence[str], evenly: bool) -> bool:
    """Whether they are like 0, 1, 2, or years, or wavelengths."""
    numbers = _numbers(cells)
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(numbers) < len(cells):
        return False
    if all(n.is_integer() and 1900 <= n <= 2100 for n in numbers):
        return 0 not in steps and (bool(steps) or not evenly)
    if len(numbers) >= 12:  # no row of measurements keeps rising, and stands apart, by chance
        return min(steps) > 0 or max(steps) < 0
    return len(numbers) >= 3 and len(steps) == 1 and min(steps) > 0


def _stands_apart(cell: str, column: Sequence[str]) -> bool:
    """Whether a number is unlike those below it: far off, or whole among fractions."""
    numbers = _numbers(column)
    if len(numbers) < 3:
        return False
    fractions = sum(not each.lstrip("-").isdigit() for each in column)
    near = 2 * min(numbers) - max(numbers) <= _numbers([cell])[0] <= 2 * max(numbers) - min(numbers)
    return not near or (cell.isdigit() and fractions > 0.7 * len(column))


def _is_rule(row: Row) -> bool:
    """A line of dashes under the header, as in Markdown and a database's output."""
    return bool(re.fullmatch(r"[-=+:]*", "".join(row.cells))) and len(max(row.cells, key=len)) > 1


def _are_units(row: Row, shape: Shape, after_units: bool = False) -> bool:
    cells = list(filter(None, compress(row.cells, shape.typed)))
    values, words = shape.count(row)
    units = sum(bool(re.fullmatch(_UNITS, cell)) for cell in cells[:30])
    return words > values and (3 * units > min(len(cells), 30) or (after_units and words > 1))


def _is_title(rows: list[Row], shape: Shape, separator: str, source: Source) -> bool:
    """Whether a seeming header is a phrase that has as many words as there are columns."""
    row, below = rows[0], rows[1]
    line = row.text.replace(GAP, "").strip().removeprefix("# ")
    if separator == ",":
        prose = line.count(",") == line.count(", ") > 0 and ", " not in below.text
    else:
        prose = separator in (" ", GAP) and shape.width > 1 and not re.search(r'  |\t|"', line)
    if not prose or not line[:1].isupper() or re.search(r"[_(\[]", line):
        return False
    if separator != "," and re.search(_JOINING_WORD, line) and any(shape.typed):
        return True
    # In a table of text, a second row whose words never come again may be the real header.
    others = Counter(cell for other in rows[2:] for cell in other.cells)
    second = others.keys().isdisjoint(below.cells) and min(others.values(), default=0) > 1
    signs = [
        2 * (second and not any(shape.typed) and BLANK not in below.kinds),
        below.line > row.line + 1 and rows[min(2, len(rows) - 1)].line <= below.line + 1,
        bool(re.search(r"(?i) (data|results|readings|measurements|table|log|report)\W*\d*$", line)),
        bool(re.search(r"(?i) (report|dataset|overview)\W*\d*$", line)) and shape.typed[-1],
        bool(re.search(r": .*[^:]$|^[^.]*\w{4}\.$", line)),
        bool(re.search(r", (19|20)\d\d$" if separator == "," else r"^\S+( [^A-Z\d ]{2,})+$", line)),
        separator == "," and bool(re.search(r"(?i)(data|results), \d+$", line)),
    ]
    if sum(signs) > 1:
        spell = source.options.spell
        raise source.error(
            f"{row.excerpt} could be the header, or a title above the table. Pass "
            f"{spell('header', True)} or {spell('skip_lines', row.line)}.",
            row.line,
        )
    return False
