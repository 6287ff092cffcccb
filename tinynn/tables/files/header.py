"""Finds where a table starts: at its first long run of like rows, and the names above that."""

import re
from collections.abc import Collection, Iterator
from itertools import compress, islice, pairwise
from typing import NamedTuple

from ..names import fold
from ..values.amounts import UNIT
from ..values.kinds import WORD
from .doubts import LONG_RUN, is_header, is_title, refuse_rival_headers, refuse_setting_as_header
from .file_table import Vocabulary
from .rows import GAP, VALUE, Row, RowShape
from .source import Source

_TEXT_ROWS = 56  # further rows to examine when no column holds numbers or dates
_UNITS = rf"""(?x) [(\[].*[)\]] | \S{{0,4}}[/%°²³^]\S{{0,4}} | {UNIT} | [AKJNLh]
    | TS | RN | \d+[sdn] | \d{{4}}\ ?=\ ?100 | in\ \S+
    | (?i: hr | [mu]?secs? | rpm | nm | lbf | kph | [lg]pm | deg\ ?[cf]? | rad | ft | in | years
         | days | hours | minutes | seconds | volts? | amps? | grams | met(re|er)s
         | degrees | percent | celsius | avg | smp | tot
         | int | float | string | hh:mm.* | [ymd]{{2,4}}[-/.][ymd].* )"""


class TableStart(NamedTuple):
    """Says where a table starts."""

    above: list[Row]  # the rows before the data
    header: Row | None  # one of those
    line: int  # on which the data start


class _Rank(NamedTuple):
    """Ranks a row as a header. An earlier field outweighs all the later ones."""

    has_enough_names: bool
    is_no_units_or_rule: bool
    names_all_columns_of_values: bool
    has_no_values: bool
    names_mostly_differ: bool
    is_no_typo: bool
    is_no_comment: bool


def find_start(
    rows: Iterator[Row], shape: RowShape, source: Source, told: bool | None, known: Vocabulary
) -> TableStart:
    """Find the header and the first row of data. `told` says whether there is a header."""
    top, run = _top_rows(rows, shape)
    if not top:
        raise source.error("there is no table in it.")
    with_known_names = _row_with_names(top, known.names)
    if told is False:
        index = None
    elif with_known_names is not None:
        index = with_known_names
    else:
        index = _best_header(top[: run + 1], shape)
        if index is not None and not _are_units(top[index], shape):
            refuse_rival_headers(top[: run + 1], index, shape, source)
            if told is None:
                refuse_setting_as_header(top[:run], index, shape, source)

    if index is None:
        index = _after_settings(top, _first_data_row(top, run, shape), shape)
        has_header = is_header(top[index:], shape, known, source) if told is None else told
        if not has_header:
            return TableStart(top[:index], None, top[index].line)
    end = index + 1
    may_be_title = told is None and with_known_names is None and end < len(top)
    if may_be_title and is_title(top[index:], shape, source):
        return TableStart(top[:end], None, top[end].line)
    while end < len(top):
        after_units = end > index + 1
        if not top[end].is_rule and not _are_units(top[end], shape, after_units):
            break
        end += 1
    end = _after_settings(top, end, shape)
    return TableStart(top[:end], top[index], top[end - 1].next_line)


def _top_rows(rows: Iterator[Row], shape: RowShape) -> tuple[list[Row], int]:
    """Return the rows to a little past the first long run of data, and where the longest starts."""
    top: list[Row] = []
    length = longest = 0
    longest_start = None
    for row in rows:
        top.append(row)
        is_full = shape.count(row).values >= 0.6 * shape.usual_values
        is_data = shape.is_regular(row) and is_full and not row.is_comment
        length = length + 1 if is_data else 0
        if length > longest:
            longest, longest_start = length, len(top) - length
        if length == LONG_RUN:
            break
    top += islice(rows, LONG_RUN if any(shape.typed) else _TEXT_ROWS)
    return top, len(top) - 1 if longest_start is None else longest_start


def _row_with_names(rows: list[Row], names: Collection[str]) -> int | None:
    """Return the index of the first row that has all of a model's names."""
    if names:
        for index, row in enumerate(rows):
            if {fold(name) for name in row.names}.issuperset(names):
                return index
    return None


def _best_header(rows: list[Row], shape: RowShape) -> int | None:
    """Return the index of the likeliest header, among rows with words in the columns of values."""
    best: Row | None = None
    best_rank: _Rank | None = None
    line_after_candidate = -1
    for index, (row, below) in enumerate(pairwise(rows)):
        above = rows[index - 1] if index else None
        if not _could_be_header(row, above, below, shape):
            continue
        follows_candidate = row.line == line_after_candidate
        line_after_candidate = row.next_line
        names = [name for name in row.names if name]
        values, words = shape.count(row)
        follows_one_value = above is not None and shape.count(above) == (1, 0)
        rank = _Rank(
            has_enough_names=len(row.names) >= shape.filled,
            is_no_units_or_rule=not (row.is_rule or (follows_candidate and _are_units(row, shape))),
            names_all_columns_of_values=all(compress(row.names[1:], shape.typed[1:])),
            has_no_values=values == 0,
            names_mostly_differ=2 * len(set(names)) > len(names),
            is_no_typo=words > 1 or not follows_one_value,
            is_no_comment=not row.is_comment,
        )
        # A tie goes to the later row, unless its only word may be a typo in the first data row.
        wins_a_tie = words > 1 or not follows_candidate
        if best_rank is None or rank > best_rank or (rank == best_rank and wins_a_tie):
            best, best_rank = row, rank
    if best is None:
        return None
    # A header may be printed twice.
    return next(index for index, row in enumerate(rows) if row.cells == best.cells)


def _could_be_header(row: Row, above: Row | None, below: Row, shape: RowShape) -> bool:
    names = row.names
    filled = sum(bool(name) for name in names)
    has_enough_names = len(names) >= shape.filled
    if has_enough_names and not any(names[shape.width :]):
        values, words = shape.count(row)
        is_lone_cell = row.filled == 1 and shape.filled > 1
        return words > values and 2 * filled >= shape.filled and not is_lone_cell
    # The row has too few names or too many, unless it is a title or a setting.
    is_prose = shape.separator in (" ", GAP) or bool(re.search("^#|[,;|] ", row.text))
    lacks_name_for_row_names = len(names) == shape.filled - 1 and shape.has_row_names
    is_setting = above is not None and filled == above.filled == 2 and shape.filled > 2
    if (is_prose and not lacks_name_for_row_names) or is_setting:
        return False
    return filled >= 2 and VALUE not in row.kinds and (has_enough_names or shape.fits(below))


def _first_data_row(top: list[Row], run: int, shape: RowShape) -> int:
    """Return the first row of the table's width that is no comment, setting or padded title."""
    all_text = not any(shape.typed)
    for index, row in enumerate(top[: run + 3 if all_text else run]):
        is_lone_word = row.filled == 1 and shape.filled > 1 and row.kinds[0] == WORD
        is_half_empty = all_text and 2 * sum(bool(cell) for cell in row.cells) <= shape.filled
        is_padded_title = (is_lone_word or is_half_empty) and all(
            row.cells[0] != later.cells[0] for later in top[index + 1 :]
        )
        values, words = shape.count(row)
        is_setting = words > values or (words > 0 and not all(map(shape.fits, top[index:run])))
        if shape.fits(row) and not (is_padded_title or is_setting or row.is_comment):
            return index
    return run


def _after_settings(top: list[Row], start: int, shape: RowShape) -> int:
    """Return the index after settings such as "Gain,4" and "Rate,100". A lone one may be a typo."""
    keys = []
    for row in top[start:-1]:
        if row.kinds[0] != WORD or row.filled > 2:
            break
        keys.append(row.cells[0])
    different_words = {key for key in keys if key[:2].isalpha()}
    if shape.typed[0] and len(different_words) > 1:
        return start + len(keys)
    return start


def _are_units(row: Row, shape: RowShape, after_units: bool = False) -> bool:
    """Return whether a row has units in the columns of values, or more words below such a row."""
    cells = [cell for cell in compress(row.cells, shape.typed) if cell][:30]
    units = sum(bool(re.fullmatch(_UNITS, cell)) for cell in cells)
    values, words = shape.count(row)
    return words > values and (3 * units > len(cells) or (after_units and words > 1))
