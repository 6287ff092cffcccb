"""Parses a column of text as numbers: finds its unit and its decimal mark, and applies them."""

import re
from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np

from ...arrays import Floats, Mask
from ..cells import EXACT_WHOLES
from ..names import quoted
from .amounts import CURRENCY, OTHER_MARK, read_amounts
from .conventions import AmbiguityError, Remedy
from .reading import DECIMAL_MARKS, Reading, Typed
from .text_column import FEW_VALUES, TextColumn
from .words import number_in

PERCENT_ADVICE = (
    "The model learned this column without percent signs, so 5% could be 5 or 0.05 to it. Give "
    "plain numbers as in training."
)

_MARK_NAMES = {".": "decimal point", ",": "decimal comma"}
_LARGEST_FRACTION = 10  # plain training values above this were not fractions: it is 1000%
_FEW_STEPS = 10  # distinct whole numbers that may be labels beside a limit, as in 1, 2, >2


def percent_divisor(reading: Reading) -> int | None:
    """Return what divides the 5 of 5% to put it on a model's scale, or None if that is unclear."""
    if reading.unit or reading.magnitude is None or reading.magnitude > _LARGEST_FRACTION:
        return 1
    return 100 if reading.magnitude <= 1 else None


def as_fractions(percentages: Floats) -> Floats:
    """Divide by 100, and round so that 1.1% gives the same float as 0.011 does."""
    distinct, places = np.unique(percentages, return_inverse=True)
    fractions = [float(f"{percentage / 100:.15g}") for percentage in distinct.tolist()]
    return np.array(fractions, dtype=np.float64)[places]


class NumberParser:
    """Reads a column in two steps, so that every column is seen before a mark is settled."""

    def __init__(self, column: TextColumn) -> None:
        self._column = column
        labels = column.labels
        if typed := column.text.numbers:
            labels = [_with_exponent(label) if label in typed else label for label in labels]
        self._amounts = read_amounts(labels)
        self._unit = (
            column.conventions.units.get(column.name) or column.reading.unit or self._find_unit()
        )
        self.good = self._find_numbers()  # marks the labels that are numbers in that unit

    def observe(self) -> bool:
        """Return whether the column holds numbers and, if so, report the mark that they show."""
        column = self._column
        if not column.known and (self._are_codes() or self._are_ranges()):
            return False
        self._refuse_mixed_formats()
        what = f"a number in {self._unit}" if self._unit else "a number"
        if not column.accepts(self.good, self._amounts.values, what):
            self._note_measurements_as_text(what)
            return False
        if self._unit and not column.reading.unit:
            column.conventions.units[column.name] = self._unit
        self._observe_marks()
        return True

    def finish(self) -> Typed:
        """Return a number for each label, or NaN, and the column's reading."""
        column = self._column
        decimal = self._decide_mark()
        numbers = np.where(self.good, self._amounts.with_decimal_mark(decimal), np.nan)
        unit = self._unit
        if unit == "%" and self._percent_divisor() == 100:
            numbers = as_fractions(numbers)
            unit = ""
            column.note("fractions", f"Read column {column.name!r} as in training: 5% is 0.05.")
        elif unit and not column.reading.unit:
            column.note("unit", f"Read column {column.name!r} without its unit, {unit!r}.")
        for mark in DECIMAL_MARKS:
            if mark != decimal and self._ambiguous(mark).any():
                note = f"Read {mark!r} in column {column.name!r} as parting thousands."
                column.note(f"thousands {mark}", note)
        self._note_limits()
        if not column.known:
            self._note_lost_spellings(numbers)
        return Typed(numbers, replace(column.reading, decimal=decimal, unit=unit))

    def _find_unit(self) -> str:
        """Return the only currency, or else the commonest unit, which may be none."""
        column, amounts = self._column, self._amounts
        filled_rows = column.counts * column.filled
        rows_by_form = np.bincount(amounts.places, filled_rows, minlength=len(amounts.forms))
        uses = Counter({"": 0})
        for form, rows in zip(amounts.forms, rows_by_form, strict=True):
            # Among a model's categories, 3A is a new one, and not 3 in another unit.
            if form and rows and not (column.lenient and form.coded):
                uses[form.unit] += rows
        currencies = [unit for unit in uses if re.fullmatch(CURRENCY, unit)]
        if len(currencies) == 1:
            return currencies[0]
        return max(uses, key=uses.__getitem__)

    def _find_numbers(self) -> Mask:
        column = self._column
        units = {self._unit}
        # A currency sign may be missing from some cells, and so may a unit that a model knows.
        if column.reading.unit or re.fullmatch(CURRENCY, self._unit):
            units.add("")
        good = self._amounts.where(lambda form: form.unit in units)
        if column.known:
            for place in np.flatnonzero(column.filled & ~good).tolist():
                if column.labels[place].lower() in ("true", "false"):
                    self._amounts.values[place] = number_in(column.labels[place])
                    good[place] = True
        if self._unit == "%" and "0" in column.text.numbers:  # a sheet's 0 is 0% in any format
            good |= [label == "0" for label in column.labels]
        return good & column.filled

    def _refuse_mixed_formats(self) -> None:
        """Refuse a sheet's plain numbers among its percentages, since 0.5 may mean 50% or 0.5%."""
        column = self._column
        stored = column.text.numbers
        if column.lenient or not any(label.endswith("%") for label in stored):
            return
        plain = self._amounts.where(lambda form: not form.unit) & (self._amounts.values != 0)
        plain &= column.filled & [label in stored for label in column.labels]
        if plain.any():
            advice = column.origin.advice(column.ways_to_leave_unread(), "Format them all alike")
            problem = f"is not a number in %, as other cells of the column are. {advice}"
            raise ValueError(column.message(plain, problem))

    def _note_measurements_as_text(self, what: str) -> None:
        """Say why a column is text, if it has many different numbers that cannot be codes."""
        column = self._column
        values = self._amounts.values[self.good]
        are_measurements = self._unit or (np.rint(values) != values).any()
        if are_measurements and len(values) > _FEW_STEPS:
            misfits = column.filled & ~self.good
            _, label = column.text.first_row(misfits)
            column.note(
                "numbers as text",
                f"Read column {column.name!r} as text, since {column.counts[misfits].sum():,} "
                f"cells such as {quoted(label)} are not {what}.",
            )

    def _are_codes(self) -> bool:
        """Return whether the labels are like 3A and 4A, or too long for a float64 to hold."""
        column, values, good = self._column, self._amounts.values, self.good
        if not good.any():
            return False
        if self._amounts.where(lambda form: form.coded)[good].all():
            return bool(good.sum() <= FEW_VALUES or (column.filled & ~good).any())
        long = good & (np.abs(values) >= EXACT_WHOLES)
        if not long.any() or not all(label.isdigit() for label in compress(column.labels, good)):
            return False
        codes = len(set(compress(column.labels, long)))
        floats_merge_them = len(np.unique(values[long])) < codes
        return bool(floats_merge_them or 2 * codes <= column.counts[long].sum())

    def _are_ranges(self) -> bool:
        """Return whether limits are labels, as in 1, 2, >2 or <50, >50, and not measurements."""
        limits = self._limits()
        if not limits.any():
            return False
        exact = self.good & ~limits
        values = self._amounts.values[exact]
        if len(values) > _FEW_STEPS or (values % 1 != 0).any():
            return False
        return bool(2 * len(values) <= self._column.counts[exact].sum())

    def _limits(self) -> Mask:
        return self.good & self._amounts.where(lambda form: form.censored)

    def _ambiguous(self, mark: str) -> Mask:
        """Mark the labels such as 1,234, in which this mark may also group thousands."""
        return self.good & self._amounts.where(lambda form: form.mark == mark and form.ambiguous)

    def _proving(self, mark: str) -> Mask:
        """Mark the labels such as 1,5, in which this mark can only be the decimal mark."""
        marked = self._amounts.where(lambda form: form.mark == mark and not form.ambiguous)
        return self.good & marked

    def _observe_marks(self) -> None:
        """Tell the conventions which decimal mark the cells show. Two different ones raise."""
        column = self._column
        evidence = []
        for mark in DECIMAL_MARKS:
            shown = self._proving(mark)
            if shown.any():
                row, label = column.text.first_row(shown)
                evidence.append((row, label, mark))
        for row, label, mark in sorted(evidence):
            conflict = column.conventions.observe(column.name, "decimal", {mark}, row)
            if conflict:
                other = _MARK_NAMES[OTHER_MARK[mark]]
                problem = f"has a {_MARK_NAMES[mark]}, which contradicts {conflict} (a {other})."
                raise ValueError(column.origin.cell_message(column.name, row, label, problem))

    def _decide_mark(self) -> str | None:
        """Return the decimal mark, or None if no cell needs one. An ambiguous cell raises."""
        column, conventions = self._column, self._column.conventions
        written = [mark for mark in DECIMAL_MARKS if self._ambiguous(mark).any()]
        usual = column.origin.usual_mark if written == [column.origin.usual_mark] else None
        known = column.reading.decimal
        if usual == "," and known == ".":  # between semicolons, 1,234 speaks against the model
            usual = known = None
        decimal = conventions.decide(column.name, "decimal", known, usual)
        if not written:
            return decimal
        if decimal is None and written == [","] and self._commas_group_thousands():
            decimal = "."
        ambiguous = self._ambiguous(written[0])
        row, _ = column.text.first_row(ambiguous)
        if decimal is not None:
            conventions.require(column.name, "decimal", decimal, row)
            return decimal
        value = self._amounts.values[column.text.codes[row]]
        first = Remedy("decimal", written[0], "for the first")
        second = Remedy("decimal", OTHER_MARK[written[0]], "for the second")
        advice = column.origin.advice([first, second])
        problem = f"could be {value:g} or {value * 1000:.0f}. {advice}"
        raise AmbiguityError(column.message(ambiguous, problem))

    def _commas_group_thousands(self) -> bool:
        """Return whether the cells are like 985 and 1,115. Decimals would differ in length."""
        with_comma = self._ambiguous(",")
        others = np.abs(self._amounts.values[self.good & ~with_comma])
        return bool(with_comma.sum() >= 3 and len(others) and 10 <= others.max() < 1000)

    def _percent_divisor(self) -> int:
        divisor = percent_divisor(self._column.reading)
        if divisor is None:
            raise ValueError(self._column.message(self.good, f"is a percentage. {PERCENT_ADVICE}"))
        return divisor

    def _note_limits(self) -> None:
        column, limits = self._column, self._limits()
        if limits.any() and not column.lenient:
            _, label = column.text.first_row(limits)
            note = f"Read cells such as {label!r} in column {column.name!r} at their limits."
            column.note("limits", note, lost=True)

    def _note_lost_spellings(self, numbers: Floats) -> None:
        """Say that a postcode lost its leading 0, or that version 3.10 became 3.1."""
        column = self._column
        where = f"in column {column.name!r}"
        keep = column.origin.options.spell("categorical", column.name)
        lines = "\n".join(column.labels)
        if padded := re.search(r"(?m)^0\d{2,18}$", lines):
            note = f"Read {padded[0]!r} {where} as {int(padded[0])} ({keep} keeps it)."
            column.note("leading zeros", note)
        if len(np.unique(numbers[column.filled])) == column.filled.sum():
            return
        present = set(column.labels)
        for padded in re.finditer(r"(?m)^(?:0+([1-9]\d*)|(\d+[.,]\d*[1-9])0+)$", lines):
            short = padded[1] or padded[2]
            if short in present:
                both = f"{short!r} and {padded[0]!r} {where}"
                note = f"Read {both} as one number ({keep} keeps them apart)."
                column.note("merged numbers", note, lost=True)
                return


def _with_exponent(label: str) -> str:
    """Spell a cell that was a number so that its point is a decimal point under any convention."""
    return re.sub(r"^(-?\d+\.\d+)(%?)$", r"\1e0\2", label)
