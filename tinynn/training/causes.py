"""Two causes of a poor run that look like a wrong rate: a misleading nudge, and saturation.

Each function gives a message that names the cause, or None if it is not the cause.
"""

import numpy as np

from .._native.arrays import Examples
from .._native.network import NativeNetwork
from .._native.neuron import NativeNeuron
from ..arrays import Array
from ..checks import as_float32

NativeModel = NativeNeuron | NativeNetwork

# Past these weighted sums, an activation has about a thousandth of its greatest slope.
_FLAT_BEYOND = {"sigmoid": 8.0, "tanh": 4.0}
_SAMPLE_ROWS = 256
_MOST_SUSPECTS = 8  # parameters; each costs a few passes over the rows


def small_gain(loss: float, constant: float) -> float:
    """A fall in the loss that is not worth having. `constant` is the best constant's loss."""
    return 1e-3 * loss + 1e-5 * constant


def saturation(model: NativeModel, data: Examples) -> str | None:
    """Whether most of the first layer's weighted sums lie where its activation is flat."""
    activation = model.activations[0]
    if activation not in _FLAT_BEYOND or data.lookup:  # an encoding scales its own features
        return None
    inputs, neurons = model.sizes[:2]
    layer = model.parameters[: (inputs + 1) * neurons].reshape(inputs + 1, neurons)
    rows = np.arange(0, data.rows, -(-data.rows // _SAMPLE_ROWS))
    X = data.X[rows if data.index is None else data.index[rows]].astype(np.float64)
    layer = layer.astype(np.float64)  # or NumPy 1 takes large buffers to convert it in
    # Not X @ weights: OpenBLAS ends the process if it cannot get the memory for its buffer.
    sums = np.einsum("ri,in->rn", X, layer[:-1]) + layer[-1]
    typical = float(np.median(np.abs(sums)))
    if not typical > _FLAT_BEYOND[activation]:
        return None
    return (
        f"The {activation} is saturated: its weighted sums are about {typical:.3g} in size, where "
        "it is flat and has no slope to follow. Scale the inputs to values near 1, as with "
        "(X - X.mean(axis=0)) / X.std(axis=0), or start from smaller weights."
    )


def misleading_nudge(
    model: NativeModel,
    data: Examples,
    nudged: Array,
    eps: float,
    constant: float,
    reach: float,
    as_a_whole: bool = False,
) -> str | None:
    """Whether slopes found by nudging are so far from the exact ones that learning suffers.

    Args:
        model: It has the parameters at which the slopes were taken.
        data: The rows over which they were taken.
        nudged: The slopes, with NaN for any that should not be judged.
        eps: The nudge.
        constant: The best constant's loss.
        reach: How far the run moves a parameter whose slope stays 1: its rate times its steps.
        as_a_whole: Whether the whole gradient must be wrong, and not only one slope.
    """
    judged = ~np.isnan(nudged)
    _, loss, slopes = model.evaluate(data, "backprop", eps)
    exact = np.where(judged, slopes, 0).astype(np.float64)
    errors = np.where(judged, np.abs(nudged - exact), 0)
    if as_a_whole and np.linalg.norm(errors) <= 0.5 * np.linalg.norm(exact):
        return None
    gain = small_gain(float(loss), constant or 1.0)
    suspects = np.flatnonzero((errors > 0.5 * np.abs(exact)) & (reach * exact**2 > gain))
    steepest_first = suspects[np.argsort(-np.abs(exact[suspects]))]
    for parameter in steepest_first[:_MOST_SUSPECTS]:
        slope = exact[parameter]
        # At a minimum every nudged slope is wrong, but there is nothing to gain. On a parabola,
        # if any step gains g, so does the step whose linear estimate is 2g.
        if not _change(model, data, parameter, -2 * gain / slope) < -gain:
            continue
        nudges = eps * 10.0 ** np.arange(-8, 9)
        misses = [abs(_change(model, data, parameter, nudge) / nudge - slope) for nudge in nudges]
        best = int(np.argmin(np.nan_to_num(misses, nan=np.inf)))
        if misses[best] < 0.1 * abs(slope):
            return _nudge_message(eps, nudges[best] > eps, nudged[parameter], slope)
    return None


def _change(model: NativeModel, data: Examples, parameter: int, distance: float) -> float:
    """How much the loss rises when one parameter moves."""
    moved = model.parameters.astype(np.float64)
    moved[parameter] += distance
    return model.copy(as_float32(moved)).loss(data) - model.loss(data)


def _nudge_message(eps: float, too_small: bool, nudged: float, exact: float) -> str:
    slopes = f"a slope of {exact:.3g} came out as {nudged:.3g}"
    if too_small:
        return (
            f"eps={eps:g} is too small: the nudge is lost in float32's rounding, so {slopes}. "
            "Use a larger eps or method='backprop', or scale X and y to values near 1."
        )
    return (
        f"eps={eps:g} is too large: the loss bends within the nudge, so {slopes}. "
        "Use a smaller eps or method='backprop', or scale X and y to values near 1."
    )
