"""The boosted trees split where an exhaustive search would."""

import numpy as np
import pytest

from tinynn._native.trees import split_spans
from tinynn.estimators.encode.bins import bin_column


def best_splits(bins, y, weights, rows, depth=4):
    """Yield the column and the span of each node of one tree, by trying every split."""
    own, w = bins[rows], weights[rows]
    if not depth or not len(own):
        return
    centred = y[rows] - np.average(y[rows], weights=w)
    left = own[:, :, None] <= np.arange(bins.max())  # (rows, columns, bins)
    whole, part = w.sum() + 6, np.tensordot(w, left, 1) + 3
    gains = np.tensordot(w * centred, left, 1) ** 2 * whole / (part * (whole - part))
    column, after = np.unravel_index(gains.argmax(), gains.shape)
    noise = 2 * np.average(centred**2, weights=w)
    if gains.max() > noise + 1e-9:
        as_good = np.flatnonzero(gains[column] >= gains.max() - noise)
        yield [0, column, as_good[0], as_good[-1]]
    for side in (bins[:, column] <= after, bins[:, column] > after):
        yield from best_splits(bins, y, weights, rows & side, depth - 1)


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_has_the_splits_of_an_exhaustive_search(seed):
    random = np.random.default_rng(seed)
    bins = random.integers(30, size=(2000, 4), dtype=np.uint8)
    y = np.sin(bins[:, 0] / 4) * (bins[:, 1] > 9) + bins[:, 2] / 20 + random.normal(0, 0.3, 2000)
    weights = random.uniform(0.5, 2, 2000)
    expected = sorted(best_splits(bins, y, weights / weights.mean(), np.ones(2000, bool)))
    assert len(expected) > 10
    assert sorted(split_spans(bins, y[:, None], weights, 1, seed)) == expected


def test_later_trees_find_weaker_steps_in_other_outputs_among_many_columns():
    random = np.random.default_rng(0)
    bins = random.integers(256, size=(5000, 70), dtype=np.uint8)
    y = np.c_[8.0 * (bins[:, 66] > 200), bins[:, 41] > 30] + random.normal(0, 0.05, (5000, 2))
    spans = split_spans(bins, y, np.ones(5000), 12, 0)
    assert spans[0] == [0, 66, 200, 200]
    assert min(tree for tree, *span in spans if span == [41, 30, 30]) > 1


@pytest.mark.parametrize("distinct", [1, 2, 255, 256, 5000])
def test_bins_keep_the_order_and_know_their_edges(distinct):
    values = np.random.default_rng(0).permutation(np.arange(5000) % distinct).astype(np.float32)
    bins, tops, next_values = bin_column(values)
    assert min(distinct, 250) <= bins.max() + 1 == len(tops) + 1 <= 255
    assert tops == [values[bins == number].max() for number in range(len(tops))]
    assert next_values == [values[bins == number + 1].min() for number in range(len(tops))]
