"""Counts the work of one stage, for its progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..training.progress import bar


class Progress:
    """Any thread may count, but only the one that called `fit` draws."""

    def __init__(self, show: Callable[[int], None], total: int) -> None:
        self._show = show
        self._total = total
        self._done = 0

    def advance(self) -> None:
        self._done = min(self._done + 1, self._total)

    def draw(self) -> None:
        self._show(self._done)

    def advance_and_draw(self, _iteration: int = 0) -> None:
        self.advance()
        self.draw()


@contextmanager
def counting(total: int, unit: str, enabled: bool | None) -> Iterator[Progress]:
    """Show a bar for at most `total` pieces of work, if they turn out to take long."""
    with bar(total, unit, enabled) as show:
        yield Progress(show, total)
