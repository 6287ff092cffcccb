"""Wide layers have products of their own, that skip zeros, read rows in place or table sums."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinynn as tn

pytestmark = pytest.mark.usefixtures("isa")

# On either side of the limits on a strip's width, a panel's depth and a patch's columns.
widths = st.sampled_from([1, 7, 13, 24, 32, 33, 40, 63, 64, 65, 96, 101, 104, 105, 129, 209, 270])
LAYOUTS = [
    lambda X: X,
    lambda X: X.astype(float),
    np.asfortranarray,
    lambda X: np.asfortranarray(X, float),
]


@st.composite
def problems(draw, last=()):
    """A ReLU network, X and y. Inputs and neurons run from never zero to nearly always."""
    random = np.random.default_rng(draw(st.integers(0, 2**31)))
    sizes = draw(st.lists(widths, min_size=2, max_size=4 - len(last))) + list(last)
    rows = draw(st.sampled_from([3, 9, 24, 31, 64, 65, 127, 200, 333]))
    network = tn.Network(sizes, "relu", "identity", seed=1)
    for biases in network.biases:
        biases[:] = random.normal(draw(st.sampled_from([-1, 0])), 0.3, biases.shape)
    X = random.normal(size=(rows, sizes[0])).astype(np.float32)
    X[random.random(X.shape) < draw(st.sampled_from([0, 0.6, 0.99]))] = 0
    return network, X, random.normal(size=(rows, sizes[-1])).astype(np.float32)


def backpropagate(network, X, y):
    """The gradient in float64, on the side of each kink that the network itself takes."""
    *values, outputs = (layer.astype(float) for layer in [X, *network.layer_outputs(X)])
    delta, parts = 2 * (outputs - y) / y.size, []
    for inputs, weights in zip(values[::-1], network.weights[::-1], strict=True):
        parts[:0] = [(inputs.T @ delta).ravel(), delta.sum(axis=0)]
        delta = delta @ weights * (inputs > 0)
    return np.concatenate(parts)


@settings(max_examples=40)
@given(problems(), st.sampled_from(LAYOUTS))
def test_a_row_has_the_same_bits_alone_and_in_any_layout(problem, layout):
    network, X, _ = problem
    alone = [network.forward(row) for row in X]
    np.testing.assert_array_equal(network.forward(layout(X)), alone)


@settings(max_examples=100)
@given(problems() | problems(last=[1]), st.sampled_from(LAYOUTS))
def test_the_gradient_is_that_of_plain_backpropagation(problem, layout):
    network, X, y = problem
    expected = backpropagate(network, X, y)
    tolerance = 1e-5 * abs(expected).max()
    np.testing.assert_allclose(network.gradient(layout(X), y), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("sizes", [(128, 9, 2), (333, 20, 1), (256, 32, 5, 1), (301, 110, 1)])
def test_one_hot_inputs_give_the_same_outputs_and_gradient(sizes, layout):
    random = np.random.default_rng(0)
    X = np.eye(sizes[0], dtype=np.float32)[random.integers(sizes[0], size=700)]
    X[:, 1:4] = random.normal(size=(len(X), 3))
    network, y = tn.Network(sizes, "relu", "identity"), X[:, 1 : 1 + sizes[-1]]
    np.testing.assert_array_equal(network.forward(layout(X)), [network.forward(row) for row in X])
    expected = backpropagate(network, X, y)
    np.testing.assert_allclose(network.gradient(layout(X), y), expected, rtol=1e-4, atol=1e-7)


@settings(max_examples=15)
@given(problems())
def test_a_jacobian_is_the_same_alone_and_in_bulk(problem):
    network, X, _ = problem
    X = X[:70]
    np.testing.assert_allclose(network.jacobian(X)[-1], network.jacobian(X[-1]), atol=2e-5)


@pytest.mark.parametrize("sizes", [(40, 128, 70, 3), (300, 30, 1), (45, 150, 1)])
@pytest.mark.parametrize("shuffle", [False, True])
def test_training_has_the_same_bits_on_any_number_of_threads(sizes, shuffle):
    X = np.random.default_rng(0).normal(size=(600, sizes[0])).astype(np.float32)
    one, many = (tn.Network(sizes, "relu", "identity") for _ in range(2))
    one.fit(X, X[:, : sizes[-1]], 4, 300, threads=1, shuffle=shuffle)
    many.fit(X, X[:, : sizes[-1]], 4, 300, threads=3, shuffle=shuffle)
    np.testing.assert_array_equal(one.parameters, many.parameters)


@pytest.mark.parametrize("sizes", [(101, 9, 1), (101, 9), (101, 30, 1), (50, 80, 2)])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("place", [(0, 0), (77, 33), (-1, -1)])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_bad_input_is_named_even_where_relu_would_hide_it(sizes, layout, place, value):
    network = tn.Network(sizes, "relu", "relu")
    network.parameters = abs(network.parameters)
    X, y = np.zeros((150, sizes[0]), np.float32), np.zeros((150, sizes[-1]))
    X[place] = value
    calls = [network.forward, network.jacobian]
    calls += [lambda X, call=call: call(X, y) for call in (network.mse, network.gradient)]
    calls += [lambda X: network.fit(X, y, 1), lambda X: network.gradient_descent(X, y, 1)]
    for call in calls:
        with pytest.raises(ValueError, match=f"row {place[0] % 150}"):
            call(layout(X))


def test_finite_inputs_may_overflow_a_sum_that_then_saturates():
    network = tn.Network((101, 9, 1), "tanh", "identity")
    network.parameters = np.ones_like(network.parameters)
    np.testing.assert_array_equal(network.forward(np.full((20, 101), 3e38, np.float32)), 10)
