"""The linear candidate of a Regressor: ridge regression by the task's own loss."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Mask, Rows
from ...history import CONVERGED, History
from ...network import Network
from ...tables.encoder import Encoder
from ...tables.ramps import without_clipping
from ...training import blas
from ..data.problem import MOST_VALUES, HeldOut, Problem
from ..model.predictor import Predictor
from ..ridge import fit_ridge
from ..tasks.regression import Regression
from .ensemble import FoldEnsemble, Member

LINEAR_IS_ENOUGH = "a linear model does as well as any, so no hidden layer is used."
_TREND_PENALTY = 1e-3  # at the least, since a trend's features fit the latest rows too readily


class LinearModel(FoldEnsemble):
    """Each fold's member only measures it. The model itself learns from all the rows."""

    def train_member(self, number: int, threads: int) -> Member:
        return self._member(*self.folds[number])

    @blas.limited()
    def delivered_members(self, numbers: Sequence[int]) -> list[Member]:
        return [self._member(self.problem.split.learning, self.folds[0].validation)]

    def stop_reason(self, histories: list[History]) -> str:
        rows = "held-out" if self.problem.split.holds_out else "these"
        return f"On {rows} rows {LINEAR_IS_ENOUGH}"

    def predictor(self, members: list[Member]) -> Predictor:
        """Return a model that carries on straight far past the training range, unlike networks."""
        predictor = super().predictor(members)
        columns = list(map(without_clipping, predictor.encoder.columns))
        return replace(predictor, encoder=Encoder(columns, predictor.encoder.named))

    def _member(self, training: Rows, validation: Rows) -> Member:
        problem = self.problem
        features = problem.linear_features(self.features)
        network = fit_linear(problem, features, training)
        held_out = HeldOut(validation, network.forward(problem.inputs(validation, features), 1))
        loss = problem.losses(held_out).mean() / problem.task.outputs
        history = History(np.array([loss]), np.array([1]), status=CONVERGED, steps=1)
        return Member(network, features, history, held_out)


def fit_linear(problem: Problem, features: Mask, rows: Rows) -> Network:
    """Fit a linear model to these features of these rows, by reweighted least squares."""
    task = problem.task
    assert isinstance(task, Regression)
    rows = rows[:: len(rows) * int(features.sum()) // MOST_VALUES + 1]
    inputs = problem.inputs(rows, features).astype(np.float64)
    targets, weights = problem.targets[rows], problem.weights[rows]
    least_penalty = _TREND_PENALTY if (problem.roles[features] == "trend").any() else 0

    linear = fit_ridge(inputs, task.on_output_scale(targets), weights, least_penalty)
    for _ in range(2 * task.refits):  # refits are cheap here
        outputs = linear.outputs(inputs)
        values, factors = task.linearised(targets, outputs + task.shift(targets, outputs, weights))
        linear = fit_ridge(inputs, values, weights * factors, least_penalty)
    shift = task.shift(targets, linear.outputs(inputs), weights)
    return linear._replace(intercepts=linear.intercepts + shift).as_network()
