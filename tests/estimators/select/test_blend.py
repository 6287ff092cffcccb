"""Which members a blend trains, and which rows score it."""

from collections import Counter

import numpy as np
import pytest

import tinynn as tn
from tinynn.estimators.select import search
from tinynn.estimators.select.adam import AdamEnsemble


def table(rows):
    X = np.random.default_rng(0).uniform(-2, 2, (rows, 3))
    return X, np.sin(3 * X[:, 0]) * X[:, 1] + np.random.default_rng(1).normal(0, 0.3, rows)


@pytest.fixture
def trained(monkeypatch):
    """The fold of each network that is trained. The blend of all three kinds always wins."""
    folds, train_member = [], AdamEnsemble.train_member

    def recorded(ensemble, number, threads):
        folds.append(number)
        return train_member(ensemble, number, threads)

    monkeypatch.setattr(AdamEnsemble, "train_member", recorded)
    monkeypatch.setattr(search, "select_in_trial", lambda candidates: candidates[0])
    return folds


@pytest.mark.parametrize(
    ("rows", "on_each_fold"), [(1000, [3] * 5), (3000, [3, 3, 1, 1, 1]), (6000, [3, 1, 1, 1, 1])]
)
def test_after_the_trial_the_kinds_take_turns(trained, rows, on_each_fold):
    model = tn.Regressor(steps=200).fit(*table(rows))
    assert Counter(trained) == dict(enumerate(on_each_fold))
    assert len(model.histories_) == sum(on_each_fold)
    assert f"{rows:,} were held out" in model.summary()


def test_a_trial_of_few_groups_takes_every_fold(trained):
    tn.Regressor(steps=200).fit(*table(6000), groups=np.arange(6000) % 10)
    assert Counter(trained) == dict.fromkeys(range(5), 3)


def test_turns_give_the_same_model_on_any_number_of_threads():
    X, y = table(3000)
    one, three = (tn.Regressor(steps=200, n_jobs=count).fit(X, y) for count in (1, 3))
    np.testing.assert_array_equal(one.predict(X), three.predict(X))
