"""Networks trained by minibatch gradient descent, each stopped early on its validation rows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ... import history as statuses
from ...arrays import Mask
from ...history import History
from ...network import Network
from ..data.problem import Problem
from ..options import Options
from ..progress import Progress
from ..settings import TrainingSettings
from .ensemble import FoldEnsemble, Member
from .fold_data import FoldData

_STILL_FALLING = 0.95  # the last validation loss, over that of a quarter of the steps before
_NEGLIGIBLE_LOSS = 1e-3
_DEAD = 1e-3  # a network whose outputs vary by less is a constant
_FEW_ROWS = 64  # are nearly always enough to show that it is not


class AdamEnsemble(FoldEnsemble):
    """The candidate of solver="adam". Its optimiser is Adam or SOAP, which is a form of Adam."""

    def __init__(
        self,
        options: Options,
        problem: Problem,
        features: Mask,
        progress: Progress,
        settings: TrainingSettings,
        path: bool,
    ) -> None:
        super().__init__(options, problem, features, progress)
        self.settings = settings
        self.path = path

    def train_member(self, number: int, threads: int) -> Member:
        kind = self.settings.trees  # each kind of network gets its own seeds
        generator = np.random.default_rng([self.options.seed, kind, number])
        fold, features = self.folds[number], self._features_of(number)
        data = FoldData(self.problem, fold, features, generator, self.path, least_squares=False)
        network = self._new_network(data, generator)
        history = self._fit(network, data, self.settings, threads)
        if _is_constant(network, data.inputs[:_FEW_ROWS]) and _is_constant(network, data.inputs):
            # A narrow ReLU layer can die whole at a high rate.
            network = self._new_network(data, generator)
            slower = replace(self.settings, rate=self.settings.rate / 4)
            history = self._fit(network, data, slower, threads)
        for _ in range(data.refits):
            if not data.renew_objective(network):
                break
            history = self._fit(network, data, self.settings, threads)
        if not self.problem.split.holds_out:
            history.validation_loss = history.best = None
        self.progress.advance()
        return data.member(network, history)

    def stop_reason(self, histories: list[History]) -> str:
        steps = max(history.steps for history in histories)
        if not self.problem.split.holds_out:
            return f"Too few rows to hold any out, so training used them all for {steps:,} steps."
        improving = sum(history.status == statuses.IMPROVING for history in histories)
        if improving > len(histories) / 2:
            return (
                f"The {steps:,} steps ran out with the validation loss still falling; "
                "more may help."
            )
        best = int(np.median([history.best or 0 for history in histories]))
        step = f"about step {best:,}" if len(histories) > 1 else f"step {best:,}"
        return f"The validation loss stopped falling at {step}; those weights were kept."

    def _features_of(self, number: int) -> Mask:
        """Return the plain features and, if the settings call for knots, the fold's own."""
        if not self.settings.trees:
            return self.features & self.problem.plain_features
        if self.problem.first_tree is None:
            return self.features
        return np.asarray(self.features & (self.problem.first_tree[number] <= self.settings.trees))

    def _new_network(self, data: FoldData, generator: np.random.Generator) -> Network:
        outputs, output_activation = self.problem.task.last_layer
        sizes = [data.inputs.shape[1], *self.settings.hidden, outputs]
        seed = generator.bit_generator.random_raw()
        return Network(sizes, self.settings.activation, output_activation, seed)

    def _fit(
        self, network: Network, data: FoldData, settings: TrainingSettings, threads: int
    ) -> History:
        inputs, targets, weights = data.examples(data.training)
        history = network.fit(
            inputs,
            targets,
            loss=data.objective.loss,
            sample_weight=weights,
            validation=data.examples(data.validation),
            check_every=math.ceil(settings.steps / settings.checks),
            patience=settings.checks // 2,
            threads=threads,
            **settings.fit_arguments(*inputs.shape),
        )
        # The status follows the validation loss, as the training loss is nearly always falling.
        if history.status != statuses.STOPPED_EARLY:
            assert history.validation_loss is not None
            last_quarter = history.validation_loss[-1 - settings.checks // 4 :]
            falling = last_quarter[-1] <= _STILL_FALLING * last_quarter[0] - _NEGLIGIBLE_LOSS
            history.status = statuses.IMPROVING if falling else statuses.CONVERGED
        return history


def _is_constant(network: Network, inputs: Any) -> bool:
    return bool(np.ptp(network.forward(inputs, 1), axis=0).max() < _DEAD)
