"""Finds where a table starts: its first long run of like rows, and the names above that."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import compress, islice, pairwise, takewhile

from ..names import fold
from ..values.amounts import UNIT
from ..values.kinds import WORD
from ..values.words import number_in
from .rows import COMMENT, GAP, Row, RowShape
from .source import Source

_LONG_RUN = 8  # rows
_TEXT_ROWS = 56  # further rows to examine when no column holds numbers or dates
_UNITS = rf"""(?x) [(\[].*[)\]] | \S{{0,4}}[/%°²³^]\S{{0,4}} | {UNIT} | [AKJNLh]
    | TS | RN | \d+[sdn] | \d{{4}}\ ?=\ ?100 | in\ \S+
    | (?i: hr | [mu]?secs? | rpm | nm | lbf | kph | [lg]pm | deg\ ?[cf]? | rad | ft | in | years
         | days | hours | minutes | seconds | volts? | amps? | grams | met(re|er)s
         | degrees | percent | celsius | avg | smp | tot
         | int | float | string | hh:mm.* | [ymd]{{2,4}}[-/.][ymd].* )"""
_JOINING_WORD = r"\s(the|of|and|for|with|by|at|(from|in|on)(?!.*\b(to|out|off)\b))\s"
_TITLE_SIGNS = (  # a header may show one, so it takes two
    r"(?i) (data|results|readings|measurements|table|log|report)\W*\d*$",
    r"(?i) (report|overview)\W*\d*$|, (19|20)\d\d$",
    r": .*[^:]$|^[^.]*\w{4}\.$",
    r"^[^ ,]+( [^A-Z\d ,]{2,})+$",
)


def find_start(
    rows: Iterator[Row],
    shape: RowShape,
    source: Source,
    told: bool | None,
    names: Collection[str],
    categories: Collection[str],
) -> tuple[list[Row], Row | None, int]:
    """The rows above the data, the header among them, and the line on which the data start.

    `told` is the `header` option. `names` and `categories` are a model's, in folded form.
    """
    top, run = _top_rows(rows, shape)
    if not top:
        raise source.error("there is no table in it.")
    known = [at for at, row in enumerate(top) if names and {*names} <= {*map(fold, row.names)}]
    index = None if told is False else known[0] if known else _best_header(top[: run + 1], shape)
    if index is None:
        index = _after_settings(top, _first_data_row(top, run, shape), shape)
        if not (_is_header(top[index:], shape, categories, source) if told is None else told):
            return top[:index], None, top[index].line
    end = index + 1
    if told is None and not known and top[end:] and _is_title(top[index:], shape, source):
        return top[:end], None, top[end].line
    while end < len(top) and (top[end].is_rule or _are_units(top[end], shape, end > index + 1)):
        end += 1
    end = _after_settings(top, end, shape)
    return top[:end], top[index], top[end - 1].next_line


def _after_settings(top: list[Row], start: int, shape: RowShape) -> int:
    """The index after settings such as "Gain,4" and "Rate,100". A single one may be a typo."""
    rows = takewhile(lambda row: row.kinds[0] == WORD and row.filled <= 2, top[start:-1])
    keys = [row.cells[0] for row in rows]
    settings = shape.typed[0] and len({key for key in keys if key[:2].isalpha()}) > 1
    return start + len(keys) * settings


def _top_rows(rows: Iterator[Row], shape: RowShape) -> tuple[list[Row], int]:
    """The rows up to a little after the first long run of data, and the longest run's index."""
    top: list[Row] = []
    length, best = 0, (0, 0)
    for row in rows:
        top.append(row)
        full = shape.count(row)[0] >= 0.6 * shape.usual_values
        is_data = shape.is_regular(row) and full and not COMMENT.match(row.text)
        length = length + 1 if is_data else 0
        best = max(best, (length, length - len(top)))
        if length == _LONG_RUN:
            break
    top += islice(rows, _LONG_RUN if any(shape.typed) else _TEXT_ROWS)
    return top, -best[1] if best[0] else len(top) - 1


def _best_header(rows: list[Row], shape: RowShape) -> int | None:
    """The index of the likeliest header, among the rows with words in the columns of values."""
    best, under = None, -1
    best_rank: tuple[bool, ...] = ()
    for index, (row, below) in enumerate(pairwise(rows)):
        names, filled = row.names, list(filter(None, row.names))
        values, words = shape.count(row)
        wide = len(names) >= shape.filled
        if wide and not any(names[shape.width :]):
            if words <= values or 2 * len(filled) < shape.filled or row.filled == 1 < shape.filled:
                continue
        else:  # too few names or too many, unless it is a title
            prose = shape.separator in (" ", GAP) or bool(re.search("^#|[,;|] ", row.text))
            prose = prose and not (len(names) == shape.filled - 1 and shape.has_row_names)
            setting = index > 0 and len(filled) == rows[index - 1].filled == 2 < shape.filled
            if (
                prose
                or setting
                or len(filled) < 2
                or "v" in row.kinds
                or not (wide or shape.fits(below))
            ):
                continue
        follows, under = row.line == under, row.next_line
        rank = (
            wide,
            not (follows and _are_units(row, shape)) and not row.is_rule,
            all(compress(names[1:], shape.typed[1:])),
            not values,
            2 * len(set(filled)) > len(filled),
            words > 1 or not (index and shape.count(rows[index - 1]) == (1, 0)),  # or it is a typo
            not COMMENT.match(row.text),
        )
        # A tie goes to the later row, unless its only word may be a typo in the first data row.
        if rank > best_rank or (rank == best_rank and (words > 1 or not follows)):
            best, best_rank = row.cells, rank
    return next((index for index, row in enumerate(rows) if row.cells == best), None)


def _first_data_row(top: list[Row], run: int, shape: RowShape) -> int:
    """The first row of the table's width that is no comment or setting, nor a padded title."""
    for index, row in enumerate(top[: run if any(shape.typed) else run + 3]):
        values, words = shape.count(row)
        lone = row.filled == 1 < shape.filled and row.kinds[0] == WORD
        sparse = lone or (not any(shape.typed) and 2 * sum(map(bool, row.cells)) <= shape.filled)
        title = sparse and all(row.cells[0] != other.cells[0] for other in top[index + 1 :])
        setting = words > values or (words and not all(map(shape.fits, top[index:run])))
        if shape.fits(row) and not (title or setting or COMMENT.match(row.text)):
            return index
    return run


def _is_header(
    rows: list[Row], shape: RowShape, categories: Collection[str], source: Source
) -> bool:
    """Whether a row that could be data names the columns: with years, say, or above text."""
    first, below = rows[0], [row.cells for row in rows[1:] if len(row.cells) == shape.width]
    columns = list(zip(*below, strict=True)) or [()] * shape.width
    if first.cells == ["", *map(str, range(shape.width - 1))] and columns[0][:2] == ("0", "1"):
        return True  # as pandas writes a frame with no names
    forms, numbers = Counter(map(_code_form, first.cells)), []
    for cell, kind, column, typed in zip(
        first.cells, first.kinds, columns, shape.typed, strict=False
    ):
        if kind == WORD and (fold(cell) in categories or fold(cell) in map(fold, column)):
            return False
        if kind == WORD and (form := _code_form(cell)):
            numbered = "0" in form and cell[0].isalpha() and forms[form] > 1  # player1, player2
            if not numbered and 2 * [*map(_code_form, column)].count(form) > max(len(column), 3):
                return False
        numbers += [(cell, column)] * (typed and kind == "v")
    words = shape.count(first)[1]
    if not numbers or not below:
        return not numbers and WORD in first.kinds and bool(words or not any(shape.typed))
    counts_up = _count_up([cell for cell, _ in numbers], evenly=not words)
    unlike = counts_up and 2 * sum(_is_unlike(*each) for each in numbers) > len(numbers)
    # Measurements may also begin with whole numbers, so it takes many unlike rows to be sure.
    if counts_up and (words or (unlike and len(below) >= _LONG_RUN)):
        return True
    if words or unlike:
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
    if len(numbers := _numbers(cells)) < len(cells):
        return False
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if all(n.is_integer() and 1900 <= n <= 2100 for n in numbers):
        return 0 not in steps and (bool(steps) or not evenly)
    if len(numbers) >= 12:  # so many measurements are unlikely to be in order by chance
        return min(steps) > 0 or max(steps) < 0
    return len(numbers) >= 3 and len(steps) == 1 and min(steps) > 0


def _is_unlike(cell: str, column: Sequence[str]) -> bool:
    """Whether a number is unlike those below it: far off, or whole among fractions."""
    if len(numbers := _numbers(column)) < 3:
        return False
    low, high = min(numbers), max(numbers)
    fractions = sum(not each.lstrip("-").isdigit() for each in column)
    near = 2 * low - high <= _numbers([cell])[0] <= 2 * high - low
    return not near or (cell.isdigit() and fractions > 0.7 * len(column))


def _are_units(row: Row, shape: RowShape, after_units: bool = False) -> bool:
    cells = list(filter(None, compress(row.cells, shape.typed)))[:30]
    values, words = shape.count(row)
    units = sum(bool(re.fullmatch(_UNITS, cell)) for cell in cells)
    return words > values and (3 * units > len(cells) or (after_units and words > 1))


def _is_title(rows: list[Row], shape: RowShape, source: Source) -> bool:
    """Whether the supposed header is a title with as many words as there are columns."""
    row, below, *others = rows
    line = row.text.replace(GAP, "").strip().removeprefix("# ")
    spaced = shape.separator in (" ", GAP) and shape.width > 1 and not re.search(r'  |\t|"', line)
    commas = line.count(",") == line.count(", ") > 0 and ", " not in below.text
    if not (spaced or commas) or not line[:1].isupper() or re.search(r"[_(\[]", line):
        return False
    if spaced and re.search(_JOINING_WORD, line) and any(shape.typed):
        return True
    # In a table of text, a second row whose words never come again may be the real header.
    words = Counter(cell for other in others for cell in other.cells)
    second = words.keys().isdisjoint(below.cells) and min(words.values(), default=0) > 1
    set_apart = below.line > row.next_line and all(o.line == below.next_line for o in others[:1])
    signs = sum(bool(re.search(sign, line)) for sign in _TITLE_SIGNS) + set_apart
    if signs > 1 or (second and not any(shape.typed)):
        spell = source.options.spell
        choices = f"{spell('header', True)} or {spell('skip_lines', row.line)}"
        problem = f"{row.excerpt} could be the header, or a title above the table. Pass {choices}."
        raise source.error(problem, row.line)
    return False
