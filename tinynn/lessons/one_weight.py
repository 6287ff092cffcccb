"""The first two lessons: gradient descent on a single number."""

import copy
from functools import partial
from typing import Any

from .. import datasets, plot
from ..history import History
from ..neuron import Neuron
from ..reporting import answers
from .page import Page, Picture, rows, say


def identity() -> Page:
    X, y = datasets.identity()
    yield say(f"""
        The smallest model is one weight: `output = w * x`. We want it to hand back its input, and
        show it {len(X):,} examples from 0 to 1. We know that w must be 1. The model knows only its
        loss, the mean squared error (MSE) over the examples.""")
    yield say("""
        That is enough. Nudge w by `eps = 0.0001`, and see how the loss changes. The change, divided
        by eps, is the slope. Then step the other way: `new w = w - rate * slope`. With rate 1:""")
    neuron = Neuron([0.0], activation="identity")
    history = neuron.gradient_descent(X, y, 100, rate=1.0, eps=1e-4, train="weights")
    yield _rounds(history, "w", 0)
    yield say(f"""
        The slope flattens near the answer, so the steps shrink by themselves. After 100 rounds
        `w = {neuron.weights[0]:.6f}`, and the input 0.3 gives {neuron.forward([0.3]):.6f}.""")

    yield say("""
        A bias learns in the same way. Take `output = x + b`, start from `b = 1`, and use
        `rate 0.1`:""")
    shifted = Neuron([1.0], bias=1.0, activation="identity")
    yield _rounds(shifted.gradient_descent(X, y, 100, rate=0.1, eps=1e-4, train="bias"), "b", 1)
    yield say(f"""
        After 100 rounds `b = {shifted.bias:.6f}`, and 0.3 gives {shifted.forward([0.3]):.6f}. (The
        true slope is 2b. Dividing by so small an eps magnifies the rounding in the loss, but a
        rough slope is good enough.)""")

    central = Neuron([0.0], activation="identity")
    central.gradient_descent(X, y, 100, rate=1.0, eps=1e-4, method="central", train="weights")
    yield say(f"""
        Weight and bias both stop half an eps short. A nudge upwards measures the slope halfway
        along the nudge, not where we stand. A central difference nudges both ways, and ends at
        `w = {central.weights[0]:.6f}`.""")
    start = Neuron([0.0], activation="identity")
    panels: dict[str, Any] = {
        "A nudge measures the slope": partial(plot.nudge, start, X, y),
        "Each round steps down the loss": partial(plot.surface, neuron, X, y, history),
    }
    yield Picture("identity", panels)


def doubling() -> Page:
    X, y = datasets.doubling()
    start = Neuron.random(1, activation="identity")
    yield say(f"""
        Now the rule to find is `y = 2x`, from five examples. The weight starts at a random
        {start.weights[0]:.6f}. The slope says which way to go, but not how far: that is the job of
        the rate. Three runs from the same start:""")
    runs: list[list[Any]] = [["start", "", start.weights[0], start.mse(X, y)]]
    histories = []
    for rate, iterations in ((1.0, 1), (1e-3, 1), (1e-3, 1000)):
        neuron = Neuron.random(1, activation="identity")
        histories.append(neuron.gradient_descent(X, y, iterations, rate, train="weights"))
        runs.append([f"rate {rate:g}", iterations, neuron.weights[0], neuron.mse(X, y)])
    yield rows(["", "iterations", "w", "MSE"], runs, left=1)
    yield say("""
        Rate 1 worked in the last lesson, but these inputs are larger and so the loss is steeper.
        One step leaps over the answer and lands far up the other side. Rate 0.001 hardly moves in
        one step, but a thousand such steps arrive:""")
    yield answers(neuron, X, y)
    yield say("""
        In between lies an edge. At rates 0.15 and 0.18 every step crosses to the other side of the
        answer. The first zigzag closes in, and the second climbs out:""")
    settles, grows = (
        copy.copy(start).gradient_descent(X, y, 6, rate, train="weights") for rate in (0.15, 0.18)
    )
    yield rows(
        ["iteration", "w at rate 0.15", "w at rate 0.18"],
        zip(range(7), settles.parameters[:, 0], grows.parameters[:, 0], strict=True),
    )
    yield say("""
        When the loss grows, lower the rate. When it falls but crawls, raise the rate or run for
        longer.""")
    panels: dict[str, Any] = {
        "Rate 1: one step overshoots": partial(plot.surface, start, X, y, histories[0]),
        "Rate 0.001: many steps arrive": partial(plot.loss, histories[-1]),
        "The line that it learned": partial(plot.curve, neuron, X, y),
    }
    yield Picture("doubling", panels)
    panels = {
        "Rate 0.15: the zigzag closes in": partial(plot.surface, start, X, y, settles),
        "Rate 0.18: it climbs out": partial(plot.surface, start, X, y, grows),
    }
    yield Picture("doubling-zigzag", panels)


def _rounds(history: History, name: str, index: int) -> str:
    values, slopes = history.parameters[:, index], history.gradients[:, index]
    body = [(i, values[i], history.loss[i], slopes[i], values[i + 1]) for i in range(5)]
    return rows(["round", name, "MSE", "slope", f"new {name}"], body)
