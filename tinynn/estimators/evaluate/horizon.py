"""Measures how a forecast's errors grow with the distance ahead."""

import numpy as np

from ...arrays import Floats, Mask, Rows
from ...tables.encoder import Encoder
from ...tables.operations import CYCLES
from ..data.problem import Problem
from ..data.solution import Solution
from ..model.time_axis import TimeAxis

# Of the errors, over as long again as the table. None is 0: back-tests see only the near future.
_RATES = np.geomspace(1 / 4, 256, 21)
_TINY = 1e-12


def time_in_use(solution: Solution) -> TimeAxis | None:
    """Return the time, if the model is for later rows and reads how much later they are."""
    split = solution.problem.split
    if split.kind != "time" or split.time is None or not split.time.factors:
        return None
    if not set(split.time.factors) <= set(solution.predictor.encoder.positions):
        return None
    return solution.problem.time_axis()


def features_that_tell_the_time(problem: Problem, encoder: Encoder) -> Mask:
    """Mark the values of the time and of the columns that follow it, in a model of later rows."""
    time, encoding = problem.split.time, encoder.encoding
    if problem.split.kind != "time" or time is None:
        return np.zeros(encoding.features, bool)
    positions = [*list(time.factors)[:1], *problem.followers()]
    return np.asarray(np.isin(encoding.sources, positions) & ~np.isin(encoding.roles, CYCLES))


def growth_rate(
    problem: Problem, rows: Rows, ahead: Floats, sizes: Floats, weights: Floats
) -> float:
    """Return the share by which the errors' `sizes` grow with each unit of the time.

    It is the most likely rate for Laplace errors. Each period has a scale of its own, so that a
    period that is hard from any cut is not mistaken for one that is far ahead.
    """
    assert problem.split.time is not None
    periods = np.unique(problem.split.units[rows], return_inverse=True)[1]
    distances = np.unique(np.column_stack([periods, ahead]), axis=0)
    if len(distances) == periods.max() + 1:  # nothing shows it, so take that of a random walk
        return float(1 / (2 * ahead[ahead > 0].min(initial=np.inf)))
    rates = _RATES / np.ptp(problem.split.time.times)
    totals = np.bincount(periods, weights)
    losses = []
    for rate in rates:
        factors = 1 + rate * ahead
        scales = [np.bincount(periods, weights * each / factors) / totals for each in sizes.T]
        losses.append(
            totals @ np.log(np.add(scales, _TINY)).mean(axis=0) + weights @ np.log(factors)
        )
    return float(rates[np.argmin(losses)])
