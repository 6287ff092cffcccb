import math

import numpy as np
import pytest

import tinynn as tn
from tinynn.explanations import shapley
from tinynn.explanations.shapley import Shapley


def exact(predict, background, row):
    """Returns Shapley values by their definition, over every subset of the columns."""
    count = len(row)
    subsets = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
    worth = np.array([predict(np.where(own, row, background)).mean(axis=0) for own in subsets])
    values = []
    for column in range(count):
        without = np.flatnonzero(~subsets[:, column])
        shares = [1 / count / math.comb(count - 1, size) for size in subsets[without].sum(axis=1)]
        values.append(shares @ (worth[without + 2**column] - worth[without]))
    return np.array(values)


def tangled(X):
    """Is a probability with interactions of two and of three columns. It ignores the last."""
    score = (
        X[:, 0] * X[:, 1] + X[:, 2] * X[:, 3] * X[:, 4] + np.abs(X[:, 5]) + X[:, 6:9].sum(axis=1)
    )
    return 1 / (1 + np.exp(1 - score[:, None]))


@pytest.fixture(scope="module")
def table():
    return np.random.default_rng(0).normal(size=(300, 10))


def test_values_are_within_five_percent_of_exact_ones_on_ten_columns(table):
    values = Shapley(tangled, 10, table, np.ones(300), seed=0).values(table[:12])
    truth = np.array([exact(tangled, table, row) for row in table[:12]])
    assert np.sqrt(np.mean((values - truth) ** 2)) < 0.05 * truth.std()
    assert not values[:, -1].any()


def test_a_wide_table_takes_its_steps_in_blocks_and_finds_a_sum_of_columns():
    X = np.random.default_rng(0).normal(size=(400, 120))
    slopes = np.linspace(-1, 1, 120)
    values = Shapley(lambda X: X @ slopes[:, None], 120, X, np.ones(400), seed=0).values(X[:3])
    truth = (X[:3] - X.mean(axis=0)) * slopes
    assert np.sqrt(np.mean((values[:, :, 0] - truth) ** 2)) < 0.03 * truth.std()


def test_the_size_of_the_blocks_changes_nothing(table, monkeypatch):
    def values():
        return Shapley(tangled, 10, table, np.ones(300), seed=0).values(table[:3])

    usual = values()
    monkeypatch.setattr(shapley, "_CELLS_AT_ONCE", 10_007)
    monkeypatch.setattr(shapley, "_OUTPUTS_AT_ONCE", 1)
    np.testing.assert_allclose(values(), usual, atol=1e-12)


def test_contributions_and_the_base_sum_to_the_prediction(case, kind):
    model, X, _ = case(kind)
    explanation = tn.explain(model, X)
    rows = X[:20].assign(town=["Ash", "Elm", None, "Cedar"] * 5)
    parts = explanation.contributions(rows)
    assert list(parts) == ["area", "town", "age", "idle"]

    def predict(X):
        if "classes" not in kind:
            return model.predict(X)
        return model.predict_proba(X)[:, 1] if kind == "two classes" else model.predict_proba(X)

    assert parts["area"].shape == predict(rows).shape
    np.testing.assert_allclose(explanation.base + sum(parts.values()), predict(rows), atol=1e-9)
    np.testing.assert_allclose(explanation.base, predict(X).mean(axis=0))


def test_a_seed_fixes_a_rows_contributions_whatever_else_is_asked(case):
    model, X, _ = case()
    together = tn.explain(model, X).contributions(X[:9])["town"]
    assert tn.explain(model, X).contributions(X[4:5])["town"] == together[4]
    other = tn.explain(model, X, random_state=1).contributions(X[:9])["town"]
    assert (other != together).any()
    np.testing.assert_allclose(other, together, atol=0.03 * together.std())


def test_weights_choose_the_background(case):
    model, X, _ = case()
    in_ash = X["town"] == "Ash"
    explanation = tn.explain(model, X, sample_weight=in_ash * 2.0)
    assert explanation.base == pytest.approx(model.predict(X[in_ash]).mean())
    assert not explanation.contributions(X[in_ash][:5])["town"].any()


def test_one_column_gets_all_of_the_difference_and_one_row_none(quick):
    X = np.linspace(0, 1, 100)[:, None]
    model = tn.Regressor(split="random", **quick).fit(X, X[:, 0] ** 2)
    explanation = tn.explain(model, X)
    parts = explanation.contributions(X[:3])
    np.testing.assert_allclose(parts["x0"], model.predict(X[:3]) - explanation.base)
    assert tn.explain(model, X[:1]).contributions(X[:1])["x0"] == pytest.approx(0)


def test_rows_shared_among_threads_get_the_values_that_they_get_alone(table):
    values = Shapley(tangled, 10, table, np.ones(300), seed=0, threads=3).values
    np.testing.assert_array_equal(values(table[:150])[[0, 64, 149]], values(table[[0, 64, 149]]))
