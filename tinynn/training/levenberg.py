"""Levenberg-Marquardt: close fits of small networks, by repeated linear least squares.

Each iteration solves (J^T J + damping) step = -J^T r. A network's loss has long curved valleys,
which such a straight step soon leaves, so the step is then corrected several times with the same
factorisation. That costs far less than a new J^T J, and allows much longer steps.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import history as statuses
from .._native.jobs import NOT_FINITE
from .._native.network import NativeNetwork
from ..arrays import FLOAT32_MAX, Array
from ..history import History
from ..limits import MAX_LM_PARAMETERS
from . import blas, diagnosis
from .least_squares import SquaredError
from .losses import Dataset
from .matrices import inverse_factor
from .progress import bar

_LEAST_DAMPING, _MOST_DAMPING = 1e-12, 1e30
_MOST_CORRECTIONS = 12
_STALLED_ITERATIONS = 20  # in a row without a gain of...
_SMALL_GAIN = 1e-5  # ...this share of the loss end a run
_NEGLIGIBLE_GAIN = 1e-9  # of the loss: float32 outputs cannot show it
ROUNDING = 2.0**-48 / 3  # the mean square of float32's relative error
# As multiples of the loss that rounding the parameters causes: a loss that is as low as float32
# allows, and how far the loss varies by chance once the rounding of every sum is added.
_FLOOR, _JITTER = 16, 64
_FLOAT64_GAIN = 16  # by which both fall when the sums are in float64


@dataclass
class State:
    """The state that carries over from one fit to the next."""

    damping: float = 1.0  # as a multiple of the loss, which keeps it near 1 over a whole run


class _Point(NamedTuple):
    objective: float  # the loss and the weight decay's penalty
    loss: float
    parameters: Array


def require_small(parameters: int, setting: str) -> None:
    """`setting` is the caller's name for the choice of optimiser."""
    if parameters > MAX_LM_PARAMETERS:
        raise ValueError(
            f"The network has {parameters:,} parameters, and the limit for {setting}='lm' is "
            f"{MAX_LM_PARAMETERS:,}: its memory grows with their square and its time with their "
            f"cube. Use a smaller network, or {setting}='adam'."
        )


class Solver:
    """Lowers the mean squared error plus weight_decay / 2 * the parameters' sum of squares.

    The network's parameters change only by whole steps. With `float64` the errors are computed in
    double precision, which lets the corrections work on far closer fits.
    """

    def __init__(
        self,
        network: NativeNetwork,
        data: Dataset,
        weight_decay: float,
        state: State,
        float64: bool = False,
    ) -> None:
        if data.loss != "mse":
            raise ValueError(
                f"optimizer='lm' is a least-squares method, so it cannot lower {data.loss!r}. Use "
                "loss='mse', or optimizer='adam'."
            )
        diagnosis.refuse_step(network.activations)
        require_small(len(network.parameters), "optimizer")
        self.network, self.data, self.state = network, data, state
        self._rounding = ROUNDING / (_FLOAT64_GAIN if float64 else 1)
        self._error = SquaredError(network, data, float64)
        self._decay: Array = np.full(len(network.parameters), weight_decay / 2)
        self.loss = self._error.loss(network.parameters)
        if self.loss > FLOAT32_MAX:
            raise diagnosis.start_error(NOT_FINITE, 0, network.parameters)

    @property
    def objective(self) -> float:
        return self._point(self.loss, self.network.parameters.astype(np.float64)).objective

    def step(self) -> bool:
        """One iteration. False if the loss is as low as it will go."""
        start = self._point(self.loss, self.network.parameters.astype(np.float64))
        curvature, slope = self._error.linearize(start.parameters)
        if not np.isfinite(curvature.diagonal()).all():
            raise diagnosis.start_error(NOT_FINITE, 0, start.parameters)
        slope += self._decay * start.parameters
        rounding = self._rounding * float(curvature.diagonal() @ start.parameters**2)
        if start.objective <= _FLOOR * rounding:
            return False
        # A rise within rounding noise is no failure, or the damping would grow and stall the run.
        noise = rounding + 2 * math.sqrt(rounding * self.loss / self._error.values)
        jitter = min(_JITTER * noise, start.objective)
        scales = start.objective * self._damping_scales(curvature.diagonal())

        damping, growth = self.state.damping, 2.0
        while damping < _MOST_DAMPING:
            diagonal = damping * scales
            factor = inverse_factor(curvature, diagonal + self._decay)
            if factor is not None:
                whitened = factor @ slope
                step = -(whitened @ factor)
                predicted = float(whitened @ whitened + (diagonal * step) @ step)
                if predicted < _NEGLIGIBLE_GAIN * start.objective:
                    break
                end = self._correct_step(start, step, factor, diagonal, predicted, jitter)
                gain_ratio = (start.objective - end.objective + jitter) / (predicted + jitter)
                if gain_ratio > 0:
                    damping *= max(1 / 3, 1 - (2 * min(gain_ratio, 1) - 1) ** 3)  # Nielsen's rule
                    self.network.parameters[:], self.loss = end.parameters, end.loss
                    self.state.damping = max(damping, _LEAST_DAMPING)
                    self._after_step(curvature, factor, diagonal)
                    return True
            del factor  # so that two never exist at once
            damping, growth = damping * growth, growth * 2
        return False

    def _after_step(self, curvature: Array, factor: Array, damping: Array) -> None:
        """For subclasses. `factor` is the inverse factor of curvature + damping + decay."""

    def _point(self, loss: float, parameters: Array) -> _Point:
        return _Point(loss + float(self._decay @ parameters**2), loss, parameters)

    def _damping_scales(self, curvature: Array) -> Array:
        """Each parameter's share of the damping: 1 / its natural size squared.

        Damping by the curvature itself would let nearly saturated neurons take huge steps, and
        never recover. So only the units of X and y are allowed for.
        """
        sizes, scales = self.network.sizes, np.ones(len(curvature))
        first = slice((sizes[0] + 1) * sizes[1])
        *by_input, of_biases = curvature[first].reshape(-1, sizes[1]).sum(axis=1)
        mean_squares = [total / of_biases if total and of_biases else 1 for total in by_input]
        scales[first] = np.repeat([*mean_squares, 1], sizes[1])
        if self.network.activations[-1] in ("identity", "relu", "silu"):
            last = slice(-(sizes[-2] + 1) * sizes[-1], -sizes[-1])
            present = float(np.square(self.network.parameters[last], dtype=float).mean())
            spread = max(self.data.constant_loss, present) or 1
            scales[last] *= 4 / spread
            scales[-sizes[-1] :] = 1e-6 / max(spread, self.loss)  # the biases move freely
        return scales

    def _correct_step(
        self,
        start: _Point,
        step: Array,
        factor: Array,
        diagonal: Array,
        predicted: float,
        jitter: float,
    ) -> _Point:
        """The best end of `step`, corrected for the errors that the linear model did not foresee.

        The first correction is the geodesic acceleration, with the whole step as its difference.
        """
        best = start._replace(objective=math.inf)
        goal = start.objective - predicted
        straight, corrected, residuals = step, [], []
        for corrections in range(_MOST_CORRECTIONS + 1):
            with np.errstate(over="ignore"):
                trial = (start.parameters + step).astype(np.float32).astype(np.float64)
            loss, slope = self._error.loss_and_slope(trial)
            if loss == math.inf:
                break
            end = self._point(loss, trial)
            shortfall = end.objective - goal
            stalled = corrections > 2 and shortfall > 0.97 * (best.objective - goal)
            if end.objective < best.objective:
                best = end
            if stalled or shortfall < 0.15 * predicted + jitter:
                break
            residuals.append(factor @ (slope + diagonal * step + self._decay * trial))
            corrected.append(step - residuals[-1] @ factor)
            step = _extrapolate(np.array(corrected), np.array(residuals))
            if diagonal @ (step - straight) ** 2 > diagonal @ (straight / 2) ** 2:
                break  # a correction of over half the step may saturate neurons permanently
        return best


def _extrapolate(corrected: Array, residuals: Array) -> Array:
    """Anderson acceleration: the blend of the corrected steps whose residuals cancel best."""
    changes = residuals[:-1] - residuals[-1]
    products = changes @ changes.T
    products += np.diag(1e-10 * products.diagonal() + 1e-300)
    blend = np.linalg.solve(products, -(changes @ residuals[-1]))
    step: Array = corrected[-1] + blend @ (corrected[:-1] - corrected[-1])
    return step


def run(
    solver: Solver,
    validation: Dataset | None,
    iterations: int,
    patience: int | None,
    show: Callable[[int], None],
    cost: Callable[[], float] | None = None,
) -> History:
    """Iterate, and keep the parameters of the lowest `cost`: by default, any validation loss."""
    parameters = solver.network.parameters
    held_out = SquaredError(solver.network, validation) if validation else None
    first = solver.loss
    losses: list[float] = []
    checks: list[float] = []
    best, least, status = 0, math.inf, None
    steps, lowest, last_gain = 0, solver.objective, 0
    while len(losses) < iterations and not status:
        steps += (moved := solver.step())
        if solver.objective < (1 - _SMALL_GAIN) * lowest:
            lowest, last_gain = solver.objective, steps
        if not moved or steps - last_gain >= _STALLED_ITERATIONS:
            status = statuses.CONVERGED
        if not moved and losses:
            break
        losses.append(solver.loss)
        if held_out:
            checks.append(held_out.loss(parameters))
        if cost or held_out:
            present = cost() if cost else checks[-1]
            if not best or present < least:
                best, least = len(losses), present
                at_best = parameters.copy(), replace(solver.state), solver.loss
            elif patience and len(losses) - best >= patience:
                status = statuses.STOPPED_EARLY
        show(len(losses))

    history = History(np.array(losses), np.arange(1, len(losses) + 1), "iteration", steps=steps)
    # With no constant to compare with, a loss that is tiny but still falling is "improving".
    history.status = status or diagnosis.trend(history.loss, first, constant=0)
    if best:
        parameters[:], state, solver.loss = at_best
        vars(solver.state).update(vars(state))
        history.validation_loss, history.best = np.array(checks) if held_out else None, best
    return history


def fit(
    solver: Solver,
    validation: Dataset | None,
    iterations: int,
    patience: int | None,
    threads: int,
    progress: bool | None,
    warn: bool,
) -> History:
    """`Network.fit` with optimizer="lm"."""
    count = len(solver.network.parameters)
    with blas.limited(threads, count), bar(iterations, "iteration", progress) as show:
        history = run(solver, validation, iterations, patience, show)
    reached = history.validation_loss.min() if validation else solver.loss
    constant = (validation or solver.data).constant_loss
    if diagnosis.no_better(reached, constant):
        history.status = statuses.NO_BETTER
        if warn and iterations >= diagnosis.LONG_ENOUGH:
            diagnosis.warn_no_better(history, reached, constant, "scaled inputs")
    return history
