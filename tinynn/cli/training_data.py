"""Turns a file into something to learn: inputs, a target and a task."""

import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Rows
from ..estimators.estimators import Classifier, Regressor
from ..limits import MAX_CLASSES
from ..tables.cells import EXACT_WHOLES, Cells, Text, as_seconds, as_text, blanks_in, spell
from ..tables.files.reader import FileOrigin, Sheet, merged, read_sheet
from ..tables.files.selection import find_columns
from ..tables.names import quoted
from ..tables.values.amounts import sentinel_in
from ..tables.values.kinds import NUMBER, kinds_of
from ..tables.values.reading import Columns, Reading
from ..tables.values.words import Matcher, loosely
from .prediction import check_finite, expected_by
from .reading import as_files, reading_options

CLASSIFICATION, REGRESSION = "classification", "regression"

_FEW_CLASSES = 10  # whole numbers with no more distinct values than this are labels
_NUMBERED_CLASSES = 100  # and so are this many, if they run from 0 or 1 and are about as common


@dataclass
class Problem:
    inputs: Columns  # a dropped column is all blanks: the model records its place
    targets: dict[str, Array]
    classes: Rows | None  # each row's class number
    task: str
    why: str | None  # the task was inferred
    dropped: list[str]
    categorical: list[str]
    target_positions: list[int]
    rows: int
    rows_without_target: int
    has_header: bool
    extras: dict[str, Cells]  # columns asked for by name that are not inputs, such as weights
    name: str  # of the files
    notes: list[str]


@dataclass
class LabelledRows:
    """The rows of files that have a target, as a model takes them."""

    inputs: Columns
    y: Array  # (rows,) labels, or (rows, targets) numbers
    extras: dict[str, Cells]
    rows_without_target: int
    name: str
    notes: list[str]


def read_problem(arguments: Namespace, extra: Sequence[str] = ()) -> Problem:
    sheet = read_sheet(as_files(arguments.files), options := reading_options(arguments))
    origin, names, columns = sheet.rows, sheet.names, sheet.columns
    if len(names) == 1:
        raise origin.error(
            f"it has only one column, {quoted(names[0])}, and a model needs inputs and a target. "
            f"If the separator was misjudged, pass {options.spell('separator', ';')} or the like."
        )
    if not len(sheet):
        raise origin.error("it has a header and no rows.")

    def find(wanted: Sequence[str]) -> list[str]:
        return list(
            dict.fromkeys(names[at] for at in find_columns(wanted, names, origin.sources[0]))
        )

    aside = {name: find([name])[0] for name in extra}
    target_names = find(arguments.target or [n for n in columns if n not in aside.values()][-1:])
    check_finite(sheet)
    for name in (*target_names, *aside.values()):
        if name not in columns:
            raise origin.error(f"column {name!r} cannot be both used and dropped.")
    sheet.extras = {name: columns[name] for name in (*target_names, *aside.values())}
    for name in sheet.extras:
        del columns[name]
    if not columns:
        raise origin.error("no column is left to predict from.")
    without_target = _drop_rows_without(target_names, sheet)
    columns, targets = sheet.columns, {name: sheet.extras[name] for name in target_names}

    task, why = (arguments.task, None) if arguments.task else _infer_task(list(targets.values()))
    classes = None
    if task == REGRESSION:
        values = {name: _numbers(name, cells, origin) for name, cells in targets.items()}
        for name, column in values.items():
            if column.min() == column.max():
                raise origin.error(
                    f"{name!r} is always {column[0]:g}, so there is nothing to learn."
                )
    elif len(targets) > 1:
        raise ValueError("classification takes one --target; several need numbers to predict.")
    else:
        ((name, cells),) = targets.items()
        labels, classes = _classes(name, cells, sheet, inferred=why is not None)
        values = {name: labels[classes]}
    for name, cells in columns.items():
        if problem := _sentinel(cells, origin):
            origin.note(f"In column {name!r}, {problem}")

    inputs, blank = Columns(), np.broadcast_to(np.nan, len(sheet))
    for name in names:
        if name not in targets:
            inputs.add(name, columns.get(name, blank), columns.reading(name))
    return Problem(
        inputs,
        values,
        classes,
        task,
        why,
        [name for name in inputs if name not in columns],
        [name for name in find(options.categorical) if name in columns],
        list(map(names.index, target_names)),
        len(sheet),
        without_target,
        sheet.has_header,
        {name: sheet.extras[found] for name, found in aside.items()},
        origin.name,
        origin.all_notes(),
    )


def read_labelled(
    arguments: Namespace,
    files: Sequence[str],
    model: Classifier | Regressor,
    extra: Sequence[str] = (),
) -> LabelledRows:
    """Read files as a model expects them, with its targets and any `extra` columns."""
    expected, names = expected_by(model), list(model.target_names_)
    # The targets were written like the other columns.
    readings = expected.readings.values()
    blanks = tuple(dict.fromkeys(blank for each in readings for blank in each.blanks))
    marks = {each.decimal for each in readings} - {None}
    reading = Reading(decimal=marks.pop() if len(marks) == 1 else None, blanks=blanks)
    if isinstance(model, Classifier):
        known = {spell(label): place for place, label in enumerate(model.classes_)}
        reading = Reading("category", blanks=tuple(b for b in blanks if b not in known))
        categories = {**expected.categories, names[0]: set(map(str.lower, known))}
        expected = replace(expected, categories=categories)
    wanted = dict.fromkeys(extra) | dict.fromkeys(names, reading)
    sheet = read_sheet(as_files(files), reading_options(arguments), expected, wanted)
    check_finite(sheet)
    without_target = _drop_rows_without(names, sheet)
    if isinstance(model, Classifier):
        y = _as_classes(as_text(sheet.extras[names[0]]), model.classes_, known)
    else:
        y = np.column_stack([_numbers(name, sheet.extras[name], sheet.rows) for name in names])
    extras, origin = {name: sheet.extras[name] for name in extra}, sheet.rows
    return LabelledRows(sheet.columns, y, extras, without_target, origin.name, origin.all_notes())


def _as_classes(text: Text, classes: Array, known: dict[str, Any]) -> Array:
    """Each label as the class that it spells, or as it is if the model has no such class."""
    text = text.relabelled(
        [re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", x) if x not in known else x for x in text.labels]
    )
    places = Matcher(known, len(set(map(loosely, known))) < len(known), -1).values(text).astype(int)
    if places.min() >= 0:
        return np.asarray(classes[places])
    return np.where(
        places < 0, text.spread(text.labels, None, object), classes.astype(object)[places]
    )


def _drop_rows_without(targets: Sequence[str], sheet: Sheet) -> int:
    """Returns how many there were."""
    known = ~np.logical_or.reduce([blanks_in(sheet.extras[name]) for name in targets])
    if not known.any():
        names = " and ".join(map(repr, targets))
        raise sheet.rows.error(f"no row has a value for {names}. Is the target right?")
    if not known.all():
        sheet.keep(known)
    return int((~known).sum())


def _sentinel(cells: Cells, origin: FileOrigin) -> str | None:
    """What to say of a number such as -999 that looks like a code for a blank."""
    code = None if isinstance(cells, Text) or cells.dtype.kind != "f" else sentinel_in(cells)
    if code is None or spell(code) in origin.not_blanks:
        return None
    ways = [("blanks", spell(code), "if so"), ("not_blanks", spell(code), "if it is a real value")]
    return f"{spell(code)} is far from all other values, and may mean none. {origin.advice(ways)}"


def _infer_task(targets: list[Cells]) -> tuple[str, str]:
    target = targets[0]
    if len(targets) > 1:
        return REGRESSION, "there are several targets"
    if isinstance(target, Text):
        return CLASSIFICATION, "it is text"
    if target.dtype.kind in "Mm":
        return REGRESSION, "it holds times"
    values, counts = np.unique(target, return_counts=True)
    distinct = len(values)
    if distinct > 2 and (values != np.rint(values)).any():
        return REGRESSION, "it has fractions"
    if distinct <= 2:
        return CLASSIFICATION, f"it has {distinct} values"
    numbered = values[0] in (0, 1) and values[-1] - values[0] == distinct - 1
    even = counts.min() >= max(5, counts.max() / 1.5)
    few = distinct <= _FEW_CLASSES and len(target) >= 2 * distinct
    labels = few or (numbered and even and distinct <= _NUMBERED_CLASSES)
    return CLASSIFICATION if labels else REGRESSION, f"it has {distinct:,} whole values"


def _numbers(name: str, cells: Cells, origin: FileOrigin) -> Array:
    if isinstance(cells, Text):
        row, label = cells.first_row([kind != NUMBER for kind in kinds_of(cells.labels)])
        problem = f"regression needs numbers, but this column is text, such as {quoted(label)}."
        raise origin.error(problem, row, name)
    if cells.dtype.kind == "M":
        raise origin.error(f"{name!r} holds dates, which cannot be predicted. Is --target right?")
    if sentinel := _sentinel(cells, origin):
        raise origin.error(sentinel, int((cells == sentinel_in(cells)).argmax()), name)
    return np.asarray(as_seconds(cells))


def _classes(name: str, cells: Cells, sheet: Sheet, inferred: bool) -> tuple[Array, Rows]:
    """The labels, and each row's place among them."""
    labels: Array
    if isinstance(cells, Text) or not _are_whole(cells):
        inputs = (as_seconds(each) for each in sheet.columns.values())
        others = [each.codes if isinstance(each, Text) else each for each in inputs]
        text = merged(name, as_text(cells), sheet.rows, others)
        labels, classes = np.array(text.labels, object), text.codes
    else:
        labels, classes = np.unique(cells.astype(np.int64), return_inverse=True)
    if len(labels) == 1:
        only = quoted(str(labels[0]))
        raise sheet.rows.error(f"{name!r} has one class, {only}, so there is nothing to learn.")
    if len(labels) > MAX_CLASSES or (inferred and len(labels) > max(20, len(classes) / 2)):
        raise sheet.rows.error(
            f"{name!r} has {len(labels):,} different values in {len(classes):,} rows, too many "
            f"to be classes (at most {MAX_CLASSES:,}, which must repeat). Is --target right?"
        )
    return labels, classes


def _are_whole(values: Array) -> bool:
    if values.dtype.kind != "f":
        return False
    return bool(((values % 1 == 0) & (abs(values) < EXACT_WHOLES)).all())
