import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tinynn as tn
from tinynn.network import Ensemble

HIDDEN = ["identity", "sigmoid", "tanh", "relu", "silu"]
HEADS = [(name, "mse") for name in [*HIDDEN, "softmax"]]
HEADS += [("sigmoid", "cross_entropy"), ("softmax", "cross_entropy")]
SIZES = st.lists(st.integers(1, 70), min_size=2, max_size=5)


@given(SIZES, st.sampled_from(HIDDEN), st.integers(1, 300))
def test_forward_matches_float64(isa, sizes, activation, rows):
    net = tn.Network(sizes, activation, "identity")
    X, _ = oracle.problem(net, rows)
    assert_allclose(net.forward(X), oracle.forward(net, X), rtol=1e-4, atol=2e-5)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "silu"])
def test_activations_are_accurate_to_a_few_last_bits(isa, activation):
    net = tn.Network([1, 1], output=activation)
    net.parameters = [1, 0]
    x = np.geomspace(1e-20, 80, 20_000).astype(np.float32)
    x = np.concatenate([x, -x])[:, None]
    assert_allclose(net.forward(x), oracle.forward(net, x), rtol=4e-7)


@pytest.mark.parametrize("activation", HIDDEN)
@pytest.mark.parametrize(("output", "loss"), HEADS)
@pytest.mark.parametrize("rows", [1, 21])
def test_backpropagation_agrees_with_float64_differences(isa, activation, output, loss, rows):
    net = tn.Network([3, 5, 4, 3], activation, output)
    X, y = oracle.problem(net, rows)
    weights = np.linspace(0.5, 3, rows)
    expected = oracle.gradient(net, X, y, loss, weights)
    assert_allclose(net.gradient(X, y, loss=loss, sample_weight=weights), expected, 1e-4, 2e-6)
    assert net.loss(X, y, loss, weights) == pytest.approx(
        oracle.loss(net, X, y, loss, weights), 1e-5
    )


@given(SIZES, st.sampled_from(["tanh", "relu"]), st.sampled_from([1, 2, 7, 33, 64, 65, 200, 700]))
def test_gradient_is_right_for_every_tile_and_tail(isa, sizes, activation, rows):
    net = tn.Network(sizes, activation, "identity")
    X, y = oracle.problem(net, rows)
    directions = np.random.default_rng(1).normal(size=(3, len(net.parameters)))
    expected = oracle.differences(
        lambda t: oracle.loss(net, X, y, parameters=net.parameters + t @ directions), [0] * 3, 1e-8
    )
    gradient = net.gradient(X, y)
    assert_allclose(directions @ gradient, expected, atol=2e-4 * np.linalg.norm(gradient) + 1e-6)


def test_wide_layers_are_summed_in_parts_without_loss(isa):
    net = tn.Network([700, 300, 9], "relu", "softmax")
    X, _ = oracle.problem(net, 70)
    outputs = net.forward(X)
    assert_allclose(outputs, oracle.forward(net, X), rtol=1e-4)
    assert_array_equal(net.forward(X[3]), outputs[3])


@pytest.mark.parametrize(("method", "tolerance"), [("forward", 2e-3), ("central", 1e-4)])
def test_finite_differences_fill_the_same_gradient(isa, method, tolerance):
    net = tn.Network([3, 4, 2])
    X, y = oracle.problem(net, 10)
    assert_allclose(net.gradient(X, y, method), net.gradient(X, y), atol=tolerance)


@given(SIZES, st.sampled_from(HIDDEN), st.sampled_from(["identity", "sigmoid", "softmax"]))
def test_a_row_does_not_depend_on_its_neighbours(isa, sizes, activation, output):
    net = tn.Network([*sizes[:-1], sizes[-1] + 1], activation, output)
    X, _ = oracle.problem(net, 150)
    together = net.forward(X)
    assert_array_equal(net.forward(X[::-1])[::-1], together)
    for count in (1, 2, 3, 17):
        assert_array_equal(net.forward(X[100 : 100 + count]), together[100 : 100 + count])
    assert_array_equal(net.forward(X[7]), together[7])


@pytest.mark.parametrize("activation", HIDDEN)
@pytest.mark.parametrize("output", ["identity", "sigmoid", "relu", "softmax"])
@pytest.mark.parametrize("sizes", [[4, 19, 6, 3], [3, 19, 6, 17], [2, 70]])
def test_jacobian_matches_float64_differences(isa, activation, output, sizes):
    net = tn.Network(sizes, activation, output)
    X, _ = oracle.problem(net, 70)
    expected = oracle.differences(lambda x: oracle.forward(net, x), X)
    assert_allclose(net.jacobian(X), expected, rtol=1e-4, atol=3e-6)
    assert_allclose(net.jacobian(X[5]), expected[5], rtol=1e-4, atol=3e-6)


@pytest.mark.parametrize("rows", [1, 70])
def test_parameter_jacobian_matches_float64_differences(isa, rows):
    net = tn.Network([2, 5, 2], "tanh", "sigmoid")
    X, _ = oracle.problem(net, rows)
    expected = oracle.differences(lambda p: oracle.forward(net, X, p), net.parameters)
    assert_allclose(net._native.parameter_jacobian(X).T, expected, rtol=1e-4, atol=1e-6)


def test_class_numbers_equal_one_hot_rows(isa):
    net = tn.Network([3, 4, 5], output="softmax")
    X, _ = oracle.problem(net, 40)
    labels = np.arange(40) % 5
    by_number = net.gradient(X, labels, loss="cross_entropy")
    assert_array_equal(by_number, net.gradient(X, np.eye(5)[labels], loss="cross_entropy"))
    for bad in (5, -1, 0.5):
        with pytest.raises(ValueError, match=r"class numbers from 0 to 4.*row 39"):
            net.loss(X, [*labels[:-1], bad], "cross_entropy")


@pytest.mark.parametrize("size", [1000, 1e30])
def test_huge_sums_saturate_cleanly(isa, size):
    binary = tn.Network([1, 1], output="sigmoid")
    binary.parameters = [1, 0]
    X = [[size], [-size]]
    assert binary.forward(X).tolist() == [[1], [0]]
    assert binary.loss(X, [0, 1], "cross_entropy") == pytest.approx(size)
    multiple = tn.Network([1, 2], output="softmax")
    multiple.parameters = [1, -1, 0, 0]
    assert multiple.forward(X).tolist() == [[1, 0], [0, 1]]
    assert multiple.loss(X, [1, 0], "cross_entropy") == pytest.approx(2 * size)
    assert multiple.loss(X, [0, 1], "cross_entropy") == 0
    assert np.isfinite(multiple.gradient(X, [1, 0], loss="cross_entropy")).all()


def test_sums_that_overflow_are_an_error_not_nan():
    net = tn.Network([2, 2], output="softmax")
    net.parameters = [1e30, -1e30, 1e30, 1e30, 0, 0]
    with pytest.raises(ValueError, match="overflow"):
        net.forward([1e30, -1e30])


def test_weights_and_biases_are_views_that_can_be_assigned():
    net = tn.Network([2, 3, 1], "identity", "identity")
    assert [w.shape for w in net.weights] == [(3, 2), (1, 3)]
    net.weights = [[[1, 2], [3, 4], [5, 6]], [[1, 0, 1]]]
    net.biases[1][0] = 0.5
    assert net.forward([1, 1]).tolist() == [14.5]
    assert [layer.tolist() for layer in net.layer_outputs([1, 1])] == [[3, 7, 11], [14.5]]
    with pytest.raises(ValueError, match=r"weights\[1\] must have shape \(1, 3\)"):
        net.weights = [np.zeros((3, 2)), np.zeros((3, 1))]
    assert net.forward([1, 1]).tolist() == [14.5]


def test_parameters_cannot_be_freed_under_the_core():
    net = tn.Network([2, 3, 1])
    view, before = net.parameters, net.forward([1, 2])
    for array in (view, view.base):
        with pytest.raises(ValueError):
            array.resize(10**6, refcheck=False)
    with pytest.raises(ValueError, match="shape"):
        net.parameters = np.zeros(3)
    replacement = view.copy()
    net.parameters = replacement
    replacement[:] = 9
    assert_array_equal(net.forward([1, 2]), before)
    expected = view.copy()
    del net
    gc.collect()
    assert_array_equal(view, expected)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
@pytest.mark.parametrize("model", [tn.Network([2, 3, 1]), tn.Neuron([1, 2], 3)])
def test_copies_share_no_memory(clone, model):
    twin, before = clone(model), model.forward([1, 2])
    assert twin.forward([1, 2]) == before
    twin.parameters[:] = 0
    assert model.forward([1, 2]) == before != twin.forward([1, 2])


def test_prediction_is_the_same_from_many_threads_and_on_many():
    net = tn.Network([20, 50, 3], "relu", "softmax")
    X, _ = oracle.problem(net, 20_000)
    expected = net.forward(X, threads=1)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda threads: net.forward(X, threads), [1, 2, 3, 8] * 2):
            assert_array_equal(result, expected)


@pytest.mark.parametrize("outputs", [2, 9])
def test_an_ensemble_is_the_mean_of_its_members(isa, outputs):
    members = [tn.Network([3, width, outputs], seed=seed) for seed, width in enumerate([4, 4, 20])]
    X, _ = oracle.problem(members[0], 90)
    ensemble = pickle.loads(pickle.dumps(Ensemble(members)))
    assert_allclose(ensemble.forward(X), np.mean([m.forward(X) for m in members], 0), 1e-6)
    assert_allclose(ensemble.jacobian(X), np.mean([m.jacobian(X) for m in members], 0), atol=1e-7)
    assert_array_equal(ensemble.forward(X[4]), ensemble.forward(X)[4])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[3]], "sizes must list"),
        ([{2, 4, 1}], "sizes must list"),
        ([[2, 0, 1]], r"sizes\[1\] must be at least 1"),
        ([[2, 2.5]], "whole number"),
        ([[2, 10**12]], "at most 100,000"),
        ([[10**5, 10**5]], "parameters; the limit"),
        ([[1] * 2000], "layers; the limit"),
        ([[2, 2, 1], "softmax"], "activation must be one of"),
        ([[2, 2, 1], ["relu", "relu"]], "2 names for 1 hidden"),
        ([[2, 1], "relu", "softmax"], "always 1"),
        ([[2, 1], "relu", "sigmoid", -1], "seed"),
    ],
)
def test_a_bad_shape_is_refused_by_name(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tn.Network(*arguments)


def test_from_neurons_names_what_does_not_fit():
    one, two = tn.Neuron([1]), tn.Neuron([1, 2])
    with pytest.raises(ValueError, match="Neuron 0 of layer 1 has 1 weights, but the layer has 2"):
        tn.Network.from_neurons([[two, two], [one]])
    with pytest.raises(ValueError, match="mixes"):
        tn.Network.from_neurons([[one, tn.Neuron([1], activation="relu")]])
    with pytest.raises(TypeError, match="list of layers"):
        tn.Network.from_neurons([one, two])


@pytest.mark.parametrize("sizes", [[1, 1, 3, 1], [5, 40, 1, 3]])
def test_the_last_of_the_layer_outputs_is_the_prediction(isa, sizes):
    net = tn.Network(sizes, ["relu", "silu"])
    X, _ = oracle.problem(net, 30)
    for x in (X, X[:1], X[0]):
        outputs = net.layer_outputs(x)
        assert [layer.shape for layer in outputs] == [(*x.shape[:-1], n) for n in sizes[1:]]
        assert_array_equal(outputs[-1], net.forward(x))


def test_the_repr_rebuilds_the_shape():
    assert repr(tn.Network([2, 1])) == "Network([2, 1], output='sigmoid')"
    mixed = "Network([2, 3, 4, 2], activation=['relu', 'silu'], output='softmax')"
    assert repr(eval(mixed, vars(tn))) == mixed


@pytest.mark.parametrize(
    ("optimizer", "key", "value"),
    [
        ("adam", "name", "adagrad"),
        ("adam", "mean", [0]),
        ("adam", "mean_square", [0, 0, -1]),
        ("adam", "beta_powers", [0.5, 2]),
        ("sgd", "epochs", -1),
        ("lm", "damping", 0),
    ],
)
def test_a_malformed_optimizer_state_is_refused(optimizer, key, value):
    net = tn.Network([2, 1])
    net.fit(*tn.datasets.gate("or"), 2, optimizer=optimizer)
    state = net.to_dict()
    state["optimizer"][key] = value
    with pytest.raises(ValueError):
        tn.Network.from_dict(state)


def test_layer_outputs_follow_changes_to_the_parameters():
    net = tn.Network([2, 3, 1], "identity", "identity")
    net.layer_outputs([1, 2])
    net.parameters[:] = 1
    assert [layer.tolist() for layer in net.layer_outputs([1, 2])] == [[4, 4, 4], [13]]


def test_layer_outputs_place_a_bad_parameter_within_the_whole_network():
    net = tn.Network([2, 3, 1])
    net.parameters[10] = np.nan
    with pytest.raises(ValueError, match="parameter vector has a NaN at position 10"):
        net.layer_outputs([1, 2])


@pytest.mark.parametrize("value", [np.nan, -np.inf])
@pytest.mark.parametrize(("rows", "inputs"), [(1, 3), (50, 3), (3000, 130)])
def test_every_loss_names_a_bad_input_that_tanh_or_a_zero_weight_would_hide(
    isa, rows, inputs, value
):
    net, X, y = tn.Network([inputs, 9, 1]), np.ones((rows, inputs), np.float32), np.zeros(rows)
    X[-1, 2] = value
    for call in (
        lambda: net.mse(X, y),
        lambda: net.loss(X, y, sample_weight=np.arange(rows) == 0),
        lambda: net.gradient(X, y),
        lambda: net.gradient(X, y, "central"),
        lambda: net.gradient_descent(X, y, 0),
        lambda: net.gradient_descent(X, y, 2, method="forward"),
    ):
        with pytest.raises(ValueError, match=f"X has .* at row {rows - 1}, column 2"):
            call()


@pytest.mark.parametrize("loss", ["mse", "cross_entropy"])
def test_a_small_data_set_gives_the_same_bits_with_or_without_options(isa, loss):
    net, X = tn.Network([3, 5, 4], output="softmax"), np.random.default_rng(0).normal(size=(21, 3))
    for y in (np.arange(21) % 4, np.asfortranarray(np.eye(4)[np.arange(21) % 4])):
        assert net.loss(X, y, loss) == net.loss(X, y, loss, threads=1)
        assert_array_equal(net.gradient(X, y, loss=loss), net.gradient(X, y, loss=loss, threads=1))


def test_layers_can_be_assigned_each_others_weights():
    net = tn.Network([2, 2, 2])
    first, second = (layer.copy() for layer in net.weights)
    net.weights = net.weights[::-1]
    assert_array_equal(net.weights, [second, first])


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("rows", [1, 2, 301])
@pytest.mark.parametrize(("inputs", "outputs"), [(2, 30), (9, 2), (120, 1)])
def test_members_of_one_shape_share_their_inputs_unharmed(inputs, outputs, rows):
    members = [
        tn.Network([inputs, width, outputs], "relu", "identity", seed)
        for seed, width in enumerate([24, 24, 24, 7, 24, 24])
    ]
    X = np.random.default_rng(0).normal(size=(rows, inputs)).astype(np.float32)
    for call in ("forward", "jacobian"):
        mean = np.mean([getattr(member, call)(X) for member in members], axis=0)
        assert_allclose(getattr(Ensemble(members), call)(X), mean, atol=1e-6)


@pytest.mark.parametrize("activation", ["relu", "silu"])
def test_a_network_of_twenty_layers_learns_from_every_seed(activation):
    X = np.random.default_rng(0).normal(size=(2000, 8))
    y = np.tanh(X[:, 0] + X[:, 1]) * 1.5
    for seed in range(6):
        net = tn.Network([8, *[24] * 20, 1], activation, "identity", seed)
        net.fit(X, y, epochs=5, batch_size=64, rate=0.004, schedule="cosine")
        assert net.mse(X, y) < 0.1 * y.var()


def test_eight_relus_learn_xor_from_nearly_every_seed():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    networks = [tn.Network([2, 8, 1], "relu", seed=seed) for seed in range(100)]
    for net in networks:
        net.fit(X, y, epochs=1500, rate=0.02, loss="cross_entropy", warn=False)
    assert sum(net.mse(X, y) < 0.02 for net in networks) >= 95


@pytest.mark.parametrize("output", [*HIDDEN, "softmax"])
@pytest.mark.parametrize("rows", [1, 21, 700])
def test_backward_gives_the_gradient_of_any_loss_summed_over_the_rows(isa, output, rows):
    net = tn.Network([3, 5, 4, 3], "tanh", output)
    X, y = oracle.problem(net, rows)
    expected = oracle.differences(
        lambda p: ((oracle.forward(net, X, p) - y) ** 4).sum(), net.parameters, 1e-7
    )
    found = net.backward(X, 4 * (net.forward(X) - y) ** 3)
    assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_backward_takes_flat_shapes_and_threads_change_no_bit():
    net = tn.Network([2, 64, 64, 1], "relu")
    X, slopes = oracle.problem(net, 2000)
    assert_array_equal(net.backward(X[0], slopes[0]), net.backward(X[:1], slopes[:1]))
    assert_array_equal(net.backward(X, slopes[:, 0], threads=1), net.backward(X, slopes, threads=2))


@pytest.mark.parametrize(
    ("X", "slopes", "message"),
    [
        ([[0, 1], [1, 1]], [[1, 1]], r"output_gradient has shape \(1, 2\)"),
        ([[0, 1], [1, 1]], [1, 1], r"must have shape \(2, 2\)\.$"),
        ([[0, 1]], [[1, np.nan]], "output_gradient has .* row 0, column 1"),
        ([[np.inf, 1]], [[1, 1]], "X has .* row 0, column 0"),
        ([[1e30, 1]], [[1e30, 1]], "overflows float32"),
    ],
)
def test_backward_names_what_is_wrong(X, slopes, message):
    with pytest.raises(ValueError, match=message):
        tn.Network([2, 2], output="identity").backward(X, slopes)


def test_one_layer_can_be_assigned_or_changed_in_place():
    net = tn.Network([2, 2, 1])
    before = net.weights[0].copy()
    net.weights[0] -= 0.1
    net.biases[-1] = [5]
    net.biases[-1] *= 2
    with pytest.raises(ValueError, match=r"layer 0 must have shape \(2, 2\)"):
        net.weights[0] = [1, 2]
    assert_array_equal(net.weights[0], before - np.float32(0.1))
    assert net.parameters[-1] == 10
