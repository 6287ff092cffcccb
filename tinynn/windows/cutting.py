"""Cuts a labelled stream into the windows that a model learns from, or is scored on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Mask, Rows
from ..reporting import counted
from ..tables.cells import spell
from ..tables.names import quoted
from ..tables.table import Table
from ..tables.values.conventions import Origin
from ..tables.values.reading import Columns, Typed
from .channels import find_clocks, notes_on_steady_channels, read_channels, useful_features
from .clock import Clock, Sampling, note_on_pauses
from .front_end import FrontEnd, table_of
from .recordings import (
    Spans,
    changes,
    changes_of_target,
    cut_into_stretches,
    has_one_label,
    overlapping,
    window_means,
)


class Log(NamedTuple):
    """Where a stream came from. Files say more of that than a table in memory does."""

    starts: Mask  # the samples that begin a file or a take
    origin: Origin  # for messages that name a line
    classes: Sequence[Any] | None  # the names of the class numbers in y


class LogColumns(Columns):
    """Holds the columns of a stream that was read from files."""

    log: Log


class Stream(NamedTuple):
    """A training stream. Each array has a row for each sample."""

    table: Table
    typed: Mapping[int, Typed]  # the columns that were not dropped, by position
    y: Array  # (samples,) class numbers, or (samples, targets) values
    weights: Floats
    groups: Rows | None
    log: Log


class Windows(NamedTuple):
    """Training windows, which may overlap within a unit but never across two."""

    front_end: FrontEnd
    table: Table  # of their features
    firsts: Rows  # each one's first sample
    units: Rows  # each one's group, recording or stretch
    unit_name: str  # which of those, in the plural
    notes: list[str]


def cut_for_training(stream: Stream, window: int, by_group: bool, time: Any = "auto") -> Windows:
    """Find the channels and the recordings, and give the features of overlapping windows.

    `time` is the position of the time column, None if there is none, or "auto".
    """
    starts = stream.log.starts | changes_of_target(stream.y, window) | changes(stream.weights > 0)
    if stream.groups is not None:
        starts |= changes(stream.groups)
    _recordings(stream, starts, window)  # refuses a window that is too long, before any other work
    if time == "auto":
        clocks = find_clocks(stream.table, stream.typed, starts, window)
    else:
        clocks = [] if time is None else [time]
    front_end, samples, times = read_channels(
        stream.table, stream.typed, clocks, window, stream.log.origin
    )
    notes = notes_on_steady_channels(front_end, samples, stream.log.origin)
    if times:
        finest = max(times, key=lambda name: np.count_nonzero(np.diff(times[name])))
        sampling = Sampling(finest, times[finest], starts, window)
        starts |= sampling.pauses
        front_end = replace(front_end, clock=sampling.clock)
        if uneven := sampling.note_on_steps():
            notes.append(uneven)
        if sampling.pauses.any():
            notes.append(note_on_pauses(finest, int(sampling.pauses.sum())))
    spans, lost = _recordings(stream, starts, window, front_end.clock)

    if by_group and stream.groups is not None:
        firsts, _ = overlapping(spans, window)
        units, unit_name = stream.groups[firsts], "groups"
    else:
        classes = stream.y[spans.firsts] if stream.y.ndim == 1 else 0 * spans.firsts
        stretches = cut_into_stretches(spans, classes, window)
        firsts, units = overlapping(stretches, window)
        unit_name = "recordings" if len(stretches.firsts) == len(spans.firsts) else "stretches"
        if not units.any():
            raise stream.log.origin.error(
                f"{counted(int(spans.lengths[0]), 'sample')} are too few to learn from and to "
                f"score in windows of {window:,}. Record more, or use a shorter window."
            )

    features = front_end.features(samples, firsts)
    if (features == features[0]).all():
        raise stream.log.origin.error(
            "every window is the same, so there is nothing to learn from. If a channel varies "
            "only past its sixth digit, subtract its offset."
        )
    useful = np.flatnonzero(useful_features(features, window))
    table = table_of(features[:, useful], [front_end.feature_names[place] for place in useful])
    return Windows(front_end, table, firsts, units, unit_name, notes + lost)


def _recordings(
    stream: Stream, starts: Mask, window: int, clock: Clock | None = None
) -> tuple[Spans, list[str]]:
    """Return the recordings that hold a window, and a note on any others.

    If that would lose a whole class, or everything, it raises an error instead.
    """
    spans = Spans.of(starts)
    spans = spans.where(stream.weights[spans.firsts] > 0)
    short = spans.lengths < window
    classes = stream.y[spans.firsts] if stream.y.ndim == 1 else 0 * spans.firsts
    for lost in np.setdiff1d(classes, classes[~short]).tolist():
        own = spans.where(short if short.all() else classes == lost)
        longest = own.lengths.argmax()
        which = ""
        if stream.log.classes is not None and not short.all():
            which = f" of class {quoted(spell(stream.log.classes[lost]))}"
        ends = ["where its label or group changes"]
        if stream.log.origin.is_file:
            ends.append("at any line that is blank or not data")
        if clock:
            ends.append(f"where {clock.name!r} pauses or goes back")
        raise stream.log.origin.error(
            f"the longest recording{which} starts here and has "
            f"{counted(int(own.lengths[longest]), 'sample')}, which is shorter than the window of "
            f"{window:,}. Record for longer, or use a shorter window. A recording ends "
            f"{', or '.join(ends)}.",
            int(own.firsts[longest]),
        )
    notes = []
    if short.any():
        first = int(spans.firsts[short][0])
        notes.append(
            f"Left out {counted(int(short.sum()), 'recording')} shorter than the window of "
            f"{window:,}, with {spans.lengths[short].sum():,} of the {len(starts):,} samples. The "
            f"first starts at {stream.log.origin.place(first)}."
        )
    return spans.where(~short), notes


def targets_of_windows(y: Array, firsts: Rows, window: int) -> Array:
    """Return each window's label, or the mean of its numbers."""
    return y[firsts] if y.ndim == 1 else window_means(y, firsts, window)


def to_score(
    predicted: Array, y: Array, weights: Floats, window: int
) -> tuple[Array, Array, Floats]:
    """Return the predictions, targets and weights of the windows that have one label.

    `predicted` has a row for each whole window, and the others a row for each sample.
    """
    firsts = np.arange(len(predicted)) * window
    window_weights = window_means(weights, firsts, window)
    scored = has_one_label(y, firsts, window) & (window_weights > 0)
    if not scored.any():
        raise ValueError(
            f"No whole window of {window:,} samples has one label, so there is nothing to score."
        )
    return predicted[scored], targets_of_windows(y, firsts[scored], window), window_weights[scored]
