"""Does the work of `tinynn explain`: reads the files, with their target if they have it."""

import os
from argparse import Namespace
from typing import Any

import numpy as np

from ..estimators.model.fitted import Fitted
from ..explanations.analysis import Analysis
from ..explanations.explanation import Explanation
from ..explanations.page.context import RowSource
from ..explanations.view import ModelView, place_of_class
from ..tables.encoder import CellMatrix
from ..tables.files.file_data import FileData, FileOrigin
from ..tables.files.formats import find_table
from ..tables.files.reader import read_files
from ..tables.files.source import open_source
from ..tables.names import listed
from . import report
from .prediction import expected_by
from .reading import as_files, reading_options
from .training_data import LabelledFiles, ScoringData


def explain_files(model: Any, arguments: Namespace) -> tuple[Explanation, str]:
    """Return the model's explanation on the files, and some lines on what was read."""
    view, fitted = ModelView(model), model.snapshot()
    positive = None
    if arguments.positive is not None:
        positive = place_of_class(view.classes, arguments.positive, "--positive")
    data: LabelledFiles
    try:
        data = ScoringData(arguments, arguments.files, fitted, arguments.weight)
    except ValueError:
        if not _lacks_targets(arguments, fitted):
            raise
        data, y = LabelledFiles(_read_inputs(arguments, fitted), [], arguments.weight), None
        lines = f"{report.describe_rows(data)}\n  It has no {listed(view.targets)} to score on."
    else:
        y, lines = data.y, report.describe_rows(data)
    cells = CellMatrix(view.encoder.cells_by_name(data.sheet.columns))
    analysis = Analysis(view, cells, y, data.weights, arguments.seed)
    return Explanation(analysis, _source(data.sheet.origin), positive), lines


def _lacks_targets(arguments: Namespace, fitted: Fitted) -> bool:
    """Return whether the first file has the model's columns and not its targets."""
    path, expected = arguments.files[0], expected_by(fitted)
    if path == "-" or not os.path.isfile(path):  # a pipe cannot be read again
        return False
    with open_source(path, reading_options(arguments)) as source:
        table = find_table(source, expected.vocabulary())
        try:
            expected.places_in(table, fitted.task.names)
        except ValueError:
            return True
    return False


def _read_inputs(arguments: Namespace, fitted: Fitted) -> FileData:
    extra = {arguments.weight: None} if arguments.weight else {}
    options = reading_options(arguments)
    return read_files(as_files(arguments.files), options, expected_by(fitted), extra)


def _source(origin: FileOrigin) -> RowSource:
    """Name files without their folders, since the page may be sent to anyone."""
    names = [os.path.basename(source.name) for source in origin.sources]

    def label(row: int) -> str:
        name = names[int(np.searchsorted(origin.ends, row, side="right"))]
        return f"{origin.lines[row]} of {name}" if len(names) > 1 else str(origin.lines[row])

    more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
    return RowSource(names[0] + more, "Line", label)
