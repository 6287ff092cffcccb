"""A model as an ONNX graph. See docs/export.md."""

import json
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...files import FilePath, atomic_write
from ...storage.models import AnyModel
from ..exported import ExportedModel, Layer, describe
from .graph import Graph
from .integers import add_integers
from .table import Matrix, add_features, add_inputs


def export_onnx(model: AnyModel, path: FilePath, *, real: str = "auto") -> None:
    """Write an ONNX graph from raw readings to the model's outputs, for any number of rows.

    The input is "X", of shape (rows, columns), unless the table has text: then each column in use
    is an input of its own, of shape (rows,). A Classifier gives "probabilities" and "label", and
    other models give "output", in the shape that Python does.

    real: the type of numeric inputs and outputs, "float" or "double". "auto" is float unless a
    column or target needs double.
    """
    exported = describe(model, real)
    if exported.whole:
        raise ValueError('real="int" is for a C header. An ONNX graph takes "float" or "double".')
    if find_spec("onnx") is None:
        raise ImportError("Exporting to ONNX needs the onnx package: pip install onnx")
    names = ["output"] if exported.classes is None else ["probabilities", "label"]
    graph = Graph(np.float64 if exported.double else np.float32, reserved=names)
    matrix = add_inputs(graph, exported)
    if exported.integers:
        values = add_integers(graph, exported.integers, matrix)
    else:
        values = _in_units(graph, exported, _add_mean(graph, exported, matrix))
    _add_outputs(graph, exported, values)

    notes = {"outputs" if exported.classes is None else "classes": json.dumps(exported.outputs)}
    if exported.columns:
        notes["columns"] = json.dumps([column.name for column in exported.columns])
    with atomic_write(path) as file:
        file.write(graph.serialize(f"tinynn {exported.kind}", notes))


def _add_mean(graph: Graph, exported: ExportedModel, matrix: Matrix) -> str:
    features, sources = add_features(graph, exported, matrix)
    results = []
    for first, *rest in exported.members:
        values = features
        for layer in (first._replace(weights=first.weights[sources]), *rest):
            values = _add_layer(graph, layer, values)
        results.append(values)
    mean = graph.node("Mean", *results) if len(results) > 1 else results[0]
    return graph.cast(mean, graph.real) if exported.double else mean


def _add_layer(graph: Graph, layer: Layer, values: str) -> str:
    if layer.activation == "step":
        # It can turn on the last bit of a sum, and Gemm may add the bias at any point.
        product = graph.node("MatMul", values, layer.weights)
        return graph.cast(graph.node("GreaterOrEqual", product, -layer.biases), np.float32)
    sums = graph.node("Gemm", values, layer.weights, layer.biases)
    if layer.activation == "identity":
        return sums
    if layer.activation == "silu":
        return graph.node("Mul", sums, graph.node("Sigmoid", sums))
    return graph.node(layer.activation.capitalize(), sums)


def _in_units(graph: Graph, exported: ExportedModel, values: str) -> str:
    if exported.center is not None and exported.scale is not None:
        if exported.logged.any():
            grown = graph.node("Exp", graph.node("Min", values, np.array(exported.cap, graph.real)))
            values = graph.node("Where", exported.logged, grown, values)
        values = graph.node("Mul", values, exported.scale.astype(graph.real))
        values = graph.node("Add", values, exported.center.astype(graph.real))
        if exported.floored.any():
            floors = np.where(exported.floored, 0, -np.inf).astype(graph.real)
            values = graph.node("Max", values, floors)
    if exported.binary:
        other = graph.node("Sub", np.array(1, graph.real), values)
        values = graph.node("Concat", other, values, axis=1)
    return values


def _add_outputs(graph: Graph, exported: ExportedModel, values: str) -> None:
    if exported.flat:
        graph.output("output", graph.node("Squeeze", values, np.array([1], np.int64)), graph.real)
    elif exported.classes is None:
        graph.output("output", values, graph.real, len(exported.outputs))
    else:
        graph.output("probabilities", values, graph.real, len(exported.outputs))
        labels = _labels(exported.classes, exported.outputs)
        best = graph.node("ArgMax", values, axis=1, keepdims=0)
        graph.output("label", graph.node("Gather", labels, best), labels.dtype.type)


def _labels(classes: NDArray[Any], names: list[str]) -> NDArray[Any]:
    """The classes as booleans, int64, doubles or else text."""
    labels = np.array(classes.tolist()) if classes.dtype.kind == "O" else classes
    if labels.dtype.kind in "biuf":
        widest = (bool, np.int64, labels.dtype if labels.dtype.kind == "u" else np.float64)
        return labels.astype(next(kind for kind in widest if np.can_cast(labels.dtype, kind)))
    return np.array([name.encode(errors="backslashreplace") for name in names], object)
