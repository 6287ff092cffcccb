"""Tells a title from a header from the first row of data."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from ..._native.csv import Row
from ..names import fold
from .sample import BLANK, DATE, NUMBER, WORD, count_values
from .separators import Split
from .texts import fold_all
from .titles import are_units, is_rule


class Top:
    """The first rows of a file, and what each column holds in them."""

    def __init__(self, split: Split) -> None:
        self.rows, self.width, self._joined = split.rows, split.width, split.joined
        self.kinds = [kinds[: self.width].ljust(self.width, BLANK) for kinds in split.kinds]
        usual = [i for i, row in enumerate(self.rows) if row.width == self.width]
        data = usual[max(len(usual) // 4, 1) :] or usual  # leaves out a header and a padded title
        letters = "".join([self.kinds[i] for i in data]).encode()
        kinds = np.frombuffer(letters, np.uint8).reshape(len(data), self.width)
        words, used = (kinds == ord(WORD)).sum(axis=0), (kinds != ord(BLANK)).sum(axis=0)
        values = used - words
        # Columns of numbers or dates, give or take a typo.
        typed = (values > 0) & (words <= np.maximum(1, values // 10))
        self._typed_places = typed.nonzero()[0]
        self.typed: list[int] = self._typed_places.tolist()
        self.wordy: list[int] = (words > values // 10).nonzero()[0].tolist()
        self._used: list[int] = used.nonzero()[0].tolist()
        self.filled_width = max([self.rows[i].filled for i in data])

    def padded_numbers(self, start: int) -> dict[int, str]:
        """By column, the first cell from row `start` on that is like 007."""
        found: dict[int, str] = {}
        if re.search(r"\x000\d\d+\0", "\0" + self._joined.decode()):
            for row in self.rows[start:]:
                for place, cell in enumerate(row.cells):
                    if cell[:1] == "0" and 2 < len(cell) < 20 and cell.isdecimal():
                        found.setdefault(place, cell)
        return found

    def column(self, place: int, start: int) -> list[str]:
        """The cells of a column from row `start` on."""
        return [row.cells[place] for row in self.rows[start:] if place < row.width]

    def has_row_names(self, start: int) -> bool:
        """Whether the first column holds distinct labels from row `start` on."""
        labels = self.column(0, start)
        return len(set(labels)) == len(labels) > 0 and all(
            kinds[0] == WORD or label.isdigit()
            for label, kinds in zip(labels, self.kinds[start:], strict=True)
        )

    def find_names(self, names: Collection[str]) -> int | None:
        """The first row that holds all these folded names."""
        rows = enumerate(self.rows)
        return next((i for i, row in rows if set(names) <= set(map(fold, names_in(row)))), None)

    def first_full_row(self, start: int = 0) -> int:
        """The header, if there is one; else an early row of data."""
        candidates: list[tuple[int, bool]] = []
        for index, row in enumerate(self.rows[start:], start):
            names = names_in(row)
            filled = len(names) - names[1:].count("") - (not names[0] and len(self._used) > 2)
            if len(names) < self.filled_width - 1 or 2 * filled <= len(self._used):
                continue
            fits = len(names) == self.width or row.filled == self.filled_width
            if fits and not row.cells[0].startswith("# ") and self._is_like_data(index):
                if not candidates or not self.typed:
                    candidates.append((index, fits))
                break
            candidates.append((index, fits))
        if len(candidates) > 1:
            return max(candidates, key=lambda candidate: self._merit(*candidate))[0]
        return candidates[0][0] if candidates else start

    def has_names_too(self, index: int) -> bool:
        """Whether the row under a seeming header is no data or units, but the real header."""
        if index + 2 >= len(self.rows):
            return False
        cells, kinds = self.rows[index + 1].cells, self.kinds[index + 1]
        if kinds.count(WORD) != self.width or is_rule(cells):
            return False
        keys = list(map(fold, cells))
        if len(set(keys)) != self.width:
            return False
        if self.typed and are_units([cells[place] for place in self.typed]):
            return False
        signs = len(self.typed)
        for place in set(range(self.width)) - set(self.typed):
            below = Counter(map(fold, self.column(place, index + 2)))
            if keys[place] in below:
                return False
            signs += min(below.values(), default=0) > 1  # where no other word stands alone
        return signs >= (2 if self.typed else max(self.width, 2))

    def _is_like_data(self, index: int) -> bool:
        return WORD not in self._typed_among(self.kinds[index])

    def _typed_among(self, kinds: str) -> str:
        """Those of a row's kinds that stand in the typed columns."""
        return str(np.frombuffer(kinds.encode(), np.uint8).take(self._typed_places).data, "ascii")

    def _merit(self, index: int, fits: bool) -> tuple[bool, ...]:
        """How much a row is like a header, weightiest sign first."""
        row = self.rows[index]
        names = names_in(row)
        fits = fits or len(names) == self.width - 1 > 1
        after_gap = index > 0 and row.line > self.rows[index - 1].line + 1
        names = [""] * (self.width - len(names)) + names if row.filled < 2 else names
        complete = all(names[place] for place in self._used if 0 < place < len(names))
        return (
            fits,
            not count_values(self.kinds[index]) or not index,
            complete,
            len(names) >= self.filled_width,
            not row.cells[0].startswith("# "),
            after_gap and not count_values(self.kinds[index]),
        )

    def is_header(self, index: int, categories: Collection[str]) -> bool | None:
        """Whether a row names the columns; None if it might as well be data with a typo."""
        cells, kinds = names_in(self.rows[index]), self.kinds[index]
        if index == len(self.rows) - 1:
            return (
                WORD in kinds
                and not count_values(kinds)
                and not any(fold(cell) in categories for cell in cells)
            )
        if len(cells) < self.filled_width:
            kinds = BLANK + kinds  # names stand over the columns after R's row names
        typed = self._typed_among(kinds)
        words = typed.count(WORD)
        if words > count_values(typed):
            return True
        valued = [place for place in self.typed if kinds[place] in (NUMBER, DATE)]
        if valued and not words and not self._counts_up(cells, valued):
            return False
        if self._has_text_like_below(index, kinds, categories):
            return False
        if not valued:
            return bool(words) or (not self.typed and WORD in kinds)
        if not self._counts_up(cells, valued, evenly=not words):
            return None if words else False
        return bool(words) or self._stands_apart(index, valued)

    def _has_text_like_below(self, index: int, kinds: str, categories: Collection[str]) -> bool:
        """Whether a row's word comes again in its column, or is a code like most of those there."""
        cells, typed = names_in(self.rows[index]), set(self.typed)
        forms = Counter(map(_code_form, cells))
        for place, (cell, kind) in enumerate(zip(cells, kinds, strict=False)):
            if kind != WORD or place in typed:
                continue
            below, form = self.column(place, index + 1), _code_form(cell)
            if fold(cell) in categories or fold(cell) in fold_all(below):
                return True
            # Names may be numbered alike, as player1 and player2 are.
            if not form or ("0" in form and cell[0].isalpha() and forms[form] > 1):
                continue
            if 2 * list(map(_code_form, below)).count(form) > max(len(below), 3):
                return True
        return False

    def _counts_up(self, cells: Sequence[str], places: Sequence[int], evenly: bool = False) -> bool:
        """Whether these cells are like 0, 1, 2, or years, or wavelengths."""
        try:
            numbers = [float(cells[place]) for place in places]
        except (ValueError, IndexError):
            return False
        steps = {later - earlier for earlier, later in pairwise(numbers)}
        if all(n.is_integer() and 1900 <= n <= 2100 for n in numbers):
            return 0 not in steps and (bool(steps) or not evenly)
        if len(numbers) >= 12:  # no row of measurements keeps rising, and stands apart, by chance
            return min(steps) > 0 or max(steps) < 0
        return len(numbers) >= 3 and len(steps) == 1 and min(steps) > 0

    def _stands_apart(self, index: int, places: Sequence[int]) -> bool | None:
        """Whether a row's numbers are unlike those below: far off, or whole among fractions."""
        apart = 0
        for place in places:
            first, *below = self.column(place, index)
            numbers = [n for cell in below if (n := _number(cell)) is not None]
            if len(numbers) < 3 or (number := _number(first)) is None:
                continue
            low, high = min(numbers), max(numbers)
            fractions = sum(not cell.lstrip("-").isdigit() for cell in below)
            apart += (first.isdigit() and fractions > 0.7 * len(below)) or not (
                2 * low - high <= number <= 2 * high - low
            )
        if 2 * apart <= len(places):
            return False
        # Zeros, then fractions, is also how many a table of measurements begins.
        return True if len(self.rows) - index > 8 else None

    def first_data_row(self, index: int, start: int = 0) -> int:
        """Go back from a row of data over those that are only too sparse to have stood out."""
        while index > start and self.rows[index - 1].width == self.width:
            cells = self.rows[index - 1].cells
            lone_word = self.kinds[index - 1][0] == WORD and self.rows[index - 1].filled == 1
            if lone_word and cells[0] not in self.column(0, index):
                break
            index -= 1
        return index


def names_in(row: Row) -> list[str]:
    """A row's cells without the "# " that numpy.savetxt puts before a header."""
    return [row.cells[0].removeprefix("# "), *row.cells[1:]]


def _code_form(cell: str) -> str | None:
    """What addresses have in common, or codes such as AB-1234, or numbered words such as img7."""
    if address := re.search(r"\w(@)\w+\.|(://)", cell):
        return address[1] or address[2]
    shape, digits = re.subn(r"\d", "0", cell)
    if digits > 3:
        return re.sub(r"[^\W\d]", "a", shape)
    return re.sub("0+", "0", shape) if digits else None


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
