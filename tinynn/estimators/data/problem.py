"""What the Encode stage returns: every feature on offer, and the rows to learn from."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..._native.lookup import LocatedRows
from ...arrays import Array, Floats, Mask, Rows, Singles
from ...tables.columns import NumberColumn
from ...tables.encoder import Encoder
from ...tables.lookup import LookupTable
from ...tables.ramps import level_after
from ..model.time_axis import TimeAxis
from ..selection import RowLosses
from ..tasks.task import Task
from .split import Fold, Split, number_series

MOST_VALUES = 2**24  # in any one matrix of inputs; past it, a sample of the rows is taken
_FOLLOWS = 0.9  # the correlation with the time from which a column tells the time too
_PROMINENT = 4  # times the average row's weight or rarity; past it a row is sampled more often


class HeldOut(NamedTuple):
    """A model's outputs for rows that it did not train on."""

    rows: Rows
    outputs: Array  # (rows, outputs)

    @classmethod
    def pooled(cls, parts: list[HeldOut]) -> HeldOut:
        """Join several. A row that is in more than one gets the mean of its outputs."""
        all_rows = np.concatenate([part.rows for part in parts])
        all_outputs = np.concatenate([part.outputs for part in parts])
        counts = np.bincount(all_rows)
        rows = np.flatnonzero(counts)
        sums = np.column_stack([np.bincount(all_rows, output)[rows] for output in all_outputs.T])
        return cls(rows, sums / counts[rows, None])


@dataclass(frozen=True)
class Problem:
    """A table, encoded. A model takes some of the features, which a mask over them marks."""

    task: Task
    encoder: Encoder  # with every feature on offer
    cells: Array  # (rows, columns in use), as `encoder.cells` gives them
    y: Array  # class numbers, or values in the user's units
    targets: Array  # y as the task has the networks learn it
    weights: Floats  # all above 0
    split: Split
    folds: list[Fold]
    trial_folds: int = 1  # so many of the first folds are enough to compare candidates
    # (rows, features with the role "effect"): each row's values by the other folds' targets.
    out_of_fold: Singles | None = None
    # (folds, features): how many trees a fold's network needs in order to see each feature. That
    # is 0 for a feature that is no knot, and infinity for another fold's knot.
    first_tree: Floats | None = None
    notes: tuple[str, ...] = ()
    _encoders: dict[bytes, Encoder] = field(default_factory=dict, init=False, repr=False)
    _tables: dict[bytes, LookupTable] = field(default_factory=dict, init=False, repr=False)

    @property
    def roles(self) -> Array:
        """Each feature's role, from `operations.ROLES`."""
        return self.encoder.encoding.roles

    @property
    def plain_features(self) -> Mask:
        """Marks the features that stand for a whole column, and not for a piece of its range."""
        return np.asarray(self.roles != "piece")

    def linear_features(self, features: Mask) -> Mask:
        """Mark those for a linear model. It takes a date's trend in place of the date's value."""
        sources = self.encoder.encoding.sources
        has_a_trend = np.isin(sources, sources[features & (self.roles == "trend")])
        return np.asarray(
            features & self.plain_features & ~(has_a_trend & (self.roles == "smooth"))
        )

    def with_task(self, task: Task) -> Problem:
        if task is self.task:
            return self
        return replace(self, task=task, targets=task.targets(self.y))

    def with_split(self, split: Split, folds: list[Fold]) -> Problem:
        """Return the problem with other learning rows. Knots belong to folds, so it has none."""
        return replace(self, split=split, folds=folds, first_tree=None)

    def level_after_learning(self) -> Problem:
        """Return the problem with the time's value staying level after the last learning row."""
        time = self.split.time
        if time is None or time.position is None:
            return self
        columns = list(self.encoder.columns)
        column = columns[time.position]
        cells = self.cells[self.split.learning, self.encoder.positions.index(time.position)]
        assert isinstance(column, NumberColumn)
        columns[time.position] = level_after(column, np.fmax.reduce(cells))
        return replace(self, encoder=Encoder(columns, self.encoder.named))

    def time_axis(self) -> TimeAxis:
        """Return the time, which ends at the last learning row."""
        time = self.split.time
        assert time is not None
        return TimeAxis(time.factors, float(time.times[self.split.learning].max()))

    def is_scored_on_later_rows(self) -> bool:
        """The user's validation rows may lie mostly inside the training period, and fill gaps."""
        if self.split.kind != "validation":
            return self.split.kind == "time"
        ahead = self.time_axis().ahead(self.encoder, self.cells[self.split.test])
        return bool(np.count_nonzero(ahead < 0) <= len(ahead) / 2)

    def followers(self) -> list[int]:
        """Return the positions of the other columns that rise or fall with the time."""
        time = self.split.time
        assert time is not None
        found = []
        for position, cells in zip(self.encoder.positions, self.cells.T, strict=True):
            values = cells[: len(time.times)]
            known = np.isfinite(values)
            is_a_category = self.encoder.columns[position].kind == "category"
            if is_a_category or position == time.position or not known.any():
                continue
            with np.errstate(all="ignore"):
                if abs(np.corrcoef(values[known], time.times[known])[0, 1]) > _FOLLOWS:
                    found.append(position)
        return found

    def key_cells(self, rows: Rows) -> Array:
        """Return these rows' cells in the columns that name a panel's series: (rows, keys)."""
        keys = self.split.time.keys if self.split.time else ()
        places = [self.encoder.positions.index(key) for key in keys]
        return self.cells[np.ix_(rows, np.array(places, np.intp))].astype(np.float64)

    def keys_are_categories(self) -> Mask:
        keys = self.split.time.keys if self.split.time else ()
        return np.array([self.encoder.columns[key].kind == "category" for key in keys], bool)

    def series(self, rows: Rows) -> Rows:
        """Number these rows' series from 0. All the rows of a log are one series."""
        return number_series([np.zeros(len(rows)), *self.key_cells(rows).T])

    def encoder_of(self, features: Mask, reason: str = "") -> Encoder:
        """Return an encoder of these features. A column with none is left out for `reason`."""
        key = features.tobytes() + reason.encode()
        if key not in self._encoders:
            columns = self.encoder.encoding.keep(features, reason)
            self._encoders[key] = Encoder(columns, self.encoder.named)
        return self._encoders[key]

    def table_of(self, features: Mask) -> LookupTable:
        key = features.tobytes()
        if key not in self._tables:
            self._tables[key] = LookupTable(self.encoder.encoding, features)
        return self._tables[key]

    def cells_for(self, encoder: Encoder, rows: Rows) -> Array:
        """Return these rows' cells, for an encoder that may use fewer columns."""
        return cells_for(encoder, self.encoder, self._cells_of(rows))

    def inputs(self, rows: Rows, features: Mask) -> Singles:
        """Return these rows' features, in which no row's own target has any part."""
        encoder = self.encoder_of(features)
        inputs = encoder.features(self.cells_for(encoder, rows))
        self._put_effects_out_of_fold(inputs, rows, np.flatnonzero(features))
        return inputs

    def located(self, rows: Rows, features: Mask) -> LocatedRows:
        """Return what stands for `inputs`, and costs a network by its columns."""
        located = self.table_of(features).locate(self._cells_of(rows))
        plain = np.flatnonzero(features)[located.lookup.plain]
        self._put_effects_out_of_fold(located.values, rows, plain)
        return located

    def _cells_of(self, rows: Rows) -> Array:
        """Keeps the order in memory, which is several times quicker than indexing."""
        if self.cells.flags.f_contiguous:
            return self.cells.T.take(rows, axis=1).T
        return self.cells.take(rows, axis=0)

    def _put_effects_out_of_fold(self, values: Singles, rows: Rows, numbers: Rows) -> None:
        """Overwrite the effects in a matrix whose first columns are the features of `numbers`."""
        if self.out_of_fold is not None:
            effects = np.flatnonzero(self.roles == "effect")
            _, places, own = np.intersect1d(numbers, effects, return_indices=True)
            values[:, places] = self.out_of_fold[np.ix_(rows, own)]

    def losses(self, held_out: HeldOut) -> RowLosses:
        """Return each held-out row's loss, by the measure that picks models."""
        values = self.task.errors(self.targets[held_out.rows], held_out.outputs)
        return self.row_losses(held_out.rows, values)

    def row_losses(self, rows: Rows, values: Floats) -> RowLosses:
        return RowLosses(values, self.weights[rows], self.split.units[rows])

    def unexplained_share(self, held_out: HeldOut) -> float:
        """Return the held-out loss as a share of a constant's."""
        constant = self.task.constant(self.targets, self.weights)
        baseline = HeldOut(held_out.rows, np.broadcast_to(constant, held_out.outputs.shape))
        variation = self.losses(baseline).mean()
        return min(self.losses(held_out).mean() / variation, 1) if variation else 0

    def sample(self, rows: Rows, most: int, generator: np.random.Generator) -> tuple[Rows, Floats]:
        """Return at `most` so many of these rows, shuffled, and their weights.

        This is importance sampling. A row with a heavy weight, a rare class or a far target comes
        more often and weighs that much less, so that neither the sample nor a part of it misses it.
        """
        prominence = np.maximum(self.weights / self.weights.mean(), self.task.rarity(self.targets))
        copies = np.maximum(prominence / _PROMINENT, 1)
        order = generator.permutation(rows)
        ends = copies[order].cumsum()
        count = min(math.ceil(ends[-1]), most)
        marks = np.linspace(1 / 2, ends[-1] - 1 / 2, count)
        drawn = generator.permutation(order[ends.searchsorted(marks)])
        return drawn, self.weights[drawn] / copies[drawn]


def cells_for(encoder: Encoder, source: Encoder, cells: Array) -> Array:
    """Narrow a matrix from `source.cells` to the columns that `encoder` uses."""
    if len(encoder.positions) == len(source.positions):
        return cells
    return cells[:, np.isin(source.positions, encoder.positions)]
