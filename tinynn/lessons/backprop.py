"""The lesson on backpropagation: one neuron's slopes, a layer's, and a race against nudging."""

import time
from functools import partial
from typing import Any

import numpy as np

from .. import datasets, plot
from ..network import Network
from ..neuron import Neuron
from ..plot.canvas import COLOURS, Axes
from .page import Page, Picture, rows, say

_RACERS = ([2, 4, 1], [2, 32, 32, 1], [2, 100, 100, 1])
_RACE_ROWS = 32
_TIMING_SECONDS = 0.05
_METHODS = {"forward": "nudging", "backprop": "backpropagation"}


def backprop() -> Page:
    yield from _one_neuron()
    yield from _a_layer()
    yield from _race()


def _one_neuron() -> Page:
    neuron, x, target = Neuron([0.5, -1.0], bias=0.25), [3.0, 1.0], 0.0
    total, output = neuron.weighted_sum(x), neuron.forward(x)
    error, steepness = output - target, output * (1 - output)
    delta = 2 * error * steepness
    yield say(f"""
        Nudging finds a slope by trying. We can also work it out. Take a sigmoid neuron with
        weights 0.5 and -1 and a bias of 0.25, and one row, `(3, 1)`, whose target is 0. The sum is
        {total:g}, the output {output:.6f}, and so the error {error:.6f}.""")
    yield say("""
        Now raise w1 a little. That raises the sum, which raises the output, which raises the
        squared error. Each link in this chain has a slope of its own:""")
    links = [
        ["w1", "the sum", "x1", x[0]],
        ["the sum", "the output", "output * (1 - output)", steepness],
        ["the output", "the squared error", "2 * error", 2 * error],
    ]
    yield rows(["raising", "moves", "by", "which is"], links, left=3)
    yield say(f"""
        Like gears, slopes along a chain multiply. That is the chain rule. All of a neuron's
        parameters share the last two links, so we multiply those once and call the result its
        delta: {delta:.6f}. A weight's slope is then `delta * its input`, and the bias's is delta.
        Nudging agrees:""")
    exact = [delta * x[0], delta * x[1], delta]
    nudged = neuron.gradient([x], [target])
    yield rows(
        ["", "chain rule", "nudging"], zip(["w1", "w2", "bias"], exact, nudged, strict=True), left=1
    )
    chain = partial(plot.neuron, neuron, x, target=target)
    yield Picture("backprop", {"Values go forward, and slopes come back": chain}, width=7.2)


def _a_layer() -> Page:
    hidden = [Neuron([0.5, -1.0], bias=0.25), Neuron([-0.5, 0.5])]
    last = Neuron([2.0, -1.0], bias=-0.5)
    network, x, target = Network.from_neurons([hidden, [last]]), [3.0, 1.0], 0.0
    outputs = [neuron.forward(x) for neuron in hidden]
    output = last.forward(outputs)
    delta = 2 * (output - target) * output * (1 - output)
    yield say(f"""
        Put that neuron in a hidden layer, beside a second. The output neuron gets its delta just
        as before: {delta:.6f}. A hidden neuron has no target, but it moves the output neuron's sum
        by the weight that joins them. So its delta is `that delta * that weight * its own
        steepness`:""")
    steepness = [value * (1 - value) for value in outputs]
    deltas = delta * last.weights * steepness
    names = ["hidden 1", "hidden 2"]
    yield rows(
        ["", "output", "steepness", "weight", "delta"],
        zip(names, outputs, steepness, last.weights, deltas, strict=True),
        left=1,
    )
    yield say("""
        From there, every slope is again `delta * input`. Handing deltas back, layer by layer, is
        backpropagation. Here are the first weights' slopes by hand, and by the library's two
        methods:""")
    found = [network.gradient([x], [target], method)[:2] for method in ("backprop", "forward")]
    yield rows(
        ["w1 of", "by hand", "backprop", "nudging"],
        zip(names, deltas * x[0], *found, strict=True),
        left=1,
    )


def _race() -> Page:
    X, y = datasets.moons(_RACE_ROWS)
    yield say(f"""
        Why take the trouble? Nudging runs the network once for every parameter. Backpropagation
        runs it once forward and once back, however many there are. Here is the CPU time that each
        takes on this machine, for all the slopes over {_RACE_ROWS} rows:""")
    networks = [Network(sizes) for sizes in _RACERS]
    counts = [len(network.parameters) for network in networks]
    seconds = {method: [_time(net, X, y, method) for net in networks] for method in _METHODS}
    body = []
    for sizes, count, nudging, exact in zip(_RACERS, counts, *seconds.values(), strict=True):
        times = [f"{1e3 * nudging:,.3f} ms", f"{1e3 * exact:,.3f} ms", f"{nudging / exact:,.1f}x"]
        body.append(["-".join(map(str, sizes)), count, *times])
    yield rows(["network", "parameters", "nudging", "backprop", "slower by"], body, left=1)
    yield say("""
        The gap grows with the network, which is why all large ones learn by backpropagation.
        Nudging keeps one job: it needs no formulas, so it is how a new formula gets checked. Both
        are in csrc/layer.c, and examples/xor.c runs them side by side.""")
    race = partial(_draw_race, counts, seconds)
    yield Picture("backprop-race", {"The time to find every slope": race})


def _time(network: Network, X: Any, y: Any, method: str) -> float:
    """CPU seconds for one gradient. Quick ones are repeated until the clock can resolve them."""
    start, runs = time.process_time(), 0
    while (spent := time.process_time() - start) < _TIMING_SECONDS:
        network.gradient(X, y, method, threads=1)
        runs += 1
    return spent / runs


def _draw_race(counts: list[int], seconds: dict[str, list[float]], ax: Axes) -> None:
    for (method, times), style, colour in zip(
        seconds.items(), ("s--", "o-"), COLOURS[1::-1], strict=True
    ):
        ax.loglog(counts, 1e3 * np.array(times), style, color=colour, label=_METHODS[method])
    ax.set(xlabel="parameters", ylabel="milliseconds")
    ax.grid(alpha=0.25)
    ax.legend()
