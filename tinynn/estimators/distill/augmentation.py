"""Rows for a student to learn from: the table's own, and as many more as it needs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Rows, Singles
from ..problem import HeldOut, Problem, Sample
from ..tasks.classification import Classification
from ..tasks.scores import r2

_BLOCK, _FEWEST_BLOCK_ROWS = 2**18, 1000  # features made up at a time
_MOST_MIXED = 0.75  # of a row's columns
_NEAR = 0.2  # of the rows, in the order of the teachers' outputs
_REAL = 0.33  # of a student's rows are the table's own; with more, a student overfits


class Augmented(NamedTuple):
    inputs: Singles
    targets: Singles
    weights: Floats


def explained_share(problem: Problem, held_out: HeldOut) -> float:
    """The held-out R², of the probabilities if the targets are classes."""
    judged, outputs = held_out
    ideal = outputs - problem.task.residuals(problem.targets[judged], outputs)
    return r2(ideal, outputs, problem.weights[judged])


def true_share(problem: Problem, held_out: HeldOut) -> float:
    """Of its own target in a real row's; the rest is the teachers' output.

    Precise targets show what the teachers missed, and noisy ones would only be overfitted.
    """
    return max(explained_share(problem, held_out), 0) ** 5


class Augmenter:
    """Makes up rows, and has the teachers say what their targets are.

    A made-up row is a real one with some columns from another, of which the teachers say much the
    same. So it is a valid row, and mostly a likely one. Features in Fortran order are quickest.
    """

    def __init__(
        self, sample: Sample, teacher: Callable[[Singles], Singles], generator: np.random.Generator
    ) -> None:
        self._sample, self._teacher, self._generator = sample, teacher, generator
        outputs = teacher(sample.features)
        keys = outputs.argmax(axis=1) if sample.task.last_layer[1] == "softmax" else outputs[:, 0]
        self._order = np.argsort(keys, kind="stable")
        self._columns: dict[int, list[int]] = {}  # the features of each
        for feature, column in enumerate(sample.columns.tolist()):
            self._columns.setdefault(column, []).append(feature)

    def examples(self, count: int, truth: float, real: float = _REAL) -> Augmented:
        """So many rows, of which a `real` share are the table's own, with this `true_share`."""
        own = int(real * count)
        sample, generator, total = self._sample, self._generator, len(self._order)
        ranks = np.resize(generator.permutation(total), count)
        near = generator.normal(ranks + 0.5, _NEAR * total).astype(np.intp) % (2 * total)
        there_and_back = np.concatenate([self._order, self._order[::-1]])
        rows, others = self._order[ranks], there_and_back[near]
        shares = _MOST_MIXED * generator.random(count, np.float32) ** 2
        shares[:own] = 0

        inputs = np.empty((count, len(sample.columns)), sample.features.dtype)
        targets = np.empty((count, sample.task.outputs), np.float32)
        step = max(_BLOCK // len(sample.columns), _FEWEST_BLOCK_ROWS)
        for block in (slice(start, start + step) for start in range(0, count, step)):
            features = self._mixed(rows[block], others[block], shares[block])
            inputs[block] = features
            targets[block] = sample.task.expected(self._teacher(features))
        targets[:own] -= truth * sample.task.excess(sample.targets[rows[:own]], targets[:own])
        if isinstance(sample.task, Classification):
            targets.clip(0, 1, out=targets)  # a mean of probabilities can round past 1
        return Augmented(inputs, targets, sample.weights[rows])

    def _mixed(self, rows: Rows, others: Rows, shares: Singles) -> Singles:
        table, gaps = self._sample.features.T, others - rows
        features = np.empty((len(table), len(rows)), table.dtype)
        for own in self._columns.values():
            sources = rows + gaps * (self._generator.random(len(rows), np.float32) < shares)
            for at in own:
                table[at].take(sources, out=features[at], mode="clip")
        return features.T
