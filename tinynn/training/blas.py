"""How many threads NumPy's BLAS may use during a fit."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# Up to here the products are brief, and on a busy machine BLAS's threads spend many times longer
# waiting for each other than working.
_MOST_PARAMETERS_FOR_ONE = 1000

_lock = threading.Lock()
_limit = ExitStack()
_fits = 0


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def limited(threads: int = 1, parameters: int = 0) -> Iterator[None]:
    """The limit is the whole process's, so of fits that overlap, the first sets it for all."""
    global _fits
    with _lock:
        if not _fits:
            allowed = min((pool["num_threads"] for pool in _libraries().info()), default=1)
            wanted = threads if parameters > _MOST_PARAMETERS_FOR_ONE else 1
            _limit.enter_context(_libraries().limit(limits=min(wanted, allowed)))
        _fits += 1
    try:
        yield
    finally:
        with _lock:
            _fits -= 1
            if not _fits:
                _limit.close()
