"""Recognises rows of totals, which a model must neither learn from nor predict."""

import math
import re
from collections import deque
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ..cells import Cells, Text, blanks_in, holds
from ..names import fold
from ..values.amounts import read_amounts
from ..values.reading import DECIMAL_MARKS
from .rows import VALUE, Row, padded, records, split

_SUM_WORD = r"""(?: grand[ ] | sub[- ]? | zwischen | gesamt )?
    (?: totals? | totale | totaal | sum | summe | gesamt | ergebnis )"""
_MEAN_WORD = r"(?:average|avg|mean)"
# Below a table, such a label is enough.
FOOTER_LABEL = rf"(?ix) (?: {_SUM_WORD} | {_MEAN_WORD} | m(?:in|ax)(?:imum)? | std(?:[ ]?dev)? ) :?"
# Inside a table the numbers must add up too, so a label may name its group: "North Total".
_SUBTOTAL_LABEL = rf"""(?ix)
    (?: (?:\S+[ ]){{0,4}} \(? (?:{_SUM_WORD}|{_MEAN_WORD}) \)? :?
      | (?:{_SUM_WORD}|{_MEAN_WORD}) :? (?:[ ]\S+){{1,4}} )"""
_WORD_STEMS = ("total", "totaal", "sum", "gesamt", "ergebnis", "average", "avg", "mean")

_MOST_GROUPS = 200  # that one total may span
_MOST_FALSE_ALARMS = 200  # before any subtotal; then such words are just part of the data
_ROUNDING = 2e-3  # the share by which a total of rounded numbers may be off
_FEWEST_SUMMED = 5  # numbers above a total that has no label


class _Sums(NamedTuple):
    """Holds the sums of a table's numbers from its start down to some row."""

    rows: int
    totals: Floats  # (decimal marks, columns), since the mark is not known yet
    counts: Floats  # (columns,), of the cells that held a number


class Subtotals:
    """Finds rows that have a label such as "North Total" and that add up the rows above them.

    It is shown every row in order. Rows are parsed only once a label calls for their sums, so that
    a file without subtotals costs next to nothing. Until then their text is kept, up to `memory`
    characters. `categories` are a model's, in folded form.
    """

    def __init__(
        self, separator: str, width: int, categories: Collection[str], memory: float = math.inf
    ) -> None:
        self._memory = memory
        self._separator = separator
        self._width = width
        self._data_labels = set(categories)  # are categories, however much they look like totals
        self._unread: deque[str] = deque()
        self._unread_size = 0
        self._sums = _Sums(0, np.zeros((len(DECIMAL_MARKS), width)), np.zeros(width))
        self._group_starts = deque([self._sums], maxlen=_MOST_GROUPS)
        self._after_gap: _Sums | None = None  # where the sums go on, if rows were forgotten
        self._found_any = False
        self._false_alarms = 0

    def may_be_in(self, text: str) -> bool:
        """Return whether some lines have a word that the label of a subtotal would have."""
        if self._false_alarms > _MOST_FALSE_ALARMS and not self._found_any:
            return False
        lower = text.lower()
        return any(stem in lower for stem in _WORD_STEMS)

    def add_data(self, text: str) -> None:
        """Take note of lines that are no subtotals. The text must end with a line break."""
        self._unread.append(text)
        self._unread_size += len(text)
        while self._unread_size - len(self._unread[0]) > self._memory:
            self._unread_size -= len(self._unread.popleft())
            self._group_starts.clear()  # no sum can reach back past what is forgotten
            self._after_gap = self._sums

    def is_subtotal(self, row: Row) -> bool:
        """Return whether a row is a subtotal. If it is not, it is noted as data."""
        label = self._label_of(row)
        if label is not None:
            self._sum_unread()
            stated = self._numbers([row.cells])[:, 0]
            if self._adds_up(stated, label) or self._exceeds_known_part(stated):
                self.start_group()
                return True
            if not self._found_any:
                self._data_labels.add(label)
        self._false_alarms += 1
        self.add_data(row.text + "\n")
        return False

    def start_group(self) -> None:
        """Take note of a subtotal: the next one may add up the rows from here."""
        self._sum_unread()
        self._group_starts.append(self._sums)
        self._after_gap = None
        self._found_any = True

    def _label_of(self, row: Row) -> str | None:
        if VALUE in row.kinds:
            for cell in row.cells:
                if re.fullmatch(_SUBTOTAL_LABEL, cell) and fold(cell) not in self._data_labels:
                    return fold(cell)
        return None

    def _numbers(self, rows: list[list[str]]) -> Floats:
        """Return (decimal marks, rows, columns) numbers, with NaN for any other cell."""
        amounts = read_amounts([cell for cells in rows for cell in padded(cells, self._width)])
        numbers = np.array([amounts.with_decimal_mark(mark) for mark in DECIMAL_MARKS])
        numbers[~(np.abs(numbers) < 1e300)] = np.nan  # their sums must not overflow
        return numbers.reshape(len(DECIMAL_MARKS), len(rows), self._width)

    def _sum_unread(self) -> None:
        lines = records((1, "".join(self._unread)), self._separator)
        rows = [split(record, self._separator) for _, record in lines]
        self._unread.clear()
        self._unread_size = 0
        numbers = self._numbers(rows)
        self._sums = _Sums(
            rows=self._sums.rows + len(rows),
            totals=self._sums.totals + np.nansum(numbers, axis=1),
            counts=self._sums.counts + np.isfinite(numbers[0]).sum(axis=0),
        )

    def _adds_up(self, stated: Floats, label: str) -> bool:
        """Return whether a row has the sums, or the means, of one or more whole groups above it."""
        numbers = np.count_nonzero(np.nan_to_num(stated[0]))
        is_mean = bool(re.search(rf"\b{_MEAN_WORD}\b", label))
        # Beside its sums, a row of totals may have a year, a rate or a mean.
        needed = numbers if is_mean else numbers / 2
        for start in self._group_starts:
            expected = self._sums.totals - start.totals
            if is_mean:
                expected = expected / np.maximum(self._sums.counts - start.counts, 1)
            close = np.isclose(stated, expected, rtol=_ROUNDING, atol=0) & (stated != 0)
            matches = close.sum(axis=1).max()
            rows = self._sums.rows - start.rows
            # At first, one number that equals the one above it could be chance.
            is_evidence = matches * rows > 1 or (self._found_any and matches > 0)
            if is_evidence and matches >= needed:
                return True
        return False

    def _exceeds_known_part(self, stated: Floats) -> bool:
        """Return whether most of a row's numbers exceed the sums of a group's many last rows."""
        if self._after_gap is None:
            return False
        known_part = np.abs(self._sums.totals - self._after_gap.totals)[0]
        exceeds = (np.abs(stated[0]) > known_part) & (known_part > 0)
        return bool(exceeds.any() and 2 * exceeds.sum() >= np.isfinite(stated[0]).sum())


class ColumnSums:
    """Adds up parsed columns, chunk by chunk, to recognise a last row of totals with no label."""

    def __init__(self) -> None:
        self._sums: dict[str, float] = {}
        self._counts: dict[str, int] = {}  # of the numbers other than 0

    def add(self, columns: Mapping[str, Cells]) -> None:
        """Add all the rows of some columns."""
        for name, cells in columns.items():
            if not isinstance(cells, Text) and holds(cells, "f"):
                numbers = cells[np.isfinite(cells)]
                with np.errstate(over="ignore", invalid="ignore"):
                    self._sums[name] = self._sums.get(name, 0.0) + float(numbers.sum())
                self._counts[name] = self._counts.get(name, 0) + int(np.count_nonzero(numbers))

    def end_in_totals(self, columns: Mapping[str, Cells]) -> bool:
        """Return whether the last row that was added has only blanks, and sums of those above."""
        filled = {name: cells for name, cells in columns.items() if not blanks_in(cells[-1:]).all()}
        for name, cells in filled.items():
            if isinstance(cells, Text) or self._counts.get(name, 0) <= _FEWEST_SUMMED:
                return False
            last = float(cells[-1])
            if last == 0 or not np.isfinite(last) or not np.isclose(self._sums[name] - last, last):
                return False
        return bool(filled)
