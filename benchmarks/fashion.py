"""Time for 784-128-10 to reach 88% on Fashion-MNIST's test set, on one core.

python benchmarks/fashion.py [FOLDER [TRAINER ...]]

FOLDER holds the data set's four .gz files. Debian's dataset-fashion-mnist puts them in the default.
"""

from support.timing import duration, print_table, use_cores

use_cores(1)

import gzip
import sys
from pathlib import Path

import numpy as np
from support import trainers

import tinynn as tn

GOAL, MOST_EPOCHS, SEEDS, RATES = 0.88, 10, range(3), (0.003, 0.01, 0.001)
CONTENDERS = trainers.OURS | trainers.PEERS


def read(folder, part):
    def values(name, header):
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=header)

    pixels = values(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784)
    return pixels / np.float32(255), values(f"{part}-labels-idx1-ubyte.gz", 8).astype(np.float32)


def row(name, training, X, y):
    """The median over the seeds. Scoring, compiling and the search itself are never timed."""

    def measure(seed):
        task = trainers.Task(tn.Network([784, 128, 10], "relu", "softmax", seed), *training, 128)
        train = CONTENDERS[name](task)

        def good_enough(layers):
            return (task.network_with(layers).forward(X).argmax(1) == y).mean() >= GOAL

        found = trainers.fewest_epochs(train, good_enough, RATES, MOST_EPOCHS)
        return (found[0], trainers.cpu_seconds(train, *found)) if found else (np.inf, np.inf)

    epochs, seconds = np.median([measure(seed) for seed in SEEDS], axis=0)
    return [name, f"{epochs:g}", duration(seconds)]


def main():
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/datasets/fashion-mnist")
    training, test = read(folder, "train"), read(folder, "t10k")
    rows = (row(name, training, *test) for name in sys.argv[2:] or CONTENDERS)
    print_table(["Trainer", "Epochs", "Time"], rows)


if __name__ == "__main__":
    main()
