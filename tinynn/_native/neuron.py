"""The C neuron."""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from ..checks import FLOAT32, FLOAT64, Array, as_float32
from . import jobs
from .arrays import ACTIVATIONS, FLOATS, METHODS, Dataset, Trace, explain_not_finite, owned_copy
from .library import ffi, lib

OK, NOT_FINITE, EPS_TOO_SMALL = lib.TNN_OK, lib.TNN_NOT_FINITE, lib.TNN_EPS_TOO_SMALL

_output = lib.tnn_neuron_output
_from_buffer = ffi.from_buffer
_SHORT_ROW = 32  # up to here, cffi reads a list faster than NumPy converts
_SLAB_VALUES = 2**18  # converted at a time, so that prediction needs no copy of X


class NativeNeuron:
    def __init__(self, parameters: Array, activation: str) -> None:
        self.parameters = owned_copy(parameters)
        self.activation = activation
        self.inputs = len(parameters) - 1
        self._row_shape = (self.inputs,)
        self._buffer = _from_buffer(FLOATS, self.parameters)
        self._struct = ffi.new("tnn_neuron *", [self.inputs, ACTIVATIONS[activation], self._buffer])

    def quick_output(self, x: Any, activated: bool) -> float:
        """The output for one plain, sound row. NaN sends anything else the careful way."""
        kind = type(x)
        result = nan
        if kind is np.ndarray:
            if x.shape != self._row_shape:
                return nan
            if x.dtype is FLOAT32 and x.flags.carray:
                result = _output(self._struct, _from_buffer(FLOATS, x), activated)
            elif x.dtype is FLOAT64 and self.inputs <= _SHORT_ROW:
                result = _output(self._struct, x.tolist(), activated)
        elif (kind is list or kind is tuple) and len(x) == self.inputs:
            row = tuple(x)  # nobody can shorten this one while cffi reads it
            for value in row:
                if type(value) is not float and type(value) is not int:
                    return nan
            try:
                result = _output(self._struct, row, activated)
            except OverflowError:
                return nan
        return result

    def forward(self, X: Array, activated: bool) -> Array:
        outputs = np.empty(len(X), np.float32)
        slab = max(1, _SLAB_VALUES // self.inputs)
        for start in range(0, len(X), slab):
            rows = as_float32(X[start : start + slab])
            x, out = _from_buffer(FLOATS, rows), _from_buffer(FLOATS, outputs[start:])
            if lib.tnn_neuron_forward(self._struct, x, len(rows), activated, out) != OK:
                raise explain_not_finite(X, self.parameters)
        return outputs

    def _work(self, data: Dataset, passes: int) -> float:
        return passes * (data.rows * (self.inputs + 8) * 40.0 + 2000)

    def mse(self, data: Dataset) -> float:
        result = ffi.new("float *")
        jobs.run(
            lambda control: lib.tnn_neuron_mse(self._struct, data.struct, result, control),
            self._work(data, 1) / 10,
        )
        return float(result[0])

    def gradient_descent(
        self,
        data: Dataset,
        iterations: int,
        rate: float,
        eps: float,
        method: str,
        learning: range,
        trace: Trace,
        show: Callable[[int], None] | None = None,
    ) -> int:
        """Fills `trace` and leaves this neuron as it is."""
        copy = NativeNeuron(self.parameters, self.activation)
        descent = ffi.new(
            "tnn_descent *", [iterations, rate, eps, METHODS[method], learning.start, learning.stop]
        )
        return jobs.run(
            lambda control: lib.tnn_neuron_gradient_descent(
                copy._struct, data.struct, descent, trace.struct, control
            ),
            self._work(data, iterations + 1),
            show,
        )

    def perceptron_rule(
        self, data: Dataset, epochs: int, rate: float, trace: Trace, show: Callable[[int], None]
    ) -> int:
        """Fills `trace` and leaves this neuron as it is."""
        copy = NativeNeuron(self.parameters, self.activation)
        return jobs.run(
            lambda control: lib.tnn_neuron_perceptron_rule(
                copy._struct, data.struct, epochs, rate, trace.struct, control
            ),
            self._work(data, epochs + 1),
            show,
        )
