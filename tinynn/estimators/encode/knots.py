"""Piecewise-linear encoding, with knots where the target changes.

Each fold grows a few small boosted trees on its own training rows. Each split becomes a ramp: a
feature that rises across the threshold. The trees are then thrown away.

A ramp's two ends are its knots. The Compress stage later prunes them. Ramps have the role
"piece", as have the one-hot features of a large column's commonest categories: only the finer kinds
of network see those.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._native import jobs
from ..._native.trees import split_spans
from ...arrays import Array, Floats, Rows
from ...tables.columns import NumberColumn
from ...tables.encoder import Encoder
from ...tables.operations import NARROWEST, UNCLIPPED, Feature, rising_ramp
from ..data.problem import Problem
from ..options import Options
from .bins import bin_column

_MOST_ROWS = 30_000
_RISE = 1.6  # of a ramp. The greater it is, the more readily a network takes the ramp up.


class _Knot(NamedTuple):
    position: int  # of its column
    low: float
    high: float


def with_knots(problem: Problem, trees: int, options: Options) -> Problem:
    """Add the ramps that so many trees find for each fold."""
    positions = _columns_with_a_range(problem)
    if not trees or not positions:
        return problem
    finder = _KnotFinder(problem, positions, trees, options.seed)
    found = jobs.map_all(finder.knots_of_fold, range(len(problem.folds)), threads=options.threads)

    columns = list(problem.encoder.columns)
    by_column: dict[int, list[_Knot]] = {}
    for knot in sorted(set().union(*found)):
        by_column.setdefault(knot.position, []).append(knot)
    places: dict[_Knot, int] = {}  # among all the features
    count = 0
    for position, column in enumerate(columns):
        knots = by_column.get(position, [])
        places.update((knot, count + column.width + place) for place, knot in enumerate(knots))
        count += column.width + len(knots)
        if knots:
            assert isinstance(column, NumberColumn)
            ramps = [Feature("piece", (rising_ramp(low, high, _RISE),)) for _, low, high in knots]
            columns[position] = replace(column, features=(*column.features, *ramps))
    first_tree = np.zeros((len(found), count))
    first_tree[:, list(places.values())] = np.inf
    for own, of_fold in zip(first_tree, found, strict=True):
        own[[places[knot] for knot in of_fold]] = list(of_fold.values())
    encoder = Encoder(columns, problem.encoder.named)
    return replace(problem, encoder=encoder, first_tree=first_tree)


def _columns_with_a_range(problem: Problem) -> list[int]:
    """Return the positions of the columns of numbers, dates and times that are not constant."""
    return list(map(int, np.unique(problem.encoder.encoding.sources[problem.roles == "smooth"])))


class _KnotFinder:
    """Bins a sample of the rows once, for the trees of every fold."""

    def __init__(self, problem: Problem, positions: list[int], trees: int, seed: int) -> None:
        self._problem = problem
        self._positions = positions
        self._trees = trees
        self._seed = seed
        self._rows: Rows = problem.split.learning
        self._weights: Floats = problem.weights[self._rows]
        if len(self._rows) > _MOST_ROWS:
            generator = np.random.default_rng(seed)
            self._rows, self._weights = problem.sample(self._rows, _MOST_ROWS, generator)
        self._columns = [bin_column(self._scaled_values(position)) for position in positions]
        # The other features give no ramps, but the trees need them to find where ramps differ.
        others = problem.plain_features & (problem.roles != "smooth")
        if others.any():
            self._columns += map(bin_column, problem.inputs(self._rows, others).T)
        self._bins = np.column_stack([column.bins for column in self._columns])

    def knots_of_fold(self, number: int) -> dict[_Knot, int]:
        """Return the fold's knots, each with the number of the first tree that gave it, from 1."""
        problem = self._problem
        training = np.isin(self._rows, problem.folds[number].training, kind="table")
        targets, weights = problem.targets[self._rows[training]], self._weights[training]
        constant = np.tile(problem.task.constant(targets, weights), (len(targets), 1))
        residuals = problem.task.residuals(targets, constant)
        seed = np.random.default_rng([self._seed, number]).bit_generator.random_raw()
        spans = split_spans(self._bins[training], residuals, weights, self._trees, seed)
        knots: dict[_Knot, int] = {}
        for tree, column, first, last in spans:
            low, high = self._columns[column].tops[first], self._columns[column].next_values[last]
            if column < len(self._positions) and high - low > NARROWEST:
                knots.setdefault(_Knot(self._positions[column], low, high), tree + 1)
        return knots

    def _scaled_values(self, position: int) -> Array:
        """Return the z that a `Ramp` takes. A blank gives what 0 does."""
        encoder = self._problem.encoder
        column = encoder.columns[position]
        assert isinstance(column, NumberColumn)
        cells = self._problem.cells[self._rows, encoder.positions.index(position)]
        with np.errstate(over="ignore"):
            z = (cells.astype(np.float64) - column.center) * column.scale
        return np.asarray(np.nan_to_num(z.clip(-UNCLIPPED, UNCLIPPED)), np.float32)
