"""Scores a model on labelled rows, in the user's own units, and ranks its columns."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Rows
from ..estimators.evaluate.evaluation import Evaluation
from ..estimators.model.fitted import Fitted
from ..estimators.tasks.classification import Classification
from ..estimators.tasks.regression import Regression
from ..estimators.tasks.targets import number_classes
from .training_data import ScoringData

# Ranking a column predicts a sample of the file's rows, or repeats of them if they are few.
_FEWEST_ROWS = 200
_MOST_ROWS = 10_000
_MOST_REPEATS = 20
_MOST_FEATURES = 2 * 10**9  # computed for all the columns together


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
    return replace(
        own,
        task=Regression.unscaled(task.names),
        targets=task.actual(own.targets).reshape(own.targets.shape),
        outputs=predicted(fitted, own.outputs),
        constant=predicted(fitted, own.constant),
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
        task, targets = fitted.task, data.y
        self._known_classes = slice(0)
        self._class_count = 0
        if isinstance(task, Classification):
            classes, targets = _with_new_classes(task.classes, data.y)
            self._known_classes = slice(len(task.classes))
            self._class_count = len(classes)
            task = Classification(task.names, classes)
        else:
            task = Regression.unscaled(task.names)
        outputs = predicted(fitted, own_outputs, self._known_classes, self._class_count)
        constant = task.constant(targets, data.weights)
        units = np.arange(len(targets))  # each row counts as independent of the others
        evaluation = Evaluation(task, targets, outputs, constant, data.weights, units)
        scope = f"It speaks for {data.unit}s like the {len(targets):,} of {data.sheet.origin.name}."
        self.scored = Scored(evaluation, scope)

    def importances(self, seed: int) -> dict[str, float]:
        """Return each column's permutation importance, the largest first.

        That is the squared error which shuffling the column adds, as a share of a constant's. For
        numbers it is the fall in R². For classes the error is that of the probabilities.
        """
        evaluation = self.scored.evaluation
        generator = np.random.default_rng(seed)
        places = self._sample_rows(generator)
        rows = self._rows_with_cells[places]
        targets, weights = evaluation.targets[rows], evaluation.weights[rows]

        def error(outputs: Array) -> Any:
            return evaluation.task.mean_squares(targets, outputs, weights=weights)

        unshuffled = error(evaluation.outputs[rows])
        variance = error(evaluation.constant[rows])
        variance = np.where(variance > 0, variance, np.inf)  # no column matters to a constant
        cells = self._cells[places]
        importances = {}
        for name, own in self._fitted.cells_by_column().items():
            original = cells[:, own]
            cells[:, own] = generator.permutation(original)
            added_error = error(self._predict(cells)) - unshuffled
            importances[name] = float(np.mean(added_error / variance))
            cells[:, own] = original
        return dict(sorted(importances.items(), key=lambda item: item[1], reverse=True))

    def _sample_rows(self, generator: np.random.Generator) -> Rows:
        encoder = self._fitted.predictor.encoder
        affordable = _MOST_FEATURES // (len(encoder.used) * encoder.encoding.features)
        count = min(max(affordable, _FEWEST_ROWS), _MOST_ROWS, _MOST_REPEATS * len(self._cells))
        with_weight = np.flatnonzero(self.scored.evaluation.weights[self._rows_with_cells])
        return np.resize(generator.permutation(with_weight), count)

    def _predict(self, cells: Array) -> Any:
        outputs = self._fitted.predictor.outputs(cells, None)
        return predicted(self._fitted, outputs, self._known_classes, self._class_count)


def _with_new_classes(known: Array, y: Array) -> tuple[Array, Rows]:
    """Return the known classes followed by any others in y, and each row's place among them."""
    labels, numbers = number_classes(y)
    classes = known.tolist()
    classes += [label for label in labels.tolist() if label not in classes]
    places = np.array([classes.index(label) for label in labels.tolist()])
    return np.array(classes, dtype=object), places[numbers]
