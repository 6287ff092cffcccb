"""A training run's diagnosis: its status, its warnings, and why it failed if it did."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .. import history as statuses
from .._native import jobs
from .._native.arrays import Examples
from ..arrays import Array
from ..checks import as_float32
from ..errors import DivergenceError, warn
from ..history import History
from .causes import NativeModel, misleading_nudge, saturation, small_gain

_OUTPUT_RANGES = {
    "sigmoid": (0, 1),
    "softmax": (0, 1),
    "step": (0, 1),
    "tanh": (-1, 1),
    "relu": (0, math.inf),
    "silu": (-0.2785, math.inf),
}
LONG_ENOUGH = 10  # entries; a shorter run has had no chance to beat a constant, or to settle
_MANY_STEPS = 1000  # unless its few entries span this many updates
_FEW_ITERATIONS = 100  # up to here, gradient descent is probably being called in a loop
_FIRST_ENTRIES = 3  # rounding may leave one gradient right by chance


def refuse_step(activations: tuple[str, ...]) -> None:
    if "step" in activations:
        raise ValueError(
            "The step activation is flat wherever it has a slope, so there is no gradient to "
            "follow. Use activation='sigmoid', or train a step Neuron with perceptron_rule()."
        )


def warn_if_out_of_reach(activation: str, low: float, high: float) -> None:
    floor, ceiling = _OUTPUT_RANGES.get(activation, (-math.inf, math.inf))
    if low < floor - 1e-6 or high > ceiling + 1e-6:
        warn(
            f"The targets run from {low:g} to {high:g}, but a {activation} output cannot reach "
            f"beyond {floor:g} to {ceiling:g}. Scale the targets, or use an 'identity' output."
        )


def warn_if_slopes_lost(
    model: NativeModel, data: Examples, slopes: Array, loss: float, eps: float, constant: float
) -> bool:
    """Nudged slopes of exactly 0 are right at a minimum, but not where the loss can still fall."""
    if slopes.all():
        return False
    cause = None
    if no_better(loss, constant):
        cause = saturation(model, data)
    cause = cause or misleading_nudge(model, data, _only_zeros(slopes), eps, constant, reach=1)
    if cause:
        warn(cause)
    return cause is not None


def _only_zeros(slopes: Array) -> Array:
    return np.where(slopes == 0, 0, np.nan)


def eps_error(eps: float, parameters: Array) -> ValueError:
    return ValueError(
        f"eps={eps:g} is too small to change a float32 parameter of "
        f"{np.abs(parameters).max():g}, so its slope would come out as 0. Use a larger eps."
    )


def start_error(status: int, eps: float, parameters: Array) -> ValueError:
    """Why not even the first gradient could be taken."""
    if status == jobs.EPS_TOO_SMALL:
        return eps_error(eps, parameters)
    return ValueError(
        "The loss or its slopes overflow float32 before any update. Scale X and y to values near "
        "1 or, if an earlier run diverged, start from a new model."
    )


def overflow_error() -> ValueError:
    return ValueError("The loss overflows float32 on this data. Scale X and y to values near 1.")


def divergence_error(step: int, rate: float, what: str = "overflowed") -> DivergenceError:
    return DivergenceError(
        f"The loss {what} at step {step:,} with rate={rate:g}. Try a smaller rate."
    )


def got_worse(start: float, end: float, constant: float) -> bool:
    """Whether the loss rose by more than the jitter of a run that has settled."""
    return end - start > 1e-3 * max(start, constant or 1e-2)


def no_better(loss: float, constant: float) -> bool:
    return constant > 0 and loss > 0.99 * constant


def trend(losses: Array, start: float, constant: float) -> str:
    """Converged once the last tenth of the run gains almost nothing over the tenth before."""
    if losses[-1] == 0:
        return statuses.CONVERGED
    if len(losses) < LONG_ENOUGH:
        return statuses.IMPROVING
    window = len(losses) // 10
    end = float(losses[-window:].sum()) / window
    before = float(losses[-2 * window : -window].sum()) / window
    flat = before - end <= min(small_gain(end, constant), 0.02 * max(start - end, 0) + 1e-6 * end)
    return statuses.CONVERGED if flat else statuses.IMPROVING


def _length(vector: Array) -> float:
    return math.sqrt(np.add.reduce(np.square(vector, dtype=np.float64)))


def stalled(
    start: Array,
    end: Array,
    constant: float,
    slopes: Callable[[], Array],
    loss_at: Callable[[Array], float],
) -> bool:
    """Whether a run's loss was flat only because its parameters hardly moved.

    It was if one step downhill from `end`, far longer than the whole run, gains what the run did
    not.
    """
    moved = _length(np.subtract(end, start, dtype=np.float64))
    if moved > 0.01 * max(_length(end), 1):
        return False
    loss, last_slopes = loss_at(end), slopes()
    gain = small_gain(loss, constant or 1e-2)
    if not 2 * gain > 10 * moved * _length(last_slopes):
        return False
    return _can_gain(gain, end, loss, last_slopes, loss_at)


def crawling(
    end: Array, loss: float, constant: float, slopes: Array, loss_at: Callable[[Array], float]
) -> bool:
    """Whether plain gradient descent only looks flat because it creeps along a narrow valley.

    Unscaled inputs do that: a rate that the weights survive is far too small for the bias.
    """
    return _can_gain(10 * small_gain(loss, constant or 1e-2), end, loss, slopes, loss_at)


def _can_gain(
    gain: float, parameters: Array, loss: float, slopes: Array, loss_at: Callable[[Array], float]
) -> bool:
    """Whether one step downhill, however long, lowers the loss by `gain`.

    On a parabola, if any step gains g, so does the step whose linear estimate is 2g.
    """
    steepness = _length(slopes)
    if not steepness:
        return False
    step = -2 * gain / steepness**2 * slopes.astype(np.float64)
    return loss_at(as_float32(parameters + step)) < loss - gain


@dataclass
class Descent:
    """A finished run of gradient descent over all the rows."""

    model: NativeModel  # only its shape is used
    data: Examples
    constant: float  # the best constant's loss
    history: History
    method: str
    rate: float
    eps: float
    trained: range  # the parameters that were not frozen

    def judge(self, ending: int) -> None:
        """Set the history's status, and warn or raise. `ending` is the core's status."""
        history = self.history
        if ending == jobs.NOT_FINITE:
            raise self._divergence("overflowed")
        first, last = history.loss.item(0), history.loss.item(-1)
        worse = got_worse(first, last, self.constant)
        if ending == jobs.EPS_TOO_SMALL:  # the parameters outgrew eps
            if worse or history.steps == 0:
                raise self._divergence("ran away")
            raise eps_error(self.eps, history.parameters[-1])
        if worse:
            history.status = statuses.WORSE
        elif no_better(last, self.constant):
            history.status = statuses.NO_BETTER
        else:
            history.status = trend(history.loss, first, self.constant)
            if history.status == statuses.CONVERGED and self._stalled():
                history.status = statuses.STALLED

        cause = self._cause()
        if cause is None:
            if history.status == statuses.CONVERGED and self._crawling():
                history.status = statuses.IMPROVING
            warn_of_status(history, self.rate, last, self.constant)
            return
        if history.status == statuses.CONVERGED:
            history.status = statuses.STALLED
        warn(cause)

    def _divergence(self, what: str) -> DivergenceError:
        step = self.history.steps + 1
        if cause := self._misled_at_the_start():
            return DivergenceError(f"The loss {what} at step {step:,}. {cause}")
        return divergence_error(step, self.rate, what)

    def _stalled(self) -> bool:
        path, slopes = self.history.parameters, self.history.gradients[-1]
        return stalled(path[0], path[-1], self.constant, lambda: slopes, self._loss_at)

    def _crawling(self) -> bool:
        end, slopes = self.history.parameters[-1], self.history.gradients[-1]
        return crawling(end, self.history.loss.item(-1), self.constant, slopes, self._loss_at)

    def _loss_at(self, parameters: Array) -> float:
        return self.model.copy(parameters).loss(self.data)

    def _cause(self) -> str | None:
        """What held the run back, if that was not the rate."""
        history = self.history
        if history.status == statuses.WORSE:
            return self._misled_at_the_start()
        if history.status == statuses.IMPROVING:  # though a parameter may have stopped
            return self._misled(-1, _only_zeros(history.gradients[-1]))
        if history.status == statuses.CONVERGED:
            return self._misled(-1, history.gradients[-1])
        return (
            saturation(self.model.copy(history.parameters[0]), self.data)
            or self._misled_at_the_start()
            or self._misled(-1, history.gradients[-1])
        )

    def _misled_at_the_start(self) -> str | None:
        """Once the loss has risen, its rounding spoils any nudge, so later slopes prove nothing."""
        losses = self.history.loss[:_FIRST_ENTRIES]
        for entry in np.flatnonzero(losses <= losses[0]).tolist():
            if cause := self._misled(entry, self.history.gradients[entry], as_a_whole=True):
                return cause
        return None

    def _misled(self, entry: int, slopes: Array, as_a_whole: bool = False) -> str | None:
        if self.method == "backprop":
            return None
        nudged = np.full(len(slopes), np.nan)
        trained = slice(self.trained.start, self.trained.stop)
        nudged[trained] = slopes[trained]
        if np.isnan(nudged).all():
            return None
        model = self.model.copy(self.history.parameters[entry])
        reach = self.rate * max(self.history.steps, 1)
        return misleading_nudge(
            model, self.data, nudged, self.eps, self.constant, reach, as_a_whole
        )


def perceptron_status(wrong: Array, constant: float) -> str:
    """The rule's mistakes rise and fall on the way, so only where it ends is judged."""
    if wrong[-1] == 0:
        return statuses.CONVERGED
    if wrong[-1] < constant:
        return statuses.IMPROVING
    if len(wrong) >= LONG_ENOUGH:
        warn(
            f"The perceptron is no better than a constant: {wrong[-1]:.0%} of the rows are still "
            "wrong. It may need more epochs or, if no straight line separates them, a hidden layer."
        )
    return statuses.NO_BETTER


def _overshot(history: History, rate: float, start: float, constant: float) -> bool:
    """Whether some update went far past the minimum in its direction."""
    losses = history.loss
    if history.gradients is None:  # batches make the loss noisy, so only a large rise counts
        if losses.max() > 1.5 * max(start, constant):
            return True
        # A sigmoid saturated at 0 or 1 for every row has no slope left, so its loss freezes. On the
        # commoner class, that is at up to twice the constant's.
        frozen = np.ptp(losses[-LONG_ENOUGH:]) < 1e-3 * np.ptp(losses)
        return bool(frozen and 1.1 * constant < losses[-1] <= 2 * constant)
    expected_gain = rate * np.square(history.gradients[:-1], dtype=np.float64).sum(axis=1)
    large = expected_gain > 0.01 * losses[:-1]
    return bool((large & (losses[:-1] - losses[1:] < 0.1 * expected_gain)).any())


def _ran_long_enough(history: History) -> bool:
    """Whether a run was long enough that it should have beaten a constant."""
    losses = history.loss
    if history.steps >= _MANY_STEPS:
        return True
    if history.gradients is None:
        return len(losses) >= LONG_ENOUGH
    return history.steps > _FEW_ITERATIONS and losses[-1] > 0.999 * losses[len(losses) // 2]


def warn_of_status(
    history: History, rate: float, loss: float, constant: float, start: float = math.inf
) -> None:
    """`start` is the loss before the run, for a history that does not begin with it."""
    if history.status == statuses.WORSE:
        warn(f"Training made the loss worse ({loss:g}) with rate={rate:g}. Try a smaller rate.")
    elif history.status == statuses.STALLED and rate:
        warn(
            f"Training hardly moved the parameters with rate={rate:g}, though the loss of "
            f"{loss:g} can still fall. Try a larger rate."
        )
    elif history.status == statuses.NO_BETTER:
        if _overshot(history, rate, start, constant):
            warn(
                f"The steps overshot with rate={rate:g}, and left the model no better than a "
                f"constant (a loss of {loss:g}). Start again with a smaller rate, or scaled inputs."
            )
        elif _ran_long_enough(history):
            warn_no_better(
                history, loss, constant, f"longer, a rate other than {rate:g}, scaled inputs"
            )


def warn_no_better(history: History, loss: float, constant: float, remedies: str) -> None:
    kind = "loss" if history.validation_loss is None else "validation loss"
    warn(
        f"The model is no better than a constant: its {kind} is {loss:g}, and the best "
        f"constant has {constant:g}. It may need {remedies} or a hidden layer."
    )
