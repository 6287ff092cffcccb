"""An ensemble sheds the inputs that it does not need, and predicts as well."""

import numpy as np
import pytest

import tinynn as tn


def table(columns, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(600, columns))
    return X, X[:, 0] + 2 * (X[:, 1] > 0.5) + 0.2 * generator.normal(size=600)


def test_a_pruned_model_has_fewer_inputs_is_as_good_and_its_score_is_not_flattered(monkeypatch):
    (X, y), (new, new_y) = table(4), table(4, seed=1)
    pruned = tn.Regressor(n_networks=5).fit(X, y)
    monkeypatch.setattr("tinynn.estimators.ensemble.solver.pruned", lambda _, same, __: same)
    whole = tn.Regressor(n_networks=5).fit(X, y)
    assert pruned.networks_[0].sizes[0] < whole.networks_[0].sizes[0]
    assert pruned.score(new, new_y) > whole.score(new, new_y) - 0.01
    assert pruned.validation_score_ == whole.validation_score_
    assert not pruned.left_out_


def test_layers_that_the_user_sized_are_left_alone():
    model = tn.Regressor((40, 24), n_networks=1).fit(*table(4))
    assert model.networks_[0].sizes == (4, 40, 24, 1)


def test_a_wide_table_loses_useless_columns_and_says_which():
    (X, y), (new, new_y) = table(320), table(320, seed=1)
    X[::9, 5] = np.nan
    model = tn.Regressor().fit(X, y)
    assert len(model.left_out_) > 150
    assert not {"x0", "x1", "x5"} & set(model.left_out_)
    assert set(model.left_out_.values()) == {"of no help among so many columns"}
    assert model.score(new, new_y) > 0.8
    restored = tn.Regressor.from_dict(model.to_dict())
    np.testing.assert_array_equal(restored.predict(new), model.predict(new))


def test_a_rare_category_that_matters_survives():
    X, y = table(2)
    rare = np.arange(600) % 100 == 0
    model = tn.Regressor().fit(
        {"a": X[:, 0], "b": X[:, 1], "c": np.where(rare, "r", "-")}, y + 5 * rare
    )
    usual, special = model.predict({"a": [0, 0], "b": [0, 0], "c": ["-", "r"]})
    assert special - usual == pytest.approx(5, abs=1)
