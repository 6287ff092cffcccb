"""tn.read_csv against pandas and polars, in time and memory.

Run it as `python benchmarks/reading.py [--rows N]`. The peers are told the separator, the decimal
mark, the encoding, the blanks and which columns are dates; tinynn is told only the encoding. pandas
is timed with its default engine and with pyarrow's, which uses both cores.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

from support.timing import best_times, duration, print_table, use_cores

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


def with_days(rows):
    random = np.random.default_rng(3)
    days = np.datetime64("2015-01-01") + random.integers(3000, size=rows)
    counts = {f"n{i}": random.integers(10 ** (i + 1), size=rows) for i in range(6)}
    towns = pl.Series(["Köln", "São Paulo", "Łódź", "Zürich", "Oslo"])
    return pl.DataFrame({"when": days, "town": towns.gather(days.astype(int) % 5), **counts})


# How polars writes a table, and then what pandas and polars are told.
PLAIN = {}, {}, {}
DATES = {}, {"parse_dates": ["when"]}, {"try_parse_dates": True}
COMMAS = {"separator": ";", "decimal_comma": True}
EUROPEAN = COMMAS, {"sep": ";", "decimal": ","}, COMMAS
QUOTES = {"quote_style": "non_numeric", "line_terminator": "\r\n", "null_value": "NA"}
QUOTED = QUOTES, {}, {"null_values": "NA"}
UTF16 = {"encoding": "utf-16"}
TABS = {"separator": "\t"} | UTF16
UNICODE = TABS, DATES[1] | {"sep": "\t"} | UTF16, DATES[2] | TABS


def tables(rows):
    """A name, a maker and a style."""
    yield f"{rows:,} x 20 numbers, 4 decimals", lambda: numbers(rows, 20, 4), PLAIN
    yield f"{rows:,} x 20 numbers, 17 digits", lambda: numbers(rows, 20), PLAIN
    yield f"{rows:,} x 20, half of them text", lambda: with_text(rows), PLAIN
    yield f"{rows:,} x 8, unique text and times", lambda: with_ids_and_dates(rows), DATES
    yield f"{rows:,} x 1", lambda: numbers(rows, 1, 4), PLAIN
    some = rows // 5
    yield f"{some:,} x 20, decimal commas", lambda: numbers(some, 20, 4), EUROPEAN
    yield f"{some:,} x 20, quoted text, NA and CRLF", lambda: with_text(some), QUOTED
    yield f"{some:,} x 8, days, towns and whole numbers", lambda: with_days(some), DATES
    yield f"{some:,} x 8, the same in UTF-16 with tabs", lambda: with_days(some), UNICODE
    yield "1,000 x 2,000", lambda: numbers(1000, 2000, 4), PLAIN
    yield "10,000 x 20 numbers", lambda: numbers(10_000, 20, 4), PLAIN
    for few in (10_000, 1000, 50):
        yield f"{few:,} x 20, half of them text", lambda few=few: with_text(few), PLAIN
    yield "1,000 x 20, quoted text, NA and CRLF", lambda: with_text(1000), QUOTED
    yield "1,000 x 8, unique text and times", lambda: with_ids_and_dates(1000), DATES
    yield "1 x 2,000", lambda: numbers(1, 2000, 4), PLAIN
    yield "1 x 20", lambda: numbers(1, 20, 4), PLAIN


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


def save(table, path, encoding="utf-8", **style):
    table.write_csv(path, **style)
    if encoding != "utf-8":
        path.write_bytes(path.read_bytes().decode().encode(encoding))


def compare(path, name, make, style):
    """A row of times, and one of memory if the file is large."""
    written, for_pandas, for_polars = style
    save(make(), path, **written)
    large = path.stat().st_size > 4e7
    clock = (lambda calls: fastest(calls, 2)) if large else best_times
    calls = {
        "tinynn": lambda: tn.read_csv(path, encoding=written.get("encoding", "utf-8")),
        "pandas": lambda: pd.read_csv(path, **for_pandas),
        "pyarrow": lambda: pd.read_csv(path, engine="pyarrow", **for_pandas),
        "polars": lambda: pl.read_csv(path, **for_polars),
    }
    ours, *theirs = clock(calls).values()
    row = name, duration(ours), *(f"{ours / seconds:.1f}x" for seconds in theirs)
    if not large:
        return row, None
    size = size_of(tn.read_csv(path))
    peaks = (
        peak("from tinynn import read_csv", f"read_csv({str(path)!r})"),
        peak("from pandas import read_csv", f"read_csv({str(path)!r}, **{for_pandas})"),
    )
    return row, (name, f"{size / 1e6:.0f} MB", *(f"{most / size:.2f}x" for most in peaks))


def growth(path, name, make, size):
    seconds = []
    for each in (size // 10, size):
        save(make(each), path)
        seconds.append(fastest({"": lambda: tn.read_csv(path)}, 3)[""])
    return name.format(size), f"{seconds[1] / seconds[0]:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        times, memory = zip(*(compare(path, *table) for table in tables(rows)), strict=True)
        peers = ["pandas", "pandas with pyarrow", "polars"]
        print_table(["Table", "tinynn", *(f"tinynn / {peer}" for peer in peers)], times)
        peaks = ["tinynn's peak / result", "pandas's peak / result"]
        print_table(["Table", "Result", *peaks], filter(None, memory))
        growing = (
            ("{:,} rows, half of them text", with_text, rows),
            ("{:,} rows, unique text and times", with_ids_and_dates, rows),
            ("100 rows of {:,} columns", lambda columns: numbers(100, columns, 4), 20_000),
        )
        print_table(["Table", "Time / that of a tenth"], (growth(path, *g) for g in growing))


if __name__ == "__main__":
    main()
