"""What the Select and Compress stages return: a model, and how it did on validation rows."""

from dataclasses import dataclass

from ...history import History
from ..model.predictor import Predictor
from .problem import HeldOut, Problem


@dataclass(frozen=True)
class Solution:
    problem: Problem  # with the task that was selected
    predictor: Predictor
    # The selected ensemble's out-of-fold outputs. A student keeps them, since no real row is new
    # to it. If the split has too few rows to hold any out, they are those of the training rows.
    held_out: HeldOut
    histories: list[History]
    stop_reason: str  # a sentence
