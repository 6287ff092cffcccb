"""Panels whose series each have a level and a trend of their own."""

from functools import cache

import numpy as np
import pandas as pd

import tinynn as tn


def panel(stores=12, months=40, walk=0.3, noise=0.1, slopes=0.5, price=2.0):
    """Return a table sorted by store, its target, and a mask of the last four months."""
    generator = np.random.default_rng(0)
    store, month = np.divmod(np.arange(stores * months), months)
    prices = generator.normal(size=len(store))
    steps = generator.normal(scale=walk, size=(stores, months))
    y = generator.normal(100, 20, stores)[store] + steps.cumsum(axis=1).ravel()
    y += slopes * np.linspace(-1, 1, stores)[store] * month - price * prices
    X = pd.DataFrame(
        {
            "store": np.char.add("s", store.astype(str)),
            "when": pd.date_range("2019-01-01", periods=months, freq="MS")[month],
            "price": prices,
        }
    )
    return X, y + generator.normal(scale=noise, size=len(y)), month >= months - 4


def in_numbers(X):
    """Return the panel with codes for its stores, which are in regions, and numbered periods."""
    store = X["store"].str[1:].astype(int)
    period = X["when"].rank(method="dense").astype(int)
    codes = np.random.default_rng(1).permutation(store.max() + 1)[store]
    return pd.DataFrame({"a": codes % 3, "b": codes // 3 * 7, "c": period, "d": X["price"]})


def in_years_and_months(X):
    dates = X["when"].dt
    return X.drop(columns="when").assign(year=dates.year, month=dates.month)


FORMS = {"dates": lambda X: X, "numbers": in_numbers, "months": in_years_and_months}


@cache
def fitted(form="dates", **settings):
    """Return a model of the earlier months, with the whole table in that form."""
    X, y, later = panel()
    X = FORMS[form](X)
    return tn.Regressor(effort=0.4, **settings).fit(X[~later], y[~later]), X, y, later


def over_last_value(predicted, y, later):
    """Return the RMSE on the later rows, over that of repeating each store's last value."""
    lasts = np.repeat(y[np.flatnonzero(~later & np.roll(later, -1))], 4)
    return np.sqrt(np.mean((predicted - y[later]) ** 2) / np.mean((lasts - y[later]) ** 2))
