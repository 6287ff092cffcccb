"""The C side of the boosted trees that find knots."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import FLOAT64, Floats
from . import jobs
from .library import ffi, lib

_WORK_PER_BIN = 50  # multiply-adds that take as long as one row of one column in one tree


def split_spans(
    bins: NDArray[np.uint8], residuals: Floats, weights: Floats, trees: int, seed: int
) -> list[list[int]]:
    """Fit trees to (rows, outputs) residuals, from (rows, columns) bin numbers.

    Returns each worthwhile split's tree, its column, and the first and last bin that it may follow.
    """
    rows, columns = bins.shape
    if not bins.size or not residuals.size or not rows == len(residuals) == len(weights):
        raise ValueError(f"bins of shape {bins.shape} do not match {residuals.shape}.")
    bins = np.ascontiguousarray(bins, np.uint8)
    buffers = (
        ffi.from_buffer("uint8_t[]", bins),
        ffi.from_buffer("uint8_t[]", bins.max(axis=0)),
        ffi.from_buffer("double[]", np.divide(weights, weights.mean(), dtype=FLOAT64)),
        ffi.from_buffer("double[]", np.array(residuals.T, FLOAT64, order="C")),
    )
    spans = np.empty((trees * lib.TNN_TREE_SPLITS, 4), np.uint32)
    out, count = ffi.from_buffer("tnn_span[]", spans), ffi.new("size_t *")

    def boost(control: object) -> int:
        data = ffi.new("tnn_boosting *", (rows, columns, residuals.shape[1], *buffers))
        return int(lib.tnn_boost(data, trees, seed, out, count, control))

    jobs.run(boost, _WORK_PER_BIN * trees * bins.size)
    return spans[: count[0]].tolist()  # type: ignore[no-any-return]
