"""Any model as the one form that both exporters write out.

inputs -> features (ramps, category matches, blank flags) -> mean of the members -> outputs
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..network import Network
from ..neuron import Neuron
from ..storage.models import AnyModel, kind_of
from ..tables import operations as ops
from ..tables.cells import EXACT_WHOLES, spell
from ..tables.columns import CategoryColumn, Column, NumberColumn
from ..tables.parsing import parse_number_or_truth

# Float is enough while rounding to it moves no feature, and no scaled target, by more than this.
_HARMLESS_ROUNDING = 5e-6
_FLOAT_RANGE = (2.0**-100, 2.0**100)  # leaves room for values far outside the training range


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


class Ramp(NamedTuple):
    """Adds slope * (clip((x[input] - center) * scale, low, high) - origin) to a feature."""

    input: int
    feature: int
    center: float
    scale: float
    low: float
    high: float
    origin: float
    slope: float


class Flag(NamedTuple):
    """A feature that is 1 where the input is `category` (None for a blank), and otherwise 0."""

    input: int
    feature: int
    category: str | None


@dataclass
class Plan:
    kind: str
    members: list[list[Layer]]
    outputs: list[str]  # the names of the targets or classes
    columns: list[Column] = field(default_factory=list)  # none: the inputs are the features
    ramps: list[Ramp] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    classes: NDArray[Any] | None = None
    center: NDArray[np.float64] | None = None  # with scale, turns the mean into the targets
    scale: NDArray[np.float64] | None = None
    flat: bool = False  # Python gives (rows,) and not (rows, 1)
    double: bool = False  # the type of the inputs and outputs; the networks are always float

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


def make_plan(model: AnyModel, real: str) -> Plan:
    """Describe `model`, with inputs and outputs of the type `real`: "auto", "float" or "double"."""
    kind = kind_of(model)
    if real not in ("auto", "float", "double"):
        raise ValueError(f"real must be 'auto', 'float' or 'double', not {real!r}.")
    if isinstance(model, Neuron):
        weights, bias = model.parameters[:-1, None], model.parameters[-1:]
        plan = Plan(kind, [[Layer(weights, bias, model.activation)]], ["y"], flat=True)
    elif isinstance(model, Network):
        plan = Plan(kind, [_layers(model)], [f"y{at}" for at in range(model.sizes[-1])])
    else:
        plan = _plan_estimator(kind, model)
    layers = [layer for member in plan.members for layer in member]
    if not all(np.isfinite(part).all() for layer in layers for part in layer[:2]):
        raise ValueError("The model has an infinite or NaN parameter, so it cannot be exported.")
    if real == "float" and (name := next(iter(_beyond_float(plan)), None)) is not None:
        raise ValueError(f"The values of {name!r} are beyond float's range. Use real='auto'.")
    plan.double = _needs_double(plan) if real == "auto" else real == "double"
    return plan


def numbers_of(column: CategoryColumn) -> dict[str, float]:
    """The categories that Python would also match to a number: "3", "007", "True"."""
    texts: dict[float, str] = {}
    for text in column.rare + column.categories:
        number = parse_number_or_truth(text)
        if number is None or not math.isfinite(number):
            continue
        exact = abs(number) < EXACT_WHOLES
        if text == spell(number) or (exact and texts.get(number) != spell(number)):
            texts[number] = text
    return {text: number for number, text in sorted(texts.items())}


def _layers(network: Network) -> list[Layer]:
    parts = zip(network.weights, network.biases, network.activations, strict=True)
    return [Layer(weights.T, biases, activation) for weights, biases, activation in parts]


def _plan_estimator(kind: str, model: Any) -> Plan:
    target = model.to_dict()["target"]  # refuses a model that is not fitted
    plan = Plan(kind, [_layers(network) for network in model.networks_], [], model.columns_)
    if kind == "Classifier":
        plan.classes, plan.outputs = model.classes_, list(map(spell, model.classes_))
    else:
        plan.outputs, plan.flat = target["names"], target["flat"]
        plan.center, plan.scale = target["center"], target["scale"]

    first = 0
    for at, column in enumerate(plan.columns):
        for feature, (_, operations) in enumerate(column.features, first):
            for op in operations:
                if isinstance(op, ops.Ramp) and isinstance(column, NumberColumn):
                    shape = (op.low, op.high, op.origin, op.weight)
                    plan.ramps.append(Ramp(at, feature, column.center, column.scale, *shape))
                elif isinstance(op, ops.Match) and isinstance(column, CategoryColumn):
                    plan.flags.append(Flag(at, feature, column.categories[op.category]))
                elif isinstance(op, ops.Blank):
                    plan.flags.append(Flag(at, feature, None))
        first += column.width
    return plan


def _targets(plan: Plan) -> list[tuple[str, float, float]]:
    if plan.center is None or plan.scale is None:
        return []
    return list(zip(plan.outputs, plan.center.tolist(), plan.scale.tolist(), strict=True))


def _beyond_float(plan: Plan) -> Iterable[str]:
    """The columns and targets that float cannot express at all."""
    tiny, huge = _FLOAT_RANGE
    for column in plan.columns:
        if isinstance(column, NumberColumn):
            if max(-column.minimum, column.maximum, abs(column.center)) > huge or not (
                tiny < column.scale < huge
            ):
                yield column.name
        elif isinstance(column, CategoryColumn) and any(
            number and not tiny < abs(number) < huge for number in numbers_of(column).values()
        ):
            yield column.name
    for name, center, scale in _targets(plan):
        if abs(center) > huge or (scale and not tiny < scale < huge):
            yield name


def _needs_double(plan: Plan) -> bool:
    return (
        any(True for _ in _beyond_float(plan))
        or any(_too_fine_for_float(column) for column in plan.columns)
        or any(_rounding(center) > _HARMLESS_ROUNDING * s > 0 for _, center, s in _targets(plan))
    )


def _too_fine_for_float(column: Column) -> bool:
    if isinstance(column, CategoryColumn):  # a long code would be taken for its neighbours
        numbers = list(numbers_of(column).values())
        merged = len(set(np.array(numbers, np.float32))) < len(numbers)
        return merged or any(abs(number) >= 2**24 for number in numbers)
    if not isinstance(column, NumberColumn):
        return False
    farthest = _rounding(max(-column.minimum, column.maximum))
    for op in column.operations:
        if isinstance(op, ops.Weekday) or (
            isinstance(op, ops.Wave)
            and 8 * abs(op.weight) / op.period * farthest > _HARMLESS_ROUNDING
        ):
            return True
    ramps = np.array([op for op in column.operations if isinstance(op, ops.Ramp)])
    if not len(ramps):
        return False
    gain = column.scale * np.abs(ramps[:, 2])  # d feature / d x, of each ramp
    if abs(float(np.float32(column.center)) - column.center) * gain.max() > _HARMLESS_ROUNDING:
        return True
    ends = column.center + ramps.T[:2] / column.scale
    largest = np.abs(ends.clip(column.minimum, column.maximum)).max(axis=0)
    shift = float((_rounding(largest) * gain).max())
    # Whole numbers, such as years, lose nothing in float unless it can barely tell them apart.
    return shift > (1e-3 if column.exact_in_float32 else _HARMLESS_ROUNDING)


def _rounding(value: Any) -> Any:
    """The most that a number near `value` changes when it is stored as a float."""
    return np.spacing(np.abs(np.asarray(value, np.float32))).astype(np.float64) / 2
