"""Classifier and Regressor: a raw table in, a model out."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import warn
from ..limits import MAX_CLASSES
from ..tables.ramps import deviations_of
from ..tables.table import Table, as_table, listed
from . import scores, sklearn_compat, targets
from .estimator import Estimator
from .problem import thread_count
from .result import class_numbers


class Classifier(Estimator):
    """Predicts a label from a table, with no scaling, encoding or tuning to do first.

    X is an array, a list of rows, a pandas or polars frame or a dict of columns. It may hold
    numbers, dates, text and blanks. "auto" follows the table's size.

    Args:
        hidden_layer_sizes: The neurons in each hidden layer, such as (16,).
        n_networks: How many networks to average. 1 gives the smallest model. "auto" trains 5 or
            10 and, if hidden_layer_sizes is "auto" too, usually distils them into one.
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
        class_weight: "balanced", or a dict of how much each class's rows count.
    """

    _solvers = ("adam",)
    _score_name = "accuracy"
    class_weight: Any
    classes_: NDArray[Any]

    def __init__(
        self,
        hidden_layer_sizes: Any = "auto",
        n_networks: int | str = "auto",
        activation: str = "auto",
        solver: str = "adam",
        random_state: Any = 0,
        n_jobs: int | None = None,
        *,
        drop: Any = None,
        categorical: Any = None,
        steps: int | str = "auto",
        rate: float | str = "auto",
        weight_decay: float | str = "auto",
        batch_size: int | str = "auto",
        progress: bool | None = None,
        class_weight: Any = None,
    ) -> None:
        # scikit-learn reads the parameters from this signature, so it has to list them all.
        given = locals()
        vars(self).update((name, given[name]) for name in Classifier._defaults())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Classifier:
        """Learn from X and a label for each row. Labels are kept exactly as given."""
        table = as_table(X)
        labels, name = targets.read_labels(y, table.rows)
        classes, numbers = targets.number_classes(labels)
        weights = targets.read_weights(sample_weight, table.rows)
        weights = targets.weigh_classes(self.class_weight, classes, numbers, weights)
        present = classes[np.bincount(numbers, weights) > 0].tolist()
        if len(present) < 2:
            where = "y" if weights is None else "y, among the rows with a weight above 0,"
            raise ValueError(
                f"{where} has only one class, {listed(present)}. A Classifier needs two or more."
            )
        fitted = {"classes_": classes, "target_names_": [name]}
        self._fit(table, numbers, len(classes), weights, fitted)
        self._warn_if_no_better_than_constant()
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class: (rows,)."""
        outputs = self._outputs(X)
        if outputs.shape == (1, 1):  # a third of the time of the array operations
            return self.classes_[1:].copy() if outputs.item() > 0.5 else self.classes_[:1].copy()
        return self.classes_.take(class_numbers(outputs))  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability: (rows, classes), in the order of `classes_`."""
        outputs = self._outputs(X).astype(np.float64)
        if outputs.shape[1] == 1:
            return np.concatenate((1 - outputs, outputs), axis=1)
        outputs /= outputs.sum(axis=1, keepdims=True)  # to 1 in float64, as samplers demand
        return outputs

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

    def __sklearn_tags__(self) -> Any:
        return sklearn_compat.tags(classifier=True)

    def _describe_target(self) -> str:
        return f"{listed(self.target_names_)} ({listed(self.classes_.tolist())})"

    def _target_to_dict(self) -> dict[str, Any]:
        dtype = self.classes_.dtype
        plain = self.classes_.astype(str) if dtype.kind in "MS" else self.classes_
        labels = [each.item() if isinstance(each, np.generic) else each for each in plain.tolist()]
        _check_storable(labels)
        return {
            "classes": labels,
            "dtype": {"U": "U", "S": "S", "T": "O"}.get(dtype.kind, dtype.str),
        }

    def _target_from_dict(self, target: dict[str, Any]) -> tuple[int, str]:
        labels, dtype = list(target["classes"]), np.dtype(str(target["dtype"]))
        _check_storable(labels)
        if dtype.kind not in "biufOUSM" or dtype.itemsize > 16 or len(self.target_names_) != 1:
            raise ValueError("the model's classes are malformed.")
        if not 2 <= len(set(labels)) == len(labels) <= MAX_CLASSES:
            raise ValueError(f"a Classifier has 2 to {MAX_CLASSES:,} different classes.")
        try:
            with np.errstate(all="raise"):
                self.classes_ = np.array(labels, dtype)
            fit_the_type = len(set(self.classes_.tolist())) == len(labels)
        except ArithmeticError:
            fit_the_type = False
        if not fit_the_type:
            raise ValueError(f"the model's classes are not of the type {dtype}.")
        return (1, "sigmoid") if len(labels) == 2 else (len(labels), "softmax")


class Regressor(Estimator):
    """Predicts one or more numbers from a table, with no scaling, encoding or tuning to do first.

    It takes Classifier's arguments, apart from class_weight. With solver="lm" it fits one smooth
    network closely, to stand in for a function; past 1,000 parameters, n_jobs can then change the
    result.
    """

    _solvers = ("adam", "lm")
    _score_name = "R²"
    target_center_: NDArray[np.float64]
    target_scale_: NDArray[np.float64]
    _flat: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Regressor:
        """Learn from X and y, which is (rows,), (rows, targets) or a table of targets."""
        table = as_table(X)
        values, names, flat = targets.read_numbers(y, table.rows)
        weights = targets.read_weights(sample_weight, table.rows)
        self._fit_numbers(table, values, weights, names, flat)
        counts = np.ones(table.rows) if weights is None else weights
        wild, share = targets.wild_rows(values, counts > 0)
        score = self.validation_score_
        # Far-out values that the columns do explain are the very thing to learn, so they stay.
        if len(wild) and self.solver == "adam" and score is not None and score < 1 - share / 2:
            counts[wild] = 0
            self._fit_numbers(table, values, counts, names, flat)
            warn(
                f"The model was trained without row{'s' * (len(wild) > 1)} {listed(wild.tolist())}"
                f", where y is far beyond all its other values ({listed(values[wild[0]].tolist())})"
                " and the columns do not explain why. Check for a typo, or a code for a blank. "
                "If such values are real, the predictions make no allowance for them."
            )
        if self.target_scale_.any():
            self._warn_if_no_better_than_constant()
        else:
            warn("y is the same in every row, so the model is no better than a constant.")
        return self

    def _fit_numbers(
        self,
        table: Table,
        values: NDArray[np.float64],
        weights: NDArray[np.float64] | None,
        names: list[str],
        flat: bool,
    ) -> None:
        if weights is not None:  # a row that does not count must not set the scale either
            values = np.where(weights[:, None] > 0, values, values[weights.argmax()])
        counted = values if weights is None else values[weights > 0]
        with np.errstate(over="ignore", invalid="ignore"):
            center = counted[0] + (counted - counted[0]).mean(axis=0)
            scale = deviations_of(counted.T)
        if not np.isfinite([center, scale]).all():
            raise ValueError("y spans more than a float64 can hold.")
        # A constant target gets a scale of 0, and so is predicted exactly.
        scaled = ((values - center) / np.where(scale > 0, scale, 1.0)).astype(np.float32)
        fitted = {"target_center_": center, "target_scale_": scale, "target_names_": names}
        self._fit(table, scaled, 0, weights, {**fitted, "_flat": flat})

    def predict(self, X: Any) -> NDArray[np.float64]:
        """(rows,) if y was flat, else (rows, targets)."""
        outputs = self._outputs(X)
        if outputs.size == 1:  # a third of the time of the array operations
            value = self.target_center_.item() + self.target_scale_.item() * outputs.item()
            return np.array([value] if self._flat else [[value]])
        values = self.target_center_ + self.target_scale_ * outputs
        return values[:, 0] if self._flat else values

    def jacobian(self, X: Any) -> NDArray[np.float64]:
        """d targets / d columns in the user's own units: (rows, targets, training columns).

        It is 0 for a category, a blank and a column left out. A date's unit is the second.
        """
        encoder = self._fitted_encoder()
        cells = encoder.cells(X)
        threads = None if len(cells) == 1 else thread_count(self.n_jobs)
        slopes = np.zeros((len(cells), len(self.target_scale_), self.n_features_in_))
        used = slice(None) if not self.left_out_ else encoder.positions
        for rows in self._blocks(len(cells)):
            by_feature = self._ensemble.jacobian(encoder.features(cells, rows), threads)
            slopes[rows, :, used] = encoder.encoding.chain(cells[rows], by_feature)
        slopes *= self.target_scale_[:, None]
        return slopes

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², averaged over the targets: 1 is perfect, and 0 is as good as their mean."""
        predicted = self.predict(X)
        values, names, _ = targets.read_numbers(y, len(predicted))
        if len(names) != len(self.target_names_):
            raise ValueError(f"y has {len(names)} targets, not {len(self.target_names_)}.")
        if names != self.target_names_ and sorted(names) == sorted(self.target_names_):
            values = values[:, [names.index(name) for name in self.target_names_]]
        return scores.r2(values, predicted, targets.read_weights(sample_weight, len(values)))

    def __sklearn_tags__(self) -> Any:
        return sklearn_compat.tags(classifier=False)

    def _describe_target(self) -> str:
        return listed(self.target_names_)

    def _target_to_dict(self) -> dict[str, Any]:
        center, scale = self.target_center_.copy(), self.target_scale_.copy()
        return {"center": center, "scale": scale, "flat": self._flat}

    def _target_from_dict(self, target: dict[str, Any]) -> tuple[int, str]:
        center, scale = (np.array(target[part], np.float64) for part in ("center", "scale"))
        count, self._flat = len(self.target_names_), bool(target["flat"])
        sound = center.shape == scale.shape == (count,) and np.isfinite([center, scale]).all()
        if not sound or (self._flat and count != 1):
            raise ValueError("the scaling of the model's targets is malformed.")
        self.target_center_, self.target_scale_ = center, scale
        return count, "identity"


def _check_storable(labels: list[Any]) -> None:
    for label in labels:
        if not isinstance(label, str | int | float):
            raise TypeError(f"Only text, numbers and booleans can be stored as classes: {label!r}.")
