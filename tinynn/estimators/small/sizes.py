"""The constants of an exported header: those of an integer model, and the bytes of any."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ...tables.cells import spell
from ...tables.columns import Column
from ...tables.names import utf8
from ...tables.packing import category_codes, narrowest, pack_operations, pack_ranges
from ...tables.rounding import needs_double
from ..tasks.regression import Regression
from ..tasks.task import Task
from .integers import CATEGORY, IntegerLayer, IntegerTable, logged_of
from .quantization import scales_in_double, tabulate, targets_of


def pack(
    columns: Sequence[Any], tables: list[IntegerTable], layers: list[IntegerLayer]
) -> tuple[Any, Any, Any]:
    """The bytes that export/c/templates/integer_*.h read, and the types of counts and knots."""
    positions = [at for at, column in enumerate(columns) if column.width]
    parts = []
    for table in tables:
        column = columns[positions[table.column]]
        knots = table.knots.tolist()
        if table.kind == CATEGORY:
            codes = category_codes(column)
            table = table.coded([round(codes[name] * table.scale) for name in column.categories])
            knots = [*table.knots.tolist(), int(table.knots[-1]) + 1]
        head = [positions[table.column], table.kind, len(knots), table.values.shape[1]]
        parts.append((head, knots, table.values.T))
    for weights, biases in layers:
        parts.append(
            ([len(biases)], [], np.c_[biases.astype("<i2")[:, None].view("i1"), weights.T])
        )
    most = max(len(layers[0].weights), *(max(head) for head, _, _ in parts))
    farthest = max(128, *(abs(knot) + 1 for _, knots, _ in parts for knot in knots))
    count, knot = (np.min_scalar_type(end).newbyteorder("<") for end in (most, -farthest - 1))
    data = b"".join(
        np.array(head, count).tobytes() + np.array(knots, knot).tobytes() + rest.tobytes()
        for head, knots, rest in parts
    )
    return np.frombuffer(data, np.int8), count, knot


def constant_bytes(
    columns: Sequence[Column], sizes: Sequence[Sequence[int]], task: Task, scales: Any
) -> int:
    """Of networks of these `sizes` exported with real="auto"; real="int" takes less.

    `scales` are those of the columns in use for a model in integers, and otherwise None.
    """
    layers = [layer for each in sizes for layer in pairwise(each)]
    used, targets = [column for column in columns if column.width], targets_of(task)
    names = [utf8(spell(name)) for name in getattr(task, "classes", ())]
    total = len(names) * (1 + max(map(len, names), default=0))
    for marks in (logged_of(task), task.floored) if isinstance(task, Regression) else ():
        total += len(marks) * (len(set(marks)) > 1)
    if scales is None:
        real = np.dtype(np.float64 if needs_double(columns, targets) else np.float32)
        arrays = pack_operations(columns, real)
        total += sum(4 * (m + 1) * n for m, n in layers) + 2 * real.itemsize * len(targets)
    else:
        tables = [table for table, _, _ in tabulate(used, scales)]
        real = np.dtype(np.float64 if scales_in_double(used, tables, task) else np.float32)
        blank = [IntegerLayer(np.zeros((m, n), np.int8), np.zeros(n, np.int16)) for m, n in layers]
        arrays = {
            "data": pack(columns, tables, blank)[0],
            "scales": narrowest([t.scale for t in tables], real),
        }
        total += (11 + real.itemsize) * len(targets)
    return total + sum(part.nbytes for part in (arrays | pack_ranges(columns, real, {})).values())
