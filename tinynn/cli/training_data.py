"""Turns a file into something to learn: inputs, a target and a task."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..limits import MAX_CLASSES
from ..tables.cells import EXACT_WHOLES, Cells, Text, as_text
from ..tables.files.layout import quoted
from ..tables.files.reader import Sheet, read_sheet
from ..tables.files.sample import NUMBER, kinds_of
from ..tables.files.selection import find_columns
from ..tables.files.source import Source

CLASSIFICATION, REGRESSION = "classification", "regression"

_FEW_CLASSES = 10  # whole numbers with no more distinct values than this are labels
_NUMBERED_CLASSES = 100  # and so are this many, if they run from 0 or 1 and are about as common


@dataclass
class Problem:
    inputs: dict[str, Cells]  # a dropped column is all blanks: the model records its place
    targets: dict[str, NDArray[Any]]
    classes: NDArray[np.intp] | None  # each row's class number
    task: str
    why: str | None  # the task was inferred
    dropped: list[str]
    categorical: list[str]
    target_positions: list[int]
    rows: int
    rows_without_target: int
    has_header: bool


def read_problem(source: Source, target_names: list[str], task: str | None) -> Problem:
    sheet = read_sheet(source)
    options, names = source.options, sheet.names
    if not len(sheet.lines):
        raise source.error("it has a header and no rows.")
    if not sheet.columns or len(names) == 1:
        raise source.error(
            f"it has only one column, {quoted(names[0])}, and a model needs inputs and a target. "
            f"If the separator was misjudged, pass {options.spell('separator', ';')} or the like."
            if len(names) == 1
            else "every column was dropped."
        )
    wanted = target_names or [list(sheet.columns)[-1]]
    positions = list(dict.fromkeys(find_columns(wanted, names, source)))
    check_finite(sheet, source)
    targets = {}
    for name in (names[position] for position in positions):
        if name not in sheet.columns:
            raise source.error(f"column {name!r} cannot be both the target and dropped.")
        targets[name] = sheet.columns.pop(name)
    if not sheet.columns:
        raise source.error("no column is left to predict from.")

    known = np.logical_and.reduce([~_blanks(cells) for cells in targets.values()])
    rows, lines = int(known.sum()), sheet.lines[known]
    if not rows:
        raise source.error(
            f"no row has a value for {' and '.join(map(repr, targets))}. Is --target right?"
        )
    if rows < len(known):
        targets = {name: take(cells, known) for name, cells in targets.items()}
        for name, cells in sheet.columns.items():
            sheet.columns[name] = take(cells, known)

    task, why = (task, None) if task else _infer_task(list(targets.values()))
    classes = None
    if task == REGRESSION:
        values = {name: _numbers(name, cells, lines, source) for name, cells in targets.items()}
    elif len(targets) > 1:
        raise ValueError("classification takes one --target; several need numbers to predict.")
    else:
        ((name, cells),) = targets.items()
        labels, classes = _classes(name, cells, source, inferred=why is not None)
        values = {name: labels[classes]}

    blank = np.broadcast_to(np.nan, rows)
    inputs = {name: sheet.columns.get(name, blank) for name in names if name not in targets}
    categorical = [names[place] for place in find_columns(options.categorical, names, source)]
    return Problem(
        inputs,
        values,
        classes,
        task,
        why,
        [name for name in inputs if name not in sheet.columns],
        [name for name in categorical if name in sheet.columns],
        positions,
        rows,
        len(known) - rows,
        sheet.has_header,
    )


def take(cells: Cells, rows: NDArray[Any]) -> Cells:
    if isinstance(cells, Text):
        return Text(cells.codes[rows], cells.labels, cells.declared)
    return np.asarray(cells[rows])


def check_finite(sheet: Sheet, source: Source) -> None:
    for name, cells in sheet.columns.items():
        if not isinstance(cells, Text) and cells.dtype.kind == "f" and np.isinf(cells).any():
            row = int(np.isinf(cells).argmax())
            advice = source.options.spell("blanks", cells[row])
            problem = f"the number is infinite. Correct it, or pass {advice} if it means no value."
            raise source.error(problem, int(sheet.lines[row]), name)


def _blanks(cells: Cells) -> NDArray[np.bool_]:
    return cells.codes < 0 if isinstance(cells, Text) else np.isnan(cells)


def _infer_task(targets: list[Cells]) -> tuple[str, str]:
    target = targets[0]
    if len(targets) > 1:
        return REGRESSION, "there are several targets"
    if isinstance(target, Text):
        return CLASSIFICATION, "it is text"
    values, counts = np.unique(target, return_counts=True)
    distinct = len(values)
    if target.dtype.kind == "M" or (distinct > 2 and (values != np.rint(values)).any()):
        return REGRESSION, "it has fractions"
    if distinct <= 2:
        return CLASSIFICATION, f"it has {distinct} values"
    numbered = values[0] in (0, 1) and values[-1] - values[0] == distinct - 1
    even = counts.min() >= max(5, counts.max() / 1.5)
    few = distinct <= _FEW_CLASSES and len(target) >= 2 * distinct
    labels = few or (numbered and even and distinct <= _NUMBERED_CLASSES)
    return CLASSIFICATION if labels else REGRESSION, f"it has {distinct:,} whole values"


def _numbers(name: str, cells: Cells, lines: NDArray[np.int64], source: Source) -> NDArray[Any]:
    if isinstance(cells, Text):
        row, label = cells.first_row([kind != NUMBER for kind in kinds_of(cells.labels)])
        problem = f"regression needs numbers, but this column is text, such as {quoted(label)}."
        raise source.error(problem, int(lines[row]), name)
    if cells.dtype.kind == "M":
        raise source.error(f"{name!r} holds dates, which cannot be predicted. Is --target right?")
    if cells.min() == cells.max():
        raise source.error(f"{name!r} is always {cells[0]:g}, so there is nothing to learn.")
    return cells


def _classes(
    name: str, cells: Cells, source: Source, inferred: bool
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The labels, and each row's place among them."""
    labels: NDArray[Any]
    if isinstance(cells, Text) or not _are_whole(cells):
        text = as_text(cells).merged()
        labels, classes = np.array(text.labels, object), text.codes
    else:
        labels, classes = np.unique(cells.astype(np.int64), return_inverse=True)
    if len(labels) == 1:
        only = quoted(str(labels[0]))
        raise source.error(f"{name!r} has one class, {only}, so there is nothing to learn.")
    if len(labels) > MAX_CLASSES or (inferred and len(labels) > max(20, len(classes) / 2)):
        raise source.error(
            f"{name!r} has {len(labels):,} different values in {len(classes):,} rows, too many "
            f"to be classes (at most {MAX_CLASSES:,}, which must repeat). Is --target right?"
        )
    return labels, classes


def _are_whole(values: NDArray[Any]) -> bool:
    if values.dtype.kind != "f":
        return False
    return bool(((values % 1 == 0) & (abs(values) < EXACT_WHOLES)).all())
