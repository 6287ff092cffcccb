"""Predicts a file's rows a chunk at a time, so that memory does not grow with the file."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ..estimators.estimators import Classifier, Regressor
from ..network import Network
from ..neuron import Neuron
from ..tables.cells import Text, spell
from ..tables.columns import CategoryColumn
from ..tables.files.options import Expected
from ..tables.files.reader import Sheet, read_chunks
from ..tables.files.source import Source
from ..tables.names import fold
from .output import Output, header_text, rows_text
from .training_data import check_finite, take

_DIGITS = 7  # about what the networks' float32 holds
_VALUES_AT_ONCE = (
    2**20
)  # rows times outputs: short rows and many classes make a chunk's output large


@dataclass
class Tally:
    rows: int = 0
    outside: int | None = None  # rows outside the training range, if the model knows it
    outside_by_column: Counter[str] = field(default_factory=Counter)


def predict_file(
    model: Any, source: Source, out: IO[bytes], probabilities: bool, keep: Sequence[str]
) -> Tally:
    """Write a header and a row for each row of `source`, with its `keep` columns first."""
    if probabilities and not isinstance(model, Classifier):
        raise ValueError(
            f"--probabilities needs a classifier, and this is a {type(model).__name__}."
        )
    predictor = (
        _Bare(model, source)
        if isinstance(model, Neuron | Network)
        else _Estimator(model, probabilities)
    )
    step = _VALUES_AT_ONCE // len(predictor.names) + 1
    started = False
    for sheet in read_chunks(source, predictor.expected, keep):
        check_finite(sheet, source)
        # The header waits for the first rows, so that a file that is refused writes nothing.
        text = b"" if started else header_text(_header(list(sheet.copies), predictor.names))
        for start in range(0, len(sheet.lines), step):
            part = _part(sheet, slice(start, start + step))
            _write(out, text + rows_text([*part.copies.values(), *predictor.predict(part)]))
            predictor.tally.rows += len(part.lines)
            text = b""
        _write(out, text)
        started = True
    return predictor.tally


def _header(kept: list[str], predicted: list[str]) -> list[str]:
    """With the target among the columns kept, the prediction needs a name of its own."""
    taken = set(map(fold, kept))
    return kept + [f"predicted {name}" if fold(name) in taken else name for name in predicted]


def _write(out: IO[bytes], text: bytes) -> None:
    while text:  # under `python -u`, standard output may take only a part
        text = text[out.write(text) :]


def _part(sheet: Sheet, rows: Any) -> Sheet:
    columns = {name: take(cells, rows) for name, cells in sheet.columns.items()}
    copies = {name: Text(text.codes[rows], text.labels) for name, text in sheet.copies.items()}
    return Sheet(columns, sheet.lines[rows], sheet.names, sheet.has_header, copies)


class _Estimator:
    def __init__(self, model: Classifier | Regressor, probabilities: bool) -> None:
        self._model, self._probabilities = model, probabilities
        self.tally = Tally(outside=0)
        self.names = list(model.target_names_)
        self._labels = list(map(spell, model.classes_)) if isinstance(model, Classifier) else []
        if probabilities:
            self.names += [f"P({label})" for label in self._labels]

        used = [column for column in model.columns_ if column.kind != "unused"]
        inputs = [column.name for column in model.columns_]
        whole = list(inputs)
        positions = model.target_positions_ or range(
            len(inputs), len(inputs) + len(model.target_names_)
        )
        for position, name in sorted(zip(positions, model.target_names_, strict=True)):
            whole.insert(position, name)
        numbered = whole == [str(place + 1) for place in range(len(whole))]
        self.expected = Expected(
            {column.name: column.kind for column in used},
            {
                column.name: set(map(fold, column.categories + column.rare))
                for column in used
                if isinstance(column, CategoryColumn)
            },
            [whole, inputs, [column.name for column in used]],
            numbered or not hasattr(model, "feature_names_in_"),
        )

    def predict(self, sheet: Sheet) -> list[Output]:
        outside = self._model.outside_range(sheet.columns, by_column=True)
        self.tally.outside_by_column.update({n: int(rows.sum()) for n, rows in outside.items()})
        rows_outside = int(np.logical_or.reduce(list(outside.values())).sum())
        self.tally.outside = (self.tally.outside or 0) + rows_outside
        if isinstance(self._model, Regressor):
            values = self._model.predict(sheet.columns).reshape(len(sheet.lines), -1)
            return list(zip(values.T, _digits(self._model), strict=True))
        chances = self._model.predict_proba(sheet.columns)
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

    def __init__(self, model: Neuron | Network, source: Source) -> None:
        self._model, self._source = model, source
        self.tally = Tally()
        sizes = (model.inputs, 1) if isinstance(model, Neuron) else model.sizes
        self.names = [f"output {n + 1}" for n in range(sizes[-1])] if sizes[-1] > 1 else ["output"]
        whole = [str(place + 1) for place in range(sizes[0] + sizes[-1])]
        inputs = whole[: sizes[0]]
        self.expected = Expected(dict.fromkeys(inputs, "number"), {}, [whole, inputs], True)

    def predict(self, sheet: Sheet) -> list[Output]:
        matrix: NDArray[Any] = np.column_stack(list(map(np.asarray, sheet.columns.values())))
        unusable = ~(np.abs(matrix) <= np.finfo(np.float32).max)
        if unusable.any():
            row, place = np.argwhere(unusable)[0]
            problem = f"a {type(self._model).__name__} needs a float32 number in every cell."
            raise self._source.error(problem, int(sheet.lines[row]), str(place + 1))
        outputs = np.reshape(self._model.forward(matrix), (len(matrix), -1))
        return [(column, _DIGITS) for column in outputs.T]
