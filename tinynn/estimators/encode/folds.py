"""Chooses how many folds the candidates share. Each fold later gets knots of its own."""

import math

import numpy as np

from ..data.split import Fold, Split
from ..options import Options
from ..settings import FOLDS, fold_count

_TRIAL_ROWS = 1000  # validation rows that are enough to choose among kinds of network
_ENOUGH_UNITS = 100  # held out, for a steady score
_FEW_UNITS = 20
_MOST_HELD_OUT = 2000  # rows, for solver="lm"


def choose_folds(options: Options, split: Split) -> tuple[list[Fold], int]:
    """Return the folds, and how many of the first make a trial. On a small table, all do."""
    if options.solver == "lm":
        delivered = options.networks or 1
        return _few_folds(split, delivered, options.seed), delivered
    folds = split.folds(fold_count(options, len(split.learning)))
    units = split.units[folds[0].validation]
    # Rows of one group or period agree with each other, so a trial needs many of those too.
    needed = max(_TRIAL_ROWS / len(units), _FEW_UNITS / np.count_nonzero(np.bincount(units)))
    return folds, min(math.ceil(needed), len(folds))


def _few_folds(split: Split, fewest: int, seed: int) -> list[Fold]:
    """Return only as many folds as hold out enough rows, each with its training rows shuffled."""
    units = len(split.order)
    parts = most = FOLDS
    if split.kind == "random" and units >= _ENOUGH_UNITS:
        parts = max(2 * FOLDS, units // _MOST_HELD_OUT)
    elif split.kind == "random" and units < _FEW_UNITS:  # a fit cannot spare a fifth of so few
        parts = most = 2 * FOLDS
    count = 1
    if units and split.kind != "time":
        count = min(math.ceil(_ENOUGH_UNITS * parts / units), most, units)
    generator = np.random.default_rng(seed)
    folds = split.folds(max(count, fewest), parts)
    return [Fold(generator.permutation(fold.training), fold.validation) for fold in folds]
