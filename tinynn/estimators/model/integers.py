"""A model in integers, which predicts with the C of export/c/templates/integer_*.h.

Each column is a table of 8-bit features, interpolated between knots. Each layer has 8-bit weights
and 16-bit outputs. The functions here give the very same numbers in float64, which is exact for
them. Quantisation takes them a layer at a time, and the ONNX export records them, so they use few
NumPy operations.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property, singledispatch
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._native.integers import CATEGORY, CURVE, CYCLE, LARGEST_READING, NativeIntegers, TargetLink
from ...arrays import Array
from ...tables.columns import CategoryColumn
from ...tables.packing import category_codes
from ..options import thread_count
from ..tasks.regression import LEAST_TARGET, Regression
from ..tasks.task import Task
from .predictor import Predictor

# None of these is tuned: they are the fixed-point format that the C templates share.
_VALUE_BITS = 15
MOST_BITS = 2 * _VALUE_BITS  # of any output
ONE = 256.0  # a weight of 1, or a doubling in a logarithm
STEPS_IN_A_LOG = ONE / math.log(2)  # of a logarithm in integers, for each of a natural one
CERTAIN = 2 ** (_VALUE_BITS - 1)  # a probability of 1, or the whole way between two knots
FEATURE_STEP = CERTAIN / ONE  # of a layer's inputs, for each step in a table
LARGEST = 2**_VALUE_BITS - 1  # of a layer's outputs
LARGEST_WEIGHT = int(np.iinfo(np.int8).max)
MOST_WEIGHT = 65_000  # of one neuron, in all: times LARGEST and with a bias, it fits 32 bits
WIDEST_SPAN = LARGEST_READING // CERTAIN  # of a table's knots, to stay within float64's digits


class IntegerTable(NamedTuple):
    """Some features of one column."""

    column: int  # among those in use
    kind: int
    scale: float  # a reading is the cell times this, rounded
    knots: NDArray[np.int64]  # rising: readings, seconds into the cycle, or categories' indices
    values: NDArray[np.int8]  # a row for a blank, one for each knot, and one for other categories

    def features(self, cells: Any, real: Any) -> Any:
        """Return (rows, features), for a column of cells that are scaled in the type `real`."""
        knots = self.knots.astype(np.float64)
        blank = np.isnan(cells)
        if self.kind != CATEGORY:
            cells = readings(cells, self.scale, real)
        cells = np.where(blank, 0.0, cells)
        if self.kind == CYCLE:
            cells = cells - np.floor(cells / knots[-1]) * knots[-1]
        below = np.searchsorted(knots[1:], cells, "right")
        past = cells - pick(below, knots)
        if self.kind == CATEGORY:
            row = np.where(np.equal(past, 0.0), below + 1, len(knots) + 1)
            return pick(np.where(blank, 0, row), self.values) * FEATURE_STEP

        gaps = np.append(np.diff(knots), np.inf)
        gap_bits = np.append(np.frexp(gaps[:-1])[1], 0)  # C leaves the exponent of inf unspecified
        units = 2.0 ** np.maximum(gap_bits - _VALUE_BITS - 1, 0)  # that bring a gap within 16 bits
        past = np.floor(np.maximum(past, 0.0) / pick(below, units))
        fraction = np.floor(past * float(CERTAIN) / pick(below, np.floor(gaps / units)))
        fraction = np.minimum(fraction, CERTAIN - 1.0)
        rises = np.diff(self.values.astype(np.float64), axis=0, append=self.values[-1:]) / ONE
        rises[0] = 0  # a blank stays where it is
        row = np.where(blank, 0, below + 1)
        rise = np.floor(pick(row, rises) * np.expand_dims(fraction, 1))
        return pick(row, self.values) * FEATURE_STEP + rise

    def with_any_other(self) -> IntegerTable:
        """Return the table as C has it, where a last knot stands for any other category."""
        if self.kind != CATEGORY:
            return self
        return self._replace(knots=np.append(self.knots, self.knots[-1] + 1))

    def coded(self, codes: Any) -> IntegerTable:
        """Return the table with its categories' `codes` as knots, and not their indices."""
        if not len(codes):
            return self
        own = np.asarray(codes)[self.knots]
        rows = np.r_[0, own.argsort() + 1, len(own) + 1]
        return self._replace(knots=np.sort(own), values=self.values[rows])


class IntegerLayer(NamedTuple):
    weights: NDArray[np.int8]  # (inputs, outputs), in 256ths
    biases: NDArray[np.int16]

    def outputs(self, inputs: Any, last: bool) -> Any:
        """Return the saturated sums. All layers but the last are ReLU."""
        sums = np.floor(inputs @ self.weights / ONE) + self.biases
        least = -LARGEST - 1.0 if last else 0.0
        return np.minimum(np.maximum(sums, least), float(LARGEST))


class Link(NamedTuple):
    """Turns a last neuron's y into (y * factor >> shift) + offset.

    For a class or a logged target, that is a logarithm to base 2, in 256ths.
    """

    factor: int
    shift: int
    offset: int


@dataclass(frozen=True, eq=False)
class IntegerPredictor(Predictor):
    """Predicts in integers. `networks` holds the one that they were rounded from."""

    task: Task = field(kw_only=True)
    tables: list[IntegerTable] = field(kw_only=True)
    layers: list[IntegerLayer] = field(kw_only=True)
    links: list[Link] = field(kw_only=True)
    scales: list[float] = field(kw_only=True)  # an output is the target or probability times this
    double: bool = field(kw_only=True)  # readings are scaled in float64

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(), self.encoder, self.networks, self.task)

    @property
    def whole_type(self) -> Any:
        """The type of its readings and outputs. Dates get 64 bits, so as to outlast 2038."""
        ends: list[Any] = [link.offset for link in self.links]
        for table in self.tables:
            column: Any = self.encoder.used[table.column]
            if column.kind == "date":
                return np.int64
            if table.kind == CATEGORY:
                ends += [code * table.scale for code in category_codes(column).values()]
            else:
                ends += [column.minimum * table.scale, column.maximum * table.scale, *table.knots]
        return np.int64 if max(map(abs, ends)) >= 2**MOST_BITS else np.int32

    @property
    def ceiling(self) -> int:
        """The task's cap on a logarithm, before its link's offset is added."""
        return math.floor(getattr(self.task, "cap", 0) * STEPS_IN_A_LOG)

    def outputs(self, cells: Array, n_jobs: Any) -> Array:
        outputs = self._engine.forward(cells, 1 if len(cells) == 1 else thread_count(n_jobs))
        if outputs is None:
            self.encoder.refuse(cells)
        return outputs

    @cached_property
    def _engine(self) -> NativeIntegers:
        tables = [table.with_any_other() for table in self.tables]
        model = self.encoder.encoding.used, tables, self.double, self.layers
        task = self.task
        if not isinstance(task, Regression):
            return NativeIntegers(*model, logit_factor=self.links[0].factor)
        limits = (task.floored | task.logged).tolist(), task.exponentiated.tolist()
        units = self.scales, task.center, task.divisor
        targets = [
            TargetLink._make((*link, *own, self.ceiling, LEAST_TARGET))
            for link, *own in zip(self.links, *limits, *units, strict=True)
        ]
        return NativeIntegers(*model, targets=targets)

    def integers(self, tables: list[IntegerTable], columns: Any) -> Any:
        """Return what the chip puts out, (rows, outputs), for each column's vector of cells."""
        real = np.float64 if self.double else np.float32
        y = np.concatenate([table.features(columns[table.column], real) for table in tables], 1)
        for layer in self.layers:
            y = layer.outputs(y, last=layer is self.layers[-1])
        factors, shifts, offsets = np.array(self.links, np.float64).T
        y = np.floor(y * (factors / 2**shifts))
        if not isinstance(self.task, Regression):
            return self._probabilities(y)
        logged = self.task.exponentiated
        if not logged.any():
            return np.maximum(y + offsets, self.task.floor)
        y = np.minimum(y, np.where(logged, self.ceiling, np.inf))
        y = np.maximum(y + offsets, self.task.floor)
        return np.where(logged, _power_of_two(MOST_BITS * ONE - y), y)

    def _probabilities(self, logits: Any) -> Any:
        """Return a softmax that adds up to exactly `CERTAIN`."""
        if len(self.links) == 1:
            logits = np.concatenate([logits * 0.0, logits], 1)
        classes = len(self.scales)
        is_top = np.equal(np.argmax(logits, 1, keepdims=True), np.arange(classes))
        top = np.sum(logits * is_top, 1, keepdims=True)
        # Halved so that their sum fits 16 bits. The remainder, of 1 or more, settles a tie.
        halvings = _VALUE_BITS + (classes - 1).bit_length()
        shares = _power_of_two(top - logits + halvings * ONE)
        shares = np.floor(shares * float(CERTAIN) / (np.sum(shares, 1, keepdims=True) + 1.0))
        remainder = float(CERTAIN) - np.sum(shares, 1, keepdims=True)
        return np.where(is_top, shares + remainder, shares)

    def to_dict(self) -> dict[str, Any]:
        return {
            "tables": list(map(list, self.tables)),
            "layers": list(map(list, self.layers)),
            "links": list(map(list, self.links)),
            "scales": list(self.scales),
            "double": self.double,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any], encoder: Any, networks: Any, task: Task) -> Predictor:
        tables = [
            IntegerTable(
                int(place), int(kind), float(scale), _cast(knots, np.int64), _cast(values, np.int8)
            )
            for place, kind, scale, knots, values in data["tables"]
        ]
        layers = [
            IntegerLayer(_cast(weights, np.int8), _cast(biases, np.int16))
            for weights, biases in data["layers"]
        ]
        model = cls(
            encoder,
            networks,
            task=task,
            tables=tables,
            layers=layers,
            links=[Link(*_cast(link, np.int64).tolist()) for link in data["links"]],
            scales=list(map(float, data["scales"])),
            double=bool(data["double"]),
        )
        if not model._is_well_formed():
            raise ValueError("the model's integers are malformed.")
        return model

    def _is_well_formed(self) -> bool:
        columns, task, links = self.encoder.used, self.task, self.links
        features = sum(table.values.shape[-1] for table in self.tables)
        sizes = [features, *(len(layer.biases) for layer in self.layers)]
        return (
            bool(self.layers)
            and {table.column for table in self.tables} == set(range(len(columns)))
            and all(_suits(table, columns[table.column]) for table in self.tables)
            and [layer.weights.shape for layer in self.layers] == list(pairwise(sizes))
            and all(map(_cannot_overflow, self.layers))
            and sizes[-1] == len(links) == task.outputs
            and len(self.scales) == len(getattr(task, "classes", links))
            and (isinstance(task, Regression) or set(links) == {(links[0].factor or 1, 0, 0)})
            and all(0 < scale < np.inf for scale in self.scales)
            and all(0 <= link.factor <= LARGEST and 0 <= link.shift <= MOST_BITS for link in links)
        )


@singledispatch
def pick(places: Any, array: Array) -> Any:
    """Return the rows at `places`. NumPy's `take` cannot be recorded by its indices."""
    return array.take(places, 0)


def readings(cells: Any, scale: float, real: Any) -> Any:
    """Scale cells to whole numbers, with halves rounded away from 0."""
    with np.errstate(over="ignore"):
        scaled = cells.astype(real) * real(scale)
    scaled = np.minimum(np.maximum(scaled, real(-LARGEST_READING)), real(LARGEST_READING))
    return (np.sign(scaled) * np.floor(np.abs(scaled) + real(1 / 2))).astype(np.float64)


def _power_of_two(drop: Any) -> Any:
    """Return 2 ** (30 - drop / 256), to 0.3% and rounded down. A negative drop counts as 0."""
    drop = np.minimum(np.maximum(drop, 0.0), (MOST_BITS + 1) * ONE)
    halvings = np.floor(drop / ONE)
    part = drop - halvings * ONE
    mantissa = LARGEST + 1.0 - part * (86.0 - np.floor(22.0 * part / ONE))  # a parabola
    powers = 2.0 ** (_VALUE_BITS - np.arange(MOST_BITS + 2))
    return np.floor(mantissa * pick(halvings.astype(np.int64), powers))


def _cast(values: Any, dtype: Any) -> Array:
    array = np.asarray(values)
    if not array.size or not np.can_cast(array.dtype, dtype):
        raise ValueError("the model's integers are malformed.")
    return array.astype(dtype)


def _cannot_overflow(layer: IntegerLayer) -> bool:
    totals = np.abs(layer.weights.astype(np.int64)).sum(axis=0)
    return bool(layer.biases.ndim == 1 and totals.max() <= MOST_WEIGHT)


def _suits(table: IntegerTable, column: Any) -> bool:
    _, kind, scale, knots, values = table
    of_categories = isinstance(column, CategoryColumn)
    return bool(
        kind in ((CATEGORY,) if of_categories else (CURVE, CYCLE))
        and 0 < scale < np.inf
        and (knots.ndim, values.ndim, len(values)) == (1, 2, len(knots) + 1 + of_categories)
        and (knots[1:] > knots[:-1]).all()
        and int(knots[-1]) - int(knots[0]) <= WIDEST_SPAN
        and (kind != CYCLE or knots[-1] > 0)
        and (not of_categories or 0 <= knots[0] <= knots[-1] < max(len(column.categories), 1))
    )
