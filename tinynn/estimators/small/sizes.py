"""The constants of an exported header: those of an integer model, and the bytes of any."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ...tables.cells import spell
from ...tables.columns import Column
from ...tables.packing import Arrays, category_codes, narrowest, pack_operations, pack_ranges
from ...tables.rounding import needs_double
from ..tasks.regression import Regression
from ..tasks.task import Task
from .integers import CATEGORY, Table
from .quantization import scales_in_double, tabulate


def pack_tables(columns: Sequence[Column], tables: list[Table], real: Any) -> Arrays:
    """As export/c/templates/integer_encode.h reads them."""
    used = [(at, column) for at, column in enumerate(columns) if column.width]
    layout, knots, codes = [], [], []
    for table in tables:
        position, column = used[table.column]
        layout += [position, table.kind, len(table.knots), table.values.shape[1]]
        if table.kind == CATEGORY:
            own, names = category_codes(column), column.categories  # type: ignore[arg-type,union-attr]
            codes += [own[names[index]] if names else 0 for index in table.knots]
        else:
            knots += table.knots.tolist()
    arrays = {
        "layout": narrowest([*layout, max(layout) + 2])[:-1],
        "knots": narrowest(knots or [0]),
        "codes": narrowest(codes or [0], real),
        "values": np.concatenate([*(table.values.T.ravel() for table in tables), [np.int8(0)]]),
    }
    scales = {"reading_scales": np.array([table.scale for table in tables], real)}
    return arrays | scales if np.dtype(real).kind == "f" else arrays


def constant_bytes(
    columns: Sequence[Column], sizes: Sequence[Sequence[int]], task: Task, scales: Any
) -> int:
    """Of networks of these `sizes` exported with real="auto"; real="int" takes less.

    `scales` are those of the columns in use for a model in integers, and otherwise None.
    """
    layers = [layer for each in sizes for layer in pairwise(each)]
    used, targets = [column for column in columns if column.width], []
    if isinstance(task, Regression):
        targets = list(zip(task.names, task.center, task.scale, strict=True))
    names = [
        spell(label).encode(errors="backslashreplace") for label in getattr(task, "classes", ())
    ]
    total = len(names) * (1 + max(map(len, names), default=0))
    for marks in (task.logged, task.floored) if isinstance(task, Regression) else ():
        total += len(marks) * (len(set(marks)) > 1)
    if scales is None:
        real = np.dtype(np.float64 if needs_double(columns, targets) else np.float32)
        arrays = pack_operations(columns, real)
        total += sum(4 * (m + 1) * n for m, n in layers) + 2 * real.itemsize * len(targets)
    else:
        tables = [table for table, _, _ in tabulate(used, scales)]
        real = np.dtype(np.float64 if scales_in_double(used, tables, task) else np.float32)
        arrays = pack_tables(columns, tables, real)
        total += sum((m + 2) * n for m, n in layers) + narrowest(sizes[0]).nbytes
        total += (11 + real.itemsize) * len(targets)
    return total + sum(part.nbytes for part in (arrays | pack_ranges(columns, real, {})).values())
