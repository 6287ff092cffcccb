"""Ctrl-C, threads and fork."""

import copy
import math
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal

import tinynn as tn
from tinynn._native import jobs

BILLION = 10**9
X = np.random.default_rng(0).normal(size=(2000, 2)).astype(np.float32)
Y = (X[:, 0] * X[:, 1] > 0).astype(np.float32)


@contextmanager
def ctrl_c(meanwhile=lambda: None):
    """Sends the signal a moment after the block starts working, and expects it to get through."""
    over, before = threading.Event(), set(threading.enumerate())

    def press():
        while len(set(threading.enumerate()) - before) < 2:  # this thread, and a worker
            if over.wait(0.002):
                return
        time.sleep(0.05)
        try:
            meanwhile()
        finally:
            signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor(1) as keyboard:
        pressed = keyboard.submit(press)
        try:
            with pytest.raises(KeyboardInterrupt):
                yield
        finally:
            over.set()
            signal.signal(signal.SIGINT, handler)
    pressed.result()
    assert set(threading.enumerate()) <= before


@pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning")
@pytest.mark.parametrize(
    ("model", "method"),
    [
        (tn.Neuron([2, -3], 1), "gradient_descent"),
        (tn.Neuron([2, -3], 1, engine="plain"), "gradient_descent"),
        (tn.Neuron([2, -3], 1, "step"), "perceptron_rule"),
        (tn.Network([2, 4, 1]), "gradient_descent"),
    ],
)
def test_ctrl_c_leaves_the_parameters_of_a_whole_iteration(model, method):
    twin, start = copy.copy(model), model.parameters.copy()
    with ctrl_c():
        getattr(model, method)(X, Y, BILLION, 1e-4)
    assert (model.parameters != start).any()
    replay = (getattr(twin, method)(X, Y, 500, 1e-4).parameters for _ in range(1000))
    assert any((entries == model.parameters).all(axis=1).any() for entries in replay)


@pytest.mark.parametrize(
    ("sizes", "settings"),
    [
        ([2, 4, 1], {}),
        ([2, 4, 1], {"method": "central"}),
        ([2, 64, 64, 1], {"batch_size": 256, "threads": 2}),
    ],
)
def test_ctrl_c_leaves_a_fit_and_its_optimizer_at_a_whole_step(sizes, settings):
    net, twin, beta = tn.Network(sizes), tn.Network(sizes), 0.99999
    settings = settings | {"betas": (0.9, beta), "warn": False}
    with ctrl_c():
        net.fit(X, Y, BILLION, **settings)
    state = net.to_dict()["optimizer"]
    twin.fit(X, Y, steps=round(math.log(state["beta_powers"][1], beta)), **settings)
    assert_array_equal(net.parameters, twin.parameters)
    assert_array_equal(state["mean_square"], twin.to_dict()["optimizer"]["mean_square"])
    assert net.fit(X, Y, 1, **settings).steps > 0


@pytest.mark.parametrize(
    "call",
    [
        lambda net, x: net.forward(x),
        lambda net, x: net.jacobian(x),
        lambda net, x: net.mse(x, x),
        lambda net, x: net.gradient(x, x),
        lambda net, x: net.gradient(x[:4], x[:4], "forward"),
        lambda net, x: net.fit(x, x, batch_size=None),
    ],
    ids=["forward", "jacobian", "mse", "gradient", "differences", "one huge batch"],
)
def test_ctrl_c_stops_a_single_long_pass(call):
    net = tn.Network([1, 1500, 1500, 1])
    before = net.parameters.copy()
    with ctrl_c():
        call(net, np.zeros(5_000_000, np.float32))  # minutes of work
    assert_array_equal(net.parameters, before)


def test_ctrl_c_stops_the_plain_neuron_within_an_iteration():
    neuron = tn.Neuron(np.zeros(100_000), engine="plain")
    with ctrl_c():
        neuron.gradient_descent(np.ones((50, 100_000), np.float32), np.ones(50))  # minutes each
    assert not neuron.parameters.any()


def test_ctrl_c_stops_every_parallel_fit_and_starts_no_more():
    nets = [tn.Network([2, 4, 1]) for _ in range(3)]
    with ctrl_c():
        jobs.run_all([lambda net=net: net.fit(X, Y, BILLION) for net in nets], 2)
    assert_array_equal(nets[2].parameters, tn.Network([2, 4, 1]).parameters)


def test_an_error_in_one_parallel_call_stops_the_others():
    with pytest.raises(ZeroDivisionError):
        jobs.run_all([lambda: tn.Network([2, 1]).fit(X, Y, BILLION), lambda: 1 / 0], 2)


def test_parallel_results_come_back_in_order():
    assert jobs.run_all([lambda n=n: time.sleep(0.01 / n) or n for n in (1, 2, 9)], 3) == [1, 2, 9]


@pytest.mark.parametrize(
    ("model", "method"),
    [(tn.Neuron([2, -3]), "gradient_descent"), (tn.Network([2, 4, 1]), "fit")],
)
def test_a_model_in_training_refuses_a_second_trainer_and_predicts_as_before(model, method):
    train, before = getattr(model, method), model.forward(X)

    def intrude():
        with pytest.raises(RuntimeError, match="Another thread is training"):
            train(X, Y, 1)
        assert_array_equal(model.forward(X), before)

    with ctrl_c(intrude):
        train(X, Y, BILLION)
    assert train(X, Y, 1).steps > 0


def test_a_neuron_predicts_the_same_from_many_threads():
    neuron = tn.Neuron([2, -3], 1)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(neuron.forward, X[:200])) == neuron.forward(X[:200]).tolist()
        for outputs in pool.map(neuron.forward, [X] * 20):
            assert_array_equal(outputs, neuron.forward(X))


def test_models_fitted_side_by_side_get_the_bits_they_would_alone():
    def fit(seed):
        net = tn.Network([2, 64, 64, 1], seed=seed)
        net.fit(*oracle.problem(net, 600), 3, 256, threads=2)
        return net.parameters

    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(fit, range(3))), list(map(fit, range(3))))


FORK = """
import os, signal, numpy as np, tinynn as tn
X = np.random.default_rng(0).random((1024, 64))
def fit():
    net = tn.Network([64, 128, 64])
    net.fit(X, X, 10, 256, threads=2, warn=False)
    return net.forward(X, threads=2).tobytes()
expected = fit()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(0 if fit() == expected else 1)
assert os.wait()[1] == 0 and fit() == expected
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_a_threaded_fit_gets_the_same_bits():
    folder = Path(tn.__file__).parents[1]
    assert subprocess.run([sys.executable, "-c", FORK], cwd=folder, timeout=120).returncode == 0


@pytest.mark.parametrize(
    ("setting", "expected"),
    [("", 6), ("2", 2), (" 3,1", 3), ("99", 6), ("0", 6), ("-1", 6), ("many", 6)],
)
def test_default_threads_respect_omp_num_threads(monkeypatch, setting, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)), raising=False)
    monkeypatch.setattr(jobs, "_container_cores", lambda: 64)
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert jobs.thread_count(None) == expected
    assert jobs.thread_count(5) == 5


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_default_threads_respect_affinity(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert jobs.default_threads() == 1
    finally:
        os.sched_setaffinity(0, cores)


V1 = "3:cpuset:/\n2:cpu,cpuacct:/a/b\n0::/\n"
PERIOD = "100000\n"


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/a/b\n", {"a/cpu.max": "300000 100000\n", "a/b/cpu.max": "max 100000\n"}, 3),
        ("0::/a/b\n", {"a/cpu.max": "300000 100000\n", "a/b/cpu.max": "200000 100000\n"}, 2),
        ("0::/a\n", {"other/cpu.max": "100000 100000\n"}, 64),
        (V1, {"cpu/a/cpu.cfs_quota_us": "400000\n", "cpu/a/cpu.cfs_period_us": PERIOD}, 4),
        (V1, {"cpu/cpu.cfs_quota_us": "500000\n", "cpu/cpu.cfs_period_us": PERIOD}, 5),
        (V1, {"cpu/a/b/cpu.cfs_quota_us": "-1\n", "cpu/a/b/cpu.cfs_period_us": PERIOD}, 64),
        (None, {}, 64),
    ],
)
def test_the_lowest_cgroup_quota_counts(tmp_path, groups, files, cores):
    for name, text in ({"groups": groups} | files if groups else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert jobs._container_cores(str(tmp_path / "groups"), str(tmp_path)) == cores
