"""Fits a model to all of a problem's rows, and scores its recipe on rows kept from it."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import TrainingWarning
from ..estimators.estimators import Classifier, Regressor
from ..estimators.tasks import scores
from ..estimators.tasks.classification import Classification
from ..tables.cells import Text
from .training_data import Problem

Model = Classifier | Regressor

FOLDS = 5
FEWEST_ROWS = 10  # with fewer, a score would say more about the rows held out than the model
SMALL_TABLE = 250  # one fifth of fewer rows is too few to judge by, so each fifth takes a turn


@dataclass
class Evaluation:
    """Predictions for rows that played no part in fitting, in stopping or in scaling."""

    actual: NDArray[Any]  # (rows,) labels, or (rows, targets) numbers
    predicted: NDArray[Any]
    constant: NDArray[Any]  # the commonest class, or the mean, of the rows that were fitted
    folds: int  # 1 for a single split
    classes: NDArray[Any] | None

    @property
    def score(self) -> float:
        return self._score(self.predicted)

    @property
    def baseline(self) -> float:
        return self._score(self.constant)

    def _score(self, predicted: NDArray[Any]) -> float:
        return (scores.r2 if self.classes is None else scores.accuracy)(self.actual, predicted)

    def mean_errors(self, predicted: NDArray[Any]) -> list[float]:
        """The mean absolute error for each target."""
        return list(map(float, np.abs(predicted - self.actual).mean(axis=0)))

    def confusion(self) -> NDArray[np.intp]:
        """Rows counted by their actual class (down) and their predicted class (across)."""
        assert self.classes is not None
        places = {label: place for place, label in enumerate(self.classes.tolist())}
        actual, predicted = (
            np.array([places[label] for label in side.tolist()])
            for side in (self.actual, self.predicted)
        )
        size = len(places)
        return np.bincount(actual * size + predicted, minlength=size * size).reshape(size, size)


def fit(
    problem: Problem, settings: Mapping[str, Any], rows: NDArray[np.bool_] | None = None
) -> Model:
    """`settings` are the estimator's parameters. Without `rows`, all are used."""
    inputs: Mapping[str, Any] = problem.inputs
    targets = problem.targets
    if problem.classes is not None:
        # A Classifier would sort "Yes" before "no", so letter case would change the model.
        targets = dict.fromkeys(targets, problem.classes)
    if rows is not None:
        inputs = {name: cells[rows] for name, cells in inputs.items()}
        targets = {name: values[rows] for name, values in targets.items()}
    estimator = Regressor if problem.classes is None else Classifier
    model = estimator(drop=problem.dropped, categorical=problem.categorical, **settings)
    fitted = model.train(inputs, targets, None, None, None).fitted
    if isinstance(fitted.task, Classification) and problem.classes is not None:
        (labels,) = problem.targets.values()
        first_rows = np.unique(problem.classes, return_index=True)[1]
        classes = labels[first_rows[fitted.task.classes]]
        fitted = replace(fitted, task=replace(fitted.task, classes=classes))
    return model.adopt(replace(fitted, target_positions=problem.target_positions))


def evaluate(
    problem: Problem, model: Model, settings: Mapping[str, Any], folds: int | None
) -> Evaluation | None:
    """Fit afresh without some rows and predict those. None if the table has too few to spare.

    `folds` is 0 for no score, 1 to hold out one fifth, or more for cross-validation.
    """
    if folds is None:
        folds = 0 if problem.rows < FEWEST_ROWS else FOLDS if problem.rows < SMALL_TABLE else 1
    values = list(problem.targets.values())
    target = np.column_stack(values) if problem.classes is None else values[0]
    # Without some rows, a column of 1, 2 and 3+ could pass for numbers and then refuse them.
    kinds = {c.name: c.kind for c in model.columns_ if isinstance(problem.inputs[c.name], Text)}
    problem = replace(
        problem,
        dropped=problem.dropped + [name for name in kinds if kinds[name] == "unused"],
        categorical=[name for name in kinds if kinds[name] == "category"],
    )
    parts = []
    for held in _held_out_rows(problem, folds, settings.get("random_state", 0)):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter(
                    "ignore", TrainingWarning
                )  # the saved model speaks for itself
                fitted = fit(problem, settings, ~held)
        except ValueError:  # what is left of a tiny table can be constant
            return None
        predicted = fitted.predict({n: cells[held] for n, cells in problem.inputs.items()})
        if problem.classes is None:
            constant = target[~held].mean(axis=0)
        else:
            commonest = np.bincount(problem.classes[~held]).argmax()
            constant = target[(problem.classes == commonest).argmax()]
        actual = target[held]
        parts.append((actual, predicted.reshape(actual.shape), np.full_like(actual, constant)))
    if not parts:
        return None
    actual, predicted, constant = map(np.concatenate, zip(*parts, strict=True))
    classes = model.classes_ if isinstance(model, Classifier) else None
    return Evaluation(actual, predicted, constant, len(parts), classes)


def _held_out_rows(problem: Problem, folds: int, seed: int) -> Iterator[NDArray[np.bool_]]:
    """Each part has its share of every class. A class's only row is always trained on."""
    order = _shuffled(problem.rows, seed)
    if problem.classes is not None:
        order = order[np.argsort(problem.classes[order], kind="stable")]
        order = order[np.bincount(problem.classes)[problem.classes[order]] > 1]
    for fold in range(min(folds, len(order))):
        held = np.zeros(problem.rows, bool)
        held[order[fold :: FOLDS if folds == 1 else folds]] = True
        yield held


def _shuffled(rows: int, seed: int) -> NDArray[np.intp]:
    # NumPy promises that this generator, unlike default_rng, stays the same between releases.
    return np.random.RandomState(seed % 2**32).permutation(rows)
