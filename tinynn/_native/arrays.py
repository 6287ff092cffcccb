"""Arrays as the structs that C reads. Each class keeps alive what its struct points to."""

from typing import Any

import numpy as np

from .. import checks
from ..checks import FLOAT64, Array
from ..history import History
from . import jobs
from .library import ffi, lib

FLOATS = ffi.typeof("float[]")
ACTIVATIONS = {
    name: getattr(lib, f"TNN_{name.upper()}")
    for name in ("identity", "step", "sigmoid", "tanh", "relu", "silu", "softmax")
}
METHODS = {"forward": lib.TNN_FORWARD, "central": lib.TNN_CENTRAL, "backprop": lib.TNN_BACKPROP}
LOSSES = {"mse": lib.TNN_MSE, "cross_entropy": lib.TNN_CROSS_ENTROPY}
OPTIMIZERS = {"adam": lib.TNN_ADAM, "sgd": lib.TNN_SGD}

_TRACE_FLOATS = 2**22  # 16 MB
_SCAN_VALUES = 2**23  # between two chances for Ctrl-C


def owned_floats(count: int) -> Array:
    """Zeros, padded for whole-vector reads. NumPy does not own them, so cannot resize them."""
    memory = ffi.new(FLOATS, count + 2 * lib.TNN_MAX_LANES)
    to_cache_line = -int(ffi.cast("uintptr_t", memory)) % (4 * lib.TNN_MAX_LANES)
    return np.frombuffer(ffi.buffer(memory), np.float32, count, to_cache_line)


def owned_copy(values: Array) -> Array:
    copy = owned_floats(len(values))
    copy[:] = values
    return copy


def describe(array: Array) -> tuple[Any, int]:
    """The buffer and layout flags of an array that `checks.floats` has passed."""
    layout = lib.TNN_FLOAT64 if array.dtype == FLOAT64 else 0
    if array.flags.c_contiguous:
        return ffi.from_buffer(array), layout
    return ffi.from_buffer(array.T), layout | lib.TNN_BY_COLUMN


def require_finite(name: str, array: Array) -> None:
    buffer, layout = describe(array)
    doubles = bool(layout & lib.TNN_FLOAT64)
    for start in range(0, array.size, _SCAN_VALUES):
        count = min(_SCAN_VALUES, array.size - start)
        finite = lib.tnn_count_finite(buffer + start * array.itemsize, count, doubles)
        if finite < count:
            where = checks.place(array.shape, start + finite, bool(layout & lib.TNN_BY_COLUMN))
            raise checks.not_finite_error(name, array.ravel("K")[start + finite], where)


def finite_floats(name: str, values: Any, shape: tuple[int, ...] | None = None) -> Array:
    """`values` as finite float32, of the given shape if there is one."""
    array = checks.floats(name, values)
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}.")
    require_finite(name, array)
    return checks.as_float32(array)


def explain_not_finite(X: Array, *parameters: Array) -> ValueError:
    """Why a prediction was not finite."""
    require_finite("X", X)
    for values in parameters:
        require_finite("The parameter vector", values)
    return ValueError("The model's sums overflow float32 on this X. Scale X to values near 1.")


class Dataset:
    """Rows, targets and their summary: `low`, `high` and `constant_loss`. X is not checked."""

    def __init__(
        self,
        X: Array,
        y: Array,
        outputs: int = 1,
        loss: str = "mse",
        softmax: bool = False,
        weights: Array | None = None,
        index: Array | None = None,
    ) -> None:
        self.X, self.y, self.weights, self.index = X, y, weights, index
        self.rows = len(X if index is None else index)
        self._buffers = [
            *describe(X),
            *describe(y),
            ffi.NULL if weights is None else ffi.from_buffer(FLOATS, weights),
            ffi.NULL if index is None else ffi.from_buffer("uint32_t[]", index),
        ]
        x_data, x_layout, y_data, y_layout, *rest = self._buffers
        self.struct = ffi.new(
            "tnn_dataset *",
            [(x_data, *X.shape, x_layout), (y_data, *y.shape, y_layout), *rest, self.rows],
        )
        targets = ffi.new("tnn_targets *")
        status = lib.tnn_describe_targets(self.struct, outputs, LOSSES[loss], softmax, targets)
        if jobs.raise_if_no_memory(status) == lib.TNN_NOT_FINITE:
            require_finite("y", y)
        self.mean_weight: float = self.struct.mean_weight
        self.low: float = targets.low
        self.high: float = targets.high
        self.constant_loss: float = targets.constant_loss


class Trace:
    """Room for C to record `entries` entries of `width` floats, thinning them if need be."""

    def __init__(self, entries: int, width: int) -> None:
        capacity = min(entries + 1, max(4, _TRACE_FLOATS // width)) // 2 * 2
        self._entries = np.empty((capacity, width), np.float32)
        self._buffer = ffi.from_buffer(FLOATS, self._entries)
        self.struct = ffi.new("tnn_trace *", [self._buffer, width, capacity])

    @property
    def entries(self) -> Array:
        return self._entries[: self.struct.count]

    @property
    def numbers(self) -> Array:
        """Which entries were kept, counting from 0."""
        interval = self.struct.interval
        numbers = np.arange(0, self.struct.count * interval, interval, dtype=np.int64)
        numbers[-1] = self.struct.last
        return numbers

    def history(self, count: int) -> History:
        """For entries of a loss, `count` parameters and perhaps their slopes."""
        entries = self.entries
        return History(
            loss=entries[:, 0].astype(np.float64),
            iterations=self.numbers,
            parameters=entries[:, 1 : 1 + count],
            gradients=entries[:, 1 + count :] if entries.shape[1] > 1 + count else None,
            steps=self.struct.last,
        )
