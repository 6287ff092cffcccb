"""Builds every feature that the candidate models may use."""

from dataclasses import replace

import numpy as np

from ...limits import MAX_CATEGORIES
from ...tables.cells import Text
from ...tables.encoder import Encoder
from ...tables.names import listed
from ...training import blas
from ..data.problem import Problem
from ..data.split import Split
from ..data.typed import TypedData
from ..options import Options
from ..settings import most_trees
from .doubtful_columns import settle_doubtful_columns
from .features import columns_with_features
from .folds import choose_folds
from .knots import with_knots
from .target_encoding import with_target_encoding


@blas.limited()  # with more threads BLAS could round differently
def encode(options: Options, typed: TypedData, split: Split) -> Problem:
    """Scale the columns, and add target encoding and knots, all for the most preferred loss.

    The types of a few columns can be told only from validation rows, so they are settled here.
    """
    problem = _scaled(options, typed, split)
    settled, notes = settle_doubtful_columns(options, problem, typed)
    if settled is not typed:
        problem = _scaled(options, settled, split)
    problem = replace(problem, notes=(*notes, *_notes_on_cut_categories(settled)))
    if split.kind == "time":
        problem = problem.level_after_learning()
    problem = with_target_encoding(problem)
    trees = most_trees(options, len(split.learning), split.holds_out)
    return with_knots(problem, trees, options)


def _scaled(options: Options, typed: TypedData, split: Split) -> Problem:
    """Make the problem with the features that need no target: scaling, calendars and one-hot."""
    data, task = typed.data, typed.tasks[0]
    columns = columns_with_features(options, typed.columns, of_windows=bool(data.windows))
    encoder = Encoder(columns, data.table.named)
    read_cells = {position: column.cells for position, column in typed.used.items()}
    cells = encoder.cells(replace(data.table, fetch=read_cells.__getitem__))
    y, weights = data.y, data.weights
    if typed.validation is not None:
        cells = np.concatenate([cells, encoder.cells(typed.validation.table)])
        y = np.concatenate([y, typed.validation.y])
        weights = np.concatenate([weights, typed.validation.weights])
    folds, trial_folds = choose_folds(options, split)
    return Problem(task, encoder, cells, y, task.targets(y), weights, split, folds, trial_folds)


def _notes_on_cut_categories(typed: TypedData) -> list[str]:
    names = [
        column.name
        for column in typed.used.values()
        if isinstance(column.cells, Text) and len(column.cells.labels) > MAX_CATEGORIES
    ]
    if not names:
        return []
    return [
        f"Only the commonest {MAX_CATEGORIES:,} categories of {listed(names)} are used. To learn "
        "from the others, group them."
    ]
