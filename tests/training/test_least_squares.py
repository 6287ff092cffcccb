import numpy as np
import oracle
import pytest

import tinynn as tn
from tinynn.training import least_squares, losses
from tinynn.training.least_squares import SquaredError


@pytest.fixture(params=["kept whole", "in blocks"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(least_squares, "_BLOCK_VALUES", 1)
    monkeypatch.setattr(least_squares, "_FEWEST_BLOCK_ROWS", 7)
    if request.param == "in blocks":
        monkeypatch.setattr(least_squares, "_KEPT_VALUES", 0)


@pytest.mark.parametrize(
    ("sizes", "output"),
    [
        ([3, 1], "identity"),
        ([3, 2], "sigmoid"),
        ([2, 5, 1], "identity"),
        ([2, 4, 3, 3], "tanh"),
        ([2, 4, 3], "softmax"),
    ],
)
def test_normal_equations_match_float64_differences(blocks, sizes, output):
    network = tn.Network(sizes, output=output)
    X, y = oracle.problem(network, 40)
    random = np.random.default_rng(0)
    weights, rows = random.uniform(0, 3, 40), random.integers(0, 40, 30)
    roots = np.sqrt(weights[rows] / weights[rows].sum() / sizes[-1])[:, None]

    def errors(parameters):
        return ((oracle.forward(network, X[rows], parameters) - y[rows]) * roots).ravel()

    data = losses.examples(network._native, X, y, "mse", weights, rows)
    error = SquaredError(network._native, data)
    here, J = network.parameters, oracle.differences(errors, network.parameters)
    curvature, slope = error.linearize(here)
    np.testing.assert_allclose(curvature, J.T @ J, atol=1e-6)
    np.testing.assert_allclose(slope, J.T @ errors(here), atol=1e-6)

    there = here + np.float32(0.1)
    loss, slope = error.loss_and_slope(there)
    assert loss == pytest.approx(errors(there) @ errors(there), rel=1e-5)
    np.testing.assert_allclose(slope, J.T @ errors(there), atol=1e-6)


def test_parameters_that_overflow_have_an_infinite_loss():
    network = tn.Network([1, 2, 1], "identity", "identity")
    error = SquaredError(network._native, losses.examples(network._native, [[1]], [1], "mse"))
    assert error.loss(np.full(7, 1e30)) == np.inf
