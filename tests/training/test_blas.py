import pytest
from threadpoolctl import threadpool_limits

import tinynn as tn
from tinynn.training import blas, levenberg


def threads_now():
    return {pool["num_threads"] for pool in blas._libraries().info()}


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


def test_fits_that_overlap_restore_the_limit_when_the_last_ends():
    first, second = blas.limited(1, 10), blas.limited(1, 10)
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert threads_now() == {1}
    second.__exit__(None, None, None)
    assert threads_now() == {2}
