"""Chooses the features of dates, the loss and the model, each with `select`."""

import math
from dataclasses import replace

from ..data.problem import Problem
from ..data.solution import Solution
from ..options import Options
from ..progress import counting
from ..selection import select, select_in_trial
from ..settings import network_settings
from ..tasks.regression import MOST_LOG, Regression
from ..tasks.task import Task
from .backtests import predicts_later_rows
from .blend import Blend
from .dates import choose_date_features
from .search import ModelSearch
from .series import with_smoothing
from .surrogate import most_iterations

_LOSS_MARGIN = 0.2  # of the squared error, by which "mse" must beat a loss that suits the target
_HEADROOM = 1.5  # times the largest target, that a log link may predict
_CONFIRMED = 1e-3  # of a constant's loss; a log link that leaves less needs no cap


def select_model(
    options: Options, problem: Problem, tasks: list[Task], twin_of: Solution | None = None
) -> Solution:
    """Return the best model for the loss that suits the target best. Each task has one loss."""
    features = choose_date_features(options, problem)
    unit = "iteration" if options.solver == "lm" else "network"
    with counting(_most_work(options, problem), unit, options.progress) as progress:
        searches = [
            ModelSearch(options, problem.with_task(task), features, progress) for task in tasks
        ]
        solution = _best_model(options, searches).solution()
    if _can_follow_series(options, solution.problem):
        solution = with_smoothing(options, solution, features, twin_of)
    return _with_a_cap(solution)


def _can_follow_series(options: Options, problem: Problem) -> bool:
    """A surrogate must be smooth, and a model for a chip one small network."""
    if options.solver == "lm" or options.for_a_chip or not isinstance(problem.task, Regression):
        return False
    return problem.split.kind != "groups" and predicts_later_rows(options, problem)


def _best_model(options: Options, searches: list[ModelSearch]) -> Blend:
    for search in searches:
        if linear := search.sufficient_linear_model():
            return linear
    if options.solver == "lm":
        return select(searches, _LOSS_MARGIN).best_model()
    plain = [each for search in searches for each in search.plain_networks]
    if len(plain) > 1:  # one alone gets its trial later, beside the other kinds of network
        Blend.train_all(plain, trial=True)
    return select_in_trial(searches, _LOSS_MARGIN).best_model()


def _with_a_cap(solution: Solution) -> Solution:
    """Cap a log link, which would turn an unusual input into a huge prediction."""
    problem = solution.problem
    task = problem.task
    if not isinstance(task, Regression) or not task.logged.any():
        return solution
    grows = solution.smoothing or "trend" in solution.predictor.encoder.encoding.roles
    if grows or problem.unexplained_share(solution.held_out) < _CONFIRMED:
        return solution
    largest = float(problem.targets[:, task.logged].max(initial=1))
    capped = replace(task, cap=min(math.log(_HEADROOM * largest), MOST_LOG))
    return replace(solution, problem=problem.with_task(capped))


def _most_work(options: Options, problem: Problem) -> int:
    """Return about how many networks or iterations the candidates may take."""
    if options.solver == "lm":
        return most_iterations(options)
    split = problem.split
    kinds = network_settings(options, len(split.learning), problem.task.outputs, split.holds_out)
    # Each fold gets a network. In the trial it also gets the other kinds, and often one rival.
    return len(problem.folds) + len(kinds) * problem.trial_folds
