"""From a table to a Problem: type the columns, split the rows, and encode them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Array, Floats, Rows
from ..tables.column_types import MOST_ONE_HOT, TypedTable, plan_columns
from ..tables.ramps import plain_shape, robust_shape
from ..tables.table import Table
from ..training import blas
from . import surrogate
from .categories.effects import learn_effects
from .categories.screening import screen
from .options import Options
from .problem import Problem
from .regression.linear import better_task
from .small.stage import with_rows_to_score
from .splits.choice import choose_split
from .splits.split import FEWEST_ROWS_TO_HOLD_OUT, Split
from .tasks.task import Task

_MOST_ONE_HOT_FOR_LM = 200  # categories in a column


@dataclass(frozen=True)
class Labelled:
    """A table with what is known of each row."""

    table: Table
    y: Array  # (rows,) class numbers or (rows, targets) values
    weights: Floats
    groups: Rows | None = None

    def of(self, rows: Rows) -> Labelled:
        groups = None if self.groups is None else self.groups[rows]
        return Labelled(self.table.take(rows), self.y[rows], self.weights[rows], groups)

    def counted(self) -> Labelled:
        """Without the rows of weight 0."""
        return self if self.weights.all() else self.of(np.flatnonzero(self.weights))


def prepare(
    options: Options, task: Task, data: Labelled, validation: Labelled | None
) -> tuple[Problem, list[str]]:
    """The problem with each column taken for what it is, and notes on any that it leaves out.

    Each problem is deleted before the next is made, since its features are large.
    """
    if data.table.rows < 2:
        raise ValueError("X has only 1 sample to learn from, and a model needs 2 rows or more.")
    close = options.solver == "lm"
    # One network alone is meant to be small.
    shaper = plain_shape if close else partial(robust_shape, compact=options.networks == 1)
    one_hot = _MOST_ONE_HOT_FOR_LM if close else MOST_ONE_HOT
    plan = partial(
        plan_columns, data.table, options.drop, options.categorical, shaper, one_hot, y=data.y
    )
    typed = plan()
    problem = _encoded(options, task, data, validation, typed)
    with blas.limited():
        categorical, kept, notes = screen(problem, typed, codes=not close)
    if categorical or kept:
        split, typed = problem.split, plan(categorical, kept)
        del problem
        problem = _encoded(options, task, data, validation, typed, split)
    if other := better_task(problem):
        del problem
        return prepare(options, other, data, validation)
    with_effects = learn_effects(problem)
    del problem
    return with_effects(), typed.notes + notes


def _encoded(
    options: Options,
    task: Task,
    data: Labelled,
    validation: Labelled | None,
    typed: TypedTable,
    split: Split | None = None,
) -> Problem:
    encoder = typed.encoder
    cells, targets, weights = encoder.cells(typed.cells), task.targets(data.y), data.weights
    if validation is not None:
        split = Split.given(len(data.y), len(validation.y))
        cells = np.concatenate([cells, encoder.cells(validation.table)])
        targets = np.concatenate([targets, task.targets(validation.y)])
        weights = np.concatenate([data.weights, validation.weights])
    elif split is None:
        fewest = surrogate.FEWEST_TO_HOLD_OUT if options.solver == "lm" else FEWEST_ROWS_TO_HOLD_OUT
        known = (encoder.used, cells, targets, data.groups)
        split = with_rows_to_score(
            options, choose_split(options.split, *known, fewest, options.seed)
        )
    return Problem.of(task, encoder, cells, targets, weights, split)
