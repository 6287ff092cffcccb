"""A small table, and short ways to read text as a file."""

import csv
import io
import warnings

import numpy as np
import pytest

import tinynn as tn

HEADER = ["name", "kind", "day", "price", "count"]
ROWS = [
    ["Berg, Anna", "red", "2024-01-15", "1234.5", "3"],
    ['Bob "B" Cole', "blue", "2024-02-03", "-20.25", "12"],
    ["Cy Dunn", "red", "2024-03-25", "", "7"],
    ["Zoë Ek", "", "2023-12-01", "0.125", "45000"],
    ["Ed Fox", "blue", "", "99", "1"],
]
CLEAN = {
    "name": [row[0] for row in ROWS],
    "kind": ["red", "blue", "red", None, "blue"],
    "day": [f"{row[2]}T00:00:00" if row[2] else None for row in ROWS],
    "price": [1234.5, -20.25, None, 0.125, 99.0],
    "count": [3.0, 12.0, 7.0, 45000.0, 1.0],
}


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def plain(column):
    if column.dtype.kind == "M":
        return [None if text == "NaT" else text for text in column.astype(str).tolist()]
    if column.dtype.kind == "m":
        column = column / np.timedelta64(1, "s")
    return [None if value != value else value for value in column.tolist()]


def read_with_notes(text, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = tn.read_csv(
            io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options
        )
    notes = " ".join(str(warning.message) for warning in caught)
    return {name: plain(column) for name, column in table.items()}, notes


def read(text, **options):
    return read_with_notes(text, **options)[0]


def column(*cells, separator=",", **options):
    rows = [["x", "n"], *([cell, "7"] for cell in cells)]
    return read(written(rows, delimiter=separator), **options)["x"]


def refusal(text, **options):
    with pytest.raises(ValueError) as error:
        read(text, **options)
    return str(error.value)


TEXT = written([HEADER, *ROWS])
