"""Fitted state is one snapshot: the old model or the new, and never a mixture."""

import copy
import threading

import numpy as np
import pandas as pd
import pytest

import tinynn as tn
from tinynn.estimators import fit

X = np.random.default_rng(0).normal(size=(200, 3))


def test_an_unfitted_model_has_no_fitted_attributes():
    assert not any(hasattr(tn.Regressor(), name) for name in ("networks_", "target_scale_"))


def test_an_interrupt_in_the_second_training_of_a_fit_leaves_the_old_model(monkeypatch):
    model = tn.Regressor(n_networks=1).fit(X, X[:, 0])
    before, build, calls = model.predict(X), fit._build_model, []

    def interrupted(*arguments):
        if calls:
            raise KeyboardInterrupt
        calls.append(None)
        return build(*arguments)

    monkeypatch.setattr(fit, "_build_model", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit({"day": pd.date_range("2020", periods=200), "x": X[:, 1]}, 100 * X[:, 1])
    np.testing.assert_array_equal(model.predict(X), before)


def test_a_refit_in_the_middle_of_a_prediction_does_not_reach_it():
    old = tn.Regressor(n_networks=1).fit(X, X[:, 0])
    model = copy.copy(old)

    class RefitsWhenRead:
        def __array__(self, dtype=None, copy=None):
            other = threading.Thread(target=model.fit, args=(X, 1000 + 50 * X[:, 1]))
            other.start()
            other.join()
            return X

    np.testing.assert_array_equal(model.predict(RefitsWhenRead()), old.predict(X))
    assert model.predict(X).mean() > 900
