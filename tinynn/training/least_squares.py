"""A network's squared error as a linear least-squares problem, taken a block of rows at a time.

Below, r holds the weighted errors, scaled so that r·r is the loss, and J their derivatives by the
parameters. Neither is ever held whole, unless it is small.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .._native.encode import Float64Predictor
from .._native.network import NativeNetwork, NativePredictor
from ..arrays import Array
from . import matrices
from .losses import Dataset

_BLOCK_VALUES = 2**20  # of J at a time: 8 MB, and milliseconds between two chances for Ctrl-C
_FEWEST_BLOCK_ROWS = 512  # with fewer, adding up the blocks' products costs more than taking them
_KEPT_VALUES = 2**22  # a J up to this size (32 MB) is kept, and a larger one computed again


class SquaredError:
    """The loss on a data set at any parameters, and its linear model around chosen ones."""

    def __init__(self, network: NativeNetwork, data: Dataset, float64: bool = False) -> None:
        self._data = data
        self._trial = network.copy()
        self._forward: Callable[[Array], Array] = (
            Float64Predictor([self._trial]).forward
            if float64
            else partial(NativePredictor([self._trial]).forward, threads=1)
        )
        self._outputs = network.sizes[-1]
        self.values = data.rows * self._outputs
        self._share = 1 / (self.values * data.mean_weight)
        self._parts = list(_parts(network))
        part = self._parts[0].network
        row_values = len(part.parameters) * part.sizes[-1]
        self._block_rows = max(
            _BLOCK_VALUES // max(row_values, self._outputs), _FEWEST_BLOCK_ROWS // part.sizes[-1], 1
        )
        self._small = data.rows * row_values * len(self._parts) <= _KEPT_VALUES
        self._kept: dict[int, list[Array]] = {}  # each block's part of J, if J is small

    def loss(self, parameters: Array) -> float:
        """Infinite if the network overflows."""
        return self._measure(parameters)

    def loss_and_slope(self, parameters: Array) -> tuple[float, Array]:
        """r·r and J^T r, with r taken at `parameters` but J where `linearize` took it."""
        slope = np.zeros(len(parameters))
        return self._measure(parameters, slope), slope * self._share

    def linearize(self, parameters: Array) -> tuple[Array, Array]:
        """J^T J and J^T r."""
        curvature, slope = np.zeros((len(parameters),) * 2), np.zeros(len(parameters))
        for part in self._parts:
            part.network.parameters[:] = parameters[part.index]
        self._kept.clear()
        self._measure(parameters, slope, curvature)
        curvature *= self._share
        return curvature, slope * self._share

    def _measure(
        self, parameters: Array, slope: Array | None = None, curvature: Array | None = None
    ) -> float:
        """The loss. It adds to those of the sums that it is given."""
        self._trial.parameters[:] = parameters
        total = 0.0
        for number, (X, y, roots) in enumerate(self._blocks()):
            try:
                errors = np.subtract(self._forward(X).T, y.T, dtype=float, order="C")
            except ValueError:  # X is known to be finite, so the sums overflowed
                return np.inf
            if roots is not None:
                errors *= roots
            total += float(np.vdot(errors, errors))
            if slope is None:
                continue
            if self._small and number not in self._kept:
                self._kept[number] = list(self._jacobians(X, roots))
            jacobians = self._kept.get(number) or self._jacobians(X, roots)
            for part, jacobian in zip(self._parts, jacobians, strict=True):
                slope[part.index] += jacobian @ errors[part.outputs].ravel()
                if curvature is not None:
                    part.add(matrices.gram(jacobian), curvature)
        return total * self._share

    def _jacobians(self, X: Array, roots: Array | None) -> Iterator[Array]:
        """For each part, (its parameters, its outputs * rows)."""
        for part in self._parts:
            jacobian = part.network.parameter_jacobian(X)
            if roots is not None:
                jacobian *= roots
            yield jacobian.reshape(len(jacobian), -1)

    def _blocks(self) -> Iterator[tuple[Array, Array, Array | None]]:
        """X, y, and the square root of each row's weight."""
        data = self._data
        for start in range(0, data.rows, self._block_rows):
            span = slice(start, start + self._block_rows)
            rows = span if data.index is None else data.index[span]
            y = data.y[rows]
            if y.shape[1] != self._outputs:  # class numbers
                y = y == np.arange(self._outputs)
            roots = None if data.weights is None else np.sqrt(data.weights[rows], dtype=float)
            yield np.ascontiguousarray(data.X[rows], np.float32), y, roots


class _Part:
    """Some of a network's outputs, as a network of just the parameters that they depend on."""

    def __init__(self, network: NativeNetwork, outputs: slice, shared: int, own: slice) -> None:
        self.network, self.outputs = network, outputs
        self._places = [(slice(shared), slice(shared)), (own, slice(shared, None))]
        count = len(network.parameters) - shared
        self.index = np.r_[:shared, own.start : own.start + count * own.step : own.step]

    def add(self, product: Array, total: Array) -> None:
        """Add a matrix over the part's parameters into one over the whole network's."""
        for rows, own_rows in self._places:
            for columns, own_columns in self._places:
                total[rows, columns] += product[own_rows, own_columns]


def _parts(network: NativeNetwork) -> Iterator[_Part]:
    """An output ignores the other outputs' weights, so apart they skip most of J's zeros."""
    *_, last_hidden, outputs = network.sizes
    if outputs == 1 or network.activations[-1] == "softmax":
        yield _Part(network.copy(), slice(None), 0, slice(0, None, 1))
        return
    shared = len(network.parameters) - (last_hidden + 1) * outputs
    for k in range(outputs):
        alone = NativeNetwork((*network.sizes[:-1], 1), network.activations)
        yield _Part(alone, slice(k, k + 1), shared, slice(shared + k, None, outputs))
