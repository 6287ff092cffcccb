"""The networks that solver="adam" tries, as functions of the table's size and the effort."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from .options import Options
from .splits.split import FEWEST_ROWS_TO_HOLD_OUT, FOLDS

BETAS = (0.9, 0.99)
_FEWEST_ROWS_FOR_RAMPS = 100
_MOST_NETWORKS = 20  # of a style

# Each style is finer than the one before: trees, hidden layers, passes, batch size and sparsity.
# Passes are over a table of 1,000 rows; the rows shown grow more slowly than the table.
_STYLES = (
    (0, (32, 32, 32), 80, 128, 0.6),
    (10, (32, 32, 32), 70, 128, 0.55),
    (24, (48, 32, 32), 110, 256, 0.22),
)
_STUDENTS = (((32, 16), 60, 128), ((64, 32, 32), 140, 128), ((96, 64, 32), 250, 128))


@dataclass(frozen=True)
class Style:
    """How one kind of network is built and trained."""

    trees: int  # whose splits it gets as ramps; with none, it sees only the smooth features
    hidden: tuple[int, ...]
    activation: str
    steps: int
    batch_size: int
    rate: float
    weight_decay: float
    sparsity: float  # the standard errors of slope that a first-layer weight needs, to leave 0


def networks(options: Options) -> int:
    """Of each style."""
    return options.networks or min(max(round(FOLDS * options.effort**0.4), 1), _MOST_NETWORKS)


def styles(options: Options, rows: int, smooth: int, outputs: int) -> list[Style]:
    """The kinds of member to try, from coarse to fine.

    A coarse one suits noisy tables with gentle trends, and a fine one precise tables with steps and
    spikes. Which a table needs is only known from held-out rows.
    """
    ladder = []
    for trees, hidden, passes, batch_size, sparsity in _STYLES:
        style = _style(options, rows, smooth, outputs, hidden, passes, batch_size)
        trees = math.ceil(trees * min(rows / 2000, 1) ** 0.5 * options.effort**0.3)
        ladder.append(replace(style, trees=trees, sparsity=sparsity))
    if rows < FEWEST_ROWS_TO_HOLD_OUT:
        return [replace(ladder[0], sparsity=0.0)]
    if rows < _FEWEST_ROWS_FOR_RAMPS or options.networks == 1:
        return ladder[:1]
    return ladder if options.effort >= 0.5 else ladder[:2]


def students(options: Options, rows: int, smooth: int, outputs: int) -> list[Style]:
    """How a student grows. There is none if the user chose the networks."""
    if options.networks or options.hidden is not None:
        return []
    return [_style(options, rows, smooth, outputs, *sizes) for sizes in _STUDENTS]


def _style(
    options: Options,
    rows: int,
    smooth: int,
    outputs: int,
    hidden: tuple[int, ...],
    passes: float,
    batch_size: int,
) -> Style:
    batch_size = options.batch_size or batch_size * (1 + (rows >= 2000) + 2 * (rows >= 50_000)) // 2
    shown = passes * 1000 * (rows / 1000) ** 0.6 * options.effort**0.35
    if smooth > max(rows / 10, 300):  # so wide that more would only overfit
        shown *= math.sqrt(max(rows / 10, 300) / smooth)
    gain = max(options.effort, 1) ** 0.2
    # Few rows are soon overfitted, so they get a shallower network, and one that learns gently.
    hidden, gentle = hidden[: 2 + (rows >= 1000)], min(rows / 1000, 1) ** 0.4
    # Many outputs need wider layers to pass through.
    widths = tuple(max(16 * round(gain * width / 16), min(2 * outputs, 64)) for width in hidden)
    return Style(
        trees=0,
        hidden=widths if options.hidden is None else options.hidden,
        activation=options.activation or "relu",
        steps=options.steps or max(round(shown / batch_size), 100),
        batch_size=batch_size,
        rate=options.rate or 0.016 * gentle,
        weight_decay=0.06 / gentle**2 if options.weight_decay is None else options.weight_decay,
        sparsity=0.0,
    )
