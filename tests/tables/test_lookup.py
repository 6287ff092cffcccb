"""A first layer that looks rows up in a table must be the dense layer over the same features."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinynn as tn
from tinynn._native.encode import CellPredictor
from tinynn.tables.columns import CategoryColumn, NumberColumn
from tinynn.tables.encoding import Encoding
from tinynn.tables.lookup import LookupTable, feature_means
from tinynn.tables.operations import BLANK_FLAG, UNCLIPPED, Feature, Match, Ramp, Wave
from tinynn.tables.values.reading import Reading

pytestmark = pytest.mark.usefixtures("isa")


def number_column(random, name, count, shift=0.0):
    """Ramps that overlap and share knots, some very steep, and a line without end."""
    knots = np.float32(random.normal(shift, 1, count + 1))
    features = [Feature("smooth", (Ramp(-UNCLIPPED, UNCLIPPED, 0.5),))]
    for _ in range(count):
        ramps = []
        for _ in range(random.choice([1, 1, 3])):
            low, high = sorted(random.choice(knots, 2, replace=False))
            if random.random() < 0.2:
                high = np.nextafter(low, np.float32(np.inf))
            ramps.append(Ramp(float(low), float(high), float(np.float32(1 / (high - low)))))
        features.append(Feature("piece", tuple(ramps)))
    features += [BLANK_FLAG, Feature("year", (Wave(3.0, 0.25, 1.0),))][: random.integers(3)]
    column = NumberColumn(name, "number", tuple(features), 10.0, 0.5, 0.0, 20.0, False, Reading())
    return column, lambda rows: 10 + 2 * np.append(knots, random.normal(0, 2, rows))[:rows]


def category_column(random, name, count):
    """The first category has no feature, and the last two share one."""
    features = [Feature("category", (Match(index, 0.5),)) for index in range(1, count)]
    features.append(Feature("category", (Match(count - 1), Match(count, -2.0))))
    labels = list(map(str, range(count + 1)))
    column = CategoryColumn(name, "category", tuple(features), labels, [], Reading())
    return column, lambda rows: random.integers(-2, count + 1, rows).astype(float)


def table_of(random, knots, categories, rows, shift=0.0):
    """Return an encoding, and cells for it with blanks and with values on the knots."""
    parts = [number_column(random, f"n{at}", count, shift) for at, count in enumerate(knots)]
    parts += [category_column(random, f"c{at}", count) for at, count in enumerate(categories)]
    cells = np.column_stack([random.permutation(draw(rows)) for _, draw in parts])
    cells[random.random(cells.shape) < 0.05] = np.nan
    return Encoding([column for column, _ in parts]), cells


@st.composite
def problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**31)))
    knots = draw(st.lists(st.sampled_from([1, 6, 30, 90]), max_size=3))
    categories = draw(st.lists(st.sampled_from([2, 3, 11, 40]), min_size=not knots, max_size=2))
    rows = draw(st.sampled_from([1, 2, 7, 64, 150, 600]))
    encoding, cells = table_of(random, knots, categories, rows, draw(st.sampled_from([0, 5, -5])))
    hidden = draw(st.lists(st.sampled_from([1, 7, 16, 33, 48, 70]), max_size=2))
    sizes = [encoding.features, *hidden, draw(st.sampled_from([1, 3]))]
    network = tn.Network(sizes, draw(st.sampled_from(["relu", "tanh"])), "identity", seed=1)
    return encoding, cells, network, random.normal(size=(rows, sizes[-1]))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-5 * max(abs(expected).max(), 1))


@settings(max_examples=30)
@given(problems(), st.booleans())
def test_outputs_and_gradient_are_those_of_the_features(problem, centre):
    encoding, cells, network, y = problem
    features, located = encoding.encode(cells, "C"), LookupTable(encoding).locate(cells)
    if centre:
        means = feature_means(located)
        assert_close(means, features.mean(axis=0, dtype=float))
        features, located = features - means, located - means
    assert_close(network.forward(located), network.forward(features))
    assert_close(network.gradient(located, y), network.gradient(features, y))


@settings(max_examples=15)
@given(problems(), st.sampled_from("CF"))
def test_a_row_has_the_same_bits_alone_and_in_any_place(problem, order):
    encoding, cells, network, _ = problem
    table = LookupTable(encoding)
    predictor = CellPredictor([network._native] * 2, table.locator, table.lookup)
    alone = np.concatenate([predictor.forward(row[None]) for row in cells])
    np.testing.assert_array_equal(predictor.forward(np.asarray(cells, order=order), 2), alone)
    np.testing.assert_array_equal(network.forward(table.locate(cells)), alone)


def test_the_gradient_is_the_references():
    random = np.random.default_rng(0)
    encoding, cells = table_of(random, [30], [4], 20)
    sizes, y = [encoding.features, 5, 2], random.normal(size=(20, 2))
    network, plain = (
        kind(sizes, "tanh", "identity") for kind in (tn.Network, tn.reference.Network)
    )
    expected = plain.gradient(encoding.encode(cells, "C").tolist(), y.tolist())
    located = LookupTable(encoding).locate(cells)
    assert located.lookup.curves == located.lookup.categories == 1
    assert_close(network.gradient(located, y), np.array(expected))


def test_a_mask_chooses_the_features():
    random = np.random.default_rng(1)
    encoding, cells = table_of(random, [40, 1, 9], [11], 50)
    used = (random.random(encoding.features) < 0.7) & (encoding.sources != 1)
    network = tn.Network([used.sum(), 4], output="identity")
    located = LookupTable(encoding, used).locate(cells)
    assert_close(network.forward(located), network.forward(encoding.encode(cells, "C")[:, used]))


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_training_follows_the_dense_layer_and_ignores_the_number_of_threads(optimizer):
    encoding, cells = table_of(np.random.default_rng(2), [30, 30], [5], 2500)
    features, located = encoding.encode(cells, "C"), LookupTable(encoding).locate(cells)
    y = np.sin(features[:, :20].sum(axis=1))

    def fit(X, threads):
        network = tn.Network([encoding.features, 48, 32, 1], "tanh", "identity")
        options = {"validation": (X[2048:], y[2048:]), "l1": 0.1, "warn": False}
        history = network.fit(
            X[:2048], y[:2048], 12, 1024, 0.01, optimizer, "mse", threads, **options
        )
        return network.parameters, history.validation_loss

    parameters, losses = fit(located, 1)
    np.testing.assert_array_equal(fit(located, 3)[0], parameters)
    np.testing.assert_allclose(losses, fit(features, 1)[1], rtol=0.02)
    assert losses[-1] < 0.9 * losses[0]


def test_rows_that_do_not_suit_the_network_are_refused():
    encoding, cells = table_of(np.random.default_rng(3), [40], [], 30)
    table, y = LookupTable(encoding), np.zeros(30)
    located, network = table.locate(cells), tn.Network([encoding.features, 1])
    with pytest.raises(ValueError, match="the model has 3 inputs"):
        tn.Network([3, 1]).fit(located, y)
    with pytest.raises(ValueError, match="the same table"):
        network.fit(located, y, validation=(encoding.encode(cells, "C"), y))
    with pytest.raises(ValueError, match="a matrix of features"):
        network.fit(located, y, optimizer="lm")
    cells[7] = np.inf
    with pytest.raises(ValueError, match="infinite"):
        table.locate(cells)
    assert CellPredictor([network._native], table.locator, table.lookup).forward(cells) is None


def test_ramps_that_would_make_a_huge_table_are_refused():
    ends = np.arange(1, 3001) / 3000
    nested = Feature("smooth", tuple(Ramp(-end, end, 1.0) for end in ends))
    encoding, _ = table_of(np.random.default_rng(0), [3], [], 1)
    with pytest.raises(ValueError, match="span over 5,000,000 knots"):
        LookupTable(Encoding([replace(encoding.columns[0], features=(nested,))]))
