"""The features of a column of numbers."""

import numpy as np
import pytest

import tinynn as tn


@pytest.mark.parametrize("typo", [None, 999999, -999999])
def test_the_whole_tail_of_a_skewed_column_is_followed(typo):
    generator = np.random.default_rng(1)
    x = generator.lognormal(0, 1.5, 2000)
    y, tail = 3 * x, np.geomspace(np.quantile(x, 0.95), x.max(), 20)
    x[7] = typo or x[7]
    model = tn.Regressor().fit(x[:, None], y)
    np.testing.assert_allclose(model.predict(tail[:, None]), 3 * tail, rtol=0.04)


def test_a_few_wild_values_that_matter_are_learned():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    x[::100] = -999
    model = tn.Regressor().fit(x[:, None], np.where(x == -999, 5, x) + 0.05 * noise)
    np.testing.assert_allclose(model.predict([[-999.0], [-2.0]]), [5, -2], atol=0.2)
