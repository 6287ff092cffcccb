"""Classifier and Regressor with a window."""

import pickle

import numpy as np
import pytest
from made_up_streams import PITCHES, QUICK, WINDOW, fitted, recordings

import tinynn as tn
from tinynn.errors import TrainingWarning
from tinynn.estimators.evaluate.evaluation import Evaluation
from tinynn.estimators.tasks.regression import Regression


def classifier(**settings):
    return tn.Classifier(**{"window": WINDOW} | QUICK | settings)


def rows_of(X, rows):
    return {name: values[rows] for name, values in X.items()}


def samples_in(firsts):
    return set((firsts[:, None] + np.arange(WINDOW)).ravel().tolist())


def test_there_is_one_answer_for_each_whole_window():
    X, y = recordings(length=10 * WINDOW, seed=1)
    X, y = rows_of(X, slice(-5)), y[:-5]
    model = fitted()
    assert model.predict(X).tolist() == y[: -WINDOW + 5 : WINDOW].tolist()
    assert model.predict_proba(X).shape == (119, 3)
    assert model.predict(rows_of(X, slice(WINDOW))).tolist() == ["hum"]
    assert model.feature_names_in_.tolist() == ["shake", "hiss"]
    assert f"windows of {WINDOW} samples\n  shake  channel, " in model.summary()


def test_the_score_is_over_whole_windows_that_have_one_label():
    X, _ = recordings(count=1, length=4 * WINDOW + 5)
    y = np.array(["hum"] * (2 * WINDOW - 1) + ["buzz"] * (WINDOW + 1) + ["hum"] * (WINDOW + 5))
    assert fitted().score(X, y) == pytest.approx(2 / 3)
    assert fitted().score(X, y, sample_weight=np.where(y == "hum", 1, 8)) == pytest.approx(0.2)
    with pytest.raises(ValueError, match="nothing to score"):
        fitted().score(X, np.resize(["hum", "buzz"], len(y)))


@pytest.mark.parametrize("kind", ["groups", "recordings", "stretches"])
def test_no_window_crosses_a_recording_and_none_shares_samples_across_the_split(kind):
    X, y = recordings(count=3, length=900) if kind == "stretches" else recordings()
    groups = np.arange(len(y)) // 500 if kind == "groups" else None
    outcome = classifier().train(X, y, None, groups, None)
    firsts = outcome.windows.numbers
    assert f"held out in whole {kind}" in outcome.fitted.result.scope
    assert np.diff(firsts).min() < WINDOW
    for marks in (y, groups) if kind == "groups" else (y,):
        assert (marks[firsts] == marks[firsts + WINDOW - 1]).all()
    for training, validation in outcome.split.folds(5):
        assert samples_in(firsts[training]).isdisjoint(samples_in(firsts[validation]))
        if kind == "groups":
            assert set(groups[firsts[training]]).isdisjoint(groups[firsts[validation]])


def test_labels_that_say_nothing_get_a_low_score_however_the_windows_overlap():
    X, _ = recordings(count=60, length=100)
    y = np.cumsum(np.random.default_rng(0).integers(1, 3, 60)).repeat(100) % 3
    with pytest.warns(TrainingWarning, match="no better than a constant"):
        assert classifier(n_networks=5).fit(X, y).validation_score_ < 0.5


def test_a_model_for_a_chip_learns_from_every_group_and_a_twin_is_scored():
    X, y = recordings()
    groups = np.arange(len(y)) // 1200
    model = classifier(n_networks=2, precision="int8").fit(X, y, groups=groups)
    assert model.n_rows_ == fitted().n_rows_
    assert f"{model.n_rows_ // 2} windows were held out in whole groups. A twin" in model.summary()


@pytest.mark.parametrize(("error", "beats"), [(0.1, True), (1.0, False)])
def test_a_close_fit_beats_a_constant_even_on_two_held_out_recordings(error, beats):
    units = np.arange(80) // 40
    targets = np.where(units, 3.0, 0.1)[:, None]  # the constant, 0, happens to suit the first
    task = Regression.unscaled(["y"])
    evaluation = Evaluation(task, targets, targets + error, np.zeros(1), np.ones(80), units)
    assert evaluation.beats_constant() == beats


def test_a_plot_of_single_rows_is_refused():
    with pytest.raises(ValueError, match="the model has a window"):
        tn.plot.boundary(fitted(), *recordings())


def test_validation_data_is_cut_into_windows_too():
    X, y = recordings(count=3, seed=1)
    model = classifier().fit(*recordings(), validation=(X, y))
    assert model.validation_score_ == 1
    assert f"the {3 * (200 // WINDOW)} given for validation" in model.summary()


def test_samples_of_weight_zero_are_in_no_window():
    X, y = recordings()
    weights = np.arange(len(y)) % 100 != 99
    firsts = classifier().train(X, y, weights, None, None).windows.numbers
    assert weights[list(samples_in(firsts))].all()


def test_a_regressor_predicts_each_windows_mean_with_intervals():
    def sweep(seed):
        noise = np.random.default_rng(seed).normal(size=6000)
        loudness = 2 + np.sin(np.arange(6000) / 150)
        return (0.01 * loudness * noise)[:, None], loudness

    model = tn.Regressor(window=64, **QUICK).fit(*sweep(0))
    X, y = sweep(1)
    means = y[: 93 * 64].reshape(93, 64).mean(axis=1)
    low, high = model.predict_interval(X)
    assert model.score(X, y) == pytest.approx(
        1 - np.mean((model.predict(X) - means) ** 2) / means.var()
    )
    assert model.score(X, y) > 0.85
    assert np.mean((low <= means) & (means <= high)) > 0.75
    with pytest.raises(ValueError, match="no Jacobian"):
        model.jacobian(X)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_saved_or_pickled_model_predicts_the_same(tmp_path, precision):
    model, (X, _) = fitted(precision=precision), recordings(seed=1)
    tn.save(model, tmp_path / "m.tnn")
    for again in (tn.load(tmp_path / "m.tnn"), pickle.loads(pickle.dumps(model))):
        assert again.window == WINDOW
        assert np.array_equal(again.predict_proba(X), model.predict_proba(X))


def test_a_stored_model_whose_inputs_are_not_its_features_is_refused():
    data = fitted().to_dict()
    data["columns"].reverse()
    with pytest.raises(ValueError, match="not features of its channels"):
        tn.Classifier.from_dict(data)


def test_few_ordinary_windows_are_outside_the_range_of_a_few_recordings():
    model = classifier().fit(*recordings(count=30, length=WINDOW))
    assert model.outside_range(recordings(seed=1, length=6 * WINDOW)[0]).mean() < 0.1


def test_a_dead_sensor_is_outside_the_range():
    X, _ = recordings(count=1, length=2 * WINDOW, seed=0)
    X["hiss"][WINDOW:] = 0
    outside = fitted().outside_range(X, by_column=True)
    assert {name: marks.tolist() for name, marks in outside.items()} == {
        "shake": [False, False],
        "hiss": [False, True],
    }


@pytest.mark.parametrize("start", [0, 1.7e9, np.datetime64("2025-01-01T00:00:00.000")])
def test_a_time_column_is_not_a_channel_and_is_not_needed_to_predict(start):
    X, y = recordings()
    model = classifier().fit({"time": start + 20 * np.arange(len(y)), **X}, y)
    assert list(model.left_out_) == ["time"]
    assert np.array_equal(model.predict_proba(X), fitted().predict_proba(X))


def test_a_column_that_numbers_the_recordings_gets_a_note_and_an_empty_one_is_left_out():
    X, y = recordings()
    X |= {"take": np.arange(len(y)) // 200, "remark": np.full(len(y), np.nan)}
    with pytest.warns(TrainingWarning, match="learns from 'take', which seldom changes"):
        assert classifier().fit(X, y).left_out_ == {"remark": "all blank"}


def test_short_recordings_are_left_out_with_a_note():
    X, y = recordings()
    y[90:100] = "buzz"
    with pytest.warns(TrainingWarning, match="Left out 1 recording shorter.*starts at row 90"):
        assert set(classifier().fit(X, y).classes_) == set(PITCHES)


def with_a_blank(X, y):
    X["hiss"][17] = np.nan


def with_text(X, y):
    X["hand"] = np.resize(["left", "right"], len(y))


def with_a_short_class(X, y):
    y[40:50] = "tap"


def flat(X, y):
    X["shake"][:] = X["hiss"][:] = 3


@pytest.mark.parametrize(
    ("spoil", "window", "message"),
    [
        (with_a_blank, WINDOW, "column 'hiss' of X, row 17: the sample is blank"),
        (with_text, WINDOW, "column 'hand' of X: it holds text.*drop="),
        (with_a_short_class, WINDOW, "row 40: the longest recording of class 'tap'.*10 samples"),
        (flat, WINDOW, "every window is the same"),
        (None, 201, "has 200 samples, which is shorter than the window of 201"),
        *((None, size, "window must be") for size in (0, 3, -8, 40_000, 12.5, "auto", True)),
    ],
)
def test_a_refused_fit_names_its_cause_and_keeps_the_model(spoil, window, message):
    model, (X, y) = pickle.loads(pickle.dumps(fitted())), recordings()
    if spoil:
        spoil(X, y)
    with pytest.raises((ValueError, TypeError), match=message):
        model.set_params(window=window).fit(X, y)
    assert model.score(*recordings()) == fitted().score(*recordings())


def test_prediction_refuses_a_gap_or_too_few_samples():
    X, _ = recordings()
    with pytest.raises(
        ValueError, match="X has 31 rows, and this model needs a whole window of 32"
    ):
        fitted().predict(rows_of(X, slice(31)))
    X["shake"][40] = np.inf
    with pytest.raises(ValueError, match=r"'shake'.*row 40"):
        fitted().predict(X)


def test_a_named_time_column_marks_pauses_and_none_keeps_a_rising_channel():
    X, y = recordings()
    rows = np.arange(len(y))
    with pytest.warns(TrainingWarning, match="'tick' pauses"):
        classifier(time="tick").fit(X | {"tick": rows + rows // 100 * 5000}, y)
    assert not classifier(time=None).fit(X | {"tick": rows}, y).left_out_
