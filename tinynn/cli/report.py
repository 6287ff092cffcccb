"""What `train` and `evaluate` print."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array, Rows
from ..estimators.estimator import Estimator
from ..estimators.result import METRICS, Evaluation
from ..estimators.tasks.classification import Classification, likeliest
from ..reporting import counted, printable
from .scoring import Scored
from .training_data import CLASSIFICATION, REGRESSION, LabelledFiles, TrainingData

_MOST_COLUMNS = 60  # listed one by one; past that, plain numbers are only counted
_MOST_CLASSES = 12  # in a confusion matrix; past that, the commonest mistakes are listed
_LONGEST_NAME = 32


def what_was_read(data: TrainingData) -> str:
    columns = len(data.sheet.names)
    lines = [rows_read(data, f", {counted(columns, 'column')}")]
    if not data.sheet.has_header:
        lines.append(f"  It has no header, so the columns are named 1 to {columns}.")
    task = f"Target {', '.join(map(repr, data.targets))}: {data.task}"
    if data.why:
        task += f", as {data.why}"
    if "whole" in data.why:
        task += f" (or pass --task {REGRESSION if data.task == CLASSIFICATION else CLASSIFICATION})"
    return "\n".join([*lines, task + "."])


def rows_read(data: LabelledFiles, more: str = "") -> str:
    origin, dropped = data.sheet.rows, data.rows_without_target
    notes = [f"Dropped {counted(dropped, 'more row')} with no target."] * (dropped > 0)
    read = f"Read {origin.name}: {counted(len(data.sheet), 'row')}{more}."
    return "\n  ".join([read, *notes, *origin.all_notes()])


def the_model(model: Estimator) -> str:
    columns = model.columns_
    if len(columns) > _MOST_COLUMNS:
        columns = [column for column in columns if column.kind != "number"]
    rows = [[_short(column.name), column.description] for column in columns]
    if len(columns) < len(model.columns_):
        rows.append([f"{len(model.columns_) - len(columns):,} columns", "number"])
    fitted = model.snapshot()
    lines = [f"Fitted {fitted.describe_networks()}.", *map(printable, fitted.task.describe_loss())]
    return "\n".join(["", _table(rows, numbers=False), "", *lines])


def the_score(scored: Scored) -> str:
    own = scored.evaluation
    sides = (own.outputs, own.constant)
    (score, spread), (baseline, _) = map(own.score, sides)
    table = [["", "model", "constant"]]
    table.append([own.task.score_name, f"{_fixed(score)} ± {spread:.3f}", _fixed(baseline)])
    model, constant = map(own.metrics, sides)
    table += [[METRICS[name], _fixed(model[name]), _fixed(constant[name])] for name in model]
    confusion = ""
    if isinstance(own.task, Classification):
        confusion = "\n\n" + _confusion(_counts(own), list(map(_short, own.task.classes)))
    else:
        for name, *pair in zip(own.task.names, *(_mean_errors(own, s) for s in sides), strict=True):
            table.append([f"typical error in {_short(name)}", *(f"{e:.4g}" for e in pair)])
    return f"\n{_table(table)}\n{printable(scored.scope)}{confusion}"


def the_importances(importances: dict[str, float]) -> str:
    rows = [[_short(name), _fixed(rise)] for name, rise in importances.items()]
    title = "The error that shuffling a column adds, as a share of a constant's:"
    rest = len(rows) - _MOST_COLUMNS
    return f"\n{title}\n{_table(rows[:_MOST_COLUMNS])}" + f"\n  and {rest:,} more" * (rest > 0)


def _fixed(value: float) -> str:
    return f"{round(value, 3) + 0.0:.3f}"


def _mean_errors(own: Evaluation, outputs: Array) -> list[float]:
    """The mean absolute error for each target."""
    return list(map(float, np.average(np.abs(outputs - own.targets), 0, own.weights)))


def _counts(own: Evaluation) -> Rows:
    """Rows counted by their actual class (down) and their predicted class (across)."""
    size = max(own.task.outputs, 2)
    pairs = own.targets * size + likeliest(own.outputs)
    return np.bincount(pairs, minlength=size * size).reshape(size, size)


def _confusion(counts: Rows, names: Sequence[str]) -> str:
    if len(names) <= _MOST_CLASSES:
        wide = sum(len(name) + 2 for name in names) > 64  # then the columns go by number
        heads = [f"({at})" if wide else name for at, name in enumerate(names, 1)]
        sides = [f"({at}) " * wide + name for at, name in enumerate(names, 1)]
        rows = [[side, *map(str, row)] for side, row in zip(sides, counts.tolist(), strict=True)]
        return _table([["actual \\ predicted", *heads], *rows])
    np.fill_diagonal(counts, 0)
    commonest = np.argsort(-counts, axis=None, kind="stable")[:10].tolist()
    pairs = [divmod(place, len(names)) for place in commonest]
    rows = [[names[a], names[p], str(counts[a, p])] for a, p in pairs if counts[a, p]]
    if not rows:
        return "  No mistakes."
    return "The commonest mistakes:\n" + _table([["actual", "predicted", "rows"], *rows])


def facts_of(data: LabelledFiles, scored: Scored | None) -> dict[str, Any]:
    """The rows and their score, for --json."""
    facts: dict[str, Any] = {"rows": len(data.sheet), "notes": data.sheet.rows.all_notes()}
    facts["rows_without_target"] = data.rows_without_target
    if not scored:
        return facts | dict.fromkeys(("score", "spread", "baseline"))
    own = scored.evaluation
    (score, spread), (baseline, _) = map(own.score, (own.outputs, own.constant))
    facts |= {"score": score, "spread": spread, "baseline": baseline, "speaks_for": scored.scope}
    facts |= own.metrics(own.outputs)
    if isinstance(own.task, Classification):
        classes, confusion = own.task.classes.tolist(), _counts(own).tolist()
        return facts | {"metric": "accuracy", "classes": classes, "confusion": confusion}
    return facts | {"metric": "r2", "mean_absolute_errors": _mean_errors(own, own.outputs)}


def training_facts(data: TrainingData, model: Estimator, scored: Scored | None) -> dict[str, Any]:
    return facts_of(data, scored) | {
        "columns": [
            {"name": column.name, "kind": column.kind, "description": column.description}
            for column in model.columns_
        ],
        "targets": list(data.targets),
        "task": data.task,
        "metric": "r2" if data.task == REGRESSION else "accuracy",
        "held_out_rows": len(scored.evaluation.targets) if scored else 0,
        "folds": scored.folds if scored else 0,
        "beats_constant": model.snapshot().result.beats_constant,
        "loss": getattr(model, "loss_", "cross_entropy"),
        "set_aside": list(model.snapshot().result.set_aside),
        "networks": len(model.networks_),
        "sizes": list(model.networks_[0].sizes),
        "parameters": model.n_parameters_,
    }


def _short(name: object) -> str:
    """A user's text on one line."""
    text = printable(" ".join(str(name).split()))
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 3] + "..."


def _table(rows: Sequence[Sequence[str]], numbers: bool = True) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for first, *others in rows:
        padded = map(str.rjust, others, widths[1:]) if numbers else others
        lines.append("  ".join(["", first.ljust(widths[0]), *padded]))
    return "\n".join(lines)
