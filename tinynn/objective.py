"""What a network is trained on and judged by: checked examples, a loss and its gradient."""

from typing import Any

import numpy as np

from . import checks, diagnosis
from ._native import jobs
from ._native import network as native
from ._native.arrays import LOSSES, METHODS, Dataset, finite_floats, require_finite
from ._native.network import NativeNetwork
from .checks import Array
from .limits import MAX_ROWS

_SLAB_ROWS = 2**16  # checked at a time, so that no check needs memory in step with the rows
_TINY_WORK = 100_000  # multiply-adds


def examples(
    network: NativeNetwork,
    X: Any,
    y: Any,
    loss: str,
    sample_weight: Any = None,
    rows: Any = None,
    scan: bool = True,
) -> Dataset:
    """Check a data set against a network. Without `scan`, X may still hold NaN or infinity."""
    checks.choice("loss", loss, LOSSES)
    outputs, output = network.sizes[-1], network.activations[-1]
    softmax = output == "softmax"
    if loss == "cross_entropy" and not softmax and output != "sigmoid":
        raise ValueError(
            f"cross_entropy needs probabilities, but this network's output is {output!r}. "
            "Build it with output='sigmoid' or output='softmax', or use loss='mse'."
        )
    X, _ = checks.input_rows(X, network.sizes[0])
    if len(X) > MAX_ROWS:
        raise ValueError(f"X has {len(X):,} rows, and the limit is {MAX_ROWS:,}.")
    y = checks.target_rows(y, X, outputs, labels=softmax)
    if scan:
        require_finite("X", X)
    weights = None if sample_weight is None else _weights(sample_weight, len(X))
    index = None if rows is None else _index(rows, len(X))
    data = Dataset(X, y, outputs, loss, softmax, weights, index)
    if not data.mean_weight > 0:
        raise ValueError("sample_weight is zero for every row, so there is nothing to learn from.")
    if y.shape[1] != outputs:
        _require_class_numbers(y[:, 0], outputs)
        data.low, data.high = 0, 1
    elif loss == "cross_entropy" and (data.low < 0 or np.float32(data.high) > 1):
        raise ValueError(
            f"cross_entropy needs targets from 0 to 1, but y runs from {data.low:g} to "
            f"{data.high:g}."
        )
    elif loss == "cross_entropy" and softmax:
        _require_shares(y)
    return data


def _weights(sample_weight: Any, rows: int) -> Array:
    weights = finite_floats("sample_weight", sample_weight, (rows,))
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(f"sample_weight must not be negative, but is {weights[row]} at row {row}.")
    largest = weights.max()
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


def _require_class_numbers(labels: Array, classes: int) -> None:
    for start in range(0, len(labels), _SLAB_ROWS):
        slab = labels[start : start + _SLAB_ROWS]
        wrong = np.rint(slab.clip(0, classes - 1)) != slab
        if wrong.any():
            row = start + wrong.argmax()
            raise ValueError(
                f"y must hold class numbers from 0 to {classes - 1}, or have a column for each "
                f"class, but it has {labels[row]:g} at row {row}."
            )


def _require_shares(y: Array) -> None:
    for start in range(0, len(y), _SLAB_ROWS):
        with np.errstate(all="ignore"):  # rows left out by `rows` may hold anything
            totals = np.einsum("ij->i", y[start : start + _SLAB_ROWS])
        wrong = np.abs(totals - 1) > 0.05  # leaves room for shares that were rounded
        if wrong.any():
            raise ValueError(
                f"A softmax's targets must add up to 1, but row {start + wrong.argmax()} of y adds "
                f"up to {totals[wrong.argmax()]:g}. For independent labels, use output='sigmoid'."
            )


def thread_count(threads: int | None, network: NativeNetwork, rows: int) -> int:
    """For batches of `rows` rows. A tiny one is never shared, so the cores need no counting."""
    if threads is None and rows * len(network.parameters) < _TINY_WORK:
        return 1
    return jobs.thread_count(threads)


def loss_of(network: NativeNetwork, data: Dataset, loss: str, threads: int | None = None) -> float:
    _, value, _ = network.evaluate(data, loss, None, 0, thread_count(threads, network, data.rows))
    if value != value:
        raise diagnosis.overflow_error()
    return value


def gradient_of(
    network: NativeNetwork, data: Dataset, loss: str, method: str, eps: float, threads: int | None
) -> Array:
    diagnosis.refuse_step(network.activations)
    method, eps = checks.choice("method", method, METHODS), checks.positive("eps", eps)
    threads = thread_count(threads, network, data.rows)
    status, value, slopes = network.evaluate(data, loss, method, eps, threads)
    if status != native.OK or not np.isfinite(slopes).all():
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
