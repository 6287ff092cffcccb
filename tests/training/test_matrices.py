import numpy as np
import pytest

from tinynn.training import matrices


@pytest.fixture(autouse=True, params=["whole", "in strips"])
def strips(request, monkeypatch):
    if request.param == "in strips":
        monkeypatch.setattr(matrices, "_LARGEST_WHOLE", 0)
        monkeypatch.setattr(matrices, "_STRIP", 11)


@pytest.mark.parametrize("size", [1, 33, 40])
def test_gram_is_the_product_with_the_transpose(size):
    rows = np.random.default_rng(size).normal(size=(size, 7))
    np.testing.assert_allclose(matrices.gram(rows), rows @ rows.T, atol=1e-12)


@pytest.mark.parametrize("size", [1, 32, 33, 131])
def test_inverse_factor_inverts_and_leaves_the_matrix_alone(size):
    random = np.random.default_rng(size)
    half, diagonal = random.normal(size=(size, size // 2)), random.uniform(0.1, 1, size)
    matrix = half @ half.T
    factor = matrices.inverse_factor(matrix, diagonal)
    np.testing.assert_array_equal(matrix, half @ half.T)
    identity = factor.T @ factor @ (matrix + np.diag(diagonal))
    np.testing.assert_allclose(identity, np.eye(size), atol=1e-9)


def test_an_indefinite_matrix_has_no_factor():
    assert matrices.inverse_factor(np.array([[1.0, 2], [2, 1]]), np.zeros(2)) is None
