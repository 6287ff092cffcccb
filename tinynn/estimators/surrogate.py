"""The Regressor's solver="lm": smooth networks, as close to the data as its noise allows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import history as statuses
from .._native.network import count_parameters
from ..arrays import Array, Rows
from ..errors import warn
from ..history import History
from ..network import Ensemble, Network
from ..reporting import counted
from ..tables.names import listed
from ..tables.ramps import deviations_of
from ..training import blas, evidence, levenberg, losses
from ..training.losses import Dataset
from ..training.progress import bar
from . import rewiring
from .options import Options
from .predictor import Predictor
from .problem import HeldOut, Problem, Solution
from .splits.split import FOLDS, Fold

FEWEST_TO_HOLD_OUT = 10  # distinct rows
_FEWEST_TO_COMPARE, _ENOUGH_HELD_OUT, _MOST_HELD_OUT = 20, 100, 2000
_WIDTH, _NARROWEST = 16, 4
_MOST_FIRST_LAYER_PARAMETERS = 1200  # by default; past this the layer narrows
# A sample of this many rows finds a large table's shape, which all the rows then refine.
_SAMPLE_PER_PARAMETER, _SMALLEST_SAMPLE = 16, 4000
_TRIAL_ITERATIONS, _FINALISTS, _PATIENCE = 30, 2, 15
_FEW_ITERATIONS = 4
_LEAST_GAIN = 0.003  # in the evidence's cost, that counts as progress
_STEEP_SLOPE, _STEEP_PATIENCE = 6, 40
_POOR, _NOISY, _CLOSE, _VERY_CLOSE = 0.1, 0.02, 1e-3, 3e-5  # errors over the target's deviation


class _Start(NamedTuple):
    hidden: tuple[int, ...]
    activation: str
    steep: bool = False


# Small SiLU networks do best on few rows and gentle functions, and tanh on fronts and peaks.
_STARTS = [
    _Start((16,), "silu"),
    _Start((8, 8), "silu"),
    _Start((16, 16), "silu"),
    _Start((16, 16), "tanh"),
]
_STEEP_START = _Start((16, 16), "tanh", steep=True)


def solve(options: Options, problem: Problem) -> Solution:
    """Each network is the best of several starts. It is scored, and then learns from all rows."""
    split, generator = problem.split, np.random.default_rng(options.seed)
    largest = count_parameters(_sizes(options, problem, _STEEP_START))
    levenberg.require_small(largest, "solver")
    parts = FOLDS
    if split.kind == "random" and split.distinct >= _ENOUGH_HELD_OUT:
        parts = max(2 * FOLDS, split.distinct // _MOST_HELD_OUT)
    folds = [Fold(generator.permutation(rows), held) for rows, held in split.folds(FOLDS, parts)]
    count = options.networks or 1
    total = count * (len(_STARTS) * _TRIAL_ITERATIONS + 2 * _iterations(options, largest))
    threads, done = blas.limited(options.threads, largest), itertools.count(1)
    with threads, bar(total, "iteration", options.progress) as show:
        new_fit = partial(_Fit, options, problem, lambda _: show(min(next(done), total)))
        fits = [_best_fit(partial(new_fit, folds[0]), generator) for _ in range(count)]
        held_out = _held_out(fits)
        # A few rows or groups give a rough score, so the same starts are run on further folds.
        if split.kind in ("random", "groups", "stretches") and fits[0].held_out_error > _NOISY:
            for fold in folds[1 : len(split.order)]:
                if len(np.unique(split.units[held_out.rows])) < _ENOUGH_HELD_OUT:
                    again = [new_fit(fold, fit.start, fit.seed).finish() for fit in fits]
                    pairs = zip(held_out, _held_out(again), strict=True)
                    held_out = HeldOut(*map(np.concatenate, pairs))
        if len(split.order):
            for fit in fits:
                fit.learn_from_all_rows()
    networks, histories = [fit.network for fit in fits], [fit.history for fit in fits]
    used = np.ones(problem.features.shape[1], bool)
    return Solution(networks, histories, _stop_reason(histories[0]), held_out, used)


def _best_fit(new_fit: Callable[[_Start, int], _Fit], generator: np.random.Generator) -> _Fit:
    """Every start gets a short trial, and the best go on."""
    *seeds, last = generator.integers(2**63, size=len(_STARTS) + 1).tolist()
    finalists = sorted(map(new_fit, _STARTS, seeds), key=_Fit.cost)[:_FINALISTS]
    best = min(map(_Fit.end_trial, finalists), key=_Fit.cost)
    # From small starting weights, a function of high frequency looks just like noise.
    poor = _CLOSE if best.history.status == statuses.IMPROVING else _POOR
    if best.held_out_error > poor and len(best.fold.judging) >= _FEWEST_TO_COMPARE:
        steep = new_fit(_STEEP_START, last)
        best = steep if steep.held_out_error < 0.7 * best.held_out_error else best
    return best.finish()


def _held_out(fits: list[_Fit]) -> HeldOut:
    rows, networks = fits[0].fold.judging, [fit.network for fit in fits]
    return HeldOut(rows, Ensemble(networks).forward(fits[0].problem.features[rows]))


def _sizes(options: Options, problem: Problem, start: _Start) -> list[int]:
    inputs, (first, *rest) = problem.features.shape[1], start.hidden
    first = min(max(_MOST_FIRST_LAYER_PARAMETERS // inputs, _NARROWEST), first)
    hidden = (first, *rest) if options.hidden is None else options.hidden
    return [inputs, *hidden, problem.targets.shape[1]]


def _iterations(options: Options, parameters: int) -> int:
    """More where they are cheap."""
    return options.steps or min(max(38_000 // parameters, 40), 200)


def _narrowed(sizes: list[int]) -> list[int]:
    """A narrower network to make the many early iterations with, if that saves much time."""
    widest = _WIDTH if len(sizes) > 3 else 3 * _WIDTH
    narrow = [sizes[0], *(min(width, widest) for width in sizes[1:-1]), sizes[-1]]
    return narrow if 2 * count_parameters(narrow) < count_parameters(sizes) else sizes


def _sample(training: Rows, sizes: list[int]) -> Rows:
    return training[: max(_SAMPLE_PER_PARAMETER * count_parameters(sizes), _SMALLEST_SAMPLE)]


def _new_network(sizes: list[int], activation: str, seed: int, steep: bool) -> Network:
    network = Network(sizes, activation, "identity", seed)
    # Without biases a tanh network is an odd function, and slow to become any other.
    generator = np.random.default_rng(seed)
    for biases in network.biases[:-1]:
        biases[:] = generator.uniform(-1, 1, len(biases))
    if steep:  # steep first neurons, spread over 1.5 deviations to either side
        first = network.weights[0]
        first *= _STEEP_SLOPE / np.linalg.norm(first, axis=1, keepdims=True)
        network.biases[0][:] *= 1.5 * _STEEP_SLOPE
    return network


class _Fit:
    """One network's training, in runs that each go on from the one before. The first is a trial.

    The evidence judges it if the rows are independent. Otherwise the held-out rows do.
    """

    def __init__(
        self,
        options: Options,
        problem: Problem,
        show: Callable[[int], None],
        fold: Fold,
        start: _Start,
        seed: int,
    ) -> None:
        self.problem, self.fold, self.start, self.seed = problem, fold, start, seed
        self._options, self._show, self._state = options, show, evidence.EvidenceState()
        self._sizes, split = _sizes(options, problem, start), problem.split
        self._activation = options.activation or start.activation
        self.network = _new_network(_narrowed(self._sizes), self._activation, seed, start.steep)
        self._validation = self._examples(fold.judging) if split.holds_out else None
        self._decay = (options.weight_decay or 0.0) if start.steep else options.weight_decay
        self._by_evidence = self._decay is None and (split.kind == "random" or not split.holds_out)
        # All the starts take the same sample, so that their evidence can be compared.
        self._sample = _sample(fold.training, _narrowed(_sizes(options, problem, _STEEP_START)))
        trial, patience = min(_TRIAL_ITERATIONS, self._iterations), _PATIENCE
        if start.steep:  # it finds the ripples one at a time
            trial, patience = options.steps or 2 * self._iterations, _STEEP_PATIENCE
        self.history = self._run(self._sample, self._validation, trial, patience)
        self._left = max(self._iterations - trial, 0)

    @property
    def held_out_error(self) -> float:
        """The training error, if no rows are held out."""
        history = self.history
        losses = history.validation_loss if self._validation else history.loss
        return math.sqrt(losses[(history.best or 0) - 1])

    def cost(self) -> float:
        return self._state.cost if self._by_evidence else self.held_out_error

    def end_trial(self) -> _Fit:
        left, self._left = self._left, 0
        if left and self.history.status not in (statuses.CONVERGED, statuses.STOPPED_EARLY):
            self._improve(self._sample, left)
        return self

    def finish(self) -> _Fit:
        """With all the network's neurons, and then all the fold's training rows."""
        self.end_trial()
        sample, rows = self._sample, self.fold.training
        if list(self.network.sizes) != self._sizes:
            wide = _new_network(self._sizes, self._activation, self.seed + 1, self.start.steep)
            rewiring.widen(self.network, wide)
            self.network, sample = wide, _sample(rows, self._sizes)
            little_left = self.held_out_error < _VERY_CLOSE and not self._options.steps
            self._improve(sample, _FEW_ITERATIONS if little_left else self._iterations)
        if len(sample) < len(rows):
            self._improve(rows, self._iterations // 5 + 1)
        return self

    def learn_from_all_rows(self) -> None:
        rows = self.problem.split.learning
        iterations = self._iterations // 4 + 1 if len(rows) < _SMALLEST_SAMPLE else _FEW_ITERATIONS
        if self._by_evidence:
            self._run(rows, None, iterations, _PATIENCE // 2)
        else:  # only until they are fitted as closely as the others were
            solver, goal = self._solver(rows), self.history.loss[(self.history.best or 0) - 1]
            levenberg.run(solver, None, iterations, 3, self._show, lambda: max(solver.loss, goal))

    @property
    def _iterations(self) -> int:
        return _iterations(self._options, len(self.network.parameters))

    def _improve(self, rows: Rows, iterations: int) -> None:
        self.history = _joined(self.history, self._run(rows, self._validation, iterations))

    def _run(
        self, rows: Rows, judging: Dataset | None, iterations: int, patience: int = _PATIENCE
    ) -> History:
        cost = (lambda: np.floor(self.cost() / _LEAST_GAIN)) if self._by_evidence else None
        return levenberg.run(self._solver(rows), judging, iterations, patience, self._show, cost)

    def _solver(self, rows: Rows) -> levenberg.Solver:
        native, data = self.network._native, self._examples(rows)
        split, decay = self.problem.split, self._decay
        if decay is not None:
            return levenberg.Solver(native, data, decay, self._state, float64=True)
        distinct = len(np.unique(split.units[rows]) if split.kind == "random" else rows)
        return evidence.EvidenceSolver(native, data, distinct, self._state)

    def _examples(self, rows: Rows) -> Dataset:
        problem, native = self.problem, self.network._native
        X, y = problem.features, problem.targets
        return losses.examples(native, X, y, "mse", problem.weights, rows, scan=False)


def _joined(first: History, second: History) -> History:
    """The record of two runs, with the status and the best iteration of the second."""
    loss, steps = np.concatenate([first.loss, second.loss]), first.steps + second.steps
    joined = replace(second, loss=loss, iterations=np.arange(1, len(loss) + 1), steps=steps)
    if second.validation_loss is not None:
        joined.validation_loss = np.concatenate([first.validation_loss, second.validation_loss])
    joined.best = second.best and len(first.loss) + second.best
    return joined


def _stop_reason(history: History) -> str:
    last = len(history.loss)
    after = f"after {counted(last, 'iteration')}"
    if history.status == statuses.CONVERGED:
        return f"Converged {after}."
    if history.status == statuses.IMPROVING and (history.best or last) > 0.9 * last:
        return f"Still improving {after}, so more steps may help."
    return f"The fit stopped improving at iteration {history.best or last:,}."


def describe_errors(
    problem: Problem, predictor: Predictor, held_out: HeldOut, swept: list[str]
) -> str:
    """A sentence on how close the model is, with a warning if it may have overfitted."""
    task, split = problem.task, problem.split
    deviations = deviations_of(np.atleast_2d(task.actual(problem.targets[split.learning]).T))

    def error(rows: Rows, outputs: Array) -> float:
        misses = task.predictions(outputs) - task.actual(problem.targets[rows])
        shares = misses.reshape(len(rows), -1) / np.where(deviations, deviations, np.inf)
        return math.sqrt(np.average(np.square(shares).mean(axis=1), 0, problem.weights[rows]))

    rows = split.learning[:: len(split.learning) // _SMALLEST_SAMPLE + 1]
    training = error(rows, predictor.outputs(problem.cells_for(predictor.encoder, rows), 1))
    text = f"The error is {training:.1e} of the target's deviation on the training rows"
    if not split.holds_out:
        warn(
            f"With fewer than {FEWEST_TO_HOLD_OUT} distinct rows none can be held out, so "
            "nothing shows whether the model overfits. Give it more rows."
        )
        return f"{text}; there are too few to hold any out."
    text += f" and {error(*held_out):.1e} on held-out rows"
    if swept:
        text += f", but is untested between the levels of {listed(swept)}"
    if error(*held_out) > max(_POOR / 2, 4 * training):
        warn(f"The model overfits. {text}. Give it more rows.")
    return f"{text}."
