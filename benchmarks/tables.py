"""Classifier and Regressor beside scikit-learn's MLP and boosted trees, all at their defaults.

    python benchmarks/tables.py [FOLDER] [--target FILE=COLUMN ...] [--cores N] [--seeds N]

Scores are means of 5-fold cross-validation, on every CSV file in FOLDER and on the tables bundled
with scikit-learn. A file's target is its last column, unless --target names another. Text
targets, and whole numbers with at most 10 values, are classes. table_speed.py has the timings
for prediction and for large tables.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from timing import duration, print_table, use_cores

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("folder", nargs="?", type=Path, help="a folder of CSV files")
parser.add_argument("--target", action="append", default=[], metavar="FILE=COLUMN")
parser.add_argument("--seeds", type=int, default=1, help="how many to average each model over")
parser.add_argument("--cores", type=int, default=1)
arguments = parser.parse_args()
use_cores(arguments.cores)

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, StratifiedKFold
from table_peers import boosted_trees, mlp

import tinynn as tn

# Well-known public tables whose target is not their last column.
TARGETS = {
    "auto-mpg.csv": "mpg",
    "penguins.csv": "species",
    "penguins_raw.csv": "Species",
    "titanic.csv": "survived",
} | dict(pair.split("=", 1) for pair in arguments.target)
TOLERANCE = 0.005


def tables() -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for path in sorted(arguments.folder.glob("*.csv")) if arguments.folder else []:
        frame = pd.DataFrame(tn.read_csv(path))
        target = TARGETS.get(path.name, frame.columns[-1])
        frame = frame.dropna(subset=target)
        yield path.stem, frame.drop(columns=target), frame[target]
    for name in ("iris", "wine", "breast_cancer", "digits", "diabetes"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)


def cross_validate(X: pd.DataFrame, y: Any, classify: bool) -> Any:
    """The mean score and fit time of tinynn, the MLP and the trees: (3, 2)."""
    folds = (StratifiedKFold if classify else KFold)(5, shuffle=True, random_state=0)
    results = []
    for seed, (train, test) in product(range(arguments.seeds), folds.split(X, y)):
        ours = tn.Classifier() if classify else tn.Regressor()
        for model in (ours, mlp(X, classify), boosted_trees(X, classify)):
            model.set_params(**{n: seed for n in model.get_params() if n.endswith("random_state")})
            start = time.perf_counter()
            model.fit(X.iloc[train], y[train])
            elapsed = time.perf_counter() - start
            results.append((model.score(X.iloc[test], y[test]), elapsed))
    return np.reshape(results, (-1, 3, 2)).mean(axis=0)


def rows(results: list[Any]) -> Iterator[list[object]]:
    def figures(result: Any) -> list[str]:
        return [*(f"{score:.3f}" for score in result[:, 0]), *map(duration, result[:, 1])]

    for name, X, y in tables():
        numeric = pd.api.types.is_numeric_dtype(y)
        classify = not numeric or (y.nunique() <= 10 and (y % 1 == 0).all())
        results.append(cross_validate(X, y.to_numpy(), classify))
        yield [name, len(y), "accuracy" if classify else "R²", *figures(results[-1])]
    yield ["**mean**", "", "", *figures(np.mean(results, axis=0))]


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    results: list[Any] = []
    header = ["Table", "Rows", "Score", "tinynn", "MLP", "Trees"]
    print_table([*header, "tinynn fit", "MLP fit", "Trees fit"], rows(results))
    scores, times = np.transpose(results, (2, 1, 0))
    close = (scores[0] >= scores[1:].max(axis=0) - TOLERANCE).sum()
    print(
        f"\nWithin {TOLERANCE} of the better peer, or above it: {close} of {len(results)} tables."
    )
    share = times[0].sum() / times[1].sum()
    print(f"Total fit time on {arguments.cores} core(s): {share:.2f} of the MLP's.")


main()
