"""A level and a slope for each series, which carry a model on from that series' latest rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Mask, Rows
from ...network import Network
from ...tables.columns import CategoryColumn
from ...tables.encoder import Encoder
from ...tables.names import listed
from ...tables.packing import EXACT_FLOAT32_WHOLES
from ..ridge import Linear
from .predictor import Predictor
from .time_axis import TimeAxis

_ARRAYS = ("series", "ends", "levels", "slopes", "linear")


@dataclass(frozen=True, eq=False)
class Forecast:
    """After its series' end, a row's output is the sum of three parts:

        weight * networks  +  features @ linear  +  level + slope * (time - end)

    Earlier rows, and those of a new series, get the networks' output as it is.
    """

    time: TimeAxis
    keys: tuple[int, ...]  # the positions of the columns that name a series; a log has none
    series: Floats  # (series, keys): each one's cells in those columns
    ends: Floats  # (series,): each one's last time, counted from the table's
    levels: Floats  # (series, outputs)
    slopes: Floats  # (series, outputs)
    weight: float
    linear: Floats  # (features, outputs)
    # For each key: its sorted cells, and the sorted codes of the series' keys up to that one.
    _index: list[tuple[Floats, Rows]] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        index = []
        numbers = np.zeros(len(self.series), np.intp)
        for cells in self.series.T:
            values, places = np.unique(cells, return_inverse=True)
            codes, numbers = np.unique(numbers * len(values) + places, return_inverse=True)
            index.append((values, codes))
        if not np.array_equal(numbers, np.arange(len(numbers))):
            raise ValueError("the model's series are not in order.")
        object.__setattr__(self, "_index", index)

    def later_rows(self, encoder: Encoder, cells: Array) -> tuple[Rows, Rows, Floats]:
        """Return the rows that come after a known series' end, their series, and how far."""
        known, numbers = self._find_series(encoder, cells)
        ahead = self.time.ahead(encoder, cells) - self.ends[numbers]
        rows = np.flatnonzero(known & (ahead > 0))
        return rows, numbers[rows], ahead[rows]

    def ends_of(self, encoder: Encoder, cells: Array) -> Floats:
        """Return the end of each row's series. That of a new series is the table's, which is 0."""
        known, numbers = self._find_series(encoder, cells)
        return np.where(known, self.ends[numbers], 0)

    def _find_series(self, encoder: Encoder, cells: Array) -> tuple[Mask, Rows]:
        """Mark the rows of known series, and number those series."""
        known = np.ones(len(cells), bool)
        numbers = np.zeros(len(cells), np.intp)
        for key, (values, codes) in zip(self.keys, self._index, strict=True):
            own = cells[:, encoder.positions.index(key)]
            places = values.searchsorted(own).clip(max=len(values) - 1)
            wanted = numbers * len(values) + places
            numbers = codes.searchsorted(wanted).clip(max=len(codes) - 1)
            known &= (values[places] == own) & (codes[numbers] == wanted)
        return known, numbers

    @property
    def exact_in_float32(self) -> bool:
        """Whether rounding to float32 changes no key, and no time near the end."""
        numbers = np.append(self.series, [self.time.end, *self.ends, *self.time.factors.values()])
        return bool((numbers % 1 == 0).all() and np.abs(numbers).max() < EXACT_FLOAT32_WHOLES)

    def as_network(self) -> Network:
        """Return the linear part, as a network with no hidden layer."""
        return Linear(self.linear, np.zeros(self.linear.shape[1])).as_network()

    def describe(self, encoder: Encoder) -> str:
        """Return a sentence for a summary."""
        parts = "level and trend" if self.slopes.any() else "level"
        whose, series = "the log's", ""
        if self.keys:
            names = listed([encoder.columns[key].name for key in self.keys])
            series = f" There are {len(self.series):,} series, by {names}."
            whose = "their series'"
        inputs = "" if self.weight or self.linear.any() else ", whatever the other columns hold"
        return f"Later rows carry on from {whose} latest {parts}{inputs}.{series}"

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).copy() for name in _ARRAYS}
        time = self.time.to_dict()
        return {"time": time, "keys": list(self.keys), "weight": self.weight, **arrays}

    @classmethod
    def from_dict(cls, data: dict[str, Any], encoder: Encoder, outputs: int) -> Forecast:
        time = TimeAxis.from_dict(data["time"], encoder)
        keys, weight = tuple(map(int, data["keys"])), float(data["weight"])
        arrays = [np.array(data[name], np.float64) for name in _ARRAYS]
        series, ends, levels, slopes, linear = arrays
        count = len(series)
        if not (
            count > 0
            and set(keys) <= set(encoder.positions)
            and series.shape == (count, len(keys))
            and ends.shape == (count,)
            and levels.shape == slopes.shape == (count, outputs)
            and linear.shape == (encoder.encoding.features, outputs)
            and all(np.isfinite(each).all() for each in [*arrays, np.array(weight)])
        ):
            raise ValueError("the model's levels for its series are malformed.")
        for key, cells in zip(keys, series.T, strict=True):
            column = encoder.columns[key]
            indices = range(len(column.categories)) if isinstance(column, CategoryColumn) else cells
            if not np.isin(cells, indices).all():
                raise ValueError(f"a series is of no category of {column.name!r}.")
        return cls(time, keys, series, ends, levels, slopes, weight, linear)


@dataclass(frozen=True, eq=False)
class Forecaster(Predictor):
    """A predictor whose outputs for later rows follow each series."""

    forecast: Forecast = field(kw_only=True)
    _linear: Predictor = field(init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "_linear", Predictor(self.encoder, [self.forecast.as_network()]))

    @classmethod
    def of(cls, model: Predictor, forecast: Forecast) -> Forecaster:
        return cls(model.encoder, model.networks, model.float64, forecast=forecast)

    def __reduce__(self) -> tuple[Any, ...]:
        return Forecaster.of, (Predictor(self.encoder, self.networks, self.float64), self.forecast)

    def outputs(self, cells: Array, n_jobs: Any) -> Array:
        forecast = self.forecast
        outputs = super().outputs(cells, n_jobs).astype(np.float64)
        rows, series, ahead = forecast.later_rows(self.encoder, cells)
        if len(rows):
            outputs[rows] *= forecast.weight
            outputs[rows] += self._linear.outputs(cells[rows], n_jobs)
            outputs[rows] += forecast.levels[series] + forecast.slopes[series] * ahead[:, None]
        return outputs

    def slopes(self, cells: Array, n_jobs: Any) -> Floats:
        forecast = self.forecast
        slopes = super().slopes(cells, n_jobs)
        rows, series, _ = forecast.later_rows(self.encoder, cells)
        slopes[rows] *= forecast.weight
        slopes[rows] += self._linear.slopes(cells[rows], n_jobs)
        for position, factor in forecast.time.factors.items():
            slopes[rows, :, position] += factor * forecast.slopes[series]
        return slopes
