"""Finds rows that are copies of others, which must be held out together."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, Rows

_CHANCE = 0.1  # repeats are copies if chance would give under this share of them
_HALF_OF_THE_BITS = np.uint64(32)


def first_copies(columns: list[Array], y: Array) -> Rows:
    """Return for each row the first row that it is a copy of, or else the row itself.

    Rows that are equal by chance, as in a table of a few yes/no columns or of a lookup by code, are
    separate observations. So are rows with the same inputs among which the class varies.
    """
    rows = np.arange(len(y))
    targets = list(y.reshape(len(y), -1).T)
    input_hashes = _hashes(columns, seed=0)
    row_hashes = input_hashes + _hashes(targets, seed=1)
    all_different = np.diff(np.sort(row_hashes)).all()
    if all_different:
        return rows
    _, firsts, places, counts = np.unique(
        row_hashes, return_index=True, return_inverse=True, return_counts=True
    )
    repeated, counts = firsts[counts > 1], counts[counts > 1]

    y_varies = _count_equal(input_hashes, repeated) > counts
    measured = np.any([column[repeated] % 1 > 0 for column in columns], axis=0)
    # Ignore y when the codes in X determine it, since it is then no further coincidence.
    share_with_y = np.where(y_varies | measured, _share_by_chance(targets, repeated), 1)
    expected = len(rows) * _share_by_chance(columns, repeated) * share_with_y
    is_copied = np.zeros(len(rows), bool)
    is_copied[repeated] = expected < np.minimum(_CHANCE * (counts - 1), 1 / 2)
    has_classes = y.ndim == 1
    if has_classes:
        is_copied[repeated[y_varies]] = False
    return np.where(is_copied[firsts[places]], firsts[places], rows)


def _count_equal(column: Array, rows: Rows) -> Rows:
    """Count the cells that equal each of these rows'."""
    ordered = np.sort(column)
    return ordered.searchsorted(column[rows], "right") - ordered.searchsorted(column[rows], "left")


def _share_by_chance(columns: list[Array], rows: Rows) -> Any:
    """Return the share of all rows that would equal each of these, were the columns independent."""
    return math.prod(_count_equal(column, rows) / len(column) for column in columns)


def _hashes(columns: list[Array], seed: int) -> NDArray[np.uint64]:
    """Hash each row, by multiplying each cell's bits by its column's random odd factor."""
    factors = np.random.default_rng(seed).bit_generator.random_raw(len(columns)) | np.uint64(1)
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column, factor in zip(columns, factors, strict=True):
        bits = np.add(column, 0, dtype=np.float64).view(np.uint64)  # adding 0 turns -0 into 0
        bits = (bits ^ bits >> _HALF_OF_THE_BITS) * factor
        hashes += bits ^ bits >> _HALF_OF_THE_BITS
    return hashes
