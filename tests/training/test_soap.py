import copy

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinynn as tn
from tinynn import reference


def smooth(rows, inputs):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, inputs)).astype(np.float32)
    y = np.tanh(X @ random.normal(size=(inputs, 12)) / inputs**0.5) @ random.normal(size=12)
    return X, y / y.std()


@pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning")  # the targets are noise
@pytest.mark.parametrize("sizes", [[1, 1], [3, 5, 1], [2, 17, 3], [33, 6, 4, 2]])
def test_updates_agree_with_the_reference(isa, sizes):
    net, twin = (kind(sizes, "tanh", "identity") for kind in (tn.Network, reference.Network))
    X, y = oracle.problem(net, 24)
    twin.parameters = start = net.parameters.copy()
    for network in (net, twin):
        for _ in range(2):  # 36 steps, so past the first regular refresh
            network.fit(X, y, 6, 8, 0.003, "soap", weight_decay=0.1, l1=0.05)
    assert np.abs(net.parameters - start).max() > 0.02
    assert_allclose(net.parameters, twin.parameters, atol=3e-4)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_it_beats_adam_in_half_the_steps(activation):
    X, y = smooth(4000, 12)

    def best_loss(optimizer, epochs):
        networks = {r: tn.Network([12, 40, 1], activation, "identity") for r in (0.003, 0.01, 0.03)}
        for rate, net in networks.items():
            net.fit(X, y, epochs, 128, rate, optimizer, schedule="cosine")
        return min(net.mse(X, y) for net in networks.values())

    assert best_loss("soap", 20) < best_loss("adam", 40)


def test_the_state_carries_over_through_copies_and_files(tmp_path):
    X, y = smooth(200, 5)
    whole, pieces = (tn.Network([5, 18, 1], "relu", "identity") for _ in range(2))
    whole.fit(X, y, 10, rate=0.01, optimizer="soap")
    for _ in range(10):
        pieces.fit(X, y, 1, rate=0.01, optimizer="soap", warn=False)
        tn.save(copy.copy(pieces), tmp_path / "net.tnn")
        pieces = tn.load(tmp_path / "net.tnn")
    assert_array_equal(whole.parameters, pieces.parameters)


def test_a_state_of_the_wrong_size_is_refused():
    net = tn.Network([5, 3, 1], output="identity")
    net.fit(*smooth(50, 5), 1, optimizer="soap", warn=False)
    state = net.to_dict()
    state["optimizer"]["soap"] = state["optimizer"]["soap"][:-1]
    with pytest.raises(ValueError, match="soap must have shape"):
        tn.Network.from_dict(state)


def test_the_thread_count_changes_no_bit():
    X, y = smooth(4096, 40)
    networks = [tn.Network([40, 70, 1], "relu", "identity") for _ in range(3)]
    for threads, net in enumerate(networks, 1):
        net.fit(X, y, 5, 512, 0.01, "soap", threads=threads)
        assert_array_equal(net.parameters, networks[0].parameters)


@pytest.mark.parametrize("scale", [0, 1e-12, 1e8])
def test_slopes_of_any_size_leave_it_finite(isa, scale):
    X, y = smooth(64, 9)
    net = tn.Network([9, 12, 1], "relu", "identity")
    net.parameters = net.parameters * min(scale, 1)
    net.fit(X * [0, 0, 0, 1, 1, 1, 1, 1, 1], y * scale, 40, optimizer="soap", warn=False)
    assert np.isfinite(net.to_dict()["optimizer"]["soap"]).all()


def test_a_wild_rate_is_reported():
    net = tn.Network([5, 8, 8, 1], "relu", "identity")
    with pytest.raises(tn.DivergenceError, match="rate"):
        net.fit(*smooth(200, 5), rate=1e12, optimizer="soap")
    assert np.isfinite(net.parameters).all()
