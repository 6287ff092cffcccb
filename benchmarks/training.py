"""Time per training step through Network.fit, beside the peers and the CPU's peak.

python benchmarks/training.py [peers | variants | threads]
"""

import sys

from timing import best_times, duration, print_table, use_cores

PART = sys.argv[1] if len(sys.argv) > 1 else "peers"
use_cores(2 if PART == "threads" else 1)

from itertools import pairwise

import numpy as np
import trainers
from native import peak_loop

import tinynn as tn

SHAPES = [
    ((2, 4, 1), 4),
    ((8, 16, 16, 1), 32),
    ((30, 100, 1), 200),
    ((4, 32, 16, 4), 10_000),
    ((64, 128, 64, 10), 128),
    ((784, 128, 10), 128),
]
VARIANTS = [
    ((13, 37, 21, 2), 50, "relu", "identity"),
    ((8, 16, 16, 1), 1, "relu", "identity"),
    ((64, 128, 64, 10), 1, "relu", "identity"),
    ((8, 16, 16, 1), 32, "tanh", "identity"),
    ((8, 16, 16, 1), 32, "sigmoid", "identity"),
    ((30, 100, 1), 200, "tanh", "identity"),
    ((30, 100, 1), 200, "sigmoid", "identity"),
    ((4, 32, 16, 4), 10_000, "relu", "softmax"),
    ((64, 128, 64, 10), 128, "tanh", "softmax"),
]


def make_task(sizes, batch, activation="relu", output="identity"):
    """Targets from a random network of the same shape, so that there is something to learn."""
    rows = batch * min(max(4, 4000 // batch), 256)
    X = np.random.default_rng(0).normal(size=(rows, sizes[0])).astype(np.float32)
    y = tn.Network(sizes, "tanh", "identity", seed=1).forward(X)
    y = y.argmax(1).astype(np.float32) if output == "softmax" else y
    return trainers.Task(tn.Network(sizes, activation, output), X, y, batch)


def step_flops(task):
    """Forward, the weight gradient and, above the first layer, backward."""
    products = [a * b for a, b in pairwise(task.network.sizes)]
    return 2 * task.batch * (3 * sum(products) - products[0])


def race(task, contenders, most_steps):
    """Seconds per step and final loss of each, and the peak in FLOP/s."""
    epoch_steps = len(task.X) // task.batch
    epochs = max(1, int(min(most_steps, 1e10 / step_flops(task))) // epoch_steps)
    loop, flops = peak_loop(tn.build_info()["lanes"])
    calls = {name: lambda train=train: train(epochs) for name, train in contenders.items()}
    losses = {n: task.network_with(c()).loss(task.X, task.y, task.loss) for n, c in calls.items()}
    times = best_times({**calls, "peak": loop}, rounds=3 if len(calls) > 2 else 9)
    peak = flops / times.pop("peak")
    return {name: time / (epochs * epoch_steps) for name, time in times.items()}, losses, peak


def label(task):
    return ["-".join(map(str, task.network.sizes)), f"{task.batch:,}"]


def against_jax(task):
    """Runs long enough that neither side's cost per call counts."""
    contenders = {"tinynn": trainers.tinynn(task), "JAX": trainers.jax(task)}
    times, losses, peak = race(task, contenders, 100_000)
    return [
        *label(task),
        f"{task.activation}, {task.loss}",
        *(f"{duration(times[name])} ({losses[name]:.2g})" for name in contenders),
        f"{times['JAX'] / times['tinynn']:.2f}x",
        f"{step_flops(task) / times['tinynn'] / peak:.0%} of {peak / 1e9:.0f}",
    ]


def against_all(task):
    contenders = {"tinynn": trainers.tinynn, **trainers.PEERS}
    times, losses, _ = race(task, {name: make(task) for name, make in contenders.items()}, 1000)
    return [*label(task), *(f"{duration(times[name])} ({losses[name]:.2g})" for name in times)]


def on_two_cores(task):
    times, _, _ = race(task, {n: trainers.tinynn(task, n) for n in (1, 2)}, 100_000)
    return [*label(task), duration(times[1]), duration(times[2]), f"{times[1] / times[2]:.2f}x"]


def main():
    print(tn.build_info())
    tasks = [make_task(*case) for case in (VARIANTS if PART == "variants" else SHAPES)]
    if PART == "threads":
        print_table(["Network", "Batch", "One core", "Two", "Gain"], map(on_two_cores, tasks))
        return
    columns = ["Kind", "tinynn (loss)", "JAX (loss)", "Over JAX", "Of peak GFLOP/s"]
    print_table(["Network", "Batch", *columns], map(against_jax, tasks))
    if PART == "peers":
        print_table(["Network", "Batch", "tinynn", *trainers.PEERS], map(against_all, tasks))


if __name__ == "__main__":
    main()
