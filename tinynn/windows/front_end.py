"""What a model keeps in order to turn a stream into the features of its windows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from .._native.windows import GAINS, window_features
from ..arrays import Array, Rows
from ..limits import MAX_WINDOW, MIN_WINDOW
from ..reporting import counted
from ..tables.columns import column_from_dict, column_to_dict
from ..tables.encoder import Encoder
from ..tables.table import Table
from ..tables.values.conventions import Origin
from .clock import Clock

# A channel's features in the order of export/c/templates/window_features.h, each with the shortest
# window in which it says anything.
FEATURES = {
    **dict.fromkeys(("mean", "deviation", "range", "skew"), MIN_WINDOW),
    **{f"quarter {number}": MIN_WINDOW for number in (1, 2, 4)},
    **{f"lag {lag}": lag + 1 for lag in (1, 2, 3, 6)},
    **dict.fromkeys(("curvature", "peak"), MIN_WINDOW),
    **{f"block {block}": 2 * block for block in (2, 4, 8, 16, 32)},
}
LARGEST_READING = 2**31 - 1
_LARGEST_SHIFT = 30


class Resolution(NamedTuple):
    """How a channel's values become the whole numbers that the front end sums."""

    scale: float  # a power of ten: a reading is the value times this, rounded
    shift: int  # the low bits that are dropped from readings that swing widely
    gain: int  # what readings that swing little are multiplied by, so that means keep fractions

    def readings(self, values: Array) -> Array:
        """Return the values as int32, scaled and shifted."""
        with np.errstate(over="ignore"):
            scaled = np.rint(np.multiply(values, self.scale, dtype=np.float64))
        return scaled.clip(-LARGEST_READING, LARGEST_READING).astype(np.int32) >> self.shift


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """Reads a stream's channels, and gives each window's features."""

    window: int  # samples
    encoder: Encoder  # of the stream's own columns. Those that it uses are the channels.
    resolutions: list[Resolution]  # of each channel
    clock: Clock | None = None  # of the training stream

    @cached_property
    def channels(self) -> list[str]:
        return [column.name for column in self.encoder.used]

    @cached_property
    def feature_names(self) -> list[str]:
        """The names of all the features, channel by channel."""
        return [f"{channel}: {feature}" for channel in self.channels for feature in FEATURES]

    def check_features(self, names: list[str]) -> None:
        """Refuse a stored model whose inputs are not features, in the front end's order."""
        wanted = set(names)
        if names != [name for name in self.feature_names if name in wanted]:
            raise ValueError("the model's inputs are not features of its channels.")

    def samples(self, X: Any) -> Array:
        """Return a stream in memory as (samples, channels), or refuse it."""
        samples = self.encoder.cells(X)
        origin = Origin("X")
        refuse_gaps(samples, self.channels, origin)
        if len(samples) < self.window:
            raise ValueError(
                f"X has {counted(len(samples), 'row')}, and this model needs a whole window of "
                f"{self.window:,}. Give it a row for each sample, in order."
            )
        return samples

    def features(self, samples: Array, starts: Rows) -> Array:
        """Return (windows, all the features) for the windows from these rows."""
        features = np.empty((len(starts), len(self.channels), len(FEATURES)))
        for place, resolution in enumerate(self.resolutions):
            readings = resolution.readings(samples[:, place])
            features[:, place] = window_features(readings, starts, self.window, resolution.gain)
        return features.reshape(len(starts), len(self.feature_names))

    def table(self, samples: Array, starts: Rows | None = None) -> Table:
        """Return the features as a table: by default, those of one window after another."""
        if starts is None:
            starts = np.arange(len(samples) // self.window) * self.window
        return table_of(self.features(samples, starts), self.feature_names)

    def to_dict(self) -> dict[str, Any]:
        return {
            "window": self.window,
            "named": self.encoder.named,
            "columns": list(map(column_to_dict, self.encoder.columns)),
            "resolutions": [list(resolution) for resolution in self.resolutions],
            "clock": self.clock and list(self.clock),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> FrontEnd:
        """Restore what `to_dict` returned, and check it."""
        encoder = Encoder(list(map(column_from_dict, data["columns"])), bool(data["named"]))
        resolutions = []
        for column, (scale, shift, gain) in zip(encoder.used, data["resolutions"], strict=True):
            shift = checks.whole_number("a channel's shift", shift, 0, _LARGEST_SHIFT)
            if column.kind != "number" or not 0 < scale < math.inf or gain not in GAINS:
                raise ValueError(f"the channel {column.name!r} is malformed.")
            resolutions.append(Resolution(float(scale), shift, int(gain)))
        clock = None
        if data["clock"] is not None:
            name, step = data["clock"]
            clock = Clock(str(name), checks.positive("the clock's step", step))
        return cls(checked_window(data["window"]), encoder, resolutions, clock)


def channel_of(feature: str) -> str:
    """Return the channel in a feature's name, as "ax" in "ax: mean"."""
    return feature.rpartition(": ")[0]


def checked_window(window: Any) -> int:
    """Return a window's length in samples, or raise an error that says what is wrong with it."""
    return checks.whole_number("window", window, MIN_WINDOW, MAX_WINDOW)


def table_of(features: Array, names: list[str]) -> Table:
    """Wrap (windows, features) as a table with these names."""
    return Table("X", names, True, len(features), lambda place: features[:, place], features)


def refuse_gaps(samples: Array, channels: list[str], origin: Origin) -> None:
    """Raise an error that names the first blank or infinite sample, if there is one."""
    usable = np.isfinite(samples)
    if usable.all():
        return
    row, place = divmod(int(usable.argmin()), len(channels))
    what = "blank" if np.isnan(samples[row, place]) else "infinite"
    rows = int(np.count_nonzero(~usable.all(axis=1)))
    others = f", as in {counted(rows - 1, 'later row')}" if rows > 1 else ""
    cut = "empty such lines, so that a new recording starts after each"
    if not origin.is_file:
        cut = "cut the stream into recordings that have none"
    problem = f"the sample is {what}{others}. A window needs every one: fill in the gaps, or {cut}."
    raise origin.error(problem, row, channels[place])
