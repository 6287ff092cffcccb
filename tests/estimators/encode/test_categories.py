"""Columns of many categories, whole-number codes, and columns that look like IDs."""

import numpy as np
import pytest

import tinynn as tn


def stores(rows, count, seed=0):
    """Each row's store, a number, noise, and two values for each row's store."""
    generator = np.random.default_rng(seed)
    codes = generator.integers(count, size=rows)
    return codes, *generator.normal(size=(2, rows)), *generator.normal(size=(2, count))[:, codes]


def named(codes):
    return np.array([f"s{code}" for code in codes])


def held_out(estimator, table, y, **settings):
    """A model of the first three quarters, and its score on the rest."""
    cut = 3 * len(y) // 4
    model = estimator().fit({k: v[:cut] for k, v in table.items()}, y[:cut], **settings)
    return model, model.score({k: v[cut:] for k, v in table.items()}, y[cut:])


def test_every_store_is_kept_beside_many_small_columns():
    codes, _, noise, offset, _ = stores(8000, 200)
    flags = np.random.default_rng(1).random((40, 8000)) < 0.5
    table = {f"flag{at}": np.where(flag, "yes", "no") for at, flag in enumerate(flags)}
    model, score = held_out(
        tn.Regressor, table | {"store": named(codes)}, offset + flags[0] + 0.05 * noise
    )
    assert model.columns_[-1].description == "200 categories"
    assert model.columns_[-1].width <= 3
    assert score > 0.99


def test_a_blank_is_a_category_too():
    codes, x, noise, offset, _ = stores(3000, 100)
    table = {"store": np.where(codes == 0, None, named(codes)), "x": x}
    y = offset + x + 3 * (codes == 0) + 0.1 * noise
    model, score = held_out(tn.Regressor, table, y)
    assert score > 0.98
    assert np.array_equal(
        tn.Regressor.from_dict(model.to_dict()).predict(table), model.predict(table)
    )


def test_a_rare_category_is_shrunk_and_a_new_one_is_average():
    codes, _, noise, offset, _ = stores(3000, 100)
    y, labels = offset + 2 * noise, named(codes).astype(object)
    y[0], labels[0] = 8, "once"
    once, new = tn.Regressor().fit({"store": labels}, y).predict({"store": ["once", "new"]})
    assert new == pytest.approx(y.mean(), abs=0.3)
    assert new + 0.5 < once < 3


def test_many_classes_are_told_by_many_categories():
    codes, x, *_ = stores(3000, 60)
    assert held_out(tn.Classifier, {"zip": named(codes), "x": x}, codes % 20)[1] > 0.99


def test_one_heavy_row_is_shrunk_as_much_as_a_light_one():
    codes, _, noise, offset, _ = stores(3000, 300)
    y, labels, weights = offset + 2 * noise, named(codes).astype(object), np.ones(3000)
    y[0], labels[0], weights[0] = 8, "once", 30
    assert tn.Regressor().fit({"store": labels}, y, weights).predict({"store": "once"}) < 3


def test_a_number_that_goes_with_the_category_may_matter_within_it():
    codes, x, noise, offset, usual = stores(4000, 200)
    table = {"product": named(codes), "price": 3 * usual + 0.3 * x}
    assert held_out(tn.Regressor, table, offset + x + 0.1 * noise)[1] > 0.98


@pytest.mark.filterwarnings("ignore:The model is no better")
def test_a_table_of_nothing_but_copies_is_still_learned():
    codes, *_ = stores(2000, 200)
    assert held_out(tn.Classifier, {"zip": named(codes)}, codes % 100)[1] > 0.9
    codes, _, _, size, sales = stores(600, 60)
    assert held_out(tn.Regressor, {"store": named(codes), "size": size}, sales)[1] > 0.9


@pytest.mark.parametrize("copies", [1, 3])
def test_useless_categories_do_not_raise_the_reported_score(copies):
    codes, x, noise, *_ = (np.repeat(values, copies) for values in stores(1500, 500))
    table = {"store": named(codes), "the same": named(codes + 1), "x": x}
    assert tn.Regressor().fit(table, x + noise).validation_score_ < 0.53


def test_with_validation_rows_the_effects_still_come_from_other_folds():
    codes, x, noise, offset, _ = stores(4000, 800)
    table, y = {"store": named(codes), "x": x}, x + 0.4 * offset + noise
    given = {name: values[-1000:] for name, values in table.items()}, y[-1000:]
    alone = held_out(tn.Regressor, table, y)[1]
    assert held_out(tn.Regressor, table, y, validation=given)[1] > alone - 0.005


def test_a_column_of_the_groups_says_nothing_of_new_groups():
    codes, x, noise, offset, _ = stores(1500, 50)
    model = tn.Regressor().fit(
        {"subject": codes, "name": named(codes), "x": x}, x + offset + 0.1 * noise, groups=codes
    )
    assert model.columns_[0].kind == "number"
    assert model.validation_score_ < 0.65


def test_whole_numbers_are_categories_only_if_their_order_means_nothing():
    codes, x, noise, offset, _ = stores(3000, 80)
    table = {"product": 1000 + 7 * codes, "x": x}
    model, score = held_out(tn.Regressor, table, x + offset + 0.1 * noise)
    assert (model.columns_[0].description, score > 0.98) == ("80 categories", True)
    for effect in (0, np.sin(codes / 4), codes > 33):
        assert (
            tn.Regressor(n_networks=1).fit(table, x + effect + 0.1 * noise).columns_[0].kind
            == "number"
        )


def test_mostly_distinct_text_is_kept_if_its_repeats_predict():
    codes, x, noise, offset, _ = stores(2000, 2000)
    table = {"ticket": named(codes), "x": x}
    assert not tn.Regressor(n_networks=1).fit(table, x + offset + 0.1 * noise).left_out_
    assert "ticket" in tn.Regressor(n_networks=1).fit(table, x + noise).left_out_


@pytest.mark.parametrize("noisy", [0, 0.1])
@pytest.mark.parametrize("name", ["cycle number", "serial"])
def test_a_distinct_count_is_kept_if_it_predicts(name, noisy):
    _, x, noise, *_ = stores(400, 2)
    count = np.arange(400) if name == "cycle number" else np.random.default_rng(0).permutation(400)
    model = tn.Regressor(n_networks=1).fit(
        {name: count, "x": x}, count / count.std() + noisy * noise
    )
    assert model.validation_score_ > 0.97
    assert name in tn.Regressor(n_networks=1).fit({name: count, "x": x}, x + noise).left_out_


def test_a_distinct_count_is_kept_if_it_only_changes_a_slope():
    _, x, noise, *_ = stores(1000, 2)
    count = np.random.default_rng(0).permutation(1000)
    table = {"cycle number": count, "x": x}
    assert held_out(tn.Regressor, table, x * (count / 500 - 1) + 0.1 * noise)[1] > 0.9


def test_with_too_few_rows_to_tell_only_a_column_named_as_an_id_is_left_out():
    _, x, *_ = stores(24, 2)
    count = np.random.default_rng(0).permutation(24)
    table = {"id": count, "cycle number": count, "shop": named(count % 13), "x": x}
    assert list(tn.Regressor().fit(table, x).left_out_) == ["id"]


def test_a_blank_among_ids_does_not_let_the_order_leak():
    x, ids = stores(400, 2)[1], np.where(np.arange(400) == 7, np.nan, np.arange(400))
    assert (
        "id"
        in tn.Regressor(n_networks=1).fit({"id": ids, "x": np.sort(x) + x}, np.sort(x)).left_out_
    )


@pytest.mark.parametrize("estimator", [tn.Classifier, tn.Regressor])
def test_a_row_number_in_a_table_sorted_by_its_target_does_not_leak(estimator):
    _, x, noise, *_ = stores(400, 2)
    order = np.argsort(x + noise)
    y = (x + noise)[order] if estimator is tn.Regressor else (x + noise)[order] > 0
    table = {"id": np.arange(400), "sample no": np.arange(400), "x": x[order]}
    with pytest.warns(tn.TrainingWarning, match="^Column 'sample no' .* sorted by the target"):
        model = estimator(n_networks=1).fit(table, y)
    assert list(model.left_out_) == ["id", "sample no"]
    assert model.validation_score_ < 0.85


def test_all_that_is_left_out_and_might_matter_is_in_one_warning():
    _, x, noise, *_ = stores(400, 2)
    ids = np.random.default_rng(0).permutation(400)
    table = {"id": ids, "remark": [f"seen on day {i}" for i in ids], "code": named(ids), "x": x}
    y = x + ids / 100 + 0.1 * noise
    y[5] = 1e6  # so that it trains twice
    with pytest.warns(tn.TrainingWarning) as caught:
        tn.Regressor(n_networks=1).fit(table, y)
    [message] = (str(each.message) for each in caught if "drop=" in str(each.message))
    assert "'id'" in message and "'remark'" in message and "'code'" not in message
    tn.Regressor(n_networks=1, drop=["id", "remark"]).fit(table, x)
