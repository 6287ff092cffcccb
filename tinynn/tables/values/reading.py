"""Records how text is read: what the user says of a table, and what is decided for each column."""

from __future__ import annotations

import codecs
import io
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...arrays import Array
from ..cells import Cells

KINDS = ("number", "date", "time", "category")
DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
SEPARATORS = "\t ,;|:^~!#&*/=@"
DURATION = "h:m:s"  # the unit of numbers that are seconds, and may be written as 1:30:00

_LIST_OPTIONS = ("skip_lines", "blanks", "not_blanks", "categorical", "drop")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Holds the keywords of `read_csv`. With `flags`, messages spell them as the commands do."""

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_lines: Collection[int] = ()
    date_order: str | None = None
    blanks: tuple[str, ...] = ()
    not_blanks: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    sheet: str | int | None = None
    flags: bool = False

    def __post_init__(self) -> None:
        try:
            # The wrapper refuses codecs such as "hex", which do not give text.
            io.TextIOWrapper(io.BytesIO(), codecs.lookup(self.encoding).name)
        except LookupError:
            raise ValueError(
                f"{self.encoding!r} is not an encoding. Try utf-8, cp1252, latin-1 or utf-16."
            ) from None
        if self.separator not in (None, *SEPARATORS, *SEPARATOR_NAMES):
            raise ValueError(
                f"the separator must be tab, space or one of {SEPARATORS.strip()} and not "
                f"{self.separator!r}."
            )
        _check_choice("decimal", self.decimal, DECIMAL_MARKS)
        _check_choice("date_order", self.date_order, DATE_ORDERS)
        if not isinstance(self.header, bool | None):  # to pandas, header=0 means that there is one
            raise ValueError(f"header must be True, False or None, not {self.header!r}.")
        if not _are_line_numbers(self.skip_lines):
            raise ValueError("skip_lines must be a list or range of line numbers, from 1.")
        is_position = hasattr(self.sheet, "__index__") and not isinstance(self.sheet, bool)
        if not is_position and not isinstance(self.sheet, str | None):
            raise ValueError(f"sheet must be a name or a position from 0, not {self.sheet!r}.")

    def spell(self, name: str, value: object) -> str:
        """Return how the user would set an option to a value, or to a list or range of them."""
        if isinstance(value, range):
            if not self.flags:
                return f"{name}={value!r}"
            value = f"{value[0]}-{value[-1]}"
        values = value if isinstance(value, list) else [value]
        if not self.flags:
            return f"{name}={values!r}" if name in _LIST_OPTIONS else f"{name}={value!r}"
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            return f"--{flag}" if value else f"--no-{flag}"
        argument = ",".join(str(each) for each in values)
        if argument.startswith("-"):  # after a space, it would be taken for another flag
            return f"--{flag}={shlex.quote(argument)}"
        return f"--{flag} {shlex.quote(argument)}"


def _check_choice(name: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise ValueError(f"{name} must be one of {listed}, not {value!r}.")


def _are_line_numbers(lines: object) -> bool:
    if not isinstance(lines, Collection):
        return False
    return all(hasattr(line, "__index__") and line > 0 for line in lines)


@dataclass(frozen=True)
class Reading:
    """Says how a column's cells are read. A model keeps one for each column. None is not known."""

    kind: str = "number"
    decimal: str | None = None
    date_order: str | None = None
    unit: str = ""
    blanks: tuple[str, ...] = ()  # beside those that are usual among numbers and dates
    case_sensitive: bool = False  # letter case tells its categories apart
    zone: str = ""  # to which dates that state one are converted; with none, their clocks count
    parsed_as: str = ""  # the kind of value that its categories are, or "" if they are words
    # The size of the largest training value. It is not stored, since the column has it.
    magnitude: float | None = field(default=None, compare=False)
    # Whether it is a target. A model does not store how those were written, so any way will do.
    is_target: bool = field(default=False, compare=False)

    @classmethod
    def of_array(cls, values: Array) -> Reading:
        """Return the reading of cells that have a type already."""
        if values.dtype.kind == "M":
            return cls("date")
        if values.dtype.kind == "m":
            return cls(unit=DURATION)
        return cls()

    def as_categories(self) -> Reading:
        """Return the reading of this column once its values are taken as categories."""
        if self.kind == "category":
            return self
        return replace(self, kind="category", parsed_as=self.kind)

    @property
    def category_values(self) -> str:
        """Return the kind that a category's cell is parsed as before it is matched, or ""."""
        if self.parsed_as:
            return self.parsed_as
        # Format version 2 did not store the kind, but its traces tell it.
        if self.date_order:
            return "date"
        return "number" if self.unit or self.decimal else ""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that are set, without those that the column has."""
        data = {name: value for name, value in vars(self).items() if value}
        data.pop("kind")
        data.pop("magnitude", None)
        if self.blanks:
            data["blanks"] = list(self.blanks)
        return data

    @classmethod
    def from_dict(cls, kind: str, data: dict[str, Any]) -> Reading:
        """Restore a reading from what `to_dict` returned, and check it."""
        values = dict(data)
        values["kind"] = kind
        values["blanks"] = tuple(values.get("blanks", ()))
        reading = cls(**values)
        if not (
            reading.decimal in (None, *DECIMAL_MARKS)
            and reading.date_order in (None, *DATE_ORDERS)
            and reading.parsed_as in ("", "number", "date", "time")
            and all(isinstance(text, str) for text in (reading.unit, reading.zone, *reading.blanks))
            and isinstance(reading.case_sensitive, bool)
        ):
            raise ValueError("the reading of a column is malformed.")
        return reading


class Typed(NamedTuple):
    """Holds a column's cells, and says how they were read."""

    cells: Cells
    reading: Reading


class Columns(dict[str, Any]):
    """Holds columns by name, and remembers how each was read for a model that is fitted to them."""

    def __init__(self, *arguments: Any, **columns: Any) -> None:
        super().__init__(*arguments, **columns)
        self._read: dict[str, tuple[Any, Reading]] = {}

    def add(self, name: str, values: Any, reading: Reading | None) -> None:
        """Set a column together with its reading."""
        self[name] = values
        if reading:
            self._read[name] = values, reading

    def take(self, rows: Any) -> Columns:
        """Return the columns with only these rows."""
        taken = Columns()
        for name, cells in self.items():
            taken.add(name, cells[rows], self.reading(name))
        return taken

    def reading(self, name: str) -> Reading | None:
        """Return a column's reading, or None if it was replaced, as its unit may have changed."""
        values, reading = self._read.get(name, (None, None))
        return reading if values is self.get(name) else None
