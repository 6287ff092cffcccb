"""Recognises columns that only name their rows."""

import re

import numpy as np

from ..arrays import Array, Floats

_FEWEST_ROWS = 11
_ROW_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|idx)$|^(index|unnamed: 0|rownames|row([\W_].*)?|)$)|[a-z](Id|ID)$"
)
_ID_PREFIX = re.compile(r"(?i)^id[\W_]")
_COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(index|no\.?|nr|number|row|serial|key)$")
_RUNS_PER_CLASS = 3  # of a sorted table, which may be a few files joined


def names_the_row(name: str) -> bool:
    """Whether the name says beyond doubt that the column is an ID."""
    return bool(_ROW_NAME.search(name.strip()))


def like_an_id(name: str, values: Floats) -> bool:
    """Distinct whole numbers may well be measurements, so the name has to agree."""
    named = names_the_row(name) or _ID_PREFIX.search(name)
    if len(values) < _FEWEST_ROWS or not (named or (_COUNTER_NAME.search(name) and _dense(values))):
        return False
    return bool((values == np.rint(values)).all()) and len(np.unique(values)) == len(values)


def sorted_by_target(name: str, values: Array, targets: Array) -> bool:
    """Whether an ID was most likely given out after sorting the rows by their targets."""
    values, targets = values[~np.isnan(values)], targets[~np.isnan(values)]
    order = values.argsort()
    if not (names_the_row(name) or _dense(values) or (np.diff(order) > 0).all()):
        return False
    if targets.ndim == 1:
        changes = np.count_nonzero(np.diff(targets[order]))
        return bool(changes < _RUNS_PER_CLASS * (targets.max() + 1))
    slopes = np.diff(targets[order], axis=0) / np.diff(values[order])[:, None]
    # Sorted values rise by uneven steps, unlike a smooth function of a count.
    uneven = np.median(np.abs(np.diff(slopes, axis=0)), 0) >= np.median(np.abs(slopes), 0) / 3
    return bool((uneven & ((slopes >= 0).all(axis=0) | (slopes <= 0).all(axis=0))).any())


def _dense(values: Array) -> bool:
    return bool(np.ptp(values) < 2 * len(values))
