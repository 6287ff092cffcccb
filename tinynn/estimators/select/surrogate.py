"""The candidates of solver="lm": smooth networks, as close to the data as its noise allows."""

from collections.abc import Sequence

import numpy as np

from ... import history as statuses
from ...arrays import Mask
from ...history import History
from ...reporting import counted
from ...training import blas
from ..data.problem import Problem
from ..options import Options
from ..progress import Progress
from .ensemble import FoldEnsemble, Member
from .fold_data import FoldData
from .levenberg import (
    GENTLE_STARTS,
    MOST_ITERATIONS,
    STEEP_START,
    LevenbergFit,
    Start,
    largest_size,
)


def most_iterations(options: Options) -> int:
    """Return about how many iterations a fit may take, for its progress bar."""
    return (options.networks or 1) * len(GENTLE_STARTS) * (options.steps or MOST_ITERATIONS)


class SurrogateEnsemble(FoldEnsemble):
    """Each delivered network is the best of several starts, and in the end learns from all rows.

    Members of any further folds only measure it.
    """

    def __init__(
        self,
        options: Options,
        problem: Problem,
        features: Mask,
        progress: Progress,
        path: bool,
        steep: bool,
    ) -> None:
        super().__init__(options, problem, features, progress)
        self.path = path
        self._starts = (STEEP_START,) if steep else GENTLE_STARTS
        self._delivered = options.networks or 1
        self._fits: list[LevenbergFit] = []
        self._parameters = largest_size(options, int(features.sum()), problem.task.outputs)

    @property
    def unfinished(self) -> bool:
        """Whether the first network was still improving when its iterations ran out."""
        return self.members([0])[0].history.status == statuses.IMPROVING

    def members(self, numbers: Sequence[int]) -> list[Member]:
        """Train them one after another, since the threads go to the matrix products."""
        with blas.limited(self.options.threads, self._parameters):
            for number in range(len(self.trained), max(numbers) + 1):
                self.trained[number] = self.train_member(number, self.options.threads)
        return [self.trained[number] for number in numbers]

    def train_member(self, number: int, threads: int) -> Member:
        generator = np.random.default_rng([self.options.seed, number])
        fold = self.folds[number]
        data = FoldData(self.problem, fold, self.features, generator, self.path, least_squares=True)
        if number < self._delivered:
            fit = self._best_start(data, generator)
            self._fits.append(fit)
        else:
            fit = self._start_fit(data, self._fits[0].start, self._fits[0].seed)
        fit.finish()
        return data.member(fit.network, fit.history)

    def delivered_members(self, numbers: Sequence[int]) -> list[Member]:
        members = self.members(range(self._delivered))
        if not len(self.problem.split.order):  # none of its learning rows was held out
            return members
        with blas.limited(self.options.threads, self._parameters):
            for fit in self._fits:
                fit.learn_from_all_rows()
        return [each.data.member(each.network, each.history) for each in self._fits]

    def stop_reason(self, histories: list[History]) -> str:
        history = histories[0]
        last = len(history.loss)
        after = f"after {counted(last, 'iteration')}"
        if history.status == statuses.CONVERGED:
            return f"Converged {after}."
        if history.status == statuses.IMPROVING:
            return f"Still improving {after}, so more steps may help."
        return f"The fit stopped improving at iteration {history.best or last:,}."

    def _best_start(self, data: FoldData, generator: np.random.Generator) -> LevenbergFit:
        """Give every start a short run, and the two of lowest cost the rest of theirs."""
        seeds = generator.bit_generator.random_raw(len(self._starts)).tolist()
        fits = [
            self._start_fit(data, start, seed)
            for start, seed in zip(self._starts, seeds, strict=True)
        ]
        finalists = sorted(fits, key=LevenbergFit.cost)[:2]
        for fit in finalists:
            fit.end_first_run()
        return min(finalists, key=LevenbergFit.cost)

    def _start_fit(self, data: FoldData, start: Start, seed: int) -> LevenbergFit:
        return LevenbergFit(self.options, self.problem.split, data, start, seed, self.progress)
