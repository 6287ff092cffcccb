"""Finds the ways in which a table's rows are not independent: copies, runs and a clock."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, Mask, Rows
from ...tables.operations import DAY
from .split import FEWEST_ROWS_TO_HOLD_OUT

_BLOCK = 2**16  # cells hashed at a time
_FEWEST_ROWS = 40  # that can show an order
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 5000, 40
_NEAR, _VERY_NEAR = 0.6, 0.35  # a step to a row nearby, over a step to a distant one
_LAG, _MANY_COLUMNS = 10, 12
_FEWEST_TIMES, _MOST_YEARS = 5, 15
# Not "time", which is as often an input that a simulation sweeps.
_COUNTS_TIME = re.compile(r"(year|ts|time.?stamp|uptime|millis|micros)([\W_]+[mun]?s\W?)?")
_ATTRIBUTE = re.compile(r"(?i)birth|born|(?<![a-z])dob(?![a-z])|built|expir|found|manufact")
_EVENT = re.compile(r"(?i)hire|join|sign.?up|since|regist|install")


def first_copies(cells: Array, targets: Array) -> Rows:
    """For each row, the first row that it is a copy of; else itself.

    Rows that are equal by chance, as in a table of a few yes/no columns or of a lookup by code, are
    separate observations. So are rows with the same inputs among which the class varies.
    """
    rows, inputs = np.arange(len(cells)), _hashes(cells)
    values = targets.reshape(len(rows), -1)
    keys = inputs + _hashes(values, seed=1)
    if np.diff(np.sort(keys)).all():
        return rows
    _, first, which, counts = np.unique(keys, True, True, True)
    repeated, counts = first[counts > 1], counts[counts > 1]
    varies = _count(inputs, repeated) > counts
    # A target that the codes decide is no further coincidence.
    tells = varies | (cells[repeated] % 1 > 0).any(axis=1)
    by_chance = len(rows) * _share(cells, repeated) * np.where(tells, _share(values, repeated), 1)
    copied = np.zeros(len(rows), bool)
    copied[repeated] = by_chance < np.minimum(0.1 * (counts - 1), 0.5)
    copied[repeated[varies]] &= targets.ndim > 1
    return np.where(copied[first[which]], first[which], rows)


def _count(column: Array, rows: Rows) -> Rows:
    """How many cells equal each of these rows'."""
    ordered = np.sort(column)
    return ordered.searchsorted(column[rows], "right") - ordered.searchsorted(column[rows])


def _share(table: Array, rows: Rows) -> Any:
    """Of all rows, that would equal each of these if the columns were independent."""
    return math.prod(_count(column, rows) / len(table) for column in table.T)


def _hashes(cells: Array, seed: int = 0) -> NDArray[np.uint64]:
    factors = np.random.default_rng(seed).integers(2**63, size=cells.shape[1], dtype=np.uint64)
    hashes, step = np.empty(len(cells), np.uint64), _BLOCK // cells.shape[1] + 1
    for start in range(0, len(cells), step):
        bits = np.add(cells[start : start + step], 0, dtype=np.float64).view(np.uint64)
        bits = (bits ^ bits >> np.uint64(32)) * (2 * factors + 1)
        hashes[start : start + step] = (bits ^ bits >> np.uint64(29)).sum(axis=1)
    return hashes


def joined(groups: Rows, copies: Rows) -> Rows:
    """The groups, with those that share a copied row made one, unless that leaves under half."""
    labels = np.arange(groups.max() + 1)
    while (labels[groups] != labels[groups[copies]]).any():
        lower = np.minimum(labels[groups], labels[groups[copies]])
        for side in (groups, groups[copies]):
            np.minimum.at(labels, side, lower)
        labels = labels[labels]
    return labels[groups] if 2 * len(np.unique(labels)) > len(labels) else groups


def comes_in_runs(cells: Array, numeric: Mask, targets: Array) -> bool:
    """Whether each row is a near copy of the one before, beyond what any sorting explains.

    It compares the step to the next row with the step to a row that a sort could as well have put
    there.
    """
    count = min(len(cells), _SAMPLE_ROWS)
    if count < _FEWEST_ROWS:
        return False
    some = slice(None, None, cells.shape[1] // _SAMPLE_COLUMNS + 1)
    table = np.column_stack([cells[:count, some], targets[:count].reshape(count, -1)[:, 0]])
    starts, keys, reach = _sort_keys(table)
    rows, firsts = np.arange(count), np.flatnonzero(starts)
    run = starts.cumsum() - 1
    low = np.maximum(firsts[run], rows - reach)
    high = np.minimum(np.append(firsts[1:], count)[run], rows + reach + 1)
    rows = rows[~starts]  # so the row before each is of its run
    others = np.random.default_rng(0).integers(low[rows], high[rows] - 1)
    others += others >= rows
    values = table[:, :-1][:, numeric[some] & ~keys[:-1]] / 2
    near, lagged, far = (
        np.nansum(np.abs(values[rows] - values[to]) / count, 0)
        for to in (rows - 1, np.maximum(rows - _LAG, firsts[run[rows]]), others)
    )
    # Among few columns, a loose likeness that fades within a few rows leaks little.
    varied = int(np.count_nonzero(far))
    lasting = (near < _VERY_NEAR * far) | (lagged < _NEAR * far) | (varied >= _MANY_COLUMNS)
    slow = int(np.count_nonzero(lasting & (near < _NEAR * far)))
    return len(rows) >= _FEWEST_ROWS / 2 and slow >= max(2 - (cells.shape[1] == 1), varied / 3)


def _sort_keys(table: Array) -> tuple[Mask, Mask, int]:
    """The rows that start a run of equal keys, the columns that the table is sorted by, and how
    many rows apart two rows of a run still have much the same keys."""
    count = len(table)
    starts, keys, reach = np.arange(count) == 0, np.zeros(table.shape[1], bool), count
    rises, falls = table[1:] > table[:-1], table[1:] < table[:-1]
    ordered = np.sort(table, axis=0)
    steps = (ordered[1:] > ordered[:-1]).sum(axis=0)
    together = ((rises | falls).sum(axis=0) == steps) & (3 * steps <= count)  # in any order
    while True:
        inside = ~starts[1:]
        found = (together | ~rises[inside].any(axis=0) | ~falls[inside].any(axis=0)) & ~keys
        if not found.any():
            return starts, keys, reach
        keys |= found
        for changes in (rises | falls).T[found]:
            if 3 * np.count_nonzero(changes & inside) <= count:
                starts[1:] |= changes
            else:
                reach = max(count // 50, 10)


def sorted_by_class(targets: Array) -> bool:
    return targets.ndim == 1 and len(np.flatnonzero(np.diff(targets))) < len(np.unique(targets))


def in_order(times: Array) -> bool:
    """Whether they mostly rise or mostly fall, as they do in the logs of one unit after another."""
    rises, falls = int((times[1:] > times[:-1]).sum()), int((times[1:] < times[:-1]).sum())
    return max(rises, falls) > 4 * min(rises, falls)


def counted_times(numbers: dict[str, Array]) -> Array | None:
    """Plain numbers that give the rows their order, such as years or a logger's milliseconds."""
    numbers = {name.strip().lower(): values for name, values in numbers.items()}
    if {"year", "month"} <= set(numbers):
        numbers["year"] = numbers["year"] + numbers["month"] / 12
    named = (values for name, values in numbers.items() if _COUNTS_TIME.fullmatch(name))
    return next((v for v in named if in_order(v) and len(np.unique(v)) >= 2 * _FEWEST_TIMES), None)


def is_clock(name: str, seconds: Array) -> bool:
    """Whether a date says when each row was recorded, and is not an attribute like a birth date.

    A clock gives the rows their order, or has about as many rows at each regular tick. Over a few
    years, any regular ticks will do, and so will times of day.
    """
    known = seconds[~np.isnan(seconds)]
    ticks, counts = np.unique(known, return_counts=True)
    gaps = np.diff(ticks)
    if len(known) < max(FEWEST_ROWS_TO_HOLD_OUT, len(seconds) / 2) or len(ticks) < _FEWEST_TIMES:
        return False
    regular = np.mean(gaps < 1.15 * gaps.min()) > 0.75
    timed = np.count_nonzero(known % DAY) > len(known) / 2
    even, recent = counts.max() <= 1.5 * np.median(counts), gaps.sum() < _MOST_YEARS * 365 * DAY
    ticking = len(ticks) > 2 * _FEWEST_TIMES and (
        (regular and (even or recent)) or (recent and timed)
    )
    if _EVENT.search(name):  # a log of sign-ups, or a fact about each customer
        return in_order(known) and bool(recent)
    return bool(in_order(known) or ticking) and not _ATTRIBUTE.search(name)
