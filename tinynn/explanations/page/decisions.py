"""Writes the sections on acting on a classifier: the threshold, or each of many classes."""

import shlex
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ...arrays import Floats
from ...estimators.evaluate.evaluation import Evaluation
from .axes import percent_axis
from .charts import Chart, figure, legend, side_by_side
from .context import Context
from .markup import Content, aside, element, name, paragraph, percent, plain, section, table
from .trust import stated_chances

_FEWEST_FLAGGED = 10  # rows; the precision of fewer is mostly luck
_CURVE_POINTS = 200
_MOST_CLASSES = 15


class _Cuts(NamedTuple):
    """Holds what follows from flagging the rows whose chance is a threshold or more."""

    thresholds: Floats
    rows: Floats  # that are flagged
    flagged: Floats  # their share of the weight
    precision: Floats
    recall: Floats


def _cuts(context: Context, evaluation: Evaluation, thresholds: Floats) -> _Cuts:
    chances, is_positive = stated_chances(context, evaluation)
    order = np.argsort(-chances, kind="stable")
    counts = np.searchsorted(-chances[order], -thresholds, side="right")
    weights = evaluation.weights[order]
    rows, flagged, found = (
        np.append(0, np.cumsum(each))[counts]
        for each in (weights > 0, weights, weights * is_positive[order])
    )
    precision = found / np.where(flagged > 0, flagged, 1)
    recall = found / (weights @ is_positive[order])
    return _Cuts(thresholds, rows, flagged / weights.sum(), precision, recall)


def has_threshold(context: Context, evaluation: Evaluation) -> bool:
    """Return whether there are two classes, and some rows of the positive one."""
    if context.positive is None:
        return False
    return bool(evaluation.weights[evaluation.targets == context.positive].any())


def _balanced_threshold(context: Context, evaluation: Evaluation) -> float:
    """Return the round threshold with the best F1, the harmonic mean of precision and recall."""
    cuts = _cuts(context, evaluation, np.append(np.arange(1, 10) / 1000, np.arange(1, 100) / 100))
    f1 = cuts.precision * cuts.recall / np.maximum(cuts.precision + cuts.recall, 1e-30)
    best = cuts.thresholds[f1 == f1.max()]
    return float(best[np.abs(best - 1 / 2).argmin()])


def threshold_in_short(context: Context, evaluation: Evaluation) -> Element:
    threshold = _balanced_threshold(context, evaluation)
    cuts = _cuts(context, evaluation, np.array([1 / 2, threshold]))
    words = [
        f"finds {percent(recall)} of them, and {percent(precision)} of its flags are right."
        if recall
        else "finds none of them."
        for precision, recall in zip(cuts.precision, cuts.recall, strict=True)
    ]
    other = f" With the line at {100 * threshold:g}% instead of 50%, it {words[1]}"
    return element(
        "li",
        "Used to flag rows with ",
        context.class_name(context.positive or 0),
        f", it {words[0]}",
        other if threshold != 1 / 2 else "",
    )


def threshold_section(context: Context, evaluation: Evaluation) -> Element:
    chances, _ = stated_chances(context, evaluation)
    highest = float(np.sort(chances)[-min(_FEWEST_FLAGGED, len(chances))])
    across = percent_axis(0, min(max(1.1 * highest, 0.01), 1))
    curve = _cuts(context, evaluation, np.linspace(0, across.high, _CURVE_POINTS))
    chart = Chart(across, percent_axis(), "Precision and recall", ("Threshold", ""), 230)
    chart.line(curve.thresholds, curve.recall, "c0")
    enough = curve.rows >= _FEWEST_FLAGGED
    chart.line(curve.thresholds[enough], curve.precision[enough], "c1")
    key = legend([("Found (recall)", "c0"), ("Flags that are right (precision)", "c1")])

    balanced = _balanced_threshold(context, evaluation)
    step = next(s for s in (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1) if highest <= 10 * s)
    steps = np.round(step * np.arange(1, 10), 3)
    cuts = _cuts(context, evaluation, np.union1d(steps[steps <= highest], [balanced, 1 / 2]))
    rows: list[list[Content]] = []
    for threshold, count, flagged, precision, recall in zip(*cuts, strict=True):
        right = percent(precision) if count else "none"
        cells = [f"{100 * threshold:g}%", percent(flagged), percent(recall), right]
        rows.append([element("strong", cell) if threshold == balanced else cell for cell in cells])

    label = plain(context.labels[context.positive or 0])
    flags = f"--threshold {balanced:g} --positive{'=' if label[:1] == '-' else ' '}"
    return section(
        "Where should the line be drawn?",
        paragraph(
            "A row is flagged when its ",
            context.subject(),
            " reaches a threshold, which is 50% unless you choose another. A lower one finds more "
            "of those rows, and raises more false alarms. Choose by what each mistake costs.",
        ),
        side_by_side(
            figure(None, chart.svg, key),
            figure(
                None, table(["Threshold", "Rows flagged", "Found", "Flags right"], rows, "nnnn")
            ),
        ),
        aside(
            "The row in bold best balances the last two figures on these rows (F1). To use it: ",
            element("code", f"tinynn predict MODEL FILE {flags}{shlex.quote(label)}"),
        ),
    )


def class_section(context: Context, evaluation: Evaluation) -> Element:
    """List how well each of many classes is found, the worst first."""
    title = "Which classes does it get wrong?"
    count, weights = len(context.labels), evaluation.weights
    pairs = evaluation.targets * count + context.analysis.outputs.argmax(axis=1)
    confusion = np.bincount(pairs, weights, count * count).reshape(count, count)
    actual, called, right = confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()
    if not confusion[~np.eye(count, dtype=bool)].any():
        return section(title, paragraph("None, on these rows."))
    present = np.flatnonzero(actual)
    order = present[np.argsort(right[present] / actual[present], kind="stable")]
    rows: list[list[Content]] = []
    for place in order[:_MOST_CLASSES].tolist():
        mistakes = np.where(np.arange(count) == place, 0, confusion[place]) / actual[place]
        taken_for: Content = ""
        if mistakes.any():
            share = f" ({percent(mistakes.max())})"
            taken_for = element("span", name(context.labels[mistakes.argmax()]), share)
        rows.append(
            [
                name(context.labels[place]),
                f"{np.count_nonzero(weights[evaluation.targets == place]):,}",
                percent(right[place] / actual[place]),
                percent(right[place] / called[place]) if called[place] else "never named",
                taken_for,
            ]
        )
    headings = ["Class", "Rows", "Found (recall)", "Right when named", "Most often taken for"]
    more = f" The other {len(order) - len(rows):,} are found at least as well."
    return section(
        title,
        table(headings, rows, "tnnnt"),
        aside("The hardest to find are first.", more if len(order) > len(rows) else ""),
    )
