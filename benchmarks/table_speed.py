"""The speed of Classifier and Regressor beside scikit-learn's MLP, on one core.

python benchmarks/table_speed.py [predict] [fit] [scaling]
"""

import sys
import time
import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

from timing import best_times, duration, print_table, use_cores

use_cores(1)

import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from table_peers import mlp

import tinynn as tn


def numbers(rows: int, columns: int, classes: int = 0) -> tuple[Any, Any]:
    """A target with a trend, a product and a step, or its quantiles as classes."""
    generator = np.random.default_rng(0)
    X = generator.normal(size=(rows, columns))
    y = X[:, 0] + X[:, 1 % columns] * X[:, 2 % columns] + 2 * (X[:, -1] > 0.5)
    y += 0.3 * generator.normal(size=rows)
    return X, y.argsort().argsort() * classes // rows if classes else y


def frame(rows: int, towns: int = 40) -> tuple[pd.DataFrame, Any]:
    X, y = numbers(rows, 8)
    table = pd.DataFrame(X).add_prefix("x")
    for name, count in (("colour", 5), ("town", towns)):
        codes = np.random.default_rng(count).integers(count, size=rows)
        table[name] = np.array([f"{name} {code}" for code in range(count)], object)[codes]
        y = y + codes % 3
    return table, y


def sparse_mlp(epochs: int = 200) -> Any:
    """With many categories, the MLP is quickest on a sparse matrix."""
    one_hot = OneHotEncoder(handle_unknown="ignore"), ["colour", "town"]
    encoder = make_column_transformer(one_hot, remainder=StandardScaler())
    return make_pipeline(encoder, MLPRegressor(max_iter=epochs, random_state=0))


def compared(name: str, ours: float, theirs: float) -> list[str]:
    return [name, duration(ours), duration(theirs), f"{theirs / ours:.1f}x"]


def predictions() -> Iterator[list[str]]:
    def race(name: str, models: Any, X: Any) -> list[str]:
        calls = {str(side): partial(model.predict, X) for side, model in enumerate(models)}
        return compared(name, *best_times(calls, rounds=2 if len(X) > 1e5 else 9).values())

    def fitted(columns: int, classes: int = 0) -> list[Any]:
        pair = (tn.Classifier, MLPClassifier) if classes else (tn.Regressor, MLPRegressor)
        X, y = numbers(1000, columns, classes)
        return [pair[0]().fit(X, y), pair[1](max_iter=20).fit(X, y)]

    for columns, classes in ((10, 0), (10, 2), (10, 3), (30, 2), (1, 0), (2000, 0), (10, 100)):
        models = fitted(columns, classes)
        shape = f"{columns:,} columns" + f", {classes} classes" * bool(classes)
        yield race(f"1 row, {shape}", models, numbers(1, columns)[0])
        yield race(f"10,000 rows, {shape}", models, numbers(10_000, columns)[0])
    models, X = fitted(10), numbers(1_000_000, 10)[0]
    yield race("1 row, list", models, X[:1].tolist())
    yield race("10,000 rows, lists", models, X[:10_000].tolist())
    yield race("10,000 rows, Fortran order", models, np.asfortranarray(X[:10_000]))
    yield race("1,000,000 rows, 10 columns", models, X)
    small = tn.Regressor((32, 32), n_networks=1).fit(*numbers(1000, 10))
    yield race("1,000,000 rows, n_networks=1, 32-32", [small, models[1]], X)
    wide = numbers(300, 500)
    models = [model.fit(*wide) for model in (tn.Regressor(), MLPRegressor(max_iter=20))]
    yield race("10,000 rows, 500 columns, fitted on 300 rows", models, numbers(10_000, 500)[0])
    table, y = frame(30_000, towns=800)
    models = [model.fit(table[:4000], y[:4000]) for model in (tn.Regressor(), sparse_mlp(20))]
    yield race("30,000 rows, 800 categories", models, table)
    table, y = frame(100_000)
    peer = mlp(table, classify=False, max_iter=20)
    models = [model.fit(table[:1000], y[:1000]) for model in (tn.Regressor(), peer)]
    for rows in (1, 100_000):
        yield race(f"{rows:,} row(s), pandas with text", models, table[:rows])
        yield race(f"{rows:,} row(s), polars with text", models, pl.from_pandas(table[:rows]))


def fit_time(model: Any, X: Any, y: Any) -> float:
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start


def fits() -> Iterator[list[str]]:
    shapes = ((10, 5, 2), (2000, 1, 0), (2000, 10, 2), (1000, 2000, 0), (50, 2000, 0))
    for rows, columns, classes in (*shapes, (2000, 10, 100)):
        X, y = numbers(rows, columns, classes)
        pair = (tn.Classifier, MLPClassifier) if classes else (tn.Regressor, MLPRegressor)
        name = f"{rows:,} rows, {columns:,} columns" + f", {classes} classes" * bool(classes)
        yield compared(name, fit_time(pair[0](), X, y), fit_time(pair[1](random_state=0), X, y))
    table, y = frame(5000)
    for name, X in (("pandas", table), ("polars", pl.from_pandas(table))):
        times = (fit_time(model, X, y) for model in (tn.Regressor(), mlp(table, classify=False)))
        yield compared(f"5,000 rows, {name} with text", *times)
    table, y = frame(4000, towns=800)
    times = (fit_time(model, table, y) for model in (tn.Regressor(), sparse_mlp()))
    yield compared("4,000 rows, 800 categories", *times)


def scaling() -> Iterator[list[str]]:
    for rows in (1_000, 10_000, 100_000, 1_000_000):
        X, y = numbers(rows, 10)
        model = tn.Regressor()
        tracemalloc.start()
        elapsed = fit_time(model, X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        score = f"{model.validation_score_:.3f}"
        yield [
            f"{rows:,}",
            duration(elapsed),
            duration(elapsed / rows),
            f"{peak / 1e6:.0f} MB",
            score,
        ]


PARTS = {
    "predict": (["predict", "tinynn", "MLP", "Speed-up"], predictions),
    "fit": (["fit", "tinynn", "MLP", "Speed-up"], fits),
    "scaling": (["Rows of 10 columns", "fit", "Per row", "Peak of arrays", "R²"], scaling),
}

warnings.simplefilter("ignore")
for part in sys.argv[1:] or PARTS:
    header, lines = PARTS[part]
    print_table(header, lines())
