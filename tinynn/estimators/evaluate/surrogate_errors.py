"""Says how close a model of solver="lm" is, which R² is too coarse to show."""

import math

import numpy as np

from ...arrays import Floats
from ...errors import warn
from ...tables.names import listed
from ...tables.ramps import deviations_of
from ..data.problem import HeldOut, Problem
from ..data.solution import Solution
from ..data.split import Split
from ..data.typed import TypedData
from ..options import Options

_SAMPLE_ROWS = 4000
_POOR = 0.05  # of the target's deviation; a smaller error gets no warning
_OVERFIT = 4  # the held-out error over the training error


def describe_errors(
    options: Options,
    typed: TypedData,
    split: Split,
    solution: Solution,
    held_out: HeldOut,
    swept: list[str],
) -> str:
    """Return sentences on the errors, and warn if the model may have overfitted."""
    problem, predictor = solution.problem, solution.predictor
    rows = split.learning[:: len(split.learning) // _SAMPLE_ROWS + 1]
    trained = HeldOut(rows, predictor.outputs(problem.cells_for(predictor.encoder, rows), 1))
    training_error = _overall(problem, trained)
    text = f"The error is {training_error:.1e} of the target's deviation on the training rows"
    if not split.holds_out:
        warn(
            f"With fewer than {options.fewest_rows_to_validate} distinct rows none can be held "
            "out, so nothing shows whether the model overfits. Give it more rows."
        )
        return f"{text}; there are too few to hold any out."

    held_out_error = _overall(problem, held_out)
    text += f" and {held_out_error:.1e} on held-out rows"
    if swept:
        text += f", but is untested between the levels of {listed(swept)}"
    if held_out_error > max(_POOR, _OVERFIT * training_error):
        warn(f"The model overfits. {text}. Give it more rows.")
    errors = _row_errors(problem, held_out)
    worst = int(held_out.rows[errors.argmax()])
    if typed.validation is not None:
        name = f"row {typed.validation.numbers[worst - len(split.learning)]} of the validation data"
    else:
        name = f"row {typed.data.numbers[worst]}"
    return (
        f"{text}. That figure is rough, since a steep corner with few rows can be far worse. "
        f"The worst held-out row is {name}, off by {errors.max():.1e}."
    )


def _row_errors(problem: Problem, held_out: HeldOut) -> Floats:
    """Return each row's error over the target's deviation, as a root mean square of the targets."""
    deviations = deviations_of(problem.y.T)
    predictions = problem.task.predictions(held_out.outputs).reshape(held_out.outputs.shape)
    shares = (predictions - problem.y[held_out.rows]) / np.where(deviations, deviations, np.inf)
    return np.asarray(np.sqrt(np.square(shares).mean(axis=1)))


def _overall(problem: Problem, held_out: HeldOut) -> float:
    squares = _row_errors(problem, held_out) ** 2
    return math.sqrt(np.average(squares, weights=problem.weights[held_out.rows]))
