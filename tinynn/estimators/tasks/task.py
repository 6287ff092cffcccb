"""What a fit needs to know about its target, whether that is classes or numbers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ...arrays import Array, Floats


class Task(ABC):
    """The one place that knows the loss, the outputs' link, the constant and the metrics.

    `targets` are y as the networks learn it, and `outputs` are the networks': (rows, outputs).
    """

    score_name: ClassVar[str]
    names: list[str]

    @property
    @abstractmethod
    def loss(self) -> str:
        """The loss, as `Network.fit` names it."""

    @property
    @abstractmethod
    def last_layer(self) -> tuple[int, str]:
        """The last layer's neurons and its activation."""

    @property
    def outputs(self) -> int:
        return self.last_layer[0]

    @abstractmethod
    def describe(self) -> str:
        """Name the target, for a summary."""

    def describe_loss(self) -> list[str]:
        """Return lines for a summary, if there is a choice of loss."""
        return []

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_dict(cls, data: dict[str, Any]) -> Task: ...

    @abstractmethod
    def targets(self, y: Array) -> Array:
        """Turn class numbers, or values in the user's units, into what the networks learn."""

    @abstractmethod
    def predictions(self, outputs: Array) -> Array:
        """Turn outputs into labels, or values in the user's units."""

    @abstractmethod
    def actual(self, targets: Array) -> Array:
        """Turn targets back into labels, or values in the user's units."""

    def expected(self, outputs: Array) -> Array:
        """Return the targets for which these outputs would be just right."""
        return outputs

    def exact_outputs(self, targets: Array) -> Array:
        """Return the outputs that would be just right for these targets."""
        return -self.residuals(targets, np.zeros((len(targets), self.outputs)))

    @abstractmethod
    def additive_values(self, targets: Array, mixes: Floats) -> Floats:
        """Return the targets on a scale where columns' effects tend to add, times `mixes`."""

    @abstractmethod
    def soft_targets(self, outputs: Array, targets: Array, truth: float) -> tuple[Array, Floats]:
        """Return what a student should learn from a teacher's outputs, and the rows' weights.

        The first rows have true `targets`, which are blended in with the weight `truth`.
        """

    @abstractmethod
    def constant(self, targets: Array, weights: Floats) -> Floats:
        """Return the best outputs for a model that ignores its inputs: (outputs,)."""

    @abstractmethod
    def residuals(self, targets: Array, outputs: Array) -> Floats:
        """Return how far each output is above what it should be."""

    def errors(self, targets: Array, outputs: Array) -> Floats:
        """Return each row's error, by the measure that picks models.

        It is squared error for classes too: a rare class's probability may never pass one half.
        """
        residuals = self.residuals(targets, outputs)
        return np.einsum("ij,ij->i", residuals, residuals)  # type: ignore[no-any-return]

    def errors_in_units(self, targets: Array, outputs: Array) -> Floats:
        """Return each row's error in proportion to the user's own units, whatever the link."""
        return self.errors(targets, outputs)

    def mean_squares(self, targets: Array, outputs: Array, weights: Floats) -> Floats:
        """Return each target's mean squared residual, so that an easy one cannot hide another."""
        return np.asarray(
            np.average(self.residuals(targets, outputs) ** 2, axis=0, weights=weights)
        )

    @abstractmethod
    def row_scores(self, targets: Array, outputs: Array, weights: Floats) -> Floats:
        """Return each row's part in the reported score, which is their weighted mean."""

    def metrics(self, targets: Array, outputs: Array, weights: Floats) -> dict[str, float]:
        """Return any further figures to report."""
        return {}

    def why_no_better(self) -> str | None:
        """Return a sentence, if the targets alone show why no model can beat a constant."""
        return None

    @abstractmethod
    def rarity(self, targets: Array) -> Floats:
        """Return how unusual each row's target is, which is 1 on average."""
