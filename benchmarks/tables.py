"""Classifier and Regressor beside CatBoost and LightGBM, all at their defaults, on one core.

    python benchmarks/tables.py FOLDER [--effort X ...] [--only TABLE ...]
                                [--predict | --int8 | --cores]

If FOLDER has an index.tsv, its columns `table`, `task`, `target` and `training_rows` describe the
files TABLE.csv.gz, whose first rows train and the rest test. CatBoost is slow, so it is not run if
the index has `catboost_error` and `catboost_seconds`. Without an index, each CSV file and
scikit-learn's small tables get 5-fold cross-validation, and a file's target is its last column.

An error is the root mean square of the prediction, or of the class probabilities summed over the
classes. Fitting times are CPU time. --predict times the fitted models instead, --int8 times those
in integers beside them, and --cores times a fit on two cores beside one, by the clock.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from support.timing import best_times, duration, print_table, use_cores

use_cores(2 if "--cores" in sys.argv else 1)

import catboost
import lightgbm
import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import KFold, StratifiedKFold

import tinynn as tn

# Well-known public tables whose target is not their last column.
TARGETS = {
    "auto-mpg": "mpg",
    "penguins": "species",
    "penguins_raw": "Species",
    "titanic": "survived",
}
BULK_ROWS = 20_000


class Table(NamedTuple):
    name: str
    X: pd.DataFrame
    y: Any
    classes: bool
    splits: list[Any]  # of training rows and test rows
    catboost: tuple[float, float] | None = None  # its error and seconds, if known


def tables(folder: Path) -> Iterator[Table]:
    def read(path: Path, target: str | None) -> tuple[pd.DataFrame, pd.Series]:
        frame = pd.DataFrame(tn.read_csv(path))
        frame = frame.dropna(subset=(target := target or frame.columns[-1]))
        return frame.drop(columns=target), frame[target]

    if (folder / "index.tsv").exists():
        for row in pd.read_csv(folder / "index.tsv", sep="\t").itertuples():
            X, y = read(folder / f"{row.table}.csv.gz", row.target)
            split = np.split(np.arange(len(y)), [row.training_rows])
            known = (
                (row.catboost_error, row.catboost_seconds)
                if "catboost_error" in row._fields
                else None
            )
            yield Table(row.table, X, y.to_numpy(), row.task == "classification", [split], known)
        return
    found = {path.stem: read(path, TARGETS.get(path.stem)) for path in sorted(folder.glob("*.csv"))}
    for name in ("iris", "wine", "breast_cancer", "digits", "diabetes"):
        found[name] = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    for name, (X, y) in found.items():
        classes = y.dtype.kind not in "fi" or (y.nunique() <= 10 and (y % 1 == 0).all())
        folds = (StratifiedKFold if classes else KFold)(5, shuffle=True, random_state=0)
        yield Table(name, X, y.to_numpy(), classes, list(folds.split(X, y)))


def contender(name: str | float, table: Table) -> tuple[Any, pd.DataFrame]:
    """A peer, or tinynn at an effort, and the columns as it takes them."""
    ours = tn.Classifier if table.classes else tn.Regressor
    if name == "int8":
        return ours(split="random", precision="int8", n_jobs=1), table.X
    if not isinstance(name, str):
        return ours(split="random", effort=name, n_jobs=1), table.X
    X = table.X.set_axis([f"x{at}" for at in range(table.X.shape[1])], axis=1)
    for column in X.select_dtypes(["datetime", "timedelta"]):
        X[column] = (X[column] - X[column].min()).dt.total_seconds()
    texts = list(X.select_dtypes(exclude=["number", "bool"]))
    X[texts] = X[texts].fillna("").astype(str).astype("category")
    if name == "LightGBM":
        peer = lightgbm.LGBMClassifier if table.classes else lightgbm.LGBMRegressor
        return peer(n_jobs=1, verbose=-1), X
    peer = catboost.CatBoostClassifier if table.classes else catboost.CatBoostRegressor
    return peer(thread_count=1, verbose=0, cat_features=texts, allow_writing_files=False), X


def measure(name: str | float, table: Table) -> tuple[float, float]:
    """The error, and the seconds that a fit takes."""
    if name == "CatBoost" and table.catboost:
        return table.catboost
    (model, X), squares, seconds = contender(name, table), [], []
    for training, test in table.splits:
        inputs, start = X.iloc[training], time.process_time()
        model.fit(inputs, table.y[training])
        seconds.append(time.process_time() - start)
        if table.classes:
            gaps = model.predict_proba(X.iloc[test]) - (table.y[test, None] == model.classes_)
        else:
            gaps = model.predict(X.iloc[test]) - table.y[test]
        squares.append(np.square(gaps).sum() / len(test))
    return float(np.mean(squares) ** 0.5), float(np.mean(seconds))


def fits(chosen: list[Table], efforts: list[float]) -> Iterator[list[str]]:
    results = []
    for table in chosen:
        errors, seconds = np.transpose(
            [measure(name, table) for name in (*efforts, "LightGBM", "CatBoost")]
        )
        results.append((errors[:-1] / errors[-1], seconds))
        yield [table.name, *(f"{ratio:.3f}" for ratio in results[-1][0]), *map(duration, seconds)]
    ratios, times = map(np.array, zip(*results, strict=True))
    means, totals = np.exp(np.log(ratios).mean(axis=0)), times.sum(axis=0)
    yield ["**Geometric mean; total**", *(f"{mean:.3f}" for mean in means), *map(duration, totals)]
    ahead = (f"{count} of {len(ratios)}" for count in (ratios < 1).sum(axis=0))
    shares = (f"{share:.2f}" for share in np.median(times / times[:, -1:], axis=0))
    yield ["**Ahead of CatBoost; median share of its time**", *ahead, *shares]


def predictions(chosen: list[Table], peers: list[str]) -> Iterator[list[str]]:
    """Each takes a frame or, if all the columns are numbers, an array."""
    for table in chosen:
        (training, test), calls = table.splits[0], {}
        for name in (1.0, *peers):
            model, X = contender(name, table)
            rows = X.to_numpy() if all(kind.kind in "fi" for kind in X.dtypes) else X
            model.fit(rows.take(training, axis=0), table.y[training])
            predict = model.predict_proba if table.classes else model.predict
            predict = partial(predict, thread_count=1) if name == "CatBoost" else predict
            for count in (1, BULK_ROWS):
                calls[f"{count} {name}"] = partial(
                    predict, rows.take(np.resize(test, count), axis=0)
                )
        times = np.reshape(list(best_times(calls, rounds=3).values()), (-1, 2)) / [1, BULK_ROWS]
        cells = (
            [duration(own), *(f"{peer / own:.1f}x" for peer in others)] for own, *others in times.T
        )
        yield [table.name, *(cell for group in cells for cell in group)]


def cores(chosen: list[Table]) -> Iterator[list[str]]:
    totals = np.zeros(2)
    for table in chosen:
        (model, X), (training, _), seconds = contender(1.0, table), table.splits[0], []
        for count in (1, 2):
            start = time.perf_counter()
            model.set_params(n_jobs=count).fit(X.iloc[training], table.y[training])
            seconds.append(time.perf_counter() - start)
        totals += seconds
        yield [table.name, *map(duration, seconds), f"{seconds[0] / seconds[1]:.2f}x"]
    yield ["**Total**", *map(duration, totals), f"{totals[0] / totals[1]:.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--effort", type=float, nargs="+", default=[1.0])
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    for part in ("--predict", "--int8", "--cores"):
        parser.add_argument(part, action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    chosen = [t for t in tables(arguments.folder) if t.name in (arguments.only or [t.name])]
    tn.Regressor().fit(*datasets.load_diabetes(return_X_y=True))  # so that no import is timed
    if arguments.cores:
        print_table(["Table", "One core", "Two", "Gain"], cores(chosen))
    elif arguments.predict or arguments.int8:
        peers = ["int8"] if arguments.int8 else ["LightGBM", "CatBoost"]
        ratios = [f"Over {peer}" for peer in peers]
        heading = ["Table", "One row", *ratios, "A row in bulk", *ratios]
        print_table(heading, predictions(chosen, peers))
    else:
        names = [*(f"effort={effort:g}" for effort in arguments.effort), "LightGBM"]
        errors, times = (
            [f"{name} error" for name in names],
            [f"{name} fit" for name in (*names, "CatBoost")],
        )
        print("Errors are multiples of CatBoost's.")
        print_table(["Table", *errors, *times], fits(chosen, arguments.effort))


if __name__ == "__main__":
    main()
