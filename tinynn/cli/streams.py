"""Reads files as a stream: finds their recordings, and cuts them into windows a chunk at a time."""

import copy
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Mask, Rows
from ..reporting import counted
from ..tables.cells import Cells, Text, as_seconds, as_spelled, joined
from ..tables.files.file_data import FileData, FileOrigin
from ..tables.files.layout import EMPTY_ROWS
from ..tables.names import fold
from ..tables.notes import Notes
from ..tables.table import Table
from ..tables.values.conventions import Conventions, Origin
from ..tables.values.parser import parse_columns
from ..tables.values.reading import Columns
from ..windows.clock import Sampling, note_on_pauses
from ..windows.front_end import FrontEnd, refuse_gaps
from ..windows.recordings import Spans, end_to_end

FIRST_ROW = "first row"


def unused_name(name: str, names: Collection[str]) -> str:
    """Return a name for one more column."""
    taken = {fold(each) for each in names}
    while fold(name) in taken:
        name += "_"
    return name


def recording_starts(origin: FileOrigin) -> Mask:
    """Mark the rows that begin a file, or follow a blank line or any other that is not data."""
    by_file = np.split(origin.lines, origin.ends[:-1])
    return np.concatenate([_after_a_gap(lines, _usual_step(lines)) for lines in by_file])


def _usual_step(lines: Rows) -> int:
    """Return the lines that a row takes. Some logs have an empty line after every one."""
    return int(np.median(np.diff(lines))) if len(lines) > 1 else 1


def _after_a_gap(lines: Rows, step: int) -> Mask:
    return np.concatenate([[True], np.diff(lines) > step])[: len(lines)]


class Batch(NamedTuple):
    """Holds some consecutive samples of a file, and the whole windows among them."""

    features: FileData  # a row for each window
    extras: dict[str, Cells]  # the file's other columns, with a row for each sample
    firsts: Rows  # where each window starts in those
    rows_before: int  # the file's rows that come before these samples


def batches(chunks: Iterable[FileData], front_end: FrontEnd) -> Iterator[Batch]:
    """Yield the windows of one file, which start again with each of its recordings.

    Only the samples of an unfinished window are carried over from one chunk to the next.
    """
    window = front_end.window
    samples, lines = np.empty((0, len(front_end.channels))), np.empty(0, np.intp)
    times = np.empty(0)
    extras: dict[str, Cells] = {}
    rows = windows = step = longest = pauses = 0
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
        starts = _after_a_gap(lines, step)
        times = np.concatenate([times, _times_of(chunk)])
        paused = _pauses(front_end, times, starts, origin.sources[0].notes)
        recordings = Spans.of(starts | paused)
        firsts = end_to_end(recordings, window)
        if len(firsts):
            features = _as_chunk(front_end.table(samples, firsts), chunk, lines[firsts])
            yield Batch(features, extras, firsts, rows_before)

        rows, windows = rows + len(chunk), windows + len(firsts)
        pauses += int(paused.sum())
        longest = max(longest, int(recordings.lengths.max()))
        unfinished = slice(len(lines) - recordings.lengths[-1] % window, None)
        samples, lines, times = samples[unfinished], lines[unfinished], times[unfinished]
        extras = {name: _without_unused_labels(cells[unfinished]) for name, cells in extras.items()}
    if not windows:
        raise origin.error(
            f"its longest recording has {counted(longest, 'sample')}, which is shorter than the "
            f"model's window of {window:,}. A pause, a blank line or any other that is not data "
            "ends a recording."
        )
    notes = origin.sources[0].notes
    notes.withdraw(EMPTY_ROWS)  # they were not skipped, but parted the recordings
    if front_end.clock and pauses:
        notes.add(note_on_pauses(front_end.clock.name, pauses))
    if left := rows - windows * window:
        notes.add(
            f"Left out {counted(left, 'row')} at the end of a recording, too few for a window."
        )


def _times_of(chunk: FileData) -> Array:
    """Return the clock's readings. A model does not need them, so unreadable ones are NaN."""
    with suppress(ValueError):
        parsed = parse_columns(chunk.optional, Conventions(Origin("the clock"), {}))
        for cells in parsed.values():
            if not isinstance(cells, Text):
                return np.asarray(as_seconds(cells), np.float64)
    return np.full(len(chunk), np.nan)


def _pauses(front_end: FrontEnd, times: Array, starts: Mask, notes: Notes) -> Mask:
    """Mark the samples that follow a pause, and note a rate that does not suit the model."""
    if front_end.clock is None:
        return np.zeros_like(starts)
    sampling = Sampling(front_end.clock.name, times, starts, front_end.window)
    if uneven := sampling.note_on_steps():
        notes.add(uneven, kind="uneven sampling")
    if other_rate := sampling.note_on_rate(front_end.clock):
        notes.add(other_rate, kind="other rate")
    return sampling.pauses


def _without_unused_labels(cells: Cells) -> Cells:
    """Keep text, such as a time on every line, from piling up from one chunk to the next."""
    return as_spelled(cells.objects().tolist()) if isinstance(cells, Text) else cells


def _as_chunk(table: Table, source: FileData, lines: Rows) -> FileData:
    """Dress a table of windows as if it had been read from these lines."""
    origin = copy.copy(source.origin)
    origin.set_chunk(lines)
    columns = Columns({name: table.fetch(place) for place, name in enumerate(table.names)})
    return replace(
        source, columns=columns, origin=origin, names=table.names, extras={}, optional={}
    )


def as_windows(chunks: Iterable[FileData], front_end: FrontEnd, file: str) -> Iterator[FileData]:
    """Turn chunks of samples into chunks of windows, each with the extras of its first sample.

    Before those come the `file`, unless that is "", and the number of the window's first row.
    """
    for features, extras, firsts, rows_before in batches(chunks, front_end):
        where: dict[str, Cells] = {}
        if file:
            where[unused_name("file", extras)] = Text(np.zeros(len(firsts), np.intp), [file])
        where[unused_name(FIRST_ROW, extras)] = rows_before + firsts
        yield replace(features, extras=where | {name: extras[name][firsts] for name in extras})
