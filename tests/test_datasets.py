import operator

import numpy as np
import pytest

from tinynn import datasets

CLOUDS = [datasets.moons, datasets.circles, datasets.spirals]


@pytest.mark.parametrize(
    ("name", "opposite", "rule"),
    [("and", "nand", operator.and_), ("or", "nor", operator.or_), ("xor", "xnor", operator.xor)],
)
def test_gates_follow_their_rules(name, opposite, rule):
    X, y = datasets.gate(name.upper())
    assert X.tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert list(y) == [rule(*row) for row in X.astype(int)]
    assert list(datasets.gate(opposite)[1]) == list(1 - y)


def test_not_has_one_input():
    assert [part.tolist() for part in datasets.gate("not")] == [[[0], [1]], [1, 0]]


def test_identity_adds_up_float32_steps_while_below_one():
    expected = [np.float32(0)]
    while (following := expected[-1] + np.float32(0.001)) < 1:
        expected.append(following)
    X, y = datasets.identity()
    assert list(X[:, 0]) == list(y) == expected


@pytest.mark.parametrize(
    "make", [datasets.identity, datasets.doubling, datasets.watering, datasets.houses, *CLOUDS]
)
def test_each_call_gives_new_arrays_with_the_same_values(make):
    X, y = make()
    assert X.dtype == np.float32 and X.ndim == 2 and y.shape == (len(X),)
    kept = X.copy(), y.copy()
    X += 1
    assert np.array_equal(y, kept[1])
    assert all(map(np.array_equal, make(), kept))


@pytest.mark.parametrize("make", CLOUDS)
def test_clouds_are_balanced_shuffled_and_seeded(make):
    X, y = make(101)
    assert np.bincount(y).tolist() == [51, 50]
    assert set(y[:20:2]) == set(y[-20::2]) == {0, 1}
    assert not np.array_equal(X, make(101, seed=1)[0])


def test_without_noise_points_lie_on_their_curves():
    X, y = datasets.circles(noise=0)
    np.testing.assert_allclose(np.hypot(*X.T), np.where(y, 0.5, 1), rtol=1e-6)
    X, y = datasets.moons(noise=0)
    centres = np.outer(2 * y - 1, [0.5, 0.25])
    np.testing.assert_allclose(np.hypot(*(X - centres).T), 1, rtol=1e-6)


def test_many_points_are_spread_evenly_along_each_curve():
    X, y = datasets.circles(10_001, noise=0)
    for label, count in enumerate((5001, 5000)):
        across, up = X[y == label].T
        turns = np.sort(np.arctan2(up, across) / (2 * np.pi) % 1)
        np.testing.assert_allclose(turns, (np.arange(count) + 0.5) / count, atol=1e-6)


def test_spirals_have_an_arm_for_each_class():
    assert np.bincount(datasets.spirals(90, classes=3)[1]).tolist() == [30, 30, 30]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: datasets.gate("maybe"), "Choose from and, or"),
        (lambda: datasets.moons(1), "rows must be at least 2"),
        (lambda: datasets.circles(noise=float("nan")), "noise"),
        (lambda: datasets.spirals(classes=1), "classes must be at least 2"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
