"""Cuts a table at several times, so that its later rows can be predicted from its earlier ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Mask, Rows
from ..data.problem import Problem
from ..data.split import Split, equal_shares
from ..options import Options
from ..progress import counting
from ..settings import TrainingSettings
from .adam import AdamEnsemble

FEWEST_ROWS = 15
_CUTS = np.linspace(0.45, 0.9, 6)  # shares of the rows, each predicting a third as many ahead
_AHEAD = 1 / 3


class TimeCut(NamedTuple):
    earlier: Problem  # which learns from the rows before the cut, and has one fold
    later: Rows

    def probe(self, options: Options, features: Mask, settings: TrainingSettings) -> AdamEnsemble:
        """Return one network that has trained on the earlier rows."""
        path = bool((self.earlier.roles[features] == "trend").any())
        with counting(1, "network", enabled=False) as progress:
            alone = replace(options.with_adam_defaults(), threads=1)
            probe = AdamEnsemble(alone, self.earlier, features, progress, settings, path)
            probe.members([0])
        return probe


def predicts_later_rows(options: Options, problem: Problem) -> bool:
    """Return whether the model will be used after the end of its table's time column."""
    split = problem.split
    if split.time is None or split.time.position is None or len(split.learning) < FEWEST_ROWS:
        return False
    if split.kind != "validation":
        return options.split != "random"
    return problem.is_scored_on_later_rows()


def cuts_of(problem: Problem, rows: Rows) -> list[TimeCut]:
    """Return the cuts among these rows. Each falls between two times."""
    assert problem.split.time is not None
    rows = rows[np.argsort(problem.split.time.times[rows], kind="stable")]
    times = problem.split.time.times[rows]
    starts = times.searchsorted(times[(_CUTS * len(rows)).astype(int)])
    cuts = []
    for start in np.unique(starts[starts > 1]):
        last = min(start + int(_AHEAD * start), len(rows) - 1)
        stop = times.searchsorted(times[last], "right")
        cuts.append(TimeCut(_before(problem, rows[:start]), rows[start:stop]))
    return cuts


def _before(problem: Problem, rows: Rows) -> Problem:
    """Return the problem of learning from these rows alone, and stopping on whole periods."""
    time = problem.split.time
    assert time is not None
    periods = equal_shares(time.times[rows], FEWEST_ROWS)
    own = Split.stratified("time", periods, problem.y[rows], FEWEST_ROWS, seed=0)
    units = np.full(len(problem.y), FEWEST_ROWS)
    units[rows] = periods
    split = replace(own, units=units, learning=rows, time=time)
    return problem.with_split(split, split.folds(1)).level_after_learning()
