"""Counts the bytes of the constants in a model's exported C header."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...arrays import Array
from ...tables.cells import spell
from ...tables.columns import Column
from ...tables.encoder import Encoder
from ...tables.names import utf8
from ...tables.packing import narrowest, pack_operations, pack_ranges
from ...tables.rounding import needs_double
from ..model.integer_packing import pack
from ..model.integers import IntegerLayer
from ..options import Options
from ..tasks.regression import Regression, target_scales
from ..tasks.task import Task
from .integer_tables import reading_scale, scales_in_double, tabulate

_FLOAT = np.dtype(np.float32).itemsize
_LINK = 11  # bytes at most for an integer target's factor, shift and offset
_COLUMN = 20  # bytes, roughly, for any column in use
_OPERATION = 2 * _FLOAT + 1  # bytes, roughly, for a ramp in floats


@dataclass(frozen=True)
class Sizer:
    """Counts for an export with real="auto". One with real="int" takes less."""

    task: Task
    scales: dict[str, float] | None  # by column, from its cells to whole readings; None for floats
    float64: bool

    @classmethod
    def of(cls, options: Options, task: Task, encoder: Encoder, cells: Array) -> Sizer:
        """`cells` are a sample of the rows, which shows how finely integers must read them."""
        if options.precision != "int8":
            return cls(task, None, float64=options.solver == "lm")
        pairs = zip(encoder.used, cells.T, strict=True)
        scales = {column.name: reading_scale(column, values) for column, values in pairs}
        return cls(task, scales, float64=False)

    def scales_of(self, columns: Sequence[Column]) -> list[float]:
        assert self.scales is not None
        return [self.scales[column.name] for column in columns]

    def constant_bytes(self, columns: Sequence[Column], shapes: Sequence[Sequence[int]]) -> int:
        """Count exactly, for these columns and networks with these layer sizes."""
        layers = [layer for sizes in shapes for layer in pairwise(sizes)]
        targets = target_scales(self.task)
        total = self.target_bytes()
        if self.scales is None:
            double = self.float64 or needs_double(columns, targets)
            real = np.dtype(np.float64 if double else np.float32)
            arrays = pack_operations(columns, real)
            total += sum(_FLOAT * (inputs + 1) * outputs for inputs, outputs in layers)
            total += 2 * real.itemsize * len(targets)
        else:
            used = [column for column in columns if column.width]
            tables = [each.table for each in tabulate(used, self.scales_of(used))]
            real = np.dtype(np.float64 if scales_in_double(used, tables, self.task) else np.float32)
            empty_layers = [
                IntegerLayer(np.zeros((inputs, outputs), np.int8), np.zeros(outputs, np.int16))
                for inputs, outputs in layers
            ]
            arrays = {
                "data": pack(columns, tables, empty_layers)[0],
                "scales": narrowest([table.scale for table in tables], real),
            }
            total += (_LINK + real.itemsize) * len(targets)
        arrays |= pack_ranges(columns, real, {})
        return total + sum(array.nbytes for array in arrays.values())

    def target_bytes(self) -> int:
        """Count the classes' names, or the flags that tell one target's link from another's."""
        if isinstance(self.task, Regression):
            flags = (self.task.exponentiated, self.task.floored)
            return sum(len(marks) for marks in flags if len(set(marks)) > 1)
        names = [utf8(spell(name)) for name in getattr(self.task, "classes", ())]
        return len(names) * (1 + max(map(len, names)))

    def rough_costs(self, shape: tuple[int, ...], neurons: int) -> Array:
        """Estimate a column's bytes for each count of terms and of curves, from 1."""
        terms, curves = np.ogrid[1 : shape[0] + 1, 1 : shape[1] + 1]
        if self.scales is None:
            return np.asarray(_COLUMN + curves * (terms * _OPERATION + neurons * _FLOAT))
        return np.asarray(_COLUMN + 2 * terms + curves * (terms + neurons))
