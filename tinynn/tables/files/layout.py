"""A file's table: its dialect, its columns' names, and which of its lines are not data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, compress

from ...limits import MAX_COLUMNS, MAX_ROW_BYTES
from ...reporting import counted
from ..names import fold
from ..values.kinds import BLANK, WORD, spellings
from ..values.reading import SEPARATOR_NAMES, SEPARATORS
from .dialects import find_dialect
from .header import find_start
from .logs import has_a_line_for_each_reading, join_readings
from .rows import COMMENT, GAP, Row, as_row, records
from .source import Block, Source

HEAD_CHARACTERS, _HEAD_LINES = 2**17, 16  # the least text in which to look for the table
_FOOTER_CHARACTERS = 2**14
_MESSAGE = r"[^\W\d]{2}\D*|\D*[^\W\d]{2}\W+[^\W\d]{2}.*"  # among the values of a single column
_TOTAL = r"""(?ix) (grand\ |sub)?
    (totals?|totale|totaal|sum|summe|gesamt|average|avg|mean|m(in|ax)(imum)?|std(\ ?dev)?) :?"""


class Layout:
    """`known` and `categories` are the names and the categories that a model knows, folded."""

    def __init__(
        self, source: Source, known: Collection[str] = (), categories: Collection[str] | None = None
    ) -> None:
        # In a single column, words are data when predicting, or if the column is categorical.
        self._all_data = categories is not None or bool(source.options.categorical)
        self.source, self._categories = source, categories or ()
        self.blanks = spellings(frozenset(), source.options.blanks, ())
        self.skipped: list[Row] = []  # the first few lines that are not data
        self.ends_with_gap = False  # the last row has a blank, as unlabelled totals do
        self.skipped_count = self.empty_rows = self._last_skipped = 0
        blocks = source.blocks()
        head, separator = self._read_head(blocks)
        if has_a_line_for_each_reading(head):
            blocks = join_readings(chain([(1, head)], blocks))
            head = next(blocks)[1]
        dialect, self.shape = find_dialect(head, separator, self.blanks, known)
        self.separator, head = dialect.separator, dialect.rewrite(head)
        if self.shape.width > MAX_COLUMNS:
            raise source.error(f"it has more than the limit of {MAX_COLUMNS:,} columns.")
        rows = (row for row in self.rows((1, head)) if any(row.cells))
        told = False if dialect.names else source.options.header
        above, self.header, line = find_start(
            rows, self.shape, source, told, known, self._categories
        )
        self.has_header = bool(self.header or dialect.names)
        self.repeats = [row.cells for row in above if self.header and row.line >= self.header.line]
        for row in above:
            if row is not self.header and not row.is_rule:
                self._skip(row)
        last = self.header or (above[-1] if above and above[-1].line + 1 == line else None)
        if last and ((not self.header and WORD not in last.kinds) or self._has_open_quote(last)):
            raise self._damaged(last, self.shape.filled)
        self._name_columns(self.header.names if self.header else list(dialect.names))
        later = ((number, dialect.rewrite(text)) for number, text in blocks)
        self.blocks = self._without_footer(chain([(line, head.split("\n", line - 1)[-1])], later))

    def rows(self, block: Block) -> Iterator[Row]:
        return (
            as_row(*each, self.separator, self.blanks) for each in records(block, self.separator)
        )

    def _read_head(self, blocks: Iterator[Block]) -> tuple[str, str | None]:
        """The first blocks, until any preamble has ended, and the separator if one is given."""
        head = ""
        for _, text in blocks:
            head += text
            last = text[:-1].rpartition("\n")[2]
            prose = COMMENT.match(last) or not re.search(r"[,;\t|]|^\W*\d", last)
            enough = len(head) >= HEAD_CHARACTERS and head.count("\n") >= _HEAD_LINES
            if len(head) > MAX_ROW_BYTES or (enough and not prose):
                break
        separator = self.source.options.separator
        hint = re.match(r'"?sep=(.)"?\n', head)  # a first line that tells Excel the separator
        if hint and hint[1] in SEPARATORS:
            head, separator = head[hint.end() - 1 :], separator or hint[1]
        if not head.strip(" \t\n,;"):
            raise self.source.error("there is no table in it.")
        return head, separator and SEPARATOR_NAMES.get(separator, separator)

    def _name_columns(self, cells: list[str]) -> None:
        """Sets `names`, with None for row names, and the `unnamed` ones to drop if empty."""
        shape, source, header = self.shape, self.source, self.header
        missing = max(shape.filled - len(cells), 0) if header else 0
        row_names = header and shape.has_row_names and (missing == 1 or not cells[0])
        if header and missing and not row_names:
            raise source.error(
                f"it has {len(cells):,} names over rows of {shape.filled:,} cells. Correct the "
                "names, put a cell that holds the separator in quotes or, to number the columns, "
                f"pass {source.options.spell('skip_lines', header.line)}.",
                header.line,
            )
        cells = [" ".join(unicodedata.normalize("NFC", c).split()) for c in [""] * missing + cells]
        while cells and not cells[-1]:
            cells.pop()
        self.required = len(cells) or shape.filled  # cells in a row
        if len(cells) > shape.width > 1 and len(shape.rows) > 5:  # as loggers omit a last comment
            source.note(
                f"Most rows end before column {cells[shape.width]!r}, so it is blank there."
            )
            self.required = shape.width
        # The last columns may fill up later, but not the thousands that a spreadsheet can add.
        cells += [""] * (min(shape.width, 2 * shape.filled + 64) - len(cells))
        start = 0 if self.has_header else shape.filled
        self.unnamed = {at for at in range(start, len(cells)) if not cells[at]}
        self.names: list[str | None] = []
        repeats: Counter[str] = Counter()
        given, taken = set(map(fold, cells)), set()
        for place, cell in enumerate(cells):
            name = base = cell or str(place + 1)
            while fold(name) in taken or (name != cell and fold(name) in given):
                repeats[base] += 1
                name = f"{base}.{repeats[base] + 1}"
            if name != base and (place or not row_names):
                source.note(f"Another column is called {base!r}: read it as {name!r}.")
            taken.add(fold(name))
            self.names.append(name)
        if row_names:
            source.note("Left out the first column, which has no name and holds row names.")
            self.names[0] = None

    def is_data(self, row: Row) -> bool:
        """False for a row to skip. One that looks like damaged data raises."""
        if self._is_empty(row) or self.is_status(row):
            if row.line > self._last_skipped:  # a block may be read twice
                self._last_skipped = row.line
                self._skip(row)
            return False
        uneven = len(row.cells) < self.required or row.filled > len(self.names)
        if uneven or self._has_open_quote(row):
            raise self._damaged(row, self.required)
        return True

    def _is_empty(self, row: Row) -> bool:
        return not any(row.cells) and (len(self.names) > 1 or '"' not in row.text)

    def is_status(self, row: Row) -> bool:
        """Whether it is a message or a header again, and not data with a typo or a cell too few."""
        shape, fits, typed = self.shape, self.shape.fits(row), sum(self.shape.typed)
        values, words = shape.count(row)
        stamped = int(len(row.cells) > 1 and ":" in row.cells[0])  # as by a serial monitor
        if row.cells[stamped:] in (cells[stamped:] for cells in self.repeats) or (
            COMMENT.match(row.text) and (words or not values or not fits)
        ):
            return True
        if shape.width == 1:
            return bool(words and not self._all_data and re.fullmatch(_MESSAGE, row.cells[0]))
        if fits and not words:
            return False
        if row.is_rule:
            return True
        if row.filled == 1 and not shape.typed[0]:
            return not self._has_open_quote(row) and (shape.filled > 2 or " " in row.cells[0])
        odd = (
            c
            for c, kind in compress(zip(row.cells, row.kinds, strict=True), shape.typed)
            if kind == WORD
        )
        message = next((cell for cell in odd if re.match(r"(?!\d)(.*\W)?[^\W\d]{2}", cell)), "")
        if not fits:
            return bool(message) and row.kinds.count("v") < min(typed, max(typed - 1, 2))
        if not message or any(compress(row.cells, shape.has_words)):
            return False
        if values:  # a time, and a message in place of the readings
            return values == 1 and ":" in row.cells[0] and (shape.filled > 2 or " " in message)
        if self.separator == " ":
            return {*row.cells}.isdisjoint(self.header.cells if self.header else ())
        # A word in each cell, and each another, would name another table's columns.
        names = len({*row.cells} - {""}) == shape.filled and " " not in row.cells[0]
        return not names and bool(row.cells[0] or words > 1)

    def _has_open_quote(self, row: Row) -> bool:
        odd = row.text.count('"') % 2
        return bool(odd and re.search(rf'(^|{re.escape(self.separator)}) *"[^"]*$', row.text))

    def _damaged(self, row: Row, width: int) -> ValueError:
        if self._has_open_quote(row):
            return self.source.error('a quote (") opens a cell and nothing closes it.', row.line)
        cells, spell = len(row.cells), self.source.options.spell
        advice = "Put a cell that holds the separator in quotes"
        if cells < width:
            fixes = {" ": "Write NA for a blank", GAP: "Write it like the rows above"}
            advice = fixes.get(self.separator, "Add those missing")
        return self.source.error(
            f"this row has {counted(cells, 'cell')}, but the table has {counted(width, 'column')}. "
            f"{advice}, or pass {spell('skip_lines', row.line)} (or "
            f"{spell('separator', ';')} or the like, if the separator was misjudged).",
            row.line,
        )

    def _without_footer(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """The blocks, without the totals and the legend at the end of the last."""
        held = [next(blocks)]  # the last block may be short, so the one before it waits too
        for block in blocks:
            held.append(block)
            if len(held) > 2:
                yield held.pop(0)
        line, text = held[0][0], "".join(text for _, text in held)
        at = text.rfind("\n", 0, max(len(text) - _FOOTER_CHARACTERS, 0)) + 1
        at *= not text.count('"', at) % 2  # or it may be inside a quoted cell
        start = cut = end = len(text)
        for _, record in reversed(list(records((0, text[at:]), self.separator))):
            row, start = as_row(0, record, self.separator, self.blanks), start - len(record) - 1
            if self._is_empty(row) or self._is_total(row, text[:start]) or self.is_status(row):
                cut = start  # every later line is part of the footer too
            elif row.kinds[0] != WORD or self.shape.is_regular(row):
                self.ends_with_gap = BLANK in row.kinds[: row.filled]
                break
        for row in self.rows((line + text.count("\n", 0, cut), text[cut:])) if cut < end else ():
            self._skip(row)
        yield line, text[:cut]

    def _is_total(self, row: Row, before: str) -> bool:
        label = next(filter(None, row.cells), "")
        numbers = "v" in row.kinds and (row.kinds.count(WORD) == 1 or self.shape.count(row)[1])
        name = label in ("Max", "Min") and not self.shape.typed[0]
        if not (numbers and re.fullmatch(_TOTAL, label)) or name or fold(label) in self._categories:
            return False
        again = re.search(rf"(?i)\b{re.escape(label.rstrip(':'))}\b", before)
        return not again and before.count("\n") > 1

    def _skip(self, row: Row) -> None:
        if not any(row.cells):
            self.empty_rows += 1
        else:
            self.skipped_count += 1
            self.skipped = sorted([*self.skipped, row])[:6]

    def note_skipped(self) -> None:
        if count := self.skipped_count:
            lines = ", ".join(str(row.line) for row in self.skipped) + ", ..." * (count > 6)
            what = "1 line that is" if count == 1 else f"{count:,} lines that are"
            self.source.note(
                f"Skipped {what} not data ({lines}), such as {self.skipped[0].excerpt}."
            )
