import warnings

import numpy as np
import pandas as pd
import pytest

import tinynn as tn

generator = np.random.default_rng(0)
X, NEW = generator.uniform(size=(2, 600, 2))
SOLVERS = [{}, {"solver": "lm", "hidden_layer_sizes": (4,)}]


def truth(X):
    return 100 + 20 * np.sin(4 * X[:, 0])


Y = truth(X) + generator.normal(size=600)


@pytest.mark.parametrize("settings", SOLVERS)
@pytest.mark.parametrize("typo", [1e5, -1e30, 1e300])
def test_a_lone_typo_is_set_aside_recorded_and_still_scored(typo, settings, tmp_path):
    y = np.where(np.arange(600) == 7, typo, Y)
    with pytest.warns(tn.TrainingWarning, match="Trained without row 7, where y is far beyond"):
        tn.save(tn.Regressor(**settings).fit(X, y), tmp_path / "model.tnn")
    model = tn.load(tmp_path / "model.tnn")
    assert model.score(NEW, truth(NEW)) > 0.99
    assert (model.set_aside_, model.n_rows_) == ([7], 599)
    assert model.validation_score_ < 0.1
    assert "Trained without row 7" in model.summary()
    assert "counts 1 set aside, and is 0.9" in model.summary()


@pytest.mark.parametrize("settings", SOLVERS)
def test_large_claims_are_kept_and_the_mean_is_right(settings):
    rows = np.tile(X, (4, 1)) + generator.normal(0, 0.01, (2400, 2))
    y = truth(rows) + (np.arange(2400) % 125 == 0) * generator.uniform(5e3, 15e3, 2400)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The model is no better than a constant")
        model = tn.Regressor(**settings).fit(rows, y)
    assert model.set_aside_ == []
    assert model.predict(NEW).mean() == pytest.approx(y.mean(), rel=0.05)
    assert model.validation_score_ < 0.1


@pytest.mark.parametrize(("code", "typo"), [(-999, 100), (9999.9, 100), (-9999, 1e7)])
def test_a_rare_code_for_a_blank_is_named(code, typo):
    y = np.where(np.arange(600) % 120 == 0, code, Y)
    y[1] = typo
    with pytest.warns(tn.TrainingWarning, match=f"y is {code}, .* --blanks={code}"):
        model = tn.Regressor().fit(X, y)
    assert len(model.set_aside_) == 5 + (typo > 100)
    assert model.score(NEW, truth(NEW)) > 0.98


def test_a_price_of_999_among_others_is_no_code():
    assert tn.Regressor().fit(X, np.minimum(9 * Y, 999)).set_aside_ == []


def test_rows_keep_their_numbers_beside_rows_of_weight_0():
    y = np.where(np.isin(np.arange(600), [2, 300]), 1e6, Y)
    with pytest.warns(tn.TrainingWarning, match="row 300,"):
        assert tn.Regressor().fit(X, y, np.arange(600) >= 10).set_aside_ == [300]


@pytest.mark.parametrize(("row", "counted"), [(7, False), (590, True)])
def test_a_score_on_later_rows_counts_a_typo_only_among_them(row, counted):
    table = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=600), "x": X[:, 0]})
    with pytest.warns(tn.TrainingWarning, match=f"row {row},"):
        model = tn.Regressor().fit(table, np.where(np.arange(600) == row, 1e6, Y))
    assert (model.validation_score_ < 0.9) == counted


@pytest.mark.parametrize("settings", SOLVERS)
@pytest.mark.parametrize(("factor", "aside"), [(1e3, []), (1e12, [7])])
def test_a_typo_does_not_scale_a_target_that_spans_decades(factor, aside, settings):
    y = np.exp(9 * X[:, 0] + X[:, 1])
    y[7] *= factor
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Trained without row 7|The model is no better")
        model = tn.Regressor(**settings).fit(X, y)
    ratios = model.predict(NEW) / np.exp(9 * NEW[:, 0] + NEW[:, 1])
    assert (model.loss_, model.set_aside_) == ("log", aside)
    assert np.median(ratios) == pytest.approx(1, abs=0.04)
