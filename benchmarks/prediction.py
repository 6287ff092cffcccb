"""Network.forward against onnxruntime, NumPy and PyTorch, on one core."""

from support.timing import best_times, duration, print_table, use_cores

use_cores(1)

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from support.trainers import layers_of, torch_model

import tinynn as tn

SHAPES = [(8, 16, 16, 1), (30, 100, 1), (64, 128, 64, 10), (13, 37, 21, 2)]


def onnx_session(network):
    """Plain Gemm and Relu nodes, which onnxruntime fuses."""
    nodes, constants, name = [], [], "x"
    for k, (weights, biases) in enumerate(layers_of(network)):
        if k:
            nodes.append(helper.make_node("Relu", [name], [name := f"relu{k}"]))
        constants += [
            numpy_helper.from_array(weights, f"w{k}"),
            numpy_helper.from_array(biases, f"b{k}"),
        ]
        nodes.append(helper.make_node("Gemm", [name, f"w{k}", f"b{k}"], [name := f"sum{k}"]))
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", network.sizes[0]])
    out = helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", network.sizes[-1]])
    graph = helper.make_graph(nodes, "network", [x], [out], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def by_hand(layers, X):
    for k, (weights, biases) in enumerate(layers):
        X = (np.maximum(X, 0, out=X) if k else X) @ weights
        X += biases
    return X


def row(sizes, rows):
    network = tn.Network(sizes, "relu", "identity")
    X = np.random.default_rng(0).normal(size=(rows, sizes[0])).astype(np.float32)
    session, feed = onnx_session(network), {"x": X}
    names = [session.get_outputs()[0].name]
    layers, model, tensor = layers_of(network), torch_model(network), torch.from_numpy(X)
    calls = {
        "tinynn": lambda: network.forward(X),
        "onnxruntime": lambda: session.run(names, feed)[0],
        "NumPy": lambda: by_hand(layers, X),
        "PyTorch": lambda: model(tensor),
    }
    with torch.inference_mode():
        for call in calls.values():
            np.testing.assert_allclose(call(), network.forward(X), atol=1e-4)
        times = best_times(calls, rounds=7)
    ours = times.pop("tinynn")
    peers = (f"{duration(time / rows)} ({time / ours:.1f}x)" for time in times.values())
    return ["-".join(map(str, sizes)), f"{rows:,}", duration(ours / rows), *peers]


if __name__ == "__main__":
    print(tn.build_info())
    print_table(
        ["Network", "Rows", "tinynn, per row", "onnxruntime", "NumPy", "PyTorch"],
        (row(sizes, rows) for rows in (1, 200_000) for sizes in SHAPES),
    )
