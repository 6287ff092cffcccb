"""Predicts a file's rows a chunk at a time, so that memory does not grow with the file."""

import math
from argparse import Namespace
from collections import Counter
from typing import Any

import numpy as np

from ..arrays import FLOAT32_MAX, Array
from ..estimators.estimators import Classifier, Regressor
from ..estimators.model.fitted import Fitted
from ..explanations.view import ModelView, place_of_class, require_two_classes
from ..network import Network
from ..neuron import Neuron
from ..reporting import counted, printable
from ..tables.cells import Cells, Text, as_readable_text, spell
from ..tables.columns import CategoryColumn
from ..tables.files.file_data import FileData
from ..tables.files.reader import read_chunks
from ..tables.files.selection import Expected
from ..tables.files.source import open_source
from ..tables.names import fold
from ..tables.values.reading import Reading
from .output import Numbers, Output, Writer
from .reading import as_files, reading_options
from .reasons import Reasons, background_files
from .streams import as_windows

_DIGITS = 7  # about what the networks' float32 holds
_FLOAT64_DIGITS = 17
_VALUES_AT_ONCE = 2**20  # rows times outputs: many classes make a chunk's output large
_COLUMNS_SHOWN = 5  # in the count of rows outside the training range


def predict_files(model: Any, arguments: Namespace, writer: Writer) -> list[str]:
    """Write a header, and a row for each row of the files. Returns notes, and then a summary."""
    predictor = _predictor_for(model, arguments)
    files = as_files(arguments.files)
    options = reading_options(arguments)
    notes: list[str] = []
    count = 0
    has_header = False
    for file in files:
        with open_source(file, options) as source:
            chunks = read_chunks(source, predictor.expected, copy=arguments.keep)
            if predictor.front_end:
                name = source.name if len(files) > 1 else ""
                chunks = as_windows(chunks, predictor.front_end, name)
            for chunk in chunks:
                check_finite(chunk)
                cells = predictor.cells(chunk)
                # The header waits for the first rows, so that a refused file writes nothing.
                if not has_header:
                    writer.write_header(_header(list(chunk.extras), predictor.names))
                    has_header = True
                _write_chunk(chunk, cells, predictor, writer)
                count += len(chunk)
        prefix = f"{source.name}: " if len(files) > 1 else ""
        notes += [prefix + note for note in source.notes]
    if count == 0:
        writer.write_rows(_no_rows(len(chunk.extras), predictor))
    unit = "window" if predictor.front_end else "row"
    notes += predictor.notes()
    return [*notes, f"Predicted {counted(count, unit)}{predictor.summary()}."]


class _TablePredictor:
    """Predicts with a Classifier or a Regressor, and counts the rows outside the training range."""

    def __init__(self, model: Any, arguments: Namespace) -> None:
        self._fitted = fitted = model.snapshot()
        self._coverage = arguments.interval
        self._with_probabilities = arguments.probabilities
        self._outside = 0
        self._outside_by_column: Counter[str] = Counter()
        self.labels = [spell(label) for label in getattr(fitted.task, "classes", ())]
        self.expected = expected_by(fitted)
        self.front_end = fitted.front_end
        targets = list(fitted.task.names)
        self.names = list(targets)
        if self._with_probabilities:
            self.names += [f"P({label})" for label in self.labels]
        if self._coverage is not None:
            fitted.require_intervals().factors(self._coverage)  # refuses before any output
            self.names += [f"{target} low" for target in targets]
            self.names += [f"{target} high" for target in targets]
        self._threshold = arguments.threshold
        self._positive = _positive_class(getattr(model, "classes_", None), arguments)
        self._called_positive = 0
        self.reasons = None
        if arguments.reasons:
            view = ModelView(model)
            background = self._background(arguments)
            self.reasons = Reasons(view, background, arguments.reasons, self._positive)
            self.names += self.reasons.names

    def _background(self, arguments: Namespace) -> Array:
        """Read the cells of the rows that reasons are measured against."""
        parts = []
        for file in as_files(background_files(arguments)):
            with open_source(file, reading_options(arguments)) as source:
                for chunk in read_chunks(source, self.expected):
                    check_finite(chunk)
                    parts.append(self.cells(chunk))
        return np.concatenate(parts)

    def cells(self, chunk: FileData) -> Array:
        """Return the matrix of cells that the model reads."""
        cells: Array = self._fitted.predictor.encoder.cells_by_name(chunk.columns)
        return cells

    def columns(self, cells: Array) -> list[Output]:
        """Return the output's columns for some rows."""
        self._count_outside(cells)
        outputs = self._fitted.predictor.outputs(cells, None)
        columns = self._classes(outputs) if self.labels else self._numbers(cells, outputs)
        return columns + self.reasons.columns(cells) if self.reasons else columns

    def _count_outside(self, cells: Array) -> None:
        outside_any = np.zeros(len(cells), dtype=bool)
        for name, rows in self._fitted.outside_range(cells).items():
            outside_any |= rows
            if rows.any():
                self._outside_by_column[name] += int(rows.sum())
        self._outside += int(outside_any.sum())

    def _classes(self, outputs: Array) -> list[Output]:
        probabilities = self._fitted.task.probabilities(outputs)
        classes = probabilities.argmax(axis=1)
        if self._threshold is not None and self._positive is not None:
            is_positive = probabilities[:, self._positive] >= self._threshold
            classes = np.where(is_positive, self._positive, 1 - self._positive)
            self._called_positive += int(is_positive.sum())
        columns: list[Output] = [Text(classes, self.labels)]
        if self._with_probabilities:
            columns += [Numbers(column, _DIGITS) for column in probabilities.T]
        return columns

    def _numbers(self, cells: Array, outputs: Array) -> list[Output]:
        task = self._fitted.task
        parts = [task.predictions(outputs)]
        if self._coverage is not None:
            parts += self._fitted.interval(cells, outputs, self._coverage)
        digits = [_digits_for(offset) for offset in np.abs(task.center) / task.divisor]
        columns: list[Output] = []
        for part in parts:
            by_target = np.reshape(part, (len(cells), -1)).T
            columns += [Numbers(*pair) for pair in zip(by_target, digits, strict=True)]
        return columns

    def notes(self) -> list[str]:
        """Say which class a threshold was for, and what any reasons are measured from."""
        notes = self.reasons.notes() if self.reasons else []
        if self._threshold is not None and self._positive is not None:
            label = self.labels[self._positive]
            rule = f"where P({label}) is {self._threshold:g} or more"
            notes.append(f"Answered {label!r} {counted(self._called_positive, 'time')}, {rule}.")
        return [printable(note) for note in notes]

    def summary(self) -> str:
        """Return the end of the last note: how many rows were outside the training range."""
        summary = f", {self._outside:,} outside the training range"
        worst = self._outside_by_column.most_common(_COLUMNS_SHOWN)
        parts = [f"{count:,} in {name!r}" for name, count in worst]
        if len(self._outside_by_column) > _COLUMNS_SHOWN:
            parts.append("...")
        return f"{summary} ({', '.join(parts)})" if parts else summary


def _positive_class(classes: Array | None, arguments: Namespace) -> int | None:
    """Return the place of the class that a threshold and reasons are for, if there are two."""
    threshold = arguments.threshold
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"--threshold is a probability from 0 to 1, not {threshold:g}.")
    if arguments.positive is not None:
        if threshold is None and not arguments.reasons:
            raise ValueError("--positive names the class for --threshold or --reasons. Pass one.")
        return place_of_class(classes, arguments.positive, "--positive")
    if threshold is not None:
        require_two_classes(classes, "--threshold")
    return 1 if classes is not None and len(classes) == 2 else None


def _digits_for(offset: float) -> int:
    """Return the digits for a target whose center is `offset` times its spread.

    A target near 1,700,000,000 that varies by 60 needs more digits than one near 0.
    """
    leading_digits = math.ceil(math.log10(max(offset, 1)))
    return min(_DIGITS + leading_digits, _FLOAT64_DIGITS)


class _NetworkPredictor:
    """Predicts with a Neuron or a Network, which knows nothing of names, blanks or ranges."""

    def __init__(self, model: Neuron | Network) -> None:
        self._model = model
        if isinstance(model, Neuron):
            inputs, outputs = model.inputs, 1
        else:
            inputs, outputs = model.sizes[0], model.sizes[-1]
        self.labels: list[str] = []
        self.front_end = self.reasons = None
        self.names = ["output"] if outputs == 1 else [f"output {n + 1}" for n in range(outputs)]
        input_names = _numbered_names(inputs)
        self.expected = Expected(
            readings=dict.fromkeys(input_names, Reading()),
            arrangements=[_numbered_names(inputs + outputs), input_names],
            numbered=True,
        )

    def cells(self, chunk: FileData) -> Array:
        """Return the matrix of inputs."""
        matrix = np.column_stack(list(chunk.columns.values()))
        unusable = np.argwhere(~(np.abs(matrix) <= FLOAT32_MAX))  # NaN fails the comparison too
        if len(unusable):
            row, place = unusable[0].tolist()
            problem = f"a {type(self._model).__name__} needs a float32 number in every cell."
            raise chunk.origin.error(problem, row, column=str(place + 1))
        return matrix

    def columns(self, cells: Array) -> list[Output]:
        """Return the output's columns for some rows."""
        outputs = np.reshape(self._model.forward(cells), (len(cells), -1))
        return [Numbers(column, _DIGITS) for column in outputs.T]

    def notes(self) -> list[str]:
        """Return none, since it takes no threshold and gives no reasons."""
        return []

    def summary(self) -> str:
        """Return nothing, since the model has no training range."""
        return ""


_AnyPredictor = _TablePredictor | _NetworkPredictor


def _predictor_for(model: Any, arguments: Namespace) -> _AnyPredictor:
    kind = type(model).__name__
    if arguments.probabilities and not isinstance(model, Classifier):
        raise ValueError(f"--probabilities needs a classifier, and this is a {kind}.")
    if arguments.interval is not None and not isinstance(model, Regressor):
        raise ValueError(f"--interval needs a regressor, and this is a {kind}.")
    if arguments.background and not arguments.reasons:
        raise ValueError("--background is for --reasons. Pass that too.")
    if not isinstance(model, Neuron | Network):
        return _TablePredictor(model, arguments)
    for flag in ("threshold", "positive", "reasons"):
        if getattr(arguments, flag) is not None:
            raise ValueError(f"--{flag} needs a model that `train` made, and this is a {kind}.")
    return _NetworkPredictor(model)


def _header(kept: list[str], predicted: list[str]) -> list[str]:
    """Return the output's names. If the target is kept, the prediction needs a name of its own."""
    taken = {fold(name) for name in kept}
    return kept + [f"predicted {name}" if fold(name) in taken else name for name in predicted]


def _write_chunk(chunk: FileData, cells: Array, predictor: _AnyPredictor, writer: Writer) -> None:
    step = _VALUES_AT_ONCE // len(predictor.names) + 1
    for start in range(0, len(chunk), step):
        rows = slice(start, start + step)
        kept = [_as_output(column[rows], predictor) for column in chunk.extras.values()]
        writer.write_rows([*kept, *predictor.columns(cells[rows])])


def _as_output(cells: Cells, predictor: _AnyPredictor) -> Output:
    """Return a kept column as text, and the first rows of windows as numbers."""
    if predictor.front_end and not isinstance(cells, Text) and cells.dtype.kind == "i":
        return Numbers(cells.astype(np.float64), _FLOAT64_DIGITS)
    return as_readable_text(cells)


def _no_rows(kept: int, predictor: _AnyPredictor) -> list[Output]:
    """Return empty columns, from which a typed format takes its types."""
    texts = kept + 1 if predictor.labels else kept
    reasons = predictor.reasons.columns(np.empty((0, 0))) if predictor.reasons else []
    numbers = kept + len(predictor.names) - texts - len(reasons)
    columns: list[Output] = [Text(np.empty(0, dtype=np.intp), []) for _ in range(texts)]
    return columns + [Numbers(np.empty(0), _DIGITS) for _ in range(numbers)] + reasons


def check_finite(dataset: FileData) -> None:
    """Raise an error that names the line of an infinite number, if there is one."""
    for name, cells in (dataset.columns | dataset.extras).items():
        if not isinstance(cells, Text) and cells.dtype.kind == "f" and np.isinf(cells).any():
            row = int(np.isinf(cells).argmax())
            advice = dataset.origin.options.spell("blanks", cells[row])
            problem = f"the number is infinite. Correct it, or pass {advice} if it means no value."
            raise dataset.origin.error(problem, row, name)


def expected_by(fitted: Fitted) -> Expected:
    """Describe the columns that a model reads, and the orders that a file may have them in."""
    encoder, targets = fitted.inputs, fitted.task.names
    inputs = [column.name for column in encoder.columns]
    used = [column.name for column in encoder.used]
    with_targets = list(inputs)
    positions = fitted.target_positions or range(len(inputs), len(inputs) + len(targets))
    for position, name in sorted(zip(positions, targets, strict=True)):
        with_targets.insert(position, name)
    categories = {
        column.name: {fold(label) for label in column.categories + column.rare}
        for column in encoder.used
        if isinstance(column, CategoryColumn)
    }
    clock = fitted.front_end.clock if fitted.front_end else None
    in_training = inputs if fitted.labelled_by_file else with_targets
    had_no_header = in_training == _numbered_names(len(in_training))
    return Expected(
        readings=dict(zip(used, encoder.readings, strict=True)),
        categories=categories,
        arrangements=[with_targets, inputs, used],
        numbered=had_no_header or not encoder.named,
        optional=[clock.name] if clock else [],
    )


def _numbered_names(count: int) -> list[str]:
    """Return the names that the columns of a file with no header get."""
    return [str(place + 1) for place in range(count)]
