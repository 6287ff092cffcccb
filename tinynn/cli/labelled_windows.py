"""Predicts the windows of labelled files a chunk at a time, and keeps what a score needs."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Mask, Rows
from ..estimators.model.fitted import Fitted
from ..reporting import counted
from ..tables.cells import Cells, Text, as_seconds, blanks_in, joined
from ..tables.files.file_data import FileData, FileOrigin
from ..tables.files.reader import read_chunks
from ..tables.files.selection import Expected
from ..tables.files.source import File, open_source
from ..tables.notes import Notes
from ..tables.values.reading import Columns, Reading, ReadOptions
from ..windows.recordings import has_one_label, window_means
from .streams import Batch, batches

_MOST_KEPT = 20_000  # windows whose features are kept, to rank the channels by


class Predicted(NamedTuple):
    """Holds a model's outputs for all the rows to score, and the cells of some."""

    outputs: Array
    cells: Array
    rows: Rows  # those that have cells


def read_windows(
    files: Sequence[File],
    options: ReadOptions,
    expected: Expected,
    extra: Mapping[str, Reading | None],
    fitted: Fitted,
) -> tuple[FileData, Predicted]:
    """Return the `extra` columns and the predictions, for each window that has one label."""
    front_end, predictor = fitted.front_end, fitted.predictor
    assert front_end is not None
    readings = {name: reading or Reading() for name, reading in extra.items()}
    expected = replace(expected, readings={**expected.readings, **readings})
    targets = [name for name in fitted.task.names if name in extra]
    parts: list[FileData] = []
    outputs = []
    kept = _EvenSample(len(predictor.encoder.used))
    for file in files:
        mixed = 0
        with open_source(file, options) as source:
            chunks = _with_extras(read_chunks(source, expected), list(extra))
            for batch in batches(chunks, front_end):
                part, is_scored = _labelled(batch, targets, front_end.window)
                mixed += len(is_scored) - len(part)
                parts.append(part)
                if is_scored.any():
                    cells = predictor.encoder.cells_by_name(batch.features.columns)[is_scored]
                    outputs.append(predictor.outputs(cells, None))
                    kept.add(cells)
        if mixed:
            source.notes.add(f"Left out {counted(mixed, 'window')} of mixed or missing labels.")
    if not outputs:
        raise parts[0].origin.error(
            f"no whole window of {front_end.window:,} samples has one label, so there is nothing "
            "to score."
        )
    return _joined(parts), Predicted(np.concatenate(outputs), kept.cells, kept.rows)


def _with_extras(chunks: Iterable[FileData], names: list[str]) -> Iterator[FileData]:
    for chunk in chunks:
        chunk.extras = {name: chunk.columns[name] for name in names}
        chunk.extra_readings = {name: chunk.columns.reading(name) for name in names}
        yield chunk


def _labelled(batch: Batch, targets: list[str], window: int) -> tuple[FileData, Mask]:
    """Return the extras of a batch's windows that have one label, and mark those windows."""
    firsts = batch.firsts
    is_scored = np.ones(len(firsts), bool)
    extras: dict[str, Cells] = {}
    numeric_targets = []
    for name, cells in batch.extras.items():
        if isinstance(cells, Text):
            extras[name] = cells[firsts]
            is_scored &= has_one_label(cells.codes, firsts, window)
        else:
            values = np.asarray(as_seconds(cells))
            extras[name] = window_means(values, firsts, window)
            if name in targets:
                numeric_targets.append(values)
        if name in targets:
            is_scored &= ~blanks_in(extras[name])
    if numeric_targets:
        is_scored &= has_one_label(np.column_stack(numeric_targets), firsts, window)
    part = replace(batch.features, columns=Columns(), extras=extras)
    part.keep(is_scored)
    return part, is_scored


class _EvenSample:
    """Keeps every row, then every second, every fourth and so on, so that few are ever held."""

    def __init__(self, columns: int) -> None:
        self.cells: Array = np.empty((0, columns))
        self.rows: Rows = np.empty(0, np.intp)
        self._seen = 0
        self._stride = 1

    def add(self, cells: Array) -> None:
        rows = np.append(self.rows, self._seen + np.arange(len(cells)))
        self._seen += len(cells)
        while self._seen > _MOST_KEPT * self._stride:
            self._stride *= 2
        wanted = rows % self._stride == 0
        self.cells, self.rows = np.concatenate([self.cells, cells])[wanted], rows[wanted]


def _joined(parts: list[FileData]) -> FileData:
    """Put the batches of all the files end to end."""
    first = parts[0]
    origin: FileOrigin = copy.copy(first.origin)
    origin.lines = np.concatenate([part.origin.lines for part in parts])
    ends = np.cumsum([len(part) for part in parts]).tolist()
    last_ends = {part.origin.sources[0]: end for part, end in zip(parts, ends, strict=True)}
    origin.sources, origin.ends = list(last_ends), list(last_ends.values())
    origin.notes = Notes()  # each file has taken its own
    extras = {name: joined([part.extras[name] for part in parts]) for name in first.extras}
    return replace(first, origin=origin, extras=extras)
