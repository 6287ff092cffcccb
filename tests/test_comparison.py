import time

import pytest

import tinynn as tn
from tinynn import comparison, datasets, reference


@pytest.fixture(autouse=True)
def time_once(monkeypatch):
    monkeypatch.setattr(comparison, "_TIMING_SECONDS", 1e-9)
    monkeypatch.setattr(comparison, "_TURN_SECONDS", 1e-9)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "One sigmoid neuron, 2 inputs, 4 rows"),
        ({"inputs": 20, "rows": 30, "method": "central", "activation": "tanh"}, "central"),
        ({"inputs": 100, "activation": "identity"}, "identity neuron"),
        ({"method": "backprop"}, "network, 2-1"),
        ({"hidden": [3], "method": "forward"}, "forward differences"),
        ({"hidden": [4, 3], "activation": "relu", "loss": "cross_entropy"}, "backpropagation"),
        ({"hidden": [3], "rows": 50, "optimizer": "sgd"}, "5 epochs of SGD in batches of 32"),
        ({"hidden": [3], "optimizer": "momentum", "batch_size": 3}, "momentum in batches of 3"),
        ({"hidden": [3], "optimizer": "adam"}, "Adam"),
        ({"data": datasets.gate("not")}, "1 input, 2 rows"),
    ],
)
def test_both_sides_reach_the_same_result(options, words):
    result = tn.compare(iterations=5, **options)
    assert words in result.task
    assert 0 < result.difference < 1e-3
    assert result.c_loss == pytest.approx(result.python_loss, abs=1e-4)
    assert result.ratio == result.python_seconds / result.c_seconds
    if "neuron" in result.task:
        assert result.plain_loss == pytest.approx(result.python_loss, abs=1e-4)
    else:
        assert result.plain_seconds is None


def test_every_side_is_timed_by_the_cpu_clock(monkeypatch):
    clock = iter(range(1000))
    monkeypatch.setattr(time, "process_time", lambda: next(clock))
    result = tn.compare(iterations=1)
    assert (result.python_seconds, result.plain_seconds, result.c_seconds) == (1, 1, 1)


def test_a_disagreement_would_show(monkeypatch):
    monkeypatch.setattr(reference.Neuron, "gradient_descent", lambda *_, **__: None)
    result = tn.compare(iterations=100)
    assert result.difference > 0.1 and result.python_loss > result.c_loss


def test_a_rate_that_makes_the_loss_grow_is_pointed_out():
    with pytest.warns(tn.TrainingWarning, match="rate=2 makes the loss grow"):
        tn.compare(iterations=3, activation="identity", rate=2)


def test_the_text_gives_both_times_the_ratio_and_the_difference():
    text = str(comparison.Comparison("Task.", 0.002, 3.0, 0.1, 0.1, 2e-5))
    assert all(part in text for part in ("2.000 ms", "3,000.000 ms", "1,500 times", "2.0e-05"))
    text = str(comparison.Comparison("Task.", 0.002, 3.0, 0.1, 0.1, 2e-5, 0.005, 0.1))
    assert "Plain C is 600 times as fast as Python" in text
    assert "Vector C is 2.5 times as fast as plain C" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": 0}, "rows must be at least 1"),
        ({"hidden": [4, -1]}, "hidden size"),
        ({"method": "magic"}, "method must be one of"),
        ({"optimizer": "lion"}, "optimizer must be one of"),
        ({"batch_size": 8}, "needs an optimizer"),
        ({"iterations": 10**9}, "too much for plain Python"),
        ({"inputs": 10**6, "rows": 10**9}, "too much for plain Python"),
    ],
)
def test_bad_and_endless_tasks_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        tn.compare(**options)
