"""A float64 network in NumPy that shares no code with tinynn, to judge its results by."""

from itertools import pairwise

import numpy as np
from scipy import special

ACTIVATIONS = {
    "identity": lambda z: z,
    "step": lambda z: (z >= 0) * 1.0,
    "sigmoid": special.expit,
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "silu": lambda z: z * special.expit(z),
    "softmax": lambda z: special.softmax(z, axis=1),
}


def forward(network, X, parameters=None):
    rest = np.asarray(network.parameters if parameters is None else parameters, float)
    values = np.asarray(X, float)
    for (inputs, outputs), name in zip(pairwise(network.sizes), network.activations, strict=True):
        block, rest = np.split(rest, [(inputs + 1) * outputs])
        block = block.reshape(inputs + 1, outputs)
        values = ACTIVATIONS[name](values @ block[:-1] + block[-1])
    return values


def loss(network, X, y, kind="mse", weights=None, parameters=None):
    out = forward(network, X, parameters)
    if kind == "mse":
        rows = ((out - y) ** 2).mean(axis=1)
    elif network.activations[-1] == "softmax":
        rows = -(y * np.log(out)).sum(axis=1)
    else:
        rows = -(y * np.log(out) + (1 - y) * np.log1p(-out)).mean(axis=1)
    return np.average(rows, weights=weights)


def differences(function, point, step=1e-6):
    """Central differences by each entry along `point`'s last axis, stacked on a last axis."""
    point = np.asarray(point, float)
    nudges = np.eye(point.shape[-1]) * step
    return np.stack([(function(point + d) - function(point - d)) / (2 * step) for d in nudges], -1)


def gradient(network, X, y, kind="mse", weights=None, parameters=None):
    start = network.parameters if parameters is None else parameters
    return differences(lambda p: loss(network, X, y, kind, weights, p), start)


def problem(network, rows, seed=0):
    """Random inputs and reachable targets. Also moves the biases off zero, and so off any kink."""
    random = np.random.default_rng(seed)
    for biases in network.biases:
        biases[:] = random.normal(0, 0.3, biases.shape)
    X = random.normal(size=(rows, network.sizes[0])).astype(np.float32)
    y = random.uniform(0.05, 0.95, (rows, network.sizes[-1]))
    if network.activations[-1] == "softmax":
        y /= y.sum(axis=1, keepdims=True)
    return X, y.astype(np.float32)
