"""Layers of neurons: a dense network."""

import operator
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from ._native.arrays import ACTIVATIONS, METHODS, finite_floats, require_finite_parameters
from ._native.jobs import thread_count
from ._native.network import NativeNetwork, NativePredictor, NativeState, Settings, count_parameters
from .arrays import Array
from .history import History
from .limits import MAX_LAYERS, MAX_PARAMETERS, MAX_WIDTH
from .neuron import Model, Neuron, TrainingLock
from .training import diagnosis, losses, optimizers
from .training.loop import TrainingRun

_HIDDEN_ACTIVATIONS = [name for name in ACTIVATIONS if name != "softmax"]


def _is_list(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim > 0
    return not isinstance(values, (str, bytes)) and isinstance(values, Sequence)


def _check_sizes(sizes: Any) -> tuple[int, ...]:
    if not _is_list(sizes) or len(sizes) < 2:
        raise ValueError(
            f"sizes must list the inputs and then each layer's neurons, such as [2, 4, 1], "
            f"not {sizes!r}."
        )
    if len(sizes) - 1 > MAX_LAYERS:
        raise ValueError(f"The network has {len(sizes) - 1:,} layers; the limit is {MAX_LAYERS:,}.")
    widths = [checks.whole_number(f"sizes[{k}]", n, 1, MAX_WIDTH) for k, n in enumerate(sizes)]
    count = count_parameters(widths)
    if count > MAX_PARAMETERS:
        raise ValueError(f"The network has {count:,} parameters; the limit is {MAX_PARAMETERS:,}.")
    return tuple(widths)


def _check_activations(hidden: Any, output: Any, sizes: tuple[int, ...]) -> tuple[str, ...]:
    layers = len(sizes) - 2
    if not _is_list(hidden):
        hidden = [checks.choice("activation", hidden, _HIDDEN_ACTIVATIONS)] * layers
    if len(hidden) != layers:
        raise ValueError(f"activation has {len(hidden)} names for {layers} hidden layers.")
    if output == "softmax" and sizes[-1] == 1:
        raise ValueError("A softmax of one output is always 1. Use output='sigmoid'.")
    names = [checks.choice("activation", name, _HIDDEN_ACTIVATIONS) for name in hidden]
    return (*names, checks.choice("output", output, ACTIVATIONS))


def _assign(name: str, views: tuple[Array, ...], layers: Sequence[ArrayLike]) -> None:
    """Copy `layers` into `views`: all of them or, if any is invalid, none."""
    if not _is_list(layers) or len(layers) != len(views):
        raise ValueError(f"{name} must be a list of {len(views)} arrays, one for each layer.")
    # Copies, since `layers` may be views of the parameters that are about to be overwritten.
    copies = [finite_floats(f"{name}[{k}]", layers[k], v.shape).copy() for k, v in enumerate(views)]
    for view, values in zip(views, copies, strict=True):
        view[:] = values


class _LayerViews(tuple[Array, ...]):
    """A view for each layer. Assigning to one copies the values in, so `views[0] -= 0.1` works."""

    def __setitem__(self, layer: SupportsIndex, values: ArrayLike) -> None:
        view = self[operator.index(layer)]
        view[:] = finite_floats(f"layer {layer}", values, view.shape)


def _check_seed(seed: Any) -> int:
    return checks.whole_number("seed", seed, 0, 2**64 - 1)


class Network(Model):
    """A dense network in float32. It does what it is told: no hidden scaling or stopping.

    Args:
        sizes: The number of inputs, then each layer's number of neurons.
        activation: Of the hidden layers, as one name or one for each: "identity", "step",
            "sigmoid", "tanh", "relu" or "silu".
        output: The last layer's activation: any of those, or "softmax".
        seed: Decides the starting weights and the order of the rows in `fit`.
    """

    __slots__ = ("_native", "_predictor", "_seed", "_state")
    _native: NativeNetwork

    def __init__(
        self,
        sizes: Sequence[int],
        activation: str | Sequence[str] = "tanh",
        output: str = "sigmoid",
        seed: int = 0,
    ) -> None:
        sizes, seed = _check_sizes(sizes), _check_seed(seed)
        self._set_up(
            NativeNetwork(sizes, _check_activations(activation, output, sizes)), seed, None
        )
        self._native.initialize(seed)

    def _set_up(
        self, native: NativeNetwork, seed: int, state: "optimizers.OptimizerState | None"
    ) -> None:
        self._native, self._seed, self._state = native, seed, state
        self._predictor: NativePredictor | None = None  # made on first use
        self._lock = TrainingLock()

    def _make_predictor(self) -> NativePredictor:
        self._predictor = NativePredictor([self._native])
        return self._predictor

    def _blocks(self) -> Iterator[Array]:
        """For each layer, an (inputs + 1, outputs) view whose last row is the biases."""
        start = 0
        for inputs, outputs in pairwise(self.sizes):
            end = start + (inputs + 1) * outputs
            yield self._native.parameters[start:end].reshape(inputs + 1, outputs)
            start = end

    @classmethod
    def from_neurons(cls, layers: Sequence[Sequence[Neuron]]) -> "Network":
        """A network wired by hand, from a list of layers that each list their neurons."""
        if not (isinstance(layers, Sequence) and layers) or not all(
            isinstance(layer, Sequence) and layer and all(isinstance(n, Neuron) for n in layer)
            for layer in layers
        ):
            raise TypeError("from_neurons takes a list of layers, each a list of Neurons.")
        sizes = [layers[0][0].inputs, *map(len, layers)]
        for k, layer in enumerate(layers):
            for n, neuron in enumerate(layer):
                if neuron.inputs != sizes[k]:
                    raise ValueError(
                        f"Neuron {n} of layer {k} has {neuron.inputs} weights, but the layer has "
                        f"{sizes[k]} inputs."
                    )
                if neuron.activation != layer[0].activation:
                    raise ValueError(
                        f"Layer {k} mixes the activations {layer[0].activation} and "
                        f"{neuron.activation}. A layer's neurons share one."
                    )
        *hidden, output = (layer[0].activation for layer in layers)
        network = cls(sizes, hidden, output)
        for block, layer in zip(network._blocks(), layers, strict=True):
            block.T[:] = [neuron.parameters for neuron in layer]
        return network

    @property
    def sizes(self) -> tuple[int, ...]:
        return self._native.sizes

    @property
    def activations(self) -> tuple[str, ...]:
        """One for each layer, the output's last."""
        return self._native.activations

    @property
    def seed(self) -> int:
        return self._seed

    @property
    def weights(self) -> _LayerViews:
        """For each layer, an (outputs, inputs) view of `parameters`."""
        return _LayerViews(block[:-1].T for block in self._blocks())

    @weights.setter
    def weights(self, layers: Sequence[ArrayLike]) -> None:
        _assign("weights", self.weights, layers)

    @property
    def biases(self) -> _LayerViews:
        """For each layer, an (outputs,) view of `parameters`."""
        return _LayerViews(block[-1] for block in self._blocks())

    @biases.setter
    def biases(self, layers: Sequence[ArrayLike]) -> None:
        _assign("biases", self.biases, layers)

    def forward(self, X: ArrayLike, threads: int | None = None) -> Array:
        """The outputs: (rows, outputs), or (outputs,) for one flat row."""
        return (self._predictor or self._make_predictor()).forward(X, threads)

    def layer_outputs(self, x: ArrayLike) -> list[Array]:
        """What `forward` would give at each layer, the output layer last."""
        require_finite_parameters(self.parameters)  # a layer would count positions from its start
        outputs = []
        for k, block in enumerate(self._blocks()):  # each runs as a network of its own
            layer = NativeNetwork(self.sizes[k : k + 2], (self.activations[k],), block.ravel())
            outputs.append(x := NativePredictor([layer]).forward(x))
        return outputs

    def jacobian(self, X: ArrayLike, threads: int | None = None) -> Array:
        """d outputs / d inputs: (rows, outputs, inputs), or (outputs, inputs) for one flat row."""
        return (self._predictor or self._make_predictor()).jacobian(X, threads)

    def mse(self, X: ArrayLike, y: ArrayLike) -> float:
        """The squared error, averaged over rows and outputs."""
        return losses.loss_of(self._native, X, y, "mse", None, None)

    def loss(
        self,
        X: ArrayLike,
        y: ArrayLike,
        loss: str = "mse",
        sample_weight: ArrayLike | None = None,
        threads: int | None = None,
    ) -> float:
        """The mean loss that `fit` lowers."""
        return losses.loss_of(self._native, X, y, loss, sample_weight, threads)

    def gradient(
        self,
        X: ArrayLike,
        y: ArrayLike,
        method: str = "backprop",
        eps: float = 1e-3,
        loss: str = "mse",
        sample_weight: ArrayLike | None = None,
        threads: int | None = None,
    ) -> Array:
        """The loss's slopes, laid out as `parameters`, by "backprop", "forward" or "central"."""
        diagnosis.refuse_step(self.activations)
        method = checks.choice("method", method, METHODS)
        data = losses.examples(self._native, X, y, loss, sample_weight, scan=False)
        threads = losses.thread_count(threads, self._native, data.rows)
        return losses.gradient_of(self._native, data, method, eps, threads)

    def backward(
        self, X: ArrayLike, output_gradient: ArrayLike, threads: int | None = None
    ) -> Array:
        """Backpropagate a loss of your own, from its slopes by the outputs to those by parameters.

        `output_gradient` has the shape of `forward(X)`. The result is laid out as `parameters`,
        and is summed over the rows, not averaged.
        """
        diagnosis.refuse_step(self.activations)
        return losses.backward(self._native, X, output_gradient, threads)

    def gradient_descent(
        self,
        X: ArrayLike,
        y: ArrayLike,
        iterations: int = 1000,
        rate: float = 1e-3,
        method: str = "backprop",
        eps: float = 1e-3,
        loss: str = "mse",
        *,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> History:
        """`Neuron.gradient_descent` for a network: all the rows, then a move of -rate * slope."""
        steps = checks.whole_number("iterations", iterations, 0)
        data = losses.examples(self._native, X, y, loss, scan=False)
        threads = losses.thread_count(threads, self._native, data.rows)
        settings = Settings(optimizer="sgd", method=method, eps=eps, rate=rate, steps=steps)
        settings.batch_size, settings.threads, settings.trace_parameters = data.rows, threads, True
        run = TrainingRun(self._native, None, data, settings)
        diagnosis.warn_if_out_of_reach(self.activations[-1], data.low, data.high)
        with self._lock:
            return run.descend(progress)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        epochs: int = 100,
        batch_size: int | None = 32,
        rate: float = 1e-3,
        optimizer: str = "adam",
        loss: str = "mse",
        threads: int | None = None,
        *,
        schedule: str = "constant",
        warmup: float = 0.05,
        momentum: float = 0.0,
        betas: tuple[float, float] | None = None,
        weight_decay: float = 0.0,
        l1: float = 0.0,
        sample_weight: ArrayLike | None = None,
        validation: Sequence[Any] | None = None,
        patience: int | None = None,
        steps: int | None = None,
        check_every: int | None = None,
        rows: ArrayLike | None = None,
        shuffle: bool = True,
        method: str = "backprop",
        eps: float = 1e-3,
        precision: str = "float32",
        progress: bool | None = None,
        warn: bool = True,
    ) -> History:
        """Train on minibatches, going on from the present parameters and optimiser state.

        With optimizer="lm" an epoch is one iteration over all the rows, and weight_decay adds
        weight_decay / 2 * sum(parameters**2) to the loss. It does not use batch_size, rate,
        schedule, warmup, momentum, betas, check_every, shuffle, method, eps or precision.

        Args:
            X: (rows, inputs). Contiguous float32 or float64 is not copied.
            y: (rows, outputs); (rows,) for one output, or for a softmax's class numbers.
            epochs: Passes over the rows.
            batch_size: Rows for each update. None is all of them.
            rate: The learning rate.
            optimizer: "adam", "sgd", "soap" (which needs far fewer steps than Adam), or "lm"
                (Levenberg-Marquardt) for close fits.
            loss: "mse" or "mae"; "cross_entropy" for a sigmoid or softmax output; "poisson" for
                counts or "log" for relative errors, whose identity output is the mean's logarithm.
            threads: At most this many. By default, the cores available. It changes no result,
                but for "lm" with over 1,000 parameters.
            schedule: "constant", or "cosine": a straight rise to `rate`, then a fall to 0.
            warmup: The share of the updates that the cosine schedule spends rising.
            momentum: For SGD.
            betas: How slowly Adam's mean and mean square of the gradient change. By default
                (0.9, 0.999), or (0.8, 0.95) for SOAP.
            weight_decay: Each update also shrinks every parameter by rate * weight_decay.
            l1: Each update also moves the first layer's weights rate * l1 toward 0, and no
                further, which switches off inputs that do not help.
            sample_weight: (rows,), how much each row counts.
            validation: (X, y) or (X, y, weights). The parameters that do best on it are kept.
            patience: Stop after this many checks in a row without a better validation loss.
            steps: The number of updates, in place of `epochs`.
            check_every: Updates between two checks (history entries). By default, one epoch.
            rows: Train on these row numbers only, without copying them.
            shuffle: Whether each epoch takes the rows in a new order.
            method: "backprop", or "forward" or "central" differences with a nudge of `eps`.
            eps: See `method`.
            precision: With "bfloat16", backpropagation rounds the factors of its large products
                to that type, on a CPU that has it. Sums and parameters stay float32.
            progress: Whether a long run shows a bar. By default, in a terminal or notebook.
            warn: Whether a poor result raises a TrainingWarning.

        Raises:
            DivergenceError: The rate was too large. The last finite parameters stay.
        """
        optimizer = checks.choice("optimizer", optimizer, optimizers.NAMES)
        precision = checks.choice("precision", precision, ("float32", "bfloat16"))
        # Whole epochs of backpropagation soon fail on any NaN in X. Other runs need a scan first.
        whole_epochs = steps is None and patience is None and rows is None
        scan = not whole_epochs or method != "backprop" or optimizer == "lm"
        data = losses.examples(self._native, X, y, loss, sample_weight, rows, scan)
        held_out = checks.validation_data(
            validation, lambda X, y, weights: losses.examples(self._native, X, y, loss, weights)
        )
        if patience is not None:
            patience = checks.whole_number("patience", patience, 1)
            if not held_out:
                raise ValueError("patience needs validation=(X, y) to judge by.")
        weight_decay = checks.positive("weight_decay", weight_decay, zero=True)
        if warn:
            diagnosis.warn_if_out_of_reach(self.activations[-1], data.low, data.high)
        if optimizer == "lm":
            from .training import levenberg

            if data.lookup:
                raise ValueError("optimizer='lm' needs X as a matrix of features.")
            if l1:
                raise ValueError("l1 is for optimizer='adam' or 'sgd'. 'lm' takes weight_decay.")
            iterations = checks.whole_number("epochs", epochs if steps is None else steps, 1)
            threads = thread_count(threads)
            with self._lock:
                saved = self._state
                state = saved if isinstance(saved, levenberg.State) else levenberg.State()
                solver = levenberg.Solver(self._native, data, weight_decay, state)
                self._state = state  # only now, so that a refused call leaves Adam's state alone
                return levenberg.fit(
                    solver, held_out, iterations, patience, threads, progress, warn
                )
        batch = data.rows if batch_size is None else batch_size
        batch = min(checks.whole_number("batch_size", batch, 1), data.rows)
        by_epoch, epoch_steps = steps is None and check_every is None, -(-data.rows // batch)
        if steps is None:
            steps = epoch_steps * checks.whole_number("epochs", epochs, 1)
        steps = checks.whole_number("steps", steps, 1)
        settings = Settings(optimizer=optimizer, method=method, eps=eps, rate=rate, steps=steps)
        settings.batch_size, settings.seed = batch, self._seed
        settings.threads = losses.thread_count(threads, self._native, batch)
        check_every = epoch_steps if check_every is None else check_every
        settings.check_every = checks.whole_number("check_every", check_every, 1)
        settings.beta1, settings.beta2 = optimizers.betas(optimizer, momentum, betas)
        settings.weight_decay, settings.l1 = weight_decay, checks.positive("l1", l1, zero=True)
        settings.cosine = checks.choice("schedule", schedule, ("constant", "cosine")) == "cosine"
        settings.warmup_steps = int(checks.fraction("warmup", warmup) * steps)
        settings.patience, settings.shuffle = patience or 0, bool(shuffle)
        settings.bfloat16 = precision == "bfloat16"
        with self._lock:
            moments = self._state if isinstance(self._state, NativeState) else None
            run = TrainingRun(self._native, moments, data, settings)
            try:
                return run.fit(held_out, by_epoch, progress, warn)
            finally:
                self._state = run.state or self._state

    def to_dict(self) -> dict[str, Any]:
        """The network, with its optimiser's state, as plain data."""
        return {
            "sizes": list(self._native.sizes),
            "activations": list(self._native.activations),
            "seed": self._seed,
            "parameters": self._native.parameters.copy(),
            "optimizer": self._state and optimizers.state_to_dict(self._state),
        }

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> "Network":
        sizes, (*hidden, output) = _check_sizes(state["sizes"]), state["activations"]
        parameters = finite_floats("parameters", state["parameters"], (count_parameters(sizes),))
        checked = {"sizes": sizes, "parameters": parameters, "seed": _check_seed(state["seed"])}
        checked["activations"] = _check_activations(hidden, output, sizes)
        network = cls.__new__(cls)
        network.__setstate__(state | checked)
        return network

    def __getstate__(self) -> dict[str, Any]:
        return self.to_dict()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """For pickle and copies, from `to_dict`'s own data, which needs no checks."""
        sizes, activations = tuple(state["sizes"]), tuple(state["activations"])
        native = NativeNetwork(sizes, activations, state["parameters"])
        saved = state["optimizer"]
        optimizer = None if saved is None else optimizers.state_from_dict(saved, sizes)
        self._set_up(native, state["seed"], optimizer)

    def __repr__(self) -> str:
        *hidden, output = self.activations
        names = hidden[0] if len(set(hidden)) == 1 else hidden
        activation = f", activation={names!r}" if hidden else ""
        return f"Network({list(self.sizes)}{activation}, output={output!r})"


class Ensemble(NativePredictor):
    """The mean of several networks, taken in one call. It follows changes to their parameters."""

    def __init__(self, networks: Sequence[Network]) -> None:
        if len({(network.sizes[0], network.sizes[-1]) for network in networks}) != 1:
            raise ValueError("An ensemble needs networks with the same inputs and outputs.")
        self.networks = tuple(networks)
        super().__init__([network._native for network in networks])

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble, (self.networks,)
