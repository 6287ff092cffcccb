from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import PoissonRegressor, Ridge, RidgeCV

import tinynn as tn
from tinynn.estimators.regression.linear import ridge
from tinynn.estimators.splits.split import Fold
from tinynn.estimators.tasks.regression import Regression


def problem(X, y, weights, loss):
    task = Regression.of(y[:, None], ["y"], True, loss)
    return SimpleNamespace(task=task, features=X, targets=task.targets(y[:, None]), weights=weights)


@pytest.mark.parametrize("width", [5, 90])
def test_ridge_and_its_folds_agree_with_scikit_learn(width):
    generator = np.random.default_rng(0)
    X, weights, rows = generator.normal(size=(60, width)), generator.random(60), np.arange(60)
    given = problem(X, X[:, 0] + generator.normal(size=60), weights, "mse")
    linear = ridge(given, np.ones(width, bool), rows, 0.1, [Fold(rows[20:], rows[:20])])
    for own, training in ((linear.outputs(X), rows), (linear.held_out, rows[20:])):
        peer = Ridge(0.1 * weights.sum())
        peer.fit(X[training], given.targets[training, 0], weights[training])
        np.testing.assert_allclose(own[:20, 0], peer.predict(X[:20]), atol=1e-5)


def test_a_poisson_path_agrees_with_scikit_learn():
    generator = np.random.default_rng(1)
    X = generator.normal(size=(300, 3))
    y = generator.poisson(np.exp(X[:, 0] - 1)) * 1.0
    linear = ridge(problem(X, y, np.ones(300), "poisson"), np.ones(3, bool), np.arange(300), 1e-9)
    peer = PoissonRegressor(alpha=0, tol=1e-8).fit(X, y)
    np.testing.assert_allclose(linear.slopes[:, 0], peer.coef_, atol=1e-3)


@pytest.mark.parametrize("solver", ["adam", "lm"])
@pytest.mark.parametrize("rows", [12, 50])
def test_an_exact_plane_is_found(solver, rows):
    generator = np.random.default_rng(2)
    X, new = generator.uniform(size=(rows, 8)), generator.uniform(0.1, 0.9, (200, 8))
    slopes = generator.normal(size=8)
    model = tn.Regressor(solver=solver).fit(X, X @ slopes - 9)
    assert np.std(model.predict(new) - new @ slopes) < 1e-5 * np.std(new @ slopes)
    assert [network.sizes for network in model.networks_] in ([(n, 1)] for n in range(8, 17))
    assert "linear model" in model.summary()


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("solver", ["adam", "lm"])
def test_a_hundred_independent_targets(noise, solver):
    generator = np.random.default_rng(3)
    (X, new), slopes = generator.normal(size=(2, 1000, 100)), generator.normal(size=(100, 100))
    model = tn.Regressor(solver=solver).fit(
        X, X @ slopes + noise * generator.normal(size=(1000, 100))
    )
    assert model.score(new, new @ slopes) > 0.999


@pytest.mark.parametrize(("rows", "width"), [(80, 20), (300, 100), (100, 150)])
def test_noisy_planes_are_as_good_as_by_ridge_regression(rows, width):
    generator = np.random.default_rng(4)
    X, new = generator.normal(size=(rows, width)), generator.normal(size=(2000, width))
    slopes = generator.normal(size=width) / width**0.5
    y = X @ slopes + 0.3 * generator.normal(size=rows)
    peer = RidgeCV(np.logspace(-3, 3, 13)).fit(X, y).score(new, new @ slopes)
    assert tn.Regressor().fit(X, y).score(new, new @ slopes) > peer - 0.03


def test_networks_learn_the_small_bend_in_a_plane():
    X, new = np.random.default_rng(5).uniform(size=(2, 600, 3))
    y, new_y = (x @ [30, 20, 10] + np.sin(6 * x[:, 0]) for x in (X, new))
    model = tn.Regressor().fit(X, y)
    assert "and a linear path" in model.summary()
    assert np.std(model.predict(new) - new_y) < 0.05


def test_the_path_is_left_out_where_it_does_not_help_or_the_layers_are_given():
    X = np.random.default_rng(6).normal(size=(600, 3))
    assert "linear" not in tn.Regressor().fit(X, X[:, 0] + X[:, 1] * X[:, 2]).summary()
    model = tn.Regressor((4,), n_networks=1).fit(X, X[:, 0])
    assert [network.sizes for network in model.networks_] == [(3, 4, 1)]
