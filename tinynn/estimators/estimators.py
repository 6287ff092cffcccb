"""Classifier and Regressor: a raw table in, a model out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Array, Floats
from ..tables.names import listed
from ..tables.table import as_table
from . import fitting
from .estimator import Estimator, FromFit
from .fitting import Outcome
from .options import Options
from .preparation import Labelled
from .regression.outliers import fit_without_outliers
from .tasks import scores, targets
from .tasks.classification import Classification
from .tasks.regression import LOSSES, Regression


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(Estimator):
    """Predicts a label from a table, with no scaling, encoding or tuning to do first.

    X is an array, a list of rows, a pandas or polars frame or a dict of columns. It may hold
    numbers, dates, text and blanks. "auto" follows the table's size.

    Args:
        hidden_layer_sizes: The neurons in each hidden layer, such as (16,).
        n_networks: How many networks to average. 1 gives the smallest model. "auto" trains
            several and, if hidden_layer_sizes is "auto" too, usually distils them into one.
        activation: "relu", "silu", "tanh", "sigmoid" or "identity".
        solver: "adam".
        random_state: The same seed gives the same model. None gives a new one each time.
        n_jobs: Threads; by default, all cores. It never changes a result.
        drop: Columns to leave out, by name or position.
        categorical: Columns to treat as categories, whatever they look like.
        steps: The most updates for each network.
        rate: The peak learning rate.
        weight_decay: Each update shrinks the parameters by rate * weight_decay.
        batch_size: Rows for each update.
        progress: Whether a long fit shows a bar. By default, in a terminal or notebook.
        split: Which rows judge the model: "random", "time", "groups", or "auto" for the one that
            the table calls for.
        effort: Roughly a multiple of the default's fitting time. More gives a lower error.
        max_bytes: The most that the constants of its exported C header may take.
        precision: "float32", or "int8" for a model that predicts in integers.
        class_weight: "balanced", or a dict of how much each class's rows count.
    """

    _solvers = ("adam",)
    _estimator_type = "classifier"
    _task = Classification
    class_weight: Any = None

    classes_ = FromFit(lambda f: f.task.classes)

    def train(self, X: Any, y: Any, weights: Any, groups: Any, validation: Any) -> Outcome:
        options, table = Options(self, self._solvers), as_table(X)
        labels, name = targets.read_labels(y, table.rows)
        classes, numbers = targets.number_classes(labels)
        weights = targets.read_weights(weights, table.rows)
        weights = targets.weigh_classes(self.class_weight, classes, numbers, weights)
        present = classes[np.bincount(numbers, weights) > 0].tolist()
        if len(present) < 2:
            where = "y" if weights.all() else "y, among the rows with a weight above 0,"
            raise ValueError(
                f"{where} has only one class, {listed(present)}. A Classifier needs two or more."
            )

        def held_out(X: Any, y: Any, weights: Any) -> Labelled:
            table = as_table(X)
            numbers = targets.known_classes(y, table.rows, classes)
            weights = targets.read_weights(weights, table.rows)
            weights = targets.weigh_classes(self.class_weight, classes, numbers, weights)
            return Labelled(table, numbers, weights).counted()

        data = Labelled(table, numbers, weights, targets.read_groups(groups, table.rows)).counted()
        task = Classification([name], classes)
        return fitting.fit(options, task, data, checks.validation_data(validation, held_out))

    def predict(self, X: Any) -> Array:
        """Each row's likeliest class: (rows,)."""
        fitted, _, outputs = self._outputs(X)
        return fitted.task.predictions(outputs)  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability: (rows, classes), in the order of `classes_`."""
        fitted, _, outputs = self._outputs(X)
        return fitted.task.probabilities(outputs)  # type: ignore[no-any-return]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy: the share of rows predicted right."""
        predicted = self.predict(X)
        labels, _ = targets.read_labels(y, len(predicted))
        given, known = targets.number_classes(labels)[0].tolist(), self.classes_.tolist()
        if not {isinstance(each, str) for each in given} & {isinstance(c, str) for c in known}:
            raise TypeError(f"y holds {listed(given)}, but the classes are {listed(known)}.")
        weights = targets.read_weights(sample_weight, len(predicted))
        if labels.dtype.kind != predicted.dtype.kind:
            labels, predicted = labels.astype(object), predicted.astype(object)
        return scores.accuracy(labels, predicted, weights)


@dataclass(eq=False, repr=False, kw_only=True)
class Regressor(Estimator):
    """Predicts one or more numbers from a table, with no scaling, encoding or tuning to do first.

    It takes Classifier's arguments, apart from class_weight. With solver="lm" it fits one smooth
    network closely, to stand in for a function, and predicts in float64; past 1,000 parameters,
    n_jobs can then change the result. Adam's float32 is too coarse for finite differences, such as
    those of SciPy's minimize without jac.

    Args:
        loss: "mse", "poisson" (counts and costs) or "log" (relative error) for the mean, or "mae"
            for the median. "auto" chooses from the targets; `loss_` says which.
    """

    _solvers = ("adam", "lm")
    _estimator_type = "regressor"
    _task = Regression
    loss: str = "auto"

    target_center_ = FromFit(lambda f: f.task.center)
    target_scale_ = FromFit(lambda f: f.task.scale)
    loss_ = FromFit(lambda f: f.task.name)
    set_aside_ = FromFit(lambda f: list(f.result.set_aside))

    def train(self, X: Any, y: Any, weights: Any, groups: Any, validation: Any) -> Outcome:
        options, table = Options(self, self._solvers), as_table(X)
        values, names, flat = targets.read_numbers(y, table.rows)
        weights = targets.read_weights(weights, table.rows)
        data = Labelled(table, values, weights, targets.read_groups(groups, table.rows))

        def held_out(X: Any, y: Any, weights: Any) -> Labelled:
            table = as_table(X)
            values = targets.in_order(y, table.rows, names)
            return Labelled(table, values, targets.read_weights(weights, table.rows)).counted()

        held = checks.validation_data(validation, held_out)
        loss = checks.choice("loss", self.loss, ("auto", *LOSSES))

        def fit(data: Labelled) -> Outcome:
            # The loss must also take the lowest value that it will be judged on.
            known = data.y if held is None else np.vstack([data.y, held.y.min(axis=0)])
            task = Regression.of(known, names, flat, loss, poisson=options.solver != "lm")
            return fitting.fit(options, task, data, held)

        return fit_without_outliers(data, fit)

    def predict(self, X: Any) -> Floats:
        """(rows,) if y was flat, else (rows, targets)."""
        fitted, _, outputs = self._outputs(X)
        return fitted.task.predictions(outputs)  # type: ignore[no-any-return]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """(low, high), each shaped as `predict` gives: this share of true values lie between.

        They are calibrated on the rows that the fit held out, and widen where those had larger
        errors and outside the training range.
        """
        self.snapshot().require_intervals()
        fitted, cells, outputs = self._outputs(X)
        return fitted.interval(cells, outputs, coverage)  # type: ignore[no-any-return]

    def jacobian(self, X: Any) -> Floats:
        """d targets / d columns in the user's own units: (rows, targets, training columns).

        It is 0 for a category, a blank and a column left out. A date's unit is the second.
        """
        fitted: Any = self.snapshot()
        task, predictor = fitted.task, fitted.predictor
        cells = predictor.encoder.cells(X)
        slopes = predictor.slopes(cells, self.n_jobs)
        gains = task.slopes(predictor.outputs(cells, self.n_jobs)) if task.bends else task.scale
        slopes *= gains[..., None]
        return slopes  # type: ignore[no-any-return]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the targets: 1 is perfect, and 0 is as good as their mean."""
        predicted = self.predict(X)
        values = targets.in_order(y, len(predicted), self.target_names_)
        return scores.r2(values, predicted, targets.read_weights(sample_weight, len(values)))
