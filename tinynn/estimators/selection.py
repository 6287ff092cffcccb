"""The one way in which a fit chooses: a paired test on validation losses.

Candidates come in order of preference: the simplest or the safest first. A later one wins only if
its loss on the same rows is clearly lower. Every choice between trained candidates calls `select`,
and rules only decide which are worth trying. The one exception is the random starts of
Levenberg-Marquardt, which are compared by the Bayesian evidence that they are trained on.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ..arrays import Floats, Rows

MARGIN = 0.002  # a gain that is a smaller share of the loss is not worth having


class RowLosses(NamedTuple):
    """A candidate's loss on each validation row."""

    values: Floats
    weights: Floats
    units: Rows  # rows of one unit, such as a group, are not independent evidence

    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    def standard_error(self) -> float:
        """Return the cluster-robust standard error of the mean.

        A few units can agree by luck, so it is never less than that of independent rows.
        """
        influences = self.weights * (self.values - self.mean()) / self.weights.sum()
        units = np.count_nonzero(np.bincount(self.units))
        by_unit = np.square(np.bincount(self.units, influences)).sum() * units / max(units - 1, 1)
        by_row = np.square(influences).sum()
        return math.sqrt(max(by_unit, by_row))


class Candidate(Protocol):
    def validation_losses(self, trial: bool) -> RowLosses:
        """Train as far as needed, and return the losses. A trial may use only the first folds."""


_Candidate = TypeVar("_Candidate", bound=Candidate)
_Choice = TypeVar("_Choice")


@dataclass(frozen=True)
class Measured(Generic[_Choice]):
    """A candidate whose losses are already known."""

    choice: _Choice
    losses: RowLosses

    def validation_losses(self, trial: bool) -> RowLosses:
        return self.losses


def select(candidates: Sequence[_Candidate], margin: float = MARGIN) -> _Candidate:
    """Go through the candidates in order, and replace the best so far by any clearly better one.

    A candidate that clearly loses a short trial is trained no further.
    `margin` is the share of the loss that a later candidate must gain to be worth its cost.
    """
    if len(candidates) == 1:
        return candidates[0]
    trials = [candidate.validation_losses(trial=True) for candidate in candidates]
    leader = min(trials, key=RowLosses.mean)
    survivors = [
        candidate
        for candidate, losses in zip(candidates, trials, strict=True)
        if not clearly_lower(leader, losses, margin)
    ]
    best = survivors[0]
    for challenger in survivors[1:]:
        losses = challenger.validation_losses(trial=False)
        if clearly_lower(losses, best.validation_losses(trial=False), margin):
            best = challenger
    return best


def select_in_trial(candidates: Sequence[_Candidate], margin: float = MARGIN) -> _Candidate:
    """Select by the trial alone, among candidates that take long to train further."""
    if len(candidates) == 1:
        return candidates[0]
    measured = [Measured(each, each.validation_losses(trial=True)) for each in candidates]
    return select(measured, margin).choice


def clearly_lower(
    losses: RowLosses, others: RowLosses, margin: float = MARGIN, standard_errors: float = 1
) -> bool:
    """Return whether `losses` are below `others`, on the same rows, by more than chance."""
    gains = others._replace(values=others.values - losses.values)
    return gains.mean() > max(standard_errors * gains.standard_error(), margin * others.mean())
