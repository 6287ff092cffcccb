"""The models that both exporters are tested on, each with rows to try."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from typed_tables import encoder_for

import tinynn as tn
from tinynn.tables.columns import column_to_dict
from tinynn.tables.operations import Blank, Feature, Lookup

ACTIVATIONS = ["identity", "step", "sigmoid", "tanh", "relu", "silu"]
AWKWARD = [
    'say "hi"', "*/ int x; /*", "back\\", "line\nbreak", "température", "温度", "湿度", "a b",
    "a-b", "a_b", "what??/", "$_real", "%s {0}", "\u202egnp", "INPUTS", "(a|b)+", "nul\0l",
    "label",
]  # fmt: skip


class Case(NamedTuple):
    model: Any
    X: Any  # a matrix, or a dict of columns

    def expected(self):
        """(rows, outputs) from Python."""
        name = next(n for n in ("forward", "predict_proba", "predict") if hasattr(self.model, n))
        out = np.asarray(getattr(self.model, name)(self.X), np.float64)
        return out.reshape(len(out), -1)

    def check(self, found):
        expected = self.expected()
        # A regressor's scale is its spread, so that a large offset cannot hide an error.
        spread = isinstance(self.model, tn.Regressor)
        scale = expected.std(axis=0) if spread else np.abs(expected).max()
        assert found.shape == expected.shape
        assert (np.abs(found - expected) <= 1e-5 * scale).all()


def network(sizes, activation, output, spread=1.0):
    generator = np.random.default_rng(sizes)
    model = tn.Network(sizes, activation, output)
    for biases in model.biases:
        biases[:] = generator.normal(0, 0.3, len(biases))
    return Case(model, generator.normal(0, spread, (40, sizes[0])).astype(np.float32))


def neuron(activation):
    X = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32)
    return Case(tn.Neuron([0.38, -1.9, 3e-7], 0.01, activation), X)


def fit(estimator, X, y, **settings):
    return estimator(**{"hidden_layer_sizes": (6,), "n_networks": 1} | settings).fit(X, y)


def mixed_table(rows=300):
    generator = np.random.default_rng(1)
    size, colour = generator.normal(20, 4, rows), generator.choice(["red", "Sky blue", "tan"], rows)
    table = {
        "id": np.array([f"row {at}" for at in range(rows)], object),
        "size": np.where(generator.random(rows) < 0.1, np.nan, size),
        "colour": np.where(generator.random(rows) < 0.1, None, colour),
        "income": generator.lognormal(3, 2, rows),
        "constant": np.full(rows, 0.1),
        "grade": generator.choice(["1", "2", "3+"], rows).astype(object),
        "year": generator.integers(2001, 2024, rows).astype(float),
    }
    score = size / 4 + (colour == "red") + np.log(table["income"]) / 2 + (table["grade"] == "2")
    return table, score


def with_surprises(table):
    """The first rows gain what training never saw."""
    table = {name: column[:60].copy() for name, column in table.items()}
    table["colour"][:3] = "mauve", " RED ", "sky  BLUE"
    table["grade"][3:5] = None, "4"
    table["income"][5:8] = np.nan, 1e9, -50
    return table


def mixed(estimator, target, **settings):
    table, score = mixed_table()
    return Case(fit(estimator, table, target(score), **settings), with_surprises(table))


def thirds(score):
    return np.array(["low", "mid", "high"])[np.digitize(score, np.quantile(score, [0.33, 0.67]))]


def numeric(shift=0.0, stretch=1.0, target=lambda y: y[:, 0], **settings):
    X = np.random.default_rng(2).uniform(-1, 1, (200, 3))
    y = np.column_stack([np.sin(2 * X[:, 0]) + X[:, 1], X[:, 0] - X[:, 2] ** 2])
    X[:, 0] = shift + stretch * X[:, 0]
    return Case(fit(tn.Regressor, X, target(y), **settings), X[:50])


def dated():
    days = np.random.default_rng(3).integers(0, 600, 200)
    table = {"when": np.datetime64("2024-03-01T12:00:00") + days.astype("timedelta64[s]")}
    return Case(fit(tn.Regressor, table, days / 600), table)


def calendar():
    """A network on all that a date offers, before and after 1970."""
    when = np.datetime64("1968-03-01T00:00:00") + np.arange(200) * np.timedelta64(400_001, "s")
    when[::11] = np.datetime64("NaT")
    table = {"when": when}
    data = fit(tn.Regressor, table, np.arange(200)).to_dict()
    encoder = encoder_for(table)
    data["columns"] = list(map(column_to_dict, encoder.encoding.columns))
    data["networks"] = [tn.Network([encoder.encoding.features, 6, 1], "tanh", "identity").to_dict()]
    return Case(tn.Regressor.from_dict(data | {"intervals": None, "forecast": None}), table)


def in_seconds(example):
    seconds = (example.X["when"] - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return Case(example.model, {"when": seconds})


def looked_up():
    """Tables of values for words, for scattered codes and for consecutive ones."""
    generator = np.random.default_rng(7)
    labels = {
        "word": np.array(list("cabd"), object),
        "scattered": [30, -7, 2.5, 1000],
        "run": [9.0, 10, 11, 12],
    }
    table = {name: generator.choice(v, 200) for name, v in labels.items()}
    model = fit(
        tn.Regressor,
        table,
        (table["word"] == "a") + generator.normal(0, 0.1, 200),
        categorical=list(table),
    )
    columns = []
    for column in model.columns_:
        values = generator.normal(size=(3, 4)).astype(np.float32)
        features = [Feature("effect", (Lookup(v, 0.5), Blank(0.3))) for v in values]
        columns.append(replace(column, features=(column.features[1], *features)))
    for name, new in zip(table, ("e", 31, 9.5), strict=True):
        table[name][:2] = new, None
    return Case(
        tn.Regressor.from_dict(model.to_dict() | {"columns": list(map(column_to_dict, columns))}),
        table,
    )


def marked_blanks():
    """A model that remembers -999 as a blank."""
    table = dict(zip("ab", np.random.default_rng(8).normal(size=(2, 200)), strict=True))
    y = np.where(np.arange(200) % 5, table["a"], 3) + table["b"]
    table["a"][::5] = np.nan
    data = fit(tn.Regressor, table, y).to_dict()
    data["columns"][0]["reading"] = {"blanks": ["-999", "n.a."]}
    table["a"][::5] = table["b"][:3] = -999
    return Case(tn.Regressor.from_dict(data), table)


def coded():
    import pandas as pd

    codes = np.random.default_rng(4).choice([-1, 3, 10, 2.5], 200)
    model = fit(tn.Classifier, {"code": pd.Series(codes, dtype="category")}, 7 * (codes == 3) - 2)
    return Case(model, {"code": np.array([-1, 3, 10, 2.5, 0, 1, np.nan])})


def blanks_only():
    size = np.random.default_rng(6).normal(size=200)
    cabins = np.array([f"C{at}" if at % 3 else None for at in range(200)], object)
    table = {"cabin": cabins, "size": size}
    return Case(fit(tn.Regressor, table, size + (np.arange(200) % 3 == 0)), table)


def awkward():
    generator = np.random.default_rng(5)
    labels = np.array([*AWKWARD, "long" * 1100], object)[np.arange(380) % (len(AWKWARD) + 1)]
    table = {name: generator.normal(size=len(labels)) for name in AWKWARD}
    table["*/"] = np.array([*AWKWARD, "other"], object)[np.arange(380) % (len(AWKWARD) + 1)]
    return Case(fit(tn.Classifier, table, labels), table)


def in_integers(estimator, target, **settings):
    """A reading can round either way from float64, so Python gets the floats that C does."""
    model, X = mixed(estimator, target, precision="int8", **settings)
    return Case(
        model, {k: v.astype("f").astype("d") if v.dtype == float else v for k, v in X.items()}
    )


def counts_and_plane(score):
    return np.column_stack([np.exp(2 * score), 1e7 - score])


def daily():
    """A log whose target follows the hour and the weekday."""
    hours = np.arange(1500)
    table = {"when": np.datetime64("1969-12-01T00:00:07") + hours * np.timedelta64(3541, "s")}
    y = np.sin(hours * 3541 / 86400 * 2 * np.pi) + (hours * 3541 // 86400 % 7 == 2) + hours / 900
    return in_seconds(Case(fit(tn.Regressor, table, y, precision="int8"), table))


def unlike_members():
    case = numeric(n_networks=3)
    data = case.model.to_dict()
    features = case.model.networks_[0].sizes[0]
    data["networks"][1] = tn.Network([features, 5, 9, 1], "silu", "identity").to_dict()
    return Case(tn.Regressor.from_dict(data), 0.9 * case.X)  # training values lie on kinks


BUILDERS = {
    **{f"neuron_{a}": lambda a=a: neuron(a) for a in ACTIVATIONS if a != "silu"},
    **{f"network_{a}": lambda a=a: network([5, 11, 3], a, a) for a in ACTIVATIONS},
    "saturated": lambda: network([3, 6, 5, 4, 2], ["silu", "tanh", "sigmoid"], "identity", 300),
    "wide": lambda: network([27, 35, 26, 2], ["relu", "tanh"], "softmax"),
    "single_layer": lambda: network([1, 1], "tanh", "sigmoid", 1000),
    "binary": lambda: mixed(tn.Classifier, lambda score: score > np.median(score)),
    "multiclass": lambda: mixed(tn.Classifier, thirds, n_networks=2, activation="tanh"),
    "defaults": lambda: mixed(
        tn.Regressor, np.exp2, hidden_layer_sizes="auto", n_networks="auto", loss="mse"
    ),
    "two_targets": lambda: numeric(target=lambda y: y * [1e6, 1e-6], activation="tanh"),
    "timestamp": lambda: numeric(1.7e9, 60, activation="tanh"),
    "offset_target": lambda: numeric(target=lambda y: 1.7e9 + y[:, :1]),
    "tiny_column": lambda: numeric(0, 1e-60),
    "close_fit": lambda: numeric(target=lambda y: y, solver="lm"),
    "close_silu": lambda: numeric(
        target=lambda y: np.exp(y[:, 0]), solver="lm", activation="silu", loss="log", steps=30
    ),
    "dated": dated,
    "calendar": lambda: in_seconds(calendar()),
    "looked_up": looked_up,
    "marked_blanks": marked_blanks,
    "coded": coded,
    "blanks_only": blanks_only,
    "awkward": awkward,
    "unlike_members": unlike_members,
    "int8_binary": lambda: in_integers(tn.Classifier, lambda score: score > np.median(score)),
    "int8_classes": lambda: in_integers(tn.Classifier, thirds, hidden_layer_sizes=(9, 5)),
    "int8_targets": lambda: in_integers(tn.Regressor, counts_and_plane),
    "int8_small": lambda: in_integers(
        tn.Regressor, np.exp2, hidden_layer_sizes="auto", max_bytes=400
    ),
    "int8_daily": daily,
    "float_small": lambda: mixed(tn.Classifier, thirds, hidden_layer_sizes="auto", max_bytes=700),
}
DOUBLES = {
    "timestamp",
    "offset_target",
    "tiny_column",
    "close_fit",
    "close_silu",
    "dated",
    "calendar",
    "int8_targets",
    "int8_daily",
}


@cache
def case(name):
    return BUILDERS[name]()


def perceptrons():
    """Step neurons whose sums are zero or a rounding error away from it, with their rows."""
    X = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)], np.float32)
    for weights, bias in (
        ([0.1, 0.2, 0.3], -0.3),
        ([0.1, 0.7, 0.1], -0.8),
        ([0.3, 0.6, 0.1], -0.9),
    ):
        yield Case(tn.Neuron(weights, bias, "step"), X)
