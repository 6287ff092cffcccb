"""The comment that opens an exported header: all that its user needs to know."""

from typing import NamedTuple

import numpy as np

from ...tables.columns import CategoryColumn, Column, NumberColumn
from ..plan import Plan
from .network import Group
from .source import Cost, quoted

_CALL_FRAMES = 144  # bytes of saved registers along the deepest chain of calls, rounded up


class Entry(NamedTuple):
    """A public function, and for an optional one its cost."""

    signature: str
    meaning: str
    cost: Cost | None = None


def opening_comment(plan: Plan, groups: list[Group], entries: list[Entry], cost: Cost) -> str:
    lines = [f"A tinynn {plan.kind} for C99 or C++. To change it, export it again."]
    for group in groups:
        count = len(group.members)
        lines.append(f"  {count} network{'s' * (count > 1)} of {group.shape}")
    if len(plan.members) > 1:
        lines.append("  Their outputs are averaged.")
    lines.append("")
    for entry in entries:
        lines += [f"{entry.signature};", f"    {entry.meaning}"]

    lines += ["", f"Inputs ($_real is {'double' if plan.double else 'float'}):"]
    for at, column in enumerate(plan.columns):
        lines.append(f"  {f'x[{at}]':7} {quoted(column.name)}: {_meaning(column)}")
    if plan.columns:
        lines.append("  Give raw readings, and NAN for a blank. The ranges are those of training.")
    else:
        lines.append(f"  {_span('x', plan.inputs)}: as given to forward in Python")
    lines.append("Outputs:")
    if plan.columns:
        what = "" if plan.classes is None else "the probability of "
        lines += [
            f"  {f'out[{at}]':7} {what}{quoted(name)}" for at, name in enumerate(plan.outputs)
        ]
    else:
        lines.append(f"  {_span('out', len(plan.outputs))}: the last layer's outputs")

    lines += [
        "",
        "Memory, in bytes on a Cortex-M4F with gcc -Os, not counting library routines:",
        f"  flash: about {_flash(cost)} ({cost.data} of constants, the rest code)",
        f"  stack: about {_stack(cost)} ({cost.arrays} of arrays, the rest call frames)",
    ]
    for signature, _, extra in entries:
        if extra is not None:
            name = signature.split()[1].split("(")[0]
            lines.append(f"  {name}, if called: {_flash(extra)} more flash, {_stack(extra)} stack")
    lines.append("No heap and no static RAM: threads and interrupts may call it at the same time.")
    return "/* " + "\n * ".join(lines).replace(" * \n", " *\n") + "\n */"


def _meaning(column: Column) -> str:
    if isinstance(column, CategoryColumn) and not column.categories:
        return "NAN if it is blank, and any number if not"
    if isinstance(column, CategoryColumn):
        return "a category; its values are named below"
    if not isinstance(column, NumberColumn):
        return f"ignored ({quoted(column.reason)[1:-1]})"
    ends = (column.minimum, column.maximum)
    if column.kind == "date" and max(map(abs, ends)) < 2**60:
        first, last = (np.datetime64(int(end), "s") for end in ends)
        return f"seconds since 1970, {first} to {last}"
    digits = next((d for d in range(6, 17) if f"{ends[0]:.{d - 3}g}" != f"{ends[1]:.{d - 3}g}"), 6)
    return " to ".join(f"{end:.{digits}g}" for end in ends)


def _span(name: str, count: int) -> str:
    return f"{name}[0] to {name}[{count - 1}]" if count > 1 else f"{name}[0]"


def _flash(cost: Cost) -> int:
    return _round_up(cost.data + cost.code)


def _stack(cost: Cost) -> int:
    return _round_up(cost.arrays + _CALL_FRAMES)


def _round_up(size: int) -> int:
    return size + -size % 10
