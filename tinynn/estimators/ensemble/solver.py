"""The stages of solver="adam": try ever finer networks, average the best, prune and distil."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ... import history as statuses
from ..._native import jobs
from ...history import History
from ...training import blas
from ...training.progress import bar
from ..distill.augmentation import explained_share
from ..distill.student import distil
from ..options import Options
from ..problem import HeldOut, Problem, Solution
from ..splits.split import Fold
from .curves import merge, unmerged
from .knots import Bins, Knots
from .members import Member, train_member
from .pruning import pruned
from .styles import FEW_ROWS, Style, member_styles, student_styles, team_size

_TRIAL_ROWS, _TRIAL_SHARE = 1000, 0.35  # held out, either of which is enough to try a style on
_CLEARLY, _SLIGHTLY = 1.5, 0.03  # standard errors, and share of the error: a loser is past both
_THOROUGH = 3  # the effort from which every style is tried
_SAMPLE_ROWS, _PRUNING_ROWS = 4000, 1500


def solve(options: Options, problem: Problem, ramps: bool = True) -> Solution:
    """Without `ramps` only the coarsest style is tried."""
    split, generator = problem.split, np.random.default_rng(options.seed)
    sizes = (len(split.learning), int(problem.smooth.sum()), problem.task.outputs)
    folds = split.folds(team_size(options))
    styles = member_styles(options, *sizes, ramps and split.holds_out)
    students = student_styles(options, *sizes) if split.holds_out else []

    done: list[None] = []
    advance, most = partial(done.append, None), len(styles) * len(folds) + len(students)
    # With more threads BLAS could round differently, and a student would magnify that.
    with bar(most, "network", options.progress) as show, blas.limited():
        run_all = partial(jobs.run_all, threads=options.threads, on_wait=lambda: show(len(done)))
        teams = _Teams(options, problem, styles, folds, generator, run_all, advance)
        best = teams.best()
        held_out = teams.held_out(best, len(folds))
        members = [member for style in best for member in teams.members[style]]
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


class _Teams:
    """Trains members, one for each style and fold, as far as the held-out rows call for them."""

    def __init__(
        self,
        options: Options,
        problem: Problem,
        styles: Sequence[Style],
        folds: Sequence[Fold],
        generator: np.random.Generator,
        run_all: Callable[[Sequence[Callable[[], Member]]], list[Member]],
        advance: Callable[[], None],
    ) -> None:
        self._options, self._problem, self._styles, self._folds = options, problem, styles, folds
        self._run_all, self._advance = run_all, advance
        self._seeds = generator.integers(2**63, size=(len(styles), len(folds))).tolist()
        self._knots: list[Knots] = []
        if styles[-1].trees:
            bins, seeds = Bins(problem, generator), self._seeds[0]
            self._knots = [Knots(bins, f.training, s) for f, s in zip(folds, seeds, strict=True)]
        self.members: list[list[Member]] = [[] for _ in styles]

    def best(self) -> list[int]:
        """The styles to average. A finer one is tried only if the one before it did best."""
        count, finest = len(self._folds), min(len(self._styles) - 1, 1)
        rows, judged = len(self._problem.split.learning), len(self._folds[0].judging)
        trial = min(math.ceil(min(_TRIAL_ROWS, _TRIAL_SHARE * rows) / judged), count)
        left = self._contest(list(range(finest + 1)), trial if finest else count)
        thorough = self._options.effort >= _THOROUGH
        while finest + 1 < len(self._styles) and (left[0] == finest or thorough):
            finest += 1
            left = self._contest([*left, finest], trial)
        if rows < FEW_ROWS and left[0] == 0 and not thorough:
            left = [0]  # so few seldom repay a finer team beside the coarse one
        left = self._contest(left, count)[: 1 if self._options.networks else None]
        return left

    def _contest(self, styles: list[int], folds: int) -> list[int]:
        """On the first so many folds: those styles that are worth averaging, the best first."""
        wanted = [(s, f) for s in sorted(styles)[::-1] for f in range(len(self.members[s]), folds)]
        threads = max(1, self._options.threads // max(len(wanted), 1))
        calls = [partial(self._train, style, fold, threads) for style, fold in wanted]
        for (style, _), member in zip(wanted, self._run_all(calls), strict=True):
            self.members[style].append(member)

        problem, task = self._problem, self._problem.task
        rows = self.held_out(styles[:1], folds).rows
        targets, weights = problem.targets[rows], problem.weights[rows]
        outputs = {style: self.held_out([style], folds).outputs for style in styles}
        errors = {style: weights * task.errors(targets, outputs[style]) for style in styles}
        best = min(styles, key=lambda style: errors[style].sum())
        least = errors[best].sum()

        def close(style: int) -> bool:
            excess = errors[style] - errors[best]
            doubt = np.linalg.norm(np.bincount(problem.split.units[rows], excess - excess.mean()))
            return bool(excess.sum() <= max(_CLEARLY * doubt, _SLIGHTLY * least))

        return sorted(filter(close, styles), key=lambda style: errors[style].sum())

    def held_out(self, styles: Sequence[int], folds: int) -> HeldOut:
        """Of the mean of these styles, on the first so many folds."""
        outputs = [np.concatenate([m.outputs for m in self.members[s][:folds]]) for s in styles]
        rows = np.concatenate([fold.judging for fold in self._folds[:folds]])
        return HeldOut(rows, np.mean(outputs, axis=0))

    def _train(self, number: int, fold: int, threads: int) -> Member:
        style, seed = self._styles[number], self._seeds[number][fold]
        ramps = self._knots[fold].ramps(style.trees) if style.trees else []
        member = train_member(self._problem, style, self._folds[fold], ramps, seed, threads)
        self._advance()
        return member


def _stop_reason(histories: Sequence[History], held_out: bool) -> str:
    steps = max(history.steps for history in histories)
    if not held_out:
        return f"Too few rows to hold any out, so training used them all for {steps:,} steps."
    best = int(np.median([history.best or 0 for history in histories]))
    if 2 * sum(history.status == statuses.IMPROVING for history in histories) > len(histories):
        return f"The {steps:,} steps ran out with the validation loss still falling; more may help."
    about = "about " if len(histories) > 1 else ""
    return f"The validation loss stopped falling at {about}step {best:,}; those weights were kept."
