"""Held-out rows decide how fine to fit, and `effort` how much may be spent on it."""

import numpy as np
import pytest

import tinynn as tn

X = np.random.default_rng(0).uniform(0, 1, (3500, 3))
NOISE = np.random.default_rng(1).normal(size=len(X))
JAGGED = np.sign(np.sin(40 * X[:, 0])) * X[:, 1] + 0.05 * NOISE


def updates(model):
    return sum(history.steps for history in model.histories_)


def test_more_effort_spends_more_and_fits_closer():
    # JAGGED alone is too easy: the least effort already reaches its limit.
    y = np.sign(np.sin(40 * X[:, 0])) * np.sin(6 * X[:, 1]) + np.sin(9 * X[:, 1] * X[:, 2])
    y += 0.05 * NOISE
    models = [tn.Regressor(effort=e).fit(X[:1200], y[:1200]) for e in (0.2, 1, 3)]
    assert updates(models[0]) < updates(models[1]) < updates(models[2])
    scores = [model.score(X[1200:], y[1200:]) for model in models]
    assert 0.6 < scores[0] < min(scores[1:])


@pytest.mark.filterwarnings("ignore:The model is no better")
def test_a_narrow_network_that_dies_is_trained_again(monkeypatch):
    rare = X[:600, 0] + 0.2 * NOISE[:600] > 0.95

    def dead():
        models = (tn.Classifier((3, 3), 1, random_state=s).fit(X[:600], rare) for s in range(40))
        return sum(np.ptp(model.predict_proba(X)[:, 1]) < 1e-3 for model in models)

    left = dead()
    monkeypatch.setattr("tinynn.estimators.select.adam._DEAD", -1)
    assert left < dead() / 2


def test_what_the_user_sets_holds_at_any_effort():
    model = tn.Regressor((8,), 2, steps=50, effort=5).fit(X[:300], JAGGED[:300])
    assert [network.sizes[1:] for network in model.networks_] == [(8, 1)] * 2
    assert updates(model) <= 100


@pytest.mark.parametrize("effort", [0, -1, float("nan"), "high"])
def test_an_effort_must_be_a_positive_number(effort):
    with pytest.raises((TypeError, ValueError), match="effort"):
        tn.Regressor(effort=effort).fit(X[:50], JAGGED[:50])


def test_a_gentle_noisy_target_gets_no_curves():
    model = tn.Classifier().fit(X[:600], X[:600, 0] + 0.3 * NOISE[:600] > 0.5)
    assert model.networks_[0].sizes[0] == 3


@pytest.mark.filterwarnings("ignore:The model is no better")
def test_a_few_rows_of_noise_are_not_overfitted_or_flattered():
    labels, starts = NOISE > 0, range(0, 960, 120)
    models = [tn.Classifier().fit(X[at : at + 120], labels[at : at + 120]) for at in starts]
    assert np.mean([model.predict_proba(X[1000:])[:, 1].std() for model in models]) < 0.08
    assert np.mean([model.validation_score_ for model in models]) < 0.57
