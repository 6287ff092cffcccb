"""Tells whether a table may hold the rows that the model learned from. A model keeps no rows."""

import numpy as np

from ..arrays import Floats, Mask
from ..tables.columns import NumberColumn
from .analysis import Analysis

_CLEARLY = 3  # standard errors; the saved model is often a little better than those validated


def may_be_training_rows(analysis: Analysis) -> bool:
    """Return whether the table could hold all the training rows, or looks like some of them."""
    view, cells = analysis.view, analysis.cells
    numbers = [
        (column, own)
        for column, own in zip(view.columns, cells.T, strict=True)
        if isinstance(column, NumberColumn) and not np.isnan(own).all()
    ]
    has_extremes = all(
        _is_near(own, column.minimum).any() and _is_near(own, column.maximum).any()
        for column, own in numbers
    )
    if len(cells) == view.training_rows or (len(cells) > view.training_rows and has_extremes):
        return True
    for column, own in numbers:
        is_beyond = (own < column.minimum) | (own > column.maximum)
        if (is_beyond & ~_is_near(own, column.minimum) & ~_is_near(own, column.maximum)).any():
            return False
    return _scores_too_well(analysis)


def _is_near(own: Floats, value: float) -> Mask:
    """Mark the cells that are this value, but for a trip through float32 or a text file."""
    return np.isclose(own, value, rtol=1e-7, atol=0)


def _scores_too_well(analysis: Analysis) -> bool:
    """Return whether the score is clearly above that on the rows held out of training, if any."""
    view, evaluation = analysis.view, analysis.evaluation
    if evaluation is None:
        return False
    if view.validation_score is None:
        return True
    score, spread = evaluation.score(evaluation.outputs)
    noise = float(np.hypot(spread, view.validation_spread or 0.0))
    return score - view.validation_score > _CLEARLY * noise
