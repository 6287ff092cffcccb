import pickle
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares, minimize

import tinynn as tn
from tinynn._native.encode import Float64Predictor
from tinynn.estimators.model.predictor import Predictor


def pendulum(X):
    return np.column_stack([X[:, 1], -np.sin(X[:, 0] - 0.3) - 0.2 * X[:, 1]])


@pytest.fixture(scope="module")
def model():
    X = np.random.default_rng(0).uniform(-2, 2, (150, 2))
    return tn.Regressor(solver="lm", steps=30).fit(X, pendulum(X))


@pytest.mark.parametrize("activation", ["tanh", "silu", "sigmoid", "relu", "identity"])
def test_outputs_and_derivatives_are_numpys_in_float64(isa, activation):
    networks = [tn.Network(s, activation, "identity") for s in ([3, 7, 5, 2], [3, 2], [3, 20, 2])]
    X = np.random.default_rng(0).normal(size=(21, 3)) * np.geomspace(0.1, 100, 21)[:, None]
    forward = Float64Predictor([network._native for network in networks]).forward

    def mean(X):
        return np.mean([oracle.forward(network, X) for network in networks], axis=0)

    np.testing.assert_allclose(forward(X), mean(X), rtol=1e-13, atol=1e-14)
    np.testing.assert_allclose(forward(X, True), oracle.differences(mean, X), atol=1e-6)
    np.testing.assert_array_equal(forward(X), [forward(row[None])[0] for row in X])


def test_every_kind_of_column_is_encoded_as_in_float32():
    generator, rows = np.random.default_rng(0), np.arange(600)
    when = pd.date_range("2020", periods=600, freq="h")
    size = np.where(rows % 9, generator.lognormal(size=600), np.nan)
    shop, kind = generator.integers(30, size=600), generator.integers(3, size=600)
    X = {"when": when, "size": size, "shop": shop.astype(str), "kind": kind.astype(str)}
    y = np.sin(rows * np.pi / 12) + np.nan_to_num(np.log(size)) + shop % 3 + kind + when.day_of_week
    fit = tn.Regressor((8,), 1, categorical=["shop", "kind"], steps=200, split="random").fit(X, y)
    single = fit.snapshot().predictor
    kinds = {type(op).__name__ for column in fit.columns_ for op in column.operations}
    assert kinds == {"Ramp", "Wave", "Weekday", "Match", "Lookup", "Blank"}
    double, cells = Predictor(single.encoder, single.networks, True), single.encoder.cells(X)
    np.testing.assert_allclose(double.outputs(cells, 1), single.outputs(cells, 1), atol=1e-5)
    np.testing.assert_allclose(double.slopes(cells, 1), single.slopes(cells, 1), atol=1e-5)


def test_scipy_finds_the_minimum_without_jac(model):
    root = least_squares(lambda x: model.predict([x])[0], [1.0, 1.0]).x
    lowest = minimize(lambda x: np.square(model.predict([x])).sum(), [1.0, 1.0]).x
    np.testing.assert_allclose([root, lowest], [[0.3, 0]] * 2, atol=1e-3)


@pytest.mark.parametrize("method", ["RK45", "DOP853", "Radau", "LSODA"])
def test_an_integrator_takes_about_as_many_steps_as_with_the_true_function(model, method):
    ours, true = (
        solve_ivp(lambda _, x, f=f: f(x[None])[0], (0, 5), [1, 0], method, rtol=1e-10, atol=1e-12)
        for f in (model.predict, pendulum)
    )
    assert ours.nfev < 1.5 * true.nfev


def test_a_saved_or_pickled_model_gives_the_same_bits(model, tmp_path):
    X = np.random.default_rng(1).uniform(-2, 2, (9, 2))
    tn.save(model, tmp_path / "model.tnn")
    for copy in (tn.load(tmp_path / "model.tnn"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict(X), model.predict(X))
        np.testing.assert_array_equal(copy.jacobian(X), model.jacobian(X))


def test_an_infinite_cell_is_named(model):
    X = np.ones((12, 2))
    X[10, 1] = np.inf
    for call in (model.predict, model.jacobian):
        with pytest.raises(ValueError, match="infinite value at row 10"):
            call(X)


def test_a_version_1_file_predicts_as_before_and_becomes_smooth():
    model = tn.load(Path(__file__).parents[1] / "fixtures" / "surrogate-v1.tnn")  # of x1 / x0
    X = np.array([[1.2, 300], [1.5, 260], [1.9, 390]])
    before = [250.0000887118542, 173.3332690248266, 205.2632388893517]
    np.testing.assert_allclose(model.predict(X), before, rtol=2e-7)
    differences = (model.predict(X + np.array([1e-8, 0])) - model.predict(X)) / 1e-8
    np.testing.assert_allclose(differences, model.jacobian(X)[:, 0, 0], rtol=1e-5)
