"""Says how far a row lies beyond the end of the training period."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Floats
from ...tables.columns import NumberColumn
from ...tables.encoder import Encoder


class TimeAxis(NamedTuple):
    """The time is a weighted sum of columns: a date alone, or a year and a twelfth of a month."""

    factors: dict[int, float]  # by the column's position
    end: float  # the time of the last training row

    def ahead(self, encoder: Encoder, cells: Array) -> Floats:
        """Return each row's time since the end. It is NaN for a blank."""
        ahead = np.full(len(cells), -self.end)
        for position, factor in self.factors.items():
            ahead += factor * cells[:, encoder.positions.index(position)].astype(np.float64)
        return ahead

    def to_dict(self) -> dict[str, Any]:
        factors = self.factors
        return {"columns": list(factors), "factors": list(factors.values()), "end": self.end}

    @classmethod
    def from_dict(cls, data: dict[str, Any], encoder: Encoder) -> TimeAxis:
        factors = dict(zip(map(int, data["columns"]), map(float, data["factors"]), strict=True))
        end = float(data["end"])
        if not (
            factors
            and set(factors) <= set(encoder.positions)
            and all(isinstance(encoder.columns[position], NumberColumn) for position in factors)
            and all(map(math.isfinite, (end, *factors.values())))
        ):
            raise ValueError("the model's time is malformed.")
        return cls(factors, end)
