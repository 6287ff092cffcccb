"""The last stage of a fit with `max_bytes` or precision="int8"."""

from dataclasses import replace

import numpy as np

from ...tables.columns import Column
from ...training import blas
from ..options import Options
from ..predictor import Predictor
from ..problem import HeldOut, Problem, Solution
from ..splits.split import Split
from .budget import fit_budget
from .quantization import quantize, scale_of
from .sizes import constant_bytes

_SCORED_ROWS = 200  # at least, while that is under a fifth; otherwise a tenth
_REFIT_ROWS = 5000
_MOST_INPUTS = 2000  # of a layer that is rounded as it is: the refit is cubic in them
_MOST_BYTES = 30_000  # of a student, when there is no budget


def _wanted(options: Options) -> bool:
    return options.max_bytes is not None or options.precision == "int8"


def _has_own_rows(options: Options) -> bool:
    """A lone network from Adam has never trained on the rows that it is judged on."""
    return options.networks == 1 and options.solver == "adam"


def with_rows_to_score(options: Options, split: Split) -> Split:
    """Sets rows aside from all learning, so that the very model delivered can be scored."""
    if not _wanted(options) or _has_own_rows(options) or len(split.testing) or len(split.order) < 3:
        return split
    [fold] = split.folds(1, int(np.clip(len(split.learning) // _SCORED_ROWS, 5, 10)))
    return replace(replace(split, testing=fold.judging).before_testing(), testing=fold.judging)


def for_chip(
    options: Options, problem: Problem, model: Predictor, solution: Solution
) -> tuple[Predictor, Solution]:
    """The model within its budget and in its precision, and the solution with its outputs."""
    if not _wanted(options):
        return model, solution
    task, split, rows = problem.task, problem.split, solution.held_out.rows
    budget, integer = options.max_bytes, options.precision == "int8"
    if _has_own_rows(options) and split.holds_out:
        split = replace(split, learning=np.setdiff1d(split.learning, rows))
        problem = replace(problem, split=split)
    refit = np.random.default_rng(options.seed).permutation(split.learning)[:_REFIT_ROWS]
    used = zip(model.encoder.used, problem.cells_for(model.encoder, refit).T, strict=True)
    scales = {column.name: scale_of(column, cells) for column, cells in used} if integer else {}

    def size(columns: list[Column], sizes: list[list[int]]) -> int:
        own = [scales[column.name] for column in columns if column.width] if integer else None
        return constant_bytes(columns, sizes, task, own)

    sizes = [list(network.sizes) for network in model.networks]
    relu = {*model.networks[0].activations[:-1]} <= {"relu"}
    roundable = relu and len(sizes) == 1 and max(sizes[0]) <= _MOST_INPUTS
    with blas.limited():
        now = size(model.encoder.columns, sizes)
        if now > (budget or now) or (integer and not roundable):
            budget = budget or (2**30 if options.hidden else min(now, _MOST_BYTES))
            model = fit_budget(options, problem, model, solution.held_out, budget, size)
        if integer:
            own = [scales[column.name] for column in model.encoder.used]
            model = quantize(model, task, own, problem.cells_for(model.encoder, refit))
    outputs = model.outputs(problem.cells_for(model.encoder, rows), options.threads)
    return model, replace(solution, held_out=HeldOut(rows, outputs))
