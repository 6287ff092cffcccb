"""The activations in exported C."""

from .source import Source

# A formula of {z}, and the bytes of code that it takes.
_FORMULAS = {
    "step": ("{z} >= 0.0f ? 1.0f : {z} < 0.0f ? 0.0f : {z}", 70),
    "relu": ("{z} < 0.0f ? 0.0f : {z}", 44),
    "sigmoid": ("1.0f / (1.0f + expf(-{z}))", 60),
    "tanh": ("tanhf({z})", 40),
    "silu": ("{z} / (1.0f + expf(-{z}))", 64),
}

# Hidden layers avoid libm, whose calls would take most of the time and cannot be vectorised.
# With r = tanh(z / 2), tanh(z) = 2r / (1 + r^2) and sigmoid(2z) = (1 + r)^2 / (2 + 2r^2). Both
# flatten out as r nears 1, so a short rational function will do for r: its coefficients are a
# minimax fit that leaves tanh within 8e-9 before rounding.
_HALF_TANH = """
/* tanh(z / 2) for |z| <= 9.5, accurate enough to give tanh and the sigmoid to 2e-7. */
static inline float $_half_tanh(float z)
{
    const float s = z * z;
    return z * (0.5f + s * (0.014881392f + s * 5.7011624e-05f))
           / (1.0f + s * (0.11309607f + s * (0.0012054056f + s * 1.224345e-06f)));
}
"""
_LIMIT = """
/* A pass of its own: inside the next loop, its comparisons would stop that being vectorised. */
$_KERNEL void $_limit(float *z, int quads, float limit)
{
    for (int i = 0; i < 4 * quads; i++) z[i] = $_clip(z[i], -limit, limit);
}
"""
_TANH = """
/* tanh of 4 * quads values. */
$_KERNEL void $_tanh(float *z, int quads)
{
    $_limit(z, quads, 9.5f);
    for (int i = 0; i < 4 * quads; i++) {
        const float r = $_half_tanh(z[i]);
        z[i] = (r + r) / (1.0f + r * r);
    }
}
"""
_SIGMOID = """
/* The sigmoid of 4 * quads values. */
$_KERNEL void $_sigmoid(float *z, int quads)
{
    $_limit(z, quads, 19.0f);
    for (int i = 0; i < 4 * quads; i++) {
        const float r = $_half_tanh(0.5f * z[i]);
        z[i] = (1.0f + r) * (1.0f + r) / (2.0f + 2.0f * r * r);
    }
}
"""
_SILU = """
/* z * sigmoid(z) of 4 * quads values. */
static void $_silu(float *z, int quads)
{
    for (; quads > 0; quads--, z += 4) {
        float gate[4];
        for (int i = 0; i < 4; i++) gate[i] = z[i];
        $_sigmoid(gate, 1);
        for (int i = 0; i < 4; i++) gate[i] *= z[i];
        for (int i = 0; i < 4; i++) z[i] = z[i] < -19.0f ? 0.0f : gate[i];
    }
}
"""
_SOFTMAX = """
static void $_softmax(float *z, int count)
{
    float top = z[0], sum = 0.0f;
    for (int i = 1; i < count; i++) top = z[i] > top ? z[i] : top;
    for (int i = 0; i < count; i++) sum += z[i] = expf(z[i] - top);
    for (int i = 0; i < count; i++) z[i] /= sum;
}
"""
_CLIP = """
static inline float $_clip(float z, float low, float high)
{
    z = z < low ? low : z;
    return z > high ? high : z;
}
"""


def add_clip(source: Source) -> None:
    source.add(_CLIP, code=40)


def padded(width: int) -> int:
    """The length of a hidden layer's array: whole vectors of four."""
    return width + -width % 4


def activate(source: Source, activation: str, values: str, width: int, hidden: bool) -> list[str]:
    """Statements that apply `activation` to the array `values`."""
    if activation == "identity":
        return []
    if activation == "softmax":
        source.add(_SOFTMAX, code=130)
        return [f"$_softmax({values}, {width});"]

    lines = []
    if hidden and padded(width) > width:
        spare = " = ".join(f"{values}[{at}]" for at in range(width, padded(width)))
        lines, width = [f"{spare} = 0.0f;"], padded(width)
        source.cost.code += 16
    if hidden and activation in ("tanh", "sigmoid", "silu"):
        add_clip(source)
        source.add(_LIMIT, code=40)
        source.add(_HALF_TANH, code=90)
        source.add(_TANH if activation == "tanh" else _SIGMOID, code=110)
        if activation == "silu":
            source.add(_SILU, code=120, arrays=16)
        source.cost.code += 10
        return [*lines, f"$_{activation}({values}, {width // 4});"]
    formula, code = _FORMULAS[activation]
    source.cost.code += code
    return [*lines, each(width, f"{values}[i] = {formula.format(z=f'{values}[i]')};")]


def each(count: int | str, statement: str) -> str:
    """`statement` for every i below `count`."""
    if count == 1:
        return statement.replace("[i]", "[0]")
    return f"for (int i = 0; i < {count}; i++) {statement}"
