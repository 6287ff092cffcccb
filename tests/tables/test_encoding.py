"""The operations, as the engine computes them, and keeping some features."""

from dataclasses import replace

import numpy as np
import pytest
from typed_tables import encoder_for

from tinynn.tables.columns import column_from_dict, column_to_dict
from tinynn.tables.encoder import Encoder
from tinynn.tables.encoding import Encoding
from tinynn.tables.operations import DAY, Blank, Feature, Lookup, Match, Ramp, Wave, Weekday

ROWS = 203


def typed(table):
    return encoder_for(table)


def dates(step, count, start="1968-03-01T00"):
    return np.datetime64(start) + np.arange(count) * np.timedelta64(*step)


@pytest.fixture
def example():
    """An encoding with every kind of operation, and cells for it."""
    generator = np.random.default_rng(1)
    table = {
        "skewed": generator.lognormal(0, 2, ROWS),
        "offset": generator.lognormal(0, 2, ROWS) + 1.7e9,
        "colour": generator.choice(np.array(["red", "tan", "blue", None]), ROWS),
        "when": dates((400_001, "s"), ROWS),
    }
    table["skewed"][::9], table["when"][::11] = np.nan, np.datetime64("NaT")
    columns = typed(table).encoding.columns
    effects = [
        Feature("effect", (Lookup(v, 2), Blank(3))) for v in np.float32([[1, 2, 4], [7, 0, 5]])
    ]
    columns[2] = replace(columns[2], features=(*effects, *columns[2].features))
    encoding = Encoding(columns)
    return encoding, Encoder(encoding.columns, True).cells(table)


def by_definition(column, operation, x):
    if isinstance(operation, Ramp):
        z = np.nan_to_num((x - column.center) * column.scale).clip(-1e38, 1e38).astype(np.float32)
        return z.clip(operation.low, operation.high) - np.clip(0, operation.low, operation.high)
    if isinstance(operation, Wave):
        t = 1 - 2 * ((x / operation.period + operation.shift) % 1)
        return np.nan_to_num(4 * t * (1 - abs(t)))
    if isinstance(operation, Lookup):
        return (x[:, None] == np.arange(3)) @ operation.values
    if isinstance(operation, Weekday):
        return np.floor(x / DAY) % 7 == operation.day
    return x == operation.category if isinstance(operation, Match) else np.isnan(x)


@pytest.mark.parametrize("order", "CF")
def test_the_engine_follows_the_operations_definition(example, order):
    encoding, cells = example
    kinds = {type(operation) for column in encoding.columns for operation in column.operations}
    assert kinds >= {Ramp, Wave, Weekday, Match, Blank, Lookup}
    cells[:2, :2] = [[1e300], [-1e300]]
    expected = [
        sum(op.weight * by_definition(column, op, x) for op in feature.operations)
        for column, x in zip(encoding.columns, cells.T, strict=True)
        for feature in column.features
    ]
    for result_order in "CF":
        features = encoding.encode(np.asarray(cells, order=order), result_order)
        np.testing.assert_allclose(features, np.transpose(expected), atol=1e-5)


def test_a_dates_derivative_matches_differences(example):
    encoding, cells = example
    weights = np.random.default_rng(0).normal(size=encoding.features) * (encoding.roles != "week")
    step = np.array([0, 0, 0, 10])
    after, before = (encoding.encode(cells + sign * step, "C") @ weights for sign in (1, -1))
    found = encoding.chain(cells, np.tile(weights, (ROWS, 1, 1)))[:, 0, 3]
    np.testing.assert_allclose(found, (after - before) / 20, atol=1e-6)
    assert np.abs(found).max() > 1e-4


def test_only_the_features_in_use_are_kept(example):
    encoding, cells = example
    features, generator = encoding.encode(cells, "C"), np.random.default_rng(0)
    used = (generator.random(encoding.features) < 0.7) & (encoding.sources != 1)
    kept = encoding.keep(used, "too costly")
    kept = Encoding([column_from_dict(column_to_dict(column)) for column in kept])
    assert kept.columns[1].description == "left out: too costly"
    np.testing.assert_allclose(kept.encode(cells[:, [0, 2, 3]], "C"), features[:, used], atol=1e-4)


@pytest.mark.parametrize(
    ("values", "cycles"),
    [
        (dates((1, "m"), 300), set()),
        (dates((1, "h"), 100), {"day"}),
        (dates((1, "h"), 400), {"day", "week"}),
        (dates((1, "D"), 200), {"week"}),
        (dates((1, "D"), 365), {"week", "year"}),
        (dates((7, "D"), 200), {"year"}),
        (dates((1, "M"), 50, "2001-01"), {"year"}),
        (dates((1, "Y"), 50, "1950"), set()),
    ],
)
def test_a_date_offers_only_the_cycles_that_its_span_and_sampling_show(values, cycles):
    assert set(typed({"when": values}).encoding.roles) == {"smooth", "trend", *cycles}


def test_a_later_date_is_outside_the_range_unless_only_cycles_are_used():
    encoding = typed({"when": dates((1, "D"), 800)}).encoding
    for roles, outside, description in (
        (["week", "year"], False, "date (the weekday, the time of year)"),
        (["trend", "week"], True, "date (a trend, the weekday)"),
        (["smooth"], True, "date"),
    ):
        [column] = encoding.keep(np.isin(encoding.roles, roles), "")
        assert column.description == description
        encoder = Encoder([column], True)
        found = encoder.outside_range(encoder.cells({"when": "2030-01-01"}))
        assert found["when"].tolist() == [outside]
