"""The comment that opens an exported header: all that its user needs to know."""

import numpy as np

from ...reporting import counted
from ...tables.columns import CategoryColumn, Column, NumberColumn
from ...tables.values.zones import UTC
from ..exported import ExportedModel
from .network import groups_of, shape_of
from .self_test import ROWS
from .source import CSource, c_type, quoted
from .window import WindowCode

_FUNCTIONS = {
    "int $_push($_window *w, const $_real *sample)": "Adds sample[$_CHANNELS] to w, which starts "
    "as {0}. Returns 1 when a window is whole: until the next push, w->x is then the x below.",
    "void $_predict(const $_real *x, $_real *out)": "Reads x[$_INPUTS] and writes out[$_OUTPUTS].",
    "void $_predict_interval(const $_real *x, $_real *low, $_real *high)": "Writes ends for each "
    "output, between which a share $_COVERAGE of true values lie.",
    "int $_classify(const $_real *x)": "The likeliest class's place in out.",
    "char *$_class_name(int place, char *text)": "Copies $_class_names[place], in UTF-8 (on an "
    "AVR or ESP8266, in flash), to text[$_NAME_SIZE].",
    "int $_outside_range(const $_real *x)": "Counts readings unlike any in training, such as one "
    "well past its range below. Trust the outputs only if it is 0.",
    "void $_jacobian(const $_real *x, $_real *jacobian)": "Writes d out[o] / d x[i] to "
    "jacobian[o * $_INPUTS + i]; 0 unless x[i] is a number.",
    "int $_self_test(void)": f"Counts outputs that differ from Python's on {ROWS} rows: 0 passes.",
}


def opening_comment(exported: ExportedModel, source: CSource, window: WindowCode | None) -> str:
    lines = [f"A tinynn {exported.kind} for C99 or C++. To change it, export it again."]
    for group in groups_of(exported.networks):
        lines.append(f"  {counted(len(group), 'network')} of {shape_of(group[0])}")
    if exported.integers:
        lines.append("  in integers, with 8-bit weights")
    if len(exported.networks) > 1:
        lines.append("  Their outputs are averaged.")
    if exported.forecast:
        lines.append("  Rows after the end of training carry on from their series' last level.")
    lines.append("")
    for signature, meaning in _FUNCTIONS.items():
        if any(signature in piece for piece in source.pieces):
            lines += [f"{signature};", f"    {meaning}"]

    scales = [1.0] * len(exported.outputs)
    if exported.whole and exported.integers:
        scales = exported.integers.scales
    lines += ["", f"Inputs ($_real is {c_type(exported.real)}):"]
    lines += window.describe_samples() if window else _inputs(exported)
    lines.append("Outputs:")
    if exported.columns:
        what = "" if exported.classes is None else "the probability of "
        lines += [
            f"  {f'out[{at}]':7} {what}{quoted(name)}{_times(scales[at])}"
            for at, name in enumerate(exported.outputs)
        ]
    else:
        lines.append(f"  {_span('out', len(exported.outputs))}: the last layer's outputs")

    tests = sum(source.sizes.get(name, 0) for name in ("tests", "tolerances"))
    extra = f", and {tests} more if the self-test is called" if tests else ""
    lines += ["", f"Constants: {sum(source.sizes.values()) - tests} bytes of flash{extra}."]
    if window:
        lines.append(window.describe_ram())
    lines.append("No heap and no static RAM: threads and interrupts may call it at the same time.")
    return "/* " + "\n * ".join(lines).replace(" * \n", " *\n") + "\n */"


def _inputs(exported: ExportedModel) -> list[str]:
    if not exported.columns:
        return [f"  {_span('x', exported.inputs)}: as given to forward in Python"]
    blank = "$_BLANK" if exported.whole else "NAN"
    lines = []
    for at, column in enumerate(exported.columns):
        meaning = _meaning(column) + _times(exported.reading_scales.get(at, 1))
        if isinstance(column, NumberColumn | CategoryColumn) and column.reading.blanks:
            meaning += f"; give {blank} for {', '.join(map(quoted, column.reading.blanks))}"
        lines.append(f"  {f'x[{at}]':7} {quoted(column.name)}: {meaning}")
    return [*lines, f"  Give {blank} for a blank. The ranges are those of training, unscaled."]


def _meaning(column: Column) -> str:
    if isinstance(column, CategoryColumn) and not column.categories:
        return "any number, unless it is blank"
    if isinstance(column, CategoryColumn):
        return "a category; its values are named below"
    if not isinstance(column, NumberColumn):
        return f"ignored ({quoted(column.reason)[1:-1]})"
    ends = (column.minimum, column.maximum)
    if column.kind == "date" and max(map(abs, ends)) < 2**60:
        first, last = (np.datetime64(int(end), "s") for end in ends)
        clock = "in UTC" if column.reading.zone == UTC else "by the local clock"
        if column.reading.zone not in ("", UTC):
            clock += f" of {quoted(column.reading.zone)}"
        return f"seconds since 1970 {clock}, {first} to {last}"
    digits = next((d for d in range(6, 17) if f"{ends[0]:.{d - 3}g}" != f"{ends[1]:.{d - 3}g}"), 6)
    unit = "seconds since midnight" if column.kind == "time" else quoted(column.reading.unit)[1:-1]
    return " to ".join(f"{end:.{digits}g}" for end in ends) + (f" ({unit})" if unit else "")


def _times(scale: float) -> str:
    return "" if scale == 1 else f", TIMES {scale:.15g} and rounded"


def _span(name: str, count: int) -> str:
    return f"{name}[0] to {name}[{count - 1}]" if count > 1 else f"{name}[0]"
