"""A default model is one small network that predicts as its ensemble would."""

import numpy as np
import pytest

import tinynn as tn
from tinynn.estimators.data.problem import Problem
from tinynn.estimators.data.split import Split
from tinynn.estimators.settings import TrainingSettings
from tinynn.estimators.tasks.classification import Classification
from tinynn.estimators.tasks.regression import Regression


def table(rows, seed=0):
    generator = np.random.default_rng(seed)
    a, b, c = generator.normal(size=(3, rows))
    kind = generator.choice(["p", "q", "r"], rows)
    y = a * b + 2 * (c > 0.5) + (kind == "q") + 0.3 * generator.normal(size=rows)
    return {"a": a, "kind": kind, "b": np.where(a > 1.5, np.nan, b), "c": np.exp(c)}, y


def ensemble(estimator, X, y, monkeypatch):
    monkeypatch.setattr("tinynn.estimators.compress.stage.distil", lambda _, whole: whole.predictor)
    return estimator.fit(X, y)


@pytest.mark.parametrize("rows", [800, 4000])
def test_a_student_is_far_smaller_and_as_good(rows, monkeypatch):
    (X, y), new = table(rows), table(3000, seed=1)
    student, whole = tn.Regressor().fit(X, y), ensemble(tn.Regressor(), X, y, monkeypatch)
    assert len(student.networks_) == 1 < len(whole.networks_)
    assert student.n_parameters_ < whole.n_parameters_ / 2
    assert student.score(*new) > whole.score(*new) - 0.01
    assert -0.01 < student.validation_score_ - whole.validation_score_ < 0.001
    assert len(student.histories_) == len(whole.networks_)
    assert f"distilled from {len(whole.networks_)}\n" in student.summary()
    assert "distil" not in whole.summary()


@pytest.mark.parametrize("cuts", [[1], [0, 1, 2]])
def test_a_students_probabilities_are_as_good(cuts, monkeypatch):
    (X, y), (new, new_y) = table(800), table(3000, seed=1)
    y, new_y = np.digitize(y, cuts), np.digitize(new_y, cuts)

    def log_loss(model):
        return -np.log(model.predict_proba(new)[np.arange(3000), new_y]).mean()

    student, whole = tn.Classifier().fit(X, y), ensemble(tn.Classifier(), X, y, monkeypatch)
    assert len(student.networks_) == 1
    assert log_loss(student) < 1.05 * log_loss(whole)


def test_what_the_teachers_overfitted_does_not_pass_a_worse_student(monkeypatch):
    generator = np.random.default_rng(0)
    y = generator.integers(30, size=26_000)
    X = 1.2 * generator.normal(size=(30, 12))[y] + generator.normal(size=(len(y), 12))
    student = tn.Classifier().fit(X[:6000], y[:6000])
    whole = ensemble(tn.Classifier(), X[:6000], y[:6000], monkeypatch)
    losses = [
        -np.log(model.predict_proba(X[6000:])[np.arange(20_000), y[6000:]]).mean()
        for model in (student, whole)
    ]
    assert losses[0] < 1.025 * losses[1]


def test_a_student_does_not_learn_the_noise_of_a_small_table(monkeypatch):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(6000, 10))
    y = X[:, :3].sum(axis=1) + generator.logistic(size=6000) > 0

    def error(fit):
        models = [fit(X[start : start + 150], y[start : start + 150]) for start in (0, 150, 300)]
        return np.mean([(model.predict_proba(X)[450:, 1] - y[450:]) ** 2 for model in models])

    student = error(lambda *rows: tn.Classifier().fit(*rows))
    assert student < 1.007 * error(lambda *rows: ensemble(tn.Classifier(), *rows, monkeypatch))


def sampled(targets, classes=0, weights=None, *, most):
    """The numbers and the weights of the rows that a student would get."""
    task = (
        Classification(["y"], np.arange(classes))
        if classes
        else Regression.scaled_to(targets, ["y"], True)
    )
    split = Split.given(len(targets), 0)
    weights = np.ones(len(targets)) if weights is None else weights
    problem = Problem(task, None, None, None, targets, weights, split, [])
    return problem.sample(split.learning, most, np.random.default_rng(0))


def test_a_sample_of_ordinary_rows_has_each_once():
    rows, weights = sampled(np.arange(500) % 3, 3, most=1000)
    assert sorted(rows) == list(range(500)) and (weights == 1).all()


@pytest.mark.parametrize("oddity", ["class", "target", "weight"])
def test_a_small_sample_has_the_few_rows_that_matter_at_their_true_weight(oddity):
    odd = np.arange(50_000) < 3
    weights = np.where(odd, 1.0, 1e-4 if oddity == "weight" else 1.0)
    targets, classes = {
        "class": (odd * 1, 2),
        "target": (odd[:, None] / odd.std(), 0),
        "weight": (np.arange(50_000) % 2, 2),
    }[oddity]
    rows, given = sampled(targets, classes, weights, most=1000)
    assert len(rows) == 1000 and {0, 1, 2} <= set(rows)
    share = np.average(odd[rows], weights=given)
    assert share == pytest.approx(np.average(odd, weights=weights), rel=0.1)


def test_a_student_is_the_same_on_any_number_of_threads():
    X, y = table(4000)
    one, three = (tn.Regressor(n_jobs=jobs).fit(X, y) for jobs in (1, 3))
    assert len(one.networks_) == 1
    np.testing.assert_array_equal(one.predict(X), three.predict(X))


def test_a_student_keeps_the_effect_of_class_weights(monkeypatch):
    (X, y), (new, _) = table(800), table(3000, seed=1)
    student = tn.Classifier(class_weight="balanced").fit(X, y > 3)
    whole = ensemble(tn.Classifier(class_weight="balanced"), X, y > 3, monkeypatch)
    shares = [model.predict_proba(new)[:, 1].mean() for model in (student, whole)]
    assert shares[0] == pytest.approx(shares[1], rel=0.15)


def test_a_noisy_target_does_not_excuse_a_loss_on_a_precise_one(monkeypatch):
    generator = np.random.default_rng(0)
    X = generator.uniform(-2, 2, (3000, 2))
    y = np.c_[np.sin(2 * X[:, 0]) * X[:, 1], X[:, 0] + 3 * generator.normal(size=3000)]
    student = tn.Regressor().fit(X[:800], y[:800])
    whole = ensemble(tn.Regressor(), X[:800], y[:800], monkeypatch)
    errors = [np.mean((model.predict(X) - y)[800:, 0] ** 2) for model in (student, whole)]
    assert errors[0] < 1.2 * errors[1]


@pytest.mark.parametrize("rows", [800, 4000])
def test_a_student_that_cannot_match_is_dropped(rows, monkeypatch):
    monkeypatch.setattr("tinynn.estimators.settings.STUDENTS", [TrainingSettings(steps=1)] * 2)
    X, y = table(rows)
    model, whole = tn.Regressor().fit(X, y), ensemble(tn.Regressor(), X, y, monkeypatch)
    np.testing.assert_array_equal(model.predict(X), whole.predict(X))


@pytest.mark.parametrize("chosen", [{"n_networks": 5}, {"hidden_layer_sizes": (8,)}])
def test_networks_that_the_user_chose_stay(chosen):
    assert len(tn.Regressor(**chosen).fit(*table(200)).networks_) >= 5


def test_too_few_rows_for_so_many_columns_keep_the_ensemble():
    X = np.random.default_rng(0).normal(size=(120, 220))
    assert len(tn.Regressor().fit(X, X[:, 0]).networks_) >= 5
