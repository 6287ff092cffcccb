"""Statuses, warnings and errors are honest. The suite makes any unexpected warning an error."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tinynn as tn

OR, XOR = tn.datasets.gate("or"), tn.datasets.gate("xor")
LINE = np.float32([[1], [2], [3], [4]]), np.float32([2, 4, 6, 8])
NO_BETTER = "no better than a constant"


def as_network(neuron):
    return tn.Network.from_neurons([[neuron]])


# Four ways to run the same plain gradient descent on one neuron.
TRAINERS = {
    "Neuron": (lambda neuron: neuron, tn.Neuron.gradient_descent),
    "plain": (
        lambda n: tn.Neuron(n.weights, n.bias, n.activation, "plain"),
        tn.Neuron.gradient_descent,
    ),
    "Network": (as_network, tn.Network.gradient_descent),
    "fit": (as_network, lambda m, X, y, n, rate, **more: m.fit(X, y, n, None, rate, "sgd", **more)),
}


@pytest.fixture(params=TRAINERS)
def trainer(request):
    """Takes a Neuron's arguments; gives a model and a function that trains it."""
    convert, train = TRAINERS[request.param]

    def make(*arguments):
        model = convert(tn.Neuron(*arguments))
        return model, lambda *data, **settings: train(model, *data, **settings)

    return make


def test_a_rate_that_overflows_stops_at_once_and_leaves_a_finite_loss(isa, trainer):
    model, train = trainer([0.5], 0, "identity")
    with pytest.raises(tn.DivergenceError, match=r"at step \d\d? with rate=10\. Try a smaller"):
        train(*LINE, 10**9, 10)
    assert np.isfinite(model.mse(*LINE))


def test_an_overflow_by_the_last_update_is_caught_too(trainer):
    model, train = trainer([0.5], 0, "identity")
    with pytest.raises(tn.DivergenceError, match=r"rate=1e\+30"):
        train(*LINE, 1, 1e30)
    assert model.parameters.tolist() == [0.5, 0]


def test_a_network_can_go_on_after_adam_diverges():
    net = tn.Network([1, 4, 1], "relu", "identity")
    with pytest.raises(tn.DivergenceError, match=r"rate=1e\+20"):
        net.fit(*LINE, rate=1e20)
    assert net.fit(*LINE, 500, rate=0.02).loss[-1] < 0.1


def test_data_that_overflows_is_not_blamed_on_the_rate(trainer):
    model, train = trainer([0.5], 0, "identity")
    with pytest.raises(ValueError, match="Scale X and y"):
        train(LINE[0] * 1e25, LINE[1], 10, 1e-3)
    assert model.parameters.tolist() == [0.5, 0]


@pytest.mark.parametrize("wild", [1e11, 1e25])
def test_one_wild_row_in_a_late_batch_is_not_blamed_on_the_rate(wild):
    net, X = tn.Network([1, 1], output="identity"), np.linspace(0, 1, 500)
    before = net.parameters.copy()
    with pytest.raises(ValueError, match="Scale X and y"):
        net.fit(np.append(X, wild), np.append(X, 1), shuffle=False)
    assert_array_equal(net.parameters, before)


@pytest.mark.parametrize(("iterations", "rate"), [(20, 0.13), (1, 1)])
def test_a_rate_that_makes_the_loss_worse_says_so(trainer, iterations, rate):
    _, train = trainer([0.5], 0, "identity")
    with pytest.warns(tn.TrainingWarning, match=f"worse.*rate={rate}") as caught:
        assert train(*LINE, iterations, rate).status == "worse"
    assert [warning.filename for warning in caught] == [__file__]


def test_one_neuron_on_xor_is_no_better_than_a_constant(trainer):
    _, train = trainer([0.5, 0.2])
    with pytest.warns(tn.TrainingWarning, match=NO_BETTER):
        assert train(*XOR, 2000, 1).status == NO_BETTER


@pytest.mark.parametrize("iterations", [1, 10, 50, 100])
@pytest.mark.parametrize(("data", "rate"), [(OR, 1e-3), (OR, 0.5), (XOR, 0.5)])
def test_stepping_a_few_iterations_at_a_time_is_silent(data, rate, iterations):
    for model in (tn.Neuron.random(2), tn.Network([2, 4, 1])):
        for _ in range(50):
            history = model.gradient_descent(*data, iterations, rate)
        assert history.status in ("improving", "converged", NO_BETTER)


@pytest.mark.parametrize("rate", [200, 1000])
def test_a_rate_that_overshoots_into_saturation_is_named_as_the_cause(rate):
    for model in (tn.Neuron.random(2), as_network(tn.Neuron.random(2))):
        with pytest.warns(tn.TrainingWarning, match=f"overshot with rate={rate}.*smaller rate"):
            assert model.gradient_descent(*tn.datasets.gate("and"), 1000, rate).status == NO_BETTER


def test_fit_names_a_rate_that_overshoots_too():
    X = np.linspace(-1, 1, 200)
    with pytest.warns(tn.TrainingWarning, match="rate=30.*smaller rate"):
        tn.Network([1, 4, 1], "relu", "identity").fit(X, X * X, 200, rate=30)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_fit_names_a_rate_that_saturates_a_sigmoid_but_not_a_missing_layer(optimizer):
    with pytest.warns(tn.TrainingWarning, match="overshot with rate=1000.*smaller rate"):
        tn.Network([2, 1]).fit(*tn.datasets.gate("and"), 300, rate=1000, optimizer=optimizer)
    with pytest.warns(tn.TrainingWarning, match="hidden layer"):
        tn.Network([2, 1]).fit(*XOR, 1000, rate=0.1, optimizer=optimizer)


def test_a_perceptron_on_xor_is_no_better_than_a_constant():
    with pytest.warns(tn.TrainingWarning, match="hidden layer"):
        assert tn.Neuron([0, 0], 0, "step").perceptron_rule(*XOR).status == NO_BETTER


def test_warn_false_silences_fit_but_keeps_the_status():
    assert tn.Network([2, 1]).fit(XOR[0], [3, 4, 5, 6], warn=False).status == NO_BETTER


def test_a_good_run_is_improving_and_then_converged(trainer):
    _, train = trainer([1.8], 0, "identity")
    X, y = LINE[0], [2.5, 3.5, 6.5, 7.5]
    statuses = [train(X, y, iterations, 0.005).status for iterations in (1, 2, 10, 20_000, 100)]
    assert statuses == ["improving"] * 3 + ["converged"] * 2


@pytest.mark.parametrize("rate", [1e-12, 1e-9])
def test_a_rate_too_small_to_move_is_not_called_convergence(trainer, rate):
    _, train = trainer([1.8], 0, "identity")
    with pytest.warns(tn.TrainingWarning, match=f"rate={rate}.*larger rate"):
        assert train(*LINE, 50, rate).status == "stalled"
    assert train(*LINE, 50, 0).status == "stalled"


def test_adam_with_too_small_a_rate_is_stalled():
    X, y = tn.datasets.moons()
    net = tn.Network([2, 4, 1])
    net.fit(X, y, 30, rate=0.01)
    with pytest.warns(tn.TrainingWarning, match="larger rate"):
        assert net.fit(X, y, 20, rate=1e-7).status == "stalled"


def test_a_fit_that_weight_decay_holds_still_has_converged():
    net = tn.Network([1, 1], output="identity")
    for _ in range(2):
        history = net.fit(*LINE, 3000, None, 0.01, "sgd", weight_decay=1)
    assert history.status == "converged"


def test_a_single_epoch_is_judged_by_where_it_ends():
    X = np.linspace(-1, 1, 20_000)
    net = tn.Network([1, 1], output="identity")
    history = net.fit(X, 20 + X, 1, rate=0.02, optimizer="sgd")
    assert history.loss[0] > X.var() > 1000 * net.mse(X, 20 + X)
    assert history.status == "improving"


@pytest.mark.parametrize("seed", range(5))
def test_noisy_batches_raise_no_false_alarm(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(300, 3))
    y = X[:, 0] * X[:, 1] + 0.2 * random.standard_t(3, 300)
    net = tn.Network([3, 16, 1], output="identity", seed=seed)
    statuses = {net.fit(X, y, 100, rate=0.01).status}
    for batch_size in (1, 4, 32, None):
        statuses |= {net.fit(X, y, epochs, batch_size).status for epochs in [1] * 5 + [20]}
    assert statuses <= {"improving", "converged"}


def test_constant_targets_can_be_learned_without_a_warning(trainer):
    _, train = trainer([0.5], 0, "identity")
    assert train(LINE[0], [0.1] * 4, 500, 0.05).loss[-1] < 1e-4


def test_xor_is_learned_from_many_seeds():
    for seed in range(30):
        net = tn.Network([2, 8, 1], seed=seed)
        assert net.fit(*XOR, 1000, rate=0.02).loss[-1] < 0.01
        assert net.forward(XOR[0]).round().ravel().tolist() == [0, 1, 1, 0]


def test_the_opening_plateau_of_xor_is_not_called_convergence():
    for seed in range(30):
        net = tn.Network([2, 4, 1], "sigmoid", seed=seed)
        net.parameters *= 0.3
        with pytest.warns(tn.TrainingWarning, match="may need longer"):
            history = net.gradient_descent(*XOR, 300, rate=1)
        assert history.loss[-1] == pytest.approx(0.25, abs=0.002)
        assert history.status == NO_BETTER


def test_an_eps_that_cannot_change_a_weight_is_an_error(trainer):
    model, train = trainer([0.5, 0.2])
    with pytest.raises(ValueError, match="eps=1e-09 is too small"):
        train(*OR, 5, 0.1, method="forward", eps=1e-9)
    with pytest.raises(ValueError, match="eps=1e-09 is too small"):
        model.gradient(*OR, method="central", eps=1e-9)


def test_an_eps_that_cannot_change_the_loss_is_a_warning(trainer):
    model, train = trainer([0, 0])
    with pytest.warns(tn.TrainingWarning, match="eps=1e-09 is too small"):
        train(*OR, 5, 0.1, method="forward", eps=1e-9)
    with pytest.warns(tn.TrainingWarning, match="eps=1e-09 is too small"):
        model.gradient(*OR, method="central", eps=1e-9)


def test_zero_slopes_at_a_minimum_are_no_warning(trainer):
    model, train = trainer([0, 0])
    assert not model.gradient(*XOR, method="central", eps=2**-10).round(4).any()
    model, train = trainer([2], 0, "identity")
    assert train(*LINE, 5, 0.01, method="central", eps=2**-10).status == "converged"


def test_a_step_has_no_gradient_to_follow(trainer):
    model, train = trainer([0.5, 0.2], 0, "step")
    with pytest.raises(ValueError, match=r"sigmoid.*perceptron_rule"):
        train(*OR, 5, 0.1)
    with pytest.raises(ValueError, match=r"sigmoid.*perceptron_rule"):
        model.gradient(*OR)


@pytest.mark.parametrize(("activation", "sign"), [("sigmoid", 1), ("tanh", 1), ("relu", -1)])
def test_targets_out_of_the_outputs_reach_are_a_warning(trainer, activation, sign):
    _, train = trainer([0.5], 0, activation)
    with pytest.warns(tn.TrainingWarning, match=f"a {activation} output cannot reach"):
        train([1, 2, 3], sign * np.array([3, 4, 5]), 5, 0.01)


def test_cross_entropy_refuses_targets_that_are_not_probabilities():
    with pytest.raises(ValueError, match="targets from 0 to 1, but y has -1 at row 0"):
        tn.Network([2, 1]).fit(OR[0], [-1, 1, 1, 1], loss="cross_entropy")


def test_a_softmax_refuses_rows_that_are_not_shares():
    with pytest.raises(ValueError, match=r"row 1 of y adds up to 2\..*output='sigmoid'"):
        tn.Network([1, 2], output="softmax").fit([0, 1], [[1, 0], [1, 1]], loss="cross_entropy")


def test_class_numbers_without_a_softmax_point_to_it():
    with pytest.raises(ValueError, match="Class numbers need output='softmax'"):
        tn.Network([2, 3]).fit(OR[0], [0, 1, 2, 2], loss="cross_entropy")


def test_a_few_long_epochs_are_enough_for_a_warning():
    X, y = np.tile(XOR[0], (2000, 1)), np.tile(XOR[1], 2000)
    with pytest.warns(tn.TrainingWarning, match=f"{NO_BETTER}: its validation loss"):
        tn.Network([2, 1]).fit(X, y, 2, 8, validation=XOR)


AREAS = np.float32([50, 70, 90, 120, 150])
PRICES = AREAS, 3000 * AREAS + 20_000
PEOPLE = np.float32([[150, 50], [160, 55], [175, 80], [190, 95]]), [0, 0, 1, 1]


def test_a_parameter_that_stops_because_its_nudge_is_lost_has_not_converged(trainer):
    _, train = trainer([0], 0, "identity")
    with pytest.warns(tn.TrainingWarning, match="eps=0.001 is too small.*rounding") as caught:
        history = train(*PRICES, 1000, 5e-5, method="forward")
    assert history.status != "converged" and len(caught) == 1


def test_a_million_iterations_on_raw_prices_stall_by_nudging_and_not_by_backprop():
    nudged, exact = tn.Neuron([0], activation="identity"), tn.Neuron([0], activation="identity")
    with pytest.warns(tn.TrainingWarning, match="eps=0.001 is too small"):
        assert nudged.gradient_descent(*PRICES, 10**6, 5e-5).status == "stalled"
    exact.gradient_descent(*PRICES, 10**6, 5e-5, method="backprop")
    assert exact.parameters == pytest.approx([3000, 20_000], rel=0.02)


@pytest.mark.parametrize("iterations", [100, 1000])
def test_a_bias_that_still_crawls_has_not_converged(trainer, iterations):
    _, train = trainer([0], 0, "identity")
    assert train(*PRICES, iterations, 5e-5, method="backprop").status == "improving"
    scaled = [(column - column.mean()) / column.std() for column in PRICES]
    _, train = trainer([0], 0, "identity")
    assert train(*scaled, iterations, 0.1, method="backprop").status == "converged"


def test_one_lost_slope_among_others_is_a_warning(trainer):
    model, _ = trainer([0], 0, "identity")
    with pytest.warns(tn.TrainingWarning, match="eps=1e-05 is too small"):
        model.gradient([1e4, 2e4], [3e5, 5e5], method="forward", eps=1e-5)


@pytest.mark.parametrize("convert", [lambda neuron: neuron, as_network])
@pytest.mark.parametrize("eps", [1, 10])
def test_too_large_a_nudge_is_not_blamed_on_the_rate(convert, eps):
    model = convert(tn.Neuron.random(1, activation="identity"))
    with pytest.warns(tn.TrainingWarning, match=f"eps={eps} is too large") as caught:
        history = model.gradient_descent(
            *tn.datasets.doubling(), 1000, 0.01, eps=eps, method="forward"
        )
    assert history.status != "converged" and len(caught) == 1


@pytest.mark.parametrize("engine", ["plain", "vector"])
@pytest.mark.parametrize("rate", [1e-3, 0.5, 5])
def test_too_small_a_nudge_is_not_blamed_on_the_rate(engine, rate):
    neuron = tn.Neuron.random(2, engine=engine)
    # The suite raises warnings. If the noise carries a weight past 2, it is a ValueError.
    with pytest.raises((tn.TrainingWarning, ValueError, tn.DivergenceError), match="eps=1e-07 is"):
        neuron.gradient_descent(*tn.datasets.gate("and"), 10_000, rate, eps=1e-7)


@pytest.mark.parametrize("method", ["forward", "backprop"])
def test_raw_measurements_into_a_sigmoid_name_saturation_and_scaling(trainer, method):
    model, train = trainer([0.000329, 0.524587])
    with pytest.warns(tn.TrainingWarning, match="sigmoid is saturated.*Scale the in") as caught:
        train(*PEOPLE, 1000, 0.1, method=method)
    assert len(caught) == 1
    with pytest.warns(tn.TrainingWarning, match="saturated"):
        model.gradient(*PEOPLE, method="forward")


def test_a_rate_that_diverges_on_raw_prices_is_not_blamed_on_the_nudge():
    neuron = tn.Neuron([0], activation="identity")
    with pytest.raises(tn.DivergenceError, match="Try a smaller rate"):
        neuron.gradient_descent(*PRICES, 1000, 1e-3)
