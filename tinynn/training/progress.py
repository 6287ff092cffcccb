"""A progress bar for runs that turn out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

DELAY = 1.0  # seconds; shorter runs show nothing, and never import tqdm


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def bar(total: int, unit: str, enabled: bool | None = None) -> Iterator[Callable[[int], None]]:
    """Gives `show(done)`. With `enabled=None` the bar appears only in a terminal or notebook."""
    start = time.monotonic()
    shown: Any = None

    def show(done: int) -> None:
        nonlocal shown
        if shown is not None:
            shown.update(done - shown.n)
        elif time.monotonic() - start > DELAY and (_is_watched() if enabled is None else enabled):
            from tqdm import tqdm

            scaled = total >= 10_000
            shown = tqdm(
                total=total, initial=done, unit=f" {unit}s", unit_scale=scaled, leave=False
            )

    try:
        yield show
    finally:
        if shown is not None:
            shown.close()
