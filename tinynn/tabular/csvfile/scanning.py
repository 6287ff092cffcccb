"""Runs the scanner over a file's blocks, on several threads if the file is large.

Every thread finds all the cells, which is quick, and reads its own share of the columns. So there
is nothing to merge, and the result cannot depend on the number of threads.
"""

import io
import os
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..._native import csv
from ..._native.jobs import default_threads
from .aligned import ALIGNED
from .layout import Layout, lone_quote
from .source import Source

if TYPE_CHECKING:
    from concurrent.futures import Future

_THREADED_BYTES = 2**22
_MOST_THREADS = 4  # more would wait for the one that decodes
_BLOCKS_AHEAD = 4

Scanned = dict[int, csv.Cells]


class Scan:
    """One pass over the `kept` columns. Those in `wordy` are kept as text, numbers and all."""

    def __init__(
        self, source: Source, layout: Layout, kept: Collection[int], wordy: Collection[int]
    ) -> None:
        self._source, self._layout = source, layout
        self._modes = {place: csv.KEEP_NUMBERS for place in sorted(kept) if place not in wordy}
        self._modes |= {place: csv.KEEP_TEXT for place in sorted(kept) if place in wordy}
        self.empty_rows = 0

    def whole(self) -> tuple[Scanned, NDArray[np.int64]]:
        """The columns by place, and the line of each row."""
        ((scanned, lines, _),) = self.chunks(None)
        return scanned, lines

    def chunks(self, size: int | None) -> Iterator[tuple[Scanned, NDArray[np.int64], bool]]:
        """The same for about `size` bytes at a time, and whether they are the last."""
        file_size = _size_of(self._source)
        threads = default_threads() if file_size > _THREADED_BYTES else 1
        threads = max(min(threads, _MOST_THREADS, len(self._modes)), 1)
        rows = int(1.1 * min(file_size, size or file_size) / self._layout.row_bytes)
        scanners = [self._scanner(list(self._modes)[i::threads], rows) for i in range(threads)]
        try:
            with _Feeder(scanners) as feeder:
                fed = 0
                for block in self._layout.blocks:
                    if size and fed >= size:
                        fed = 0
                        yield *feeder.take(), False
                    feeder.feed(block)
                    fed += len(block)
                taken = feeder.take()
            scanners[0].check_finished()
        except csv.RowError as error:
            raise self._explain(error) from None
        self.empty_rows = scanners[0].empty_rows
        yield *taken, True

    def _scanner(self, places: list[int], rows: int) -> csv.Scanner:
        layout = self._layout
        modes = [csv.SKIP] * len(layout.names)
        for place in places:
            modes[place] = self._modes[place]
        return csv.Scanner(layout.separator, modes, layout.required, layout.line, rows)

    def _explain(self, error: csv.RowError) -> ValueError:
        source, layout, cells = self._source, self._layout, error.cells
        if cells is None:
            return lone_quote(source, error.line)
        width, advice = len(layout.names), "Put a cell that holds the separator in quotes"
        if layout.separator == ALIGNED:
            advice = "Line its cells up with those above"
        elif cells < width:
            advice = "Write NA for a blank" if layout.separator == " " else "Add those missing"
        spell = source.options.spell
        return source.error(
            f"this row has {cells:,} {'cell' if cells == 1 else 'cells'}, but the table has "
            f"{width:,} {'column' if width == 1 else 'columns'}. {advice}, or pass "
            f"{spell('skip_lines', error.line)} (or {spell('separator', ';')} or the like, if "
            "the separator was misjudged).",
            error.line,
        )


class _Feeder(ExitStack):
    """Gives each block to every scanner, while the caller reads the next ones."""

    def __init__(self, scanners: list[csv.Scanner]) -> None:
        super().__init__()
        self._scanners = scanners
        self._running: deque[Future[None]] = deque()
        self._threads = []
        if len(scanners) > 1:
            from concurrent.futures import ThreadPoolExecutor

            self._threads = [self.enter_context(ThreadPoolExecutor(1)) for _ in scanners]

    def feed(self, block: bytes) -> None:
        if not self._threads:
            return self._scanners[0].feed(block)
        self._wait(_BLOCKS_AHEAD * len(self._threads))
        for thread, scanner in zip(self._threads, self._scanners, strict=True):
            self._running.append(thread.submit(scanner.feed, block))

    def take(self) -> tuple[Scanned, NDArray[np.int64]]:
        self._wait(0)
        scanned: Scanned = {}
        for scanner in self._scanners:
            share, lines = scanner.take()
            scanned |= share
        return dict(sorted(scanned.items())), lines

    def _wait(self, most: int) -> None:
        while len(self._running) > most:
            self._running.popleft().result()


def _size_of(source: Source) -> int:
    """The file's bytes, or a guess: the columns grow if it is too low."""
    if isinstance(source.file, io.BytesIO):
        return source.file.getbuffer().nbytes
    with suppress(OSError, AttributeError):
        return os.fstat(source.file.fileno()).st_size or 2**16
    return 2**16
