"""Turns files into something to learn from or to score on: inputs, a target and a task."""

import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array, Rows
from ..estimators.model.fitted import Fitted
from ..estimators.tasks.classification import Classification
from ..estimators.tasks.targets import read_weights
from ..limits import MAX_CLASSES
from ..tables.cells import EXACT_WHOLES, Cells, Text, as_seconds, as_text, blanks_in, spell
from ..tables.files.file_data import FileData, FileOrigin
from ..tables.files.reader import merged, read_files
from ..tables.files.selection import Expected, find_columns
from ..tables.names import listed, quoted
from ..tables.parsing import as_numbers
from ..tables.values.amounts import sentinel_in
from ..tables.values.conventions import Conventions, Origin, Remedy
from ..tables.values.kinds import NUMBER, kinds_of
from ..tables.values.number_columns import as_fractions
from ..tables.values.parser import parse_columns
from ..tables.values.reading import Reading
from ..tables.values.words import Matcher, loosely
from ..windows.cutting import Log, LogColumns
from .file_labels import FILE_LABEL, label_of_file, labels_by_file, note_on_numbered_files
from .labelled_windows import Predicted, read_windows
from .prediction import check_finite, expected_by
from .reading import as_files, reading_options
from .streams import recording_starts, unused_name
from .task_choice import CLASSIFICATION, REGRESSION, TaskGuess, guess_task

__all__ = ["CLASSIFICATION", "REGRESSION", "LabelledFiles", "ScoringData", "TrainingData"]

_FEW_LABELS = 20  # are taken as classes even if they hardly repeat
_HALFWAY_TO_PERCENT = 10  # between a factor of 1 and one of 100


class LabelledFiles:
    """Holds the rows that have a target. The targets and the weights are the dataset's `extras`."""

    unit = "row"  # what the dataset has one row for

    def __init__(self, dataset: FileData, targets: list[str], weight: str | None) -> None:
        check_finite(dataset)
        has_target = np.ones(len(dataset), dtype=bool)
        for name in targets:
            has_target &= ~blanks_in(dataset.extras[name])
        if not has_target.any():
            names = " and ".join(repr(name) for name in targets)
            raise dataset.origin.error(f"no row has a value for {names}. Is the target right?")
        if not has_target.all():
            dataset.keep(has_target)
        self.sheet = dataset
        self.targets = targets
        self.rows_without_target = int((~has_target).sum())
        self.weights = read_weights(dataset.extras[weight] if weight else None, len(dataset))

    def _numeric_targets(self) -> Array:
        """Return the targets of a regression, as (rows, targets)."""
        extras, origin = self.sheet.extras, self.sheet.origin
        return np.column_stack([_as_target(name, extras[name], origin) for name in self.targets])


class TrainingData(LabelledFiles):
    """Holds what `train` learns from.

    Attributes:
        inputs: every column but the targets. One that is not to be used is all blanks.
        dropped, categorical: the names of the inputs to leave out, and to take as categories.
        task: CLASSIFICATION or REGRESSION.
        guess: how the task was guessed, or None if it was told.
        y: (rows, targets) numbers, or each row's place among the `labels` of the classes.
        groups: each row's group, or None.
        time: the name of the time column, None for no time, or "auto".
        by_file: whether the target is each file's name.
    """

    def __init__(self, arguments: Namespace) -> None:
        options = reading_options(arguments)
        dataset = read_files(as_files(arguments.files), options)
        self.by_file: bool = arguments.label_by_file
        if self.by_file:
            _add_file_labels(dataset, arguments.files)
        _check_size(dataset, is_stream=arguments.window is not None)
        columns = dataset.columns
        group = _find_one(arguments.group, dataset)
        weight = _find_one(arguments.weight, dataset)
        candidates = [name for name in columns if name not in (group, weight)]
        targets = _find(arguments.target or candidates[-1:], dataset)
        _move_to_extras([*targets, group, weight], dataset)
        super().__init__(dataset, targets, weight)

        self.guess = None if arguments.task else self._guess_task()
        self.task = str(self.guess.task if self.guess else arguments.task)
        if self.task == CLASSIFICATION:
            self.labels, self.y = self._classes()
        else:
            self.y = self._varying_targets()
        self.groups = as_text(dataset.extras[group]).objects() if group else None
        self.time = _time_setting(arguments.time, dataset)
        self.categorical = [name for name in _find(options.categorical, dataset) if name in columns]
        others = [name for name in dataset.names if name not in targets]
        self.dropped = [name for name in others if name not in columns]
        self.inputs = LogColumns()
        classes = self.labels.tolist() if self.task == CLASSIFICATION else None
        self.inputs.log = Log(recording_starts(dataset.origin), dataset.origin, classes)
        blanks = np.broadcast_to(np.nan, len(dataset))
        for name in others:
            # A dropped column is there as blanks, so that the model records its place.
            self.inputs.add(name, columns.get(name, blanks), columns.reading(name))
        for name, cells in columns.items():
            if problem := _sentinel_problem(cells, dataset.origin):
                kind = f"sentinel {sentinel_in(cells)}"
                dataset.origin.note(f"In column {name!r}, {problem}", kind, column=name)

        if self.by_file and classes is not None:
            if note := note_on_numbered_files(classes):
                dataset.origin.note(note)
        elif arguments.window and len(arguments.files) > 1 and self._is_a_guessed_number(arguments):
            dataset.origin.note("If each file is one class, pass --label-by-file.")

    def _is_a_guessed_number(self, arguments: Namespace) -> bool:
        return not arguments.target and not isinstance(self.sheet.extras[self.targets[0]], Text)

    def _guess_task(self) -> TaskGuess:
        if self.by_file:
            return TaskGuess(CLASSIFICATION, "it is each file's name")
        if len(self.targets) > 1:
            return TaskGuess(REGRESSION, "there are several targets")
        [name] = self.targets
        guess = guess_task(self.sheet.extras[name])
        if guess.task is None:
            raise self.sheet.origin.error(
                f"{guess.reason}. Pass --task {REGRESSION} to predict how many, or "
                f"--task {CLASSIFICATION} to predict which.",
                column=name,
            )
        return guess

    def _varying_targets(self) -> Array:
        y = self._numeric_targets()
        for name, values in zip(self.targets, y.T, strict=True):
            if values.min() == values.max():
                problem = f"{name!r} is always {values[0]:g}, so there is nothing to learn."
                raise self.sheet.origin.error(problem)
        return y

    def _classes(self) -> tuple[Array, Rows]:
        """Return the labels of the classes, and each row's place among them."""
        if len(self.targets) > 1:
            raise ValueError("classification takes one --target; several need numbers to predict.")
        [name] = self.targets
        origin = self.sheet.origin
        labels, classes = _number_labels(name, self.sheet)
        if len(labels) == 1:
            only = quoted(str(labels[0]))
            raise origin.error(f"{name!r} has one class, {only}, so there is nothing to learn.")
        hardly_repeat = len(labels) > max(_FEW_LABELS, len(classes) / 2)
        if len(labels) > MAX_CLASSES or (self.guess and hardly_repeat):
            raise origin.error(
                f"{name!r} has {len(labels):,} different values in {len(classes):,} rows, too many "
                f"to be classes (at most {MAX_CLASSES:,}, which must repeat). Is --target right?"
            )
        return labels, classes


def _time_setting(given: str | None, dataset: FileData) -> str | None:
    if given is None:
        return "auto"
    if given.lower() == "none" and given not in dataset.names:
        return None
    name = _find_one(given, dataset)
    if name not in dataset.columns:
        raise ValueError(f"--time names {name!r}, which is the target or is left out.")
    return name


def _add_file_labels(dataset: FileData, paths: list[str]) -> None:
    """Add the files' names as the last column."""
    name = unused_name(FILE_LABEL, dataset.names)
    dataset.columns[name] = labels_by_file(paths, dataset.origin)
    dataset.names.append(name)


def _check_size(dataset: FileData, is_stream: bool) -> None:
    origin = dataset.origin
    if len(dataset.names) == 1 and is_stream:
        raise origin.error(
            f"it has only one column, {quoted(dataset.names[0])}, and a model needs a target too. "
            "If each file is one class, pass --label-by-file."
        )
    if len(dataset.names) == 1:
        separator = origin.options.spell("separator", ";")
        raise origin.error(
            f"it has only one column, {quoted(dataset.names[0])}, and a model needs inputs and a "
            f"target. If the separator was misjudged, pass {separator} or the like."
        )
    if not len(dataset):
        raise origin.error("it has a header and no rows.")


def _find(wanted: Sequence[str], dataset: FileData) -> list[str]:
    """Return the columns that a flag lists, each once, named as in the file."""
    places = find_columns(wanted, dataset.names, dataset.origin.sources[0])
    return list(dict.fromkeys(dataset.names[place] for place in places))


def _find_one(name: str | None, dataset: FileData) -> str | None:
    return _find([name], dataset)[0] if name else None


def _move_to_extras(names: Sequence[str | None], dataset: FileData) -> None:
    """Set apart the columns that are not inputs."""
    for name in names:
        if name is None or name in dataset.extras:
            continue
        if name not in dataset.columns:
            raise dataset.origin.error(f"column {name!r} cannot be both used and dropped.")
        dataset.extras[name] = dataset.columns.pop(name)
    if not dataset.columns:
        raise dataset.origin.error("no column is left to predict from.")


def _number_labels(name: str, dataset: FileData) -> tuple[Array, Rows]:
    """Return a target's labels, as whole numbers or as text, and each row's place among them."""
    cells = dataset.extras[name]
    if not isinstance(cells, Text) and _are_whole(cells):
        labels, places = np.unique(cells.astype(np.int64), return_inverse=True)
        return labels, places
    # The inputs may show that two spellings are different classes.
    inputs = [as_seconds(column) for column in dataset.columns.values()]
    as_arrays = [column.codes if isinstance(column, Text) else column for column in inputs]
    text = merged(name, as_text(cells), dataset.origin, others=as_arrays)
    return np.array(text.labels, dtype=object), text.codes


def _are_whole(values: Array) -> bool:
    if values.dtype.kind != "f":
        return False
    return bool(((values % 1 == 0) & (np.abs(values) < EXACT_WHOLES)).all())


def _as_target(name: str, cells: Cells, origin: FileOrigin) -> Array:
    """Return a regression's target as numbers, or raise an error that names a cell which is not."""
    if isinstance(cells, Text):
        is_word = [kind != NUMBER for kind in kinds_of(cells.labels)]
        if cells.declared and not any(is_word):  # the file's format called them categories
            return np.asarray(as_numbers(cells, name), dtype=np.float64)
        row, label = cells.first_row(is_word)
        problem = f"regression needs numbers, but this column is text, such as {quoted(label)}."
        raise origin.error(problem, row, name)
    if cells.dtype.kind == "M":
        raise origin.error(f"{name!r} holds dates, which cannot be predicted. Is --target right?")
    if problem_with_code := _sentinel_problem(cells, origin):
        row = int((cells == sentinel_in(cells)).argmax())
        raise origin.error(problem_with_code, row, name)
    return np.asarray(as_seconds(cells), dtype=np.float64)


def _sentinel_problem(cells: Cells, origin: FileOrigin) -> str | None:
    """Return what to say of a number such as -999 that looks like a code for a blank, if any."""
    if isinstance(cells, Text) or cells.dtype.kind != "f":
        return None
    sentinel = sentinel_in(cells)
    if sentinel is None or spell(sentinel) in origin.options.not_blanks:
        return None
    code = spell(sentinel)
    remedies = [
        Remedy("blanks", code, "if so"),
        Remedy("not_blanks", code, "if it is a real value"),
    ]
    return f"{code} is far from all other values, and may mean none. {origin.advice(remedies)}"


class ScoringData(LabelledFiles):
    """Holds files that are read as a model expects them, with `y` as its labels or as numbers.

    Attributes:
        predicted: the model's outputs. Of a stream, the rows are its windows that have one label.
    """

    def __init__(
        self, arguments: Namespace, files: list[str], fitted: Fitted, weight: str | None = None
    ) -> None:
        task = fitted.task
        expected = expected_by(fitted)
        reading = _reading_of_targets(expected)
        if isinstance(task, Classification):
            known = {spell(label): place for place, label in enumerate(task.classes)}
            blanks = tuple(blank for blank in reading.blanks if blank not in known)
            reading = Reading("category", blanks=blanks)
            categories = {**expected.categories, task.names[0]: {each.lower() for each in known}}
            expected = replace(expected, categories=categories)
        extra: dict[str, Reading | None] = {weight: None} if weight else {}
        by_file = getattr(arguments, "label_by_file", None)
        by_file = fitted.labelled_by_file if by_file is None else by_file
        if by_file:
            _check_file_labels(files, fitted)
        else:
            extra.update(dict.fromkeys(task.names, reading))
        how = (as_files(files), reading_options(arguments), expected, extra)
        dataset, of_windows = (
            read_windows(*how, fitted) if fitted.front_end else (read_files(*how), None)
        )
        if by_file:
            dataset.extras[task.names[0]] = labels_by_file(files, dataset.origin)
        super().__init__(dataset, task.names, weight)
        self.predicted = of_windows or _predict_rows(dataset, fitted)
        self.unit = "window" if of_windows else "row"
        if isinstance(task, Classification):
            text = _spelled_as_classes(as_text(dataset.extras[task.names[0]]), known, dataset)
            self.y = _as_classes(text, task.classes, known)
        else:
            self.y = self._numeric_targets()
            self._scale_percentages(task)

    def _scale_percentages(self, task: Any) -> None:
        """Turn a target's percentages into fractions, if that is what the model predicts."""
        sizes = np.hypot(task.center, task.scale)  # the root mean square of each in training
        for place, name in enumerate(self.targets):
            reading = self.sheet.extra_readings.get(name)
            if not reading or reading.unit != "%":
                continue
            size = np.sqrt(np.mean(self.y[:, place] ** 2))
            if sizes[place] <= 1 and size > _HALFWAY_TO_PERCENT * sizes[place]:
                self.y[:, place] = as_fractions(self.y[:, place])
                self.sheet.origin.note(f"Read column {name!r} as in training: 5% is 0.05.")


def _predict_rows(dataset: FileData, fitted: Fitted) -> Predicted:
    cells = fitted.predictor.encoder.cells_by_name(dataset.columns)
    return Predicted(fitted.predictor.outputs(cells, None), cells, np.arange(len(cells)))


def _check_file_labels(paths: list[str], fitted: Fitted) -> None:
    """Refuse files whose names cannot be the model's target."""
    task, labels = fitted.task, [label_of_file(path) for path in paths]
    if len(task.names) > 1:
        raise ValueError("--label-by-file gives one target, and this model has several.")
    if not isinstance(task, Classification):
        return
    classes = [spell(label) for label in task.classes]
    if {loosely(label) for label in labels}.isdisjoint(map(loosely, classes)):
        raise ValueError(
            f"each file's name is taken as its label, but the model has no class {listed(labels)}. "
            f"It has {listed(classes)}. Rename the files or, if they have a column "
            f"{task.names[0]!r}, evaluate them with --no-label-by-file."
        )


def _reading_of_targets(expected: Expected) -> Reading:
    """Return a reading for targets that were written like the model's other columns."""
    readings = expected.readings.values()
    blanks = dict.fromkeys(blank for reading in readings for blank in reading.blanks)
    marks = {reading.decimal for reading in readings} - {None}
    decimal = marks.pop() if len(marks) == 1 else None
    return Reading(decimal=decimal, blanks=tuple(blanks), is_target=True)


def _spelled_as_classes(text: Text, known: dict[str, Any], dataset: FileData) -> Text:
    """Respell labels such as $1,050 or 1:30:00 as the classes that `train` made of them."""
    if all(label in known for label in text.labels):
        return text
    origin = Origin("the target")
    origin.options = dataset.origin.options
    each_once = replace(text, codes=np.arange(len(text.labels)), declared=False)
    try:
        parsed = parse_columns({"labels": each_once}, Conventions(origin, {}))
    except ValueError:  # they are not values, or not clearly so
        return text
    values, reading = parsed["labels"], parsed.reading("labels")
    if isinstance(values, Text):
        return text
    spellings = [text.labels, as_text(values).objects()]
    if reading and reading.unit == "%":
        spellings.append(as_text(as_fractions(values)).objects())
    labels = [
        next((each for each in ways if each in known), ways[0])
        for ways in zip(*spellings, strict=True)
    ]
    return text.relabelled(labels)


def _as_classes(text: Text, classes: Array, known: dict[str, Any]) -> Array:
    """Return each label as the class that it spells, or as it is if the model has no such class."""
    text = text.relabelled(
        [label if label in known else _with_point(label) for label in text.labels]
    )
    case_matters = len({loosely(label) for label in known}) < len(known)
    places = Matcher(known, case_matters, unseen=-1).values(text).astype(int)
    if places.min() >= 0:
        return np.asarray(classes[places])
    return np.where(places < 0, text.objects(), classes.astype(object)[places])


def _with_point(label: str) -> str:
    return re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", label)
