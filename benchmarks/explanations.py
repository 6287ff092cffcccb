"""The time of `tn.explain` beside shap's, and its distance from exact Shapley values, on one core.

    python benchmarks/explanations.py [FOLDER ...]

With no FOLDER it times made-up tables: contributions, whole pages and `tinynn evaluate`. With
folders, as for tables.py, it measures the error on each table of up to ten columns instead. The
exact values go through every subset of the columns and every background row.
"""

import contextlib
import io
import math
import sys
import tempfile
import time
import warnings
from pathlib import Path

from support.timing import duration, print_table, use_cores

use_cores(1)

import numpy as np
import pandas as pd

import tinynn as tn
from tinynn.cli.main import main
from tinynn.explanations.view import ModelView

EXPLAINED_ROWS = 1000
SHAP_ROWS = 20
EXACT_ROWS = 24
BACKGROUND_ROWS = 3000


def cpu_time(call, rounds=3):
    times = []
    for _ in range(rounds):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def friedman(rows, columns):
    """Friedman's first function, with a little from each further column, and noise."""
    chance = np.random.default_rng(0)
    X = chance.uniform(size=(rows, columns))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    return X, y + X[:, 3:] @ (10 / np.arange(1, columns - 2)) + chance.normal(size=rows)


def beside_shap(container):
    """Both are at their defaults, and shap has compiled its loops before it is timed."""
    import shap

    X, y = friedman(5000, 20)
    if container == "Data frame":
        X = pd.DataFrame(X).add_prefix("column ")
    model = tn.Regressor().fit(X, y)
    theirs, ours = shap.PermutationExplainer(model.predict, X), tn.explain(model, X)
    theirs(X[:1], silent=True)
    first_row = cpu_time(lambda: tn.explain(model, X).contributions(X[:1]))
    each = cpu_time(lambda: ours.contributions(X[:EXPLAINED_ROWS])) / EXPLAINED_ROWS
    peer = cpu_time(lambda: theirs(X[:SHAP_ROWS], silent=True)) / SHAP_ROWS
    in_all = each + first_row / EXPLAINED_ROWS
    ratios = (f"{peer / seconds:.0f}x" for seconds in (each, in_all))
    return [container, duration(first_row), duration(each), duration(peer), *ratios]


def page(columns, classes):
    X, y = friedman(25_000, columns)
    if classes:
        y = y.argsort().argsort() * classes // len(y)
    model = (tn.Classifier if classes else tn.Regressor)().fit(X[:5000], y[:5000])
    seconds = cpu_time(lambda: tn.explain(model, X[5000:], y[5000:]).html, rounds=2)
    return [columns, classes or "", duration(seconds)]


def evaluate(rows, columns):
    """The whole command but Python's start, with the reading of its file."""
    X, y = friedman(2 * rows, columns)
    frame = pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y)
    model = tn.Regressor().fit(frame[:rows].drop(columns="y"), frame["y"][:rows])
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        tn.save(model, model_path := f"{folder}/model.tnn")
        frame[rows:].to_csv(table_path := f"{folder}/table.csv", index=False)
        seconds = cpu_time(lambda: main(["evaluate", model_path, table_path]), rounds=2)
    return [f"{rows:,}", columns, duration(seconds)]


def exact(view, background, row):
    count = len(row)
    subsets = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
    worth = np.array([view.predict(np.where(own, row, background)).mean(axis=0) for own in subsets])
    values = []
    for column in range(count):
        without = np.flatnonzero(~subsets[:, column])
        shares = [1 / count / math.comb(count - 1, size) for size in subsets[without].sum(axis=1)]
        values.append(shares @ (worth[without + 2**column] - worth[without]))
    return values


def errors(folders):
    """The root mean square error over the exact values' deviation, for each of three seeds."""
    from tables import tables

    for table in (table for folder in folders for table in tables(Path(folder))):
        if table.X.shape[1] > 10:
            continue
        training, test = table.splits[0]
        model = (tn.Classifier if table.classes else tn.Regressor)(split="random")
        view = ModelView(model.fit(table.X.iloc[training], table.y[training]))
        X = table.X.iloc[np.random.default_rng(0).permutation(test)[:BACKGROUND_ROWS]]
        cells = view.cells(X)
        truth = np.array([exact(view, cells, row) for row in cells[:EXACT_ROWS]])
        shares = []
        for seed in range(3):
            parts = tn.explain(model, X, random_state=seed).contributions(X[:EXACT_ROWS])
            values = np.stack(list(parts.values()), axis=1).reshape(truth.shape)
            shares.append(f"{np.sqrt(np.mean((values - truth) ** 2)) / truth.std():.1%}")
        yield [table.name, len(view.columns), view.outputs, ", ".join(shares)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:]:
        print_table(["Table", "Columns", "Outputs", "Error"], errors(sys.argv[1:]))
        sys.exit()
    headings = [
        "20 columns",
        "First row",
        "Each row",
        "shap",
        "Quicker",
        "With the first, of 1,000",
    ]
    print_table(headings, map(beside_shap, ["Array", "Data frame"]))
    shapes = [(20, 0), (20, 2), (20, 30), (100, 0), (500, 0)]
    print_table(["Columns", "Classes", "Page of 20,000 rows"], (page(*shape) for shape in shapes))
    print_table(["Rows", "Columns", "evaluate"], [evaluate(2000, 900)])
