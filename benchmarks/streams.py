"""Models of a sensor's stream: accuracy on new people or loads, time to fit, and cost on an Uno.

    python benchmarks/streams.py FOLDER

FOLDER has watch.csv.gz and bearings.csv.gz, with a row for each sample. Every model is scored on
the same windows: those laid end to end over the test rows that have one label. The forest learns
from windows that overlap, as tinynn does.
"""

import argparse
import runpy
import tempfile
import time
from pathlib import Path

from support.timing import duration, print_table, use_cores

use_cores(1)

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import RandomForestClassifier

import tinynn as tn

boards = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "boards.py"))

# The label, the group, the groups to test on, and the window.
STREAMS = {
    "watch": ("exercise", "subject", [2, 4, 6, 8, 10], 128),
    "bearings": ("fault", "load", [0, 3], 512),
}
SEEDS = (0, 1, 2)
SMALL = {"max_bytes": 2048, "precision": "int8"}
LONG_LOG = 1_000_000  # samples


class Stream:
    def __init__(self, folder, name):
        label, group, tested, self.window = STREAMS[name]
        self.name, self.X = name, pd.read_csv(folder / f"{name}.csv.gz")
        self.y, self.groups = self.X.pop(label).to_numpy(), self.X.pop(group).to_numpy()
        self.test = np.isin(self.groups, tested)

    def fit(self, seed, **settings):
        model = tn.Classifier(window=self.window, random_state=seed, **settings)
        return model.fit(self.X[~self.test], self.y[~self.test], groups=self.groups[~self.test])

    def score(self, model):
        return model.score(self.X[self.test], self.y[self.test])

    def statistics(self, rows, hop):
        """Each channel's mean, deviation, quartiles, extremes and mean step; and the labels."""
        windows = sliding_window_view(self.X[rows].to_numpy(float), self.window, axis=0)[::hop]
        labels = sliding_window_view(self.y[rows], self.window)[::hop]
        pure = (labels == labels[:, :1]).all(axis=1)
        windows = windows[pure]
        quartiles = np.quantile(windows, [0, 0.25, 0.5, 0.75, 1], axis=2)
        steps = np.abs(np.diff(windows)).mean(axis=2)
        features = [windows.mean(axis=2), windows.std(axis=2), steps, *quartiles]
        return np.hstack(features), labels[pure, 0]

    def forest_score(self, seed):
        forest = RandomForestClassifier(random_state=seed)
        forest.fit(*self.statistics(~self.test, self.window // 4))
        return forest.score(*self.statistics(self.test, self.window))


def measure(stream):
    small = [stream.fit(seed, **SMALL) for seed in SEEDS]
    scores = [
        [stream.forest_score(seed) for seed in SEEDS],
        [stream.score(stream.fit(seed)) for seed in SEEDS],
        [stream.score(model) for model in small],
    ]
    with tempfile.TemporaryDirectory() as folder:
        uno = boards["measure"](small[0], boards["BOARDS"]["uno"], folder, "int")
    assert uno["wrong"] == 0
    return (
        stream.name,
        *(f"{np.mean(each):.3f}" for each in scores),
        f"{uno['flash']:,} B",
        f"{uno['window'] / uno['channels']:.0f} B",
        uno["sample"],
        f"{uno['time']:,}",
    )


def time_long_log(stream, window):
    """Fit the stream repeated, with noise of its own each time."""
    rows = np.arange(LONG_LOG) % len(stream.y)
    noise = np.random.default_rng(0).integers(-20, 21, (LONG_LOG, stream.X.shape[1]))
    X, y = stream.X.to_numpy()[rows] + noise, stream.y[rows]
    start = time.process_time()
    tn.Classifier(window=window).fit(X, y, groups=stream.groups[rows])
    return window, duration(time.process_time() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    streams = [Stream(parser.parse_args().folder, name) for name in STREAMS]
    header = ["Stream", "Forest", "tinynn", "In 2 kB of int8", "Uno flash", "RAM a channel"]
    header += ["Cycles a sample and channel", "Cycles a prediction"]
    print_table(header, map(measure, streams))
    print_table(
        ["Window", "A million samples of six channels"],
        (time_long_log(streams[0], window) for window in (32, 128, 512)),
    )


if __name__ == "__main__":
    main()
