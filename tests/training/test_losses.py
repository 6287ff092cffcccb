import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import tinynn as tn
from tinynn import reference
from tinynn.training import losses

FORMULAS = {
    "mse": lambda z, y: (z - y) ** 2,
    "mae": lambda z, y: np.abs(z - y),
    "poisson": lambda z, y: np.exp(z) - y - y * z + special.xlogy(y, y),
    "log": lambda z, y: y * np.exp(-z) + z - np.log(y) - 1,
}
CASES = [("mae", "identity"), ("mae", "tanh"), ("mae", "softmax")]
CASES += [("poisson", "identity"), ("log", "identity")]


def constant(z):
    net = tn.Network([1, 1], output="identity")
    net.parameters = [0, z]
    return net


def targets_for(loss, shape):
    random = np.random.default_rng(1)
    return random.poisson(1.5, shape) if loss == "poisson" else random.lognormal(0, 1, shape)


@pytest.mark.parametrize("rows", [1, 37])
@pytest.mark.parametrize(("loss", "output"), CASES)
def test_losses_and_slopes_agree_with_their_formulas_and_the_reference(isa, loss, output, rows):
    net, twin = (kind([3, 5, 2], "tanh", output) for kind in (tn.Network, reference.Network))
    X, _ = oracle.problem(net, rows)
    twin.parameters = net.parameters
    y, weights = targets_for(loss, (rows, 2)), np.linspace(0.5, 2, rows)

    def exact(parameters):
        terms = FORMULAS[loss](oracle.forward(net, X, parameters), y)
        return np.average(terms.mean(axis=1), weights=weights)

    for network in (net, twin):
        assert_allclose(network.loss(X, y, loss, weights), exact(net.parameters), 1e-5)
        slopes = network.gradient(X, y, loss=loss, sample_weight=weights)
        assert_allclose(slopes, oracle.differences(exact, net.parameters), 1e-5, 1e-5)


@pytest.mark.parametrize("loss", ["poisson", "log"])
@pytest.mark.parametrize("y", [1e-20, 3e-4, 1.0, 1e7])
@pytest.mark.parametrize("error", [-5, -0.3, -0.2, 0.01, 0.24, 5])
def test_a_deviance_keeps_its_digits_at_any_scale(isa, loss, y, error):
    net = constant(np.log(y) + error)
    exact = FORMULAS[loss](float(net.parameters[1]), y)
    assert_allclose(net.loss([0], [y], loss), exact, 2e-3 if abs(error) < 0.1 else 1e-4)


@pytest.mark.parametrize(("loss", "y"), [("poisson", 0), ("poisson", 40), ("log", 40)])
@pytest.mark.parametrize("z", [-1e6, -1000, 1000, 1e6])
def test_a_wild_output_has_a_finite_loss_and_slope(isa, loss, y, z):
    net, twin = constant(z), reference.Network([1, 1], output="identity")
    twin.parameters = net.parameters
    X, y = [[0.0]], [y]
    assert_allclose(net.loss(X, y, loss), twin.loss(X, y, loss), 1e-5)
    assert_allclose(net.gradient(X, y, loss=loss), twin.gradient(X, y, loss=loss), 1e-5)


@pytest.mark.parametrize("loss", FORMULAS)
def test_the_constants_loss_is_the_least_that_a_constant_can_have(loss):
    y, weights, rows = targets_for(loss, (60, 2)), np.linspace(0.1, 3, 60), np.arange(5, 50)
    net = tn.Network([1, 2], output="identity")
    data = losses.examples(net._native, np.zeros((60, 1)), y, loss, weights, rows)

    def least(column):
        return optimize.minimize_scalar(
            lambda z: np.average(FORMULAS[loss](z, column[rows]), weights=weights[rows])
        ).fun

    assert_allclose(data.constant_loss, np.mean([least(column) for column in y.T]), 1e-5)


@pytest.mark.parametrize(
    ("loss", "output", "y", "expected"),
    [
        ("mae", "softmax", [0, 1, 1, 1], 0.25),
        ("poisson", "identity", [[0, 0], [0, 2], [0, 0], [0, 2]], np.log(2) / 2),
        ("log", "identity", [[0.1, 7]] * 4, 0),
    ],
)
def test_the_constants_loss_allows_for_class_numbers_and_flat_columns(loss, output, y, expected):
    net = tn.Network([1, 2], output=output)
    assert_allclose(
        losses.examples(net._native, np.zeros(4), y, loss).constant_loss, expected, 1e-5
    )


@pytest.mark.parametrize("loss", ["mae", "poisson", "log"])
def test_a_fit_finds_the_median_or_the_mean(loss):
    X = np.repeat([[0.0], [1.0]], 500, axis=0)
    y = targets_for("log", 1000) * (1 + 9 * X[:, 0])
    net = tn.Network([1, 1], output="identity")
    net.fit(X, y, 1500, None, 0.05, loss=loss, schedule="cosine")
    outputs, groups = net.forward([[0], [1]])[:, 0], y.reshape(2, 500)
    if loss == "mae":
        assert_allclose(outputs, np.median(groups, axis=1), 0.01)
    else:
        assert_allclose(np.exp(outputs), groups.mean(axis=1), 0.01)


@pytest.mark.parametrize("call", ["loss", "gradient", "fit"])
@pytest.mark.parametrize(
    ("loss", "output", "bad", "message"),
    [
        ("poisson", "identity", -1, "poisson needs targets of 0 or more.* -1 at row 2"),
        ("log", "identity", 0, "log needs targets above 0.* 0 at row 2"),
        ("log", "identity", 1e-60, "log needs targets above 0.* 1e-60 at row 2"),
        ("log", "sigmoid", 1, "logarithm of the mean.*output='identity'"),
        ("poisson", "relu", 1, "logarithm of the mean.*output='identity'"),
    ],
)
def test_unsuitable_targets_and_outputs_are_refused(call, loss, output, bad, message):
    with pytest.raises(ValueError, match=message):
        getattr(tn.Network([1, 1], output=output), call)([1, 2, 3], [1, 1, bad], loss=loss)


@pytest.mark.parametrize("rows", [1, 16, 100_000])
def test_a_loss_that_overflows_is_an_error(isa, rows):
    with pytest.raises(ValueError, match="overflows float32"):
        constant(1e30).mse(np.zeros((rows, 1)), np.zeros(rows))


@pytest.mark.parametrize("rows", [1, 20, 300])
@pytest.mark.parametrize("activation", ["relu", "step"])
def test_a_nan_weight_behind_a_zero_input_is_an_error(isa, activation, rows):
    net, X = tn.Network([100, 128, 1], activation), np.zeros((rows, 100))
    X[:, 0] = 1
    net.weights[0][3, 50] = np.nan
    for call in (net.forward, net.jacobian, lambda X: net.mse(X, np.zeros(rows))):
        with pytest.raises(ValueError, match="parameter vector has a NaN"):
            call(X)
