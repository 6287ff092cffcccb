import copy
import pickle

import numpy as np
import pytest

import tinynn as tn


def test_a_later_fit_or_a_change_to_the_table_does_not_reach_an_explanation(quick):
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = tn.Regressor(**quick).fit(X, X[:, 0] + X[:, 1] / 3)
    expected = tn.explain(copy.deepcopy(model), X).importances
    explanation = tn.explain(model, X)
    model.fit(X, X[:, 0] / 3 + X[:, 1])
    X[:] = 0
    assert explanation.importances == expected


def test_an_explanation_survives_pickling(case):
    explanation = tn.explain(*case())
    assert pickle.loads(pickle.dumps(explanation)).html == explanation.html


def test_columns_are_matched_by_name_in_any_container(case):
    model, X, y = case()
    reordered = {name: X[name].tolist() for name in reversed(X.columns)} | {"price": y}
    assert tn.explain(model, reordered, y).importances == tn.explain(model, X, y).importances


def test_a_model_in_integers_is_explained_as_it_predicts(case, quick):
    _, X, y = case()
    model = tn.Regressor(precision="int8", **quick).fit(X, y)
    explanation = tn.explain(model, X[:50])
    total = explanation.base + sum(explanation.contributions(X[:3]).values())
    np.testing.assert_allclose(total, model.predict(X[:3]))


def test_what_cannot_be_explained_is_refused_with_the_cause(case, quick):
    model, X, y = case("two classes")
    stream = np.random.default_rng(0).normal(size=(800, 1)) * np.repeat([1, 5], 400)[:, None]
    windowed = tn.Classifier(window=8, **quick).fit(stream, np.repeat([0, 1], 400))
    for arguments, options, message in [
        ((tn.Neuron.random(2), X), {}, "Only a Classifier or a Regressor .* not a Neuron"),
        ((tn.Regressor(), X), {}, "not fitted"),
        ((windowed, stream), {}, "with a window .* ranks its channels"),
        ((model, X.drop(columns="age")), {}, "lacks the column 'age'"),
        ((model, X.assign(area=np.inf)), {}, "infinite.*'area'"),
        ((model, X, y[:9]), {}, "500 rows, but y has 9"),
        ((model, X, y == "dear"), {}, "y holds False, True, but the classes are 'dear', 'fair'"),
        ((model, X), {"positive": "cheap"}, "positive must be one of 'dear', 'fair'"),
        ((case()[0], X), {"positive": 1}, "two classes, and this one predicts numbers"),
        ((model, X), {"random_state": -1}, "random_state must be at least 0"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            tn.explain(*arguments, **options)
