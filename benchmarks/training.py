"""How soon Network.fit reaches the loss that JAX reaches, and the time of one step.

python benchmarks/training.py [loss | bfloat16 | peers | steps | threads]

loss:     JAX trains for a fixed number of epochs at the best of three rates. Its loss on the
          training rows is the goal. tinynn's shortest run to reach it, at those rates, is timed.
bfloat16: The same, and then tinynn, JAX and PyTorch with their products in that type.
peers:    The same for PyTorch and scikit-learn. It takes some minutes.
steps:    A step of Adam on more shapes, beside JAX and the CPU's peak.
threads:  That step on one core and on two.
"""

import os
import sys

from support.timing import best_times, duration, print_table, use_cores

PART = sys.argv[1] if len(sys.argv) > 1 else "loss"
use_cores(2 if PART == "threads" else 1)
if os.environ.get("TINYNN_ISA") == "avx2":
    # Holds JAX to AVX2 too. Its YNNPACK kernels ignore that limit, so they are switched off.
    os.environ["XLA_FLAGS"] = "--xla_cpu_max_isa=AVX2 --xla_cpu_experimental_ynn_fusion_type="
    os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"

from functools import partial
from itertools import pairwise

import numpy as np
from support import trainers
from support.native import peak_loop

import tinynn as tn

SEEDS, RATES, EPOCHS = range(5), (0.01, 0.03, 0.003), 24
# Sizes, batch, activation, and steps in an epoch.
TO_LOSS = [
    ((10, 18, 12, 1), 32, "relu", 128),
    ((30, 100, 1), 200, "tanh", 64),
    ((24, 96, 112, 3), 128, "relu", 80),
    ((720, 112, 8), 128, "relu", 80),
]
STEPS = [
    ((8, 16, 16, 1), 32, "relu", 128),
    ((13, 37, 21, 2), 50, "relu", 80),
    ((4, 32, 16, 4), 10_000, "relu", 4),
    ((30, 100, 1), 200, "relu", 20),
    ((30, 100, 1), 200, "tanh", 20),
    ((30, 100, 1), 200, "sigmoid", 20),
    ((64, 128, 64, 10), 128, "relu", 31),
    ((64, 128, 64, 10), 128, "tanh", 31),
    ((64, 128, 64, 10), 1, "relu", 256),
    ((784, 128, 10), 128, "relu", 31),
]


def make_task(sizes, batch, activation, epoch_steps, seed=0):
    """Normal inputs. Each target is a sum of twelve bell curves, along random directions."""
    random, inputs = np.random.default_rng(seed), sizes[0]
    X = random.standard_normal((batch * epoch_steps, inputs), np.float32)
    along = X @ random.normal(size=(inputs, 12)) / inputs**0.5 + random.normal(size=12)
    y = np.exp(-(along**2) / 2) @ random.normal(size=(12, sizes[-1]))
    y = np.float32((y - y.mean(axis=0)) / y.std(axis=0))
    return trainers.Task(tn.Network(sizes, activation, "identity", seed), X, y, batch)


def label(case):
    return ["-".join(map(str, case[0])) + f" {case[2]}", f"{case[1]:,}"]


def times_to_loss(task, contenders):
    """For each contender and JAX: seconds to the goal and for a step, or infinity."""

    def loss(layers):
        finite = all(np.isfinite(weights).all() for weights, _ in layers)
        return task.network_with(layers).mse(task.X, task.y) if finite else np.inf

    def timed(train, epochs, rate):
        seconds = trainers.cpu_seconds(train, epochs, rate)
        return seconds, seconds / task.steps(epochs)

    jax = trainers.jax(task)
    goal, rate = min((loss(jax(EPOCHS, rate)), rate) for rate in RATES)
    times = [timed(jax, EPOCHS, rate)]
    for make in contenders.values():
        train = make(task)
        found = trainers.fewest_epochs(
            train, lambda layers: loss(layers) <= goal, RATES, 2 * EPOCHS
        )
        times.append(timed(train, *found) if found else (np.inf, np.inf))
    return times


def to_loss_row(contenders, case):
    """Each cell has the median time, then the median of JAX's time over it."""
    times = np.array([times_to_loss(make_task(*case, seed), contenders) for seed in SEEDS])
    medians, gains = np.median(times, axis=0), np.median(times[:, :1] / times, axis=0)
    cells = [
        f"{duration(time)}, {gain:.3g}x" if gain else "Not in twice the epochs"
        for time, gain in zip(medians[1:].flat, gains[1:].flat, strict=True)
    ]
    return [*label(case), duration(medians[0, 0]), *cells]


def step_flops(task):
    """Forward, the weight gradient and, above the first layer, backward. Zeros count too."""
    products = [a * b for a, b in pairwise(task.network.sizes)]
    return 2 * task.batch * (3 * sum(products) - products[0])


def step_row(contenders, case):
    """Runs long enough that neither side's cost per call counts."""
    task, (loop, flops) = make_task(*case), peak_loop(tn.build_info()["lanes"])
    epochs = max(1, int(min(30_000, 1e10 / step_flops(task))) // task.steps(1))
    calls = {name: partial(make(task), epochs, 1e-3) for name, make in contenders.items()}
    times = best_times({**calls, "peak": loop})
    peak = flops / times.pop("peak")
    first, second = (time / task.steps(epochs) for time in times.values())
    share = f"{step_flops(task) / first / peak:.0%} of {peak / 1e9:.0f}"
    return [*label(case), duration(first), duration(second), f"{second / first:.2f}x", share]


def main():
    print(tn.build_info())
    contenders = {
        "loss": trainers.OURS,
        "bfloat16": trainers.OURS | trainers.IN_BFLOAT16,
        "peers": {name: trainers.PEERS[name] for name in ("PyTorch", "scikit-learn")},
        "steps": {"tinynn": trainers.tinynn, "JAX": trainers.jax},
        "threads": {"Two cores": partial(trainers.tinynn, threads=2), "One": trainers.tinynn},
    }[PART]
    if PART in ("loss", "bfloat16", "peers"):
        columns = ["JAX", *(name + part for name in contenders for part in ("", ", a step"))]
        rows = map(partial(to_loss_row, contenders), TO_LOSS)
    else:
        columns = [*contenders, "Gain", "Of one core's peak GFLOP/s"]
        rows = map(partial(step_row, contenders), STEPS)
    print_table(["Network", "Batch", *columns], rows)


if __name__ == "__main__":
    main()
