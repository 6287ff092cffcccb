"""Finds the losses that may suit a Regressor's targets. The Select stage chooses among them."""

import numpy as np

from ...arrays import Floats, Mask
from ..data.labelled import Labelled
from ..options import Options
from ..tasks.losses import Gamma, Poisson, task_for_loss
from ..tasks.regression import Regression, behave_like_counts
from ..tasks.task import Task

_WIDE = 1.5  # the deviation of a target's logarithm from which it spans decades
_VERY_WIDE = 4  # and from which squared error would ignore all but its largest values
_ROOT = 4  # the root of a target that its logarithm is compared with


def regression_tasks(
    options: Options, named: Regression, data: Labelled, validation: Labelled | None
) -> list[Task]:
    """Return a task for each loss to try, in order of preference. `named` names the targets."""
    y = data.y
    if validation is not None:  # the loss must also take the lowest value that it is measured on
        y = np.vstack([y, validation.y.min(axis=0)])
    if options.loss != "auto":
        return [task_for_loss(options.loss, y, named.names, named.flat)]

    squared_error = task_for_loss("mse", y, named.names, named.flat)
    logged = spans_decades(y)
    if logged.any():
        relative_error = Gamma.scaled_to(y, named.names, named.flat, logged)
        if (np.log(y[:, logged]).std(axis=0) > _VERY_WIDE).any():
            return [relative_error]
        return [relative_error, squared_error]
    if options.solver == "adam" and _suit_poisson(y).all():
        return [task_for_loss(Poisson.name, y, named.names, named.flat), squared_error]
    return [squared_error]


def spans_decades(y: Floats) -> Mask:
    """Mark the targets that are best seen on a logarithmic scale."""
    logs = np.log(np.where((y > 0).all(axis=0), y, 1.0))
    logs -= logs.mean(axis=0)
    spread = logs.std(axis=0)
    # This is Box and Cox's test against a root, which a function that touches 0 fails.
    spread_of_roots = (_ROOT * np.exp(logs / _ROOT)).std(axis=0)
    return np.asarray((spread > _VERY_WIDE) | ((spread > _WIDE) & (spread < spread_of_roots)))


def _suit_poisson(y: Floats) -> Mask:
    """Mark the counts that start from 0 or 1, and the costs that vary by more than their mean."""
    whole = (y % 1 == 0).all(axis=0)
    counts = whole & (y.min(axis=0) <= 1) & (y.max(axis=0) > 1)  # 0 or 1 alone is a share
    costs = ~whole | (y.max(axis=0) > 1)
    with np.errstate(over="ignore"):
        costs &= y.std(axis=0) > y.mean(axis=0)
    return np.asarray(behave_like_counts(y) & (counts | costs))
