"""Tells whether a column gives a table's rows their order."""

import numpy as np

from ..arrays import Array

_STEPS_FOR_EACH_RESTART = 4  # at the least, in a column that is in order


def in_order(values: Array) -> bool:
    """Return whether the values mostly rise or mostly fall, as in one log after another."""
    rises = np.count_nonzero(values[1:] > values[:-1])
    falls = np.count_nonzero(values[1:] < values[:-1])
    return bool(max(rises, falls) > _STEPS_FOR_EACH_RESTART * min(rises, falls))
