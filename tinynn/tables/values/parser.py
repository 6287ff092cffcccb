"""Decides whether columns of text hold numbers, dates, times or categories, and reads them.

One cell cannot say whether 1,234 is a thousand, or 01/02/2024 is in January. What the user says
settles it, then the column's other cells, then what a model remembers, then the other columns.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Floats, Mask
from ..cells import EXACT_WHOLES, Cells, Text, as_text, spell
from ..names import listed
from .amounts import CURRENCY, Amounts, read_amounts
from .conventions import AmbiguityError, Conventions
from .dates import MICROS_A_DAY, NOT_A_DATE, epoch_seconds, read_moments
from .kinds import BLANKS, BLANKS_AMONG_WORDS, CODE, DATE, NUMBER, TIME, kinds_of, spellings
from .reading import DATE_ORDERS, DECIMAL_MARKS, DURATION, Columns, Reading
from .shapes import narrowed
from .words import number_in

_PROBE = 40  # labels looked at to tell a column of words without parsing them all
_TYPO_SHARE = 0.15  # of cells; with more words than this, a column is text such as ticket codes
_FEW_VALUES = 20  # distinct numbers that may be labels, as in 1, 2, 3, 4+
_FEW_WORDS = 3  # distinct words that may all be ways to write a blank
_MARK_NAMES = {".": "decimal point", ",": "decimal comma"}
STAMP = r"(?:19|20)\d{10}(?:\d\d)?"  # digits that may be a date and a time, as 20240131093000


class Typed(NamedTuple):
    cells: Cells
    reading: Reading


Pending = Callable[[], Typed]  # is called after all columns' conventions have been observed


def parse_columns(columns: Mapping[str, Cells], conventions: Conventions) -> Columns:
    """Read each column as it is known to be, or else as what it seems to be."""
    pending = {
        name: _ColumnParser(name, cells, conventions.known.get(name), conventions).read()
        for name, cells in columns.items()
    }
    parsed = Columns()
    for name in columns:
        parsed.add(name, *pending.pop(name)())
    return parsed


def blank_numbers(blanks: Sequence[str]) -> Floats:
    numbers = read_amounts([blank.strip() for blank in blanks]).values
    return np.unique(numbers[np.isfinite(numbers)])


def without_blanks(values: Array, blanks: Sequence[str]) -> Array:
    """With NaN for each number, such as -999, that stands for a blank."""
    marks = blank_numbers(blanks)
    marks = marks.astype(values.dtype) if values.dtype.kind == "f" else marks
    return np.where(np.isin(values, marks), np.nan, values)


def are_days(values: Array) -> bool:
    """Whether they are dates written as 20240131."""
    known = values[~np.isnan(values)].astype(np.float64)
    year, month, day = known // 10_000, known // 100 % 100, known % 100
    real = np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))
    return bool(len(known) and (real & (year >= 1900) & (year < 2100)).all())


class _ColumnParser:
    """Work is done once for each distinct label, not for each cell."""

    def __init__(
        self, name: str, cells: Cells, known: Reading | None, conventions: Conventions
    ) -> None:
        self.name, self.cells, self.conventions = name, cells, conventions
        self.origin, self.options = conventions.origin, conventions.origin.options
        self.strict = known is not None
        blanks = dict.fromkeys([*(known.blanks if known else ()), *self.options.blanks])
        kept = tuple(blank for blank in blanks if blank not in self.options.not_blanks)
        self.reading = replace(known or Reading(), blanks=kept)

    def read(self) -> Pending:
        cells, kind = self.cells, self.reading.kind
        if not isinstance(cells, Text):
            dated = kind == "date" and cells.dtype.kind in "fiu"
            cells = epoch_seconds(cells) if dated and self.reading.unit else cells
            stamps = dated and ((cells > 1.9e11).any() or are_days(cells))
            if kind != "category" and not stamps:
                return self._read_array(cells)
            cells = as_text(cells)
        self.text = cells
        if kind == "category" or (cells.declared and not self.strict):
            return self._read_words()
        # The scanner has already stripped a file's cells.
        stripped = cells.labels if self.origin.is_file else list(map(str.strip, cells.labels))
        self.labels: Any = narrowed(stripped)
        self.counts = cells.counts()
        blanks = spellings(BLANKS, self.reading.blanks, self.options.not_blanks)
        self.filled = self.counts > 0
        if not blanks.isdisjoint(self.labels):
            self.filled &= [label not in blanks for label in self.labels]
        for guess in [kind] if self.strict else self._likely_kinds():
            plain = guess == "number" and self.reading.unit != DURATION
            if pending := self._read_numbers() if plain else self._read_moments(guess):
                return pending
        return self._read_words()

    def _read_array(self, values: Array) -> Pending:
        reading = self.reading
        if values.dtype.kind == "M":
            if self.strict and reading.kind != "date" and not np.isnat(values).all():
                raise ValueError(f"{self.origin.column(self.name)} must hold numbers, not dates.")
            reading = replace(reading, kind="date")
        elif values.dtype.kind == "m":
            reading = reading if self.strict else replace(reading, unit=DURATION)
        elif reading.blanks:
            values = without_blanks(values, reading.blanks)
        if reading.kind != "number":
            return lambda: Typed(values, reading)
        return lambda: Typed(values, replace(reading, decimal=self._decimal_mark({}, None)))

    def _likely_kinds(self) -> list[str]:
        places = self.filled.nonzero()[0]
        if not len(places):  # blanks and "None" alone are words
            return ["number"] * BLANKS_AMONG_WORDS.issuperset(map(str.lower, self.labels))
        probe = places[:: len(places) // _PROBE + 1]
        labels = [self.labels[place] for place in probe]
        if all(re.fullmatch(STAMP, label) for label in labels):
            return ["date", "number"]
        kinds = np.array(list(kinds_of(labels).replace(CODE, NUMBER)))
        letters = {"number": NUMBER, "date": DATE, "time": TIME}
        rows = {kind: self.counts[probe[kinds == letter]].sum() for kind, letter in letters.items()}
        kind = max(rows, key=rows.__getitem__)
        words = probe[kinds != letters[kind]]
        wordy = len(words) > _FEW_WORDS and self.counts[words].sum() > rows[kind]
        return [] if wordy or not rows[kind] else [kind]

    def _read_numbers(self) -> Pending | None:
        real = self.text.numbers  # a float among texts has a decimal point, whatever they have
        amounts = read_amounts([f"{x}e0" if x in real else x for x in self.labels])
        values, forms = amounts.values, amounts.forms
        unit = self.conventions.units.get(self.name) or self.reading.unit or self._unit(amounts)
        # A currency sign may be missing from some cells, and so may a unit that a model knows.
        bare = bool(self.reading.unit or re.fullmatch(CURRENCY, unit))
        good = amounts.where([bool(f and f.unit in (unit, "" if bare else unit)) for f in forms])
        if self.strict:
            for place in (self.filled & ~good).nonzero()[0]:
                if self.labels[place].lower() in ("true", "false"):
                    values[place], good[place] = number_in(self.labels[place]), True
        good &= self.filled
        if not self.strict and self._are_codes(amounts, good):
            return None
        if not self._accept(good, values, f"a number in {unit}" if unit else "a number"):
            return None
        if unit and not self.reading.unit:
            self.conventions.units[self.name] = unit
            self.origin.note(f"Read column {self.name!r} without its unit, {unit!r}.")
        unsure = self._observe_marks(amounts, good)

        def finish() -> Typed:
            # Decimals would not all have three digits or none, as 985 and 1,115 do.
            bare_sizes = np.abs(values[good > unsure[","]])
            thousands = unsure[","].sum() >= 3 and len(bare_sizes) and 10 <= bare_sizes.max() < 1000
            marks = {mark: where for mark, where in unsure.items() if where.any()}
            decimal = self._decimal_mark(marks, "." if thousands and len(marks) == 1 else None)
            numbers = np.where(good, values, np.nan)
            for mark, grouped in unsure.items():
                if mark != decimal and grouped.any():
                    numbers[grouped] = np.rint(numbers[grouped] * 1000)
                    self.origin.note(f"Read {mark!r} in column {self.name!r} as parting thousands.")
            if not self.strict:
                self._note_lost_spellings(numbers)
            if self.reading.blanks:
                numbers = without_blanks(numbers, self.reading.blanks)
            cells = np.append(numbers, np.nan)[self.text.codes]
            return Typed(cells, replace(self.reading, decimal=decimal, unit=unit))

        return finish

    def _unit(self, amounts: Amounts) -> str:
        """The only currency, or else the commonest unit, which may be none."""
        uses: dict[str, float] = {"": 0}
        rows = np.bincount(amounts.places, self.counts * self.filled, len(amounts.forms))
        for form, count in zip(amounts.forms, rows, strict=True):
            if form and count:
                uses[form.unit] = uses.get(form.unit, 0) + count
        currencies = [unit for unit in uses if re.fullmatch(CURRENCY, unit)]
        return currencies[0] if len(currencies) == 1 else max(uses, key=uses.__getitem__)

    def _are_codes(self, amounts: Amounts, good: Mask) -> bool:
        """Whether they are like 3A and 4A, or too long for a float64 to hold."""
        if amounts.where([bool(form and form.coded) for form in amounts.forms])[good].all():
            return bool(good.any() and (good.sum() <= _FEW_VALUES or (self.filled > good).any()))
        long = good & (np.abs(amounts.values) >= EXACT_WHOLES)
        if not long.any() or not all(self.labels[at].isdigit() for at in good.nonzero()[0]):
            return False
        codes = len(set(compress(self.labels, long)))
        return len(np.unique(amounts.values[long])) < codes or 2 * codes <= self.counts[long].sum()

    def _observe_marks(self, amounts: Amounts, good: Mask) -> dict[str, Mask]:
        """Tell the conventions which decimal mark the cells show, and return the unsure ones."""
        unsure, sure = {}, []
        for mark in DECIMAL_MARKS:
            marked = good & amounts.where([bool(f and f.mark == mark) for f in amounts.forms])
            unsure[mark] = marked & amounts.where([bool(f and f.unsure) for f in amounts.forms])
            if (marked > unsure[mark]).any():
                sure.append((*self.text.first_row(marked > unsure[mark]), mark))
        for row, label, mark in sorted(sure):
            if conflict := self.conventions.observe(self.name, "decimal", {mark}, row):
                other = _MARK_NAMES[".,".replace(mark, "")]
                problem = f"has a {_MARK_NAMES[mark]}, which contradicts {conflict} (a {other})."
                raise ValueError(self.origin.cell_message(self.name, row, label, problem))
        return unsure

    def _decimal_mark(self, unsure: dict[str, Mask], likely: str | None) -> str | None:
        usual = self.origin.usual_mark if set(unsure) == {self.origin.usual_mark} else None
        known = self.reading.decimal
        if (usual, known) == (",", "."):  # between semicolons, 1,234 speaks against the model
            usual = known = None
        mark = self.conventions.decide(self.name, "decimal", known, usual)
        if not unsure:
            return mark
        written, where = next(iter(unsure.items()))
        row, label = self.text.first_row(where)
        if mark := mark or likely:
            self.conventions.require(self.name, "decimal", {mark}, row)
            return mark
        value, other = read_amounts(narrowed([label.strip()])).values[0], ".,".replace(written, "")
        ways = [("decimal", written, "for the first"), ("decimal", other, "for the second")]
        problem = f"could be {value:g} or {value * 1000:.0f}. {self.origin.advice(ways)}"
        raise AmbiguityError(self.origin.cell_message(self.name, row, label, problem))

    def _note_lost_spellings(self, numbers: Floats) -> None:
        """A postcode loses its leading 0, and version 3.10 becomes 3.1."""
        keep = f"({self.options.spell('categorical', self.name)} keeps"
        labels = "\n".join(self.labels)
        if padded := re.search(r"(?m)^0\d{2,18}$", labels):
            number = int(padded[0])
            self.origin.note(f"Read {padded[0]!r} in column {self.name!r} as {number} {keep} it).")
        if len(np.unique(numbers[self.filled])) < self.filled.sum():
            present = set(self.labels)
            for pair in re.finditer(r"(?m)^(?:0+([1-9]\d*)|(\d+[.,]\d*[1-9])0+)$", labels):
                if (short := pair[1] or pair[2]) in present:
                    both = f"{short!r} and {pair[0]!r} in column {self.name!r}"
                    self.origin.note(f"Read {both} as one number {keep} them apart).", lost=True)
                    break

    def _read_moments(self, kind: str) -> Pending | None:
        """Dates, times of day, or durations, which are numbers written as times."""
        reading, told = self.reading, self.options.date_order
        moments = read_moments(self.labels, kind, reading.utc, "mdy" in (told, reading.date_order))
        if reading.unit:  # then a bare number is so many seconds
            seconds = read_amounts(self.labels).values
            seconds = (epoch_seconds(seconds) if kind == "date" else seconds) * 1e6
            for each in moments.values():
                np.copyto(each, np.rint(seconds), "unsafe", np.abs(seconds) < 2**62)
        allowed = [told] if told else DATE_ORDERS
        goods = {o: self.filled & (moments[o] != NOT_A_DATE) for o in allowed}
        most = max(map(np.count_nonzero, goods.values()))
        orders = [order for order, good in goods.items() if np.count_nonzero(good) == most]
        good, first = goods[orders[0]], moments[orders[0]]
        digits = not self.strict and all(map(str.isdigit, compress(self.labels, self.filled)))
        if (digits and (self.filled > good).any()) or not self._accept(good, first, f"a {kind}"):
            return None
        if kind == "time" and not self.strict and first.max() > MICROS_A_DAY:
            reading, kind = replace(reading, unit=DURATION), "number"
        if orders[1:] and orders[-1] == "ymd" != reading.date_order and most:
            # 15/01/24 could be in 2015, but that is rare: it counts only if it spans fewer years.
            rare = moments["ymd"][good]
            if (rare != first[good]).any() and np.ptp(rare) + 366 * MICROS_A_DAY > np.ptp(
                first[good]
            ):
                orders.pop()
        row, label = self.text.first_row(good) if most else (0, "")
        if conflict := self.conventions.observe(self.name, "date_order", set(orders), row):
            advice = self.origin.advice([("date_order", order, "") for order in orders])
            problem = f"is among dates in another order than that of {conflict}. {advice}"
            raise ValueError(self.origin.cell_message(self.name, row, label, problem))
        differs = good & np.any([moments[order] != first for order in orders], axis=0)

        def finish() -> Typed:
            order = self.conventions.decide(self.name, "date_order", reading.date_order)
            if differs.any():
                row, label = self.text.first_row(differs)
                if not order:
                    advice = self.origin.advice([("date_order", each, "") for each in orders])
                    problem = f"has no clear order of day and month. {advice}"
                    raise AmbiguityError(self.origin.cell_message(self.name, row, label, problem))
                self.conventions.require(self.name, "date_order", {order}, row)
            values = np.append(np.where(good, moments[order or orders[0]], NOT_A_DATE), NOT_A_DATE)
            fractions = values[:-1][good] % 10**6
            unit = "us" if (fractions % 1000).any() else "ms" if fractions.any() else "s"
            dtype = "M8" if kind == "date" else "m8"
            cells = values.view(f"{dtype}[us]").astype(f"{dtype}[{unit}]")[self.text.codes]
            order = order if kind == "date" else None
            return Typed(cells, replace(reading, kind=kind, date_order=order))

        return finish

    def _accept(self, good: Mask, values: Array, what: str) -> bool:
        """True if every cell is a value, and False if the column is text. A typo raises."""
        bad = self.filled & ~good
        if not bad.any():
            return True
        repeats = self.counts[bad]
        misfits, fits = int(repeats.sum()), int(self.counts[good].sum())
        if not self.strict:
            rare = misfits <= max(_TYPO_SHARE * (fits + misfits), min(2, fits // 2))
            if not rare and len(set(compress(self.labels, bad))) > _FEW_WORDS:
                return False
            if len(np.unique(values[good])) <= _FEW_VALUES and (not rare or repeats.min() >= 3):
                return False
        row, label = self.text.first_row(bad)
        ways = [("blanks", label[:50], "if it means no value")]
        if not self.strict:
            ways += [("categorical", self.name, "to read the column as text")]
            ways += [("drop", self.name, "")]
        others = f" (nor are {misfits - 1:,} more cells)" if misfits > 2 else ""
        advice = self.origin.advice(ways, "Correct it")
        raise ValueError(
            self.origin.cell_message(self.name, row, label, f"is not {what}{others}. {advice}")
        )

    def _read_words(self) -> Pending:
        """A file has no None, so there NA and the like are blanks, unless they are among codes."""
        origin, text, told = self.origin, self.text, self.reading.blanks
        usual = BLANKS_AMONG_WORDS if origin.is_file else frozenset()
        usual = usual.difference(origin.categories.get(self.name, ()))
        found = sorted(spellings(usual, told, self.options.not_blanks).intersection(text.labels))
        guessed = [word for word in found if word not in spellings(frozenset(), told, ())]
        if "na" in map(str.lower, guessed) and self.name not in origin.categories:
            words = [word for word in text.labels[:_PROBE] if word.lower() not in BLANKS]
            pairs = sum(len(w) == 2 and w.isalpha() and w.lower() != "no" for w in words)
            if pairs and pairs + sum(len(word) == 1 for word in words) >= 0.6 * len(words):
                blank = self.options.spell("blanks", "NA")
                origin.note(f"Kept 'NA' in column {self.name!r} as a code ({blank} blanks it).")
                found, guessed = ([w for w in ws if w.lower() != "na"] for ws in (found, guessed))
        if guessed and self.name not in origin.categories:
            keep = self.options.spell("not_blanks", guessed[0])
            where = f"in column {self.name!r}"
            origin.note(f"Read {listed(guessed)} {where} as blank ({keep} keeps it).")
        if self.reading.unit or self.reading.decimal or self.reading.date_order:
            text = text.relabelled(self._as_values(text))
        if found:
            text = text.relabelled(["" if label in found else label for label in text.labels])
        typed = Typed(text, replace(self.reading, kind="category", blanks=(*told, *guessed)))
        return lambda: typed

    def _as_values(self, text: Text) -> list[str]:
        """Categories that were read as numbers or dates in training are spelled as those were."""
        labels, reading = list(text.labels), self.reading
        if reading.date_order:
            dates = read_moments(labels, "date")[reading.date_order].view("M8[us]")
            return [x if np.isnat(at) else spell(at) for x, at in zip(labels, dates, strict=True)]
        amounts = read_amounts(labels)
        for at, form in enumerate(map(amounts.forms.__getitem__, amounts.places)):
            plain = labels[at] in text.numbers or labels[at].isdigit()
            if form and form.unit in ("", reading.unit) and not plain:
                grouped = form.unsure and form.mark != (reading.decimal or ".")
                value = amounts.values[at]
                labels[at] = spell(round(value * 1000) if grouped else value)
        return labels
