"""Puts a stream's windows before the six stages, and its front end into what they return."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Rows
from ..tables.encoder import Encoder
from ..tables.table import Table
from ..tables.values.conventions import Origin
from ..tables.values.reading import Typed
from ..windows.cutting import Log, Stream, Windows, cut_for_training, targets_of_windows
from ..windows.front_end import FrontEnd
from ..windows.recordings import Spans, changes_of_target, end_to_end, window_means
from .data.labelled import Labelled
from .evaluate.stage import Outcome
from .options import Options
from .tasks.task import Task
from .type.columns import named_time, read_columns


class Cut(NamedTuple):
    """A stream as a table to fit, with a row for each window and a column for each feature."""

    options: Options
    data: Labelled  # its groups are what is held out whole
    validation: Labelled | None
    windows: Windows


def cut_stream(options: Options, task: Task, data: Labelled, validation: Labelled | None) -> Cut:
    """Cut the training samples into windows that overlap, and those for validation end to end."""
    assert options.window is not None
    if options.split == "groups" and data.groups is None:
        raise ValueError("split='groups' needs each row's group: pass groups= to fit, or --group.")
    columns, notes = read_columns(options, data)
    time = "auto" if options.time == "auto" else named_time(options, data.table)
    typed = {position: Typed(each.cells, each.reading) for position, each in columns.items()}
    log = data.log or Log(np.zeros(len(data.y), bool), Origin("X"), getattr(task, "classes", None))
    stream = Stream(data.table, typed, data.y, data.weights, data.groups, log)
    windows = cut_for_training(stream, options.window, options.split != "random", time)
    windows = windows._replace(notes=notes + windows.notes)

    rows = _rows_of_windows(data, windows.table, windows.firsts, options.window)
    rows = replace(rows, groups=windows.units, windows=windows.unit_name)
    if validation is not None:
        validation = _validation_windows(windows.front_end, validation)
    split = "time" if options.split == "time" else "groups"
    table_options = replace(
        options, window=None, drop=None, categorical=None, time=None, split=split
    )
    return Cut(table_options, rows, validation, windows)


def _validation_windows(front_end: FrontEnd, data: Labelled) -> Labelled:
    window = front_end.window
    starts = changes_of_target(data.y, window)
    starts[1:] |= np.diff(data.numbers) > 1  # where rows of weight 0 were left out
    firsts = end_to_end(Spans.of(starts), window)
    if not len(firsts):
        raise ValueError(
            f"The validation data has no whole window of {window:,} samples with one label."
        )
    table = front_end.table(front_end.samples(data.table), firsts)
    return _rows_of_windows(data, table, firsts, window)


def _rows_of_windows(samples: Labelled, features: Table, firsts: Rows, window: int) -> Labelled:
    y = targets_of_windows(samples.y, firsts, window)
    weights = window_means(samples.weights, firsts, window)
    return Labelled(features, y, weights, None, samples.numbers[firsts])


def with_front_end(outcome: Outcome, cut: Cut) -> Outcome:
    """Give the model its front end. It forgets the features that it does not use."""
    fitted = outcome.fitted
    encoder = Encoder(list(fitted.predictor.encoder.used), named=True)
    fitted = replace(
        fitted,
        predictor=replace(fitted.predictor, encoder=encoder),
        front_end=cut.windows.front_end,
        notes=(*cut.windows.notes, *fitted.notes),
    )
    return outcome._replace(fitted=fitted, windows=cut.data)
