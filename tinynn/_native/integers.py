"""The C side of a model in integers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import FLOAT64, Array, Floats
from . import jobs
from .arrays import DOUBLES, NULL, owned_floats
from .encode import describe_cells
from .library import ffi, lib

CURVE, CYCLE, CATEGORY = 0, 1, 2  # the kinds of table
LARGEST_READING = 2 ** np.finfo(np.float64).nmant
_MOST_LISTED = 2**20  # readings of a model whose positions are found beforehand, in a few ms
_STEP, _RISE = 64, 128  # as integers.h scales them; a rise of 255 steps still fits 16 bits
_DOUBLE_ARRAY = ffi.typeof("double[]")
_WORK_PER_TABLE = 500  # multiply-adds that take as long as the slowest search among knots


class TargetLink(NamedTuple):
    """Holds the fields of a tnn_integer_target."""

    factor: int
    shift: int
    offset: int
    floored: bool
    logged: bool
    scale: float
    center: float
    divisor: float
    ceiling: int
    least: float


class NativeIntegers:
    """Takes the tables and layers of a well-formed model, and its `targets` or `logit_factor`."""

    def __init__(
        self,
        used: int,
        tables: Sequence[tuple[int, int, float, Array, Array]],
        double: bool,
        layers: Sequence[tuple[Array, Array]],
        targets: Sequence[TargetLink] = (),
        logit_factor: int = 1,
    ) -> None:
        self._used, self._outputs = used, len(layers[-1][1])
        self._row_work = _WORK_PER_TABLE * len(tables) + sum(weights.size for weights, _ in layers)
        # C keeps pointers into all of these, so they live as long as this object.
        self._tables = [_table(*table, _MOST_LISTED // len(tables)) for table in tables]
        self._layers = [_layer(*layer) for layer in layers]
        self._arrays = (
            ffi.new("tnn_integer_table[]", self._tables),
            ffi.new("tnn_integer_layer[]", self._layers),
            ffi.new("tnn_integer_target[]", list(targets)) if targets else NULL,
        )
        fields = len(tables), len(layers), *self._arrays, logit_factor, double
        self._struct = ffi.new("tnn_integer_model *", fields)

    def forward(self, cells: Array, threads: int = 1) -> Floats | None:
        """Return (rows, outputs), or None if a cell is infinite."""
        rows, used, predict = len(cells), self._used, lib.tnn_predict_integers
        results = np.empty((rows, self._outputs))
        out = ffi.from_buffer(_DOUBLE_ARRAY, results)
        one_row = cells.shape == (1, used) and cells.dtype is FLOAT64  # a short cut for a loop
        if one_row and not predict(self._struct, cells.tobytes(), 1, used, DOUBLES, out, 1, NULL):
            return results
        x, layout = describe_cells(cells, used)
        status = jobs.run(
            lambda control: predict(self._struct, x, rows, used, layout, out, threads, control),
            rows * self._row_work,
        )
        return None if status else results


def _table(
    cell: int, kind: int, scale: float, knots: Array, values: Array, most_listed: int
) -> dict[str, Any]:
    """Return the fields of a tnn_integer_table."""
    features = values.shape[1]
    counts = np.array([0, kind, len(knots), features], np.int32)
    knots_in_c = np.concatenate([counts.view(np.int64), knots], dtype=np.int64)
    steps = values.astype(np.int16)
    rises = np.diff(steps, axis=0, append=steps[-1:])
    by_place = np.hstack([_STEP * steps, _RISE * rises])
    values_in_c = np.pad(by_place.ravel(), (0, lib.TNN_MAX_LANES))
    fields = {
        "knots": ffi.from_buffer("int64_t[]", knots_in_c),
        "values": ffi.from_buffer("int16_t[]", values_in_c),
        "features": features,
        "cell": cell,
        "scale": 1 if kind == CATEGORY else scale,
        "least": -LARGEST_READING,
        "most": LARGEST_READING,
    }
    # Past its knots a table is level, unless it is a cycle, so farther readings need no position.
    least, most = (knots[[0, -1]] + [-1.0, 1.0]).clip(-LARGEST_READING, LARGEST_READING)
    if kind != CYCLE and most - least <= most_listed:
        fields |= {"least": least, "most": most}
        fields["positions"] = _positions(fields, np.arange(least - 1, most + 1))
    return fields


def _positions(fields: dict[str, Any], readings: Floats) -> Any:
    """Return where each reading lies in the table, so that a row need not search its knots."""
    table = ffi.new("tnn_integer_table *", fields)
    positions = ffi.new("tnn_integer_position[]", len(readings))
    readings_in_c = ffi.from_buffer(_DOUBLE_ARRAY, readings)
    lib.tnn_locate_readings(table, readings_in_c, len(readings), positions)
    return positions


def _layer(weights: Array, biases: Array) -> tuple[Any, ...]:
    inputs, outputs = weights.shape
    padded = outputs + -outputs % lib.TNN_MAX_LANES
    even = np.pad(weights.astype(np.int32), ((0, inputs % 2), (0, 0)))
    pairs = (even[::2] & 0xFFFF) | (even[1::2] << 16)
    rows = owned_floats((1 + len(pairs)) * padded).view(np.int32).reshape(-1, padded)
    rows[0, :outputs] = biases
    rows[1:, :outputs] = pairs
    return inputs, outputs, ffi.from_buffer("int32_t[]", rows)
