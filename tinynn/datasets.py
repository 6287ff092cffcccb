"""Small data sets to learn on. Each function returns a fresh pair (X, y).

X is float32 with shape (rows, inputs). y has shape (rows,): integers where it holds classes,
float32 where it holds amounts.
"""

import math
from collections.abc import Callable

import numpy as np

from .arrays import Array, Singles
from .checks import positive, whole_number

DataPair = tuple[Singles, Array]
# From points' classes and how far along they lie, from 0 to 1, to their two coordinates.
_Curve = Callable[[Array, Array], tuple[Array, Array]]

_TRUTH_TABLES = {
    "and": (0, 0, 0, 1),
    "or": (0, 1, 1, 1),
    "nand": (1, 1, 1, 0),
    "nor": (1, 0, 0, 0),
    "xor": (0, 1, 1, 0),
    "xnor": (1, 0, 0, 1),
    "not": (1, 0),
}
GATES = tuple(_TRUTH_TABLES)


def gate(name: str) -> DataPair:
    """A truth table: the rows (0, 0), (0, 1), (1, 0), (1, 1), or 0 and 1 for "not"."""
    key = str(name).strip().lower()
    if key not in GATES:
        raise ValueError(f"There is no gate {name!r}. Choose from {', '.join(GATES)}.")
    rows = [[0], [1]] if key == "not" else [[0, 0], [0, 1], [1, 0], [1, 1]]
    return np.array(rows, np.float32), np.array(_TRUTH_TABLES[key])


def doubling() -> DataPair:
    """y = 2x for x = 0, 1, 2, 3, 4."""
    x = np.arange(5, dtype=np.float32)
    return x.reshape(-1, 1), 2 * x


def identity() -> DataPair:
    """y = x, for x from 0 in steps of 0.001 while it is below 1.

    The steps are added up in float32, whose rounding lets a 1,001st row in: 0.99999.
    """
    x = np.zeros(1001, np.float32)
    np.cumsum(np.full(1000, 0.001, np.float32), out=x[1:])
    return x.reshape(-1, 1), x.copy()


def watering() -> DataPair:
    """Five made-up days: temperature (Celsius) and humidity (%), and 1 where we would water."""
    days = [[33, 45], [31, 64], [24, 40], [26, 60], [19, 65]]
    return np.array(days, np.float32), np.array([1, 1, 1, 0, 0])


def houses() -> DataPair:
    """24 made-up houses: the area in square metres, and a price that is about 3,000 for each."""
    generator = np.random.RandomState(2)  # its stream is the same in every NumPy release
    areas = generator.uniform(40, 200, 24).round()
    prices = 3000 * areas + 20_000 + generator.normal(0, 40_000, 24)
    return areas.astype(np.float32).reshape(-1, 1), prices.round(-3).astype(np.float32)


def moons(rows: int = 200, noise: float = 0.1, seed: int = 0) -> DataPair:
    """Two half circles, each reaching into the other's hollow."""

    def curve(y: Array, along: Array) -> tuple[Array, Array]:
        side, angle = 1 - 2 * y, math.pi * along
        return side * (np.cos(angle) - 0.5), side * (np.sin(angle) - 0.25)

    return _scatter(curve, rows, 2, noise, seed)


def circles(rows: int = 200, noise: float = 0.08, seed: int = 0) -> DataPair:
    """A ring of radius 0.5 (class 1) inside one of radius 1 (class 0)."""

    def curve(y: Array, along: Array) -> tuple[Array, Array]:
        return _polar(1 - y / 2, along)

    return _scatter(curve, rows, 2, noise, seed)


def spirals(rows: int = 300, noise: float = 0.03, seed: int = 0, classes: int = 2) -> DataPair:
    """One arm for each class, winding one and a quarter turns out to radius 1."""

    def curve(y: Array, along: Array) -> tuple[Array, Array]:
        return _polar(0.15 + 0.85 * along, 1.25 * along + y / classes)

    return _scatter(curve, rows, classes, noise, seed)


def _polar(radius: Array, turns: Array) -> tuple[Array, Array]:
    angle = 2 * math.pi * turns
    return radius * np.cos(angle), radius * np.sin(angle)


def _scatter(curve: _Curve, rows: int, classes: int, noise: float, seed: int) -> DataPair:
    """Blurred points along each class's curve, shuffled so that any slice is a fair sample."""
    classes = whole_number("classes", classes, 2)
    rows = whole_number("rows", rows, classes)
    noise = positive("noise", noise, zero=True)
    generator = np.random.RandomState(seed)  # its stream is the same in every NumPy release
    order = generator.permutation(rows)
    place, y = np.divmod(np.arange(rows), classes)  # the classes take turns at the rows
    points = np.column_stack(curve(y, (place + 0.5) / np.bincount(y)[y]))
    X = (points + generator.normal(0, noise, points.shape)).astype(np.float32)
    return X[order], y[order]
