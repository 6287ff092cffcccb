"""Estimates what each category adds to the target, beyond what the other columns explain.

This is a linear mixed model: a ridge regression, and a random effect for each category.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Mask, Rows, Singles
from ..data.problem import Problem
from ..ridge import fit_ridge

MOST_ROWS = 20_000  # that the ridge regression is fitted to
_MOST_INPUTS = 200  # of the ridge regression
_TINY = 1e-12


class Baseline(NamedTuple):
    """The inputs and values of the ridge regression, for some of a problem's rows."""

    features: Mask  # of the problem
    inputs: Singles  # (rows, features)
    values: Floats  # (rows, outputs), each of variance 1
    weights: Floats


def baseline_for(
    problem: Problem, rows: Rows, most_outputs: int, without: Sequence[int] = ()
) -> Baseline:
    """Take the features most correlated with the target, apart from some columns'.

    More than `most_outputs` targets or classes are mixed at random into that many.
    """
    generator = np.random.default_rng(0)
    mixes = np.eye(problem.task.outputs)
    if problem.task.outputs > most_outputs:
        mixes = generator.standard_normal((problem.task.outputs, most_outputs))
    values = problem.task.additive_values(problem.targets[rows], mixes)
    values = (values - values.mean(axis=0)) / (values.std(axis=0) + _TINY)

    features = problem.plain_features & ~np.isin(problem.encoder.encoding.sources, without)
    if features.sum() > _MOST_INPUTS:
        learning = np.flatnonzero(np.isin(rows, problem.split.learning))
        some = generator.permutation(learning)[:MOST_ROWS]
        sample = problem.inputs(rows[some], features)
        strengths = np.square(values[some].T @ sample).sum(axis=0) / (sample.var(axis=0) + _TINY)
        weakest = np.argsort(-strengths, kind="stable")[_MOST_INPUTS:]
        features[np.flatnonzero(features)[weakest]] = False
    inputs = np.zeros((len(rows), 0), np.float32)
    if features.any():
        inputs = problem.inputs(rows, features)
    return Baseline(features, inputs, values, problem.weights[rows])


def shrunk_effects(codes: Rows, count: int, residuals: Floats, weights: Floats) -> Floats:
    """Return each code's mean residual, shrunk toward zero the fewer rows it has: (count, outputs).

    How far is set by empirical Bayes, from the spread among the codes beyond that of noise.
    """
    weights = weights * np.count_nonzero(weights) / weights.sum()
    sizes = np.bincount(codes, weights, count) + _TINY
    # A heavy row is as noisy as any other, so a code's size counts in its own typical weight.
    typical_weights = np.bincount(codes, weights**2, count) / sizes
    effects = []
    for values in residuals.T:
        sums = np.bincount(codes, weights * values, count)
        explained = (sums**2 / sizes).sum()
        spare_rows = max(weights.sum() - typical_weights.sum(), 1)
        noise = max((weights @ values**2 - explained) / spare_rows, _TINY)
        spread = max((explained - typical_weights.sum() * noise) / sizes.sum(), _TINY)
        effects.append(sums / (sizes + typical_weights * noise / spread))
    return np.column_stack(effects)


def linear_residuals(baseline: Baseline, values: Floats, rows: Rows) -> tuple[Floats, Floats]:
    """Fit the ridge regression to some of the baseline's rows, and return all rows' residuals.

    Its slopes, (features, outputs), come second.
    """
    some = np.random.default_rng(0).permutation(rows)[:MOST_ROWS]
    linear = fit_ridge(baseline.inputs[some], values[some], baseline.weights[some])
    slopes = linear.slopes.astype(np.float32)  # so that no float64 copy of the inputs is made
    return values - baseline.inputs @ slopes - linear.intercepts, linear.slopes
