"""Scores a model on labelled rows, in the user's own units, and ranks its columns."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..estimators.fitted import Fitted
from ..estimators.result import Evaluation
from ..estimators.tasks.classification import Classification
from ..estimators.tasks.regression import Regression
from ..estimators.tasks.targets import number_classes
from .training_data import ScoringData

_ROWS = 10_000  # predicted for each column that is ranked, by sampling or repeating the file's
_MOST_CELLS = 2 * 10**9  # for all the columns together
_MOST_REPEATS = 20


class Scored(NamedTuple):
    evaluation: Evaluation  # its outputs are predictions or probabilities
    scope: str  # a sentence on the rows that it speaks for
    folds: int = 1


def in_users_units(fitted: Fitted, own: Evaluation) -> Evaluation:
    """An evaluation that does not depend on how the model scales its targets."""
    if isinstance(task := fitted.task, Classification):
        return replace(own, task=task)
    targets = task.actual(own.targets).reshape(own.targets.shape)
    outputs, constant = (predicted(fitted, each) for each in (own.outputs, own.constant))
    return Evaluation(
        Regression.unscaled(task.names), targets, outputs, constant, own.weights, own.units
    )


def predicted(fitted: Fitted, outputs: Array, places: Any = None, classes: int = 0) -> Any:
    """(rows, targets) numbers, or probabilities with the model's classes at these `places`."""
    if not isinstance(fitted.task, Classification):
        return fitted.task.predictions(outputs).reshape(outputs.shape)
    shares = np.zeros((len(outputs), classes))
    shares[:, places] = fitted.task.probabilities(outputs)
    return shares[:, 1:] if classes == 2 else shares


class FileScore:
    """A model on the rows of a file. A class that the model has never seen is a class it misses."""

    def __init__(self, fitted: Fitted, data: ScoringData) -> None:
        self._fitted, self._cells = (
            fitted,
            fitted.predictor.encoder.cells_by_name(data.sheet.columns),
        )
        task, targets, self._known, self._classes = fitted.task, data.y, slice(0), 0
        if isinstance(task, Classification):
            labels, numbers = number_classes(data.y)
            known = task.classes.tolist()
            every = known + [label for label in labels.tolist() if label not in known]
            targets = np.array(list(map(every.index, labels.tolist())))[numbers]
            task = Classification(task.names, np.array(every, object))
            self._known, self._classes = slice(len(known)), len(every)
        else:
            task = Regression.unscaled(task.names)
        outputs, weights = self._outputs(self._cells), data.weights
        constant = task.constant(targets, weights)
        evaluation = Evaluation(task, targets, outputs, constant, weights, np.arange(len(targets)))
        scope = f"It speaks for rows like the {len(targets):,} of {data.sheet.rows.name}."
        self.scored = Scored(evaluation, scope)

    def importances(self, seed: int) -> dict[str, float]:
        """By how much shuffling each column raises the squared error, as a share of the variance.

        For numbers that is the fall in R². For classes it is the error of the probabilities.
        """
        own, encoder = self.scored.evaluation, self._fitted.predictor.encoder
        generator, count = np.random.default_rng(seed), len(self._cells)
        wanted = np.clip(_MOST_CELLS // (len(encoder.used) * encoder.encoding.features), 200, _ROWS)
        counted = np.flatnonzero(own.weights)
        rows = np.resize(generator.permutation(counted), min(wanted, _MOST_REPEATS * count))

        error = partial(own.task.mean_squares, own.targets[rows], weights=own.weights[rows])
        before, variance = error(own.outputs[rows]), error(own.constant[rows])
        cells, rises = self._cells[rows], {}
        for column, values in zip(encoder.used, cells.T, strict=True):
            kept = values.copy()
            generator.shuffle(values)
            rise = (error(self._outputs(cells)) - before) / np.where(variance > 0, variance, np.inf)
            rises[column.name], values[:] = float(np.mean(rise)), kept
        return dict(sorted(rises.items(), key=lambda item: -item[1]))

    def _outputs(self, cells: Array) -> Any:
        outputs = self._fitted.predictor.outputs(cells, None)
        return predicted(self._fitted, outputs, self._known, self._classes)
