"""Runs the scanner over a file's blocks, on several threads if the file is large.

The caller's thread finds the cells, and each of the others reads its share of the columns. So
there is nothing to merge, and the result cannot depend on the number of threads.
"""

from collections import deque
from collections.abc import Collection, Iterator, Set
from contextlib import ExitStack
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

_THREADED_BYTES = 2**21
_MOST_THREADS = 4  # more would wait for the one that finds the cells
_PIECES_AHEAD = 4
_CACHED_CELLS, _SHARED_CELLS = 2**14, 2**17  # a piece stays in the cache, or repays a handover


class Scan:
    """One pass over the `kept` columns. Those in `wordy` are kept as text, numbers and all."""

    def __init__(
        self, source: Source, layout: Layout, kept: Collection[int], wordy: Set[int]
    ) -> None:
        self._source, self._layout = source, layout
        self._kept, self._wordy = sorted(kept), wordy
        self.empty_rows = 0

    def whole(self) -> csv.Scanned:
        ((scanned, _),) = self.chunks(None)
        return scanned

    def chunks(self, size: int | None) -> Iterator[tuple[csv.Scanned, bool]]:
        """The rows of about `size` bytes at a time, and whether they are the last."""
        file_size = self._source.size
        cores = default_threads() if file_size > _THREADED_BYTES else 1
        threads = max(min(cores, _MOST_THREADS, len(self._kept)), 1)
        piece_cells = _SHARED_CELLS if cores > 1 else _CACHED_CELLS
        layout = self._layout
        rows = int(1.1 * min(file_size, size or file_size) / layout.row_bytes)
        splitter = csv.Splitter(
            layout.separator, len(layout.names), layout.required, layout.line, rows
        )
        columns = [csv.Columns(self._kept[i::threads], self._wordy) for i in range(threads)]
        try:
            with _Feeder(columns, threaded=cores > 1) as feeder:
                fed = 0
                for block in layout.blocks:
                    if size and fed >= size:
                        fed = 0
                        yield feeder.take(splitter.take()), False
                    for piece in splitter.split(block, piece_cells):
                        feeder.feed(piece)
                    fed += len(block)
                taken = feeder.take(splitter.take())
            splitter.check_finished()
        except csv.RowError as error:
            raise self._explain(error) from None
        self.empty_rows = splitter.empty_rows
        yield taken, True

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
    """Gives each piece to every share of the columns, while the caller finds the next ones."""

    def __init__(self, shares: list[csv.Columns], threaded: bool) -> None:
        super().__init__()
        self._shares = shares
        self._running: deque[Future[None]] = deque()
        self._threads = []
        if threaded:
            from concurrent.futures import ThreadPoolExecutor

            self._threads = [self.enter_context(ThreadPoolExecutor(1)) for _ in shares]

    def feed(self, piece: csv.Piece) -> None:
        if not self._threads:
            return self._shares[0].append(piece)
        self._wait(_PIECES_AHEAD * len(self._threads))
        for thread, share in zip(self._threads, self._shares, strict=True):
            self._running.append(thread.submit(share.append, piece))

    def take(self, lines: NDArray[np.int64]) -> csv.Scanned:
        self._wait(0)
        scanned = csv.Scanned(lines)
        for share in self._shares:
            share.move_to(scanned)
        return scanned

    def _wait(self, most: int) -> None:
        while len(self._running) > most:
            self._running.popleft().result()
