"""Lines as rows of cells, and the shape that most of a sample's rows share."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

from ..names import quoted
from ..values.kinds import BLANK, WORD, kinds_of

GAP = "\x1f"  # the separator of lines that were rewritten, and of a single column
COMMENT = re.compile(r"(#|%|//)+(\s|$)|@(?i:relation|attribute|data)\b")
_VALUES = str.maketrans("ndtc", "vvvw")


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
    def excerpt(self) -> str:
        return quoted(", ".join(filter(None, self.cells[:20])))


@cache
def _cell(separators: str) -> str:
    """A pattern for one cell. A quote that does not wrap a whole cell is plain text."""
    marks = re.escape(separators)
    return rf'(?: *"[^"]*(?:""[^"]*)*" *?(?=[{marks}\n])|[^{marks}\n]*)'


def records(text: str, separators: str) -> list[str]:
    """The lines, with those of one quoted cell kept together."""
    lines = text.split("\n")[:-1]
    if '"' not in text or not any(line.count('"') % 2 for line in lines):
        return lines
    cell = _cell(separators)
    return re.findall(rf"({cell}(?:[{re.escape(separators)}]{cell})*)\n", text)


def split(record: str, separator: str) -> list[str]:
    if '"' not in record:
        return list(map(str.strip, record.split(None if separator == " " else separator)))
    record = record.strip(" ")
    try:
        cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # a stray quote, or a cell past the module's limit
        cells = re.findall(rf"({_cell(separator)})[{re.escape(separator)}\n]", record + "\n")
        cells = [re.sub(r'(?s)^ *"(.*)" *$', lambda m: m[1].replace('""', '"'), c) for c in cells]
    return list(map(str.strip, cells))


def as_row(line: int, record: str, separator: str, blanks: Collection[str]) -> Row:
    cells = split(record, separator)
    if separator == " " and not re.search(r'\d(\s|$)|"', record):  # names such as Mass (kg)
        cells = re.findall(r"[(\[]\S*|\S+(?: [(\[]\S*[)\]])?", record)
    return Row(line, record, cells, kinds_of(cells, blanks).translate(_VALUES))


def numbered(line: int, texts: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each record with the line on which it starts."""
    for text in texts:
        yield line, text
        line += text.count("\n") + 1


class Shape:
    """The usual width of a sample's rows, and which columns hold values.

    A row counts for more the more values it has, so that a long preamble does not outvote a table.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        votes: Counter[tuple[int, str]] = Counter()
        widths: Counter[int] = Counter()
        for index, row in enumerate(rows):
            weight = (1 + 2 * row.kinds.count("v") ** 2) * (1 + (2 * index >= len(rows) > 2))
            votes[len(row.cells), row.kinds] += weight
            widths[len(row.cells)] += weight
        self.width = max(reversed(widths), key=widths.__getitem__)
        usual = max((key for key in votes if key[0] == self.width), key=votes.__getitem__)[1]
        # The table's rows begin with one that has no word where the usual row has a value.
        valued = [kind == "v" for kind in usual]
        self.first = next(
            index
            for index, row in enumerate(rows)
            if len(row.cells) == self.width and WORD not in compress(row.kinds, valued)
            if "v" in row.kinds or not any(valued)
        )
        self.rows = [row for row in rows[self.first :] if len(row.cells) == self.width]
        if sum(valued) > 1:
            self.rows = [row for row in self.rows if "v" in row.kinds or WORD not in row.kinds]
        self.rows = self.rows[len(self.rows) // 4 if sum(valued) else len(self.rows) > 1 :]
        kinds = "".join(row.kinds for row in self.rows)
        counts = [
            (c.count("v"), c.count(WORD))
            for c in (kinds[i :: self.width] for i in range(self.width))
        ]
        self.typed = [
            values > 0 and words <= max(1, values // 10) and words <= values
            for values, words in counts
        ]
        self.wordy = [
            words > 0 and not typed for (_, words), typed in zip(counts, self.typed, strict=True)
        ]
        self.filled = max(row.filled for row in self.rows)
        self.usual_values = self.count(Row(0, "", [], usual))[0]
        self.share = kinds.count("v") / max(len(kinds) - kinds.count(BLANK), 1)

    def count(self, row: Row, shift: int = 0) -> tuple[int, int]:
        """The values and the words that a row has in the columns of values."""
        kinds = "".join(compress(row.kinds, self.typed[shift:]))
        return kinds.count("v"), kinds.count(WORD)

    def fits(self, row: Row) -> bool:
        return len(row.cells) >= self.filled and row.filled <= self.width
