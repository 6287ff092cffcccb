"""Rows for a student to learn from: the table's own, and as many made-up ones as it needs."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array, Floats, Rows
from ..data.solution import Solution

_MOST_ROWS = 30_000  # to make up rows from
_MOST_MIXED = 0.75  # of a row's columns
_NEAR = 0.2  # of the rows, in the order of the teacher's outputs
_AHEAD = 1 / 2  # of the span of the dates


class SyntheticRows(NamedTuple):
    cells: Array  # as the teacher's encoder takes them
    outputs: Array  # the teacher's
    weights: Floats
    real: Rows  # the first rows are the problem's own, and these are their numbers


class Synthesizer:
    """Makes up rows, and has the teacher say what their targets are.

    A made-up row is a real one with some columns from another, of which the teacher says much the
    same. So it is a valid row, and mostly a likely one.
    """

    def __init__(self, solution: Solution, generator: np.random.Generator, threads: int) -> None:
        problem = solution.problem
        self._teacher = solution.predictor
        self._generator = generator
        self._threads = threads
        self._rows, self._weights = problem.sample(problem.split.learning, _MOST_ROWS, generator)
        self.cells = np.asfortranarray(problem.cells_for(self._teacher.encoder, self._rows))
        outputs = self._teacher.outputs(self.cells, threads)
        keys = outputs.argmax(axis=1) if problem.task.last_layer[1] == "softmax" else outputs[:, 0]
        self._order = np.argsort(keys, kind="stable")

    def rows(self, count: int, real: int, ahead: int = 0) -> SyntheticRows:
        """Return `count` rows. The first `real` are unchanged, and the last `ahead` are later."""
        generator, total = self._generator, len(self._order)
        ranks = np.resize(generator.permutation(total), count)
        near_ranks = generator.normal(ranks + 1 / 2, _NEAR * total).astype(np.intp) % (2 * total)
        there_and_back = np.concatenate([self._order, self._order[::-1]])
        rows = self._order[ranks]
        to_donors = there_and_back[near_ranks] - rows
        mixed_shares = _MOST_MIXED * generator.random(count, np.float32) ** 2
        mixed_shares[:real] = 0

        cells = np.empty((count, self.cells.shape[1]), order="F")
        for place, column in enumerate(self._teacher.encoder.used):
            from_donor = generator.random(count, np.float32) < mixed_shares
            cells[:, place] = self.cells[:, place].take(rows + from_donor * to_donors)
            if ahead and any(feature.role == "trend" for feature in column.features):
                first, last = np.nanmin(self.cells[:, place]), np.nanmax(self.cells[:, place])
                cells[-ahead:, place] = last + _AHEAD * (last - first) * generator.random(ahead)
        outputs = self._teacher.outputs(cells, self._threads)
        return SyntheticRows(cells, outputs, self._weights[rows], self._rows[rows[:real]])
