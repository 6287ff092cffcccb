"""solver="adam": several networks, each validated on its own share of the rows, then made small."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .. import history as statuses
from .._native import jobs
from ..history import History
from ..network import Network
from ..training import blas
from ..training.progress import bar
from . import defaults
from .distill.student import distil
from .members import STAGES, Member, outputs_of, train_member
from .problem import Options, Problem, Solution
from .pruning import Pruner
from .rewiring import with_first_layer
from .scores import squared_errors

Split = tuple[NDArray[np.intp], NDArray[np.intp]]  # rows to train on, rows to judge by

_NEARLY_CENTRED = 0.05
_FOLDS = 5
_MOST_HELD_OUT = 10_000  # rows for one member; more would not judge it better


@dataclass
class _Team:
    members: list[Member]
    seen: NDArray[np.bool_]  # the features that they take
    inputs: NDArray[np.float32]  # those features of every row


def solve(options: Options, problem: Problem) -> Solution:
    features, smooth, rows = problem.features, problem.smooth, len(problem.features)
    generator = np.random.default_rng(options.seed)
    splits = _splits(problem, options.networks or defaults.NETWORKS, generator)
    judging = [split[1] for split in splits]
    judged, held_out = np.concatenate(judging), splits[0][0] is not splits[0][1]
    error_of = partial(_error, problem, judged)
    styles = defaults.styles(options, rows, int(smooth.sum()), len(smooth), problem.outputs)
    rounds = defaults.rounds(options, styles[0], rows, problem.outputs) if held_out else []
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    mean[np.abs(mean) < _NEARLY_CENTRED] = 0  # a rare category keeps its zeros, which are skipped
    features -= mean  # centred inputs train faster; the biases take the shift back below

    def pruner(team: _Team) -> Pruner:
        return Pruner(team.members, team.inputs, judging, error_of)

    done: list[int] = []
    stages = STAGES * (len(styles) * len(splits) + len(rounds))
    # With more threads BLAS could round differently, and a student would magnify that.
    with bar(stages, "stage", options.progress) as show, blas.limited():
        run_all = partial(jobs.run_all, threads=options.threads, on_wait=lambda: show(sum(done)))
        teams = _train(problem, styles, splits, generator, options.threads, run_all, done.append)
        teams = _choose(teams, error_of, blend=options.networks is None)
        # Taken before pruning, which consults the held-out rows and so would flatter the score.
        outputs = np.mean([outputs_of(team.members) for team in teams], axis=0)

        prunes, used = defaults.prunes(options, rows), ~problem.spare
        for team in teams:
            kept = np.ones(team.inputs.shape[1], bool)
            if prunes:
                team.members, kept = pruner(team).cut_inputs(problem.spare[team.seen])
            used[team.seen] |= kept
        student = None
        if rounds:
            task = (problem, used, _networks(teams, used), judged, outputs, rounds)
            teach = partial(distil, *task, generator, options.threads, lambda: done.append(STAGES))
            [student] = run_all([teach])

    curves: dict[int, NDArray[np.float64]] = {}
    if student:
        networks, used, curves = [student.network], student.used, student.curves
        mean[list(curves)] = [weights @ mean for weights in curves.values()]
    else:
        for team in teams if prunes else ():
            team.members = pruner(team).cut_neurons()
        networks = _networks(teams, used)
    for network in networks:
        network.biases[0][:] -= network.weights[0] @ mean[used].astype(np.float64)
    histories = [member.history for team in teams for member in team.members]
    reason = _stop_reason(histories, held_out)
    return Solution(networks, histories, reason, judged, outputs, held_out, used, curves)


def _train(
    problem: Problem,
    styles: Sequence[defaults.Style],
    splits: Sequence[Split],
    generator: np.random.Generator,
    threads: int,
    run_all: Callable[[Sequence[Callable[[], Member]]], list[Member]],
    advance: Callable[[int], None],
) -> list[_Team]:
    """A team for each style, with a member for each split."""
    features, each = problem.features, max(1, threads // (len(styles) * len(splits)))
    teams, calls = [], []
    for style in styles:
        seen = problem.smooth | style.pieces
        inputs = features if seen.all() else features.compress(seen, axis=1)
        teams.append(_Team([], seen, inputs))
        for split in splits:
            seed = int(generator.integers(2**63))
            calls.append(partial(train_member, problem, inputs, style, *split, seed, each, advance))
    members = run_all(calls[::-1])  # the slowest first, so that the threads finish together
    for team in teams:
        team.members = [members.pop() for _ in splits]
    return teams


def _splits(problem: Problem, members: int, generator: np.random.Generator) -> list[Split]:
    """Folds with like mixes of targets. A class's only row is never held out."""
    targets, rows = problem.targets, len(problem.targets)
    everything = np.arange(rows)
    order = generator.permutation(rows)
    if problem.classes:
        order = order[np.bincount(targets)[targets[order]] > 1]
    if len(order) < defaults.FEWEST_ROWS_TO_HOLD_OUT:
        return [(everything, everything)] * members
    folds = max(min(members, len(order) // 2), _FOLDS, len(order) // _MOST_HELD_OUT)
    order = order[np.argsort(targets.reshape(rows, -1)[order, 0], kind="stable")]
    splits = []
    for member in range(members):
        # Starting in the middle keeps the extreme targets in a lone network's training rows.
        judging = order[(member + folds // 2) % folds :: folds]
        splits.append((np.delete(everything, judging), judging))
    return splits


def _error(problem: Problem, rows: NDArray[np.intp], outputs: NDArray[np.float32]) -> float:
    weights = problem.weights_of(rows)
    return float(np.average(squared_errors(problem.targets[rows], outputs), weights=weights))


def _choose(
    teams: list[_Team], error_of: Callable[[NDArray[np.float32]], float], blend: bool
) -> list[_Team]:
    """The teams to keep: the best on the held-out rows, or all."""
    outputs = [outputs_of(team.members) for team in teams]
    errors = list(map(error_of, outputs))
    if blend and error_of(np.mean(outputs, axis=0)) < min(errors):
        return teams
    return [teams[np.argmin(errors)]]


def _networks(teams: Sequence[_Team], used: NDArray[np.bool_]) -> list[Network]:
    """The members as functions of the features in use, with weights of 0 for any not seen."""
    networks = []
    for team in teams:
        for member in team.members:
            first = np.zeros((member.network.sizes[1], len(used)), np.float32)
            first[:, team.seen] = member.network.weights[0]
            networks.append(with_first_layer(member.network, first[:, used]))
    return networks


def _stop_reason(histories: Sequence[History], held_out: bool) -> str:
    steps = max(history.steps for history in histories)
    if not held_out:
        return f"Too few rows to hold any out, so training used them all for {steps:,} steps."
    best = int(np.median([history.best or 0 for history in histories]))
    if 2 * sum(history.status == statuses.IMPROVING for history in histories) > len(histories):
        return f"The {steps:,} steps ran out with the validation loss still falling; more may help."
    about = "about " if len(histories) > 1 else ""
    return f"The validation loss stopped falling at {about}step {best:,}; those weights were kept."
