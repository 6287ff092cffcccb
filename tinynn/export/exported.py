"""Any model as the one form that both exporters write out.

inputs -> features -> mean of the members -> outputs
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..estimators.small.integers import CATEGORY, IntegerPredictor, logged_of
from ..estimators.small.quantization import targets_of
from ..network import Network
from ..neuron import Neuron
from ..storage.models import AnyModel, kind_of
from ..tables.cells import spell
from ..tables.columns import Column, NumberColumn, UnusedColumn
from ..tables.packing import category_codes, numbers_of
from ..tables.rounding import Targets, beyond_float, needs_double
from ..tables.values.parser import blank_numbers

_NOTICEABLE_ROUNDING = 0.01  # of a feature or a scaled target


class Layer(NamedTuple):
    weights: NDArray[np.float32]  # (inputs, outputs)
    biases: NDArray[np.float32]
    activation: str

    @property
    def inputs(self) -> int:
        return int(self.weights.shape[0])

    @property
    def outputs(self) -> int:
        return int(self.weights.shape[1])


@dataclass
class ExportedModel:
    kind: str
    members: list[list[Layer]]
    outputs: list[str]  # the names of the targets or classes
    columns: list[Column] = field(default_factory=list)  # none: the inputs are the features
    classes: NDArray[Any] | None = None
    center: NDArray[np.float64] | None = None  # with scale, turns the mean into the targets
    scale: NDArray[np.float64] | None = None
    logged: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))  # e^mean is scaled
    floored: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))  # never below 0
    cap: float = 0.0  # on the mean of a logged target
    flat: bool = False  # Python gives (rows,) and not (rows, 1)
    wrong_in_float: bool = False  # it uses double, and float would change its results
    double: bool = False  # the type of the inputs and outputs; the networks are always float
    integers: IntegerPredictor | None = None  # what an int8 model predicts with, not `members`
    whole: bool = False  # the inputs and outputs are integers

    @property
    def real(self) -> Any:
        if self.whole and self.integers:
            return self.whole_type
        return np.float64 if self.double else np.float32

    @property
    def whole_type(self) -> Any:
        """Of an int8 model's readings and outputs. Dates get 64 bits, so as to outlast 2038."""
        assert self.integers
        ends: list[Any] = [link.offset for link in self.integers.links]
        for table in self.integers.tables:
            column: Any = self.integers.encoder.used[table.column]
            if table.kind == CATEGORY:
                ends += [code * table.scale for code in category_codes(column).values()]
            else:
                ends += [column.minimum * table.scale, column.maximum * table.scale, *table.knots]
                ends += [2**31] * (column.kind == "date")
        return np.int64 if max(map(abs, ends)) >= 2**30 else np.int32

    @property
    def blank_marks(self) -> dict[float, list[int]]:
        """The numbers that stand for a blank, such as -999, and in which columns."""
        marks: dict[float, list[int]] = {}
        for at, column in enumerate(self.columns):
            if isinstance(column, UnusedColumn) or not column.reading.blanks:
                continue
            if isinstance(column, NumberColumn) or numbers_of(column):
                for mark in blank_numbers(column.reading.blanks).tolist():
                    marks.setdefault(mark, []).append(at)
        return marks

    @property
    def reading_scales(self) -> dict[int, float]:
        """By a column's position, what its reading is multiplied by to give an input."""
        if not (self.whole and self.integers):
            return {}
        return {self.integers.encoder.positions[t.column]: t.scale for t in self.integers.tables}

    @property
    def features(self) -> int:
        return self.members[0][0].inputs

    @property
    def inputs(self) -> int:
        return len(self.columns) or self.features

    @property
    def last_width(self) -> int:
        return self.members[0][-1].outputs

    @property
    def binary(self) -> bool:
        """Whether the networks give only the second of two classes' probabilities."""
        return self.last_width < len(self.outputs)


def describe(model: AnyModel, real: str) -> ExportedModel:
    """Describe `model`, with inputs and outputs of the type `real`."""
    kind = kind_of(model)
    checks.choice("real", real, ("auto", "float", "double", "int"))
    targets: Targets = []
    if isinstance(model, Neuron):
        weights, bias = model.parameters[:-1, None], model.parameters[-1:]
        exported = ExportedModel(kind, [[Layer(weights, bias, model.activation)]], ["y"], flat=True)
    elif isinstance(model, Network):
        exported = ExportedModel(
            kind, [_layers(model)], [f"y{at}" for at in range(model.sizes[-1])]
        )
    else:
        fitted = model.snapshot()  # refuses a model that is not fitted
        exported, targets = _describe_estimator(kind, fitted), targets_of(fitted.task)
    layers = [layer for member in exported.members for layer in member]
    if not all(np.isfinite(part).all() for layer in layers for part in layer[:2]):
        raise ValueError("The model has an infinite or NaN parameter, so it cannot be exported.")
    for name in beyond_float(exported.columns, targets) if real == "float" else ():
        raise ValueError(f"The values of {name!r} are beyond float's range. Use real='auto'.")
    if real == "int" and not exported.integers:
        raise ValueError('real="int" needs a Classifier or Regressor fitted with precision="int8".')
    fine = (
        exported.integers.double if exported.integers else needs_double(exported.columns, targets)
    )
    exported.double, exported.whole = fine if real == "auto" else real == "double", real == "int"
    exported.wrong_in_float = exported.double and needs_double(
        exported.columns, targets, _NOTICEABLE_ROUNDING
    )
    return exported


def _layers(network: Network) -> list[Layer]:
    parts = zip(network.weights, network.biases, network.activations, strict=True)
    return [Layer(weights.T, biases, activation) for weights, biases, activation in parts]


def _describe_estimator(kind: str, fitted: Any) -> ExportedModel:
    task, predictor = fitted.task, fitted.predictor
    exported = ExportedModel(
        kind, list(map(_layers, predictor.networks)), [], predictor.encoder.columns
    )
    if isinstance(predictor, IntegerPredictor):
        exported.integers = predictor
    if kind == "Classifier":
        exported.classes, exported.outputs = task.classes, list(map(spell, task.classes))
    else:
        exported.outputs, exported.flat = list(task.names), task.flat
        exported.center, exported.scale = task.center, task.scale
        exported.logged, exported.floored, exported.cap = logged_of(task), task.floored, task.cap
    return exported
