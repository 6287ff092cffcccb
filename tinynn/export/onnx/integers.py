"""A model in integers as ONNX nodes, recorded from the NumPy calls that predict in Python."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...estimators.small.integers import CATEGORY, IntegerPredictor, pick
from ...estimators.small.sizes import coded
from .graph import Graph
from .table import Matrix, codes_of

_OPERATORS = {
    "subtract": "Sub", "multiply": "Mul", "divide": "Div", "matmul": "MatMul", "absolute": "Abs",
    "minimum": "Min", "maximum": "Max", "isnan": "IsNaN", "less_equal": "LessOrEqual",
}  # fmt: skip


def add_integers(graph: Graph, model: IntegerPredictor, matrix: Matrix) -> str:
    """The targets or the classes' probabilities, (rows, outputs)."""
    X: Any = _Value(graph, matrix.value, np.zeros((1, len(matrix.places)), graph.real))
    columns = [np.take(X, matrix.places[at], 1) for at in model.encoder.positions]
    used: Any = model.encoder.used
    tables = [
        coded(table, np.array(codes_of(used[table.column]), graph.real))
        if table.kind == CATEGORY
        else table
        for table in model.tables
    ]
    outputs = model.integers(tables, [column.astype(np.float64) for column in columns])
    return str((outputs / np.array(model.scales)).astype(graph.real).name)


class _Value(np.lib.mixins.NDArrayOperatorsMixin):
    """A value in the graph. `sample` is one row of it, from which NumPy works out types."""

    def __init__(self, graph: Graph, name: str, sample: Any) -> None:
        self.graph, self.name, self.sample = graph, name, sample

    def astype(self, dtype: Any) -> _Value:
        return _Value(self.graph, self._as(dtype, self), self.sample.astype(dtype))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **_: Any) -> _Value:
        samples = _samples(inputs)
        names = [self._as(np.result_type(*samples), each) for each in inputs]
        operator = _OPERATORS.get(ufunc.__name__, ufunc.__name__.capitalize())
        return _Value(self.graph, self.graph.node(operator, *names), ufunc(*samples))

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        if function is np.searchsorted:
            return np.sum(np.less_equal(args[0], np.expand_dims(args[1], 1)).astype(np.int64), 1)
        sample, node = function(*_samples(args), **keywords), self.graph.node
        first, second, keep = args[0], args[1], int(keywords.get("keepdims", 0))
        if function is np.where:
            name = node(
                "Where", self._as(bool, first), *(self._as(sample.dtype, a) for a in args[1:])
            )
        elif function is np.take:
            name = node(
                "Gather", self._as(sample.dtype, first), self._as(np.int64, second), axis=args[2]
            )
        elif function is np.concatenate:
            name = self.graph.join([part.name for part in first])
        elif function is np.expand_dims:
            name = node("Unsqueeze", first.name, np.array([second], np.int64))
        elif function is np.sum:
            name = node("ReduceSum", first.name, np.array([second], np.int64), keepdims=keep)
        else:
            name = node({np.argmax: "ArgMax"}[function], first.name, axis=second, keepdims=keep)
        return _Value(self.graph, name, sample)

    def _as(self, dtype: Any, value: Any) -> Any:
        """A name or a constant of this type. Weights stay 8 bits in the file."""
        if not isinstance(value, _Value | np.ndarray):
            return np.array(value, dtype)
        own = value.name if isinstance(value, _Value) else value
        return own if _samples(value).dtype == dtype else self.graph.cast(own, dtype)


@pick.register
def _(places: _Value, array: Any) -> Any:
    return places.__array_function__(np.take, (), (array, places, 0), {})


def _samples(values: Any) -> Any:
    if isinstance(values, list | tuple):
        return list(map(_samples, values))
    return values.sample if isinstance(values, _Value) else values
