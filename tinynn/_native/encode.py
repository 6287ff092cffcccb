"""The C side of encoding a table: from a matrix of cells to the inputs of a network."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..arrays import Array, Floats, Singles
from .library import ffi, lib

_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
# A column's center and scale, then its operations as `tables.operations.as_rows` gives them.
_Column = tuple[float, float, Sequence[Sequence[float]], Singles]


class NativeEncoding:
    def __init__(self, columns: Sequence[_Column]) -> None:
        operations, described = [], []
        # C keeps pointers to these arrays, so they live as long as this object.
        self._values = [ffi.from_buffer("float[]", column[3]) for column in columns]
        for (center, scale, rows, _), values in zip(columns, self._values, strict=True):
            described.append((center, scale, len(rows), values))
            following = [row[0] for row in rows[1:]] + [-1]
            for (feature, kind, first, second, weight), after in zip(rows, following, strict=True):
                ramp = (first, second, min(max(0, first), second))
                operations.append((kind, feature != after, first, second, *ramp, weight))
        self.used = len(columns)
        self.features = sum(operation[1] for operation in operations)
        self._operations = ffi.new("tnn_operation[]", operations)
        self._columns = ffi.new("tnn_column[]", described)
        self.struct = ffi.new(
            "tnn_encoding *", (self._columns, self._operations, self.used, self.features)
        )

    def encode(self, cells: Array, order: Literal["C", "F"]) -> Singles | None:
        """The features of (rows, columns in use) numbers, or None if one of those is infinite.

        Order "F" is the quicker to make and to predict from, and "C" to train on.
        """
        rows, columns = cells.shape
        if columns != self.used:
            raise ValueError(f"the encoding takes {self.used} columns, not {columns}.")
        if cells.dtype is not _DOUBLE and cells.dtype is not _SINGLE:
            cells = cells.astype(_DOUBLE, copy=False)
        flags = cells.flags
        by_column = not (flags.c_contiguous and flags.aligned)
        if by_column:
            cells = np.require(cells.T, requirements=["C", "A"])
        features = np.empty((rows, self.features), _SINGLE, order)
        finite = lib.tnn_encode(
            self.struct,
            ffi.from_buffer(cells),
            rows,
            cells.itemsize == 8,
            by_column,
            ffi.from_buffer("float[]", features.T if order == "F" else features),
            order == "F",
        )
        return features if finite else None

    def chain(self, cells: Array, by_feature: Array) -> Floats:
        """Derivatives by the cells, from (rows, outputs, features) derivatives by the features."""
        rows, outputs, features = by_feature.shape
        if cells.shape != (rows, self.used) or features != self.features:
            raise ValueError(f"cells of shape {cells.shape} do not match {by_feature.shape}.")
        by_cell = np.empty((rows, outputs, self.used))
        lib.tnn_encode_jacobian(
            self.struct,
            ffi.from_buffer("double[]", np.array(cells, _DOUBLE, order="C")),
            rows,
            outputs,
            ffi.from_buffer("double[]", np.array(by_feature, _DOUBLE, order="C")),
            ffi.from_buffer("double[]", by_cell),
        )
        return by_cell
