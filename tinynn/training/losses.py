"""What a network is trained on and judged by: checked examples, a loss and its gradient."""

import math
from typing import Any

import numpy as np

from .. import checks
from .._native import jobs
from .._native import network as native
from .._native.arrays import (
    METHODS,
    Dataset,
    finite_floats,
    require_finite,
    require_finite_parameters,
)
from .._native.losses import LOSSES
from .._native.network import NativeNetwork
from ..arrays import Array
from ..limits import MAX_ROWS
from . import diagnosis

_TINY_WORK = 100_000  # multiply-adds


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
    X, _ = checks.input_rows(X, sizes[0])
    if len(X) > MAX_ROWS:
        raise ValueError(f"X has {len(X):,} rows, and the limit is {MAX_ROWS:,}.")
    return X, checks.target_rows(y, X, sizes[-1], softmax)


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
    X, y = _arrays(network, X, y, loss)
    if scan:
        require_finite("X", X)
    weights = None if sample_weight is None else _weights(sample_weight, len(X))
    index = None if rows is None else _index(rows, len(X))
    softmax = network.activations[-1] == "softmax"
    data = Dataset(X, y, network.sizes[-1], loss, softmax, weights, index)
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
    _, value, _ = network.evaluate(data, loss, None, 0, thread_count(threads, network, data.rows))
    if not math.isfinite(value):
        require_finite("X", data.X)
        raise diagnosis.overflow_error()
    return value


def gradient_of(
    network: NativeNetwork,
    X: Any,
    y: Any,
    loss: str,
    method: str,
    eps: float,
    sample_weight: Any,
    threads: int | None,
) -> Array:
    diagnosis.refuse_step(network.activations)
    method, eps = checks.choice("method", method, METHODS), checks.positive("eps", eps)
    data = examples(network, X, y, loss, sample_weight, scan=False)
    threads = thread_count(threads, network, data.rows)
    status, value, slopes = network.evaluate(data, loss, method, eps, threads)
    if status != native.OK or not np.isfinite(slopes).all():
        require_finite("X", data.X)
        raise diagnosis.start_error(status != native.EPS_TOO_SMALL, eps, network.parameters)
    if method != "backprop":
        warn_if_slopes_lost(network, data, loss, slopes, value, eps)
    return slopes


def warn_if_slopes_lost(
    network: NativeNetwork, data: Dataset, loss: str, slopes: Array, value: float, eps: float
) -> None:
    def slopes_for(nudge: float) -> Array:
        status, _, probed = network.evaluate(data, loss, "forward", nudge)
        return probed if status == native.OK else slopes

    diagnosis.warn_if_slopes_lost(slopes, value, eps, slopes_for)
