"""Chooses a workbook's sheet, and finds the table in it. The cells keep their types throughout."""

import datetime
from collections import Counter
from collections.abc import Iterator
from operator import index
from typing import Any

import numpy as np

from ..cells import Cells, spell
from ..containers import from_objects
from ..names import fold, listed
from ..values.kinds import DATE, NUMBER, SPREADSHEET_ERRORS, TIME, WORD, kinds_of
from .doubts import LONG_RUN
from .file_table import Scanned, Vocabulary, as_file_cells
from .layout import Layout
from .rows import SAMPLE_ROWS, VALUE, Row, RowShape, row_kinds, spread_sample
from .source import Source
from .totals import Subtotals
from .workbook import Uncalculated, Workbook, Worksheet

_SEPARATOR = "\t"  # between the cells in a row's text
_WIDEST_GAP = 64  # empty columns that still count as columns
_MOST_CELLS = 10**7  # in a sheet, empty ones included, unless a fair share of them is filled
_TOP_ROWS = 200  # that show whether a sheet has a table


class SheetTable(Layout):
    """Reads a sheet, whose rows count as lines."""

    def __init__(self, source: Source, known: Vocabulary | None) -> None:
        super().__init__(source, known)
        self._sheet = _choose_sheet(Workbook(source), source, self._known)
        for line in self._sheet.rows.keys() & source.options.skip_lines:
            del self._sheet.rows[line]
        if not self._sheet.rows:
            raise source.error("there is no table in it.")
        self._columns = self._used_columns()  # the sheet's number for the column at each place
        self._place_of = {column: place for place, column in enumerate(self._columns)}
        rows = [self._as_row(line) for line in sorted(self._sheet.rows)]
        sample = spread_sample([row for row in rows if not row.is_comment] or rows, SAMPLE_ROWS)
        first_line = self._find_table(iter(rows), RowShape(sample, _SEPARATOR))
        self._rows = [row for row in rows if row.line >= first_line]
        if self._rows:
            self._empty_rows = self._rows[-1].next_line - first_line - len(self._rows)

    def _used_columns(self) -> list[int]:
        """Return the columns up to the last that has a cell, without long runs of empty ones."""
        rows = self._sheet.rows.values()
        columns: list[int] = []
        last = 0
        for column in sorted(set().union(*rows)):
            columns += range(last + 1, column + 1) if column - last <= _WIDEST_GAP else [column]
            last = column
        filled = sum(len(row) for row in rows)
        if len(rows) * len(columns) > max(_MOST_CELLS, 100 * filled):
            raise self.source.error(
                f"its {filled:,} cells are scattered over {len(rows):,} rows and "
                f"{len(columns):,} columns, and make no table."
            )
        return columns

    def _as_row(self, line: int) -> Row:
        """Describe a row for the search for the table. Its cells are not read from this text."""
        values = self._sheet.rows[line]
        cells = [""] * len(self._columns)
        words = cells.copy()
        for column, value in values.items():
            place = self._place_of[column]
            cells[place] = " ".join(spell(value).split())
            # Whatever has a type stands where values do, and so does a formula's error.
            is_text = isinstance(value, str | bool) and value not in SPREADSHEET_ERRORS
            words[place] = cells[place] if is_text else "0"
        text = _SEPARATOR.join(cells).replace('"', "'")
        return Row(line, text, cells, row_kinds(words, self.blanks), stored=True)

    def blocks(self) -> Iterator[list[int]]:
        """Yield the lines of all the rows of data, as one block."""

        def text_above(row: Row) -> str:
            return "".join(each.text + "\n" for each in self._rows if each.line < row.line)

        footer = self._footer_line(reversed(self._rows), text_above)
        subtotals = Subtotals(self.shape, self._known.categories)
        headings = self._heading_lines()
        lines: list[int] = []
        for row in self._rows:
            if row.line in headings or (footer and row.line >= footer):
                self.skip(row)
            elif self._is_subtotal(row, subtotals):
                self._skip_subtotal(row)
            elif self.is_data(row):
                if lines and self._starts_another_table(row):
                    raise self._another_table(row)
                lines.append(row.line)
        self._note_doubtful_total(subtotals.doubtful)
        self._fill_merges_across(lines)
        yield lines

    def _heading_lines(self) -> set[int]:
        """Return the lines that have only a text, which is merged across the whole table."""
        named = [self._columns[place] for place in self._named_places()]
        lines = set()
        for merge in self._sheet.merges if len(named) > 1 else ():
            values = list(self._sheet.rows.get(merge.first_line, {}).values())
            spans_table = merge.first_column <= named[0] and named[-1] <= merge.last_column
            if spans_table and len(values) == 1 and isinstance(values[0], str):
                lines.add(merge.first_line)
        return lines

    def _named_places(self) -> list[int]:
        return [place for place in range(len(self.names)) if place not in self.unnamed]

    def _starts_another_table(self, row: Row) -> bool:
        """Return whether a row follows an empty one, and has only words where values belong."""
        follows_a_gap = row.line - 1 not in self._sheet.rows
        is_last = row is self._rows[-1]
        if not follows_a_gap or is_last or VALUE in row.kinds:
            return False
        return self.shape.count(row).words > 0 and row.kinds.count(WORD) > 1

    def _another_table(self, row: Row) -> ValueError:
        rest = range(row.line, self._rows[-1].line + 1)
        skip = self.source.options.spell("skip_lines", rest)
        problem = f"{row.excerpt} seems to start another table. To read the first, pass {skip}."
        return self.source.error(problem, row.line)

    def _is_subtotal(self, row: Row, subtotals: Subtotals) -> bool:
        if row.line in self._sheet.total_lines:
            subtotals.start_group()
            return True
        if subtotals.may_be_in(row.text):
            return subtotals.is_subtotal(row)
        subtotals.add_data(row.text + "\n")
        return False

    def _fill_merges_across(self, lines: list[int]) -> None:
        """Repeat each merged value in the named columns that it covers, in the rows of data.

        This waits until the table is known, since a merged title would look like a header.
        """
        named = {self._columns[place] for place in self._named_places()}
        for merge in self._sheet.merges:
            covered = named.intersection(range(merge.first_column + 1, merge.last_column + 1))
            for line in merge.among(lines) if covered else ():
                row = self._sheet.rows[line]
                row.update(dict.fromkeys(covered, row.get(merge.first_column)))

    def read(self, blocks: list[list[int]]) -> Scanned:
        """Return the selected columns, each with the type that all its cells have, or as text."""
        [lines] = blocks
        columns: dict[int, Cells] = {}
        for place in self._wanted:
            column = self._columns[place]
            values = [self._sheet.rows[line].get(column) for line in lines]
            self._refuse_uncalculated(values, lines, place)
            cells = from_objects(values, f"column {self.names[place]!r} of {self.source.name}")
            columns[place] = as_file_cells(cells, values)
        return Scanned(np.array(lines, dtype=np.intp), columns)

    def _refuse_uncalculated(self, values: list[Any], lines: list[int], place: int) -> None:
        for line, value in zip(lines, values, strict=True):
            if isinstance(value, Uncalculated):
                problem = (
                    f"{value} was never calculated, so the file has no value for it. Open the "
                    "workbook in a spreadsheet, recalculate it and save it."
                )
                raise self._unreadable(place, problem, line)


def _choose_sheet(workbook: Workbook, source: Source, known: Vocabulary) -> Worksheet:
    """Load the sheet that the user named, or else the first visible one that has a table."""
    if source.options.sheet is not None:
        name = _named_sheet(workbook.names, source)
        sheet = workbook.load(name)
    else:
        name, sheet = _first_with_a_table(workbook, source, known)
        if others := [other for other in workbook.names if other != name]:
            choose = source.options.spell("sheet", others[0])
            source.notes.add(f"Read the sheet {name!r}, and not {listed(others)} ({choose} would).")
    if len(workbook.names) > 1:
        source.sheet = name
    sheet.fill_merges_down()
    return sheet


def _named_sheet(names: list[str], source: Source) -> str:
    wanted = source.options.sheet
    assert wanted is not None
    if isinstance(wanted, str):
        for name in names:
            if fold(name) == fold(wanted):
                return name
        # On the command line, a position is text too.
        position = int(wanted) if source.options.flags and wanted.isdecimal() else -1
    else:
        position = index(wanted)
    if 0 <= position < len(names):
        return names[position]
    raise source.error(f"there is no sheet {wanted!r}. It has {listed(names, 20)}, from 0 on.")


def _first_with_a_table(
    workbook: Workbook, source: Source, known: Vocabulary
) -> tuple[str, Worksheet]:
    """Return the first visible sheet with a model's columns, or else with any table.

    If no sheet clearly has one, a short list is taken, or else the sheet with the most cells.
    """
    best: tuple[str, Worksheet] | None = None
    best_rank = (False, False, 0)
    for name in workbook.names:
        if name in workbook.hidden:
            continue
        sheet = workbook.load(name)
        top = [sheet.rows[line] for line in sorted(sheet.rows)[:_TOP_ROWS]]
        has_table = _has_a_table(top)
        is_clear = has_table and not _is_a_short_list(top)
        is_wanted = any(_has_names(row, known) for row in top) if known.names else is_clear
        if is_wanted:
            return name, sheet
        cells = sum(len(row) for row in sheet.rows.values())
        rank = (is_clear, has_table, 0 if has_table else cells)  # a tie goes to the earlier sheet
        if rank > best_rank:
            best, best_rank = (name, sheet), rank
    if best is not None:
        return best
    if hidden := [name for name in workbook.names if name in workbook.hidden]:
        choose = source.options.spell("sheet", hidden[0])
        raise source.error(f"its visible sheets are empty. To read a hidden one, pass {choose}.")
    raise source.error("there is no table in it.")


def _has_names(row: dict[int, Any], known: Vocabulary) -> bool:
    return {fold(spell(value)) for value in row.values()}.issuperset(known.names)


def _has_a_table(rows: list[dict[int, Any]]) -> bool:
    """Return whether rows have a column of values of one kind, or a long one of categories.

    A cover sheet has neither: it has prose, or a few settings whose values differ in kind.
    """
    wide = [row for row in rows if len(row) > 1]
    if len(wide) > 1 or len(rows) <= LONG_RUN:  # otherwise it may be a table of one column
        rows = wide
    if len(rows) < 2:
        return False
    first, *below = rows
    is_long = len(below) >= LONG_RUN
    if not is_long and any(_kind_of(value) != WORD for value in first.values()):
        return False
    for column in below[len(below) // 2]:
        values = [row[column] for row in below if column in row]
        [(kind, count)] = Counter(_kind_of(value) for value in values).most_common(1)
        if kind in (NUMBER, DATE, TIME) and count >= 0.8 * len(below):
            return True
        if is_long and 2 * len(set(values)) <= len(values):
            return True
    return False


def _is_a_short_list(rows: list[dict[int, Any]]) -> bool:
    """Return whether rows are a few pairs with a word in each, as settings or contents are."""
    pairs = [row for row in rows if len(row) > 1]
    if not 0 < len(pairs) <= LONG_RUN or any(len(row) > 2 for row in pairs):
        return False
    return all(WORD in map(_kind_of, row.values()) for row in pairs)


def _kind_of(value: Any) -> str:
    if isinstance(value, str | bool):
        return kinds_of([str(value).strip()])
    if isinstance(value, datetime.date):
        return DATE
    return TIME if isinstance(value, datetime.time | datetime.timedelta) else NUMBER
