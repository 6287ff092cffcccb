"""What C does with many texts at once. They are joined, with a NUL after each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .csv import powers
from .library import ffi, lib

LONGEST = 64  # characters in a number or a date
_SPARE = 16  # bytes that C may read after the last text
_unset = ffi.new_allocator(should_clear_after_alloc=False)

Digits = tuple[int, int]  # a start and an end


class AmountForm(NamedTuple):
    prefix: bytes = b""  # goes before the characters that are kept
    kept: int = 0  # a bit for each


class DateForm(NamedTuple):
    """csrc/csv.h explains it."""

    year: Digits = (0, 0)
    month: Digits = (0, 0)
    day: Digits = (0, 0)
    hour: Digits = (0, 0)
    minute: Digits = (0, 0)
    second: Digits = (0, 0)
    zone_hour: Digits = (0, 0)
    zone_minute: Digits = (0, 0)
    named_month: int = 0
    half: int = 0
    zone_sign: int = 1
    named_zone: int = 0


def find(texts: bytes, count: int, wanted: bytes) -> list[int]:
    """The places of the texts that are among the wanted ones."""
    places = _unset("int64_t[]", count)
    found: list[int] = ffi.unpack(
        places, lib.csv_find_texts(texts, count, wanted, len(wanted), places)
    )
    return found


def pick(texts: bytes, places: list[int]) -> bytes:
    """The texts at some places, which must rise."""
    out = _unset("char[]", len(texts))
    picked: bytes = ffi.unpack(out, lib.csv_pick_texts(texts, places, len(places), out))
    return picked


def are_unlike(texts: bytes, count: int) -> bool:
    """True only for ASCII texts that differ in more than letter case, spacing and full stops."""
    return bool(lib.csv_are_unlike(texts, count, _unset("char[]", len(texts) + _SPARE)))


class Shapes:
    """The `distinct` shapes of some texts. A shape has 0 for each digit."""

    def __init__(self, texts: bytes, count: int) -> None:
        self._texts, self._count, self._places = texts, count, _unset("uint32_t[]", count)
        out = _unset("char[]", len(texts) + _SPARE)
        written = lib.csv_find_shapes(texts, len(texts), count, self._places, out)
        if written < 0:
            raise MemoryError
        self.distinct: list[str] = ffi.unpack(out, written).decode().split("\0")[:-1]

    def spread(self, of_shapes: NDArray[Any]) -> NDArray[Any]:
        """An item for each text, from an item for each shape."""
        return of_shapes.take(np.frombuffer(ffi.buffer(self._places), np.uint32))

    def read_amounts(
        self, forms: Sequence[AmountForm]
    ) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
        """Each text's value and tag, given a form for each shape."""
        values, tags = np.empty(self._count), np.empty(self._count, np.uint8)
        out = ffi.from_buffer("double[]", values), ffi.from_buffer("uint8_t[]", tags)
        table = ffi.new("CsvAmountForm[]", forms)
        lib.csv_read_amounts(self._characters(), len(values), self._places, table, powers(), *out)
        return values, tags

    def read_dates(self, forms: Sequence[DateForm]) -> NDArray[np.int64]:
        """Each text's seconds since 1970, or NumPy's NaT, given a form for each shape."""
        seconds = np.empty(self._count, np.int64)
        table, out = ffi.new("CsvDateForm[]", forms), ffi.from_buffer("int64_t[]", seconds)
        lib.csv_read_dates(self._characters(), len(seconds), self._places, table, out)
        return seconds

    def _characters(self) -> bytes:
        """One byte for each, since a form counts characters."""
        texts = self._texts
        return texts if texts.isascii() else texts.decode().encode("ascii", "replace")
