"""Trains one small network, the student, to give the outputs of an ensemble, its teachers."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...network import Ensemble, Network
from ..defaults import BETAS, Style
from ..problem import Problem, Solution
from ..rewiring import reach, widen, with_first_layer
from .augmentation import Augmenter, Examples, explained_share
from .curves import Curves
from .fidelity import Fidelity

_MOST_ROWS = 30_000  # to make up rows from
_CURVE_ROWS, _BUSY_ROWS = 4000, 500  # to find the curves on; to rank the neurons on
_FEW_INPUTS = 200
_MOST_VALUES = 2**23  # in the rows that it learns from, unless the table has more
_FEWEST_TEST_ROWS, _MOST_TEST_ROWS = 1000, 5000
_LAST_CHANCE = 3  # times the shortfall allowed, for a student that can grow no more
_LEAST_GAIN, _BEST_GAIN = 1.25, 5  # by which one round should, and may, divide the shortfall
_FIRST_DEVIATION, _LAST_GAIN = 0.5, 0.4  # at the start: of the first sums; on the last weights


def distil(
    problem: Problem,
    ensemble: Solution,
    rounds: Sequence[Style],
    generator: np.random.Generator,
    threads: int,
    advance: Callable[[], None],
) -> Solution:
    """A student that grows until it matches the ensemble on new rows, or else the ensemble."""
    teachers, used, count = ensemble.networks, ensemble.used, len(problem.split.learning)
    # Examples made up from so few would be too like them to teach a student, or to test it.
    if (used & problem.smooth).sum() > max(count / 2, _FEW_INPUTS):
        return ensemble
    part = problem.sample(_MOST_ROWS, used, generator)
    sample = part.features[:_CURVE_ROWS]
    importance = np.concatenate([reach(teacher) for teacher in teachers])
    first = np.concatenate([teacher.weights[0] for teacher in teachers])
    curves = Curves(sample, part.smooth, part.columns, np.sqrt(importance)[:, None] * first)
    biases = np.concatenate([teacher.biases[0] for teacher in teachers])
    weights, biases = _busiest(first, biases, importance, sample, rounds[-1].hidden[0])
    weights = curves.for_inputs(weights)

    explained = explained_share(problem, ensemble.held_out)
    teacher = partial(Ensemble(teachers).forward, threads=threads)
    augmenter = Augmenter(part, teacher, explained, generator)
    test_rows = min(max(count // 4, _FEWEST_TEST_ROWS), _MOST_TEST_ROWS)
    fidelity = Fidelity(problem, ensemble, augmenter.made_up(test_rows), curves.inputs)
    student, shortfall = None, math.inf
    for number, style in enumerate(rounds, 1):
        sizes = [weights.shape[1], *style.hidden, problem.task.outputs]
        seed = int(generator.integers(2**63))
        grown = Network(sizes, style.activation, teachers[0].activations[-1], seed)
        grown.weights[0][:], grown.biases[0][:] = weights[: sizes[1]], biases[: sizes[1]]
        grown.weights[-1][:] *= _LAST_GAIN
        if student:
            widen(student, grown)
        student = grown
        room = max(_MOST_VALUES // (sizes[0] + sizes[-1]), len(part.targets))
        seen = style.steps * style.batch_size
        rows = augmenter.training_rows(seen, room, curves.inputs)
        _train(student, style, problem.task.loss, rows, threads)
        advance()

        before, shortfall = shortfall, fidelity.shortfall(student)
        rounds_left = len(rounds) - number
        if shortfall <= (1 if rounds_left else _LAST_CHANCE):
            return _finished(ensemble, student, curves)
        if shortfall > _LAST_CHANCE * _BEST_GAIN**rounds_left:
            break
        if shortfall * _LEAST_GAIN > before:  # it is overfitting the true targets
            augmenter.truth = 0
    return ensemble


def _busiest(
    weights: NDArray[Any],
    biases: NDArray[Any],
    importance: NDArray[Any],
    sample: NDArray[np.float32],
    count: int,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The weights and biases of the teachers' first neurons that do most, scaled alike."""
    sums = sample[:_BUSY_ROWS] @ weights.T + biases
    activity = np.maximum(sums, 0).var(axis=0)  # as for ReLU; near enough for the others
    best = np.argsort(-importance * activity, kind="stable")[:count]
    gains = _FIRST_DEVIATION / (sums[:, best].std(axis=0) + 1e-3)
    return weights[best] * gains[:, None], biases[best] * gains


def _finished(ensemble: Solution, student: Network, curves: Curves) -> Solution:
    """The student in terms of all the problem's features, of which `curves` knows some."""
    among, (places, own_sums) = ensemble.used, curves.sums()
    used, sums = among.copy(), np.zeros((len(places), len(among)))
    used[among], sums[:, among] = curves.used, own_sums
    network = with_first_layer(student, curves.for_encoder(student.weights[0]))
    by_feature = dict(zip(np.flatnonzero(among)[places], sums, strict=True))
    return replace(ensemble, networks=[network], used=used, curves=by_feature)


def _train(student: Network, style: Style, loss: str, rows: Examples, threads: int) -> None:
    student.fit(
        rows.inputs,
        rows.targets,
        batch_size=style.batch_size,
        rate=style.rate,
        loss=loss,
        threads=threads,
        schedule="cosine",
        betas=BETAS,
        weight_decay=style.weight_decay,
        sample_weight=rows.weights,
        steps=style.steps,
        check_every=style.steps,
        progress=False,
        warn=False,
    )
