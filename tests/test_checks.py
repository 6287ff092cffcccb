"""Every call takes arrays in any reasonable form, and names what is wrong with the others."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import tinynn as tn
from tinynn import checks

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 2, (40, 3)).astype(np.float32)  # exact in every type, even bool
Y = X[:, :2].max(axis=1)


def neuron(activation="sigmoid"):
    return tn.Neuron([0.3, -0.2, 0.1], 0.05, activation)


def network():
    return tn.Network([3, 4, 1])


# Each is a model and a call on it. The predictions ignore y.
PREDICTIONS = {
    "Neuron.forward": (neuron, lambda m, X, y: m.forward(X)),
    "Neuron.weighted_sum": (neuron, lambda m, X, y: m.weighted_sum(X)),
    "Neuron.decide": (lambda: neuron("step"), lambda m, X, y: m.decide(X)),
    "Network.forward": (network, lambda m, X, y: m.forward(X)),
    "Network.layer_outputs": (network, lambda m, X, y: m.layer_outputs(X)[0]),
    "Network.jacobian": (network, lambda m, X, y: m.jacobian(X)),
}
WITH_TARGETS = {
    "Neuron.mse": (neuron, lambda m, X, y: m.mse(X, y)),
    "Neuron.gradient": (neuron, lambda m, X, y: m.gradient(X, y)),
    "Neuron.gradient_descent": (neuron, lambda m, X, y: m.gradient_descent(X, y, 3).loss),
    "Neuron.perceptron_rule": (
        lambda: neuron("step"),
        lambda m, X, y: m.perceptron_rule(X, y).loss,
    ),
    "Network.mse": (network, lambda m, X, y: m.mse(X, y)),
    "Network.gradient": (network, lambda m, X, y: m.gradient(X, y)),
    "Network.gradient_descent": (network, lambda m, X, y: m.gradient_descent(X, y, 3).loss),
    "Network.fit": (network, lambda m, X, y: m.fit(X, y, 2, 16).loss),
    "Network.fit, a step": (network, lambda m, X, y: m.fit(X, y, batch_size=1, steps=1).loss),
    "Network.fit, lm": (network, lambda m, X, y: m.fit(X, y, 2, optimizer="lm").loss),
    "Network.fit, validation": (
        network,
        lambda m, *data: m.fit(X, Y, 2, validation=data).validation_loss,
    ),
}
CALLS = PREDICTIONS | WITH_TARGETS


def outcome(name, X, y):
    """What the call returns, then the parameters that it leaves."""
    make, call = CALLS[name]
    model = make()
    return np.append(call(model, X, y), model.parameters)


def assert_refused(name, X, y, message):
    make, call = CALLS[name]
    model = make()
    with pytest.raises((TypeError, ValueError), match=message):
        call(model, X, y)
    assert_array_equal(model.parameters, make().parameters)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def misaligned(array):
    memory = bytearray(1) + array.tobytes()
    return np.frombuffer(memory, array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "float32": np.copy,
    "lists": lambda a: a.tolist(),
    "lists of ints": lambda a: a.astype(int).tolist(),
    "int64": lambda a: a.astype(np.int64),
    "uint8": lambda a: a.astype(np.uint8),
    "bool": lambda a: a.astype(bool),
    "float16": lambda a: a.astype(np.float16),
    "float64": lambda a: a.astype(np.float64),
    "long double": lambda a: a.astype(np.longdouble),
    "objects": lambda a: a.astype(object),
    "decimals": lambda a: np.vectorize(Decimal, [object])(a.astype(float)),
    "Fortran": lambda a: np.array(a, order="F"),
    "Fortran float64": lambda a: np.array(a, np.float64, order="F"),
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "read-only": read_only,
    "big-endian": lambda a: a.astype(">f4"),
    "big-endian float64": lambda a: a.astype(">f8"),
    "misaligned": misaligned,
    "misaligned float64": lambda a: misaligned(a.astype(np.float64)),
    "pandas": lambda a: pd.DataFrame(a) if a.ndim == 2 else pd.Series(a),
}


@pytest.mark.parametrize("name", CALLS)
def test_every_form_of_an_array_gives_the_same_bits_and_is_left_untouched(name):
    expected = outcome(name, X, Y)
    for label, form in FORMS.items():
        given = form(X), form(Y)
        assert_array_equal(outcome(name, *given), expected, label)
        assert_array_equal(np.array(given[0], float), X, label)
        assert_array_equal(np.array(given[1], float), Y, label)


@pytest.mark.parametrize("name", PREDICTIONS)
def test_every_form_of_one_row_gives_the_same_bits(name):
    row = np.float32([1, 0, 1])
    for label, form in FORMS.items():
        assert_array_equal(outcome(name, form(row), None), outcome(name, [row], None), label)


@pytest.mark.parametrize("name", CALLS)
def test_float64_is_rounded_to_float32_first(name):
    wide = X + np.random.default_rng(1).normal(0, 0.1, X.shape)
    assert_array_equal(outcome(name, wide, Y), outcome(name, wide.astype(np.float32), Y))


@pytest.mark.parametrize("name", WITH_TARGETS)
def test_a_column_of_targets_trains_as_a_flat_array_does(name):
    assert_array_equal(outcome(name, X, Y[:, None]), outcome(name, X, Y))


@pytest.mark.parametrize("name", CALLS)
def test_unusable_inputs_are_refused_by_name(name):
    for bad, message in [
        (np.ma.masked_equal(X, 1), "X is a masked array"),
        (X + 0j, "X is complex"),
        (sparse.csr_matrix(X), "X is a sparse matrix"),
        (sparse.dok_array(X), "X is a sparse matrix"),
        ([[1, 2, 3], [1, 2]], r"X is ragged: it has rows of shape \(3,\) and \(2,\)"),
        (np.array([[1, 2, 3], [1, 2]], object), "X is ragged"),
        (X[:0], r"X is empty: it has shape \(0, 3\).*\(rows, 3\)"),
        ([], "X is empty"),
        (X[:, :2], r"X has shape \(40, 2\).*\(rows, 3\)"),
        (X.T, r"X has shape \(3, 40\).*\(rows, 3\)"),
        (X[None], r"X has shape \(1, 40, 3\)"),
        ([1, 2], r"X has shape \(2,\)"),
        (X.astype(str), "X must hold numbers, but it holds text"),
        ([[1, 2, 3], [1, None, 3]], "it has None at row 1, column 1"),
        (None, "X must hold numbers, but it has None"),
        ({"a": X[:, 0]}, "X is a dict"),
    ]:
        assert_refused(name, bad, Y, message)


@pytest.mark.parametrize("name", WITH_TARGETS)
def test_unusable_targets_are_refused_by_name_and_never_broadcast(name):
    for bad, message in [
        (Y[:-1], r"y has shape \(39,\), but X has shape \(40, 3\)"),
        (Y[None], r"y has shape \(1, 40\)"),
        (X, r"y has shape \(40, 3\).*must have shape \(40, 1\) or \(40,\)"),
        (1, r"y has shape \(\)"),
        (np.ma.masked_equal(Y, 1), "y is a masked array"),
        (Y + 0j, "y is complex"),
        (["yes"] * 40, "y must hold numbers"),
    ]:
        assert_refused(name, X, bad, message)


NOT_FINITE = [
    (np.nan, "a NaN"),
    (np.inf, "an infinite value"),
    (-np.inf, "an infinite value"),
    (1e39, "a value too large for float32"),
]


@pytest.mark.parametrize("name", CALLS)
def test_a_value_that_is_not_finite_is_named_by_row_and_column(isa, name):
    for value, what in NOT_FINITE:
        bad = X.astype(float)
        bad[37, 1] = value
        for form in (bad, np.asfortranarray(bad), bad.tolist()):
            assert_refused(name, form, Y, f"X has {what} at row 37, column 1")
        if name in PREDICTIONS:
            for row in (bad[37], bad[37].tolist()):
                assert_refused(name, row, None, f"X has {what} at row 0, column 1")
        else:
            assert_refused(name, X, bad[:, 1], f"y has {what} at row 37")


@pytest.mark.parametrize("activation", ["identity", "sigmoid", "tanh", "relu", "silu"])
@pytest.mark.parametrize("batch_size", [1, 7, None])
def test_no_activation_hides_a_bad_input(isa, activation, batch_size):
    net = tn.Network([3, 4, 1], activation)
    net.weights[0][:] = -1  # so that +inf saturates every neuron, or switches it off
    before = net.parameters.copy()
    for value in (np.inf, np.nan):
        bad = X.copy()
        bad[20, 2] = value
        for optimizer in ("adam", "sgd"):
            with pytest.raises(ValueError, match="row 20, column 2"):
                net.fit(bad, Y, 1, batch_size, optimizer=optimizer)
        with pytest.raises(ValueError, match="row 20, column 2"):
            net.forward(bad)
        for call in (net.mse, net.gradient, net.gradient_descent):
            with pytest.raises(ValueError, match="row 20, column 2"):
                call(bad, Y)
    assert_array_equal(net.parameters, before)


@pytest.mark.parametrize("name", CALLS)
def test_a_nan_written_through_a_view_is_found(name):
    make, call = CALLS[name]
    model = make()
    model.parameters[1] = np.nan
    with pytest.raises(ValueError, match="parameter vector has a NaN"):
        call(model, X, Y)


@pytest.mark.parametrize("odd", [1, True, np.float32(2), Fraction(1, 4), Decimal(3), 2**70])
def test_a_long_list_may_mix_real_numbers(odd):
    rows = [[0.5, row, False] for row in range(1500)] + [(1.5, odd, 2)]
    assert_array_equal(checks.floats("X", rows), np.array(rows, float))


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ([1, 2], r"ragged: it has rows of shape \(3,\) and \(2,\)"),
        (1, "ragged"),
        (b"abc", "ragged"),
        ({1, 2, 3}, "ragged"),
        ([1, [2], 3], "ragged"),
        ([1, np.ones(1), 3], "ragged"),
        ([1, None, 3], "None at row 700, column 1"),
        ([1, "2", 3], "it holds text"),
        ([1, np.str_("2"), 3], "it holds text"),
        ([1, np.complex128(2j), 3], "complex"),
        ([1, np.datetime64(2, "ns"), 3], "must hold numbers"),
        ([1, 10**39, 3], "too large for float32 at row 700, column 1"),
        ([1, 10**400, 3], "too large for float32 at row 700, column 1"),
        ([np.float64("inf"), -np.inf, 3], "infinite value at row 700, column 0"),
    ],
)
def test_a_fault_at_the_end_of_a_long_list_is_named(last, message):
    assert_refused("Network.forward", [[0.5, 1, 2]] * 700 + [last], None, message)


def test_an_integer_beyond_any_float_is_named():
    assert_refused("Neuron.forward", [1, 10**400, 3], None, "too large for float32")


@pytest.mark.parametrize("value", [1000, 1e3, np.int16(1000), np.float32(1000), np.array(1000)])
def test_a_whole_number_may_be_of_any_type(value):
    count = checks.whole_number("epochs", value, 1)
    assert count == 1000 and type(count) is int


@pytest.mark.parametrize("value", [2.5, True, np.True_, "3", None, np.inf, np.array([1, 2])])
def test_other_things_are_not_whole_numbers(value):
    with pytest.raises(TypeError, match="epochs must be a whole number"):
        checks.whole_number("epochs", value, 1)


@pytest.mark.parametrize("value", [np.float16(0.5), np.array(0.5), Fraction(1, 2), Decimal("0.5")])
def test_a_number_may_be_of_any_real_type(value):
    assert checks.number("rate", value) == 0.5


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e39, 10**400, 1j, "0.1", None, [0.1]])
def test_other_things_are_not_numbers(value):
    with pytest.raises((TypeError, ValueError), match="rate must be"):
        checks.number("rate", value)
