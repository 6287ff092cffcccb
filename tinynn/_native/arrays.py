"""Arrays as the structs that C reads. Each class keeps alive what its struct points to."""

from typing import Any

import numpy as np

from .. import checks
from ..arrays import FLOAT32, Array
from ..history import History
from . import jobs
from .library import ffi, lib
from .lookup import NativeLookup

# Looked up once: a small call would otherwise spend much of its time on these names.
from_buffer, NULL = ffi.from_buffer, ffi.NULL
FLOATS, BYTES, _ADDRESS = map(ffi.typeof, ("float[]", "char[]", "uintptr_t"))
DOUBLES, _BY_COLUMN, _LANES = lib.TNN_FLOAT64, lib.TNN_BY_COLUMN, lib.TNN_MAX_LANES

ACTIVATIONS = {
    name: getattr(lib, f"TNN_{name.upper()}")
    for name in ("identity", "step", "sigmoid", "tanh", "relu", "silu", "softmax")
}
METHODS = {"forward": lib.TNN_FORWARD, "central": lib.TNN_CENTRAL, "backprop": lib.TNN_BACKPROP}
OPTIMIZERS = {"adam": lib.TNN_ADAM, "sgd": lib.TNN_SGD, "soap": lib.TNN_SOAP}

_TRACE_FLOATS = 2**22  # 16 MB
_SCAN_VALUES = 2**23  # between two chances for Ctrl-C


def owned_floats(count: int, values: Array | float = 0.0) -> Array:
    """`values` on a cache line, then zeros for whole-vector reads.

    The array that owns the memory is hidden behind cffi, so nobody can resize it.
    """
    memory = from_buffer(FLOATS, np.zeros(count + 2 * _LANES, FLOAT32))
    to_cache_line = -int(ffi.cast(_ADDRESS, memory)) % (4 * _LANES)
    owned: Array = np.ndarray(count, FLOAT32, ffi.buffer(memory), to_cache_line)
    owned[:] = values
    return owned


def describe(array: Array) -> tuple[Any, int]:
    """The buffer and layout flags of an array that `checks.floats` has passed."""
    layout = DOUBLES if array.itemsize == 8 else 0
    if array.flags.c_contiguous:
        return from_buffer(BYTES, array), layout
    return from_buffer(BYTES, array.T), layout | _BY_COLUMN


def require_finite(name: str, array: Array) -> None:
    buffer, layout = describe(array)
    for start in range(0, array.size, _SCAN_VALUES):
        count = min(_SCAN_VALUES, array.size - start)
        finite = lib.tnn_count_finite(buffer + start * array.itemsize, count, layout & DOUBLES)
        if finite < count:
            where = checks.place(array.shape, start + finite, bool(layout & _BY_COLUMN))
            raise checks.not_finite_error(name, array.ravel("K")[start + finite], where)


def require_finite_parameters(parameters: Array) -> None:
    require_finite("The parameter vector", parameters)  # views bypass the setters


def finite_floats(name: str, values: Any, shape: tuple[int, ...] | None = None) -> Array:
    """`values` in float32, row after row, if they are finite and have any `shape` that is given."""
    array = checks.floats(name, values)
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
    require_finite(name, array)
    return np.ascontiguousarray(array, FLOAT32)


def explain_not_finite(X: Array, *parameters: Array) -> ValueError:
    """Why a prediction was not finite."""
    require_finite("X", X)
    for values in parameters:
        require_finite_parameters(values)
    return ValueError("The model's sums overflow float32 on this X. Scale X to values near 1.")


class Examples:
    """Rows, their targets and the loss between them. Nothing is checked for NaN or infinity."""

    def __init__(
        self,
        X: Array,
        y: Array,
        loss: str = "mse",
        weights: Array | None = None,
        index: Array | None = None,
        lookup: NativeLookup | None = None,
    ) -> None:
        """With a `lookup`, X holds the values of rows that are located in it."""
        self.lookup = lookup
        self.X, self.y, self.loss, self.weights, self.index = X, y, loss, weights, index
        self.rows = len(X if index is None else index)
        (x_data, x_layout), (y_data, y_layout) = describe(X), describe(y)
        self._fields = (
            (x_data, *X.shape, x_layout),
            (y_data, *y.shape, y_layout),
            NULL if weights is None else from_buffer(FLOATS, weights),
            NULL if index is None else from_buffer("uint32_t[]", index),
            self.rows,
            0.0,
            NULL if lookup is None else lookup.struct,
        )
        self.struct = ffi.new("tnn_dataset *", self._fields)

    def objective(self, method: str, eps: float) -> tuple[int, int, float]:
        """tnn_objective's fields."""
        return getattr(lib, f"TNN_{self.loss.upper()}"), METHODS[method], eps

    def describe_targets(self, outputs: int, sum_to_one: bool) -> tuple[Any, list[float]]:
        """Their tnn_targets and each output's mean. With `sum_to_one`, each row must."""
        found, means = ffi.new("tnn_targets *"), ffi.new("double[]", outputs)
        status = lib.tnn_describe_targets(self.struct, outputs, sum_to_one, found, means)
        if status and jobs.raise_if_no_memory(status):
            require_finite("y", self.y)
        if found.fault == lib.TNN_NOT_A_CLASS:
            raise ValueError(
                f"y must hold class numbers from 0 to {outputs - 1}, or have a column for each "
                f"class, but it has {self.y[found.row, 0]:g} at row {found.row}."
            )
        if found.fault:
            raise ValueError(
                f"A softmax's targets must add up to 1, but row {found.row} of y adds up to "
                f"{self.y[found.row].sum():g}. For independent labels, use output='sigmoid'."
            )
        return found, list(means)


class Trace:
    """Room for C to record `entries` entries of `width` floats, thinning them if need be."""

    def __init__(self, entries: int, width: int) -> None:
        capacity = min(entries + 1, max(4, _TRACE_FLOATS // width)) // 2 * 2
        self._entries = np.empty((capacity, width), FLOAT32)
        self._buffer = from_buffer(FLOATS, self._entries)
        self.struct = ffi.new("tnn_trace *", [self._buffer, width, capacity])

    @property
    def entries(self) -> Array:
        return self._entries[: self.struct.count]

    def numbers(self, first: int = 0) -> Array:
        """Which entries were kept, counting from `first`."""
        interval = self.struct.interval
        numbers = np.arange(first, first + self.struct.count * interval, interval, dtype=np.int64)
        numbers[-1] = first + self.struct.last
        return numbers

    def history(self, count: int) -> History:
        """For entries of a loss, `count` parameters and perhaps their slopes."""
        entries = self.entries
        return History(
            loss=entries[:, 0].astype(np.float64),
            iterations=self.numbers(),
            parameters=entries[:, 1 : 1 + count],
            gradients=entries[:, 1 + count :] if entries.shape[1] > 1 + count else None,
            steps=self.struct.last,
        )
