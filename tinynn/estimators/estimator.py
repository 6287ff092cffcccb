"""What Classifier and Regressor share: their parameters, and views of the fitted snapshot."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np

from ..arrays import Array
from ..errors import warn
from ..reporting import Printout
from ..tables.columns import UnusedColumn
from .evaluate.stage import Outcome
from .model.fitted import Fitted
from .model.migrations import upgraded
from .options import Parameters, thread_count
from .sklearn_compat import ScikitLearnEstimator, scikit_learn_class

_Self = TypeVar("_Self", bound="Estimator")
_Value = TypeVar("_Value")


class FromFit(Generic[_Value]):
    """An attribute that reads the snapshot, and is absent before a fit."""

    def __init__(self, read: Callable[[Any], _Value]) -> None:
        self._read = read

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Estimator | None, owner: type) -> _Value:
        if model is None or "_fitted" not in vars(model):
            raise AttributeError(f"{owner.__name__} has no {self._name} until it is fitted.")
        return self._read(model._fitted)


def _feature_names(fitted: Fitted) -> Array:
    encoder = fitted.inputs
    if not encoder.named:
        raise AttributeError("There is no feature_names_in_: the training columns had no names.")
    return np.array([column.name for column in encoder.columns], object)


def _left_out(fitted: Fitted) -> dict[str, str]:
    columns = fitted.inputs.columns
    return {column.name: column.reason for column in columns if isinstance(column, UnusedColumn)}


class Estimator(Parameters, ScikitLearnEstimator, ABC):
    _fitted: Fitted

    networks_ = FromFit(lambda f: list(map(copy.copy, f.predictor.networks)))
    n_parameters_ = FromFit(lambda f: sum(len(net.parameters) for net in f.predictor.networks))
    columns_ = FromFit(lambda f: list(f.inputs.columns))
    n_features_in_ = FromFit(lambda f: len(f.inputs.columns))
    feature_names_in_ = FromFit(_feature_names)
    left_out_ = FromFit(_left_out)
    target_names_ = FromFit(lambda f: list(f.task.names))
    target_positions_ = FromFit(lambda f: f.target_positions)
    n_rows_ = FromFit(lambda f: f.result.rows)
    validation_score_ = FromFit(lambda f: f.result.validation_score)
    validation_spread_ = FromFit(lambda f: f.result.validation_spread)
    validation_metrics_ = FromFit(lambda f: dict(f.result.validation_metrics))
    baseline_score_ = FromFit(lambda f: f.result.baseline_score)
    stop_reason_ = FromFit(lambda f: f.result.stop_reason)
    histories_ = FromFit(lambda f: f.result.histories)

    def fit(
        self: _Self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        validation: Any = None,
    ) -> _Self:
        """Learn to predict y from X. If it fails or is interrupted, the model stays as it was.

        Args:
            X: A table.
            y: A Classifier's labels, kept as given. A Regressor's numbers: (rows,),
                (rows, targets) or a table of targets.
            sample_weight: (rows,), how much each row counts.
            groups: (rows,), such as each row's subject. Whole groups are then held out.
            validation: (X, y) or (X, y, weights) to stop on and to score, and not to learn from.
        """
        return self.adopt(self.train(X, y, sample_weight, groups, validation).fitted)

    @abstractmethod
    def train(self, X: Any, y: Any, weights: Any, groups: Any, validation: Any) -> Outcome:
        """Fit, and return the outcome without storing it. The commands want its held-out rows."""

    def adopt(self: _Self, fitted: Fitted) -> _Self:
        """Become this fitted model, and give its warnings."""
        self._fitted = fitted
        if fitted.notes:
            warn(" ".join(fitted.notes))
        if not fitted.result.beats_constant:
            warn(fitted.task.why_no_better() or _no_better(fitted))
        elif not fitted.result.beats_last_value:
            warn(fitted.result.against_last_value())
        return self

    def snapshot(self) -> Fitted:
        """Return all the fitted state. Take it once, since another thread may refit the model."""
        try:
            return self._fitted
        except AttributeError:
            error = scikit_learn_class("NotFittedError") or ValueError
            raise error(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def outside_range(self, X: Any, by_column: bool = False) -> Any:
        """Mark the rows that hold a number beyond the training range, or a category never seen.

        Returns (rows,) booleans or, with `by_column`, a dict of them by the column's name.
        """
        fitted = self.snapshot()
        outside = fitted.outside_range(fitted.cells(X))
        return outside if by_column else np.logical_or.reduce(list(outside.values()))

    def summary(self) -> str:
        """Describe what the model learned from, how well it did and why it stopped."""
        fitted = self.snapshot()
        result, columns = fitted.result, fitted.describe_columns()
        width = min(max(map(len, columns)), 30)
        lines = [
            f"{type(self).__name__} for {fitted.task.describe()}, from {fitted.describe_rows()}",
            *(f"  {name:{width}}  {description}" for name, description in columns.items()),
            fitted.describe_networks(),
            *fitted.describe_fit(),
            result.stop_reason,
            *result.describe(fitted.task.score_name),
        ]
        return Printout("\n".join(lines))

    def to_dict(self) -> dict[str, Any]:
        """Return the fitted model as plain data."""
        params = {name: _plain(value) for name, value in self.get_params().items()}
        return {"params": params, **self.snapshot().to_dict()}

    @classmethod
    def from_dict(cls: type[_Self], data: dict[str, Any]) -> _Self:
        model = cls().set_params(**{k: _unplain(v) for k, v in dict(data["params"]).items()})
        thread_count(model.n_jobs)  # the one parameter that prediction reads
        of_classes = cls._estimator_type == "classifier"
        model._fitted = Fitted.from_dict(upgraded(data), of_classes)
        return model

    def _outputs(self, X: Any) -> tuple[Any, Array, Array]:
        """Return the snapshot, X's cells, and the mean of the networks' outputs."""
        fitted = self.snapshot()
        cells = fitted.cells(X)
        return fitted, cells, fitted.predictor.outputs(cells, self.n_jobs)


def _no_better(fitted: Fitted) -> str:
    result, scores = fitted.result, ""
    if result.validation_score is not None:
        scores = f": its validation {fitted.task.score_name} is {result.validation_score:.3f}"
        scores += f", and a constant's is {result.baseline_score:.3f}"
    return (
        f"The model is no better than a constant{scores}. "
        "The columns may say little about the target, or there may be too few rows."
    )


def _plain(value: Any) -> Any:
    """Return a parameter as plain data. A random generator has no such form, and becomes None."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {"pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": list(map(_plain, value))}
    return list(map(_plain, value)) if hasattr(value, "__iter__") else None


def _unplain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unplain, value))
    if isinstance(value, dict) and "tuple" in value:
        return tuple(_unplain(value["tuple"]))
    if isinstance(value, dict):
        return dict(_unplain(value["pairs"]))
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(f"a parameter cannot be a {type(value).__name__}.")
