"""Asks validation rows about the columns whose values alone do not tell what they are.

Whole numbers may be codes for categories, and a column that looks like an ID may predict.
"""

import math
from dataclasses import replace

import numpy as np

from ...arrays import Array, Floats, Rows
from ...tables.name_hints import ID, name_hint
from ...tables.parsing import type_table
from ..data.problem import Problem
from ..data.typed import MOST_ONE_HOT, TypedColumn, TypedData
from ..options import Options
from ..selection import Measured, RowLosses, select
from .effects import MOST_ROWS, baseline_for, linear_residuals, shrunk_effects

_ROWS_FOR_EACH_CODE = 4  # on average, at the least
_FIRST_ROWS = 12  # that spare most measured columns a sort
_OUTPUTS = 8  # more targets or classes are mixed into so many
_MARGIN = 0.02  # of the loss. It is wide, since a table may have many columns to ask about.


def settle_doubtful_columns(
    options: Options, problem: Problem, typed: TypedData
) -> tuple[TypedData, list[str]]:
    """Return the data with each column taken for what it is, and notes for the user."""
    rows = np.random.default_rng(0).permutation(problem.split.learning)[:MOST_ROWS]
    may_be_codes = {}
    are_features = bool(typed.data.windows)  # which are whole numbers, but never codes
    if options.solver == "adam" and problem.split.holds_out and not are_features:
        may_be_codes = _whole_numbers_that_repeat(typed, rows)
    for position in problem.split.time.factors if problem.split.time else ():
        may_be_codes.pop(position, None)  # as a category, every later time would be unknown
    if not may_be_codes and not typed.doubtful:
        return typed, []

    test = _EffectTest(problem, rows)
    changed, notes = {}, []
    codes = [position for position, own in may_be_codes.items() if test.is_unordered(position, own)]
    for position, (cells, reading) in type_table(typed.data.table, codes, codes)[0].items():
        changed[position] = TypedColumn(typed.columns[position].name, cells, reading)
    for position, column in typed.doubtful.items():
        if problem.split.holds_out and not test.predicts(column):
            continue
        if column.kind == "category" or name_hint(column.name) != ID:
            changed[position] = column
        elif problem.split.holds_out and problem.split.kind == "random":
            notes.append(
                f"Column {column.name!r} predicts the target, but was left out since it is named "
                "like an ID. If it is a measurement, rename it to keep it; if not, list it in "
                "drop=."
            )
    if not changed:
        return typed, notes
    columns = [changed.get(position, column) for position, column in enumerate(typed.columns)]
    return replace(typed, columns=columns), notes


def _whole_numbers_that_repeat(typed: TypedData, rows: Rows) -> dict[int, Rows]:
    """Return the columns that could be codes, by position, with their values numbered in order."""
    most_codes = len(typed.data.y) / _ROWS_FOR_EACH_CODE
    found = {}
    for position, column in typed.used.items():
        if column.kind != "number" or (column.numbers[rows[:_FIRST_ROWS]] % 1 > 0).any():
            continue
        distinct, codes = np.unique(column.numbers[rows], return_inverse=True)
        if MOST_ONE_HOT < len(distinct) <= most_codes and not (distinct % 1 > 0).any():
            found[position] = codes
    return found


class _EffectTest:
    """Learns the effects of a column's values on each half of the rows, to predict the other."""

    def __init__(self, problem: Problem, rows: Rows) -> None:
        self._problem = problem
        self._rows = rows
        self._baseline = baseline_for(problem, rows, _OUTPUTS)
        self._residuals, self._slopes = linear_residuals(
            self._baseline, self._baseline.values, np.arange(len(rows))
        )
        units = problem.split.units
        self._halves = np.random.default_rng(0).permutation(units.max() + 1)[units[rows]] % 2

    def predicts(self, column: TypedColumn) -> bool:
        """Return whether a column that was left out tells the residuals, or how large they are."""
        codes = column.numbers[self._rows]
        if column.kind == "category":
            return self._helps(codes + 1, self._residuals)
        ranks = codes.argsort().argsort()
        bins = ranks // (2 * math.isqrt(len(ranks)))
        sizes = np.abs(self._residuals)
        return self._helps(bins, self._residuals) or self._helps(bins, sizes - sizes.mean(axis=0))

    def is_unordered(self, position: int, codes: Rows) -> bool:
        """Return whether each value has an effect that the values beside it do not share."""
        own = self._problem.encoder.encoding.sources[self._baseline.features] == position
        without_column = self._residuals + self._baseline.inputs[:, own] @ self._slopes[own]
        # Categories say nothing of a value that was not seen, so they are credited with only
        # half of what they explain.
        unexplained = without_column - self._from_other_half(codes, without_column)
        as_categories = self._losses(np.hstack([without_column, unexplained]) / math.sqrt(2))
        neighbours = self._from_other_half(codes, self._residuals, steps=(-1, 1))
        candidates = [
            Measured(False, self._losses(self._residuals)),
            Measured(False, self._losses(self._residuals - neighbours)),
            Measured(True, as_categories),
        ]
        return select(candidates, _MARGIN).choice

    def _helps(self, codes: Rows, values: Floats) -> bool:
        without = Measured(False, self._losses(values))
        with_effects = Measured(True, self._losses(values - self._from_other_half(codes, values)))
        return select([without, with_effects], _MARGIN).choice

    def _from_other_half(self, codes: Rows, values: Floats, steps: tuple[int, ...] = (0,)) -> Array:
        """Return for each row the other half's mean effect of the codes so many steps away."""
        count = codes.max() + 2  # with an empty code past both ends
        tables = np.array(
            [shrunk_effects(codes, count, values, 1.0 * (self._halves != half)) for half in (0, 1)]
        )
        return np.asarray(np.mean([tables[self._halves, codes + step] for step in steps], axis=0))

    def _losses(self, residuals: Floats) -> RowLosses:
        return self._problem.row_losses(self._rows, np.square(residuals).sum(axis=1))
