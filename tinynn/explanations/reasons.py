"""Picks out the contributions that did most for a row's prediction."""

import numpy as np

from ..arrays import Floats, Rows


def largest(contributions: Floats, count: int) -> tuple[Rows, Floats]:
    """Return the places and the values of each row's largest of (rows, columns) contributions."""
    places = np.argsort(-np.abs(contributions), axis=1, kind="stable")[:, :count]
    return places, np.take_along_axis(contributions, places, axis=1)


def toward_classes(contributions: Floats, classes: Rows) -> Floats:
    """Return (rows, columns) contributions to the probability of one class for each row.

    They are given as (rows, columns, outputs), where two classes have only the second's.
    """
    if contributions.shape[2] == 1:
        return np.where(classes[:, None] == 1, contributions[:, :, 0], 0 - contributions[:, :, 0])
    return contributions[np.arange(len(classes)), :, classes]
