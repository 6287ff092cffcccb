from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tinynn as tn


def table(rows, seed):
    """The noise grows with the second column."""
    generator = np.random.default_rng(seed)
    X = generator.uniform(size=(rows, 2))
    return X, np.sin(5 * X[:, 0]) + (0.05 + 0.5 * X[:, 1]) * generator.normal(size=rows)


(X, Y), (NEW, NEW_Y) = table(3000, 0), table(5000, 1)


def covered(model, X, y, coverage=0.9):
    low, high = model.predict_interval(X, coverage)
    return (low <= y) & (y <= high)


def widths(model, X):
    low, high = model.predict_interval(X)
    return high - low


@pytest.fixture(scope="module")
def model():
    return tn.Regressor().fit(X, Y)


@pytest.mark.parametrize("coverage", [0.5, 0.8, 0.9, 0.99])
def test_coverage_is_as_asked(model, coverage):
    assert covered(model, NEW, NEW_Y, coverage).mean() == pytest.approx(coverage, abs=0.03)


def test_intervals_follow_the_noise(model):
    quiet, noisy = NEW[:, 1] < 0.2, NEW[:, 1] > 0.8
    assert widths(model, NEW[noisy]).mean() > 3 * widths(model, NEW[quiet]).mean()
    for rows in (quiet, noisy):
        assert covered(model, NEW, NEW_Y)[rows].mean() == pytest.approx(0.9, abs=0.05)


def test_intervals_widen_outside_the_training_range(model):
    inside, near, far, blank = widths(model, [[x, 0.1] for x in (0.9, 1.3, 3, np.nan)])
    assert 2 * inside < near < far / 3
    assert np.isfinite(blank)


@pytest.mark.parametrize("seen", [12, 60])
def test_a_new_category_widens_them_by_as_much_as_its_column_matters(seen):
    generator = np.random.default_rng(5)
    shop, idle = generator.integers(200, size=6000), generator.choice(["a", "b"], 6000)
    y = 3 * np.sin(np.arange(200))[shop] + 0.3 * generator.normal(size=6000)
    rows, old = pd.DataFrame({"shop": [f"s{k}" for k in shop], "idle": idle}), shop < seen
    model = tn.Regressor().fit(rows[old], y[old])
    assert covered(model, rows[~old], y[~old], 0.8).mean() > 0.8
    usual = widths(model, rows[old]).mean()
    assert widths(model, rows[old].assign(idle="c")).mean() < 1.5 * usual


def test_a_coverage_that_is_no_number_is_refused(model):
    with pytest.raises(TypeError, match="coverage must be a number"):
        model.predict_interval(NEW, "0.9")


def test_higher_coverage_is_wider_even_past_the_held_out_rows():
    model = tn.Regressor().fit(X[:40], Y[:40])
    ends = [model.predict_interval(NEW, coverage) for coverage in (0.01, 0.9, 0.99, 0.9999)]
    lows, highs = np.swapaxes(ends, 0, 1)
    assert (np.diff([*lows[::-1], *highs], axis=0) > 0).all()
    assert ((lows[0] <= model.predict(NEW)) & (model.predict(NEW) <= highs[0])).all()


@pytest.mark.parametrize("settings", [{}, {"solver": "lm", "hidden_layer_sizes": (8,)}])
def test_each_target_keeps_its_link_and_its_floor(settings, tmp_path):
    y, new_y = (np.c_[np.exp(5 * v), (v + 1).clip(0), v] for v in (Y, NEW_Y))
    model = tn.Regressor(**settings).fit(X, y)
    low, high = model.predict_interval(NEW)
    assert low[:, 0].min() > low[:, 1].min() == 0 > low[:, 2].min()
    assert covered(model, NEW, new_y).mean(axis=0) == pytest.approx([0.9] * 3, abs=0.05)
    tn.save(model, tmp_path / "model.tnn")
    assert np.array_equal(tn.load(tmp_path / "model.tnn").predict_interval(NEW), (low, high))


def test_with_groups_the_coverage_is_for_new_groups():
    generator, groups = np.random.default_rng(2), np.arange(6000) // 15
    rows = np.c_[generator.normal(size=(400, 4))[groups], generator.normal(size=6000)]
    y = rows[:, 4] + generator.normal(size=400)[groups] + 0.05 * generator.normal(size=6000)
    model = tn.Regressor().fit(rows[:3000], y[:3000], groups=groups[:3000])
    assert covered(model, rows[3000:], y[3000:]).mean() == pytest.approx(0.9, abs=0.06)


def test_with_a_clock_the_latest_rows_calibrate():
    log = pd.DataFrame(
        {"time": pd.date_range("2020-01-01", periods=2400, freq="h"), "x": X[:2400, 0]}
    )
    noise = np.where(np.arange(2400) < 1200, 0.1, 0.5)
    y = 5 * log.x + noise * np.random.default_rng(3).normal(size=2400)
    model = tn.Regressor().fit(log[:1800], y[:1800])
    assert covered(model, log[1800:], y[1800:]).mean() == pytest.approx(0.9, abs=0.05)


def test_coverage_is_by_weight():
    heavy = np.arange(3000) % 2 == 0
    y = 5 * X[:, 0] + np.where(heavy, 0.1, 1) * np.random.default_rng(4).normal(size=3000)
    model = tn.Regressor().fit(X, y, np.where(heavy, 1, 1e-3))
    assert covered(model, X, y)[heavy].mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("coverage", [0, 1, 90, np.nan])
def test_a_coverage_that_is_no_share_is_refused(model, coverage):
    with pytest.raises(ValueError, match="coverage must be above 0 and below 1"):
        model.predict_interval(NEW, coverage)


def test_a_model_with_no_held_out_rows_says_so():
    with pytest.raises(ValueError, match="too few rows"):
        tn.Regressor().fit(X[:12], Y[:12]).predict_interval(NEW)


def test_a_version_1_model_says_to_fit_again():
    model = tn.load(Path(__file__).parents[2] / "fixtures" / "regressor-v1.tnn")
    with pytest.raises(ValueError, match="Fit it again"):
        model.predict_interval(NEW)


def test_malformed_stored_intervals_are_refused(model):
    data = model.to_dict()
    data["intervals"]["quantiles"] = data["intervals"]["quantiles"][1:]
    with pytest.raises(ValueError, match="intervals are malformed"):
        tn.Regressor.from_dict(data)
