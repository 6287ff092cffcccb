"""Rows for a student to learn from: the table's own, and as many more as it needs."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..problem import HeldOut, Problem, Sample
from ..tasks.classification import Classification
from ..tasks.scores import r2

Floats = NDArray[np.float32]

_BLOCK, _FEWEST_BLOCK_ROWS = 2**18, 1000  # features made up at a time
_MOST_MIXED = 0.75  # of a row's columns
_NEAR = 0.2  # of the rows, in the order of the teachers' outputs
_REAL = 0.25  # of a student's rows are the table's own; with more, a student overfits
_MOST_TRUTH = 0.6  # the share of its own target in such a row's; the rest is the teachers' output
_VIEWS = 6  # times that the student sees each row


class Examples(NamedTuple):
    inputs: Floats
    targets: Floats
    weights: NDArray[np.float64] | None


def explained_share(problem: Problem, held_out: HeldOut) -> float:
    """The held-out R², of the probabilities if the targets are classes."""
    judged, outputs = held_out
    ideal = outputs - problem.task.residuals(problem.targets[judged], outputs)
    return r2(ideal, outputs, problem.weights_of(judged))


class Augmenter:
    """Makes up rows, and has the teachers say what their targets are.

    A made-up row is a real one with some columns from another, of which the teachers say much the
    same. So it is a valid row, and mostly a likely one. Features in Fortran order are quickest.
    `explained` is the share of the targets' variance that the teachers explain on held-out rows.
    """

    def __init__(
        self,
        sample: Sample,
        teacher: Callable[[Floats], Floats],
        explained: float,
        generator: np.random.Generator,
    ) -> None:
        self._sample, self._teacher, self._generator = sample, teacher, generator
        # Precise targets show what the teachers missed; noisy ones would only be overfitted.
        self.truth = _MOST_TRUTH * max(explained, 0) ** 2
        outputs = teacher(sample.features)
        keys = outputs.argmax(axis=1) if sample.task.last_layer[1] == "softmax" else outputs[:, 0]
        self._order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(sample.columns, prepend=-1, append=-1))
        self._columns = [slice(*ends) for ends in pairwise(starts.tolist())]

    def made_up(self, count: int) -> Examples:
        return self._rows(count, 0, np.asarray)

    def training_rows(
        self, seen: int, most: int, inputs_of: Callable[[Floats], Floats]
    ) -> Examples:
        """At `most` so many rows, for a student that will be shown `seen` in all."""
        count = min(seen // _VIEWS + 1, most)
        return self._rows(count, int(_REAL * count), inputs_of)

    def _rows(self, count: int, real: int, inputs_of: Callable[[Floats], Floats]) -> Examples:
        sample, generator, total = self._sample, self._generator, len(self._order)
        ranks = np.resize(generator.permutation(total), count)
        near = generator.normal(ranks + 0.5, _NEAR * total).astype(np.intp) % (2 * total)
        there_and_back = np.concatenate([self._order, self._order[::-1]])
        rows, others = self._order[ranks], there_and_back[near]
        shares = _MOST_MIXED * generator.random(count, np.float32) ** 2
        shares[:real] = 0

        width = inputs_of(sample.features[:1]).shape[1]
        inputs = np.empty((count, width), sample.features.dtype)
        targets = np.empty((count, sample.task.outputs), np.float32)
        step = max(_BLOCK // len(sample.columns), _FEWEST_BLOCK_ROWS)
        for block in (slice(start, start + step) for start in range(0, count, step)):
            features = self._mixed(rows[block], others[block], shares[block])
            inputs[block] = inputs_of(features)
            targets[block] = sample.task.expected(self._teacher(features))
        targets[:real] -= self.truth * sample.task.excess(
            sample.targets[rows[:real]], targets[:real]
        )
        if isinstance(sample.task, Classification):
            targets.clip(0, 1, out=targets)  # a mean of probabilities can round past 1
        return Examples(inputs, targets, sample.weights[rows])

    def _mixed(self, rows: NDArray[np.intp], others: NDArray[np.intp], shares: Floats) -> Floats:
        table, gaps = self._sample.features.T, others - rows
        features = np.empty((len(table), len(rows)), table.dtype)
        for column in self._columns:
            sources = rows + gaps * (self._generator.random(len(rows), np.float32) < shares)
            table[column].take(sources, axis=1, out=features[column], mode="clip")
        return features.T
