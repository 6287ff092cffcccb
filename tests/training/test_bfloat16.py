"""precision="bfloat16" rounds the factors of large products, and changes nothing else."""

import numpy as np
import pytest

import tinynn as tn

pytestmark = pytest.mark.usefixtures("isa")


def rounded(values):
    """To the nearest bfloat16, with ties to even."""
    bits = np.ascontiguousarray(values, np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32).astype(np.float64)


def stepped(sizes, activation, X, y, precision, **options):
    """Return a network after one step of rate 1 over all the rows."""
    network = tn.Network(sizes, activation, "identity")
    network.fit(X, y, 1, None, 1.0, "sgd", precision=precision, warn=False, **options)
    return network


@pytest.mark.parametrize(("inputs", "outputs", "rows"), [(40, 48, 64), (205, 141, 101)])
def test_a_layers_gradient_is_that_of_rounded_factors(inputs, outputs, rows):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(rows, inputs)), random.normal(size=(rows, outputs))
    start = tn.Network([inputs, outputs], output="identity").weights[0]
    factor = rounded if tn.build_info()["bfloat16"] else np.float64
    deltas = 2 * (factor(X) @ factor(start).T - y) / y.size
    slopes = factor(deltas).T @ factor(X)
    found = start - stepped([inputs, outputs], "tanh", X, y, "bfloat16").weights[0]
    # A few deltas lie so near a tie that float32's sums round them the other way.
    assert np.median(np.abs(found - slopes)) < 3e-5 * np.abs(slopes).mean()
    assert np.abs(found - slopes).max() < 0.01 * np.abs(slopes).mean()


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize(
    ("sizes", "rows"),
    [((97, 33, 130, 25), 77), ((300, 24, 1), 256), ((25, 200, 65, 2), 1031), ((30, 30, 1), 1)],
)
def test_a_step_is_near_float32s_on_any_number_of_threads(sizes, rows, activation):
    random = np.random.default_rng(1)
    X, y = random.standard_normal((rows, sizes[0]), np.float32), np.ones((rows, sizes[-1]))
    exact = stepped(sizes, activation, X, y, "float32").parameters
    one, three = (stepped(sizes, activation, X, y, "bfloat16", threads=n) for n in (1, 3))
    step = exact - tn.Network(sizes, activation, "identity").parameters
    error = np.linalg.norm(one.parameters - exact) / np.linalg.norm(step)
    assert error < 0.03
    assert (error > 0) == (tn.build_info()["bfloat16"] and rows > 1)
    np.testing.assert_array_equal(one.parameters, three.parameters)


def test_bad_input_is_still_named():
    X, network = np.ones((64, 40)), tn.Network([40, 40, 1])
    with pytest.raises(ValueError, match="precision must be"):
        network.fit(X, X[:, 0], precision="float16")
    X[9, 3] = np.nan
    with pytest.raises(ValueError, match="row 9"):
        network.fit(X, X[:, 0], precision="bfloat16")
