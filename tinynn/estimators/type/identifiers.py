"""Recognises whole numbers that only name their rows."""

import numpy as np

from ...arrays import Array, Floats
from ...tables.name_hints import COUNTER, ID, name_hint

FEW_VALUES = 10  # so few different values may well be all different by chance
_RUNS_OF_EACH_CLASS = 3  # in a sorted table, which may be a few files joined


def looks_like_an_id(name: str, values: Floats) -> bool:
    """Return whether these filled cells are whole, all different, and called an ID or a counter.

    The values alone could as well be measurements, so the name breaks the tie.
    """
    hint = name_hint(name)
    consecutive = np.ptp(values) < 2 * len(values)
    if len(values) <= FEW_VALUES or not (hint == ID or (hint == COUNTER and consecutive)):
        return False
    return bool((values == np.rint(values)).all()) and len(np.unique(values)) == len(values)


def follows_the_target(ids: Array, y: Array) -> bool:
    """Return whether the IDs were given out after the rows had been sorted by their targets."""
    filled = ~np.isnan(ids)
    order = ids[filled].argsort()
    ids, y = ids[filled][order], y[filled][order]
    has_classes = y.ndim == 1
    if has_classes:
        changes = np.count_nonzero(np.diff(y))
        return bool(changes < _RUNS_OF_EACH_CLASS * (y.max() + 1))
    slopes = np.diff(y, axis=0) / np.diff(ids)[:, None]
    monotonic = (slopes >= 0).all(axis=0) | (slopes <= 0).all(axis=0)
    # Sorted values rise by uneven steps, unlike a smooth function of a count.
    roughness = np.median(np.abs(np.diff(slopes, axis=0)), axis=0)
    uneven = 2 * roughness >= np.median(np.abs(slopes), axis=0)
    return bool((monotonic & uneven).any())
