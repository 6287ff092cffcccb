"""Chooses what a model may know of time: the cycles and the trend that help on later rows."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..tables.operations import CYCLES
from .ensemble import solver as ensemble
from .linear import around_trend
from .options import Options
from .problem import Problem
from .splits.choice import by_time, times_of
from .splits.dependence import in_order
from .splits.split import Split

Mask = NDArray[np.bool_]

_FOLLOWS = 0.9  # the correlation with the clock from which a column tells the time too
_CLEAR_GAIN = 0.99  # a share of the error, for the parts that extrapolate
_PROBE = {"networks": 2, "hidden": (32, 16), "steps": 300, "batch_size": 128, "progress": False}
_REASON = "of no help on later rows"


def with_dates_chosen(options: Options, problem: Problem) -> Problem:
    """The problem with only those features of its dates that suit the split."""
    encoder, split, rows = problem.encoder, problem.split, problem.split.learning
    roles, sources = encoder.encoding.roles, encoder.encoding.sources
    dated = np.array([column.kind == "date" for column in encoder.columns])[sources]
    if not dated.any():
        return problem
    cycles, trend = dated & np.isin(roles, CYCLES), roles == "trend"
    times = times_of(encoder.used, problem.cells, forced=split.kind == "time")
    if times is None:  # a date that is an attribute is a number like any other
        return problem.keep(~cycles & ~trend)
    fills_gaps = split.kind == "validation" and np.median(times[split.testing]) < times[rows].max()
    if split.kind != "time":
        split = by_time(times[rows], rows, problem.targets[rows], 0, options.seed)
    if options.split == "random" or fills_gaps:
        return problem.keep(~trend)

    follows = _followers(problem, times)[sources]
    value = follows & (roles == "smooth")
    usual = ~(dated & follows) & ~cycles & ~trend & ~(follows & (roles == "piece")) | (
        roles == "blank"
    )
    optional = [cycles & follows & (roles == cycle) for cycle in CYCLES[::-1]]
    optional += [value & ~dated & (sources == source) for source in np.unique(sources[value])]
    # Only an output that is a plain sum can have a straight line added to it.
    linear = problem.task.last_layer[1] == "identity"
    drifts = [trend & follows] * linear
    if not linear or not in_order(times[rows]):
        drifts.append(value & dated)  # rows in no order may have an attribute for a clock
    chosen = _helpful(options, problem, split, usual, [m for m in optional if m.any()], drifts)
    return _keep(problem, chosen)


def _followers(problem: Problem, times: NDArray[np.float64]) -> Mask:
    """Marks the columns that rise or fall with the clock, itself included."""
    marks = np.zeros(len(problem.encoder.columns), bool)
    for position, column, values in zip(
        problem.encoder.positions, problem.encoder.used, problem.cells.T, strict=True
    ):
        known = np.isfinite(values) & np.isfinite(times)
        if column.kind != "category" and known.any():
            with np.errstate(all="ignore"):
                marks[position] = abs(np.corrcoef(values[known], times[known])[0, 1]) > _FOLLOWS
    return marks


def _helpful(
    options: Options,
    problem: Problem,
    split: Split,
    usual: Mask,
    optional: list[Mask],
    drifts: list[Mask],
) -> Mask:
    """Starts from all the `optional` features, adds the best of the `drifts` if it clearly helps,
    and takes away each optional one that does not help."""
    chosen: Mask = np.logical_or.reduce([usual, *optional])
    if not len(split.testing):
        return chosen
    error_with = partial(_later_error, replace(options, **_PROBE), problem, split)  # type: ignore[arg-type]
    least, errors = error_with(chosen), [error_with(chosen | drift) for drift in drifts]
    if min(errors) < _CLEAR_GAIN * least:
        least, chosen = min(errors), chosen | drifts[np.argmin(errors)]
    for features in optional:
        if (error := error_with(chosen & ~features)) < least:
            least, chosen = error, chosen & ~features
    return chosen


def _later_error(options: Options, problem: Problem, split: Split, features: Mask) -> float:
    """Of a few small networks that learn from the earlier rows."""
    probe = replace(_keep(problem, features & problem.smooth), split=split.before_testing())
    solution = around_trend(probe, partial(ensemble.solve, options))
    return problem.error(split.testing, solution.outputs(probe, split.testing))


def _keep(problem: Problem, features: Mask) -> Problem:
    """A network needs an input, so if none is left for it, it gets one that is always 0."""
    roles = problem.encoder.encoding.roles
    if (features & (roles != "trend")).any():
        return problem.keep(features, _REASON)
    return problem.keep(features, _REASON, zeroed=int((roles == "smooth").argmax()))
