import tracemalloc

import numpy as np
import oracle
import pytest

import tinynn as tn
from tinynn.errors import TrainingWarning
from tinynn.limits import MAX_LM_PARAMETERS
from tinynn.training import least_squares


def wave(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return X, np.sin(2 * X[:, 0]) * np.cos(X[:, 1])


def network(*sizes, seed=0):
    return tn.Network(sizes, output="identity", seed=seed)


def relative_error(net, X, y):
    return np.sqrt(net.mse(X, y)) / y.std()


def test_a_smooth_function_is_fitted_far_past_first_order_accuracy():
    net = network(2, 10, 10, 1)
    history = net.fit(*wave(600), optimizer="lm")
    assert relative_error(net, *wave(1000, seed=1)) < 5e-5
    assert history.loss[-1] == pytest.approx(net.mse(*wave(600)), rel=0.05)
    assert history.iterations.tolist() == list(range(1, 101))
    assert (history.unit, history.status, history.steps) == ("iteration", "improving", 100)


@pytest.mark.parametrize(("scale", "offset"), [(1e6, 0), (300, 5000), (0.01, 0)])
def test_targets_need_no_scaling(scale, offset):
    X, y = wave(300)
    net = network(2, 16, 1)
    net.fit(X, y * scale + offset, optimizer="lm", epochs=60)
    assert relative_error(net, X, y * scale + offset) < 3e-3


def test_each_of_several_outputs_is_fitted():
    X, y = wave(300)
    Y = np.column_stack([y, X[:, 0] * X[:, 1], np.exp(X[:, 1])])
    net = network(2, 20, 3)
    net.fit(X, Y, optimizer="lm", epochs=60)
    assert (np.abs(net.forward(X) - Y).max(axis=0) < 2e-3).all()


@pytest.mark.parametrize("decay", [0, 0.5])
def test_a_linear_network_reaches_the_weighted_ridge_solution(decay):
    random = np.random.default_rng(0)
    X, Y, weights = random.normal(size=(50, 3)), random.normal(size=(50, 2)), random.random(50)
    Y += X[:, :2]
    net = network(3, 2)
    history = net.fit(X, Y, optimizer="lm", sample_weight=weights, weight_decay=decay)
    design = np.column_stack([X, np.ones(50)])
    weighted = design.T * weights / weights.sum() / 2
    expected = np.linalg.solve(weighted @ design + decay / 2 * np.eye(4), weighted @ Y)
    np.testing.assert_allclose(net.parameters, expected.ravel(), atol=1e-4)
    assert history.status == "converged"


def test_rows_left_out_or_of_no_weight_play_no_part():
    X, y = wave(200)
    spoiled = np.where(np.arange(200) < 150, y, 100)
    nets = [network(2, 6, 1) for _ in range(3)]
    nets[0].fit(X[:150], y[:150], optimizer="lm", epochs=5)
    nets[1].fit(np.asfortranarray(X), spoiled, optimizer="lm", epochs=5, rows=np.arange(150))
    nets[2].fit(X, spoiled, optimizer="lm", epochs=5, sample_weight=np.arange(200) < 150)
    for net in nets[1:]:
        np.testing.assert_allclose(net.forward(X), nets[0].forward(X), atol=1e-3)


def test_an_exact_fit_stops_at_the_float32_floor():
    X, _ = wave(100)
    teacher, net = network(2, 2, 1, seed=5), network(2, 4, 1)
    y = oracle.forward(teacher, X)
    history = net.fit(X, y, optimizer="lm", epochs=100_000)
    assert history.status == "converged"
    assert history.steps < 500
    assert relative_error(net, X, y) < 5e-6


def test_a_network_that_is_already_exact_is_left_alone():
    X, _ = wave(20)
    net = network(2, 3, 1)
    before = net.parameters.copy()
    history = net.fit(X, net.forward(X), optimizer="lm")
    assert (history.status, history.steps, history.loss.tolist()) == ("converged", 0, [0])
    np.testing.assert_array_equal(net.parameters, before)


def test_xor_is_solved_from_nearly_every_seed():
    X, y = tn.datasets.gate("xor")
    nets = [tn.Network([2, 4, 1], seed=seed) for seed in range(30)]
    assert sum(net.fit(X, y, 50, optimizer="lm").loss[-1] < 1e-4 for net in nets) >= 27


def test_a_softmax_learns_from_class_numbers():
    X, _ = wave(90)
    classes = np.digitize(X[:, 0], [-0.3, 0.3])
    net = tn.Network([2, 4, 3], output="softmax")
    net.fit(X, classes, optimizer="lm", epochs=30)
    np.testing.assert_array_equal(net.forward(X).argmax(axis=1), classes)


def test_validation_stops_the_run_and_restores_the_best_parameters():
    X, y = wave(120)
    y += np.random.default_rng(1).normal(0, 0.2, 120)
    net, held_out = network(2, 30, 1), (X[60:], y[60:])
    history = net.fit(X[:60], y[:60], 500, optimizer="lm", validation=held_out, patience=5)
    assert history.status == "stopped early"
    assert history.best == history.validation_loss.argmin() + 1 == len(history.loss) - 5
    assert net.mse(*held_out) == pytest.approx(history.validation_loss.min(), rel=1e-5)


def test_a_model_no_better_than_a_constant_says_so():
    with pytest.warns(TrainingWarning, match="no better than a constant"):
        history = network(2, 1).fit(*tn.datasets.gate("xor"), optimizer="lm")
    assert history.status == "no better than a constant"


@pytest.mark.parametrize("calls", [7, 8, 9, 30])
def test_an_interrupt_leaves_the_parameters_of_a_whole_step(monkeypatch, calls):
    X, y = wave(100)
    remaining, evaluate = iter(range(calls)), least_squares.SquaredError.loss_and_slope

    def interrupted(self, parameters):
        if next(remaining, None) is None:
            raise KeyboardInterrupt
        return evaluate(self, parameters)

    net = network(2, 6, 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(least_squares.SquaredError, "loss_and_slope", interrupted)
        net.fit(X, y, optimizer="lm")
    whole_steps = [network(2, 6, 1) for _ in range(calls)]
    for steps, other in enumerate(whole_steps, 1):
        other.fit(X, y, optimizer="lm", epochs=steps)
    assert any(np.array_equal(net.parameters, other.parameters) for other in whole_steps)


@pytest.mark.parametrize("outputs", [1, 8])
def test_memory_does_not_grow_with_the_rows(outputs):
    def peak(rows):
        X, y = wave(rows)
        Y, net = np.tile(y[:, None], outputs), network(2, 16, outputs)
        tracemalloc.start()
        net.fit(X, Y, optimizer="lm", epochs=1)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(210_000) < peak(70_000) + 100_000 < 40e6


def test_what_least_squares_cannot_do_is_refused_by_name():
    X, y = tn.datasets.gate("or")
    with pytest.raises(ValueError, match=r"cannot lower 'cross_entropy'.*'adam'"):
        tn.Network([2, 1]).fit(X, y, optimizer="lm", loss="cross_entropy")
    with pytest.raises(ValueError, match="step activation"):
        tn.Network([2, 2, 1], "step").fit(X, y, optimizer="lm")
    with pytest.raises(ValueError, match=f"{MAX_LM_PARAMETERS:,}.*optimizer='adam'"):
        tn.Network([2, MAX_LM_PARAMETERS // 4, 1]).fit(X, y, optimizer="lm")
    with pytest.raises(ValueError, match="overflow float32"):
        network(2, 1).fit(np.asarray(X) * 1e30, y, optimizer="lm")
