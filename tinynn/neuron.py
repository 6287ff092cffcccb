"""One neuron: activation(w . x + b)."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from ._native import jobs
from ._native import neuron as native
from ._native.arrays import METHODS, Examples, Trace, finite_floats, require_finite_parameters
from .arrays import Array
from .errors import warn
from .history import History
from .limits import MAX_WIDTH
from .training import diagnosis, losses
from .training.progress import bar

ACTIVATIONS = ("identity", "step", "sigmoid", "tanh", "relu")
_MOST_PLAIN_ROWS = 100_000


class TrainingLock:
    """Held for the length of a run. A second run is refused, not kept waiting."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError(
                "Another thread is training this model. Wait for it, or train a copy.copy()."
            )

    def __exit__(self, *_: object) -> None:
        self._lock.release()


class Model:
    """What Neuron and Network have in common."""

    # Slots, so that a mistyped `model.weight = ...` is an error and not a silent no-op.
    __slots__ = ("__weakref__", "_lock")
    _native: Any
    _lock: TrainingLock

    @property
    def parameters(self) -> Array:
        """Every weight and bias as one flat float32 view. Assigning to it copies the values in."""
        view: Array = self._native.parameters[:]
        return view

    @parameters.setter
    def parameters(self, values: ArrayLike) -> None:
        own = self._native.parameters
        own[:] = finite_floats("parameters", values, own.shape)


class Neuron(Model):
    """A weight for each input, a bias and an activation, in float32.

    Args:
        weights: One number for each input.
        bias: Added to the weighted sum.
        activation: "identity", "step", "sigmoid", "tanh" or "relu".
        engine: "vector", the fast kernels, or "plain", which runs csrc/neuron.c.
    """

    __slots__ = ("_native",)
    _native: native.NativeNeuron

    def __init__(
        self,
        weights: ArrayLike,
        bias: float = 0.0,
        activation: str = "sigmoid",
        engine: str = "vector",
    ) -> None:
        values = checks.floats("weights", weights)
        if values.ndim != 1 or not 1 <= len(values) <= MAX_WIDTH:
            raise ValueError(
                f"weights must be a flat list of 1 to {MAX_WIDTH:,} numbers, one for each input, "
                f"but has shape {values.shape}. Neuron.random(inputs) chooses them for you."
            )
        finite_weights = finite_floats("weights", values)
        parameters = np.append(finite_weights, np.float64(checks.number("bias", bias)))
        activation = checks.choice("activation", activation, ACTIVATIONS)
        engine = checks.choice("engine", engine, native.ENGINES)
        self._native = native.NativeNeuron(parameters, activation, engine)
        self._lock = TrainingLock()

    @classmethod
    def random(
        cls, inputs: int, seed: int = 42, activation: str = "sigmoid", engine: str = "vector"
    ) -> "Neuron":
        """Weights between 0 and 1 from the lessons' generator, and a bias of 0."""
        from .reference.generators import park_miller  # late, to keep `import tinynn` quick

        count = checks.whole_number("inputs", inputs, 1, MAX_WIDTH)
        weights = np.fromiter(park_miller(checks.whole_number("seed", seed, 0)), float, count)
        return cls(weights, 0.0, activation, engine)

    @property
    def inputs(self) -> int:
        return self._native.inputs

    @property
    def activation(self) -> str:
        return self._native.activation

    @property
    def engine(self) -> str:
        return self._native.engine

    @property
    def weights(self) -> Array:
        """A view: writing to it changes the neuron."""
        return self._native.parameters[:-1]

    @weights.setter
    def weights(self, values: ArrayLike) -> None:
        self._native.parameters[:-1] = finite_floats("weights", values, (self.inputs,))

    @property
    def bias(self) -> float:
        return float(self._native.parameters[-1])

    @bias.setter
    def bias(self, value: float) -> None:
        self._native.parameters[-1] = checks.number("bias", value)

    def weighted_sum(self, x: ArrayLike) -> Any:
        """w . x + b: a float for one row, an array for (rows, inputs)."""
        return self._native.output(x, False)

    def forward(self, x: ArrayLike) -> Any:
        """The output: a float for one row, an array for (rows, inputs)."""
        return self._native.output(x, True)

    def decide(self, x: ArrayLike, threshold: float = 0.5) -> Any:
        """Whether the output reaches `threshold`: a bool for one row, an array for many."""
        limit = checks.number("threshold", threshold)
        output = self._native.output(x, True)
        if type(output) is float:
            return output >= limit
        rounded = np.float32(limit)  # if it rounds down, an output equal to it is below the limit
        return output > rounded if float(rounded) < limit else output >= rounded

    def mse(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean squared error over the rows."""
        rows, targets = self._arrays(X, y)
        status, value = self._native.mse(rows, targets)
        if status != jobs.OK:
            self._finite(rows, targets)  # names a NaN or an infinity, if that is the cause
            raise diagnosis.overflow_error()
        return value

    def gradient(
        self, X: ArrayLike, y: ArrayLike, eps: float = 1e-3, method: str = "forward"
    ) -> Array:
        """The mse's slope for each weight, then the bias, by "forward", "central" or "backprop"."""
        diagnosis.refuse_step((self.activation,))
        method = checks.choice("method", method, METHODS)
        data = losses.Dataset(*self._finite(*self._arrays(X, y)))
        return losses.gradient_of(self._native.copy(), data, method, eps)

    def gradient_descent(
        self,
        X: ArrayLike,
        y: ArrayLike,
        iterations: int = 1000,
        rate: float = 1e-3,
        eps: float = 1e-3,
        method: str = "forward",
        train: str = "all",
        *,
        progress: bool | None = None,
    ) -> History:
        """Repeat: take every slope, then move by -rate * slope.

        Args:
            X: (rows, inputs).
            y: (rows,), the targets.
            iterations: How many updates to make.
            rate: The size of an update, for a slope of 1.
            eps: How far a parameter is nudged to find its slope.
            method: "forward" nudges up; "central" nudges both ways, which removes a bias;
                "backprop" uses the chain rule, and no nudge.
            train: "all", "weights" or "bias". The others stay as they are, with a slope of 0.
            progress: Whether a long run shows a bar. By default, in a terminal or notebook.

        Raises:
            DivergenceError: The rate was too large. The last finite parameters stay.
        """
        diagnosis.refuse_step((self.activation,))
        iterations = checks.whole_number("iterations", iterations, 0)
        rate, eps = checks.positive("rate", rate, zero=True), checks.positive("eps", eps)
        method = checks.choice("method", method, METHODS)
        count = self.inputs + 1
        parts = {"all": range(count), "weights": range(count - 1), "bias": range(count - 1, count)}
        trained = parts[checks.choice("train", train, parts)]
        data = losses.Dataset(*self._finite(*self._arrays(X, y)))
        diagnosis.warn_if_out_of_reach(self.activation, data.low, data.high)

        trace = Trace(iterations + 1, 1 + 2 * count)
        with self._training(trace), bar(iterations, "iteration", progress) as show:
            learner = self._native.copy()
            learner.trained = trained
            status = learner.gradient_descent(data, iterations, rate, eps, method, trace, show)
        if not len(trace.entries):
            raise diagnosis.start_error(status, eps, self.parameters)
        history = trace.history(count)
        run = diagnosis.Descent(
            learner, data, data.constant_loss, history, method, rate, eps, trained
        )
        run.judge(status)
        return history

    def perceptron_rule(
        self,
        X: ArrayLike,
        y: ArrayLike,
        epochs: int = 100,
        rate: float = 1.0,
        *,
        progress: bool | None = None,
    ) -> History:
        """How a step neuron learns: for each row it gets wrong, add rate * error * x.

        The targets are 0 or 1. It stops once every row is right. The history's loss is the share
        of rows that are wrong.
        """
        if self.activation != "step":
            raise ValueError(
                f"The perceptron rule is for a step neuron, and this one is {self.activation}. "
                "Use activation='step', or train it with gradient_descent()."
            )
        epochs, rate = checks.whole_number("epochs", epochs, 0), checks.positive("rate", rate)
        data = Examples(*self._finite(*self._arrays(X, y)))
        others = data.y[(data.y != 0) & (data.y != 1)]
        if others.size:
            raise ValueError(f"The perceptron rule needs targets of 0 or 1, but y has {others[0]}.")

        trace = Trace(epochs + 1, 2 + self.inputs)
        with self._training(trace), bar(epochs, "epoch", progress) as show:
            status = self._native.copy().perceptron_rule(data, epochs, rate, trace, show)
        history = trace.history(self.inputs + 1)
        history.unit = "epoch"
        if status != jobs.OK:
            raise diagnosis.divergence_error(history.steps + 1, rate)
        ones = float(data.y.mean())
        history.status = diagnosis.perceptron_status(history.loss, min(ones, 1 - ones))
        return history

    def to_dict(self) -> dict[str, Any]:
        """The neuron as plain data."""
        settings = {"activation": self.activation, "engine": self.engine}
        return {"weights": self.weights.copy(), "bias": self.bias, **settings}

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> "Neuron":
        state = {"engine": "vector", **state}  # version 1 stored none
        return cls(state["weights"], state["bias"], state["activation"], state["engine"])

    def __reduce__(self) -> tuple[Any, ...]:
        """For pickle, and for copies: even a shallow one shares no memory."""
        return self.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        weights = np.array2string(
            self.weights, separator=", ", threshold=8, formatter={"float_kind": "{:.6g}".format}
        )
        engine = "" if self.engine == "vector" else f", engine={self.engine!r}"
        return f"Neuron({weights}, bias={self.bias:.6g}, activation={self.activation!r}{engine})"

    def _arrays(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        rows, _ = checks.input_rows(X, self._native.inputs)
        if len(rows) > _MOST_PLAIN_ROWS and self.engine == "plain":
            warn(
                f"The plain engine adds up its squared errors in float32, which blurs the mse and "
                f"its slopes past {_MOST_PLAIN_ROWS:,} rows. Use engine='vector' for {len(rows):,}."
            )
        return rows, checks.target_rows(y, rows, 1)

    def _finite(self, X: Array, y: Array) -> tuple[Array, Array]:
        """X and y in float32, if they and the parameters are finite."""
        require_finite_parameters(self._native.parameters)
        return finite_floats("X", X), finite_floats("y", y)

    @contextmanager
    def _training(self, trace: Trace) -> Iterator[None]:
        """However the run ends, the neuron takes the last parameters that it recorded."""
        with self._lock:
            try:
                yield
            finally:
                if len(trace.entries):
                    self._native.parameters[:] = trace.entries[-1, 1 : self.inputs + 2]
