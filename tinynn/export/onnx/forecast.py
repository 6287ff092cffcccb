"""Carries the networks' outputs on from each series' level, for the rows after its end."""

from typing import Any

import numpy as np

from ...estimators.model.forecast import Forecast
from ...estimators.model.integers import pick
from ..exported import ExportedModel
from .table import codes_of


def followed(
    exported: ExportedModel, X: Any, places: dict[int, int], mean: Any, linear: Any
) -> Any:
    """`mean` holds the networks' outputs, and `linear` those of the forecast's linear part."""
    forecast, real = exported.forecast, exported.real
    assert forecast is not None
    ahead = np.array(-forecast.time.end, real)
    for position, factor in forecast.time.factors.items():
        ahead = ahead + np.array(factor, real) * np.take(X, [places[position]], 1)
    is_later, levels, slopes = ahead > 0, forecast.levels.astype(real), forecast.slopes.astype(real)
    if forecast.keys:
        series = _series_numbers(exported, forecast, X, places)
        tables = forecast.ends[:, None].astype(real), levels, slopes
        ends, levels, slopes = (pick(series, np.pad(each, ((1, 0), (0, 0)))) for each in tables)
        ahead = ahead - ends
        is_later = (ahead > 0) & np.expand_dims(series > 0, 1)
    later = mean * np.array(forecast.weight, real) + linear + levels + slopes * ahead
    return np.where(is_later, later, mean)


def _series_numbers(
    exported: ExportedModel, forecast: Forecast, X: Any, places: dict[int, int]
) -> Any:
    """Number each row's series from 1, a key at a time. A new series gets 0."""
    keys = exported.series_keys(codes_of)
    numbers, known_numbers = np.array(0), np.zeros(len(keys), np.int64)
    for position, known in zip(forecast.keys, keys.T, strict=True):
        values, known_codes = np.unique(known, return_inverse=True)
        codes = X.graph.look_up(np.take(X, places[position], 1), values, _from_one(values))
        pairs, known_numbers = np.unique(
            known_numbers * (len(values) + 1) + known_codes + 1, return_inverse=True
        )
        known_numbers += 1
        # After the last key, the numbers are the series' own places.
        found = known_numbers.argsort() + 1 if position == forecast.keys[-1] else _from_one(pairs)
        numbers = X.graph.look_up(numbers * (len(values) + 1) + codes, pairs, list(map(int, found)))
    return numbers


def _from_one(items: Any) -> list[int]:
    return list(range(1, len(items) + 1))
