"""The commands as whole processes, beside scripts that do the same with pandas and scikit-learn.

Run it as `python benchmarks/commands.py [--rows N]`. The scripts fit one MLP, with early stopping
on the large table. They fit once for a score and once more to all the rows.
"""

import argparse
import compileall
import tempfile
from pathlib import Path

from reading import ROOT, fastest, peak, pl, python, with_text
from support.timing import duration, print_table

TRAIN = """
import pickle, sys
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
X = pd.read_csv(sys.argv[1])
y = X.pop("label")
numbers = make_pipeline(SimpleImputer(), StandardScaler())
encoder = make_column_transformer(
    (numbers, make_column_selector(dtype_include="number")),
    remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
)
model = make_pipeline(encoder, MLPClassifier(early_stopping=len(X) > 10_000, random_state=0))
X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.2, random_state=0)
print(model.fit(X_fit, y_fit).score(X_held, y_held))
pickle.dump(model.fit(X, y), open(sys.argv[2], "wb"))
"""
LOAD = """
import pickle, sys
model = pickle.load(open(sys.argv[1], "rb"))
"""
INFO = LOAD + "print(model)"
EXPORT = f"""{LOAD}
import emlearn, os
os.chdir(os.path.dirname(sys.argv[2]))  # emlearn leaves files where it runs
emlearn.convert(model[-1], method="loadable").save(file=sys.argv[2])
"""
PREDICT = f"""{LOAD}
import pandas as pd
pd.DataFrame({{"label": model.predict(pd.read_csv(sys.argv[2]))}}).to_csv(sys.argv[3], index=False)
"""


def labelled(rows):
    table = with_text(rows).drop("c7", "c8", "c9")
    above = pl.col("x0").fill_null(15) * pl.col("x1").fill_null(15) > 0
    return table.with_columns(label=pl.when(above).then(pl.lit("yes")).otherwise(pl.lit("no")))


def compare(name, command, script, rounds=2):
    calls = {"ours": lambda: python("-m", "tinynn", *command), "": lambda: python("-c", *script)}
    ours, theirs = fastest(calls, rounds).values()
    return name, duration(ours), duration(theirs), f"{theirs / ours:.1f}x"


def comparisons(folder, rows):
    def table(count):
        labelled(count).write_csv(folder / "table.csv")
        return folder / "table.csv"

    def train(count, rounds):
        name, path = f"train, {count:,} x 18", table(count)
        return compare(name, ["train", path, "-o", model], [TRAIN, path, pickled], rounds)

    model, pickled, out = folder / "m.tnn", folder / "m.pickle", folder / "out.csv"
    yield train(rows // 50, rounds=1)
    yield train(1000, rounds=2)
    yield compare("info", ["info", model], [INFO, pickled])
    header = folder / "m.h"
    yield compare("export, to C", ["export", model, "-o", header], [EXPORT, pickled, header])
    command, script = ["predict", model, table(1), "-o", out], [PREDICT, pickled, table(1), out]
    yield compare("predict, 1 row", command, script)
    table(rows)
    memory = peak("from tinynn.cli.main import main", f"main({list(map(str, command))})")
    yield compare(f"predict, {rows:,} rows (in {memory / 1e6:.0f} MB)", command, script)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    compileall.compile_dir(ROOT / "tinynn", quiet=1)  # as installing does, and has for the peer
    with tempfile.TemporaryDirectory() as folder:
        header = ["Command", "tinynn", "The script", "The script / tinynn"]
        print_table(header, comparisons(Path(folder), rows))


if __name__ == "__main__":
    main()
