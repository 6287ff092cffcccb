"""Lines as rows of cells, and the shape that most of a sample's rows share."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import accumulate, compress
from typing import NamedTuple

from ..names import quoted
from ..values.kinds import BLANK, WORD, kinds_of
from .source import Block

GAP = "\x1f"  # the separator of lines that were rewritten, and of a single column
COMMENT = re.compile(r"(#|%|//)+(\s|$)|@(?i:relation|attribute|data)\b|\(\d+ rows?\)$")
_VALUES = str.maketrans("ndtc", "vvvw")


class Dialect(NamedTuple):
    separator: str
    rewrite: Callable[[str], str] = str  # puts the separator between cells, and keeps the lines
    names: Sequence[str] = ()  # if they do not come from a header


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]
    kinds: str  # "v" for a number, a date or a time, else BLANK or WORD

    @property
    def filled(self) -> int:
        """The cells up to the last that is not empty."""
        return next((at + 1 for at in reversed(range(len(self.cells))) if self.cells[at]), 0)

    @property
    def next_line(self) -> int:
        return self.line + self.text.count("\n") + 1

    @property
    def is_rule(self) -> bool:
        """Dashes or the like, as under the header in Markdown and in a database's output."""
        return WORD in self.kinds and not re.search(r"\w", self.text)

    @property
    def names(self) -> list[str]:
        """The cells without what numpy.savetxt or a serial monitor puts before a header."""
        stamp = self.kinds[0] == "v" and ":" in self.cells[0] and "v" not in self.kinds[1:]
        return ["time" if stamp else self.cells[0].removeprefix("# "), *self.cells[1:]]

    @property
    def excerpt(self) -> str:
        return quoted(", ".join(filter(None, self.cells[:20])))


@cache
def _cell(separators: str) -> str:
    """A pattern for one cell. A quote that does not wrap a whole cell is plain text."""
    marks = re.escape(separators)
    return rf'(?: *"[^"]*(?:""[^"]*)*" *?(?=[{marks}\n])|[^{marks}\n]*)'


def records(block: Block, separators: str) -> Iterator[Block]:
    """Each line with its number. The lines of one quoted cell stay together."""
    line, text = block
    lines = text.split("\n")[:-1]
    if '"' not in text or not any(each.count('"') % 2 for each in lines):
        return enumerate(lines, line)
    cell = _cell(separators)
    lines = re.findall(rf"({cell}(?:[{re.escape(separators)}]{cell})*)\n", text)
    starts = accumulate((each.count("\n") + 1 for each in lines), initial=line)
    return zip(starts, lines, strict=False)


def split(record: str, separator: str) -> list[str]:
    if '"' not in record:
        return list(map(str.strip, record.split(None if separator == " " else separator)))
    if separator == " ":
        record = re.sub(r'("[^"]*")|\s', lambda match: match[1] or " ", record)
    record = record.strip(" ")
    try:
        cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # a stray quote, or a cell past the module's limit
        cells = re.findall(rf"({_cell(separator)})[{re.escape(separator)}\n]", record + "\n")
        cells = [re.sub(r'(?s)^ *"(.*)" *$', lambda m: m[1].replace('""', '"'), c) for c in cells]
    return list(map(str.strip, cells))


def as_row(line: int, record: str, separator: str, blanks: Collection[str]) -> Row:
    cells = split(record, separator)
    if separator == " " and not re.search(r'\d(\s|$)|"', record):  # names, as in "# x mass (kg)"
        cells = re.findall(r"[(\[]\S*|(?:^# +)?\S+(?: [(\[]\S*[)\]])?", record)
    cells = cells or [""]
    return Row(line, record, cells, kinds_of(cells, blanks).translate(_VALUES))


class RowShape:
    """The usual width of a sample's rows, and which columns are `typed`: hold numbers or dates.

    A row counts for more the more values it has, so that a long preamble does not outvote a table.
    """

    def __init__(self, sample: Sequence[Row], separator: str) -> None:
        rows = [row for row in sample if any(row.cells)] or [Row(0, "", [""], BLANK)]
        self.sample, self.separator = rows, separator
        votes: Counter[str] = Counter()
        widths: Counter[int] = Counter()
        for index, row in enumerate(rows):
            weight = (1 + 2 * row.kinds.count("v") ** 2) * (1 + (2 * index >= len(rows) > 2))
            votes[row.kinds] += weight
            widths[len(row.kinds)] += weight
        self.width = width = max(reversed(widths), key=widths.__getitem__)
        usual = max((kinds for kinds in votes if len(kinds) == width), key=votes.__getitem__)
        # The table begins with a row that has values, and no words, where the usual row has values.
        self.typed, self.usual_values = [kind == "v" for kind in usual], usual.count("v")
        self.filled = width  # until the table's rows are known
        regular = [len(row.cells) == width and self.is_regular(row) for row in rows]
        self.first, end = regular.index(True), len(regular) - regular[::-1].index(True)
        rows = [row for row in rows[self.first : end] if len(row.cells) == width]
        if self.usual_values > 1:
            rows = [row for row in rows if "v" in row.kinds or WORD not in row.kinds]
        self.rows = rows = rows[len(rows) // 4 if self.usual_values else len(rows) > 1 :]
        kinds = "".join(row.kinds for row in rows)
        columns = [
            (kinds[at::width].count("v"), kinds[at::width].count(WORD)) for at in range(width)
        ]
        rare = 10 if width > 1 else 4  # in a single column, status lines count among the words
        self.typed = [values > 0 and words <= max(1, values // rare) for values, words in columns]
        self.has_words = [words > min(max(1, values // rare), values) for values, words in columns]
        self.usual_values = self.count(Row(0, "", [], usual))[0]
        self.filled = max(row.filled for row in rows)
        sizes = [
            len(cell) - cell.count(" ") - cell.count('"') for row in rows for cell in row.cells
        ]
        self.value_share = sum(compress(sizes, map("v".__eq__, kinds))) / max(sum(sizes), 1)
        labels = {row.cells[0] for row in rows if row.kinds[0] == WORD or row.cells[0].isdigit()}
        self.has_row_names = len(labels) == len(rows)

    def count(self, row: Row) -> tuple[int, int]:
        """The values and the words that a row has in the columns of values."""
        kinds = "".join(compress(row.kinds, self.typed))
        return kinds.count("v"), kinds.count(WORD)

    def fits(self, row: Row) -> bool:
        return len(row.cells) >= self.filled and row.filled <= self.width

    def is_regular(self, row: Row) -> bool:
        """Whether it fits, and has values and no words in any columns of values."""
        values, words = self.count(row)
        return self.fits(row) and not words and (values > 0 or not any(self.typed))
