"""Adds to a header what a model of later rows needs: its time, and each series' level and slope."""

from typing import Any

import numpy as np

from ...estimators.model.forecast import Forecast
from ...estimators.model.time_axis import TimeAxis
from ...tables.columns import CategoryColumn
from ...tables.packing import category_codes
from ..exported import ExportedModel
from .source import CSource, literals


def time_ahead(time: TimeAxis, real: Any) -> str:
    """Return the C expression of a row's time since the end, in the order that Python adds it."""
    end, *factors = literals(np.array([-time.end, *time.factors.values()], real))
    terms = [
        f"{factor} * $_input(x, {at})" for at, factor in zip(time.factors, factors, strict=True)
    ]
    return f"({' + '.join([end, *terms])})"


def _codes(column: CategoryColumn) -> list[float]:
    codes = category_codes(column)
    return [codes[label] for label in column.categories]


def add_forecast(source: CSource, exported: ExportedModel, forecast: Forecast) -> None:
    time, real = forecast.time, exported.real
    factors = literals(np.array(list(time.factors.values()), real))
    steps = [f"row[{at}] += {f} * slope;" for at, f in zip(time.factors, factors, strict=True)]
    source.add(
        f"#define $_AHEAD(x) {time_ahead(time, real)}",
        f"#define $_ADD_TO_THE_TIME(row, slope) {' '.join(steps)}",
    )
    [weight] = literals(np.array([forecast.weight], exported.number))
    source.define(SERIES=len(forecast.series), KEYS=len(forecast.keys), NETWORKS_WEIGHT=weight)
    order = np.zeros(1, np.intp)
    if forecast.keys:
        keys = exported.series_keys(_codes)
        order = np.lexsort(keys.T[::-1])
        source.arrays({"key_inputs": np.array(forecast.keys, np.int32), "series_keys": keys[order]})
    source.arrays(
        {
            "series_ends": forecast.ends[order].astype(real),
            "series_levels": forecast.levels[order].astype(np.float32),
            "series_slopes": forecast.slopes[order].astype(np.float32),
            "later_weights": forecast.linear.T.astype(np.float32),
        }
    )
    source.include("forecast")
