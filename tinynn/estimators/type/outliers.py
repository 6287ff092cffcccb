"""Sets aside the rare targets that cannot be real: typos, and codes such as -999."""

import numpy as np

from ...arrays import Floats, Mask
from ...tables.names import listed
from ...tables.values.amounts import sentinel_in
from ..data.labelled import Labelled
from ..data.typed import SetAside
from ..options import Options
from .columns import read_columns
from .losses import spans_decades

_GAP = 20  # a typo lies this many times as far from the median as any other value
_MOST_TYPOS = 3  # more such rows are a real tail, as large claims are
_ROWS_FOR_EACH_TYPO = 500


def set_outliers_aside(options: Options, data: Labelled) -> tuple[Labelled, SetAside | None]:
    """Return the rows to learn from, and any that were set aside."""
    data = data.without_weightless_rows()
    codes = np.zeros(data.y.shape, bool)
    typos = np.zeros(data.y.shape, bool)
    for target, values in enumerate(data.y.T):
        ordinary = values[~_far_out(values)]
        code = sentinel_in(values, rare=True) or sentinel_in(ordinary, rare=True)
        codes[:, target] = values == code
        typos[values != code, target] = _far_out(values[values != code])
    too_few_to_tell = len(data.y) < options.fewest_rows_to_validate
    odd = np.asarray(typos.any(axis=1))
    if odd.any() and (too_few_to_tell or _a_column_explains(options, data, odd)):
        typos[:] = False
    aside = (codes | typos).any(axis=1)
    if not aside.any() or aside.all():
        return data, None

    which = f"{'rows' if aside.sum() > 1 else 'row'} {listed(data.numbers[aside].tolist())}"
    if codes.any():
        value = f"{data.y[codes][0]:.15g}"
        finding = f"where y is {value}, which looks like a code for a blank"
        advice = f"If it is, drop those rows, or read the file with --blanks={value}."
    else:
        finding = f"where y is far beyond all its other values ({data.y[typos][0]:.15g})"
        advice = "Check for a typo. If it is real, the predictions make no allowance for it."
    kept = np.flatnonzero(~aside)
    places = np.minimum(kept.searchsorted(np.flatnonzero(aside)), len(kept) - 1)
    odd_rows = data.take(np.flatnonzero(aside))
    sentence = f"Trained without {which}, {finding}."
    return data.take(kept), SetAside(odd_rows, places, sentence, advice)


def _far_out(values: Floats) -> Mask:
    """Mark the very few values beyond a wide gap. A long tail has no such gap in it."""
    most = min(max(len(values) // _ROWS_FOR_EACH_TYPO, 1), _MOST_TYPOS, len(values) - 1)
    if most < 1:
        return np.zeros(len(values), bool)
    ordered = np.sort(values)
    gap = _GAP
    if spans_decades(ordered[:-most, None]).all():  # its values are far apart in any case
        with np.errstate(over="ignore"):
            gap = np.exp(2 * np.log(ordered[:-most]).std())
    distances = np.abs(values - ordered[len(values) // 2])
    farthest = np.sort(distances)[-most - 1 :]
    gaps = (farthest[:-1] > 0) & (farthest[1:] / gap > farthest[:-1])
    return np.asarray((distances > farthest[gaps.argmax()]) & gaps.any())


def _a_column_explains(options: Options, data: Labelled, odd: Mask) -> bool:
    """Return whether some column sets the same rows apart, so that they are the thing to learn."""
    for column in read_columns(options, data)[0].values():
        own, others = column.numbers[odd], column.numbers[~odd]
        if column.kind == "category":
            one_category = len(own) > 1 and (own == own[0]).all()
            if one_category and own[0] not in others:
                return True
        else:
            low, high = np.fmin.reduce(others), np.fmax.reduce(others)
            if (np.maximum(own - high, low - own) > high - low).all():
                return True
    return False
