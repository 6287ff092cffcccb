"""The calls around a model (data sets, exports, plots, accessors), beside a peer's way.

One core. Each call is timed on a small input and a large one. A cell is tinynn's time, then the
peer's time divided by it: above 1, tinynn is quicker. "Growth" is how much longer the large input
takes than one a tenth of its size. Plots are timed until they are drawn.

    python benchmarks/helpers.py [part of a call's name]
"""

import sys

from timing import best_times, cell, print_table, use_cores

use_cores(1)

import os
import tempfile
import warnings
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from emlearn.net import Wrapper
from matplotlib.backends.backend_agg import FigureCanvasAgg
from sklearn import datasets, metrics
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.neural_network import MLPClassifier

import tinynn as tn

np.seterr(under="ignore")  # importing emlearn makes every underflow an error
RANDOM = np.random.default_rng(0)


def moons(rows):
    return partial(tn.datasets.moons, rows), partial(datasets.make_moons, rows, noise=0.1)


def circles(rows):
    return partial(tn.datasets.circles, rows), partial(datasets.make_circles, rows, noise=0.08)


def spirals(rows):
    return partial(tn.datasets.spirals, rows), partial(datasets.make_swiss_roll, rows, noise=0.03)


def network_of(weights):
    return tn.Network([weights // 50 - 3, 50, 3], "relu", "identity")


def export_c(weights):
    network, peer = network_of(weights), Wrapper.__new__(Wrapper)  # __init__ would compile it
    peer.activations, peer.use_fixedpoint = list(network.activations), False
    peer.weights, peer.biases = [layer.T for layer in network.weights], network.biases
    return partial(tn.export_c, network, "ours.h"), partial(peer.save, "model", "theirs.h")


def torch_twin(network):
    first, second = (torch.nn.Linear(*pair) for pair in pairwise(network.sizes))
    return torch.nn.Sequential(first, torch.nn.ReLU(), second).requires_grad_(False)


def export_onnx(weights):
    network = network_of(weights)
    example = (torch.zeros(1, network.sizes[0]),)
    peer = partial(torch.onnx.export, torch_twin(network), example, "theirs.onnx", dynamo=False)
    return partial(tn.export_onnx, network, "ours.onnx"), peer  # dynamo=False is the quicker


def drawn(*plots):
    def draw(plot):
        (ax,) = tn.plot.offscreen()
        plot(ax=ax)
        FigureCanvasAgg(ax.figure).draw()

    return [partial(draw, plot) for plot in plots]


def boundary(rows):
    X, y = tn.datasets.moons(rows)
    network, peer = tn.Network([2, 30, 1]), MLPClassifier((30,), "tanh", max_iter=50)
    network.fit(X[:200], y[:200], rate=0.01)
    peer.fit(X[:200], y[:200])

    def display(ax):
        DecisionBoundaryDisplay.from_estimator(peer, X, grid_resolution=240, ax=ax)
        ax.legend(*ax.scatter(*X.T, c=y).legend_elements(), loc="upper left")

    return drawn(partial(tn.plot.boundary, network, X, y), display)


def loss(entries):
    steps = np.arange(entries)
    history = tn.History(np.exp(-9 * steps / entries) * RANDOM.uniform(1, 1.2, entries), steps)

    def by_hand(ax):
        ax.semilogy(steps, history.loss)
        ax.set(xlabel="iteration", ylabel="loss")
        ax.grid()

    return drawn(partial(tn.plot.loss, history), by_hand)


def confusion(rows):
    sides = RANDOM.integers(0, 5, (2, rows))
    peer = metrics.ConfusionMatrixDisplay.from_predictions
    return drawn(partial(tn.plot.confusion, *sides), partial(peer, *sides, colorbar=False))


def predicted(rows):
    sides, peer = RANDOM.normal(size=(2, rows)), metrics.PredictionErrorDisplay.from_predictions
    every_row = {"kind": "actual_vs_predicted", "subsample": None}
    return drawn(partial(tn.plot.predicted, *sides), partial(peer, *sides, **every_row))


def report(rows):
    neuron, X, y = tn.Neuron([1, -1, 2]), RANDOM.normal(size=(rows, 3)), RANDOM.random(rows)

    def by_hand():
        outputs = 1 / (1 + np.exp(-(X @ neuron.weights + neuron.bias)))
        table = np.array2string(np.column_stack([X, outputs, y]), threshold=sys.maxsize)
        return f"{neuron.weights} {np.mean((outputs - y) ** 2)} {table}"

    return partial(tn.report, neuron, X, y, max_rows=None), by_hand


def random_neuron(inputs):
    return partial(tn.Neuron.random, inputs), lambda: np.random.default_rng(42).random(inputs, "f")


def from_neurons(neurons):
    layers = [
        [tn.Neuron(RANDOM.normal(size=inputs)) for _ in range(outputs)]
        for inputs, outputs in pairwise([9, neurons - 1, 1])
    ]

    def by_hand():
        return [
            (np.stack([n.weights for n in ns]), np.array([n.bias for n in ns])) for ns in layers
        ]

    return partial(tn.Network.from_neurons, layers), by_hand


def get_weights(weights):
    network = network_of(weights)
    layers = list(torch_twin(network))[::2]
    return lambda: network.weights, lambda: [layer.weight.numpy() for layer in layers]


def set_weights(weights):
    network = network_of(weights)
    values = [layer.copy() for layer in network.weights]
    state = {f"{2 * k}.weight": torch.from_numpy(layer) for k, layer in enumerate(values)}
    load = torch_twin(network).load_state_dict
    return partial(setattr, network, "weights", values), partial(load, state, strict=False)


def get_parameters(weights):
    network = network_of(weights)
    peer, flatten = torch_twin(network), torch.nn.utils.parameters_to_vector
    return lambda: network.parameters, lambda: flatten(peer.parameters())


def set_parameters(weights):
    network = network_of(weights)
    peer, values = torch_twin(network), network.parameters.copy()
    return (
        partial(setattr, network, "parameters", values),
        lambda: torch.nn.utils.vector_to_parameters(torch.tensor(values), peer.parameters()),
    )


# The call, its peer, what is counted, and the small and the large count.
CASES = [
    ("datasets.moons", moons, "make_moons", "rows", 200, 500_000),
    ("datasets.circles", circles, "make_circles", "rows", 200, 500_000),
    ("datasets.spirals", spirals, "make_swiss_roll, unshuffled", "rows", 200, 500_000),
    ("export_c", export_c, "emlearn", "weights", 400, 200_000),
    ("export_onnx", export_onnx, "torch.onnx", "weights", 400, 200_000),
    ("plot.boundary", boundary, "DecisionBoundaryDisplay", "rows", 200, 50_000),
    ("plot.loss", loss, "matplotlib", "entries", 100, 200_000),
    ("plot.confusion", confusion, "ConfusionMatrixDisplay", "rows", 200, 1_000_000),
    ("plot.predicted", predicted, "PredictionErrorDisplay", "rows", 200, 100_000),
    ("report, every row", report, "NumPy", "rows", 4, 10_000),
    ("Neuron.random", random_neuron, "NumPy", "inputs", 2, 50_000),
    ("Network.from_neurons", from_neurons, "NumPy", "neurons", 3, 5000),
    ("Network.weights", get_weights, "PyTorch", "weights", 400, 1_000_000),
    ("Network.weights = ...", set_weights, "PyTorch", "weights", 400, 1_000_000),
    ("Network.parameters", get_parameters, "PyTorch", "weights", 400, 1_000_000),
    ("Network.parameters = ...", set_parameters, "PyTorch", "weights", 400, 1_000_000),
]


def measure(calls):
    return tuple(best_times(dict(enumerate(calls)), rounds=3, seconds=0.003).values())


def row(name, make, peer, unit, few, many):
    small, large, (tenth,) = measure(make(few)), measure(make(many)), measure(make(many // 10)[:1])
    sizes = f"{few:,} and {many:,} {unit}"
    return name, peer, sizes, cell(small), cell(large), f"{large[0] / tenth:.1f}"


def main(wanted=""):
    warnings.simplefilter("ignore")  # nobody trains for long
    home = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        rows = (row(*case) for case in CASES if wanted in case[0])
        print_table(["Call", "Peer", "Inputs", "Small", "Large", "Growth"], rows)
        os.chdir(home)


if __name__ == "__main__":
    main(*sys.argv[1:])
