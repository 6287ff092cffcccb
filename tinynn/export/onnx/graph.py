"""A small builder of ONNX graphs, and the one place that imports the onnx package."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ... import __version__

# Runtimes lag behind the onnx package, so the oldest opset that serves is stamped, with its IR.
_VERSIONS = (13, 7)
_VERSIONS_WITH_LABELS = (20, 9)
_ML_DOMAIN, _ML_OPSET = "ai.onnx.ml", 4


class Graph:
    """Values are known by name, and an array given in a value's place becomes a constant."""

    def __init__(self, real: type[np.floating[Any]], reserved: list[str]) -> None:
        import onnx

        self.real = real
        self._onnx = onnx
        self._names = set(reserved)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    def input(self, name: str, dtype: DTypeLike, *width: int) -> str:
        """Declare an input of shape (rows, *width). Do so before all else, to keep its name."""
        name = self._unique(name.encode(errors="backslashreplace").decode().replace("\0", "\\0"))
        self._inputs.append(self._describe(name, dtype, width))
        return name

    def output(self, name: str, value: str, dtype: DTypeLike, *width: int) -> None:
        self._nodes.append(self._onnx.helper.make_node("Identity", [value], [name]))
        self._outputs.append(self._describe(name, dtype, width))

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = self._unique(f"{operator.lower()}{len(self._nodes)}")
        self._nodes.append(self._onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def distinct(self, value: str) -> tuple[str, str]:
        """A vector's distinct items, and where each of its items is among them."""
        stem = f"unique{len(self._nodes)}"
        items, places = self._unique(stem), self._unique(f"{stem}_places")
        self._nodes.append(self._onnx.helper.make_node("Unique", [value], [items, "", places]))
        return items, places

    def look_up(self, value: str, keys: NDArray[Any], codes: list[int]) -> str:
        """The int64 code of each item that is among the keys, and 0 for any other."""
        tensor = self._onnx.numpy_helper.from_array(keys)
        table = {"keys_tensor": tensor, "values_int64s": codes, "default_int64": 0}
        return self.node("LabelEncoder", value, domain=_ML_DOMAIN, **table)

    def cast(self, value: str | NDArray[Any], dtype: DTypeLike) -> str:
        return self.node("Cast", value, to=self._element(dtype))

    def single(self, value: str) -> str:
        """A value of the graph's real type, as float32."""
        return value if self.real is np.float32 else self.cast(value, np.float32)

    def join(self, values: list[str]) -> str:
        """Matrices side by side."""
        return self.node("Concat", *values, axis=1) if len(values) > 1 else values[0]

    def serialize(self, title: str, notes: dict[str, str]) -> bytes:
        helper = self._onnx.helper
        labels = any(node.domain == _ML_DOMAIN for node in self._nodes)
        opset, ir_version = _VERSIONS_WITH_LABELS if labels else _VERSIONS
        opsets = [("", opset), *[(_ML_DOMAIN, _ML_OPSET)] * labels]
        model = helper.make_model(
            helper.make_graph(self._nodes, title, self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid(*pair) for pair in opsets],
            ir_version=ir_version,
            producer_name="tinynn",
            producer_version=__version__,
        )
        helper.set_model_props(model, notes)
        return bytes(model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name = self._unique(f"constant{len(self._constants)}")
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def _describe(self, name: str, dtype: DTypeLike, width: tuple[int, ...]) -> Any:
        return self._onnx.helper.make_tensor_value_info(
            name, self._element(dtype), ["rows", *width]
        )

    def _element(self, dtype: DTypeLike) -> int:
        return int(self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def _unique(self, stem: str) -> str:
        name, copy = stem, 1
        while not name or name in self._names:
            copy += 1
            name = f"{stem}_{copy}"
        self._names.add(name)
        return name
