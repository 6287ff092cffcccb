import copy
import math
import tracemalloc

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinynn as tn


def problem(rows=50, sizes=(3, 5, 2), output="identity", seed=0):
    net = tn.Network(sizes, "tanh", output, seed)
    return net, *oracle.problem(net, rows)


def trained(net, *arguments, **settings):
    """The parameters that a copy of `net` ends with."""
    twin = copy.copy(net)
    twin.fit(*arguments, **settings, warn=False)
    return twin.parameters


def textbook_fit(net, X, y, batch_size, rates, optimizer="adam", momentum=0, betas=(0.9, 0.999),
                 weight_decay=0, loss="mse", sample_weight=None):  # fmt: skip
    """The published update rules in float64, on batches in order. Also gives each batch's loss."""
    p, m, v, losses = net.parameters.astype(float), 0, 0, []
    weights = np.ones(len(X)) if sample_weight is None else sample_weight
    starts = range(0, len(X), batch_size)
    for t, rate in enumerate(rates, 1):
        start = starts[(t - 1) % len(starts)]
        part = slice(start, start + batch_size)
        batch = net, X[part], y[part], loss, weights[part], p
        share = weights[part].mean() / weights.mean()
        g = share * oracle.gradient(*batch)
        losses.append(share * oracle.loss(*batch))
        if optimizer == "sgd":
            direction = m = momentum * m + g
        else:
            m, v = betas[0] * m + (1 - betas[0]) * g, betas[1] * v + (1 - betas[1]) * g**2
            direction = m / (1 - betas[0] ** t) / (np.sqrt(v / (1 - betas[1] ** t)) + 1e-8)
        p = p * (1 - rate * weight_decay) - rate * direction
    return p, losses


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"betas": (0.5, 0.8), "weight_decay": 0.3},
        {"loss": "cross_entropy"},
        {"sample_weight": np.linspace(0.1, 9, 22)},
        {"optimizer": "sgd"},
        {"optimizer": "sgd", "momentum": 0.9, "weight_decay": 0.3},
        {"optimizer": "sgd", "sample_weight": np.linspace(0.1, 9, 22)},
    ],
    ids=lambda settings: "-".join(settings),
)
def test_updates_agree_with_a_float64_implementation(isa, settings):
    net, X, y = problem(22, (2, 3, 2), "softmax" if "loss" in settings else "identity")
    expected, losses = textbook_fit(net, X, y, 8, [0.05] * 6, **settings)
    history = net.fit(X, y, 2, 8, 0.05, shuffle=False, **settings)
    assert_allclose(net.parameters, expected, atol=5e-6)
    assert_allclose(history.loss, np.reshape(losses, (2, 3)) @ [8, 8, 6] / 22, rtol=1e-5)


def test_adam_adds_its_epsilon_outside_the_root(isa):
    net = tn.Network([1, 1], output="identity")
    net.parameters = [0, 0]
    net.fit([[0]], [0.5e-8], 1, rate=1)  # the bias's slope is -1e-8
    assert_allclose(net.parameters, [0, 0.5], rtol=1e-5)


@pytest.mark.parametrize("warmup", [0, 0.25, 0.99])
def test_the_cosine_schedule_rises_then_falls(warmup):
    net, X, y = problem(8, (2, 3, 1))
    rising = int(10 * warmup)
    rates = [0.1 * (t + 1) / rising for t in range(rising)]
    rates += [0.05 * (1 + math.cos(math.pi * t / (10 - rising))) for t in range(10 - rising)]
    expected, _ = textbook_fit(net, X, y, 4, rates, weight_decay=0.5)
    settings = {"schedule": "cosine", "warmup": warmup, "weight_decay": 0.5, "shuffle": False}
    assert_allclose(trained(net, X, y, 5, 4, 0.1, **settings), expected, atol=5e-6)


def test_finite_differences_feed_the_same_update():
    net, X, y = problem()
    by_differences = trained(net, X, y, 3, 16, 0.1, "sgd", method="central", eps=1e-2)
    assert_allclose(by_differences, trained(net, X, y, 3, 16, 0.1, "sgd"), atol=1e-4)


def test_gradient_descent_is_sgd_on_all_the_rows():
    net, X, y = problem()
    expected, slopes = trained(net, X, y, 7, None, 0.1, "sgd"), net.gradient(X, y)
    history = net.gradient_descent(X, y, 7, 0.1)
    assert_array_equal(net.parameters, expected)
    assert_array_equal(history.parameters[-1], expected)
    assert_array_equal(history.gradients[0], slopes)
    assert history.loss[-1] == pytest.approx(net.mse(X, y))


def test_each_epoch_takes_every_row_once_in_a_new_order():
    def orders(seed):
        net = tn.Network([1, 1], output="identity", seed=seed)
        net.parameters = [0, 0]
        y = np.arange(30)  # with no learning, a batch's loss tells its row
        history = net.fit(y, y, 3, batch_size=1, rate=0, check_every=1, warn=False)
        return np.sqrt(history.loss).reshape(3, 30)

    assert (np.sort(orders(0)) == np.arange(30)).all()
    assert len(np.unique([*orders(0), *orders(1)], axis=0)) == 6
    assert_array_equal(orders(1), orders(1))


@pytest.mark.parametrize(
    ("sizes", "batch_size", "optimizer"),
    [((64, 128, 64, 10), 128, "adam"), ((30, 100, 3), 700, "sgd"), ((4, 32, 16, 4), None, "adam")],
)
def test_the_thread_count_never_changes_a_bit(isa, sizes, batch_size, optimizer):
    # Sized so that a batch is split into chunks and the run repays starting threads.
    net, X, y = problem(3001, sizes, "softmax")
    settings = {"steps": 6, "validation": (X[:900], y[:900]), "sample_weight": X[:, 0] ** 2}
    results = []
    for threads in (1, 2, 3, 8):
        twin = copy.copy(net)
        history = twin.fit(X, y, 1, batch_size, 0.01, optimizer, threads=threads, **settings)
        slopes, loss = twin.gradient(X, y, threads=threads), twin.loss(X, y, threads=threads)
        results.append(np.r_[twin.parameters, history.loss, history.validation_loss, slopes, loss])
        assert_array_equal(results[-1], results[0])


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    "settings",
    [{"weight_decay": 0.1}, {"optimizer": "sgd", "momentum": 0.9}, {"optimizer": "lm"}],
    ids=["adam", "sgd", "lm"],
)
def test_ten_one_epoch_fits_equal_one_of_ten(tmp_path, settings, saved):
    net, X, y = problem(seed=2**64 - 1)
    whole, losses = copy.copy(net), []
    history = whole.fit(X, y, 10, 16, 0.01, warn=False, **settings)
    for _ in range(10):
        losses.extend(net.fit(X, y, 1, 16, 0.01, **settings).loss)
        if saved:
            tn.save(net, tmp_path / "network.tnn")
            net = tn.load(tmp_path / "network.tnn")
    assert_array_equal(net.parameters, whole.parameters)
    assert_array_equal(losses, history.loss)


@pytest.mark.parametrize(("first", "then"), [("sgd", "adam"), ("lm", "adam"), ("adam", "lm")])
def test_another_optimizer_starts_afresh(first, then):
    net, X, y = problem()
    fresh = copy.copy(net)
    for optimizer in (then, first):
        net.fit(X, y, 3, None, optimizer=optimizer)
    fresh.parameters = net.parameters
    settings = {"epochs": 3, "batch_size": None, "optimizer": then}
    assert_array_equal(trained(net, X, y, **settings), trained(fresh, X, y, **settings))


def overfitting():
    """A few noisy rows to train on, and clean ones to validate on."""
    random = np.random.default_rng(0)
    X, held_out = random.uniform(-2, 2, (20, 1)), np.linspace(-2, 2, 50)
    data = X, X[:, 0] + random.normal(0, 0.5, 20)
    return tn.Network([1, 30, 1], output="identity"), data, (held_out, held_out)


@pytest.mark.parametrize("patience", [None, 15])
def test_the_parameters_that_validate_best_are_kept(patience):
    net, data, validation = overfitting()
    start = copy.copy(net)
    history = net.fit(*data, 500, 8, 0.02, validation=validation, patience=patience)
    assert history.best == history.iterations[history.validation_loss.argmin()]
    assert history.iterations[-1] == (history.best + patience if patience else 500) > history.best
    assert (history.status == "stopped early") == bool(patience)
    assert net.mse(*validation) == pytest.approx(history.validation_loss.min())
    assert_array_equal(net.parameters, trained(start, *data, history.best, 8, 0.02))


def test_steps_and_check_every_count_updates():
    net, data, (X, y) = overfitting()
    start, weights = copy.copy(net), np.arange(50)
    history = net.fit(*data, 1, 8, 0.02, steps=25, check_every=10, validation=(X, y, weights))
    assert (history.unit, history.steps, history.iterations.tolist()) == ("step", 25, [10, 20, 25])
    assert net.loss(X, y, sample_weight=weights) == pytest.approx(history.validation_loss.min())
    assert_array_equal(net.parameters, trained(start, *data, 1, 8, 0.02, steps=history.best))


def test_a_sample_weight_counts_as_repeating_the_row():
    net, X, y = problem()
    counts = np.arange(50) % 4
    expected = trained(net, X.repeat(counts, 0), y.repeat(counts, 0), 5, None, 0.1, "sgd")
    for scale in (1, 1e-30, 1e37):
        weighted = trained(net, X, y, 5, None, 0.1, "sgd", sample_weight=counts * scale)
        assert_allclose(weighted, expected, atol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"shuffle": False}, {"batch_size": None}])
def test_rows_trains_as_a_copy_of_those_rows_would(isa, settings):
    net, X, y = problem(200)
    rows, weights = np.random.default_rng(0).integers(0, 200, 90), np.linspace(1, 2, 200)
    assert_array_equal(
        trained(net, X, y, 3, rows=rows, sample_weight=weights, **settings),
        trained(net, X[rows], y[rows], 3, sample_weight=weights[rows], **settings),
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epochs": 0}, "epochs must be at least 1"),
        ({"batch_size": 0.5}, "batch_size must be a whole number"),
        ({"rate": np.nan}, "rate must be finite"),
        ({"optimizer": "Adam"}, "optimizer must be one of 'adam', 'sgd', 'soap', 'lm'"),
        ({"loss": "hinge"}, "loss must be one of"),
        ({"loss": "cross_entropy"}, "cross_entropy needs probabilities"),
        ({"loss": "cross_entropy", "optimizer": "lm"}, "cross_entropy"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"schedule": "linear"}, "schedule must be one of"),
        ({"warmup": 100}, "warmup must be at least 0 and below 1"),
        ({"momentum": 0.9}, "momentum is for optimizer='sgd'"),
        ({"betas": 0.9}, "betas must be two numbers"),
        ({"betas": (0.9, 1)}, r"betas\[1\] must be"),
        ({"weight_decay": -1}, "weight_decay must be 0 or more"),
        ({"sample_weight": np.ones(49)}, r"sample_weight must have shape \(50,\), not \(49,\)"),
        ({"sample_weight": -np.arange(50)}, "must not be negative"),
        ({"sample_weight": np.zeros(50)}, "zero for every row"),
        ({"patience": 3}, "patience needs validation"),
        ({"validation": 0.2}, r"validation must be \(X, y\)"),
        ({"validation": ([[1, 2]], [[1, 2]])}, "In the validation data: X has shape"),
        ({"steps": 0}, "steps must be at least 1"),
        ({"check_every": 0}, "check_every must be at least 1"),
        ({"rows": [0, 50]}, "rows runs from 0 to 50, but X has 50 rows"),
        ({"rows": [-1]}, "rows runs from -1"),
        ({"rows": np.ones(50, bool)}, "flatnonzero"),
    ],
)
def test_a_bad_setting_is_refused_by_name_and_changes_nothing(settings, message):
    net, X, y = problem()
    net.fit(X, y, 1)
    expected = trained(net, X, y, 1)
    with pytest.raises((TypeError, ValueError), match=message):
        net.fit(X, y, **settings)
    assert_array_equal(trained(net, X, y, 1), expected)


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


SLACK = 100_000  # bytes: less than one for each row below


@pytest.fixture(scope="module")
def on_disk(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("arrays"), np.random.default_rng(0)
    np.save(folder / "X.npy", random.random((200_000, 4), np.float32))
    np.save(folder / "y.npy", random.random(200_000, np.float32))
    return [np.load(folder / name, mmap_mode="r") for name in ("X.npy", "y.npy")]


def test_a_float32_memmap_trains_without_a_copy(on_disk):
    net, neuron = tn.Network([4, 4, 1]), tn.Neuron.random(4)
    assert peak_bytes(lambda: np.array(on_disk[1])) > 8 * SLACK  # a copy would be seen
    assert peak_bytes(lambda: net.fit(*on_disk, 1, validation=on_disk, warn=False)) < SLACK
    assert peak_bytes(lambda: net.gradient_descent(*on_disk, 1)) < SLACK
    assert peak_bytes(lambda: neuron.gradient_descent(*on_disk, 1)) < SLACK


@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("f4", "F"), ("f8", "C"), ("f8", "F")])
def test_bulk_prediction_needs_only_its_output(on_disk, dtype, order):
    X, y = np.asarray(on_disk[0], dtype, order), on_disk[1]
    net, neuron = tn.Network([4, 16, 1]), tn.Neuron.random(4)
    assert peak_bytes(lambda: net.forward(X)) < y.nbytes + SLACK
    assert peak_bytes(lambda: net.fit(X, y, 1, 256, warn=False)) < SLACK
    slabs = 0 if (dtype, order) == ("f4", "C") else 2**21  # a neuron converts X a slab at a time
    assert peak_bytes(lambda: neuron.forward(X)) < y.nbytes + slabs + SLACK


def test_the_floating_point_mode_is_restored(isa):
    net, X, y = problem()
    tiny = float("5e-324")
    for call in (net.gradient, net.mse, lambda X, y: net.fit(X, y, 1), lambda X, y: net.forward(X)):
        call(X, y)
        assert (tiny * 2).hex() == "0x0.0000000000002p-1022"
    with pytest.raises(tn.DivergenceError):
        net.fit(X, y, rate=1e6, optimizer="sgd")
    assert (tiny * 2).hex() == "0x0.0000000000002p-1022"


def test_l1_switches_off_the_inputs_that_do_not_help(isa):
    X = np.random.default_rng(0).normal(size=(2000, 11))
    y = np.tanh(X[:, 0]) + X[:, 10]
    net = tn.Network([11, 7, 1], "tanh", "identity")
    net.fit(X, y, epochs=30, rate=0.01, schedule="cosine", l1=0.2)
    assert net.mse(X, y) < 0.01
    strongest = np.abs(net.weights[0]).max(axis=0)
    assert strongest[1:10].max() < 1e-3 < 0.1 < strongest[[0, 10]].min()


def test_l1_stops_at_zero_and_spares_biases_and_later_layers(isa):
    net, X, y = problem()
    plain, pulled = (trained(net, X, y, 1, None, 0.01, l1=l1) for l1 in (0, 1000))
    assert not pulled[: 3 * 5].any()
    assert_array_equal(pulled[3 * 5 :], plain[3 * 5 :])
