"""Finds a stream's time column, and reads its pauses and its sampling rate."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Mask
from ..reporting import counted
from ..tables.name_hints import name_hint

_SHORTEST_TAKE = 20  # samples, on average, between two restarts of a clock
_UNEVEN = 0.25  # of the usual step: a step that differs by more is uneven
_SHARE_UNEVEN = 0.01  # of the steps, from which that is worth a note
_LONG_STEP = 3  # usual steps; even one such is worth a note
_OTHER_RATE = 0.1  # of the step in training: a log that differs by more is worth a note
_TICK_AND_ROUNDING = 1.01


class Clock(NamedTuple):
    """A stream's time column."""

    name: str
    step: float  # from one sample to the next, in its own unit. That of dates is the second.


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
        clock: its name and its usual step, or None if it never moves.
        pauses: marks each sample before which the clock went back, or stood for a whole window.
    """

    def __init__(self, name: str, times: Array, starts_recording: Mask, window: int) -> None:
        self.clock: Clock | None = None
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
        self.clock = Clock(name, float(np.median(ticks)) * len(ticks) / len(forward))
        longest = window * self.clock.step + self._tick
        self.pauses = (steps < 0) | (steps > longest)
        self._steps = forward[forward <= longest]

    def note_on_steps(self) -> str | None:
        """Return a sentence if the samples are not evenly spaced."""
        if self.clock is None or not len(self._steps):
            return None
        usual, tick, steps = self.clock.step, self._tick, self._steps
        uneven = np.abs(steps - usual) > max(_UNEVEN * usual, _TICK_AND_ROUNDING * tick)
        if uneven.mean() <= _SHARE_UNEVEN and steps.max() <= _LONG_STEP * usual + tick:
            return None
        return (
            f"The sampling is uneven: {self.clock.name!r} usually steps by {usual:.3g}, but by "
            f"anything from {steps.min():.3g} to {steps.max():.3g}. A window counts samples and "
            "not time, so log at a steady rate, and use the same rate to predict."
        )

    def note_on_rate(self, trained: Clock) -> str | None:
        """Return a sentence if the samples come faster or slower than in training."""
        if self.clock is None or math.isclose(self.clock.step, trained.step, rel_tol=_OTHER_RATE):
            return None
        return (
            f"{trained.name!r} steps by {self.clock.step:.3g}, but by {trained.step:.3g} in "
            "training. The model knows only that sampling rate."
        )


def note_on_pauses(name: str, count: int) -> str:
    return (
        f"The sampling is uneven: {name!r} pauses or goes back {counted(count, 'time')}. "
        "A new recording starts at each."
    )
