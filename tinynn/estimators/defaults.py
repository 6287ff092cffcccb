"""The defaults of solver="adam", as functions of the table's size. They come from experiment."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..tables.ramps import Shape, robust_shapes
from .options import Options
from .splits.split import FEWEST_ROWS_TO_HOLD_OUT

NETWORKS = 5
BETAS = (0.9, 0.95)
_AMPLE_ROWS = 4000  # from here a student may grow larger
_FEWEST_ROWS_FOR_PIECES = 100
_FEWEST_ROWS_TO_PRUNE = 500  # fewer cannot show that a cut is harmless
_MOST_ROWS_FOR_TWO_STYLES = 20_000
_STUDENT_STEPS = (0.7, 1.2, 2.0)  # in each round, as multiples of a member's


@dataclass(frozen=True)
class Style:
    """How one kind of network is built and trained."""

    pieces: bool  # it sees the pieces of each column's range, and not only the smooth features
    hidden: tuple[int, ...]
    activation: str
    steps: int
    batch_size: int
    rate: float
    weight_decay: float
    sparsity: float  # each update pulls first-layer weights this much times the rate toward 0


def shapes(options: Options, values: NDArray[np.float64], rows: int, columns: int) -> list[Shape]:
    """Some columns' features. One network alone is meant to be small, and gets no pieces."""
    if options.networks == 1:
        return robust_shapes(values, 0, 0)
    features = min(300, 90_000_000 // rows) if rows >= _FEWEST_ROWS_FOR_PIECES else 0
    room = max(features // columns, 1)
    pieces = min(8 if rows < 2000 else 12, room)
    return robust_shapes(values, pieces if pieces > 2 else 0, room)


def prunes(options: Options, rows: int) -> bool:
    """Layers of a size that the user chose keep it."""
    return options.hidden is None and rows >= _FEWEST_ROWS_TO_PRUNE


def _layers(first: int, second: int, outputs: int) -> tuple[int, int]:
    """Many outputs need a wider second layer to pass through."""
    return first, max(second, min(3 * outputs, first))


def rounds(options: Options, member: Style, rows: int, outputs: int) -> list[Style]:
    """How a student grows. There is none if the user chose the networks."""
    if options.networks or options.hidden is not None:
        return []
    ample = rows >= _AMPLE_ROWS
    layers = ((32, 16), (48, 24), (96, 32)) if ample else ((32, 16), (48, 16), (48, 24))
    return [
        replace(
            member,
            hidden=_layers(first, second, outputs),
            steps=math.ceil(share * member.steps),
            rate=member.rate * (0.8 if ample else 0.5),
            weight_decay=member.weight_decay * (0.4 if ample else 1),
        )
        for (first, second), share in zip(layers, _STUDENT_STEPS, strict=True)
    ]


def styles(options: Options, rows: int, smooth: int, features: int, outputs: int) -> list[Style]:
    """The kinds of member to try.

    Smooth members suit noisy tables with gentle trends. Members that see pieces can draw the
    steps and spikes that trees find. Which a table needs is only known from held-out rows.
    """
    batch_size = options.batch_size or (64 if rows < 3000 else 128 if rows < 50_000 else 256)
    samples = 50_000 * (max(rows, 250) / 1000) ** 0.6  # rows that a network is shown, in all
    if smooth > max(rows / 10, 300):  # so wide that more would only overfit
        samples *= math.sqrt(max(rows / 10, 300) / smooth)
    width = 32 if rows < max(1000, 2 * smooth) else 48 if rows < 3000 else 64
    second = 24 if rows < 3000 else 32 if rows <= _MOST_ROWS_FOR_TWO_STYLES else 64
    # The more inputs, the more of them are useless.
    sparsity = min(0.05 * math.sqrt(max(smooth / 20, 1)), 0.3)
    plain = Style(
        pieces=False,
        hidden=_layers(width, second, outputs) if options.hidden is None else options.hidden,
        activation=options.activation or "relu",
        steps=options.steps or max(round(samples / batch_size), 100),
        batch_size=batch_size,
        rate=options.rate or 0.015,
        weight_decay=0.05 if options.weight_decay is None else options.weight_decay,
        sparsity=sparsity,
    )
    if rows < FEWEST_ROWS_TO_HOLD_OUT:
        return [replace(plain, sparsity=0.0)]
    if rows > _MOST_ROWS_FOR_TWO_STYLES:
        return [replace(plain, pieces=True, sparsity=0.02)]
    if smooth == features:
        return [plain]
    return [plain, replace(plain, pieces=True, sparsity=max(sparsity, 0.15))]
