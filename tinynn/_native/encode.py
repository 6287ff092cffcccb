"""The C side of a table's cells: encoding them, and predicting from them."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ..arrays import FLOAT32, FLOAT64, Array, Floats, Singles
from . import jobs
from .arrays import DOUBLES, FLOATS, NULL, describe
from .library import ffi, lib
from .lookup import NativeLookup
from .network import NativeNetwork, TabledNetworks

_DOUBLES = ffi.typeof("double[]")
LOCATE: int = lib.TNN_LOCATE


class ColumnProgram(NamedTuple):
    """What to compute from one cell of each row."""

    cell: int
    center: float
    scale: float
    operations: Sequence[Sequence[float]]  # these two as `tables.operations.as_rows` gives them
    values: Singles


def _doubles(values: Array) -> Any:
    return ffi.from_buffer(_DOUBLES, np.array(values, FLOAT64, order="C"))  # aligned, as a copy


def describe_cells(cells: Array, used: int) -> tuple[Any, int]:
    """Return the buffer and layout flags of (rows, columns in use) numbers."""
    if cells.shape[1] != used:
        raise ValueError(f"the encoding takes {used} columns, not {cells.shape[1]}.")
    if cells.dtype is not FLOAT64 and cells.dtype is not FLOAT32:
        cells = cells.astype(FLOAT64, copy=False)
    if not (cells.flags.c_contiguous and cells.flags.aligned):
        cells = np.require(cells, requirements=["F", "A"])
    return describe(cells)


class NativeEncoding:
    def __init__(self, columns: Sequence[ColumnProgram], used: int) -> None:
        """`used` is the number of cells in a row."""
        operations, described = [], []
        # C keeps pointers to these arrays, so they live as long as this object.
        self._values = [ffi.from_buffer("float[]", column.values) for column in columns]
        for (cell, center, scale, rows, _), values in zip(columns, self._values, strict=True):
            described.append((center, scale, len(rows), values, len(values), cell))
            following = [row[0] for row in rows[1:]] + [-1]
            for (feature, kind, first, second, weight), after in zip(rows, following, strict=True):
                ramp = (first, second, min(max(0, first), second))
                operations.append((kind, feature != after, first, second, *ramp, weight))
        self.used = used
        self.features = sum(ends + (kind == LOCATE) for kind, ends, *_ in operations)
        self._operations = ffi.new("tnn_operation[]", operations)
        self._columns = ffi.new("tnn_column[]", described)
        self.struct = ffi.new(
            "tnn_encoding *", (self._columns, self._operations, len(columns), self.features, used)
        )

    def encode(self, cells: Array, order: Literal["C", "F"]) -> Singles | None:
        """The features of (rows, columns in use) numbers, or None if one of those is infinite.

        Order "F" is the quicker to make and to predict from, and "C" to train on.
        """
        rows, (x, layout) = len(cells), describe_cells(cells, self.used)
        features = np.empty((rows, self.features), FLOAT32, order)
        out = ffi.from_buffer("float[]", features.T if order == "F" else features)
        finite = lib.tnn_encode(self.struct, x, rows, layout, out, order == "F")
        return features if finite else None

    def chain(self, cells: Array, by_feature: Array) -> Floats:
        """Derivatives by the cells, from (rows, outputs, features) derivatives by the features."""
        rows, outputs, features = by_feature.shape
        if cells.shape != (rows, self.used) or features != self.features:
            raise ValueError(f"cells of shape {cells.shape} do not match {by_feature.shape}.")
        by_cell = np.empty((rows, outputs, self.used))
        out = ffi.from_buffer(_DOUBLES, by_cell)
        lib.tnn_encode_jacobian(
            self.struct, _doubles(cells), rows, outputs, _doubles(by_feature), out
        )
        return by_cell


class CellPredictor:
    """The mean of some networks, from the cells of a table, for their parameters as they are now.

    `locator` must encode the cells as the inputs of `lookup`.
    """

    def __init__(
        self, networks: Sequence[NativeNetwork], locator: NativeEncoding, lookup: NativeLookup
    ) -> None:
        self._locator = locator
        self._tabled = TabledNetworks(networks, lookup)
        self._one_row = (1, locator.used)
        self._model = (locator.struct, *self._tabled.arguments)

    def forward(self, cells: Array, threads: int = 1) -> Singles | None:
        """Return (rows, outputs), or None if a cell or a result is not finite."""
        if cells.shape == self._one_row and cells.dtype is FLOAT64:  # a short cut for a loop
            results = np.empty((1, self._tabled.outputs), FLOAT32)
            out = ffi.from_buffer(FLOATS, results)
            if not lib.tnn_predict_cells(*self._model, cells.tobytes(), 1, DOUBLES, out, 1, NULL):
                return results
        x, layout = describe_cells(cells, self._locator.used)
        return self._tabled.forward(self._locator.struct, x, len(cells), layout, threads)


class Float64Predictor:
    """The mean of some networks, of the encoding's features or else of the cells themselves."""

    def __init__(
        self, networks: Sequence[NativeNetwork], encoding: NativeEncoding | None = None
    ) -> None:
        if any({"step", "softmax"} & set(network.activations) for network in networks):
            raise ValueError("a step or a softmax cannot be computed in float64.")
        self._owners = networks, encoding  # of the memory that C reads
        structs = ffi.new("tnn_network[]", [network.fields for network in networks])
        self._model = encoding.struct if encoding else ffi.NULL, structs, len(networks)
        self._inputs, *_, self._outputs = networks[0].sizes
        self._columns = encoding.used if encoding else self._inputs

    def forward(self, cells: Array, jacobian: bool = False) -> Array:
        """(rows, outputs) or, as derivatives by the features, (rows, outputs, features)."""
        rows, columns = cells.shape
        if columns != self._columns:
            raise ValueError(f"the model takes {self._columns} columns, not {columns}.")
        shape = (rows, self._outputs, self._inputs) if jacobian else (rows, self._outputs)
        results = np.empty(shape)
        out = ffi.from_buffer(_DOUBLES, results)
        if status := lib.tnn_predict_doubles(*self._model, _doubles(cells), rows, jacobian, out):
            jobs.raise_if_no_memory(status)
            raise ValueError("X has a value too large to compute with.")
        return results
