"""Fits each series' level and slope to what its inputs leave over, by exponential smoothing.

The inputs' effect is a mix of the networks' outputs and a first-difference regression. Networks
learn from levels, and so partly from how the series differ from each other. The regression learns
only from how a series changes when its inputs do.
"""

import numpy as np

from ..arrays import Array, Floats, Mask, Rows
from ..network import Ensemble
from ..tables.encoder import Encoder
from .data.problem import MOST_VALUES, Problem
from .data.solution import Smoothing
from .model.predictor import Predictor
from .ridge import MOST_FEATURES, fit_ridge
from .tasks.regression import Regression, safe_log

_MOST_HALVINGS = 500  # of a row's weight, which then still fits a float64
_PRECISION = float(np.finfo(np.float32).eps)


class Smoother:
    """Holds the rows that the series have had so far, and what a model says of them.

    Attributes:
        ends: (series,), each one's last time.
        linear: (features, outputs), the slopes of the first-difference regression.
    """

    def __init__(self, problem: Problem, model: Predictor, rows: Rows, series: Rows) -> None:
        """`series` numbers each row's series from 0, with none missing."""
        assert problem.split.time is not None and isinstance(problem.task, Regression)
        self._problem, self._task, self._model = problem, problem.task, model
        self._time = problem.split.time
        self._series = series
        self._targets = problem.targets[rows].astype(np.float64)
        self._weights = problem.weights[rows]
        times = self._time.times[rows]
        last_rows = rows[np.lexsort((times, series))[np.bincount(series).cumsum() - 1]]
        self.ends: Floats = self._time.times[last_rows]
        self._times = (times - self.ends[series])[:, None]  # since the series' last row
        # A count of 0 has no logarithm, so it is taken for half of the least other one.
        self._half = np.where(self._targets > 0, self._targets, 1).min(axis=0).clip(max=1) / 2
        logs = np.log(np.maximum(self._targets, self._half))
        self._values = np.where(self._task.logged, logs, self._targets)
        self._known_shares: dict[float, Floats] = {}
        self._known_slopes: dict[tuple[tuple[float, float], float], Floats] = {}
        self._drift = np.zeros(self._task.outputs)  # the regression's, in a unit of the time
        self.linear = self._regress_differences(rows)
        self._effects = self.effects(rows, last_rows[series])

    def effects(self, rows: Rows, as_of: Rows) -> Floats:
        """Return the networks' outputs and the regression's: (rows, outputs, 2).

        The time's value is taken from the rows `as_of`. Held at each series' last row, it leaves
        over that series' whole trend. The calendar still follows each row's own date.
        """
        encoder, networks = self._model.encoder, Ensemble(self._model.networks)
        held = self._value_of_the_time(encoder)
        parts = [np.zeros((0, self._task.outputs, 2))]
        step = MOST_VALUES // len(held) + 1
        for start in range(0, len(rows), step):
            features = self._features(rows[start : start + step])
            distinct, places = np.unique(as_of[start : start + step], return_inverse=True)
            features[:, held] = self._features(distinct)[:, held][places]
            parts.append(np.stack([networks.forward(features, 1), features @ self.linear], axis=2))
        return np.concatenate(parts, dtype=np.float64)

    def lines(self, smoothing: Smoothing) -> tuple[Floats, Floats]:
        """Return each series' level at its last row, and its slope. Both are (series, outputs)."""
        effects = self._effects @ smoothing.mix
        key = (smoothing.mix, smoothing.slope_half_life)
        if key not in self._known_slopes:
            self._known_slopes[key] = self._slopes(self._values - effects, key[1])
        slopes = smoothing.damping * self._known_slopes[key]
        # What damping takes from a series' own slope, the drift that all of them share makes up.
        slopes = slopes + (1 - smoothing.damping) * smoothing.mix[1] * self._drift
        outputs = effects + slopes[self._series] * self._times
        actual = self._means(self._targets, smoothing.level_half_life)
        expected = self._means(self._task.expected(outputs), smoothing.level_half_life)
        # Rows that are all 0 count as half of one among them, or the series would stay at 0.
        shares = self._shares(smoothing.level_half_life)
        least = np.bincount(self._series, shares**2)[:, None] * self._half
        ratios = np.log(np.maximum(actual, least)) - safe_log(expected)
        return np.where(self._task.logged, ratios, actual - expected), slopes

    def _slopes(self, residuals: Floats, half_life: float) -> Floats:
        """Return each series' slope by discounted least squares, or 0 if it has only one time."""
        mean_times = self._means(self._times, half_life)
        centred = self._times - mean_times[self._series]
        variances = self._means(centred**2, half_life)
        covariances = self._means(centred * residuals, half_life)
        measured = variances > _PRECISION * half_life**2
        return np.divide(covariances, variances, np.zeros_like(covariances), where=measured)

    def _means(self, values: Array, half_life: float) -> Floats:
        """Return each series' exponentially weighted mean. A half-life of 0 gives its last row."""
        shares = self._shares(half_life)
        return np.column_stack([np.bincount(self._series, shares * each) for each in values.T])

    def _shares(self, half_life: float) -> Floats:
        """Return each row's share of its series' weight."""
        if half_life not in self._known_shares:
            times = self._times[:, 0]
            halvings = -times / half_life if half_life else np.where(times, np.inf, 0)
            weights = self._weights * np.exp2(-np.minimum(halvings, _MOST_HALVINGS))
            totals = np.bincount(self._series, weights)
            self._known_shares[half_life] = weights / totals[self._series]
        return self._known_shares[half_life]

    def _regress_differences(self, rows: Rows) -> Floats:
        """Fit a ridge regression to the steps from each row to the next of its series."""
        encoder = self._model.encoder
        roles, sources = encoder.encoding.roles, encoder.encoding.sources
        used = ~np.isin(roles, ("piece", "trend")) & ~np.isin(sources, self._time.keys)
        used &= ~self._value_of_the_time(encoder)
        linear = np.zeros((len(used), self._task.outputs), np.float32)
        # Rows of one time are ordered by chance, and not as the table happens to be sorted.
        chance = np.random.default_rng(0).random(len(rows))
        order = np.lexsort((chance, self._times[:, 0], self._series))
        steps = np.flatnonzero(np.diff(self._series[order]) == 0)
        steps = steps[:: len(steps) * len(used) // MOST_VALUES + 1]
        if not 0 < used.sum() <= min(len(steps), MOST_FEATURES):
            return linear.astype(np.float64)
        before, after = order[steps], order[steps + 1]
        changes = (self._features(rows[after]) - self._features(rows[before]))[:, used]
        _, factors = self._task.linearised(self._targets[after], self._values[after])
        weights = self._weights[after] * factors
        moves = self._values[after] - self._values[before]
        fitted = fit_ridge(changes.astype(np.float64), moves, weights)
        linear[used] = fitted.slopes
        step = np.average(self._times[after, 0] - self._times[before, 0], weights=weights)
        if step:
            self._drift = fitted.intercepts / step
        return linear.astype(np.float64)

    def _features(self, rows: Rows) -> Array:
        encoder = self._model.encoder
        return encoder.features(self._problem.cells_for(encoder, rows))

    def _value_of_the_time(self, encoder: Encoder) -> Mask:
        of_the_time = encoder.encoding.sources == self._time.position
        return np.asarray(of_the_time & np.isin(encoder.encoding.roles, ("smooth", "piece")))
