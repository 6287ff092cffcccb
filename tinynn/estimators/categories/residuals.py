"""Quick linear fits, which tell what a column adds to the others before any network is trained."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..problem import Problem
from ..splits.split import Rows, Split

Floats = NDArray[np.float64]

_MOST_ROWS, _MOST_INPUTS, _ROWS_PER_INPUT = 10_000, 200, 5
_MOST_OUTPUTS = 8  # more are mixed at random into this many
_TESTED_ROWS = 30_000
_STANDARD_ERRORS, _LEAST_GAIN = 3.0, 0.02  # of a real gain; as a share of the squared error
_PENALTY = 3.0  # in rows


class Ridge:
    """A ridge regression of the target on the features of all but some columns.

    Attributes:
        inputs: the features that it uses, those most correlated with the target first.
    """

    def __init__(self, problem: Problem, without: Sequence[int] = ()) -> None:
        self._problem, self._targets = problem, _additive_targets(problem)
        self.outputs = len(self._targets)
        rows = _some(problem.split.learning)
        sample, targets = problem.features[rows], self._targets[:, rows]
        sample -= sample.mean(axis=0)
        covariances = (targets - targets.mean(axis=1, keepdims=True)) @ sample
        strengths = np.square(covariances).sum(axis=0) / (sample.var(axis=0) + 1e-9)
        order = np.argsort(-strengths, kind="stable")
        order = order[~np.isin(problem.encoder.encoding.sources[order], without)]
        self.inputs = order[: min(_MOST_INPUTS, len(rows) // _ROWS_PER_INPUT)]
        self.slopes = np.zeros((self.outputs, sample.shape[1]), np.float32)  # of the last fit

    def residuals(self, rows: Rows) -> Floats:
        """(outputs, all the problem's rows), after a fit to `rows`."""
        problem, rows = self._problem, _some(rows)
        weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
        inputs = problem.features[rows].take(self.inputs, axis=1)
        inputs -= (weights / weights.sum()).astype(np.float32) @ inputs
        roots = np.sqrt(weights / weights.mean()).astype(np.float32)
        inputs *= roots[:, None]
        products = (inputs.T @ inputs).astype(np.float64) + _PENALTY * np.eye(len(self.inputs))
        targets = self._targets[:, rows] * roots
        self.slopes[:, self.inputs] = np.linalg.solve(products, inputs.T @ targets.T).T
        left = (self._targets - self.slopes @ problem.features.T).astype(np.float64)
        left -= np.average(left[:, rows], axis=1, weights=weights)[:, None]
        return left


def shrunk_effects(
    codes: Rows, count: int, residuals: Floats, weights: Floats, factor: Any = 1
) -> Floats:
    """For each of `count` codes, the multiple of `factor` that best gives its rows' residuals.

    Each is shrunk toward zero as far as the spread among the codes, beyond that of noise, says.
    """
    weighted = weights * residuals
    sums = np.bincount(codes, weighted * factor, count)
    sizes = np.bincount(codes, weights * factor**2, count)
    seen, total = sizes > 0, float(weighted @ residuals)
    explained, fitted = float(np.sum(sums[seen] ** 2 / sizes[seen])), int(seen.sum())
    noise = max((total - explained) / max(int(np.count_nonzero(weights)) - fitted, 1), 1e-12)
    spread = max((explained - fitted * noise) / (float(sizes.sum()) + 1e-12), 1e-4 * noise)
    return np.asarray(sums / (sizes + noise / spread))


def halves(split: Split) -> tuple[Rows, NDArray[np.bool_]]:
    """Some learning rows, and which half each is in. A unit stays whole."""
    generator = np.random.default_rng(0)
    rows = generator.permutation(split.learning)[:_TESTED_ROWS]
    return rows, generator.permutation(split.units.max() + 1)[split.units[rows]] % 2 == 0


def from_other_half(codes: Rows, left: Floats, half: NDArray[np.bool_], step: int = 0) -> Floats:
    """For each row, the effect that the other half shows for its code plus `step`."""
    count = codes.max() + 2
    tables = [
        [shrunk_effects(codes, count, residuals, side.astype(float)) for side in (half, ~half)]
        for residuals in left
    ]
    return np.array(tables)[:, half.astype(np.intp), codes + step]


def helps(left: Floats, predicted: Floats) -> bool:
    """Whether these predictions of the residuals clearly lower their squares."""
    gains = (predicted * (2 * left - predicted)).sum(axis=0)
    doubt = _STANDARD_ERRORS * gains.std() / math.sqrt(len(gains))
    return bool(gains.mean() > max(doubt, _LEAST_GAIN * np.square(left).sum(axis=0).mean()))


def _some(rows: Rows) -> Rows:
    many = len(rows) > _MOST_ROWS
    return np.sort(np.random.default_rng(0).choice(rows, _MOST_ROWS, False)) if many else rows


def _additive_targets(problem: Problem) -> NDArray[np.float32]:
    """(outputs, rows) with a variance of 1, on a scale where the columns' effects tend to add."""
    targets, outputs = problem.targets, problem.task.outputs
    mixes = np.eye(min(outputs, _MOST_OUTPUTS), dtype=np.float32)
    if outputs > _MOST_OUTPUTS:
        mixes = np.random.default_rng(0).standard_normal((_MOST_OUTPUTS, outputs), np.float32)
    if targets.ndim == 1:
        values = targets[None].astype(np.float32) if outputs == 1 else mixes.take(targets, axis=1)
    else:
        targets = problem.task.on_output_scale(targets)
        if problem.task.loss == "mae":
            targets = targets.clip(*np.quantile(targets, [0.01, 0.99], axis=0))
        values = mixes @ targets.T
    return np.asarray(values / (values.std(axis=1, keepdims=True) + 1e-12), np.float32)
