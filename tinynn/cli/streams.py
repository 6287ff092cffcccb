"""Reads files as a stream: finds their takes, labels them by name, and cuts them into windows."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Mask, Rows
from ..reporting import counted
from ..tables.cells import Cells, Text, joined
from ..tables.files.file_data import FileData, FileOrigin
from ..tables.names import fold
from ..tables.table import Table
from ..tables.values.reading import Columns
from ..windows.front_end import FrontEnd, refuse_gaps
from ..windows.recordings import Spans, end_to_end

FIRST_ROW = "first row"


def label_of_file(path: str) -> str:
    """Return a file's name without its folder and its ending, as "punch" for logs/punch.csv.gz."""
    if path == "-":
        raise ValueError("--label-by-file needs named files, and standard input has no name.")
    name = os.path.basename(path)
    if name.lower().endswith(".gz"):
        name = name[: -len(".gz")]
    return os.path.splitext(name)[0]


def labels_by_file(paths: Sequence[str], origin: FileOrigin) -> Text:
    """Return a column that has, for each row, the label of its file."""
    lengths = np.diff(origin.ends, prepend=0)
    if not lengths.all():
        raise origin.sources[int(lengths.argmin())].error("it has no rows.")
    labels, codes = np.unique([label_of_file(path) for path in paths], return_inverse=True)
    return Text(np.repeat(codes, lengths), labels.tolist(), declared=True)


def unused_name(name: str, names: Iterable[str]) -> str:
    """Return a name for one more column."""
    taken = {fold(each) for each in names}
    while fold(name) in taken:
        name += "_"
    return name


def recording_starts(origin: FileOrigin) -> Mask:
    """Mark the rows that begin a file, or follow a blank line or any other that is not data."""
    starts = np.zeros(len(origin.lines), bool)
    for first, end in zip([0, *origin.ends], origin.ends, strict=False):
        lines = origin.lines[first:end]
        starts[first:end] = _after_a_gap(lines, _usual_step(lines))
    return starts


def _usual_step(lines: Rows) -> int:
    """Return the lines that a row takes. Some logs have an empty line after every one."""
    return int(np.median(np.diff(lines))) if len(lines) > 1 else 1


def _after_a_gap(lines: Rows, step: int) -> Mask:
    return np.concatenate([[True], np.diff(lines) > step])[: len(lines)]


class Batch(NamedTuple):
    """Holds some consecutive samples of a file, and the whole windows among them."""

    features: FileData  # a row for each window, with the file's own row at which it starts
    extras: dict[str, Cells]  # the file's other columns, with a row for each sample
    firsts: Rows  # where each window starts in those


def batches(chunks: Iterable[FileData], front_end: FrontEnd) -> Iterator[Batch]:
    """Yield the windows of one file, which start again with each of its recordings.

    Only the samples of an unfinished window are carried over from one chunk to the next.
    """
    window = front_end.window
    samples, lines = np.empty((0, len(front_end.channels))), np.empty(0, np.intp)
    extras: dict[str, Cells] = {}
    rows = windows = step = 0
    for chunk in chunks:
        origin = chunk.origin
        if not len(chunk):
            continue
        arrived = front_end.encoder.cells_by_name(chunk.columns)
        refuse_gaps(arrived, front_end.channels, origin)
        extras = {
            name: joined([extras[name], cells]) if len(lines) else cells
            for name, cells in chunk.extras.items()
        }
        rows_before = rows - len(lines)
        samples = np.concatenate([samples, arrived])
        lines = np.concatenate([lines, origin.lines])
        step = step or _usual_step(lines)
        recordings = Spans.of(_after_a_gap(lines, step))
        firsts = end_to_end(recordings, window)
        if len(firsts):
            features = _as_chunk(front_end.table(samples, firsts), chunk, lines[firsts])
            features.extras = {FIRST_ROW: rows_before + firsts}
            yield Batch(features, extras, firsts)

        rows, windows = rows + len(chunk), windows + len(firsts)
        unfinished = slice(len(lines) - recordings.lengths[-1] % window, None)
        samples, lines = samples[unfinished], lines[unfinished]
        extras = {name: cells[unfinished] for name, cells in extras.items()}
    if not windows:
        raise origin.error(
            f"it has {counted(rows, 'row')}, and no recording as long as the model's window of "
            f"{window:,}. A blank line, or any other that is not data, ends a recording."
        )
    if left := rows - windows * window:
        origin.sources[0].notes.add(
            f"Left out {counted(left, 'row')} after the last whole window of a recording."
        )


def _as_chunk(table: Table, source: FileData, lines: Rows) -> FileData:
    """Dress a table of windows as if it had been read from these lines."""
    origin = copy.copy(source.origin)
    origin.set_chunk(lines)
    columns = Columns({name: table.fetch(place) for place, name in enumerate(table.names)})
    return FileData(columns, origin, table.names, source.has_header)


def as_windows(chunks: Iterable[FileData], front_end: FrontEnd, file: str) -> Iterator[FileData]:
    """Turn chunks of samples into chunks of windows, each with the extras of its first sample.

    `file` is a name to put before them, or "" for none.
    """
    for features, extras, firsts in batches(chunks, front_end):
        where: dict[str, Cells] = {}
        if file:
            where[unused_name("file", extras)] = Text(np.zeros(len(firsts), np.intp), [file])
        where[unused_name(FIRST_ROW, extras)] = features.extras[FIRST_ROW]
        yield replace(features, extras=where | {name: extras[name][firsts] for name in extras})
