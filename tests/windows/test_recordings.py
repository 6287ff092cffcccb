"""Where windows lie in a stream, and what its clock says."""

import numpy as np
import pytest

from tinynn.windows.clock import Sampling, is_a_clock
from tinynn.windows.recordings import (
    Spans,
    changes_of_target,
    cut_into_stretches,
    end_to_end,
    overlapping,
    window_means,
)


def spans_of(lengths):
    return Spans(np.cumsum(lengths) - lengths, np.array(lengths))


@pytest.mark.parametrize("seed", range(20))
def test_training_windows_cover_every_sample_and_stay_in_their_stretch(seed):
    generator = np.random.default_rng(seed)
    window = int(generator.integers(4, 200))
    lengths = window + generator.geometric(1 / 10 ** generator.uniform(0, 5), 7) - 1
    stretches = cut_into_stretches(spans_of(lengths), generator.integers(0, 3, 7), window)
    assert set(spans_of(lengths).firsts) <= set(stretches.firsts)
    firsts, owners = overlapping(stretches, window)
    stretch_of_sample = np.repeat(np.arange(len(stretches.firsts)), stretches.lengths)
    assert (stretch_of_sample[firsts] == owners).all()
    assert (stretch_of_sample[firsts + window - 1] == owners).all()
    assert (firsts[0], firsts[-1] + window) == (0, lengths.sum())
    assert 0 < np.diff(firsts).min() <= np.diff(firsts).max() <= window


def test_only_a_class_of_few_recordings_is_cut_into_stretches():
    stretches = cut_into_stretches(spans_of([1000] * 5), np.array([0, 1, 1, 1, 1]), 10)
    assert stretches.lengths.tolist() == [100] * 10 + [1000] * 4


def test_windows_to_predict_start_again_with_each_recording():
    assert end_to_end(spans_of([25, 9, 10]), 10).tolist() == [0, 10, 34]


def test_a_number_breaks_a_recording_only_between_steady_values():
    y = np.concatenate([[0] * 10, [5] * 10, np.arange(10), [0] * 10])[:, None]
    assert np.flatnonzero(changes_of_target(y, 8)).tolist() == [10]
    assert window_means(y, np.array([12, 20]), 8).tolist() == [[5], [3.5]]


STEPS = np.arange(5000.0)
ONE_RECORDING = np.zeros(len(STEPS), bool)
JITTER = np.random.default_rng(0).uniform(2, 18, len(STEPS))


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("t", STEPS / 50, True),
        ("x0", JITTER.cumsum(), True),
        ("n", STEPS % 119, True),
        ("time", STEPS // 100, True),
        ("temperature", STEPS // 100, False),
        ("phase", STEPS % 30, False),
        ("time", JITTER, False),
    ],
)
def test_a_column_that_only_rises_is_a_clock(name, values, expected):
    assert is_a_clock(name, values, ONE_RECORDING, 100) == expected


@pytest.mark.parametrize(
    "times", [STEPS / 50, 1.7e9 + STEPS / 50, STEPS * 8.4 // 1, STEPS * 1.1 // 1, STEPS // 100]
)
def test_a_steady_rate_gets_no_note_however_coarse_the_clock(times):
    assert Sampling("t", times, ONE_RECORDING, 64).note_on_steps() is None


def test_jitter_and_lost_samples_get_a_note():
    for times in (JITTER.cumsum(), 10 * (STEPS + 20 * (STEPS > 99))):
        sampling = Sampling("t", times, ONE_RECORDING, 64)
        assert "uneven" in sampling.note_on_steps()
        assert not sampling.pauses.any()


def test_a_long_pause_or_a_restart_begins_a_recording():
    times = np.concatenate([STEPS[:100], STEPS[1000:1100], STEPS[:100]])
    assert np.flatnonzero(Sampling("t", times, ONE_RECORDING[:300], 64).pauses).tolist() == [
        100,
        200,
    ]
