"""Keeps few of the members' many ramps, and has those stand in for the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._native import jobs
from ...arrays import Array, Floats
from ...network import Network
from ...tables.columns import Column, NumberColumn
from ...tables.encoder import Encoder
from ..data.solution import Solution
from ..model.predictor import Predictor
from ..model.rewiring import sensitivity, with_first_layer
from .curves import TINY, forward_selection

_FAINTEST = 3e-5  # of the error: what a ramp must add to the first layers' variance
_VARIANCE_ROWS = 500


def prune_knots(solution: Solution, cells: Array, threads: int) -> Predictor:
    """Return nearly the same function, on rows like these, of far fewer features."""
    model = solution.predictor
    encoder = model.encoder
    if not any(map(_ramp_count, encoder.columns)):
        return model
    features = encoder.features(cells, slice(None)).T
    weights = np.concatenate([network.weights[0].T for network in model.networks], axis=1)
    weighted = weights * np.concatenate(list(map(sensitivity, model.networks)))
    sums = weighted.T.astype(np.float32) @ features[:, :_VARIANCE_ROWS]
    unexplained = solution.problem.unexplained_share(solution.held_out)
    least_gain = _FAINTEST * unexplained * sums.var(axis=1).sum() + TINY

    ends = np.cumsum([column.width for column in encoder.columns])[:-1]
    by_column = [np.split(each, ends) for each in (features, weights, weighted)]
    gains = [least_gain] * len(encoder.columns)
    pruned = jobs.map_all(_prune_column, encoder.columns, *by_column, gains, threads=threads)
    columns, blocks, shifts = zip(*pruned, strict=True)
    networks = _with_first_layers(model.networks, np.concatenate(blocks).T, np.sum(shifts, axis=0))
    return Predictor(Encoder(list(columns), encoder.named), networks)


def _prune_column(
    column: Column, features: Array, weights: Floats, weighted: Floats, least_gain: float
) -> tuple[Column, Floats, Floats]:
    """Return the column with fewer ramps, its new weights, and what to add to the biases."""
    count = _ramp_count(column)
    if not count:
        return column, weights, np.zeros(weights.shape[1])
    assert isinstance(column, NumberColumn)
    means, covariance = _moments(features[-count:])
    order, _ = forward_selection(covariance, covariance @ weighted[-count:], least_gain)
    kept = sorted(order)
    # Each ramp is replaced by its regression on those that are kept.
    slopes = np.linalg.solve(covariance[np.ix_(kept, kept)], covariance[kept])
    kept_weights = slopes @ weights[-count:]
    shift = means @ weights[-count:] - means[kept] @ kept_weights
    plain, ramps = column.features[:-count], column.features[-count:]
    column = replace(column, features=(*plain, *(ramps[place] for place in kept)))
    return column, np.concatenate([weights[:-count], kept_weights]), shift


def _ramp_count(column: Column) -> int:
    """Count the ramps that the trees gave a column, which are its last features."""
    if not isinstance(column, NumberColumn):
        return 0
    return sum(feature.role == "piece" for feature in column.features)


def _moments(features: Array) -> tuple[Floats, Floats]:
    """Return the means and the covariance of a (features, rows) matrix."""
    centred = features.astype(np.float64)
    means = centred.mean(axis=1)
    centred -= means[:, None]
    return means, centred @ centred.T / features.shape[1]


def _with_first_layers(
    networks: Sequence[Network], weights: Floats, shifts: Floats
) -> list[Network]:
    """Give each network its rows of the stacked first-layer weights and shifts."""
    ends = np.cumsum([network.sizes[1] for network in networks])[:-1]
    parts = zip(networks, np.split(weights, ends), np.split(shifts, ends), strict=True)
    return [with_first_layer(*part) for part in parts]
