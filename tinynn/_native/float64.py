"""The C side of prediction in double precision."""

from collections.abc import Sequence

import numpy as np

from ..arrays import FLOAT64, Array
from .encode import NativeEncoding
from .jobs import raise_if_no_memory
from .library import ffi, lib
from .network import NativeNetwork

_DOUBLES = ffi.typeof("double[]")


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
        x = ffi.from_buffer(_DOUBLES, np.array(cells, FLOAT64, order="C"))  # aligned, as a copy
        shape = (rows, self._outputs, self._inputs) if jacobian else (rows, self._outputs)
        results = np.empty(shape)
        out = ffi.from_buffer(_DOUBLES, results)
        if status := lib.tnn_predict_doubles(*self._model, x, rows, jacobian, out):
            raise_if_no_memory(status)
            raise ValueError("X has a value too large to compute with.")
        return results
