"""One neuron's arithmetic with its numbers: a row on its way through, and a nudge's slope."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..checks import choice, number, positive
from ..reference.activations import slope_of
from ..reporting import activation_name
from .canvas import COLOURS, LITERAL, Axes, axes, short
from .slices import LossSlice, parameter_names

_MOST_INPUTS = 5
_CURVE_POINTS = 101
_TIMES = "\N{MULTIPLICATION SIGN}"
_ACCENT = COLOURS[5]
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", **LITERAL}


def nudge(
    neuron: Any, X: Any, y: Any, ax: Axes | None = None, *, eps: float = 0.25, over: str = "w1"
) -> Axes:
    """The mse as one parameter varies, the nudge, and the line whose slope the nudge measures.

    `over` names the parameter, from "w1", "w2", ... and "bias". The default `eps` is far larger
    than training's, so that it can be seen.
    """
    names = parameter_names(neuron, "nudge")
    parameter = names.index(choice("over", over, names))
    mse_at, eps = LossSlice(neuron, X, y, [parameter]), positive("eps", eps)
    start = float(neuron.parameters[parameter])
    before, after = mse_at(start), mse_at(start + eps)
    slope = (after - before) / eps

    ax = axes(ax)
    values = np.linspace(start - 1.5 * eps, start + 5 * eps, _CURVE_POINTS)
    ax.plot(values, [mse_at(value) for value in values], color=COLOURS[0], lw=2)
    reach = np.array([-0.8 * eps, 2.2 * eps])
    label = f"slope = {after - before:.3g} / {eps:g} = {slope:.3g}"
    ax.plot(start + reach, before + slope * reach, "--", color=_ACCENT, label=label, gid="secant")
    ax.plot([start, start + eps, start + eps], [before, before, after], color="black", lw=1.2)
    ax.plot([start, start + eps], [before, after], "o", color=_ACCENT)
    offset: dict[str, Any] = {"textcoords": "offset points"}
    side, align = ((0, 4), "bottom") if slope < 0 else ((0, -4), "top")
    ax.annotate(f"eps = {eps:g}", (start + eps, before), side, ha="center", va=align, **offset)
    change = f"the loss moves by {after - before:.3g}"
    ax.annotate(change, (start + eps, (before + after) / 2), (6, 0), va="center", **offset)
    ax.set(xlabel=over, ylabel="loss")
    ax.legend(loc="upper right" if slope < 0 else "upper left")
    ax.grid(alpha=0.25)
    return ax


def neuron(
    neuron: Any,
    x: Any,
    ax: Axes | None = None,
    *,
    names: Sequence[str] | None = None,
    target: float | None = None,
) -> Axes:
    """One row on its way through a neuron: the inputs, the weights, the sum and the output.

    With a `target` it goes on to the squared error, and shows the chain rule on the way back.
    """
    parameter_names(neuron, "neuron")
    row = np.ravel(x)
    if len(row) != neuron.inputs or neuron.inputs > _MOST_INPUTS:
        raise ValueError(
            f"plot.neuron draws one row of up to {_MOST_INPUTS} inputs, but x has shape "
            f"{np.shape(x)} and the neuron has {neuron.inputs}."
        )
    names = [f"x{i + 1}" for i in range(len(row))] if names is None else names
    if len(names) != len(row):
        raise ValueError(f"names has {len(names)} entries, but the neuron has {len(row)} inputs.")
    total, output = neuron.weighted_sum(row), neuron.forward(row)

    ax = axes(ax)
    heights = np.linspace(1, -1, len(row) + 1)
    for name, value, weight, height in zip(names, row, neuron.weights, heights, strict=False):
        _box(ax, (0, height), f"{short(name)}\n{value:.4g}")
        _arrow(ax, (0, height), (1, 0), f"{_TIMES} {weight:.4g}")
    _box(ax, (0, heights[-1]), f"bias\n{neuron.bias:.4g}")
    _arrow(ax, (0, heights[-1]), (1, 0), "+")
    _box(ax, (1, 0), f"sum\n{total:.4g}")
    _arrow(ax, (1, 0), (2, 0), short(activation_name(neuron.activation)))
    _box(ax, (2, 0), f"output\n{output:.4g}")
    if target is not None:
        _draw_chain_rule(ax, slope_of(neuron.activation)(total, output), output, target)
    ax.set(xlim=(-0.3, 2.3 if target is None else 3.3), ylim=(-1.3, 1.3))
    ax.set_axis_off()
    return ax


def _draw_chain_rule(ax: Axes, steepness: float, output: float, target: float) -> None:
    error = output - number("target", target)
    _arrow(ax, (2, 0), (3, 0), f"target {target:g}")
    _box(ax, (3, 0), f"error\N{SUPERSCRIPT TWO}\n{error**2:.4g}")
    back = {"arrowstyle": "-|>", "color": _ACCENT, "lw": 1.5, "connectionstyle": "arc3,rad=-0.3"}
    links = {2: f"2 {_TIMES} error\n{2 * error:.4g}", 1: f"steepness\n{steepness:.4g}"}
    for place, text in links.items():
        ax.annotate("", (place + 0.08, -0.28), (place + 0.92, -0.28), arrowprops=back)
        ax.text(place + 0.5, -0.68, text, color=_ACCENT, **_CENTRED)
    product = f"{2 * error:.4g} {_TIMES} {steepness:.4g}"
    ax.text(2, -1.08, f"delta = {product} = {2 * error * steepness:.4g}", weight="bold", **_CENTRED)


def _box(ax: Axes, place: tuple[float, float], text: str) -> None:
    frame = {"boxstyle": "round,pad=0.45", "facecolor": "#EAF3F9", "edgecolor": COLOURS[0]}
    ax.text(*place, text, bbox=frame, zorder=4, **_CENTRED)


def _arrow(ax: Axes, start: tuple[float, float], end: tuple[float, float], text: str) -> None:
    ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": "black", "shrinkB": 24})
    middle = np.add(start, end) / 2
    beside = (0 if start[1] == 0 else 10, 9 if start[1] >= 0 else -9)
    ax.annotate(text, tuple(middle), beside, textcoords="offset points", **_CENTRED)
