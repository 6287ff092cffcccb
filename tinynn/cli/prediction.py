"""Predicts a file's rows a chunk at a time, so that memory does not grow with the file."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from ..arrays import Array
from ..estimators.estimators import Classifier, Regressor
from ..network import Network
from ..neuron import Neuron
from ..tables.cells import Text, as_text, spell
from ..tables.columns import CategoryColumn, UnusedColumn
from ..tables.files.reader import Sheet, read_chunks
from ..tables.files.selection import Expected
from ..tables.files.source import File, ReadOptions, open_source
from ..tables.names import fold
from ..tables.values.reading import Columns, Reading
from .output import Output, header_text, rows_text

_DIGITS = 7  # about what the networks' float32 holds
_VALUES_AT_ONCE = 2**20  # rows times outputs: many classes make a chunk's output large


@dataclass
class Tally:
    rows: int = 0
    outside: int | None = None  # rows outside the training range, if the model knows it
    outside_by_column: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def predict_files(
    model: Any,
    files: Sequence[File],
    options: ReadOptions,
    out: IO[bytes],
    probabilities: bool,
    coverage: float | None,
    keep: Sequence[str],
) -> Tally:
    """Write a header, and a row for each row of the files with its `keep` columns first."""
    if probabilities and not isinstance(model, Classifier):
        raise ValueError(
            f"--probabilities needs a classifier, and this is a {type(model).__name__}."
        )
    if coverage is not None and not isinstance(model, Regressor):
        raise ValueError(f"--interval needs a regressor, and this is a {type(model).__name__}.")
    bare = isinstance(model, Neuron | Network)
    predictor = _Bare(model) if bare else _Estimator(model, probabilities, coverage)
    tally, started = predictor.tally, False
    step = _VALUES_AT_ONCE // len(predictor.names) + 1
    for file in files:
        with open_source(file, options) as source:
            for sheet in read_chunks(source, predictor.expected, keep):
                check_finite(sheet)
                predictor.check(sheet)
                # The header waits for the first rows, so that a refused file writes nothing.
                if not started:
                    _write(out, header_text(_header(list(sheet.extras), predictor.names)))
                for start in range(0, len(sheet), step):
                    rows = slice(start, start + step)
                    kept = [as_text(cells[rows]) for cells in sheet.extras.values()]
                    columns = Columns({name: cells[rows] for name, cells in sheet.columns.items()})
                    columns.named = sheet.columns.named
                    _write(out, rows_text([*kept, *predictor.predict(columns)]))
                tally.rows, started = tally.rows + len(sheet), True
        tally.notes += [f"{source.name}: " * (len(files) > 1) + note for note in source.notes]
    return tally


def check_finite(sheet: Sheet) -> None:
    for name, cells in (sheet.columns | sheet.extras).items():
        if not isinstance(cells, Text) and cells.dtype.kind == "f" and np.isinf(cells).any():
            row = int(np.isinf(cells).argmax())
            advice = sheet.rows.option("blanks", cells[row])
            problem = f"the number is infinite. Correct it, or pass {advice} if it means no value."
            raise sheet.rows.error(problem, row, name)


def expected_by(model: Classifier | Regressor) -> Expected:
    used = [column for column in model.columns_ if not isinstance(column, UnusedColumn)]
    inputs = [column.name for column in model.columns_]
    whole, targets = list(inputs), model.target_names_
    positions = model.target_positions_ or range(len(inputs), len(inputs) + len(targets))
    for position, name in sorted(zip(positions, targets, strict=True)):
        whole.insert(position, name)
    named = hasattr(model, "feature_names_in_")
    return Expected(
        {column.name: column.reading for column in used},
        {
            c.name: set(map(fold, c.categories + c.rare))
            for c in used
            if isinstance(c, CategoryColumn)
        },
        [whole, inputs, [column.name for column in used]],
        numbered=not named or whole == [str(place + 1) for place in range(len(whole))],
        named=named,
    )


def _header(kept: list[str], predicted: list[str]) -> list[str]:
    """With the target among the columns kept, the prediction needs a name of its own."""
    taken = set(map(fold, kept))
    return kept + [f"predicted {name}" if fold(name) in taken else name for name in predicted]


def _write(out: IO[bytes], text: bytes) -> None:
    while text:  # under `python -u`, standard output may take only a part
        text = text[out.write(text) :]


class _Estimator:
    def __init__(
        self, model: Classifier | Regressor, probabilities: bool, coverage: float | None
    ) -> None:
        self._model, self._probabilities, self._coverage = model, probabilities, coverage
        self.tally = Tally(outside=0)
        self.names = list(model.target_names_)
        self._labels = list(map(spell, model.classes_)) if isinstance(model, Classifier) else []
        if probabilities:
            self.names += [f"P({label})" for label in self._labels]
        if coverage is not None:
            model.snapshot().require_intervals().factors(coverage)  # refuses before any output
            self.names += [f"{name} {end}" for end in ("low", "high") for name in self.names]
        self.expected = expected_by(model)

    def check(self, sheet: Sheet) -> None:
        """It takes any cell that could be read."""

    def predict(self, columns: Columns) -> list[Output]:
        outside = self._model.outside_range(columns, by_column=True)
        self.tally.outside_by_column.update({n: int(rows.sum()) for n, rows in outside.items()})
        rows_outside = int(np.logical_or.reduce(list(outside.values())).sum())
        self.tally.outside = (self.tally.outside or 0) + rows_outside
        if isinstance(self._model, Regressor):
            parts = [self._model.predict(columns)]
            parts += self._model.predict_interval(columns, self._coverage) if self._coverage else ()
            digits = _digits(self._model) * len(parts)
            return list(zip(np.column_stack(parts).T, digits, strict=True))
        chances = self._model.predict_proba(columns)
        labels = Text(chances.argmax(axis=1), self._labels)
        return [labels, *((column, _DIGITS) for column in chances.T if self._probabilities)]


def _digits(model: Regressor) -> list[int]:
    """A target near 1,700,000,000 that varies by 60 needs more digits than one near 0."""
    offsets = np.abs(model.target_center_) / np.where(
        model.target_scale_ > 0, model.target_scale_, 1
    )
    return [min(_DIGITS + math.ceil(math.log10(max(offset, 1))), 17) for offset in offsets]


class _Bare:
    """A Neuron or a Network, which knows nothing of names, blanks or ranges."""

    def __init__(self, model: Neuron | Network) -> None:
        self._model = model
        self.tally = Tally()
        sizes = (model.inputs, 1) if isinstance(model, Neuron) else model.sizes
        self.names = [f"output {n + 1}" for n in range(sizes[-1])] if sizes[-1] > 1 else ["output"]
        whole = [str(place + 1) for place in range(sizes[0] + sizes[-1])]
        inputs = whole[: sizes[0]]
        self.expected = Expected(dict.fromkeys(inputs, Reading()), {}, [whole, inputs], True)

    def check(self, sheet: Sheet) -> None:
        matrix = np.column_stack(list(sheet.columns.values()))
        unusable = ~(np.abs(matrix) <= np.finfo(np.float32).max)
        if unusable.any():
            row, place = np.argwhere(unusable)[0]
            problem = f"a {type(self._model).__name__} needs a float32 number in every cell."
            raise sheet.rows.error(problem, int(row), str(place + 1))

    def predict(self, columns: Columns) -> list[Output]:
        matrix: Array = np.column_stack(list(columns.values()))
        outputs = np.reshape(self._model.forward(matrix), (len(matrix), -1))
        return [(column, _DIGITS) for column in outputs.T]
