"""Lists the candidate models for one loss, in order of preference, and selects among them."""

from functools import cached_property

import numpy as np

from ...arrays import Mask
from ..data.problem import Problem
from ..options import Options
from ..progress import Progress
from ..ridge import MOST_FEATURES
from ..selection import RowLosses, select, select_in_trial
from ..settings import TrainingSettings, network_settings
from ..tasks.regression import Regression
from .adam import AdamEnsemble
from .blend import Blend
from .ensemble import FoldEnsemble
from .linear import LinearModel
from .logistic import LogisticModel
from .surrogate import SurrogateEnsemble

_EXACT = 1e-10  # of a constant's loss: a linear model that leaves less cannot be bettered
_NEARLY_LINEAR = 0.1  # and one that leaves less than this is offered to the networks as a path
_MANY_TARGETS = 8  # more than the networks' narrow layers carry well
_POOR_FIT = 0.01  # of a constant's loss; a surrogate that leaves more may have missed ripples
_CLOSE_FIT = 1e-6  # and so may one that leaves more than this and is still improving


class ModelSearch:
    """The candidates are a linear model, and then the solver's networks. It goes in four steps:

    1. Making a search fits the linear model, which may be enough.
    2. The simplest networks get a trial, with and without a linear path.
    3. The caller selects among searches for different losses, by those networks.
    4. `best_model` gives the other kinds of network a trial. Their best blend must then beat the
       linear model.
    """

    def __init__(
        self, options: Options, problem: Problem, features: Mask, progress: Progress
    ) -> None:
        self._options = options
        self._problem = problem
        self._features = features
        self._progress = progress
        self._linear: Blend | None = None
        self._left_by_linear = 1.0  # as a share of a constant's loss
        if options.sets_the_networks:
            return
        width = min(int((features & problem.plain_features).sum()), len(problem.split.learning))
        if not isinstance(problem.task, Regression):
            if problem.split.holds_out:
                plain = self._kinds(options)[0]
                self._linear = Blend([LogisticModel(options, problem, features, progress, plain)])
        elif width <= MOST_FEATURES:
            self._linear = Blend([LinearModel(options, problem, features, progress)])
            self._left_by_linear = problem.unexplained_share(self._linear.held_out(trial=True))

    def sufficient_linear_model(self) -> Blend | None:
        """Return the linear model, if the solver's networks need not be trained at all."""
        if self._linear is None or self._left_by_linear < _EXACT:
            return self._linear
        if self._options.solver == "lm" and self._problem.task.outputs > _MANY_TARGETS:
            # Levenberg-Marquardt would take minutes, so Adam first shows if more is to be learned.
            quick = self._options.with_adam_defaults()
            plain = self._adam(quick, self._kinds(quick)[0], path=True)
            if select([self._linear, Blend([plain])]) is self._linear:
                return self._linear
        return None

    def validation_losses(self, trial: bool) -> RowLosses:
        """Return squared errors in the user's units, by which any two losses can be compared."""
        problem = self._problem
        rows, outputs = Blend([self._simplest]).held_out(trial)
        misses = problem.task.predictions(outputs).reshape(outputs.shape) - problem.y[rows]
        ranges = np.ptp(problem.y, axis=0)
        squares = np.square(misses / np.where(ranges > 0, ranges, 1)).sum(axis=1)
        return problem.row_losses(rows, squares)

    def best_model(self) -> Blend:
        candidates = [] if self._linear is None else [self._linear]
        if self._options.solver == "lm":
            return select(candidates + self._surrogate_candidates())
        blends = self._adam_candidates()
        Blend.train_all(candidates + blends, trial=True)
        return select([*candidates, select_in_trial(blends)])

    @cached_property
    def plain_networks(self) -> list[Blend]:
        """Adam's simplest networks, for each choice of a linear path."""
        plain = self._kinds(self._options)[0]
        return [Blend([self._adam(self._options, plain, path)]) for path in self._path_choices()]

    @cached_property
    def _simplest(self) -> AdamEnsemble | SurrogateEnsemble:
        """The solver's simplest networks, with a linear path around them if that helps."""
        if self._options.solver == "lm":
            paths = self._path_choices()
            best = select([Blend([self._surrogate(path, steep=False)]) for path in paths])
        else:
            best = select_in_trial(self.plain_networks)
        [ensemble] = best.ensembles
        assert isinstance(ensemble, AdamEnsemble | SurrogateEnsemble)
        return ensemble

    def _path_choices(self) -> list[bool]:
        """Return whether to try networks without a linear path, with one, or both."""
        # A trend has no end, so no network may see it.
        if (self._problem.roles[self._features] == "trend").any():
            return [True]
        if self._left_by_linear < 1 and self._problem.task.outputs > _MANY_TARGETS:
            return [True]
        return [False, True] if self._left_by_linear < _NEARLY_LINEAR else [False]

    def _adam_candidates(self) -> list[Blend]:
        """Return the blend of every kind of network, which risks least, and then narrower ones."""
        options, simplest = self._options, self._simplest
        ensembles: list[FoldEnsemble] = [simplest]
        for kind in self._kinds(options)[1:]:
            ensembles.append(self._adam(options, kind, simplest.path))
        largest_blend = 1 if options.networks else len(ensembles)
        candidates = []
        for size in range(largest_blend, 0, -1):
            for first in range(len(ensembles) - size + 1):
                candidates.append(Blend(ensembles[first : first + size]))
        return candidates

    def _surrogate_candidates(self) -> list[Blend]:
        gentle = self._simplest
        assert isinstance(gentle, SurrogateEnsemble)
        candidates = [Blend([gentle])]
        # From small starting weights, a function of high frequency looks just like noise.
        missed = self._problem.unexplained_share(candidates[0].held_out(trial=True))
        acceptable = _CLOSE_FIT if gentle.unfinished else _POOR_FIT
        if self._problem.split.holds_out and missed > acceptable:
            candidates.append(Blend([self._surrogate(gentle.path, steep=True)]))
        return candidates

    def _kinds(self, options: Options) -> list[TrainingSettings]:
        split, outputs = self._problem.split, self._problem.task.outputs
        return network_settings(options, len(split.learning), outputs, split.holds_out)

    def _adam(self, options: Options, kind: TrainingSettings, path: bool) -> AdamEnsemble:
        return AdamEnsemble(options, self._problem, self._features, self._progress, kind, path)

    def _surrogate(self, path: bool, steep: bool) -> SurrogateEnsemble:
        options, problem = self._options, self._problem
        return SurrogateEnsemble(options, problem, self._features, self._progress, path, steep)
