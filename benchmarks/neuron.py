"""One neuron's gradient descent on vectors, in plain C and in Python, on one core.

The plain C is csrc/neuron.c at its best: built for this CPU, and called once with no history.
"""

from support.timing import best_times, duration, print_table, use_cores

use_cores(1)

import ctypes
import warnings

import numpy as np
from support.native import build

import tinynn as tn

RATE, EPS = 0.5, 1e-3
POINTER = ctypes.c_void_p


def struct(*fields):
    """A pointer to a C struct, from (type, value) pairs."""
    layout = [(f"field{i}", kind) for i, (kind, _) in enumerate(fields)]
    kind = type("Struct", (ctypes.Structure,), {"_fields_": layout})
    return ctypes.pointer(kind(*(value for _, value in fields)))


def problem(inputs, rows):
    if (inputs, rows) == (2, 4):
        X, y = tn.datasets.gate("or")
        return (
            np.asarray(X, np.float32),
            np.asarray(y, np.float32),
            np.array([0.1, 0.5], np.float32),
        )
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, inputs)).astype(np.float32)
    weights = (random.normal(size=(2, inputs)) / inputs**0.5).astype(np.float32)
    return X, (X @ weights[0] > 0).astype(np.float32), weights[1]


def descent_row(inputs, rows, iterations, plain_iterations):
    X, y, weights = problem(inputs, rows)

    def ours(count=iterations):
        neuron = tn.Neuron(weights)
        neuron.gradient_descent(X, y, count, RATE, EPS)
        return neuron.parameters

    library, real = build("../../csrc/neuron.c", "-fno-semantic-interposition"), ctypes.c_float
    trained, room = weights.copy(), weights.copy()
    sigmoid = ctypes.cast(library.sigmoid, POINTER)
    neuron = struct(
        (ctypes.c_int, inputs), (POINTER, trained.ctypes.data), (real, 0), (POINTER, sigmoid)
    )
    data = struct((ctypes.c_long, rows), (POINTER, X.ctypes.data), (POINTER, y.ctypes.data))
    slopes = struct((real, 0), (POINTER, room.ctypes.data), (real, 0))

    def plain():
        trained[:], neuron[0].field2 = weights, 0
        library.gradient_descent(neuron, data, plain_iterations, real(RATE), real(EPS), slopes)
        return np.append(trained, neuron[0].field2)

    calls = {"ours": ours, "plain": plain}
    if rows < 100:
        lists = X.tolist(), y.tolist()
        calls["reference"] = lambda: tn.reference.Neuron(weights.tolist()).gradient_descent(
            *lists, 1000, RATE, EPS
        )
    times = best_times(calls)
    step, plain_step = times["ours"] / iterations, times["plain"] / plain_iterations
    return [
        inputs,
        f"{rows:,}",
        duration(step),
        duration(step / rows / inputs),
        f"{plain_step / step:.1f}x",
        f"{times['reference'] / 1000 / step:.0f}x" if "reference" in times else "",
        f"{np.abs(ours(plain_iterations) - plain()).max():.0e}",
    ]


def slope_error(rows):
    """The largest error of a central-difference slope, against calculus in float64."""
    X, y, weights = problem(4, rows)
    outputs = 1 / (1 + np.exp(-(X @ weights.astype(float))))
    deltas = 2 * (outputs - y) * outputs * (1 - outputs) / rows
    exact = np.append(deltas @ X, deltas.sum())
    return np.abs(tn.Neuron(weights).gradient(X, y, method="central") - exact).max()


def main():
    warnings.simplefilter("ignore", tn.TrainingWarning)
    print(tn.build_info())
    cases = [
        (2, 4, 100_000, 100_000),
        (16, 10_000, 100, 3),
        (100, 10_000, 30, 1),
        (1000, 1000, 30, 1),
    ]
    print_table(
        ["Inputs", "Rows", "Iteration", "Per row and input", "Over plain C", "Over the reference",
         "Largest difference"],
        (descent_row(*case) for case in cases),
    )  # fmt: skip
    neuron = tn.Neuron([0.38, -0.19], 0.01)
    rows = {"list": [28, 40], "float32": np.float32([28, 40]), "float64": np.array([28.0, 40.0])}
    times = best_times({name: lambda row=row: neuron.forward(row) for name, row in rows.items()})
    print_table(["Neuron.forward on one row", "Time"], [(n, duration(t)) for n, t in times.items()])
    print_table(
        ["Rows", "Largest error of a slope"],
        [(f"{rows:,}", f"{slope_error(rows):.0e}") for rows in (1000, 10_000_000)],
    )


if __name__ == "__main__":
    main()
