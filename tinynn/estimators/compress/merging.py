"""Replaces the members' many ramps with the few curves that they draw with them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, Floats
from ...network import Network
from ...tables.columns import Column, NumberColumn
from ...tables.encoder import Encoder
from ...tables.operations import Feature, Ramp, rising_ramp, weighted_sum
from ..data.solution import Solution
from ..model.predictor import Predictor
from ..model.rewiring import sensitivity, with_first_layer
from .curves import TINY, find_curves

_FAINTEST = 2e-4  # of the error: what a ramp or a curve must add to the first layers' variance
_DEVIATION = 1 / 2  # of a curve, beside a plain feature's 1
_RAMP_COST = 16  # multiply-adds that take as long as one ramp
_VARIANCE_ROWS = 500


def merge_knots(solution: Solution, cells: Array) -> Predictor:
    """Return nearly the same function, on rows like these, of far fewer features."""
    model = solution.predictor
    encoder, encoding = model.encoder, model.encoder.encoding
    if not any(map(_knot_count, encoder.columns)):
        return model
    features = encoder.features(cells)
    weights = np.concatenate([network.weights[0] for network in model.networks])
    weighted = np.concatenate(list(map(sensitivity, model.networks)))[:, None] * weights
    total_variance = (features[:_VARIANCE_ROWS] @ weighted.T.astype(np.float32)).var(axis=0).sum()
    unexplained = solution.problem.unexplained_share(solution.held_out)
    least_gain = _FAINTEST * unexplained * total_variance + TINY

    columns, blocks, shifts = [], [], np.zeros(len(weights))
    for position, column in enumerate(encoder.columns):
        own = np.flatnonzero(encoding.sources == position)
        plain, knots = np.split(own, [len(own) - _knot_count(column)])
        blocks.append(weights[:, plain])
        if not len(knots):
            columns.append(column)
            continue
        means = features[:, knots].mean(axis=0, dtype=np.float64)
        centred = features[:, knots] - means
        covariance = centred.T @ centred / len(centred)
        shifts += weights[:, knots] @ means
        kept = list(column.features[: len(plain)])
        if curves := find_curves(covariance, covariance @ weighted[:, knots].T, least_gain):
            sums = _DEVIATION * curves.weights(*curves.gains.shape)
            ramps = [column.features[len(plain) + term] for term in curves.order]
            kept += [Feature("piece", weighted_sum(ramps, each)) for each in sums.T.tolist()]
            # The curves are uncorrelated, so each neuron's weight on one is a simple regression.
            blocks.append(weights[:, knots] @ covariance[:, curves.order] @ sums / _DEVIATION**2)
            shifts -= blocks[-1] @ (means[curves.order] @ sums)
        assert isinstance(column, NumberColumn)
        columns.append(replace(column, features=tuple(kept)))
    networks = _with_first_layers(model.networks, np.hstack(blocks), shifts)
    return Predictor(Encoder(columns, encoder.named), networks)


def split_curves(model: Predictor) -> Predictor:
    """Return the same function, with a column's ramps as features again where that is quicker."""
    if not any(map(_knot_count, model.encoder.columns)):
        return model
    weights = np.concatenate([network.weights[0] for network in model.networks], dtype=np.float64)
    columns, blocks = [], []
    for position, column in enumerate(model.encoder.columns):
        block = weights[:, model.encoder.encoding.sources == position]
        plain = column.width - _knot_count(column)
        curves = [_rises(feature) for feature in column.features[plain:]]
        spans = sorted(set().union(*curves))
        cost_as_curves = len(curves) * (len(spans) * _RAMP_COST + len(weights))
        cost_as_ramps = len(spans) * (_RAMP_COST + len(weights))
        if cost_as_ramps < cost_as_curves:
            assert isinstance(column, NumberColumn)
            rises = np.array([[curve.get(span, 0) for span in spans] for curve in curves])
            block = np.hstack([block[:, :plain], block[:, plain:] @ rises])
            ramps = [Feature("piece", (rising_ramp(low, high, 1),)) for low, high in spans]
            column = replace(column, features=(*column.features[:plain], *ramps))
        columns.append(column)
        blocks.append(block)
    networks = _with_first_layers(model.networks, np.hstack(blocks), np.zeros(len(weights)))
    return Predictor(Encoder(columns, model.encoder.named), networks)


def _knot_count(column: Column) -> int:
    """Count a column's ramps or curves, which are its last features."""
    if not isinstance(column, NumberColumn):
        return 0
    return sum(feature.role == "piece" for feature in column.features)


def _rises(curve: Feature) -> dict[tuple[float, float], float]:
    """Return how far a curve rises over each of its ramps."""
    ramps = (operation for operation in curve.operations if isinstance(operation, Ramp))
    return {(low, high): weight * (high - low) for low, high, weight in ramps}


def _with_first_layers(
    networks: Sequence[Network], weights: Floats, shifts: Floats
) -> list[Network]:
    """Give each network its rows of the stacked first-layer weights and shifts."""
    ends = np.cumsum([network.sizes[1] for network in networks])[:-1]
    parts = zip(networks, np.split(weights, ends), np.split(shifts, ends), strict=True)
    return [with_first_layer(*part) for part in parts]
