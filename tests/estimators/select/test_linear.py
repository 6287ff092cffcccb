import numpy as np
import pytest
from sklearn.linear_model import PoissonRegressor, Ridge, RidgeCV

import tinynn as tn
from tinynn.estimators.ridge import fit_ridge


@pytest.mark.parametrize("width", [5, 90])
def test_ridge_agrees_with_scikit_learn(width):
    generator = np.random.default_rng(0)
    X, weights = generator.normal(size=(60, width)), generator.random(60)
    y = X[:, :1] + generator.normal(size=(60, 1))
    penalty = 100  # the largest that is tried, so that there is no choice
    linear = fit_ridge(X, y, weights, least_penalty=penalty)
    peer = Ridge(penalty * weights.sum()).fit(X, y[:, 0], weights)
    np.testing.assert_allclose(linear.outputs(X)[:, 0], peer.predict(X), atol=1e-9)


def test_a_linear_model_of_counts_agrees_with_scikit_learn():
    generator = np.random.default_rng(1)
    X = generator.uniform(-1, 1, (1000, 3))
    y = generator.poisson(np.exp(2 * X[:, 0] + 1))
    model = tn.Regressor(loss="poisson").fit(X, y)
    peer = PoissonRegressor(alpha=0, tol=1e-8).fit(X, y)
    assert "linear model" in model.summary()
    np.testing.assert_allclose(model.predict(X), peer.predict(X), rtol=0.01)


@pytest.mark.parametrize("solver", ["adam", "lm"])
def test_a_linear_model_carries_on_straight_and_below_zero(solver):
    x = np.arange(0, 11.0)[:, None]
    model = tn.Regressor(solver=solver).fit(x, 2 * x[:, 0] + 1)
    np.testing.assert_allclose(model.predict([[100], [-50]]), [201, -99], rtol=1e-4)


def test_whole_numbers_that_only_happen_to_be_positive_have_no_floor():
    generator = np.random.default_rng(0)
    sun = generator.uniform(10, 16, (200, 1))
    temperature = np.round(4 * sun[:, 0] - 36 + generator.normal(size=200))
    model = tn.Regressor().fit(sun, temperature)
    assert model.predict([[7.5]])[0] < -2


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
