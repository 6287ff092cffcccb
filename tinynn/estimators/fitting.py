"""One fit, from a table to a snapshot: prepare the problem, build a model, and score it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..training import blas
from . import surrogate
from .categories.effects import learn_effects
from .dates import with_dates_chosen
from .ensemble import solver as ensemble
from .fitted import Fitted
from .options import Options
from .predictor import Predictor
from .preparation import Labelled, prepare
from .problem import HeldOut, Problem, Solution
from .regression import solving
from .regression.intervals import calibrate
from .result import Evaluation, Result
from .small.stage import for_chip
from .splits.choice import scope, swept_columns
from .splits.split import Split
from .tasks.task import Task

_SOLVERS = {"adam": ensemble.solve, "lm": surrogate.solve}


class Outcome(NamedTuple):
    fitted: Fitted
    evaluation: Evaluation | None  # what its score comes from
    split: Split
    swept: list[str]  # the columns between whose levels the score says nothing


def fit(options: Options, task: Task, data: Labelled, validation: Labelled | None) -> Outcome:
    """The rows must all have a weight above 0."""
    problem, notes = prepare(options, task, data, validation)
    split = problem.split
    predictor, solution = _build(options, problem)
    tested, held_out = predictor, solution.held_out
    if len(split.testing):
        if split.kind == "time":  # the same steps again, without the latest rows
            problem = learn_effects(replace(problem, split=split.before_testing()))()
            tested, _ = _build(options, problem)
        outputs = tested.outputs(problem.cells_for(tested.encoder, split.testing), options.threads)
        held_out = HeldOut(split.testing, outputs)
    if options.precision != "int8":  # whose values saturate anyway
        problem = solving.capped(problem, predictor, held_out)
    evaluation = Evaluation.of(problem, held_out)
    swept, reason = swept_columns(split, problem.encoder.used, problem.cells), solution.stop_reason
    if options.solver == "lm":
        whole = replace(problem, split=split)
        reason += " " + surrogate.describe_errors(whole, predictor, held_out, swept)
    solution = replace(solution, stop_reason=reason)
    judged = np.unique(held_out.rows if split.holds_out else split.testing)
    intervals = calibrate(problem, predictor, evaluation, judged, options.seed)
    result = _result(split, swept, solution, evaluation)
    fitted = Fitted(predictor, problem.task, result, intervals, notes=tuple(notes))
    return Outcome(fitted, evaluation if split.holds_out else None, split, swept)


def _build(options: Options, problem: Problem) -> tuple[Predictor, Solution]:
    """The model to deliver, from the problem's learning rows."""
    with blas.limited():
        problem = with_dates_chosen(options, problem)
    solution = solving.solve(options, problem, partial(_SOLVERS[options.solver], options))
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
