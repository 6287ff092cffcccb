"""Finds a stream's time column, and reads its pauses and its sampling rate."""

import numpy as np

from ..arrays import Array, Mask
from ..reporting import counted
from ..tables.name_hints import name_hint

_SHORTEST_TAKE = 20  # samples, on average, between two restarts of a clock
_UNEVEN = 0.25  # of the usual step: a step that differs by more is uneven
_SHARE_UNEVEN = 0.01  # of the steps, from which that is worth a note
_LONG_STEP = 3  # usual steps; even one such is worth a note


def is_a_clock(name: str, values: Array, starts_recording: Mask, window: int) -> bool:
    """Return whether plain numbers count the time or the samples: a signal goes down too.

    A clock that ticks more slowly than the samples could as well be a signal, so its name decides.
    """
    steps = np.diff(values)[~starts_recording[1:]]
    rises, restarts = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if restarts > len(values) / max(window, _SHORTEST_TAKE):
        return False
    return bool(rises > len(steps) / 2 or (name_hint(name) is not None and rises > restarts))


class Sampling:
    """What a clock says of the steps from each sample to the next within a recording.

    Attributes:
        pauses: marks each sample before which the clock went back, or stood for a whole window.
    """

    def __init__(self, name: str, times: Array, starts_recording: Mask, window: int) -> None:
        self._name = name
        steps = np.diff(times, prepend=np.nan)
        steps[starts_recording] = np.nan
        forward = steps[steps >= 0]
        ticks = forward[forward > 0]
        self.pauses: Mask = np.zeros(len(times), bool)
        self._steps = forward[:0]
        if not len(ticks):
            return
        # A step cannot be told more finely than the clock ticks.
        is_coarse = len(ticks) < len(forward)
        self._tick = float(np.median(ticks) if is_coarse else (ticks % 1 == 0).all())
        self._usual = float(np.median(ticks)) * len(ticks) / len(forward)
        longest = window * self._usual + self._tick
        self.pauses = (steps < 0) | (steps > longest)
        self._steps = forward[forward <= longest]

    def notes(self) -> list[str]:
        """Return a sentence if the samples are not evenly spaced, and one on any pauses."""
        notes = []
        if len(self._steps):
            usual, tick = self._usual, self._tick
            uneven = np.abs(self._steps - usual) > max(_UNEVEN * usual, 1.01 * tick)
            if uneven.mean() > _SHARE_UNEVEN or self._steps.max() > _LONG_STEP * usual + tick:
                notes.append(
                    f"The sampling is uneven: {self._name!r} usually steps by {usual:.3g}, but "
                    f"{uneven.sum():,} of {len(uneven):,} steps differ, from "
                    f"{self._steps.min():.3g} to {self._steps.max():.3g}. A window counts samples "
                    "and not time, so log at a steady rate, and use the same rate to predict."
                )
        if self.pauses.any():
            notes.append(
                f"The sampling is uneven: {self._name!r} pauses or goes back "
                f"{counted(int(self.pauses.sum()), 'time')}. A new recording starts at each."
            )
        return notes
