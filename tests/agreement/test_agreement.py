"""The C, in float32, is held to the float64 reference on every instruction set."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tinynn as tn
from tinynn import reference

pytestmark = [
    pytest.mark.usefixtures("isa"),
    pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning"),  # the data are noise
]

FOR_NEURONS = ["identity", "sigmoid", "tanh", "relu"]
SLOPED = [*FOR_NEURONS, "silu"]
OUTPUTS = [(name, "mse") for name in [*SLOPED, "softmax"]]
OUTPUTS += [("sigmoid", "cross_entropy"), ("softmax", "cross_entropy")] * 2
# A float32 loss has 7 digits, so a wide nudge leaves more of them for the slope.
EPS = 2**-5

seeds = st.integers(0, 2**31 - 2)
engines = st.sampled_from(["vector", "plain"])
differences = st.sampled_from(["forward", "central"])
methods = st.sampled_from(["forward", "central", "backprop"])
# Small sizes, and those on either side of each vector width.
sizes = st.sampled_from([1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33])
small_sizes = st.integers(1, 5)


def assert_close(actual, expected, tolerance=1e-5):
    """Within a share of the largest expected value, or of 1 if that is larger."""
    assert np.shape(actual) == np.shape(expected)
    scale = max(1, np.abs(expected).max())
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)


def uniform(generator, *shape):
    return generator.uniform(-1, 1, shape).astype(np.float32)


@st.composite
def neurons(draw, activations=FOR_NEURONS, rows=sizes, engines=engines, inputs=sizes):
    """The same neuron in C and in Python, with X and y."""
    generator = np.random.default_rng(draw(seeds))
    inputs, rows = draw(inputs), draw(rows)
    weights = uniform(generator, inputs) / np.float32(inputs**0.5)
    start = (weights, uniform(generator, 1)[0], draw(st.sampled_from(activations)))
    X, y = uniform(generator, rows, inputs), abs(uniform(generator, rows))
    return tn.Neuron(*start, draw(engines)), reference.Neuron(*start), X, y


@st.composite
def networks(draw, widths=sizes, rows=sizes, hidden=SLOPED):
    """The same network in C and in Python, with X, y and the options that define a loss."""
    generator = np.random.default_rng(draw(seeds))
    shape, rows = draw(st.lists(widths, min_size=2, max_size=4)), draw(rows)
    output, loss = draw(st.sampled_from(OUTPUTS))
    y = abs(uniform(generator, rows, shape[-1]))
    if output == "softmax":
        shape[-1] = max(2, shape[-1])
        soft = generator.dirichlet(np.ones(shape[-1]), rows).astype(np.float32)
        y = soft.argmax(axis=1) if draw(st.booleans()) else soft
    start = (shape, [draw(st.sampled_from(hidden)) for _ in shape[2:]], output, draw(seeds))
    c, python = tn.Network(*start), reference.Network(*start)
    c.parameters = c.parameters + uniform(generator, len(c.parameters)) / 10  # biases too
    python.parameters = c.parameters
    weights = generator.uniform(0.1, 3, rows) if draw(st.booleans()) else None
    return (
        c,
        python,
        uniform(generator, rows, shape[0]),
        y,
        {"loss": loss, "sample_weight": weights},
    )


@settings(max_examples=15)
@given(sizes, st.integers(1, 2**31 - 2))
def test_random_neurons_start_alike(inputs, seed):
    expected = reference.Neuron.random(inputs, seed).parameters
    assert_close(tn.Neuron.random(inputs, seed).parameters, expected, 1e-7)


@settings(max_examples=80)
@given(neurons([*FOR_NEURONS, "step"]))
def test_neurons_answer_alike(case):
    c, python, X, y = case
    for x in (X, X[0]):
        assert_close(c.weighted_sum(x), python.weighted_sum(x))
        assert_close(c.forward(x), python.forward(x))
        assert np.array_equal(c.decide(x, 0.3), python.decide(x, 0.3))
    assert_close(c.mse(X, y), python.mse(X, y))


@settings(max_examples=80)
@given(neurons(), methods)
def test_neurons_measure_the_same_slopes(case, method):
    c, python, X, y = case
    assert_close(c.gradient(X, y, EPS, method), python.gradient(X, y, EPS, method), 1e-4)


@settings(max_examples=3)
@given(neurons(rows=st.sampled_from([1025, 2050]), engines=st.just("vector")))
def test_neuron_slopes_agree_over_several_blocks_of_rows(case):
    c, python, X, y = case
    assert_close(c.gradient(X, y, EPS), python.gradient(X, y, EPS), 2e-4)


@settings(max_examples=60)
@given(neurons(), methods, st.sampled_from(["all", "weights", "bias"]), st.integers(1, 4))
def test_neurons_descend_alike(case, method, train, iterations):
    c, python, X, y = case
    ours, theirs = (
        neuron.gradient_descent(X, y, iterations, 0.05, EPS, method, train)
        for neuron in (c, python)
    )
    assert list(ours.iterations) == theirs.iterations
    assert_close(ours.loss, theirs.loss, 1e-4)
    assert_close(ours.gradients, theirs.gradients, 2e-4)
    assert_close(ours.parameters, theirs.parameters, 1e-4)
    assert_close(c.parameters, python.parameters, 1e-4)


@given(
    neurons(["identity", "relu"], engines=st.just("vector"), inputs=st.integers(1, 6)),
    st.sampled_from(["all", "weights", "bias"]),
)
def test_without_exp_both_engines_take_a_small_problem_to_the_same_bits(case, train):
    vector, _, X, y = case
    plain = tn.Neuron(vector.weights, vector.bias, vector.activation, "plain")
    first, second = (n.gradient_descent(X, y, 20, 0.05, train=train) for n in (vector, plain))
    for name in ("loss", "gradients", "parameters"):
        assert np.array_equal(getattr(first, name), getattr(second, name))


@settings(max_examples=30)
@given(sizes, sizes, seeds, st.sampled_from([0.25, 1.0]))
def test_the_perceptron_rule_takes_the_same_path(inputs, rows, seed, rate):
    generator = np.random.default_rng(seed)  # whole numbers, so both are exact
    X, y = generator.integers(-3, 4, (rows, inputs)), generator.integers(0, 2, rows)
    ours, theirs = (
        kind([0] * inputs, activation="step").perceptron_rule(X, y, 8, rate)
        for kind in (tn.Neuron, reference.Neuron)
    )
    assert np.array_equal(ours.parameters, theirs.parameters)
    assert_close(ours.loss, theirs.loss)


@settings(max_examples=25)
@given(
    st.lists(sizes, min_size=2, max_size=5),
    st.sampled_from(SLOPED),
    st.sampled_from(SLOPED),
    st.integers(0, 2**64 - 1),
)
def test_networks_start_alike(shape, hidden, output, seed):
    c, python = (kind(shape, hidden, output, seed) for kind in (tn.Network, reference.Network))
    assert (c.sizes, c.activations) == (python.sizes, python.activations)
    assert_close(c.parameters, python.parameters, 3e-7)
    for ours, theirs in zip([*c.weights, *c.biases], python.weights + python.biases, strict=True):
        assert_close(ours, theirs, 3e-7)


@settings(max_examples=15)
@given(st.lists(small_sizes, min_size=2, max_size=4), seeds)
def test_networks_are_wired_from_neurons_alike(shape, seed):
    def wire(module):
        generator = np.random.default_rng(seed)
        layers = [
            [module.Neuron(uniform(generator, inputs), i / 4, name) for i in range(outputs)]
            for inputs, outputs, name in zip(shape, shape[1:], SLOPED[1:], strict=False)
        ]
        return module.Network.from_neurons(layers)

    assert wire(tn).activations == wire(reference).activations
    assert wire(tn).parameters.tolist() == wire(reference).parameters


@settings(max_examples=40)
@given(networks(hidden=[*SLOPED, "step"]))
def test_networks_answer_alike(case):
    c, python, X, y, options = case
    for x in (X, X[0]):
        assert_close(c.forward(x), python.forward(x))
        for ours, theirs in zip(c.layer_outputs(x), python.layer_outputs(x), strict=True):
            assert_close(ours, theirs)
    assert_close(c.mse(X, y), python.mse(X, y))
    assert_close(c.loss(X, y, **options), python.loss(X, y, **options))


@settings(max_examples=25)
@given(networks(rows=small_sizes))
def test_jacobians_agree(case):
    c, python, X, _, _ = case
    assert_close(c.jacobian(X), python.jacobian(X))
    assert_close(c.jacobian(X[0]), python.jacobian(X[0]))


@settings(max_examples=50)
@given(networks() | networks(small_sizes, st.integers(60, 600)))
def test_backpropagation_agrees(case):
    c, python, X, y, options = case
    assert_close(c.gradient(X, y, **options), python.gradient(X, y, **options), 3e-6)


@settings(max_examples=20)
@given(networks(small_sizes, small_sizes), differences)
def test_finite_differences_of_networks_agree(case, method):
    c, python, X, y, options = case
    ours, theirs = (network.gradient(X, y, method, EPS, **options) for network in (c, python))
    assert_close(ours, theirs, 1e-4)


@settings(max_examples=20)
@given(networks(small_sizes, small_sizes), differences | st.just("backprop"))
def test_networks_descend_alike(case, method):
    c, python, X, y, options = case
    ours, theirs = (
        network.gradient_descent(X, y, 3, 0.05, method, EPS, options["loss"])
        for network in (c, python)
    )
    assert_close(ours.loss, theirs.loss, 1e-4)
    assert_close(ours.gradients, theirs.gradients, 2e-4)
    assert_close(ours.parameters, theirs.parameters, 1e-4)
    assert_close(c.parameters, python.parameters, 1e-4)


sgd = st.fixed_dictionaries({"optimizer": st.just("sgd"), "momentum": st.sampled_from([0, 0.9])})
adam = st.fixed_dictionaries({"betas": st.sampled_from([(0.9, 0.999), (0.5, 0.9)])})
batches = st.fixed_dictionaries(
    {
        "epochs": st.integers(1, 2),
        "batch_size": st.sampled_from([None, 1, 3, 8, 32]),
        "schedule": st.sampled_from(["constant", "cosine"]),
        "warmup": st.sampled_from([0.0, 0.3]),
        "weight_decay": st.sampled_from([0.0, 0.5]),
        "l1": st.sampled_from([0.0, 3.0]),
        "shuffle": st.sampled_from([True, True, False]),
    }
)


@settings(max_examples=60)
@given(
    networks(st.sampled_from([1, 2, 3, 5, 9, 17])),
    st.lists(sgd | adam, min_size=1, max_size=2),
    batches,
)
def test_fits_agree_and_carry_their_state_over_alike(case, runs, batching):
    c, python, X, y, options = case
    for update in runs:
        ours, theirs = (
            network.fit(X, y, rate=0.01, **update, **batching, **options) for network in (c, python)
        )
        assert_close(ours.loss, theirs.loss, 5e-5)
        assert_close(c.parameters, python.parameters, 5e-5)


@settings(max_examples=10)
@given(networks(small_sizes, small_sizes), differences)
def test_fits_by_finite_differences_agree(case, method):
    c, python, X, y, options = case
    for network in (c, python):
        network.fit(X, y, 2, 2, 0.05, "sgd", momentum=0.5, method=method, eps=EPS, **options)
    assert_close(c.parameters, python.parameters, 1e-4)


@given(networks())
def test_networks_carry_the_same_output_gradient_back(case):
    c, python, X, _, _ = case
    slopes = uniform(np.random.default_rng(0), len(X), c.sizes[-1])
    assert_close(c.backward(X, slopes), python.backward(X, slopes))
