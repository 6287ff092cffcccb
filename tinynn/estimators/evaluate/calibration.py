"""Calibrates prediction intervals, by split conformal prediction.

A small network learns how large the held-out errors tend to be at each row: their spread. The
quantiles of the errors over their spreads then turn a spread into an interval.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Floats, Rows, Singles
from ...network import Network
from ..data.problem import MOST_VALUES
from ..data.solution import Solution, Tested
from ..model.intervals import Intervals, log_odds_of_levels, widening
from ..model.predictor import Predictor
from ..model.rewiring import for_raw_inputs
from ..settings import SPREAD, TrainingSettings, work_for
from ..tasks.regression import Regression
from .horizon import features_that_tell_the_time, growth_rate, time_in_use

_MOST_ROWS = 20_000
_FEWEST_ROWS = 20  # in each half, for a spread to be learned
_UNSEEN_ROWS = 500  # that measure what a new category costs
_LEAST_SHARE = 0.9  # of a member's error, that averaging a few members leaves
_LEAST_SIZE = 0.01  # of a typical error, so that an exact row has a logarithm
_TINY = 1e-12


class _Half(NamedTuple):
    inputs: Singles
    sizes: Floats  # of the errors
    weights: Floats


def calibrate_intervals(solution: Solution, tested: Tested, seed: int) -> Intervals | None:
    """Return intervals for the solution's model, unless only one row was held out."""
    held_out = tested.held_out
    problem, predictor = solution.problem, solution.predictor
    task, encoder = problem.task, predictor.encoder
    assert isinstance(task, Regression)
    if len(held_out.rows) < 2:
        return None
    generator = np.random.default_rng(seed)
    most_rows = min(MOST_VALUES // encoder.encoding.features + 2, _MOST_ROWS)
    some = generator.permutation(len(held_out.rows))[:most_rows]
    rows, outputs = held_out.rows[some], held_out.outputs[some].astype(np.float64)
    targets, weights = problem.targets[rows], tested.weights[some]
    cells = problem.cells_for(encoder, rows)
    features = encoder.features(cells)

    unseen = _cost_of_unseen_categories(predictor, task, cells, targets, outputs)
    deviations = task.gaps(targets, np.zeros_like(outputs)).std(axis=0).clip(math.sqrt(_TINY))
    gaps = task.gaps(targets, outputs) / deviations
    if problem.split.kind == "random":
        gaps = _without_member_noise(gaps, task.gaps(targets, predictor.outputs(cells, 1)))
    gaps /= widening(encoder, features, unseen)

    time, growth = time_in_use(solution), 0.0
    if time is not None:
        growth = growth_rate(problem, rows, tested.ahead[some], np.abs(gaps), weights)
        gaps /= 1 + growth * tested.ahead[some, None]

    units = np.unique(problem.split.units[rows], return_inverse=True)[1]
    halves = (generator.permutation(units.max() + 1) % 2)[units]
    inputs = np.hstack([features, outputs], dtype=np.float32)
    # Given the time, the network would learn which periods happened to be hard, and carry that on.
    unknown = np.flatnonzero(features_that_tell_the_time(problem, encoder))
    inputs[:, unknown] = 0
    network, spreads = _learn_spreads(inputs, np.abs(gaps), weights, halves)
    network.weights[0][:, unknown] = 0
    scores = gaps / spreads
    if problem.split.kind == "time":
        quantiles = _quantiles_of_the_hardest_cut(scores, weights, tested.cuts[some])
    else:
        quantiles = _quantiles(scores, weights, len(rows))
    return Intervals(network, quantiles * deviations, len(rows), unseen, time, growth)


def _quantiles_of_the_hardest_cut(scores: Floats, weights: Floats, cuts: Rows) -> Floats:
    """Return quantiles whose intervals would have held in every back-test.

    The rows of one period are hard or easy together, so a table has few periods to learn from,
    and the next may well be as hard as any. The side on which a back-test missed says nothing of
    the delivered model's, so each score counts on both sides.
    """
    widest = []
    for cut in np.unique(cuts):
        own = cuts == cut
        both_sides = np.concatenate([scores[own], -scores[own]])
        widest.append(_quantiles(both_sides, np.tile(weights[own], 2), len(scores)))
    return np.asarray(
        np.sign(log_odds_of_levels(len(scores)))[:, None] * np.abs(widest).max(axis=0)
    )


def _quantiles(scores: Floats, weights: Floats, rows: int) -> Floats:
    """Return weighted quantiles, with the correction for a finite sample of so many rows."""
    levels = 1 / (1 + np.exp(-log_odds_of_levels(rows)))
    quantiles = []
    for own in scores.T:
        order = own.argsort()
        ranks = (weights[order].cumsum() - weights[order] / 2) / weights.sum() * rows + 1 / 2
        quantiles.append(np.interp(levels * (rows + 1), ranks, own[order]))
    return np.column_stack(quantiles)


def _cost_of_unseen_categories(
    predictor: Predictor, task: Regression, cells: Array, targets: Floats, outputs: Floats
) -> Floats:
    """Return how many times the errors grow without each column's categories."""
    encoder = predictor.encoder
    count = min(MOST_VALUES // (len(encoder.used) * encoder.encoding.features), _UNSEEN_ROWS)
    cells, targets, outputs = cells[:count], targets[:count], outputs[:count]
    usual = np.abs(task.gaps(targets, outputs)).sum(axis=0).clip(math.sqrt(_TINY))
    factors = np.ones((len(encoder.used), task.outputs))
    for place, column in enumerate(encoder.used):
        if count and getattr(column, "categories", None):
            unknown = cells.copy()
            unknown[:, place] = -1
            gaps = task.gaps(targets, predictor.outputs(unknown, 1))
            factors[place] = np.abs(gaps).sum(axis=0) / usual
    return factors.clip(1)


def _without_member_noise(held_out: Floats, trained: Floats) -> Floats:
    """Estimate the errors that the delivered model would have on new rows.

    A held-out error has the noise of one member in it. The model's error on a row that it trained
    on has none, but is too small. So their correlation is the share of the size that is not noise,
    and an even mix of the two keeps a sharp peak among the errors that the noise would blur.
    """
    product = (trained * held_out).sum(axis=0).clip(_TINY**2)
    trained_squares = np.square(trained).sum(axis=0).clip(_TINY**2)
    held_out_squares = np.square(held_out).sum(axis=0).clip(_TINY**2)
    share = (product / np.sqrt(trained_squares * held_out_squares)).clip(_LEAST_SHARE)
    mixed = held_out + product / trained_squares * trained
    size = share * np.abs(held_out).sum(axis=0)
    return np.asarray(mixed * size / np.abs(mixed).sum(axis=0).clip(_TINY**2))


def _learn_spreads(
    inputs: Singles, sizes: Floats, weights: Floats, halves: Rows
) -> tuple[Network, Floats]:
    """Train a network on each half of the rows to give the logarithms of the errors' sizes.

    Return the two as one network, and each row's spread by the half that it is not in.
    """
    [hidden] = SPREAD.hidden
    typical = np.average(sizes, axis=0, weights=weights).clip(_TINY)
    joined = Network([inputs.shape[1], 2 * hidden, sizes.shape[1]], SPREAD.activation, "identity")
    joined.parameters[:] = 0
    joined.biases[1][:] = np.log(typical)
    logs = np.zeros(sizes.shape)
    if np.bincount(halves, minlength=2).min() < _FEWEST_ROWS:
        return joined, typical * np.exp(logs)

    means = inputs.mean(axis=0)
    settings = replace(SPREAD, steps=math.ceil(SPREAD.steps * work_for(len(inputs))))
    parts = []
    for own in (halves == 0, halves == 1):
        centred = inputs[own]
        centred -= means
        parts.append(_Half(centred, sizes[own] / typical + _LEAST_SIZE, weights[own]))
    for half in (0, 1):
        other = parts[1 - half]
        network = _fit_spread(parts[half], other, settings, seed=half)
        logs[halves != half] = network.forward(other.inputs, 1)
        network = for_raw_inputs(network, means)
        neurons = slice(half * hidden, (half + 1) * hidden)
        joined.weights[0][neurons] = network.weights[0]
        joined.biases[0][neurons] = network.biases[0]
        joined.weights[1][:, neurons] = network.weights[1] / 2
        joined.biases[1][:] += network.biases[1] / 2
    return joined, typical * np.exp(logs)


def _fit_spread(own: _Half, other: _Half, settings: TrainingSettings, seed: int) -> Network:
    shape = [own.inputs.shape[1], *settings.hidden, own.sizes.shape[1]]
    network = Network(shape, settings.activation, "identity", seed)
    network.weights[1][:] /= settings.hidden[0]  # so that it starts near one spread for all
    network.fit(
        own.inputs,
        own.sizes,
        loss="log",
        sample_weight=own.weights,
        validation=other,
        check_every=math.ceil(settings.steps / settings.checks),
        threads=1,
        **settings.fit_arguments(*own.inputs.shape),
    )
    return network
