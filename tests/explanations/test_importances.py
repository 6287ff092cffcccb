import numpy as np
import pytest

import tinynn as tn
from tinynn.explanations.importances import permutation_importances
from tinynn.explanations.scoring import judge_numbers


def ranked(predict, X, y):
    evaluation = judge_numbers(["y"], y, predict(X), np.ones(len(X)))
    columns = {f"x{place}": [place] for place in range(X.shape[1])}
    return permutation_importances(predict, X.shape[1], X, columns, evaluation, seed=0)


def test_a_sums_columns_get_twice_their_share_of_the_variance():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    slopes = np.array([[1.0], [2.0], [0.0]])
    importances = ranked(lambda X: X @ slopes, X, X @ slopes)
    assert list(importances) == ["x1", "x0", "x2"]
    assert list(importances.values()) == pytest.approx([1.6, 0.4, 0], rel=0.08)


def test_a_wide_table_spends_its_rows_on_the_columns_that_matter_even_a_rare_flag():
    X = np.random.default_rng(0).normal(size=(4000, 400))
    X[:, 7] = np.arange(4000) % 500 == 0
    predicted = []

    def predict(X):
        predicted.append(len(X))
        return X[:, :1] + X[:, 7:8] / np.sqrt(0.002)

    importances = ranked(predict, X, predict(X))
    assert [importances["x0"], importances["x7"]] == pytest.approx([1, 1], rel=0.15)
    assert sum(predicted) < 300 * 400


def test_the_models_own_predictions_stand_in_for_a_missing_y(case, kind):
    model, X, y = case(kind)
    with_y, without = tn.explain(model, X, y).importances, tn.explain(model, X).importances
    assert list(with_y)[2:] == list(without)[2:] == ["age", "idle"]
    assert without["town"] == pytest.approx(with_y["town"], rel=0.4)


def test_rows_of_no_weight_do_not_count(case):
    model, X, y = case()
    in_ash = X["town"] == "Ash"
    assert tn.explain(model, X, y, sample_weight=in_ash).importances["town"] == 0


def test_a_long_table_whose_rows_alternate_is_sampled_fairly():
    X = np.column_stack([np.arange(20_000) % 2, np.zeros(20_000)])
    assert ranked(lambda X: X[:, :1], X, X[:, :1])["x0"] == pytest.approx(2, rel=0.05)
