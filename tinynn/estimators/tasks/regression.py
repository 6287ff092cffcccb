"""One or more numbers for each row, by squared error. `losses.py` has the other losses."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ...arrays import Array, Floats, Mask, Singles
from ...tables.names import listed
from ...tables.ramps import deviations_of
from ...tables.rounding import TargetScales
from .scores import r2_by_row
from .task import Task

MOST_LOG = 60.0  # of an output, so that its exponential fits float32
LEAST_TARGET = 1e-30  # of a scaled target whose logarithm is taken
_SKEWED = 1 / 2
_MANY_ZEROS = 0.02  # of the rows


@dataclass(frozen=True, eq=False)
class Regression(Task):
    """Squared error. Its targets are (rows, targets): y less `center`, over `scale`."""

    names: list[str]
    center: Floats
    scale: Floats  # 0 for a constant target, which is thus predicted exactly
    flat: bool  # y was (rows,)
    logged: Mask  # the targets whose output is a logarithm; their center is 0
    floored: Mask  # the other targets that are never predicted below 0
    cap: float = MOST_LOG  # on the outputs that are logarithms

    score_name = "R²"
    name: ClassVar[str] = "mse"
    meaning: ClassVar[str] = "the mean, by squared error"
    # How often least squares must be run again, to reach this loss's optimum.
    refits: ClassVar[int] = 0

    @classmethod
    def scaled_to(
        cls, y: Floats, names: list[str], flat: bool, logged: Mask | None = None
    ) -> Regression:
        """Make the task for these targets, of which the `logged` ones get a log link."""
        with np.errstate(over="ignore", invalid="ignore"):
            center = y[0] + (y - y[0]).mean(axis=0)
            scale = deviations_of(y.T)
        if not np.isfinite([center, scale]).all():
            raise ValueError("y spans more than a float64 can hold.")
        if logged is None:
            logged = np.zeros(len(names), bool)
        # The largest scaled target must fit float32.
        least_scale = y.max(axis=0)[logged] * np.exp(-MOST_LOG + 2)
        scale[logged] = np.maximum(cls.typical(y[:, logged]), least_scale)
        center[logged] = 0
        return cls(names, center, scale, flat, logged, behave_like_counts(y) & ~logged)

    @staticmethod
    def unscaled(names: list[str], flat: bool = False) -> Regression:
        """Make the task of squared error on the values as they are."""
        none = np.zeros(len(names), bool)
        return Regression(names, np.zeros(len(names)), np.ones(len(names)), flat, none, none)

    @staticmethod
    def typical(y: Floats) -> Floats:
        """Return the values that logged targets are divided by."""
        return np.asarray(y.mean(axis=0))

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

    @property
    def exponentiated(self) -> Mask:
        """The logged targets, but for a count that is always 0: no exponential gives that."""
        return self.logged & (self.scale > 0)

    @property
    def relative(self) -> Mask:
        """The targets whose intervals are a ratio to each side of the prediction."""
        return self.logged & (self.name == "log")

    def describe(self) -> str:
        return listed(self.names)

    def describe_loss(self) -> list[str]:
        text = f"Loss {self.name}: {self.meaning}."
        if self.relative.any() and not self.relative.all():
            logged, others = self._naming(self.logged), self._naming(~self.logged)
            text = f"Loss log{logged}: {self.meaning}; mse{others}."
        if self.bends:
            text += f" Never below 0{self._naming(self.floor == 0)}."
        return [text]

    def _naming(self, targets: Mask) -> str:
        return "" if targets.all() else f" for {listed(np.array(self.names)[targets].tolist())}"

    def why_no_better(self) -> str | None:
        if self.scale.any():
            return None
        return "y is the same in every row, so the model is no better than a constant."

    # Between the user's units and the networks'.

    def targets(self, y: Floats) -> Singles:
        scaled = (y - self.center) / self.divisor
        return scaled.clip(-1 / LEAST_TARGET, 1 / LEAST_TARGET).astype(np.float32)

    def actual(self, targets: Array) -> Floats:
        values: Floats = self.center + self.scale * targets
        return values[:, 0] if self.flat else values

    def predictions(self, outputs: Array) -> Floats:
        if outputs.size == 1:  # a third of the time of the array operations
            value = self.center.item() + self.scale.item() * self.expected(outputs).item()
            value = max(value, self.floor.item())
            return np.array([value] if self.flat else [[value]])
        values = self.actual(self.expected(outputs))
        return np.asarray(np.maximum(values, self.floor) if self.bends else values)

    def slopes(self, outputs: Array) -> Floats:
        """Return d predictions / d outputs."""
        values: Floats = self.center + self.scale * self.expected(outputs)
        plain = self.scale * (values >= self.floor)
        return np.where(self.logged, values * (outputs <= self.cap), plain)

    def gaps(self, targets: Array, outputs: Array) -> Floats:
        """Return how far each target lies above its prediction, in the terms of `moved`."""
        differences = targets - self._predicted_targets(outputs)
        log_ratios = safe_log(targets) - np.minimum(outputs, self.cap)
        return np.asarray(np.where(self.relative, log_ratios, differences))

    def moved(self, outputs: Array, gaps: Floats) -> Floats:
        """Return the predictions, moved by these gaps."""
        values = self.predictions(outputs).reshape(gaps.shape)
        multiplied = values * np.exp(np.minimum(gaps, MOST_LOG))
        values = np.where(self.relative, multiplied, values + self.scale * gaps).clip(self.floor)
        return np.asarray(values[:, 0] if self.flat else values)

    def _predicted_targets(self, outputs: Array) -> Floats:
        least = (self.floor - self.center) / self.divisor
        return np.asarray(np.maximum(self.expected(outputs), least) * (self.scale > 0))

    # Measuring.

    def constant(self, targets: Array, weights: Floats) -> Floats:
        means = np.average(targets.astype(np.float64), axis=0, weights=weights)
        return np.where(self.logged, safe_log(means), means)

    def residuals(self, targets: Array, outputs: Array) -> Floats:
        return np.asarray(outputs * (self.scale > 0).astype(np.float64) - targets)

    def row_scores(self, targets: Array, outputs: Array, weights: Floats) -> Floats:
        return r2_by_row(targets, self._predicted_targets(outputs), weights)

    def rarity(self, targets: Array) -> Floats:
        return np.asarray(np.square(targets * ~self.logged).mean(axis=1), np.float64)

    # Training.

    def needs_least_squares(self, targets: Array) -> bool:
        """Return whether refits by least squares get closer than descent on the loss itself."""
        return False

    def on_output_scale(self, targets: Array) -> Array:
        """Return finite values that a least-squares fit of the outputs could start from."""
        return targets

    def additive_values(self, targets: Array, mixes: Floats) -> Floats:
        return np.asarray(self.on_output_scale(targets) @ mixes)

    def linearised(self, targets: Array, outputs: Array) -> tuple[Floats, Floats]:
        """Return values and row weights whose least-squares fit is a Newton step from `outputs`."""
        return targets.astype(np.float64), np.ones(len(targets))

    def soft_targets(self, outputs: Array, targets: Array, truth: float) -> tuple[Array, Floats]:
        values = np.where(self.logged, np.minimum(outputs, self.cap), outputs).astype(np.float64)
        _, weights = self.linearised(self.expected(values), values)
        if len(targets):
            real = values[: len(targets)]
            real += truth * (self.linearised(targets, real)[0] - real)
        return values, weights

    def without_offsets(self, targets: Array, offsets: Floats) -> tuple[Floats, Floats]:
        """Return the targets and row weights for outputs that will have these offsets added."""
        ratios = targets * np.exp(-offsets.clip(-MOST_LOG, MOST_LOG))
        return np.where(self.logged, ratios, targets - offsets), np.ones(len(targets))

    def shift(self, targets: Array, outputs: Floats, weights: Floats) -> Floats:
        """Return the best constant to add to these outputs."""
        return self.constant(self.without_offsets(targets, outputs)[0], weights)

    # Storing.

    def to_dict(self) -> dict[str, Any]:
        return {
            "center": self.center.copy(),
            "scale": self.scale.copy(),
            "logged": self.logged.tolist(),
            "floored": self.floored.tolist(),
            "flat": self.flat,
            "names": list(self.names),
            "loss": self.name,
            "cap": self.cap,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Regression:
        task = cls(
            names=list(map(str, data["names"])),
            center=np.array(data["center"], np.float64),
            scale=np.array(data["scale"], np.float64),
            flat=bool(data["flat"]),
            logged=np.array(data["logged"], bool),
            floored=np.array(data["floored"], bool),
            cap=float(data["cap"]),
        )
        arrays = (task.center, task.scale, task.logged, task.floored)
        if not (
            all(array.shape == (len(task.names),) for array in arrays)
            and np.isfinite([task.center, task.scale]).all()
            and (len(task.names) == 1 or not task.flat)
            and 0 <= task.cap <= MOST_LOG
            and not task.center[task.logged].any()
            and (task.name in ("log", "poisson") or not task.logged.any())
        ):
            raise ValueError("the scaling of the model's targets is malformed.")
        return task


def behave_like_counts(y: Floats) -> Mask:
    """Mark the targets that 0 is a limit to, and that do not merely happen to be positive.

    They pile up at 0, or crowd near it with a tail above.
    """
    shifted = y - y[0]
    deviations = deviations_of(y.T)
    standardised = (shifted - shifted.mean(axis=0)) / np.where(deviations, deviations, 1)
    skewed = (standardised**2 * standardised).mean(axis=0) > _SKEWED
    lowest = y.min(axis=0)
    piled_up = np.count_nonzero(y == 0, axis=0) > max(_MANY_ZEROS * len(y), 1)
    return np.asarray((lowest >= 0) & (piled_up | (skewed & (lowest < deviations))))


def target_scales(task: Task | None) -> TargetScales:
    """Return each numeric target's name, center and scale. Classes have none."""
    if not isinstance(task, Regression):
        return []
    return list(zip(task.names, task.center, task.scale, strict=True))


def safe_log(targets: Array) -> Floats:
    return np.asarray(np.log(np.maximum(targets, LEAST_TARGET), dtype=np.float64))
