"""Arguments as plain lists of floats, checked once so that the arithmetic need not be."""

from collections.abc import Collection
from typing import Any

Vector = list[float]
Matrix = list[Vector]


def is_table(x: Any, inputs: int) -> bool:
    """Whether x holds many rows and not one. For a model of one input, a flat list is a column."""
    if not hasattr(x, "__len__") or len(x) == 0:
        return False
    return hasattr(x[0], "__len__") or inputs == 1 < len(x)


def as_row(values: Any, width: int, name: str = "a row") -> Vector:
    row = [float(value) for value in values] if hasattr(values, "__len__") else [float(values)]
    if len(row) != width:
        raise ValueError(f"{name} has {len(row)} values, but {width} are needed.")
    return row


def as_examples(X: Any, y: Any, inputs: int, outputs: int) -> tuple[Matrix, Matrix]:
    if len(X) != len(y) or len(X) == 0:
        raise ValueError(f"X has {len(X)} rows and y has {len(y)}: both need the same, at least 1.")
    rows = [as_row(row, inputs, "a row of X") for row in X]
    return rows, [as_row(row, outputs, "a row of y") for row in y]


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value
