"""The weights and the forward pass in exported C.

A layer is computed a block of neurons at a time, with each neuron's sum in its own variable. The
sums then stay in registers on a microcontroller, and become vectors on a desktop at plain -O2.
The weights are stored in the order of use, so one pointer walks through them all.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..plan import Layer, Plan
from .activations import activate, padded
from .source import Source, array, function, listed, singles

_WIDE_LAYER = 256  # weights; below this, 16 sums at once cost more code than they save time
_LONG_SUM = 24  # inputs; from here on, a lone neuron is worth splitting into four partial sums

_NEURON = """
/* One neuron's weighted sum. Reads its bias, then its weights; returns what follows them. */
$_KERNEL const float *$_dense1(const float *w, const float *in, int inputs, float *out)
{
    const float bias = *w++;
    float sum = 0.0f;
    for (int i = 0; i < inputs; i++) sum += in[i] * *w++;
    *out = sum + bias;
    return w;
}
"""
_LONG_NEURON = """
/* One neuron's weighted sum, as four partial sums that need not wait for each other. */
$_KERNEL const float *$_dense1_long(const float *w, const float *in, int inputs, float *out)
{
    const float bias = *w++;
    float s0 = 0.0f, s1 = 0.0f, s2 = 0.0f, s3 = 0.0f;
    for (; inputs >= 4; inputs -= 4, in += 4, w += 4) {
        s0 += in[0] * w[0]; s1 += in[1] * w[1]; s2 += in[2] * w[2]; s3 += in[3] * w[3];
    }
    float sum = (s0 + s2) + (s1 + s3);
    for (; inputs > 0; inputs--) sum += *in++ * *w++;
    *out = sum + bias;
    return w;
}
"""


class Run(NamedTuple):
    """`blocks` blocks of `width` neurons each, starting at neuron `first`."""

    first: int
    width: int
    blocks: int


class Group(NamedTuple):
    """Members of one shape, which share their code. `suffix` ends their functions' names."""

    members: list[list[Layer]]
    suffix: str

    @property
    def layers(self) -> list[Layer]:
        return self.members[0]

    @property
    def shape(self) -> str:
        steps = [f"{layer.outputs} {layer.activation}" for layer in self.layers]
        return " -> ".join([str(self.layers[0].inputs), *steps])


def group_members(plan: Plan) -> list[Group]:
    def shape(member: list[Layer]) -> str:
        return Group([member], "").shape

    groups = [list(alike) for _, alike in groupby(sorted(plan.members, key=shape), shape)]
    return [Group(alike, str(at) if len(groups) > 1 else "") for at, alike in enumerate(groups, 1)]


def runs(layer: Layer) -> list[Run]:
    if layer.activation == "step":  # it can turn on a sum's last bit, so add in Python's order
        return [Run(0, 1, layer.outputs)]
    width = 16 if layer.weights.size >= _WIDE_LAYER else 8
    count, rest = divmod(layer.outputs, width)
    few_and_long = rest < 4 and layer.inputs >= _LONG_SUM
    last = Run(count * width, 1, rest) if few_and_long else Run(count * width, rest, 1)
    return [run for run in (Run(0, width, count), last) if run.width * run.blocks]


def add_weights(source: Source, groups: list[Group]) -> None:
    members = [member for group in groups for member in group.members]
    lines, total = [], 0
    for number, member in enumerate(members, 1):
        place = f"network {number}, " if len(members) > 1 else ""
        for depth, layer in enumerate(member, 1):
            rows = np.vstack([layer.biases, layer.weights])
            literals = np.array(singles(rows), object).reshape(rows.shape)
            total += rows.size
            for first, width, count in runs(layer):
                for at in range(first, first + width * count, width):
                    neurons = f"neurons {at} to {at + width - 1}" if width > 1 else f"neuron {at}"
                    lines.append(f"/* {place}layer {depth}, {neurons} */")
                    block = literals[:, at : at + width].ravel().tolist()
                    lines += listed(block, width if 1 < width <= 6 else 4)
    comment = "/* For each block of neurons: their biases, then their weights for each input. */\n"
    source.add(comment + array(f"float $_weights[{total}]", lines), data=4 * total)


def add_network(source: Source, group: Group) -> None:
    """Define `$_network<suffix>`, the forward pass of one member."""
    *hidden, _ = group.layers
    lengths = {
        name: max(padded(layer.outputs) for layer in hidden[turn::2])
        for turn, name in enumerate("ab"[: len(hidden)])
    }
    body = [declare(lengths)] if lengths else []
    values = "in"
    for depth, layer in enumerate(group.layers):
        out = "ab"[depth % 2] if depth < len(hidden) else "out"
        body += weighted_sums(source, layer, values, out)
        body += activate(source, layer.activation, out, layer.outputs, hidden=out != "out")
        values = out
    text = function(
        f"{group.shape}. Returns the end of the weights that it read.",
        f"static const float *$_network{group.suffix}(const float *w, const float *in, float *out)",
        [*body, "return w;"],
    )
    source.add(text, code=20, arrays=4 * sum(lengths.values()))


def declare(lengths: dict[str, int]) -> str:
    return "float " + ", ".join(f"{name}[{length}]" for name, length in lengths.items()) + ";"


def weighted_sums(source: Source, layer: Layer, values: str, out: str) -> list[str]:
    """Statements that fill the array `out` from the array `values`, and move `w` past `layer`."""
    lines = []
    for first, width, count in runs(layer):
        call = f"w = {_add_kernel(source, layer, width)}(w, {values}, {layer.inputs}, {out}"
        if count == 1:
            lines.append(f"{call} + {first});" if first else f"{call});")
        else:
            end = first + width * count
            lines.append(f"for (int i = {first}; i < {end}; i += {width}) {call} + i);")
        source.cost.code += 16 if count == 1 else 32
    return lines


def each_member(group: Group, statements: list[str]) -> list[str]:
    """`statements` once for each member of `group`."""
    if len(group.members) == 1:
        return statements
    opening = f"for (int member = 0; member < {len(group.members)}; member++) {{"
    return [opening, *("    " + statement for statement in statements), "}"]


def _add_kernel(source: Source, layer: Layer, width: int) -> str:
    if width == 1 and layer.inputs >= _LONG_SUM and layer.activation != "step":
        source.add(_LONG_NEURON, code=170)
        return "$_dense1_long"
    if width == 1:
        source.add(_NEURON, code=50)
        return "$_dense1"

    def for_all(template: str) -> list[str]:
        parts = [template.format(k=k) for k in range(width)]
        return [" ".join(parts[at : at + 4]) for at in range(0, width, 4)]

    text = function(
        f"The weighted sums of {width} neurons. Returns the end of the weights that it read.\n"
        " * `volatile` steers compilers into vectorising across the neurons, not the inputs.",
        f"$_KERNEL const float *$_dense{width}"
        "(const float *w, const volatile float *in,\n    int inputs, float *out)",
        [
            *(f"float {line[:-1]};" for line in for_all("s{k} = w[{k}],")),
            "do {",
            "    const float v = *in++;",
            f"    w += {width};",
            *("    " + line for line in for_all("s{k} += v * w[{k}];")),
            "} while (--inputs > 0);",
            *for_all("out[{k}] = s{k};"),
            f"return w + {width};",
        ],
    )
    source.add(text, code=36 + 16 * width)
    return f"$_dense{width}"
