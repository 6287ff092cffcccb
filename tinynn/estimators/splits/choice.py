"""Chooses the split that is most like the model's real use, and says what its score speaks for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, Rows
from ...tables.columns import Column
from ...tables.names import listed
from . import dependence
from .split import Split

_STRETCHES = 10  # of a log with no clock; more would put more rows next to held-out ones
_PERIODS = 20  # of a log with one
_MOST_LEVELS = 12  # of a sweep; with more, its gaps are narrow


def choose_split(
    wanted: str,
    columns: Sequence[Column],
    cells: Array,
    targets: Array,
    groups: Rows | None,
    fewest: int,
    seed: int,
) -> Split:
    """For the `cells` of the columns in use. Under `fewest` distinct rows, none are held out."""
    if wanted == "groups" and groups is None:
        raise ValueError("split='groups' needs each row's group: pass groups= to fit, or --group.")
    copies = dependence.first_copies(cells, targets)
    numeric = np.array([column.kind != "category" for column in columns])
    clock = clock_of(columns, cells, forced=wanted == "time")
    times = None if clock is None else cells[:, clock]
    if times is None and len(columns) > 1:  # a number alone is a curve's axis
        numbers = {columns[at].name: cells[:, at] for at in np.flatnonzero(numeric).tolist()}
        times = dependence.counted_times(numbers)
    own = slice(None) if (first := copies == np.arange(len(copies))).all() else first
    if wanted == "random":
        kind, units = "random", copies
    elif groups is not None and wanted != "time":
        if groups.min() == groups.max():
            raise ValueError("Every row is in the same group, so no group can be held out.")
        kind, units = "groups", dependence.joined(groups, copies)
    elif times is not None or wanted == "time":
        times = np.arange(len(cells)) if times is None else filled(times)
        if groups is not None:  # a group stays whole, at its last time
            ends = np.full(groups.max() + 1, -np.inf)
            np.maximum.at(ends, groups, times)
            times = ends[groups]
        return by_time(times[copies], targets, np.arange(len(cells)), seed, fewest)
    elif dependence.comes_in_runs(cells[own], numeric, targets[own]):
        places = np.arange(len(cells)) / len(cells)
        if dependence.sorted_by_class(targets):  # each class is then a log of its own
            _, first, which, counts = np.unique(targets, True, True, True)
            places = (np.arange(len(cells)) - first[which]) / counts[which]
        kind, units = "stretches", _stretches(places, _STRETCHES)[copies]
    else:
        kind, units = "random", copies
    return Split.dealt(kind, units, targets, fewest, seed)


def by_time(
    times: Array, targets: Array, rows: Rows, seed: int, fewest: int, latest: int = 5
) -> Split:
    """The `latest` of these rows' periods test the model, and its networks stop on whole ones."""
    own, units = _stretches(times[rows], _PERIODS), np.full(len(times), _PERIODS)
    units[rows] = own
    split = Split.dealt("time", own, targets[rows], fewest, seed)
    tested = split.holds_out & (own >= min(_PERIODS - latest, own.max()))
    return replace(split, units=units, learning=rows, testing=rows[tested])


def clock_of(columns: Sequence[Column], cells: Array, forced: bool) -> int | None:
    """The place of the column that says when each row was recorded. If `forced`, any date does."""
    dates = [at for at, column in enumerate(columns) if column.kind == "date"]
    clocks = [at for at in dates if dependence.is_clock(columns[at].name, cells[:, at])]
    return next(iter(clocks + dates * forced), None)


def filled(times: Array) -> Array:
    """With each blank between its neighbours."""
    known = np.flatnonzero(~np.isnan(times))
    return np.asarray(np.interp(np.arange(len(times)), known, times[known]))


def _stretches(times: Array, count: int) -> Rows:
    """Numbers from 0, for about equal shares of the rows. Equal times stay together."""
    return np.sort(times).searchsorted(times) * count // len(times)


def swept_columns(split: Split, columns: Sequence[Column], cells: Array) -> list[str]:
    """The numbers that were set to a few levels, of which the score has tested no new one."""
    training, judging = split.folds(1)[0]
    if len(split.testing):
        training, judging = split.before_testing().learning, split.testing
    names = []
    for column, values in zip(columns, cells.T, strict=True):
        first = values[training[: 2 * _MOST_LEVELS]]
        if column.kind != "number" or len(np.unique(first)) > _MOST_LEVELS:  # spares most sorts
            continue
        levels, counts = np.unique(values[training], return_counts=True)
        if not 1 < len(levels) <= min(_MOST_LEVELS, len(training) / 3):
            continue
        # Flags, counts and codes have no gaps. But a sweep's 1, 2, 3, 4 come equally often.
        steps = np.diff(levels[~np.isnan(levels)])
        even = len(steps) > 1 and counts.max() < 1.5 * counts.min()
        measured = (levels % 1 > 0).any() or (steps > 1).all()
        chosen = even or (measured and counts.max() < 10 * counts.min())
        if len(steps) and chosen and np.isin(values[judging], levels).all():
            names.append(column.name)
    return names


def scope(split: Split, rows: int, swept: list[str]) -> str:
    """A sentence on the `rows` that were scored, and on those that the score speaks for."""
    if not split.holds_out:
        return "There is no score: too few different rows to hold any out."
    copies = ", copies together" * (len(np.unique(split.units)) < len(split.units))
    gaps = f" The gaps between the levels of {listed(swept)} are untested." if swept else ""
    return {
        "random": f"It speaks for more rows like these: {rows:,} were held out at random{copies}.",
        "groups": f"It speaks for new groups: {rows:,} rows were held out in whole groups.",
        "stretches": "It speaks for other stretches of this log: its rows come in runs of near "
        f"copies, so {rows:,} were held out in long stretches.",
        "time": f"It speaks for later rows: the latest {rows:,} were predicted from those before "
        "them, and the model then learned from all.",
        "validation": f"It speaks for rows like the {rows:,} given for validation.",
    }[split.kind] + gaps
