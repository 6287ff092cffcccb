"""Chooses what a model may know of time: the cycles and the trend that help on later rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Floats, Mask, Rows
from ..tables.operations import CYCLES, UNCLIPPED
from .ensemble import solver as ensemble
from .options import Options
from .problem import Problem
from .regression import solving
from .regression.linear import TREND_PENALTY, ridge
from .splits.choice import by_time, clock_of, filled
from .splits.dependence import in_order
from .splits.split import Split

_FOLLOWS = 0.9  # the correlation with the clock from which a column tells the time too
_CUTS = (0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9)  # shares of the rows, to predict a third as many from
_CLEAR_GAIN = 1.05  # by which extrapolating must lower the error
_FEWEST_ROWS, _MOST_ROWS, _MOST_FEATURES = 15, 5000, 200  # that the trend is chosen on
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
    clock = clock_of(encoder.used, problem.cells, forced=options.split == "time")
    if clock is None or len(rows) < _FEWEST_ROWS:  # the date is then a number like any other
        return problem.keep(~cycles & ~trend)
    times = filled(problem.cells[:, clock])
    fills_gaps = split.kind == "validation" and np.median(times[split.testing]) < times[rows].max()
    if options.split == "random" or fills_gaps:
        return problem.keep(~trend)

    # A network that sees the time, in any column, memorises the period that it trains on.
    own, follows = sources == encoder.positions[clock], _followers(problem, times)[sources]
    value = np.isin(roles, ("smooth", "piece")) & (follows | own)
    usual = ~value & ~cycles & ~trend
    optional = [cycles & (follows | own) & (roles == cycle) for cycle in CYCLES[::-1]]
    counters = value & ~dated & (roles == "smooth")
    optional += [counters & (sources == source) for source in np.unique(sources[counters])]
    chosen: Mask = np.logical_or.reduce([usual, *optional])
    linear = problem.task.last_layer[1] == "identity"
    # A change within the latest quarter shows only at a later cut. The trend has its own cuts.
    trials = [
        by_time(times, problem.targets, rows, options.seed, _FEWEST_ROWS, latest)
        for latest in ([5] if linear else [5, 2])
    ]
    if len(trials[0].testing):
        if linear:
            in_time = rows[np.argsort(times[rows], kind="stable")]
            chosen |= _best_trend(problem, in_time, chosen & ~counters, trend & own)
        # With no linear path, or rows in no order, the date's value gets a trial too.
        extra = [value & own] * (not linear or not in_order(times[rows]))
        chosen = _helpful(options, problem, trials, chosen, extra + optional)
    return _keep(problem, chosen)


def _followers(problem: Problem, times: Floats) -> Mask:
    """Marks the columns that rise or fall with the clock, itself included."""
    columns = problem.encoder.columns
    marks = np.zeros(len(columns), bool)
    for position, values in zip(problem.encoder.positions, problem.cells.T, strict=True):
        if columns[position].kind != "category" and (known := np.isfinite(values)).any():
            with np.errstate(all="ignore"):
                marks[position] = abs(np.corrcoef(values[known], times[known])[0, 1]) > _FOLLOWS
    return marks


def _best_trend(problem: Problem, rows: Rows, others: Mask, trend: Mask) -> Mask:
    """None, a level that follows the rows, a straight line, or a line that turns.

    One later period says too little, so linear models predict ahead from several cuts.
    """
    rows, others = rows[:: len(rows) // _MOST_ROWS + 1], others & problem.smooth
    others &= others.cumsum() <= _MOST_FEATURES
    line = trend & (trend.cumsum() == 1)
    features = (feature for column in problem.encoder.columns for feature in column.features)
    endless = trend & [getattr(each.operations[0], "high", 0) == UNCLIPPED for each in features]
    trends = [trend & False, trend & ~endless, line, endless]
    errors = np.empty((len(_CUTS), len(trends)))
    for at, cut in enumerate(int(share * len(rows)) for share in _CUTS):
        later = rows[cut : cut + cut // 3 + 1]
        for which, candidate in enumerate(trends):
            linear = ridge(problem, others | candidate, rows[:cut], TREND_PENALTY)
            errors[at, which] = problem.error(later, linear.outputs(problem.features[later]))
    means = np.log(errors + 1e-12).mean(axis=0) + np.log([1, 1.01, _CLEAR_GAIN, _CLEAR_GAIN])
    # A line goes on without end, so it must also lose at no more than one cut.
    losses = (errors[:, 2:] > _CLEAR_GAIN * errors[:, :2].min(axis=1, keepdims=True)).sum(axis=0)
    means[2:][losses > 1] = np.inf
    return trends[int(means.argmin())]


def _helpful(
    options: Options, problem: Problem, splits: list[Split], chosen: Mask, sets: list[Mask]
) -> Mask:
    """Adds or takes away each set of features in turn, if that lowers the later rows' error."""
    options = options.changed(**_PROBE)

    def error_with(features: Mask) -> float:
        """Of a few small networks that learn from the earlier rows."""
        kept, error = _keep(problem, features & problem.smooth), 1.0
        for split in splits:
            probe = replace(kept, split=split.before_testing())
            solution = solving.solve(options, probe, partial(ensemble.solve, options, ramps=False))
            error *= problem.error(split.testing, solution.outputs(probe, split.testing))
        return float(error ** (1 / len(splits)))

    least = error_with(chosen)
    for features in filter(np.any, sets):
        error = error_with(chosen ^ features)
        if error * (1 if (chosen & features).any() else _CLEAR_GAIN) < least:
            least, chosen = error, chosen ^ features
    return chosen


def _keep(problem: Problem, features: Mask) -> Problem:
    """A network needs an input, so if none is left for it, it gets one that is always 0."""
    roles = problem.encoder.encoding.roles
    if (features & (roles != "trend")).any():
        return problem.keep(features, _REASON)
    return problem.keep(features, _REASON, zeroed=int((roles == "smooth").argmax()))
