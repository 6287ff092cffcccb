"""Turns a file into something to learn: inputs, a target and a task."""

import re
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array, Rows
from ..estimators.fitted import Fitted
from ..estimators.tasks.classification import Classification
from ..estimators.tasks.targets import read_weights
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


class LabelledFiles:
    """The rows of a sheet that have a target. Its `extras` hold the targets and the weights."""

    def __init__(self, sheet: Sheet, targets: list[str], weight: str | None) -> None:
        check_finite(sheet)
        known = ~np.logical_or.reduce([blanks_in(sheet.extras[name]) for name in targets])
        if not known.any():
            names = " and ".join(map(repr, targets))
            raise sheet.rows.error(f"no row has a value for {names}. Is the target right?")
        if not known.all():
            sheet.keep(known)
        self.sheet, self.targets, self.rows_without_target = sheet, targets, int((~known).sum())
        self.weights = read_weights(sheet.extras[weight] if weight else None, len(sheet))

    def _numbers(self) -> Array:
        """The targets of a regression: (rows, targets)."""
        sheet = self.sheet
        return np.column_stack([_numbers(n, sheet.extras[n], sheet.rows) for n in self.targets])


class TrainingData(LabelledFiles):
    """What `train` learns from: `inputs`, and `y` as numbers or as places among `labels`."""

    def __init__(self, arguments: Namespace) -> None:
        sheet = read_sheet(as_files(arguments.files), options := reading_options(arguments))
        origin, names, columns = sheet.rows, sheet.names, sheet.columns
        if len(names) == 1:
            raise origin.error(
                f"it has only one column, {quoted(names[0])}, and a model needs inputs and a "
                f"target. If the separator was misjudged, pass {options.spell('separator', ';')} "
                "or the like."
            )
        if not len(sheet):
            raise origin.error("it has a header and no rows.")

        def find(*wanted: str) -> list[str]:
            return [*{names[at]: 0 for at in find_columns(wanted, names, origin.sources[0])}]

        group, weight = (name and find(name)[0] for name in (arguments.group, arguments.weight))
        targets = find(*arguments.target or [n for n in columns if n not in (group, weight)][-1:])
        for name in dict.fromkeys(filter(None, [*targets, group, weight])):
            if name not in columns:
                raise origin.error(f"column {name!r} cannot be both used and dropped.")
            sheet.extras[name] = columns.pop(name)
        if not columns:
            raise origin.error("no column is left to predict from.")
        super().__init__(sheet, targets, weight)
        self._read_targets(arguments.task)
        self.groups = as_text(sheet.extras[group]).objects() if group else None
        self.categorical = [name for name in find(*options.categorical) if name in columns]
        self.dropped = [name for name in names if name not in (*columns, *targets)]
        self.inputs, blank = Columns(), np.broadcast_to(np.nan, len(sheet))
        for name in (name for name in names if name not in targets):
            # A dropped column is all blanks, so that the model records its place.
            self.inputs.add(name, cells := columns.get(name, blank), columns.reading(name))
            if name in columns and (problem := _sentinel(cells, origin)):
                origin.note(f"In column {name!r}, {problem}")

    def _read_targets(self, task: str | None) -> None:
        """`why` says how the task was inferred, if it was."""
        sheet, (first, *others) = self.sheet, self.targets
        inferred = (REGRESSION, "there are several targets") if others else None
        self.task, self.why = (task, "") if task else inferred or _infer_task(sheet.extras[first])
        if self.task == CLASSIFICATION:
            if others:
                raise ValueError(
                    "classification takes one --target; several need numbers to predict."
                )
            self.labels, self.y = _classes(first, sheet.extras[first], sheet, inferred=not task)
            return
        self.y = self._numbers()
        for name, values in zip(self.targets, self.y.T, strict=True):
            if values.min() == values.max():
                problem = f"{name!r} is always {values[0]:g}, so there is nothing to learn."
                raise sheet.rows.error(problem)


class ScoringData(LabelledFiles):
    """Files read as a model expects them, with `y` as its labels or as numbers."""

    def __init__(
        self, arguments: Namespace, files: list[str], fitted: Fitted, weight: str | None = None
    ) -> None:
        expected, task = expected_by(fitted), fitted.task
        # The targets were written like the other columns.
        readings = expected.readings.values()
        blanks = tuple(dict.fromkeys(blank for each in readings for blank in each.blanks))
        marks = {each.decimal for each in readings} - {None}
        reading = Reading(decimal=marks.pop() if len(marks) == 1 else None, blanks=blanks)
        if isinstance(task, Classification):
            known = {spell(label): place for place, label in enumerate(task.classes)}
            reading = Reading("category", blanks=tuple(b for b in blanks if b not in known))
            categories = {**expected.categories, task.names[0]: set(map(str.lower, known))}
            expected = replace(expected, categories=categories)
        wanted = dict.fromkeys([weight] if weight else []) | dict.fromkeys(task.names, reading)
        sheet = read_sheet(as_files(files), reading_options(arguments), expected, wanted)
        super().__init__(sheet, task.names, weight)
        if isinstance(task, Classification):
            self.y = _as_classes(as_text(sheet.extras[task.names[0]]), task.classes, known)
        else:
            self.y = self._numbers()


def _as_classes(text: Text, classes: Array, known: dict[str, Any]) -> Array:
    """Each label as the class that it spells, or as it is if the model has no such class."""
    text = text.relabelled(
        [re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", x) if x not in known else x for x in text.labels]
    )
    places = Matcher(known, len(set(map(loosely, known))) < len(known), -1).values(text).astype(int)
    if places.min() >= 0:
        return np.asarray(classes[places])
    return np.where(places < 0, text.objects(), classes.astype(object)[places])


def _sentinel(cells: Cells, origin: FileOrigin) -> str | None:
    """What to say of a number such as -999 that looks like a code for a blank."""
    code = None if isinstance(cells, Text) or cells.dtype.kind != "f" else sentinel_in(cells)
    if code is None or spell(code) in origin.options.not_blanks:
        return None
    ways = [("blanks", spell(code), "if so"), ("not_blanks", spell(code), "if it is a real value")]
    return f"{spell(code)} is far from all other values, and may mean none. {origin.advice(ways)}"


def _infer_task(target: Cells) -> tuple[str, str]:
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
