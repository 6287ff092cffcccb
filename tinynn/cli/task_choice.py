"""Guesses, from a target's values, whether `train` is asked for classification or regression."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Rows
from ..tables.cells import Cells, Text

CLASSIFICATION = "classification"
REGRESSION = "regression"

_FEW_CLASSES = 10  # whole numbers with no more distinct values than this may be labels
_NUMBERED_CLASSES = 100  # and so may this many, if they run from 0 or 1 and are about as common
_FEWEST_COUNTS = 4  # distinct values, for them to look like counts


class TaskGuess(NamedTuple):
    """Holds a task, or None if the user has to be asked, and the reason for it."""

    task: str | None
    reason: str
    could_be_other: bool = False  # the report then names the flag for the other task


def guess_task(target: Cells) -> TaskGuess:
    """Guess the task for a target that has no blanks."""
    if isinstance(target, Text):
        return TaskGuess(CLASSIFICATION, "it is categorical" if target.declared else "it is text")
    if target.dtype.kind in "Mm":
        return TaskGuess(REGRESSION, "it holds times")
    values, rows = np.unique(target, return_counts=True)
    if len(values) <= 2:
        return TaskGuess(CLASSIFICATION, f"it has {len(values)} values")
    if (values != np.rint(values)).any():
        return TaskGuess(REGRESSION, "it has fractions")

    reason = f"it has {len(values):,} whole values"
    are_few = len(values) <= _FEW_CLASSES and len(target) >= 2 * len(values)
    if _are_numbered_classes(values, rows):
        return TaskGuess(CLASSIFICATION, reason, could_be_other=True)
    if not are_few:
        return TaskGuess(REGRESSION, reason, could_be_other=True)
    if len(values) >= _FEWEST_COUNTS and values[0] in (0, 1):
        span = f"{values[0]:.0f} to {values[-1]:.0f}"
        are_small = values[-1] < 3 * len(values)
        tails_off = are_small and _tails_off(rows)
        if values[0] == 0 and tails_off:
            return TaskGuess(REGRESSION, f"it looks like a count, from {span}", could_be_other=True)
        # Classes that are numbered by size tail off too, and codes for faults are mostly 0.
        mostly_first = 2 * rows[0] > len(target) or rows[0] > 3 * rows[1:].max()
        if tails_off or (values[0] == 0 and mostly_first):
            return TaskGuess(None, f"its values, {span}, could be counts or classes")
    return TaskGuess(CLASSIFICATION, reason, could_be_other=True)


def _are_numbered_classes(values: Array, rows: Rows) -> bool:
    """Return whether the values run from 0 or 1 without a gap, and are about equally common."""
    are_consecutive = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    are_even = rows.min() >= max(5, rows.max() / 1.5)
    return bool(are_consecutive and are_even and len(values) <= _NUMBERED_CLASSES)


def _tails_off(rows: Rows) -> bool:
    """Return whether the values get steadily rarer after an early peak, as counts do."""
    peak = int(rows.argmax())
    if 2 * peak >= len(rows):
        return False
    tail = rows[peak:]
    rises = np.diff(tail)
    chance = np.sqrt(tail[1:] + tail[:-1])  # the standard error of a difference of two counts
    return bool((rises <= 2 * chance).all() and 3 * tail[-1] <= tail[1])
