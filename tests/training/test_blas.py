import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from threadpoolctl import threadpool_limits

import tinynn as tn
from tinynn._native import jobs
from tinynn.training import blas, levenberg


def threads_now():
    return {library.num_threads for library in blas._libraries()}


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2, "blas"):
        if threads_now() != {2}:
            pytest.skip("this BLAS has no threads to set")
        yield


@pytest.mark.filterwarnings("ignore::tinynn.TrainingWarning")
@pytest.mark.parametrize(
    ("width", "threads", "expected"), [(4, None, 1), (4, 2, 1), (400, 1, 1), (400, 8, 2)]
)
def test_only_a_large_fit_uses_threads_and_no_more_than_asked(
    monkeypatch, width, threads, expected
):
    seen = []
    monkeypatch.setattr(levenberg.Solver, "step", lambda _: bool(seen.append(threads_now())))
    X, y = tn.datasets.moons(20)
    tn.Network([2, width, 1]).fit(X, y, 1, optimizer="lm", threads=threads)
    tn.Regressor((width,), solver="lm", n_jobs=threads).fit(X, y)
    assert set.union(*seen) == {expected}
    assert threads_now() == {2}


class LimitPerThread:
    """Behaves as MKL and OpenMP builds of OpenBLAS do."""

    def __init__(self):
        self.local = threading.local()

    @property
    def num_threads(self):
        return getattr(self.local, "limit", 2)

    def set_num_threads(self, limit):
        self.local.limit = limit


@pytest.fixture(params=["this BLAS", "a limit per thread"])
def either_kind(request, monkeypatch):
    if request.param != "this BLAS":
        libraries = [LimitPerThread()]
        monkeypatch.setattr(blas, "_libraries", lambda: libraries)


@contextmanager
def other_thread():
    """Gives a function that makes a call on one other thread, which stays alive."""
    with ThreadPoolExecutor(1) as pool:
        yield lambda *call: pool.submit(*call).result()


@pytest.mark.parametrize("first_limit", [1, 2])
def test_fits_that_overlap_keep_their_limit_and_then_restore_it(either_kind, first_limit):
    first, second = blas.limited(first_limit, 5000), blas.limited()
    with other_thread() as one, other_thread() as two:
        one(first.__enter__)
        two(second.__enter__)
        assert two(threads_now) == {1}
        one(first.__exit__, None, None, None)
        assert two(threads_now) == {1}
        two(second.__exit__, None, None, None)
        assert one(threads_now) == two(threads_now) == threads_now() == {2}


def test_a_fits_workers_have_its_limit(either_kind):
    with blas.limited():
        assert jobs.run_all([threads_now, threads_now], 2) == [{1}, {1}]
    assert jobs.run_all([threads_now], 1) == [{2}]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_during_another_threads_fit_has_the_callers_limit(either_kind):
    fit = blas.limited()
    with other_thread() as other:
        other(fit.__enter__)
        if not (child := os.fork()):
            try:
                before = threads_now()
                with blas.limited():
                    during = threads_now()
                os._exit((before, during, threads_now()) != ({2}, {1}, {2}))
            finally:
                os._exit(2)
        other(fit.__exit__, None, None, None)
    assert os.waitpid(child, 0)[1] == 0
