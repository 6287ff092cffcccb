"""No split costs a class, counts a leaked row, or flatters a grid."""

import numpy as np
import pandas as pd
import pytest

import tinynn as tn


def log_of(labels, rows):
    """Return slow readings, which differ by class, for these runs one after another."""
    generator = np.random.default_rng(0)
    y = np.repeat(labels, rows)
    drift = np.sin(np.arange(len(y))[:, None] / [9, 13, 17, 21])
    centres = generator.normal(scale=3, size=(y.max() + 1, 4))
    return centres[y] + 0.3 * drift + 0.02 * generator.normal(size=drift.shape), y


@pytest.mark.parametrize("dated", [False, True])
def test_a_model_for_a_chip_learns_and_is_scored_on_every_class(dated):
    X, y = log_of([0, 1, 0, 2, 0, 3, 0, 4], [200, 50] * 4)
    X = pd.DataFrame(X, columns=list("abcd"))
    if dated:
        X["when"] = pd.date_range("2024-01-01", periods=len(y), freq="s")
    model = tn.Classifier(precision="int8", effort=0.3)
    outcome = model.train(X, y, None, None, None)
    assert (
        set(outcome.evaluation.targets) == set(y) and outcome.fitted.result.validation_score > 0.9
    )
    predicted = model.adopt(outcome.fitted).predict(X)
    assert min(np.mean(predicted[y == label] == label) for label in range(5)) > 0.9


@pytest.mark.parametrize("runs", [1, 2])
def test_many_classes_in_runs_get_a_score(runs):
    X, y = log_of(np.tile(np.arange(126), runs), 24 // runs)
    assert tn.Classifier(effort=0.1).fit(X, y).validation_score_ > 0.5


@pytest.mark.filterwarnings("ignore:The model is no better")
@pytest.mark.parametrize("copies", [3, 8])
def test_noise_that_is_copied_across_groups_scores_nothing(copies):
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(100, 10)), generator.normal(size=100)
    groups = np.concatenate([generator.choice(8, copies, replace=False) for _ in range(100)])
    model = tn.Regressor(effort=0.3).fit(X.repeat(copies, 0), y.repeat(copies), groups=groups)
    assert model.validation_score_ < 0.15


@pytest.mark.filterwarnings("ignore:The model (overfits|is no better)")
@pytest.mark.parametrize("levels", [(1, 2, 3, 4), (0.5, 1.5, 2.5, 3.5)])
@pytest.mark.parametrize("solver", ["lm", "adam"])
def test_a_grid_is_scored_on_a_level_that_a_twin_has_not_seen(solver, levels):
    a, b = (axis.ravel() for axis in np.meshgrid(np.linspace(0, 1, 40), levels))
    X, y = {"a": a, "b": b}, a + np.sin(3 * b)
    model = tn.Regressor(solver=solver, effort=0.3).fit(X, y)
    assert "one level of 'b'" in model.summary() and "untested" not in model.summary()
    assert model.validation_score_ < 0.5 and model.score(X, y) > 0.98


def test_weekdays_have_no_gaps():
    generator = np.random.default_rng(0)
    X = {"weekday": np.arange(700) % 7, "x": generator.normal(size=700)}
    text = tn.Regressor(effort=0.1).fit(X, X["x"] + (X["weekday"] > 4)).summary()
    assert "gaps" not in text and "grid" not in text
