"""Prepares one fold's rows for a network, and turns the trained network into a member."""

from typing import Any

import numpy as np

from ...arrays import Array, Floats, Mask
from ...history import History
from ...network import Network
from ...tables.lookup import feature_means
from ..data.problem import MOST_VALUES, HeldOut, Problem
from ..data.split import Fold
from ..model.rewiring import for_raw_inputs
from ..objective import Objective
from ..tasks.regression import Regression
from .ensemble import Member
from .linear import fit_linear

_NEARLY_CENTRED = 0.05  # an input with a smaller mean is left as it is, since zeros train quickly
_SETTLED = 0.02  # a change in the values to fit, for which another fit is not worth its time


class FoldData:
    """A fold's training rows and then its validation rows, with centred inputs.

    Attributes:
        rows: their numbers in the problem.
        inputs: (rows, features).
        objective: what the network should learn for each row.
        training, validation: slices of the rows.
        refits: how often at most the objective must be renewed, to reach the task's own loss.
    """

    def __init__(
        self,
        problem: Problem,
        fold: Fold,
        features: Mask,
        generator: np.random.Generator,
        path: bool,
        least_squares: bool,
    ) -> None:
        """With `path`, the network learns what a linear model of the same features leaves over.

        With `least_squares`, its solver has no loss but "mse".
        """
        self._problem = problem
        self._fold = fold
        self._features = features & (problem.roles != "trend")
        training, weights = fold.training, problem.weights[fold.training]
        width = features.sum() if least_squares else problem.table_of(self._features).lookup.inputs
        most_rows = MOST_VALUES // max(int(width), 1)
        if len(training) > most_rows:
            training, weights = problem.sample(training, most_rows, generator)
        self.rows = rows = np.concatenate([training, fold.validation])
        self.training = slice(len(training))
        self.validation = slice(len(training), None)
        self._targets = problem.targets[rows]
        self._weights = np.concatenate([weights, problem.weights[fold.validation]])

        self.inputs: Any  # Levenberg-Marquardt takes a matrix, and the others take located rows
        if least_squares:
            self.inputs = problem.inputs(rows, self._features)
            means = self.inputs[self.training].mean(axis=0, dtype=np.float64).astype(np.float32)
        else:
            self.inputs = problem.located(rows, self._features)
            means = feature_means(self.inputs[self.training])
        self._means = np.where(np.abs(means) < _NEARLY_CENTRED, np.float32(0), means)
        self.inputs -= self._means

        self._path: Network | None = None
        self._path_features = problem.linear_features(features) if path else None
        self._offsets: Floats = np.zeros((len(rows), problem.task.outputs))
        if self._path_features is not None:
            self._path = fit_linear(problem, self._path_features, fold.training)
            self._offsets += self._path.forward(problem.inputs(rows, self._path_features), 1)
        self.refits = 0
        self.objective = self._first_objective(least_squares)

    def examples(self, rows: slice) -> tuple[Any, Array, Floats]:
        """Return the inputs, targets and weights of some of the rows."""
        return self.inputs[rows], self.objective.targets[rows], self.objective.weights[rows]

    def renew_objective(self, network: Network) -> bool:
        """Take one step of IRLS from the network's outputs. Return whether it changes much."""
        task = self._problem.task
        assert isinstance(task, Regression)
        outputs = self._outputs(self.objective.unscaled(network))
        outputs += task.shift(*self._on_training_rows(outputs))
        values, factors = task.linearised(self._targets, outputs)
        before = self.objective
        self.objective = before.toward(values - self._offsets, self._weights * factors)
        changes = (self.objective.targets - before.targets)[self.training]
        return bool(np.square(changes).mean(axis=0).max() > _SETTLED**2)

    def member(self, network: Network, history: History) -> Member:
        """Return the trained network as a function of the problem's own features."""
        task = self._problem.task
        network = self.objective.unscaled(network)
        if isinstance(task, Regression):
            outputs = self._outputs(network)
            # Adam damps the rare large slopes that a long tail gives, which leaves a bias.
            shift = task.shift(*self._on_training_rows(outputs))
            network.biases[-1][:] += shift
            outputs = outputs[self.validation] + shift
        else:
            outputs = self._outputs(network, self.validation)
        held_out = HeldOut(self._fold.validation, outputs)
        network = for_raw_inputs(network, self._means)
        return Member(network, self._features, history, held_out, self._path, self._path_features)

    def _first_objective(self, least_squares: bool) -> Objective:
        task, rows = self._problem.task, self.training.stop
        if not isinstance(task, Regression):
            return Objective(self._targets, self._weights, task.loss)
        if task.name != "mse" and (least_squares or task.needs_least_squares(self._targets)):
            self.refits = task.refits
            values = task.on_output_scale(self._targets) - self._offsets
            return Objective.standardised(values, self._weights, "mse", rows)
        targets, factors = task.without_offsets(self._targets, self._offsets)
        if task.logged.any():
            return Objective(targets, self._weights, task.loss).toward(
                targets, self._weights * factors
            )
        return Objective.standardised(targets, self._weights, task.loss, rows)

    def _outputs(self, network: Network, rows: slice = slice(None)) -> Floats:
        return np.asarray(network.forward(self.inputs[rows], 1) + self._offsets[rows])

    def _on_training_rows(self, outputs: Floats) -> tuple[Array, Floats, Floats]:
        """Return the training rows' targets, outputs and weights."""
        rows = self.training
        return self._targets[rows], outputs[rows], self._weights[rows]
