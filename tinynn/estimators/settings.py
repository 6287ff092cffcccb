"""The training defaults: how each kind of network is built and trained."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

from .options import Options

FOLDS = 5
_USUAL_ROWS = 4000  # the table size that the settings below are for
_SMALL_TABLE = 1000  # rows; a smaller table overfits easily, and is quick to fit many times
_LARGE_TABLE = 50_000
_GROWTH = 0.6  # the rows shown in training grow as this power of the table's rows
_EFFORT_GROWTH = 0.3  # and as this power of the effort
_QUICK = 0.5  # the effort below which one kind of network is trained, and not distilled
_MOST_FOLDS = 20
_ADAM_BETAS = (0.9, 0.99)
_NEURONS_IN_A_VECTOR = 16


@dataclass(frozen=True)
class TrainingSettings:
    """How to build and train one network."""

    hidden: tuple[int, ...] = (32, 32, 32)
    activation: str = "relu"
    optimizer: str = "adam"
    steps: int = 1300
    batch_size: int = 128
    rate: float = 0.016
    weight_decay: float = 0.06
    l1: float = 0.33  # the first layer's lasso penalty, over the slope that chance alone gives
    trees: int = 0  # whose knots it sees; with none, it sees each column as a whole
    # Of the validation loss. Training stops when half of them bring no gain. The best of more
    # would flatter a network beside a linear model.
    checks: int = 16

    def fit_arguments(self, rows: int, inputs: int) -> dict[str, Any]:
        """Return the keywords for `Network.fit` on training inputs of this shape."""
        # Over all the rows, chance gives a useless input this share of a batch's slope. Among
        # more inputs the luckiest has more, which is Donoho and Johnstone's universal threshold.
        standard_error = math.sqrt(self.batch_size / max(rows, _SMALL_TABLE // 2, self.batch_size))
        universal_threshold = standard_error * math.sqrt(math.log(1 + inputs))
        return {
            "optimizer": self.optimizer,
            "betas": _ADAM_BETAS if self.optimizer == "adam" else None,
            "steps": self.steps,
            "batch_size": self.batch_size,
            "rate": self.rate,
            "schedule": "cosine",
            "weight_decay": self.weight_decay,
            "l1": self.l1 * universal_threshold,
            "progress": False,
            "warn": False,
        }

    def for_table(self, options: Options, rows: int, outputs: int) -> TrainingSettings:
        """Scale these settings to a table and the effort, and apply what the user has set."""
        work = work_for(rows)
        effort = options.effort**_EFFORT_GROWTH
        batch_size = options.batch_size or _batch_size(self.batch_size, rows)
        steps = math.ceil(self.steps * work * effort * self.batch_size / batch_size)
        # Few rows call for a lower rate and more decay.
        smallness = min(rows / _SMALL_TABLE, 1)
        decay = self.weight_decay / smallness
        hidden = tuple(_width(width * math.sqrt(max(effort, 1)), outputs) for width in self.hidden)
        return replace(
            self,
            hidden=hidden if options.hidden is None else options.hidden,
            activation=options.activation or self.activation,
            steps=options.steps or steps,
            batch_size=batch_size,
            rate=options.rate or self.rate * math.sqrt(smallness),
            weight_decay=decay if options.weight_decay is None else options.weight_decay,
            trees=math.ceil(self.trees * math.sqrt(smallness) * effort),
        )


def work_for(rows: int) -> float:
    """Return the training that a table deserves, over that for one of the usual size."""
    return float((rows / _USUAL_ROWS) ** _GROWTH)


def _batch_size(usual: int, rows: int) -> int:
    """Small tables need the noise of small batches, and large ones the speed of large batches."""
    if rows < _USUAL_ROWS / 2:
        return max(usual // 2, PLAIN.batch_size)
    return usual if rows < _LARGE_TABLE else 2 * usual


def _width(neurons: float, outputs: int) -> int:
    """Round a layer to whole vectors. Many outputs need wider layers to pass through."""
    neurons = max(neurons, min(2 * outputs, 2 * PLAIN.hidden[0]))
    return _NEURONS_IN_A_VECTOR * round(neurons / _NEURONS_IN_A_VECTOR)


# Noisy tables with gentle trends suit the first, and precise ones with steps and spikes the last.
# Adam does better where few inputs matter, and SOAP where all the detail counts.
PLAIN = TrainingSettings(steps=2600, batch_size=64)
WITH_KNOTS = TrainingSettings(l1=0.27, trees=10)
FINE = TrainingSettings(optimizer="soap", steps=650, batch_size=256, l1=0.1, trees=24)
_NARROW = (32, 16, 16)  # is enough for the first two, if they may be blended with the last

# A quick network for back-tests, which only has to rank sets of features.
PROBE = TrainingSettings(hidden=(32, 16), steps=300, checks=24)

# Students see made-up rows without end, so they need little to hold them back.
_STUDENT = TrainingSettings(optimizer="soap", batch_size=256, weight_decay=0.03, l1=0.05)
STUDENTS = (
    replace(_STUDENT, hidden=PROBE.hidden, steps=1600, batch_size=128),
    replace(_STUDENT, hidden=(48, 32, 32), steps=1400),
    replace(_STUDENT, hidden=(96, 64, 32), steps=1700),
)
# A budget sets its student's shape, so the user's steps, rate and effort apply only to the teacher.
STUDENT_IN_A_BUDGET = TrainingSettings(optimizer="soap", steps=12_000, weight_decay=0.01, l1=0)
WIDE_STUDENT = replace(STUDENT_IN_A_BUDGET, hidden=(48, 24), steps=4000, l1=_STUDENT.l1)

# It learns how large a Regressor's errors are, for the intervals.
SPREAD = TrainingSettings(
    hidden=(8,), activation="tanh", steps=175, batch_size=64, rate=0.05, l1=0.55, checks=5
)


def fold_count(options: Options, rows: int) -> int:
    """Return how many folds of validation rows to make. Each gets at least one network."""
    folds = FOLDS * math.sqrt(options.effort)
    if rows < _SMALL_TABLE:  # each network then misses fewer rows, and more noise cancels
        folds *= 2
    elif rows >= _LARGE_TABLE:  # each network sees nearly every row, so they differ little
        folds = math.ceil(folds / 2)
    return options.networks or min(max(round(folds), 1), _MOST_FOLDS)


def network_settings(
    options: Options, rows: int, outputs: int, validated: bool
) -> list[TrainingSettings]:
    """Return the kinds of network that Adam tries on a table, from the simplest to the finest."""
    if not validated:  # with so few rows, the networks should fit them all
        kinds = [replace(PLAIN, l1=0)]
        rows = _SMALL_TABLE // 2  # and so get the steps and the rate of a larger table
    elif options.networks == 1:  # one network alone is meant to be small
        kinds = [PLAIN]
    elif options.effort < _QUICK:
        kinds = [WITH_KNOTS]
    elif options.networks:  # they are all of one kind
        kinds = [PLAIN, WITH_KNOTS, FINE]
    else:
        kinds = [replace(PLAIN, hidden=_NARROW), replace(WITH_KNOTS, hidden=_NARROW), FINE]
    return [kind.for_table(options, rows, outputs) for kind in kinds]


def most_trees(options: Options, rows: int, validated: bool) -> int:
    """Return how many trees' knots the finest kind of network sees."""
    if options.solver == "lm":  # its models are meant to be smooth
        return 0
    return max(kind.trees for kind in network_settings(options, rows, 1, validated))


def student_settings(options: Options, rows: int, outputs: int) -> list[TrainingSettings]:
    """Return the students to try, from small to large. There is none for the user's own shape."""
    if options.sets_the_networks or options.effort < _QUICK:
        return []
    rows = max(rows, _USUAL_ROWS // 2)  # a small table's student needs as many made-up rows
    return [student.for_table(options, rows, outputs) for student in STUDENTS]
