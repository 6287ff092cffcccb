"""Prediction intervals, by split conformal prediction.

A small network learns how large the held-out errors tend to be at each row: their spread. The
quantiles of the errors over their spreads then turn a spread into an interval.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Rows, Singles
from ...checks import number
from ...network import Network
from ...tables.columns import Column, NumberColumn
from ...tables.encoder import Encoder
from ..predictor import Predictor
from ..problem import Problem
from ..result import Evaluation
from ..tasks.regression import Regression

_LEVELS = 65  # of the quantiles, evenly spaced in log-odds
_HIDDEN = 8
_FEWEST_ROWS = 60  # that a spread can be learned from
_MOST_ROWS, _MOST_VALUES = 20_000, 2**22
_LEAST_SHARE = 0.9  # of a member's error, that averaging a few members leaves
_BLOCK = 4096  # rows


@dataclass(frozen=True, eq=False)
class Intervals:
    network: Network  # from the model's features and then its outputs, to each log spread
    quantiles: Floats  # (levels, targets)
    rows: int  # that they were taken on
    unseen: Floats  # (columns in use, targets): how many times a new category widens the spread

    def factors(self, coverage: float) -> Floats:
        """What to multiply the spreads by: (2, targets). The prediction lies between the ends."""
        if coverage != coverage or not 0 < number("coverage", coverage) < 1:
            raise ValueError(f"coverage must be above 0 and below 1, such as 0.9, not {coverage}.")
        odds, levels = math.log((1 + coverage) / (1 - coverage)), _log_odds(self.rows)
        ends = np.array([np.interp([-odds, odds], levels, each) for each in self.quantiles.T]).T
        # Past the most extreme held-out row, the tails are taken to be exponential.
        ends *= max(odds / levels[-1], 1)
        return np.array([ends[0].clip(None, 0), ends[1].clip(0)])

    def spreads(self, encoder: Encoder, cells: Array, outputs: Array) -> Floats:
        spreads = np.empty(outputs.shape)
        low, high, slopes = trusted_ranges(encoder.used).T
        for rows in (slice(start, start + _BLOCK) for start in range(0, len(cells), _BLOCK)):
            features = encoder.features(cells[rows])
            usual = np.exp(self.network.forward(np.hstack([features, outputs[rows]]), 1))
            beyond = np.fmax(low - cells[rows], cells[rows] - high) * slopes
            doubt = np.fmax.reduce(beyond, axis=1, keepdims=True, initial=0)
            spreads[rows] = usual * _widening(encoder, features, self.unseen) + doubt
        return spreads

    def to_dict(self) -> dict[str, Any]:
        arrays = {"quantiles": self.quantiles.copy(), "unseen": self.unseen.copy()}
        return {"network": self.network.to_dict(), "rows": self.rows, **arrays}

    @classmethod
    def from_dict(cls, data: dict[str, Any], encoder: Encoder, outputs: int) -> Intervals:
        network, rows = Network.from_dict(data["network"]), int(data["rows"])
        quantiles, unseen = (np.array(data[part], np.float64) for part in ("quantiles", "unseen"))
        heights = (encoder.encoding.features + outputs, _LEVELS, len(encoder.used))
        shapes = [network.sizes[::2], quantiles.shape, unseen.shape]
        sound = rows > 1 and bool(np.isfinite(np.append(quantiles, unseen)).all())
        sound = sound and shapes == [(height, outputs) for height in heights]
        if not sound or tuple(network.activations) != ("tanh", "identity"):
            raise ValueError("the model's intervals are malformed.")
        return cls(network, quantiles, rows, unseen)


def trusted_ranges(columns: Sequence[Column]) -> Floats:
    """(columns, 3): each one's lowest and highest value, and the spread added for each unit beyond.

    A whole range beyond adds the target's deviation. A date was tested a third of its range ahead.
    """
    ranges = np.zeros((len(columns), 3))
    for row, column in zip(ranges, columns, strict=True):
        if isinstance(column, NumberColumn) and column.minimum < column.maximum:
            span = column.maximum - column.minimum
            ahead = span / 3 * (column.kind == "date")
            row[:] = column.minimum, column.maximum + ahead, column.bounded / span
    return ranges


def calibrate(
    problem: Problem, predictor: Predictor, held_out: Evaluation, rows: Rows, seed: int
) -> Intervals | None:
    """`rows` are the problem's that `held_out` has."""
    task, encoder, generator = problem.task, predictor.encoder, np.random.default_rng(seed)
    if not isinstance(task, Regression) or len(rows) < 2:
        return None
    most = np.clip(_MOST_VALUES // encoder.encoding.features, _MOST_ROWS // 10, _MOST_ROWS)
    some = generator.permutation(len(rows))[:most]
    targets, outputs = held_out.targets[some], held_out.outputs[some]
    weights = held_out.weights[some]
    cells = problem.cells_for(encoder, rows[some])
    features = encoder.features(cells)
    inputs = np.hstack([features, outputs], dtype=np.float32)
    few = slice(min(4 * _MOST_VALUES // (cells.shape[1] * features.shape[1] + 1), 500))
    unseen = _unseen_factors(predictor, task, cells[few], targets[few], outputs[few])
    deviations = task.gaps(targets, 0 * outputs).std(axis=0).clip(1e-6)
    gaps = task.gaps(targets, outputs) / deviations
    if problem.split.kind == "random":
        gaps = _without_member_noise(gaps, task.gaps(targets, predictor.outputs(cells, 1)))
    gaps /= _widening(encoder, features, unseen)
    units = np.unique(held_out.units[some], return_inverse=True)[1]
    halves = (generator.permutation(units.max() + 1) % 2)[units]
    network, spreads = _learn_spreads(inputs, np.abs(gaps), weights, halves)

    levels, quantiles = 1 / (1 + np.exp(-_log_odds(len(some)))), []
    for scores in (gaps / spreads).T:
        order = scores.argsort()
        ranks = (weights[order].cumsum() - weights[order] / 2) / weights.mean() + 0.5
        quantiles.append(np.interp(levels * (len(some) + 1), ranks, scores[order]))
    return Intervals(network, np.transpose(quantiles) * deviations, len(some), unseen)


def _unseen_factors(
    predictor: Predictor, task: Regression, cells: Array, targets: Floats, outputs: Floats
) -> Floats:
    """How much larger than those of `outputs` the errors get, without each column's categories."""
    factors = np.ones((cells.shape[1], task.outputs))
    usual = np.abs(task.gaps(targets, outputs)).sum(axis=0).clip(1e-6)
    for place, column in enumerate(predictor.encoder.used):
        if len(cells) and getattr(column, "categories", None):
            without = predictor.outputs(np.where(np.arange(len(factors)) == place, -1, cells), 1)
            factors[place] = np.abs(task.gaps(targets, without)).sum(axis=0) / usual
    return factors.clip(1)


def _widening(encoder: Encoder, features: Array, unseen: Floats) -> Floats:
    """(rows, targets). A category that is new or too rare leaves all its column's features 0."""
    result, ends = np.ones((len(features), 1)), np.cumsum([0, *(c.width for c in encoder.used)])
    for place in np.flatnonzero(unseen.max(axis=1) > 1):
        new = ~features[:, ends[place] : ends[place + 1]].any(axis=1, keepdims=True)
        result = np.maximum(result, new * unseen[place])
    return result


def _without_member_noise(held_out: Floats, trained: Floats) -> Floats:
    """The errors that the delivered model would have on new rows, as near as can be told.

    A held-out error has the noise of one member in it. The model's error on a row that it trained
    on has none, but is too small. So their correlation is the share of the size that is not noise,
    and an even mix of the two keeps a sharp peak among the errors that the noise would blur.
    """
    pairs = ((trained, held_out), (trained, trained), (held_out, held_out))
    both, own, other = ((first * second).sum(axis=0).clip(1e-30) for first, second in pairs)
    mixed, share = held_out + both / own * trained, (both / np.sqrt(own * other)).clip(_LEAST_SHARE)
    size = share * np.abs(held_out).sum(axis=0)
    return np.asarray(mixed * size / np.abs(mixed).sum(axis=0).clip(1e-30))


def _learn_spreads(
    inputs: Singles, sizes: Floats, weights: Floats, halves: Rows
) -> tuple[Network, Floats]:
    """The mean of a network for each half of the rows, and each row's spread by the other's."""
    (rows, width), outputs = inputs.shape, sizes.shape[1]
    typical, mean = np.average(sizes, axis=0, weights=weights).clip(1e-12), inputs.mean(axis=0)
    whole = Network([width, 2 * _HIDDEN, outputs], "tanh", "identity")
    whole.parameters[:], logs = 0, np.zeros(sizes.shape)
    whole.biases[1][:] = np.log(typical)
    inputs, sizes = inputs - mean, sizes / typical + 0.01
    steps = round(1.2 * rows**0.6)
    for half in (0, 1) if min(halves.sum(), rows - halves.sum()) * 3 >= _FEWEST_ROWS else ():
        network = Network([width, _HIDDEN, outputs], "tanh", "identity", half)
        network.weights[1][:] *= 0.1
        other = halves != half
        network.fit(
            inputs,
            sizes,
            batch_size=64,
            rate=0.03,
            loss="log",
            threads=1,
            schedule="cosine",
            weight_decay=0.05,
            l1=0.2,
            sample_weight=weights,
            validation=(inputs[other], sizes[other], weights[other]),
            patience=5,
            steps=steps,
            check_every=steps // 5,
            rows=np.flatnonzero(~other),
            progress=False,
            warn=False,
        )
        logs[other] = network.forward(inputs[other], 1)
        own = slice(half * _HIDDEN, (half + 1) * _HIDDEN)
        whole.weights[0][own], whole.weights[1][:, own] = network.weights[0], network.weights[1] / 2
        whole.biases[0][own] = network.biases[0] - network.weights[0] @ mean
        whole.biases[1][:] += network.biases[1] / 2
    return whole, typical * np.exp(logs)


def _log_odds(rows: int) -> Floats:
    """The levels, from the lowest of so many rows to the highest."""
    return np.linspace(-math.log(rows), math.log(rows), _LEVELS, dtype=np.float64)
