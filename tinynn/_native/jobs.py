"""Runs calls into C so that Ctrl-C can stop them.

Python handles a signal only between calls. So a long call runs on a thread of its own, while the
caller waits, shows progress and, when interrupted, raises a flag that the C loops watch.
"""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

from ..checks import whole_number
from .library import ffi, lib

_Returned = TypeVar("_Returned")

OK, NOT_FINITE, EPS_TOO_SMALL = lib.TNN_OK, lib.TNN_NOT_FINITE, lib.TNN_EPS_TOO_SMALL
STOPPED_EARLY = lib.TNN_STOPPED_EARLY
MAX_THREADS: int = lib.TNN_MAX_THREADS
_BRIEF_WORK_PER_LANE = 2.5e7  # multiply-adds: a few milliseconds, at worst a few tens
_WAIT = 0.04  # seconds; on Windows a wait cannot be interrupted
SMALL_WORK = 4e6  # multiply-adds: too few for threads, or to need interrupting


class _Worker(threading.local):
    control = ffi.NULL  # on a thread of `run_all`, the flag that stops it


_worker = _Worker()


# What each thread that the present one starts must do first.
thread_setup: ContextVar[Callable[[], object]] = ContextVar("thread_setup", default=lambda: None)


@cache
def _container_cores(proc: str = "/proc/self/cgroup", mount: str = "/sys/fs/cgroup") -> int:
    """The lowest CPU quota of our cgroup and those above it. More threads would only wait."""
    cores = MAX_THREADS
    for line in _read(proc).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # version 2
            files = [f"{mount}{{}}/cpu.max"]
        elif "cpu" in controllers.split(","):
            files = [f"{mount}/cpu{{}}/cpu.cfs_{part}_us" for part in ("quota", "period")]
        else:
            continue
        names = group.split("/")  # a container may have only its own part mounted, as the root
        for depth in range(len(names)):
            folder = "/".join(names[: depth + 1])
            with suppress(ValueError):  # no such folder, or a quota of "max"
                quota, period = map(int, " ".join(_read(f.format(folder)) for f in files).split())
                cores = min(cores, max(1, quota // period)) if quota > 0 else cores
    return cores


def _read(path: str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read())
    return ""


def default_threads() -> int:
    """The cores this process may use, within OMP_NUM_THREADS, which joblib sets in its workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    asked = int(limit) if limit.isdecimal() else 0
    return min(cores or 1, asked or MAX_THREADS, _container_cores(), MAX_THREADS)


def thread_count(threads: Any) -> int:
    if threads is None:
        return default_threads()
    return min(whole_number("threads", threads, 1), MAX_THREADS)


def run_all(
    calls: Sequence[Callable[[], _Returned]],
    threads: int,
    on_wait: Callable[[], None] | None = None,
) -> list[_Returned]:
    """The calls' results, in order. Ctrl-C, or an error in one call, stops the others."""
    controls = [ffi.new("tnn_control *") for _ in range(min(threads, len(calls)))]
    return _run_watched(calls, controls, on_wait)


def map_all(
    function: Callable[..., _Returned],
    *arguments: Sequence[Any],
    threads: int,
    on_wait: Callable[[], None] | None = None,
) -> list[_Returned]:
    """Like `map`, but on several threads, which Ctrl-C can stop."""
    calls = [partial(function, *each) for each in zip(*arguments, strict=True)]
    return run_all(calls, threads, on_wait)


def _run_watched(
    calls: Sequence[Callable[[], _Returned]],
    controls: list[Any],
    on_wait: Callable[[], None] | None,
) -> list[_Returned]:
    results: dict[int, _Returned] = {}
    errors: list[BaseException] = []
    waiting = list(enumerate(calls))[::-1]
    lock, setup = threading.Lock(), thread_setup.get()

    def stop() -> None:
        with lock:
            waiting.clear()
        for control in controls:
            lib.tnn_stop(control)

    def serve(control: Any, finished: threading.Event) -> None:
        _worker.control = control
        try:
            thread_setup.set(setup)
            setup()
            while True:
                with lock:
                    if not waiting:
                        return
                    number, call = waiting.pop()
                results[number] = call()
        except BaseException as error:
            errors.append(error)
            stop()
        finally:
            finished.set()

    # Events, because an interrupted Thread.join can take a running thread for a finished one.
    started: list[tuple[threading.Thread, threading.Event]] = []
    try:
        for control in controls:
            finished = threading.Event()
            thread = threading.Thread(target=serve, args=(control, finished), daemon=True)
            started.append((thread, finished))  # first, in case Ctrl-C lands inside start()
            try:
                thread.start()
            except RuntimeError as error:
                started.pop()
                if started:
                    break  # the other threads take its calls
                raise MemoryError("There is not enough memory to start a thread.") from error
        for _, finished in started:
            while not finished.wait(_WAIT):
                if on_wait:
                    on_wait()
    finally:
        stop()
        for thread, _ in started:
            if thread.is_alive():  # one that has yet to begin will find nothing waiting
                thread.join()
    if errors:
        raise errors[0]
    return [results[number] for number in range(len(calls))]


def run(call: Callable[[Any], int], work: float, show: Callable[[int], None] | None = None) -> int:
    """The status of `call(control)`, which takes about `work` multiply-adds.

    `call` must hold on to every buffer that C reads: after a second Ctrl-C it outlives its caller.
    """
    control = _worker.control
    if control or work < _BRIEF_WORK_PER_LANE * lib.tnn_lanes():
        status = call(control)
    else:
        control = ffi.new("tnn_control *")
        on_wait = (lambda: show(lib.tnn_done(control))) if show else None
        [status] = _run_watched([lambda: call(control)], [control], on_wait)
    if status == lib.TNN_INTERRUPTED:
        raise KeyboardInterrupt
    return status and raise_if_no_memory(status)


def raise_if_no_memory(status: int) -> int:
    if status == lib.TNN_NO_MEMORY:
        raise MemoryError("There is not enough memory for tinynn's working space.")
    return status
