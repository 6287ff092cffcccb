"""The linear candidate of a Classifier: logistic regression, a network with no hidden layer."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Mask
from ...history import History
from ..data.problem import Problem
from ..options import Options
from ..progress import Progress
from ..settings import TrainingSettings
from .adam import AdamEnsemble
from .ensemble import Member
from .linear import LINEAR_IS_ENOUGH


class LogisticModel(AdamEnsemble):
    def __init__(
        self,
        options: Options,
        problem: Problem,
        features: Mask,
        progress: Progress,
        settings: TrainingSettings,
    ) -> None:
        settings = replace(settings, hidden=(), trees=0)
        super().__init__(options, problem, features, progress, settings, path=False)

    def delivered_members(self, numbers: Sequence[int]) -> list[Member]:
        """Return one model, with the mean of the members' weights."""
        members = self.members(numbers)
        network = copy.deepcopy(members[0].network)
        network.parameters[:] = np.mean([each.network.parameters for each in members], axis=0)
        return [replace(members[0], network=network)]

    def stop_reason(self, histories: list[History]) -> str:
        return f"On held-out rows {LINEAR_IS_ENOUGH}"
