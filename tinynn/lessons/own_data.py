"""The lesson on real numbers: house prices, through the rate, eps, scaling and overfitting."""

import copy
import math
from functools import partial
from typing import Any

import numpy as np

from .. import datasets, plot
from ..arrays import Array
from ..errors import DivergenceError
from ..network import Network
from ..neuron import Neuron
from ..plot.canvas import COLOURS, Axes
from .page import Page, Picture, rows, say

_RAW_RUNS = [  # method, rate, iterations
    ("forward", 1e-3, 1000),
    ("forward", 5e-5, 1_000_000),
    ("backprop", 5e-5, 1000),
    ("backprop", 5e-5, 1_000_000),
]
_EPOCHS = 10_000


def own_data() -> Page:
    X, y = datasets.houses()
    yield say(f"""
        So far the numbers were near 1. Yours will not be. We made up {len(X)} houses, with areas of
        {X.min():.0f} to {X.max():.0f} square metres and prices of {y.min():,.0f} to {y.max():,.0f}.
        We train on every second house, and hold the others out for later. One neuron should find
        the line `price = w * area + bias`. It starts from 0:""")
    yield from _raw(X[::2], y[::2])
    yield from _scaled(X, y)


def _raw(X: Array, y: Array) -> Page:
    body = []
    for method, rate, iterations in _RAW_RUNS:
        neuron = Neuron([0.0], activation="identity")
        try:
            loss = neuron.gradient_descent(X, y, iterations, rate, method=method).loss[-1]
            result = [f"{neuron.weights[0]:,.0f}", f"{neuron.bias:,.0f}", _money(loss)]
        except DivergenceError:
            result = ["", "", "diverged"]
        body.append(
            ["nudging" if method == "forward" else method, f"{rate:g}", iterations, *result]
        )
    yield rows(["slopes by", "rate", "iterations", "w", "bias", "typical error"], body, left=1)
    yield say(f"""
        The typical error is the square root of the MSE. Only the last run finds the best line, for
        three reasons. First, areas this large make the loss so steep along w that the usual rate
        overshoots. Second, a float32 keeps about seven digits, so beside a price of
        {y.max():,.0f} a nudge of `eps = 0.001` to the bias is rounded away. The slope comes out as
        0, and the bias stops. Backpropagation has no eps, but meets the third: a rate that is small
        enough for w makes the bias crawl, for up to a million iterations.""")


def _scaled(X: Array, y: Array) -> Page:
    area_mean, area_spread = X[::2].mean(), X[::2].std()
    price_mean, price_spread = y[::2].mean(), y[::2].std()
    areas, prices = (X - area_mean) / area_spread, (y - price_mean) / price_spread
    training, held_out = (areas[::2], prices[::2]), (areas[1::2], prices[1::2])

    neuron = Neuron([0.0], activation="identity")
    neuron.gradient_descent(*training, 50, rate=0.1)
    weight = neuron.weights[0] * price_spread / area_spread
    bias = price_mean + neuron.bias * price_spread - weight * area_mean
    yield say(f"""
        One cure serves for all three: scale the data. From each column, subtract its mean and
        divide by its standard deviation, both taken from the training rows. Now 50 iterations of
        nudging at rate 0.1 are enough. Scaled back, they give `w = {weight:,.0f}` and
        `bias = {bias:,.0f}`.""")

    network = Network([1, 32, 32, 1], output="identity")
    options: dict[str, Any] = {"rate": 0.01, "schedule": "cosine"}
    history = copy.copy(network).fit(*training, _EPOCHS, validation=held_out, **options)
    network.fit(*training, _EPOCHS, **options)  # with validation, it would keep its best epoch
    yield say(f"""
        The line misses every house by a little. Would a network of {len(network.parameters):,}
        parameters do better? Here is the typical error of each:""")
    models: dict[str, Neuron | Network] = {"one neuron": neuron, "the network": network}
    body = [
        [name, *(_money(model.mse(*data), price_spread) for data in (training, held_out))]
        for name, model in models.items()
    ]
    yield rows(["", "training houses", "held-out houses"], body, left=1)
    yield say("""
        The network has learned its training houses by heart, with all their accidents, and is
        worse on houses that it has not seen. That is overfitting. Only held-out rows reveal it.
        The cures are more rows, a smaller model, or stopping while the held-out loss is low.""")
    yield say("""
        For a table of your own, tn.Regressor and tn.Classifier do the scaling, the holding out and
        the stopping for you.""")

    def draw(model: Neuron | Network, ax: Axes) -> None:
        grid = np.linspace(areas.min(), areas.max(), 400)
        predicted = np.ravel(model.forward(grid)) * price_spread + price_mean
        ax.plot(grid * area_spread + area_mean, predicted / 1000, color=COLOURS[5], lw=2)
        ax.plot(X[::2], y[::2] / 1000, "o", color=COLOURS[0], label="training")
        ax.plot(X[1::2], y[1::2] / 1000, "s", color="black", mfc="none", label="held out")
        ax.set(xlabel="area (m\N{SUPERSCRIPT TWO})", ylabel="price (thousands)")
        ax.grid(alpha=0.25)
        ax.legend()

    panels: dict[str, Any] = {
        "One neuron finds the trend": partial(draw, neuron),
        "The network learns the accidents": partial(draw, network),
        "Only the held-out loss shows it": partial(_draw_losses, history),
    }
    yield Picture("own-data", panels)


def _money(mse: float, spread: float = 1.0) -> str:
    """The typical error in the price's own units."""
    return f"{round(math.sqrt(mse) * spread, -2):,.0f}"


def _draw_losses(history: Any, ax: Axes) -> None:
    plot.loss(history, ax).set(xscale="log", yscale="linear", ylim=(0, 1.2))
    ax.legend(ax.lines[:2], ["training", "held out"])
