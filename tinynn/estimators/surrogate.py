"""The Regressor's solver="lm": smooth networks, as close to the data as its noise allows."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from .. import history as statuses
from .._native.arrays import Dataset
from .._native.network import count_parameters
from ..errors import warn
from ..history import History
from ..network import Ensemble, Network
from ..tables.operations import UNCLIPPED
from ..tables.ramps import Shape, binary_scale, deviations_of
from ..training import blas, levenberg, losses
from ..training.progress import bar
from . import rewiring
from .options import Options
from .problem import HeldOut, Problem, Solution
from .splits.split import Rows

_WIDTH, _NARROWEST = 16, 4
_MOST_FIRST_LAYER_PARAMETERS = 1200  # by default; past this the layer narrows
FEWEST_TO_HOLD_OUT = 10  # distinct rows
_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 20, 2000
# A sample of this many rows finds a large table's shape, which all the rows then refine.
_SAMPLE_PER_PARAMETER, _SMALLEST_SAMPLE = 16, 4000
_PATIENCE, _REFINING_PATIENCE = 40, 8
_FEW_ITERATIONS = 4
_SHARP_SLOPE = 6
_POOR, _CLOSE, _VERY_CLOSE = 0.1, 1e-3, 3e-5  # errors, as shares of the target's deviation


def shapes(options: Options, values: NDArray[np.float64], rows: int, columns: int) -> list[Shape]:
    """Plain centring and scaling of (columns, sorted values): no kinks and no clipping."""
    means = values[:, 0] + (values - values[:, :1]).mean(axis=1)
    result = []
    for mean, deviation in zip(means.tolist(), deviations_of(values).tolist(), strict=True):
        center, scale = binary_scale(mean, deviation)
        ramp = (-UNCLIPPED, UNCLIPPED, 1 / (deviation * scale))
        result.append(Shape(center, scale, [[ramp]], []))
    return result


def solve(options: Options, problem: Problem) -> Solution:
    inputs = problem.features.shape[1]
    # Two layers fit a smooth function far closer than one with as many parameters.
    width = min(max(_MOST_FIRST_LAYER_PARAMETERS // inputs, _NARROWEST), _WIDTH)
    hidden = (width, _WIDTH) if options.hidden is None else options.hidden
    sizes = [inputs, *hidden, problem.targets.shape[1]]
    levenberg.require_small(count_parameters(sizes), "solver")
    iterations = options.steps or _default_iterations(sizes)
    pilot = _pilot_sizes(sizes)
    first_iterations = options.steps or _default_iterations(pilot)
    activation = options.activation or "tanh"

    generator = np.random.default_rng(options.seed)
    distinct = problem.split.distinct
    wanted = min(max(distinct // 10, min(distinct // 5, _ENOUGH_HELD_OUT), 1), _MOST_HELD_OUT)
    [(training, held_out)] = problem.split.folds(1, distinct // wanted)
    training = generator.permutation(training)
    held_out = held_out if problem.split.holds_out else held_out[:0]
    whole = len(_sample(training, sizes)) == len(training)
    seeds = generator.integers(2**63, size=options.networks or 1).tolist()
    total, done = len(seeds) * (first_iterations + iterations), count(1)
    threads = blas.limited(options.threads, count_parameters(sizes))
    with threads, bar(total, "iteration", options.progress) as show:

        def tick(_: int) -> None:
            show(min(next(done), total))

        def attempt(seed: int, sharp: bool) -> _Fit:
            decay = (options.weight_decay or 0.0) if sharp else options.weight_decay
            fit = _Fit(_new_network(pilot, activation, seed, sharp), problem, held_out, decay, tick)
            fit.improve(_sample(training, pilot), first_iterations, _PATIENCE)
            return fit

        fits = []
        for seed in seeds:
            fit, sharp = attempt(seed, sharp=False), False
            # To a gentle start, a function with many ripples looks just like noise.
            if len(held_out) >= _ENOUGH_HELD_OUT and fit.held_out_error > _POOR:
                second = attempt(seed, sharp=True)
                if sharp := second.held_out_error < 0.7 * fit.held_out_error:
                    fit = second
            if pilot != sizes:
                fit.widen(_new_network(sizes, activation, seed + 1, sharp))
                little_left = fit.training_error < _VERY_CLOSE and not options.steps
                more = _FEW_ITERATIONS if little_left else iterations
                fit.improve(_sample(training, sizes), more, _PATIENCE // 2)
            if not whole:
                fit.improve(training, iterations // 5 + 1, _REFINING_PATIENCE)
            fits.append(fit)

        networks = [fit.network for fit in fits]
        judged = held_out if len(held_out) else training
        outputs = Ensemble(networks).forward(problem.features[judged])
        if len(held_out):
            for fit in fits:
                fit.finish(min(iterations // 8, 15) if whole and pilot == sizes else 0)

    histories = [fit.history for fit in fits]
    reason = _account(max(fits, key=lambda fit: fit.held_out_error))
    return Solution(networks, histories, reason, HeldOut(judged, outputs), np.ones(inputs, bool))


def _default_iterations(sizes: list[int]) -> int:
    """More where they are cheap."""
    return min(max(38_000 // count_parameters(sizes), 40), 400)


def _pilot_sizes(sizes: list[int]) -> list[int]:
    """A narrower network to make the many early iterations with, if that saves much time."""
    widest = _WIDTH if len(sizes) > 3 else 3 * _WIDTH
    narrow = [sizes[0], *(min(width, widest) for width in sizes[1:-1]), sizes[-1]]
    return narrow if 2 * count_parameters(narrow) < count_parameters(sizes) else sizes


def _sample(training: Rows, sizes: list[int]) -> Rows:
    return training[: max(_SAMPLE_PER_PARAMETER * count_parameters(sizes), _SMALLEST_SAMPLE)]


def _new_network(sizes: list[int], activation: str, seed: int, sharp: bool) -> Network:
    network = Network(sizes, activation, "identity", seed)
    # Without biases a tanh network is an odd function, and slow to become any other.
    generator = np.random.default_rng(seed)
    for biases in network.biases[:-1]:
        biases[:] = generator.uniform(-1, 1, len(biases))
    if sharp:  # steep first neurons, spread over 1.5 deviations to either side
        first = network.weights[0]
        first *= _SHARP_SLOPE / np.linalg.norm(first, axis=1, keepdims=True)
        network.biases[0][:] *= 1.5 * _SHARP_SLOPE
    return network


class _Fit:
    """One network's training, in runs that each go on from the one before."""

    history: History

    def __init__(
        self,
        network: Network,
        problem: Problem,
        held_out: Rows,
        weight_decay: float | None,
        show: Callable[[int], None],
    ) -> None:
        self.network, self._problem = network, problem
        self._weight_decay, self._show = weight_decay, show
        self._validation = self._examples(held_out) if len(held_out) else None
        self._state = levenberg.State()
        self._runs: list[History] = []

    @property
    def training_error(self) -> float:
        return math.sqrt(self.history.loss[(self.history.best or 0) - 1])

    @property
    def held_out_error(self) -> float:
        best = self.history.best
        return math.sqrt(self.history.validation_loss[best - 1]) if best else math.inf

    def improve(self, rows: Rows, iterations: int, patience: int) -> None:
        """Train on `rows`, and keep the parameters that do best on the held-out ones."""
        run = levenberg.run(self._solver(rows), self._validation, iterations, patience, self._show)
        self.history = _joined(self.history, run) if self._runs else run
        self._runs.append(run)

    def widen(self, wider: Network) -> None:
        """Go on with `wider`, made the same function."""
        rewiring.widen(self.network, wider)
        self.network = wider

    def finish(self, if_exact: int) -> None:
        """Learn from the held-out rows too, for too few iterations to take up their noise.

        Data with next to no noise gets at least `if_exact` iterations.
        """
        iterations = 1 + (self._runs[-1].best or 0) // 10
        if self.held_out_error < _CLOSE:
            iterations = max(iterations, if_exact)
        levenberg.run(
            self._solver(self._problem.split.learning), None, iterations, None, self._show
        )

    def _solver(self, rows: Rows) -> levenberg.Solver:
        data = self._examples(rows)
        return levenberg.Solver(self.network._native, data, self._weight_decay, self._state)

    def _examples(self, rows: Rows) -> Dataset:
        problem, native = self._problem, self.network._native
        X, y = problem.features, problem.targets
        return losses.examples(native, X, y, "mse", problem.weights, rows, scan=False)


def _joined(first: History, second: History) -> History:
    """The record of two runs, of which the second has the last word."""
    loss, steps = np.concatenate([first.loss, second.loss]), first.steps + second.steps
    joined = replace(second, loss=loss, iterations=np.arange(1, len(loss) + 1), steps=steps)
    if second.best:
        joined.validation_loss = np.concatenate([first.validation_loss, second.validation_loss])
        joined.best = len(first.loss) + second.best
    return joined


def _account(fit: _Fit) -> str:
    """Why training stopped and how close it came, with a warning if it may have overfitted."""
    history, training, held_out = fit.history, fit.training_error, fit.held_out_error
    errors = f"The error is {training:.1e} of the target's deviation on the training rows"
    if history.best is None:
        warn(
            f"With fewer than {FEWEST_TO_HOLD_OUT} distinct rows none can be held out, so "
            "nothing shows whether the model overfits. Give it more rows."
        )
        return f"Too few rows to hold any out. {errors}."
    errors += f" and {held_out:.1e} on held-out rows."
    if held_out > max(_POOR / 2, 4 * training):
        warn(
            f"The model overfits. {errors} Give it more rows or smaller hidden_layer_sizes or, "
            "for noisy data, use solver='adam'."
        )
    last = len(history.loss)
    after = f"after {last:,} iteration{'s' * (last > 1)}"
    if history.status == statuses.CONVERGED:
        return f"Converged {after}. {errors}"
    if history.status == statuses.IMPROVING and history.best > 0.9 * last:
        return f"Still improving {after}, so more steps may help. {errors}"
    return f"The held-out error stopped falling at iteration {history.best:,}. {errors}"
