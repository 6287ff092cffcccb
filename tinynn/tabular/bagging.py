"""solver="adam": several networks, each validated on its own share of the rows, and averaged."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .. import history as statuses
from .._native import jobs
from ..network import Network
from ..progress import bar
from . import recipe
from .members import STAGES, Member, train_member
from .problem import Options, Problem, Solution
from .scores import squared_errors

Split = tuple[NDArray[np.intp], NDArray[np.intp]]  # rows to train on, rows to judge by

_FOLDS = 5
_BLEND_PRICE = 1.02  # averaging any two teams gains about this much, and doubles the model
_MOST_HELD_OUT = 10_000  # rows for one member; more would not judge it better


def solve(options: Options, problem: Problem) -> Solution:
    features, smooth = problem.features, problem.smooth
    rows = len(features)
    generator = np.random.default_rng(options.seed)
    splits = _splits(problem, options.networks or recipe.NETWORKS, generator)
    styles = recipe.styles(options, rows, int(smooth.sum()), len(smooth))
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    features -= mean  # centred inputs train faster; the biases take the shift back below

    done: list[int] = []
    calls = []
    threads = max(1, options.threads // (len(styles) * len(splits)))
    for style in styles:
        inputs = features if style.pieces or smooth.all() else features.compress(smooth, axis=1)
        for split in splits:
            seed = int(generator.integers(2**63))
            calls.append(
                partial(train_member, problem, inputs, style, *split, seed, threads, done.append)
            )
    with bar(STAGES * len(calls), "stage", options.progress) as show:
        # The slowest go first, so that the threads finish together.
        members = jobs.run_all(calls[::-1], options.threads, lambda: show(sum(done)))[::-1]
    teams = [members[start : start + len(splits)] for start in range(0, len(calls), len(splits))]

    judged = np.concatenate([judging for _, judging in splits])
    chosen, outputs = _choose(problem, teams, judged, blend=options.networks is None)
    smooth_only = not any(styles[team].pieces for team in chosen)
    networks = []
    for team in chosen:
        seen = np.ones_like(smooth) if styles[team].pieces else smooth
        spread = seen[smooth] if smooth_only else seen
        networks += [_uncentred(member.network, mean[seen], spread) for member in teams[team]]
    kept = [member for team in chosen for member in teams[team]]
    held_out = splits[0][0] is not splits[0][1]
    histories = [member.history for member in kept]
    reason = _stop_reason(kept, held_out)
    return Solution(networks, histories, reason, judged, outputs, held_out, smooth_only)


def _splits(problem: Problem, members: int, generator: np.random.Generator) -> list[Split]:
    """Folds with like mixes of targets. A class's only row is never held out."""
    targets, rows = problem.targets, len(problem.targets)
    everything = np.arange(rows)
    order = generator.permutation(rows)
    if problem.classes:
        order = order[np.bincount(targets)[targets[order]] > 1]
    if len(order) < recipe.FEWEST_ROWS_TO_HOLD_OUT:
        return [(everything, everything)] * members
    folds = max(min(members, len(order) // 2), _FOLDS, len(order) // _MOST_HELD_OUT)
    order = order[np.argsort(targets.reshape(rows, -1)[order, 0], kind="stable")]
    splits = []
    for member in range(members):
        # Starting in the middle keeps the extreme targets in a lone network's training rows.
        judging = order[(member + folds // 2) % folds :: folds]
        splits.append((np.delete(everything, judging), judging))
    return splits


def _choose(
    problem: Problem, teams: Sequence[Sequence[Member]], judged: NDArray[np.intp], blend: bool
) -> tuple[list[int], NDArray[np.float32]]:
    """The teams to keep, one or all, and their outputs on the held-out rows."""
    outputs = [np.concatenate([member.outputs for member in team]) for team in teams]
    candidates = [([team], output) for team, output in enumerate(outputs)]
    if blend and len(teams) > 1:
        candidates.append((list(range(len(teams))), np.mean(outputs, axis=0)))
    weights = None if problem.weights is None else problem.weights[judged]
    errors = [
        np.average(squared_errors(problem.targets[judged], output), weights=weights)
        for _, output in candidates
    ]
    if len(candidates) > len(teams):
        errors[-1] *= _BLEND_PRICE
    return candidates[int(np.argmin(errors))]


def _uncentred(network: Network, mean: NDArray[np.float32], seen: NDArray[np.bool_]) -> Network:
    """The same function of uncentred features, with weights of 0 for those that it never saw."""
    *hidden, output = network.activations
    result = Network([len(seen), *network.sizes[1:]], hidden, output, network.seed)
    first = np.zeros_like(result.weights[0])
    first[:, seen] = network.weights[0]
    shift = (network.weights[0] * mean.astype(np.float64)).sum(axis=1)
    result.weights = [first, *network.weights[1:]]
    result.biases = [network.biases[0] - shift, *network.biases[1:]]
    return result


def _stop_reason(members: Sequence[Member], held_out: bool) -> str:
    histories = [member.history for member in members]
    steps = max(history.steps for history in histories)
    if not held_out:
        return f"Too few rows to hold any out, so training used them all for {steps:,} steps."
    best = int(np.median([history.best or 0 for history in histories]))
    if 2 * sum(history.status == statuses.IMPROVING for history in histories) > len(histories):
        return f"The {steps:,} steps ran out with the validation loss still falling; more may help."
    about = "about " if len(histories) > 1 else ""
    return f"The validation loss stopped falling at {about}step {best:,}; those weights were kept."
