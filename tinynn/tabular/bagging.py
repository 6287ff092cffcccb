"""solver="adam": several networks, each validated on its own share of the rows, and averaged."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .. import history as statuses
from .._native import jobs
from ..network import Network
from ..progress import bar
from . import recipe
from .members import STAGES, Member, outputs_of, train_member
from .problem import Options, Problem, Solution
from .pruning import Pruner, rebuilt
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
    views = [np.ones_like(smooth) if style.pieces else smooth for style in styles]
    tables = [features if view.all() else features.compress(view, axis=1) for view in views]
    for style, inputs in zip(styles, tables, strict=True):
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
    held_out = splits[0][0] is not splits[0][1]
    error_of = partial(_error, problem, judged)
    chosen = _choose(teams, error_of, blend=options.networks is None)
    # Taken before pruning, which consults the held-out rows and so would flatter the score.
    outputs = np.mean([outputs_of(teams[team]) for team in chosen], axis=0)
    used = ~problem.spare
    for team in chosen:
        if recipe.prunes(options, rows):
            pruner = Pruner(teams[team], tables[team], [judging for _, judging in splits], error_of)
            used[views[team]] |= pruner.cut_inputs(problem.spare[views[team]])
            pruner.cut_neurons()
            teams[team] = pruner.team
        else:
            used |= views[team]
    networks = [
        _uncentred(member.network, mean, views[team], used)
        for team in chosen
        for member in teams[team]
    ]
    kept = [member for team in chosen for member in teams[team]]
    histories = [member.history for member in kept]
    reason = _stop_reason(kept, held_out)
    return Solution(networks, histories, reason, judged, outputs, held_out, used)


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


def _error(problem: Problem, rows: NDArray[np.intp], outputs: NDArray[np.float32]) -> float:
    weights = None if problem.weights is None else problem.weights[rows]
    return float(np.average(squared_errors(problem.targets[rows], outputs), weights=weights))


def _choose(
    teams: Sequence[Sequence[Member]], error_of: Callable[[NDArray[np.float32]], float], blend: bool
) -> list[int]:
    """The teams to keep: the best on the held-out rows, or all."""
    outputs = list(map(outputs_of, teams))
    errors = list(map(error_of, outputs))
    if blend and _BLEND_PRICE * error_of(np.mean(outputs, axis=0)) < min(errors):
        return list(range(len(teams)))
    return [int(np.argmin(errors))]


def _uncentred(
    network: Network, mean: NDArray[np.float32], seen: NDArray[np.bool_], used: NDArray[np.bool_]
) -> Network:
    """The same function of the uncentred features in use, with weights of 0 for any not seen."""
    first = np.zeros((network.sizes[1], len(seen)), np.float32)
    first[:, seen] = network.weights[0]
    shift = (network.weights[0] * mean[seen].astype(np.float64)).sum(axis=1)
    weights = [first[:, used], *network.weights[1:]]
    return rebuilt(network, weights, [network.biases[0] - shift, *network.biases[1:]])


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
