"""Finds a column's effect: the mean prediction when every row is given one value in that column.

This is partial dependence. The values cover where the table's own lie.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats
from ..tables.columns import CategoryColumn, NumberColumn
from ..tables.operations import DAY, YEAR
from .sampling import stratified_sample
from .view import ModelView

_POINTS = 24  # at even steps, and as many again at quantiles
_DATE_POINTS = 96
_TAIL = 0.01  # of the rows at each end, where a curve would rest on too few
_STRAY_ROWS = 4  # the same, in a column of few values
_MOST_CYCLES_DRAWN = 12  # a curve of so many points cannot follow more of them
_MOST_ROWS = 1000  # that are averaged
_FEWEST_ROWS = 10
_MOST_WORK = 6 * 10**7  # for one effect
_CELLS_AT_ONCE = 2**19
_MONDAY = 4 * DAY  # after 1 January 1970


class Cycle(NamedTuple):
    """Describes a cycle of the calendar, in equal parts such as weekdays."""

    period: float  # seconds
    parts: int
    start: float = 0.0


CYCLES = {"day": Cycle(DAY, 24), "week": Cycle(7 * DAY, 7, _MONDAY), "year": Cycle(YEAR, 12)}


class Effect(NamedTuple):
    """Holds the mean predictions at some values of a column."""

    values: Floats  # cells, or a cycle's parts from 0. If there are blanks, the last is NaN.
    means: Floats  # (values, outputs)
    shares: Floats  # of the rows that are nearest to each value


class Effects:
    """Finds effects over a sample of a table's rows."""

    def __init__(
        self, view: ModelView, cells: Floats, outputs: Floats, weights: Floats, seed: int
    ) -> None:
        self._view = view
        self._cells = cells[weights > 0]
        self._weights = weights[weights > 0]
        self._outputs = outputs[weights > 0]
        self._seed = seed

    def of_column(self, place: int) -> Effect:
        """Return the effect of the column at this place among the cells."""
        column, own = self._view.columns[place], self._cells[:, place]
        if isinstance(column, CategoryColumn):
            own = np.maximum(own, -1)  # rare labels and new ones are all the same to the model
            values = np.unique(own[~np.isnan(own)])
            return self._effect(place, own, values, _set_to)
        if column.kind != "date":
            return self._effect(place, own, _grid(own, _POINTS), _set_to)
        period = self._period_to_average_over(place)
        if not period:
            return self._effect(place, own, _grid(own, _DATE_POINTS), _set_to)

        def move_near(dates: Floats, values: Floats) -> Floats:
            near = dates + np.round((values - dates) / period) * period
            return np.where(np.isnan(dates), values, near)

        first, last = np.nanmin(own) + period / 2, np.nanmax(own) - period / 2
        dates = np.linspace(first, last, _DATE_POINTS).round()
        return self._effect(place, own, dates, move_near)

    def cycles_of(self, place: int, least_turns: int = 0) -> list[str]:
        """Return the cycles of a date that the model reads, and that these rows vary in."""
        column, own = self._view.columns[place], self._cells[:, place]
        if not isinstance(column, NumberColumn) or column.kind != "date":
            return []
        roles = {feature.role for feature in column.features}
        dates = own[~np.isnan(own)]
        span = np.ptp(dates) if len(dates) else 0.0
        used = [
            n for n, cycle in CYCLES.items() if n in roles and span >= least_turns * cycle.period
        ]
        return [name for name in used if len(np.unique(_parts(dates, CYCLES[name]))) > 1]

    def of_cycle(self, place: int, name: str) -> Effect:
        """Return the effect of moving each date to another hour, weekday or month of its cycle."""
        cycle = CYCLES[name]

        def move_to_part(dates: Floats, parts: Floats) -> Floats:
            if name == "year":  # by whole days, so that the time of day stays
                days = np.round((parts - _parts(dates, cycle)) * YEAR / cycle.parts / DAY)
                return np.asarray(dates + days * DAY)
            return np.asarray(dates + (parts - _parts(dates, cycle)) * cycle.period / cycle.parts)

        own = _parts(self._cells[:, place], cycle)
        parts = np.unique(own[~np.isnan(own)])
        effect = self._effect(place, own, parts, move_to_part)
        return Effect(*(each[: len(parts)] for each in effect))

    def _period_to_average_over(self, place: int) -> float:
        """Return the longest cycle that repeats too often for a curve over the dates, or 0."""
        names = self.cycles_of(place, least_turns=_MOST_CYCLES_DRAWN)
        return max((CYCLES[name].period for name in names), default=0.0)

    def _effect(
        self, place: int, own: Floats, values: Floats, change: Callable[[Floats, Floats], Array]
    ) -> Effect:
        """`change` gives the rows' new cells, from their own and a (values, 1) array."""
        is_blank = np.isnan(own)
        nearest = ((values[1:] + values[:-1]) / 2).searchsorted(own)
        nearest[is_blank] = len(values)
        if is_blank.any():
            values = np.append(values, np.nan)
        shares = np.bincount(nearest, self._weights, len(values)) / self._weights.sum()

        sample, weights = self._sample(len(values))
        width = sample.shape[1]
        step = _CELLS_AT_ONCE // (len(sample) * (width + self._view.outputs)) + 1
        means = []
        for first in range(0, len(values), step):
            some = values[first : first + step, None]
            changed = np.tile(sample, (len(some), 1, 1))
            changed[:, :, place] = change(sample[:, place], some)
            outputs = self._view.predict(changed.reshape(-1, width))
            means.append(np.average(outputs.reshape(len(some), len(sample), -1), 1, weights))
        return Effect(values, np.concatenate(means), shares)

    def _sample(self, values: int) -> tuple[Floats, Floats]:
        """Return as many rows as can be afforded for so many values, and their weights."""
        count = min(max(_MOST_WORK // (values * self._view.cost), _FEWEST_ROWS), _MOST_ROWS)
        if len(self._cells) <= count:
            return self._cells, self._weights
        generator = np.random.default_rng(self._seed)
        chosen = stratified_sample(self._outputs, self._weights, count, generator)
        return self._cells[chosen], np.ones(count)


def _set_to(own: Floats, values: Floats) -> Floats:
    return values


def _grid(own: Floats, points: int) -> Floats:
    """Return a column's values if they are few, or else some that span all but its tails."""
    filled = np.sort(own[~np.isnan(own)])
    distinct = np.unique(filled)
    if len(distinct) <= 2 * points:
        strays = min(_STRAY_ROWS, int(_TAIL * len(filled)))
        usual = np.unique(filled[strays : len(filled) - strays])
        return usual if len(usual) > 1 else distinct
    ranks = np.linspace(_TAIL, 1 - _TAIL, points) * (len(filled) - 1)
    quantiles = filled[ranks.round().astype(int)]
    if quantiles[0] == quantiles[-1]:  # nearly all are alike, so the tails are all there is
        quantiles = np.append(quantiles[0], distinct[:: len(distinct) // points])
    even = np.linspace(quantiles.min(), quantiles.max(), points)
    # The table's own values keep whole numbers whole, and keep out of any gap between them.
    return np.union1d(quantiles, distinct[distinct.searchsorted(even).clip(max=len(distinct) - 1)])


def _parts(dates: Floats, cycle: Cycle) -> Floats:
    """Return each date's hour, weekday or month, from 0."""
    if cycle.period != YEAR:
        return np.asarray((dates - cycle.start) % cycle.period // (cycle.period / cycle.parts))
    seconds = np.nan_to_num(dates).astype("datetime64[s]")
    return np.where(np.isnan(dates), np.nan, seconds.astype("datetime64[M]").astype(int) % 12)
