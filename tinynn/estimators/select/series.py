"""Chooses how a Regressor follows each series' latest rows, by back-tests from several cuts."""

from dataclasses import replace
from itertools import product

import numpy as np

from ..._native import jobs
from ...arrays import Floats, Mask, Rows
from ...training import blas
from ..data.problem import HeldOut, Problem
from ..data.solution import Smoothing, Solution, Tested
from ..options import Options
from ..selection import Measured, select
from ..settings import WITH_KNOTS
from ..smoothing import Smoother
from .backtests import TimeCut, cuts_of

_MOST_ROWS = 20_000
_NEAR = 0.05  # of the table's period; a row so far ahead counts half as much as the very next
_HALF_LIVES = 5  # evenly spaced in their logarithm, from one step of the time to all of it
_LAST_VALUE = Smoothing(mix=(0, 0), level_half_life=0, slope_half_life=1, damping=0)
# Weights of the networks and of the first-difference regression.
_NO_INPUTS = [(0.0, 0.0)]
_NETWORKS = [(1.0, 0.0)]
_MIXES = [(0.0, 1.0), (0.5, 0.0), (0.5, 0.5)]


@blas.limited()  # with more threads BLAS could round differently
def with_smoothing(
    options: Options, solution: Solution, features: Mask, twin_of: Solution | None
) -> Solution:
    """Return the solution with the best smoothing, and with how that did in the back-tests.

    A twin gives the score of another solution, so it keeps that one's kind of smoothing.
    """
    problem = solution.problem
    assert problem.split.time is not None
    if twin_of and twin_of.smoothing in (None, _LAST_VALUE):
        return replace(solution, smoothing=twin_of.smoothing)
    backtests = _SmoothingTests(options, problem, features)
    if not len(backtests.rows):
        return solution
    if twin_of and twin_of.smoothing:
        return replace(solution, smoothing=backtests.fit([twin_of.smoothing.mix]).choice)
    if problem.split.time.keys:
        # Networks also learn how the series differ, which overstates an input's effect within one.
        simplest, families = _LAST_VALUE, [_NO_INPUTS, _MIXES]
    else:
        simplest, families = None, [_NETWORKS, _NO_INPUTS + _MIXES]
    best = select([backtests.measure(simplest), *map(backtests.fit, families)]).choice
    held_out = HeldOut(backtests.rows, backtests.outputs(best))
    backtested = Tested(held_out, backtests.ahead, backtests.weights, backtests.cuts)
    return replace(solution, smoothing=best, backtests=backtested)


class _SmoothingTests:
    """The later rows of all the cuts, one cut after another."""

    def __init__(self, options: Options, problem: Problem, features: Mask) -> None:
        time = problem.split.time
        assert time is not None
        self._problem = problem
        if problem.first_tree is not None:  # the finest knots would make the probes overfit
            features = features & (problem.first_tree.min(axis=0) <= WITH_KNOTS.trees)
        cuts = cuts_of(problem, _sample(problem, options.seed))
        arguments = [options] * len(cuts), cuts, [features] * len(cuts)
        self._tests = jobs.map_all(_SmoothingTest, *arguments, threads=options.threads)
        self.rows = np.concatenate([np.zeros(0, np.intp), *(test.rows for test in self._tests)])
        if not len(self.rows):
            return
        times = np.unique(time.times[problem.split.learning])
        self._half_lives = np.geomspace(np.median(np.diff(times)), np.ptp(times), _HALF_LIVES)
        self.ahead = np.concatenate([test.ahead for test in self._tests])
        self.weights = problem.weights[self.rows] / (self.ahead + _NEAR * np.ptp(times))
        self.cuts = np.repeat(np.arange(len(cuts)), [len(test.rows) for test in self._tests])
        # A series' errors go together from cut to cut, and so do those of a log within a cut.
        self._units = problem.series(self.rows) if time.keys else self.cuts

    def outputs(self, smoothing: Smoothing | None) -> Floats:
        return np.concatenate([test.outputs(smoothing) for test in self._tests])

    def measure(self, smoothing: Smoothing | None) -> Measured[Smoothing | None]:
        """Return the errors in the user's units, in which the last value's are reported too."""
        task, targets = self._problem.task, self._problem.targets[self.rows]
        errors = task.errors_in_units(targets, self.outputs(smoothing))
        losses = self._problem.row_losses(self.rows, errors)
        return Measured(smoothing, losses._replace(weights=self.weights, units=self._units))

    def fit(self, mixes: list[tuple[float, float]]) -> Measured[Smoothing | None]:
        """Fit a smoothing's parameters as is usual, by a grid search for the least error."""
        half_lives = self._half_lives.tolist()
        slopes = [(half_lives[-1], 0.0), *product(half_lives[1:], (1 / 2, 1))]
        grid = product(mixes, [0, *half_lives], slopes)
        measured = (self.measure(Smoothing(mix, level, *slope)) for mix, level, slope in grid)
        return min(measured, key=lambda each: each.losses.mean())


class _SmoothingTest:
    """One cut, with a network trained on its earlier rows. Any smoothing is then quick to test."""

    def __init__(self, options: Options, cut: TimeCut, features: Mask) -> None:
        problem, earlier = cut.earlier, cut.earlier.split.learning
        assert problem.split.time is not None
        settings = WITH_KNOTS.for_table(options, len(earlier), problem.task.outputs)
        probe = cut.probe(options, features, settings)
        model = probe.predictor(probe.members([0]))

        # A series that starts after the cut has no level to test.
        numbers = problem.series(np.concatenate([earlier, cut.later]))
        before, after = np.split(numbers, [len(earlier)])
        known, series = np.unique(before, return_inverse=True)
        is_known = np.isin(after, known)
        self.rows = cut.later[is_known]
        self._series = known.searchsorted(after[is_known])
        self._smoother = Smoother(problem, model, earlier, series)
        self._effects = self._smoother.effects(self.rows, as_of=self.rows)
        self.ahead = problem.split.time.times[self.rows] - self._smoother.ends[self._series]

    def outputs(self, smoothing: Smoothing | None) -> Floats:
        """Return the outputs for the later rows. With no smoothing, they are the network's."""
        if smoothing is None:
            return self._effects[..., 0]
        levels, slopes = self._smoother.lines(smoothing)
        lines = levels[self._series] + slopes[self._series] * self.ahead[:, None]
        return np.asarray(self._effects @ smoothing.mix + lines)


def _sample(problem: Problem, seed: int) -> Rows:
    """Return the learning rows or, of a large table, a sample. A panel's is of whole series."""
    rows = problem.split.learning
    if len(rows) <= _MOST_ROWS:
        return rows
    generator = np.random.default_rng(seed)
    series = problem.series(rows)
    ranks = generator.permutation(series.max() + 1)[series]
    rows = rows[ranks <= series.max() * _MOST_ROWS / len(rows)]
    return generator.permutation(rows)[: 2 * _MOST_ROWS]  # one series may be too long by itself
