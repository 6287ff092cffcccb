"""Regressor.predict_interval beside conformalised LightGBM quantile models, at their defaults.

    python benchmarks/intervals.py FOLDER [--seed N]

FOLDER has an index.tsv with the columns table, task, target and training_rows, and TABLE.csv.gz for
each. The first training_rows train and the rest test. LightGBM learns two quantiles from four
fifths of the training rows, and the last fifth corrects them (Romano, Patterson and Candès's CQR).
The interval score is the width, plus 2 / (1 - coverage) times any miss; lower is better.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.timing import print_table, use_cores

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("folder", type=Path)
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()
use_cores(1)

import lightgbm
import numpy as np
import pandas as pd

import tinynn as tn

COVERAGES, TOLERANCE = (0.8, 0.9), 0.03


def for_trees(X: pd.DataFrame) -> pd.DataFrame:
    """ISO dates as seconds, and other text as categories."""
    X = X.set_axis(range(X.shape[1]), axis=1)
    for name in X.select_dtypes(exclude=["number", "bool"]):
        if X[name].astype(str).str.match(r"\d{4}-\d\d-\d\d").all():
            X[name] = pd.to_datetime(X[name], utc=True).map(pd.Timestamp.timestamp)
        else:
            X[name] = X[name].astype("category")
    return X


def conformalised(X: pd.DataFrame, y: Any, rows: int, coverage: float) -> tuple[Any, Any]:
    cut, spare = rows * 4 // 5, rows - rows * 4 // 5
    low, high = (
        lightgbm.LGBMRegressor(objective="quantile", alpha=alpha, n_jobs=1, verbose=-1)
        .fit(X[:cut], y[:cut])
        .predict(X[cut:])
        for alpha in ((1 - coverage) / 2, (1 + coverage) / 2)
    )
    misses = np.sort(np.maximum(low - y[cut:], y[cut:] - high)[:spare])
    margin = misses[math.ceil((spare + 1) * coverage) - 1]
    return low[spare:] - margin, high[spare:] + margin


def judge(y: Any, low: Any, high: Any, coverage: float) -> tuple[float, float]:
    """The share of rows covered, and the interval score."""
    misses = (low - y).clip(0) + (y - high).clip(0)
    return (misses == 0).mean(), (high - low + 2 / (1 - coverage) * misses).mean()


def rows(results: list[Any]) -> Iterator[list[object]]:
    index = pd.read_csv(arguments.folder / "index.tsv", sep="\t").query("task == 'regression'")
    for name, target, count in zip(index.table, index.target, index.training_rows, strict=True):
        X = pd.read_csv(arguments.folder / f"{name}.csv.gz")
        y, cells = X.pop(target).to_numpy(float), []
        model = tn.Regressor(random_state=arguments.seed).fit(X[:count], y[:count])
        for coverage in COVERAGES:
            ours = judge(y[count:], *model.predict_interval(X[count:], coverage), coverage)
            peer = judge(y[count:], *conformalised(for_trees(X), y, count, coverage), coverage)
            cells += [ours[0], peer[0], ours[1] / peer[1]]
        results.append(cells)
        yield [name, *(f"{cell:.3f}" for cell in cells)]


def main() -> None:
    results: list[Any] = []
    words = ("tinynn covers", "LightGBM covers", "score ratio")
    print_table(["Table", *(f"{c}: {word}" for c in COVERAGES for word in words)], rows(results))
    figures = np.array(results)
    close = (np.abs(figures[:, ::3] - COVERAGES) <= TOLERANCE).all(axis=1).sum()
    print(f"\nBoth coverages within {TOLERANCE}: {close} of {len(results)} tables.")
    print(f"Mean interval score: {figures[:, 2::3].mean():.3f} of LightGBM's.")


main()
