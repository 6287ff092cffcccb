"""Places windows in a stream, so that none crosses from one recording into the next.

A mask called `starts` marks the samples at which a new recording begins.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Mask, Rows

_OVERLAP = 8  # training windows that may hold the same sample
_ENOUGH_WINDOWS = 6000  # a stream that gives more overlaps them less
_LARGEST_SHARE = 0.3  # of its class, that a recording may have and still be held out whole
_STRETCHES = 10  # that the samples of a class are then cut into
_WINDOWS_IN_A_STRETCH = 2  # at the least, end to end


class Spans(NamedTuple):
    """Runs of consecutive samples: recordings, or stretches of them."""

    firsts: Rows
    lengths: Rows

    @classmethod
    def of(cls, starts: Mask) -> "Spans":
        firsts = np.union1d([0], np.flatnonzero(starts))
        return cls(firsts, np.diff(firsts, append=len(starts)))

    def where(self, wanted: Mask) -> "Spans":
        return Spans(self.firsts[wanted], self.lengths[wanted])


def changes(values: Array) -> Mask:
    """Mark each row that differs from the one before."""
    rows = values.reshape(len(values), -1)
    return np.concatenate([[False], (rows[1:] != rows[:-1]).any(axis=1)])


def changes_of_target(y: Array, window: int) -> Mask:
    """Mark where a label changes, or where numbers step from one steady value to another.

    Labels are (samples,), and numbers (samples, targets). Steady is for a window or more.
    """
    changed = changes(y)
    if y.ndim > 1:
        runs = Spans.of(changed)
        steady = runs.lengths >= window
        changed[runs.firsts[1:]] = steady[1:] & steady[:-1]
    return changed


def end_to_end(recordings: Spans, window: int) -> Rows:
    """Return the first row of each whole window, counted from the start of each recording."""
    owners, places = _numbered(recordings.lengths // window)
    return np.asarray(recordings.firsts[owners] + places * window)


def has_one_label(y: Array, firsts: Rows, window: int) -> Mask:
    """Mark the windows to score. Numbers may vary, but not by one step between two values."""
    count = _changes_within(y, firsts, window)
    return np.asarray(count == 0 if y.ndim == 1 else count != 1)


def overlapping(spans: Spans, window: int) -> tuple[Rows, Rows]:
    """Return the first row of each training window, and the span that it lies in.

    They are spread evenly from one end of a span to the other, so no sample goes unused.
    """
    hop = np.clip(spans.lengths.sum() // _ENOUGH_WINDOWS, max(window // _OVERLAP, 1), window)
    slack = spans.lengths - window
    hops = -(-slack // hop)
    owners, places = _numbered(hops + 1)
    offsets = places.astype(np.int64) * slack[owners] // np.maximum(hops, 1)[owners]
    return (spans.firsts[owners] + offsets).astype(np.intp), owners


def cut_into_stretches(recordings: Spans, classes: Rows, window: int) -> Spans:
    """Cut each recording that is too much of its class to be held out whole."""
    shares = recordings.lengths / np.bincount(classes, recordings.lengths)[classes]
    wanted = np.where(shares > _LARGEST_SHARE, np.rint(shares * _STRETCHES), 1).astype(np.intp)
    counts = np.clip(recordings.lengths // (_WINDOWS_IN_A_STRETCH * window), 1, wanted)
    owners, places = _numbered(counts)
    lengths = recordings.lengths[owners].astype(np.int64)
    begins, ends = places * lengths // counts[owners], (places + 1) * lengths // counts[owners]
    return Spans(recordings.firsts[owners] + begins, ends - begins)


def window_means(values: Array, firsts: Rows, window: int) -> Array:
    """Return the mean of the rows in each window. That of a steady value is exactly that value."""
    means = values[firsts].astype(np.float64)
    for place in np.flatnonzero(_changes_within(values, firsts, window)):
        means[place] = values[firsts[place] : firsts[place] + window].mean(axis=0)
    return means


def _changes_within(values: Array, firsts: Rows, window: int) -> Rows:
    so_far = np.cumsum(changes(values))
    return np.asarray(so_far[firsts + window - 1] - so_far[firsts])


def _numbered(counts: Rows) -> tuple[Rows, Rows]:
    """For so many items of each owner, return each item's owner and its place among them."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
