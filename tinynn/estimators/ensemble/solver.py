"""The stages of solver="adam": train teams of networks, choose among them, prune and distil."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import history as statuses
from ..._native import jobs
from ...history import History
from ...network import Network
from ...training import blas
from ...training.progress import bar
from .. import defaults
from ..distill.student import distil
from ..options import Options
from ..problem import HeldOut, Problem, Solution
from ..rewiring import with_first_layer
from ..splits.split import Fold, Rows
from .members import STAGES, Member, outputs_of, train_member
from .pruning import prune_inputs


class Team(NamedTuple):
    """Networks of one style, one for each fold."""

    members: list[Member]
    seen: NDArray[np.bool_]  # the features that they take


def solve(options: Options, problem: Problem) -> Solution:
    split, smooth, outputs = problem.split, problem.smooth, problem.task.outputs
    generator, rows = np.random.default_rng(options.seed), len(split.learning)
    folds = split.folds(options.networks or defaults.NETWORKS)
    judged, holds_out = np.concatenate([fold.judging for fold in folds]), split.holds_out
    styles = defaults.styles(options, rows, int(smooth.sum()), len(smooth), outputs)
    rounds = defaults.rounds(options, styles[0], rows, outputs) if holds_out else []

    done: list[int] = []
    stages = STAGES * (len(styles) * len(folds) + len(rounds))
    # With more threads BLAS could round differently, and a student would magnify that.
    with bar(stages, "stage", options.progress) as show, blas.limited():
        run_all = partial(jobs.run_all, threads=options.threads, on_wait=lambda: show(sum(done)))
        teams = _train(problem, styles, folds, generator, options.threads, run_all, done.append)
        teams = _choose(problem, teams, judged, blend=options.networks is None)
        # Taken before pruning, which consults the held-out rows and so would flatter the score.
        held_out = HeldOut(judged, np.mean([outputs_of(team.members) for team in teams], axis=0))
        histories = [member.history for team in teams for member in team.members]
        networks, used = _merge(problem, teams, folds, defaults.prunes(options, rows))
        solution = Solution(networks, histories, _stop_reason(histories, holds_out), held_out, used)
        if rounds:
            advance = partial(done.append, STAGES)
            teach = partial(distil, problem, solution, rounds, generator, options.threads, advance)
            [solution] = run_all([teach])
    return solution


def _train(
    problem: Problem,
    styles: Sequence[defaults.Style],
    folds: Sequence[Fold],
    generator: np.random.Generator,
    threads: int,
    run_all: Callable[[Sequence[Callable[[], Member]]], list[Member]],
    advance: Callable[[int], None],
) -> list[Team]:
    """A team for each style."""
    features, each = problem.features, max(1, threads // (len(styles) * len(folds)))
    seen, calls = [problem.smooth | style.pieces for style in styles], []
    for style, own in zip(styles, seen, strict=True):
        inputs = features if own.all() else features.compress(own, axis=1)
        for fold in folds:
            seed = int(generator.integers(2**63))
            calls.append(partial(train_member, problem, inputs, style, *fold, seed, each, advance))
    members = run_all(calls[::-1])  # the slowest first, so that the threads finish together
    return [Team([members.pop() for _ in folds], own) for own in seen]


def _choose(problem: Problem, teams: list[Team], judged: Rows, blend: bool) -> list[Team]:
    """The teams to keep: the best on the held-out rows, or all."""
    outputs = [outputs_of(team.members) for team in teams]
    errors = [problem.error(judged, each) for each in outputs]
    if blend and problem.error(judged, np.mean(outputs, axis=0)) < min(errors):
        return teams
    return [teams[np.argmin(errors)]]


def _merge(
    problem: Problem, teams: Sequence[Team], folds: Sequence[Fold], prune: bool
) -> tuple[list[Network], NDArray[np.bool_]]:
    """All the members as functions of the same features, and those features."""
    judging = [fold.judging for fold in folds]
    pruned = [prune_inputs(problem, *team, judging) if prune else team for team in teams]
    used = np.logical_or.reduce([~problem.spare, *(kept for _, kept in pruned)])
    networks = []
    for team, (members, _) in zip(teams, pruned, strict=True):
        for member in members:
            first = np.zeros((member.network.sizes[1], len(used)), np.float32)
            first[:, team.seen] = member.network.weights[0]
            networks.append(with_first_layer(member.network, first[:, used]))
    return networks, used


def _stop_reason(histories: Sequence[History], held_out: bool) -> str:
    steps = max(history.steps for history in histories)
    if not held_out:
        return f"Too few rows to hold any out, so training used them all for {steps:,} steps."
    best = int(np.median([history.best or 0 for history in histories]))
    if 2 * sum(history.status == statuses.IMPROVING for history in histories) > len(histories):
        return f"The {steps:,} steps ran out with the validation loss still falling; more may help."
    about = "about " if len(histories) > 1 else ""
    return f"The validation loss stopped falling at {about}step {best:,}; those weights were kept."
