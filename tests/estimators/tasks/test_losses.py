import numpy as np
import pandas as pd
import pytest

import tinynn as tn
from tinynn.estimators.data.labelled import Labelled
from tinynn.estimators.options import Options, Parameters
from tinynn.estimators.tasks.regression import Regression
from tinynn.estimators.type.losses import regression_tasks
from tinynn.tables.table import as_table

generator = np.random.default_rng(0)
X, NEW = generator.uniform(size=(1500, 2)), generator.uniform(0.02, 0.98, (1000, 2))
SOLVERS = [{}, {"solver": "lm", "hidden_layer_sizes": (6,)}]


def mean(X):
    return np.exp(3 * np.sin(4 * X[:, 0]) + X[:, 1] - 1)


def rate(X):
    return 1e13 * np.exp(-(8000 + 3000 * X[:, 1]) / (290 + 310 * X[:, 0]))


COUNTS = generator.poisson(mean(X))


@pytest.mark.parametrize(
    ("y", "loss", "floor"),
    [
        (COUNTS, "poisson", 0),
        (np.maximum(X[:, 0] - 0.6, 0) * 99.5, "poisson", 0),
        (rate(X), "log", 0),
        (np.exp(-5300 / (200 + 1800 * X[:, 0])), "log", 0),
        (np.rint(100 + 50 * X[:, 0]), "mse", -np.inf),
        ((X[:, 0] - 0.5) ** 2, "mse", 0),
        (X[:, 0] > 0.9, "mse", 0),
        (10 + X[:, 0], "mse", -np.inf),
        (COUNTS - 1, "mse", -np.inf),
        (np.zeros(1500), "mse", 0),
    ],
)
def test_auto_chooses_from_the_targets(y, loss, floor):
    data = Labelled.of(as_table(X), y[:, None] * 1.0, np.ones(len(y)))
    options = Options.checked(Parameters(), ("adam",))
    task, *_ = regression_tasks(options, Regression.unscaled(["y"], True), data, None)
    assert (task.name, task.floor.item()) == (loss, floor)


@pytest.mark.parametrize("settings", SOLVERS)
@pytest.mark.parametrize("loss", ["auto", "mse", "poisson"])
def test_counts_are_never_negative_and_their_mean_is_right(loss, settings):
    model = tn.Regressor(loss=loss, **settings).fit(X, COUNTS)
    assert model.predict(generator.uniform(-2, 3, (2000, 2))).min() >= 0
    assert model.predict(X).mean() == pytest.approx(COUNTS.mean(), rel=0.02)
    assert model.score(NEW, mean(NEW)) > 0.97
    assert f"Loss {model.loss_}:" in model.summary()
    assert "Never below 0." in model.summary()


def test_a_long_tail_that_is_a_columns_keeps_squared_error():
    x = np.random.default_rng(4).lognormal(0, 1.5, (1500, 1))
    y = 3 * x[:, 0] * np.random.default_rng(5).uniform(0.9, 1.1, 1500)
    assert tn.Regressor().fit(x, y).loss_ == "mse"
    assert tn.Regressor(loss="log", n_networks=1).fit(x, y).loss_ == "log"


@pytest.mark.parametrize("settings", SOLVERS)
def test_an_unusual_input_cannot_make_a_log_link_explode(settings):
    noise, far = np.random.default_rng(6).gamma(4, 0.25, 300), [[1.3, 0.5], [1.6, 0.5]]
    y = np.exp(8 * X[:300, 0]) * noise
    model = tn.Regressor(**settings).fit(X[:300], y)
    assert model.predict(far) == pytest.approx(1.5 * y.max())
    assert not model.jacobian(far).any()
    assert (model.predict_interval(far)[1] > 2 * y.max()).all()
    exact = tn.Regressor(solver="lm").fit(X[:300], y / noise)
    assert exact.predict(far)[0] == pytest.approx(np.exp(8 * 1.3), rel=0.01)


def test_a_target_that_merely_is_positive_can_be_predicted_below_0():
    model = tn.Regressor(solver="lm").fit(X, 1 + X[:, 0])
    assert model.predict([[-3.0, 0.5]]) == pytest.approx(-2, abs=1e-4)


@pytest.mark.parametrize(("solver", "share", "error"), [("lm", 1.0, 0.01), ("adam", 0.5, 0.05)])
def test_a_rate_over_ten_decades_is_right_at_both_ends(solver, share, error):
    model = tn.Regressor(solver=solver).fit(X[:400], rate(X[:400]))
    assert np.quantile(np.abs(model.predict(NEW) / rate(NEW) - 1), share) < error


@pytest.mark.parametrize("settings", SOLVERS)
def test_the_log_loss_gives_the_mean_where_noise_is_small_and_where_it_is_large(settings):
    rows = np.random.default_rng(1).uniform(size=(6000, 2))
    noise = 0.1 + rows[:, 1]
    y = mean(rows) * np.random.default_rng(2).lognormal(-(noise**2) / 2, noise)
    ratios = tn.Regressor(loss="log", **settings).fit(rows, y).predict(NEW) / mean(NEW)
    # A back-transformed logarithm gives 0.97 and 0.62.
    assert ratios[NEW[:, 1] < 0.2].mean() == pytest.approx(1, abs=0.08)
    assert ratios[NEW[:, 1] > 0.8].mean() == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("settings", SOLVERS)
def test_mae_gives_the_median(settings):
    y = 3 * np.sin(5 * X[:, 0]) + np.random.default_rng(3).lognormal(0, 1.2, len(X)) - 1
    errors = tn.Regressor(loss="mae", **settings).fit(X, y).predict(NEW) - 3 * np.sin(5 * NEW[:, 0])
    assert np.abs(errors).mean() < 0.25  # the mean is 1.05 away


@pytest.mark.parametrize(
    "settings", [{}, {"solver": "lm", "hidden_layer_sizes": (8,), "steps": 60}]
)
def test_targets_of_mixed_kinds_each_get_their_own_link(settings, tmp_path):
    y = pd.DataFrame({"rate": rate(X), "count": COUNTS, "signed": np.sin(6 * X[:, 1])})
    model = tn.Regressor(**settings).fit(X, y)
    rates, counts, signed = model.predict(NEW).T
    assert np.median(np.abs(rates / rate(NEW) - 1)) < 0.15
    assert counts.min() >= 0 > signed.min()
    assert np.abs(signed - np.sin(6 * NEW[:, 1])).mean() < 0.05
    assert "Loss log for 'rate'" in model.summary()
    tn.save(model, tmp_path / "model.tnn")
    assert np.array_equal(tn.load(tmp_path / "model.tnn").predict(NEW), model.predict(NEW))
    assert np.allclose(model.predict(NEW[:1]), model.predict(NEW)[:1], rtol=1e-5)


@pytest.mark.parametrize("y", [rate(X), np.maximum(X[:, 0] - 0.5, 0)])
def test_the_jacobian_follows_the_link_and_the_floor(y):
    model, step = tn.Regressor((5,), solver="lm", steps=30).fit(X, y), np.array([1e-6, 0])
    above, below = model.predict(NEW + step), model.predict(NEW - step)
    smooth = (above > 0) == (below > 0)
    slopes, expected = model.jacobian(NEW)[smooth, 0, 0], (above - below)[smooth] / 2e-6
    np.testing.assert_allclose(slopes, expected, rtol=0.01, atol=2e-3)
    assert (y.min() > 0) or (slopes == 0).any()


def test_a_trend_in_counts_goes_on_by_a_factor():
    days = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=800)})
    means = 2 * np.exp(np.arange(800) / 250)
    model = tn.Regressor(loss="poisson").fit(days[:600], generator.poisson(means[:600]))
    np.testing.assert_allclose(model.predict(days[600:]), means[600:], rtol=0.2)


def test_validation_rows_below_0_lift_the_floor():
    model = tn.Regressor().fit(X, COUNTS, validation=(NEW, mean(NEW) - 1))
    assert model.loss_ == "mse"


@pytest.mark.parametrize(
    ("loss", "y", "words"),
    [
        ("log", COUNTS, "needs targets above 0, but 'y' has 0"),
        ("poisson", COUNTS - 1, "needs targets of 0 or more, but 'y' has -1"),
        ("huber", COUNTS, "loss.*'poisson'"),
    ],
)
def test_a_loss_that_does_not_suit_is_refused(loss, y, words):
    with pytest.raises(ValueError, match=words):
        tn.Regressor(loss=loss).fit(X, y)
