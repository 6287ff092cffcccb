"""Trains one member of an ensemble, keeping the weights that do best on its held-out rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ... import history as statuses
from ...history import History
from ...network import Network
from ..defaults import BETAS, Style
from ..problem import Problem

STAGES = 16  # checks of the validation loss
_PATIENCE = 8  # checks
_L1_STEPS = 1000  # the L1 penalty of so many steps is spread over a run of any length
_MOST_L1 = 2  # times the sparsity; more would wipe out the first layer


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
    """`advance` is told of the stages done."""
    targets, weights = problem.targets, problem.weights
    outputs, output = problem.task.last_layer
    network = Network([features.shape[1], *style.hidden, outputs], style.activation, output, seed)
    judged = features[judging]
    history = network.fit(
        features,
        targets,
        batch_size=style.batch_size,
        rate=style.rate,
        loss=problem.task.loss,
        threads=threads,
        schedule="cosine",
        betas=BETAS,
        weight_decay=style.weight_decay,
        l1=style.sparsity * min(_MOST_L1, _L1_STEPS / style.steps),
        sample_weight=weights,
        validation=(judged, targets[judging], None if weights is None else weights[judging]),
        patience=_PATIENCE,
        steps=style.steps,
        check_every=math.ceil(style.steps / STAGES),
        rows=training,
        progress=False,
        warn=False,
    )
    advance(STAGES)
    if history.status != statuses.STOPPED_EARLY:  # the training loss would nearly always be falling
        last_quarter = history.validation_loss[-1 - STAGES // 4 :]
        falling = last_quarter[-1] <= 0.95 * last_quarter[0] - 1e-3
        history.status = statuses.IMPROVING if falling else statuses.CONVERGED
    if judging is training:
        history.validation_loss = history.best = None
    return Member(network, history, network.forward(judged, threads))
