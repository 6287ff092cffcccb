"""Scores a model on labelled rows, in the user's own units, and ranks its columns."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..estimators.evaluate.evaluation import Evaluation
from ..estimators.model.fitted import Fitted
from ..estimators.tasks.classification import Classification
from ..estimators.tasks.regression import Regression
from ..explanations.importances import permutation_importances
from ..explanations.sampling import row_cost
from ..explanations.scoring import as_outputs, judge_classes, judge_numbers
from .training_data import ScoringData


class Scored(NamedTuple):
    """Holds a score's rows, and says where they came from."""

    evaluation: Evaluation  # its outputs are predictions or probabilities
    scope: str  # a sentence on the rows that it speaks for
    folds: int = 1


def in_users_units(fitted: Fitted, own: Evaluation) -> Evaluation:
    """Return the model's `own` evaluation without the scaling that it applies to its targets."""
    task = fitted.task
    if isinstance(task, Classification):
        return replace(own, task=task)
    population = own.population
    if population is not None:
        population = task.actual(population).reshape(population.shape)
    return replace(
        own,
        population=population,
        task=Regression.unscaled(task.names),
        targets=task.actual(own.targets).reshape(own.targets.shape),
        outputs=predicted(fitted, own.outputs),
        constant=predicted(fitted, own.constant),
        last_values=None if own.last_values is None else predicted(fitted, own.last_values),
    )


def predicted(fitted: Fitted, outputs: Array, places: Any = None, classes: int = 0) -> Any:
    """Return (rows, targets) predictions, or the probabilities of so many `classes`.

    The model's own classes are at these `places` among them. Of two classes, only the second's
    probability is given, as by a model.
    """
    if not isinstance(fitted.task, Classification):
        return fitted.task.predictions(outputs).reshape(outputs.shape)
    probabilities = np.zeros((len(outputs), classes))
    probabilities[:, places] = fitted.task.probabilities(outputs)
    return probabilities[:, 1:] if classes == 2 else probabilities


class FileScore:
    """Scores a model on the rows of a file. A class that the model never saw counts as missed."""

    def __init__(self, fitted: Fitted, data: ScoringData) -> None:
        self._fitted = fitted
        own_outputs, self._cells, self._rows_with_cells = data.predicted
        task, predictions = fitted.task, self._in_users_units(own_outputs)
        if isinstance(task, Classification):
            evaluation = judge_classes(task.names, task.classes, data.y, predictions, data.weights)
        else:
            evaluation = judge_numbers(task.names, data.y, predictions, data.weights)
        rows = f"{data.unit}s like the {len(data.y):,} of {data.sheet.origin.name}"
        self.scored = Scored(evaluation, f"It speaks for {rows}.")

    def importances(self, seed: int) -> dict[str, float]:
        """Return each column's permutation importance, the largest first."""
        whole, rows = self.scored.evaluation, self._rows_with_cells
        task, weights = whole.task, whole.weights[rows]
        evaluation = Evaluation(
            task, whole.targets[rows], whole.outputs[rows], whole.constant[rows], weights, rows
        )

        def predict(cells: Array) -> Array:
            outputs = self._fitted.predictor.outputs(cells, None)
            return as_outputs(task, self._in_users_units(outputs))

        columns = self._fitted.cells_by_column()
        parameters = sum(len(network.parameters) for network in self._fitted.predictor.networks)
        cost = row_cost(self._cells.shape[1], parameters)
        return permutation_importances(predict, cost, self._cells, columns, evaluation, seed)

    def _in_users_units(self, outputs: Array) -> Any:
        """Return (rows, targets) predictions, or the probability of each of the model's classes."""
        task = self._fitted.task
        if isinstance(task, Classification):
            return task.probabilities(outputs)
        return predicted(self._fitted, outputs)
