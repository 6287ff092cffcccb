"""A fitted Regressor's prediction intervals: a spread for each row, times two quantiles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Floats
from ...checks import number
from ...network import Network
from ...tables.columns import Column, NumberColumn
from ...tables.encoder import Encoder
from .time_axis import TimeAxis

_LEVELS = 65  # of the quantiles, evenly spaced in log-odds
_TESTED_AHEAD = 1 / 3  # of the span of a column of dates
_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Intervals:
    network: Network  # from the model's features and then its outputs, to each log spread
    quantiles: Floats  # (levels, targets)
    rows: int  # that they were taken on
    unseen: Floats  # (columns in use, targets): how many times a new category widens the spread
    # For a model of later rows: the share by which the spread grows with each unit of time.
    time: TimeAxis | None = None
    growth: float = 0.0

    def factors(self, coverage: float) -> Floats:
        """Return what to multiply the spreads by: (2, targets). They lie to either side of 0."""
        if coverage != coverage or not 0 < number("coverage", coverage) < 1:
            raise ValueError(f"coverage must be above 0 and below 1, such as 0.9, not {coverage}.")
        odds = math.log((1 + coverage) / (1 - coverage))
        levels = log_odds_of_levels(self.rows)
        ends = np.transpose([np.interp([-odds, odds], levels, each) for each in self.quantiles.T])
        # Past the most extreme held-out row, the tails are taken to be exponential.
        low, high = ends * max(odds / levels[-1], 1)
        return np.array([np.minimum(low, 0), np.maximum(high, 0)])

    def spreads(self, encoder: Encoder, cells: Array, outputs: Array, ends: Floats) -> Floats:
        """Return how large each row's error may be: (rows, targets).

        `ends` holds the last time of each row's series, counted from the table's.
        """
        spreads = np.empty(outputs.shape)
        low, high, slopes = trusted_ranges(encoder.used).T
        for start in range(0, len(cells), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            features = encoder.features(cells[rows])
            usual = np.exp(self.network.forward(np.hstack([features, outputs[rows]]), 1))
            beyond = np.fmax(low - cells[rows], cells[rows] - high) * slopes
            farthest = np.fmax.reduce(beyond, axis=1, keepdims=True, initial=0)
            spreads[rows] = usual * widening(encoder, features, self.unseen)
            if self.time is None:
                spreads[rows] += farthest
            else:  # a series' errors are far smaller than the deviation of all the series
                ahead = np.fmax(self.time.ahead(encoder, cells[rows]) - ends[rows], 0)[:, None]
                spreads[rows] *= (1 + self.growth * ahead) * (1 + farthest)
        return spreads

    def to_dict(self) -> dict[str, Any]:
        return {
            "network": self.network.to_dict(),
            "rows": self.rows,
            "quantiles": self.quantiles.copy(),
            "unseen": self.unseen.copy(),
            "time": self.time and self.time.to_dict(),
            "growth": self.growth,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any], encoder: Encoder, outputs: int) -> Intervals:
        network = Network.from_dict(data["network"])
        rows = int(data["rows"])
        quantiles = np.array(data["quantiles"], np.float64)
        unseen = np.array(data["unseen"], np.float64)
        time = None if data["time"] is None else TimeAxis.from_dict(data["time"], encoder)
        growth = float(data["growth"])
        if not (
            rows > 1
            and 0 <= growth < math.inf
            and np.isfinite(np.append(quantiles, unseen)).all()
            and network.sizes[::2] == (encoder.encoding.features + outputs, outputs)
            and tuple(network.activations) == ("tanh", "identity")
            and quantiles.shape == (_LEVELS, outputs)
            and unseen.shape == (len(encoder.used), outputs)
        ):
            raise ValueError("the model's intervals are malformed.")
        return cls(network, quantiles, rows, unseen, time, growth)


def trusted_ranges(columns: Sequence[Column]) -> Floats:
    """Return each column's lowest and highest value, and the spread added for each unit beyond.

    A whole range beyond adds the target's deviation.
    """
    ranges = []
    for column in columns:
        if isinstance(column, NumberColumn) and column.minimum < column.maximum:
            span = column.maximum - column.minimum
            ahead = _TESTED_AHEAD * span if column.kind == "date" else 0
            ranges.append((column.minimum, column.maximum + ahead, column.bounded / span))
        else:
            ranges.append((0, 0, 0))
    return np.array(ranges, np.float64)


def widening(encoder: Encoder, features: Array, unseen: Floats) -> Floats:
    """Return how many times each row's new or very rare categories widen its spread."""
    factors = np.ones((len(features), 1))
    starts = np.cumsum([0, *(column.width for column in encoder.used)])
    for place in np.flatnonzero(unseen.max(axis=1) > 1):
        own_features = features[:, starts[place] : starts[place + 1]]
        is_new = ~own_features.any(axis=1, keepdims=True)  # such a category leaves them all 0
        factors = np.maximum(factors, is_new * unseen[place])
    return factors


def log_odds_of_levels(rows: int) -> Floats:
    """Return the quantiles' levels, from the lowest of so many rows to the highest."""
    return np.linspace(-math.log(rows), math.log(rows), _LEVELS, dtype=np.float64)
