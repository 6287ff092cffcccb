"""Holds a column of text while it is parsed, and tells a typo from a column of words."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ...arrays import Array, Mask
from ..cells import Text
from .conventions import Conventions, Remedy
from .kinds import BLANKS, SPREADSHEET_ERRORS, spellings
from .reading import Reading
from .shapes import narrowed

FEW_VALUES = 20  # distinct numbers that may be labels, as in 1, 2, 3, 4+
FEW_WORDS = 3  # distinct words that may all be ways to write a blank
PROBED_LABELS = 40  # are looked at to tell a column of words without parsing them all

_TYPO_SHARE = 0.15  # of cells; with more words than this, a column is text such as ticket codes


class TextColumn:
    """Gives the parsers a column's distinct labels, so that none of them works on every cell.

    Attributes:
        known: whether the column's kind is known, so that it is not guessed.
        lenient: whether a cell that is not of that kind is allowed, as among categories.
        labels: the labels, without spaces around them.
        counts: the rows that hold each label.
        filled: marks the labels that some row holds, and that are no way to write a blank.
    """

    def __init__(
        self,
        name: str,
        text: Text,
        reading: Reading,
        conventions: Conventions,
        *,
        known: bool,
        lenient: bool = False,
    ) -> None:
        self.name = name
        self.text = text
        self.reading = reading
        self.conventions = conventions
        self.origin = conventions.origin
        self.known = known
        self.lenient = lenient
        labels = text.labels
        if not self.origin.is_file:  # a file's cells have been stripped
            labels = [label.strip() for label in labels]
        self.labels: Sequence[str] = narrowed(labels)
        self.counts = text.counts()
        self.filled: Mask = self.counts > 0
        blanks = spellings(BLANKS, reading.blanks, self.origin.options.not_blanks)
        if not blanks.isdisjoint(self.labels):
            self.filled &= [label not in blanks for label in self.labels]

    def note(self, kind: str, text: str, lost: bool = False) -> None:
        """Tell the user of a finding in this column."""
        self.origin.note(text, kind, self.name, lost)

    def message(self, marked: Mask, problem: str) -> str:
        """Return a message about the first cell whose label is marked."""
        row, label = self.text.first_row(marked)
        return self.origin.cell_message(self.name, row, label, problem)

    def ways_to_leave_unread(self) -> list[Remedy]:
        """Return the options that keep the column from being parsed, if its kind is not known."""
        if self.known:
            return []
        as_text = Remedy("categorical", self.name, "to read the column as text")
        return [as_text, Remedy("drop", self.name)]

    def accepts(self, good: Mask, values: Array, what: str) -> bool:
        """Return True if the column holds values, and False if it is text. A typo raises.

        `good` marks the labels that were read as `what`, such as "a number", and gave `values`.
        """
        misfits = self.filled & ~good
        if self.lenient or not misfits.any():
            return True
        if not self.known and self._is_text(good, misfits, values):
            return False
        raise self._typo(good, misfits, what)

    def _is_text(self, good: Mask, misfits: Mask, values: Array) -> bool:
        words = set(compress(self.labels, misfits))
        if words <= SPREADSHEET_ERRORS:
            return False
        word_rows = int(self.counts[misfits].sum())
        value_rows = int(self.counts[good].sum())
        typos_allowed = max(_TYPO_SHARE * (value_rows + word_rows), min(2, value_rows // 2))
        words_are_rare = word_rows <= typos_allowed
        if not words_are_rare and len(words) > FEW_WORDS:
            are_phrases = all(re.search(r"[^\W\d] [^\W\d]", word) for word in words)
            return not (are_phrases and self._ways_to_skip(good, misfits))  # notes below a table
        words_repeat = self.counts[misfits].min() >= 3
        few_values = len(np.unique(values[good])) <= FEW_VALUES
        return bool(few_values and (words_repeat or not words_are_rare))

    def _typo(self, good: Mask, misfits: Mask, what: str) -> ValueError:
        _, label = self.text.first_row(misfits)
        problem = f"is not {what}"
        others = int(self.counts[misfits].sum()) - 1
        if others > 1:
            problem += f" (nor are {others:,} more cells)"
        if label in SPREADSHEET_ERRORS:
            problem += ", but the error of a spreadsheet's formula"
        remedies = [
            *self._ways_to_skip(good, misfits),
            Remedy("blanks", label[:50], "if it means no value"),
            *self.ways_to_leave_unread(),
        ]
        advice = self.origin.advice(remedies, first="Correct it")
        return ValueError(self.message(misfits, f"{problem}. {advice}"))

    def _ways_to_skip(self, good: Mask, misfits: Mask) -> list[Remedy]:
        """Offer to skip the misfits if none is among the values, as with notes above or below."""
        value_rows = np.flatnonzero(self.text.rows_with(good))
        word_rows = np.flatnonzero(self.text.rows_with(misfits))
        if not len(value_rows):
            return []
        if ((word_rows > value_rows[0]) & (word_rows < value_rows[-1])).any():
            return []
        return self.origin.ways_to_skip(word_rows)
