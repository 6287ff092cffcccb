"""Trains the same model in C and in the pure-Python reference, and compares time and result."""

import math
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import methodcaller
from typing import Any

import numpy as np

from . import reference
from .checks import choice, whole_number
from .errors import TrainingWarning, warn
from .limits import MAX_COMPARED_VALUES, MAX_COMPARED_WORK
from .network import Network
from .neuron import Neuron
from .reporting import number, table

METHODS = {
    "forward": "forward differences",
    "central": "central differences",
    "backprop": "backpropagation",
}
OPTIMIZERS = {"sgd": "SGD", "momentum": "SGD with momentum", "adam": "Adam"}

# Work is counted in the reference's multiply-adds; a neuron's calls cost about 8 more.
_NEURON_OVERHEAD = 8
_DEFAULT_WORK = 4e6  # a fraction of a second
_TIMING_SECONDS = 0.3

Build = Callable[[], Any]


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` measured. Times are seconds for the whole run."""

    task: str
    c_seconds: float
    python_seconds: float
    c_loss: float
    python_loss: float
    difference: float  # the largest, over all trained parameters

    @property
    def ratio(self) -> float:
        """How many times faster C was."""
        return self.python_seconds / self.c_seconds

    def __repr__(self) -> str:
        columns = [
            ["", "C", "Python"],
            ["time", _duration(self.c_seconds), _duration(self.python_seconds)],
            ["final loss", number(self.c_loss), number(self.python_loss)],
        ]
        ratio = f"{self.ratio:,.0f}" if self.ratio >= 10 else f"{self.ratio:.2g}"
        return (
            f"{self.task}\n\n{table(columns, left=1)}\n\n"
            f"C is {ratio} times as fast.\n"
            f"The largest difference in a trained parameter is {self.difference:.1e}."
        )


def compare(
    inputs: int = 2,
    rows: int = 4,
    iterations: int | None = None,
    *,
    hidden: Sequence[int] = (),
    activation: str | None = None,
    method: str | None = None,
    optimizer: str | None = None,
    batch_size: int | None = None,
    rate: float | None = None,
    loss: str = "mse",
    seed: int = 0,
    data: tuple[Any, Any] | None = None,
) -> Comparison:
    """Train in C and in Python from the same start, on one core, and compare.

    By default this is one sigmoid neuron learning by forward differences, on random rows or on
    `data=(X, y)`. `hidden` layer sizes, method="backprop", an `optimizer` ("sgd", "momentum" or
    "adam") or loss="cross_entropy" make it a network, which uses backpropagation unless told
    otherwise. With an optimizer, training is `fit` and `iterations` counts its epochs.
    Left out, `iterations` is as many as Python does in a fraction of a second.
    """
    if batch_size is not None and optimizer is None:
        raise ValueError("batch_size needs an optimizer: plain gradient descent uses every row.")
    layered = bool(len(hidden) or optimizer or method == "backprop" or loss != "mse")
    method = choice("method", method or ("backprop" if layered else "forward"), METHODS)
    if data is not None:
        if np.ndim(data[0]) != 2:
            raise ValueError(f"X must have shape (rows, inputs), not {np.shape(data[0])}.")
        rows, inputs = np.shape(data[0])
    sizes = [
        whole_number("inputs", inputs, 1),
        *(whole_number("a hidden size", size, 1) for size in hidden),
        1,
    ]
    rows = whole_number("rows", rows, 1)
    batch = min(rows, 32 if batch_size is None else whole_number("batch_size", batch_size, 1))
    iterations = _affordable(iterations, sizes, rows, method, batch if optimizer else None)
    X, y = data or _random_problem(sizes[0], rows, whole_number("seed", seed, 0))

    name, in_c, in_python = (_networks if layered else _neurons)(sizes, activation, seed)
    if rate is None:  # the wider a layer, the steeper the loss
        rate = min(0.01 if optimizer in ("momentum", "adam") else 0.1, 1 / max(sizes))
    how, options = _training(iterations, optimizer, batch, rate)
    options.update(method=method, **({"loss": loss} if layered else {}))
    call = "fit" if optimizer else "gradient_descent"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TrainingWarning)  # learning well is not the point here
        one_core = {"threads": 1} if optimizer else {}
        c_seconds, c_model = _best_time(in_c, methodcaller(call, X, y, **options, **one_core))
    X, y = np.asarray(X).tolist(), np.asarray(y).tolist()
    python_seconds, python_model = _best_time(in_python, methodcaller(call, X, y, **options))

    final_loss = methodcaller("loss", X, y, loss) if layered else methodcaller("mse", X, y)
    if final_loss(c_model) > 2 * final_loss(in_c()):
        warn(f"rate={rate:g} makes the loss grow, and any difference with it. Try a smaller rate.")
    return Comparison(
        f"{name}, {_plural(rows, 'row')}:\n{how}, by {METHODS[method]}.",
        c_seconds,
        python_seconds,
        final_loss(c_model),
        final_loss(python_model),
        float(np.abs(c_model.parameters - np.array(python_model.parameters)).max()),
    )


def _neurons(sizes: list[int], activation: str | None, seed: int) -> tuple[str, Build, Build]:
    """A name for the model, and how to build it in C and in Python."""
    # A one-layer network's start keeps a wide neuron's sum away from the sigmoid's flat ends.
    start = (Network(sizes, seed=seed).weights[0][0].tolist(), 0.0, activation or "sigmoid")
    name = f"One {start[2]} neuron, {_plural(sizes[0], 'input')}"
    return name, partial(Neuron, *start), partial(reference.Neuron, *start)


def _networks(sizes: list[int], activation: str | None, seed: int) -> tuple[str, Build, Build]:
    """As _neurons. `activation` is the hidden layers', or the output's if there are none."""
    deep = len(sizes) > 2
    activation = activation or ("tanh" if deep else "sigmoid")
    start = (sizes, activation, "sigmoid" if deep else activation, seed)
    name = f"A {activation} network, {'-'.join(map(str, sizes))}"
    return name, partial(Network, *start), partial(reference.Network, *start)


def _training(
    iterations: int, optimizer: str | None, batch: int, rate: float
) -> tuple[str, dict[str, Any]]:
    """The training in words, and as arguments."""
    if optimizer is None:
        how = f"{_plural(iterations, 'iteration')} of gradient descent"
        return how, {"iterations": iterations, "rate": rate}
    name = OPTIMIZERS[choice("optimizer", optimizer, OPTIMIZERS)]
    options = {"epochs": iterations, "rate": rate, "optimizer": optimizer, "batch_size": batch}
    if optimizer == "momentum":
        options.update(optimizer="sgd", momentum=0.9)
    return f"{_plural(iterations, 'epoch')} of {name} in batches of {batch:,}", options


def _affordable(
    iterations: int | None, sizes: list[int], rows: int, method: str, batch: int | None
) -> int:
    """The iterations to run, provided that the reference can finish them within minutes."""
    parameters = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
    one_pass = parameters + _NEURON_OVERHEAD * sum(sizes[1:])
    passes = {"forward": parameters + 1, "central": 2 * parameters + 1, "backprop": 8}[method]
    work = rows * one_pass * passes + (10 * parameters * math.ceil(rows / batch) if batch else 0)
    if iterations is None:
        iterations = int(float(f"{max(1, int(_DEFAULT_WORK) // work):.1g}"))
    iterations = whole_number("iterations", iterations, 1)
    # gradient_descent also measures the start, and keeps each iteration's parameters and slopes.
    entries = iterations + (0 if batch else 1)
    values = (
        rows * (sizes[0] + 4) + 10 * parameters + entries * (2 if batch else 2 * parameters + 6)
    )
    if work * entries > MAX_COMPARED_WORK or values > MAX_COMPARED_VALUES:
        raise ValueError(
            f"{_plural(parameters, 'parameter')}, {_plural(rows, 'row')} and "
            f"{_plural(iterations, 'iteration')} of {METHODS[method]} are too much for plain "
            "Python's time or memory. Ask for fewer"
            + ("." if method == "backprop" else ", or for the method backprop.")
        )
    return iterations


def _random_problem(inputs: int, rows: int, seed: int) -> tuple[Any, Any]:
    """Points in a cube, labelled by the side of a random plane that they lie on."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(-1, 1, (rows, inputs)).astype(np.float32)
    return X, (X @ generator.normal(size=inputs) > 0).astype(np.float32)


def _best_time(build: Build, train: Callable[[Any], object]) -> tuple[float, Any]:
    """The quickest of up to 20 runs in a moment, each on a new model, and the last model."""
    times: list[float] = []
    while sum(times) < _TIMING_SECONDS and len(times) < 20:
        model = build()
        start = time.perf_counter()
        train(model)
        times.append(time.perf_counter() - start)
    return min(times), model


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _duration(seconds: float) -> str:
    return f"{seconds * 1e3:,.3f} ms"
