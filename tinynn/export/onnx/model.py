"""A model as an ONNX graph. See docs/export.md."""

import json
from importlib.util import find_spec
from typing import Any

import numpy as np

from ..._native.integers import CATEGORY
from ...arrays import Array
from ...estimators.model.integers import IntegerPredictor, pick
from ...files import FilePath, atomic_write
from ...network import Network
from ...reporting import layers_of
from ...storage.models import AnyModel
from ...tables.names import utf8
from ..exported import ExportedModel
from .forecast import followed
from .graph import Graph
from .table import add_features, add_inputs, codes_of


def export_onnx(model: AnyModel, path: FilePath, *, real: str = "auto") -> None:
    """Write an ONNX graph from raw readings to the model's outputs, for any number of rows.

    The input is "X", of shape (rows, columns), unless the table has text: then each column in use
    is an input of its own, of shape (rows,). A Classifier gives "probabilities" and "label", and
    other models give "output", in the shape that Python does.

    real: the type of numeric inputs and outputs, "float" or "double". "auto" is float unless a
    column or target needs double, or the model was fitted with solver="lm", which computes in
    double as it does in Python.
    """
    exported = ExportedModel(model, real)
    if exported.front_end:
        raise ValueError(
            "A model with a window cannot be exported to ONNX, since the graph would lack the "
            "features of its windows. Export a C header, which computes them."
        )
    if exported.whole:
        raise ValueError('real="int" is for a C header. An ONNX graph takes "float" or "double".')
    if find_spec("onnx") is None:
        raise ImportError("Exporting to ONNX needs the onnx package: pip install onnx")
    graph = Graph(reserved=["output"] if exported.classes is None else ["probabilities", "label"])
    X, places = add_inputs(graph, exported)
    if exported.integers:
        values = _in_integers(exported.integers, X, places)
    else:
        values = _in_floats(exported, X, places)
    if exported.flat:
        graph.output("output", values.apply("Squeeze", [1]))
    elif exported.classes is None:
        graph.output("output", values, len(exported.outputs))
    else:
        graph.output("probabilities", values, len(exported.outputs))
        labels = _labels(exported.classes, exported.outputs)
        graph.output("label", pick(np.argmax(values, 1), labels))
    notes = {"outputs" if exported.classes is None else "classes": json.dumps(exported.outputs)}
    if exported.columns:
        notes["columns"] = json.dumps([column.name for column in exported.columns])
    with atomic_write(path) as file:
        file.write(graph.serialize(f"tinynn {exported.kind}", notes))


def _in_integers(model: IntegerPredictor, X: Any, places: dict[int, int]) -> Any:
    """The model's own NumPy calls, recorded."""
    columns = [np.take(X, places[at], 1).astype(np.float64) for at in model.encoder.positions]
    tables = [
        table.coded(np.array(codes_of(model.encoder.used[table.column]), X.dtype))
        if table.kind == CATEGORY
        else table
        for table in model.tables
    ]
    return (model.integers(tables, columns) / np.array(model.scales)).astype(X.dtype)


def _in_floats(exported: ExportedModel, X: Any, places: dict[int, int]) -> Any:
    features, sources = add_features(exported.columns, X, places, exported.number)
    outputs = [_forward(network, features, sources) for network in exported.networks]
    real = exported.real
    values = _mean(outputs).astype(real)
    if exported.forecast:
        linear = _forward(exported.forecast.as_network(), features, sources).astype(real)
        values = followed(exported, X, places, values, linear)
    if task := exported.regression:
        if (logged := task.exponentiated).any():
            values = np.where(logged, np.exp(np.minimum(values, task.cap)), values)
        values = values * task.scale.astype(real) + task.center.astype(real)
        return np.maximum(values, task.floor.astype(real)) if task.floored.any() else values
    binary = exported.last_width < len(exported.outputs)  # the networks give the second class
    return np.concatenate([1 - values, values], 1) if binary else values


def _mean(outputs: list[Any]) -> Any:
    """Spelled out, because onnxruntime's Mean takes no doubles."""
    first, *others = outputs
    return sum(others, start=first) / len(outputs) if others else first


def _forward(network: Network, values: Any, sources: Any) -> Any:
    for depth, (weights, biases, activation) in enumerate(layers_of(network)):
        weights = weights.T if depth else weights.T[sources]
        if activation == "step":  # it can turn on a last bit, and Gemm may add the bias anywhere
            values = (values @ weights >= -biases).astype(np.float32)
            continue
        values = values.apply("Gemm", weights.astype(values.dtype), biases.astype(values.dtype))
        if activation == "silu":
            values = values * values.apply("Sigmoid")
        elif activation != "identity":
            values = values.apply(activation.capitalize())
    return values


def _labels(classes: Array, names: list[str]) -> Array:
    """The classes as booleans, int64, doubles or else text."""
    labels = np.array(classes.tolist()) if classes.dtype.kind == "O" else classes
    if labels.dtype.kind in "biuf":
        widest = (bool, np.int64, labels.dtype if labels.dtype.kind == "u" else np.float64)
        return labels.astype(next(kind for kind in widest if np.can_cast(labels.dtype, kind)))
    return np.array(list(map(utf8, names)), object)
