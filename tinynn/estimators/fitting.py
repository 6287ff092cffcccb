"""One fit, from a table to a snapshot: type the columns, split the rows, solve, and score."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..tables.column_types import MOST_ONE_HOT, TypedTable, plan_columns
from ..tables.ramps import plain_shape, robust_shape
from ..tables.table import Table
from ..training import blas
from . import surrogate
from .categories.effects import learn_effects
from .categories.screening import screen
from .dates import with_dates_chosen
from .ensemble import solver as ensemble
from .fitted import Fitted
from .options import Options
from .predictor import Predictor
from .problem import HeldOut, Problem, Solution
from .regression import solving
from .regression.intervals import calibrate
from .regression.linear import better_task
from .result import Evaluation, Result
from .small.stage import for_chip, with_rows_to_score
from .splits.choice import choose_split, scope, swept_columns
from .splits.split import FEWEST_ROWS_TO_HOLD_OUT, Rows, Split
from .tasks.task import Task, Weights


class Solver(NamedTuple):
    solve: Callable[[Options, Problem], Solution]
    fewest_to_hold_out: int  # distinct rows
    most_one_hot: int  # categories in a column


_SOLVERS = {
    "adam": Solver(ensemble.solve, FEWEST_ROWS_TO_HOLD_OUT, MOST_ONE_HOT),
    "lm": Solver(surrogate.solve, surrogate.FEWEST_TO_HOLD_OUT, 200),
}


@dataclass(frozen=True)
class Labelled:
    """A table with what is known of each row."""

    table: Table
    y: NDArray[Any]  # (rows,) class numbers or (rows, targets) values
    weights: Weights = None
    groups: Rows | None = None

    def of(self, rows: Rows) -> Labelled:
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        return Labelled(self.table.take(rows), self.y[rows], weights, groups)

    def counted(self) -> Labelled:
        """Without the rows of weight 0."""
        kept = self.weights is None or self.weights.all()
        return self if kept else self.of(np.flatnonzero(self.weights))  # type: ignore[arg-type]


class Outcome(NamedTuple):
    fitted: Fitted
    evaluation: Evaluation | None  # what its score comes from
    split: Split
    swept: list[str]  # the columns between whose levels the score says nothing


def fit(options: Options, task: Task, data: Labelled, validation: Labelled | None) -> Outcome:
    """The rows must all have a weight above 0."""
    problem, notes = _screened_problem(options, task, data, validation)
    if other := better_task(problem):
        del problem
        return fit(options, other, data, validation)
    split, with_effects = problem.split, learn_effects(problem)
    del problem  # its features are large
    problem = with_effects()
    predictor, solution = _build(options, problem)
    tested, held_out = predictor, solution.held_out
    if len(split.testing):
        if split.kind == "time":  # the same steps again, without the latest rows
            problem = learn_effects(replace(problem, split=split.before_testing()))()
            tested, _ = _build(options, problem)
        outputs = tested.outputs(problem.cells_for(tested.encoder, split.testing), options.threads)
        held_out = HeldOut(split.testing, outputs)
    evaluation = Evaluation.of(problem, held_out)
    swept, reason = swept_columns(split, problem.encoder.used, problem.cells), solution.stop_reason
    if options.solver == "lm":
        whole = replace(problem, split=split)
        reason += " " + surrogate.describe_errors(whole, predictor, held_out, swept)
    solution = replace(solution, stop_reason=reason)
    judged = np.unique(held_out.rows if split.holds_out else split.testing)
    intervals = calibrate(problem, predictor, evaluation, judged, options.seed)
    result = _result(split, swept, solution, evaluation)
    fitted = Fitted(predictor, task, result, intervals, notes=tuple(notes))
    return Outcome(fitted, evaluation if split.holds_out else None, split, swept)


def _screened_problem(
    options: Options, task: Task, data: Labelled, validation: Labelled | None
) -> tuple[Problem, list[str]]:
    """The problem with each column taken for what it is, and notes on any that it leaves out."""
    table, solver = data.table, _SOLVERS[options.solver]
    if table.rows < 2:
        raise ValueError("X has only 1 sample to learn from, and a model needs 2 rows or more.")
    # One network alone is meant to be small.
    robust = partial(robust_shape, compact=options.networks == 1)
    shaper = plain_shape if options.solver == "lm" else robust
    plan = partial(
        plan_columns,
        table,
        options.drop,
        options.categorical,
        shaper,
        solver.most_one_hot,
        y=data.y,
    )
    typed = plan()
    problem = _problem(options, task, data, validation, typed)
    with blas.limited():
        categorical, kept, notes = screen(problem, typed, codes=options.solver != "lm")
    if categorical or kept:
        split, typed = problem.split, plan(categorical, kept)
        del problem  # its features are large
        problem = _problem(options, task, data, validation, typed, split)
    return problem, typed.notes + notes


def _problem(
    options: Options,
    task: Task,
    data: Labelled,
    validation: Labelled | None,
    typed: TypedTable,
    split: Split | None = None,
) -> Problem:
    table, solver = data.table, _SOLVERS[options.solver]
    encoder = typed.encoder
    cells, targets, weights = encoder.cells(typed.cells), task.targets(data.y), data.weights
    if validation is None:
        known = (encoder.used, cells, targets, data.groups)
        fewest, seed = solver.fewest_to_hold_out, options.seed
        split = split or with_rows_to_score(
            options, choose_split(options.split, *known, fewest, seed)
        )
    else:
        split = Split.given(table.rows, validation.table.rows)
        cells = np.concatenate([cells, encoder.cells(validation.table)])
        targets = np.concatenate([targets, task.targets(validation.y)])
        if weights is not None or validation.weights is not None:
            parts = (
                np.ones(len(d.y)) if d.weights is None else d.weights for d in (data, validation)
            )
            weights = np.concatenate(list(parts))

    return Problem.of(task, encoder, cells, targets, weights, split)


def _build(options: Options, problem: Problem) -> tuple[Predictor, Solution]:
    """The model to deliver, from the problem's learning rows."""
    with blas.limited():
        problem = with_dates_chosen(options, problem)
    solution = solving.solve(options, problem, partial(_SOLVERS[options.solver].solve, options))
    predictor, solution = for_chip(options, problem, solution.predictor(problem), solution)
    if options.solver == "lm" and options.precision != "int8":
        predictor = replace(predictor, float64=True)
    return predictor, solution


def _result(split: Split, swept: list[str], solution: Solution, evaluation: Evaluation) -> Result:
    held = split.holds_out
    score, spread = evaluation.score(evaluation.outputs) if held else (None, None)
    return Result(
        len(split.learning),
        score,
        spread,
        evaluation.metrics(evaluation.outputs) if held else {},
        scope(split, len(evaluation.targets), swept),
        round(evaluation.score(evaluation.constant)[0], 12) + 0.0,
        evaluation.beats_constant() if held else evaluation.beats_constant(0),
        solution.stop_reason,
        solution.histories,
    )
