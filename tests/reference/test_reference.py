"""The reference is the yardstick for the C, so it is checked against other things than the C."""

import ast
import math
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from tinynn import DivergenceError, reference
from tinynn.reference.activations import ACTIVATIONS
from tinynn.reference.generators import shuffled, split_mix
from tinynn.reference.optimizers import cosine

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
X = [[0.3, -1.2], [0.9, 0.4], [-0.7, 0.8]]
Y = [[0.2, 0.8], [1.0, 0.0], [0.0, 1.0]]
OUTPUTS = [(name, "mse") for name in [*ACTIVATIONS, "softmax"]]
OUTPUTS += [("sigmoid", "cross_entropy"), ("softmax", "cross_entropy")]


def line(weight=1.0):
    """output = weight * x: on the row (1) with target 0, both slopes are twice the output."""
    return reference.Network.from_neurons([[reference.Neuron([weight], 0.0, "identity")]])


def test_only_the_standard_library_is_imported():
    imported = set()
    for path in Path(reference.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                imported.add(node.module)
    assert {name.split(".")[0] for name in imported} - sys.stdlib_module_names == {
        "errors",
        "history",
    }


def test_generators_give_their_published_numbers():
    assert round(next(islice(reference.park_miller(1), 9999, None)) * (2**31 - 1)) == 1043618065
    assert next(split_mix(0)) == 0xE220A8397B1DCDAF


def test_each_epoch_visits_every_row_in_a_new_order():
    orders = [shuffled(20, seed, epoch) for seed in (0, 1) for epoch in (0, 1)]
    assert all(sorted(order) == list(range(20)) for order in orders)
    assert len(set(map(tuple, orders))) == 4


def test_the_watering_neuron_gives_the_float64_figures():
    neuron = reference.Neuron([0.38, -0.19], bias=0.01)
    assert neuron.forward([28, 40]) == pytest.approx(0.9547825265167125, abs=1e-15)
    assert neuron.decide([[28, 56], [28, 57]]) == [True, False]
    assert reference.Neuron([1]).forward([[0], [8]]) == [0.5, 0.9996646498695336]


def test_a_linear_neuron_learns_the_lessons_or_weights():
    neuron = reference.Neuron.random(2, activation="identity")
    history = neuron.gradient_descent(GATE, [0, 1, 1, 1], train="weights")
    assert neuron.parameters == pytest.approx([0.417348, 0.735286, 0], abs=2e-6)
    assert [history.loss[0], history.loss[1000]] == pytest.approx([0.362766, 0.108214], abs=1e-6)


def test_numpy_input_gives_plain_floats_and_lists():
    rows = np.array(X, np.float32)
    assert type(reference.Neuron(rows[0]).forward(rows[1])) is float
    outputs = reference.Network([2, 3, 2]).forward(rows)
    assert (type(outputs), type(outputs[0]), type(outputs[0][0])) == (list, list, float)


@pytest.mark.parametrize("hidden", ACTIVATIONS)
@pytest.mark.parametrize(("output", "loss"), OUTPUTS)
def test_backpropagation_agrees_with_central_differences(hidden, output, loss):
    network = reference.Network([2, 3, 4, 2], hidden, output)
    network.parameters = [value + 0.01 * math.sin(i) for i, value in enumerate(network.parameters)]
    options = {"loss": loss, "sample_weight": [1, 0.5, 3]}
    expected = network.gradient(X, Y, "central", 1e-6, **options)
    assert network.gradient(X, Y, **options) == pytest.approx(expected, abs=1e-8)


def test_the_jacobian_agrees_with_central_differences():
    network = reference.Network([2, 4, 3], "silu", "softmax")
    nudges = 1e-6 * np.eye(2)
    rises = np.subtract(network.forward(X[0] + nudges), network.forward(X[0] - nudges))
    np.testing.assert_allclose(network.jacobian(X)[0], rises.T / 2e-6, atol=1e-8)


def test_cross_entropy_is_minus_the_log_of_the_right_answer():
    network = reference.Network([2, 3], output="softmax")
    assert network.loss(X[:1], [2], "cross_entropy") == pytest.approx(
        -math.log(network.forward(X[0])[2])
    )
    sure = reference.Network.from_neurons([[reference.Neuron([1000.0])]])
    assert sure.loss([[1], [-1]], [0, 0], "cross_entropy") == 500


def test_a_row_of_weight_two_counts_as_two_rows():
    network = reference.Network([2, 3, 2])
    twice = network.gradient([*X, X[0]], [*Y, Y[0]])
    assert network.gradient(X, Y, sample_weight=[2, 1, 1]) == pytest.approx(twice)


def test_momentum_steps_match_those_worked_by_hand():
    network = line()
    history = network.fit([[1]], [0], 2, rate=0.1, optimizer="sgd", momentum=0.5)
    # Slope 2 leads to (0.8, -0.2). There the slope is 1.2, and half the last is added.
    assert network.parameters == pytest.approx([0.8 - 0.22, -0.2 - 0.22])
    assert history.loss == pytest.approx([1, 0.36])


def test_adam_steps_with_decay_match_those_worked_by_hand():
    network = line()
    network.fit([[1]], [0], 1, rate=0.1, weight_decay=0.5)
    assert network.parameters == pytest.approx([0.95 - 0.1, -0.1])  # the first step is the rate
    network.fit([[1]], [0], 1, rate=0.1)
    step = 0.1 * ((0.18 + 0.15) / 0.19) / math.sqrt((0.003996 + 0.00225) / 0.001999)
    assert network.parameters == pytest.approx([0.85 - step, -0.1 - step])


def test_the_cosine_schedule_climbs_and_then_falls():
    shares = [cosine(step, 6, warmup=0.34) for step in range(6)]
    assert shares == pytest.approx([0.5, 1, 1, 0.853553, 0.5, 0.146447], abs=1e-6)


def test_an_overflow_names_the_rate_and_keeps_the_starting_parameters():
    neuron = reference.Neuron([1.0], activation="identity")
    with pytest.raises(DivergenceError, match="rate=1e"):
        neuron.gradient_descent([[1e100]], [0], rate=1e9)
    assert neuron.parameters == [1, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: reference.Neuron([1, 2]).forward([1, 2, 3]), "3 values, but 2"),
        (lambda: reference.Neuron([1, 2]).mse(GATE, [0, 1]), "4 rows and y has 2"),
        (lambda: reference.Neuron([1], activation="sigmod"), "sigmoid"),
        (lambda: reference.Network([2, 2]).gradient(X, Y, "backward"), "backprop"),
        (lambda: reference.Network([2, 2], output="softmax").mse(X, [0, 1, 2]), "from 0 to 1"),
        (lambda: line().loss([[1]], [0], "cross_entropy"), "sigmoid, softmax"),
    ],
)
def test_wrong_shapes_and_names_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_neuron_learns_with_a_learners_own_activation():
    def square(z):
        return z * z

    neuron = reference.Neuron([1], activation=square)
    assert (neuron.forward([3]), neuron.activation) == (9, square)
    neuron.gradient_descent([1, 2], [4, 16], 500, 0.003, method="central", train="weights")
    assert neuron.weights == pytest.approx([2], abs=1e-4)
    neuron.activation = "relu"
    assert (neuron.forward([-3]), neuron.activation) == (0, "relu")


def test_a_network_backpropagates_through_a_learners_own_activation():
    own = reference.Network([2, 3, 1], lambda z: math.tanh(z), lambda z: z)
    named = reference.Network([2, 3, 1], "tanh", "identity")
    own.parameters = named.parameters
    X, y = [[0.5, 1], [-1, 2]], [1, 0]
    assert own.gradient(X, y) == pytest.approx(named.gradient(X, y), abs=1e-8)
