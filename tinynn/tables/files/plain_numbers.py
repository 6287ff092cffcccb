"""Finds the columns of a text file that are plain numbers, which can go straight to floats.

A number is plain if its spelling says no more than its value does. Any other column, such as one
with $5, 007 or 3.10, is passed on as text for the parser to judge.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ...arrays import Floats
from ..values.conventions import Conventions
from ..values.dates import STAMP
from ..values.kinds import BLANKS, spellings
from ..values.reading import DECIMAL_MARKS, Reading
from ..values.shapes import shapes_of
from .layout import Layout

_TRAILING_ZERO = r"[.,]\d+0\n"  # as in 3.10, which may be a version and not 3.1


class PlainNumbers:
    """Decides, from a `sample` of each column's cells, which columns are plain numbers.

    Attributes:
        mark: the decimal mark of those columns.
        places: their places.
        wholes: the places of those whose sample had only whole numbers, and no blanks.
        may_be_codes: whether any had no decimals, so that a later cell such as 007 is likely.
        no_trailing_zeros: the places of those whose sample had no cell such as 3.10.
        blanks: the ways to write a blank.
        blank_words: those of them, other than NaN, that the plain columns' samples had.
    """

    def __init__(
        self,
        layout: Layout,
        sample: list[Sequence[str]],
        places: Mapping[str, int],
        conventions: Conventions,
    ) -> None:
        options = layout.source.options
        self.blanks = spellings(BLANKS, options.blanks, options.not_blanks)
        self._conventions = conventions
        self._names = {place: name for name, place in places.items()}
        known = conventions.known
        readings = {place: known.get(name, Reading()) for name, place in places.items()}
        # Each candidate's cells become one text, with a line for each, for quick searches.
        self._texts = {
            place: "\n".join(cell for cell in sample[place] if cell not in self.blanks) + "\n"
            for place, reading in readings.items()
            if reading.kind == "number"
        }
        self._evident = {place: _evident_mark(text) for place, text in self._texts.items()}
        marks = {mark for mark in self._evident.values() if mark} or {layout.usual_mark}
        self.mark = options.decimal or ("," if marks == {","} and layout.separator != "," else ".")

        # 1.234 is no plain number where anything suggests that the point groups thousands.
        marks_agree = options.decimal is not None or marks == {self.mark}
        self.places = set()
        for place, text in self._texts.items():
            model_agrees = readings[place].decimal in (None, self.mark)
            is_clear = self._evident[place] == self.mark or (marks_agree and model_agrees)
            if is_clear and self.mark != layout.separator and _are_plain(text, self.mark):
                self.places.add(place)

        self.wholes = {place for place in self.places if _are_whole(sample[place])}
        self.may_be_codes = any(self.mark not in self._texts[place] for place in self.places)
        self.no_trailing_zeros = {
            place for place in self.places if not re.search(_TRAILING_ZERO, self._texts[place])
        }
        seen = {cell for place in self.places for cell in self.blanks.intersection(sample[place])}
        words = [blank for blank in seen if blank.strip(".-0123456789")]
        self.blank_words = sorted(word for word in words if word.lower() != "nan")

    def report_mark(self, place: int) -> None:
        """Tell the conventions the decimal mark of a column whose cells have all proved plain."""
        if self.mark not in self._texts[place]:
            return
        if self._evident[place]:
            self._conventions.observe(self._names[place], "decimal", {self.mark})
        else:
            self._conventions.require(self._names[place], "decimal", self.mark)

    def read(self, place: int, cells: Sequence[str]) -> Floats | None:
        """Return a plain column's cells as floats, or None if one of them is not plain."""
        cells = ["nan" if cell in self.blanks else cell for cell in cells]
        text = "\n".join(cells) + "\n"
        if len(text.split()) != len(cells) or re.search(r"\n0\d+\n", "\n" + text):
            return None
        if place in self.no_trailing_zeros and re.search(_TRAILING_ZERO, text):
            return None
        if not _are_bare_numbers(text, self.mark):
            return None
        return np.array(text.replace(",", ".").split(), dtype=np.float64)


def _are_whole(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"-?\d+", cell) for cell in cells)


def _are_bare_numbers(text: str, mark: str) -> bool:
    """Return whether each line is empty, NaN, or a number with no unit and no grouping."""
    number = rf"[-+]?(0+[{mark}]?0*|[{mark}]0+)([eE][-+]?0+)?|nan|"
    [shapes] = shapes_of([text])
    return all(re.fullmatch(number, shape) for shape in set(shapes.split("\n")))


def _are_plain(text: str, mark: str) -> bool:
    """Return whether the lines are numbers whose spelling says no more than their values do."""
    if not _are_bare_numbers(text, mark) or re.search(rf"\n(0\d|{STAMP}\n)", "\n" + text):
        return False
    # Zeros at the end are only a format if they fill many different values out to one length.
    cells = text.split()
    decimals = {len(shape.partition(mark)[2]) for shape in set(shapes_of(cells))}
    if len(decimals) < 2 and 2 * len(set(cells)) > len(cells):
        return True
    return not re.search(r"[.,]\d*[1-9]0+\n", text)


def _evident_mark(text: str) -> str | None:
    """Return the decimal mark of bare numbers, unless they are all like 1.234."""
    for mark in DECIMAL_MARKS:
        not_three_decimals = rf"[{mark}](?:\d\d?|\d{{4,}})\n"
        not_a_group_of_thousands = rf"(?:\d{{4}}|(?<![1-9\d])0)[{mark}]\d+\n"
        pattern = f"{not_three_decimals}|{not_a_group_of_thousands}"
        if mark in text and re.search(pattern, text) and _are_bare_numbers(text, mark):
            return mark
    return None
