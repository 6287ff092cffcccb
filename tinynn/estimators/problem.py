"""What an estimator hands to a solver, and what it gets back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Mask, Rows, Singles
from ..history import History
from ..network import Ensemble, Network
from ..tables.columns import Column, NumberColumn
from ..tables.encoder import Encoder
from ..tables.encoding import Encoding
from ..tables.operations import Feature, Operation, Ramp
from .predictor import Predictor
from .rewiring import with_first_layer
from .splits.split import Split
from .tasks.task import Task

_BLOCK_ROWS = 1000  # copied at a time, so that the copy is the only large array made
_NEARLY_CENTRED = 0.05
_WIDE = 300  # columns in use, past which a model may leave out those that do not help
_PROMINENT = 4  # times the average row's weight or rarity; past it a row is sampled more often


class Curve(NamedTuple):
    """An input that a solver adds to the features: a sum of ramps over one column of numbers."""

    source: int  # the column's position
    ramps: tuple[Operation, ...]

    @classmethod
    def rising(cls, source: int, low: float, high: float, rise: float) -> Curve:
        """One ramp."""
        return cls(source, (Ramp(low, high, float(np.float32(rise / (high - low)))),))

    @property
    def feature(self) -> Feature:
        return Feature("piece", self.ramps)


def _with_curves(columns: Sequence[Column], curves: Sequence[Curve], alone: bool) -> Encoding:
    """The columns with the curves after their own features or, if `alone`, in place of them."""
    added: dict[int, list[Feature]] = {}
    for curve in curves:
        added.setdefault(curve.source, []).append(curve.feature)
    result: dict[int, Any] = {} if alone else dict(enumerate(columns))
    for source, features in added.items():
        column: Any = columns[source]
        result[source] = replace(column, features=(*(() if alone else column.features), *features))
    return Encoding(list(result.values()))


@dataclass(frozen=True)
class Problem:
    """Every row, encoded. A solver learns from `split.learning` alone, and changes nothing."""

    task: Task
    encoder: Encoder
    cells: Array  # (rows, columns in use), as `encoder.cells` gives them
    features: Singles  # (rows, features), less `mean`
    mean: Floats
    targets: Array
    weights: Floats  # all above 0
    split: Split

    @classmethod
    def of(
        cls,
        task: Task,
        encoder: Encoder,
        cells: Array,
        targets: Array,
        weights: Floats,
        split: Split,
    ) -> Problem:
        """Encodes the cells. The features are centred, since they then train faster."""
        features = encoder.features(cells)
        mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
        mean[np.abs(mean) < _NEARLY_CENTRED] = 0  # training skips a rare category's zeros
        features -= mean
        return cls(task, encoder, cells, features, mean.astype(np.float64), targets, weights, split)

    @property
    def smooth(self) -> Mask:
        """Marks the features that are not pieces of a column's range."""
        return np.asarray(self.encoder.encoding.roles != "piece")

    @property
    def spare(self) -> Mask:
        """Marks the pieces and, in a wide table, all the features of numbers without blanks."""
        encoder = self.encoder
        plain = np.array(
            [isinstance(c, NumberColumn) and not c.blank_flag for c in encoder.columns]
        )
        wide = len(encoder.used) > _WIDE
        return np.asarray(~self.smooth | (plain[encoder.encoding.sources] & wide))

    def keep(self, used: Mask, reason: str = "", zeroed: int | None = None) -> Problem:
        """The problem with only the `used` features, and the `zeroed` one made always 0.

        A column left with no feature is left out for `reason`.
        """
        zero = np.arange(len(used)) == zeroed
        used, mean = used | zero, self.mean * ~zero
        features = self.features.compress(used, axis=1)
        features[:, zero[used]] = 0
        encoder = Encoder(self.encoder.encoding.keep(used, reason, zeroed), self.encoder.named)
        cells = self.cells_for(encoder, slice(None))
        return replace(self, encoder=encoder, cells=cells, features=features, mean=mean[used])

    def cells_for(self, encoder: Encoder, rows: Rows | slice) -> Array:
        """These rows' cells, for an encoder that may use fewer columns."""
        own = np.isin(self.encoder.positions, encoder.positions)
        return self.cells[rows] if own.all() else self.cells[rows][:, own]

    def error(self, rows: Rows, outputs: Array) -> float:
        """By the metric that picks models."""
        errors = self.task.errors(self.targets[rows], outputs)
        return float(np.average(errors, weights=self.weights[rows]))

    def inputs(self, rows: Rows, used: Mask, curves: Sequence[Curve] = ()) -> Singles:
        """These rows' `used` features, and then the curves, which go by rising source."""
        count, encoding = used.sum(), _with_curves(self.encoder.columns, curves, alone=True)
        places = np.searchsorted(self.encoder.positions, sorted({c.source for c in curves}))
        inputs = np.empty((len(rows), count + len(curves)), np.float32)
        for start in range(0, len(rows), _BLOCK_ROWS):
            block, own = inputs[start : start + _BLOCK_ROWS], rows[start : start + _BLOCK_ROWS]
            block[:, :count] = self.features[own].compress(used, axis=1)
            if curves:
                block[:, count:] = encoding.encode(self.cells[own][:, places], "C")
        return inputs

    def draw(self, rows: Rows, most: int, generator: np.random.Generator) -> tuple[Rows, Floats]:
        """At `most` so many of these rows, shuffled, and their weights.

        Rows with a heavy weight, a rare class or a far target come more often, and weigh that much
        less, so that neither the draw nor a part of it misses them.
        """
        weights, rarity = self.weights, self.task.rarity(self.targets)
        copies = (np.maximum(weights / weights.mean(), rarity) / _PROMINENT).clip(1)
        order = generator.permutation(rows)
        ends = copies[order].cumsum()
        marks = np.linspace(0.5, ends[-1] - 0.5, min(math.ceil(ends[-1]), most))
        drawn = generator.permutation(order[ends.searchsorted(marks)])
        return drawn, weights[drawn] / copies[drawn]

    def sample(
        self,
        most: int,
        used: Mask,
        generator: np.random.Generator,
        curves: Sequence[Curve] = (),
    ) -> Sample:
        """A draw of the learning rows, with their `inputs` in Fortran order."""
        rows, weights = self.draw(self.split.learning, most, generator)
        features = np.asfortranarray(self.inputs(rows, used, curves))
        columns = np.array([*self.encoder.encoding.sources[used], *(c.source for c in curves)])
        return Sample(self.task, features, self.targets[rows], weights, columns, rows)


class Sample(NamedTuple):
    task: Task
    features: Singles
    targets: Array
    weights: Floats
    columns: Rows  # (features,): the column that each comes from
    rows: Rows  # in the problem


class HeldOut(NamedTuple):
    """Outputs from networks that had not trained on these rows. A row may come more than once."""

    rows: Rows
    outputs: Array


@dataclass(frozen=True)
class Solution:
    networks: list[Network]  # of the used features and the curves; the model is their mean
    histories: list[History]
    stop_reason: str  # a sentence
    held_out: HeldOut  # of the training rows, if the split has too few to hold any out
    used: Mask  # (features,)
    curves: Sequence[Curve] = ()  # by rising source

    def outputs(self, problem: Problem, rows: Rows) -> Array:
        """For some of the problem's rows."""
        return Ensemble(self.networks).forward(problem.inputs(rows, self.used, self.curves), 1)

    def predictor(self, problem: Problem) -> Predictor:
        """The solution as a function of the raw columns."""
        encoder, added = problem.encoder, len(self.curves)
        sources = np.array([*encoder.encoding.sources, *(curve.source for curve in self.curves)])
        used = np.append(self.used, np.ones(added, bool))
        mean = np.append(problem.mean[self.used], [0] * added)
        order = np.argsort(sources[used], kind="stable")
        firsts = ((network, network.weights[0]) for network in self.networks)
        networks = [with_first_layer(n, first[:, order], -first @ mean) for n, first in firsts]
        if added or not used.all():
            encoding = _with_curves(encoder.columns, self.curves, alone=False)
            used = used[np.argsort(sources, kind="stable")]
            kept = encoding.keep(used, "of no help among so many columns")
            encoder = Encoder(kept, encoder.named)
        return Predictor(encoder, networks)
