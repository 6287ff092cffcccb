"""The candidates of the Select stage: fold ensembles, and blends of them.

A fold ensemble has one member for each fold, which trains on the other rows. Its model is the mean
of its members, and its validation loss comes from each member's own fold.

A member may have a linear path, which is a skip connection: a linear model of the same columns,
whose outputs are added to the network's.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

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
        self._members: list[Member] = []

    @abstractmethod
    def train_member(self, number: int, threads: int) -> Member:
        """Train the member of one fold."""

    @abstractmethod
    def stop_reason(self, histories: list[History]) -> str:
        """Return a sentence on why the training of these members stopped."""

    def members(self, trial: bool) -> list[Member]:
        """Return every fold's member or, for a trial, those of the first few folds."""
        return self.first_members(self.problem.trial_folds if trial else len(self.folds))

    @blas.limited()  # with more threads BLAS could round differently
    def first_members(self, count: int) -> list[Member]:
        missing = range(len(self._members), count)
        threads = self.options.threads
        # The members train side by side, and share out any threads that are left over.
        own_threads = [max(threads // max(len(missing), 1), 1)] * len(missing)
        self._members += jobs.map_all(
            self.train_member, missing, own_threads, threads=threads, on_wait=self.progress.draw
        )
        return self._members[:count]

    def delivered_members(self) -> list[Member]:
        """Return the members whose mean is the model."""
        return self.members(trial=False)

    def held_out(self, trial: bool) -> HeldOut:
        return HeldOut.pooled([member.held_out for member in self.members(trial)])

    def validation_losses(self, trial: bool) -> RowLosses:
        return self.problem.losses(self.held_out(trial))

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


class Blend:
    """The mean of one or more fold ensembles on the same folds."""

    def __init__(self, ensembles: Sequence[FoldEnsemble]) -> None:
        self._ensembles = ensembles
        self._problem = ensembles[0].problem

    def held_out(self, trial: bool) -> HeldOut:
        return HeldOut.pooled([ensemble.held_out(trial) for ensemble in self._ensembles])

    def validation_losses(self, trial: bool) -> RowLosses:
        """Return losses halfway between the blend's own and the mean of its ensembles'.

        Each validation row sees one member of each ensemble, and blending those cancels some of
        their noise. A delivered ensemble cancels it anyway, so the full gain would flatter a blend.
        """
        blended = self._problem.losses(self.held_out(trial))
        apart = [ensemble.validation_losses(trial).values for ensemble in self._ensembles]
        return blended._replace(values=(blended.values + np.mean(apart, axis=0)) / 2)

    def solution(self) -> Solution:
        held_out = self.held_out(trial=False)
        members = [member for each in self._ensembles for member in each.delivered_members()]
        histories = [member.history for member in members]
        first = self._ensembles[0]
        predictor = first.predictor(members)
        return Solution(self._problem, predictor, held_out, histories, first.stop_reason(histories))
