"""Finds where in each column of numbers the target changes, as a few boosted trees' splits do.

Each split becomes a ramp, which a network gets as one more input. The trees are thrown away.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, Floats, Rows, Singles
from ...tables.columns import NumberColumn
from ...tables.operations import NARROWEST, UNCLIPPED, Ramp
from ..problem import Curve, Problem
from ..splits.split import Fold

_BINS = 255  # in a column
_MOST_ROWS, _ROWS_IN_A_TREE = 30_000, 3000
_COLUMNS_IN_A_TREE, _TREES_FOR_COLUMNS = 20, 4  # those with the best first split, chosen so often
_DEPTH, _SHRINKAGE = 4, 0.5
_PRIOR_ROWS = 3  # of residual 0, that each leaf starts with
_NEAR = 2  # variances of the residuals, by which a split may gain less and be about as good
_RISE = 1.6  # of a ramp. The greater it is, the more readily a network takes the ramp up.


def knots_for(
    problem: Problem, folds: list[Fold], seeds: list[int], generator: np.random.Generator
) -> list[Knots]:
    bins = Bins(problem, generator)
    return [Knots(bins, fold.training, seed) for fold, seed in zip(folds, seeds, strict=True)]


class Bins:
    """A sample of the rows, with each value as the number of its bin."""

    def __init__(self, problem: Problem, generator: np.random.Generator) -> None:
        encoder, self.problem = problem.encoder, problem
        roles, sources = encoder.encoding.roles, encoder.encoding.sources
        self.rows = rows = problem.split.learning
        self.weights = problem.weights[rows]
        if len(rows) > _MOST_ROWS:
            self.rows, self.weights = problem.draw(rows, _MOST_ROWS, generator)
        smooth = np.unique(sources[roles == "smooth"]).tolist()
        firsts = {at: encoder.columns[at].features[0].operations for at in smooth}
        self.sources = [at for at in smooth if Ramp in map(type, firsts[at])]
        self.tops: list[Array] = []  # for each column, the greatest value in each bin
        self.nexts: list[Array] = []  # and the least above that
        codes = []
        # The other features give no ramps, but the trees need them to find where the ramps differ.
        plain = np.flatnonzero((roles != "smooth") & (roles != "piece"))
        others = (problem.features[self.rows, at] for at in plain)
        for values in (*map(self._scaled, self.sources), *others):
            distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
            bins = np.arange(len(distinct))
            if len(bins) > _BINS:
                quantiles = (counts.cumsum() - 1) * _BINS // len(values)
                bins = np.unique(quantiles, return_inverse=True)[1]
            last = np.flatnonzero(np.diff(bins, append=_BINS))
            self.tops.append(distinct[last])
            self.nexts.append(distinct.take(last + 1, mode="clip"))
            codes.append(bins.astype(np.uint8)[places])
        self.codes = np.array(codes, np.uint8).reshape(-1, len(self.rows))
        self.sizes = np.array(list(map(len, self.tops)))

    def _scaled(self, source: int) -> Singles:
        """The z that a Ramp takes. A blank gives what 0 does."""
        encoder = self.problem.encoder
        column = encoder.columns[source]
        assert isinstance(column, NumberColumn)
        cells = self.problem.cells[self.rows, encoder.positions.index(source)].astype(np.float64)
        with np.errstate(over="ignore"):
            z = ((cells - column.center) * column.scale).clip(-UNCLIPPED, UNCLIPPED)
        return np.where(np.isnan(z), 0, z).astype(np.float32)


class Knots:
    """The ramps that one fold's training rows call for. Asking for more trees grows more."""

    def __init__(self, bins: Bins, training: Rows, seed: int) -> None:
        problem, self._bins, self._generator = bins.problem, bins, np.random.default_rng(seed)
        own = np.isin(bins.rows, training, kind="table")
        targets, weights = problem.targets[bins.rows[own]], bins.weights[own]
        self._codes, self._weights = bins.codes.compress(own, axis=1), weights / weights.mean()
        constant = problem.task.constant(targets, weights)
        self._residuals = problem.task.residuals(targets, np.tile(constant, (len(targets), 1)))
        self._columns = np.arange(len(bins.sizes))
        self._trees: list[list[Curve]] = []
        self._lock = threading.Lock()

    def ramps(self, trees: int) -> list[Curve]:
        with self._lock:
            while self._bins.sources and len(self._trees) < trees:
                self._trees.append(list(self._grow()))
        return sorted({ramp for tree in self._trees[:trees] for ramp in tree})

    def _grow(self) -> Iterator[Curve]:
        """Fits one tree to the output with the largest residuals, a level at a time."""
        squares = np.einsum("i,ij,ij->j", self._weights, self._residuals, self._residuals)
        residuals = self._residuals[:, squares.argmax()]
        rows = self._generator.permutation(len(residuals))[:_ROWS_IN_A_TREE]
        nodes, weights = np.zeros(len(residuals), np.intp), self._weights[rows]
        if len(self._codes) > _COLUMNS_IN_A_TREE and len(self._trees) % _TREES_FOR_COLUMNS == 0:
            every = _Histogram(self._codes[:, rows], self._bins.sizes, weights)
            [first], _ = every.gains(nodes[rows], residuals[rows], 1)
            best = np.maximum.reduceat(first, every.starts)
            self._columns = np.argsort(-best, kind="stable")[:_COLUMNS_IN_A_TREE]
        codes = self._codes[self._columns]
        histogram = _Histogram(codes[:, rows], self._bins.sizes[self._columns], weights)
        for depth in range(_DEPTH):
            gains, variances = histogram.gains(nodes[rows], residuals[rows], 2**depth)
            best = gains.argmax(axis=1)
            columns = histogram.columns[best]
            starts = histogram.starts[columns]
            for node, column in enumerate(self._columns[columns].tolist()):
                own = gains[node, starts[node] :][: self._bins.sizes[column] - 1]
                yield from self._ramp(column, own, variances[node])
            right = codes[columns[nodes], np.arange(len(nodes))] > (best - starts)[nodes]
            nodes = 2 * nodes + right
        sums, totals = (np.bincount(nodes, self._weights * each) for each in (residuals, 1))
        residuals -= _SHRINKAGE * (sums / (totals + _PRIOR_ROWS))[nodes]

    def _ramp(self, column: int, gains: Floats, variance: float) -> Iterator[Curve]:
        """It rises over all the splits that are about as good as the best.

        So a threshold gives a sharp step, and a gradual change a wide ramp.
        """
        bins, best = self._bins, gains.max(initial=0)
        if column < len(bins.sources) and len(gains) > 1 and best > _NEAR * variance + 1e-9:
            near = np.flatnonzero(gains >= best - _NEAR * variance)
            low, high = float(bins.tops[column][near[0]]), float(bins.nexts[column][near[-1]])
            if high - low > NARROWEST:
                yield Curve.rising(bins.sources[column], low, high, _RISE)


class _Histogram:
    """Sums over (columns, rows) bin numbers, with the bins of all the columns side by side."""

    def __init__(self, codes: NDArray[np.uint8], sizes: Rows, weights: Floats) -> None:
        self.starts, self.columns = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
        self._places, self._weights = np.add(codes.T, self.starts, order="C"), weights
        self._repeated = weights.repeat(len(codes))

    def gains(self, nodes: Rows, residuals: Floats, count: int) -> tuple[Any, Any]:
        """The fall in squared error from each split, (nodes, bins), and each node's variance."""
        weights, width = self._weights, len(self.columns)
        totals = np.bincount(nodes, weights, count) + 1e-12
        residuals = residuals - (np.bincount(nodes, weights * residuals, count) / totals)[nodes]
        places, weighted = (self._places + (nodes * width)[:, None]).ravel(), weights * residuals
        sums, left = (
            np.bincount(places, each, count * width).reshape(count, width).cumsum(axis=1)
            for each in (weighted.repeat(len(self.starts)), self._repeated)
        )
        # Each column holds every row once, so the residuals' running sum starts it at 0 again.
        left -= totals[:, None] * self.columns - _PRIOR_ROWS
        whole = totals[:, None] + 2 * _PRIOR_ROWS
        variances = np.bincount(nodes, weighted * residuals, count) / totals
        return sums * sums * whole / (left * (whole - left)), variances
