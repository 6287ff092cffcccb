"""A label for each row: cross-entropy on a sigmoid for two classes, and on a softmax for more."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Floats
from ...limits import MAX_CLASSES
from ...tables.names import listed
from .scores import auc
from .task import Task

_LEAST_PROBABILITY = 1e-7  # float32 cannot tell a smaller one from 0, next to 1


@dataclass(frozen=True, eq=False)
class Classification(Task):
    """Its targets are (rows,) places in `classes`."""

    names: list[str]
    classes: Array

    score_name = "accuracy"

    @property
    def loss(self) -> str:
        return "cross_entropy"

    @property
    def last_layer(self) -> tuple[int, str]:
        return (1, "sigmoid") if len(self.classes) == 2 else (len(self.classes), "softmax")

    def describe(self) -> str:
        return f"{listed(self.names)} ({listed(self.classes.tolist())})"

    def targets(self, y: Array) -> Array:
        return y

    def predictions(self, outputs: Array) -> Array:
        if outputs.shape == (1, 1):  # a third of the time of the array operations
            return self.classes[1:].copy() if outputs.item() > 1 / 2 else self.classes[:1].copy()
        return self.actual(likeliest(outputs))

    def probabilities(self, outputs: Array) -> Floats:
        shares = outputs.astype(np.float64)
        if shares.shape[1] == 1:
            return np.concatenate((1 - shares, shares), axis=1)
        shares /= shares.sum(axis=1, keepdims=True)  # to 1 in float64, as samplers demand
        return shares

    def actual(self, targets: Array) -> Array:
        return self.classes.take(targets)

    def constant(self, targets: Array, weights: Floats) -> Floats:
        totals = np.bincount(targets, weights, len(self.classes))
        return np.asarray(totals / totals.sum())[-self.outputs :]

    def residuals(self, targets: Array, outputs: Array) -> Floats:
        """The `targets` may also be probabilities, shaped like the outputs."""
        residuals = outputs.astype(np.float64)
        if targets.ndim == 1 and self.outputs > 1:
            residuals[np.arange(len(targets)), targets] -= 1
        else:
            residuals -= targets.reshape(residuals.shape)
        return residuals

    def additive_values(self, targets: Array, mixes: Floats) -> Floats:
        return targets[:, None].astype(np.float64) if self.outputs == 1 else mixes[targets]

    def soft_targets(self, outputs: Array, targets: Array, truth: float) -> tuple[Array, Floats]:
        shares = outputs.copy()
        real = shares[: len(targets)]
        real -= truth * self.residuals(targets, real)
        return shares.clip(0, 1), np.ones(len(shares))  # a mean of probabilities can round past 1

    def mean_squares(self, targets: Array, outputs: Array, weights: Floats) -> Floats:
        return np.array([super().mean_squares(targets, outputs, weights).sum()])

    def row_scores(self, targets: Array, outputs: Array, weights: Floats) -> Floats:
        return np.asarray(likeliest(outputs) == targets, np.float64)

    def metrics(self, targets: Array, outputs: Array, weights: Floats) -> dict[str, float]:
        given = self.probabilities(outputs)[np.arange(len(targets)), targets]
        totals = np.bincount(targets, weights)
        found = np.bincount(targets, weights * self.row_scores(targets, outputs, weights))
        metrics = {
            "log_loss": -np.average(np.log(given.clip(_LEAST_PROBABILITY)), weights=weights),
            "balanced_accuracy": np.mean(found[totals > 0] / totals[totals > 0]),
        }
        if self.outputs == 1 and np.count_nonzero(totals) == 2:
            metrics["auc"] = auc(targets, outputs[:, 0], weights)
        return {name: float(value) for name, value in metrics.items()}

    def rarity(self, targets: Array) -> Floats:
        return np.asarray(len(targets) / len(self.classes) / np.bincount(targets)[targets])

    def to_dict(self) -> dict[str, Any]:
        dtype = self.classes.dtype
        plain = self.classes.astype(str) if dtype.kind in "MS" else self.classes
        labels = [each.item() if isinstance(each, np.generic) else each for each in plain.tolist()]
        _check_storable(labels)
        name = {"U": "U", "S": "S", "T": "O"}.get(dtype.kind, dtype.str)
        return {"classes": labels, "dtype": name, "names": list(self.names)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Classification:
        names, labels = list(map(str, data["names"])), list(data["classes"])
        dtype = np.dtype(str(data["dtype"]))
        _check_storable(labels)
        if dtype.kind not in "biufOUSM" or dtype.itemsize > 16 or len(names) != 1:
            raise ValueError("the model's classes are malformed.")
        if not 2 <= len(set(labels)) == len(labels) <= MAX_CLASSES:
            raise ValueError(f"a Classifier has 2 to {MAX_CLASSES:,} different classes.")
        try:
            with np.errstate(all="raise"):
                classes = np.array(labels, dtype)
            fit_the_type = len(set(classes.tolist())) == len(labels)
        except ArithmeticError:
            fit_the_type = False
        if not fit_the_type:
            raise ValueError(f"the model's classes are not of the type {dtype}.")
        return cls(names, classes)


def likeliest(outputs: Any) -> Any:
    """Return each row's likeliest class, from softmax outputs or one sigmoid output."""
    if outputs.shape[1] == 1:
        return (outputs[:, 0] > 1 / 2).view(np.uint8)
    return outputs.argmax(axis=1)


def _check_storable(labels: list[Any]) -> None:
    for label in labels:
        if not isinstance(label, str | int | float):
            raise TypeError(f"Only text, numbers and booleans can be stored as classes: {label!r}.")
