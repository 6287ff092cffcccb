"""A model in integers. export/c/templates/integer_*.h compute the very same numbers.

Each column is a table of 8-bit features, interpolated between knots. Each layer has 8-bit weights
and 16-bit outputs. The integers are held in float64 here, which is exact for them and has a quick
matrix product. The ONNX export records these functions, so they use few NumPy operations.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import singledispatch
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, Mask
from ...tables.columns import CategoryColumn
from ...tables.packing import category_codes
from ..predictor import Predictor
from ..tasks.regression import Regression
from ..tasks.task import Task

CURVE, CYCLE, CATEGORY = range(3)
CERTAIN = 2**14  # a probability of 1
LARGEST = 32_767  # of a layer's outputs
MOST_WEIGHT = 65_000  # of one neuron, in all: times LARGEST and with a bias, it fits 32 bits
WIDEST_SPAN = 2**38  # of a table's knots: a lone wild reading must stay within float64's digits


class IntegerTable(NamedTuple):
    """Some features of one column."""

    column: int  # among those in use
    kind: int
    scale: float  # a reading is the cell times this, rounded
    knots: NDArray[np.int64]  # rising: readings, seconds into the cycle, or categories' indices
    values: NDArray[np.int8]  # a row for a blank, one for each knot, and one for other categories

    def features(self, cells: Any, real: Any) -> Any:
        """(rows, features), for a column of cells that are scaled in the type `real`."""
        knots, values, blank = self.knots.astype(np.float64), self.values, np.isnan(cells)
        if self.kind != CATEGORY:
            cells = readings(cells, self.scale, real)
        cells = np.where(blank, 0.0, cells)
        if self.kind == CYCLE:
            cells = cells - np.floor(cells / knots[-1]) * knots[-1]
        at = np.searchsorted(knots[1:], cells, "right")
        past = cells - pick(at, knots)
        if self.kind == CATEGORY:
            row = np.where(blank, 0, np.where(np.equal(past, 0.0), at + 1, len(knots) + 1))
            return pick(row, values) * 64.0
        gaps = np.append(np.diff(knots), np.inf)
        gap_bits = np.append(np.frexp(gaps[:-1])[1], 0)  # C leaves the exponent of inf unspecified
        units = 2.0 ** np.maximum(gap_bits - 16, 0)  # that bring a gap within 16 bits
        past = np.floor(np.maximum(past, 0.0) / pick(at, units))
        fraction = np.minimum(np.floor(past * 16384.0 / pick(at, np.floor(gaps / units))), 16383.0)
        rises = np.diff(values.astype(np.float64), axis=0, append=values[-1:]) / 256
        rises[0], row = 0, np.where(blank, 0, at + 1)
        rise = np.floor(pick(row, rises) * np.expand_dims(fraction, 1))
        return pick(row, values) * 64.0 + rise

    def coded(self, codes: Any) -> IntegerTable:
        """With its categories' `codes` as knots, and not their indices."""
        if not len(codes):
            return self
        own = np.asarray(codes)[self.knots]
        rows = np.r_[0, own.argsort() + 1, len(own) + 1]
        return self._replace(knots=np.sort(own), values=self.values[rows])


class IntegerLayer(NamedTuple):
    weights: NDArray[np.int8]  # (inputs, outputs), in 256ths
    biases: NDArray[np.int16]

    def outputs(self, inputs: Any, last: bool) -> Any:
        sums = np.floor(inputs @ self.weights / 256.0) + self.biases
        return np.minimum(np.maximum(sums, -(LARGEST + 1.0) * last), 1.0 * LARGEST)


class Link(NamedTuple):
    """From a last neuron's y to (y * factor >> shift) + offset.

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
        """Of its readings and outputs. Dates get 64 bits, so as to outlast 2038."""
        ends: list[Any] = [link.offset for link in self.links]
        for table in self.tables:
            column: Any = self.encoder.used[table.column]
            if table.kind == CATEGORY:
                ends += [code * table.scale for code in category_codes(column).values()]
            else:
                ends += [column.minimum * table.scale, column.maximum * table.scale, *table.knots]
                ends += [2**31] * (column.kind == "date")
        return np.int64 if max(map(abs, ends)) >= 2**30 else np.int32

    def outputs(self, cells: Array, n_jobs: Any) -> Array:
        self.encoder.refuse_infinite(cells)
        step = max(2**16 // len(self.layers[0].weights), 256)  # rows that stay in the cache
        blocks = [cells[at : at + step].T.astype(np.float64) for at in range(0, len(cells), step)]
        values = np.concatenate([self.integers(self.tables, block) for block in blocks])
        if not isinstance(task := self.task, Regression):
            return np.asarray(values[:, -len(self.links) :] / CERTAIN)
        targets = (values / self.scales - task.center) / task.divisor
        return np.asarray(np.log(targets, out=targets, where=logged_of(task)))

    def integers(self, tables: list[IntegerTable], columns: Any) -> Any:
        """What the chip puts out, (rows, outputs), for a vector of cells from each column."""
        real = np.float64 if self.double else np.float32
        y = np.concatenate([table.features(columns[table.column], real) for table in tables], 1)
        for layer in self.layers:
            y = layer.outputs(y, layer is self.layers[-1])
        factor, shift, offset = np.array(self.links, np.float64).T
        y = np.floor(y * (factor / 2**shift)) + offset
        if isinstance(self.task, Regression):
            y, logged = np.maximum(y, self.task.floor), logged_of(self.task)
            return np.where(logged, _power(30 * 256.0 - y), y) if logged.any() else y
        if len(self.links) == 1:
            y = np.concatenate([y * 0.0, y], 1)
        count = len(self.scales)
        top = np.equal(np.argmax(y, 1, keepdims=True), np.arange(count))
        # Halved so that their sum fits 16 bits. The remainder, of 1 or more, settles a tie.
        halvings = 15 + (count - 1).bit_length()
        shares = _power(np.sum(y * top, 1, keepdims=True) - y + halvings * 256.0)
        shares = np.floor(shares * (1.0 * CERTAIN) / (np.sum(shares, 1, keepdims=True) + 1.0))
        return np.where(top, shares + 1.0 * CERTAIN - np.sum(shares, 1, keepdims=True), shares)

    def to_dict(self) -> dict[str, Any]:
        parts = {
            name: list(map(list, getattr(self, name))) for name in ("tables", "layers", "links")
        }
        return {**parts, "scales": list(self.scales), "double": self.double}

    @classmethod
    def from_dict(cls, data: dict[str, Any], encoder: Any, networks: Any, task: Task) -> Predictor:
        tables = [
            IntegerTable(
                int(at), int(kind), float(scale), _cast(knots, np.int64), _cast(values, np.int8)
            )
            for at, kind, scale, knots, values in data["tables"]
        ]
        layers = [IntegerLayer(_cast(w, np.int8), _cast(b, np.int16)) for w, b in data["layers"]]
        links = [Link(*_cast(link, np.int64).tolist()) for link in data["links"]]
        scales, double = list(map(float, data["scales"])), bool(data["double"])
        sizes = [sum(table.values.shape[-1] for table in tables), *(len(b) for _, b in layers)]
        if not (
            {table.column for table in tables} == set(range(len(encoder.used)))
            and all(_is_sound(table, encoder.used[table.column]) for table in tables)
            and [w.shape for w, _ in layers] == list(pairwise(sizes))
            and all(b.ndim == 1 and np.abs(w + 0.0).sum(0).max() <= MOST_WEIGHT for w, b in layers)
            and sizes[-1] == len(links) == task.outputs
            and len(scales) == len(getattr(task, "classes", links))
            and (isinstance(task, Regression) or {*links} == {(links[0].factor or 1, 0, 0)})
            and all(0 < scale < np.inf for scale in scales)
            and all(0 <= link.factor <= LARGEST and 0 <= link.shift <= 30 for link in links)
        ):
            raise ValueError("the model's integers are malformed.")
        parts: dict[str, Any] = {"tables": tables, "layers": layers, "links": links}
        return cls(encoder, networks, task=task, scales=scales, double=double, **parts)


def logged_of(task: Regression) -> Mask:
    """The targets with a log link, but for a count that is always 0: no exponential gives that."""
    return task.logged & (task.scale > 0)


@singledispatch
def pick(places: Any, array: Array) -> Any:
    """The rows at `places`. NumPy's `take` cannot be recorded by its indices."""
    return array.take(places, 0)


def readings(cells: Any, scale: float, real: Any) -> Any:
    """Whole numbers, with halves rounded away from 0."""
    with np.errstate(over="ignore"):
        scaled = np.minimum(
            np.maximum(cells.astype(real) * real(scale), real(-(2**52))), real(2**52)
        )
    return (np.sign(scaled) * np.floor(np.abs(scaled) + real(0.5))).astype(np.float64)


def _power(drop: Any) -> Any:
    """2 ** (30 - drop / 256), to 0.3% and rounded down. A negative drop counts as 0."""
    drop = np.minimum(np.maximum(drop, 0.0), 31 * 256.0)
    whole = np.floor(drop / 256.0)
    part = drop - whole * 256.0
    mantissa = 32768.0 - part * (86.0 - np.floor(22.0 * part / 256.0))
    return np.floor(mantissa * pick(whole.astype(np.int64), 2.0 ** np.arange(15, -17, -1)))


def _cast(values: Any, dtype: Any) -> Array:
    array = np.asarray(values)
    if not array.size or not np.can_cast(array.dtype, dtype):
        raise ValueError("the model's integers are malformed.")
    return array.astype(dtype)


def _is_sound(table: IntegerTable, column: Any) -> bool:
    _, kind, scale, knots, values = table
    categories = isinstance(column, CategoryColumn)
    return bool(
        kind in ((CATEGORY,) if categories else (CURVE, CYCLE))
        and 0 < scale < np.inf
        and (knots.ndim, values.ndim, len(values)) == (1, 2, len(knots) + 1 + categories)
        and (knots[1:] > knots[:-1]).all()
        and int(knots[-1]) - int(knots[0]) <= WIDEST_SPAN
        and (kind != CYCLE or knots[-1] > 0)
        and (not categories or 0 <= knots[0] <= knots[-1] < max(len(column.categories), 1))
    )
