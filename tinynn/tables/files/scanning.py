"""Runs the scanner over a file's blocks, on several threads if the file is large.

A thread takes a piece of the file through all the stages, so that it stays in one core's cache: it
finds the cells, then reads each share of the columns. No piece overtakes another. So there is
nothing to merge, and the result cannot depend on the number of threads.
"""

import threading
from collections.abc import Collection, Iterator, Set

from ..._native import csv
from ..._native.jobs import default_threads, run_all
from .aligned import ALIGNED
from .layout import Layout, lone_quote
from .source import Source

_THREADED_BYTES = 2**21
_MOST_THREADS = 4  # more would wait for the one that finds the cells
_CACHED_CELLS, _SHARED_CELLS = 2**14, 2**17  # a piece stays in the cache, or repays a handover
_ROUND = 256  # pieces: enough to repay starting the threads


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
        file_size, layout = self._source.size, self._layout
        threads = min(default_threads(), _MOST_THREADS) if file_size > _THREADED_BYTES else 1
        rows = int(1.1 * min(file_size, size or file_size) / layout.row_bytes)
        splitter = csv.Splitter(
            layout.separator, len(layout.names), layout.required, layout.line, rows
        )
        count = min(threads, len(self._kept))
        shares = [csv.Columns(self._kept[i::count], self._wordy) for i in range(count)]
        block = next(layout.blocks, None)

        def pieces() -> Iterator[csv.Piece]:
            nonlocal block
            fed = 0
            while block is not None and not (size and fed >= size):
                yield from splitter.split(block, _SHARED_CELLS if threads > 1 else _CACHED_CELLS)
                fed += len(block)
                block = next(layout.blocks, None)
            if block is None:
                splitter.check_finished()

        while block is not None:
            try:
                _read_pieces(pieces(), shares, threads)
            except csv.RowError as error:
                raise self._explain(error) from None
            scanned = csv.Scanned(splitter.take())
            for share in shares:
                share.move_to(scanned)
            self.empty_rows = splitter.empty_rows
            yield scanned, block is None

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


def _read_pieces(pieces: Iterator[csv.Piece], shares: list[csv.Columns], threads: int) -> None:
    finding, *reading = (threading.Lock() for _ in range(1 + len(shares)))

    def read_next() -> bool:
        held = finding
        held.acquire()
        try:
            if (piece := next(pieces, None)) is None:
                return False
            for lock, share in zip(reading, shares, strict=True):
                lock.acquire()  # before letting the last stage go, which keeps the order
                held, last = lock, held
                last.release()
                share.append(piece)
            return True
        finally:
            held.release()

    # A call for each piece, since Ctrl-C or an error stops run_all between calls.
    more = True
    while more:
        more = read_next() if threads == 1 else all(run_all([read_next] * _ROUND, threads))
