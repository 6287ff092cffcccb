"""Trains one member of an ensemble, keeping the weights that do best on its held-out rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ... import history as statuses
from ..._native import network as native
from ..._native.arrays import Trace
from ...history import History
from ...network import Network
from ...training import diagnosis
from ...training.loop import Plan
from ...training.losses import examples
from ..defaults import BETAS, Style
from ..problem import Problem

STAGES = 16
_PATIENCE = 6  # stages
_CLEARLY_WORSE = 1.05
_LAST_RATE = 0.1  # of the peak; the average of the weights does the rest of the settling
_MOST_PULLS = 100  # updates' worth of L1 penalty in one stage; more would wipe the layer
_AVERAGING = 0.5  # the newest stage's share in the running average of the weights


@dataclass(frozen=True)
class Member:
    network: Network
    history: History
    outputs: NDArray[np.float32]  # on the rows that it was judged by


def outputs_of(team: Sequence[Member]) -> NDArray[np.float32]:
    """Each member's outputs on its own held-out rows, one member after another."""
    return np.concatenate([member.outputs for member in team])


def train_member(
    problem: Problem,
    features: NDArray[np.float32],
    style: Style,
    training: NDArray[np.intp],
    judging: NDArray[np.intp],
    seed: int,
    threads: int,
    advance: Callable[[int], None],
) -> Member:
    """Train in stages of falling rate, and judge the running average of the weights after each.

    `advance` is told of each stage done or skipped.
    """
    targets, weights = problem.targets, problem.weights
    outputs, output = problem.task.last_layer
    sizes = [features.shape[1], *style.hidden, outputs]
    network, average = (Network(sizes, style.activation, output, seed) for _ in range(2))
    # The stages are short, so what `Network.fit` would check and set up for each is done once.
    learned, judged = (
        examples(network._native, features, targets, problem.task.loss, weights, rows, False)
        for rows in (training, judging)
    )
    batch_size = min(style.batch_size, len(training))
    plan = Plan(
        problem.task.loss, "backprop", 1.0, style.rate, 1, batch_size, threads, optimizer="adam"
    )
    plan.beta1, plan.beta2 = BETAS
    plan.weight_decay, plan.shuffle, plan.seed = style.weight_decay, True, seed
    state = native.NativeState(len(network.parameters), plan.optimizer, 0)
    first_layer = network.weights[0].T

    stages = min(STAGES, style.steps)
    ends = [style.steps * (stage + 1) // stages for stage in range(stages)]
    losses: list[float] = []
    checks: list[float] = []
    best, kept = 0, average.parameters.copy()
    for stage, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        plan.rate = style.rate * _schedule(stage, stages)
        plan.steps = plan.check_every = end - start
        trace = Trace(1, 2)
        status, _ = network._native.train(learned, None, vars(plan), state, trace, lambda _: None)
        share = _AVERAGING if stage > 1 else 1.0
        average.parameters[:] += share * (network.parameters - average.parameters)
        checks.append(average._native.evaluate(judged, problem.task.loss, None, 0, threads)[1])
        if status != native.OK or math.isnan(checks[-1]):
            raise diagnosis.divergence_error(end, style.rate, "had overflowed")
        losses.append(float(trace.entries[0, 0]))
        if checks[-1] <= checks[best]:
            best, kept = stage, average.parameters.copy()
        advance(1)
        if stage - best >= _PATIENCE and min(checks[-2:]) > _CLEARLY_WORSE * checks[best]:
            break
        # The L1 penalty's pull over a whole stage, at once. It silences columns that do not help.
        pull = style.sparsity * plan.rate * min(end - start, _MOST_PULLS)
        first_layer -= first_layer.clip(-pull, pull)
    advance(STAGES - len(losses))

    average.parameters = kept
    record = _history(losses, checks, ends, best, held_out=judging is not training)
    return Member(average, record, average.forward(features[judging], threads))


def _schedule(stage: int, stages: int) -> float:
    """Half the rate to warm up, then half a cosine wave down."""
    wave = (1 + math.cos(math.pi * stage / stages)) / 2
    return _LAST_RATE + (1 - _LAST_RATE) * wave if stage else 0.5


def _history(
    losses: list[float], checks: list[float], ends: list[int], best: int, held_out: bool
) -> History:
    history = History(np.array(losses), np.array(ends[: len(losses)]), "step")
    history.steps = ends[len(losses) - 1]
    if held_out:
        history.validation_loss, history.best = np.array(checks), ends[best]
    if len(losses) < len(ends):
        history.status = statuses.STOPPED_EARLY
    elif best < len(ends) - 1 or (best and checks[best] > 0.99 * checks[best - 1] - 1e-3):
        history.status = statuses.CONVERGED
    return history
