"""Chooses what a model may know of the time, by back-tests: predicting later rows from earlier."""

import numpy as np

from ...arrays import Floats, Mask
from ...tables.operations import CYCLES, UNCLIPPED
from ...training import blas
from ..data.problem import Problem
from ..options import Options
from ..selection import RowLosses, select
from ..settings import PROBE
from ..tasks.regression import Regression
from .backtests import FEWEST_ROWS, TimeCut, cuts_of, predicts_later_rows

_MOST_ROWS = 5000
_TREND_MARGIN = 0.05  # of the loss, that knowing the time itself must gain


@blas.limited()  # with more threads BLAS could round differently
def choose_date_features(options: Options, problem: Problem) -> Mask:
    """Mark the features that the candidates may use: all but those of dates that do not help."""
    encoder, split, roles = problem.encoder, problem.split, problem.roles
    sources = encoder.encoding.sources
    of_a_date = np.array([column.kind == "date" for column in encoder.columns])[sources]
    cycles: Mask = of_a_date & np.isin(roles, CYCLES)
    trends: Mask = np.asarray(roles == "trend")
    time = split.time
    if options.time is None:
        return ~trends
    if time is None or not of_a_date[sources == time.position].any():
        return ~cycles & ~trends  # any date is then a number like any other
    if len(split.learning) < FEWEST_ROWS:
        return ~cycles & ~trends
    if time.keys or not predicts_later_rows(options, problem):
        return ~trends  # a panel's series each get a trend of their own

    of_the_time = sources == time.position
    followers = [sources == position for position in problem.followers()]
    tells_the_time = np.logical_or.reduce([of_the_time, *followers])
    # A network that sees the time finely memorises the period that it trains on.
    chosen: Mask = ~trends & ~(tells_the_time & (roles == "piece")) & ~(cycles & ~tells_the_time)
    values = np.asarray(roles == "smooth")
    chosen &= ~(values & of_a_date & tells_the_time)

    backtests = _Backtests(options, problem)
    forms = _forms_of_the_time(problem, of_the_time)
    without_followers = chosen & ~(values & tells_the_time)
    # A season can pass for a trend, and a trend for a season, so the two are chosen together.
    seasons = cycles & (roles == "year")
    candidates = [(without_followers & ~seasons) | form for form in forms]
    candidates += [without_followers | form for form in forms]
    chosen = (chosen & values & tells_the_time) | backtests.best(candidates, _TREND_MARGIN)
    optional = [cycles & (roles == cycle) for cycle in ("week", "day")]
    optional += [values & follower for follower in followers]
    for features in optional:
        if (chosen & features).any():
            chosen = backtests.best([chosen & ~features, chosen], 0)
    return chosen


def _forms_of_the_time(problem: Problem, of_the_time: Mask) -> list[Mask]:
    """Return the ways in which a model can follow the time, from the most cautious."""
    features = [feature for column in problem.encoder.columns for feature in column.features]
    trends = of_the_time & (problem.roles == "trend")
    endless = trends & [getattr(each.operations[0], "high", 0) == UNCLIPPED for each in features]
    forms = {
        "none": np.zeros(len(features), bool),
        "level": trends & ~endless,  # follows the rows, and stays level after the last
        "value": of_the_time & (problem.roles == "smooth"),  # the same, inside the networks
        "linear": trends & (trends.cumsum() == 1),
        "piecewise": endless,  # a line that turns, and then goes on
    }
    forms["piecewise and value"] = forms["piecewise"] | forms["value"]  # effects change with time
    if not isinstance(problem.task, Regression):  # only it has a linear path
        return [forms["none"], forms["value"]]
    return list(forms.values())


class _Backtests:
    """Compares sets of features with small networks, which predict ahead from several cuts."""

    def __init__(self, options: Options, problem: Problem) -> None:
        assert problem.split.time is not None
        self._options = options
        self._known: dict[bytes, _Backtest] = {}
        rows = problem.split.learning
        if len(rows) > _MOST_ROWS:
            rows = np.random.default_rng(options.seed).choice(rows, _MOST_ROWS, replace=False)
        self._cuts = cuts_of(problem, rows)
        self._roles = problem.roles
        of_the_time = problem.encoder.encoding.sources == problem.split.time.position
        self._value = of_the_time & (problem.roles == "smooth")

    def best(self, candidates: list[Mask], margin: float) -> Mask:
        """Select among sets of features. One that leaves the networks no input gets the time."""
        usable = [
            each if (self._roles[each] != "trend").any() else each | self._value
            for each in candidates
        ]
        if not self._cuts:
            return usable[0]
        for features in usable:
            backtest = _Backtest(self._options, self._cuts, features)
            self._known.setdefault(features.tobytes(), backtest)
        return select([self._known[features.tobytes()] for features in usable], margin).features


class _Backtest:
    """A candidate set of features. Each cut is one unit of evidence about it."""

    def __init__(self, options: Options, cuts: list[TimeCut], features: Mask) -> None:
        self.features = features
        self._options = options
        self._cuts = cuts
        self._losses: RowLosses | None = None

    def validation_losses(self, trial: bool) -> RowLosses:
        if self._losses is None:
            errors = list(map(self._errors, self._cuts))
            weights = [earlier.weights[later] for earlier, later in self._cuts]
            units = np.repeat(np.arange(len(errors)), list(map(len, errors)))
            self._losses = RowLosses(np.concatenate(errors), np.concatenate(weights), units)
        return self._losses

    def _errors(self, cut: TimeCut) -> Floats:
        [member] = cut.probe(self._options, self.features, PROBE).members([0])
        problem, rows = cut
        return problem.task.errors(problem.targets[rows], member.outputs(problem, rows))
