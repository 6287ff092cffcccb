"""The front end's C against its twin in the reference, and both against what they stand for."""

import math

import numpy as np
import pytest

from tinynn._native.windows import GAINS, window_features
from tinynn.limits import MAX_WINDOW
from tinynn.reference import windows as reference
from tinynn.windows.channels import choose_resolution, useful_features
from tinynn.windows.front_end import FEATURES

LARGEST = 2**31 - 1


def features_of(readings, gain=1):
    [row] = window_features(np.rint(readings), np.array([0]), len(readings), gain)
    return dict(zip(FEATURES, row.tolist(), strict=True))


@pytest.mark.parametrize("length", [4, 5, 7, 16, 50, 119, 128, 1000])
def test_the_c_gives_the_features_of_the_reference(length):
    generator = np.random.default_rng(length)
    for _ in range(40):
        size, offset = 10 ** generator.uniform(-1, 9.5, 2)
        steps = generator.normal(0, size, length)
        signal = steps.cumsum() if generator.random() < 0.5 else steps
        readings = np.rint(signal + offset * generator.choice([-1, 0, 1])).clip(-LARGEST, LARGEST)
        gain = int(generator.choice(GAINS))
        expected = reference.window_features(readings.astype(np.int64).tolist(), gain)
        assert list(features_of(readings, gain).items()) == list(expected.items())


@pytest.mark.parametrize(
    "pattern", [[LARGEST], [-LARGEST], [0, LARGEST, -LARGEST, LARGEST], [LARGEST, -LARGEST]]
)
def test_no_sum_overflows_in_the_longest_window(pattern):
    """Python's whole numbers have no limit, so agreeing with them rules an overflow out."""
    readings = pattern * (MAX_WINDOW // len(pattern))
    assert features_of(readings, 16) == reference.window_features(readings, 16)


def test_the_logarithm_is_within_its_stated_error():
    values = [*range(1, 3000), *(3**power for power in range(8, 38))]
    assert max(abs(reference.log2(value) - 256 * math.log2(value)) for value in values) < 4


def test_the_features_are_the_statistics_that_they_are_named_for():
    signal = np.rint(5000 + 900 * np.sin(np.arange(500) / 9) + np.arange(500))
    found = features_of(signal)
    deviation, span = signal.std(), np.ptp(signal)
    assert found["mean"] == round(signal.mean())
    assert 2 ** (found["deviation"] / 256) == pytest.approx(deviation, rel=0.02)
    assert 2 ** (found["range"] / 256) == pytest.approx(span / deviation, rel=0.02)
    distance = np.abs(signal[3:] - signal[:-3]).mean()
    assert 2 ** (found["lag 3"] / 256) == pytest.approx(distance / deviation, rel=0.02)
    excess = signal[-125:].mean() - signal.mean()
    assert found["quarter 4"] / 256 == pytest.approx(excess / span, abs=0.01)


def test_only_the_mean_follows_an_offset_and_only_the_deviation_a_gain():
    signal = np.rint(np.random.default_rng(0).normal(0, 300, 256).cumsum() / 4)
    plain, moved, doubled = (
        features_of(signal),
        features_of(signal + 10**8),
        features_of(2 * signal),
    )
    assert moved == plain | {"mean": plain["mean"] + 10**8}
    expected = plain | {"mean": 2 * plain["mean"], "deviation": plain["deviation"] + 256}
    assert doubled == pytest.approx(expected, abs=10)


def test_a_window_outside_the_readings_is_refused():
    for start in (-1, 3):
        with pytest.raises(ValueError, match="outside the readings"):
            window_features(np.zeros(10), np.array([start]), 8, 1)


NOISE = np.random.default_rng(0).normal(size=20_000)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (np.rint(512 + 3 * NOISE), 1),
        (1.0 * (NOISE > 0), 1),
        (np.rint(8e6 + 1e6 * NOISE), 1),
        (np.rint(2e9 + 1e5 * NOISE), 1),
        (np.round(9.81 + NOISE, 2).astype(np.float32).astype(np.float64), 100),
        (NOISE, 1000),
        (1e-9 * NOISE, 1e12),
        (1e15 * NOISE, 1e-8),
    ],
)
def test_any_unit_is_read_finely_and_without_clipping(values, scale):
    resolution = choose_resolution(values, 100)
    assert resolution.scale == scale
    starts = np.arange(0, len(values), 100)
    found = window_features(resolution.readings(values), starts, 100, resolution.gain)
    levels_in_a_unit = scale * resolution.gain / 2**resolution.shift
    expected = values.reshape(-1, 100).std(axis=1) * levels_in_a_unit
    assert 2 ** (found[:, 1] / 256) == pytest.approx(expected, rel=0.03)


def test_a_rare_glitch_does_not_coarsen_a_channel():
    values = np.rint(20 * NOISE)
    with_glitch = np.where(np.arange(len(values)) == 777, 2e9, values)
    assert choose_resolution(with_glitch, 100) == choose_resolution(values, 100)


def test_a_mean_that_is_only_an_offset_is_not_offered():
    starts = np.arange(0, 19_000, 100)

    def offered(values, window=100):
        found = window_features(np.rint(values), starts, window, 1)
        return dict(zip(FEATURES, useful_features(found, window).tolist(), strict=True))

    assert not offered(40 + 300 * np.diff(NOISE))["mean"]
    assert offered(40 + 300 * NOISE)["mean"]
    assert [name for name, kept in offered(300 * NOISE, 40).items() if not kept] == ["block 32"]
