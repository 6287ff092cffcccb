"""The neuron in C, on either engine: the vector kernels, or the plain csrc/neuron.c."""

import struct
from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from ..arrays import FLOAT32, FLOAT64, Array
from ..checks import input_rows
from . import arrays, jobs
from .arrays import BYTES, DOUBLES, FLOATS, Examples, Trace, from_buffer
from .library import ffi, lib

ENGINES = {"vector": lib.tnn_vector_engine, "plain": lib.tnn_plain_engine}

_ARRAY, _output, _all_numbers = np.ndarray, lib.tnn_neuron_output, {float, int, bool}.issuperset


class NativeNeuron:
    def __init__(self, parameters: Array, activation: str, engine: str) -> None:
        self.parameters = arrays.owned_floats(len(parameters), parameters)
        self.activation, self.engine, self.inputs = activation, engine, len(parameters) - 1
        self.sizes, self.activations = (self.inputs, 1), (activation,)  # as a network's
        self.trained = range(len(parameters))  # the others get a slope of 0
        self._plain, self._calls = engine == "plain", ENGINES[engine]()
        self._row_work = (self.inputs + 30) * (40 if self._plain else 1)  # as jobs.run counts it
        self._row_shape, self._pack = (self.inputs,), struct.Struct(f"{self.inputs}d").pack
        self._buffer, code = from_buffer(FLOATS, self.parameters), arrays.ACTIVATIONS[activation]
        self._struct = ffi.new("tnn_neuron *", [self.inputs, code, self._buffer])

    def copy(self, parameters: Array | None = None) -> "NativeNeuron":
        """The same kind of neuron, with the same parameters unless others are given."""
        values = self.parameters if parameters is None else parameters
        return NativeNeuron(values, self.activation, self.engine)

    def output(self, x: Any, activated: bool) -> Any:
        """A float for one flat row, and otherwise an array."""
        # One row is so little work that the general checks would take most of the time.
        kind, value = None if self._plain else type(x), nan
        if kind is list or kind is tuple:
            if len(x) == self.inputs and _all_numbers(map(type, x)):
                try:
                    value = _output(self._struct, self._pack(*x), DOUBLES, activated)
                except struct.error:  # an int beyond any float
                    value = nan
        elif kind is _ARRAY and x.shape == self._row_shape and x.flags.carray:
            layout = 0 if x.dtype is FLOAT32 else DOUBLES if x.dtype is FLOAT64 else None
            if layout is not None:
                value = _output(self._struct, from_buffer(BYTES, x), layout, activated)
        return value if value == value else self._checked_output(x, activated)

    def _checked_output(self, X: Any, activated: bool) -> Any:
        X, flat = input_rows(X, self.inputs)
        rows, (x, layout) = len(X), arrays.describe(self._readable("X", X))
        outputs = np.empty(rows, FLOAT32)
        out = from_buffer(FLOATS, outputs)
        status = jobs.run(
            lambda control: self._calls.forward(
                self._struct, x, rows, layout, activated, out, control
            ),
            rows * self._row_work,
        )
        if status:
            raise arrays.explain_not_finite(X, self.parameters)
        return float(outputs[0]) if flat else outputs

    def _readable(self, name: str, values: Array) -> Array:
        """The plain engine reads only finite float32, row after row."""
        return arrays.finite_floats(name, values) if self._plain else values

    def _work(self, data: Examples, passes: int) -> float:
        mses = self.inputs + 2 if self._plain else 1  # the plain engine takes one for each nudge
        return passes * mses * (data.rows * (self.inputs + 8) * 40.0 + 2000)

    def mse(self, X: Array, y: Array) -> tuple[int, float]:
        """The status and the result."""
        data = Examples(self._readable("X", X), self._readable("y", y))
        result = ffi.new("float *")
        status = jobs.run(
            lambda control: self._calls.mse(self._struct, data.struct, result, control),
            data.rows * self._row_work,
        )
        return status, result[0]

    def loss(self, data: Examples) -> float:
        return self.mse(data.X, data.y)[1]

    def evaluate(
        self, data: Examples, method: str, eps: float, threads: int = 1
    ) -> tuple[int, float, Array]:
        """As for a network: the status, the mse and the gradient. A neuron uses one thread."""
        count = len(self.parameters)
        trace = Trace(1, 1 + 2 * count)
        if status := self.gradient_descent(data, 0, 0, eps, method, trace):
            return status, nan, np.full(count, nan)
        return status, trace.entries[0, 0], trace.entries[0, 1 + count :].copy()

    def gradient_descent(
        self,
        data: Examples,
        iterations: int,
        rate: float,
        eps: float,
        method: str,
        trace: Trace,
        show: Callable[[int], None] | None = None,
    ) -> int:
        """Fills `trace`. A run that fails may leave NaN parameters, so train a copy."""
        fields = (
            iterations,
            rate,
            eps,
            arrays.METHODS[method],
            self.trained.start,
            self.trained.stop,
        )
        descent = ffi.new("tnn_descent *", fields)
        descend = self._calls.gradient_descent
        if method == "backprop" and not self._plain:
            descend = lib.tnn_neuron_backprop
        return jobs.run(
            lambda control: descend(self._struct, data.struct, descent, trace.struct, control),
            self._work(data, iterations + 1),
            show,
        )

    def perceptron_rule(
        self, data: Examples, epochs: int, rate: float, trace: Trace, show: Callable[[int], None]
    ) -> int:
        """Likewise. csrc/neuron.c has no perceptron rule, so both engines use the kernels'."""
        return jobs.run(
            lambda control: lib.tnn_vector_engine().perceptron_rule(
                self._struct, data.struct, epochs, rate, trace.struct, control
            ),
            self._work(data, epochs + 1),
            show,
        )
