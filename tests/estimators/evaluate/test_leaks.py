import re
import warnings

import numpy as np
import pytest

import tinynn as tn

ROWS = 400
chance = np.random.default_rng(0)
a, b, noise, spare = chance.normal(size=(4, ROWS))
price = np.exp(a + b / 2 + noise / 2)
left = a + b + noise > 1
claim = np.where(left, price, 0)
days = np.datetime64("2020-01-01") + np.arange(ROWS)


def named(X, y, groups=None, **options):
    """Returns what a fit's notice says of each column that it names."""
    kind = tn.Classifier if np.asarray(y).dtype.kind in "bU" else tn.Regressor
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        kind((2,), n_networks=1, steps=5, **options).fit(X, y, groups=groups)
    text = " ".join(str(each.message) for each in caught)
    return dict(re.findall(r"Column '(\w+)' is a possible leak: (.*?) gives", text))


@pytest.mark.parametrize(
    ("leak", "y"),
    [
        pytest.param(price, price, id="a copy"),
        pytest.param(np.round(120 * price), price, id="in other units"),
        pytest.param(np.log(price) + spare / 20, price, id="a noisy logarithm"),
        pytest.param(np.where(spare > 1, np.nan, price), price, id="a copy with blanks"),
        pytest.param(
            np.where(left, "closed", np.where(spare > 0, "new", "old")), left, id="a status"
        ),
        pytest.param(left ^ (np.arange(ROWS) % 130 == 0), left, id="a flag with mistakes"),
        pytest.param(left * 5 + spare / 2, left, id="a score"),
    ],
)
def test_a_column_that_gives_the_target_is_named(leak, y):
    assert named({"a": a, "leak": leak, "b": b}, y) == {"leak": "it"}


@pytest.mark.parametrize("y", [left, claim], ids=["classes", "numbers"])
@pytest.mark.parametrize(
    "filled",
    [spare, chance.permutation(days), np.array([f"note {n} of the day" for n in range(ROWS)])],
    ids=["numbers", "dates", "free text"],
)
def test_a_column_is_named_if_only_its_blanks_give_the_target(filled, y):
    leak = [cell if is_filled else None for cell, is_filled in zip(filled, left, strict=True)]
    assert named({"a": a, "leak": leak, "b": b}, y) == {"leak": "whether it is blank"}


def test_a_copy_is_named_though_nothing_else_tells_and_the_notice_says_what_to_do():
    advice = "'again' is a possible leak: it gives 'price' almost alone. .* drop= or --drop"
    with pytest.warns(tn.TrainingWarning, match=advice):
        tn.Regressor(effort=0.1).fit({"spare": spare, "again": a}, {"price": a})
    assert not named({"a": a, "b": b, "again": price}, price, drop=["again"])


def test_a_leak_of_a_rare_class_is_found_in_a_long_table():
    x = np.random.default_rng(1).normal(size=(2, 30_000))
    fraud = x[0] > 3
    assert named({"x": x[1], "refund": np.where(fraud, x[1], np.nan)}, fraud)


@pytest.mark.parametrize("y", [np.sin(2 * a), np.exp(a), 3 * a + 1, a > 0])
def test_a_function_of_one_input_is_no_leak(y):
    assert not named({"a": a}, y)
    assert not named({"a": a, "b": b, "spare": spare}, y)


def test_a_strong_column_or_several_perfect_ones_are_no_leak():
    assert not named({"a": a, "b": b}, a + b / 3)
    assert not named({f"x{n}": left * 9.0 + chance.normal(size=ROWS) for n in range(3)}, left)
    assert not named({"a": a, "b": b}, np.column_stack([a, b * a]), solver="lm")


def test_time_and_series_are_no_leak():
    trend = np.arange(ROWS) + noise
    assert not named({"day": days, "people": trend**2, "a": a + trend / 200}, trend + spare)
    shops = np.arange(ROWS) % 20
    X = {"day": days[np.arange(ROWS) // 20], "shop": [f"shop {n}" for n in shops], "a": a}
    assert not named(X, 10.0 * shops + a)


def test_copies_groups_and_a_sorted_table_do_not_make_a_leak():
    subjects = np.arange(ROWS) // 20
    X = {"height": a[subjects], "b": b + left[subjects] * 2}
    assert not named(X, left[subjects], groups=subjects)
    assert not named({"a": a[subjects], "kind": left[subjects] & (b[subjects] > 1)}, left[subjects])
    names = [f"name {n // 2 if n < 60 else n}" for n in range(ROWS)]
    assert not named({"name": names, "a": a}, np.sort(left), categorical=["name"])
