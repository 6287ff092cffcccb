"""Ramps go where the target changes, and the members' ramps give way to a few shared curves."""

from dataclasses import replace

import numpy as np
import pytest

import tinynn as tn
from tinynn.estimators.ensemble.curves import merge, unmerged
from tinynn.estimators.ensemble.knots import Bins, Knots
from tinynn.estimators.ensemble.members import train_member
from tinynn.estimators.ensemble.styles import Style
from tinynn.estimators.problem import Problem, Solution
from tinynn.estimators.splits.split import Split
from tinynn.estimators.tasks.regression import Regression
from tinynn.tables.column_types import plan_columns
from tinynn.tables.ramps import robust_shape
from tinynn.tables.table import as_table

X = np.random.default_rng(0).uniform(0, 10, (1500, 3))
X[:, 2] = np.exp(X[:, 2])
X[::11, 1] = np.nan
NOISE = np.random.default_rng(1).normal(size=1500)
Y = 3 * (X[:, 0] > 7.3) + 2 * (X[:, 1] < 2) * (X[:, 2] > 100) + 0.2 * NOISE


def problem_of(y):
    typed = plan_columns(as_table(X), None, None, robust_shape)
    encoder, task = typed.encoder, Regression.of(y[:, None], ["y"], True)
    targets = task.targets(y[:, None])
    split = Split.dealt("random", np.arange(len(y)), targets, 25, 0)
    return Problem.of(task, encoder, encoder.cells(X), targets, np.ones(len(targets)), split)


def ramps_of(problem, training, trees):
    return Knots(Bins(problem, np.random.default_rng(0)), training, 0).ramps(trees)


def spans(y, source):
    """Of one tree's ramps over a column, in the column's own units."""
    problem = problem_of(y)
    column, ramps = problem.encoder.columns[source], ramps_of(problem, problem.split.learning, 1)
    ends = [curve.ramps[0][:2] for curve in ramps if curve.source == source]
    return column.center + np.array(ends) / column.scale


@pytest.mark.parametrize(("source", "threshold"), [(0, 7.3), (1, 2), (2, 100)])
def test_a_threshold_gets_a_sharp_ramp_even_behind_another(source, threshold):
    assert np.abs(spans(Y, source) / threshold - 1).max(axis=1).min() < 0.08


def test_a_gradual_change_gets_wide_ramps():
    assert np.diff(spans(0.3 * X[:, 0] + NOISE, 0)).max() > 0.5


def test_held_out_targets_do_not_move_the_ramps():
    problem = problem_of(Y)
    [(training, judging)] = problem.split.folds(1)
    targets = problem.targets.copy()
    targets[judging] = 50 * targets[judging[::-1]]
    ramps = ramps_of(problem, training, 5)
    assert len(ramps) > 10 and ramps == ramps_of(replace(problem, targets=targets), training, 5)


def test_merged_members_have_far_fewer_inputs_and_the_same_outputs():
    problem, rows = problem_of(Y), np.arange(len(Y))
    style = Style((16,), 300, 64, "adam", trees=4, sparsity=0.5)
    members = [
        train_member(problem, style, fold, ramps_of(problem, fold.training, 4), 0, 1)
        for fold in problem.split.folds(3)
    ]
    outputs = [m.network.forward(problem.inputs(rows, m.seen, m.ramps)) for m in members]
    networks, curves = merge(problem, members, rows, 0.05)
    assert len(curves) < len({ramp for member in members for ramp in member.ramps}) / 2
    solution = Solution(networks, [], "", None, members[0].seen, curves)
    merged = solution.outputs(problem, rows)
    assert (merged - np.mean(outputs, axis=0)).std() < 0.02
    predicted = solution.predictor(problem).outputs(problem.cells, 1)
    np.testing.assert_allclose(predicted, merged, atol=1e-4)
    again = unmerged(solution)
    assert len(again.curves) > len(curves)
    np.testing.assert_allclose(again.outputs(problem, rows), merged, atol=1e-4)
    far = replace(problem, cells=np.array([[10, 10, X[:, 2].max()], [14, 14, 3e4]]))
    at_the_edge, beyond = far.inputs(rows[:2], np.zeros_like(members[0].seen), curves)
    np.testing.assert_allclose(beyond, at_the_edge, atol=1e-3)


def test_a_rare_class_set_by_thresholds_on_columns_with_blanks_is_found():
    table = np.random.default_rng(0).lognormal(size=(8000, 8))
    table[np.random.default_rng(1).random(table.shape) < 0.1] = np.nan
    rare = (table[:, 0] > 3) & (table[:, 1] < 1.5) & ~(table[:, 2] > 4)
    model = tn.Classifier().fit(table[:2000], rare[:2000])
    assert (model.predict(table[2000:]) != rare[2000:]).sum() < 0.04 * rare[2000:].sum()
