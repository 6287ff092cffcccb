"""csrc/neuron.c and layer.c, compiled for this machine behind the playground's flat interface."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
SOURCES = ["csrc/neuron.c", "csrc/layer.c", "tinynn/lessons/playground/wasm/bridge.c"]
ACTIVATIONS = ["identity", "sigmoid", "tanh", "relu", "step"]


def by_neuron(network, values=None):
    """A Network's parameters, or `values` that are laid out as they are, in the plain C's order."""
    rest = np.asarray(network.parameters if values is None else values)
    blocks = []
    for inputs, outputs in zip(network.sizes, network.sizes[1:], strict=False):
        block, rest = np.split(rest, [(inputs + 1) * outputs])
        blocks.append(block.reshape(inputs + 1, outputs).T.ravel())
    return np.concatenate(blocks)


class PlainC:
    def __init__(self, folder):
        flags = ["-std=c11", "-O2", "-ffp-contract=off", "-Wall", "-Wextra", "-Werror", "-Icsrc"]
        # Otherwise `step` would be the C library's old function of that name.
        flags += ["-shared", "-fPIC", "-fno-semantic-interposition"]
        path = folder / "plain.so"
        subprocess.run(["cc", *flags, *SOURCES, "-lm", "-o", path], cwd=ROOT, check=True)
        self._library = ctypes.CDLL(str(path))
        self._library.loss.restype = ctypes.c_float

    def _array(self, name, count):
        return np.ctypeslib.as_array((ctypes.c_float * count).in_dll(self._library, name))

    def load(self, X, y, hidden, activation, output, parameters):
        self._rows, inputs = X.shape
        codes = ACTIVATIONS.index(activation), ACTIVATIONS.index(output)
        self._library.configure(inputs, hidden, *codes)
        self._array("row_inputs", X.size)[:] = X.ravel()
        self._array("row_targets", len(y))[:] = y
        self.parameters = self._array("parameters", len(parameters))
        self.parameters[:] = parameters

    def loss(self):
        return self._library.loss(0, self._rows)

    def slopes(self, method, eps):
        self._library.find_slopes(0, self._rows, method == "backprop", ctypes.c_float(eps))
        return self._array("slopes", len(self.parameters)).copy()

    def descend(self, steps, method, rate, eps, train_biases=True):
        settings = method == "backprop", ctypes.c_float(rate), ctypes.c_float(eps), train_biases
        for _ in range(steps):
            self._library.take_step(self._rows, *settings)
