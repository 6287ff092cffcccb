"""Writes the warnings at the top of the page: the reasons not to take it at its word."""

from xml.etree.ElementTree import Element

import numpy as np

from ...estimators.evaluate.leaks import Leak, Suspect, find_leaks, sample_for_leaks
from ..training_rows import may_be_training_rows
from .context import Context
from .markup import element, name, names, notice, percent

_PLAINLY_BETTER = 0.5  # R²
_MANY_OUTSIDE = 0.05  # of the rows


def notices(context: Context) -> list[Element]:
    found = [*_leaks(context), _no_better(context), _training_rows(context), _outside(context)]
    return [each for each in found if each is not None]


def _training_rows(context: Context) -> Element | None:
    if not may_be_training_rows(context.analysis):
        return None
    return notice(
        "These may be the training rows.",
        "A model does better on rows that it has learned from than on new ones, so the scores, "
        "the mistakes and the importances here may flatter it. For a fair picture, make this "
        "page from rows that it has not seen.",
    )


def _no_better(context: Context) -> Element | None:
    evaluation = context.evaluation
    if evaluation is None:
        return None
    # One huge target can make even a perfect model's gain look like luck.
    if not context.labels and evaluation.score(evaluation.outputs)[0] > _PLAINLY_BETTER:
        return None
    if evaluation.beats_constant():
        return None
    return notice(
        "The model is not clearly better than a fixed guess on these rows.",
        "What follows describes the model, and may say little about the world.",
    )


def _leaks(context: Context) -> list[Element]:
    evaluation, view = context.evaluation, context.view
    if evaluation is None or view.is_surrogate:
        return []
    cells = context.analysis.cells
    rows = sample_for_leaks(np.flatnonzero(evaluation.weights), evaluation.targets)
    rows = rows[np.sort(np.unique(cells[rows], axis=0, return_index=True)[1])]  # without copies
    suspects = [
        Suspect(column.name, column.kind, own)
        for column, own in zip(view.columns, cells[rows].T, strict=True)
    ]
    return [_leak(leak) for leak in find_leaks(suspects, evaluation.targets[rows], view.targets)]


def _leak(leak: Leak) -> Element:
    column = name(leak.column)
    return notice(
        "A possible leak.",
        element("span", "Whether ", column, " is blank") if leak.by_blanks else column,
        " gives ",
        name(leak.target),
        " almost alone. If that is only known afterwards, the model will fail in real use.",
    )


def _outside(context: Context) -> Element | None:
    by_column = context.view.outside_range(context.analysis.cells)
    # Later dates are what a forecast is for.
    dates = {column.name for column in context.view.columns if column.kind == "date"}
    by_column = {key: rows for key, rows in by_column.items() if rows.any() and key not in dates}
    share = np.logical_or.reduce(list(by_column.values())).mean() if by_column else 0.0
    if share < _MANY_OUTSIDE:
        return None
    return notice(
        f"{percent(share)} of the rows have a value unlike any in training,",
        "in ",
        names(sorted(by_column, key=lambda key: -by_column[key].sum()), most=3),
        ". The model has less to go on for those.",
    )
