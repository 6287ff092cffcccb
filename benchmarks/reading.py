"""tn.read_csv against pandas.read_csv in time and memory, and the commands as whole processes.

Run it as `python benchmarks/reading.py [--rows N] [--only reading|commands]`.
"""

import argparse
import compileall
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

from timing import best_times, duration, print_table, use_cores

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))
use_cores(2)

import numpy as np
import pandas as pd
import polars as pl

import tinynn as tn

# Each prints the most memory that its process held, in bytes, less what the imports took.
PEAK = """
import re, sys
{setup}
def status(field):
    return 1024 * int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
before = status("VmRSS")
{work}
print(status("VmHWM") - before)
"""


def numbers(rows, columns, decimals=None):
    values = np.random.default_rng(0).normal(size=(rows, columns)) * 10
    values = values if decimals is None else values.round(decimals)
    return pl.DataFrame({f"x{i}": values[:, i] for i in range(columns)})


def with_text(rows):
    """Ten columns of numbers with blanks, and ten of categories."""
    random = np.random.default_rng(1)
    table = numbers(rows, 10, 3).select(pl.when(pl.all() < 15).then(pl.all()))
    for i, count in enumerate((2, 2, 3, 5, 8, 12, 30, 50, 200, 5000)):
        words = pl.Series(f"c{i}", [f"kind {word}" for word in range(count)])
        table = table.with_columns(words.gather(random.integers(count, size=rows)))
    return table


def with_ids_and_dates(rows):
    random = np.random.default_rng(2)
    moments = np.datetime64("2020-01-01", "ms") + random.integers(10**8, size=rows) * 1000
    return numbers(rows, 6, 2).with_columns(
        id=pl.Series(random.permutation(rows)).cast(str).str.pad_start(8, "0") + ", Jr",
        when=pl.Series(moments).dt.strftime("%Y-%m-%d %H:%M:%S"),
    )


def tables(rows):
    """A name, a maker, how it is written, and what pandas has to be told."""
    european = {"separator": ";", "decimal_comma": True}
    yield f"{rows:,} x 20 numbers, 4 decimals", lambda: numbers(rows, 20, 4), {}, {}
    yield f"{rows:,} x 20 numbers, 17 digits", lambda: numbers(rows, 20), {}, {}
    yield f"{rows:,} x 20, half of them text", lambda: with_text(rows), {}, {}
    dates = {"parse_dates": ["when"]}
    yield f"{rows:,} x 8, unique text and times", lambda: with_ids_and_dates(rows), {}, dates
    told = {"sep": ";", "decimal": ","}
    yield f"{rows // 5:,} x 20, decimal commas", lambda: numbers(rows // 5, 20, 4), european, told
    yield f"{rows:,} x 1", lambda: numbers(rows, 1, 4), {}, {}
    yield "1,000 x 2,000", lambda: numbers(1000, 2000, 4), {}, {}
    yield "1,000 x 20, half of them text", lambda: with_text(1000), {}, {}
    yield "1 x 2,000", lambda: numbers(1, 2000, 4), {}, {}
    yield "1 x 20", lambda: numbers(1, 20, 4), {}, {}


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


def peak(setup, work):
    if sys.platform != "linux":
        return float("nan")
    return int(python("-c", PEAK.format(setup=setup, work=work)).split()[-1])


def fastest(calls, rounds):
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def size_of(table):
    """The bytes of the arrays and of their distinct strings."""
    texts = (set(column.tolist()) for column in table.values() if column.dtype == object)
    strings = sum(sum(map(sys.getsizeof, distinct)) for distinct in texts)
    return strings + sum(column.nbytes for column in table.values())


def compare_reading(path, name, make, written, told):
    make().write_csv(path, **written)
    calls = {
        "tinynn": lambda: tn.read_csv(path),
        "pandas": lambda: pd.read_csv(path, **told),
        "polars": lambda: pl.read_csv(path, try_parse_dates="parse_dates" in told, **written),
    }
    large = path.stat().st_size > 2e7
    times = fastest(calls, 2) if large else best_times(calls, rounds=3)
    memory = ["", "", ""]
    if large:
        size = size_of(tn.read_csv(path))
        ours = peak("from tinynn import read_csv", f"read_csv({str(path)!r})")
        theirs = peak("from pandas import read_csv", f"read_csv({str(path)!r}, **{told})")
        memory = [f"{size / 1e6:.0f} MB", f"{ours / size:.2f}x", f"{theirs / size:.2f}x"]
    speedups = (f"{times[peer] / times['tinynn']:.1f}x" for peer in ("pandas", "polars"))
    return name, *map(duration, times.values()), *speedups, *memory


def compare_commands(folder, rows):
    def labelled(count):
        table = with_text(count).drop("c7", "c8", "c9")
        above = pl.col("x0").fill_null(15) * pl.col("x1").fill_null(15) > 0
        return table.with_columns(label=pl.when(above).then(pl.lit("yes")).otherwise(pl.lit("no")))

    def row(name, *arguments, rounds=3):
        seconds = fastest({"": lambda: python(*arguments)}, rounds)[""]
        return name, duration(seconds), f"{seconds / importing:.2f}x"

    compileall.compile_dir(ROOT / "tinynn", quiet=1)  # as installing does, and has for the peer
    small, one, large, model = (folder / name for name in ("s.csv", "o.csv", "l.csv", "m.tnn"))
    for path, count in ((small, 1000), (one, 1), (large, rows)):
        labelled(count).write_csv(path)
    importing = fastest({"": lambda: python("-c", "import sklearn.neural_network")}, 3)[""]
    yield "import sklearn.neural_network", duration(importing), "1.00x"
    yield row("import sklearn", "-c", "import sklearn")
    yield row("tinynn train, 1,000 x 18", "-m", "tinynn", "train", small, "-o", model)
    yield row("tinynn info", "-m", "tinynn", "info", model)
    yield row("tinynn export, to C", "-m", "tinynn", "export", model, "-o", folder / "m.h")
    yield row("tinynn predict, 1 row", "-m", "tinynn", "predict", model, one)
    predict = ["predict", str(model), str(large), "-o", str(folder / "out.csv")]
    name, *figures = row(f"tinynn predict, {rows:,} rows", "-m", "tinynn", *predict, rounds=1)
    memory = peak("from tinynn.cli.main import main", f"main({predict})")
    yield f"{name} (in {memory / 1e6:.0f} MB)", *figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["reading", "commands"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.only != "commands":
            header = ["Table", "tinynn", "pandas", "polars", "pandas / tinynn", "polars / tinynn"]
            header += ["Result", "tinynn's peak / result", "pandas's peak / result"]
            rows = (compare_reading(folder / "table.csv", *t) for t in tables(arguments.rows))
            print_table(header, rows)
        if arguments.only != "reading":
            header = ["Whole process", "Time", "Against importing scikit-learn's MLP"]
            print_table(header, compare_commands(folder, arguments.rows))


if __name__ == "__main__":
    main()
