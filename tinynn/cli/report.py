"""Puts together what `train` and `evaluate` print, as text or as facts for JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array, Rows
from ..estimators.estimator import Estimator
from ..estimators.evaluate.evaluation import Evaluation
from ..estimators.model.result import METRICS
from ..estimators.tasks.classification import Classification, likeliest
from ..reporting import counted, printable
from .scoring import Scored
from .training_data import CLASSIFICATION, REGRESSION, LabelledFiles, TrainingData

_MOST_COLUMNS = 60  # listed one by one; past that, plain numbers are only counted
_MOST_CLASSES = 12  # in a confusion matrix; past that, the commonest mistakes are listed
_MOST_MISTAKES = 10
_WIDEST_HEADING = 64  # characters; in a wider confusion matrix, the columns go by number
_LONGEST_NAME = 32


def describe_data(data: TrainingData) -> str:
    """Say what was read, and which task was taken from it."""
    columns = len(data.sheet.names) - data.by_file
    lines = [describe_rows(data, more=f", {counted(columns, 'column')}")]
    if not data.sheet.has_header:
        lines.append(f"  It has no header, so the columns are named 1 to {columns}.")
    targets = ", ".join(repr(name) for name in data.targets)
    task = f"Target {targets}: {data.task}"
    if data.guess:
        task += f", as {data.guess.reason}"
        if data.guess.could_be_other:
            other = REGRESSION if data.task == CLASSIFICATION else CLASSIFICATION
            task += f" (or pass --task {other})"
    lines.append(f"{task}.")
    return "\n".join(lines)


def describe_rows(data: LabelledFiles, more: str = "") -> str:
    """Say how many rows were read, followed by the reader's notes."""
    origin = data.sheet.origin
    lines = [f"Read {origin.name}: {counted(len(data.sheet), data.unit)}{more}."]
    if data.rows_without_target:
        lines.append(f"Dropped {counted(data.rows_without_target, 'more row')} with no target.")
    lines += origin.all_notes()
    return "\n  ".join(lines)


def describe_model(model: Estimator) -> str:
    """List how each column is used, and say what was fitted."""
    fitted = model.snapshot()
    columns, descriptions = model.columns_, fitted.describe_columns()
    if len(columns) > _MOST_COLUMNS:
        columns = [column for column in columns if column.kind != "number"]
    rows = [[_short(column.name), descriptions[column.name]] for column in columns]
    if len(columns) < len(model.columns_):
        rows.append([f"{len(model.columns_) - len(columns):,} columns", "number"])
    lines = ["", _table(rows, align_right=False), "", f"Fitted {fitted.describe_networks()}."]
    lines += [printable(line) for line in fitted.describe_fit()]
    return "\n".join(lines)


def describe_score(scored: Scored) -> str:
    """Set the model's score and other metrics beside the baseline's, and show its mistakes."""
    evaluation = scored.evaluation
    task = evaluation.task
    score, spread = evaluation.score(evaluation.outputs)
    baseline, _ = evaluation.score(evaluation.baseline)
    rows = [
        ["", "model", "constant" if evaluation.last_values is None else "last value"],
        [task.score_name, f"{_fixed(score)} ± {spread:.3f}", _fixed(baseline)],
    ]
    of_baseline = evaluation.metrics(evaluation.baseline)
    for name, value in evaluation.metrics(evaluation.outputs).items():
        rows.append([METRICS[name], _fixed(value), _fixed(of_baseline[name])])
    mistakes = []
    if isinstance(task, Classification):
        names = [_short(label) for label in task.classes]
        mistakes = ["", _describe_confusion(_confusion_matrix(evaluation), names)]
    else:
        rows += _typical_errors(evaluation)
    return "\n".join(["", _table(rows), printable(scored.scope), *mistakes])


def describe_importances(importances: dict[str, float]) -> str:
    """List the columns by their permutation importance."""
    rows = [[_short(name), _fixed(importance)] for name, importance in importances.items()]
    title = "The error that shuffling a column adds, as a share of a constant's:"
    lines = ["", title, _table(rows[:_MOST_COLUMNS])]
    if len(rows) > _MOST_COLUMNS:
        lines.append(f"  and {len(rows) - _MOST_COLUMNS:,} more")
    return "\n".join(lines)


def _fixed(value: float) -> str:
    return f"{round(value, 3) + 0.0:.3f}"  # adding 0.0 turns -0.0 into 0.0


def _typical_errors(evaluation: Evaluation) -> list[list[str]]:
    """Return a row of the score's table for each target."""
    of_model = _mean_absolute_errors(evaluation, evaluation.outputs)
    of_baseline = _mean_absolute_errors(evaluation, evaluation.baseline)
    return [
        [f"typical error in {_short(name)}", f"{model:.4g}", f"{baseline:.4g}"]
        for name, model, baseline in zip(evaluation.task.names, of_model, of_baseline, strict=True)
    ]


def _mean_absolute_errors(evaluation: Evaluation, outputs: Array) -> list[float]:
    errors = np.abs(outputs - evaluation.targets)
    return [float(mean) for mean in np.average(errors, axis=0, weights=evaluation.weights)]


def _confusion_matrix(evaluation: Evaluation) -> Rows:
    """Count the rows by their actual class (down) and their predicted class (across)."""
    classes = max(evaluation.task.outputs, 2)  # two classes share one output
    pairs = evaluation.targets * classes + likeliest(evaluation.outputs)
    return np.bincount(pairs, minlength=classes * classes).reshape(classes, classes)


def _describe_confusion(counts: Rows, names: Sequence[str]) -> str:
    if len(names) > _MOST_CLASSES:
        return _describe_commonest_mistakes(counts, names)
    headings = labels = list(names)
    if sum(len(name) + 2 for name in names) > _WIDEST_HEADING:
        headings = [f"({number})" for number in range(1, len(names) + 1)]
        labels = [f"{heading} {name}" for heading, name in zip(headings, names, strict=True)]
    rows = [["actual \\ predicted", *headings]]
    for label, row in zip(labels, counts.tolist(), strict=True):
        rows.append([label, *(str(count) for count in row)])
    return _table(rows)


def _describe_commonest_mistakes(counts: Rows, names: Sequence[str]) -> str:
    mistakes = counts.copy()
    np.fill_diagonal(mistakes, 0)
    if not mistakes.any():
        return "  No mistakes."
    rows = [["actual", "predicted", "rows"]]
    for place in np.argsort(-mistakes, axis=None, kind="stable")[:_MOST_MISTAKES].tolist():
        actual, predicted = divmod(place, len(names))
        if mistakes[actual, predicted]:
            rows.append([names[actual], names[predicted], str(mistakes[actual, predicted])])
    return f"The commonest mistakes:\n{_table(rows)}"


def score_facts(data: LabelledFiles, scored: Scored | None) -> dict[str, Any]:
    """Return the facts about the rows and their score, for --json."""
    facts: dict[str, Any] = {
        "rows": len(data.sheet),
        "notes": data.sheet.origin.all_notes(),
        "rows_without_target": data.rows_without_target,
        "score": None,
        "spread": None,
        "baseline": None,
    }
    if not scored:
        return facts
    evaluation = scored.evaluation
    facts["score"], facts["spread"] = evaluation.score(evaluation.outputs)
    facts["baseline"], _ = evaluation.score(evaluation.baseline)
    facts["baseline_kind"] = "constant" if evaluation.last_values is None else "last value"
    facts["speaks_for"] = scored.scope
    facts.update(evaluation.metrics(evaluation.outputs))
    if isinstance(evaluation.task, Classification):
        facts["metric"] = "accuracy"
        facts["classes"] = evaluation.task.classes.tolist()
        facts["confusion"] = _confusion_matrix(evaluation).tolist()
    else:
        facts["metric"] = "r2"
        facts["mean_absolute_errors"] = _mean_absolute_errors(evaluation, evaluation.outputs)
    return facts


def training_facts(data: TrainingData, model: Estimator, scored: Scored | None) -> dict[str, Any]:
    """Return the facts about the rows, the score and the model, for --json."""
    descriptions = model.snapshot().describe_columns()
    return score_facts(data, scored) | {
        "columns": [
            {"name": column.name, "kind": column.kind, "description": descriptions[column.name]}
            for column in model.columns_
        ],
        "targets": list(data.targets),
        "window": model.window,
        "task": data.task,
        "metric": "r2" if data.task == REGRESSION else "accuracy",
        "held_out_rows": len(scored.evaluation.targets) if scored else 0,
        "folds": scored.folds if scored else 0,
        "beats_constant": model.snapshot().result.beats_constant,
        "beats_last_value": model.snapshot().result.beats_last_value,
        "loss": getattr(model, "loss_", "cross_entropy"),
        "set_aside": list(model.snapshot().result.set_aside),
        "networks": len(model.networks_),
        "sizes": list(model.networks_[0].sizes),
        "parameters": model.n_parameters_,
    }


def _short(name: object) -> str:
    """Return a user's text on one short line."""
    text = printable(" ".join(str(name).split()))
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 3] + "..."


def _table(rows: Sequence[Sequence[str]], align_right: bool = True) -> str:
    """Line up rows of cells. The first column is always aligned to the left."""
    columns = zip(*rows, strict=True)
    first_width, *widths = (max(len(cell) for cell in column) for column in columns)
    lines = []
    for first, *others in rows:
        if align_right:
            others = [cell.rjust(width) for cell, width in zip(others, widths, strict=True)]
        lines.append("  " + "  ".join([first.ljust(first_width), *others]))
    return "\n".join(lines)
