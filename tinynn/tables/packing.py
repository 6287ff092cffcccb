"""A table's columns as the flat arrays of constants that exported C reads."""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from ..arrays import Array
from .cells import EXACT_WHOLES, spell
from .columns import CategoryColumn, Column, NumberColumn
from .operations import KINDS, Lookup, Match, Ramp, Wave, Weekday
from .values.words import number_in

Arrays = dict[str, Array]

# As in export/c/templates/encode.h and outside_range.h.
_FOLLOWS, _SCALES, _WEIGHTED, _ENDS_FEATURE, _ENDS_COLUMN = 8, 16, 32, 64, 128
_WHOLE_ONLY, _TAKES_BLANKS = 1, 2


def numbers_of(column: CategoryColumn) -> dict[str, float]:
    """The categories that Python would also match to a number: "3", "007", "True"."""
    texts: dict[float, str] = {}
    for text in column.rare + column.categories:
        number = number_in(text)
        if number is None or not math.isfinite(number):
            continue
        exact = abs(number) < EXACT_WHOLES
        if text == spell(number) or (exact and texts.get(number) != spell(number)):
            texts[number] = text
    return {text: number for number, text in sorted(texts.items())}


def category_codes(column: CategoryColumn) -> dict[str, float]:
    """Numbers stand for themselves. Words count from 0 in alphabetical order (no 0, yes 1), or
    from -1000 down where they share a column with numbers, well away from any new one."""
    codes = numbers_of(column)
    taken = set(codes.values())
    free = (code for code in (count(-1000, -1) if codes else count()) if code not in taken)
    words = sorted((t for t in column.categories + column.rare if t not in codes), key=str.casefold)
    return codes | {word: next(free) for word in words}


def narrowest(values: Any, real: Any = np.int64) -> Array:
    """`values` in the narrowest type of integer that holds them, or else as `real`."""
    array: Array = np.array(values)
    for dtype in (np.uint8, np.int8, np.int16, np.int32) if (array % 1 == 0).all() else ():
        if np.iinfo(dtype).min <= array.min() and array.max() <= np.iinfo(dtype).max:
            return array.astype(dtype)
    return array.astype(real)


def pack_operations(columns: Sequence[Column], real: Any) -> Arrays:
    """A byte for each operation, and only those of its arguments that cannot be inferred."""
    operations, reals, floats = [], [], []
    for column in (column for column in columns if column.width):
        high, code, scaled, searched = 0.0, -1.0, False, False
        codes = category_codes(column) if isinstance(column, CategoryColumn) else {}
        for feature in column.features:
            for op in feature.operations:
                byte = KINDS.index(type(op))
                if isinstance(op, Ramp) and isinstance(column, NumberColumn):
                    byte |= _SCALES * (not scaled) | _FOLLOWS * (op.low == high)
                    reals += [] if scaled else [column.center, column.scale]
                    floats += [op.high] if op.low == high else [op.low, op.high]
                    high, scaled = op.high, True
                elif isinstance(op, Match) and isinstance(column, CategoryColumn):
                    following, code = code + 1, codes[column.categories[op.category]]
                    follows = code == following and code % 1 == 0 and abs(code) < 2**24
                    byte |= _FOLLOWS * follows
                    reals += [] if follows else [code]
                elif isinstance(op, Lookup) and isinstance(column, CategoryColumn):
                    keys = np.array([codes[text] for text in column.categories], np.float64)
                    floats += op.values[keys.argsort()].tolist()
                    keys.sort()
                    follows = bool((np.diff(keys) == 1).all() and (np.abs(keys) < 2**24).all())
                    follows &= keys[0] % 1 == 0
                    byte |= _FOLLOWS * int(follows)
                    reals += [] if searched else [len(keys), *keys[: 1 if follows else None]]
                    searched = True
                elif isinstance(op, Wave | Weekday):
                    reals += op[:-1]
                floats += [op.weight] * (op.weight != 1)
                operations.append(byte | _WEIGHTED * (op.weight != 1))
            operations[-1] |= _ENDS_FEATURE
        operations[-1] |= _ENDS_COLUMN
    return {  # C has no empty arrays
        "operations": np.array(operations, np.uint8),
        "reals": np.array(reals or [0], real),
        "floats": np.array(floats or [0], np.float32),
    }


def pack_ranges(columns: Sequence[Column], real: Any, scales: Mapping[int, float]) -> Arrays:
    """The places of the columns in use, and the intervals in which training saw their values.

    The columns that have `scales`, by position, are read as whole numbers.
    """
    used = {at: column for at, column in enumerate(columns) if column.width}
    checks, limits = [], []
    for at, column in used.items():
        intervals, whole = [], False
        if isinstance(column, NumberColumn) and column.bounded:
            ends = np.array([column.minimum, column.maximum])
            intervals = [np.rint(ends * scales[at]).clip(-(2.0**62), 2.0**62) if scales else ends]
        elif isinstance(column, CategoryColumn) and column.categories:
            codes = np.sort(list(category_codes(column).values()))
            whole = bool(((codes % 1 == 0) & (np.abs(codes) < 2**24)).all())
            runs = np.split(codes, np.flatnonzero((np.diff(codes) > 1) | (not whole)) + 1)
            intervals = [[run[0], run[-1]] for run in runs]
        checks.append(
            4 * len(intervals)
            + _WHOLE_ONLY * (whole and not scales)
            + _TAKES_BLANKS * column.blank_flag
        )
        limits += intervals
    return {
        "used": narrowest(list(used)),
        "checks": narrowest(checks),
        "limits": narrowest(limits or [[0, 0]], real),
    }
