"""Each lesson as a starting point for the playground, and the data sets that it offers."""

from typing import Any

import numpy as np

from ... import datasets
from ...arrays import Array
from ...network import Network
from ...neuron import Neuron
from ...reporting import layers_of

_PLANE = ["x1", "x2", "target"]
# The label, the column names, and the function of `datasets` with its arguments.
_DATA_SETS: dict[str, tuple[str, list[str], str, tuple[Any, ...]]] = {
    "identity": ("y = x", ["x", "y"], "identity", ()),
    "doubling": ("y = 2x", ["x", "y"], "doubling", ()),
    "or": ("OR gate", _PLANE, "gate", ("or",)),
    "and": ("AND gate", _PLANE, "gate", ("and",)),
    "xor": ("XOR gate", _PLANE, "gate", ("xor",)),
    "watering": ("Watering", ["temperature", "humidity", "water"], "watering", ()),
    "moons": ("Moons", _PLANE, "moons", ()),
    "circles": ("Circles", _PLANE, "circles", ()),
    "spirals": ("Spirals", _PLANE, "spirals", (500,)),
    "houses": ("House prices", ["area", "price"], "houses", ()),
}


def data_sets() -> dict[str, Any]:
    """The tables, as data.js describes them."""
    tables = {}
    for name, (label, columns, function, arguments) in _DATA_SETS.items():
        X, y = getattr(datasets, function)(*arguments)
        tables[name] = {
            "label": label,
            "names": columns,
            "rows": [_short(row) for row in np.column_stack([X, y])],
            "classes": ["0", "1"] if y.dtype.kind == "i" else None,
            "python": f"tn.datasets.{function}({', '.join(map(repr, arguments))})",
        }
    return tables


def presets() -> dict[str, Any]:
    """For each lesson, what to try and the state that the page starts in."""
    return {
        "identity": _preset(
            "Press Step, and follow the nudge, its slope and the step downhill. Then raise eps to "
            "0.5 and run: why does w1 stop short of 1?",
            "identity", Neuron([0.0], activation="identity"),
            rate=1, eps=1e-4, speed=2, train_bias=False,
        ),
        "doubling": _preset(
            "Step a few times: each step crosses the bowl. Reset, and try rates 0.05, 0.18 and 1. "
            "Which is the largest that still settles?",
            "doubling", Neuron.random(1, activation="identity"),
            rate=0.15, speed=2, train_bias=False,
        ),
        "gates": _preset(
            "Run, and watch the line cut off the one 0. Then choose the AND gate, and the XOR "
            "gate. Where could a line go for that one?",
            "or", Neuron.random(2),
            rate=0.5, speed=100,
        ),
        "watering": _preset(
            "One day is on the wrong side of the line. Ten steps put it right. Reset, and take "
            "one step at rate 0.01: why does the loss go up?",
            "watering", Neuron([0.38, -0.19], bias=0.01),
            rate=0.001, speed=2,
        ),
        "perceptron": _preset(
            "This neuron is wired as OR, but the points are AND's. Move one slider until the loss "
            "is 0. Then choose the XOR gate, and try again.",
            "and", Neuron([2, 2], bias=-1, activation="step"),
            rate=0.5, speed=10, chosen=2,
        ),
        "xor": _preset(
            "Run. Each hidden neuron draws a line of its own, and the output combines them. How "
            "few hidden neurons can still learn XOR?",
            "xor", Network([2, 4, 1]),
            rate=1, speed=100,
        ),
        "backprop": _preset(
            "Choose a weight, and follow one row's delta back to it. Run, then reset and run with "
            "nudging: the path is the same, but count the passes.",
            "circles", Network([2, 3, 1]),
            rate=2, speed=100, method="backprop",
        ),
        "own-data": _preset(
            "Run: it diverges. Reset, and at rate 0.00005 nudging gets stuck. Tick Scale, and use "
            "rate 0.1. Then overfit, with 8 hidden neurons at the fastest speed.",
            "houses", Neuron([0.0], activation="identity"),
            rate=1e-4, speed=2, hold_out=True,
        ),
        "free play": _preset(
            "Can eight hidden neurons part the spirals? Try each activation. Or choose a blank "
            "page and click your own points, or paste a table.",
            "spirals", Network([2, 8, 1]),
            rate=2, speed=1000, method="backprop",
        ),
    }  # fmt: skip


def _preset(
    hint: str,
    data: str,
    model: Neuron | Network,
    rate: float,
    speed: int,
    eps: float = 1e-3,
    method: str = "forward",
    train_bias: bool = True,
    hold_out: bool = False,
    chosen: int = 0,
) -> dict[str, Any]:
    """The state is in the form that link.js describes."""
    layers = layers_of(model)
    activations = [activation for _, _, activation in layers]
    has_hidden = len(layers) > 1
    by_neuron = [np.column_stack([weights, biases]).ravel() for weights, biases, _ in layers]
    setup = {
        "data": data,
        "scale": False,
        "holdOut": hold_out,
        "hidden": len(layers[0][1]) if has_hidden else 0,
        "activation": activations[0] if has_hidden else "tanh",
        "output": activations[-1],
    }
    settings = {"method": method, "rate": rate, "eps": eps, "trainBias": train_bias}
    stage = {"from": 0, "settings": settings, "parameters": _short(np.concatenate(by_neuron))}
    state = {"setup": setup, "stages": [stage], "steps": 0, "chosen": chosen, "speed": speed}
    return {"hint": hint, "state": state}


def _short(values: Array) -> list[float]:
    """Each float32 with no more digits than it takes to get it back."""
    return [float(str(value)) for value in values.astype(np.float32)]
