"""Writes the section on which columns matter."""

from xml.etree.ElementTree import Element

from ...reporting import counted
from .context import Context
from .markup import Content, aside, bar, element, name, names, paragraph, percent, section, table

_MOST_LISTED = 15
_NEGLIGIBLE = 0.002  # of the largest importance


def important_columns(context: Context) -> list[str]:
    """Return the columns that matter enough to speak of, the most important first."""
    importances = context.analysis.importances
    least = _NEGLIGIBLE * max(importances.values())
    return [column for column, importance in importances.items() if importance > max(least, 0)]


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
        aside(
            _the_rest(list(importances.values())[_MOST_LISTED:]),
            "Columns that say much the same share the credit, and a figure near or below 0% "
            "means that the column is no help.",
            *_left_out(context),
        ),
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
