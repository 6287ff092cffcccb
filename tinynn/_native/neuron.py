"""The two C neurons: the vector kernels, and the plain csrc/neuron.c."""

import struct
from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from ..checks import FLOAT32, FLOAT64, LONG_LIST, PLAIN_NUMBERS, Array, floats, input_rows
from . import jobs
from .arrays import (
    ACTIVATIONS,
    BYTES,
    DOUBLES,
    FLOATS,
    METHODS,
    NULL,
    Examples,
    Trace,
    describe,
    explain_not_finite,
    finite_floats,
    from_buffer,
    owned_floats,
)
from .library import ffi, lib

OK, NOT_FINITE = lib.TNN_OK, lib.TNN_NOT_FINITE

_output, _forward = lib.tnn_neuron_output, lib.tnn_neuron_forward
_ARRAY, _empty, _all_plain = np.ndarray, np.empty, PLAIN_NUMBERS.issuperset


class VectorNeuron:
    engine = "vector"
    _forward, _mse = _forward, lib.tnn_neuron_mse
    _gradient_descent = lib.tnn_neuron_gradient_descent
    _slowness = 1  # the time of a multiply-add, in those that jobs.run counts

    def __init__(self, parameters: Array, activation: str) -> None:
        self.parameters = owned_floats(len(parameters), parameters)
        self.activation = activation
        self.inputs = len(parameters) - 1
        self._row_shape, self._row_work = (self.inputs,), self.inputs + 30
        self._few_rows = jobs.SMALL_WORK // self._row_work
        self._pack = struct.Struct(f"{self.inputs}d").pack
        self._buffer = from_buffer(FLOATS, self.parameters)
        self._struct = ffi.new("tnn_neuron *", [self.inputs, ACTIVATIONS[activation], self._buffer])

    def output(self, x: Any, activated: bool) -> Any:
        """A float for one flat row, and otherwise an array."""
        # A few plain rows are so little work that the general checks would take most of the time.
        kind = type(x)
        if kind is list or kind is tuple:
            nested = len(x) == 1 and type(x[0]) is list
            row = x[0] if nested else x
            if len(row) == self.inputs < LONG_LIST and _all_plain(map(type, row)):
                try:
                    value = _output(self._struct, self._pack(*row), DOUBLES, activated)
                except struct.error:  # an int beyond any float
                    value = nan
                if value == value:
                    return np.array((value,), FLOAT32) if nested else value
        if kind is not _ARRAY or (x.dtype is not FLOAT32 and x.dtype is not FLOAT64):
            x = floats("X", x)
        if x.flags.carray:
            shape, layout = x.shape, DOUBLES if x.itemsize == 8 else 0
            if shape == self._row_shape:
                value = _output(self._struct, from_buffer(BYTES, x), layout, activated)
                if value == value:
                    return value
            elif shape[1:] == self._row_shape and 0 < shape[0] < self._few_rows:
                outputs = _empty(shape[0], FLOAT32)
                rows, out = from_buffer(BYTES, x), from_buffer(FLOATS, outputs)
                if not _forward(self._struct, rows, shape[0], layout, activated, out, NULL):
                    return outputs
        return self._output_carefully(x, activated)

    def _output_carefully(self, X: Any, activated: bool) -> Any:
        X, flat = input_rows(X, self.inputs)
        rows, (x, layout) = len(X), describe(self._readable("X", X))
        outputs = np.empty(rows, FLOAT32)
        out = from_buffer(FLOATS, outputs)
        status = jobs.run(
            lambda control: self._forward(self._struct, x, rows, layout, activated, out, control),
            rows * self._row_work * self._slowness,
        )
        if status:
            raise explain_not_finite(X, self.parameters)
        return float(outputs[0]) if flat else outputs

    def _readable(self, name: str, values: Array) -> Array:
        """The values in a form that this engine reads."""
        return values

    def _scratch_copy(self) -> tuple[Any, Any]:
        """A struct for C to train, and the memory that it points to."""
        memory = from_buffer(FLOATS, self.parameters.copy())
        return ffi.new("tnn_neuron *", [self.inputs, self._struct.activation, memory]), memory

    def _work(self, data: Examples, passes: int) -> float:
        return passes * (data.rows * (self.inputs + 8) * 40.0 + 2000)

    def mse(self, X: Array, y: Array) -> tuple[int, float]:
        """The status and the result."""
        data = Examples(self._readable("X", X), self._readable("y", y))
        result = ffi.new("float *")
        status = jobs.run(
            lambda control: self._mse(self._struct, data.struct, result, control),
            data.rows * self._row_work * self._slowness,
        )
        return status, result[0]

    def gradient_descent(
        self,
        data: Examples,
        iterations: int,
        rate: float,
        eps: float,
        method: str,
        learning: range,
        trace: Trace,
        show: Callable[[int], None] | None = None,
    ) -> int:
        """Fills `trace` and leaves this neuron as it is."""
        copy = self._scratch_copy()
        descent = ffi.new(
            "tnn_descent *", [iterations, rate, eps, METHODS[method], learning.start, learning.stop]
        )
        return jobs.run(
            lambda control: self._gradient_descent(
                copy[0], data.struct, descent, trace.struct, control
            ),
            self._work(data, iterations + 1),
            show,
        )

    def perceptron_rule(
        self, data: Examples, epochs: int, rate: float, trace: Trace, show: Callable[[int], None]
    ) -> int:
        """Fills `trace` and leaves this neuron as it is."""
        copy = self._scratch_copy()
        return jobs.run(
            lambda control: lib.tnn_neuron_perceptron_rule(
                copy[0], data.struct, epochs, rate, trace.struct, control
            ),
            self._work(data, epochs + 1),
            show,
        )


class PlainNeuron(VectorNeuron):
    """csrc/neuron.c has no perceptron rule, so that alone stays with the kernels."""

    engine = "plain"
    _forward, _mse = lib.tnn_plain_forward, lib.tnn_plain_mse
    _gradient_descent = lib.tnn_plain_gradient_descent
    _slowness = 40

    def output(self, x: Any, activated: bool) -> Any:
        return self._output_carefully(x, activated)

    def _readable(self, name: str, values: Array) -> Array:
        return finite_floats(name, values)

    def _work(self, data: Examples, passes: int) -> float:
        return super()._work(data, passes) * (self.inputs + 2)  # an mse for each parameter


ENGINES = {kind.engine: kind for kind in (VectorNeuron, PlainNeuron)}
