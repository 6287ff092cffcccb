"""Tracks where a table's text came from, and the decimal mark and date order that it shows."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ...arrays import Rows
from ..names import quoted
from ..notes import Notes
from .reading import DATE_ORDERS, DECIMAL_MARKS, Reading, ReadOptions

_CHOICES = {"decimal": DECIMAL_MARKS, "date_order": DATE_ORDERS}


class AmbiguityError(ValueError):
    """Says that nothing read so far settles how to read a cell. Later rows still might."""


class Remedy(NamedTuple):
    """Names an option that an error message offers, its value, and when it is the right one."""

    option: str
    value: object
    when: str = ""


class Origin:
    """Holds what the user said about a table, and makes messages that point into it.

    This class is for a table in memory. A file has more options, and lines in place of rows.
    """

    is_file = False
    has_nulls = True  # its format can store a blank, so a text such as "NA" is a word
    options = ReadOptions()
    usual_mark = "."

    def __init__(self, what: str) -> None:
        self.what = what
        self.categories: Mapping[str, Collection[str]] = {}  # those that a model knows, by column
        self.notes = Notes()

    def note(self, text: str, kind: str = "", column: str = "", lost: bool = False) -> None:
        """Say how cells were read. Outside a file, that is said only if something was `lost`."""
        if lost or self.is_file:
            self.notes.add(text, kind, column)

    def column(self, name: str) -> str:
        """Return the words for a column in a message."""
        return name if name == self.what else f"column {name!r} of {self.what}"

    def place(self, row: int) -> str:
        """Return the words for a row in a message."""
        return f"row {row}"

    def error(self, problem: str, row: int | None = None, column: str | None = None) -> ValueError:
        """Return an error that says where in the table a problem lies."""
        where = [self.what if column is None else self.column(column)]
        if row is not None:
            where.append(self.place(row))
        return ValueError(f"{', '.join(where)}: {problem}")

    def ways_to_skip(self, rows: Rows) -> list[Remedy]:
        """Return the options that pass over rows which are not data. Only a file has any."""
        return []

    def advice(self, remedies: Sequence[Remedy], first: str = "") -> str:
        """Return a sentence that offers the `first` advice, and the remedies that can be used."""
        options_of_fit = ("categorical", "drop") if self.what == "X" else ()
        offers = [
            f"{self.options.spell(option, value)} {when}".strip()
            for option, value, when in remedies
            if self.is_file or option in options_of_fit
        ]
        if not offers:
            return (first or "Convert the column first, as tn.read_csv can") + "."
        choices = offers[-1]
        if len(offers) > 1:
            choices = f"{', '.join(offers[:-1])} or {choices}"
        return f"{first}, or pass {choices}." if first else f"Pass {choices}."

    def cell_message(self, name: str, row: int, cell: str, problem: str) -> str:
        """Return a message that names a cell, followed by what is wrong with it."""
        return f"{self.column(name)} has {quoted(cell)} at row {row}, which {problem}"


class Conventions:
    """Works out each column's convention on a topic, which is "decimal" or "date_order".

    What is learned holds for all the chunks of a file. `known` has the readings of a model.
    """

    def __init__(self, origin: Origin, known: Mapping[str, Reading]) -> None:
        self.origin = origin
        self.known = known
        self.units: dict[str, str] = {}  # by column
        # By column and topic: the choices that are left, and the place that ruled out the others.
        self._possible: dict[tuple[str, str], tuple[set[str], str]] = {}
        # By topic: the choices that some column of the table has proved.
        self._shown: dict[str, set[str]] = {topic: set() for topic in _CHOICES}

    def observe(self, name: str, topic: str, allowed: set[str], row: int = -1) -> str | None:
        """Learn which choices a column's cells allow. Returns what they contradict, if anything."""
        before, evidence = self._choices(name, topic)
        left = before & allowed
        if not left:
            return evidence
        if left != before:
            self._possible[name, topic] = left, self.origin.place(row)
            # A column that agrees with the model is no evidence about the other columns.
            if len(left) == 1 and self._models_choice(name, topic) not in left:
                self._shown[topic] |= left
        return None

    def decide(
        self, name: str, topic: str, known: str | None, usual: str | None = None
    ) -> str | None:
        """Return a column's convention, if it is clear.

        The column's own cells decide first, and then the model's `known` choice. The `usual` choice
        holds unless the other columns show another.
        """
        own, _ = self._choices(name, topic)
        if len(own) == 1:
            return min(own)
        shown = own & self._shown[topic]
        if known in own and shown <= {known}:
            return known
        if usual:
            return usual if not shown or usual in shown else None
        return min(shown) if len(shown) == 1 else None

    def require(self, name: str, topic: str, choice: str, row: int = -1) -> None:
        """Record that a cell was read by this choice, so that later cells must agree with it."""
        own, _ = self._choices(name, topic)
        if len(own) == 1:
            return
        self._possible[name, topic] = {choice}, self.origin.place(row)
        if topic == "date_order" and self._models_choice(name, topic) != choice:
            self.origin.note(f"Read the dates in column {name!r} like the others.", topic, name)

    def _choices(self, name: str, topic: str) -> tuple[set[str], str]:
        """Return the choices that are left for a column, and what ruled out the others."""
        told = getattr(self.origin.options, topic)
        if told:
            return {told}, self.origin.options.spell(topic, told)
        return self._possible.get((name, topic), (set(_CHOICES[topic]), ""))

    def _models_choice(self, name: str, topic: str) -> str | None:
        return getattr(self.known.get(name), topic, None)
