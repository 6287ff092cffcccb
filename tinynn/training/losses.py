"""What a network is trained on and judged by: checked examples, a loss and its gradient."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from .._native import jobs
from .._native.arrays import Examples, finite_floats, require_finite, require_finite_parameters
from .._native.lookup import LocatedRows, NativeLookup
from .._native.network import NativeNetwork
from .._native.neuron import NativeNeuron
from ..arrays import Array
from ..limits import MAX_ROWS
from . import diagnosis

_TINY_WORK = 100_000  # multiply-adds
_SMALLEST = float(np.finfo(np.float32).tiny)  # the core takes anything smaller for 0


class Loss(NamedTuple):
    """What a loss asks of outputs and targets. Its formula is in csrc/kernels/losses.h."""

    outputs: tuple[str, ...] = ()  # the last activations that suit it, if not all do
    meaning: str = ""  # of those outputs
    low: float = -math.inf  # the range of its targets
    high: float = math.inf
    span: str = ""  # that range in words
    median: bool = False  # the best constant is the targets' median, and not their mean


_LOG_MEAN = "the logarithm of the mean"
LOSSES = {
    "mse": Loss(),
    "mae": Loss(median=True),
    "cross_entropy": Loss(("sigmoid", "softmax"), "probabilities", 0, 1, "from 0 to 1"),
    "poisson": Loss(("identity",), _LOG_MEAN, 0, span="of 0 or more"),
    "log": Loss(("identity",), _LOG_MEAN, _SMALLEST, span="above 0"),
}


class Dataset(Examples):
    """Examples whose targets suit the loss, summed up in `low`, `high` and `constant_loss`."""

    def __init__(
        self,
        X: Array,
        y: Array,
        outputs: int = 1,
        loss: str = "mse",
        softmax: bool = False,
        weights: Array | None = None,
        index: Array | None = None,
        lookup: NativeLookup | None = None,
    ) -> None:
        super().__init__(X, y, loss, weights, index, lookup)
        self._sum_to_one, rule = softmax and loss == "cross_entropy", LOSSES[loss]
        found, self._means = self.describe_targets(outputs, self._sum_to_one)
        self._variance: float = found.variance
        self.mean_weight: float = self.struct.mean_weight
        self.low: float = found.low
        self.high: float = found.high
        if self.low < rule.low or np.float32(self.high) > rule.high:
            rows = np.arange(len(y)) if index is None else index
            extreme = self.low if self.low < rule.low else self.high
            raise ValueError(
                f"{loss} needs targets {rule.span}, but y has {extreme:g} at row "
                f"{rows[(y[rows] == extreme).any(axis=1).argmax()]}."
            )

    def sample(self, most: int) -> "Dataset":
        """Up to `most` evenly spaced rows."""
        rows = np.arange(0, self.rows, -(-self.rows // most), dtype=np.uint32)
        index = rows if self.index is None else self.index[rows]
        outputs = len(self._means)
        return Dataset(
            self.X, self.y, outputs, self.loss, self._sum_to_one, self.weights, index, self.lookup
        )

    @cached_property
    def constant_loss(self) -> float:
        """The loss of the best constant prediction."""
        means, rule = self._means, LOSSES[self.loss]
        if not self.mean_weight:
            return 0.0
        # These two follow from the sums that are known, with no further pass over the rows.
        if self.loss == "cross_entropy":
            shares = means if self._sum_to_one else means + [1 - mean for mean in means]
            entropy = -sum(share * math.log(share) for share in shares if share > 0)
            return entropy if self._sum_to_one else entropy / len(means)
        if self.loss == "mse" or not self._variance:
            return self._variance
        best = self._medians() if rule.median else means
        constant = NativeNetwork((1, len(means)), ("identity",))  # its weights stay 0
        biases = np.log(np.maximum(best, _SMALLEST)) if rule.meaning == _LOG_MEAN else best
        constant.parameters[len(means) :] = biases
        X = np.ascontiguousarray(self.y[:, :1])  # any finite column will do
        data = Examples(X, self.y, self.loss, self.weights, self.index)
        data.struct.mean_weight = self.mean_weight
        return constant.evaluate(data)[1]

    def _medians(self) -> list[float]:
        if self.y.shape[1] != len(self._means):  # class numbers: each output's target is 0 or 1
            return [float(mean > 0.5) for mean in self._means]
        rows = slice(None) if self.index is None else self.index
        weights = np.ones(self.rows) if self.weights is None else self.weights[rows].astype(float)
        return weighted_medians(self.y[rows], weights)


def weighted_medians(values: Array, weights: Array) -> list[float]:
    """For each column, the least value at or below which half of the weight lies."""
    medians = []
    for column in values.T:
        order = column.argsort()
        totals = weights[order].cumsum()
        medians.append(float(column[order[totals.searchsorted(totals[-1] / 2)]]))
    return medians


def _arrays(network: NativeNetwork, X: Any, y: Any, loss: str) -> tuple[Array, Array]:
    """X and y in the shapes that the network takes, if it suits the loss."""
    sizes, output = network.sizes, network.activations[-1]
    softmax = output == "softmax"
    rule = LOSSES[checks.choice("loss", loss, LOSSES)]
    if rule.outputs and output not in rule.outputs:
        choices = " or ".join(f"output={name!r}" for name in rule.outputs)
        raise ValueError(
            f"{loss} needs {rule.meaning}, but this network's output is {output!r}. "
            f"Build it with {choices}, or use loss='mse'."
        )
    X = _input_rows(network, X)
    return X, checks.target_rows(y, X, sizes[-1], softmax)


def _input_rows(network: NativeNetwork, X: Any) -> Array:
    if isinstance(X, LocatedRows):
        return X.values_for(network.sizes[0])
    rows, _ = checks.input_rows(X, network.sizes[0])
    if len(rows) > MAX_ROWS:
        raise ValueError(f"X has {len(rows):,} rows, and the limit is {MAX_ROWS:,}.")
    return rows


def _lookup_of(X: Any) -> NativeLookup | None:
    return X.lookup if isinstance(X, LocatedRows) and X.lookup.struct else None


def examples(
    network: NativeNetwork,
    X: Any,
    y: Any,
    loss: str,
    sample_weight: Any = None,
    rows: Any = None,
    scan: bool = True,
) -> Dataset:
    """Check a data set against a network.

    Without `scan`, X may still hold NaN or infinity. A row with one makes the core's loss NaN.
    """
    require_finite_parameters(network.parameters)
    lookup = _lookup_of(X)
    X, y = _arrays(network, X, y, loss)
    if scan:
        require_finite("X", X)
    weights = None if sample_weight is None else _weights(sample_weight, len(X))
    index = None if rows is None else _index(rows, len(X))
    softmax = network.activations[-1] == "softmax"
    data = Dataset(X, y, network.sizes[-1], loss, softmax, weights, index, lookup)
    if not data.mean_weight > 0:
        raise ValueError("sample_weight is zero for every row, so there is nothing to learn from.")
    return data


def _weights(sample_weight: Any, rows: int) -> Array | None:
    weights = finite_floats("sample_weight", sample_weight, (rows,))
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(f"sample_weight must not be negative, but is {weights[row]} at row {row}.")
    if (largest := weights.max()) == weights.min() > 0:
        return None
    # Only their ratios count, and these would overflow or vanish in a float32 sum.
    return weights / largest if largest > 1e12 or 0 < largest < 1e-12 else weights


def _index(rows: Any, count: int) -> Array:
    index = np.array(rows)  # a copy: C trusts what is checked here
    if index.ndim != 1 or not index.size or index.dtype.kind not in "iu":
        hint = " For a mask, pass np.flatnonzero(mask)." if index.dtype == bool else ""
        raise ValueError(f"rows must be a flat, non-empty array of row numbers.{hint}")
    if index.min() < 0 or index.max() >= count or len(index) > MAX_ROWS:
        raise ValueError(f"rows runs from {index.min()} to {index.max()}, but X has {count} rows.")
    return index.astype(np.uint32, copy=False)


def thread_count(threads: int | None, network: NativeNetwork, rows: int) -> int:
    """For batches of `rows` rows. A tiny one is never shared, so the cores need no counting."""
    if threads is None and rows * len(network.parameters) < _TINY_WORK:
        return 1
    return jobs.thread_count(threads)


def loss_of(
    network: NativeNetwork, X: Any, y: Any, loss: str, sample_weight: Any, threads: int | None
) -> float:
    data = examples(network, X, y, loss, sample_weight, scan=False)
    _, value, _ = network.evaluate(data, None, 0, thread_count(threads, network, data.rows))
    if not math.isfinite(value):
        require_finite("X", data.X)
        raise diagnosis.overflow_error()
    return value


def gradient_of(
    model: NativeNeuron | NativeNetwork, data: Dataset, method: str, eps: float, threads: int = 1
) -> Array:
    eps = checks.positive("eps", eps)
    status, value, slopes = model.evaluate(data, method, eps, threads)
    if status != jobs.OK or not np.isfinite(slopes).all():
        require_finite("X", data.X)
        raise diagnosis.start_error(status, eps, model.parameters)
    if method != "backprop":
        diagnosis.warn_if_slopes_lost(model, data, slopes, value, eps, data.constant_loss)
    return slopes


def backward(network: NativeNetwork, X: Any, output_gradient: Any, threads: int | None) -> Array:
    """The gradient of sum(outputs * output_gradient), which by the chain rule is the loss's."""
    require_finite_parameters(network.parameters)
    lookup = _lookup_of(X)
    X = _input_rows(network, X)
    slopes = checks.target_rows(output_gradient, X, network.sizes[-1], name="output_gradient")
    require_finite("output_gradient", slopes)
    data = Examples(X, slopes, "dot", lookup=lookup)
    threads = thread_count(threads, network, data.rows)
    status, _, gradient = network.evaluate(data, "backprop", threads=threads)
    if status != jobs.OK or not np.isfinite(gradient).all():
        require_finite("X", X)
        raise ValueError(
            "The gradient overflows float32. Scale X and output_gradient to values near 1."
        )
    return gradient
