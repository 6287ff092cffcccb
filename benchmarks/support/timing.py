"""What the benchmarks share: a clock that resists noise, core pinning and Markdown tables."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence


def use_cores(count: int) -> None:
    """Hold this process, and every library's thread pool, to `count` cores.

    Call it before importing NumPy or a peer: they size their pools on import.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = str(count)
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # these force slower BLAS kernels
        os.environ.pop(name, None)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-count:])


def best_times(
    calls: Mapping[str, Callable[[], object]], rounds: int = 5, seconds: float = 0.02
) -> dict[str, float]:
    """Seconds per call, warm: the best of `rounds` turns, each at least `seconds` long.

    The contenders take turns, so a noisy spell falls on all of them.
    """
    best = dict.fromkeys(calls, float("inf"))
    repeats = dict.fromkeys(calls, 1)
    for call in calls.values():
        call()
    for _ in range(rounds):
        for name, call in calls.items():
            while (elapsed := _elapsed(call, repeats[name])) < seconds:
                repeats[name] *= 2
            best[name] = min(best[name], elapsed / repeats[name])
    return best


def _elapsed(call: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return time.perf_counter() - start


def duration(seconds: float) -> str:
    """Three significant digits in a fitting unit."""
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
