"""Estimates Shapley values of whole columns by sampling, against a table as the background.

A walk starts at a background row and takes on the explained row's cells one at a time, in a random
order. Each column is credited with the change in the prediction at its step, and its Shapley value
is its mean credit over all rows and orders. Two methods let few walks stand for all:

- Each walk is paired with one in the opposite order (antithetic sampling).
- Some trial rows take thousands of walks. The few are then weighted so that, for the trial rows,
  they give what the thousands gave (control variates).

Every row takes the same walks, so its values do not depend on which other rows are asked about.
"""

from collections.abc import Callable, Iterator

import numpy as np

from .._native import jobs
from ..arrays import Array, Floats, Rows
from ..training import blas
from .sampling import stratified_sample
from .view import ModelView

# A walk's cost grows with the square of the number of columns, so a wider table gets fewer.
_PAIRS_AT_TEN_COLUMNS = 360
_FEWEST_PAIRS = 32
_MOST_PAIRS = 512
_MOST_WORK_FOR_A_ROW = 6 * 10**7
_WORK_FOR_THE_TRIALS = 4 * 10**8
_POOL = 2048  # pairs of walks that a trial row takes
_TRIAL_ROWS = 12
_FEWEST_TRIAL_ROWS = 2
_RIDGE = 0.1  # keeps the weights from fitting the trial rows' quirks
_ROWS_AT_ONCE = 64  # on one thread
_CELLS_AT_ONCE = 2**17  # so that they stay in the cache
_OUTPUTS_AT_ONCE = 2**20


class Shapley:
    """Splits each prediction into `base`, the background's mean, and a part for each column."""

    def __init__(
        self,
        predict: Callable[[Array], Floats],
        cost: int,
        background: Floats,
        weights: Floats,
        seed: int,
        threads: int = 1,
    ) -> None:
        """`predict` turns (rows, columns) cells into (rows, outputs), at this `cost` a row."""
        self._threads = threads
        generator = np.random.default_rng(seed)
        outputs = predict(background)
        self._predict = predict
        self.base: Floats = np.average(outputs, axis=0, weights=weights)

        columns = background.shape[1]
        pairs, pool_size, trial_count = _sizes(columns, cost + outputs.shape[1])
        starts = background[stratified_sample(outputs, weights, pool_size, generator)]
        ranks = generator.permuted(np.tile(np.arange(columns), (pool_size, 1)), axis=1)
        trial_rows = background[stratified_sample(outputs, weights, trial_count, generator)]
        self._walks = _Walks(predict, starts[:pairs], ranks[:pairs])

        # (pairs, trial rows, columns, outputs): how far the few are from the mean of the pool.
        pool = _Walks(predict, starts, ranks)
        gaps = np.stack([each[:pairs] - each.mean(axis=0) for each in pool.credits(trial_rows)], 1)
        spreads = outputs.std(axis=0)
        self._weights = _balancing_weights(gaps / np.where(spreads > 0, spreads, 1.0))
        # What the weights leave of a gap that all the trial rows share, every row will share.
        self._bias = np.einsum("p,ptco->co", self._weights, gaps) / trial_count

    def values(self, cells: Floats) -> Floats:
        """Return (rows, columns, outputs) values. With `base`, a row's sum to its prediction."""
        if len(cells) <= _ROWS_AT_ONCE:
            return self._values_of_block(cells)
        blocks = np.split(cells, range(_ROWS_AT_ONCE, len(cells), _ROWS_AT_ONCE))
        return np.concatenate(jobs.map_all(self._values_of_block, blocks, threads=self._threads))

    def _values_of_block(self, cells: Floats) -> Floats:
        values = np.empty((*cells.shape, len(self.base)))
        for row, credits in enumerate(self._walks.credits(cells)):
            values[row] = np.einsum("p,pco->co", self._weights, credits) - self._bias
        # The pool's mean prediction is not quite the whole background's.
        rest = self._predict(cells) - self.base - values.sum(axis=1)
        sizes = np.abs(values)
        sizes += ~sizes.any(axis=1, keepdims=True)
        return np.asarray(values + sizes / sizes.sum(axis=1, keepdims=True) * rest[:, None])


def shapley_of(view: ModelView, background: Floats, weights: Floats, seed: int) -> Shapley:
    """Return the `Shapley` of a model. Its threads share the rows, as one is too little work."""
    predict = view.on_one_thread().predict
    return Shapley(predict, view.cost, background, weights, seed, view.threads)


def _sizes(columns: int, cost: int) -> tuple[int, int, int]:
    """Return how many pairs a row takes, how many a trial row takes, and the trial rows' count."""
    work = 2 * columns * cost  # of a pair
    pairs = _PAIRS_AT_TEN_COLUMNS * 10**3 // columns**3
    pairs = min(max(pairs, _FEWEST_PAIRS), _MOST_PAIRS)
    pairs = min(pairs, _MOST_WORK_FOR_A_ROW // work + 1)
    affordable = _WORK_FOR_THE_TRIALS // work
    trial_count = min(max(affordable // _POOL, _FEWEST_TRIAL_ROWS), _TRIAL_ROWS)
    return pairs, min(max(affordable // trial_count, pairs), _POOL), trial_count


@blas.limited()  # with more threads BLAS could round differently
def _balancing_weights(gaps: Floats) -> Floats:
    """Return weights for the pairs, near to even and with a sum of 1, that cancel their gaps."""
    count = len(gaps)
    gaps = gaps.reshape(count, -1)
    mean_gap = gaps.mean(axis=0)
    centred = gaps - mean_gap
    products = centred @ centred.T
    ridge = _RIDGE * products.trace() / count or 1.0
    corrections = np.linalg.solve(products + ridge * np.eye(count), centred @ mean_gap)
    return np.asarray(1 / count - corrections)


class _Walks:
    """Holds pairs of walks. `ranks` has the step at which each column changes, in a first walk."""

    def __init__(self, predict: Callable[[Array], Floats], starts: Floats, ranks: Rows) -> None:
        self._predict = predict
        self._columns = columns = starts.shape[1]
        starts = np.concatenate([starts, starts])
        ranks = np.concatenate([ranks, columns - 1 - ranks])
        self._at_start = predict(starts)
        # The steps of all the walks are numbered in one run. These are (columns, walks).
        self._starts = np.ascontiguousarray(starts.T)
        self._ranks = np.ascontiguousarray(ranks.T, np.int16)
        self._step_of_column = ranks + columns * np.arange(len(ranks))[:, None]

    def credits(self, cells: Floats) -> Iterator[Floats]:
        """Give each row's (pairs, columns, outputs) credits."""
        walks, outputs = self._at_start.shape
        rows_at_once = _OUTPUTS_AT_ONCE // (walks * self._columns * outputs) + 1
        for first in range(0, len(cells), rows_at_once):
            for after in self._after_each_step(cells[first : first + rows_at_once]):
                changes = np.empty_like(after)
                np.subtract(after[1:], after[:-1], out=changes[1:])
                changes[:: self._columns] = after[:: self._columns] - self._at_start
                by_column = changes.take(self._step_of_column, axis=0)
                yield (by_column[: walks // 2] + by_column[walks // 2 :]) / 2

    def _after_each_step(self, rows: Floats) -> Floats:
        """Return (rows, steps, outputs) predictions."""
        walks, outputs = self._at_start.shape
        steps = walks * self._columns
        predictions = np.empty((len(rows), steps, outputs))
        steps_at_once = max(_CELLS_AT_ONCE // self._columns, 256)
        for first in range(0, steps, steps_at_once):
            block = slice(first, min(first + steps_at_once, steps))
            walk, step = np.divmod(np.arange(block.start, block.stop), self._columns)
            is_changed = self._ranks.take(walk, axis=1) <= step.astype(np.int16)
            mixed = self._starts.take(walk, axis=1)
            for row, cells in enumerate(rows):
                np.copyto(mixed, cells[:, None], where=is_changed)
                predictions[row, block] = self._predict(mixed.T)
        return predictions
