"""An honest account of a fit: its score beside a constant's, and why it stopped."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..history import History
from .problem import Problem, Solution
from .scores import accuracy, r2, squared_errors

_STANDARD_ERRORS = 1.0  # by which a model must beat the constant, since stopping flatters it


@dataclass(frozen=True)
class Result:
    rows: int
    validation_score: float | None
    baseline_score: float
    beats_constant: bool
    stop_reason: str
    histories: list[History]

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "histories": [dict(vars(history)) for history in self.histories]}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Result:
        score = data["validation_score"]
        return cls(
            int(data["rows"]),
            None if score is None else float(score),
            float(data["baseline_score"]),
            bool(data["beats_constant"]),
            str(data["stop_reason"]),
            list(map(_history_from_dict, data["histories"])),
        )


def judge(problem: Problem, solution: Solution) -> Result:
    rows, outputs = solution.rows, solution.outputs
    targets = problem.targets[rows]
    weights = problem.weights_of(rows)
    if problem.classes:
        shares = np.bincount(problem.targets, problem.weights, problem.classes)
        constant = (shares / shares.sum())[-outputs.shape[1] :]
        score = accuracy(targets, class_numbers(outputs), weights)
        baseline = accuracy(targets, shares.argmax(), weights)
    else:
        constant = np.average(problem.targets, axis=0, weights=problem.weights)
        varies = problem.targets.any(axis=0)  # a constant target is predicted exactly
        outputs = outputs * varies
        score, baseline = r2(targets, outputs, weights), float(np.mean(~varies))

    # Squared error, not accuracy: good probabilities of a rare class may never pass one half.
    constant_errors = squared_errors(targets, np.broadcast_to(constant, outputs.shape))
    gains = constant_errors - squared_errors(targets, outputs)
    gains *= 1.0 if weights is None else weights / weights.mean()
    doubt = gains.std() / math.sqrt(len(np.unique(rows))) if solution.held_out else 0.0
    beats = gains.mean() > max(_STANDARD_ERRORS * doubt, 0.002 * constant_errors.mean())
    return Result(
        len(problem.targets),
        score if solution.held_out else None,
        baseline,
        bool(beats),
        solution.stop_reason,
        solution.histories,
    )


def class_numbers(outputs: Any) -> Any:
    """The likeliest class, from softmax outputs or from one sigmoid output."""
    return (outputs[:, 0] > 0.5).view(np.uint8) if outputs.shape[1] == 1 else outputs.argmax(1)


def _history_from_dict(data: dict[str, Any]) -> History:
    loss, iterations = np.array(data["loss"], np.float64), np.array(data["iterations"], np.int64)
    history = History(loss, iterations, str(data["unit"]), str(data["status"]))
    if data["validation_loss"] is not None:
        history.validation_loss = np.array(data["validation_loss"], np.float64).reshape(loss.shape)
    if loss.ndim != 1 or not len(loss) or loss.shape != iterations.shape:
        raise ValueError("a training history is malformed.")
    history.best = None if data["best"] is None else int(data["best"])
    history.steps = int(data["steps"])
    return history
