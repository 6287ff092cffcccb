"""Ridge regression, by any regression task's loss."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Floats, Mask, Rows
from ...training import blas
from ..problem import Problem
from ..splits.split import Fold
from ..tasks.regression import Regression, skews

TREND_PENALTY = 1e-3
WIDEST = 1000  # features; a linear model costs the cube of it
_MOST_VALUES = 2**22  # in the rows that it learns from, unless that leaves too few
_PENALTIES = 10 ** np.arange(-12, 2.1, 0.5)  # beside the features' variances, which are about 1


class Linear(NamedTuple):
    slopes: Floats  # (all features, outputs)
    intercepts: Floats
    unexplained: float  # an estimate of the share of the variance, on new rows
    held_out: Floats  # (all rows, outputs), from the fit of the fold that judges on each

    def outputs(self, features: Array) -> Floats:
        with blas.limited():
            return np.asarray(features @ self.slopes.astype(features.dtype) + self.intercepts)


@blas.limited()  # with more threads it could round differently
def ridge(
    problem: Problem,
    features: Mask,
    rows: Rows,
    penalty: float | None = None,
    folds: Sequence[Fold] = (),
) -> Linear:
    """From these features of these rows. With no `penalty`, it chooses one."""
    task: Any = problem.task
    width = int(features.sum())
    rows = rows[:: len(rows) // max(_MOST_VALUES // max(width, 1), 10 * width) + 1]
    inputs, targets = problem.features[rows][:, features].astype(np.float64), problem.targets[rows]
    # With more features than rows, the slopes lie in the rows' span, which is smaller to solve in.
    basis = np.linalg.qr(inputs.T)[0] if width > len(rows) else None
    inputs = inputs if basis is None else inputs @ basis
    given = problem.weights[rows]

    values, weights = task.on_output_scale(targets).astype(np.float64), given
    for steps_left in range(task.linear_steps, -1, -1):
        weights = weights / weights.sum()
        mean, center = weights @ inputs, weights @ values
        roots = np.sqrt(weights)[:, None]
        X, y = (inputs - mean) * roots, (values - center) * roots
        gram, products = X.T @ X, X.T @ y
        slopes, chosen, unexplained = _penalised(gram, products, y, penalty)
        outputs = (inputs - mean) @ slopes + center
        shift = task.shift(targets, outputs, given)
        if steps_left:
            values, factors = task.linearised(targets, outputs + shift)
            weights = given * factors

    def whole(slopes: Floats, mean: Floats, center: Floats) -> Linear:
        every = np.zeros((len(features), task.outputs))
        every[features] = slopes if basis is None else basis @ slopes
        return Linear(every, center + shift - mean @ slopes, unexplained, held_out)

    held_out = np.zeros((len(problem.targets) * bool(folds), task.outputs))
    for fold in folds:  # each takes its own rows back out of the sums
        out = ~np.isin(rows, fold.training)
        kept = max(weights[~out].sum(), 1e-300)
        x_gap, y_gap = (-roots[out, 0] @ each[out] / kept for each in (X, y))
        own = gram - X[out].T @ X[out] - kept * np.outer(x_gap, x_gap) + chosen * np.eye(len(gram))
        crossed = products - X[out].T @ y[out] - kept * np.outer(x_gap, y_gap)
        without = whole(np.linalg.solve(own, crossed), mean + x_gap, center + y_gap)
        held_out[fold.judging] = without.outputs(problem.features[fold.judging])
    return whole(slopes, mean, center)


def better_task(problem: Problem) -> Regression | None:
    """Squared error in place of an automatic log link, if the inputs add up to the target.

    That is so where its long tail is some inputs' own, which the link would exponentiate.
    """
    task, rows, smooth = problem.task, problem.split.learning, problem.smooth
    if not isinstance(task, Regression) or task.fallback is None:
        return None
    y = problem.targets[:, task.logged].astype(np.float64)
    plain = Regression.of(y, task.names[: y.shape[1]], False)
    problem = replace(problem, task=plain, targets=plain.targets(y))
    sample = problem.features[:: problem.features.size // _MOST_VALUES + 1]
    for features, most in ((smooth & (np.abs(skews(sample)) > 2), 0.5), (smooth, 0.02)):
        if 0 < features.sum() <= WIDEST and ridge(problem, features, rows).unexplained < most:
            return task.fallback
    return None


def _penalised(
    gram: Floats, products: Floats, y: Floats, penalty: float | None
) -> tuple[Floats, float, float]:
    """The slopes, the penalty, and its generalised cross-validation error beside a constant's."""
    variances, axes = np.linalg.eigh(gram)
    along, total = axes.T @ products, np.square(y).sum(axis=0)
    penalties = _PENALTIES * variances.max(initial=1) if penalty is None else np.array([penalty])
    inverses = 1 / (variances.clip(0) + penalties[:, None])
    left = total - (inverses * (1 + penalties[:, None] * inverses)) @ along**2
    freedom = (1 - (inverses @ variances.clip(0) + 1.5) / len(y)).clip(1e-9)
    shares = (left / total.clip(1e-300)).clip(1e-14) / freedom[:, None] ** 2
    scores = np.log(shares).mean(axis=1)
    scores[-1] -= 4 / y.size  # a smaller gain on next to no slopes could be luck
    best = int(scores.argmin())
    return axes @ (inverses[best, :, None] * along), penalties[best], float(shares[best].mean())
