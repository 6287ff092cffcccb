"""Fold ensembles: the networks of one kind, one for each fold.

Each member trains on the rows outside its fold, and its validation loss comes from those inside.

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
from ..data.split import Fold
from ..model.predictor import Predictor
from ..model.rewiring import plus_linear_path, with_more_inputs
from ..options import Options
from ..progress import Progress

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
        self.trained: dict[int, Member] = {}  # by the number of its fold

    @abstractmethod
    def train_member(self, number: int, threads: int) -> Member:
        """Train the member of one fold."""

    @abstractmethod
    def stop_reason(self, histories: list[History]) -> str:
        """Return a sentence on why the training of these members stopped."""

    def members(self, numbers: Sequence[int]) -> list[Member]:
        """Return the members of these folds."""
        train_side_by_side([(self, number) for number in numbers])
        return [self.trained[number] for number in numbers]

    def delivered_members(self, numbers: Sequence[int]) -> list[Member]:
        """Return the members that go into a model, in which this ensemble has these folds."""
        return self.members(numbers)

    def held_out(self, numbers: Sequence[int]) -> HeldOut:
        return HeldOut.pooled([member.held_out for member in self.members(numbers)])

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


def train_side_by_side(wanted: Sequence[tuple[FoldEnsemble, int]]) -> None:
    """Train the missing members among these (ensemble, fold number) pairs, each on a thread."""
    missing = [(each, number) for each, number in wanted if number not in each.trained]
    if not missing:
        return
    threads, progress = missing[0][0].options.threads, missing[0][0].progress
    own_threads = max(threads // len(missing), 1)  # they share out any that are left over
    calls = [partial(ensemble.train_member, number, own_threads) for ensemble, number in missing]
    with blas.limited():  # with more threads BLAS could round differently
        members = jobs.run_all(calls, threads, progress.draw)
    for (ensemble, number), member in zip(missing, members, strict=True):
        ensemble.trained[number] = member
