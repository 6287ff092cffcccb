"""Every call of Neuron and Network on inputs that nothing was tuned to, beside a peer's way.

One core. A cell is tinynn's time, then the peer's time divided by it: above 1, tinynn is quicker.
The peer is NumPy written by hand, which checks nothing and computes in float32, unless the row
names another. The last column is how much longer the call takes on ten times the rows.
saving.py times copying, saving and loading, and helpers.py the other calls.

    python benchmarks/breadth.py [part of a call's name]
"""

import sys

from timing import best_times, cell, print_table, use_cores

use_cores(1)

import copy
import warnings
from itertools import pairwise

import numpy as np
from sklearn.linear_model import Perceptron

import tinynn as tn

# Rows, the network's sizes, and the form that X and y are passed in.
INPUTS = {
    "1 row, list": (1, [5, 11, 1], np.ndarray.tolist),
    "300 x 7, lists": (300, [7, 19, 3], np.ndarray.tolist),
    "1M x 1, float64": (1_000_000, [1, 9, 1], np.ascontiguousarray),
    "50,000 x 11, Fortran float64": (50_000, [11, 23, 13, 2], np.asfortranarray),
    "500 x 2,000, float32": (500, [2000, 21, 1], np.float32),
    "3,000 x 17, 100 classes": (3000, [17, 45, 100], np.ascontiguousarray),
}
GROWTH = [(rows, [9, 14, 2], np.ascontiguousarray) for rows in (10_000, 100_000)]
STEPS, BATCH, RATE, EPS = 3, 100, 1e-3, 1e-3


def single(values):
    return np.asarray(values, np.float32)


def sigmoid(sums):
    return 1 / (1 + np.exp(-sums))


def neuron_calls(X, y, inputs):
    """Pairs of tinynn's call and the peer's."""
    neuron = tn.Neuron(np.linspace(-1, 1, inputs) / inputs, 0.1)
    step = tn.Neuron(neuron.weights, 0.1, "step")
    weights, bias = neuron.weights.copy(), np.float32(0.1)

    def sums():
        return single(X).dot(weights) + bias

    def slopes(x, targets, weights, bias):
        """Forward differences that share the weighted sums."""
        sums = x.dot(weights) + bias
        loss, raised = (np.mean((sigmoid(sums + nudge) - targets) ** 2) for nudge in (0, EPS))
        errors = sigmoid(sums + EPS * x.T) - targets
        return (np.append(np.einsum("ij,ij->i", errors, errors) / len(x), raised) - loss) / EPS

    def descend():
        x, targets, parameters = single(X), single(y), np.append(weights, bias)
        for _ in range(STEPS):
            parameters -= RATE * slopes(x, targets, parameters[:-1], parameters[-1])

    def perceptron():
        Perceptron(max_iter=STEPS, tol=None, shuffle=False).fit(X, y)

    def descend_in_tinynn():
        copy.copy(neuron).gradient_descent(X, y, STEPS)

    calls = {
        "Neuron.weighted_sum": (lambda: neuron.weighted_sum(X), sums),
        "Neuron.forward": (lambda: neuron.forward(X), lambda: sigmoid(sums())),
        "Neuron.decide": (lambda: neuron.decide(X), lambda: sigmoid(sums()) >= 0.5),
        "Neuron.mse": (
            lambda: neuron.mse(X, y),
            lambda: np.mean((sigmoid(sums()) - single(y)) ** 2),
        ),
        "Neuron.gradient": (
            lambda: neuron.gradient(X, y),
            lambda: slopes(single(X), single(y), weights, bias),
        ),
        f"Neuron.gradient_descent, {STEPS} steps": (descend_in_tinynn, descend),
    }
    if len(X) > 1:  # scikit-learn needs both classes
        calls[f"Neuron.perceptron_rule, {STEPS} epochs (scikit-learn)"] = (
            lambda: copy.copy(step).perceptron_rule(X, y, STEPS),
            perceptron,
        )
    return calls


class ByHand:
    """A tanh network in NumPy. With a softmax, y holds class numbers for cross-entropy."""

    def __init__(self, sizes, softmax):
        random, self.softmax = np.random.default_rng(0), softmax
        self.weights = [single(random.normal(0, n**-0.5, (n, m))) for n, m in pairwise(sizes)]
        self.biases = [np.zeros(m, np.float32) for m in sizes[1:]]

    def layer_outputs(self, X):
        values = [single(X)]
        for weights, biases in zip(self.weights, self.biases, strict=True):
            sums = values[-1].dot(weights)
            sums += biases
            values.append(sums if weights is self.weights[-1] else np.tanh(sums, out=sums))
        if self.softmax:
            sums -= sums.max(axis=1, keepdims=True)
            np.exp(sums, out=sums)
            sums /= sums.sum(axis=1, keepdims=True)
        return values

    def loss(self, X, y):
        outputs = self.layer_outputs(X)[-1]
        if self.softmax:
            return -np.log(outputs[np.arange(len(y)), y]).mean()
        outputs -= single(y)
        return np.vdot(outputs, outputs) / outputs.size

    def gradient(self, X, y):
        *values, delta = self.layer_outputs(X)
        if self.softmax:
            delta[np.arange(len(y)), y] -= 1
        else:
            delta -= single(y)
        delta *= 1 / len(delta) if self.softmax else 2 / delta.size
        by_weight, by_bias = [], []
        for k in reversed(range(len(values))):
            by_weight.insert(0, values[k].T.dot(delta))
            by_bias.insert(0, delta.sum(axis=0))
            if k:
                delta = delta.dot(self.weights[k].T) * (1 - values[k] ** 2)
        return by_weight + by_bias

    def jacobian(self, X):
        _, *hidden, outputs = self.layer_outputs(X)
        slopes = self.weights[-1].T
        for values, weights in zip(hidden[::-1], self.weights[-2::-1], strict=True):
            slopes = (slopes * (1 - values**2)[:, None]).reshape(-1, values.shape[1]).dot(weights.T)
            slopes = slopes.reshape(len(values), -1, len(weights))
        if self.softmax:
            slopes = outputs[:, :, None] * (slopes - outputs[:, None] @ slopes)
        return slopes

    def gradient_descent(self, X, y):
        X, y = single(X), np.asarray(y) if self.softmax else single(y)
        for _ in range(STEPS):
            for part, slopes in zip(self.weights + self.biases, self.gradient(X, y), strict=True):
                part -= RATE * slopes

    def fit(self, X, y):
        """One epoch of Adam."""
        X, y, parts = single(X), np.asarray(y), self.weights + self.biases
        means, squares = ([np.zeros_like(part) for part in parts] for _ in range(2))
        order = np.random.default_rng(0).permutation(len(X))
        for step, start in enumerate(range(0, len(X), BATCH), 1):
            rows = order[start : start + BATCH]
            rate = RATE * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            gradient = self.gradient(X[rows], y[rows])
            for part, slopes, mean, square in zip(parts, gradient, means, squares, strict=True):
                mean += 0.1 * (slopes - mean)
                square += 0.001 * (slopes * slopes - square)
                part -= rate * mean / (np.sqrt(square) + 1e-8)


def network_calls(X, y, sizes, softmax):
    output, loss = ("softmax", "cross_entropy") if softmax else ("identity", "mse")
    network, peer = tn.Network(sizes, output=output), ByHand(sizes, softmax)

    def report():
        outputs = peer.layer_outputs(X[:20])[-1]
        return f"{peer.weights[-1]} {peer.loss(X, y)} {single(X[:20])} {outputs} {y[:20]}"

    return {
        "Network()": (lambda: tn.Network(sizes, output=output), lambda: ByHand(sizes, softmax)),
        "Network.forward": (lambda: network.forward(X), lambda: peer.layer_outputs(X)),
        "Network.layer_outputs": (lambda: network.layer_outputs(X), lambda: peer.layer_outputs(X)),
        "Network.jacobian": (lambda: network.jacobian(X), lambda: peer.jacobian(X)),
        "Network.loss, mse": (lambda: network.loss(X, y, loss), lambda: peer.loss(X, y)),
        "Network.gradient": (
            lambda: network.gradient(X, y, loss=loss),
            lambda: peer.gradient(X, y),
        ),
        "report": (lambda: tn.report(network, X, y), report),
        f"Network.gradient_descent, {STEPS} steps": (
            lambda: network.gradient_descent(X, y, STEPS, RATE, loss=loss),
            lambda: peer.gradient_descent(X, y),
        ),
        "Network.fit, 1 epoch": (
            lambda: network.fit(X, y, 1, BATCH, RATE, loss=loss),
            lambda: peer.fit(X, y),
        ),
    }


def measure(rows, sizes, form, wanted):
    """For each call, tinynn's seconds and the peer's."""
    random, softmax = np.random.default_rng(1), sizes[-1] == 100
    X, labels = form(random.normal(size=(rows, sizes[0]))), random.integers(0, 100, rows)
    y = labels if softmax else form(random.normal(size=(rows, sizes[-1])))
    calls = neuron_calls(X, form(labels % 2.0), sizes[0]) | network_calls(X, y, sizes, softmax)
    return {
        name: tuple(best_times(dict(enumerate(pair)), rounds=3, seconds=0.003).values())
        for name, pair in calls.items()
        if wanted in name
    }


def main(wanted=""):
    warnings.simplefilter("ignore", tn.TrainingWarning)  # the targets are noise
    columns = [measure(*case, wanted) for case in INPUTS.values()]
    small, large = (measure(*case, wanted) for case in GROWTH)
    growth = {name: f"{large[name][0] / small[name][0]:.1f}" for name in small}
    print_table(
        ["Call", *INPUTS, "Growth"],
        ([name, *(cell(times.get(name)) for times in columns), growth[name]] for name in growth),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
