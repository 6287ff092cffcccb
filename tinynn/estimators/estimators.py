"""Classifier and Regressor: a raw table in, a model out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Array, Floats
from ..tables.names import listed
from ..tables.table import as_table
from ..windows.cutting import to_score
from .data.labelled import Labelled
from .estimator import Estimator, FromFit
from .evaluate.stage import Outcome
from .fit import fit
from .options import Options
from .tasks import scores, targets
from .tasks.classification import Classification
from .tasks.regression import Regression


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
        random_state: The same seed gives the same model on the same kind of CPU. None gives a
            new one each time.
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
        window: Samples in a window, if X is a stream with a row for each sample, in order. There
            is then one answer for each whole window: len(X) // window of them.
        time: The column that says when each row was recorded, by name or position. "auto" looks
            for one, and None says that there is none.
        class_weight: "balanced", or a dict of how much each class's rows count.
    """

    _estimator_type = "classifier"
    class_weight: Any = None

    classes_ = FromFit(lambda f: f.task.classes)

    def train(self, X: Any, y: Any, weights: Any, groups: Any, validation: Any) -> Outcome:
        options = Options.checked(self, solvers=("adam",))
        table = as_table(X)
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

        def read_validation(X: Any, y: Any, weights: Any) -> Labelled:
            table = as_table(X)
            numbers = targets.known_classes(y, table.rows, classes)
            weights = targets.read_weights(weights, table.rows)
            weights = targets.weigh_classes(self.class_weight, classes, numbers, weights)
            return Labelled.of(table, numbers, weights).without_weightless_rows()

        data = Labelled.of(table, numbers, weights, targets.read_groups(groups, table.rows), X)
        validation = checks.validation_data(validation, read_validation)
        return fit(options, Classification([name], classes), data, validation)

    def predict(self, X: Any) -> Array:
        """Return each row's likeliest class: (rows,)."""
        fitted, _, outputs = self._outputs(X)
        return fitted.task.predictions(outputs)  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability: (rows, classes), in the order of `classes_`."""
        fitted, _, outputs = self._outputs(X)
        return fitted.task.probabilities(outputs)  # type: ignore[no-any-return]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy: the share of rows, or of windows with one label, predicted right."""
        predicted, rows = self.predict(X), as_table(X).rows
        labels, _ = targets.read_labels(y, rows)
        given, known = targets.number_classes(labels)[0].tolist(), self.classes_.tolist()
        if not {isinstance(each, str) for each in given} & {isinstance(c, str) for c in known}:
            raise TypeError(f"y holds {listed(given)}, but the classes are {listed(known)}.")
        weights = targets.read_weights(sample_weight, rows)
        if front_end := self.snapshot().front_end:
            predicted, labels, weights = to_score(predicted, labels, weights, front_end.window)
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

    _estimator_type = "regressor"
    loss: str = "auto"

    target_center_ = FromFit(lambda f: f.task.center)
    target_scale_ = FromFit(lambda f: f.task.scale)
    loss_ = FromFit(lambda f: f.task.name)
    set_aside_ = FromFit(lambda f: list(f.result.set_aside))

    def train(self, X: Any, y: Any, weights: Any, groups: Any, validation: Any) -> Outcome:
        options = Options.checked(self, solvers=("adam", "lm"), loss=self.loss)
        table = as_table(X)
        values, names, flat = targets.read_numbers(y, table.rows)
        weights = targets.read_weights(weights, table.rows)
        data = Labelled.of(table, values, weights, targets.read_groups(groups, table.rows), X)

        def read_validation(X: Any, y: Any, weights: Any) -> Labelled:
            table = as_table(X)
            values = targets.in_order(y, table.rows, names)
            weights = targets.read_weights(weights, table.rows)
            return Labelled.of(table, values, weights).without_weightless_rows()

        validation = checks.validation_data(validation, read_validation)
        # This task only carries the names. The Type stage makes one for each likely loss.
        return fit(options, Regression.unscaled(names, flat), data, validation)

    def predict(self, X: Any) -> Floats:
        """Return the predictions: (rows,) if y was flat, or else (rows, targets)."""
        fitted, _, outputs = self._outputs(X)
        return fitted.task.predictions(outputs)  # type: ignore[no-any-return]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """Return (low, high), shaped as by `predict`. This share of true values lie between.

        They are calibrated on the rows that the fit held out, and widen where those had larger
        errors and outside the training range.
        """
        self.snapshot().require_intervals()
        fitted, cells, outputs = self._outputs(X)
        return fitted.interval(cells, outputs, coverage)  # type: ignore[no-any-return]

    def jacobian(self, X: Any) -> Floats:
        """Return d targets / d columns in the user's own units: (rows, targets, training columns).

        It is 0 for a category, a blank and a column left out. A date's unit is the second.
        """
        fitted: Any = self.snapshot()
        if fitted.front_end:
            raise ValueError("A model with a window rounds its samples, so it has no Jacobian.")
        task, predictor = fitted.task, fitted.predictor
        cells = predictor.encoder.cells(X)
        slopes = predictor.slopes(cells, self.n_jobs)
        gains = task.slopes(predictor.outputs(cells, self.n_jobs)) if task.bends else task.scale
        slopes *= gains[..., None]
        return slopes  # type: ignore[no-any-return]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R², averaged over the targets: 1 is perfect, and 0 is as good as their mean."""
        predicted, rows = self.predict(X), as_table(X).rows
        values = targets.in_order(y, rows, self.target_names_)
        weights = targets.read_weights(sample_weight, rows)
        if front_end := self.snapshot().front_end:
            predicted, values, weights = to_score(predicted, values, weights, front_end.window)
        return scores.r2(values, predicted, weights)
