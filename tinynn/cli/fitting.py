"""Fits a model to a file's rows, and on request cross-validates the way that it was made."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Rows
from ..estimators.estimators import Classifier, Regressor
from ..estimators.fitting import Outcome
from ..estimators.result import Evaluation
from ..estimators.splits.choice import scope
from ..estimators.splits.split import FOLDS, Fold, Split
from ..estimators.tasks.classification import Classification
from ..estimators.tasks.targets import read_weights
from ..estimators.tasks.task import Weights
from ..tables.cells import Text, as_text
from .scoring import Scored, in_users_units, predicted, unscaled
from .training_data import Problem

Model = Classifier | Regressor

_FEWEST_ROWS = 10  # with fewer, a score would say more about the rows held out than the model


class Trainer:
    """`settings` are the estimator's parameters; `group` and `weight` name columns."""

    def __init__(
        self, problem: Problem, settings: Mapping[str, Any], group: str | None, weight: str | None
    ) -> None:
        self._problem, self._settings = problem, settings
        self._weights = read_weights(problem.extras[weight], problem.rows) if weight else None
        text = as_text(problem.extras[group]) if group else None
        self._groups = None if text is None else text.spread(text.labels, None, object)
        self.model, self._outcome = self._train(problem, None)
        fitted = replace(self._outcome.fitted, target_positions=problem.target_positions)
        if isinstance(fitted.task, Classification) and problem.classes is not None:
            (labels,) = problem.targets.values()
            classes = labels[np.unique(problem.classes, return_index=True)[1]]
            fitted = replace(fitted, task=replace(fitted.task, classes=classes))
        self.model.adopt(fitted)

    def score(self, folds: int | None) -> Scored | None:
        """The estimator's own. If it has none, or for `folds` above 0, that of fresh fits."""
        fitted, own = self.model.snapshot(), self._outcome.evaluation
        if folds is None and own:
            classes = self._problem.classes
            if classes is not None and self._settings.get("class_weight"):
                own = _unbalanced(own, classes, self._weights)
            turns = FOLDS if len(own.targets) > fitted.result.rows / 2 else 1
            return Scored(in_users_units(fitted, own), fitted.result.scope, turns)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the saved model speaks for itself
                return None if folds == 0 else self._cross_validate(folds or FOLDS)
        except ValueError:  # what is left of a tiny table can be constant
            return None

    def _train(self, problem: Problem, rows: Rows | None) -> tuple[Model, Outcome]:
        inputs: Mapping[str, Any] = problem.inputs
        targets, weights, groups = problem.targets, self._weights, self._groups
        if problem.classes is not None:
            # A Classifier would sort "Yes" before "no", so letter case would change the model.
            targets = dict.fromkeys(targets, problem.classes)
        if rows is not None:
            inputs, targets = _take(inputs, rows), _take(targets, rows)
            weights = None if weights is None else weights[rows]
            groups = None if groups is None else groups[rows]
        estimator = Regressor if problem.classes is None else Classifier
        model = estimator(drop=problem.dropped, categorical=problem.categorical, **self._settings)
        return model, model.train(inputs, targets, weights, groups, None)

    def _cross_validate(self, count: int) -> Scored | None:
        problem, task, weights = self._problem, self.model.snapshot().task, self._weights
        y, classes = problem.classes, len(task.classes) if isinstance(task, Classification) else 0
        if y is None:
            task, y = unscaled(task.names), np.column_stack(list(problem.targets.values()))
        counted = np.arange(problem.rows) if weights is None else np.flatnonzero(weights)
        kind, units = self._outcome.split.kind, self._outcome.split.units
        split = Split.dealt(kind, units, y[counted], _FEWEST_ROWS, self._settings["random_state"])
        if not split.holds_out:
            return None
        # Without some rows, a column of 1, 2 and 3+ could pass for numbers and then refuse them.
        texts = [c for c in self.model.columns_ if isinstance(problem.inputs[c.name], Text)]
        dropped = problem.dropped + [c.name for c in texts if c.kind == "unused"]
        categorical = problem.categorical + [c.name for c in texts if c.kind == "category"]
        problem = replace(problem, dropped=dropped, categorical=categorical)
        parts = []
        for training, judging in _folds(split, count):
            rows = counted[training]
            fitted = self._train(problem, rows)[1].fitted
            cells = fitted.predictor.encoder.cells(_take(problem.inputs, counted[judging]))
            places = getattr(fitted.task, "classes", None)
            outputs = predicted(fitted, fitted.predictor.outputs(cells, None), places, classes)
            constant = task.constant(y[rows], None if weights is None else weights[rows])
            parts.append((judging, outputs, np.broadcast_to(constant, outputs.shape)))
        judged, outputs, constant = map(np.concatenate, zip(*parts, strict=True))
        rows = counted[judged]
        weights = None if weights is None else weights[rows]
        evaluation = Evaluation(task, y[rows], outputs, constant, weights, units[judged])
        sentence = scope(split, len(rows), self._outcome.swept)
        return Scored(evaluation, f"{sentence} Fresh fits made those predictions.", len(parts))


def _unbalanced(own: Evaluation, classes: Rows, weights: Weights) -> Evaluation:
    """With the classes in the shares that they have in use."""
    constant = np.broadcast_to(own.task.constant(classes, weights), own.outputs.shape)
    totals = np.bincount(classes, weights)[own.targets]
    return replace(own, constant=constant, weights=totals * np.asarray(own.weights))


def _folds(split: Split, count: int) -> list[Fold]:
    """One fold holds out a fifth. In time, each part is predicted from the rows before it."""
    if split.kind != "time":
        return split.folds(min(count, len(split.order)), FOLDS if count == 1 else count)
    rows, periods = split.learning, np.unique(split.units)
    later = periods[len(periods) * 4 // 5 if count == 1 else len(periods) // 2 :]
    parts = np.array_split(later, min(count, len(later)))
    return [Fold(rows[split.units < part[0]], rows[np.isin(split.units, part)]) for part in parts]


def _take(columns: Mapping[str, Any], rows: Rows) -> dict[str, Any]:
    return {name: cells[rows] for name, cells in columns.items()}
