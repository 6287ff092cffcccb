"""The networks as constants: their shapes, and their weights in the order of use."""

from itertools import groupby

import numpy as np

from ...arrays import Array
from ...network import Network
from ...reporting import layers_of
from .source import CSource, initialiser, singles

_WIDE_LAYER = 256  # weights; below this, 16 sums at once cost more code than they save time
_LONG_SUM = 24  # inputs; from here on, a lone neuron is worth splitting into four partial sums


def shape_of(network: Network) -> str:
    layers = zip(network.sizes[1:], network.activations, strict=True)
    return " -> ".join([str(network.sizes[0]), *(f"{size} {name}" for size, name in layers)])


def groups_of(networks: list[Network]) -> list[list[Network]]:
    """Those of one shape together: they share their code."""
    return [list(alike) for _, alike in groupby(sorted(networks, key=shape_of), shape_of)]


def add_networks(source: CSource, networks: list[Network]) -> None:
    groups, widths, lines = groups_of(networks), set(), []
    for group in groups:
        lines.append(f"NETWORK({len(group)},")
        for depth, (weights, _, activation) in enumerate(layers := layers_of(group[0]), 1):
            (outputs, inputs), (width, rest) = weights.shape, _widths(weights, activation)
            widths |= {width, rest}
            last = "long_neuron" if rest == 1 < width and inputs >= _LONG_SUM else f"dense{rest}"
            is_rational = depth < len(layers) and activation in ("sigmoid", "silu")
            name = "rational_" if is_rational else ""
            blocks = f"{width}, dense{width}, {rest}, {last}"
            lines.append(f"    LAYER({name}{activation}, {inputs}, {outputs}, {blocks})")
        lines[-1] += ")"
    source.add(
        "/* NETWORK(copies, layers); LAYER(activation, inputs, outputs, two sizes of block). */",
        " \\\n    ".join(["#define $_NETWORKS(NETWORK, LAYER)", *lines]),
        "#define $_WIDTHS(WIDTH) " + " ".join(f"WIDTH({width})" for width in sorted(widths)),
    )
    features, sizes = networks[0].sizes[0], [network.sizes[1:] for network in networks]
    odd, even = (max(n + -n % 4 for each in sizes for n in [1, *each[k::2]]) for k in (0, 1))
    source.define(MEMBERS=len(sizes), FEATURES=features, LAST=sizes[0][-1], ODD=odd, EVEN=even)
    widest = max(odd, even, features)
    source.define(WIDEST=widest, NEURONS=max(map(sum, sizes)), DEPTH=max(map(len, sizes)))
    _add_weights(source, [network for group in groups for network in group])


def _widths(weights: Array, activation: str) -> tuple[int, int]:
    """The neurons in each block while whole ones fit, and in each block of the rest."""
    if activation == "step":  # it can turn on a sum's last bit, so add in Python's order
        return 1, 1
    width = 16 if weights.size >= _WIDE_LAYER else 8
    rest = len(weights) % width
    return width, 1 if 0 < rest < 4 and weights.shape[1] >= _LONG_SUM else rest or width


def _add_weights(source: CSource, networks: list[Network]) -> None:
    lines = ["/* For each block of neurons: their biases, then weights for each input. */"]
    for number, network in enumerate(networks, 1):
        place = f"network {number}, " if len(networks) > 1 else ""
        for depth, (weights, biases, activation) in enumerate(layers_of(network), 1):
            rows, (width, rest) = np.vstack([biases, weights.T]), _widths(weights, activation)
            whole = len(biases) // width * width
            for at in (*range(0, whole, width), *range(whole, len(biases), rest)):
                count = width if at < whole else rest
                lines.append(f"/* {place}layer {depth}, from neuron {at} */")
                block = singles(rows[:, at : at + count])
                lines += initialiser(block, count if 1 < count <= 6 else 4)
    total = sum(len(network.parameters) for network in networks)
    source.array(f"float $_weights[{total}]", lines, 4 * total)
