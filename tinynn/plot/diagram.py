"""A neuron or a small network, drawn with its weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..reporting import layers_of
from .canvas import COLOURS, LITERAL, Axes, axes, short

_WIDEST = 32
_MOST_LABELLED = 16  # weights in a layer; the numbers of more would overlap
_MOST_BIASES = 6
_LABEL_BOX = {"boxstyle": "round,pad=0.15", "color": "white"}
_CIRCLE: dict[str, Any] = {"color": "white", "mec": "black", "zorder": 2.5, "clip_on": False}
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "size": 8}


def network(model: Any, ax: Axes | None = None, *, names: Sequence[str] | None = None) -> Axes:
    """A circle for each neuron, holding its bias, and a line for each weight.

    A line is orange for a positive weight and blue for a negative one, and thicker for a larger.
    `names` labels the inputs.
    """
    if not hasattr(model, "weights"):
        raise TypeError(f"plot.network needs a Neuron or a Network, not a {type(model).__name__}.")
    layers = layers_of(model)
    sizes = [layers[0][0].shape[1], *(len(biases) for _, biases, _ in layers)]
    if max(sizes) > _WIDEST:
        raise ValueError(f"A diagram has room for {_WIDEST} neurons a layer, not {max(sizes):,}.")
    names = [f"x{i + 1}" for i in range(sizes[0])] if names is None else names
    if len(names) != sizes[0]:
        raise ValueError(f"names has {len(names)} entries, but the model has {sizes[0]} inputs.")

    ax = axes(ax)
    heights = [1 - (np.arange(size) + 0.5) / size for size in sizes]
    largest = max(np.abs(weights).max() for weights, _, _ in layers) or 1
    font = min(10, 220 / sizes[0])
    for name, height in zip(names, heights[0], strict=True):
        ax.text(-0.04, height, short(name), ha="right", va="center", size=font, **LITERAL)
    for k, (weights, biases, activation) in enumerate(layers):
        along = _clearest_place(heights[k], heights[k + 1], 0.4 if k else 0.25)
        for (neuron, source), weight in np.ndenumerate(weights):
            start, end = heights[k][source], heights[k + 1][neuron]
            width = (0.15 + abs(weight) / largest) * min(3.5, 24 / weights.size**0.5)
            ax.plot([k, k + 1], [start, end], color=COLOURS[int(weight >= 0)], lw=width)
            if weights.size <= _MOST_LABELLED:
                height = start + along * (end - start)
                ax.text(k + along, height, f"{weight:.3g}", bbox=_LABEL_BOX, **_CENTRED)
        size = min(32, 190 / len(biases))
        ax.plot(np.full(len(biases), k + 1), heights[k + 1], "o", markersize=size, **_CIRCLE)
        if len(biases) <= _MOST_BIASES:
            for bias, height in zip(biases, heights[k + 1], strict=True):
                ax.text(k + 1, height, f"bias\n{bias:.3g}", **_CENTRED)
        ax.text(k + 1, -0.05, short(activation), ha="center", **LITERAL)
    ax.set(xlim=(-0.1 * len(layers), 1.1 * len(layers)), ylim=(-0.08, 1.02))
    ax.set_axis_off()
    return ax


def _clearest_place(starts: Array, ends: Array, nearest: float) -> float:
    """How far along a layer's lines their labels lie furthest apart."""

    def gap(along: float) -> float:
        return float(np.diff(np.sort(np.add.outer((1 - along) * starts, along * ends), None)).min())

    places: list[float] = np.linspace(nearest, 0.62, 12).tolist()
    return 0.5 if 1 in (len(starts), len(ends)) else max(places, key=gap)
