"""What was decided about how a column is written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

KINDS = ("number", "date", "time", "category")
DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")
DURATION = "h:m:s"  # the unit of numbers that are seconds, and may be written as 1:30:00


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
