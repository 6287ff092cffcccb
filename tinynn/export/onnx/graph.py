"""Builds an ONNX graph from NumPy expressions. It is the one place that imports onnx."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ... import __version__
from ...arrays import Array
from ...estimators.model.integers import pick
from ...tables.names import utf8

# Runtimes lag behind the onnx package, so the oldest opset that serves is stamped, with its IR.
_VERSIONS, _VERSIONS_WITH_LABELS = (13, 7), (20, 9)
_ML_DOMAIN, _ML_OPSET = "ai.onnx.ml", 4
# For NumPy's functions whose name, in capitalised words, is not ONNX's too.
_OPERATORS = {
    "subtract": "Sub", "multiply": "Mul", "divide": "Div", "matmul": "MatMul", "absolute": "Abs",
    "minimum": "Min", "maximum": "Max", "isnan": "IsNaN", "less_equal": "LessOrEqual",
    "greater_equal": "GreaterOrEqual", "bitwise_and": "And",
}  # fmt: skip


class Graph:
    def __init__(self, reserved: list[str]) -> None:
        import onnx

        self._onnx, self._names = onnx, set(reserved)
        self._graph = onnx.GraphProto()

    def input(self, name: str, dtype: DTypeLike, *width: int) -> Any:
        """Declare an input of shape (rows, *width). Do so before all else, to keep its name."""
        name = self._unique(utf8(name).decode().replace("\0", "\\0"))
        self._graph.input.append(self._describe(name, dtype, width))
        return Value(self, name, dtype)

    def output(self, name: str, value: Value, *width: int) -> None:
        self._graph.node.append(self._onnx.helper.make_node("Identity", [value.name], [name]))
        self._graph.output.append(self._describe(name, value.dtype, width))

    def node(self, operator: str, dtype: DTypeLike, *inputs: Any, **attributes: Any) -> Any:
        """A value of this type. An input that is no Value becomes a constant."""
        names = [each.name if isinstance(each, Value) else self._constant(each) for each in inputs]
        name = self._unique(f"{operator.lower()}{len(self._graph.node)}")
        self._graph.node.append(self._onnx.helper.make_node(operator, names, [name], **attributes))
        return Value(self, name, dtype)

    def cast(self, value: Any, dtype: DTypeLike) -> Any:
        """An array keeps its own type in the file, so that weights stay 8 bits."""
        if not isinstance(value, Value | np.ndarray):
            return np.array(value, dtype)
        same = value.dtype == dtype
        return value if same else self.node("Cast", dtype, value, to=self._element(dtype))

    def distinct(self, value: Value) -> tuple[Any, Any]:
        """A vector's distinct items, and where each of its items is among them."""
        items = value.apply("Unique")
        self._graph.node[-1].output.extend(["", places := self._unique(f"{items.name}_places")])
        return items, Value(self, places, np.int64)

    def look_up(self, value: Value, keys: Array, codes: list[int]) -> Any:
        """The code of each item that is among the keys, and 0 for any other."""
        tensor = self._onnx.numpy_helper.from_array(keys)
        table = {"keys_tensor": tensor, "values_int64s": codes, "default_int64": 0}
        return self.node("LabelEncoder", np.int64, value, domain=_ML_DOMAIN, **table)

    def serialize(self, title: str, notes: dict[str, str]) -> bytes:
        helper, self._graph.name = self._onnx.helper, title
        labels = any(node.domain == _ML_DOMAIN for node in self._graph.node)
        opset, ir_version = _VERSIONS_WITH_LABELS if labels else _VERSIONS
        opsets = [("", opset), *[(_ML_DOMAIN, _ML_OPSET)] * labels]
        model = helper.make_model(
            self._graph,
            opset_imports=[helper.make_opsetid(*pair) for pair in opsets],
            ir_version=ir_version,
            producer_name="tinynn",
            producer_version=__version__,
        )
        helper.set_model_props(model, notes)
        return bytes(model.SerializeToString())

    def _constant(self, values: Any) -> str:
        array = values if isinstance(values, np.ndarray) else np.array(values, np.int64)
        name = self._unique(f"constant{len(self._graph.initializer)}")
        self._graph.initializer.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def _describe(self, name: str, dtype: DTypeLike, width: tuple[int, ...]) -> Any:
        shape: list[str | int] = ["rows", *width]
        return self._onnx.helper.make_tensor_value_info(name, self._element(dtype), shape)

    def _element(self, dtype: DTypeLike) -> int:
        return int(self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def _unique(self, stem: str) -> str:
        name, copy = stem, 1
        while not name or name in self._names:
            copy += 1
            name = f"{stem}_{copy}"
        self._names.add(name)
        return name


class Value(np.lib.mixins.NDArrayOperatorsMixin):
    """A tensor in a graph. NumPy's operators, and a few of its functions, add nodes."""

    def __init__(self, graph: Graph, name: str, dtype: DTypeLike) -> None:
        self.graph, self.name, self.dtype = graph, name, np.dtype(dtype)

    def apply(self, operator: str, *others: Any, **attributes: Any) -> Any:
        """Any ONNX operator that keeps the type."""
        return self.graph.node(operator, self.dtype, self, *others, **attributes)

    def astype(self, dtype: DTypeLike) -> Any:
        return self.graph.cast(self, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any) -> Any:
        inputs = self._alike(inputs)
        dtype = ufunc(*(np.ones((1, 1), each.dtype) for each in inputs)).dtype
        operator = _OPERATORS.get(ufunc.__name__, ufunc.__name__.capitalize())
        return self.graph.node(operator, dtype, *inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        (first, second, *_), keep = args, int(keywords.get("keepdims", 0))
        match function:
            case np.where:
                choices = self._alike(args[1:])
                return self.graph.node("Where", choices[0].dtype, first, *choices)
            case np.take:
                return self.graph.node("Gather", first.dtype, first, second, axis=args[2])
            case np.concatenate:
                return first[0].apply("Concat", *first[1:], axis=second) if first[1:] else first[0]
            case np.expand_dims:
                return first.apply("Unsqueeze", [second])
            case np.sum:
                return first.apply("ReduceSum", [second], keepdims=keep)
            case np.argmax:
                return self.graph.node("ArgMax", np.int64, first, axis=second, keepdims=keep)
            case np.searchsorted:
                return np.sum((first <= np.expand_dims(second, 1)).astype(np.int64), 1)
        return NotImplemented

    def _alike(self, inputs: Any) -> Any:
        """In the one type that NumPy would compute in, since ONNX converts nothing itself."""
        types = (getattr(each, "dtype", each) for each in inputs if not isinstance(each, str))
        dtype = np.result_type(*types)
        return [self.graph.cast(each, dtype) for each in inputs]


@pick.register
def _(places: Value, array: Array) -> Any:
    return places.graph.node("Gather", array.dtype, array, places)
