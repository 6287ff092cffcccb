"""Tells a log, in which each row is nearly a copy of the one before, from a sorted table."""

import numpy as np

from ...arrays import Array, Mask, Rows
from ..data.typed import TypedColumn

_FEWEST_ROWS = 40  # that can show an order
_SAMPLE_ROWS = 5000
_SAMPLE_COLUMNS = 40
_NEAR = 0.6  # a step to a row nearby, over a step to a distant one
_LAG = 10  # rows over which a loose likeness must last, unless this many columns show it
_SHARE = 1 / 3  # of the columns that must move slowly, or of the rows at which a key may change


def comes_in_runs(columns: list[TypedColumn], y: Array, rows: Rows) -> bool:
    """Return whether these rows are serially correlated, beyond what any sorting explains.

    It compares the step to the row before with the step to a row that a sort could as well have
    put there.
    """
    rows = rows[:_SAMPLE_ROWS]
    if len(rows) < _FEWEST_ROWS:
        return False
    sampled = columns[:: len(columns) // _SAMPLE_COLUMNS + 1]
    first_target = y.reshape(len(y), -1)[rows, 0]
    table = np.column_stack([*(column.numbers[rows] for column in sampled), first_target])
    starts_block, is_key, reach = _sort_keys(table)
    places = np.flatnonzero(~starts_block)  # so the row before each is of its own block
    if len(places) < _FEWEST_ROWS / 2:
        return False

    block_starts = np.flatnonzero(starts_block)
    block_ends = np.append(block_starts[1:], len(rows))
    blocks = (starts_block.cumsum() - 1)[places]
    low = np.maximum(block_starts[blocks], places - reach)
    high = np.minimum(block_ends[blocks], places + reach + 1)
    others = np.random.default_rng(0).integers(low, high - 1)
    others += others >= places  # never the row itself

    numeric = np.array([column.kind != "category" for column in sampled])
    values = table[:, :-1][:, numeric & ~is_key[:-1]]
    to_previous = _mean_steps(values, places, places - 1)
    to_lagged = _mean_steps(values, places, np.maximum(places - _LAG, block_starts[blocks]))
    to_other = _mean_steps(values, places, others)

    varied = np.count_nonzero(to_other)
    slow = to_previous < _NEAR * to_other
    if varied <= _LAG:  # among few columns, a loose likeness that soon fades leaks little
        slow &= (to_previous < _NEAR**2 * to_other) | (to_lagged < _NEAR * to_other)
    return bool(slow.sum() >= max(min(2, len(columns)), _SHARE * varied))


def _mean_steps(values: Array, rows: Rows, others: Rows) -> Array:
    """Return each column's mean distance between paired rows, halved so as not to overflow."""
    steps = np.abs(values[rows] / 2 - values[others] / 2)
    return np.asarray(np.nansum(steps / len(rows), axis=0))


def _sort_keys(table: Array) -> tuple[Mask, Mask, int]:
    """Find how a table is sorted.

    Returns:
        The rows that start a block of equal keys, the columns that are keys, and how many rows
        apart two rows of a block still have much the same keys.
    """
    count = len(table)
    starts_block = np.arange(count) == 0
    is_key = np.zeros(table.shape[1], bool)
    reach = count
    rises, falls = table[1:] > table[:-1], table[1:] < table[:-1]
    changes = rises | falls
    ordered = np.sort(table, axis=0)
    fewest_changes = (ordered[1:] > ordered[:-1]).sum(axis=0)
    grouped = (changes.sum(axis=0) == fewest_changes) & (fewest_changes <= _SHARE * count)
    while True:
        inside = ~starts_block[1:]
        monotonic = ~rises[inside].any(axis=0) | ~falls[inside].any(axis=0)
        found = (grouped | monotonic) & ~is_key
        if not found.any():
            return starts_block, is_key, reach
        is_key |= found
        for key_changes in changes.T[found]:
            if np.count_nonzero(key_changes & inside) <= _SHARE * count:
                starts_block[1:] |= key_changes
            else:  # a key of measured values, which changes at nearly every row
                reach = max(count // _FEWEST_ROWS, _LAG)
