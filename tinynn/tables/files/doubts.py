"""Settles whether a doubtful first row is a header, data or a title, or else asks the user."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, pairwise

from ..names import fold
from ..values.kinds import LIMIT, WORD, kinds_of
from ..values.words import number_in
from .file_table import Vocabulary
from .rows import GAP, VALUE, Row, RowShape
from .source import Source

LONG_RUN = 8  # so many like rows are surely a table

_JOINING_WORD = r"\s(the|of|and|for|with|by|at|(from|in|on)(?!.*\b(to|out|off)\b))\s"
_TITLE_SIGNS = (  # a header may show one, so it takes two
    r"(?i) (data|results|readings|measurements|table|log|report)\W*\d*$",
    r"(?i) (report|overview)\W*\d*$|, (19|20)\d\d$",
    r": .*[^:]$|^[^.]*\w{4}\.$",
    r"^[^ ,]+( [^A-Z\d ,]{2,})+$",
)


def is_header(rows: list[Row], shape: RowShape, known: Vocabulary, source: Source) -> bool:
    """Return whether a first row that could be data names the columns: with years, say."""
    first = rows[0]
    below = [row.cells for row in rows[1:] if len(row.cells) == shape.width]
    columns: list[Sequence[str]] = list(zip(*below, strict=True)) or [()] * shape.width
    numbered_names = ["", *map(str, range(shape.width - 1))]
    if first.cells == numbered_names and columns[0][:2] == ("0", "1"):
        return True  # as pandas writes a frame with no names
    if _has_a_word_like_data(first, columns, known):
        return False
    if _names_ranges(first, columns) or _is_above_an_index(first, columns, shape):
        return True

    words = shape.count(first).words
    cells = zip(first.cells, first.kinds, columns, shape.typed, strict=False)
    numbers = [(cell, column) for cell, kind, column, typed in cells if typed and kind == VALUE]
    if not numbers:
        return WORD in first.kinds and (words > 0 or not any(shape.typed))
    if not below:
        return False
    counts_up = _count_up([cell for cell, _ in numbers], beside_words=words > 0)
    if counts_up and words:
        return True
    unlike_below = sum(_is_unlike(cell, column) for cell, column in numbers)
    stands_out = counts_up and 2 * unlike_below > len(numbers)
    # Measurements may also begin with whole numbers, so it takes many unlike rows to be sure.
    if stands_out and len(below) >= LONG_RUN:
        return True
    if words or stands_out:
        raise header_or_data(first, source)
    return False


def header_or_data(row: Row, source: Source, why: str = "") -> ValueError:
    """Return the error that asks whether a row is a header."""
    spell = source.options.spell
    choices = f"{spell('header', True)} or {spell('header', False)}"
    problem = f"{row.excerpt} could be a header or a row of data{why}. Pass {choices}."
    return source.error(problem, row.line)


def _has_a_word_like_data(first: Row, columns: list[Sequence[str]], known: Vocabulary) -> bool:
    """Return whether a word is a category, or an address or a code like those under it."""
    forms = Counter(_code_form(cell) for cell in first.cells)
    for cell, kind, column in zip(first.cells, first.kinds, columns, strict=False):
        if kind != WORD:
            continue
        if fold(cell) in known.categories or fold(cell) in map(fold, column):
            return True
        form = _code_form(cell)
        if form is None:
            continue
        is_numbered_name = "0" in form and cell[0].isalpha() and forms[form] > 1  # player1, player2
        alike = sum(_code_form(each) == form for each in column)
        if not is_numbered_name and 2 * alike > max(len(column), 3):
            return True
    return False


def _names_ranges(first: Row, columns: list[Sequence[str]]) -> bool:
    """Return whether the row is like "town, <18, >65", above columns that have no such limits."""
    is_limit = [kind == LIMIT for kind in kinds_of(first.cells)]
    below = [cell for column in compress(columns, is_limit) for cell in column]
    has_no_values = VALUE not in first.kinds and WORD in first.kinds
    return any(is_limit) and has_no_values and LIMIT not in kinds_of(below)


def _is_above_an_index(first: Row, columns: list[Sequence[str]], shape: RowShape) -> bool:
    """Return whether the row is words above columns of text, after an index that has no name."""
    index = columns[0]
    is_index = len(set(index)) == len(index) > 1 and all(index)
    all_words = set(first.kinds[1 : shape.filled]) == {WORD}
    return first.cells[0] == "" and is_index and all_words


def _code_form(cell: str) -> str | None:
    """Return what addresses have in common, or codes such as AB-1234, or words such as img7."""
    if address := re.search(r"\w(@)\w+\.|(://)", cell):
        return address[1] or address[2]
    shape, digits = re.subn(r"\d", "0", cell)
    if digits > 3:
        return re.sub(r"[^\W\d]", "a", shape)
    return re.sub("0+", "0", shape) if digits else None


def _numbers_among(cells: Sequence[str]) -> list[float]:
    numbers = [number_in(cell.replace(",", ".")) for cell in cells]
    return [number for number in numbers if number is not None]


def _count_up(cells: Sequence[str], beside_words: bool) -> bool:
    """Return whether the cells are like 0, 1, 2, or years, or wavelengths."""
    numbers = _numbers_among(cells)
    if len(numbers) < len(cells):
        return False
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if all(number.is_integer() and 1900 <= number <= 2100 for number in numbers):
        return 0 not in steps and (len(numbers) > 1 or beside_words)
    if len(numbers) >= 12:  # so many measurements are unlikely to be in order by chance
        return min(steps) > 0 or max(steps) < 0
    return len(numbers) >= 3 and len(steps) == 1 and min(steps) > 0


def _is_unlike(cell: str, column: Sequence[str]) -> bool:
    """Return whether a number is unlike those below it: far off, or whole among fractions."""
    numbers = _numbers_among(column)
    number = number_in(cell.replace(",", "."))
    if number is None or len(numbers) < 3:
        return False
    low, high = min(numbers), max(numbers)
    if not 2 * low - high <= number <= 2 * high - low:
        return True
    fractions = sum(not each.lstrip("-").isdigit() for each in column)
    return cell.isdigit() and fractions > 0.7 * len(column)


def is_title(rows: list[Row], shape: RowShape, source: Source) -> bool:
    """Return whether the supposed header is a title with as many words as there are columns."""
    row, below, *others = rows
    line = row.text.replace(GAP, "").strip().removeprefix("# ")
    if row.stored or not line[:1].isupper() or re.search(r"[_(\[]", line):
        return False
    split_at_spaces = shape.separator in (" ", GAP) and shape.width > 1
    has_single_spaces = split_at_spaces and not re.search(r'  |\t|"', line)
    has_prose_commas = line.count(",") == line.count(", ") > 0 and ", " not in below.text
    if not has_single_spaces and not has_prose_commas:
        return False
    if has_single_spaces and re.search(_JOINING_WORD, line) and any(shape.typed):
        return True

    signs = sum(bool(re.search(sign, line)) for sign in _TITLE_SIGNS)
    data_are_unbroken = not others or others[0].line == below.next_line
    if below.line > row.next_line and data_are_unbroken:  # an empty line sets it apart
        signs += 1
    # In a table of text, a second row whose words never come again may be the real header.
    words = Counter(cell for other in others for cell in other.cells)
    second_is_names = words.keys().isdisjoint(below.cells) and min(words.values(), default=0) > 1
    if signs > 1 or (second_is_names and not any(shape.typed)):
        spell = source.options.spell
        choices = f"{spell('header', True)} or {spell('skip_lines', row.line)}"
        problem = f"{row.excerpt} could be the header, or a title above the table. Pass {choices}."
        raise source.error(problem, row.line)
    return False


def refuse_rival_headers(rows: list[Row], index: int, shape: RowShape, source: Source) -> None:
    """Refuse a table whose likeliest header, `rows[index]`, is only one of several like rows."""
    header = rows[index]
    rivals = [header]
    for row in reversed(rows[:index]):
        if row.next_line != rivals[0].line or not _are_rivals(row, header, shape):
            break
        rivals.insert(0, row)
    # Above two columns, one more row of two words is most likely a setting such as "Mode,Fast".
    if len(rivals) == 1 or (shape.filled <= 2 and (len(rivals) == 2 or len(rivals) <= index)):
        return
    spell = source.options.spell
    lines = [row.line for row in rivals]
    first = rivals[0]
    if VALUE in header.kinds:
        advice = f"If they are settings, pass {spell('skip_lines', lines)}"
    else:
        advice = f"If the first is the header, pass {spell('skip_lines', lines[1:])}"
    raise source.error(
        f"{first.excerpt} could be the header, and so could any line up to {header.line}. "
        f"{advice}; otherwise list the lines that are not the header.",
        first.line,
    )


def refuse_setting_as_header(rows: list[Row], index: int, shape: RowShape, source: Source) -> None:
    """Refuse a header with numbers, `rows[index]`, if it is not the only line above the data."""
    header = rows[index]
    cells = zip(header.cells[1:], header.kinds[1:], strict=True)  # the first may be a time stamp
    numbers = [cell for cell, kind in cells if kind == VALUE]
    others = [row for row in rows if row is not header and not shape.is_regular(row)]
    has_preamble = any(not row.is_comment and not row.is_rule for row in others)
    if numbers and has_preamble and not _count_up(numbers, beside_words=True):
        spell = source.options.spell
        lines = [row.line for row in rows[: index + 1] if not row.is_comment or row is header]
        choices = f"{spell('header', True)} or {spell('skip_lines', lines)}"
        problem = f"{header.excerpt} could be the header, or a line of settings. Pass {choices}."
        raise source.error(problem, header.line)


def _are_rivals(row: Row, header: Row, shape: RowShape) -> bool:
    """Return whether a row above the header has the same form, and as good a claim."""
    has_prose_commas = shape.separator == "," and row.text.count(",") == row.text.count(", ")
    may_be_title = shape.separator in (" ", GAP) or (has_prose_commas and ", " not in header.text)
    if may_be_title or row.is_comment or row.is_rule or row.filled != header.filled:
        return False
    names = [cell for cell in row.cells if cell]
    return row.kinds[: row.filled] == header.kinds[: row.filled] and len(set(names)) == len(names)
