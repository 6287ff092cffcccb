"""Chooses an axis's range, its ticks and their labels."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Floats
from ..values import rounded, spell_date, spell_duration

_TICKS = 5  # about
_SKEWED = 10  # times as far from the median to the top as to the bottom
_CLOCK_STEPS = (1, 5, 15, 60, 300, 900, 3600, 7200, 3 * 3600, 6 * 3600, 12 * 3600)  # seconds
_CALENDAR_STEPS = {"D": (1, 2, 7, 14), "M": (1, 2, 3, 6)}
_LARGE = {10**12: "tn", 10**9: "bn", 10**6: "m", 10**3: "k"}


class Axis(NamedTuple):
    """Maps values from `low` to `high` onto a side of a chart."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    is_log: bool = False

    def share(self, values: Array | float) -> Floats:
        """Return how far along the axis these values lie, from 0 to 1."""
        warp: Callable[..., Array] = np.log if self.is_log else np.asarray
        low, high = warp(self.low), warp(self.high)
        return np.asarray((warp(np.clip(values, self.low, self.high)) - low) / (high - low))


def number_axis(low: float, high: float, median: float | None = None) -> Axis:
    """Make an axis of numbers. Given a median, it is logarithmic if they crowd at its low end."""
    if (
        median is not None
        and low > 0
        and high > 30 * low
        and high - median > _SKEWED * (median - low)
    ):
        return _log_axis(low, high)
    low, high = _widened(low, high)
    step = _round_step((high - low) / _TICKS)
    values = _multiples(step, low, high)
    return Axis(low, high, [(value, _tick_label(value, step, high - low)) for value in values])


def percent_axis(low: float = 0.0, high: float = 1.0) -> Axis:
    low, high = _widened(low, high)
    step = _round_step((high - low) / _TICKS)
    values = _multiples(step, low, high)
    return Axis(low, high, [(value, f"{100 * value:.10g}%") for value in values])


def clock_axis(low: float, high: float, has_seconds: bool = False) -> Axis:
    """Make an axis of durations or times of day, in seconds."""
    low, high = _widened(low, high)
    step = _clock_step(high - low) or 3600 * _round_step((high - low) / 3600 / _TICKS)
    end = None if has_seconds or step < 60 else -len(":00")
    ticks = [(value, spell_duration(value)[:end]) for value in _multiples(step, low, high)]
    return Axis(low, high, ticks)


def date_axis(low: float, high: float) -> Axis:
    """Make an axis of dates, in seconds since 1970, with ticks at whole hours, days or months."""
    if low == high:
        return Axis(low - 1, high + 1, [(low, spell_date(low))])
    if step := _clock_step((high - low) * 3 / 2):  # these labels are long
        values = _multiples(step, low, high)
        return Axis(low, high, [(value, spell_date(value)[5:]) for value in values])
    ends = np.array([round(low), round(high)], "datetime64[s]")
    for unit, steps in _CALENDAR_STEPS.items():
        first, last = ends.astype(f"datetime64[{unit}]").astype(int).tolist()
        for step in steps:
            if (last - first) / step <= _TICKS - 1:
                return _calendar_axis(low, high, unit, _multiples(step, first, last))
    first, last = (ends.astype("datetime64[Y]").astype(int) + 1970).tolist()
    years = _multiples(max(_round_step((last - first) / _TICKS), 1), first, last)
    return _calendar_axis(low, high, "Y", [year - 1970 for year in years])


def named_axis(labels: Sequence[str], every: int) -> Axis:
    """Make an axis of places from 0, such as weekdays, and label every so many."""
    return Axis(-0.5, len(labels) - 0.5, list(enumerate(labels))[::every])


def _calendar_axis(low: float, high: float, unit: str, counts: list[float]) -> Axis:
    dates = np.array(counts).astype(int).astype(f"datetime64[{unit}]")
    seconds = dates.astype("datetime64[s]").astype(float)
    ticks = [(at, str(date)) for at, date in zip(seconds, dates, strict=True) if at >= low]
    return Axis(low, high, ticks)


def _log_axis(low: float, high: float) -> Axis:
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    leads = (1, 3) if len(powers) <= 4 else (1,)
    values = [lead * 10.0**power for power in powers[:: len(powers) // 7 + 1] for lead in leads]
    ticks = [(value, _tick_label(value, value, value)) for value in values if low <= value <= high]
    return Axis(low, high, ticks, is_log=True)


def _widened(low: float, high: float) -> tuple[float, float]:
    """Give a range some width, if it has none to speak of."""
    if high - low > 1e-12 * abs(high):
        return low, high
    margin = abs(high) / 10 or 1.0
    return low - margin, high + margin


def _round_step(rough: float) -> float:
    power = 10.0 ** math.floor(math.log10(rough))
    return next(lead * power for lead in (1, 2, 5, 10) if lead * power >= rough * 0.8)


def _clock_step(span: float) -> float:
    return next((step for step in _CLOCK_STEPS if span / step <= _TICKS), 0)


def _multiples(step: float, low: float, high: float) -> list[float]:
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [count * step for count in counts]


def _tick_label(value: float, step: float, span: float) -> str:
    for size, suffix in _LARGE.items():
        if 10**4 <= span < 10**15 and span >= size and abs(value) < 1000 * span and value:
            return f"{value / size:.10g}{suffix}"
    label = rounded(value, 100 * step)
    return label.replace(",", "") if abs(value) < 10**4 else label  # it may be a year
