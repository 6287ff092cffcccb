"""Writes the section on whether the model's numbers can be taken at face value."""

from xml.etree.ElementTree import Element

import numpy as np

from ...arrays import Floats, Mask, Rows
from ...estimators.evaluate.evaluation import Evaluation
from ...reporting import counted
from ..values import rounded
from .axes import number_axis, percent_axis
from .charts import Chart, figure, side_by_side
from .context import Context
from .effects import MOST_TARGETS
from .markup import Content, aside, element, name, paragraph, percent, plain, section, table

_COVERAGES = (0.5, 0.8, 0.9, 0.95)
_MOST_DOTS = 2000
_MOST_WORK = 10**7  # for one coverage's intervals
_MOST_GROUPS = 10
_ROWS_IN_A_GROUP = 30  # on average, at the least
_Z = 1.96  # standard errors, for 95%
_SURELY = 3  # standard deviations
_HEIGHT = 270


def trust_section(context: Context, evaluation: Evaluation) -> Element:
    if context.labels:
        return section("Can its chances be taken at face value?", _calibration(context, evaluation))
    rows = _some_rows(evaluation, max(_MOST_WORK // context.view.cost, _MOST_DOTS))
    cells = context.analysis.cells[rows]
    intervals = {each: context.view.interval(cells, each) for each in _COVERAGES}
    parts = []
    for output, target in enumerate(context.view.targets[:MOST_TARGETS]):
        if len(context.view.targets) > 1:
            parts.append(element("h3", name(target)))
        ends = {key: (e[0][:, output], e[1][:, output]) for key, e in intervals.items() if e}
        coverage = _coverage(evaluation.targets[rows, output], evaluation.weights[rows], ends)
        parts.append(side_by_side(_scatter(evaluation, output, plain(target)), coverage))
    return section("How close do its predictions come?", *parts)


def _some_rows(evaluation: Evaluation, most: int) -> Rows:
    return np.sort(np.random.default_rng(0).permutation(np.flatnonzero(evaluation.weights))[:most])


def _scatter(evaluation: Evaluation, output: int, target: str) -> Element:
    rows = _some_rows(evaluation, _MOST_DOTS)
    remark = "Each dot is a row, and a perfect prediction lies on the dashed line."
    if len(rows) < np.count_nonzero(evaluation.weights):
        remark += f" {_MOST_DOTS:,} rows are drawn."
    actual, predicted = evaluation.targets[rows, output], evaluation.outputs[rows, output]
    both = np.concatenate([actual, predicted])
    axis = number_axis(both.min(), both.max(), float(np.median(actual)))
    description = f"Actual against predicted {target}"
    chart = Chart(axis, axis, description, ("Predicted", "Actual"), _HEIGHT)
    chart.dots(predicted, actual, "c0 faint" if len(rows) > 200 else "c0")
    chart.diagonal()
    return figure(None, chart.svg, aside(remark, " The axes are logarithmic." * axis.is_log))


def _coverage(actual: Floats, weights: Floats, ends: dict[float, tuple[Floats, Floats]]) -> Element:
    if not ends:
        return figure(None, paragraph("The model held out too few rows to give ranges."))
    rows: list[list[Content]] = []
    for coverage, (low, high) in ends.items():
        held = float(np.average((low <= actual) & (actual <= high), weights=weights))
        width = float(np.median(high - low))
        rows.append([percent(coverage), percent(held), rounded(width, width)])
    return figure(
        None,
        paragraph(
            "With each prediction the model can give a range, which is meant to hold the true "
            "value in a stated share of cases."
        ),
        table(["Meant to hold", "Held here", "Typical width"], rows, "nnn"),
        aside(
            f"These were checked on {counted(len(actual), 'row')}. Ranges that hold much less than "
            "they are meant to are too narrow for such rows."
        ),
    )


def _calibration(context: Context, evaluation: Evaluation) -> Element:
    chances, came_true = stated_chances(context, evaluation)
    rows = evaluation.weights > 0
    stated, observed, sizes = _groups(chances[rows], came_true[rows], evaluation.weights[rows])
    low, high = _wilson_interval(observed, sizes)
    axis = percent_axis(0, min(1.05 * max(stated.max(), high.max()), 1))
    titles = ("The chance that the model gave", "How often it came true")
    chart = Chart(axis, axis, "Stated chances against what came true", titles, _HEIGHT)
    chart.diagonal()
    chart.whiskers(stated, low, high, "c0")
    chart.dots(stated, observed, "c0")

    about: Content = "chance that it gave its likeliest class"
    if context.positive is not None:
        about = context.subject()
    words = figure(
        None,
        paragraph(
            "The rows were grouped by the ",
            about,
            ". Each dot sets a group's chance against how often that came true. If 30% means 3 in "
            "10, the dots lie on the dashed line.",
        ),
        paragraph(_verdict(stated, observed, sizes)),
        aside("The upright strokes show how far luck alone could move each dot."),
    )
    return side_by_side(figure(None, chart.svg), words)


def stated_chances(context: Context, evaluation: Evaluation) -> tuple[Floats, Mask]:
    """Return each row's chance of the positive class or else its likeliest, and if that is true."""
    outputs = context.analysis.outputs
    if context.positive is None:
        return outputs.max(axis=1), evaluation.targets == outputs.argmax(axis=1)
    return context.shown(outputs[:, 0]), evaluation.targets == context.positive


def _groups(chances: Floats, came_true: Mask, weights: Floats) -> tuple[Floats, ...]:
    """Return groups' mean chances, how often those came true, and their effective sizes.

    Groups have equal parts of a blend of the rows and of the range, since chances often crowd at
    one end. Equal chances stay together.
    """
    count = min(max(len(chances) // _ROWS_IN_A_GROUP, 1), _MOST_GROUPS)
    ranks = np.sort(chances).searchsorted(chances) / len(chances)
    spans = (chances - chances.min()) / (np.ptp(chances) or 1.0)
    _, groups = np.unique(((ranks + spans) / 2 * count).astype(int), return_inverse=True)
    groups = _without_small_groups(groups)
    totals = np.bincount(groups, weights)
    stated = np.bincount(groups, weights * chances) / totals
    observed = np.bincount(groups, weights * came_true) / totals
    return stated, observed, totals**2 / np.bincount(groups, weights**2)


def _without_small_groups(groups: Rows) -> Rows:
    """Join each group of too few rows to the one after it, or the last to the one before."""
    numbers, number, rows = [], 0, 0
    for size in np.bincount(groups).tolist():
        numbers.append(number)
        rows += size
        if rows >= _ROWS_IN_A_GROUP / 2:
            number, rows = number + 1, 0
    return np.asarray(np.minimum(numbers, max(number - 1, 0))[groups])


def _wilson_interval(shares: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    doubt = _Z**2 / sizes
    middle = (shares + doubt / 2) / (1 + doubt)
    reach = np.sqrt(doubt * shares * (1 - shares).clip(0) + doubt**2 / 4) / (1 + doubt)
    return middle - reach, middle + reach


def _verdict(stated: Floats, observed: Floats, sizes: Floats) -> str:
    """Say how far off the chances are, and whether by more than luck (Hosmer and Lemeshow)."""
    gap = np.average(np.abs(stated - observed), weights=sizes)
    variances = (stated * (1 - stated) + 1 / sizes) / sizes  # one stray row is never a proof
    statistic = (np.square(stated - observed) / variances).sum()
    verdict = "Luck alone could do that, so nothing here speaks against them."
    if statistic > len(sizes) + _SURELY * np.sqrt(2 * len(sizes)):
        verdict = "That is more than luck would give, so allow for such a gap."
    return f"On average the chances are off by {100 * gap:.1f} percentage points. {verdict}"
