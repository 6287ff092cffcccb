"""How many threads NumPy's BLAS may use during a fit.

Some libraries have one limit for the process, and others (OpenMP builds, MKL) one for each thread.
A limit set from a short-lived thread reaches only the first kind, so that kind is managed from
such threads. Whatever is then still above the limit is of the second kind.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from threadpoolctl import ThreadpoolController

from .._native import jobs

# Up to here the products are brief, and on a busy machine BLAS's threads spend many times longer
# waiting for each other than working.
_MOST_PARAMETERS_FOR_ONE = 1000

_lock = threading.Lock()
_fits: list[tuple[int, int]] = []  # of each running fit, its thread and its limit
_original: dict[Any, int] = {}  # each library's limit before those fits


@cache
def _libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def limited(threads: int = 1, parameters: int = 0) -> Iterator[None]:
    """Lower the limit for this thread and its workers. Fits that share a limit get the lowest."""
    limit = threads if parameters > _MOST_PARAMETERS_FOR_ONE else 1
    fit = (threading.get_ident(), limit)
    with ExitStack() as undo:
        with _lock:
            _fits.append(fit)
            undo.callback(_leave, fit)
            _update_process_limits()
            for library, before in _limit_this_thread(limit).items():
                undo.callback(_set, library, before)
        token = jobs.thread_setup.set(partial(_limit_this_thread, limit))
        undo.callback(jobs.thread_setup.reset, token)
        yield


def _leave(fit: tuple[int, int]) -> None:
    with _lock:
        _fits.remove(fit)
        _update_process_limits()


def _limit_this_thread(limit: int) -> dict[Any, int]:
    """Gives the limits that it lowered."""
    above = {
        library: library.num_threads for library in _libraries() if library.num_threads > limit
    }
    for library in above:
        _set(library, limit)
    return above


def _update_process_limits() -> None:
    def update() -> None:
        for library in _libraries():
            original = _original.setdefault(library, library.num_threads)
            _set(library, min([original, *(limit for _, limit in _fits)]))
        if not _fits:
            _original.clear()

    thread = threading.Thread(target=update)
    thread.start()
    thread.join()


def _set(library: Any, limit: int) -> None:
    # threadpoolctl ignores all but the first thread to set OpenBLAS's limit, until that is cleared.
    if hasattr(library, "clear_controlling_thread"):
        library.clear_controlling_thread(force=True)
    library.set_num_threads(limit)


def _after_fork_in_child() -> None:
    """The other threads' fits do not exist here."""
    _lock.release()
    for fit in [fit for fit in _fits if fit[0] != threading.get_ident()]:
        _leave(fit)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork_in_child
    )
