"""The networks as constants: their shapes, and their weights in the order of use."""

from itertools import groupby

import numpy as np

from ..exported import ExportedModel, Layer
from .source import Source, listed, singles

_WIDE_LAYER = 256  # weights; below this, 16 sums at once cost more code than they save time
_LONG_SUM = 24  # inputs; from here on, a lone neuron is worth splitting into four partial sums


def shape_of(member: list[Layer]) -> str:
    return " -> ".join([str(member[0].inputs), *(f"{k.outputs} {k.activation}" for k in member)])


def groups_of(exported: ExportedModel) -> list[list[list[Layer]]]:
    """The members, with those of one shape together: they share their code."""
    return [list(alike) for _, alike in groupby(sorted(exported.members, key=shape_of), shape_of)]


def add_networks(source: Source, exported: ExportedModel) -> None:
    groups, widths, lines = groups_of(exported), set(), []
    for group in groups:
        lines.append(f"NETWORK({len(group)},")
        for layer in group[0]:
            width, rest = _widths(layer)
            widths |= {width, rest}
            long = rest == 1 < width and layer.inputs >= _LONG_SUM
            smooth = layer is not group[0][-1] and layer.activation in ("sigmoid", "silu")
            lines.append(
                f"    LAYER({'rational_' * smooth}{layer.activation}, {layer.inputs}, "
                f"{layer.outputs}, {width}, dense{width}, {rest}, "
                f"{'long_neuron' if long else f'dense{rest}'})"
            )
        lines[-1] += ")"
    source.add(
        "/* NETWORK(copies, layers); LAYER(activation, inputs, outputs, two sizes of block). */",
        " \\\n    ".join(["#define $_NETWORKS(NETWORK, LAYER)", *lines]),
        "#define $_WIDTHS(WIDTH) " + " ".join(f"WIDTH({width})" for width in sorted(widths)),
    )
    sizes = [[layer.outputs for layer in member] for member in exported.members]
    odd, even = (max(n + -n % 4 for each in sizes for n in [1, *each[k::2]]) for k in (0, 1))
    source.define(
        MEMBERS=len(sizes),
        FEATURES=exported.features,
        LAST=exported.last_width,
        ODD=odd,
        EVEN=even,
        WIDEST=max(odd, even, exported.features),
        NEURONS=max(map(sum, sizes)),
        DEPTH=max(map(len, sizes)),
    )
    _add_weights(source, [member for group in groups for member in group])


def _widths(layer: Layer) -> tuple[int, int]:
    """The neurons in each block while whole ones fit, and in each block of the rest."""
    if layer.activation == "step":  # it can turn on a sum's last bit, so add in Python's order
        return 1, 1
    width = 16 if layer.weights.size >= _WIDE_LAYER else 8
    rest = layer.outputs % width
    return width, 1 if 0 < rest < 4 and layer.inputs >= _LONG_SUM else rest or width


def _add_weights(source: Source, members: list[list[Layer]]) -> None:
    lines = ["/* For each block of neurons: their biases, then weights for each input. */"]
    total = 0
    for number, member in enumerate(members, 1):
        place = f"network {number}, " if len(members) > 1 else ""
        for depth, layer in enumerate(member, 1):
            rows = np.vstack([layer.biases, layer.weights])
            texts = np.array(singles(rows), object).reshape(rows.shape)
            total, at = total + rows.size, 0
            while at < layer.outputs:
                width, rest = _widths(layer)
                width = width if at + width <= layer.outputs else rest
                lines.append(f"/* {place}layer {depth}, from neuron {at} */")
                block = texts[:, at : at + width].ravel().tolist()
                lines += listed(block, width if 1 < width <= 6 else 4)
                at += width
    source.array(f"float $_weights[{total}]", lines, 4 * total)
