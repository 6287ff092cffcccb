"""What the Select and Compress stages return: a model, and how it did on validation rows."""

from dataclasses import dataclass
from typing import NamedTuple

from ...arrays import Floats, Rows
from ...history import History
from ..model.predictor import Predictor
from .problem import HeldOut, Problem


class Smoothing(NamedTuple):
    """How a series' level and slope follow its latest rows, by exponential smoothing."""

    # The weights of the networks and of a first-difference regression. The level and the slope
    # describe what those leave over.
    mix: tuple[float, float]
    level_half_life: float  # in the time's own units
    slope_half_life: float
    damping: float  # the share of the slope that carries on


class Tested(NamedTuple):
    """Outputs for rows that were not learned from. A row may come once for each back-test."""

    held_out: HeldOut
    ahead: Floats  # each row's time since the last row learned from, or 0 if there is no time
    weights: Floats
    cuts: Rows  # the number of each row's back-test


@dataclass(frozen=True)
class Solution:
    problem: Problem  # with the task that was selected
    predictor: Predictor
    # The selected ensemble's out-of-fold outputs. A student keeps them, since no real row is new
    # to it. If the split has too few rows to hold any out, they are those of the training rows.
    held_out: HeldOut
    histories: list[History]
    stop_reason: str  # a sentence
    # For a Regressor of later rows: how it follows each series, and how it did from several cuts.
    smoothing: Smoothing | None = None
    backtests: Tested | None = None
