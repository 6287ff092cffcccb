"""The candidates of the Select stage: blends of one or more fold ensembles.

The first few folds are a trial, in which every ensemble has a member. On the other folds the
ensembles take turns, since more members would add much time and little accuracy.
"""

from collections.abc import Sequence

from ..data.problem import HeldOut
from ..data.solution import Solution
from ..selection import RowLosses
from .ensemble import FoldEnsemble, train_side_by_side


class Blend:
    """The mean of the members of one or more fold ensembles, on the same folds."""

    def __init__(self, ensembles: Sequence[FoldEnsemble]) -> None:
        self.ensembles = ensembles
        self._problem = ensembles[0].problem

    def held_out(self, trial: bool) -> HeldOut:
        return HeldOut.pooled(self._held_out_by_ensemble(trial))

    def validation_losses(self, trial: bool) -> RowLosses:
        """Return losses halfway between the blend's own and the mean of its ensembles'.

        A validation row sees one member of each ensemble, and blending those cancels some of
        their noise. A delivered ensemble cancels it anyway, so the full gain would flatter a blend.
        """
        parts = self._held_out_by_ensemble(trial)
        blended = self._problem.losses(HeldOut.pooled(parts))
        if len(parts) == 1:
            return blended
        losses = [HeldOut(part.rows, self._problem.losses(part).values[:, None]) for part in parts]
        apart = HeldOut.pooled(losses).outputs[:, 0]
        return blended._replace(values=(blended.values + apart) / 2)

    def solution(self) -> Solution:
        held_out = self.held_out(trial=False)
        members = []
        for ensemble, numbers in self._folds_by_ensemble(trial=False).items():
            members += ensemble.delivered_members(numbers)
        histories = [member.history for member in members]
        first = self.ensembles[0]
        predictor = first.predictor(members)
        return Solution(self._problem, predictor, held_out, histories, first.stop_reason(histories))

    @staticmethod
    def train_all(blends: Sequence["Blend"], trial: bool) -> None:
        """Train all the members that these blends need, side by side."""
        wanted = []
        for blend in blends:
            for ensemble, numbers in blend._folds_by_ensemble(trial).items():
                wanted += [(ensemble, number) for number in numbers]
        # Later ensembles are the slower ones. They go first, so that the threads end together.
        train_side_by_side(list(dict.fromkeys(wanted))[::-1])

    def _folds_by_ensemble(self, trial: bool) -> dict[FoldEnsemble, list[int]]:
        """Return the folds on which each ensemble has a member.

        The best in the trial takes the first turn, so the turns need the trial to be trained.
        """
        in_trial, total = self._problem.trial_folds, len(self._problem.folds)
        folds = {ensemble: list(range(in_trial)) for ensemble in self.ensembles}
        if not trial:
            ranked = sorted(folds, key=lambda each: Blend([each]).validation_losses(True).mean())
            for turn, ensemble in enumerate(ranked):
                folds[ensemble] += range(in_trial + turn, total, len(ranked))
        return folds

    def _held_out_by_ensemble(self, trial: bool) -> list[HeldOut]:
        if len(self.ensembles) > 1:  # a surrogate, which is never blended, must train in order
            Blend.train_all([self], trial)
        return [each.held_out(numbers) for each, numbers in self._folds_by_ensemble(trial).items()]
