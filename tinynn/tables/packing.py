"""Packs a table's columns into the flat arrays of constants that exported C reads."""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from ..arrays import Array, Floats
from .cells import EXACT_WHOLES, spell
from .columns import CategoryColumn, Column, NumberColumn
from .operations import KINDS, Lookup, Match, Operation, Ramp, Wave, Weekday
from .values.words import number_in

Arrays = dict[str, Array]

EXACT_FLOAT32_WHOLES = 2**24  # below this, a C float tells a whole number from its neighbours

# The flags of an operation's byte, as in export/c/templates/encode.h.
_FOLLOWS = 8  # a ramp starts where the last one ended, or a code is the last one plus 1
_SCALES = 16  # the column's center and scale come first
_WEIGHTED = 32
_ENDS_FEATURE = 64
_ENDS_COLUMN = 128

# The parts of a column's check, as in export/c/templates/outside_range.h.
_WHOLE_ONLY = 1
_TAKES_BLANKS = 2
_PER_INTERVAL = 4


def numbers_of(column: CategoryColumn) -> dict[str, float]:
    """Return the categories that Python would match to a number, such as "3", "007" or "True"."""
    labels: dict[float, str] = {}
    for label in column.rare + column.categories:
        number = number_in(label)
        if number is None or not math.isfinite(number):
            continue
        # Of two labels for one number, the plainly spelled one wins.
        plain = spell(number)
        if label == plain or (abs(number) < EXACT_WHOLES and labels.get(number) != plain):
            labels[number] = label
    return {label: number for number, label in sorted(labels.items())}


def category_codes(column: CategoryColumn) -> dict[str, float]:
    """Return the number that stands for each category in an export.

    Numbers stand for themselves. Words count from 0 in alphabetical order (no is 0, yes is 1). If
    they share a column with numbers, they count down from -1000, well away from any new number.
    """
    codes = numbers_of(column)
    taken = set(codes.values())
    candidates = count(-1000, step=-1) if codes else count(0)
    free = (code for code in candidates if code not in taken)
    words = [label for label in column.categories + column.rare if label not in codes]
    for word in sorted(words, key=str.casefold):
        codes[word] = next(free)
    return codes


def narrowest(values: Any, real: Any = np.int64) -> Array:
    """Return the values in the narrowest type of integer that holds them, or else as `real`."""
    array: Array = np.array(values)
    if (array % 1 == 0).all():
        for dtype in (np.uint8, np.int8, np.int16, np.int32):
            if np.iinfo(dtype).min <= array.min() and array.max() <= np.iinfo(dtype).max:
                return array.astype(dtype)
    return array.astype(real)


def pack_operations(columns: Sequence[Column], real: Any) -> Arrays:
    """Return a byte for each operation, and those of its arguments that C cannot infer."""
    operations: list[int] = []
    reals: list[float] = []
    floats: list[float] = []
    for column in columns:
        if column.width:
            packed = _PackedColumn(column)
            operations += packed.operations
            reals += packed.reals
            floats += packed.floats
    return {  # C has no empty arrays
        "operations": np.array(operations, dtype=np.uint8),
        "reals": np.array(reals or [0], dtype=real),
        "floats": np.array(floats or [0], dtype=np.float32),
    }


class _PackedColumn:
    """Packs one column's operations, and leaves out each argument that follows from the last."""

    def __init__(self, column: Any) -> None:
        self.operations: list[int] = []
        self.reals: list[float] = []
        self.floats: list[float] = []
        self._column = column
        self._codes = category_codes(column) if isinstance(column, CategoryColumn) else {}
        self._last_high = 0.0
        self._last_code = -1.0
        self._has_scaling = False
        self._has_keys = False
        for feature in column.features:
            for operation in feature.operations:
                self._add(operation)
            self.operations[-1] |= _ENDS_FEATURE
        self.operations[-1] |= _ENDS_COLUMN

    def _add(self, operation: Operation) -> None:
        byte = KINDS.index(type(operation))
        if isinstance(operation, Ramp):
            byte |= self._add_ramp(operation)
        elif isinstance(operation, Match):
            byte |= self._add_match(operation)
        elif isinstance(operation, Lookup):
            byte |= self._add_lookup(operation)
        elif isinstance(operation, Wave | Weekday):
            self.reals += operation[:-1]  # all its fields but the weight
        if operation.weight != 1:
            byte |= _WEIGHTED
            self.floats.append(operation.weight)
        self.operations.append(byte)

    def _add_ramp(self, ramp: Ramp) -> int:
        """Store a ramp's arguments, and return its flags."""
        flags = 0
        if not self._has_scaling:
            flags |= _SCALES
            self.reals += [self._column.center, self._column.scale]
            self._has_scaling = True
        if ramp.low == self._last_high:
            flags |= _FOLLOWS
        else:
            self.floats.append(ramp.low)
        self.floats.append(ramp.high)
        self._last_high = ramp.high
        return flags

    def _add_match(self, match: Match) -> int:
        """Store the code of a one-hot category, and return its flags."""
        code = self._codes[self._column.categories[match.category]]
        follows = code == self._last_code + 1 and code % 1 == 0 and abs(code) < EXACT_FLOAT32_WHOLES
        self._last_code = code
        if follows:
            return _FOLLOWS
        self.reals.append(code)
        return 0

    def _add_lookup(self, lookup: Lookup) -> int:
        """Store a value for each category in the order of their codes, and return the flags."""
        keys = np.array([self._codes[label] for label in self._column.categories], np.float64)
        order = keys.argsort()
        keys = keys[order]
        self.floats += lookup.values[order].tolist()
        consecutive = _are_small_wholes(keys) and (np.diff(keys) == 1).all()
        if not self._has_keys:
            self.reals.append(len(keys))
            self.reals += keys[:1].tolist() if consecutive else keys.tolist()
            self._has_keys = True
        return _FOLLOWS if consecutive else 0


def _are_small_wholes(codes: Floats) -> bool:
    return bool(((codes % 1 == 0) & (np.abs(codes) < EXACT_FLOAT32_WHOLES)).all())


def pack_ranges(columns: Sequence[Column], real: Any, scales: Mapping[int, float]) -> Arrays:
    """Return the positions of the used columns, and the intervals of values that they accept.

    An int8 model has `scales`, by position, which turn its readings into whole numbers.
    """
    used = [position for position, column in enumerate(columns) if column.width]
    checks: list[int] = []
    limits: list[Any] = []
    for position in used:
        column = columns[position]
        check = _TAKES_BLANKS if column.blank_flag else 0
        intervals = []
        if isinstance(column, NumberColumn) and column.bounded:
            intervals = [
                _whole_range(column, scales[position]) if scales else column.accepted_range()
            ]
        elif isinstance(column, CategoryColumn) and column.categories:
            codes = np.sort(list(category_codes(column).values()))
            intervals = _runs_of(codes)
            if _are_small_wholes(codes) and not scales:
                check |= _WHOLE_ONLY
        checks.append(check + _PER_INTERVAL * len(intervals))
        limits += intervals
    return {
        "used": narrowest(used),
        "checks": narrowest(checks),
        "limits": narrowest(limits or [[0, 0]], real),
    }


def _whole_range(column: NumberColumn, scale: float) -> Floats:
    """Return the first and last whole number that a reading, times `scale`, may be rounded to."""
    low, high = column.accepted_range()
    first = min(np.ceil(low * scale), np.rint(column.minimum * scale))
    last = max(np.floor(high * scale), np.rint(column.maximum * scale))
    return np.array([first, last]).clip(-(2.0**62), 2.0**62)


def _runs_of(codes: Floats) -> list[Any]:
    """Return the first and last code of each run of consecutive codes, which must be sorted."""
    if not _are_small_wholes(codes):
        return [[code, code] for code in codes]
    starts = np.flatnonzero(np.diff(codes) > 1) + 1
    return [[run[0], run[-1]] for run in np.split(codes, starts)]
