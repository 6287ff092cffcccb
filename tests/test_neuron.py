from itertools import product

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinynn as tn

OR = tn.datasets.gate("or")


def problem(inputs, rows, activation):
    random = np.random.default_rng(0)
    weights = random.normal(size=inputs) / np.sqrt(inputs)
    X = random.random((rows, inputs), np.float32) * 2 - 1
    y = (X[:, 0] > 0).astype(np.float32)
    return tn.Neuron(weights, 0.3, activation), X, y


def exact_slopes(neuron, X, y):
    """The loss and its slopes by calculus, in float64."""
    activate = oracle.ACTIVATIONS[neuron.activation]
    out = activate(X @ neuron.weights.astype(float) + neuron.bias)
    steepness = {"identity": 1, "sigmoid": out * (1 - out), "tanh": 1 - out**2}[neuron.activation]
    by_sum = 2 * (out - y) * steepness / len(y)
    return np.mean((out - y) ** 2), np.append(by_sum @ X, by_sum.sum())


def test_one_row_gives_a_scalar_and_many_an_array():
    neuron = tn.Neuron([2, -1], 0.5, "relu")
    assert (neuron.weighted_sum([0, 1]), neuron.forward([0, 1])) == (-0.5, 0)
    assert type(neuron.forward(np.ones(2))) is float
    assert neuron.decide([0, 0]) is True and neuron.decide([0, 0], 0.6) is False
    assert neuron.forward([[1, 0]]).tolist() == [2.5]
    assert neuron.decide([[1, 0], [0, 1]]).tolist() == [True, False]


def test_a_neuron_of_one_input_takes_a_number_or_a_flat_column():
    neuron = tn.Neuron([2], 0, "identity")
    assert neuron.forward(3) == neuron.forward([3]) == 6
    assert neuron.forward([1, 2, 3]).tolist() == [2, 4, 6]
    assert neuron.mse([1, 2], [2, 6]) == 2


@pytest.mark.parametrize("inputs", [1, 2, 3, 4, 8, 16, 17, 32, 33, 47, 200])
def test_a_row_depends_on_neither_its_neighbours_nor_the_layout(isa, inputs):
    neuron, X, y = problem(inputs, 531, "tanh")
    together, loss = neuron.forward(X), neuron.mse(X, y)
    assert_allclose(together, np.tanh(X @ neuron.weights.astype(float) + 0.3), atol=1e-6)
    assert neuron.gradient_descent(X, y, 0).loss[0] == loss
    for dtype, order in product((np.float32, np.float64), "CF"):
        form = np.array(X, dtype, order=order)
        assert_array_equal(neuron.forward(form), together)
        assert [neuron.forward(row) for row in form[:9]] == together[:9].tolist()
        assert neuron.mse(form, y.astype(dtype)) == loss
    assert [neuron.forward([row])[0] for row in X.tolist()] == together.tolist()


@pytest.mark.parametrize("inputs", [2, 9, 40])
@pytest.mark.parametrize("activation", ["step", "sigmoid", "relu"])
def test_neither_a_zero_weight_nor_an_activation_hides_a_bad_input(isa, inputs, activation):
    _, X, y = problem(inputs, 300, activation)
    X[299, -1] = np.inf
    for weight, order in product((0, -1), "CF"):
        neuron = tn.Neuron([weight] * inputs, 0, activation)
        for call in (neuron.forward, lambda X, neuron=neuron: neuron.mse(X, y)):
            with pytest.raises(ValueError, match=f"infinite value at row 299, column {inputs - 1}"):
                call(np.array(X, order=order))


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.7, -1e-50])
def test_rows_in_bulk_meet_a_threshold_as_they_do_alone(threshold):
    neuron, near = tn.Neuron([1], 0, "identity"), np.float32(threshold)
    values = [float(np.nextafter(near, np.float32(way))) for way in (-1, near, 1)]
    assert neuron.decide(values, threshold).tolist() == [value >= threshold for value in values]


@pytest.mark.parametrize("size", [1000, 1e30])
def test_huge_sums_saturate_cleanly(isa, size):
    X = [[size], [-size]]
    assert tn.Neuron([1]).forward(X).tolist() == [1, 0]
    assert tn.Neuron([1], activation="tanh").forward(X).tolist() == [1, -1]
    assert [tn.Neuron([1]).forward(row) for row in X] == [1, 0]
    assert tn.Neuron([1]).mse(X, [0, 1]) == 1
    assert tn.Neuron([1]).gradient(X, [1, 0]).tolist() == [0, 0]


@pytest.mark.parametrize("activation", ["identity", "sigmoid", "tanh"])
def test_sums_that_overflow_are_an_error_not_nan(isa, activation):
    neuron, X = tn.Neuron([1e30, 1e30], 0, activation), [[1e30, -1e30]]
    with pytest.raises(ValueError, match="overflow"):
        neuron.forward(X)
    with pytest.raises(ValueError, match="overflow"):
        neuron.mse(X, [0])


@pytest.mark.parametrize(
    ("inputs", "rows", "activation"),
    [(2, 3_000_000, "sigmoid"), (16, 100_000, "tanh"), (1000, 500, "identity")],
)
def test_slopes_stay_accurate_on_many_rows_and_many_inputs(inputs, rows, activation):
    neuron, X, y = problem(inputs, rows, activation)
    loss, slopes = exact_slopes(neuron, X, y)
    assert neuron.mse(X, y) == pytest.approx(loss, 2e-6)
    assert_allclose(neuron.gradient(X, y, method="central"), slopes, atol=3e-4)
    assert_allclose(neuron.gradient(X, y), slopes, atol=2e-3)  # forward ones are off by about eps
    assert_allclose(neuron.gradient(X, y, method="backprop"), slopes, atol=1e-5)
    network = tn.Network.from_neurons([[neuron]])
    assert network.mse(X, y) == pytest.approx(loss, 2e-6)
    assert_allclose(network.gradient(X, y), slopes, atol=1e-5)


def test_each_entry_is_the_one_before_moved_against_its_slopes():
    neuron = tn.Neuron([0.3, -0.2], 0.1)
    start, loss, slopes = neuron.parameters.copy(), neuron.mse(*OR), neuron.gradient(*OR)
    history = neuron.gradient_descent(*OR, 5, rate=0.5)
    assert history.iterations.tolist() == [0, 1, 2, 3, 4, 5] and history.steps == 5
    assert (history.loss[0], history.loss[-1]) == (loss, neuron.mse(*OR))
    assert_array_equal(history.gradients[0], slopes)
    assert_array_equal(history.parameters[[0, -1]], [start, neuron.parameters])
    moved = history.parameters - np.float32(0.5) * history.gradients
    assert_array_equal(history.parameters[1:], moved[:-1])


def test_ten_runs_of_one_iteration_equal_one_of_ten_across_saves(tmp_path):
    whole, pieces = tn.Neuron.random(2), tn.Neuron.random(2)
    whole.gradient_descent(*OR, 10, rate=2)
    for _ in range(10):
        pieces.gradient_descent(*OR, 1, rate=2)
        tn.save(pieces, tmp_path / "neuron.tnn")
        pieces = tn.load(tmp_path / "neuron.tnn")
    assert_array_equal(pieces.parameters, whole.parameters)


@pytest.mark.parametrize(("train", "moves"), [("weights", [1, 1, 0]), ("bias", [0, 0, 1])])
def test_frozen_parameters_stay_and_have_no_slope(train, moves):
    history = tn.Neuron.random(2).gradient_descent(*OR, 5, rate=1, train=train)
    assert (history.parameters[-1] != history.parameters[0]).tolist() == moves
    assert history.gradients.any(axis=0).tolist() == moves


def test_the_perceptron_rule_stops_once_every_row_is_right():
    neuron, (X, y) = tn.Neuron([0, 0], 0, "step"), tn.datasets.gate("and")
    history = neuron.perceptron_rule(X, y, epochs=10**9)
    assert (history.status, history.unit, history.loss[-1]) == ("converged", "epoch", 0)
    assert history.loss[:-1].all()
    assert_array_equal(neuron.forward(X), y)


def test_the_perceptron_rule_needs_a_step_and_targets_of_0_or_1():
    with pytest.raises(ValueError, match="for a step neuron"):
        tn.Neuron([0, 0]).perceptron_rule(*OR)
    with pytest.raises(ValueError, match="targets of 0 or 1, but y has -1"):
        tn.Neuron([0, 0], 0, "step").perceptron_rule(OR[0], [-1, 1, 1, 1])


def test_weights_and_bias_can_be_set_but_not_to_nonsense():
    neuron = tn.Neuron([1, 2], 3, "identity")
    neuron.weights += 1
    neuron.weights[0] = 5
    neuron.bias -= np.float32(1)
    for name, value in [("weights", [1]), ("weights", [1, np.nan]), ("bias", 1e39)]:
        with pytest.raises(ValueError, match=name):
            setattr(neuron, name, value)
    with pytest.raises(AttributeError):
        neuron.weight = [0, 0]
    assert repr(neuron) == "Neuron([5, 3], bias=2, activation='identity')"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([2], r"flat list.*Neuron\.random"),
        ([[]], "flat list"),
        ([[[1, 2]]], "flat list"),
        ([np.zeros(100_001)], "100,000"),
        ([[1], "sigmoid"], "bias must be a number"),
        ([[1], 0, "softmax"], "activation must be one of"),
    ],
)
def test_a_bad_neuron_is_refused_by_name(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tn.Neuron(*arguments)


@pytest.mark.parametrize(
    ("name", "value"),
    [("iterations", -1), ("rate", -1), ("eps", 0), ("method", "backward"), ("train", "weight")],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        tn.Neuron.random(2).gradient_descent(*OR, **{name: value})


@pytest.mark.parametrize("engine", ["plain", "vector"])
def test_backpropagation_needs_no_nudge_and_reaches_the_exact_answer(engine):
    neuron = tn.Neuron([1e6], 0, "identity", engine)  # far too large for eps to change
    X, y = tn.datasets.doubling()
    neuron.gradient_descent(X, y, 200, 0.05, method="backprop", train="weights")
    assert neuron.parameters.tolist() == pytest.approx([2, 0], abs=1e-6)
    with pytest.raises(tn.DivergenceError, match="smaller rate"):
        neuron.gradient_descent(X, y + 1, 1000, 10, method="backprop")
    assert np.isfinite(neuron.mse(X, y))
