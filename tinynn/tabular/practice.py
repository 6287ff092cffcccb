"""Rows for a student to learn from: the table's own, and as many more as it needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..network import Ensemble, Network
from .problem import Problem
from .scores import differences

Floats = NDArray[np.float32]

_BLOCK, _FEWEST_BLOCK_ROWS = 2**20, 1000  # features made up at a time
_REAL_SHARE = 0.25
_TRUTH = 0.5  # in a real row's target; the rest is the teachers' output
_MOST_MIXED = 0.75  # of a row's columns
_NEAR = 0.2  # of the rows, in the order of the teachers' outputs


class Rows(NamedTuple):
    inputs: Floats
    targets: Floats
    weights: NDArray[np.float64] | None


class Practice:
    """Makes up rows, and has the teachers say what their targets are.

    A made-up row is a real one with some columns from another, of which the teachers say much the
    same. So it is a valid row, and mostly a likely one. Features in Fortran order are quickest.
    """

    def __init__(
        self,
        problem: Problem,
        teachers: Sequence[Network],
        generator: np.random.Generator,
        threads: int,
    ) -> None:
        self._problem, self._generator, self._threads = problem, generator, threads
        self._teachers = Ensemble(teachers)
        outputs = self._teachers.forward(problem.features, threads)
        keys = outputs.argmax(axis=1) if problem.classes > 2 else outputs[:, 0]
        self._order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(problem.columns, prepend=-1, append=-1))
        self._columns = [slice(*ends) for ends in pairwise(starts.tolist())]

    def rows(
        self, count: int, inputs_of: Callable[[Floats], Floats], real: float = _REAL_SHARE
    ) -> Rows:
        """New rows, of which the share `real` are the table's, and lean toward its targets."""
        problem, generator, total = self._problem, self._generator, len(self._order)
        ranks = np.resize(generator.permutation(total), count)
        near = generator.normal(ranks + 0.5, _NEAR * total).astype(np.intp) % (2 * total)
        there_and_back = np.concatenate([self._order, self._order[::-1]])
        rows, others = self._order[ranks], there_and_back[near]
        shares = _MOST_MIXED * generator.random(count, np.float32) ** 2
        unmixed = slice(int(real * count))
        shares[unmixed] = 0

        blocks = []
        step = max(_BLOCK // len(problem.columns), _FEWEST_BLOCK_ROWS)
        for block in (slice(start, start + step) for start in range(0, count, step)):
            features = self._mixed(rows[block], others[block], shares[block])
            inputs = np.ascontiguousarray(inputs_of(features))
            blocks.append((inputs, self._teachers.forward(features, self._threads)))
        inputs, targets = map(np.concatenate, zip(*blocks, strict=True))
        targets[unmixed] -= _TRUTH * differences(problem.targets[rows[unmixed]], targets[unmixed])
        if problem.classes:
            targets.clip(0, 1, out=targets)  # a mean of probabilities can round past 1
        return Rows(inputs, targets, None if problem.weights is None else problem.weights[rows])

    def _mixed(self, rows: NDArray[np.intp], others: NDArray[np.intp], shares: Floats) -> Floats:
        table, gaps = self._problem.features.T, others - rows
        features = np.empty((len(table), len(rows)), np.float32)
        for column in self._columns:
            sources = rows + gaps * (self._generator.random(len(rows), np.float32) < shares)
            table[column].take(sources, axis=1, out=features[column], mode="clip")
        return features.T
