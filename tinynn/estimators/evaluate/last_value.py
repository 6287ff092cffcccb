"""The baseline of a panel: each series stays at its last value."""

import numpy as np

from ...arrays import Array, Floats, Rows
from ..data.problem import Problem


def last_values(problem: Problem, learning: Rows, scored: Rows) -> Floats:
    """Return the outputs that repeat, for each scored row, its series' last learning row.

    A series that has none gets the constant.
    """
    assert problem.split.time is not None
    task = problem.task
    in_order = learning[np.argsort(problem.split.time.times[learning], kind="stable")]
    earlier, later = np.split(problem.series(np.concatenate([in_order, scored])), [len(learning)])
    lasts = np.full(max(earlier.max(), later.max()) + 1, -1)
    np.maximum.at(lasts, earlier, np.arange(len(earlier)))
    repeated: Array = task.exact_outputs(problem.targets[in_order[lasts[later]]])
    constant = task.constant(problem.targets[learning], problem.weights[learning])
    return np.where(lasts[later, None] < 0, constant, repeated)
