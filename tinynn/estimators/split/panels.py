"""Recognises a panel: many series in one table, such as sales by store and day."""

import numpy as np

from ...arrays import Array, Rows
from ..data.split import number_series
from ..data.typed import TypedColumn

_FEWEST_TIMES = 3
_LATEST_TIMES = 8  # that are enough to show which columns name a series
_MOST_CANDIDATES = 40  # columns of whole numbers or categories, to look among
_IDENTIFIED = 0.98  # of the rows; the others may be repeats
_PRESENT = 1 / 2  # of the times between its first and last, at which a series has a row
_SERIAL = 0.8  # a step to the next time, over one to any other time of the series
_SAMPLE_ROWS = 100  # that spare most measured columns a sort


def key_candidates(columns: dict[int, TypedColumn]) -> dict[int, Rows]:
    """Return the columns that could name a series, by position, with their values numbered.

    Categories come first. A number that tells the same rows apart may only describe the series.
    """
    found: dict[int, Rows] = {}
    for position, column in sorted(columns.items(), key=lambda item: item[1].kind != "category"):
        values = column.numbers
        if column.kind not in ("category", "number") or column.blanks_only:
            continue
        if (values[:_SAMPLE_ROWS] % 1 > 0).any() or (values % 1 > 0).any():
            continue
        distinct, codes = np.unique(values, return_inverse=True)
        if len(distinct) <= len(values) / 2:
            found[position] = codes
        if len(found) == _MOST_CANDIDATES:
            break
    return found


def find_keys(times: Array, candidates: dict[int, Rows]) -> tuple[int, ...]:
    """Return the columns that identify each row together with the time, or () if none do.

    A column names series only if each of its values stays present from one time to the next,
    which a measurement's do not.
    """
    ticks = np.unique(times, return_inverse=True)[1]
    if ticks.max() + 1 < _FEWEST_TIMES:
        return ()
    latest = np.flatnonzero(ticks > ticks.max() - _LATEST_TIMES)
    keys = _greedy_keys(ticks[latest], {key: codes[latest] for key, codes in candidates.items()})
    if not keys:
        return ()
    pairs, present = _occupancy(number_series([candidates[key] for key in keys]), ticks)
    return keys if pairs >= _IDENTIFIED * len(ticks) and present >= _PRESENT else ()


def _greedy_keys(ticks: Rows, candidates: dict[int, Rows]) -> tuple[int, ...]:
    """Add the column that tells the most rows apart, until they all are or none helps."""
    series = np.zeros(len(ticks), np.intp)
    identified, _ = _occupancy(series, ticks)
    keys: list[int] = []
    while identified < _IDENTIFIED * len(ticks):
        best, most = None, (0.0, 0)
        for position, codes in candidates.items():
            finer = np.unique(series * (codes.max() + 1) + codes, return_inverse=True)[1]
            pairs, present = _occupancy(finer, ticks)
            count = int(finer.max()) + 1
            merit = (pairs * present, -count)
            if pairs > identified and pairs >= 2 * count and present >= _PRESENT and merit > most:
                best, most = (position, finer, pairs), merit
        if best is None:
            break
        key, series, identified = best
        keys.append(key)
    return tuple(sorted(keys))


def _occupancy(series: Rows, ticks: Rows) -> tuple[int, float]:
    """Count the pairs of a series and a time, and return their share of the pairs possible."""
    # Asked for counts, NumPy sorts, which is far quicker here than its hashing.
    pairs, _ = np.unique(series * (ticks.max() + 1) + ticks, return_counts=True)
    owners = pairs // (ticks.max() + 1)
    skipped = (np.diff(pairs) - 1)[np.diff(owners) == 0].sum()
    return len(pairs), float(len(pairs) / (len(pairs) + skipped))


def could_count_periods(values: Array) -> bool:
    """Return whether whole numbers are evenly spaced, and each has about as many rows."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < _FEWEST_TIMES:
        return False
    gaps = np.diff(distinct)
    return bool(np.median(gaps) == gaps.min() and counts.max() < 2 * np.median(counts))


def changes_gradually(y: Array, times: Array, series: Rows) -> bool:
    """Return whether the target is serially correlated along these times, within the series."""
    in_order = np.lexsort((times, series))
    shuffled = np.lexsort((np.random.default_rng(0).random(len(y)), series))
    same_series = np.diff(series[in_order]) == 0
    near, far = (_steps(y, order)[same_series] for order in (in_order, shuffled))
    standard_error = far.std() / np.sqrt(len(far))
    return bool(near.mean() < _SERIAL * far.mean() - standard_error)


def _steps(y: Array, order: Rows) -> Array:
    """Return how far the target moves from each of these rows to the next, by its rank."""
    if y.ndim == 1:
        return np.asarray(np.diff(y[order]) != 0)
    ranks = np.sort(y[:, 0]).searchsorted(y[order, 0])
    return np.asarray(np.abs(np.diff(ranks)))
