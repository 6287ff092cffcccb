"""Splits lines into rows of cells, and finds the shape that most rows of a sample share."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple, TypeVar

from ..names import quoted
from ..values.kinds import BLANK, CODE, DATE, LIMIT, NUMBER, TIME, WORD, kinds_of
from .source import Block

GAP = "\x1f"  # the separator of lines that were rewritten, and of a single column
VALUE = "v"  # the kind of a number, a date or a time
COMMENT = re.compile(r"(#|%|//)+(\s|$)|\(\d+ rows?\)$")
SAMPLE_ROWS = 24  # from the ends of a table, and as many from its middle

# A limit such as <0.5 may be a value or a name, so it says nothing of where the table starts.
_ROW_KINDS = str.maketrans({NUMBER: VALUE, DATE: VALUE, TIME: VALUE, CODE: WORD, LIMIT: BLANK})
_NAME_WITH_UNIT = r"[(\[]\S*|(?:^# +)?\S+(?: [(\[]\S*[)\]])?"  # as in "# x mass (kg)"

Item = TypeVar("Item")


class Dialect(NamedTuple):
    """Says how a file's lines split into cells."""

    separator: str
    rewrite: Callable[[str], str] | None = None  # puts in the separator, and keeps the lines
    names: Sequence[str] = ()  # of the columns, if they do not come from a header

    def rewritten(self, text: str) -> str:
        """Return the lines with the separator between their cells."""
        return self.rewrite(text) if self.rewrite else text


class Row(NamedTuple):
    """Holds a line of text, or a row of a sheet, for the search for the table."""

    line: int
    text: str
    cells: list[str]
    kinds: str  # VALUE, BLANK or WORD for each cell
    stored: bool = False  # a sheet stored its cells apart, so they need no cleaning up

    @property
    def filled(self) -> int:
        """Count the cells up to the last one that is not empty."""
        for place in reversed(range(len(self.cells))):
            if self.cells[place]:
                return place + 1
        return 0

    @property
    def margin(self) -> int:
        """Count the empty cells before the first one that is not."""
        return next((place for place, cell in enumerate(self.cells) if cell), 0)

    @property
    def next_line(self) -> int:
        """Return the number of the line after it."""
        return self.line + self.text.count("\n") + 1

    @property
    def is_comment(self) -> bool:
        """Return whether it starts with a mark such as #. A sheet's comment has one cell."""
        return bool(COMMENT.match(self.text)) and not (self.stored and self.filled > 1)

    @property
    def is_rule(self) -> bool:
        """Return whether it is dashes or the like, as under the header in Markdown."""
        return WORD in self.kinds and not re.search(r"\w", self.text)

    @property
    def names(self) -> list[str]:
        """Return the cells without what numpy.savetxt or a serial monitor puts before a header."""
        if self.stored:
            return self.cells
        first, *others = self.cells
        if self.kinds[0] == VALUE and ":" in first and VALUE not in self.kinds[1:]:
            return ["time", *others]
        if first.lower().startswith("# of "):  # here # means "number"
            return self.cells
        return [first.removeprefix("# "), *others]

    @property
    def excerpt(self) -> str:
        """Return its start in quotes, for a message."""
        return quoted(", ".join(cell for cell in self.cells[:20] if cell))


@cache
def _cell_pattern(separators: str) -> str:
    """Return a pattern for one cell. A quote that does not wrap a whole cell is plain text."""
    marks = re.escape(separators)
    return rf'(?: *"[^"]*(?:""[^"]*)*" *?(?=[{marks}\n])|[^{marks}\n]*)'


def records(block: Block, separators: str) -> Iterator[tuple[int, str]]:
    """Return each line that is not empty, with its number. A quoted cell's lines stay together."""
    line, text = block
    marks = re.escape(separators)
    if '"' in text and any(each.count('"') % 2 for each in filter(None, text.split("\n"))):
        cell = _cell_pattern(separators)
        return _matches(block, marks, record=rf"{cell}(?:[{marks}]{cell})*(?=\n)")
    if has_empty_line(text, separators):
        return _matches(block, marks, record=".*")
    return enumerate(text.split("\n")[:-1], start=line)


def has_empty_line(text: str, separators: str) -> bool:
    """Return whether some line has nothing but spaces and separators."""
    return re.search(rf"\n[ \t{re.escape(separators)}]*\n", "\n" + text) is not None


def _matches(block: Block, marks: str, record: str) -> Iterator[tuple[int, str]]:
    """Yield what the pattern `record` matches at the start of each line that is not empty."""
    line, text = block
    content = re.compile(rf"[^ \t\n{marks}]")
    pattern = re.compile(record)
    counted = end = 0  # the lines are counted up to here, and the last record ended here
    # Searching for the next content passes over any number of empty lines at once.
    while found := content.search(text, end):
        start = text.rfind("\n", 0, found.start()) + 1
        match = pattern.match(text, start)
        assert match  # a quote that wraps no cell is matched as plain text
        line += text.count("\n", counted, start)
        counted, end = start, match.end()
        yield line, match[0]


def split(record: str, separator: str) -> list[str]:
    """Split a line into its cells, without their quotes or the spaces around them."""
    if '"' not in record:
        return list(map(str.strip, record.split(None if separator == " " else separator)))
    if separator == " ":  # outside quotes, any space separates
        record = re.sub(r'("[^"]*")|\s', lambda match: match[1] or " ", record)
    record = record.strip(" ")
    try:
        cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # a stray quote, or a cell past the module's limit
        pattern = rf"({_cell_pattern(separator)})[{re.escape(separator)}\n]"
        cells = [_unquoted(cell) for cell in re.findall(pattern, record + "\n")]
    return list(map(str.strip, cells))


def _unquoted(cell: str) -> str:
    match = re.fullmatch(r'(?s) *"(.*)" *', cell)
    return match[1].replace('""', '"') if match else cell


def padded(cells: list[str], width: int) -> list[str]:
    """Return exactly `width` cells."""
    return cells[:width] + [""] * (width - len(cells))


def row_kinds(cells: Sequence[str], blanks: Collection[str]) -> str:
    """Return VALUE, BLANK or WORD for each cell."""
    return kinds_of(cells, blanks).translate(_ROW_KINDS)


def as_row(line: int, record: str, separator: str, blanks: Collection[str]) -> Row:
    """Split a line, and find the kinds of its cells."""
    if separator == " " and not re.search(r'\d(\s|$)|"', record):  # it can only hold names
        cells = re.findall(_NAME_WITH_UNIT, record)
    else:
        cells = split(record, separator)
    cells = cells or [""]
    return Row(line, record, cells, row_kinds(cells, blanks))


def spread_sample(items: Sequence[Item], size: int) -> list[Item]:
    """Return `size` items from the two ends, and up to as many from all through the middle."""
    start = size // 2
    middle = items[start : -size // 2]
    step = len(middle) // size + 1
    return [*items[:start], *middle[::step], *items[start + len(middle) :]]


class Counts(NamedTuple):
    """Counts the values and the words that a row has in the columns of values."""

    values: int
    words: int


class RowShape:
    """Describes the rows that make up most of a sample.

    Attributes:
        sample: the sample's rows that are not empty.
        first: the place in `sample` of the first row of the table.
        rows: rows of the sample that are surely the table's.
        width: the cells in a usual row.
        margin: the empty columns before the table, as when a sheet's table starts in column B.
        filled: the cells up to the last that any of the table's rows fills.
        typed: marks the columns of values: numbers, dates or times.
        has_words: marks the columns in which words are more than typos.
        usual_values: how many values a usual row has.
        value_share: the share of the rows' characters that are in values.
        has_row_names: whether the first column has another label in each row.
    """

    def __init__(self, sample: Sequence[Row], separator: str) -> None:
        self.sample = [row for row in sample if any(row.cells)] or [Row(0, "", [""], BLANK)]
        self.separator = separator
        usual = self._usual_kinds()
        # The usual row gives a first idea of the table, which is enough to find the table's rows.
        self.width = self.filled = len(usual)
        self.typed = [kind == VALUE for kind in usual]
        self.first, self.rows = self._table_rows(usual.count(VALUE))

        kinds = "".join(row.kinds for row in self.rows)
        self.typed, self.has_words = self._column_types(kinds)
        self.usual_values = "".join(compress(usual, self.typed)).count(VALUE)
        self.filled = max(row.filled for row in self.rows)
        self.margin = min(row.margin for row in self.rows)
        self.value_share = self._value_share(kinds)
        labels = [row for row in self.rows if row.kinds[0] == WORD or row.cells[0].isdigit()]
        self.has_row_names = len({row.cells[0] for row in labels}) == len(self.rows)

    def _usual_kinds(self) -> str:
        """Return the kinds of the usual row, by a vote that a long preamble cannot win."""
        votes: Counter[str] = Counter()
        widths: Counter[int] = Counter()
        for index, row in enumerate(self.sample):
            weight = 1 + 2 * row.kinds.count(VALUE) ** 2
            if len(self.sample) > 2 and 2 * index >= len(self.sample):
                weight *= 2
            votes[row.kinds] += weight
            widths[len(row.kinds)] += weight
        width = max(reversed(widths), key=widths.__getitem__)  # a tie goes to the later rows
        return max((kinds for kinds in votes if len(kinds) == width), key=votes.__getitem__)

    def _table_rows(self, usual_values: int) -> tuple[int, list[Row]]:
        """Return where the table starts in the sample, and its rows without the earliest."""
        regular = [
            index
            for index, row in enumerate(self.sample)
            if len(row.cells) == self.width and self.is_regular(row)
        ]
        first, last = regular[0], regular[-1]
        rows = [row for row in self.sample[first : last + 1] if len(row.cells) == self.width]
        if usual_values > 1:  # a row of words alone is then a message
            rows = [row for row in rows if VALUE in row.kinds or WORD not in row.kinds]
        if usual_values:  # the earliest may be settings
            return first, rows[len(rows) // 4 :]
        return first, rows[1:] or rows  # the first may be the header

    def _column_types(self, kinds: str) -> tuple[list[bool], list[bool]]:
        """Return `typed` and `has_words`, from the kinds of all the rows end to end."""
        values_per_typo = 10 if self.width > 1 else 4  # a single column has its status lines too
        typed, has_words = [], []
        for place in range(self.width):
            column = kinds[place :: self.width]
            values, words = column.count(VALUE), column.count(WORD)
            typos = max(1, values // values_per_typo)
            typed.append(values > 0 and words <= typos)
            has_words.append(words > min(typos, values))
        return typed, has_words

    def _value_share(self, kinds: str) -> float:
        cells = [cell for row in self.rows for cell in row.cells]
        sizes = [len(cell) - cell.count(" ") - cell.count('"') for cell in cells]
        in_values = sum(size for size, kind in zip(sizes, kinds, strict=True) if kind == VALUE)
        return in_values / max(sum(sizes), 1)

    def count(self, row: Row) -> Counts:
        """Count the values and the words that a row has in the columns of values."""
        kinds = "".join(compress(row.kinds, self.typed))
        return Counts(kinds.count(VALUE), kinds.count(WORD))

    def fits(self, row: Row) -> bool:
        """Return whether a row has as many cells as the table's rows do."""
        return len(row.cells) >= self.filled and row.filled <= self.width

    def is_regular(self, row: Row) -> bool:
        """Return whether a row fits, and has values but no words in any columns of values."""
        values, words = self.count(row)
        return self.fits(row) and words == 0 and (values > 0 or not any(self.typed))
