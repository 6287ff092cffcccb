"""Time for 784-128-10 to reach 87% on Fashion-MNIST's test set, on one core.

python benchmarks/fashion.py [FOLDER]

FOLDER holds the data set's four .gz files. Debian's dataset-fashion-mnist puts them in the default.
"""

from timing import best_times, duration, print_table, use_cores

use_cores(1)

import gzip
import sys
from pathlib import Path

import numpy as np
import trainers

import tinynn as tn

GOAL, MOST_EPOCHS = 0.87, 15


def read(folder, part):
    def values(name, header):
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=header)

    pixels = values(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784)
    return pixels / np.float32(255), values(f"{part}-labels-idx1-ubyte.gz", 8).astype(np.float32)


def row(name, train, task, X, y):
    """Every try starts afresh, so scoring, compiling and the search itself are never timed."""
    for epochs in range(3, MOST_EPOCHS + 1):
        accuracy = (task.network_with(train(epochs)).forward(X).argmax(1) == y).mean()
        if accuracy >= GOAL:
            break
    seconds = best_times({name: lambda: train(epochs)}, rounds=1)[name]
    return [name, epochs, f"{accuracy:.1%}", duration(seconds), duration(seconds / epochs)]


def main():
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/datasets/fashion-mnist")
    network = tn.Network([784, 128, 10], "relu", "softmax")
    task, test = trainers.Task(network, *read(folder, "train"), 128), read(folder, "t10k")
    contenders = {"tinynn": trainers.tinynn, **trainers.PEERS}
    print_table(
        ["Trainer", "Epochs", "Test accuracy", "Time", "Per epoch"],
        (row(name, make(task), task, *test) for name, make in contenders.items()),
    )


if __name__ == "__main__":
    main()
