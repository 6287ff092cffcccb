"""Exported C against emlearn's export of the same network, one row a call, both at plain -O2.

    python benchmarks/exports.py [compiler ...]

For the Classifier and the Regressor, tinynn scales raw readings and emlearn is given them scaled.
emlearn runs in its "loadable" mode; "inline" raises an error for float networks in 0.23.
"""

import ctypes
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from support.timing import best_times, duration, print_table, use_cores

use_cores(1)

import emlearn
import numpy as np
from emlearn.net import Wrapper

import tinynn as tn

np.seterr(under="ignore")  # importing emlearn makes every underflow an error

ROWS = 2048  # too many for a branch predictor to learn
NETWORKS = [
    ([2, 4, 1], "tanh", "sigmoid"),
    ([4, 10, 3], "relu", "softmax"),
    ([8, 16, 3], "relu", "softmax"),
    ([8, 16, 3], "tanh", "softmax"),
    ([3, 32, 1], "tanh", "identity"),
    ([11, 25, 7, 2], "sigmoid", "identity"),
    ([30, 100, 1], "relu", "sigmoid"),
    ([13, 64, 64, 1], "relu", "identity"),
    ([64, 50, 10], "relu", "softmax"),
    ([784, 128, 10], "relu", "softmax"),
]
# `row` is what firmware would call. It is kept out of line, so that neither side sees the loop.
DRIVER = """
#include "model.h"
__attribute__((noinline)) void row(const float *x, float *out) {{ {call}; }}
__attribute__((visibility("default"))) void rows(const float *x, float *out, int count)
{{
    for (int at = 0; at < count; at++) row(x + at * {inputs}, out + at * {outputs});
}}
"""
EMLEARN_CALL = "eml_net_regress(&model, x, {inputs}, out, {outputs})"


def build(folder, compiler, call, X, outputs):
    """Compile folder/model.h. Gives a call that runs every row of X, and the array it fills."""
    shape = {"inputs": X.shape[1], "outputs": outputs}
    (folder / "driver.c").write_text(DRIVER.format(call=call.format(**shape), **shape))
    # Hidden symbols, or a shared library could not inline emlearn's functions as a program can.
    flags = ["-O2", "-w", "-shared", "-fPIC", "-fvisibility=hidden", "-I", emlearn.includedir]
    subprocess.run([compiler, *flags, "driver.c", "-o", "model.so", "-lm"], cwd=folder, check=True)
    X = np.ascontiguousarray(X, np.float32)
    out = np.empty((len(X), outputs), np.float32)
    entry = ctypes.CDLL(str(folder / "model.so")).rows
    return partial(entry, X.ctypes, out.ctypes, len(X)), out


def compare(scratch, compiler, title, model, network, X, expected):
    scaled = X if model is network else (X - X.mean(0)) / X.std(0)
    calls, checks = {}, []
    folder = Path(tempfile.mkdtemp(dir=scratch))
    tn.export_c(model, folder / "model.h")
    calls["tinynn"], out = build(folder, compiler, "model_predict(x, out)", X, expected.shape[1])
    checks.append((out, expected))

    activations = [name.replace("sigmoid", "logistic") for name in network.activations]
    peer = Wrapper.__new__(Wrapper)  # its constructor would compile a Python binding as well
    peer.activations, peer.use_fixedpoint = activations, False
    peer.weights, peer.biases = [weights.T for weights in network.weights], network.biases
    folder = Path(tempfile.mkdtemp(dir=scratch))
    peer.save("model", str(folder / "model.h"))
    calls["emlearn"], out = build(folder, compiler, EMLEARN_CALL, scaled, network.sizes[-1])
    checks.append((out, network.forward(scaled)))

    times = best_times(calls, rounds=60, seconds=0.0005)
    for out, wanted in checks:  # emlearn rounds its weights to six decimals
        np.testing.assert_allclose(out, wanted, atol=1e-3 * np.abs(wanted).max())
    ours, theirs = times["tinynn"] / len(X), times["emlearn"] / len(X)
    return title, compiler, duration(ours), duration(theirs), f"{theirs / ours:.1f}x"


def cases():
    generator = np.random.default_rng(0)
    for sizes, activation, output in NETWORKS:
        network = tn.Network(sizes, activation, output)
        X = generator.normal(size=(ROWS if sizes[0] < 100 else 128, sizes[0]))
        title = f"Network {'-'.join(map(str, sizes))}, {activation}"
        yield title, network, network, X, network.forward(X)
    readings = generator.normal(size=(ROWS, 8))
    scores, X = readings @ generator.normal(size=(8, 3)), 20 + 5 * readings
    for model, y, predict in (
        (tn.Classifier((16,), 1, "relu"), scores.argmax(1), "predict_proba"),
        (tn.Regressor((32, 32), 1, "relu"), np.sin(scores), "predict"),
    ):
        (network,) = model.fit(X, y).networks_
        title = f"{type(model).__name__} {'-'.join(map(str, network.sizes))}, relu"
        yield title, model, network, X, getattr(model, predict)(X)


def main():
    compilers = sys.argv[1:] or [name for name in ("gcc", "clang") if shutil.which(name)]
    with tempfile.TemporaryDirectory() as scratch:
        rows = (compare(scratch, compiler, *case) for case in cases() for compiler in compilers)
        print_table(["Model", "Compiler", "tinynn", "emlearn", "Speed-up"], rows)


if __name__ == "__main__":
    main()
