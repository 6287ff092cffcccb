"""Where a table's text came from, and the decimal mark and date order that its columns show."""

from collections.abc import Collection, Mapping, Sequence

from ..names import quoted
from .reading import DATE_ORDERS, DECIMAL_MARKS, Reading, ReadOptions

_CHOICES = {"decimal": DECIMAL_MARKS, "date_order": DATE_ORDERS}


class AmbiguityError(ValueError):
    """Nothing read so far settles how to read a cell. Later rows still might."""


class Origin:
    """What the user said about a table, and how messages point into it.

    This is a table in memory. A file has more options, and lines in place of rows.
    """

    is_file = False
    options = ReadOptions()
    usual_mark = "."

    def __init__(self, what: str) -> None:
        self.what = what
        self.categories: Mapping[str, Collection[str]] = {}  # those that a model knows
        self.notes: dict[str, None] = {}  # an ordered set

    def note(self, text: str, lost: bool = False) -> None:
        """Say how cells were read. Outside a file, only if something was `lost`."""
        if lost or self.is_file:
            self.notes[text] = None

    def column(self, name: str) -> str:
        return name if name == self.what else f"column {name!r} of {self.what}"

    def place(self, row: int) -> str:
        return f"row {row}"

    def advice(self, ways: Sequence[tuple[str, object, str]], first: str = "") -> str:
        """A sentence that offers options: each is a name, a value, and when it is right."""
        of_fit = ("categorical", "drop") if self.what == "X" else ()
        options = [
            f"{self.options.spell(name, value)} {when}".strip()
            for name, value, when in ways
            if self.is_file or name in of_fit
        ]
        if not options:
            return (first or "Convert the column first, as tn.read_csv can") + "."
        choices = ", ".join(options[:-1]) + " or " * (len(options) > 1) + options[-1]
        return f"{first}, or pass {choices}." if first else f"Pass {choices}."

    def cell_message(self, name: str, row: int, cell: str, problem: str) -> str:
        return f"{self.column(name)} has {quoted(cell)} at row {row}, which {problem}"


class Conventions:
    """A topic is "decimal" or "date_order". What is learned holds for all the chunks of a file."""

    def __init__(self, origin: Origin, known: Mapping[str, Reading]) -> None:
        self.origin, self.known = origin, known
        self.units: dict[str, str] = {}
        self._possible: dict[tuple[str, str], tuple[set[str], str]] = {}  # and what showed it
        self._shown: dict[str, set[str]] = {topic: set() for topic in _CHOICES}

    def _choices(self, name: str, topic: str) -> tuple[set[str], str]:
        if told := getattr(self.origin.options, topic):
            return {told}, self.origin.options.spell(topic, told)
        return self._possible.get((name, topic), (set(_CHOICES[topic]), ""))

    def observe(self, name: str, topic: str, possible: set[str], row: int = -1) -> str | None:
        """Learn which choices a column's cells allow. Returns what they contradict, if anything."""
        before, source = self._choices(name, topic)
        if before.isdisjoint(possible):
            return source
        if not before <= possible:
            self._possible[name, topic] = (left := before & possible), self.origin.place(row)
            # A column that agrees with the model is no evidence about the other columns.
            if len(left) == 1 and getattr(self.known.get(name), topic, None) not in left:
                self._shown[topic] |= left
        return None

    def decide(
        self, name: str, topic: str, known: str | None, usual: str | None = None
    ) -> str | None:
        """A column's convention, if it is clear. `usual` holds unless the table says otherwise."""
        own = self._choices(name, topic)[0]
        shown = own & self._shown[topic]
        if len(own) == 1:
            return min(own)
        if known in own and shown <= {known}:
            return known
        if usual:
            return usual if not shown or usual in shown else None
        return min(shown) if len(shown) == 1 else None

    def require(self, name: str, topic: str, choice: set[str], row: int = -1) -> None:
        """A cell was read by this choice, so later cells must agree with it."""
        if len(self._choices(name, topic)[0]) > 1:
            self._possible[name, topic] = choice, self.origin.place(row)
            if topic == "date_order" and getattr(self.known.get(name), topic, None) not in choice:
                self.origin.note(f"Read the dates in column {name!r} like the others.")
