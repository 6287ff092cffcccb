"""Out-of-fold target encoding: a column of many categories becomes their effects on the target.

The model looks up effects learned from all the rows. In training, a row gets those learned from
the other folds, so its own target is never among its inputs.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Array, Floats, Rows, Singles
from ...tables.columns import CategoryColumn
from ...tables.encoder import Encoder
from ...tables.operations import Blank, Feature, Lookup, Match, Operation
from ..data.problem import MOST_VALUES, Problem
from ..data.split import Fold, Split
from ..ridge import fit_ridge
from ..settings import FOLDS
from .effects import MOST_ROWS, Baseline, baseline_for, shrunk_effects

_FEWEST_EFFECTS = 5
_MOST_EFFECTS = 64  # for one column; more classes or targets share them
_MOST_ONE_HOT_COPIES = 250
_FAINT = 0.01  # of the target's variance; a fainter effect stays a small feature


def with_target_encoding(problem: Problem) -> Problem:
    """Fill in the effects of each column that has too many categories for one-hot encoding."""
    encoder = problem.encoder
    columns = {
        position: column
        for position, column in enumerate(encoder.columns)
        if isinstance(column, CategoryColumn) and column.features[0].role == "effect"
    }
    if not columns:
        return problem
    codes = [
        _codes(problem.cells[:, encoder.positions.index(position)], len(column.categories))
        for position, column in columns.items()
    ]
    # Besides the categories, there is a code for a blank and one for an unknown label.
    counts = [len(column.categories) + 2 for column in columns.values()]
    every_row = np.arange(len(problem.targets))
    room = max(MOST_VALUES // (FOLDS * len(every_row) * len(columns)), _FEWEST_EFFECTS)
    baseline = baseline_for(problem, every_row, min(room, _MOST_EFFECTS), without=list(columns))

    slopes = _slopes_within_categories(baseline, codes, counts, problem.split.learning)
    tables = _fit_effects(baseline, slopes, codes, counts, problem.split.learning)
    out_of_fold = [table[own] for table, own in zip(tables, codes, strict=True)]
    for fold in _folds(problem.split):
        fold_tables = _fit_effects(baseline, slopes, codes, counts, fold.training)
        for values, table, own in zip(out_of_fold, fold_tables, codes, strict=True):
            values[fold.validation] = table[own[fold.validation]]

    encoded = list(encoder.columns)
    for (position, column), table, values in zip(columns.items(), tables, out_of_fold, strict=True):
        scales = 1 / np.sqrt(values.var(axis=0) + _FAINT)
        scales *= values.any(axis=0)  # no network can learn an effect that is 0 in every row
        values *= scales
        effects = [_as_feature(effects) for effects in (table * scales).T]
        others = column.features[1:]
        if problem.split.kind == "random" and not values.any():
            others = _one_hot(column)  # all of a category's rows are copies, and held out together
        encoded[position] = replace(column, features=(*effects, *others))
    inputs = np.hstack(out_of_fold, dtype=np.float32)
    return replace(problem, encoder=Encoder(encoded, encoder.named), out_of_fold=inputs)


def _codes(cells: Array, categories: int) -> Rows:
    """Number the categories from 0, then a blank, and last any label that the model lacks."""
    codes = np.where(cells < 0, categories + 1, np.nan_to_num(cells, nan=categories))
    return codes.astype(np.intp)


def _as_feature(effects: Floats) -> Feature:
    *known, blank, _ = effects.astype(np.float32)
    operations: list[Operation] = [Lookup(np.array(known, np.float32))]
    if blank:
        operations.append(Blank(float(blank)))
    return Feature("effect", tuple(operations))


def _one_hot(column: CategoryColumn) -> tuple[Feature, ...]:
    indices = range(min(len(column.categories), _MOST_ONE_HOT_COPIES))
    blank_flags = [feature for feature in column.features if feature.role == "blank"]
    return (*(Feature("category", (Match(index),)) for index in indices), *blank_flags)


def _folds(split: Split) -> list[Fold]:
    if split.kind == "validation":  # the user's rows give no folds among the learning rows
        split = replace(split, order=np.random.default_rng(0).permutation(split.learning))
    return split.folds(min(FOLDS, len(split.order)), FOLDS)


def _slopes_within_categories(
    baseline: Baseline, codes: list[Rows], counts: list[int], rows: Rows
) -> Singles:
    """Return the other columns' slopes, (features, outputs), with each category's means taken out.

    Where an input goes with the category, as price does with product, a plain slope would mix up
    the two.
    """
    rows = np.random.default_rng(0).permutation(rows)[:MOST_ROWS]
    weights = baseline.weights[rows]
    both = np.hstack([baseline.inputs[rows], baseline.values[rows]])
    both -= np.average(both, axis=0, weights=weights)
    for own, count in zip(codes, counts, strict=True):
        # Means that were shrunk, each column's in its own measure, would bias the slopes.
        shares = weights / np.bincount(own[rows], weights, count)[own[rows]]
        means = [np.bincount(own[rows], shares * each, count) for each in both.T]
        both -= np.transpose(means)[own[rows]]
    inputs, values = np.split(both, [baseline.inputs.shape[1]], axis=1)
    return fit_ridge(inputs, values, weights).slopes.astype(np.float32)


def _fit_effects(
    baseline: Baseline, slopes: Singles, codes: list[Rows], counts: list[int], rows: Rows
) -> list[Floats]:
    """Return each column's effects, (codes, outputs), learned from these rows by backfitting."""
    weights = np.zeros(len(baseline.values))
    weights[rows] = baseline.weights[rows]
    tables = [np.zeros((count, baseline.values.shape[1])) for count in counts]
    residuals = baseline.values - baseline.inputs @ slopes
    residuals -= np.average(residuals, axis=0, weights=weights)
    for _ in range(2):
        for table, own in zip(tables, codes, strict=True):
            residuals += table[own]
            table[:-1] = shrunk_effects(own, len(table), residuals, weights)[:-1]
            residuals -= table[own]
    return tables
