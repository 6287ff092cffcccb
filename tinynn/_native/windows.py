"""The C side of a stream: the features of one channel's windows."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, Rows
from ..limits import MAX_WINDOW, MIN_WINDOW
from .library import ffi, lib

GAINS = (1, 2, 4, 8, 16)


def window_features(readings: Array, starts: Rows, length: int, gain: int) -> NDArray[np.int32]:
    """Return (windows, features) for the `length` whole-number readings from each start."""
    if not MIN_WINDOW <= length <= MAX_WINDOW or gain not in GAINS:
        raise ValueError(f"there is no window of {length} samples with a gain of {gain}.")
    if len(starts) and not 0 <= starts.min() <= starts.max() <= len(readings) - length:
        raise ValueError("a window lies outside the readings.")
    features = np.empty((len(starts), lib.TNN_WINDOW_FEATURES), np.int32)
    lib.tnn_window_features(
        ffi.from_buffer("int32_t[]", np.require(readings, np.int32, ["C", "A"])),
        ffi.from_buffer("int64_t[]", np.require(starts, np.int64, ["C", "A"])),
        len(starts),
        length,
        gain,
        ffi.from_buffer("int32_t[]", features),
    )
    return features
