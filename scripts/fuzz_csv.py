"""Fuzzes tn.read_csv: `python scripts/fuzz_csv.py [--seconds N] [--seed N]`.

Random tables are saved in random ways, and must read back exactly or be refused. Then their bytes
are damaged, and must give a table or a ValueError, the same whatever the size of the blocks and
whether NumPy or the csv module parts the cells.
"""

import argparse
import csv
import datetime
import io
import random
import sys
import time
import traceback
import warnings
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).resolve().parents[1]
WORDS = ["red", "Dark blue", "a, b", 'say "hi"', "Zoë", "x;y", "北", "M", "F", "yes", "no", "A-1"]
NAMES = ["age", "Body Mass (g)", "x", "y", "kind", "price, net", "when", "n_2", "größe", "label"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%b %d, %Y", "%Y-%m-%d %H:%M"]
SCRAPS = [
    *(bytes([byte]) for byte in b'",;\t \n\r\0.-e9|#$(%:/\x1f\x1c\xff'),
    b'""',
    b"\n\n",
    b"  ",
]
SCRAPS += [
    text.encode() for text in ("NA", "\xa0", "\ufeff", "\u2028", "\uff11", "\u0301", "\u0130")
]
SCRAPS += [b"1e999", b"9" * 30, b"0" * 1200, b"1,234", b"sep=;\n", b"Total", b"2024-01-31T25:00Z"]


def random_column(chance, rows, comma, form, words):
    """The values of a column, and its cells."""
    kind = chance.choice(["whole", "fraction", "fraction", "word", "date"])
    if kind == "word":
        values = cells = chance.choices(chance.sample(words, chance.randint(1, 4)), k=rows)
    elif kind == "date":
        start = datetime.datetime(2020, 1, 1)
        values = [start + datetime.timedelta(chance.randrange(900)) for _ in range(rows)]
        cells = [value.strftime(form) for value in values]
    else:
        size, digits = 10 ** chance.randint(0, 9), chance.choice([1, 2, 3, 4, 8, 17])
        values = [round(chance.gauss(0, size), digits * (kind != "whole")) for _ in range(rows)]
        cells = [str(int(value)) if kind == "whole" else repr(value) for value in values]
        cells = [cell.replace(".", ",") if comma else cell for cell in cells]
    share = chance.choice([0, 0, 0, 0.1, 0.5]) if rows > 10 else 0
    blank = [chance.random() < share for _ in range(rows)]
    return [
        [None if b else item for b, item in zip(blank, side, strict=True)]
        for side in (values, cells)
    ]


def random_file(chance):
    """A table as lists by name, and one way to save it."""
    rows, width = chance.choice([1, 2, 5, 20, 70, 200]), chance.choice([2, 2, 3, 4, 6, 10])
    separator = chance.choice([",", ",", ";", "\t", " ", "aligned"])
    comma = separator in ";\t" and chance.random() < 0.5
    form = chance.choice(DATES)
    # A bare semicolon in every row of a file with single spaces would make it ambiguous.
    words = [word for word in WORDS if ";" not in word or separator != " "]
    columns = [random_column(chance, rows, comma, form, words) for _ in range(width)]
    values, cells = zip(*columns, strict=True)
    blank = chance.choice(["NA", "?", "#N/A"] + [""] * 3 * (separator != " "))
    kept = [row for row in range(rows) if blank or any(column[row] for column in cells)]
    lines = [[blank if column[row] is None else column[row] for column in cells] for row in kept]
    names = [str(place + 1) for place in range(width)]
    # Among words, nothing need tell a header from a row.
    wordy = any(isinstance(value, str) for column in values for value in column)
    if chance.random() < 0.7 or (wordy and rows < 20):
        names = chance.sample(NAMES, width)
        lines.insert(0, names)
    if separator == "aligned":
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pad = chance.choice([str.ljust, str.rjust])
        text = "".join("  ".join(map(pad, line, widths)) + "\n" for line in lines)
    else:
        out, trailing = io.StringIO(), [""] * chance.choice([0, 0, 0, 2]) * (separator != " ")
        quoting = chance.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL])
        writer = csv.writer(out, delimiter=separator, quoting=quoting, lineterminator="\n")
        writer.writerows(line + trailing for line in lines)
        text = out.getvalue()
    if rows >= 5:
        text = (
            chance.choice(["", "", "", "Results\n", "Sales in each of our shops this year\n\n"])
            + text
        )
    text = text.replace("\n", chance.choice(["\n", "\r\n", "\r"]))
    table = {
        name: [column[row] for row in kept] for name, column in zip(names, values, strict=True)
    }
    return table, text.encode()


def damaged(chance, data):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5, 30])):
        at = chance.randint(0, chance.choice([len(data), min(len(data), 60)]))
        copied = data[chance.randint(0, at) : at][:200]
        data[at : at + chance.choice([0, 0, 1, 3, 40])] = chance.choice([*SCRAPS, b"", copied])
    return bytes(data[: chance.randint(0, len(data))] if chance.random() < 0.1 else data)


def outcome(data, block_bytes=2**18, by_row=False):
    """The table as lists, or None if it was refused in a message of our own."""
    import tinynn as tn
    from tinynn.tables.files import scanning, source

    source.BLOCK_BYTES = block_bytes
    try:
        with (
            patch.object(scanning.Scanner, "_load", return_value=None) if by_row else nullcontext()
        ):
            table = tn.read_csv(io.BytesIO(data))
    except ValueError as error:
        if not str(error).startswith("the file"):
            raise
        return None
    return {name: [None if v != v else v for v in array.tolist()] for name, array in table.items()}


def difference(table, expected):
    if list(table) != list(expected):
        return f"the columns are {list(table)}, not {list(expected)}"
    name = next(name for name in table if table[name] != expected[name])
    return f"column {name!r} is {table[name][:4]}..., not {expected[name][:4]}..."


def fuzz(seconds, seed):
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("error", RuntimeWarning)
    tally, deadline = Counter(), time.monotonic() + seconds
    while time.monotonic() < deadline and tally["failures"] < 20:
        chance = random.Random(seed)
        expected, data = random_file(chance)
        try:
            table = outcome(data)
            tally["refused" if table is None else "read exactly"] += table in (None, expected)
            assert table in (None, expected), difference(table, expected)
            clean = data
            for _ in range(4):
                data = damaged(chance, clean)
                table = outcome(data)
                assert table == outcome(data, 50), "small blocks change the result"
                assert table == outcome(data, by_row=True), "the two tokenisers differ"
                tally["damaged"] += 1
        except Exception:
            tally["failures"] += 1
            print(f"\nseed {seed}: {data[:200]!r}\n{traceback.format_exc(-2)}")
        seed += 1
    print(dict(tally))
    return tally["failures"] > 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sys.path.insert(0, str(ROOT))
    sys.exit(fuzz(arguments.seconds, arguments.seed))
