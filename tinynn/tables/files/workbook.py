"""Loads the sheets of an .xlsx workbook through openpyxl, with what only that format knows."""

import datetime
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..cells import Percentage, is_blank
from .source import Source

# In a number format these are shown as they are, so a % among them does not multiply by 100.
_FORMAT_LITERALS = r'"[^"]*"|\\.|_.|\*.|\[[^]]*\]'
_AGGREGATE = r"(?i)(?:(?:SUM|AVERAGE|MEDIAN|MIN|MAX|COUNTA?|STDEV[.A-Z]*)\(|SUBTOTAL\(\d+,\s*)"
_COLUMN_TOTAL = rf"{_AGGREGATE}\$?([A-Z]+)\$?(\d+):\$?\1\$?(\d+)\)"
_ESCAPED_CONTROL = r"_x(00[01][0-9A-F])_"  # XML cannot hold most control characters
_LAST_YEAR_OF_DURATIONS = 1904  # a workbook counts its days from 1900 or from 1904


@dataclass(frozen=True)
class Uncalculated:
    """Stands for a formula whose value the workbook does not hold."""

    address: str

    def __str__(self) -> str:
        return f"the formula in {self.address}"


class Merge(NamedTuple):
    """Gives the lines and the columns, counted from 1, of a range of merged cells."""

    first_line: int
    last_line: int
    first_column: int
    last_column: int

    def among(self, lines: list[int]) -> list[int]:
        """Return those of some sorted lines that the range covers."""
        return lines[bisect_left(lines, self.first_line) : bisect_right(lines, self.last_line)]


@dataclass
class Worksheet:
    """Holds only the cells that have a value, so an empty cell costs nothing, however far out."""

    rows: dict[int, dict[int, Any]] = field(default_factory=dict)  # by line, and then by column
    merges: list[Merge] = field(default_factory=list)
    total_lines: set[int] = field(default_factory=set)  # of rows that formulas show to be totals

    def fill_merges_down(self) -> None:
        """Repeat the value of each merged range in all its rows that have any other cell."""
        lines = sorted(self.rows)
        for merge in self.merges:
            value = self.rows.get(merge.first_line, {}).get(merge.first_column)
            if value is not None:
                for line in merge.among(lines):
                    self.rows[line][merge.first_column] = value


class Workbook:
    """Opens a workbook, and loads a sheet when it is asked for.

    Attributes:
        names: the names of all its worksheets, in order.
        hidden: the names of those that are hidden.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        with source.library_errors("a workbook", "openpyxl"), warnings.catch_warnings():
            import openpyxl

            warnings.simplefilter("ignore")  # they are about what would be lost in saving it
            self._book = openpyxl.load_workbook(source.stream, read_only=True, data_only=True)
            self._awaits_calculation = _awaits_calculation(source)
        sheets = self._book.worksheets
        self.names: list[str] = [sheet.title for sheet in sheets]
        self.hidden = {sheet.title for sheet in sheets if sheet.sheet_state != "visible"}

    def load(self, name: str) -> Worksheet:
        """Return the cells of a sheet."""
        with self._source.library_errors("a workbook", "openpyxl"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _SheetLoader(self._book, name).load(self._awaits_calculation)


def _awaits_calculation(source: Source) -> bool:
    """Return whether the program that wrote the file left its formulas for a spreadsheet to do."""
    with zipfile.ZipFile(source.stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return False
        # openpyxl reports this flag as set even if the file does not have it.
        return re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")) is not None


class _SheetLoader:
    """Runs openpyxl's own parser over a sheet.

    The parser is not public, but its public readers do not serve: the read-only one drops merged
    ranges and pads every row, and the other makes an object for each cell of a merged range. And
    neither can give a formula together with its value.
    """

    def __init__(self, book: Any, name: str) -> None:
        self._book = book
        self._sheet = book[name]
        self._formats: dict[int, str] = {}  # by style: "percent", "time" or ""
        self._loaded = Worksheet()
        self._zero_formulas: list[tuple[int, int]] = []  # each one's line and column
        self._has_other_results = False

    def load(self, awaits_calculation: bool) -> Worksheet:
        with self._sheet._get_source() as xml:
            parser = self._parser(xml)
            for _, cells in parser.parse():
                for cell in cells:
                    self._add(cell)
        # If most rows have such a formula, it is a recurrence or a moving average.
        if 2 * len(self._loaded.total_lines) > len(self._loaded.rows):
            self._loaded.total_lines.clear()
        self._loaded.total_lines |= self._total_rows_of_tables(parser)
        for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
            merge = Merge(merged.min_row, merged.max_row, merged.min_col, merged.max_col)
            self._loaded.merges.append(merge)
        # Some programs store 0 as the result of every formula.
        if awaits_calculation and not self._has_other_results:
            for line, column in self._zero_formulas:
                self._loaded.rows[line][column] = _uncalculated(line, column)
        return self._loaded

    def _total_rows_of_tables(self, parser: Any) -> set[int]:
        """Return the line of the "Total Row" of each range that is formatted as a table."""
        from openpyxl.packaging.relationship import get_dependents, get_rels_path
        from openpyxl.utils import range_boundaries
        from openpyxl.worksheet.table import Table
        from openpyxl.xml.functions import fromstring

        if not parser.tables:
            return set()
        archive = self._book._archive
        parts = get_dependents(archive, get_rels_path(self._sheet._worksheet_path))
        lines = set()
        for part in parts.find(Table._rel_type):
            table = fromstring(archive.read(part.target))
            if table.get("totalsRowCount") == "1":
                *_, last_line = range_boundaries(table.get("ref"))
                lines.add(last_line)
        return lines

    def _parser(self, xml: Any) -> Any:
        from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

        class ParserWithFormulas(WorkSheetParser):  # type: ignore[misc]
            def parse_cell(self, element: Any) -> Any:
                cell = super().parse_cell(element)
                cell["formula"] = element.findtext(FORMULA_TAG)  # None if the cell has none
                cell["gives_text"] = element.get("t") == "str"
                return cell

        return ParserWithFormulas(
            xml,
            self._sheet._shared_strings,
            data_only=True,
            epoch=self._book.epoch,
            date_formats=self._book._date_formats,
            timedelta_formats=self._book._timedelta_formats,
        )

    def _add(self, cell: dict[str, Any]) -> None:
        line, column, value = cell["row"], cell["column"], cell["value"]
        if cell["formula"] is not None:
            if _totals_own_column(cell["formula"], line, column):
                self._loaded.total_lines.add(line)
            if value is None and not cell["gives_text"]:  # a formula may give an empty text
                value = _uncalculated(line, column)
            elif value in (0, datetime.time()) and value is not False:
                self._zero_formulas.append((line, column))
            else:
                self._has_other_results = True
        if isinstance(value, str):
            value = _unescaped(value)
        if not is_blank(value):
            self._loaded.rows.setdefault(line, {})[column] = self._as_shown(value, cell["style_id"])

    def _as_shown(self, value: Any, style: int) -> Any:
        """Return a value as its number format shows it: as a percentage, or as a duration."""
        if type(value) in (int, float) and self._format(style) == "percent":
            return Percentage(value)
        is_early = isinstance(value, datetime.datetime) and value.year <= _LAST_YEAR_OF_DURATIONS
        if is_early and self._format(style) == "time":  # 25:30 under the format h:mm
            from openpyxl.utils.datetime import from_excel, to_excel

            return from_excel(to_excel(value, self._book.epoch), timedelta=True)
        return value

    def _format(self, style: int) -> str:
        if style not in self._formats:
            from openpyxl.cell.read_only import ReadOnlyCell

            cell = ReadOnlyCell(self._sheet, row=1, column=1, value=None, style_id=style)
            symbols = re.sub(_FORMAT_LITERALS, "", cell.number_format).lower()
            if "%" in symbols:
                self._formats[style] = "percent"
            elif re.search("[hs]", symbols) and not re.search("[dy]", symbols):
                self._formats[style] = "time"
            else:
                self._formats[style] = ""
        return self._formats[style]


def _column_letters(column: int) -> str:
    from openpyxl.utils import get_column_letter

    return str(get_column_letter(column))


def _uncalculated(line: int, column: int) -> Uncalculated:
    return Uncalculated(f"{_column_letters(column)}{line}")


def _unescaped(text: str) -> str:
    """Undo escapes such as _x000D_, which openpyxl leaves in. Lines then end as in a text file."""
    if "_x00" not in text:
        return text
    text = re.sub(_ESCAPED_CONTROL, lambda escape: chr(int(escape[1], 16)), text)
    return re.sub(r"\r+\n?", "\n", text).replace("\0", " ")


def _totals_own_column(formula: str, line: int, column: int) -> bool:
    """Return whether a formula is like =SUM(C2:C9) or =AVERAGE(C2:C9), in C1 or C10."""
    match = re.fullmatch(_COLUMN_TOTAL, formula.replace("_xlfn.", ""))  # marks newer functions
    if match is None or match[1].upper() != _column_letters(column):
        return False
    return not int(match[2]) <= line <= int(match[3])
