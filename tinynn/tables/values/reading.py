"""How text is read: what the user says of a table, and what was decided for each column."""

from __future__ import annotations

import codecs
import io
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

KINDS = ("number", "date", "time", "category")
DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
SEPARATORS = "\t ,;|:^~!#&*/=@"
DURATION = "h:m:s"  # the unit of numbers that are seconds, and may be written as 1:30:00


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of read_csv. With `flags`, messages spell them as the command line does."""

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
    flags: bool = False

    def __post_init__(self) -> None:
        try:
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
        for name, choices in (("decimal", DECIMAL_MARKS), ("date_order", DATE_ORDERS)):
            if getattr(self, name) not in (None, *choices):
                listed = ", ".join(map(repr, choices))
                raise ValueError(f"{name} must be one of {listed}, not {getattr(self, name)!r}.")
        if not isinstance(self.header, bool | None):  # to pandas, header=0 means that there is one
            raise ValueError(f"header must be True, False or None, not {self.header!r}.")
        if not isinstance(self.skip_lines, Collection) or not all(
            hasattr(line, "__index__") and line > 0 for line in self.skip_lines
        ):
            raise ValueError("skip_lines must be a list or range of line numbers, from 1.")

    def spell(self, name: str, value: object) -> str:
        """How the user would set an option."""
        if not self.flags:
            listed = name in ("skip_lines", "blanks", "not_blanks", "categorical", "drop")
            return f"{name}={[value] if listed else value!r}"
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            return f"--{flag}" if value else f"--no-{flag}"
        return f"--{flag}{'=' if str(value).startswith('-') else ' '}{shlex.quote(str(value))}"


@dataclass(frozen=True)
class Reading:
    """A model keeps one for each column, and reads new cells by it. None is "not known"."""

    kind: str = "number"
    decimal: str | None = None
    date_order: str | None = None
    unit: str = ""
    blanks: tuple[str, ...] = ()  # beside those that are usual among numbers and dates
    case_sensitive: bool = False  # letter case tells its categories apart
    utc: bool = False  # a date with a time zone counts in UTC, and not by its local clock

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set, other than the kind, which the column has."""
        data = {name: value for name, value in vars(self).items() if value and name != "kind"}
        return data | {"blanks": list(self.blanks)} if self.blanks else data

    @classmethod
    def from_dict(cls, kind: str, data: dict[str, Any]) -> Reading:
        reading = cls(**{**data, "kind": kind, "blanks": tuple(dict(data).get("blanks", ()))})
        if not (
            reading.decimal in (None, *DECIMAL_MARKS)
            and reading.date_order in (None, *DATE_ORDERS)
            and all(isinstance(text, str) for text in (reading.unit, *reading.blanks))
            and all(isinstance(flag, bool) for flag in (reading.case_sensitive, reading.utc))
        ):
            raise ValueError("the reading of a column is malformed.")
        return reading


class Columns(dict[str, Any]):
    """Columns by name that remember how they were read, for a model that is fitted to them."""

    def __init__(self, *arguments: Any, **columns: Any) -> None:
        super().__init__(*arguments, **columns)
        self._read: dict[str, tuple[Any, Reading]] = {}

    def add(self, name: str, values: Any, reading: Reading | None) -> None:
        self[name] = values
        if reading:
            self._read[name] = values, reading

    def take(self, rows: Any) -> Columns:
        taken = Columns()
        for name, cells in self.items():
            taken.add(name, cells[rows], self.reading(name))
        return taken

    def reading(self, name: str) -> Reading | None:
        """None once the column has been replaced, since its unit may have changed."""
        values, reading = self._read.get(name, (None, None))
        return reading if values is self.get(name) else None
