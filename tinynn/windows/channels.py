"""Decides which columns of a training stream are channels, and how finely to read each."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from .._native.windows import GAINS
from ..arrays import Array, Mask
from ..limits import MAX_COLUMNS
from ..tables.cells import Text, blanks_in
from ..tables.columns import Column, NumberColumn, UnusedColumn
from ..tables.encoder import Encoder
from ..tables.names import listed
from ..tables.operations import Ramp
from ..tables.ramps import ramp_feature
from ..tables.table import Table
from ..tables.values.conventions import Origin, Remedy
from ..tables.values.reading import DURATION, Typed
from .clock import is_a_clock
from .front_end import FEATURES, LARGEST_READING, FrontEnd, Resolution, refuse_gaps
from .recordings import changes

MOST_CHANNELS = MAX_COLUMNS // len(FEATURES)
_A_CLOCK = "it tells the time, and is not a channel"
_STEADY = 0.75  # of the runs of one value last a window, in a column that is no signal
_BULK = 0.99  # of the windows set a channel's resolution, so that a rare glitch cannot
_WIDEST_SWING = 2**13  # levels in such a window: half of the way from the middle to either end
_FINE_SWING = 2**11  # counts in one, from which more decimals would add nothing
_LARGEST_LEVEL = 2**28  # of a shifted reading: half of what the front end takes
_EXACT_IN_FLOAT = 2**23  # half of the whole numbers that a float holds, which a gain stays within
_FLOAT32_ROUNDING = 2 * float(np.finfo(np.float32).eps)
_MOST_DIGITS = 30  # of a scale, either way, so that a float holds it


class Channels(NamedTuple):
    front_end: FrontEnd
    samples: Array  # (samples, channels)
    clocks: dict[str, Array]  # the time columns, by name


def find_clocks(
    table: Table, typed: Mapping[int, Typed], starts_recording: Mask, window: int
) -> list[int]:
    """Return the positions of the columns that tell the time."""
    clocks, counters = [], []
    for position, (cells, reading) in typed.items():
        if isinstance(cells, Text):
            continue
        if reading.kind != "number" or reading.unit == DURATION:
            clocks.append(position)
        elif is_a_clock(table.names[position], cells.astype(np.float64), starts_recording, window):
            counters.append(position)
    # If nothing else is left, numbers that only rise are the signal.
    return clocks + counters if len(clocks + counters) < len(typed) else clocks


def read_channels(
    table: Table, typed: Mapping[int, Typed], clocks: Collection[int], window: int, origin: Origin
) -> Channels:
    """Make the front end for a stream. `typed` has its columns by position, less any dropped."""
    signals = {}
    for position, (cells, reading) in typed.items():
        name = table.names[position]
        if position in clocks or blanks_in(cells).all():
            continue
        if isinstance(cells, Text) or reading.kind != "number":
            what = f"a {reading.kind}"
            if isinstance(cells, Text):
                what = f"text ({listed(cells.labels, most=3)})"
            advice = origin.advice([Remedy("drop", name, "to leave it out")])
            problem = f"it holds {what}, and the channels of a window must be numbers. {advice}"
            raise origin.error(problem, column=name)
        signals[position] = np.asarray(cells, np.float64)
    if not 0 < len(signals) <= MOST_CHANNELS:
        raise origin.error(
            f"it has {len(signals):,} channels, and a stream needs 1 to "
            f"{MOST_CHANNELS:,}: a column for each signal, and a row for each sample."
        )
    samples = np.array(list(signals.values())).T
    refuse_gaps(samples, [table.names[position] for position in signals], origin)

    columns: list[Column] = []
    for position, name in enumerate(table.names):
        if position in signals:
            columns.append(_channel_column(name, signals[position], typed[position]))
        else:
            reason = "all blank" if position in typed else "dropped on request"
            reason = _A_CLOCK if position in clocks else reason
            columns.append(UnusedColumn(name, "unused", reason, text=False))
    resolutions = [choose_resolution(values, window) for values in signals.values()]
    front_end = FrontEnd(window, Encoder(columns, table.named), resolutions)
    times = {
        table.names[position]: np.asarray(cells, np.float64)
        for position, (cells, _) in typed.items()
        if position in clocks and not isinstance(cells, Text)  # the user may name any column
    }
    return Channels(front_end, samples, times)


def notes_on_steady_channels(front_end: FrontEnd, samples: Array, origin: Origin) -> list[str]:
    """Point out columns that mostly hold a value for a whole window, as a subject's number does."""
    steady = []
    for name, values in zip(front_end.channels, samples.T, strict=True):
        changed = changes(values)
        if not changed.any():
            continue
        lengths = np.diff(np.flatnonzero(changed), prepend=0, append=len(values))
        if np.mean(lengths >= front_end.window) > _STEADY:
            steady.append(name)
    if not steady:
        return []
    ways = "--group or --drop" if origin.is_file else "groups= and drop="
    return [
        f"The model learns from {listed(steady)}, which seldom changes. If that numbers the "
        f"recordings or the subjects, give it to {ways}, or the score may be too good."
    ]


def _channel_column(name: str, values: Array, typed: Typed) -> NumberColumn:
    """Describe how a channel's cells are read. No network sees them, so its ramp goes unused."""
    features = (ramp_feature("smooth", Ramp(0, 1, 1)),)
    low, high = float(values.min()), float(values.max())
    return NumberColumn(name, "number", features, 0.0, 1.0, low, high, False, typed.reading)


def choose_resolution(values: Array, window: int) -> Resolution:
    """Fit the swings of nearly all a channel's windows into the front end's 15 bits."""
    windows = values[: len(values) // window * window].reshape(-1, window)
    lows, highs = windows.min(axis=1), windows.max(axis=1)
    size = float(np.quantile(np.maximum(-lows, highs), _BULK, method="higher"))
    half_swing = float(np.quantile(highs / 2 - lows / 2, _BULK, method="higher"))
    scale = _scale(values, size, half_swing)
    size, swing = size * scale, half_swing * scale * 2

    shift = 0
    while swing > _WIDEST_SWING << shift or size > _LARGEST_LEVEL << shift:
        shift += 1
    gains = [
        gain for gain in GAINS if swing * gain <= _WIDEST_SWING and size * gain <= _EXACT_IN_FLOAT
    ]
    return Resolution(scale, shift, max(gains, default=1))


def _scale(values: Array, size: float, half_swing: float) -> float:
    """Return the least power of ten that makes the values whole, or fine enough to round."""
    if size <= LARGEST_READING and (values == np.rint(values)).all():
        return 1.0
    size = size or float(np.abs(values).max())
    most_digits = min(math.floor(math.log10(_LARGEST_LEVEL) - math.log10(size)), _MOST_DIGITS)
    if most_digits < -_MOST_DIGITS:
        raise ValueError(f"A channel reaches {size:g}, which is too large. Change its unit.")
    bulk = values[np.abs(values) <= size]
    for digits in range(min(most_digits, 0), most_digits):
        scale = 10.0**digits
        if 2 * half_swing * scale >= _FINE_SWING:
            return scale
        if np.allclose(bulk * scale, np.rint(bulk * scale), _FLOAT32_ROUNDING, atol=0):
            return scale
    return 10.0**most_digits


def useful_features(features: Array, window: int) -> Mask:
    """Mark the columns of (windows, all the features) that a model should be given.

    A microphone or a vibration sensor has no level of its own. Its mean is only the amplifier's
    offset, which drifts from one day or machine to the next, and must not be learned from. Such a
    mean varies less among windows than that of white noise of the same size would.
    """
    by_channel = features.reshape(len(features), -1, len(FEATURES))
    places = {name: place for place, name in enumerate(FEATURES)}
    useful = np.tile(np.array(list(FEATURES.values())) <= window, (by_channel.shape[1], 1))
    deviations = np.exp2(by_channel[:, :, places["deviation"]] / 256)
    by_chance = np.median(deviations, axis=0) / math.sqrt(window)
    useful[:, places["mean"]] = by_channel[:, :, places["mean"]].std(axis=0) > by_chance / 2
    return useful.ravel()
