"""What a regression does around its solver: a linear path, and a loss that the solver lacks."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Rows
from ...history import CONVERGED, History
from ...network import Network
from ..ensemble import solver as ensemble
from ..options import Options
from ..predictor import Predictor
from ..problem import HeldOut, Problem, Solution
from ..result import Evaluation
from ..rewiring import with_first_layer
from ..splits.split import FOLDS
from ..tasks.regression import MOST_LOG, Regression
from .linear import TREND_PENALTY, WIDEST, Linear, ridge

Solve = Callable[[Problem], Solution]

_EXACT, _NEARLY_LINEAR = 1e-10, 0.01  # shares of the variance that the linear model leaves
_MANY_TARGETS = 8  # more than the networks' narrow layers carry well
_SETTLED = 0.02  # a change in the values to fit, for which another fit is not worth its time
_HEADROOM = 1.5  # times the largest target, that a log link may predict
_CONFIRMED = 1e-3  # of a constant's held-out error; a log link this close needs no cap
_BLOCK = 10_000  # rows


def solve(options: Options, problem: Problem, solver: Solve) -> Solution:
    task = problem.task
    if not isinstance(task, Regression):
        return solver(problem)
    with_path = partial(_with_linear_path, options, solver)
    if task.name != ("mse" if options.solver == "lm" else task.loss):
        return _by_least_squares(problem, task, with_path)
    return _unbiased(problem, task, with_path(problem))


def capped(problem: Problem, predictor: Predictor, held_out: HeldOut) -> Problem:
    """With a cap on a log link, which would turn an unusual input into a huge prediction."""
    task, grows = problem.task, "trend" in predictor.encoder.encoding.roles
    if not isinstance(task, Regression) or not task.logged.any() or grows:
        return problem
    rows, outputs = held_out
    constant = np.broadcast_to(task.constant(problem.targets, problem.weights), outputs.shape)
    if problem.error(rows, outputs) < _CONFIRMED * problem.error(rows, constant):
        return problem
    largest = float(problem.targets[:, task.logged].max(initial=1))
    return replace(problem, task=replace(task, cap=min(math.log(_HEADROOM * largest), MOST_LOG)))


def _by_least_squares(problem: Problem, task: Regression, solve: Solve) -> Solution:
    """Iteratively reweighted least squares, with a whole fit at each iteration."""
    plain = Regression.unscaled(task.names)
    values, weights = task.on_output_scale(problem.targets), np.ones(len(problem.targets))
    best, least = None, np.inf
    for _ in range(task.refits + 1):
        solution = _standardised(_reweighted(replace(problem, task=plain), weights), values, solve)
        solution, before = _unbiased(problem, task, solution), values
        error = problem.error(*solution.held_out)
        if best and error > 1.05 * least:  # the step overshot
            break
        outputs = _outputs(problem, solution, np.arange(len(values)))
        values, weights = task.linearised(problem.targets, outputs)
        change = np.square(values - before)[problem.split.learning].mean(axis=0).max()
        best, least, settled = solution, error, error > 0.99 * least or change < _SETTLED**2
        if settled:
            break
    return best or solution


def _with_linear_path(options: Options, solve: Solve, problem: Problem) -> Solution:
    """The networks alone, the networks around a linear model, or that model alone."""
    split, smooth = problem.split, problem.smooth
    chosen_by_user = options.networks or options.hidden is not None
    if chosen_by_user or min(smooth.sum(), len(split.learning)) > WIDEST:
        return _on_residuals(problem, None, solve)
    folds = split.folds(FOLDS, FOLDS)
    linear = ridge(problem, smooth, split.learning, None, folds)
    rows = np.unique(np.concatenate([fold.judging for fold in folds]))
    if max(linear.unexplained, problem.error(rows, linear.held_out[rows])) < _EXACT:
        return _linear_solution(problem, linear, rows, "A linear model fits exactly")
    task: Any = problem.task
    many = task.outputs > _MANY_TARGETS and not task.weighs_offsets
    helps = many or linear.unexplained < _NEARLY_LINEAR
    # With many targets lm takes minutes, so Adam first shows whether any more is to be learned.
    quick = partial(ensemble.solve, options.changed(steps=None, weight_decay=None), ramps=False)
    for each in [quick] * (many and options.solver == "lm") + [solve]:
        solution = _on_residuals(problem, linear if helps else None, each)
        if split.holds_out and not _clearly_better(problem, solution.held_out, linear):
            return _linear_solution(
                problem, linear, rows, "On held-out rows a linear model does as well"
            )
    return solution


def _clearly_better(problem: Problem, networks: HeldOut, linear: Linear) -> bool:
    """Early stopping biases the held-out error low, so a gain within the noise does not count."""
    rows = np.unique(networks.rows)
    both = replace(Evaluation.of(problem, networks), constant=linear.held_out[rows])
    # That bias is about 50 rows' error. A larger gain is real, even if a long tail makes it noisy.
    share = max(1 - 50 / len(rows), 0.7)
    large = problem.error(rows, both.outputs) < share * problem.error(rows, both.constant)
    return large or both.beats_constant(standard_errors=2)


def _linear_solution(problem: Problem, linear: Linear, judged: Rows, reason: str) -> Solution:
    rows, used = problem.split.learning, problem.smooth
    loss = problem.error(rows, linear.outputs(problem.features)[rows]) / problem.task.outputs
    history = History(np.array([loss]), np.array([1]), status=CONVERGED, steps=1)
    network = _as_network(linear.slopes[used], linear.intercepts)
    held_out = HeldOut(judged, linear.held_out[judged])
    return Solution([network], [history], f"{reason}, so no hidden layer is used.", held_out, used)


def _on_residuals(problem: Problem, linear: Linear | None, solve: Solve) -> Solution:
    """The networks learn what a linear path leaves over. With no `linear`, it has only the trend.

    Trend features are unbounded, so no network sees them.
    """
    trend = problem.encoder.encoding.roles == "trend"
    if linear is None and not trend.any():
        return solve(problem)
    path = problem.smooth if linear else trend
    if linear is None:
        slopes = ridge(problem, problem.smooth, problem.split.learning, TREND_PENALTY).slopes
        linear = Linear(slopes * trend[:, None], 0 * slopes[0], 1, slopes[:0])
    task: Any = problem.task
    inner = problem.keep(~trend) if trend.any() else problem
    offsets = linear.outputs(problem.features)
    targets, weights = task.without_offsets(problem.targets, offsets)
    if task.logged.any():
        rest = solve(replace(_reweighted(inner, weights), targets=targets.astype(np.float32)))
    else:
        rest = _standardised(inner, targets, solve)

    places, known = np.flatnonzero(~trend), np.zeros(len(trend), bool)
    known[places] = rest.used
    used, curves = known | path, len(rest.curves)
    # The path is one more member of the mean, so every member is scaled to make that a sum.
    count, networks = len(rest.networks), []
    for network in _rescaled(rest, 1 + 1 / count, 0).networks:
        first = np.zeros((network.sizes[1], used.sum() + curves))
        first[:, np.append(known[used], np.ones(curves, bool))] = network.weights[0]
        networks.append(with_first_layer(network, first))
    slopes = np.pad(linear.slopes[used], ((0, curves), (0, 0)))
    networks.append(_as_network((count + 1) * slopes, (count + 1) * linear.intercepts))
    rows, outputs = rest.held_out
    # A path fitted to the very rows that judge it would inflate the score.
    held_out = HeldOut(rows, outputs + (linear.held_out if len(linear.held_out) else offsets)[rows])
    return replace(rest, networks=networks, held_out=held_out, used=used)


def _as_network(slopes: Floats, intercepts: Floats) -> Network:
    network = Network(slopes.shape, output="identity")
    network.weights[0][:], network.biases[0][:] = slopes.T, intercepts
    return network


def _reweighted(problem: Problem, factors: Floats) -> Problem:
    weights = factors * problem.weights
    return replace(problem, weights=(weights / weights.max()).clip(1e-12))


def _standardised(problem: Problem, values: Array, solve: Solve) -> Solution:
    """A solution for other targets, which the solver sees with a mean of 0 and a deviation of 1."""
    rows = problem.split.learning
    own, weights = values[rows].astype(np.float64), problem.weights[rows]
    center = np.average(own, axis=0, weights=weights)
    scale = np.sqrt(np.average((own - center) ** 2, axis=0, weights=weights)).clip(1e-5)
    scaled = replace(problem, targets=((values - center) / scale).astype(np.float32))
    return _rescaled(solve(scaled), scale, center)


def _unbiased(problem: Problem, task: Regression, solution: Solution) -> Solution:
    """With the best intercept. Adam damps the rare large slopes that a long tail gives."""

    def shift(rows: Rows, outputs: Floats) -> Floats:
        return task.shift(problem.targets[rows], outputs, problem.weights[rows])

    rows, held_out = problem.split.learning, solution.held_out
    solution = _rescaled(solution, 1, shift(rows, _outputs(problem, solution, rows)))
    if 2 * len(held_out.rows) < len(rows):
        return solution
    # Other networks made these outputs, and have a bias of their own.
    return replace(solution, held_out=HeldOut(held_out.rows, held_out.outputs + shift(*held_out)))


def _rescaled(solution: Solution, gain: Any, shift: Any) -> Solution:
    networks = [with_first_layer(network, network.weights[0]) for network in solution.networks]
    for network in networks:
        network.weights[-1][:] *= np.reshape(gain, (-1, 1))
        network.biases[-1][:] = network.biases[-1] * gain + shift
    rows, outputs = solution.held_out
    return replace(solution, networks=networks, held_out=HeldOut(rows, outputs * gain + shift))


def _outputs(problem: Problem, solution: Solution, rows: Rows) -> Floats:
    blocks = np.split(rows, range(_BLOCK, len(rows), _BLOCK))
    return np.concatenate([solution.outputs(problem, block) for block in blocks], dtype=np.float64)
