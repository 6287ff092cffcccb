"""Writes the section on which columns matter."""

from xml.etree.ElementTree import Element

import numpy as np

from ...reporting import counted
from .context import Context
from .markup import (
    Content,
    aside,
    bar,
    element,
    name,
    names,
    notice,
    paragraph,
    percent,
    section,
    table,
)

_MOST_LISTED = 15
_NEGLIGIBLE = 0.002  # of the largest importance, or of 1 if that is larger
# Shuffling a column that is independent of the others costs at most twice what the model explains.
_EXAGGERATED = 3.0
_LEAST_EXPLAINED = 0.25  # below this, sampling alone could pass that bound


def important_columns(context: Context) -> list[str]:
    """Return the columns that matter enough to speak of, the most important first."""
    importances = context.analysis.importances
    least = _NEGLIGIBLE * min(max(importances.values()), 1)
    # Beside the differences between a panel's series, the change over time can look slight.
    dates = {column.name for column in context.view.columns if column.kind == "date"}
    return [
        column
        for column, importance in importances.items()
        if importance > (0 if column in dates else max(least, 0))
    ]


def exaggerated_columns(context: Context) -> list[str]:
    """Return the columns whose importance can only come from rows unlike any real one."""
    if context.labels:  # a probability cannot run wild
        return []
    explained, evaluation = 1.0, context.evaluation
    if evaluation is not None:
        variances = evaluation.targets.var(axis=0)
        shares = evaluation.outputs.var(axis=0) / np.where(variances > 0, variances, np.inf)
        explained = max(shares.mean(), evaluation.score(evaluation.outputs)[0], _LEAST_EXPLAINED)
    importances = context.analysis.importances
    return [column for column in importances if importances[column] > _EXAGGERATED * explained]


def columns_in_short(context: Context) -> Element:
    importances = context.analysis.importances
    columns = important_columns(context)
    if not columns:
        return element("li", "No column helps it on these rows.")
    leading = [each for each in columns[:3] if importances[each] >= importances[columns[0]] / 30]
    return element("li", "It relies most on ", names(leading), ".")


def importance_section(context: Context) -> Element:
    importances = context.analysis.importances
    listed = list(importances.items())[:_MOST_LISTED]
    largest = max(listed[0][1], 0.0)
    rows: list[list[Content]] = [
        [name(column), bar(0, max(importance, 0), 0, largest), percent(importance)]
        for column, importance in listed
    ]
    meaning = "the error that this adds, where 100% is the whole error of a fixed guess."
    if context.evaluation is None:
        meaning = "how far this moves the predictions, where 100% is as far as they vary by row."
    return section(
        "What matters?",
        paragraph(f"Each column in turn was shuffled among the rows. Its bar is {meaning}"),
        table([], rows, "tbn"),
        _caution(exaggerated_columns(context)),
        aside(
            _the_rest(list(importances.values())[_MOST_LISTED:]),
            "Columns that say much the same share the credit, and a figure near or below 0% "
            "means that the column is no help.",
            *_left_out(context),
        ),
    )


def _caution(columns: list[str]) -> Element | None:
    if not columns:
        return None
    return notice(
        "Some figures are exaggerated.",
        "Changing just ",
        names(columns, joined_by="or"),
        " makes rows unlike any real one, such as a hot day in winter, and the model's answers for "
        "those run wild. That also inflates the curves and the reasons below: trust their "
        "direction more than their size.",
    )


def _the_rest(importances: list[float]) -> str:
    if not importances:
        return ""
    return (
        f"Not shown: {counted(len(importances), 'column')} at {percent(importances[0])} or less. "
    )


def _left_out(context: Context) -> list[Content]:
    left_out = list(context.view.left_out)
    return [" The model does not read ", names(left_out), "."] if left_out else []
