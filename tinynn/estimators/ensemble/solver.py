"""The stages of solver="adam": try ever finer networks, average the best, prune and distil."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ... import history as statuses
from ..._native import jobs
from ...arrays import Array, Floats
from ...history import History
from ...training import blas
from ...training.progress import bar
from ..distill.augmentation import explained_share
from ..distill.student import distil
from ..options import Options
from ..problem import HeldOut, Problem, Solution
from ..splits.split import Fold
from .curves import merge, unmerged
from .knots import knots_for
from .members import Member, train_member
from .pruning import pruned
from .styles import FEW_ROWS, member_styles, student_styles, team_size

_TRIAL_ROWS, _TRIAL_SHARE = 1000, 0.35  # held out, either of which is enough to try a style on
_LOSING_DEVIATIONS, _LOSING_SHARE = 1.5, 0.03  # a style loses if its excess error is past both
_ALIKE = 0.03  # of the error: two styles that differ by less gain nothing from being averaged
_THOROUGH = 3  # the effort from which every style is tried
_SAMPLE_ROWS, _PRUNING_ROWS = 4000, 1500

Teams = dict[int, list[Member]]  # for each style's number, a member for each of the first folds


def solve(options: Options, problem: Problem, ramps: bool = True) -> Solution:
    """Without `ramps` only the coarsest style is tried."""
    split, generator = problem.split, np.random.default_rng(options.seed)
    sizes = (len(split.learning), int(problem.smooth.sum()), problem.task.outputs)
    folds = split.folds(team_size(options))
    styles = member_styles(options, *sizes, ramps and split.holds_out)
    students = student_styles(options, *sizes) if split.holds_out else []

    seeds = generator.integers(2**63, size=(len(styles), len(folds))).tolist()
    knots = knots_for(problem, folds, seeds[0], generator) if styles[-1].trees else []
    done: list[None] = []
    advance, most = partial(done.append, None), len(styles) * len(folds) + len(students)

    def train(number: int, fold: int, threads: int) -> Member:
        style, seed = styles[number], seeds[number][fold]
        added = knots[fold].ramps(style.trees) if style.trees else []
        member = train_member(problem, style, folds[fold], added, seed, threads)
        advance()
        return member

    def grown(teams: Teams, size: int) -> Teams:
        """The finest start first, since they take longest."""
        wanted = [(n, fold) for n in sorted(teams)[::-1] for fold in range(len(teams[n]), size)]
        threads = max(1, options.threads // max(len(wanted), 1))
        new = dict(zip(wanted, run_all([partial(train, *w, threads) for w in wanted]), strict=True))
        return {
            n: old + [new[n, fold] for fold in range(len(old), size)] for n, old in teams.items()
        }

    # With more threads BLAS could round differently, and a student would magnify that.
    with bar(most, "network", options.progress) as show, blas.limited():
        run_all = partial(jobs.run_all, threads=options.threads, on_wait=lambda: show(len(done)))
        teams = _best_teams(options, problem, len(styles), folds, grown)
        members, held_out = [member for team in teams for member in team], _held_out(teams)
        histories = [member.history for member in members]

        rows, _ = problem.draw(split.learning, _SAMPLE_ROWS, generator)
        networks, curves = merge(problem, members, rows, 1 - explained_share(problem, held_out))
        used = np.ones(problem.features.shape[1], bool)
        reason = _stop_reason(histories, split.holds_out)
        solution = Solution(networks, histories, reason, held_out, used, curves)
        if curves or options.hidden is None:
            solution = pruned(problem, solution, rows[:_PRUNING_ROWS])
        if students:
            teach = partial(
                distil, problem, solution, students, generator, options.threads, advance
            )
            [solution] = run_all([teach])
        return unmerged(solution)


def _best_teams(
    options: Options, problem: Problem, styles: int, folds: list[Fold], grown: Callable[..., Teams]
) -> list[list[Member]]:
    """The whole teams to average. A finer style is tried only if the one before it did best."""
    rows, thorough = len(problem.split.learning), options.effort >= _THOROUGH
    enough = math.ceil(min(_TRIAL_ROWS, _TRIAL_SHARE * rows) / len(folds[0].judging))
    teams: Teams = {0: []}
    for finer in range(1, styles):
        if next(iter(teams)) != finer - 1 and not thorough:
            break
        teams = _worth_averaging(problem, grown(teams | {finer: []}, min(enough, len(folds))))
    if rows < FEW_ROWS and next(iter(teams)) == 0 and not thorough:
        teams = {0: teams[0]}  # so few rows seldom repay a finer team beside the coarse one
    teams = _worth_averaging(problem, grown(teams, len(folds)))
    return list(teams.values())[: 1 if options.networks else None]


def _worth_averaging(problem: Problem, teams: Teams) -> Teams:
    """Those that do not clearly lose, nor predict much as a coarser one does. The best is first."""
    task, rows = problem.task, _held_out([*teams.values()]).rows
    outputs = {number: _held_out([team]).outputs for number, team in teams.items()}

    def errors_from(targets: Array) -> dict[int, Floats]:
        return {n: problem.weights[rows] * task.errors(targets, outputs[n]) for n in teams}

    errors = errors_from(problem.targets[rows])
    least = min(errors.values(), key=np.sum)

    def close(number: int) -> bool:
        excess = errors[number] - least
        doubt = np.linalg.norm(np.bincount(problem.split.units[rows], excess - excess.mean()))
        return bool(excess.sum() <= max(_LOSING_DEVIATIONS * doubt, _LOSING_SHARE * least.sum()))

    coarsest, *finer = filter(close, sorted(teams))
    gaps = errors_from(task.expected(outputs[coarsest]))
    kept = [coarsest, *(number for number in finer if gaps[number].sum() > _ALIKE * least.sum())]
    return {number: teams[number] for number in sorted(kept, key=lambda n: errors[n].sum())}


def _held_out(teams: list[list[Member]]) -> HeldOut:
    """Of the teams' mean."""
    outputs = [np.concatenate([member.outputs for member in team]) for team in teams]
    return HeldOut(np.concatenate([member.judged for member in teams[0]]), np.mean(outputs, axis=0))


def _stop_reason(histories: Sequence[History], held_out: bool) -> str:
    steps = max(history.steps for history in histories)
    if not held_out:
        return f"Too few rows to hold any out, so training used them all for {steps:,} steps."
    best = int(np.median([history.best or 0 for history in histories]))
    if 2 * sum(history.status == statuses.IMPROVING for history in histories) > len(histories):
        return f"The {steps:,} steps ran out with the validation loss still falling; more may help."
    about = "about " if len(histories) > 1 else ""
    return f"The validation loss stopped falling at {about}step {best:,}; those weights were kept."
