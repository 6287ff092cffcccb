"""Gives the finished model a level and a slope for each series, by the smoothing selected."""

from dataclasses import replace

import numpy as np

from ...tables.columns import NumberColumn
from ...tables.encoder import Encoder
from ..data.problem import Problem
from ..data.solution import Smoothing
from ..model.forecast import Forecast, Forecaster
from ..model.predictor import Predictor
from ..model.rewiring import with_more_inputs
from ..smoothing import Smoother


def with_levels(problem: Problem, model: Predictor, smoothing: Smoothing) -> Forecaster:
    """The levels come last, so that they make up for the errors of this very model."""
    time = problem.split.time
    assert time is not None
    model = reading_the_time(problem, model)
    rows = problem.split.learning
    keys = problem.key_cells(rows)
    too_rare = (keys < 0).any(axis=1, where=problem.keys_are_categories())
    named = np.isfinite(keys).all(axis=1) & ~too_rare
    rows, keys = rows[named], keys[named]
    series = problem.series(rows)
    smoother = Smoother(problem, model, rows, series)
    levels, slopes = smoother.lines(smoothing)
    of_networks, of_regression = smoothing.mix
    forecast = Forecast(
        time=problem.time_axis(),
        keys=time.keys,
        series=keys[np.unique(series, return_index=True)[1]],
        ends=smoother.ends - problem.time_axis().end,
        levels=levels,
        slopes=slopes,
        weight=of_networks,
        linear=of_regression * smoother.linear,
    )
    return Forecaster.of(model, forecast)


def reading_the_time(problem: Problem, model: Predictor) -> Predictor:
    """Return the same function, which reads the time's value, if need be with a weight of 0.

    It can then tell how late a row is, and `outside_range` marks those well past the last.
    """
    assert problem.split.time is not None
    position, columns = problem.split.time.position, list(model.encoder.columns)
    assert position is not None
    own, offered = columns[position].features, problem.encoder.columns[position]
    if any(feature.role in ("smooth", "trend") for feature in own):
        return model
    assert isinstance(offered, NumberColumn)
    columns[position] = replace(offered, features=(offered.features[0], *own))
    encoder = Encoder(columns, model.encoder.named)
    own_inputs = np.arange(encoder.encoding.features) != encoder.encoding.sources.searchsorted(
        position
    )
    return Predictor(encoder, [with_more_inputs(each, own_inputs) for each in model.networks])
