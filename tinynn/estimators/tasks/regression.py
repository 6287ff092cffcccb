"""One or more numbers for each row: a task for each loss, and the choice among them."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ...arrays import Array, Floats, Mask, Singles
from ...tables.names import listed
from ...tables.ramps import deviations_of
from ...training.losses import weighted_medians
from .scores import r2_by_row
from .task import Task

MOST_LOG = 60.0  # of an output, so that its exponential fits float32
_WIDE, _VERY_WIDE = 1.5, 4.0  # deviations of a target's logarithm
_LEAST = 1e-30  # of a scaled target whose logarithm is taken


@dataclass(frozen=True, eq=False)
class Regression(Task):
    """Squared error. Its targets are (rows, targets): y less `center`, over `scale`."""

    names: list[str]
    center: Floats
    scale: Floats  # 0 for a constant target, which is thus predicted exactly
    flat: bool  # y was (rows,)
    logged: Mask  # the targets whose output is a logarithm; their center is 0
    floored: Mask  # the targets that are never predicted below 0
    fallback: Regression | None = None  # for a loss that "auto" chose; see `linear.better_task`
    cap: float = MOST_LOG  # on the outputs that are logarithms

    score_name = "R²"
    name: ClassVar[str] = "mse"
    meaning: ClassVar[str] = "the mean, by squared error"
    # How often least squares must be run again to reach this loss's optimum.
    refits: ClassVar[int] = 0
    linear_steps: ClassVar[int] = 0  # the same for a linear model, where it is cheap
    robust: ClassVar[bool] = False  # far targets count for little
    weighs_offsets: ClassVar[bool] = False  # taking offsets off needs weights for each target

    @staticmethod
    def of(
        y: Floats, names: list[str], flat: bool, loss: str = "mse", poisson: bool = True
    ) -> Regression:
        """The task for a loss. "auto" chooses one, which is not "poisson" unless that is True."""
        with np.errstate(over="ignore", invalid="ignore"):
            center, scale = y[0] + (y - y[0]).mean(axis=0), deviations_of(y.T)
        if not np.isfinite([center, scale]).all():
            raise ValueError("y spans more than a float64 can hold.")
        lowest, logged = y.min(axis=0), (scale > 0) & (loss == "log")
        whole, skewed = (y % 1 == 0).all(axis=0), skews(y) > 0.5
        # A target that merely happens to be positive shows none of these signs of a limit at 0.
        floored = (lowest >= 0) & (whole | skewed | (lowest < 0.1 * scale))
        fallback = None
        if loss == "auto":
            logged = spans_decades(y)
            counts = floored & skewed & ((scale > 1.25 * center) | (whole & (lowest <= 1)))
            counts &= ~whole | (y.max(axis=0) > 1)  # for 0 or 1, a log link could pass 1
            loss = "log" if logged.any() else "poisson" if poisson and counts.all() else "mse"
            if loss != "mse" and (np.log(y[:, logged]).std(axis=0) < _VERY_WIDE).all():
                fallback = Regression.of(y, names, flat)
        elif loss in ("poisson", "log") and (wrong := y < 0 if loss == "poisson" else y <= 0).any():
            raise ValueError(
                f"loss={loss!r} needs targets {'above 0' if loss == 'log' else 'of 0 or more'}, "
                f"but {names[wrong.any(axis=0).argmax()]!r} has {y.T[wrong.T][0]:g}."
            )
        logged |= loss == "poisson"
        if logged.any():
            typical = np.exp(np.log(y[:, logged]).mean(axis=0)) if loss == "log" else center[logged]
            scale[logged], center[logged] = np.maximum(typical, 1e-24 * y.max(axis=0)[logged]), 0
        return LOSSES[loss](names, center, scale, flat, logged, floored & ~logged, fallback)

    @staticmethod
    def unscaled(names: list[str]) -> Regression:
        """Squared error on the values as they are."""
        none = np.zeros(len(names), bool)
        return Regression(names, 0.0 * none, 1.0 + none, False, none, none)

    @property
    def loss(self) -> str:
        return self.name

    @property
    def last_layer(self) -> tuple[int, str]:
        return len(self.names), "identity"

    @cached_property
    def bends(self) -> bool:
        """Whether any prediction is more than its output, scaled."""
        return bool((self.logged | self.floored).any())

    @cached_property
    def divisor(self) -> Floats:
        """`scale`, with 1 for a constant target."""
        return np.where(self.scale > 0, self.scale, 1.0)

    @cached_property
    def floor(self) -> Floats:
        return np.where(self.floored | self.logged, 0.0, -np.inf)

    def describe(self) -> str:
        return listed(self.names)

    def describe_loss(self) -> list[str]:
        def among(marks: Mask) -> str:
            return "" if marks.all() else f" for {listed(np.array(self.names)[marks].tolist())}"

        text = f"Loss {self.name}: {self.meaning}."
        if self.relative.any() and not self.relative.all():
            text = f"Loss log{among(self.logged)}: {self.meaning}; mse{among(~self.logged)}."
        return [text + f" Never below 0{among(self.floor == 0)}." * self.bends]

    def targets(self, y: Floats) -> Singles:
        scaled = (y - self.center) / self.divisor
        return scaled.clip(-1 / _LEAST, 1 / _LEAST).astype(np.float32)

    def predictions(self, outputs: Array) -> Floats:
        if outputs.size == 1:  # a third of the time of the array operations
            value = self.center.item() + self.scale.item() * self.expected(outputs).item()
            value = max(value, self.floor.item())
            return np.array([value] if self.flat else [[value]])
        values = self.actual(self.expected(outputs))
        return np.asarray(np.maximum(values, self.floor) if self.bends else values)

    @property
    def relative(self) -> Mask:
        """The targets whose intervals are a ratio to each side of the prediction."""
        return self.logged & (self.name == "log")

    def gaps(self, targets: Array, outputs: Array) -> Floats:
        """How far each target lies above its prediction, in the terms of `moved`."""
        plain = targets - self._scaled(outputs)
        log_ratios = _log(targets) - np.minimum(outputs, self.cap)
        return np.asarray(np.where(self.relative, log_ratios, plain))

    def moved(self, outputs: Array, gaps: Floats) -> Floats:
        """The predictions, moved by these gaps."""
        values = self.predictions(outputs).reshape(gaps.shape)
        multiplied = values * np.exp(np.minimum(gaps, MOST_LOG))
        values = np.where(self.relative, multiplied, values + self.scale * gaps).clip(self.floor)
        return np.asarray(values[:, 0] if self.flat else values)

    def slopes(self, outputs: Array) -> Floats:
        """d predictions / d outputs."""
        values: Floats = self.center + self.scale * self.expected(outputs)
        plain = self.scale * (values >= self.floor)
        return np.where(self.logged, values * (outputs <= self.cap), plain)

    def actual(self, targets: Array) -> Floats:
        values: Floats = self.center + self.scale * targets
        return values[:, 0] if self.flat else values

    def constant(self, targets: Array, weights: Floats) -> Floats:
        means = np.average(targets.astype(np.float64), axis=0, weights=weights)
        return np.where(self.logged, _log(means), means)

    def on_output_scale(self, targets: Array) -> Array:
        """The targets as finite values that a least-squares fit of the outputs could start from."""
        return targets

    def residuals(self, targets: Array, outputs: Array) -> Floats:
        return np.asarray(outputs * (self.scale > 0).astype(np.float64) - targets)

    def linearised(self, targets: Array, outputs: Array) -> tuple[Floats, Floats]:
        """Values and row weights whose least-squares fit is Newton's step from these outputs."""
        return targets.astype(np.float64), np.ones(len(targets))

    def without_offsets(self, targets: Array, offsets: Floats) -> tuple[Floats, Floats]:
        """The targets and row weights for outputs that will have these offsets added."""
        shrunk = targets * np.exp(-offsets.clip(-MOST_LOG, MOST_LOG))
        return np.where(self.logged, shrunk, targets - offsets), np.ones(len(targets))

    def shift(self, targets: Array, outputs: Floats, weights: Floats) -> Floats:
        """The best constant to add to these outputs."""
        return self.constant(self.without_offsets(targets, outputs)[0], weights)

    def row_scores(self, targets: Array, outputs: Array, weights: Floats) -> Floats:
        return r2_by_row(targets, self._scaled(outputs), weights)

    def _scaled(self, outputs: Array) -> Floats:
        """The predictions, as targets."""
        least = (self.floor - self.center) / self.divisor
        return np.asarray(np.maximum(self.expected(outputs), least) * (self.scale > 0))

    def why_no_better(self) -> str | None:
        constant = "y is the same in every row, so the model is no better than a constant."
        return None if self.scale.any() else constant

    def rarity(self, targets: Array) -> Floats:
        return np.asarray(np.square(targets * ~self.logged).mean(axis=1), np.float64)

    def to_dict(self) -> dict[str, Any]:
        arrays = {"center": self.center.copy(), "scale": self.scale.copy()}
        marks = {"logged": self.logged.tolist(), "floored": self.floored.tolist()}
        rest = {"flat": self.flat, "names": list(self.names), "loss": self.name, "cap": self.cap}
        return arrays | marks | rest

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Regression:
        center, scale = (np.array(data[part], np.float64) for part in ("center", "scale"))
        logged, floored = (np.array(data[part], bool) for part in ("logged", "floored"))
        names, flat, kind = list(map(str, data["names"])), bool(data["flat"]), LOSSES[data["loss"]]
        sound = center.shape == scale.shape == logged.shape == floored.shape == (len(names),)
        sound = sound and bool(np.isfinite([center, scale]).all()) and (len(names) == 1 or not flat)
        sound = sound and 0 <= (cap := float(data["cap"])) <= MOST_LOG
        if not sound or center[logged].any() or (logged.any() and not issubclass(kind, _LogLink)):
            raise ValueError("the scaling of the model's targets is malformed.")
        return kind(names, center, scale, flat, logged, floored, cap=cap)


class Median(Regression):
    name, meaning = "mae", "the median, by absolute error"
    refits, linear_steps, robust = 3, 8, True

    def constant(self, targets: Array, weights: Floats) -> Floats:
        return np.array(weighted_medians(targets, weights))

    def errors(self, targets: Array, outputs: Array) -> Floats:
        return np.asarray(np.abs(self.residuals(targets, outputs)).sum(axis=1))

    def linearised(self, targets: Array, outputs: Array) -> tuple[Floats, Floats]:
        """Absolute error has no curvature, so this is for Huber's loss, with a small delta."""
        gaps = -self.residuals(targets, outputs)
        delta = np.quantile(np.abs(gaps), 0.4, axis=0)
        return outputs + gaps.clip(-delta, delta) / 0.4, np.ones(len(targets))


class _LogLink(Regression):
    """A deviance, whose optimum is the mean. A target that is not `logged` gets squared error."""

    @abstractmethod
    def _half_deviance(self, targets: Array, gaps: Floats) -> Floats:
        """`gaps` are the outputs less the targets' logarithms."""

    def expected(self, outputs: Array) -> Array:
        return np.where(self.logged, np.exp(np.minimum(outputs, self.cap), dtype=float), outputs)

    def residuals(self, targets: Array, outputs: Array) -> Floats:
        """The signed roots of the deviances."""
        gaps = outputs.clip(-MOST_LOG, self.cap) - _log(targets)
        roots = np.copysign(np.sqrt(2 * self._half_deviance(targets, gaps).clip(0)), gaps)
        return np.where(self.logged, roots, self.excess(targets, outputs))

    def excess(self, targets: Array, expected: Array) -> Floats:
        return super().residuals(targets, expected)


class Gamma(_LogLink):
    """Over many decades, least squares on the logarithms gets far closer than plain descent."""

    name, meaning = "log", "the mean, by relative error"
    refits = 1

    @property
    def loss(self) -> str:
        return "mse"

    def on_output_scale(self, targets: Array) -> Array:
        return np.where(self.logged, _log(targets), targets)

    for_loss = on_output_scale

    def _half_deviance(self, targets: Array, gaps: Floats) -> Floats:
        return np.expm1(-gaps) + gaps

    def linearised(self, targets: Array, outputs: Array) -> tuple[Floats, Floats]:
        """A rare large ratio is clipped, since it would overshoot."""
        ratios, weights = self.without_offsets(targets, outputs)
        steps = ratios.clip(None, max(10, len(targets) ** 0.5 / 3)) - 1
        return np.where(self.logged, outputs + steps, targets), weights

    def shift(self, targets: Array, outputs: Floats, weights: Floats) -> Floats:
        """One mistyped row must not scale every prediction."""
        ratios = self.without_offsets(targets, outputs)[0]
        most = np.where(self.logged, 3 * np.sort(ratios, axis=0)[-2:][0], np.inf)
        return self.constant(ratios.clip(None, most), weights)


class Poisson(_LogLink):
    name, meaning = "poisson", "the mean of counts or costs"
    refits, linear_steps, weighs_offsets = 3, 5, True

    def on_output_scale(self, targets: Array) -> Array:
        return _log((targets + 0.5) / 1.5)

    def _half_deviance(self, targets: Array, gaps: Floats) -> Floats:
        return np.asarray(np.maximum(targets, _LEAST) * (np.expm1(gaps) - gaps))

    def linearised(self, targets: Array, outputs: Array) -> tuple[Floats, Floats]:
        """A row has one weight for all its targets, so those with a smaller mean step less far."""
        means = np.exp(outputs.clip(-MOST_LOG, MOST_LOG))
        weights = means.max(axis=1)
        return outputs + (targets - means) / weights[:, None], weights

    def without_offsets(self, targets: Array, offsets: Floats) -> tuple[Floats, Floats]:
        means = np.exp(offsets.clip(-15, 15))  # a steep trend would make the ratios overflow
        return targets / means, means.mean(axis=1)

    def shift(self, targets: Array, outputs: Floats, weights: Floats) -> Floats:
        return self.constant(targets, weights) - self.constant(self.expected(outputs), weights)


LOSSES = {task.name: task for task in (Regression, Median, Poisson, Gamma)}


def spans_decades(y: Floats) -> Mask:
    """Marks the targets that are best seen on a logarithmic scale."""
    logs = np.log(np.where((y > 0).all(axis=0), y, 1.0))
    logs -= logs.mean(axis=0)
    # Box and Cox's test against a root, which a function that touches 0 fails, unless very wide.
    spread, of_roots = logs.std(axis=0), (4 * np.exp(logs / 4)).std(axis=0)
    return np.asarray((spread > _WIDE) & ((spread < of_roots) | (spread > _VERY_WIDE)))


def skews(values: Array) -> Floats:
    shifted = np.subtract(values, values[0], dtype=np.float64)
    scaled = (shifted - shifted.mean(axis=0)) / deviations_of(shifted.T).clip(1e-300)
    return np.asarray((scaled * scaled * scaled).mean(axis=0))


def _log(targets: Array) -> Floats:
    return np.asarray(np.log(np.maximum(targets, _LEAST), dtype=np.float64))
