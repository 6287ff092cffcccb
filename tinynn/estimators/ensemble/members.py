"""Trains one member of an ensemble, keeping the weights that do best on its held-out rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ... import history as statuses
from ...arrays import Mask, Rows, Singles
from ...history import History
from ...network import Network
from ..problem import Curve, Problem
from ..rewiring import reach
from ..splits.split import Fold
from .styles import Style

_CHECKS, _PATIENCE = 24, 12  # of the validation loss
_MOST_VALUES = 2**24  # in a member's copy of its training rows
_MANY_FEATURES, _FEWEST_FEATURES = 300, 10
_AS_WELL = 1.1  # times the least error
_CONSTANT = 1e-3  # the range of outputs that are probabilities, or scaled targets
_MOST_L1 = 0.3  # more would wipe out the first layer


@dataclass(frozen=True)
class Member:
    network: Network  # of the features that it sees, and then its ramps
    seen: Mask
    ramps: Sequence[Curve]
    history: History
    judged: Rows  # held out from it
    outputs: Singles  # on those


def train_member(
    problem: Problem, style: Style, fold: Fold, ramps: Sequence[Curve], seed: int, threads: int
) -> Member:
    """Among very many features, it gets the fewest with which a brief trial does about as well."""
    seen = problem.smooth | bool(style.trees)
    if seen.sum() > _MANY_FEATURES and fold.judging is not fold.training:
        brief, least = replace(style, steps=math.ceil(style.steps / 4)), math.inf
        variances, fewer = problem.features[:: len(problem.features) // 2000 + 1].var(axis=0), seen
        while (count := int(fewer.sum())) >= _FEWEST_FEATURES:
            trial = _trained(problem, brief, fold, fewer, ramps, seed, threads)
            error = problem.error(fold.judging, trial.outputs)
            seen, least = fewer if error <= _AS_WELL * least else seen, min(error, least)
            shares = reach(trial.network) @ trial.network.weights[0][:, :count] ** 2
            strongest = np.argsort(-shares * variances[fewer], kind="stable")[: count // 3]
            fewer = np.isin(np.arange(len(seen)), np.flatnonzero(fewer)[strongest])
    member = _trained(problem, style, fold, seen, ramps, seed, threads)
    if np.ptp(member.outputs, axis=0).max() > _CONSTANT or len(fold.judging) < 2:
        return member
    # A narrow ReLU layer can die whole at a high rate, and the network is then a constant.
    slower = replace(style, rate=style.rate / 4)
    return _trained(problem, slower, fold, seen, ramps, seed + 1, threads)


def _trained(
    problem: Problem,
    style: Style,
    fold: Fold,
    seen: Mask,
    ramps: Sequence[Curve],
    seed: int,
    threads: int,
) -> Member:
    training, judging = fold
    width, weights = int(seen.sum()) + len(ramps), problem.weights[training]
    if len(training) * width > _MOST_VALUES:
        generator = np.random.default_rng(seed)
        training, weights = problem.draw(training, _MOST_VALUES // width, generator)
    inputs, judged = np.split(
        problem.inputs(np.r_[training, judging], seen, ramps), [len(training)]
    )
    means = inputs[:: len(inputs) // 1000 + 1].mean(axis=0) * (np.arange(width) >= seen.sum())
    inputs -= means
    judged -= means

    outputs, output = problem.task.last_layer
    network = Network([width, *style.hidden, outputs], style.activation, output, seed)
    # Over all the rows, chance gives a useless input's weights this share of a batch's slope.
    chance = math.sqrt(min(style.batch_size / len(training), 1))
    validation = (judged, problem.targets[judging], problem.weights[judging])
    history = network.fit(
        inputs,
        problem.targets[training],
        loss=problem.task.loss,
        threads=threads,
        l1=min(style.sparsity * chance, _MOST_L1),
        sample_weight=weights,
        validation=validation,
        patience=_PATIENCE,
        check_every=math.ceil(style.steps / _CHECKS),
        **style.settings(),
    )
    # The status follows the validation loss, as the training loss would nearly always be falling.
    if history.status != statuses.STOPPED_EARLY:
        last_quarter = history.validation_loss[-1 - _CHECKS // 4 :]
        falling = last_quarter[-1] <= 0.95 * last_quarter[0] - 1e-3
        history.status = statuses.IMPROVING if falling else statuses.CONVERGED
    if fold.judging is fold.training:
        history.validation_loss = history.best = None
    held_out = network.forward(judged, threads)
    network.biases[0][:] -= network.weights[0] @ means
    return Member(network, seen, ramps, history, judging, held_out)
