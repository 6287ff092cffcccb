"""What `train` prints."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .fitting import Evaluation, Model
from .training_data import CLASSIFICATION, REGRESSION, Problem

_MOST_COLUMNS = 60  # listed one by one; past that, plain numbers are only counted
_MOST_CLASSES = 12  # in a confusion matrix; past that, the commonest mistakes are listed
_LONGEST_NAME = 32


def what_was_read(problem: Problem) -> str:
    columns = len(problem.inputs) + len(problem.targets)
    lines = [f"Read {problem.name}: {counted(problem.rows, 'row')}, {counted(columns, 'column')}."]
    if problem.rows_without_target:
        lines.append(
            f"  Dropped {counted(problem.rows_without_target, 'more row')} with no target."
        )
    if not problem.has_header:
        lines.append(f"  It has no header, so the columns are named 1 to {columns}.")
    lines += [f"  {note}" for note in problem.notes]
    task = f"Target {', '.join(map(repr, problem.targets))}: {problem.task}"
    if problem.why:
        task += f", as {problem.why}"
    if problem.why and "whole" in problem.why:
        other = REGRESSION if problem.task == CLASSIFICATION else CLASSIFICATION
        task += f" (or pass --task {other})"
    return "\n".join([*lines, task + "."])


def the_model(model: Model) -> str:
    columns = model.columns_
    if len(columns) > _MOST_COLUMNS:
        columns = [column for column in columns if column.kind != "number"]
    rows = [[_short(column.name), column.description] for column in columns]
    if len(columns) < len(model.columns_):
        rows.append([f"{len(model.columns_) - len(columns):,} columns", "number"])
    sizes = "-".join(map(str, model.networks_[0].sizes))
    networks = counted(len(model.networks_), "network")
    return (
        f"\n{_table(rows, numbers=False)}\n\n"
        f"Fitted {networks} of {sizes}, {counted(model.n_parameters_, 'parameter')} in all."
    )


def the_score(problem: Problem, evaluation: Evaluation | None, skipped: bool) -> str:
    if evaluation is None:
        return "\nNo score: " + (
            "none was asked for." if skipped else "too few rows to hold any out."
        )
    rows = counted(len(evaluation.actual), "row")
    how = f"On {rows} held out from fitting and stopping:"
    if evaluation.folds > 1:
        how = f"On {rows}, each held out in turn ({evaluation.folds}-fold cross-validation):"
    metric = "R²" if evaluation.classes is None else "accuracy"
    table = [["", "model", "constant"]]
    table.append(
        [metric, *(f"{round(s, 3) + 0.0:.3f}" for s in (evaluation.score, evaluation.baseline))]
    )
    if evaluation.classes is None:
        errors = map(evaluation.mean_errors, (evaluation.predicted, evaluation.constant))
        for name, *pair in zip(problem.targets, *errors, strict=True):
            table.append([f"typical error in {_short(name)}", *(f"{e:.4g}" for e in pair)])
    text = f"\n{how}\n{_table(table)}"
    if evaluation.classes is not None:
        text += "\n\n" + _confusion(evaluation, list(map(_short, evaluation.classes)))
    if evaluation.score <= evaluation.baseline:
        text += "\n\nThe model did no better than a constant on these rows."
    return text


def _confusion(evaluation: Evaluation, names: Sequence[str]) -> str:
    counts = evaluation.confusion()
    if len(names) <= _MOST_CLASSES:
        wide = sum(len(name) + 2 for name in names) > 64  # then the columns go by number
        heads = [f"({number + 1})" for number in range(len(names))] if wide else names
        sides = (
            [f"{head} {name}" for head, name in zip(heads, names, strict=True)] if wide else names
        )
        rows = [[side, *map(str, row)] for side, row in zip(sides, counts.tolist(), strict=True)]
        return _table([["actual \\ predicted", *heads], *rows])
    np.fill_diagonal(counts, 0)
    commonest = np.argsort(-counts, axis=None, kind="stable")[:10].tolist()
    pairs = [divmod(place, len(names)) for place in commonest]
    rows = [[names[a], names[p], str(counts[a, p])] for a, p in pairs if counts[a, p]]
    if not rows:
        return "  No mistakes."
    return "The commonest mistakes:\n" + _table([["actual", "predicted", "rows"], *rows])


def as_plain_data(problem: Problem, model: Model, evaluation: Evaluation | None) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "rows": problem.rows,
        "rows_without_target": problem.rows_without_target,
        "columns": [
            {"name": column.name, "kind": column.kind, "description": column.description}
            for column in model.columns_
        ],
        "targets": list(problem.targets),
        "task": problem.task,
        "metric": "r2" if problem.classes is None else "accuracy",
        "score": evaluation and evaluation.score,
        "baseline": evaluation and evaluation.baseline,
        "held_out_rows": len(evaluation.actual) if evaluation else 0,
        "folds": evaluation.folds if evaluation else 0,
    }
    if evaluation and evaluation.classes is not None:
        facts |= {"classes": evaluation.classes.tolist()}
        facts |= {"confusion": evaluation.confusion().tolist()}
    elif evaluation:
        facts["mean_absolute_errors"] = evaluation.mean_errors(evaluation.predicted)
    return facts | {
        "networks": len(model.networks_),
        "sizes": list(model.networks_[0].sizes),
        "parameters": model.n_parameters_,
        "notes": list(problem.notes),
    }


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """With nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else "?" for c in text)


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
