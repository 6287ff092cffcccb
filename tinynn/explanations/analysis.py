"""Holds what is known of a model on one table. Each part is worked out when it is first needed."""

from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats
from ..estimators.evaluate.evaluation import Evaluation
from ..estimators.tasks import targets
from ..tables.names import listed
from .effects import Effects
from .importances import permutation_importances
from .scoring import as_outputs, judge_classes, judge_numbers
from .shapley import Shapley, shapley_of
from .view import ModelView


class Analysis:
    """Joins a model's view to a table.

    Attributes:
        outputs: (rows, outputs), its predictions or probabilities.
        evaluation: those beside y, or None if y is not known.
    """

    def __init__(self, view: ModelView, X: Any, y: Any, sample_weight: Any, seed: int) -> None:
        self.view = view
        self.cells = view.cells(X)
        self.weights = targets.read_weights(sample_weight, len(self.cells))
        self._seed = seed
        predictions = view.predict_all(self.cells)
        self.outputs = predictions[:, -view.outputs :]
        self.evaluation = None if y is None else self._judge(y, predictions)

    def _judge(self, y: Any, predictions: Floats) -> Evaluation:
        view, rows = self.view, len(self.cells)
        if view.classes is None:
            values = targets.in_order(y, rows, view.targets)
            return judge_numbers(view.targets, values, predictions, self.weights)
        labels, _ = targets.read_labels(y, rows)
        evaluation = judge_classes(view.targets, view.classes, labels, predictions, self.weights)
        if evaluation.targets.min() >= len(view.classes):
            given = targets.number_classes(labels)[0].tolist()
            known = view.classes.tolist()
            raise ValueError(f"y holds {listed(given)}, but the classes are {listed(known)}.")
        return evaluation

    @cached_property
    def base(self) -> Floats:
        """The mean of the outputs."""
        return np.asarray(np.average(self.outputs, axis=0, weights=self.weights))

    @cached_property
    def importances(self) -> dict[str, float]:
        """With no y, the model's own outputs stand for the truth."""
        view, evaluation = self.view, self.evaluation
        if evaluation is None:
            evaluation = judge_numbers(
                [""] * view.outputs, self.outputs, self.outputs, self.weights
            )
        task = evaluation.task
        return permutation_importances(
            lambda cells: as_outputs(task, view.predict_all(cells)),
            view.cost,
            self.cells,
            {name: [place] for place, name in enumerate(view.names)},
            evaluation,
            self._seed,
        )

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.view, self.cells, self.outputs, self.weights, self._seed)

    @cached_property
    def shapley(self) -> Shapley:
        return shapley_of(self.view, self.cells, self.weights, self._seed)
