"""Chooses the split that is most like the model's real use."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Rows
from ..data.split import LARGEST_UNIT, Split, TimeColumn, equal_shares
from ..data.typed import TypedData
from ..options import Options
from ..settings import FOLDS
from .copies import first_copies
from .grids import rows_of_a_middle_level
from .runs import comes_in_runs
from .time_column import find_time_column

_STRETCHES = 10  # of a log with no time column; more would put more rows beside held-out ones
_PERIODS = 20  # of a log with one
_TESTED_PERIODS = 5  # the latest quarter
_LONG_RUN = 10  # rows of one class, on average
_ENOUGH_TEST_ROWS = 200  # to score a compressed model on


def split_rows(options: Options, typed: TypedData) -> Split:
    """Hold out the user's rows, whole groups, the latest rows, long stretches or random rows."""
    time = find_time_column(options, typed)
    if typed.validation is not None:
        split = Split.given(len(typed.data.y), len(typed.validation.y))
    else:
        split = _held_out_from_the_table(options, typed, time)
    if options.for_a_chip and not options.scores_its_one_network:
        split = _with_rows_for_the_score(split)
    return replace(split, time=time)


def _held_out_from_the_table(options: Options, typed: TypedData, time: TimeColumn | None) -> Split:
    y, groups = typed.data.y, typed.data.groups
    if options.split == "groups" and groups is None:
        raise ValueError("split='groups' needs each row's group: pass groups= to fit, or --group.")
    columns = list(typed.used.values())
    copies = first_copies([column.numbers for column in columns], y)
    originals = np.flatnonzero(copies == np.arange(len(copies)))

    if options.split == "random":
        kind, units = "random", copies
    elif groups is not None and options.split != "time":
        if groups.min() == groups.max():
            raise ValueError("Every row is in the same group, so no group can be held out.")
        # A row that is copied into several groups counts in the first. If that leaves only one,
        # the groups are copies of each other, and a new one would be no test.
        kind, units = ("groups", groups[copies]) if np.ptp(groups[copies]) else ("random", copies)
    elif time is not None and options.split != "time" and _one_class_after_another(y, time):
        order = np.argsort(time.times, kind="stable")
        kind, units = "stretches", _stretches(y[order])[order.argsort()][copies]
    elif time is not None:
        times = time.times if groups is None else _last_time_of_each_group(time.times, groups)
        kind, units = "time", equal_shares(times[copies], _PERIODS)
    elif comes_in_runs(columns, y, originals):
        kind, units = "stretches", _stretches(y)[copies]
    else:
        kind, units = "random", copies

    fewest = options.fewest_rows_to_validate
    split = Split.stratified(kind, units, y, fewest, options.seed)
    if kind == "time" and split.holds_out:
        first_tested = min(_PERIODS - _TESTED_PERIODS, units.max())
        return replace(split, test=np.flatnonzero(units >= first_tested))
    may_be_a_grid = kind != "groups" and options.split == "auto" and split.holds_out
    if may_be_a_grid and (level := rows_of_a_middle_level(columns)):
        name, rows = level
        split = Split.stratified("random", copies, y, fewest, options.seed)
        return replace(split, test=rows, level_of=name)
    return split


def _last_time_of_each_group(times: Array, groups: Rows) -> Array:
    """Give each row its group's last time, so that a group stays whole.

    If most groups run to the end, as in a panel, later rows are theirs too, and the times stay.
    """
    ends = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(ends, groups, times)
    run_to_the_end = ends[groups] >= np.quantile(times, 1 - _TESTED_PERIODS / _PERIODS)
    return times if run_to_the_end.mean() > LARGEST_UNIT else ends[groups]


def _one_class_after_another(y: Array, time: TimeColumn) -> bool:
    """Return whether classes were recorded in long runs, so that the latest rows lack some."""
    if y.ndim > 1 or time.keys:
        return False
    in_order = y[np.argsort(time.times, kind="stable")]
    if np.count_nonzero(np.diff(in_order)) > len(y) / _LONG_RUN:
        return False
    earlier, latest = np.split(in_order, [len(y) - len(y) * _TESTED_PERIODS // _PERIODS])
    return not np.array_equal(np.unique(earlier), np.unique(latest))


def _stretches(y: Array) -> Rows:
    """Number the stretches of a log. Each class has its own, and always one in the last.

    A class's runs stay whole, unless it has only one.
    """
    if y.ndim > 1:
        return equal_shares(np.arange(len(y)), _STRETCHES)
    runs = np.cumsum(np.diff(y, prepend=y[0]) != 0)
    stretches = np.zeros(len(y), np.intp)
    for rows in np.split(np.argsort(y, kind="stable"), np.bincount(y).cumsum()[:-1]):
        if len(rows):
            pieces = np.unique(runs[rows] if np.ptp(runs[rows]) else rows, return_inverse=True)[1]
            from_the_end = (pieces.max() - pieces) * _STRETCHES // (pieces.max() + 1)
            stretches[rows] = _STRETCHES - 1 - from_the_end
    return stretches


def _with_rows_for_the_score(split: Split) -> Split:
    """Set a fifth to a tenth of the rows apart, to score a model that is made for a chip.

    Random rows are kept from all learning, so the score is of the very model delivered. A whole
    group or stretch may hold most of a class, so only a twin goes without those.
    """
    if len(split.test) or len(split.order) < 2:
        return split
    parts = min(max(len(split.learning) // _ENOUGH_TEST_ROWS, FOLDS), 2 * FOLDS)
    [fold] = split.folds(1, parts)
    if split.kind == "random":
        return split.with_test_rows(fold.validation)
    if split.kind == "stretches":
        last = np.sort(split.order)[-max(len(split.order) // parts, 1) :]
        return replace(split, test=np.flatnonzero(np.isin(split.units, last)))
    return replace(split, test=fold.validation)
