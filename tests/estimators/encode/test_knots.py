"""Knots go where the target changes, and the members' knots are pruned to a few."""

from dataclasses import replace

import numpy as np
import pytest

import tinynn as tn
from tinynn.estimators.compress.pruning import prune_knots
from tinynn.estimators.data.labelled import Labelled
from tinynn.estimators.encode.stage import encode
from tinynn.estimators.options import Options, Parameters
from tinynn.estimators.select.stage import select_model
from tinynn.estimators.split.stage import split_rows
from tinynn.estimators.tasks.regression import Regression
from tinynn.estimators.type.stage import type_data
from tinynn.tables.table import as_table

X = np.random.default_rng(0).uniform(0, 10, (1500, 3))
X[:, 2] = np.exp(X[:, 2])
X[::11, 1] = np.nan
NOISE = np.random.default_rng(1).normal(size=1500)
Y = 3 * (X[:, 0] > 7.3) + 2 * (X[:, 1] < 2) * (X[:, 2] > 100) + 0.2 * NOISE
OPTIONS = Options.checked(Parameters(), ("adam",), loss="mse")


def typed_and_split(y):
    data = Labelled.of(as_table(X[: len(y)]), y[:, None], np.ones(len(y)))
    typed = type_data(OPTIONS, Regression.unscaled(["y"], True), data, None)
    return typed, split_rows(OPTIONS, typed)


def spans(problem, source, trees):
    """Of the first fold's ramps over a column, in the column's own units."""
    column = problem.encoder.columns[source]
    first_trees = problem.first_tree[0][problem.encoder.encoding.sources == source]
    pairs = zip(column.features, first_trees, strict=True)
    ends = [feature.operations[0][:2] for feature, first in pairs if 0 < first <= trees]
    return column.center + np.array(ends) / column.scale


@pytest.mark.parametrize(("source", "threshold"), [(0, 7.3), (1, 2), (2, 100)])
def test_a_threshold_gets_a_sharp_ramp_even_behind_another(source, threshold):
    problem = encode(OPTIONS, *typed_and_split(Y))
    assert np.abs(spans(problem, source, 1) / threshold - 1).max(axis=1).min() < 0.08


def test_a_gradual_change_gets_wide_ramps():
    problem = encode(OPTIONS, *typed_and_split(0.3 * X[:, 0] + NOISE))
    assert np.diff(spans(problem, 0, 1)).max() > 0.5


def test_held_out_targets_do_not_move_the_knots():
    typed, split = typed_and_split(Y)
    problem = encode(OPTIONS, typed, split)
    held_out = problem.folds[0].validation
    y = typed.data.y.copy()
    y[held_out] = 50 * y[held_out[::-1]]
    changed = encode(OPTIONS, replace(typed, data=replace(typed.data, y=y)), split)
    assert len(spans(problem, 0, 5)) > 3
    np.testing.assert_array_equal(spans(problem, 0, 5), spans(changed, 0, 5))


@pytest.mark.parametrize("rows", [300, 1000])
def test_pruned_members_have_far_fewer_inputs_and_the_same_outputs_on_new_rows(rows):
    typed, split = typed_and_split(Y[:rows])
    problem = encode(OPTIONS, typed, split)
    solution = select_model(OPTIONS, problem, typed.tasks)
    whole = solution.predictor
    pruned = prune_knots(solution, problem.cells, threads=2)
    new_cells = whole.encoder.cells(X[rows:])
    outputs = pruned.outputs(new_cells, 1)
    assert pruned.encoder.encoding.features < whole.encoder.encoding.features / 2
    assert (outputs - whole.outputs(new_cells, 1)).std() < 0.02


def test_a_rare_class_set_by_thresholds_on_columns_with_blanks_is_found():
    table = np.random.default_rng(0).lognormal(size=(8000, 8))
    table[np.random.default_rng(1).random(table.shape) < 0.1] = np.nan
    rare = (table[:, 0] > 3) & (table[:, 1] < 1.5) & ~(table[:, 2] > 4)
    model = tn.Classifier().fit(table[:2000], rare[:2000])
    assert (model.predict(table[2000:]) != rare[2000:]).sum() < 0.04 * rare[2000:].sum()
