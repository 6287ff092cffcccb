"""Lays a model in integers out as the bytes that export/c/templates/integer_*.h read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._native.integers import CATEGORY
from ...tables.packing import category_codes
from .integers import LARGEST_WEIGHT, IntegerLayer, IntegerTable


def pack(
    columns: Sequence[Any], tables: list[IntegerTable], layers: list[IntegerLayer]
) -> tuple[Any, Any, Any]:
    """Return the bytes, the type of the counts among them, and the type of the knots."""
    positions = [position for position, column in enumerate(columns) if column.width]
    parts = []  # of counts, knots and 8-bit values
    for table in tables:
        position = positions[table.column]
        if table.kind == CATEGORY:
            codes = category_codes(columns[position])
            readings = [round(codes[name] * table.scale) for name in columns[position].categories]
            table = table.coded(readings)
        knots = table.with_any_other().knots.tolist()
        counts = [position, table.kind, len(knots), table.values.shape[1]]
        parts.append((counts, knots, table.values.T))
    for weights, biases in layers:
        bias_bytes = biases.astype("<i2")[:, None].view(np.int8)
        parts.append(([len(biases)], [], np.hstack([bias_bytes, weights.T])))

    largest_count = max(len(layers[0].weights), *(max(counts) for counts, _, _ in parts))
    farthest_knot = max(LARGEST_WEIGHT, *(abs(knot) for _, knots, _ in parts for knot in knots))
    count_type = np.min_scalar_type(largest_count).newbyteorder("<")
    knot_type = np.min_scalar_type(-farthest_knot - 2).newbyteorder("<")
    data = bytearray()
    for counts, knots, values in parts:
        data += np.array(counts, count_type).tobytes()
        data += np.array(knots, knot_type).tobytes()
        data += values.tobytes()
    return np.frombuffer(data, np.int8), count_type, knot_type
