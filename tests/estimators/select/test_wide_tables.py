"""Useless columns do little harm, and rare ones that matter are not lost among them."""

import numpy as np
import pytest

import tinynn as tn


def table(columns, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(600, columns))
    return X, X[:, 0] + 2 * (X[:, 1] > 0.5) + 0.2 * generator.normal(size=600)


def test_layers_that_the_user_sized_are_left_alone():
    model = tn.Regressor((40, 24), n_networks=1).fit(*table(4))
    assert model.networks_[0].sizes == (4, 40, 24, 1)


def test_a_few_useful_columns_are_found_among_hundreds():
    (X, y), (new, new_y) = table(320), table(320, seed=1)
    X[::9, 5] = np.nan
    model = tn.Regressor().fit(X, y)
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
