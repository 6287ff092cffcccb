"""The reported score holds on later rows, on new groups and despite copies."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn import metrics

import tinynn as tn

pytestmark = pytest.mark.filterwarnings("ignore:The model is no better")


def wandering(generator, shape, memory=0.98):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], generator.normal(size=shape), axis=0)


def split_of(X, y, estimator=tn.Regressor, groups=None, **options):
    model = estimator(hidden_layer_sizes=2, n_networks=1, steps=1, **options)
    return model.train(X, y, None, groups, None).split


def noisy(rows, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, 6))
    return X, X[:, 0] + generator.normal(size=rows)


def subjects(count, seed):
    """Each subject has a mark in the inputs, and an offset that only the mark could tell."""
    generator = np.random.default_rng(seed)
    groups = generator.permutation(np.arange(count).repeat(40))
    X = generator.normal(size=(count, 4))[groups] + 0.05 * generator.normal(size=(len(groups), 4))
    x = generator.normal(size=len(groups))
    return np.c_[x, X], x + generator.normal(size=count)[groups], groups


@pytest.mark.parametrize("order", ["together", "apart"])
def test_copies_neither_flatter_the_score_nor_harm_the_model(order):
    (X, y), new = noisy(300), noisy(5000, seed=1)
    rows = np.arange(300).repeat(3) if order == "together" else np.tile(np.arange(300), 3)
    once, thrice = tn.Regressor().fit(X, y), tn.Regressor().fit(X[rows], y[rows])
    assert thrice.validation_score_ == pytest.approx(once.validation_score_, abs=0.08)
    assert thrice.score(*new) > once.score(*new) - 0.04
    assert "copies together" in thrice.summary() and "copies" not in once.summary()


@pytest.mark.parametrize("split", ["auto", "random"])
def test_repeated_random_labels_are_not_reported_as_learned(split):
    X, y = noisy(40)[0], np.random.default_rng(1).integers(2, size=40)
    model = tn.Classifier(split=split).fit(np.tile(X, (10, 1)), np.tile(y, 10))
    assert model.validation_score_ < 0.75


@pytest.mark.parametrize("estimator", [tn.Classifier, tn.Regressor])
def test_a_lookup_by_code_is_not_a_table_of_copies(estimator):
    codes = np.random.default_rng(0).integers(60, size=1200)
    split = split_of({"zip": [f"z{code}" for code in codes]}, codes * 7 % 60, estimator)
    assert len(set(split.units)) == 1200


def test_copies_of_one_measured_input_stay_together():
    X, y = noisy(100)
    assert len(set(split_of(X[:, :1].repeat(3, axis=0), y.repeat(3)).units)) == 100


def test_rows_that_are_equal_by_chance_are_not_copies():
    generator = np.random.default_rng(0)
    X = generator.integers(2, size=(600, 3))
    y = X[:, 0] ^ X[:, 1] ^ (generator.random(600) < 0.1)
    assert tn.Classifier().fit(X, y).validation_score_ == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("solver", ["adam", "lm"])
@pytest.mark.filterwarnings("ignore:The model overfits")
def test_with_groups_the_score_is_for_new_groups(solver):
    (X, y, groups), (new, new_y, _) = subjects(60, 0), subjects(300, 1)
    model = tn.Regressor(solver=solver).fit(X, y, groups=[f"s{n}" for n in groups])
    assert model.validation_score_ < model.score(new, new_y) + 0.25
    assert "new groups" in model.summary()
    assert tn.Regressor(solver=solver).fit(X, y).validation_score_ > 0.85


def test_every_fold_keeps_groups_whole_and_copies_together():
    X, y, groups = subjects(12, 0)
    X, y, groups = np.r_[X, X[groups == 3]], np.r_[y, y[groups == 3]], np.r_[groups, [12] * 40]
    folds = split_of(X, y, groups=groups).folds(5)
    assert sorted(np.concatenate([fold.validation for fold in folds])) == list(range(len(y)))
    for training, validation in folds:
        assert set(groups[training]).isdisjoint(groups[validation])
        assert (3 in groups[validation]) == (12 in groups[validation])


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"split": "groups"}, {}, "pass groups="),
        ({"split": "later"}, {}, "split must be"),
        ({}, {"groups": [1] * 60}, "same group"),
        ({}, {"groups": [1, 2]}, r"groups has shape \(2,\)"),
        ({}, {"groups": [1, None, 2] * 20}, "blank at row 1"),
        ({}, {"validation": 0.2}, r"must be \(X, y\)"),
        ({}, {"validation": (np.ones((3, 6)), [1, 2])}, "In the validation data: X has 3 rows"),
        ({}, {"validation": (np.ones((3, 2)), [1, 2, 3])}, "X has 2 features"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        tn.Regressor(**options).fit(*noisy(60), **arguments)


def test_a_log_with_no_clock_is_held_out_in_stretches():
    generator = np.random.default_rng(0)
    X = wandering(generator, (6000, 6))
    y = X[:, 0] + wandering(generator, 6000)
    model = tn.Regressor().fit(X[:2000], y[:2000])
    assert "stretches" in model.summary()
    assert model.validation_score_ < model.score(X[2000:], y[2000:]) + 0.15
    assert tn.Regressor(split="random").fit(X[:2000], y[:2000]).validation_score_ > 0.8


def test_a_log_of_one_class_after_another_holds_out_stretches_of_each():
    y = np.arange(4).repeat(250)
    split = split_of(wandering(np.random.default_rng(0), (1000, 5)) + y[:, None], y, tn.Classifier)
    assert split.kind == "stretches"
    assert all(set(y[fold.validation]) == {0, 1, 2, 3} for fold in split.folds(5))


@pytest.mark.parametrize("key", ["class", "input", "target", "two inputs", "grid"])
def test_a_sorted_table_is_not_a_log(key):
    generator = np.random.default_rng(0)
    y = generator.integers(30, size=900)
    X = 3 * generator.normal(size=(30, 5))[y] + generator.normal(size=(900, 5))
    if key != "class":
        X = generator.normal(size=(900, 1)) + 0.2 * generator.normal(size=(900, 5))
        X[:, 1] = X[:, 1].round() if key == "two inputs" else X[:, 1]
        if key == "grid":
            X = np.stack(np.meshgrid(*[np.linspace(0, 1, 9)] * 3), axis=-1).reshape(-1, 3)
        y = X.sum(axis=1)
    order = np.lexsort({"class": [y], "target": [y], "input": X.T[:1]}.get(key, X.T[:3]))
    if key == "two inputs":
        order = np.lexsort(X.T[:2])
    estimator = tn.Classifier if key == "class" else tn.Regressor
    assert split_of(X[order], y[order], estimator).kind == "random"


@pytest.mark.parametrize("solver", ["adam", "lm"])
@pytest.mark.filterwarnings("ignore:The model overfits")
def test_the_users_validation_rows_score_the_delivered_model_and_are_not_learned(solver):
    (X, y), (held, held_y) = noisy(400), noisy(200, seed=1)
    weights = np.linspace(0, 1, 200)
    model = tn.Regressor(solver=solver).fit(X, y, validation=(held, held_y, weights))
    assert model.validation_score_ == pytest.approx(model.score(held, held_y, weights), abs=1e-5)
    assert model.n_rows_ == 400 and "199 given for validation" in model.summary()
    shifted = tn.Regressor(solver=solver).fit(X, y, validation=(held + 50, held_y + 100))
    assert shifted.outside_range(held + 50).all()
    assert abs(shifted.predict(X).mean() - y.mean()) < 1


@pytest.mark.parametrize("cuts", [[1.5], [-1, 1]])
def test_a_classifiers_figures_are_scikit_learns(cuts):
    (X, y), (held, held_y) = noisy(400), noisy(300, seed=1)
    labels = np.array(["a", "b", "c"])
    y, held_y = labels[np.digitize(y, cuts)], labels[np.digitize(held_y, cuts)]
    model = tn.Classifier().fit(X, y, validation=(held, held_y))
    chances, predicted = model.predict_proba(held), model.predict(held)
    expected = {
        "log_loss": metrics.log_loss(held_y, chances),
        "balanced_accuracy": metrics.balanced_accuracy_score(held_y, predicted),
    }
    if len(cuts) == 1:
        expected["auc"] = metrics.roc_auc_score(held_y, chances[:, 1])
    assert model.validation_metrics_ == pytest.approx(expected, abs=1e-5)
    score = model.validation_score_
    assert score == pytest.approx(np.mean(predicted == held_y))
    assert model.validation_spread_ == pytest.approx(np.sqrt(score * (1 - score) / 299))
    with pytest.raises(ValueError, match="validation data: y has 'z'"):
        model.fit(X, y, validation=(held[:2], ["a", "z"]))


def test_the_spread_is_the_scatter_of_the_score_over_samples_of_rows():
    X, y = noisy(100)
    models = [tn.Regressor((), 1).fit(X, y, validation=noisy(200, seed)) for seed in range(1, 41)]
    scatter = np.std([model.validation_score_ for model in models])
    assert np.mean([model.validation_spread_ for model in models]) == pytest.approx(
        scatter, rel=0.3
    )


def test_split_time_with_no_date_takes_the_rows_order():
    split = split_of(*noisy(200), split="time")
    assert split.test.tolist() == list(range(150, 200))


def test_rows_of_one_time_and_of_one_group_are_not_cut_apart():
    days = pd.date_range("2020", periods=43).repeat(7)
    X, y = {"day": days, "x": noisy(301)[0][:, 0]}, noisy(301)[1]
    assert len(split_of(X, y).test) % 7 == 0
    assert len(split_of(X, y, groups=np.arange(301) // 43, split="time").test) % 43 == 0


@pytest.mark.parametrize(
    ("name", "start", "kind"),
    [
        ("Year", 1900, "time"),
        ("uptime (ms)", 0, "time"),
        ("years_served", 0, "random"),
        ("time", 0, "random"),
    ],
)
def test_numbers_that_count_time_are_a_clock_if_the_rows_follow_them(name, start, kind):
    X, y = noisy(100)
    table = pd.DataFrame({name: start + np.arange(100), "x": X[:, 0]})
    assert split_of(table, y).kind == kind
    assert split_of(table.sample(frac=1, random_state=0), y).kind == "random"
    assert split_of(table[[name]], y).kind == "random"


def test_a_year_and_a_month_make_a_clock_together():
    days = pd.date_range("2020", periods=600)
    split = split_of({"Year": days.year, "Month": days.month, "Day": days.day}, noisy(600)[1])
    assert split.test.tolist() == np.flatnonzero(days >= "2021-04").tolist()


def test_a_group_with_most_of_the_rows_is_always_learned_from():
    split = split_of(*noisy(300), groups=np.arange(300) >= 280)
    assert all(fold.validation.tolist() == list(range(280, 300)) for fold in split.folds(5))
    assert tn.Regressor().fit(*noisy(300), groups=np.arange(300) >= 280).validation_spread_ > 0.05


def test_a_few_columns_that_drift_loosely_are_not_near_copies():
    X = wandering(np.random.default_rng(0), (1000, 6), memory=0.75)
    assert split_of(X, noisy(1000)[1]).kind == "random"


def test_a_slow_drift_under_measurement_noise_is_a_log():
    X = wandering(np.random.default_rng(0), (1000, 6), memory=0.99) + 0.5 * noisy(1000, 1)[0]
    assert split_of(X, noisy(1000)[1]).kind == "stretches"


def test_many_features_of_overlapping_windows_are_near_copies():
    X = lfilter(np.ones(4), 1, np.random.default_rng(0).normal(size=(1000, 20)), axis=0)
    assert split_of(X, noisy(1000)[1]).kind == "stretches"


def test_a_count_that_is_nearly_always_zero_is_not_a_sweep():
    X, y = noisy(300)
    X[:, 1] = 8 * (np.arange(300) % 50 == 0)
    assert "untested" not in tn.Regressor().fit(X, y).summary()
