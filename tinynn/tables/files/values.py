"""Decides whether a scanned column holds numbers, dates or text, and makes its array."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._native import csv
from ..._native.csv_texts import are_unlike, pick
from ...limits import MAX_CATEGORIES
from ..cells import Cells, Text
from ..names import fold
from .amounts import CURRENCY, read_numbers
from .conventions import Conventions
from .dates import NOT_A_DATE, read_dates
from .layout import listed, quoted
from .options import Options
from .sample import DATE, NUMBER, WORD, kinds_in
from .texts import Texts, join, split

# A column's array, made once every column has had its say on the file's conventions.
Pending = Callable[[], Cells]

_PROBE = 40  # texts looked at to tell a column of words without parsing them all
_TYPO_SHARE = 0.15  # of cells; with more words than this, a column is text such as ticket codes
_FEW_VALUES = 20  # distinct numbers that may be labels, as in 1, 2, 3, 4+
_FEW_WORDS = 3  # distinct words that may all be ways to write a blank
_YEAR = 366 * 86_400
_KINDS = {"number": NUMBER, "date": DATE, "category": WORD}


def read_column(
    name: str,
    cells: csv.Cells,
    conventions: Conventions,
    kind: str | None = None,
    categories: Collection[str] | None = None,
) -> Pending | None:
    """Read a column as `kind`, or as what it seems to be. None asks for a scan as text.

    `categories` are those a model knows, folded.
    """
    if not cells.seen & csv.TEXT and kind in (None, "number"):
        return _numbers(name, cells, conventions)
    column = _Column(name, cells, conventions)
    guess = _KINDS[kind] if kind else column.guess_kind()
    if guess != WORD:
        read = column.read_dates if guess == DATE else column.read_numbers
        if pending := read(strict=kind is not None):
            return pending
    if cells.seen & csv.NUMBER:
        return None
    words = column.read_words(categories)
    return lambda: words


def as_written(cells: csv.Cells) -> Text:
    """A column that was scanned as text, with no spelling taken for a blank."""
    # A copy, since reading the same cells as numbers writes over them.
    return Text(_places(cells).copy(), split(cells.texts))


def _places(cells: csv.Cells) -> NDArray[np.intp]:
    """Of each cell's text, or -1."""
    places = cells.values.view(np.int64)
    if cells.seen != csv.TEXT:
        places = np.where(cells.tags == csv.TEXT, places, -1)
    return places.astype(np.intp, copy=False)


def _numbers(name: str, cells: csv.Cells, conventions: Conventions) -> Pending:
    conventions.see_numbers(name, cells)

    def settle() -> Cells:
        values = conventions.settle_numbers(name, cells)
        if blanks := conventions.source.options.blanks:  # such as -999
            marks = read_numbers(Texts(join([blank.strip() for blank in blanks]), len(blanks)))
            values = np.where(np.isin(values, marks.values[marks.tags != csv.TEXT]), np.nan, values)
        return values

    return settle


class _Column:
    """A column with text in it. Work is done once for each distinct text, not for each cell."""

    def __init__(self, name: str, cells: csv.Cells, conventions: Conventions) -> None:
        self.name, self.cells, self.conventions = name, cells, conventions
        self.source = conventions.source
        self.options: Options = self.source.options
        self.texts = Texts(cells.texts, cells.text_count)
        self._blanks = conventions.blanks.find(self.texts)  # if the others are numbers or dates

    @cached_property
    def bare(self) -> int:
        """How many cells the scanner read as numbers."""
        cells = self.cells
        return int(np.count_nonzero(cells.tags & csv.NUMBER)) if cells.seen & csv.NUMBER else 0

    @cached_property
    def places(self) -> NDArray[np.intp]:
        return _places(self.cells)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.places + 1, minlength=self.texts.count + 1)[1:]

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        """Which texts would have to be values in a column of numbers or dates."""
        filled = np.ones(self.texts.count, bool)
        filled[list(self._blanks)] = False
        return filled

    def guess_kind(self) -> str:
        has_bare = self.cells.seen & csv.NUMBER
        if len(self._blanks) == self.texts.count:  # blanks and "None" alone are words
            only_blanks = self.conventions.blanks.among_words.issuperset(self._blanks.values())
            return NUMBER if has_bare or only_blanks else WORD
        places = self.filled.nonzero()[0] if self._blanks else range(self.texts.count)
        for size in (_PROBE // 4, _PROBE):
            probe = list(map(int, places[:: len(places) // size + 1]))
            kinds = kinds_in(pick(self.texts.joined, probe), len(probe))
            if not has_bare and not kinds.strip(WORD):
                return WORD
        weights = {NUMBER: self.bare * len(probe) / len(places), DATE: 0.0}
        words = 0
        for kind, count in zip(kinds, self.counts[probe].tolist(), strict=True):
            if kind in weights:
                weights[kind] += count
            else:
                words += count
        kind = max(weights, key=weights.__getitem__)
        many_words = kinds.count(WORD) > _FEW_WORDS and words > weights[kind]
        return WORD if many_words or not weights[kind] else kind

    def read_numbers(self, strict: bool) -> Pending | None:
        if len(self._blanks) == self.texts.count:
            np.putmask(self.cells.values, self.cells.tags == csv.TEXT, np.nan)
            return _numbers(self.name, self.cells, self.conventions)
        numbers = read_numbers(self.texts)
        good = self.filled & (numbers.tags != csv.TEXT)
        uses = np.bincount(numbers.unit_places, self.counts * good, len(numbers.units))
        uses[0] += self.bare
        unit = self.conventions.units.get(self.name)
        if unit is None:
            marked = [u for u in numbers.units[1:] if re.fullmatch(CURRENCY, u)]
            unit = marked[0] if len(marked) == 1 else numbers.units[int(uses.argmax())]
        # A currency sign may be missing from some cells. Any other unit is on all or none.
        allowed = {unit, ""} if re.fullmatch(CURRENCY, unit) else {unit}
        good &= np.array([each in allowed for each in numbers.units])[numbers.unit_places]
        values = self._spread(np.where(good, numbers.values, np.nan), self.cells.values)
        tags = self._spread(np.where(good, numbers.tags, csv.EMPTY), self.cells.tags)
        bare_is_bad = "" not in allowed
        what = f"a number in {unit}" if bare_is_bad else "a number"
        if not self._accept(good, bare_is_bad, values, what, strict):
            return None
        if unit:
            self.conventions.units[self.name] = unit
            self.source.note(f"Read column {self.name!r} without its unit, {unit!r}.")
        seen = int(np.bitwise_or.reduce(tags))
        cells = csv.Cells(values, tags.astype(np.uint8), seen, self.cells.lines)
        return _numbers(self.name, cells, self.conventions)

    def _spread(self, of_texts: NDArray[Any], of_cells: NDArray[Any]) -> NDArray[Any]:
        """For each cell, the item of its text or, if it has none, its own."""
        return np.where(self.places < 0, of_cells, of_texts[self.places])

    def read_dates(self, strict: bool) -> Pending | None:
        possible = self.conventions.date_orders(self.name)
        readings = read_dates(self.texts, self.options.date_order)
        readings = {order: dates for order, dates in readings.items() if order in possible}
        goods = {order: self.filled & (dates != NOT_A_DATE) for order, dates in readings.items()}
        most = max(np.count_nonzero(good) for good in goods.values())
        orders = [order for order, good in goods.items() if np.count_nonzero(good) == most]
        good = goods[orders[0]]
        if not self._accept(good, True, readings[orders[0]], "a date", strict):
            return None
        if len(orders) > 1 and orders[-1] == "ymd" and most:
            # 15/01/24 could be in 2015, but that is rare: it counts only if it spans fewer years.
            usual, rare = readings[orders[0]], readings["ymd"]
            if usual is not rare and np.ptp(rare[good]) + _YEAR > np.ptp(usual[good]):
                orders.pop()
        self.conventions.see_dates(self.name, set(orders))
        differs = np.zeros(len(good) + 1, bool)
        for order in orders[1:]:
            if readings[order] is not readings[orders[0]]:
                differs[:-1] |= good & (readings[order] != readings[orders[0]])
        row = int(differs[self.places].argmax()) if differs.any() else None
        example = None if row is None else (self._text(row), self.cells.lines[row])
        name, conventions, places = self.name, self.conventions, self.places

        def settle() -> Cells:  # holds on to no texts, which can be many
            order = conventions.settle_dates(name, *example) if example else orders[0]
            seconds = np.append(np.where(good, readings[order], NOT_A_DATE), NOT_A_DATE)
            return seconds[places].view("datetime64[s]")

        return settle

    def _accept(
        self,
        good: NDArray[np.bool_],
        bare_is_bad: bool,
        values: NDArray[Any],
        what: str,
        strict: bool,
    ) -> bool:
        """True if every cell is a value, False if the column is text. A typo raises."""
        bad = self.filled & ~good
        if not bad.any() and not (self.bare and bare_is_bad):
            return True
        repeats = self.counts[bad]
        misfits = int(repeats.sum()) + self.bare * bare_is_bad
        if not misfits:
            return True
        fits = int(self.counts[good].sum()) + self.bare * (not bare_is_bad)
        if not strict:
            rare = misfits <= max(_TYPO_SHARE * (fits + misfits), min(2, fits // 2))
            if not rare and len(repeats) > _FEW_WORDS:
                return False
            few_values = len(np.unique(values[values == values][:100_000])) <= _FEW_VALUES
            if few_values and (not rare or (len(repeats) and repeats.min() >= 3)):
                return False
        rows = np.append(bad, False)[self.places]
        if bare_is_bad:
            rows |= (self.cells.tags & csv.NUMBER) > 0
        raise self._typo(int(rows.argmax()), misfits, what, strict)

    def _text(self, row: int) -> str:
        place = int(self.places[row])
        return f"{self.cells.values[row]:g}" if place < 0 else self.texts.at([place])[0]

    def _typo(self, row: int, misfits: int, what: str, strict: bool) -> ValueError:
        spell, line = self.options.spell, int(self.cells.lines[row])
        text = self._text(row)
        others = f" (nor are {misfits - 1:,} more cells)" if misfits > 2 else ""
        ways = [f"{spell('blanks', text[:50])} if it means no value"]
        if row == 0 or fold(text) == fold(self.name):
            ways.append(f"{spell('skip_lines', line)} if the line holds units or more names")
        if row == 0 and line > 1 and not strict:
            ways.append(f"{spell('skip_lines', line - 1)} if that line is a title")
        if not strict:
            ways.append(f"{spell('categorical', self.name)} to read the column as text")
            ways.append(spell("drop", self.name))
        advice = ", ".join(ways[:-1]) + " or " * (len(ways) > 1) + ways[-1]
        problem = f"{quoted(text)} is not {what}{others}. Correct it, or pass {advice}."
        return self.source.error(problem, line, self.name)

    def read_words(self, categories: Collection[str] | None) -> Text:
        usual = self.conventions.blanks.among_words
        blanks = [text for text in dict.fromkeys(self._blanks.values()) if text in usual]
        if categories is not None:
            blanks = [text for text in blanks if fold(text) not in categories]
        elif "na" in map(fold, blanks) and self._has_codes():
            blank = self.options.spell("blanks", "NA")
            self.source.note(f"Kept 'NA' in column {self.name!r} as a code ({blank} blanks it).")
            blanks = [text for text in blanks if fold(text) != "na"]
        guessed = [text for text in blanks if text and text not in self.options.blanks]
        if guessed and categories is None:
            keep = self.options.spell("not_blanks", guessed[0])
            self.source.note(
                f"Read {listed(guessed)} in column {self.name!r} as blank ({keep} keeps it)."
            )
        words = Text(self.places, split(self.texts.joined))
        if blanks:
            kept = np.ones(self.texts.count + 1, bool)
            kept[[-1, *(place for place, text in self._blanks.items() if text in blanks)]] = False
            codes = np.where(kept, kept.cumsum() - 1, -1).take(words.codes)
            words = Text(codes, list(compress(words.labels, kept.tolist())))
        if categories is not None:
            return _respelled(words, categories)
        if len(words.labels) > MAX_CATEGORIES or are_unlike(self.texts.joined, self.texts.count):
            return words
        return self._merge_spellings(words)

    def _has_codes(self) -> bool:
        """Whether NA is in company such as EU and AS, or Ca and K."""
        if "na" in map(fold, self.options.blanks):
            return False
        words = self.texts.at(np.flatnonzero(self.filled)[:_PROBE].tolist())
        pairs = sum(len(word) == 2 and word.isalpha() and fold(word) != "no" for word in words)
        return pairs > 0 and pairs + sum(len(word) == 1 for word in words) >= 0.6 * len(words)

    def _merge_spellings(self, words: Text) -> Text:
        """Give a category its commonest spelling, where others differ only as typing does."""
        keys = _loosely(words.labels)
        if len(set(keys)) >= len(words.labels):
            return words
        commonest: dict[str, str] = {}
        example = ""
        for _, label, key in sorted(zip(-words.counts(), words.labels, keys, strict=True)):
            if (chosen := commonest.setdefault(key, label)) != label:
                example = f"{quoted(label)} as {quoted(chosen)}"
        if example:  # labels that trimming or composing made the same need no note
            self.source.note(f"Merged spellings in column {self.name!r}, such as {example}.")
        places = {key: place for place, key in enumerate(commonest)}
        codes = words.spread([places[key] for key in keys], -1, np.intp)
        return Text(codes, list(commonest.values()))


def _loosely(labels: Collection[str]) -> list[str]:
    """Labels without what typing varies: case, spacing, width, unseen marks, a last full stop."""
    # One call for all the labels: none has a space at either end.
    loose = fold(unicodedata.normalize("NFKC", "\0".join([*labels, ""])))
    if ".\0" in loose:
        loose = re.sub(r"\.(?<=[^\W\d_]\.)(?=\0)", "", loose)
    for mark in "\u200b\u200e\u200f\ufeff":
        loose = loose.replace(mark, "")
    return loose.split("\0")[:-1]


def _respelled(words: Text, categories: Collection[str]) -> Text:
    """Spellings that were merged in training must mean the same category in prediction."""
    ordered = sorted(categories)
    known = dict(zip(_loosely(ordered), ordered, strict=False))
    labels = [
        known[key] if key in known and fold(label) not in categories else label
        for label, key in zip(words.labels, _loosely(words.labels), strict=True)
    ]
    return Text(words.codes, labels)
