"""The networks that solver="adam" tries, as functions of the table's size and the effort."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ..options import Options
from ..splits.split import FEWEST_ROWS_TO_HOLD_OUT, FOLDS

FEW_ROWS = 1000  # smaller tables overfit easily, and should fit quickly
_FEWEST_ROWS_FOR_RAMPS = 100
_QUICK = 0.5  # the effort below which there is one style, and no student
_MOST_NETWORKS = 20  # of a style


@dataclass(frozen=True)
class Style:
    """How one kind of network is built and trained."""

    hidden: tuple[int, ...]
    steps: int
    batch_size: int
    optimizer: str
    trees: int = 0  # whose splits it gets as ramps; with none, it sees only the smooth features
    sparsity: float = 0.0  # the standard errors of slope that moves a first-layer weight from 0
    rate: float = 0.016
    weight_decay: float = 0.06
    activation: str = "relu"

    def settings(self) -> dict[str, Any]:
        """For `Network.fit`."""
        names = ("steps", "batch_size", "optimizer", "rate", "weight_decay")
        betas = (0.9, 0.99) if self.optimizer == "adam" else None
        fixed = {"betas": betas, "schedule": "cosine", "progress": False, "warn": False}
        return {name: getattr(self, name) for name in names} | fixed


# For 4,000 rows at an effort of 1. A coarse style suits noisy tables with gentle trends, and a
# fine one precise tables with steps and spikes. Which a table needs, only held-out rows can tell.
# Adam does better where few inputs matter, and SOAP where all the detail counts.
_MEMBERS = (
    Style((32, 32, 32), 1400, 128, "adam", sparsity=0.6),
    Style((32, 32, 32), 1250, 128, "adam", trees=10, sparsity=0.55),
    Style((48, 32, 32), 750, 256, "soap", trees=24, sparsity=0.22),
)
_STUDENTS = tuple(
    Style(hidden, steps, 128, "soap", rate=0.008, weight_decay=0.03)
    for hidden, steps in (((32, 16), 800), ((64, 32, 32), 1900), ((96, 64, 32), 3400))
)


def team_size(options: Options) -> int:
    """The networks of each style."""
    return options.networks or min(max(round(FOLDS * options.effort**0.5), 1), _MOST_NETWORKS)


def member_styles(
    options: Options, rows: int, smooth: int, outputs: int, ramps: bool
) -> list[Style]:
    """The kinds of member to try, from coarse to fine."""
    ladder = [_sized(style, options, rows, smooth, outputs) for style in _MEMBERS]
    if rows < FEWEST_ROWS_TO_HOLD_OUT:
        return [replace(ladder[0], sparsity=0.0)]
    if rows < _FEWEST_ROWS_FOR_RAMPS or options.networks == 1 or not ramps:
        return ladder[:1]
    if options.effort < _QUICK:
        return ladder[1:2]
    return ladder if rows * options.effort >= FEW_ROWS else ladder[:2]


def student_styles(options: Options, rows: int, smooth: int, outputs: int) -> list[Style]:
    """From small to large. There is none if the user chose the networks."""
    if options.networks or options.hidden is not None or options.effort < _QUICK:
        return []
    return [_sized(style, options, rows, smooth, outputs) for style in _STUDENTS]


def _sized(style: Style, options: Options, rows: int, smooth: int, outputs: int) -> Style:
    """The style for this table and effort, with what the user has set."""
    effort, usual = options.effort, style.batch_size
    batch_size = options.batch_size or (
        usual // 2 if rows < 2000 else usual * (1 + (rows >= 50_000))
    )
    shown = style.steps * usual * (rows / 4000) ** 0.6 * effort**0.3
    if smooth > max(rows / 10, 300):  # so wide that more would only overfit
        shown *= math.sqrt(max(rows / 10, 300) / smooth)
    # Many outputs need wider layers to pass through, and few rows fewer layers.
    gain, least, few = max(effort, 1) ** 0.1, min(2 * outputs, 64), rows < FEW_ROWS
    hidden = tuple(max(16 * round(gain * width / 16), least) for width in style.hidden[: 3 - few])
    hidden = hidden if options.hidden is None else options.hidden
    # Few rows for each neuron call for a lower rate and more decay, and few neurons the reverse.
    neurons = min(max(sum(hidden), 8), 64)
    lower, higher = min(rows / (16 * neurons), 1) ** 0.4, (64 / neurons) ** 0.4
    decay = style.weight_decay / lower**2 / higher
    return replace(
        style,
        hidden=hidden,
        steps=options.steps or max(round(shown * (0.7 if lower < 1 else 1) / batch_size), 100),
        batch_size=batch_size,
        trees=math.ceil(style.trees * min(rows / 2000, 1) ** 0.5 * effort**0.25),
        # The more inputs, the more of them are useless.
        sparsity=style.sparsity * min(smooth / 25, 3) ** 0.2 / higher,
        rate=options.rate or style.rate * lower * higher,
        weight_decay=decay if options.weight_decay is None else options.weight_decay,
        activation=options.activation or style.activation,
    )
