"""What every kind of target must say about itself."""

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
        """As `Network.fit` names it."""

    @property
    @abstractmethod
    def last_layer(self) -> tuple[int, str]:
        """Its neurons and its activation."""

    @property
    def outputs(self) -> int:
        return self.last_layer[0]

    @abstractmethod
    def describe(self) -> str: ...

    def describe_loss(self) -> list[str]:
        """Lines for a summary, if there is a choice of loss."""
        return []

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_dict(cls, data: dict[str, Any]) -> Task: ...

    @abstractmethod
    def targets(self, y: Array) -> Array:
        """From class numbers, or values in the user's units."""

    @abstractmethod
    def predictions(self, outputs: Array) -> Array:
        """In the user's terms."""

    @abstractmethod
    def actual(self, targets: Array) -> Array:
        """In the user's terms."""

    def expected(self, outputs: Array) -> Array:
        """The targets for which these outputs would be just right."""
        return outputs

    def for_loss(self, targets: Array) -> Array:
        """What a student is trained toward by `loss`, for targets with next to no noise."""
        return targets

    @abstractmethod
    def constant(self, targets: Array, weights: Floats) -> Floats:
        """The best outputs for a model that ignores its inputs: (outputs,)."""

    @abstractmethod
    def residuals(self, targets: Array, outputs: Array) -> Floats:
        """How far each output is above what it should be."""

    def excess(self, targets: Array, expected: Array) -> Floats:
        """Each of the `expected` targets less the true one."""
        return self.residuals(targets, expected)

    def errors(self, targets: Array, outputs: Array) -> Floats:
        """Each row's error by the metric that picks models.

        It is squared error for classes too: a rare class's probability may never pass one half.
        """
        residuals = self.residuals(targets, outputs)
        return np.einsum("ij,ij->i", residuals, residuals)  # type: ignore[no-any-return]

    def mean_squares(self, targets: Array, outputs: Array, weights: Floats) -> Floats:
        """Of the residuals. Each target has its own, so that an easy one cannot hide another."""
        return np.asarray(np.average(self.residuals(targets, outputs) ** 2, 0, weights))

    @abstractmethod
    def row_scores(self, targets: Array, outputs: Array, weights: Floats) -> Floats:
        """Each row's part in the reported score, which is their weighted mean."""

    def metrics(self, targets: Array, outputs: Array, weights: Floats) -> dict[str, float]:
        """Any further figures to report."""
        return {}

    def why_no_better(self) -> str | None:
        """A sentence, if the targets alone show why no model can beat a constant."""
        return None

    @abstractmethod
    def rarity(self, targets: Array) -> Floats:
        """How unusual each row's target is; 1 on average."""
