"""The linear algebra of the normal equations.

Ctrl-C has to wait for BLAS and LAPACK, so a large matrix goes to them a strip at a time.
"""

import numpy as np

from ..arrays import Array

_LARGEST_WHOLE = 1024  # rows of a matrix that takes only milliseconds in one call
_STRIP = 192
_SMALL_TRIANGLE = 32


def _strips(size: int, height: int) -> list[slice]:
    return [slice(start, min(start + height, size)) for start in range(0, size, height)]


def gram(rows: Array) -> Array:
    """rows @ rows.T."""
    if len(rows) <= _LARGEST_WHOLE:
        whole: Array = rows @ rows.T
        return whole
    product = np.empty((len(rows), len(rows)))
    for strip in _strips(len(rows), _STRIP):
        np.matmul(rows[strip], rows[: strip.stop].T, out=product[strip, : strip.stop])
        product[: strip.start, strip] = product[strip, : strip.start].T
    return product


def inverse_factor(matrix: Array, diagonal: Array) -> Array | None:
    """W such that W^T W inverts `matrix` plus a diagonal; None if that is not positive definite.

    NumPy cannot solve with a Cholesky factor, and each factor here serves many right-hand sides.
    """
    factor = _factor(matrix, diagonal)
    if factor is not None:
        _invert_lower_triangle(factor)
    return factor


def log_determinant(matrix: Array, diagonal: Array) -> float:
    """Of `matrix` plus a diagonal; infinite if that is not positive definite."""
    factor = _factor(matrix, diagonal)
    return np.inf if factor is None else 2 * float(np.log(factor.diagonal()).sum())


def _factor(matrix: Array, diagonal: Array) -> Array | None:
    original = matrix.diagonal().copy()
    np.fill_diagonal(matrix, original + diagonal)
    try:
        return _cholesky(matrix)
    except np.linalg.LinAlgError:
        return None
    finally:
        np.fill_diagonal(matrix, original)


def _cholesky(matrix: Array) -> Array:
    if len(matrix) <= _LARGEST_WHOLE:
        return np.linalg.cholesky(matrix)
    factor = np.zeros(matrix.shape)
    for strip in _strips(len(matrix), _STRIP):
        start, height = strip.start, strip.stop - strip.start
        rest = matrix[start:, strip] - factor[start:, :start] @ factor[strip, :start].T
        corner = factor[strip, strip] = np.linalg.cholesky(rest[:height])
        factor[strip.stop :, strip] = np.linalg.solve(corner, rest[height:].T).T
    return factor


def _invert_lower_triangle(matrix: Array) -> None:
    """In place, by blocks: a quarter of the work of a general inverse, nearly all in products."""
    size = len(matrix)
    if size <= _SMALL_TRIANGLE:
        matrix[:] = np.linalg.inv(matrix.T).T  # of an upper triangle, so that no rows are swapped
        return
    strips = _strips(size, min(_STRIP, (size + 1) // 2))
    for done, strip in enumerate(strips):
        _invert_lower_triangle(matrix[strip, strip])
        for left in strips[:done]:
            between = slice(left.start, strip.start)
            product = matrix[strip, between] @ matrix[between, left]
            np.negative(matrix[strip, strip] @ product, out=matrix[strip, left])
