"""Writes the section on single rows, each with the reasons for its prediction."""

from xml.etree.ElementTree import Element

import numpy as np

from ...arrays import Floats, Rows
from ...estimators.evaluate.evaluation import Evaluation
from ...reporting import counted
from ..reasons import largest, toward_classes
from ..values import spell_cell
from .context import Context
from .markup import Content, aside, element, name, paragraph, plain, section, table

_ROWS = 10
_REASONS = 3


def worst_rows_section(context: Context, evaluation: Evaluation) -> Element:
    """List the rows that the model gets most wrong."""
    rows, outputs = _worst(context, evaluation)
    if context.labels:
        actual = [name(context.labels[place]) for place in evaluation.targets[rows]]
    else:
        values = zip(evaluation.targets[rows, outputs], outputs, strict=True)
        actual = [element("span", context.amount(*pair)) for pair in values]
    return section(
        "Where is it most wrong, and why?",
        paragraph(
            f"These are the worst rows{' of each class' * (context.positive is not None)}. Each "
            "may be bad luck, a case that the model does not understand, or a slip in the data."
        ),
        *_listing(context, rows, outputs, actual),
    )


def example_rows_section(context: Context) -> Element:
    """List rows from the highest prediction to the lowest, when there is no truth to compare."""
    shown = context.shown(context.analysis.outputs)
    many_classes = bool(context.labels) and context.positive is None
    order = np.argsort(-(shown.max(axis=1) if many_classes else shown[:, 0]), kind="stable")
    order = order[context.analysis.weights[order] > 0]
    rows = order[np.unique(np.linspace(0, len(order) - 1, _ROWS).astype(int))]
    outputs = shown[rows].argmax(axis=1) if many_classes else np.zeros(len(rows), np.intp)
    span = "surest answer to the least sure" if many_classes else "highest prediction to the lowest"
    return section(
        "Why does a row get its prediction?",
        paragraph(f"These examples run from the {span}."),
        *_listing(context, rows, outputs, None),
    )


def _worst(context: Context, evaluation: Evaluation) -> tuple[Rows, Rows]:
    """Return the worst rows, and for each the output to explain."""
    task, weights = evaluation.task, evaluation.weights
    squares = task.residuals(evaluation.targets, evaluation.outputs) ** 2
    if context.labels:
        errors, outputs = squares.sum(axis=1), context.analysis.outputs.argmax(axis=1)
    else:
        variances = task.mean_squares(evaluation.targets, evaluation.constant, weights)
        squares /= np.where(variances > 0, variances, 1.0)
        errors, outputs = squares.max(axis=1), squares.argmax(axis=1)
    order = np.argsort(-errors, kind="stable")
    rows = order[weights[order] > 0][:_ROWS]
    if context.positive is not None:  # the rarer class's misses would crowd out all false alarms
        is_positive = evaluation.targets[order] == context.positive
        sides = (order[(weights[order] > 0) & side] for side in (is_positive, ~is_positive))
        rows = np.concatenate([side[: _ROWS // 2] for side in sides])
    return rows, outputs[rows]


def _listing(
    context: Context, rows: Rows, outputs: Rows, actual: list[Element] | None
) -> list[Element]:
    analysis, view = context.analysis, context.view
    contributions = analysis.shapley.values(analysis.cells[rows])
    if context.positive is None:
        contributions = contributions[np.arange(len(rows)), :, outputs]
    else:
        contributions = toward_classes(contributions, np.full(len(rows), context.positive))
    predicted, base = context.shown(analysis.outputs[rows]), context.shown(analysis.base)

    lines = []
    for at, (row, output) in enumerate(zip(rows.tolist(), outputs.tolist(), strict=True)):
        prediction: list[Content] = [context.amount(predicted[at, output], output)]
        if view.outputs > 1:
            subject = context.labels[output] if context.labels else view.targets[output]
            start = f"from {context.amount(base[output], output)}"
            prediction = [name(subject), " ", *prediction, element("div", start, class_="muted")]
        lines.append(
            [
                element("bdi", plain(context.source.row_label(row))),
                *(actual[at : at + 1] if actual else ()),
                element("div", *prediction),
                _reasons(context, analysis.cells[row], contributions[at], output),
            ]
        )
    heading: Content = "Predicted"
    if context.positive is not None:
        heading = element("span", "Chance of ", name(context.labels[context.positive]))
    headings = [context.source.row_heading, heading, "Main reasons"]
    if actual:
        headings.insert(1, "Actual")
    side = "t" if context.labels else "n"
    layout = f"t{side if actual else ''}{'n' if view.outputs == 1 else 't'}r"
    start = f", {context.amount(base[0])}," if view.outputs == 1 else ""
    return [
        aside(
            f"Every prediction starts from the average of all rows{start} and each column moves it "
            f"up or down{' by so many percentage points' * bool(context.labels)}. The moves add up "
            "to the prediction (they are Shapley values)."
        ),
        table(headings, lines, layout),
    ]


def _reasons(context: Context, cells: Floats, contributions: Floats, output: int) -> Element:
    """List a row's largest contributions, and then the sum of the others."""
    count = _REASONS + (len(contributions) == _REASONS + 1)  # a last column can go by its name
    [places], [values] = largest(contributions[None], count)
    items = []
    for place, value in zip(places.tolist(), values.tolist(), strict=True):
        column = context.view.columns[place]
        cell = element("bdi", plain(spell_cell(column, float(cells[place]))))
        amount = element("b", context.change(value, output), class_="up" if value > 0 else "down")
        items += [amount, element("span", name(column.name), " is ", cell)]
    if len(contributions) > count:
        others = counted(len(contributions) - _REASONS, "other column")
        rest = context.change(contributions.sum() - values.sum(), output)
        items += [element("b", rest, class_="muted"), element("span", others, class_="muted")]
    return element("div", *items, class_="reasons")
