"""Creates, fits and uses models over and over, and fails if memory, threads or open files grow.

    .venv/bin/python scripts/soak.py [--cycles N]

Every cycle takes a neuron and a network. Every hundredth also takes the slower paths: a refusal,
threads, Levenberg-Marquardt, a CSV file, an estimator, saving, loading and exporting.
Needs Linux with glibc 2.33 or newer.
"""

import argparse
import ctypes
import gc
import os
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

import tinynn as tn

REPORTS = 10
# How much each measure may grow after the first report. Resident memory also counts free pages
# that have been touched, so it creeps where nothing leaks; the next two are the sharp tests.
ALLOWED = {"Resident kB": 2048, "malloc kB": 24, "Python blocks": 500, "Threads": 0, "Files": 0}

X, Y = tn.datasets.moons()
MANY_ROWS = np.random.default_rng(0).random((2000, 30), np.float32)


def small_cycle(number):
    neuron = tn.Neuron.random(2, seed=number + 1)
    neuron.gradient_descent(X[:8], Y[:8], iterations=3)
    network = tn.Network([2, 3 + number % 17, 1], seed=number)
    optimizer = ("adam", "sgd")[number % 2]
    network.fit(X, Y, epochs=1, optimizer=optimizer, validation=(X[:9], Y[:9]))
    for result in (neuron.forward(X), network.forward(X[0]), network.jacobian(X[:3])):
        assert np.isfinite(result).all()


def large_cycle(number, folder):
    with suppress(tn.DivergenceError):
        tn.Network([2, 3, 1], output="identity").fit(X, Y, optimizer="sgd", rate=1e9)
        raise AssertionError("that rate should have diverged")
    tn.Network([2, 3, 1], seed=number).fit(X, Y, epochs=2, optimizer="lm")
    network = tn.Network([30, 64, 64, 1], seed=number)
    network.fit(MANY_ROWS, MANY_ROWS[:, 0], epochs=1, batch_size=500, threads=2)
    network.forward(MANY_ROWS, threads=2)

    rows = (
        f"{x:.3f},kind {row % 3},{y:.0f}"
        for row, (x, y) in enumerate(zip(X[::5, 1], Y[::5], strict=True))
    )
    (folder / "table.csv").write_text("\n".join(["x,kind,label", *rows]))
    table = tn.read_csv(folder / "table.csv")
    labels = table.pop("label")
    kind = (tn.Classifier, tn.Regressor)[number // 100 % 2]
    model = kind(hidden_layer_sizes=(4,), n_networks=2).fit(table, labels)
    tn.save(model, folder / "model.tnn")
    assert np.array_equal(tn.load(folder / "model.tnn").predict(table), model.predict(table))
    tn.export_c(model, folder / "model.h")


def malloc_bytes():
    class Info(ctypes.Structure):  # glibc's struct mallinfo2
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Info
    counts = mallinfo2().counts
    return counts[4] + counts[7]  # in use: in blocks mapped alone, and in the heap


def usage():
    """The measures of ALLOWED, in its order."""
    gc.collect()
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    threads, files = (len(os.listdir(f"/proc/self/{name}")) for name in ("task", "fd"))
    return resident // 1024, malloc_bytes() // 1024, sys.getallocatedblocks(), threads, files


def soak(cycles, folder):
    warnings.simplefilter("ignore", tn.TrainingWarning)  # the fits are too short to be good
    print("| Cycles |", " | ".join(ALLOWED), "|\n|---" + "|---" * len(ALLOWED) + "|")
    reports = []
    for number in range(cycles):
        small_cycle(number)
        if number % 100 == 0:
            large_cycle(number, folder)
        if (number + 1) % (cycles // REPORTS) == 0:
            reports.append(usage())
            print("|", " | ".join(f"{n:,}" for n in (number + 1, *reports[-1])), "|", flush=True)
    grown = dict(zip(ALLOWED, np.subtract(reports[-1], reports[0]), strict=True))
    faults = [f"{name} by {grown[name]:,}" for name in ALLOWED if grown[name] > ALLOWED[name]]
    print("\nGrew: " + ", ".join(faults) if faults else "\nNothing leaks.")
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cycles", type=int, default=100_000)
    cycles = parser.parse_args().cycles
    if cycles < 200 * REPORTS:
        parser.error(f"every path must run before the first report: take {200 * REPORTS} or more")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not soak(cycles, Path(folder)))
