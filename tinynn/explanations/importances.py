"""Ranks columns by permutation importance: the error that shuffling one of them adds."""

from collections.abc import Callable, Mapping

import numpy as np

from ..arrays import Array, Floats, Rows
from ..estimators.evaluate.evaluation import Evaluation
from .sampling import random_sample

_FIRST_ROWS = 200  # for every column
_MOST_ROWS = 10_000  # for one column
_MOST_REPEATS = 20  # of a small table's rows
_FURTHER_WORK = 3 * 10**8  # after the first round, for all the columns together


def permutation_importances(
    predict: Callable[[Array], Array],
    cost: int,
    cells: Array,
    columns: Mapping[str, list[int]],
    evaluation: Evaluation,
    seed: int,
) -> dict[str, float]:
    """Return the squared error that shuffling each column adds, as a share of a constant's.

    For numbers that is the fall in R². For classes the error is that of the probabilities.
    The largest is first. `predict` turns rows of `cells` into outputs like those of the
    `evaluation`, at this `cost` for each. `columns` has the places of each column's cells, of which
    a window's channel has several.

    Each column is tried on a few rows, and then on more in proportion to how uncertain its figure
    is (Neyman allocation). Most columns of a wide table do little, and so cost little.
    """
    shuffle = _Shuffle(predict, cells, evaluation, np.random.default_rng(seed))
    first = {name: shuffle.added_errors(own, slice(_FIRST_ROWS)) for name, own in columns.items()}
    deviations = {name: errors.std() if len(errors) else 0.0 for name, errors in first.items()}
    rows_per_deviation = _FURTHER_WORK / cost / (sum(deviations.values()) or 1.0)
    importances = {}
    for name, own in columns.items():
        further = slice(_FIRST_ROWS, _FIRST_ROWS + int(deviations[name] * rows_per_deviation))
        errors = np.concatenate([first[name], shuffle.added_errors(own, further)])
        importances[name] = float(errors.mean()) if len(errors) else 0.0
    return dict(sorted(importances.items(), key=lambda item: item[1], reverse=True))


class _Shuffle:
    """Pairs a sample of the rows with donors, from which they take one column at a time."""

    def __init__(
        self,
        predict: Callable[[Array], Array],
        cells: Array,
        evaluation: Evaluation,
        generator: np.random.Generator,
    ) -> None:
        self._predict = predict
        self._evaluation = evaluation
        count = min(_MOST_ROWS, _MOST_REPEATS * len(cells))
        self._rows = random_sample(evaluation.weights, count, generator)
        self._donors = generator.permutation(count)
        # A row is quick to copy from one order, and a column to compare in the other.
        self._by_row = np.ascontiguousarray(cells[self._rows], np.float64)
        self._by_column = np.asfortranarray(self._by_row)
        task, weights = evaluation.task, evaluation.weights
        variances = task.mean_squares(evaluation.targets, evaluation.constant, weights)
        variances = np.where(variances > 0, variances, np.inf)  # no column matters to a constant
        self._factors = 1 / (variances * len(variances))
        self._errors = self._errors_of(self._rows, evaluation.outputs[self._rows])

    def added_errors(self, places: list[int], part: slice) -> Floats:
        """Return an estimate of a column's importance from each row in a part of the sample.

        Only rows whose cell changes are predicted, so that a rare flag is not overlooked.
        """
        own = self._by_column[:, places]
        donated = own[self._donors]
        is_same = (own == donated) | (np.isnan(own) & np.isnan(donated))
        changed = np.flatnonzero(~is_same.all(axis=1))
        chosen = changed[part]
        if not len(chosen):
            return np.zeros(0)
        shuffled = self._by_row[chosen]
        shuffled[:, places] = donated[chosen]
        errors = self._errors_of(self._rows[chosen], self._predict(shuffled))
        return np.asarray((errors - self._errors[chosen]) * len(changed) / len(own))

    def _errors_of(self, rows: Rows, outputs: Array) -> Floats:
        residuals = self._evaluation.task.residuals(self._evaluation.targets[rows], outputs)
        return np.asarray((residuals**2 * self._factors).sum(axis=1))
