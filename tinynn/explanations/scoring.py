"""Sets predictions beside the truth, in the user's own units."""

import numpy as np

from ..arrays import Array, Floats
from ..estimators.evaluate.evaluation import Evaluation
from ..estimators.tasks.classification import Classification
from ..estimators.tasks.regression import Regression
from ..estimators.tasks.targets import number_classes
from ..estimators.tasks.task import Task


def judge_numbers(names: list[str], y: Floats, predictions: Floats, weights: Floats) -> Evaluation:
    """Return the evaluation of (rows, targets) predictions."""
    return _evaluation(Regression.unscaled(names), y, predictions, weights)


def judge_classes(
    names: list[str], known: Array, y: Array, probabilities: Floats, weights: Floats
) -> Evaluation:
    """Return the evaluation of the `known` classes' probabilities. Another class counts as missed.

    Its classes are the known ones, followed by any others in y.
    """
    labels, numbers = number_classes(y)
    classes = known.tolist()
    classes += [label for label in labels.tolist() if label not in classes]
    places = np.array([classes.index(label) for label in labels.tolist()])
    task = Classification(names, np.array(classes, dtype=object))
    return _evaluation(task, places[numbers], as_outputs(task, probabilities), weights)


def as_outputs(task: Task, predictions: Floats) -> Floats:
    """Shape predictions, or every known class's probability, as an evaluation of this task has.

    Of two classes it has only the second's, and a class that the model never saw has 0.
    """
    missing = task.outputs - predictions.shape[1]
    if missing > 0:
        return np.pad(predictions, ((0, 0), (0, missing)))
    return predictions[:, -task.outputs :]


def _evaluation(task: Task, targets: Array, outputs: Floats, weights: Floats) -> Evaluation:
    units = np.arange(len(targets))  # each row counts as independent of the others
    return Evaluation(task, targets, outputs, task.constant(targets, weights), weights, units)
