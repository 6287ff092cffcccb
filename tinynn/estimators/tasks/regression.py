"""One or more numbers for each row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...tables.ramps import deviations_of
from ...tables.table import listed
from .scores import r2_by_row
from .task import Floats, Task, Weights


@dataclass(frozen=True, eq=False)
class Regression(Task):
    """Squared error. Its targets are (rows, targets), scaled to a deviation of 1."""

    names: list[str]
    center: Floats
    scale: Floats  # 0 for a constant target, which is thus predicted exactly
    flat: bool  # y was (rows,)

    score_name = "R²"

    @classmethod
    def of(cls, values: Floats, names: list[str], flat: bool) -> Regression:
        with np.errstate(over="ignore", invalid="ignore"):
            center = values[0] + (values - values[0]).mean(axis=0)
            scale = deviations_of(values.T)
        if not np.isfinite([center, scale]).all():
            raise ValueError("y spans more than a float64 can hold.")
        return cls(names, center, scale, flat)

    @property
    def loss(self) -> str:
        return "mse"

    @property
    def last_layer(self) -> tuple[int, str]:
        return len(self.names), "identity"

    def describe(self) -> str:
        return listed(self.names)

    def targets(self, y: Floats) -> NDArray[np.float32]:
        scaled = (y - self.center) / np.where(self.scale > 0, self.scale, 1.0)
        return scaled.astype(np.float32)

    def predictions(self, outputs: NDArray[Any]) -> Floats:
        if outputs.size == 1:  # a third of the time of the array operations
            value = self.center.item() + self.scale.item() * outputs.item()
            return np.array([value] if self.flat else [[value]])
        return self.actual(outputs)

    def actual(self, targets: NDArray[Any]) -> Floats:
        values: Floats = self.center + self.scale * targets
        return values[:, 0] if self.flat else values

    def constant(self, targets: NDArray[Any], weights: Weights) -> Floats:
        return np.asarray(np.average(targets.astype(np.float64), axis=0, weights=weights))

    def residuals(self, targets: NDArray[Any], outputs: NDArray[Any]) -> Floats:
        return np.asarray(outputs * (self.scale > 0).astype(np.float64) - targets)

    def row_scores(self, targets: NDArray[Any], outputs: NDArray[Any], weights: Weights) -> Floats:
        return r2_by_row(targets, outputs * (self.scale > 0), weights)

    def why_no_better(self) -> str | None:
        constant = "y is the same in every row, so the model is no better than a constant."
        return None if self.scale.any() else constant

    def rarity(self, targets: NDArray[Any]) -> Floats:
        return np.asarray(np.square(targets).mean(axis=1), np.float64)

    def to_dict(self) -> dict[str, Any]:
        center, scale = self.center.copy(), self.scale.copy()
        return {"center": center, "scale": scale, "flat": self.flat, "names": list(self.names)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Regression:
        center, scale = (np.array(data[part], np.float64) for part in ("center", "scale"))
        names, flat = list(map(str, data["names"])), bool(data["flat"])
        sound = center.shape == scale.shape == (len(names),) and np.isfinite([center, scale]).all()
        if not sound or (flat and len(names) != 1):
            raise ValueError("the scaling of the model's targets is malformed.")
        return cls(names, center, scale, flat)
