"""Models for a chip: accuracy against measured flash beside emlearn's trees, and what int8 does.

    python benchmarks/chips.py FOLDER [TABLE ...] [--board uno] [--plot PICTURE]

FOLDER has index.tsv (table, task, target, training_rows) and each TABLE.csv.gz. The rows after
the training ones test. Flash is that of a whole program that calls the model once, at -Os.

emlearn gets every help: readings as ranks and categories in the order of their mean target, at no
cost in flash, and its best tree or forest is picked on the test rows. Its trees are "inline",
since an AVR would copy "loadable" ones to RAM. tinynn has int8, real="int" and one seed.
"""

import argparse
import runpy
import tempfile
from functools import partial
from pathlib import Path

from support.timing import print_table, use_cores

use_cores(1)

import emlearn
import numpy as np
import pandas as pd
from sklearn import ensemble

import tinynn as tn

np.seterr(all="ignore")  # importing emlearn makes every underflow an error
boards = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "boards.py"))

SIZES = (2048, 4096, 16384)
FORESTS = [("RandomForest", count) for count in (1, 3, 5, 10, 20)] + [("ExtraTrees", 5)]
PROGRAM = """
#include "model.h"
int main(void)
{{
    volatile int16_t port = 0;
    volatile {result} result;
    {real} x[{inputs}], out[1];
    for (;;) {{
        for (int i = 0; i < {inputs}; i++) x[i] = port;
        {call};
    }}
}}
"""


class Table:
    def __init__(self, folder, name):
        facts = pd.read_csv(folder / "index.tsv", sep="\t", index_col=0).loc[name]
        self.name, self.classes = name, facts.task == "classification"
        self.X = pd.read_csv(folder / f"{name}.csv.gz")
        self.y = self.X.pop(facts.target).to_numpy()
        if self.classes:
            self.y = np.unique(self.y, return_inverse=True)[1]
        self.train, self.test = slice(facts.training_rows), slice(facts.training_rows, None)

    def fit(self, **settings):
        model = (tn.Classifier if self.classes else tn.Regressor)(n_jobs=1, **settings)
        return model.fit(self.X[self.train], self.y[self.train])

    def error(self, predicted):
        """Percent wrong, or the root mean square."""
        y = self.y[self.test]
        return (
            100 * np.mean(predicted != y) if self.classes else np.mean((predicted - y) ** 2) ** 0.5
        )

    def error_of(self, model):
        return self.error(model.predict(self.X[self.test]))

    def ranks(self):
        columns = []
        for _, cells in self.X.items():
            if cells.dtype.kind not in "biuf":
                cells = cells.map(pd.Series(self.y[self.train]).groupby(cells[self.train]).mean())
            columns.append(cells.astype(float).rank(method="dense").fillna(0))
        return np.column_stack(columns)


def flash(board, folder, **parts):
    (folder / "main.c").write_text(PROGRAM.format(**parts))
    return boards["link"](board, "main.c", folder, "-w")["flash"]


def tree(table, ranks, board, folder, kind, count, leaves):
    """Flash and error. One tree sees all the rows and columns."""
    forest = getattr(ensemble, kind + ("Classifier" if table.classes else "Regressor"))
    single = {"bootstrap": False, "max_features": None} if count == 1 else {"max_features": 0.6}
    model = forest(count, max_leaf_nodes=max(leaves // count, 2), random_state=0, **single)
    model.fit(ranks[table.train], table.y[table.train])
    emlearn.convert(model, method="inline").save("model", folder / "model.h", include_proba=False)
    votes = np.array([each.predict(ranks[table.test]) for each in model.estimators_])
    predicted = votes.mean(axis=0)
    if table.classes:
        predicted = np.array([np.bincount(each).argmax() for each in votes.T.astype(int)])
    inputs, result = ranks.shape[1], "int" if table.classes else "float"
    call = f"result = model_predict(x, {inputs})"
    size = flash(board, folder, real="int16_t", inputs=inputs, result=result, call=call)
    return size, table.error(predicted)


def network(table, board, folder, budget):
    model = table.fit(max_bytes=budget, precision="int8")
    tn.export_c(model, folder / "model.h", real="int")
    call = "result = model_classify(x)" if table.classes else "model_predict(x, out); result = *out"
    parts = {"real": "model_real", "inputs": "model_INPUTS", "call": call}
    size = flash(board, folder, result="int" if table.classes else "model_real", **parts)
    return size, table.error_of(model)


def trees_within(table, board, folder):
    """For each size, the lowest error of any tree or forest that fits."""
    ranks, found = table.ranks(), []
    for kind, count in FORESTS:
        build = partial(tree, table, ranks, board, folder, kind, count)
        found += [build(leaves) for leaves in (16, 32, 64)]
        for size in SIZES:
            leaves = size // 20
            for _ in range(4):
                found.append(build(leaves))
                if 0.95 * size <= found[-1][0] <= size:
                    break
                leaves = int(leaves * min(0.98 * size / found[-1][0], 2))
    return [min(error for used, error in found if used <= size) for size in SIZES]


def networks_within(table, board, folder):
    """For each size, the error of the first model that fits. Its error plays no part."""
    for size in SIZES:
        budget = size - 700
        while (found := network(table, board, folder, budget))[0] > size:
            budget -= found[0] - size + 16
        yield found[1]


def integers_beside_floats(table, folder):
    uno, m0 = boards["BOARDS"]["uno"], boards["BOARDS"]["m0"]
    small = boards["measure"](table.fit(max_bytes=2048, precision="int8"), uno, folder, "int")
    shape = {"hidden_layer_sizes": (16, 8), "n_networks": 1}
    floats, integers = table.fit(**shape), table.fit(**shape, precision="int8")
    cells = [f"{small['flash']:,} B", f"{small['ram']} B"]
    cells += [f"{table.error_of(model):.4g}" for model in (floats, integers)]
    for board in (uno, m0):
        slow = boards["measure"](floats, board, folder)
        quick = boards["measure"](integers, board, folder, "int")
        assert slow["wrong"] == quick["wrong"] == small["wrong"] == 0
        each = quick["time"] / integers.n_parameters_
        cells.append(f"{each:.0f} ({slow['time'] / quick['time']:.1f}x fewer)")
    return table.name, *cells


def plot(tables, errors, path):
    import matplotlib.pyplot as plt

    rows = -(-len(tables) // 3)
    figure, grid = plt.subplots(rows, 3, figsize=(9, 2.6 * rows), layout="constrained")
    for axes, table, pair in zip(grid.flat, tables, errors, strict=False):
        for label, values in zip(("tinynn", "best emlearn tree or forest"), pair, strict=True):
            shares = np.array(values) / (100 if table.classes else table.y[table.test].std())
            axes.plot(SIZES, 1 - shares ** (1 if table.classes else 2), "o-", label=label)
        axes.set(title=table.name, ylabel="accuracy" if table.classes else "R²", xscale="log")
        axes.set_xticks(SIZES, [f"{size // 1024} kB" for size in SIZES])
        axes.minorticks_off()
    figure.supxlabel("flash of the whole program", fontsize="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--board", choices=boards["BOARDS"], default="uno")
    parser.add_argument("--plot")
    arguments = parser.parse_args()
    tables, board = (
        [Table(arguments.folder, n) for n in arguments.tables],
        boards["BOARDS"][arguments.board],
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        header = ["Table", "Uno flash at 2,048 B", "Static RAM", "16-8 float error", "int8 error"]
        header += ["Uno cycles a parameter", "Cortex-M0 instructions a parameter"]
        print_table(header, (integers_beside_floats(table, folder) for table in tables))
        errors = [
            (list(networks_within(table, board, folder)), trees_within(table, board, folder))
            for table in tables
        ]
    print_table(
        ["Error: tinynn / emlearn", *(f"{size // 1024} kB" for size in SIZES)],
        (
            [
                table.name,
                *(f"{ours:.4g} / {theirs:.4g}" for ours, theirs in zip(*pair, strict=True)),
            ]
            for table, pair in zip(tables, errors, strict=True)
        ),
    )
    if arguments.plot:
        plot(tables, errors, arguments.plot)


if __name__ == "__main__":
    main()
