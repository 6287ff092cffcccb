"""The C network: predictions, derivatives, gradients and the training loop."""

from collections.abc import Callable, Sequence
from math import nan
from typing import Any

import numpy as np

from ..checks import FLOAT32, FLOAT64, Array, floats, input_rows, whole_number
from . import jobs
from .arrays import (
    ACTIVATIONS,
    BYTES,
    DOUBLES,
    FLOATS,
    LOSSES,
    METHODS,
    NULL,
    OPTIMIZERS,
    Dataset,
    Trace,
    describe,
    explain_not_finite,
    from_buffer,
    owned_floats,
)
from .jobs import SMALL_WORK
from .library import ffi, lib

OK, NOT_FINITE, EPS_TOO_SMALL = lib.TNN_OK, lib.TNN_NOT_FINITE, lib.TNN_EPS_TOO_SMALL
STOPPED_EARLY = lib.TNN_STOPPED_EARLY

_empty, _ARRAY = np.empty, np.ndarray


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((sizes[k] + 1) * sizes[k + 1] for k in range(len(sizes) - 1))


class NativeNetwork:
    """A network's shape and parameters, which start as zeros."""

    def __init__(self, sizes: tuple[int, ...], activations: tuple[str, ...]) -> None:
        self.sizes, self.activations = sizes, activations
        self.parameters = owned_floats(count_parameters(sizes))
        self.row_work = len(self.parameters) + 30 * sum(sizes)  # an activation costs about 30
        self.fields = [
            len(activations),
            len(self.parameters),
            ffi.new("size_t[]", sizes),
            ffi.new("tnn_activation[]", [ACTIVATIONS[name] for name in activations]),
            from_buffer(FLOATS, self.parameters),
        ]
        self._struct = ffi.new("tnn_network *", self.fields)

    def copy(self) -> "NativeNetwork":
        copy = NativeNetwork(self.sizes, self.activations)
        copy.parameters[:] = self.parameters
        return copy

    def initialize(self, seed: int) -> None:
        lib.tnn_initialize(self._struct, seed)

    def parameter_jacobian(self, X: Array) -> Array:
        """Each output's derivative by each parameter: (parameters, outputs, rows), in float64."""
        jacobian = np.empty((len(self.parameters), self.sizes[-1], len(X)))
        buffer, layout = describe(X)
        matrix = ffi.new("tnn_matrix *", [buffer, *X.shape, layout])
        out = from_buffer("double[]", jacobian)
        if jobs.raise_if_no_memory(lib.tnn_parameter_jacobian(self._struct, matrix, out)) != OK:
            raise explain_not_finite(X, self.parameters)
        return jacobian

    def _gradient_work(self, rows: int, method: str | None) -> float:
        passes = {None: 1, "backprop": 3}.get(method, 2 * len(self.parameters))
        return (rows + 16.0) * self.row_work * passes

    def check_and_evaluate(self, X: Array, y: Array, loss: str, gradient: Array | None) -> float:
        """The loss of a small and sound data set, and its `gradient` if asked. Otherwise NaN."""
        rows, columns = y.shape
        if (rows + 16) * self.row_work > SMALL_WORK:
            return nan
        (x_data, x_layout), (y_data, y_layout) = describe(X), describe(y)
        slopes = NULL if gradient is None else from_buffer(FLOATS, gradient)
        value: float = lib.tnn_check_and_evaluate(
            self._struct, x_data, x_layout, y_data, y_layout, rows, columns, LOSSES[loss], slopes
        )
        return value

    def evaluate(
        self, data: Dataset, loss: str, method: str | None, eps: float = 0, threads: int = 1
    ) -> tuple[int, float, Array]:
        """The status, the loss and, unless `method` is None, the gradient."""
        objective = ffi.new("tnn_objective *", [LOSSES[loss], METHODS[method or "backprop"], eps])
        value = ffi.new("double *")
        gradient = np.empty(len(self.parameters) if method else 0, np.float32)
        slopes = from_buffer(FLOATS, gradient) if method else NULL
        status = jobs.run(
            lambda control: lib.tnn_evaluate(
                self._struct, data.struct, objective, value, slopes, threads, control
            ),
            self._gradient_work(data.rows, method),
        )
        return status, value[0], gradient

    def train(
        self,
        data: Dataset,
        validation: Dataset | None,
        settings: dict[str, Any],
        state: "NativeState",
        trace: Trace,
        show: Callable[[int], None],
    ) -> tuple[int, Any]:
        """The status and outcome. `settings` has tnn_training's and tnn_objective's fields."""
        fields = dict(settings, optimizer=OPTIMIZERS[settings["optimizer"]])
        fields["objective"] = (
            LOSSES[fields.pop("loss")],
            METHODS[fields.pop("method")],
            fields.pop("eps"),
        )
        training, outcome = ffi.new("tnn_training *", fields), ffi.new("tnn_outcome *")
        work = (fields["steps"] + 1) * self._gradient_work(fields["batch_size"], settings["method"])
        if validation:
            checks = fields["steps"] // fields["check_every"] + 1
            work += checks * self._gradient_work(validation.rows, None)
        status = jobs.run(
            lambda control: lib.tnn_train(
                self._struct,
                data.struct,
                validation.struct if validation else NULL,
                training,
                state.struct,
                outcome,
                trace.struct,
                control,
            ),
            work + 50 * data.rows,
            show,
        )
        return status, outcome


class NativeState:
    """What one fit hands on to the next: the optimiser's moments, and the epochs so far."""

    def __init__(self, count: int, optimizer: str, epochs: int) -> None:
        self.optimizer = optimizer
        self.mean = owned_floats(count)
        self.mean_square = owned_floats(count if optimizer == "adam" else 0)
        self._buffers = [from_buffer(FLOATS, part) for part in (self.mean, self.mean_square)]
        self.struct = ffi.new("tnn_state *", [*self._buffers, 1.0, 1.0, epochs])

    @property
    def epochs(self) -> int:
        return int(self.struct.epochs)

    @property
    def beta_powers(self) -> tuple[float, float]:
        return self.struct.beta1_power, self.struct.beta2_power

    def fill(self, mean: Array, mean_square: Array, beta_powers: Sequence[float]) -> None:
        self.mean[:], self.mean_square[:] = mean, mean_square
        self.struct.beta1_power, self.struct.beta2_power = beta_powers


class _Question:
    """One thing to ask of a set of networks: `function` gives an array of `shape` for each row."""

    def __init__(
        self, function: Any, networks: Sequence[NativeNetwork], shape: tuple[int, ...], passes: int
    ) -> None:
        self._function, self._networks, self._shape = function, list(networks), shape
        self._members, self._inputs = len(networks), networks[0].sizes[0]
        self._structs = ffi.new("tnn_network[]", [network.fields for network in networks])
        self._row_work = passes * sum(network.row_work for network in networks)
        lone_rows = {(self._inputs,): shape, (1, self._inputs): (1, *shape)}
        self._result_shapes = lone_rows if self._row_work < SMALL_WORK else {}

    def ask(self, X: Any, threads: int | None = None) -> Array:
        # One plain row is so little work that the general checks would take most of the time.
        if type(X) is not _ARRAY:
            X = floats("X", X)
        shape = self._result_shapes.get(X.shape)
        layout = 0 if X.dtype is FLOAT32 else DOUBLES if X.dtype is FLOAT64 else None
        if shape and layout is not None and (threads is None or threads == 1):
            results = _empty(shape, FLOAT32)
            try:
                row = from_buffer(BYTES, X)
            except ValueError:  # strided
                return self._ask_carefully(X, threads)
            out = from_buffer(FLOATS, results)
            if not self._function(self._structs, self._members, row, 1, layout, out, 1, NULL):
                return results
        return self._ask_carefully(X, threads)

    def _ask_carefully(self, X: Any, threads: int | None) -> Array:
        X, flat = input_rows(X, self._inputs)
        rows, work = len(X), len(X) * self._row_work
        results = _empty(self._shape if flat else (rows, *self._shape), FLOAT32)
        buffer, layout = describe(X)
        arguments = self._members, buffer, rows, layout, from_buffer(FLOATS, results)
        if work < SMALL_WORK:
            if threads is not None:
                whole_number("threads", threads, 1)
            status = self._function(self._structs, *arguments, 1, NULL)
        else:
            count = jobs.thread_count(threads)
            status = jobs.run(
                lambda control: self._function(self._structs, *arguments, count, control), work
            )
        if status and jobs.raise_if_no_memory(status):
            raise explain_not_finite(X, *(network.parameters for network in self._networks))
        return results


class Predictor:
    """The mean of one or more networks' outputs, or of their derivatives by the inputs."""

    def __init__(self, networks: Sequence[NativeNetwork]) -> None:
        inputs, outputs = networks[0].sizes[0], networks[0].sizes[-1]
        self.forward = _Question(lib.tnn_predict, networks, (outputs,), 1).ask
        self.jacobian = _Question(lib.tnn_jacobian, networks, (outputs, inputs), 1 + outputs).ask
