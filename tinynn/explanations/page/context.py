"""Holds what every section of the page needs, and words the numbers that they share."""

from collections.abc import Callable
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ...arrays import Floats
from ...tables.cells import spell
from ..analysis import Analysis
from ..values import rounded
from .markup import element, name, percent


class RowSource(NamedTuple):
    """Says where a table came from, so that the reader can find its rows."""

    name: str  # of its file, or ""
    row_heading: str
    row_label: Callable[[int], object]


class Context:
    """Joins an analysis to its source.

    Attributes:
        labels: the classes, with any that only y has, or none for a regression.
        positive: of two classes, the place of the one that the page speaks of, or else None.
    """

    def __init__(self, analysis: Analysis, source: RowSource, positive: int | None) -> None:
        self.analysis = analysis
        self.view = view = analysis.view
        self.evaluation = evaluation = analysis.evaluation
        self.source = source
        classes = getattr(evaluation.task, "classes", ()) if evaluation else view.classes
        self.labels = [spell(label) for label in (() if classes is None else classes)]
        self.positive = positive
        if self.labels and view.outputs == 1 and positive is None:
            self.positive = self._rarer_class()
        self._scales = _scales(analysis)

    def _rarer_class(self) -> int:
        if self.evaluation is None:
            return int(self.analysis.base[0] <= 1 / 2)
        first, second = np.bincount(self.evaluation.targets, self.analysis.weights, 2)[:2]
        return int(second <= first or not first) if second else 0

    def shown(self, outputs: Floats) -> Floats:
        """Return outputs as the page shows them: for two classes, the chance of the positive."""
        return 1 - outputs if self.positive == 0 else outputs

    def subject(self, output: int = 0) -> Element:
        """Return the words for one of the model's outputs."""
        if not self.labels:
            return element("span", "predicted ", name(self.view.targets[output]))
        place = output if self.positive is None else self.positive
        return element("span", "chance of ", self.class_name(place))

    def class_name(self, place: int) -> Element:
        """Return a class's name. One such as 1 or yes means little without its target's."""
        label, target = self.labels[place], self.view.targets[0]
        return name(f"{target} = {label}" if self.positive is not None else label)

    def amount(self, value: float, output: int = 0) -> str:
        """Return a prediction or a probability as text."""
        return percent(value) if self.labels else rounded(value, self._scales[output])

    def change(self, value: float, output: int = 0) -> str:
        """Return a change in a prediction or a probability as text, with its sign."""
        if self.labels:
            return f"{round(100 * value, 1) + 0.0:+.1f}"
        return rounded(value, self._scales[output], signed=True)


def _scales(analysis: Analysis) -> list[float]:
    """Return for each output a typical distance from its median, which sets the digits shown."""
    distances = np.abs(analysis.outputs - np.median(analysis.outputs, axis=0))
    medians, means = np.median(distances, axis=0), distances.mean(axis=0)
    return list(np.where(medians > means / 100, medians, means))
