"""Quick linear fits, which tell what a column adds to the others before any network is trained."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Mask, Rows, Singles
from ..problem import Problem
from ..regression.linear import ridge
from ..splits.split import Split
from ..tasks.regression import Regression

_MOST_ROWS, _MOST_INPUTS = 10_000, 200  # of a ridge regression
_TESTED_ROWS = 30_000
_STANDARD_ERRORS, _LEAST_GAIN = 3.0, 0.02  # of a real gain; as a share of the squared error


class Baseline:
    """Ridge regressions of the target on the features of all but some columns.

    More than `outputs` targets or classes are mixed at random into that many.
    """

    def __init__(self, problem: Problem, outputs: int = 8, without: Sequence[int] = ()) -> None:
        targets, rows = _additive_targets(problem, outputs), _some(problem.split.learning)
        self.outputs = targets.shape[1]
        task = Regression.unscaled([""] * self.outputs)
        self._problem = replace(problem, task=task, targets=targets)
        sample = problem.features[rows]
        covariances = (targets[rows] - targets[rows].mean(axis=0)).T @ sample
        strengths = np.square(covariances).sum(axis=0) / (sample.var(axis=0) + 1e-9)
        order = np.argsort(-strengths, kind="stable")
        order = order[~np.isin(problem.encoder.encoding.sources[order], without)]
        self.inputs = order[:_MOST_INPUTS]  # the most correlated with the target first
        self._used, self._correction = np.isin(np.arange(len(strengths)), self.inputs), np.zeros(1)

    def fit(self, rows: Rows) -> tuple[Floats, Floats]:
        """The residuals, (outputs, all the problem's rows), and the slopes, (outputs, features)."""
        problem = self._problem
        linear = ridge(problem, self._used, _some(rows))
        linear = linear._replace(slopes=linear.slopes + self._correction)
        left = (problem.targets - linear.outputs(problem.features)).T.copy()
        left -= np.average(left[:, rows], 1, problem.weights[rows])[:, None]
        return left, linear.slopes.T

    def correct(self, columns: Sequence[Rows], left: Floats) -> None:
        """Adds the slopes that these residuals show within categories, given each column's codes.

        Where an input goes with the category, as price does with product, the two slopes differ.
        """
        problem, rows = self._problem, _some(self._problem.split.learning)
        within = problem.features[rows]
        for codes in (column[rows] for column in columns):
            counts = np.bincount(codes)[codes]
            for at in self.inputs:
                within[:, at] -= np.bincount(codes, within[:, at])[codes] / counts
        weights = problem.weights[rows]
        sample = replace(problem, features=within, targets=left.T[rows], weights=weights)
        self._correction = ridge(sample, self._used, np.arange(len(rows))).slopes


def shrunk_effects(
    codes: Rows, count: int, residuals: Floats, weights: Floats, factor: Any = 1
) -> Floats:
    """For each of `count` codes, the multiple of `factor` that best gives its rows' residuals.

    Each is shrunk toward zero as far as the spread among the codes, beyond that of noise, says.
    """
    weighted, squares = weights * residuals, weights * factor**2
    sums = np.bincount(codes, weighted * factor, count)
    sizes = np.bincount(codes, squares, count) + 1e-100
    # A heavy row is as noisy as any other, so a code's size counts in its own typical weight.
    typical = np.bincount(codes, weights * squares, count) / sizes
    explained = (sums**2 / sizes).sum()
    noise = max((weighted @ residuals - explained) / max(weights.sum() - typical.sum(), 1), 1e-12)
    spread = max((explained - typical.sum() * noise) / (sizes.sum() + 1e-12), 1e-4 * noise)
    return np.asarray(sums / (sizes + typical * noise / spread))


def halves(split: Split) -> tuple[Rows, Mask]:
    """Some learning rows, and which half each is in. A unit stays whole."""
    generator = np.random.default_rng(0)
    rows = generator.permutation(split.learning)[:_TESTED_ROWS]
    return rows, generator.permutation(split.units.max() + 1)[split.units[rows]] % 2 == 0


def from_other_half(codes: Rows, left: Floats, half: Mask, step: int = 0) -> Floats:
    """For each row, the effect that the other half shows for its code plus `step`."""
    count = codes.max() + 2
    tables = [
        [shrunk_effects(codes, count, residuals, side.astype(float)) for side in (half, ~half)]
        for residuals in left
    ]
    return np.array(tables)[:, half.astype(np.intp), codes + step]


def helps(labels: Array, left: Floats, half: Mask) -> bool:
    """Whether the labels' effects in each half clearly lower the other's squared residuals."""
    predicted = from_other_half(np.unique(labels, return_inverse=True)[1], left, half)
    gains = (predicted * (2 * left - predicted)).sum(axis=0)
    doubt = _STANDARD_ERRORS * gains.std() / math.sqrt(len(gains))
    return bool(gains.mean() > max(doubt, _LEAST_GAIN * np.square(left).sum(axis=0).mean()))


def _some(rows: Rows) -> Rows:
    return np.sort(np.random.default_rng(0).choice(rows, min(len(rows), _MOST_ROWS), False))


def _additive_targets(problem: Problem, most: int) -> Singles:
    """(rows, outputs) with a variance of 1, on a scale where the columns' effects tend to add."""
    targets, outputs = problem.targets, problem.task.outputs
    mixes = np.eye(min(outputs, most), dtype=np.float32)
    if outputs > most:
        mixes = np.random.default_rng(0).standard_normal((outputs, most), np.float32)
    if not isinstance(task := problem.task, Regression):
        values = targets[:, None] if outputs == 1 else mixes[targets]
    else:
        targets = task.on_output_scale(targets)
        if task.robust:
            targets = targets.clip(*np.quantile(targets, [0.01, 0.99], axis=0))
        values = targets @ mixes
    return np.asarray(values / (values.std(axis=0) + 1e-12), np.float32)
