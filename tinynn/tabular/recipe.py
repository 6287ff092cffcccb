"""The defaults of solver="adam", as functions of the table's size. They come from experiment."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .problem import Options
from .ramps import Shape, robust_shape

NETWORKS = 5
FEWEST_ROWS_TO_HOLD_OUT = 25
_FEWEST_ROWS_FOR_PIECES = 100
_MOST_ROWS_FOR_TWO_STYLES = 20_000


@dataclass(frozen=True)
class Style:
    """How one kind of member is built and trained."""

    pieces: bool  # it sees the pieces of each column's range, and not only the smooth features
    hidden: tuple[int, ...]
    activation: str
    steps: int
    batch_size: int
    rate: float
    weight_decay: float
    sparsity: float  # each update pulls first-layer weights this much times the rate toward 0


def shape(options: Options, values: NDArray[np.float64], rows: int, columns: int) -> Shape:
    """A column's features. One network alone is meant to be small, and gets no pieces."""
    if options.networks == 1:
        return robust_shape(values, 0, 0)
    features = min(300, 150_000_000 // rows) if rows >= _FEWEST_ROWS_FOR_PIECES else 0
    room = max(features // columns, 1)
    pieces = min(8 if rows < 2000 else 12, room)
    return robust_shape(values, pieces if pieces > 2 else 0, room)


def styles(options: Options, rows: int, smooth: int, features: int) -> list[Style]:
    """The kinds of member to try.

    Smooth members suit noisy tables with gentle trends. Members that see pieces can draw the
    steps and spikes that trees find. Which a table needs is only known from held-out rows.
    """
    batch_size = 64 if rows < 3000 else 128 if rows < 50_000 else 256
    samples = 50_000 * (max(rows, 250) / 1000) ** 0.6
    width = 32 if rows < 1000 else 48 if rows < 3000 else 64

    def style(pieces: bool, sparsity: float) -> Style:
        batch = options.batch_size or batch_size
        return Style(
            pieces,
            (width, width) if options.hidden is None else options.hidden,
            options.activation or "relu",
            options.steps or max(round(samples / batch), 100),
            batch,
            options.rate or 0.02,
            0.05 if options.weight_decay is None else options.weight_decay,
            sparsity,
        )

    if rows < FEWEST_ROWS_TO_HOLD_OUT:
        return [style(False, 0.0)]
    smooth_style, detailed_style = style(False, 0.05), style(True, 0.1)
    if smooth == features:
        return [smooth_style]
    if rows > _MOST_ROWS_FOR_TWO_STYLES:
        return [style(True, 0.02)]
    return [smooth_style, detailed_style]
