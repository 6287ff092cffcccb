"""Line plots: the loss during training, and the activations."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from ..reference.activations import ACTIVATIONS, Activation, function_of
from ..reporting import activation_name
from .canvas import COLOURS, Axes, axes, legend

_CURVE = "tinynn-loss"  # marks our lines, so that several runs can share Axes and a legend
_MOST_DOTS = 30


def loss(history: Any, ax: Axes | None = None, *, label: str | None = None) -> Axes:
    """The loss curve, with the validation loss if there is one.

    Call it again with the same `ax` and another `label` to compare runs. The scale is
    logarithmic when the loss spans more than a factor of 100.
    """
    if not hasattr(history, "iterations"):
        raise TypeError(
            f"plot.loss needs the History that training returns, not a {type(history).__name__}."
        )
    ax = axes(ax)
    steps = np.asarray(history.iterations)
    validation = history.validation_loss
    style: dict[str, Any] = {"gid": _CURVE, "marker": "." if len(steps) <= _MOST_DOTS else None}
    (line,) = ax.plot(steps, history.loss, label=label or "training", **style)
    if validation is not None:
        if label:  # one colour for each run
            style["color"] = line.get_color()
        name = f"{label}, validation" if label else "validation"
        (line,) = ax.plot(steps, validation, linestyle="--", label=name, **style)
        kept = steps == history.best
        ax.plot(steps[kept], np.asarray(validation)[kept], "o", color=line.get_color())

    curves = [line for line in ax.get_lines() if line.get_gid() == _CURVE]
    if label or len(curves) > 1:
        legend(ax, curves, [str(curve.get_label()) for curve in curves], loc="best")
    values = np.concatenate([np.asarray(curve.get_ydata(), float) for curve in curves])
    positive = values[values > 0]
    if len(positive) and positive.max() > 100 * positive.min():
        ax.set_yscale("log")
    ax.locator_params(axis="x", integer=True, nbins=5)
    ax.set(xlabel=history.unit, ylabel="loss")
    ax.grid(alpha=0.25)
    return ax


def activations(
    names: Activation | Sequence[Activation] | None = None, ax: Axes | None = None
) -> Axes:
    """Output against weighted sum, for one activation, several or (by default) all.

    An activation is a name, or your own function from a float to a float.
    """
    chosen = [names] if isinstance(names, str) or callable(names) else list(names or ACTIVATIONS)
    functions = [function_of(activation) for activation in chosen]
    ax = axes(ax)
    z = np.linspace(-6, 6, 1201)
    for colour, name, function in zip(cycle(COLOURS), map(activation_name, chosen), functions):
        dashes = "--" if name in ("step", "relu") and len(chosen) > 1 else "-"  # these overlap
        ax.plot(z, [function(value) for value in z], dashes, color=colour, label=name, lw=2)
    low, high = ax.get_ylim()
    ax.set(xlabel="weighted sum", ylabel="output", ylim=(max(low, -1.5), min(high, 2.5)))
    ax.grid(alpha=0.25)
    ax.legend(loc="upper left")
    return ax
