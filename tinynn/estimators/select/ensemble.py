"""The candidates of the Select stage: fold ensembles, and blends of them.

A fold ensemble has one member for each fold, which trains on the other rows. Its model is the mean
of its members, and its validation loss comes from each member's own fold.

A member may have a linear path, which is a skip connection: a linear model of the same columns,
whose outputs are added to the network's.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..._native import jobs
from ...arrays import Array, Mask, Rows
from ...history import History
from ...network import Network
from ...training import blas
from ..data.problem import HeldOut, Problem
from ..data.solution import Solution
from ..data.split import Fold
from ..model.predictor import Predictor
from ..model.rewiring import plus_linear_path, with_more_inputs
from ..options import Options
from ..progress import Progress
from ..selection import RowLosses

_LEFT_OUT = "of no help on later rows"  # only the choice of date features leaves columns out


@dataclass(frozen=True)
class Member:
    network: Network
    features: Mask  # of the problem: the network's inputs
    history: History
    held_out: HeldOut
    path: Network | None = None  # a linear model, whose outputs are added to the network's
    path_features: Mask | None = None

    def outputs(self, problem: Problem, rows: Rows) -> Array:
        outputs = self.network.forward(problem.inputs(rows, self.features), 1)
        if self.path is not None and self.path_features is not None:
            outputs = outputs + self.path.forward(problem.inputs(rows, self.path_features), 1)
        return outputs


class FoldEnsemble(ABC):
    """Trains each member when it is first needed, so that a clear loser is never trained whole."""

    def __init__(
        self, options: Options, problem: Problem, features: Mask, progress: Progress
    ) -> None:
        self.options = options
        self.problem = problem
        self.features = features  # those that its members may use
        self.progress = progress
        self.folds: list[Fold] = problem.folds
        self.trained: list[Member] = []  # of the first folds
        self._losses: dict[bool, RowLosses] = {}

    @abstractmethod
    def train_member(self, number: int, threads: int) -> Member:
        """Train the member of one fold."""

    @abstractmethod
    def stop_reason(self, histories: list[History]) -> str:
        """Return a sentence on why the training of these members stopped."""

    def members(self, trial: bool) -> list[Member]:
        """Return every fold's member or, for a trial, those of the first few folds."""
        train_side_by_side([self], trial)
        return self.trained[: self.member_count(trial)]

    def member_count(self, trial: bool) -> int:
        return self.problem.trial_folds if trial else len(self.folds)

    def delivered_members(self) -> list[Member]:
        """Return the members whose mean is the model."""
        return self.members(trial=False)

    def held_out(self, trial: bool) -> HeldOut:
        return HeldOut.pooled([member.held_out for member in self.members(trial)])

    def validation_losses(self, trial: bool) -> RowLosses:
        if trial not in self._losses:
            self._losses[trial] = self.problem.losses(self.held_out(trial))
        return self._losses[trial]

    def predictor(self, members: list[Member]) -> Predictor:
        """Return the mean of these members, as a function of the raw columns."""
        masks = [member.features for member in members]
        masks += [member.path_features for member in members if member.path_features is not None]
        used = np.logical_or.reduce(masks)
        networks = [with_more_inputs(member.network, member.features[used]) for member in members]
        paths = [
            with_more_inputs(member.path, member.path_features[used])
            for member in members
            if member.path is not None and member.path_features is not None
        ]
        if paths:
            paths[0].parameters[:] = np.mean([path.parameters for path in paths], axis=0)
            networks = plus_linear_path(networks, paths[0])
        return Predictor(self.problem.encoder_of(used, _LEFT_OUT), networks)


def train_side_by_side(ensembles: Sequence[FoldEnsemble], trial: bool) -> None:
    """Train the members that these ensembles still lack, each on a thread."""
    # Later ensembles are the slower ones. They go first, so that the threads end together.
    missing = [
        (ensemble, number)
        for ensemble in reversed(dict.fromkeys(ensembles))
        for number in range(len(ensemble.trained), ensemble.member_count(trial))
    ]
    if not missing:
        return
    threads, progress = ensembles[0].options.threads, ensembles[0].progress
    own_threads = max(threads // len(missing), 1)  # they share out any that are left over
    calls = [partial(ensemble.train_member, number, own_threads) for ensemble, number in missing]
    with blas.limited():  # with more threads BLAS could round differently
        members = jobs.run_all(calls, threads, progress.draw)
    for (ensemble, _), member in zip(missing, members, strict=True):
        ensemble.trained.append(member)


class Blend:
    """The mean of one or more fold ensembles on the same folds."""

    def __init__(self, ensembles: Sequence[FoldEnsemble]) -> None:
        self.ensembles = ensembles
        self._problem = ensembles[0].problem

    @staticmethod
    def train_all(blends: Sequence["Blend"], trial: bool) -> None:
        train_side_by_side([ensemble for blend in blends for ensemble in blend.ensembles], trial)

    def held_out(self, trial: bool) -> HeldOut:
        return HeldOut.pooled([ensemble.held_out(trial) for ensemble in self.ensembles])

    def validation_losses(self, trial: bool) -> RowLosses:
        """Return losses halfway between the blend's own and the mean of its ensembles'.

        Each validation row sees one member of each ensemble, and blending those cancels some of
        their noise. A delivered ensemble cancels it anyway, so the full gain would flatter a blend.
        """
        blended = self._problem.losses(self.held_out(trial))
        apart = [ensemble.validation_losses(trial).values for ensemble in self.ensembles]
        return blended._replace(values=(blended.values + np.mean(apart, axis=0)) / 2)

    def solution(self) -> Solution:
        held_out = self.held_out(trial=False)
        members = [member for each in self.ensembles for member in each.delivered_members()]
        histories = [member.history for member in members]
        first = self.ensembles[0]
        predictor = first.predictor(members)
        return Solution(self._problem, predictor, held_out, histories, first.stop_reason(histories))
