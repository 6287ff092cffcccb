"""The C network: predictions, derivatives, gradients and the training loop."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import mul
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..arrays import FLOAT32, FLOAT64, Array
from ..checks import floats, input_rows
from ..limits import MAX_PARAMETERS
from . import jobs
from .arrays import (
    ACTIVATIONS,
    DOUBLES,
    FLOATS,
    NULL,
    OPTIMIZERS,
    Examples,
    Trace,
    describe,
    explain_not_finite,
    from_buffer,
    owned_floats,
    require_finite_parameters,
)
from .jobs import OK, SMALL_WORK
from .library import ffi, lib
from .lookup import LocatedRows, NativeLookup

_empty, _ARRAY, _predict = np.empty, np.ndarray, lib.tnn_predict
_UNUSED = owned_floats(0)


def count_parameters(sizes: Sequence[int]) -> int:
    return int(sum(map(mul, sizes, sizes[1:]))) + sum(sizes[1:])


@lru_cache(maxsize=256)
def _shape(sizes: tuple[int, ...], activations: tuple[str, ...]) -> tuple[Any, ...]:
    """tnn_network's fields but the last. Networks of one shape share them."""
    codes = ffi.new("tnn_activation[]", [ACTIVATIONS[name] for name in activations])
    return len(activations), count_parameters(sizes), ffi.new("size_t[]", sizes), codes


class Settings(SimpleNamespace):
    """tnn_training's fields, with `method` and `eps` for its objective. Those left out are 0."""


class NativeNetwork:
    """A network's shape and parameters."""

    def __init__(
        self, sizes: tuple[int, ...], activations: tuple[str, ...], parameters: Array | float = 0.0
    ) -> None:
        self.sizes, self.activations, shape = sizes, activations, _shape(sizes, activations)
        self.parameters = owned_floats(shape[1], parameters)
        self.row_work: int = shape[1] + 30 * sum(sizes)  # an activation costs about 30
        self.fields = (*shape, from_buffer(FLOATS, self.parameters))
        self._struct = ffi.new("tnn_network *", self.fields)

    def copy(self, parameters: Array | None = None) -> "NativeNetwork":
        """A network of the same shape, with the same parameters unless others are given."""
        values = self.parameters if parameters is None else parameters
        return NativeNetwork(self.sizes, self.activations, values)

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
        passes = 1 if method is None else 3 if method == "backprop" else 2 * len(self.parameters)
        return (rows + 16.0) * self.row_work * passes

    def evaluate(
        self, data: Examples, method: str | None = None, eps: float = 0, threads: int = 1
    ) -> tuple[int, float, Array]:
        """The status, the loss and, unless `method` is None, the gradient."""
        objective = ffi.new("tnn_objective *", data.objective(method or "backprop", eps))
        network = self if method in (None, "backprop") else self.copy()  # differences nudge it
        value = ffi.new("double *")
        gradient = np.empty(len(self.parameters) if method else 0, FLOAT32)
        slopes = from_buffer(FLOATS, gradient) if method else NULL
        status = jobs.run(
            lambda control: lib.tnn_evaluate(
                network._struct, data.struct, objective, value, slopes, threads, control
            ),
            self._gradient_work(data.rows, method),
        )
        return status, value[0], gradient

    def loss(self, data: Examples) -> float:
        return self.evaluate(data)[1]

    def train(
        self,
        data: Examples,
        validation: Examples | None,
        settings: Settings,
        state: "NativeState",
        trace: Trace,
        show: Callable[[int], None],
    ) -> tuple[int, Any]:
        """The status and the tnn_outcome."""
        if validation and validation.lookup is not data.lookup:
            raise ValueError("X and the validation rows must be located in the same table.")
        fields = dict(vars(settings), optimizer=OPTIMIZERS[settings.optimizer])
        fields["objective"] = data.objective(fields.pop("method"), fields.pop("eps"))
        training, outcome = ffi.new("tnn_training *", fields), ffi.new("tnn_outcome *")
        work = (settings.steps + 1) * self._gradient_work(settings.batch_size, settings.method)
        if validation:
            checks = settings.steps // settings.check_every + 1
            work += checks * self._gradient_work(validation.rows, None)

        def train(control: Any) -> Any:
            given = self._struct, data.struct, validation.struct if validation else NULL, training
            return lib.tnn_train(*given, state.struct, outcome, trace.struct, control)

        return jobs.run(train, work + 50 * data.rows, show), outcome


class NativeState:
    """What one fit hands on to the next: the optimiser's arrays and counts, as tnn_state."""

    def __init__(self, sizes: tuple[int, ...], optimizer: str, epochs: int) -> None:
        self.sizes, self.optimizer, count = sizes, optimizer, count_parameters(sizes)
        lengths = {"mean": count, "mean_square": count if optimizer == "adam" else 0}
        if optimizer == "soap":
            lengths = {"soap": lib.tnn_soap_floats(sizes, len(sizes) - 1)}
        self.arrays = {name: owned_floats(n) if n else _UNUSED for name, n in lengths.items()}
        self._fields = {name: from_buffer(FLOATS, array) for name, array in self.arrays.items()}
        fields = dict(self._fields, beta1_power=1.0, beta2_power=1.0, epochs=epochs)
        self.struct = ffi.new("tnn_state *", fields)

    def copy(self) -> "NativeState":
        twin = NativeState(self.sizes, self.optimizer, self.struct.epochs)
        for name, array in self.arrays.items():
            twin.arrays[name][:] = array
        for name in ("beta1_power", "beta2_power", "steps"):
            setattr(twin.struct, name, getattr(self.struct, name))
        return twin


class TabledNetworks:
    """Copies of some networks, each with a table for its first layer if the lookup has one."""

    def __init__(self, networks: Sequence[NativeNetwork], lookup: NativeLookup) -> None:
        if any(network.sizes[0] != lookup.features for network in networks):
            raise ValueError(f"the networks must have {lookup.features} inputs.")
        self._lookup = lookup
        self._networks = [self._tabled(network) for network in networks]
        structs = ffi.new("tnn_network[]", [network.fields for network in self._networks])
        self.arguments = lookup.struct, structs, len(networks)  # of tnn_predict_cells
        self.outputs = networks[0].sizes[-1]
        self._row_work = sum(
            network.row_work + (lookup.inputs - lookup.features) * (network.sizes[1] + 30)
            for network in networks
        )

    def _tabled(self, network: NativeNetwork) -> NativeNetwork:
        lookup = self._lookup
        require_finite_parameters(network.parameters)  # a row may never reach a bad one
        if not lookup.struct:
            return network.copy()
        count = lib.tnn_tabled_floats(lookup.struct, network._struct)
        if count > 2 * MAX_PARAMETERS:
            raise ValueError(f"the model's first layer is too large, with {count:,} table values.")
        parameters = _empty(count, FLOAT32)
        lib.tnn_tabulate(lookup.struct, network._struct, from_buffer(FLOATS, parameters))
        sizes = (lookup.entries, *network.sizes[1:])
        return NativeNetwork(sizes, network.activations, parameters[: count_parameters(sizes)])

    def forward(self, encoding: Any, x: Any, rows: int, layout: int, threads: int) -> Array | None:
        """Return the mean outputs, or None if anything is not finite. `encoding` may be NULL."""
        results = _empty((rows, self.outputs), FLOAT32)
        out = from_buffer(FLOATS, results)
        status = jobs.run(
            lambda control: lib.tnn_predict_cells(
                encoding, *self.arguments, x, rows, layout, out, threads, control
            ),
            rows * self._row_work,
        )
        return None if status else results


class _Prediction:
    """The mean of some networks' outputs or, with `jacobian`, of their derivatives."""

    def __init__(self, networks: Sequence[NativeNetwork], jacobian: bool) -> None:
        inputs, outputs = networks[0].sizes[0], networks[0].sizes[-1]
        shape, passes = ((outputs, inputs), 1 + outputs) if jacobian else ((outputs,), 1)
        self._networks, self._jacobian, self._shape = list(networks), jacobian, shape
        self._members, self._inputs = len(networks), inputs
        self._structs = ffi.new("tnn_network[]", [network.fields for network in networks])
        self._row_work = passes * sum(network.row_work for network in networks)
        single_rows = {(self._inputs,): shape, (1, self._inputs): (1, *shape)}
        self._row_shape, self._few_rows = (self._inputs,), SMALL_WORK // self._row_work
        self._single_shapes = single_rows if self._few_rows else {}

    def run(self, X: Any, threads: int | None = None) -> Array:
        # A few plain rows are so little work that the general checks would take most of the time.
        if type(X) is not _ARRAY:
            if type(X) is LocatedRows and not self._jacobian:
                return self._run_located(X, threads)
            X = floats("X", X)
        given, dtype = X.shape, X.dtype
        shape, rows = self._single_shapes.get(given), 1
        if not shape and given[1:] == self._row_shape and 0 < (rows := given[0]) < self._few_rows:
            shape = (rows, *self._shape)
        layout = 0 if dtype is FLOAT32 else DOUBLES if dtype is FLOAT64 else None
        if shape and layout is not None and (threads is None or threads == 1):
            results = _empty(shape, FLOAT32)
            x, out = X.tobytes(), from_buffer(FLOATS, results)  # a copy is aligned and in order
            if not _predict(
                self._structs, self._members, x, rows, layout, self._jacobian, out, 1, NULL
            ):
                return results
        return self._run_checked(X, threads)

    def _run_located(self, X: LocatedRows, threads: int | None) -> Array:
        values = X.values_for(self._inputs)
        x, layout = describe(values)
        tabled = TabledNetworks(self._networks, X.lookup)
        results = tabled.forward(NULL, x, len(X), layout, jobs.thread_count(threads))
        if results is None:
            raise explain_not_finite(values)
        return results

    def _run_checked(self, X: Any, threads: int | None) -> Array:
        X, flat = input_rows(X, self._inputs)
        rows, (x, layout) = len(X), describe(X)
        results = _empty(self._shape if flat else (rows, *self._shape), FLOAT32)
        out = from_buffer(FLOATS, results)
        count = 1 if threads is None and rows < self._few_rows else jobs.thread_count(threads)
        status = jobs.run(
            lambda control: _predict(
                self._structs, self._members, x, rows, layout, self._jacobian, out, count, control
            ),
            rows * self._row_work,
        )
        if status:
            raise explain_not_finite(X, *(network.parameters for network in self._networks))
        return results


class NativePredictor:
    """The mean of one or more networks' outputs, or of their derivatives by the inputs."""

    def __init__(self, networks: Sequence[NativeNetwork]) -> None:
        self.forward = _Prediction(networks, jacobian=False).run
        self.jacobian = _Prediction(networks, jacobian=True).run
