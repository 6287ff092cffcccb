"""One neuron's gradient descent against a scalar C loop and the Python reference, on one core."""

from timing import best_times, duration, print_table, use_cores

use_cores(1)

import ctypes
import warnings

import numpy as np
from native import build

import tinynn as tn

RATE, EPS = 0.5, 1e-3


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


def descent_row(inputs, rows, iterations, scalar_iterations):
    X, y, weights = problem(inputs, rows)

    def ours(count=iterations):
        neuron = tn.Neuron(weights)
        neuron.gradient_descent(X, y, count, RATE, EPS)
        return neuron.parameters

    def scalar():
        parameters = np.append(weights, np.float32(0))
        build("scalar_neuron.c").descend(
            parameters.ctypes, inputs, X.ctypes, y.ctypes, rows, scalar_iterations,
            ctypes.c_float(RATE), ctypes.c_float(EPS),
        )  # fmt: skip
        return parameters

    calls = {"ours": ours, "scalar": scalar}
    if rows < 100:
        lists = X.tolist(), y.tolist()
        calls["reference"] = lambda: tn.reference.Neuron(weights.tolist()).gradient_descent(
            *lists, 1000, RATE, EPS
        )
    times = best_times(calls)
    step, scalar_step = times["ours"] / iterations, times["scalar"] / scalar_iterations
    return [
        inputs,
        f"{rows:,}",
        duration(step),
        duration(step / rows / inputs),
        f"{scalar_step / step:.1f}x",
        f"{times['reference'] / 1000 / step:.0f}x" if "reference" in times else "",
        f"{np.abs(ours(scalar_iterations) - scalar()).max():.0e}",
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
        ["Inputs", "Rows", "Iteration", "Per row and input", "Over scalar C", "Over the reference",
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
