"""Small models of made-up tables, each fitted once."""

import warnings

import numpy as np
import pandas as pd
import pytest

import tinynn as tn

QUICK = {"hidden_layer_sizes": (16, 8), "n_networks": 1, "steps": 600}


def houses(rows, seed):
    """Returns a table with a column of each kind, and a price that depends on all but `idle`."""
    chance = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "area": chance.uniform(50, 150, rows),
            "town": chance.choice(["Ash", "Birch", "Cedar"], rows),
            "age": np.where(chance.random(rows) < 0.1, np.nan, chance.integers(0, 80, rows)),
            "idle": chance.normal(size=rows),
            "same": 1.0,
        }
    )
    rate = X["town"].map({"Ash": 2.0, "Birch": 3.0, "Cedar": 4.0})
    price = rate * X["area"] - X["age"].fillna(100) + chance.normal(0, 15, rows)
    return X, price.rename("price")


TARGETS = {
    "price": lambda price: price,
    "two classes": lambda price: pd.Series(np.where(price > 370, "dear", "fair"), name="band"),
    "many classes": lambda price: pd.cut(price, [-999, 180, 300, 999], labels=list("abc")),
    "two targets": lambda price: pd.DataFrame({"price": price, "tax": np.sqrt(price + 100)}),
}


@pytest.fixture(scope="session")
def case():
    """Gives a kind of target's model, and new rows with their answers."""
    models = {}

    def case(kind="price"):
        if kind not in models:
            X, price = houses(800, seed=0)
            estimator = tn.Classifier if "classes" in kind else tn.Regressor
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                models[kind] = estimator(**QUICK).fit(X, TARGETS[kind](price))
        X, price = houses(500, seed=1)
        return models[kind], X, TARGETS[kind](price)

    return case


@pytest.fixture(params=TARGETS)
def kind(request):
    return request.param


@pytest.fixture
def training_rows():
    return houses(800, seed=0)


@pytest.fixture
def quick():
    return dict(QUICK)
