"""The figures published with the lessons, on both engines and every instruction set.

Exact ones hold to all six decimals. Close ones depend on the last bit of exp.
"""

import numpy as np
import pytest

import tinynn as tn
from tinynn import datasets

pytestmark = [
    pytest.mark.usefixtures("isa"),
    pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning"),  # some fail on purpose
]


@pytest.fixture(params=["vector", "plain"])
def engine(request):
    return request.param


def printed(*values):
    return " ".join(f"{value:.6f}" for value in values)


def test_seed_42_gives_the_starting_weights(engine):
    assert (
        printed(*tn.Neuron.random(2, seed=42, engine=engine).parameters)
        == "0.000329 0.524587 0.000000"
    )


def test_identity_by_a_weight_is_exact(engine):
    neuron = tn.Neuron([0.0], activation="identity", engine=engine)
    history = neuron.gradient_descent(*datasets.identity(), 100, 1.0, 1e-4, train="weights")
    assert printed(*history.gradients[:3, 0]) == "-0.668168 -0.221133 -0.073803"
    assert printed(*history.parameters[1:4, 0]) == "0.668168 0.889301 0.963104"
    assert printed(*neuron.parameters, neuron.forward([0.3])) == "0.999950 0.000000 0.299985"


def test_identity_by_a_bias_is_exact(engine):
    neuron = tn.Neuron([1.0], bias=1.0, activation="identity", engine=engine)
    history = neuron.gradient_descent(*datasets.identity(), 100, 0.1, 1e-4, train="bias")
    assert printed(*history.gradients[:3, 1]) == "1.949072 1.597404 1.287758"
    assert printed(*history.parameters[1:4, 1]) == "0.805093 0.645352 0.516577"
    assert printed(*neuron.parameters, neuron.forward([0.3])) == "1.000000 -0.000050 0.299950"


def test_a_central_difference_does_not_stop_short(engine):
    neuron = tn.Neuron([0.0], activation="identity", engine=engine)
    neuron.gradient_descent(*datasets.identity(), 100, 1.0, 1e-4, "central", "weights")
    assert printed(*neuron.weights) == "1.000000"


@pytest.mark.parametrize(
    ("rate", "iterations", "figures"),
    [
        (1e-3, 0, "0.000329 23.992111"),
        (1.0, 1, "23.990957 2901.613281"),
        (1e-3, 1, "0.024319 23.419886"),
        (1e-3, 1000, "1.999488 0.000002"),
    ],
)
def test_doubling_is_exact(engine, rate, iterations, figures):
    X, y = datasets.doubling()
    neuron = tn.Neuron.random(1, activation="identity", engine=engine)
    history = neuron.gradient_descent(X, y, iterations, rate, train="weights")
    assert printed(*neuron.weights, neuron.mse(X, y)) == figures
    assert printed(*neuron.weights, history.loss[-1]) == figures


@pytest.mark.parametrize(
    ("gate", "iterations", "figures"),
    [
        ("and", 1, "0.125224 0.000566 0.524562 0.125167"),
        ("or", 1000, "0.362766 0.417348 0.735286 0.108214"),
    ],
)
def test_linear_gates_are_exact(engine, gate, iterations, figures):
    X, y = datasets.gate(gate)
    neuron = tn.Neuron.random(2, activation="identity", engine=engine)
    before = neuron.mse(X, y)
    neuron.gradient_descent(X, y, iterations, train="weights")
    assert printed(before, *neuron.weights, neuron.mse(X, y)) == figures


@pytest.mark.parametrize(
    ("gate", "train", "rate", "weights", "losses"),
    [
        ("or", "weights", 1e-3, (2.025726, 2.104172), (0.194075, 0.068911)),
        ("or", "all", 1e-3, (2.445868, 2.491986), (0.194075, 0.036005)),
        ("or", "all", 0.5, (9.616678, 9.616679), (0.194075, 0.000047)),
        ("and", "all", 0.5, (8.975070, 8.975070), (0.258226, 0.000089)),
        ("xor", "all", 0.5, (0.000925, 0.000975), (0.258224, 0.250000)),
    ],
)
def test_sigmoid_gates_are_close(engine, gate, train, rate, weights, losses):
    X, y = datasets.gate(gate)
    neuron = tn.Neuron.random(2, engine=engine)
    before = neuron.mse(X, y)
    neuron.gradient_descent(X, y, 100_000, rate, train=train)
    assert tuple(neuron.weights) == pytest.approx(weights, abs=3e-3)
    assert (before, neuron.mse(X, y)) == pytest.approx(losses, abs=3e-6)
    if train == "weights":
        assert neuron.forward([0, 0]) == 0.5


def test_watering_scores_and_decisions(engine):
    neuron = tn.Neuron([0.38, -0.19], bias=0.01, engine=engine)
    days = [[28, humidity] for humidity in (40, 55, 56, 57, 80)]
    assert neuron.weighted_sum(days[0]) == pytest.approx(3.05, abs=2e-6)
    assert neuron.forward(days[0]) == pytest.approx(0.9547825265167125, abs=2e-7)
    assert neuron.forward(days[1:4]) == pytest.approx([0.5498, 0.5025, 0.4551], abs=5e-5)
    assert neuron.forward(days[4]) == pytest.approx(0.010, abs=5e-4)
    assert list(neuron.decide(days)) == [1, 1, 1, 0, 0]
    assert printed(*tn.Neuron([1], engine=engine).forward([[0], [8]])) == "0.500000 0.999665"


def test_our_five_days_show_a_rate_too_large_and_one_that_works(engine):
    X, y = datasets.watering()
    hasty, careful = (tn.Neuron([0.38, -0.19], bias=0.01, engine=engine) for _ in range(2))
    assert list(careful.decide(X)) != list(y)
    before, after = hasty.gradient_descent(X, y, 1, 0.01).loss
    assert after > before
    assert (np.diff(careful.gradient_descent(X, y, 10, 0.001).loss) < 0).all()
    assert list(careful.decide(X)) == list(y)


def test_the_dot_product_and_the_step(engine):
    assert printed(tn.Neuron([0.1, 0.2, 0.3], engine=engine).weighted_sum([1, 2, 3])) == "1.400000"
    assert list(tn.Neuron([1], activation="step", engine=engine).forward([[-1e-9], [0], [1]])) == [
        0,
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("gate", "weights", "bias"), [("not", [-2], 1), ("and", [2, 2], -3), ("or", [2, 2], -1)]
)
def test_perceptrons_wired_by_hand(engine, gate, weights, bias):
    X, y = datasets.gate(gate)
    assert list(tn.Neuron(weights, bias, "step", engine=engine).forward(X)) == list(y)


def test_xor_wired_by_hand():
    hidden = [tn.Neuron([20, 20], -30), tn.Neuron([20, 20], -10)]
    network = tn.Network.from_neurons([hidden, [tn.Neuron([-60, 60], -30)]])
    first, last = network.layer_outputs(datasets.gate("xor")[0])
    assert first.round().T.tolist() == [[0, 0, 0, 1], [0, 1, 1, 1]]
    assert last.round().T.tolist() == [[0, 1, 1, 0]]


def test_the_lessons_network_learns_xor_from_many_starts():
    X, y = datasets.gate("xor")
    for seed in range(20):
        network = tn.Network([2, 4, 1], seed=seed)
        network.gradient_descent(X, y, 2000, 1.0, "forward")
        assert list(network.forward(X)[:, 0].round()) == list(y), seed
