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
from .reporting import counted, number, table

METHODS = {
    "forward": "forward differences",
    "central": "central differences",
    "backprop": "backpropagation",
}
OPTIMIZERS = {"sgd": "SGD", "momentum": "SGD with momentum", "adam": "Adam"}

# Work is counted in the reference's multiply-adds; a neuron's calls cost about 8 more.
_NEURON_OVERHEAD = 8
_DEFAULT_WORK = 4e6  # a fraction of a second
_TURN_SECONDS, _TIMING_SECONDS, _MOST_ROUNDS = 0.02, 1.0, 5

Builds = dict[str, Callable[[], Any]]  # for "vector", "python" and perhaps "plain"


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` measured. Times are CPU seconds for the whole run."""

    task: str
    c_seconds: float
    python_seconds: float
    c_loss: float
    python_loss: float
    difference: float  # the largest, over all trained parameters
    plain_seconds: float | None = None  # of csrc/neuron.c, which trains no network
    plain_loss: float | None = None

    @property
    def ratio(self) -> float:
        """How many times faster than Python the vector C was."""
        return self.python_seconds / self.c_seconds

    def __repr__(self) -> str:
        sides = [("Python", self.python_seconds, self.python_loss)]
        gains = f"Vector C is {_times(self.ratio)} as fast as Python."
        if self.plain_seconds is not None and self.plain_loss is not None:
            sides.append(("plain C", self.plain_seconds, self.plain_loss))
            gains = (
                f"Plain C is {_times(self.python_seconds / self.plain_seconds)} as fast as Python."
                f"\nVector C is {_times(self.plain_seconds / self.c_seconds)} as fast as plain C, "
                f"and {_times(self.ratio)} as fast as Python."
            )
        sides.append(("vector C", self.c_seconds, self.c_loss))
        columns = [[name, f"{time * 1e3:,.3f} ms", number(loss)] for name, time, loss in sides]
        return (
            f"{self.task}\n\n{table([['', 'CPU time', 'final loss'], *columns], left=1)}\n\n"
            f"{gains}\nThe largest difference in a trained parameter is {self.difference:.1e}."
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
    """Train in Python, plain C and vector C from the same start, on one core, and compare.

    By default this is one sigmoid neuron learning by forward differences, on random rows or on
    `data=(X, y)`. `hidden` layer sizes, method="backprop", an `optimizer` ("sgd", "momentum" or
    "adam") or loss="cross_entropy" make it a network, which has no plain C and uses
    backpropagation unless told otherwise. With an optimizer, `iterations` counts `fit`'s epochs.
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

    name, builds = (_networks if layered else _neurons)(sizes, activation, seed)
    if rate is None:  # the wider a layer, the steeper the loss
        rate = min(0.01 if optimizer in ("momentum", "adam") else 0.1, 1 / max(sizes))
    how, options = _training(iterations, optimizer, batch, rate)
    options.update(method=method, **({"loss": loss} if layered else {}))
    call = "fit" if optimizer else "gradient_descent"
    in_c = methodcaller(call, X, y, **options, **({"threads": 1} if optimizer else {}))
    in_python = methodcaller(call, np.asarray(X).tolist(), np.asarray(y).tolist(), **options)
    final_loss = methodcaller("loss", X, y, loss) if layered else methodcaller("mse", X, y)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TrainingWarning)  # learning well is not the point here
        seconds, models = _best_times(builds, in_c, in_python)
        losses = {side: final_loss(model) for side, model in models.items()}
    if losses["vector"] > 2 * final_loss(builds["vector"]()):
        warn(f"rate={rate:g} makes the loss grow, and any difference with it. Try a smaller rate.")
    return Comparison(
        f"{name}, {counted(rows, 'row')}:\n{how}, by {METHODS[method]}.",
        seconds["vector"],
        seconds["python"],
        losses["vector"],
        losses["python"],
        float(np.ptp([model.parameters for model in models.values()], axis=0).max()),
        seconds.get("plain"),
        losses.get("plain"),
    )


def _neurons(sizes: list[int], activation: str | None, seed: int) -> tuple[str, Builds]:
    """A name for the model, and how each side builds it."""
    # A one-layer network's start keeps a wide neuron's sum away from the sigmoid's flat ends.
    start = (Network(sizes, seed=seed).weights[0][0].tolist(), 0.0, activation or "sigmoid")
    name = f"One {start[2]} neuron, {counted(sizes[0], 'input')}"
    in_c = {engine: partial(Neuron, *start, engine) for engine in ("vector", "plain")}
    return name, {**in_c, "python": partial(reference.Neuron, *start)}


def _networks(sizes: list[int], activation: str | None, seed: int) -> tuple[str, Builds]:
    """As _neurons. `activation` is the hidden layers', or the output's if there are none."""
    deep = len(sizes) > 2
    activation = activation or ("tanh" if deep else "sigmoid")
    start = (sizes, activation, "sigmoid" if deep else activation, seed)
    name = f"A {activation} network, {'-'.join(map(str, sizes))}"
    return name, {"vector": partial(Network, *start), "python": partial(reference.Network, *start)}


def _training(
    iterations: int, optimizer: str | None, batch: int, rate: float
) -> tuple[str, dict[str, Any]]:
    """The training in words, and as arguments."""
    if optimizer is None:
        how = f"{counted(iterations, 'iteration')} of gradient descent"
        return how, {"iterations": iterations, "rate": rate}
    name = OPTIMIZERS[choice("optimizer", optimizer, OPTIMIZERS)]
    options = {"epochs": iterations, "rate": rate, "optimizer": optimizer, "batch_size": batch}
    if optimizer == "momentum":
        options.update(optimizer="sgd", momentum=0.9)
    return f"{counted(iterations, 'epoch')} of {name} in batches of {batch:,}", options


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
            f"{counted(parameters, 'parameter')}, {counted(rows, 'row')} and "
            f"{counted(iterations, 'iteration')} of {METHODS[method]} are too much for plain "
            "Python's time or memory. Ask for fewer"
            + ("." if method == "backprop" else ", or for the method backprop.")
        )
    return iterations


def _random_problem(inputs: int, rows: int, seed: int) -> tuple[Any, Any]:
    """Points in a cube, labelled by the side of a random plane that they lie on."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(-1, 1, (rows, inputs)).astype(np.float32)
    return X, (X @ generator.normal(size=inputs) > 0).astype(np.float32)


def _best_times(
    builds: Builds, in_c: Callable[[Any], object], in_python: Callable[[Any], object]
) -> tuple[dict[str, float], dict[str, Any]]:
    """Each side's CPU time for one run, and a model that it trained.

    The sides take the same number of turns. A turn repeats its run until the clock can resolve it.
    """
    best, models, begun = dict.fromkeys(builds, math.inf), {}, time.process_time()
    for _ in range(_MOST_ROUNDS):
        for side, build in builds.items():
            train, spent, runs = in_python if side == "python" else in_c, 0.0, 0
            while spent < _TURN_SECONDS:
                models[side], start = build(), time.process_time()
                train(models[side])
                spent, runs = spent + time.process_time() - start, runs + 1
            best[side] = min(best[side], spent / runs)
        if time.process_time() - begun > _TIMING_SECONDS:
            break
    return best, models


def _times(ratio: float) -> str:
    return f"{ratio:,.0f} times" if ratio >= 10 else f"{ratio:.1f} times"
