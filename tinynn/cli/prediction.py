"""Predicts a file's rows a chunk at a time, so that memory does not grow with the file."""

import math
from argparse import Namespace
from collections import Counter
from typing import IO, Any

import numpy as np

from ..arrays import FLOAT32_MAX, Array
from ..estimators.estimators import Classifier, Regressor
from ..estimators.fitted import Fitted
from ..network import Network
from ..neuron import Neuron
from ..reporting import counted
from ..tables.cells import Text, as_text, spell
from ..tables.columns import CategoryColumn
from ..tables.files.reader import Sheet, read_chunks
from ..tables.files.selection import Expected
from ..tables.files.source import open_source
from ..tables.names import fold
from ..tables.values.reading import Reading
from .output import Output, header_text, rows_text
from .reading import as_files, reading_options

_DIGITS = 7  # about what the networks' float32 holds
_VALUES_AT_ONCE = 2**20  # rows times outputs: many classes make a chunk's output large


def predict_files(model: Any, arguments: Namespace, out: IO[bytes]) -> list[str]:
    """Write a header, and a row for each row of the files. Returns notes, and then a summary."""
    if arguments.probabilities and not isinstance(model, Classifier):
        raise ValueError(
            f"--probabilities needs a classifier, and this is a {type(model).__name__}."
        )
    if arguments.interval is not None and not isinstance(model, Regressor):
        raise ValueError(f"--interval needs a regressor, and this is a {type(model).__name__}.")
    literal = isinstance(model, Neuron | Network)
    writer = _Outputs(model) if literal else _Predictions(model.snapshot(), arguments)
    files, options = as_files(arguments.files), reading_options(arguments)
    notes, count, started = [], 0, False
    step = _VALUES_AT_ONCE // len(writer.names) + 1
    for file in files:
        with open_source(file, options) as source:
            for sheet in read_chunks(source, writer.expected, arguments.keep):
                check_finite(sheet)
                cells = writer.cells(sheet)
                # The header waits for the first rows, so that a refused file writes nothing.
                if not started:
                    _write(out, header_text(_header(list(sheet.extras), writer.names)))
                for rows in (slice(start, start + step) for start in range(0, len(sheet), step)):
                    kept = [as_text(column[rows]) for column in sheet.extras.values()]
                    _write(out, rows_text([*kept, *writer.columns(cells[rows])]))
                count, started = count + len(sheet), True
        notes += [f"{source.name}: " * (len(files) > 1) + note for note in source.notes]
    return [*notes, f"Predicted {counted(count, 'row')}{writer.summary()}."]


def check_finite(sheet: Sheet) -> None:
    for name, cells in (sheet.columns | sheet.extras).items():
        if not isinstance(cells, Text) and cells.dtype.kind == "f" and np.isinf(cells).any():
            row = int(np.isinf(cells).argmax())
            advice = sheet.rows.options.spell("blanks", cells[row])
            problem = f"the number is infinite. Correct it, or pass {advice} if it means no value."
            raise sheet.rows.error(problem, row, name)


def expected_by(fitted: Fitted) -> Expected:
    encoder, targets = fitted.predictor.encoder, fitted.task.names
    inputs, used = [column.name for column in encoder.columns], encoder.used
    whole, end = list(inputs), len(inputs)
    positions = fitted.target_positions or range(end, end + len(targets))
    for position, name in sorted(zip(positions, targets, strict=True)):
        whole.insert(position, name)
    labelled = [column for column in used if isinstance(column, CategoryColumn)]
    return Expected(
        {column.name: column.reading for column in used},
        {column.name: set(map(fold, column.categories + column.rare)) for column in labelled},
        [whole, inputs, [column.name for column in used]],
        numbered=not encoder.named or whole == [str(place + 1) for place in range(len(whole))],
    )


def _header(kept: list[str], predicted: list[str]) -> list[str]:
    """With the target among the columns kept, the prediction needs a name of its own."""
    taken = set(map(fold, kept))
    return kept + [f"predicted {name}" if fold(name) in taken else name for name in predicted]


def _write(out: IO[bytes], text: bytes) -> None:
    while text:  # under `python -u`, standard output may take only a part
        text = text[out.write(text) :]


class _Predictions:
    """Of a Classifier or a Regressor. It counts the rows outside the training range."""

    def __init__(self, fitted: Fitted, arguments: Namespace) -> None:
        self._fitted, self._coverage, self._outside = fitted, arguments.interval, 0
        self._outside_by_column: Counter[str] = Counter()
        self._labels = list(map(spell, getattr(fitted.task, "classes", ())))
        self.names, self.expected = list(fitted.task.names), expected_by(fitted)
        self.names += [f"P({label})" for label in self._labels if arguments.probabilities]
        if self._coverage is not None:
            fitted.require_intervals().factors(self._coverage)  # refuses before any output
            self.names += [f"{name} {end}" for end in ("low", "high") for name in self.names]

    def cells(self, sheet: Sheet) -> Array:
        return self._fitted.predictor.encoder.cells_by_name(sheet.columns)

    def columns(self, cells: Array) -> list[Output]:
        fitted: Any = self._fitted
        task, outside = fitted.task, fitted.predictor.encoder.outside_range(cells)
        self._outside_by_column.update({name: int(rows.sum()) for name, rows in outside.items()})
        self._outside += int(np.logical_or.reduce(list(outside.values())).sum())
        outputs = fitted.predictor.outputs(cells, None)
        if self._labels:
            chances = task.probabilities(outputs)
            shown = [(column, _DIGITS) for column in chances.T if self.names[1:]]
            return [Text(chances.argmax(axis=1), self._labels), *shown]
        parts = [task.predictions(outputs)]
        parts += fitted.interval(cells, outputs, self._coverage) if self._coverage else ()
        # A target near 1,700,000,000 that varies by 60 needs more digits than one near 0.
        offsets = np.abs(task.center) / task.divisor
        digits = [min(_DIGITS + math.ceil(math.log10(max(offset, 1))), 17) for offset in offsets]
        return list(zip(np.column_stack(parts).T, digits * len(parts), strict=True))

    def summary(self) -> str:
        worst = (+self._outside_by_column).most_common()
        parts = [f"{count:,} in {name!r}" for name, count in worst[:5]] + ["..."] * (len(worst) > 5)
        where = f" ({', '.join(parts)})" * bool(parts)
        return f", {self._outside:,} outside the training range{where}"


class _Outputs:
    """Of a Neuron or a Network, which knows nothing of names, blanks or ranges."""

    def __init__(self, model: Neuron | Network) -> None:
        self._model = model
        sizes = (model.inputs, 1) if isinstance(model, Neuron) else model.sizes
        self.names = [f"output {n + 1}" for n in range(sizes[-1])] if sizes[-1] > 1 else ["output"]
        whole = [str(place + 1) for place in range(sizes[0] + sizes[-1])]
        inputs = whole[: sizes[0]]
        self.expected = Expected(dict.fromkeys(inputs, Reading()), {}, [whole, inputs], True)

    def cells(self, sheet: Sheet) -> Array:
        matrix = np.column_stack(list(sheet.columns.values()))
        for row, place in np.argwhere(~(np.abs(matrix) <= FLOAT32_MAX))[:1]:
            problem = f"a {type(self._model).__name__} needs a float32 number in every cell."
            raise sheet.rows.error(problem, int(row), str(place + 1))
        return matrix

    def columns(self, cells: Array) -> list[Output]:
        outputs = np.reshape(self._model.forward(cells), (len(cells), -1))
        return [(column, _DIGITS) for column in outputs.T]

    def summary(self) -> str:
        return ""
