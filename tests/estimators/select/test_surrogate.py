from dataclasses import replace

import numpy as np
import oracle
import pytest

import tinynn as tn
from tinynn.errors import TrainingWarning
from tinynn.estimators.select import levenberg


def gas(rows, seed=0):
    """Moles, kelvin and cubic metres, and the pressure in pascals."""
    X = np.random.default_rng(seed).uniform([1, 250, 0.01], [2, 400, 0.03], (rows, 3))
    return X, 8.314 * X[:, 0] * X[:, 1] / X[:, 2]


def fit(X, y, sample_weight=None, **options):
    return tn.Regressor(solver="lm", **options).fit(X, y, sample_weight)


def error(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2, axis=0)) / y.std(axis=0)


@pytest.fixture(scope="module")
def model():
    return fit(*gas(800))


def test_the_defaults_fit_a_smooth_function_closely(model):
    assert error(model, *gas(2000, seed=1)) < 2e-5
    assert model.validation_score_ > 1 - 1e-9
    assert "on held-out rows" in model.stop_reason_


def test_the_derivatives_are_the_functions_own_in_the_users_units(model):
    X, pressure = gas(200, seed=1)
    exact = pressure[:, None] / X * [1, 1, -1]
    np.testing.assert_allclose(model.jacobian(X)[:, 0], exact, rtol=3e-3)


def test_an_ensembles_jacobian_matches_float64_differences_also_beyond_the_range():
    X, y = gas(150)
    model = fit(X, np.column_stack([y, X[:, 1] ** 2]), hidden_layer_sizes=6, n_networks=2, steps=20)
    center = np.array([column.center for column in model.columns_])
    slope = np.array([column.scale * column.operations[0].weight for column in model.columns_])

    def predict(spread):
        outputs = [oracle.forward(net, spread) for net in model.networks_]
        return np.mean(outputs, axis=0) * model.target_scale_

    rows = np.vstack([X[:20], X.max(axis=0) * 1.5, X.min(axis=0) / 2])
    expected = oracle.differences(predict, (rows - center) * slope)
    scale = model.target_scale_[:, None]
    np.testing.assert_allclose(model.jacobian(rows) / slope / scale, expected / scale, atol=1e-5)
    assert not np.array_equal(*(net.parameters for net in model.networks_))


@pytest.mark.parametrize("copies", [1, 4])
def test_noise_is_averaged_out_even_when_rows_are_repeated(copies):
    X, y = gas(200)
    noisy = y + np.random.default_rng(1).normal(0, 0.2 * y.std(), 200)
    model = fit(X.repeat(copies, axis=0), noisy.repeat(copies))
    assert error(model, *gas(2000, seed=1)) < 0.12
    assert model.validation_score_ < 0.99


def test_many_ripples_are_not_taken_for_noise():
    X = np.linspace(0, 6, 400)[:, None]
    assert error(fit(X, np.sin(8 * X[:, 0])), X[1:] - 0.007, np.sin(8 * (X[1:, 0] - 0.007))) < 1e-3


def test_sample_weights_settle_a_conflict():
    X, y = gas(200)
    weights = np.repeat([3.0, 1.0], 200)
    model = fit(np.vstack([X, X]), np.append(y, 1.1 * y), weights, hidden_layer_sizes=6)
    assert np.median(model.predict(X) / y) == pytest.approx(1.025, abs=0.006)


def test_a_large_table_is_fitted_on_a_sample_and_then_on_every_row(monkeypatch):
    monkeypatch.setattr(levenberg.LevenbergFit, "_sample_for", lambda *_: slice(113))
    model = fit(*gas(2000), hidden_layer_sizes=(8, 8), steps=50)
    [history] = model.histories_
    assert history.best > 50
    assert history.validation_loss[history.best - 1] < history.validation_loss[:50].min() / 4
    assert len(history.loss) == len(history.validation_loss) == history.iterations[-1]


def test_a_wide_network_goes_on_from_a_narrow_one_and_uses_every_neuron(monkeypatch):
    monkeypatch.setattr(levenberg, "_WIDTH", 3)
    model = fit(*gas(300), hidden_layer_sizes=(9, 8), steps=30)
    [history], [network] = model.histories_, model.networks_
    assert network.sizes == (3, 9, 8, 1)
    assert network.parameters.all()
    assert history.loss[30] <= history.loss[29]
    assert history.loss[-1] < history.loss[29] / 20


def test_a_fit_that_does_not_carry_over_to_new_rows_warns():
    X = np.random.default_rng(0).uniform(-1, 1, (70, 4))
    with pytest.warns(TrainingWarning, match="overfits.*more rows"):
        fit(X, X[:, 0] + np.sin(3 * X[:, 1] * X[:, 2]), weight_decay=0)


def test_too_few_rows_to_check_warns():
    with pytest.warns(TrainingWarning, match="none can be held out"):
        model = fit(*gas(8))
    assert model.validation_score_ is None


@pytest.mark.filterwarnings("ignore:The model overfits")
def test_the_same_seed_gives_the_same_model():
    X, y = gas(100)
    first, again, other = (fit(X, y, steps=5, random_state=s).predict(X) for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_too_many_parameters_point_to_adam():
    with pytest.raises(ValueError, match=r"limit for solver='lm'.*solver='adam'"):
        fit(*gas(100), hidden_layer_sizes=(100, 100))


def test_idle_inputs_are_switched_off():
    X = np.random.default_rng(0).uniform(0, 1, (1200, 10))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3]
    model = fit(X[:200], y[:200])
    slopes = np.abs(model.jacobian(X[200:])).mean(axis=(0, 1))
    assert error(model, X[200:], y[200:]) < 5e-3
    assert slopes[4:].max() < 1e-3 * slopes[:4].min()


def test_an_exact_plane_needs_few_rows():
    X = np.random.default_rng(0).normal(size=(500, 8))
    y = X @ np.arange(1, 9) + 3
    assert error(fit(X[:50], y[:50]), X, y) < 1e-5


def test_float32_arithmetic_can_follow_the_weights():
    X = np.random.default_rng(1).uniform(-np.pi, np.pi, (400, 3))
    y = np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2
    double = fit(X, y, hidden_layer_sizes=(8, 8), activation="silu").snapshot().predictor
    single = replace(double, float64=False)
    np.testing.assert_allclose(single.outputs(X, 1), double.outputs(X, 1), atol=3e-5, rtol=0)


def grid(*counts):
    axes = np.meshgrid(*(np.linspace(0, 1, count) for count in counts), indexing="ij")
    return np.column_stack([axis.ravel() for axis in axes])


@pytest.mark.parametrize("counts", [(200,), (15, 15)])
def test_a_grid_in_order_is_fitted_closely_between_its_points(counts):
    X, between = grid(*counts), np.random.default_rng(0).random((500, len(counts)))
    model = fit(X, np.sin(4 * X[:, 0]) * np.cos(X[:, -1]))
    assert error(model, between, np.sin(4 * between[:, 0]) * np.cos(between[:, -1])) < 1e-5
    assert "untested" not in model.summary()


def sweep(pressures=(1, 2, 5, 10)):
    kelvin, bar = np.meshgrid(np.linspace(300, 400, 60), pressures)
    return {"kelvin": kelvin.ravel(), "bar": bar.ravel()}, (kelvin / 300 * np.sqrt(bar)).ravel()


@pytest.mark.parametrize("pressures", [(1, 2.5, 10), (0.5, 1.5)])
@pytest.mark.parametrize("solver", ["lm", "adam"])
def test_the_gaps_of_a_sweep_that_can_spare_no_level_are_called_untested(solver, pressures):
    model = tn.Regressor(solver=solver, steps=30).fit(*sweep(pressures))
    assert "The gaps between the levels of 'bar' are untested." in model.summary()
    assert ("untested between the levels of 'bar'" in model.stop_reason_) == (solver == "lm")


@pytest.mark.filterwarnings("ignore:The model overfits")  # it has only ten steps
def test_flags_and_counts_are_no_sweep():
    generator = np.random.default_rng(0)
    X = np.c_[generator.random(200), generator.integers(2, size=200), generator.poisson(1, 200)]
    assert "untested" not in fit(X, np.sin(X.sum(axis=1)), steps=10).summary()


@pytest.mark.filterwarnings("ignore:The model overfits")
def test_with_levels_as_groups_the_score_is_of_new_levels_and_every_level_is_learned():
    X, y = sweep()
    model = tn.Regressor(solver="lm").fit(X, y, groups=X["bar"])
    assert "untested" not in model.summary()
    assert 1 - model.validation_score_ > 1e-3
    assert error(model, X, y) < 0.02


@pytest.mark.parametrize("split", ["groups", "time", "validation"])
def test_rows_that_are_not_independent_decide_when_to_stop(split):
    X, y = gas(200)
    y += np.random.default_rng(1).normal(0, 0.2 * y.std(), 200)
    given = {"groups": np.arange(200) // 5} if split == "groups" else {}
    given = {"validation": gas(50, seed=2)} if split == "validation" else given
    model = tn.Regressor((8,), solver="lm", split="time" if split == "time" else "auto")
    [history] = model.fit(X, y, **given).histories_
    assert history.best == history.validation_loss.argmin() + 1
    assert {"groups": "new groups", "time": "later rows"}.get(split, split) in model.summary()
