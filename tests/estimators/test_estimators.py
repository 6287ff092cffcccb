"""What Classifier and Regressor learn, and what they say about it."""

import copy
import enum
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics

import tinynn as tn
from tinynn.limits import MAX_CLASSES

generator = np.random.default_rng(0)
X, NEW = generator.normal(size=(2, 400, 3))


def truth(X):
    return X[:, 0] + X[:, 1] * X[:, 2]


Y = truth(X) + 0.1 * generator.normal(size=400)
Colour = enum.Enum("Colour", "RED GREEN")


@pytest.fixture(scope="module")
def regressor():
    return tn.Regressor().fit(X, Y)


@pytest.mark.parametrize("gate", ["and", "xor"])
def test_gates_are_solved_from_four_rows_on_every_seed(gate):
    X, y = tn.datasets.gate(gate)
    for seed in range(20):
        model = tn.Classifier(random_state=seed).fit(X, y)
        assert model.score(X, y) == 1
    assert model.validation_score_ is None
    assert "Too few rows" in model.stop_reason_


def test_the_validation_score_is_close_to_the_score_on_new_rows(regressor):
    score = regressor.score(NEW, truth(NEW))
    assert score == pytest.approx(metrics.r2_score(truth(NEW), regressor.predict(NEW)))
    assert score > 0.95
    assert regressor.validation_score_ == pytest.approx(score, abs=0.04)
    assert f"{regressor.validation_score_:.4f}" in regressor.summary()


@pytest.mark.parametrize("factor", [1e6, 1e-6, 1e200, 1e-200])
def test_the_units_of_the_targets_and_columns_do_not_matter(regressor, factor):
    score = tn.Regressor().fit(X * factor, Y * factor).score(NEW * factor, truth(NEW) * factor)
    assert score == pytest.approx(regressor.score(NEW, truth(NEW)), abs=0.005)


def test_a_column_near_1_7e9_that_varies_by_60_keeps_its_detail():
    seconds = np.random.default_rng(1).uniform(0, 60, (300, 1))
    model = tn.Regressor().fit(1.7e9 + seconds, seconds[:, 0])
    assert model.score(1.7e9 + seconds, seconds[:, 0]) > 0.999


@pytest.mark.parametrize("networks", ["auto", 1])
@pytest.mark.parametrize("outlier", [1e9, -1e300])
def test_one_wild_outlier_leaves_the_other_rows_well_fitted(networks, outlier):
    wild = X.copy()
    wild[7, 0] = outlier
    assert tn.Regressor(n_networks=networks).fit(wild, Y).score(NEW, truth(NEW)) > 0.9


def test_codes_and_sentinels_are_learned():
    generator = np.random.default_rng(2)
    codes, x = generator.integers(20, size=1200), generator.normal(size=1200)
    y = generator.normal(size=20)[codes] + x
    table = np.c_[codes, np.where(generator.random(1200) < 0.1, -999, x)]
    assert tn.Regressor().fit(table[:900], y[:900]).score(table[900:], y[900:]) > 0.85


def test_several_targets_keep_their_units_and_names():
    y = pd.DataFrame({"large": 1e6 * X[:, 0], "small": 1e-6 * X[:, 1], "fixed": 0.1})
    model = tn.Regressor().fit(X, y)
    assert model.target_names_ == ["large", "small", "fixed"]
    assert model.score(X, y[["small", "fixed", "large"]]) > 0.99
    assert model.predict(X[:1]).shape == (1, 3)
    assert (model.predict(NEW)[:, 2] == 0.1).all()


def test_a_column_of_targets_trains_as_a_flat_one(regressor):
    assert np.array_equal(tn.Regressor().fit(X, Y[:, None]).predict(X)[:, 0], regressor.predict(X))


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "A", " a"],
        [True, False],
        [-5, 2**60 + 1],
        [1.0, 2.0],
        [b"x", b"y"],
        np.array(["b", 1], object),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    ],
)
def test_labels_of_any_type_come_back_as_given(labels):
    numbers = np.arange(12) % len(labels)
    y = np.array(labels)[numbers]
    model = tn.Classifier().fit(numbers[:, None], y)
    for each in (model, tn.Classifier.from_dict(model.to_dict())):
        predicted = each.predict(numbers[:, None])
        assert predicted.tolist() == y.tolist()
        assert predicted.dtype == y.dtype
    np.testing.assert_allclose(model.predict_proba(numbers[:, None]).sum(axis=1), 1, atol=1e-12)


def test_stored_classes_that_their_type_would_merge_are_refused():
    stored = tn.Classifier().fit([[0], [1]], ["high", "low"]).to_dict()
    stored["target"]["dtype"] = "bool"
    with pytest.raises(ValueError, match="classes are not of the type bool"):
        tn.Classifier.from_dict(stored)


def test_labels_that_cannot_be_stored_still_train_and_pickle():
    model = tn.Classifier().fit([[0], [1]], list(Colour))
    assert pickle.loads(pickle.dumps(model)).predict([[1]])[0] is Colour.GREEN
    with pytest.raises(TypeError, match="can be stored as classes"):
        model.to_dict()


@pytest.mark.parametrize("networks", ["auto", 1])
def test_a_class_with_one_row_stays_in_training(networks):
    rows = np.r_[X[:60], [[0, 5, 5]]]
    y = [*np.where(X[:60, 0] > 0, "up", "down").tolist(), "lone"]
    assert tn.Classifier(n_networks=networks).fit(rows, y).predict(rows[-1:])[0] == "lone"


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (tn.Classifier, ["a"] * 4, "only one class, 'a'"),
        (tn.Classifier, ["a", "b", None, "a"], "missing .* at row 2"),
        (tn.Classifier, ["a", "b", np.nan, "a"], "missing .* at row 2"),
        (tn.Classifier, [0.5, 1, 2, 3], "continuous"),
        (tn.Classifier, [0, 1], "X has 4 rows, but y has 2"),
        (tn.Regressor, [1, np.nan, 2, 3], "missing .* at row 1"),
        (tn.Regressor, [1, np.inf, 2, 3], "infinite value at row 1"),
        (tn.Regressor, ["1", "2", "cat", "3"], "'cat' at row 2.*Classifier"),
    ],
)
def test_bad_targets_are_refused_with_the_cause(estimator, y, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(X[:4], y)


def test_too_many_classes_are_refused():
    y = np.arange(MAX_CLASSES + 1)
    with pytest.raises(ValueError, match="the limit is"):
        tn.Classifier().fit(y[:, None], y)


@pytest.mark.parametrize(
    "option",
    [
        {"hidden_layer_sizes": (0,)},
        {"n_networks": 0},
        {"activation": "step"},
        {"solver": "lm"},
        {"rate": -1},
        {"n_jobs": 0},
        {"random_state": "x"},
        {"class_weight": {"yes": 2}},
    ],
)
def test_a_bad_parameter_is_named(option):
    with pytest.raises((ValueError, TypeError), match=next(iter(option))):
        tn.Classifier(**option).fit(X, Y > 0)


def test_a_failed_fit_leaves_the_model_as_it_was(regressor):
    model = copy.deepcopy(regressor)
    with pytest.raises(ValueError, match="no column"):
        model.fit(np.ones((5, 2)), [1e6, 2, 3, 4, 5])
    assert np.array_equal(model.predict(X), regressor.predict(X))


def test_stopping_on_150_rows_is_judged_on_loss_and_no_worse_than_not_stopping():
    rows, y = datasets.make_classification(2150, 10, flip_y=0.15, random_state=0)
    model = tn.Classifier().fit(rows[:150], y[:150])
    for history in model.histories_:
        kept = history.validation_loss[history.iterations == history.best]
        assert kept == history.validation_loss.min()
    unstopped = tn.Network([10, 32, 32, 1], "relu")
    unstopped.fit(rows[:150], y[:150], loss="cross_entropy", rate=0.01)
    assert model.score(rows[150:], y[150:]) >= np.mean(
        (unstopped.forward(rows[150:])[:, 0] > 0.5) == y[150:]
    )


@pytest.mark.parametrize("estimator", [tn.Classifier, tn.Regressor])
@pytest.mark.parametrize("seed", range(3))
def test_noise_is_no_better_than_a_constant_and_says_so(estimator, seed):
    with pytest.warns(tn.TrainingWarning, match="no better than a constant"):
        model = estimator().fit(X, np.random.default_rng(seed + 5).integers(2, size=400))
    assert "no better than a constant" in model.summary()


def test_rows_of_weight_zero_change_nothing(regressor):
    rows, y = np.r_[X, 1e6 * NEW], np.r_[Y, np.full(400, 1e300)]
    model = tn.Regressor().fit(rows, y, sample_weight=np.arange(800) < 400)
    np.testing.assert_allclose(model.predict(X), regressor.predict(X), atol=1e-4)


def test_weights_settle_rows_that_disagree():
    rows, y = np.r_[X, X], np.r_[X[:, 0] + 1, X[:, 0] - 1]
    model = tn.Regressor().fit(rows, y, sample_weight=np.repeat([9e30, 1e30], 400))
    assert np.mean(model.predict(X) - X[:, 0]) == pytest.approx(0.8, abs=0.1)


def test_balanced_class_weights_find_more_of_a_rare_class():
    y = X[:, 0] + NEW[:, 0] > 1.8
    plain, balanced = (tn.Classifier(class_weight=w).fit(X, y) for w in (None, "balanced"))
    assert balanced.predict(X)[y].mean() > plain.predict(X)[y].mean() + 0.2
    assert plain.baseline_score_ == pytest.approx(1 - y.mean())


def test_the_seed_decides_the_model_and_the_threads_do_not(regressor):
    expected = regressor.predict(X)
    for threads in (1, 3):
        assert np.array_equal(tn.Regressor(n_jobs=threads).fit(X, Y).predict(X), expected)
    assert not np.array_equal(tn.Regressor(random_state=1).fit(X, Y).predict(X), expected)


def test_one_small_network_has_one_input_for_each_ordinary_column():
    model = tn.Classifier((16,), n_networks=1).fit(X, Y > 0)
    assert [network.sizes for network in model.networks_] == [(3, 16, 1)]


def test_the_jacobian_matches_differences_in_the_users_units():
    table = {"c": np.ones(400), "a": 1e3 * X[:, 0], "k": np.where(X[:, 2] > 0, "x", "y")}
    table["b"] = 1e-3 * np.exp(X[:, 1])
    y = np.c_[50 * Y + 99 * (X[:, 0] > 0), X[:, 1]]
    model = tn.Regressor(activation="tanh").fit(table, y)
    table |= {"a": table["a"] + 3, "b": table["b"] * 1.003}  # ramps end at training values
    slopes = model.jacobian(table)
    assert slopes.shape == (400, 2, 4)
    assert not slopes[:, :, [0, 2]].any()
    for position, name, nudge in ((1, "a", 1.0), (3, "b", 1e-6)):
        up, down = (model.predict({**table, name: table[name] + h}) for h in (nudge, -nudge))
        error = np.abs((up - down) / (2 * nudge) - slopes[:, :, position])
        # A few rows sit on a kink between two ramps.
        assert (
            np.quantile(error, 0.9, axis=0) < 2e-3 * np.abs(slopes[:, :, position]).max(0)
        ).all()
    assert not model.jacobian({"a": None, "k": "x", "b": 1e-3})[0, :, 1].any()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data["columns"].pop(),
        lambda data: data["networks"].clear(),
        lambda data: data["columns"][0].update(operations=data["columns"][0]["operations"] + 5),
        lambda data: data["columns"][0].update(center=float("nan")),
        lambda data: data["columns"][0].update(kind="picture"),
        lambda data: data["target"].update(scale=[1.0, 2.0]),
        lambda data: data["params"].update(colour=1),
    ],
)
def test_malformed_plain_data_is_refused(regressor, damage):
    data = regressor.to_dict()
    assert tn.Regressor.from_dict(data).summary() == regressor.summary()
    damage(data)
    with pytest.raises(ValueError):
        tn.Regressor.from_dict(data)


def test_a_rate_that_overflows_is_named():
    with pytest.raises(tn.DivergenceError, match=r"rate=1e\+09"):
        tn.Regressor(rate=1e9).fit(X, Y)


def test_a_constant_target_is_predicted_exactly_and_called_no_better_than_a_constant():
    with pytest.warns(tn.TrainingWarning, match="no better than a constant"):
        model = tn.Regressor(n_networks=1).fit(X, np.full(400, 0.1))
    assert (model.predict(NEW) == 0.1).all()
    assert model.validation_score_ == model.baseline_score_ == 1


def test_two_useful_columns_are_found_among_hundreds():
    wide = np.random.default_rng(3).normal(size=(700, 300))
    y = wide[:, 0] + wide[:, 1]
    assert tn.Regressor().fit(wide[:500], y[:500]).score(wide[500:], y[500:]) > 0.9


@pytest.mark.parametrize("wild", [[1e3], [-1e30], [-9999, -9999, 1e6]])
def test_wild_targets_are_named_and_do_not_ruin_the_fit(wild):
    y = Y.copy()
    y[7 : 7 + len(wild)] = wild
    with pytest.warns(tn.TrainingWarning, match=r"without (row 7|rows 7, 8, 9), where") as caught:
        model = tn.Regressor(n_networks=1).fit(X, y)
    assert len(caught) == 1
    assert model.n_rows_ == len(y) - len(wild)
    assert model.score(NEW, truth(NEW)) > 0.9


def test_far_out_targets_that_a_column_explains_are_learned():
    jackpot = np.arange(2000) % 100 == 0
    small = np.random.default_rng(0).normal(size=2000)
    model = tn.Regressor(n_networks=1).fit(np.c_[jackpot, small], small + 1000 * jackpot)
    assert model.predict([[1, 0]]) == pytest.approx(1000, rel=0.05)


def test_a_constant_target_is_named_as_the_cause():
    with pytest.warns(tn.TrainingWarning, match="y is the same in every row"):
        tn.Regressor(n_networks=1, steps=16).fit(X, np.full(len(X), 0.1))


def test_score_does_not_give_zero_for_the_right_labels_in_another_form():
    labels = (X[:, 0] > 0).astype(int)
    with pytest.raises(TypeError, match="y holds '0', '1', but the classes are 0, 1"):
        tn.Classifier(n_networks=1, steps=16).fit(X, labels).score(X, labels.astype(str))
    days = labels.astype("datetime64[D]")
    assert tn.Classifier(n_networks=1).fit(X, days.astype("datetime64[ns]")).score(X, days) > 0.9


def test_one_row_of_a_frame_gives_what_it_does_among_others():
    pd = pytest.importorskip("pandas")
    turns = np.arange(120)
    frame = pd.DataFrame(
        {
            "text": np.array(["a", "b", None])[turns % 3],
            "code": pd.Categorical(np.where(turns % 7, turns % 4 + 10, np.nan)),
            "count": pd.array([None if turn % 5 == 0 else turn % 9 for turn in turns], "Int64"),
            "flag": turns % 2 == 0,
            "single": X[:120, 0].astype(np.float32),
            "when": pd.date_range("2024", periods=120, freq="7h", tz="+05:00").where(turns % 8 > 0),
            "wait": pd.to_timedelta(turns % 11, unit="m"),
        }
    )
    model = tn.Regressor((8,), 1, steps=5, split="random")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.fit(frame, X[:120, 0])
    assert not model.left_out_
    singly = [model.predict(frame[row : row + 1])[0] for row in range(12)]
    np.testing.assert_allclose(singly, model.predict(frame[:12]), atol=1e-5)
