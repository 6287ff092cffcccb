"""The C side of encoding a table: from a matrix of cells to the inputs of a network."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .library import ffi, lib

_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


class ColumnCode(NamedTuple):
    """One column, as csrc/encode.h describes it. It has ramps or categories, never both."""

    center: float
    scale: float
    ramps: Sequence[tuple[float, float, float, float, bool]]  # the last one must end a feature
    categories: int
    blank_flag: bool


class Encoding:
    def __init__(self, columns: Sequence[ColumnCode]) -> None:
        ramps = [ramp for column in columns for ramp in column.ramps]
        self.columns = len(columns)
        self.features = sum(ramp[-1] for ramp in ramps)
        self.features += sum(column.categories + column.blank_flag for column in columns)
        # C keeps pointers to these two arrays, so they live as long as this object.
        self._ramps = ffi.new("TnRamp[]", ramps)
        self._columns = ffi.new(
            "TnColumn[]", [(*column[:2], len(column.ramps), *column[3:]) for column in columns]
        )
        self._encoding = ffi.new(
            "TnEncoding *", (self._columns, self._ramps, self.columns, self.features)
        )

    def encode(self, cells: NDArray[Any], order: Literal["C", "F"]) -> NDArray[np.float32] | None:
        """The features of (rows, columns) real numbers, or None if one of them is infinite.

        Order "F" is the quicker to make and to predict from, and "C" to train on.
        """
        rows, columns = cells.shape
        if columns != self.columns:
            raise ValueError(f"the encoding takes {self.columns} columns, not {columns}.")
        if cells.dtype is not _DOUBLE and cells.dtype is not _SINGLE:
            cells = cells.astype(_DOUBLE, copy=False)
        flags = cells.flags
        by_column = not (flags.c_contiguous and flags.aligned)
        if by_column:
            cells = np.require(cells.T, requirements=["C", "A"])
        features = np.empty((rows, self.features), _SINGLE, order)
        finite = lib.tn_encode(
            self._encoding,
            ffi.from_buffer(cells),
            rows,
            cells.itemsize == 8,
            by_column,
            ffi.from_buffer("float[]", features.T if order == "F" else features),
            order == "F",
        )
        return features if finite else None

    def chain(self, cells: NDArray[Any], by_feature: NDArray[np.float32]) -> NDArray[np.float64]:
        """Derivatives by the cells, from (rows, outputs, features) derivatives by the features."""
        rows, outputs, features = by_feature.shape
        if cells.shape != (rows, self.columns) or features != self.features:
            raise ValueError(f"cells of shape {cells.shape} do not match {by_feature.shape}.")
        by_cell = np.empty((rows, outputs, self.columns))
        lib.tn_encode_jacobian(
            self._encoding,
            ffi.from_buffer("double[]", np.array(cells, _DOUBLE, order="C")),
            rows,
            outputs,
            ffi.from_buffer("float[]", np.array(by_feature, _SINGLE, order="C")),
            ffi.from_buffer("double[]", by_cell),
        )
        return by_cell
