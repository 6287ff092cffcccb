"""NAME_jacobian in exported C: each member runs forward once, then backward from each output."""

from ..plan import Layer, Plan
from .activations import activate, each, padded
from .network import Group, declare, each_member, runs, weighted_sums
from .source import Source, function, indent
from .table import each_ramp

SIGNATURE = "void $_jacobian(const $_real *x, $_real *jacobian)"

# The slope of an activation from its output {a}; silu's needs its input {z} too.
_SLOPES = {
    "step": "0.0f",
    "relu": "{a} > 0.0f ? 1.0f : 0.0f",
    "sigmoid": "{a} * (1.0f - {a})",
    "tanh": "1.0f - {a} * {a}",
    "silu": "{a} + (1.0f - {a}) / (1.0f + expf(-{z}))",
}

_BACKWARD = """
/* Carries the slopes by a layer's sums back to its inputs, for blocks of `width` neurons. */
static void $_backward(const float *w, int blocks, int width, const float *by_sum, int inputs,
    float *by_input)
{
    for (; blocks > 0; blocks--, by_sum += width) {
        w += width; /* the biases */
        for (int i = 0; i < inputs; i++) {
            float slope = 0.0f;
            for (int k = 0; k < width; k++) slope += by_sum[k] * *w++;
            by_input[i] += slope;
        }
    }
}
"""


def add_jacobian(source: Source, plan: Plan, groups: list[Group], start: list[str]) -> None:
    """Define `$_jacobian`. The statements `start` turn x into the array `features`."""
    size = len(plan.outputs) * plan.inputs
    body = [*start, f"for (long i = 0; i < {size}; i++) jacobian[i] = 0;"]
    if plan.ramps or not plan.columns:  # categories alone have no slopes
        source.add(_BACKWARD, code=110)
        _add_chain(source, plan)
        rows = "jacobian + $_INPUTS" if plan.binary else "jacobian"
        body.append("const float *w = $_weights;")
        for group in groups:
            _add_slopes(source, plan, group)
            body += each_member(group, [f"w = $_slopes{group.suffix}(w, x, features, {rows});"])
    if plan.binary:
        body.append(each("$_INPUTS", "jacobian[i] = -jacobian[$_INPUTS + i];"))
    source.add(function("", f"$_FUNCTION {SIGNATURE}", body), code=40 + 30 * len(groups))


def _add_chain(source: Source, plan: Plan) -> None:
    if plan.columns:
        body = each_ramp(
            plan,
            [
                "if (!isnan(v) && r->low <= z && z < r->high)",
                "    row[r->input] += factor * r->scale * ($_real)(r->slope * slopes[r->feature]);",
            ],
        )
    else:
        body = ["(void)x;", each("$_INPUTS", "row[i] += factor * ($_real)slopes[i];")]
    text = function(
        "Adds one output's slopes by the features, times `factor`, to its row of the Jacobian.",
        "static void $_chain(const $_real *x, const float *slopes, $_real factor, $_real *row)",
        body,
    )
    source.add(text, code=(240 if source.double else 160) if plan.columns else 50)


def _add_slopes(source: Source, plan: Plan, group: Group) -> None:
    layers, last = group.layers, len(group.layers)
    lengths, forward = {}, []
    backward: list[str] = []
    for depth, layer in enumerate(layers, 1):
        values = f"a{depth}"
        lengths[values] = padded(layer.outputs)
        forward.append(f"const float *const w{depth} = w;")
        forward += weighted_sums(source, layer, f"a{depth - 1}", values)
        if layer.activation == "silu":
            lengths[f"z{depth}"] = layer.outputs
            forward.append(each(layer.outputs, f"z{depth}[i] = {values}[i];"))
            source.cost.code += 100
        forward += activate(source, layer.activation, values, layer.outputs, hidden=depth < last)
        backward[:0] = _step_back(source, layer, depth)

    widths = [plan.features, *(layer.outputs for layer in layers)]
    lengths |= {"d0": max(widths[0::2]), "d1": max(widths[1::2])}
    seed = "i == o ? 1.0f : 0.0f"
    if layers[-1].activation == "softmax":
        seed = f"a{last}[o] * (({seed}) - a{last}[i])"
    factor = source.real(1 / len(plan.members))
    if plan.scale is not None:
        factor += " * $_target_scale[o]"
    body = [
        declare(lengths),
        *forward,
        f"for (int o = 0; o < {plan.last_width}; o++, rows += $_INPUTS) {{",
        f"    for (int i = 0; i < {plan.last_width}; i++) d{last % 2}[i] = {seed};",
        indent([*backward, f"$_chain(x, d0, {factor}, rows);"]),
        "}",
        "return w;",
    ]
    signature = (
        f"static const float *$_slopes{group.suffix}"
        "(const float *w, const $_real *x, const float *a0, $_real *rows)"
    )
    text = function(f"Adds one {group.shape} network's share of the Jacobian.", signature, body)
    source.add(text, code=70, arrays=4 * sum(lengths.values()))


def _step_back(source: Source, layer: Layer, depth: int) -> list[str]:
    """Statements that turn the slopes by a layer's outputs into those by its inputs."""
    after, before = f"d{depth % 2}", f"d{(depth - 1) % 2}"
    lines = []
    if layer.activation in _SLOPES:
        slope = _SLOPES[layer.activation].format(a=f"a{depth}[i]", z=f"z{depth}[i]")
        lines.append(each(layer.outputs, f"{after}[i] *= {slope};"))
    lines.append(each(layer.inputs, f"{before}[i] = 0.0f;"))
    for first, width, count in runs(layer):
        weights = f"w{depth} + {first * (layer.inputs + 1)}" if first else f"w{depth}"
        slopes = f"{after} + {first}" if first else after
        lines.append(
            f"$_backward({weights}, {count}, {width}, {slopes}, {layer.inputs}, {before});"
        )
    source.cost.code += 32 * len(lines)
    return lines
