"""The regression tasks of the losses other than squared error."""

from abc import abstractmethod

import numpy as np

from ...arrays import Array, Floats
from ...training.losses import weighted_medians
from .regression import LEAST_TARGET, MOST_LOG, Regression, safe_log

_HUBER_QUANTILE = 0.4  # of the absolute errors, below which they count as squares
_WILD = 0.01  # the share of targets at each end that the median's effects ignore
_LARGEST_RATIO = 10  # of a target to its prediction, in one step; more in a large table
_NARROW = 0.1  # the deviation over the mean, below which counts look like any other numbers


class Median(Regression):
    name = "mae"
    meaning = "the median, by absolute error"
    refits = 3

    def constant(self, targets: Array, weights: Floats) -> Floats:
        return np.array(weighted_medians(targets, weights))

    def errors(self, targets: Array, outputs: Array) -> Floats:
        return np.asarray(np.abs(self.residuals(targets, outputs)).sum(axis=1))

    def additive_values(self, targets: Array, mixes: Floats) -> Floats:
        low, high = np.quantile(targets, [_WILD, 1 - _WILD], axis=0)
        return np.asarray(targets.clip(low, high) @ mixes)

    def linearised(self, targets: Array, outputs: Array) -> tuple[Floats, Floats]:
        """Absolute error has no curvature, so this is for Huber's loss, with a small delta."""
        gaps = -self.residuals(targets, outputs)
        delta = np.quantile(np.abs(gaps), _HUBER_QUANTILE, axis=0)
        return outputs + gaps.clip(-delta, delta) / _HUBER_QUANTILE, np.ones(len(targets))


class _LogLink(Regression):
    """A deviance, whose optimum is the mean. A target that is not `logged` gets squared error."""

    @abstractmethod
    def _half_deviance(self, targets: Array, gaps: Floats) -> Floats:
        """`gaps` are the outputs less the targets' logarithms."""

    def expected(self, outputs: Array) -> Array:
        return np.where(self.logged, np.exp(np.minimum(outputs, self.cap), dtype=float), outputs)

    def exact_outputs(self, targets: Array) -> Array:
        return np.where(self.logged, safe_log(targets), targets)

    def errors_in_units(self, targets: Array, outputs: Array) -> Floats:
        return np.asarray(np.square(self.expected(outputs) - targets).sum(axis=1))

    def residuals(self, targets: Array, outputs: Array) -> Floats:
        """Return the signed roots of the deviances."""
        gaps = outputs.clip(-MOST_LOG, self.cap) - safe_log(targets)
        roots = np.copysign(np.sqrt(2 * self._half_deviance(targets, gaps).clip(0)), gaps)
        return np.where(self.logged, roots, super().residuals(targets, outputs))


class Gamma(_LogLink):
    name = "log"
    meaning = "the mean, by relative error"
    refits = 1

    @staticmethod
    def typical(y: Floats) -> Floats:
        return np.asarray(np.exp(np.log(y).mean(axis=0)))

    def needs_least_squares(self, targets: Array) -> bool:
        """Over many decades, least squares on the logarithms gets far closer."""
        return True

    def on_output_scale(self, targets: Array) -> Array:
        return np.where(self.logged, safe_log(targets), targets)

    def linearised(self, targets: Array, outputs: Array) -> tuple[Floats, Floats]:
        """A rare large ratio is clipped, since it would overshoot."""
        ratios, weights = self.without_offsets(targets, outputs)
        steps = np.minimum(ratios, max(_LARGEST_RATIO, np.sqrt(len(targets) / _LARGEST_RATIO))) - 1
        return np.where(self.logged, outputs + steps, targets), weights

    def shift(self, targets: Array, outputs: Floats, weights: Floats) -> Floats:
        """One mistyped row must not scale every prediction, so the largest ratio is clipped."""
        ratios, _ = self.without_offsets(targets, outputs)
        second_largest = np.sort(ratios, axis=0)[-2:][0]
        most = np.where(self.logged, 2 * second_largest, np.inf)
        return self.constant(np.minimum(ratios, most), weights)

    def _half_deviance(self, targets: Array, gaps: Floats) -> Floats:
        return np.expm1(-gaps) + gaps


class Poisson(_LogLink):
    name = "poisson"
    meaning = "the mean of counts or costs"
    refits = 3

    def needs_least_squares(self, targets: Array) -> bool:
        """Descent on the loss cannot resolve logarithms that hardly vary."""
        return bool((targets.std(axis=0) < _NARROW).any())

    def on_output_scale(self, targets: Array) -> Array:
        """Move each target a third of the way to the mean of 1, so that 0 has a logarithm."""
        return safe_log((targets + 1 / 2) / (1 + 1 / 2))

    def linearised(self, targets: Array, outputs: Array) -> tuple[Floats, Floats]:
        """A row has one weight for all its targets, so those with a smaller mean step less far."""
        means = np.exp(outputs.clip(-MOST_LOG, MOST_LOG))
        weights = means.max(axis=1)
        return outputs + (targets - means) / weights[:, None], weights

    def without_offsets(self, targets: Array, offsets: Floats) -> tuple[Floats, Floats]:
        limit = MOST_LOG / 4  # a steep trend would make the ratios overflow
        means = np.exp(offsets.clip(-limit, limit))
        return targets / means, means.mean(axis=1)

    def shift(self, targets: Array, outputs: Floats, weights: Floats) -> Floats:
        return self.constant(targets, weights) - self.constant(self.expected(outputs), weights)

    def _half_deviance(self, targets: Array, gaps: Floats) -> Floats:
        return np.asarray(np.maximum(targets, LEAST_TARGET) * (np.expm1(gaps) - gaps))


LOSSES: dict[str, type[Regression]] = {
    task.name: task for task in (Regression, Median, Poisson, Gamma)
}


def task_for_loss(loss: str, y: Floats, names: list[str], flat: bool) -> Regression:
    """Make the task of a loss, or refuse targets that it cannot take."""
    if loss not in (Poisson.name, Gamma.name):
        return LOSSES[loss].scaled_to(y, names, flat)
    if loss == Poisson.name:
        wrong, needed, logged = y < 0, "of 0 or more", np.ones(len(names), bool)
    else:
        wrong, needed, logged = y <= 0, "above 0", y.max(axis=0) > y.min(axis=0)
    if wrong.any():
        target = int(wrong.any(axis=0).argmax())
        raise ValueError(
            f"loss={loss!r} needs targets {needed}, but {names[target]!r} has "
            f"{y[wrong[:, target], target][0]:g}."
        )
    return LOSSES[loss].scaled_to(y, names, flat, logged)
