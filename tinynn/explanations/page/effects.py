"""Writes the section on how each important column moves the prediction."""

import calendar
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ...arrays import Floats, Rows
from ...tables.columns import CategoryColumn, NumberColumn
from ...tables.operations import DAY
from ...tables.values.reading import DURATION
from ..effects import Effect
from ..values import spell_cell
from .axes import Axis, clock_axis, date_axis, named_axis, number_axis, percent_axis
from .charts import Chart, figure, legend, side_by_side, swatch
from .columns import exaggerated_columns, important_columns
from .context import Context
from .markup import (
    Content,
    aside,
    bar,
    element,
    name,
    paragraph,
    percent,
    plain,
    section,
    table,
)  # fmt: skip

MOST_TARGETS = 4
_MOST_COLUMNS = 8
_MOST_CLASSES = 4  # in one figure
_COLOURS = 8
_MOST_CATEGORIES = 12
_FEWEST_TURNS = 2  # of a cycle; with fewer, the curve over the dates shows it as well
_DIGITS = 4  # of a column's value
_MANY_DAYS = 10 * DAY  # over which the time of day is not worth naming
_FEW_POINTS = 24  # are marked with dots
_CYCLES = {
    "day": ("time of day", [f"{hour}:00" for hour in range(24)], 6),
    "week": ("weekday", list(calendar.day_abbr), 1),
    "year": ("time of year", list(calendar.month_abbr)[1:], 1),
}


class _Panel(NamedTuple):
    place: int  # of the column
    cycle: str | None
    effect: Effect  # its means are as the page shows them


def effect_section(context: Context) -> Element | None:
    panels = list(_panels(context))
    if not panels:
        return None
    many_classes = bool(context.labels) and context.view.outputs > 1
    shows: Content = element("span", "the average ", context.subject())
    if many_classes:
        shows = "the average chance of the classes that a column moves most"
    elif context.view.outputs > 1:
        shows = "the average prediction"
    parts = [
        paragraph(
            "Each figure shows ",
            shows,
            ", if every row had that value in the column and all else stayed as it is. Grey bars "
            "show where the rows lie: trust a curve less where there are few.",
            "" if many_classes else " The dashed line is the overall average.",
        ),
        aside(
            "This is how the model responds, and not proof of a cause. Where columns go together, "
            "changing only one of them makes rows that are unlike real ones."
        ),
    ]
    if many_classes:
        parts.append(_figures(context, panels, None))
    else:
        for output in range(min(context.view.outputs, MOST_TARGETS)):
            if context.view.outputs > 1:
                parts.append(element("h3", name(context.view.targets[output])))
            parts.append(_figures(context, panels, output))
    return section("How does each one matter?", *parts, is_long=True)


def _panels(context: Context) -> Iterator[_Panel]:
    effects = context.analysis.effects
    for column in important_columns(context)[:_MOST_COLUMNS]:
        place = context.view.place_of(column)
        for cycle in [None, *effects.cycles_of(place, least_turns=_FEWEST_TURNS)]:
            effect = effects.of_cycle(place, cycle) if cycle else effects.of_column(place)
            yield _Panel(place, cycle, effect._replace(means=context.shown(effect.means)))


def _figures(context: Context, panels: list[_Panel], output: int | None) -> Element:
    """Draw the effects on one output or, with None, on the classes that each moves most."""
    exaggerated = exaggerated_columns(context)

    def group(panel: _Panel) -> tuple[bool, bool]:
        return _is_listed(context, panel), context.view.names[panel.place] in exaggerated

    figures = []
    for panel in panels:
        outputs = _most_moved(panel.effect) if output is None else np.array([output])
        scale = _scale(context, [each for each in panels if group(each) == group(panel)], output)
        parts = (_bars if _is_listed(context, panel) else _curves)(context, panel, outputs, scale)
        if context.view.names[panel.place] in exaggerated:
            parts.append(aside("Its size is exaggerated: see the note above."))
        figures.append(figure(_title(context.view.columns[panel.place], panel.cycle), *parts))
    return side_by_side(*figures)


def _is_listed(context: Context, panel: _Panel) -> bool:
    """Return whether an effect is of categories, or of too few values for a curve."""
    is_category = isinstance(context.view.columns[panel.place], CategoryColumn)
    return is_category or int(np.count_nonzero(~np.isnan(panel.effect.values))) < 3


def _scale(context: Context, panels: list[_Panel], output: int | None) -> Axis:
    """Return one axis for all these effects, so that a weak one looks weak."""
    outputs = slice(None) if output is None else slice(output, output + 1)
    base = context.shown(context.analysis.base)[outputs]
    means = np.concatenate([base, *(panel.effect.means[:, outputs].ravel() for panel in panels)])
    low, high = means.min() - np.ptp(means) / 20, means.max() + np.ptp(means) / 20
    return percent_axis(max(low, 0), min(high, 1)) if context.labels else number_axis(low, high)


def _most_moved(effect: Effect) -> Rows:
    middles = effect.shares @ effect.means
    movements = effect.shares @ np.abs(effect.means - middles)
    return np.sort(np.argsort(-movements, kind="stable")[:_MOST_CLASSES])


def _title(column: NumberColumn | CategoryColumn, cycle: str | None) -> Element:
    unit = column.reading.unit if column.kind == "number" else ""
    detail = f", by {_CYCLES[cycle][0]}" if cycle else f" ({plain(unit)})" if unit else ""
    return element("span", name(column.name), detail)


def _colours(context: Context, drawn: Rows) -> list[str]:
    """Give a class the same colour in every figure, unless there are too many for that."""
    if len(drawn) == 1:
        return ["c0"]
    numbers = drawn if context.view.outputs <= _COLOURS else range(len(drawn))
    return [f"c{number}" for number in numbers]


def _spelled(context: Context, panel: _Panel, value: float) -> str:
    if panel.cycle:
        return _CYCLES[panel.cycle][1][int(value)]
    return plain(spell_cell(context.view.columns[panel.place], value, _DIGITS))


def _bars(context: Context, panel: _Panel, drawn: Rows, scale: Axis) -> list[Element]:
    """List categories, or a number's two values, with a bar for each output."""
    values, means, shares = panel.effect
    order = np.arange(len(values))
    notes = []
    if isinstance(context.view.columns[panel.place], CategoryColumn):
        order = np.argsort(-means[:, drawn[0]], kind="stable")
    if len(order) > _MOST_CATEGORIES:
        half, which = _MOST_CATEGORIES // 2, "commonest"
        if len(drawn) == 1:
            order, which = np.concatenate([order[:half], order[-half:]]), "highest and lowest"
        else:
            order = np.argsort(-shares, kind="stable")[:_MOST_CATEGORIES]
        notes.append(aside(f"These are the {which} of {len(values):,} categories."))

    colours = _colours(context, drawn)
    base = context.shown(context.analysis.base)
    rows = []
    for at in order.tolist():
        cells: list[Content] = [element("bdi", _spelled(context, panel, values[at]))]
        for output, colour in zip(drawn.tolist(), colours, strict=True):
            mean = means[at, output]
            amount = context.amount(mean, output)
            if len(drawn) == 1:
                side = "up" if mean >= base[output] else "down"
                cells += [bar(base[output], mean, scale.low, scale.high, side), amount]
            else:
                cells.append(element("div", amount, bar(0, mean, 0, scale.high, colour)))
        rows.append([*cells, element("span", percent(shares[at]), class_="muted")])
    if len(drawn) == 1:
        average = f"Against {context.amount(base[drawn[0]], drawn[0])} overall"
        listing = table(["", average, "", "Rows"], rows, "tbnn")
        return [listing, *notes]
    listing = table(["", *map(swatch, colours), "Rows"], rows, f"t{'c' * len(drawn)}n")
    return [listing, _legend(context, drawn), *notes]


def _legend(context: Context, drawn: Rows) -> Element:
    labels = [name(context.labels[output]) for output in drawn]
    return legend(list(zip(labels, _colours(context, drawn), strict=True)))


def _curves(context: Context, panel: _Panel, drawn: Rows, scale: Axis) -> list[Element]:
    values, means, shares = panel.effect
    filled = ~np.isnan(values)
    xs, column = values[filled], context.view.columns[panel.place]
    own = context.analysis.cells[:, panel.place]
    across = _axis_for(column, panel.cycle, xs, own)
    chart = Chart(across, scale, f"The effect of {plain(column.name)}", has_strip=True)
    if panel.cycle:
        chart.strip(xs, shares)
    else:
        chart.strip(own, context.analysis.weights)
    if len(drawn) == 1:
        chart.level(context.shown(context.analysis.base)[drawn[0]])
    colours = _colours(context, drawn)
    for output, colour in zip(drawn.tolist(), colours, strict=True):
        chart.line(xs, means[filled, output], colour)
        if len(xs) <= _FEW_POINTS:
            chart.dots(xs, means[filled, output], colour)

    parts, remarks = [chart.svg], []
    if len(drawn) == 1:
        remarks.append(_extremes(context, panel, int(drawn[0])))
    else:
        parts.append(_legend(context, drawn))
    if not filled.all():
        amounts = ", ".join(context.amount(means[-1, output], output) for output in drawn)
        remarks.append(f"If blank, as in {percent(shares[-1])} of the rows: {amounts}.")
    if across.is_log:
        remarks.append("The axis is logarithmic.")
    return [*parts, aside(" ".join(remarks))] if remarks else parts


def _axis_for(
    column: NumberColumn | CategoryColumn, cycle: str | None, xs: Floats, own: Floats
) -> Axis:
    if cycle:
        return named_axis(*_CYCLES[cycle][1:])
    if column.kind == "date":
        return date_axis(xs[0], xs[-1])
    if column.kind == "time" or column.reading.unit == DURATION:
        return clock_axis(xs[0], xs[-1], has_seconds=column.kind != "time")
    axis = number_axis(xs[0], xs[-1], float(np.nanmedian(own)))
    if (xs % 1).any() or axis.is_log:
        return axis
    whole = [(value, label.partition(".")[0]) for value, label in axis.ticks if value % 1 == 0]
    return axis._replace(ticks=whole) if len(whole) < len(axis.ticks) else axis


def _extremes(context: Context, panel: _Panel, output: int) -> str:
    filled = ~np.isnan(panel.effect.values)
    values, means = panel.effect.values[filled], panel.effect.means[filled, output]
    if context.view.columns[panel.place].kind == "date" and np.ptp(values) > _MANY_DAYS:
        values = values // DAY * DAY
    lowest, highest = (
        f"at {_spelled(context, panel, values[at])} ({context.amount(means[at], output)})"
        for at in (means.argmin(), means.argmax())
    )
    return f"Lowest {lowest}, highest {highest}."
