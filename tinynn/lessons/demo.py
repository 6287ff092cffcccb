"""A one-screen tour: a neuron learns OR, fails XOR, a network solves it, and C is timed."""

from itertools import zip_longest
from typing import Any

import numpy as np

from .. import datasets
from ..comparison import compare
from ..network import Network
from ..neuron import Neuron
from ..reporting import answers
from .page import Page, heading, say

_ITERATIONS = 10_000
_SHADES = ".:+*#"  # for outputs from 0 to 1
_MAP_SHAPE = (7, 15)  # characters are about twice as tall as they are wide


def demo() -> Page:
    yield heading("1. One neuron learns OR")
    yield say(f"""
        It nudges each weight, sees what the mean squared error (MSE) does, and steps downhill,
        {_ITERATIONS:,} times over. The map shows its output for the inputs in between, shaded
        `{" ".join(_SHADES)}` from 0 to 1.""")
    yield _trained(Neuron.random(2), "or")

    yield heading("2. One neuron cannot learn XOR")
    yield say("""
        A neuron draws one straight line, and no line parts these 1s from these 0s. It gives up,
        and says 0.5 to everything.""")
    yield _trained(Neuron.random(2), "xor")

    yield heading("3. A hidden layer can")
    yield say("Four neurons each draw a line, and a fifth combines what they say.")
    yield _trained(Network([2, 4, 1]), "xor")

    yield heading("4. The same training in Python, plain C and vector C")
    yield str(compare(data=datasets.gate("or"), iterations=_ITERATIONS, rate=1.0))
    yield "To take it slowly, from a single weight: tinynn lesson identity"


def _trained(model: Neuron | Network, gate: str) -> str:
    """Train the model, and show its answers beside a map of its outputs."""
    X, y = datasets.gate(gate)
    history = model.gradient_descent(X, y, _ITERATIONS, rate=1.0, method="forward")
    left = [
        *answers(model, X, y).splitlines(),
        "",
        f"  MSE {history.loss[0]:.6f} -> {history.loss[-1]:.6f}",
        f"  status: {history.status}",
    ]
    lines = zip_longest(left, _map(model), fillvalue="")
    return "\n".join(f"{text:<42}{picture}".rstrip() for text, picture in lines)


def _map(model: Any) -> list[str]:
    height, width = _MAP_SHAPE
    points = [(x1, x2) for x2 in np.linspace(1, 0, height) for x1 in np.linspace(0, 1, width)]
    levels = np.rint(model.forward(points) * (len(_SHADES) - 1)).astype(int).reshape(_MAP_SHAPE)
    margin = {0: "1", height // 2: "x2", height - 1: "0"}
    lines = [
        f"{margin.get(i, ''):>2} " + "".join(_SHADES[level] for level in row)
        for i, row in enumerate(levels)
    ]
    return [*lines, f"   0{'x1':^{width - 2}}1"]
