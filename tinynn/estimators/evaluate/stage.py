"""Scores the model on rows that it has not learned from, and packs up all that a fit leaves."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...training import blas
from ..data.labelled import Labelled
from ..data.problem import HeldOut
from ..data.solution import Solution, Tested
from ..data.split import Split
from ..data.typed import SetAside, TypedData
from ..model.fitted import Fitted
from ..model.result import Result
from ..options import Options
from ..tasks.regression import Regression
from .calibration import calibrate_intervals
from .evaluation import Evaluation
from .last_value import last_values
from .leaks import notes_on_leaks
from .scope import describe_scope, swept_columns
from .surrogate_errors import describe_errors


class Outcome(NamedTuple):
    fitted: Fitted
    evaluation: Evaluation | None  # what its score comes from
    split: Split
    swept: list[str]  # the columns between whose levels the score says nothing
    windows: Labelled | None = None  # the rows that were made of a stream


@blas.limited()  # with more threads BLAS could round differently
def evaluate(
    options: Options, typed: TypedData, split: Split, solution: Solution, tested: Solution
) -> Outcome:
    """`tested` is the solution itself, or its twin that has not learned from the test rows."""
    problem, predictor = solution.problem, solution.predictor
    held_out = tested.held_out
    if len(split.test):
        cells = tested.problem.cells_for(tested.predictor.encoder, split.test)
        held_out = HeldOut(split.test, tested.predictor.outputs(cells, options.threads))
    evaluation = Evaluation.of(problem, tested.problem.split.learning, held_out)
    if split.time and split.time.keys and split.holds_out and problem.is_scored_on_later_rows():
        repeated = last_values(problem, tested.problem.split.learning, held_out.rows)
        evaluation = replace(evaluation, last_values=repeated)
    if split.level_of is not None and isinstance(problem.task, Regression):
        evaluation = replace(evaluation, population=problem.targets)
    windows = typed.data.windows
    swept = [] if windows else swept_columns(split, problem.encoder.used, problem.cells)

    stop_reason = solution.stop_reason
    if options.solver == "lm":
        stop_reason += " " + describe_errors(options, typed, split, solution, held_out, swept)
    intervals = None
    if isinstance(problem.task, Regression) and split.holds_out:
        calibration = _for_intervals(solution, tested, held_out)
        intervals = calibrate_intervals(solution, calibration, options.seed)

    result = Result(
        rows=len(split.learning),
        validation_score=None,
        validation_spread=None,
        validation_metrics=evaluation.metrics(evaluation.outputs) if split.holds_out else {},
        scope=describe_scope(split, len(held_out.rows), swept, windows),
        baseline_score=0.0,
        beats_constant=evaluation.beats_constant(validated=split.holds_out),
        stop_reason=stop_reason,
        histories=solution.histories,
    )
    notes = [*typed.notes, *problem.notes, *notes_on_leaks(options, typed, split)]
    if typed.set_aside is not None:
        evaluation, result = _counting_set_aside(
            typed.set_aside, split, solution, evaluation, result
        )
        notes += [typed.set_aside.finding, typed.set_aside.advice]
    result = _with_scores(result, evaluation, split.holds_out)
    fitted = Fitted(predictor, problem.task, result, intervals, notes=tuple(notes))
    return Outcome(fitted, evaluation if split.holds_out else None, split, swept)


def _for_intervals(solution: Solution, tested: Solution, held_out: HeldOut) -> Tested:
    """Return the back-tests from several cuts if there were any, and else the scored rows."""
    problem, rows = solution.problem, held_out.rows
    time = problem.split.time
    if problem.split.kind == "time" and solution.backtests:
        return solution.backtests
    ahead = np.zeros(len(rows))
    if problem.split.kind == "time" and time is not None:
        ahead = (time.times[rows] - tested.problem.time_axis().end).clip(0)
    return Tested(held_out, ahead, problem.weights[rows], cuts=np.zeros(len(rows), np.intp))


def _with_scores(result: Result, evaluation: Evaluation, validated: bool) -> Result:
    baseline = evaluation.score(evaluation.baseline)[0]
    result = replace(result, baseline_score=round(baseline, 12) + 0.0)  # never -0.0
    if not validated:
        return result
    if evaluation.last_values is not None:
        ratio, beats = evaluation.against_last_value()
        result = replace(result, error_over_last_value=ratio, beats_last_value=beats)
    score, spread = evaluation.score(evaluation.outputs)
    return replace(result, validation_score=score, validation_spread=spread)


def _counting_set_aside(
    set_aside: SetAside, split: Split, solution: Solution, evaluation: Evaluation, result: Result
) -> tuple[Evaluation, Result]:
    """Score the rows that were set aside too, since they may be real after all."""
    scope = result.scope
    scored = np.arange(len(set_aside.places))
    if len(split.test):
        scored = np.flatnonzero(np.isin(set_aside.places, split.test))
    if len(scored) and split.holds_out:
        without, _ = evaluation.score(evaluation.outputs)
        scope += f" It also counts {len(scored):,} set aside, and is {without:.4f} without."
        data, predictor = set_aside.data.take(scored), solution.predictor
        outputs = predictor.outputs(predictor.encoder.cells(data.table), 1)
        evaluation = evaluation.with_rows(evaluation.task.targets(data.y), outputs, data.weights)
    rows = tuple(set_aside.data.numbers.tolist())
    return evaluation, replace(result, scope=f"{scope} {set_aside.finding}", set_aside=rows)
