"""Finds the table in a text file, and passes on its lines without the footer and the subtotals."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ...limits import MAX_ROW_BYTES
from ..values.reading import SEPARATOR_NAMES, SEPARATORS
from .dialects import CHARACTERS, find_dialect
from .file_table import Scanned, Vocabulary
from .layout import Layout
from .logs import has_a_line_for_each_reading, join_readings
from .rows import COMMENT, Row, as_row, has_empty_line, records
from .scanning import Scanner
from .source import Block, Source, with_lines_emptied
from .totals import Subtotals

HEAD_CHARACTERS = 2**17  # the least text in which to look for the table
_HEAD_LINES = 16  # and the fewest lines
_FOOTER_CHARACTERS = 2**14
_SUMMED_CHARACTERS = 2**18  # above a subtotal, that are kept to check it
_EMPTY = " \n" + CHARACTERS


def read_head(blocks: Iterator[Block]) -> str:
    """Return the text of the first blocks, up to one in which any preamble has ended."""
    head = ""
    lines = 0
    in_preamble = True
    for _, text in blocks:
        head += text
        lines += text.count("\n")
        if last := text.rstrip(_EMPTY).rpartition("\n")[2]:
            looks_like_data = re.search(r"[,;\t|]|^\W*\d", last)
            in_preamble = not looks_like_data or bool(COMMENT.match(last)) or last[0] == "@"
        is_enough = len(head) >= HEAD_CHARACTERS and lines >= _HEAD_LINES
        if len(head) > MAX_ROW_BYTES or (is_enough and not in_preamble):
            break
    return head


class TextTable(Layout):
    """Reads CSV and other text, given the `head` of the file and the `rest` of its blocks."""

    def __init__(
        self, source: Source, known: Vocabulary | None, head: str, rest: Iterator[Block]
    ) -> None:
        super().__init__(source, known)
        separator = source.options.separator
        hint = re.match(r'"?sep=(.)"?\n', head)  # a first line that tells Excel the separator
        if hint and hint[1] in SEPARATORS:
            head = head[hint.end() - 1 :]
            separator = separator or hint[1]
        if separator:
            separator = SEPARATOR_NAMES.get(separator, separator)
        if not head.strip(_EMPTY):
            raise source.error("there is no table in it.")
        if has_a_line_for_each_reading(head):
            rest = join_readings(chain([(1, head)], rest))
            _, head = next(rest)

        self._dialect, shape = find_dialect(head, separator, self.blanks, self._known.names)
        self.separator = self._dialect.separator
        self.usual_mark = "," if self.separator == ";" else "."
        head = self._dialect.rewritten(head)
        rows = (row for row in self._rows((1, head)) if any(row.cells))
        line = self._find_table(rows, shape, self._dialect.names)
        self._first_block = line, head.split("\n", maxsplit=line - 1)[-1]
        self._rest = rest
        self._scanner: Scanner | None = None
        self._counts_empty_rows = known is not None

    def _rows(self, block: Block) -> Iterator[Row]:
        for line, record in records(block, self.separator):
            yield as_row(line, record, self.separator, self.blanks)

    def blocks(self) -> Iterator[Block]:
        """Yield the lines below the header, with the footer cut off and subtotals left empty."""
        return self._without_subtotals(self._without_footer(self._filled_blocks()))

    def read(self, blocks: list[Block]) -> Scanned:
        """Return the selected columns: plain numbers as floats, and all else as text."""
        if self._scanner is None:
            self._scanner = Scanner(self, blocks, self._places, self._conventions)
        return self._scanner.read(blocks, self._wanted, raw=self._copied)

    def _filled_blocks(self) -> Iterator[Block]:
        """Yield the first block, and each later one that is not all empty lines."""
        self._count_empty_rows(self._first_block[1])
        yield self._first_block
        for line, text in self._rest:
            if not text.strip(" \t\n" + self.separator):
                self._empty_rows += text.count("\n")
                continue
            text = self._dialect.rewritten(text)
            self._count_empty_rows(text)
            yield line, text

    def _count_empty_rows(self, text: str) -> None:
        if self._counts_empty_rows and has_empty_line(text, self.separator):
            filled = sum(record.count("\n") + 1 for _, record in records((1, text), self.separator))
            self._empty_rows += text.count("\n") - filled

    def _without_footer(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """Yield the blocks, without the totals and the legend at the end of the last."""
        held: list[Block] = []  # the last block may be short, so the one before it waits too
        for block in blocks:
            held.append(block)
            if len(held) > 2:
                yield held.pop(0)
        if len(held) == 2 and held[0][0] + held[0][1].count("\n") != held[1][0]:
            yield held.pop(0)  # blocks of empty lines stood between the two
        yield self._cut_footer(held[0][0], "".join(text for _, text in held))

    def _cut_footer(self, first_line: int, text: str) -> Block:
        length = len(text.rstrip(_EMPTY))
        tail_start = text.rfind("\n", 0, max(length - _FOOTER_CHARACTERS, 0)) + 1
        if text.count('"', tail_start) % 2:  # it would start inside a quoted cell
            tail_start = 0
        tail_line = first_line + text.count("\n", 0, tail_start)
        tail = text[tail_start:]

        def text_from(line: int) -> str:
            return tail.split("\n", maxsplit=line - tail_line)[-1]

        def text_above(row: Row) -> str:
            return text[: len(text) - len(text_from(row.line))]

        last_records = list(records((tail_line, tail), self.separator))
        upwards = (as_row(*each, self.separator, self.blanks) for each in reversed(last_records))
        line = self._footer_line(upwards, text_above) or tail_line
        footer = text_from(line)
        for row in self._rows((line, footer)):
            self.skip(row)
        return first_line, text[: len(text) - len(footer)]

    def _without_subtotals(self, blocks: Iterable[Block]) -> Iterator[Block]:
        subtotals = Subtotals(self.shape, self._known.categories, memory=_SUMMED_CHARACTERS)
        for block in blocks:
            first_line, text = block
            if not subtotals.may_be_in(text):
                subtotals.add_data(text)
                yield block
                continue
            lines: set[int] = set()
            for line, record in records(block, self.separator):
                if not subtotals.may_be_in(record):
                    subtotals.add_data(record + "\n")
                    continue
                row = as_row(line, record, self.separator, self.blanks)
                if subtotals.is_subtotal(row):
                    self._skip_subtotal(row)
                    lines.update(range(row.line, row.next_line))
            yield first_line, with_lines_emptied(block, frozenset(lines)) if lines else text
        self._note_doubtful_total(subtotals.doubtful)
