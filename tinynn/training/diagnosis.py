"""A training run's diagnosis: its status, its warnings, and why it failed if it did."""

import math
from collections.abc import Callable

import numpy as np

from .. import history as statuses
from .._native import jobs
from .._native.arrays import Examples
from .._native.network import NativeNetwork
from .._native.neuron import NativeNeuron
from ..arrays import Array
from ..checks import as_float32
from ..errors import DivergenceError, warn
from ..history import History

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
    model: NativeNeuron | NativeNetwork, data: Examples, slopes: Array, loss: float, eps: float
) -> None:
    """Slopes of exactly 0 are right at a minimum, but not where a larger nudge lowers the loss."""
    if np.count_nonzero(slopes):
        return
    for nudge in (1e3 * eps, -1e3 * eps, 1e6 * eps, -1e6 * eps):
        status, _, probed = model.evaluate(data, "forward", nudge)
        if status == jobs.OK and (probed * nudge < -1e-6 * loss).any():
            warn(
                f"Every slope came out as 0: eps={eps:g} is too small to change this loss of "
                f"{loss:g} in float32. Use a larger eps, or scale the data."
            )
            return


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
    flat = before - end <= min(_small_gain(end, constant), 0.02 * max(start - end, 0) + 1e-6 * end)
    return statuses.CONVERGED if flat else statuses.IMPROVING


def _small_gain(loss: float, constant: float) -> float:
    return 1e-3 * loss + 1e-5 * constant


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
    not. On a parabola, if any step gains g, so does the step whose linear estimate is 2g.
    """
    moved = _length(np.subtract(end, start, dtype=np.float64))
    if moved > 0.01 * max(_length(end), 1):
        return False
    loss, downhill = loss_at(end), -slopes().astype(np.float64)
    gain, steepness = _small_gain(loss, constant or 1e-2), _length(downhill)
    if not steepness or not 2 * gain > 10 * moved * steepness:
        return False
    return loss_at(as_float32(end + 2 * gain / steepness**2 * downhill)) < loss - gain


def judge_descent(
    history: History,
    ending: int,
    rate: float,
    eps: float,
    constant: float,
    loss_at: Callable[[Array], float],
) -> None:
    """Set the status of a run over all the rows, and warn or raise. `ending` is the core's."""
    if ending == jobs.NOT_FINITE:
        raise divergence_error(history.steps + 1, rate)
    losses, path = history.loss, history.parameters
    first, last = losses.item(0), losses.item(-1)
    worse = got_worse(first, last, constant)
    if ending == jobs.EPS_TOO_SMALL:  # the parameters outgrew eps
        if worse or history.steps == 0:
            raise divergence_error(history.steps + 1, rate, "ran away")
        raise eps_error(eps, path[-1])
    if worse:
        history.status = statuses.WORSE
    elif no_better(last, constant):
        history.status = statuses.NO_BETTER
    else:
        history.status = trend(losses, first, constant)
        flat = history.status == statuses.CONVERGED
        if flat and stalled(path[0], path[-1], constant, lambda: history.gradients[-1], loss_at):
            history.status = statuses.STALLED
    warn_of_status(history, rate, last, constant)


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
