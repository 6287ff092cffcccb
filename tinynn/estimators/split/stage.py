"""Chooses the split that is most like the model's real use."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Rows
from ..data.split import Split, TimeColumn, equal_shares
from ..data.typed import TypedData
from ..options import Options
from ..settings import FOLDS
from .copies import first_copies, join_groups_that_share_copies
from .runs import comes_in_runs
from .time_column import find_time_column

_STRETCHES = 10  # of a log with no time column; more would put more rows beside held-out ones
_PERIODS = 20  # of a log with one
_TESTED_PERIODS = 5  # the latest quarter
_ENOUGH_TEST_ROWS = 200  # to score a compressed model on


def split_rows(options: Options, typed: TypedData) -> Split:
    """Hold out the user's rows, whole groups, the latest rows, long stretches or random rows."""
    time = find_time_column(typed.used, forced=options.split == "time")
    if typed.validation is not None:
        split = Split.given(len(typed.data.y), len(typed.validation.y))
    else:
        split = _held_out_from_the_table(options, typed, time)
    if options.for_a_chip and not options.scores_its_one_network:
        split = _with_rows_for_the_score(split, of_windows=bool(typed.data.windows))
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
        kind, units = "groups", join_groups_that_share_copies(groups, copies)
    elif time is not None:
        times = time.times if groups is None else _last_time_of_each_group(time.times, groups)
        kind, units = "time", equal_shares(times[copies], _PERIODS)
    elif comes_in_runs(columns, y, originals):
        kind, units = "stretches", equal_shares(_places_in_the_log(y), _STRETCHES)[copies]
    else:
        kind, units = "random", copies

    split = Split.stratified(kind, units, y, options.fewest_rows_to_validate, options.seed)
    if kind == "time" and split.holds_out:
        first_tested = min(_PERIODS - _TESTED_PERIODS, units.max())
        return replace(split, test=np.flatnonzero(units >= first_tested))
    return split


def _last_time_of_each_group(times: Array, groups: Rows) -> Array:
    """Give each row its group's last time, so that a group stays whole."""
    ends = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(ends, groups, times)
    return ends[groups]


def _places_in_the_log(y: Array) -> Array:
    """Return how far through its log each row is. Classes one after another are a log each."""
    rows = np.arange(len(y))
    if y.ndim > 1 or np.count_nonzero(np.diff(y)) >= len(np.unique(y)):
        return rows
    _, firsts, classes, counts = np.unique(
        y, return_index=True, return_inverse=True, return_counts=True
    )
    return np.asarray((rows - firsts[classes]) / counts[classes])


def _with_rows_for_the_score(split: Split, of_windows: bool) -> Split:
    """Keep a fifth to a tenth of the rows from all learning, to score the very model delivered.

    A stream has too few people or recordings to spare any, so only a twin goes without them.
    """
    fewest_units = 2 if of_windows else 3
    if len(split.test) or len(split.order) < fewest_units:
        return split
    parts = min(max(len(split.learning) // _ENOUGH_TEST_ROWS, FOLDS), 2 * FOLDS)
    [fold] = split.folds(1, parts)
    if of_windows:
        return replace(split, test=fold.validation)
    return split.with_test_rows(fold.validation)
