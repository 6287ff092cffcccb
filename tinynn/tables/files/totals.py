"""Recognises rows of totals, which a model must neither learn from nor predict."""

import math
import re
from collections import Counter, deque
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ..cells import Cells, Text, blanks_in, holds
from ..names import fold, listed
from ..values.amounts import read_amounts
from ..values.kinds import WORD
from ..values.reading import DECIMAL_MARKS
from .rows import VALUE, Row, RowShape, padded, records, split

_SUM_WORD = r"""(?: grand[ ] | sub[- ]? | zwischen | gesamt )?
    (?: totals? | totale | totaal | sum | summe | gesamt | ergebnis )"""
_MEAN_WORD = r"(?:average|avg|mean)"
# Below a table, such a label is enough.
FOOTER_LABEL = rf"(?ix) (?: {_SUM_WORD} | {_MEAN_WORD} | m(?:in|ax)(?:imum)? | std(?:[ ]?dev)? ) :?"
# Inside a table the numbers must add up too, so a label may name its group: "North Total".
_SUBTOTAL_LABEL = rf"""(?ix)
    (?: (?:\S+[ ]){{0,4}} \(? (?:{_SUM_WORD}|{_MEAN_WORD}) \)? :?
      | (?:{_SUM_WORD}|{_MEAN_WORD}) :? (?:[ ]\S+){{1,4}} )"""
_CLEAR_LABEL = r"^sub[- ]?total:?$|\S total$"
_WORD_STEMS = ("tota", "sum", "gesamt", "ergebnis", "average", "avg", "mean")
_STEM_LETTERS = frozenset("".join(_WORD_STEMS))

DOUBTFUL_TOTAL = "doubtful total"  # a kind of note

_MOST_GROUPS = 200  # that one total may span
# After so many rows that are no subtotal, and none that is, such rows are just part of the data.
_MOST_FALSE_WORDS = 100
_MOST_FALSE_GAPS = 5
_ROUNDING = 2e-3  # the share by which a total of rounded numbers may be off
_LARGEST_SUMMED = 1e290  # so that no sum overflows
_EXACT = 1e-9  # the same share, where there is no label to back it up
_FEWEST_SUMMED = 5  # numbers above a total that has no label


class _Sums(NamedTuple):
    """Holds the sums of a table's numbers over some rows."""

    rows: int
    totals: Floats  # (decimal marks, columns), since the mark is not known yet
    counts: Floats  # (columns,), of the cells that held a number
    nonzero: Floats  # (columns,), of those that held another than 0

    def since(self, earlier: "_Sums") -> "_Sums":
        """Return the sums of the rows that were added after `earlier`."""
        return _Sums(
            rows=self.rows - earlier.rows,
            totals=self.totals - earlier.totals,
            counts=self.counts - earlier.counts,
            nonzero=self.nonzero - earlier.nonzero,
        )


class Subtotals:
    """Finds rows that add up the rows above them, under a label such as "North Total" or none.

    It is shown every row in order. Rows are parsed only once a label calls for their sums, so that
    a file without subtotals costs next to nothing. Until then their text is kept, up to `memory`
    characters. `categories` are a model's, in folded form.
    """

    def __init__(
        self, shape: RowShape, categories: Collection[str], memory: float = math.inf
    ) -> None:
        self._separator = shape.separator
        self._width = shape.width
        self._margin = shape.margin
        self._memory = memory
        self._data_labels = set(categories)  # are categories, however much they look like totals
        self._unread: deque[str] = deque()
        self._unread_size = 0
        zeros = np.zeros(self._width)
        self._sums = _Sums(0, np.zeros((len(DECIMAL_MARKS), self._width)), zeros, zeros)
        self._group_starts = deque([self._sums], maxlen=_MOST_GROUPS)
        self._after_gap: _Sums | None = None  # where the sums go on, if rows were forgotten
        self._found_any = False
        self._false_words = 0
        self._false_gaps = 0
        self.doubtful: Row | None = None  # the first that is called a subtotal, and does not add up

    def may_be_in(self, text: str) -> bool:
        """Return whether a line has a word such as "total", or starts with an empty cell."""
        if self._found_any or self._false_gaps < _MOST_FALSE_GAPS:
            empty_start = self._separator * (self._margin + 1)
            if self._separator != " " and f"\n{empty_start}" in f"\n{text}":
                return True
        if not self._found_any and self._false_words > _MOST_FALSE_WORDS:
            return False
        lower = text.lower()
        # A search for one letter is many times quicker, and most blocks lack one of a stem's.
        missing = {letter for letter in _STEM_LETTERS if letter not in lower}
        return any(stem in lower for stem in _WORD_STEMS if missing.isdisjoint(stem))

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
        has_no_label = row.margin > self._margin and WORD not in row.kinds
        if label is not None or has_no_label:
            self._sum_unread()
            stated = self._numbers([row.cells])[:, 0]
            if self._adds_up(stated, label):
                self.start_group()
                return True
        if label is not None and not self._found_any:
            self._data_labels.add(label)
        if label is not None and re.search(_CLEAR_LABEL, label):
            self.doubtful = self.doubtful or row
        if row.margin > self._margin:
            self._false_gaps += 1
        else:
            self._false_words += 1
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
        numbers[~(np.abs(numbers) < _LARGEST_SUMMED)] = np.nan
        return numbers.reshape(len(DECIMAL_MARKS), len(rows), self._width)

    def _sum_unread(self) -> None:
        if not self._unread:
            return
        lines = records((1, "".join(self._unread)), self._separator)
        rows = [split(record, self._separator) for _, record in lines]
        self._unread.clear()
        self._unread_size = 0
        numbers = self._numbers(rows)
        self._sums = _Sums(
            rows=self._sums.rows + len(rows),
            totals=self._sums.totals + np.nansum(numbers, axis=1),
            counts=self._sums.counts + np.isfinite(numbers[0]).sum(axis=0),
            nonzero=self._sums.nonzero + (np.abs(numbers[0]) > 0).sum(axis=0),
        )

    def _adds_up(self, stated: Floats, label: str | None) -> bool:
        """Return whether numbers are the sums, or the means, of whole groups of rows above them."""
        if label is None:
            starts = [self._group_starts[0], self._group_starts[-1]] if self._group_starts else []
            return any(_are_all_sums(stated, self._sums.since(start)) for start in starts)
        if self._after_gap is not None:
            return _exceed_sums(stated, self._sums.since(self._after_gap))
        groups = (self._sums.since(start) for start in reversed(self._group_starts))
        return any(self._fits_label(stated, group, label) for group in groups)

    def _fits_label(self, stated: Floats, group: _Sums, label: str) -> bool:
        numbers = np.count_nonzero(np.nan_to_num(stated[0]))
        if re.search(rf"\b{_MEAN_WORD}\b", label):
            expected = group.totals / np.maximum(group.counts, 1)
            needed = float(numbers)
        else:  # beside its sums, a row of totals may have a year, a rate or a mean
            expected = group.totals
            needed = numbers / 2
        close = np.isclose(stated, expected, rtol=_ROUNDING, atol=0) & (stated != 0)
        matches = close.sum(axis=1).max()
        # At first, one number that equals the one above it could be chance.
        is_evidence = matches * group.rows > 1 or (self._found_any and matches > 0)
        return bool(is_evidence and matches >= needed)


def _are_all_sums(stated: Floats, group: _Sums) -> bool:
    """Return whether each number of a row with no label is the sum of several above it."""
    filled = np.isfinite(stated[0])
    if not filled.any() or (group.nonzero[filled] < _FEWEST_SUMMED).any():
        return False
    close = np.isclose(stated[:, filled], group.totals[:, filled], atol=0)
    return bool(close.all(axis=1).any() and stated[0, filled].all())


def _exceed_sums(stated: Floats, last_rows: _Sums) -> bool:
    """Return whether most numbers exceed the sums of the many rows that are known of a group."""
    known_part = np.abs(last_rows.totals[0])
    exceeds = (np.abs(stated[0]) > known_part) & (last_rows.nonzero >= _FEWEST_SUMMED)
    return bool(exceeds.any() and 2 * exceeds.sum() >= np.isfinite(stated[0]).sum())


def totals_note(lines: list[int]) -> str:
    """Return the note on rows of totals that had no label."""
    if len(lines) == 1:
        return f"Skipped line {lines[0]}, which holds totals."
    return f"Skipped lines {listed(lines)}, which hold totals."


def totals_by_arithmetic(columns: Mapping[str, Cells]) -> list[int]:
    """Return the rows that are totals under any label, such as "All", or above their groups.

    With no label to go by, the groups must make up the whole table. They must add up in half its
    columns of numbers, and a lone total in all of them.
    """
    numbers = [np.asarray(cells) for cells in columns.values() if holds(cells, "f")]
    votes: Counter[tuple[int, ...]] = Counter()
    for values in numbers:
        totals = _leading_totals(values)
        if not totals:  # a total below its group leads the group once the rows are reversed
            totals = [len(values) - 1 - row for row in reversed(_leading_totals(values[::-1]))]
        if totals:
            votes[tuple(totals)] += 1
    for rows, count in votes.most_common(1):
        needed = len(numbers) if len(rows) == 1 else len(numbers) / 2
        if count >= needed:
            return list(rows)
    return []


def _leading_totals(values: Floats) -> list[int]:
    """Return the rows of totals, if a column is nothing but totals and the amounts below each."""
    # This rules out most columns without reading the rest of them.
    top = values[:3].tolist()
    if len(top) < 3 or not top[0] > 0 or top[0] < top[1] + top[2]:
        return []
    if (values < 0).any() or (values > np.float64(_LARGEST_SUMMED)).any():
        return []
    rows = np.flatnonzero(values > 0)
    if len(rows) <= 2 * _FEWEST_SUMMED:
        return []
    amounts = values[rows].astype(np.float64)
    running = np.cumsum(amounts)
    totals = []
    start = 0
    while start < len(amounts):
        expected = running[start] + amounts[start]
        tolerance = _EXACT * amounts[start]
        last = int(running.searchsorted(expected - tolerance))  # of the group
        if not start + 1 < last < len(amounts) or running[last] > expected + tolerance:
            return []
        totals.append(int(rows[start]))
        start = last + 1
    return totals if len(amounts) > _FEWEST_SUMMED * len(totals) else []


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
