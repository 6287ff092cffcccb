"""Prunes the knots and distils the ensemble into one network.

For a chip, it teaches a smaller one if it does not fit, and the result may be rounded to int8.
"""

from dataclasses import replace

import numpy as np

from ...training import blas
from ..data.problem import HeldOut
from ..data.solution import Solution
from ..model.predictor import Predictor
from ..options import Options
from .budget import fit_budget
from .distillation import distil
from .levels import reading_the_time, with_levels
from .pruning import prune_knots
from .quantization import quantize
from .sizes import Sizer

_SAMPLE_ROWS = 4000  # that show how the features vary together
_MOST_INPUTS = 2000  # of a layer that is rounded as it is: error feedback is cubic in them
_MOST_BYTES = 30_000  # for an int8 student's inputs and layers, if the user set no budget


@blas.limited()  # with more threads BLAS could round differently
def compress(options: Options, solution: Solution) -> Solution:
    """Return the solution with the model to deliver."""
    problem = solution.problem
    if options.for_a_chip and options.scores_its_one_network and problem.split.holds_out:
        # The rows that score the model must play no part in compressing it.
        rows = np.setdiff1d(problem.split.learning, solution.held_out.rows)
        problem = problem.with_split(problem.split.learning_from(rows), problem.folds)
        solution = replace(solution, problem=problem)
    generator = np.random.default_rng(options.seed)
    sample, _ = problem.sample(problem.split.learning, _SAMPLE_ROWS, generator)

    cells = problem.cells_for(solution.predictor.encoder, sample)
    model = prune_knots(solution, cells, options.threads)
    model = distil(options, replace(solution, predictor=model))
    time = problem.split.time
    if problem.split.kind == "time" and time and time.part_of_a_year and not options.for_a_chip:
        model = reading_the_time(problem, model)  # so that it knows which months it has seen
    if options.solver == "lm" and options.precision != "int8":
        model = replace(model, float64=True)
    if solution.smoothing is not None:
        model = with_levels(problem, model, solution.smoothing)
    if not options.for_a_chip:
        return replace(solution, predictor=model)

    sizer = Sizer.of(options, problem.task, model.encoder, problem.cells_for(model.encoder, sample))
    budget = _budget_to_distil_into(options, model, sizer)
    if budget is not None:
        student = fit_budget(options, replace(solution, predictor=model), budget, sizer)
        model = replace(student, float64=model.float64)
    if options.precision == "int8":
        cells = problem.cells_for(model.encoder, sample)
        model = quantize(model, problem.task, sizer.scales_of(model.encoder.used), cells)
    rows = solution.held_out.rows
    outputs = model.outputs(problem.cells_for(model.encoder, rows), options.threads)
    return replace(solution, predictor=model, held_out=HeldOut(rows, outputs))


def _budget_to_distil_into(options: Options, model: Predictor, sizer: Sizer) -> int | None:
    """Return the bytes for a student, or None if the model can go to a chip as it is."""
    shapes = [list(network.sizes) for network in model.networks]
    size = sizer.constant_bytes(model.encoder.columns, shapes)
    if options.max_bytes is not None and size > options.max_bytes:
        return options.max_bytes
    # It is small enough, but int8 takes just one network of ReLUs.
    only_relu = set(model.networks[0].activations[:-1]) <= {"relu"}
    can_be_rounded = only_relu and len(shapes) == 1 and max(shapes[0]) <= _MOST_INPUTS
    if options.precision != "int8" or can_be_rounded:
        return None
    if options.max_bytes is not None:
        return options.max_bytes
    if options.hidden:  # the user's layers set the size, so the budget must not bind
        return 2 * size
    return min(size, sizer.target_bytes() + _MOST_BYTES)
