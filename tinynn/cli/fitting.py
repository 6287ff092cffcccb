"""Fits a model to a file's rows, and on request cross-validates the way that it was made."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Rows
from ..estimators.data.labelled import Labelled
from ..estimators.data.split import Fold, Split
from ..estimators.estimator import Estimator
from ..estimators.estimators import Classifier, Regressor
from ..estimators.evaluate.evaluation import Evaluation
from ..estimators.evaluate.scope import describe_scope
from ..estimators.evaluate.stage import Outcome
from ..estimators.settings import FOLDS
from ..estimators.tasks.classification import Classification
from ..estimators.tasks.regression import Regression
from ..tables.cells import Text
from ..tables.values.reading import Columns
from ..windows.recordings import window_means
from .scoring import Scored, in_users_units, predicted
from .training_data import REGRESSION, TrainingData

_FEWEST_ROWS = 10  # with fewer, a score would say more about the rows held out than the model


class _RowsToFit(NamedTuple):
    """Holds rows to fit: a file's own, or the windows that were made of them."""

    inputs: Columns
    y: Array
    weights: Floats
    groups: Array | None


class Trainer:
    """Fits a model, with `settings` as the estimator's parameters, and then scores it."""

    def __init__(self, data: TrainingData, settings: dict[str, Any]) -> None:
        self._data = data
        self._settings: dict[str, Any] = settings | {
            "drop": data.dropped,
            "categorical": data.categorical,
            "time": data.time,
        }
        self._rows = _RowsToFit(data.inputs, data.y, data.weights, data.groups)
        self.model, self._outcome = self._train(self._settings, None)
        if self._outcome.windows is not None:
            self._go_on_with_windows(self._outcome.windows)
        positions = [] if data.by_file else list(map(data.sheet.names.index, data.targets))
        fitted = replace(self._outcome.fitted, target_positions=positions)
        if isinstance(fitted.task, Classification):
            labels = data.labels[fitted.task.classes]
            fitted = replace(fitted, task=replace(fitted.task, classes=labels))
        self.model.adopt(fitted)

    def _go_on_with_windows(self, windows: Labelled) -> None:
        """Let the score, and any fresh fits for it, take a stream's windows as their rows."""
        table = windows.table
        features = Columns({name: table.fetch(place) for place, name in enumerate(table.names)})
        weights = window_means(self._data.weights, windows.numbers, self._settings["window"])
        self._rows = _RowsToFit(features, windows.y, weights, windows.groups)
        split = "time" if self._outcome.split.kind == "time" else "groups"
        self._settings |= {"window": None, "drop": [], "categorical": [], "time": None}
        self._settings["split"] = split

    @property
    def looks_like_a_stream(self) -> bool:
        """Whether each row was nearly a copy of the one before."""
        return self._outcome.split.kind == "stretches"

    def score(self, folds: int | None) -> Scored | None:
        """Return the estimator's own score or, with `folds` or without one, that of fresh fits."""
        fitted, data = self.model.snapshot(), self._rows
        own = self._outcome.evaluation
        if folds is None and own:
            if "class_weight" in self._settings:  # back to the classes' shares in use
                weights = own.weights * np.bincount(data.y, data.weights)[own.targets]
                own = replace(
                    own, constant=own.task.constant(data.y, data.weights), weights=weights
                )
            turns = FOLDS if len(own.targets) > fitted.result.rows / 2 else 1
            return Scored(in_users_units(fitted, own), fitted.result.scope, turns)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # the saved model speaks for itself
                return None if folds == 0 else self._cross_validate(folds or FOLDS)
        except ValueError:  # what is left of a tiny table can be constant
            return None

    def _train(self, settings: dict[str, Any], rows: Rows | None) -> tuple[Estimator, Outcome]:
        """Fit a new model to some rows, or to all.

        Classes go in as numbers, or letter case would sort them, and so change the model.
        """
        data = self._rows
        own = slice(None) if rows is None else rows
        estimator = Regressor if self._data.task == REGRESSION else Classifier
        model = estimator(**settings)
        y = dict(zip(self._data.targets, np.atleast_2d(data.y[own].T), strict=True))
        inputs = data.inputs if rows is None else data.inputs.take(rows)
        groups = None if data.groups is None else data.groups[own]
        return model, model.train(inputs, y, data.weights[own], groups, None)

    def _cross_validate(self, count: int) -> Scored | None:
        """Score fresh fits on `count` folds, or return None if there are too few rows."""
        data, settings = self._rows, self._settings
        task = self.model.snapshot().task
        y, weights = data.y, data.weights
        counted = np.flatnonzero(weights)
        classes = len(getattr(task, "classes", ()))
        task = task if classes else Regression.unscaled(task.names)
        kind, units = self._outcome.split.kind, self._outcome.split.units
        split = Split.stratified(kind, units, y[counted], _FEWEST_ROWS, settings["random_state"])
        if not split.holds_out:
            return None
        # Without some rows, a column of 1, 2 and 3+ could pass for numbers and then refuse them.
        texts = [c for c in self.model.columns_ if isinstance(data.inputs.get(c.name), Text)]
        for option, taken_for in (("drop", "unused"), ("categorical", "category")):
            names = [column.name for column in texts if column.kind == taken_for]
            settings = settings | {option: settings[option] + names}
        parts = []
        for training, validation in _folds(split, count):
            rows = counted[training]
            _, outcome = self._train(settings, rows)
            fitted = outcome.fitted
            cells = fitted.predictor.encoder.cells(data.inputs.take(counted[validation]))
            places = getattr(fitted.task, "classes", None)
            outputs = predicted(fitted, fitted.predictor.outputs(cells, None), places, classes)
            constant = task.constant(y[rows], weights[rows])
            parts.append((validation, outputs, np.broadcast_to(constant, outputs.shape)))
        scored, outputs, constant = map(np.concatenate, zip(*parts, strict=True))
        rows = counted[scored]
        evaluation = Evaluation(task, y[rows], outputs, constant, weights[rows], units[scored])
        held_out_in = self._outcome.windows.windows if self._outcome.windows else ""
        sentence = describe_scope(split, len(rows), self._outcome.swept, held_out_in)
        return Scored(evaluation, f"{sentence} Fresh fits made those predictions.", len(parts))


def _folds(split: Split, count: int) -> list[Fold]:
    """Return the folds, of which a lone one holds out a fifth. In time, each predicts ahead."""
    if split.kind != "time":
        return split.folds(min(count, len(split.order)), FOLDS if count == 1 else count)
    rows, periods = split.learning, np.unique(split.units)
    first_tested = len(periods) * (FOLDS - 1) // FOLDS if count == 1 else len(periods) // 2
    later = periods[first_tested:]
    parts = np.array_split(later, min(count, len(later)))
    return [Fold(rows[split.units < part[0]], rows[np.isin(split.units, part)]) for part in parts]
