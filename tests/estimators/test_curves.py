"""A column's pieces give way to the few sums of them that networks use."""

import numpy as np

from tinynn.estimators.distill.curves import Curves

generator = np.random.default_rng(0)
x, other = generator.uniform(0, 6, (2, 500))
FEATURES = np.column_stack([other, x, *(x.clip(k, k + 1) for k in range(6)), other > 3])
FEATURES = (FEATURES - FEATURES.mean(axis=0)).astype(np.float32)
SMOOTH = np.array([True, True, *[False] * 6, True])
COLUMNS = np.array([0, *[1] * 7, 2])
# Every neuron draws the same spike, at its own height and on its own slope.
WEIGHTS = generator.normal(size=(8, 9)) * SMOOTH
WEIGHTS += generator.normal(size=(8, 1)) * [0, 0, 0, 0, 1, -1, 0, 0, 0]


def test_one_shape_needs_one_curve_and_loses_nothing():
    curves = Curves(FEATURES, SMOOTH, COLUMNS, WEIGHTS)
    assert curves.used.sum() == SMOOTH.sum() + 1
    sums = curves.inputs(FEATURES) @ curves.for_inputs(WEIGHTS).T
    np.testing.assert_allclose(sums, FEATURES @ WEIGHTS.T, atol=1e-3)


def test_whole_curves_give_the_sums_that_were_trained():
    curves = Curves(FEATURES, SMOOTH, COLUMNS, generator.normal(size=(8, 9)))
    weights = generator.normal(size=(3, curves.used.sum()))
    places, sums = curves.sums()
    assert len(places) > 1
    assert not sums[:, SMOOTH].any()
    encoded = FEATURES.copy()
    encoded[:, places] = FEATURES @ sums.T
    np.testing.assert_allclose(
        encoded[:, curves.used] @ curves.for_encoder(weights).T,
        curves.inputs(FEATURES) @ weights.T,
        atol=1e-4,
    )
