"""Asks held-out rows about the columns whose values alone do not tell what they are.

Whole numbers may be codes for categories, and a column that looks like an ID may be a measurement.
"""

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Floats, Rows
from ...tables.cells import Text
from ...tables.column_types import MOST_ONE_HOT, TypedTable
from ...tables.identifiers import names_the_row, sorted_by_target
from ..problem import Problem
from .residuals import Baseline, from_other_half, halves, helps

_ROWS_PER_CODE = 4  # on average, at the least
_SLOPES = 8  # that a column left out as an ID is tried with
_UNORDERED = 0.5  # how much a code's neighbours may share its effect


class Findings(NamedTuple):
    categorical: list[int]  # the positions of columns to take as categories after all
    kept: list[int]  # and of those to take as numbers
    notes: list[str]


def screen(problem: Problem, typed: TypedTable, codes: bool) -> Findings:
    """Columns of whole numbers are tried as categories only if `codes` is set."""
    encoder, split, found = problem.encoder, problem.split, Findings([], [], [])
    rows, half = halves(split)
    numbers = {
        position: numbered
        for place, position in enumerate(encoder.positions)
        if codes
        and split.holds_out
        and encoder.used[place].kind == "number"
        and (numbered := _codes(problem.cells[:, place], rows, len(split.learning))) is not None
    }
    if not (numbers or typed.doubtful):
        return found
    baseline = Baseline(problem)
    left, slopes = baseline.fit(split.learning)
    left = left.take(rows, axis=1)

    for position, numbered in numbers.items():
        if _passes_quick_test(numbered, left) and helps(numbered, left, half):
            own = encoder.encoding.sources == position
            whole = left + slopes[:, own] @ problem.features[np.ix_(rows, own)].T
            same, *beside = (
                np.vdot(whole, from_other_half(numbered, whole, half, step)) for step in (0, -1, 1)
            )
            if np.mean(beside) < _UNORDERED * same:
                found.categorical.append(position)
    # A column may add to the target, or change the slope of another.
    products = [left, *(left * problem.features[rows, at] for at in baseline.inputs[:_SLOPES])]
    for position, cells in typed.doubtful.items():
        name = encoder.columns[position].name
        labels = cells.codes[rows] if isinstance(cells, Text) else _rank_bins(cells[rows])
        if split.holds_out:
            matters = any(helps(labels, each, half) for each in products)
        else:  # too few rows to tell
            matters = not names_the_row(name)
        if isinstance(cells, Text):
            if matters:
                found.categorical.append(position)
        elif matters:
            leaks = sorted_by_target(name, cells, problem.targets[: len(cells)])
            if not leaks and not names_the_row(name):
                found.kept.append(position)
            elif not names_the_row(name) or (not leaks and split.kind == "random"):
                why = "the table is sorted by the target" if leaks else "it is named like an ID"
                found.notes.append(
                    f"Column {name!r} predicts the target, but was left out since {why}. If it is "
                    "a measurement, rename it to keep it; if not, list it in drop=."
                )
    return found


def _codes(cells: Array, rows: Rows, total: int) -> Rows | None:
    """These rows' values numbered in order, if they are whole and repeat as categories do."""
    if (cells[rows[:50]] % 1 > 0).any():
        return None
    distinct, codes = np.unique(cells[rows], return_inverse=True)
    fits = MOST_ONE_HOT < len(distinct) <= min(total / _ROWS_PER_CODE, 0.9 * len(rows))
    return codes if fits and not (distinct % 1 > 0).any() else None


def _passes_quick_test(codes: Rows, left: Floats) -> bool:
    """Whether the codes' means explain more than chance would."""
    counts = np.bincount(codes)
    explained = sum(np.square(np.bincount(codes, each)) @ (1 / counts) for each in left)
    return bool(explained / (np.vdot(left, left) + 1e-12) > len(counts) / len(codes) + 0.01)


def _rank_bins(values: Array) -> Rows:
    return values.argsort().argsort() // (2 * math.isqrt(len(values)))
