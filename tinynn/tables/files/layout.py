"""A file's table: its dialect, its columns' names, and which of its lines are not data."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import chain, compress

from ...limits import MAX_COLUMNS, MAX_ROW_BYTES
from ..names import fold
from ..values.kinds import BLANK, WORD, spellings
from .dialects import Dialect, find_dialect, sample_of
from .header import Start, find_start, names_in
from .rows import COMMENT, GAP, Row, as_row, numbered, records
from .source import SEPARATOR_NAMES, SEPARATORS, Block, Source

HEAD_CHARACTERS, _HEAD_LINES = 2**17, 16  # the least from which a layout is judged
_FOOTER_CHARACTERS = 2**14
_TOTAL = r"""(?ix) (grand\ |sub)?
    (totals?|totale|totaal|sum|summe|gesamt|average|avg|mean|m(in|ax)(imum)?|std(\ ?dev)?) :?"""


class Layout:
    """`known` and `categories` are the names and the categories that a model knows, folded."""

    def __init__(
        self, source: Source, known: Collection[str] = (), categories: Collection[str] = ()
    ) -> None:
        self.source, self._categories = source, categories
        self.blanks = spellings(frozenset(), source.options.blanks, ())
        self.skipped: dict[int, str] = {}  # by line, the first few that are not data
        self.header: Row | None = None
        self.skipped_count = self.empty_rows = self._judged = 0
        blocks = source.blocks()
        head, separator = self._read_head(blocks)
        sample = sample_of(head)
        if len(known) == 1 and not separator and {*known} & {fold(s.strip('"')) for s in sample}:
            separator = GAP
        self.dialect, self.shape = find_dialect(head, sample, separator, self.blanks)
        self.separator = self.dialect.separator
        if self.shape.width > MAX_COLUMNS:
            raise source.error(f"it has more than the limit of {MAX_COLUMNS:,} columns.")
        head = self.dialect.rewrite(head)
        rows = (self.row(*each) for each in numbered(1, records(head, self.separator)))
        filled = (row for row in rows if any(row.cells))
        if not (first := next(filled, None)):
            raise source.error("there is no table in it.")
        start = self._start(chain([first], filled), known)
        self.header, self.has_header = start.header, bool(start.header or self.dialect.names)
        self.repeats = [row.cells for row in (start.header, *start.units) if row]
        for row in (*start.above, *start.units):
            self._skip(row)
        self._name_columns(start, head)
        body = head.split("\n", start.line - 1)[-1]
        later = ((line, self.dialect.rewrite(text)) for line, text in blocks)
        self.blocks = self._without_footer(chain([(start.line, body)], later))

    def row(self, line: int, record: str) -> Row:
        return as_row(line, record, self.separator, self.blanks)

    def _read_head(self, blocks: Iterator[Block]) -> tuple[str, str | None]:
        """The first blocks, to past any preamble, and the separator if it has been told."""
        head = ""
        for _, text in blocks:
            head += text
            last = text[:-1].rpartition("\n")[2]
            prose = COMMENT.match(last) or not re.search(r"[,;\t|]|^\W*\d", last)
            enough = (
                len(head) >= HEAD_CHARACTERS and len(head.split("\n", _HEAD_LINES)) > _HEAD_LINES
            )
            if len(head) > MAX_ROW_BYTES or (enough and not prose):
                break
        separator = self.source.options.separator
        hint = re.match(r'"?sep=(.)"?\n', head)  # a first line that tells Excel the separator
        if hint and hint[1] in SEPARATORS:
            head, separator = head[hint.end() - 1 :], separator or hint[1]
        if not head.strip(" \t\n,;"):
            raise self.source.error("there is no table in it.")
        return head, separator and SEPARATOR_NAMES.get(separator, separator)

    def _start(self, rows: Iterator[Row], known: Collection[str]) -> Start:
        shape, source = self.shape, self.source
        if self.dialect.names:
            above = []
            for row in rows:
                if shape.fits(row) and not COMMENT.match(row.text) and not self.is_status(row):
                    break
                above.append(row)
            return Start(above, None, [], row.line)
        start = find_start(rows, shape, self.separator, source, known, self._categories)
        if start.header:
            self.refuse_open_quote(start.header)
        elif start.above and start.above[-1].line + 1 == start.line:
            # What stands right above a table with no header may be one that does not fit it.
            row = start.above[-1]
            self.refuse_open_quote(row)
            names = row.filled > 1 and set(row.kinds[: row.filled]) == {WORD}
            prose = self.separator in (" ", GAP) or re.search("^#|[,;|] ", row.text)
            if names and not prose and source.options.header is None:
                raise source.error(
                    f"it has {row.filled:,} names over rows of {shape.filled:,} cells. Correct the "
                    "names, put a cell that holds the separator in quotes or, to number the "
                    f"columns, pass {source.options.spell('skip_lines', row.line)}.",
                    row.line,
                )
            if WORD not in row.kinds:
                raise self._uneven(row, shape.filled)
        return start

    def _name_columns(self, start: Start, head: str) -> None:
        """Sets `names`, with None for row names, and the `unnamed` ones to drop if empty."""
        shape, source = self.shape, self.source
        cells = list(self.dialect.names)
        if start.header:
            cells = names_in(start.header)
            cells = cells[: start.header.filled - len(start.header.cells) + len(cells)]
            if start.header.kinds[0] == "v" and ":" in cells[0]:  # a serial monitor stamps it too
                cells[0] = "time"
        labels = [(row.cells[0], row.kinds[0]) for row in shape.rows]
        distinct = len(set(labels)) == len(labels) and all(
            k == WORD or c.isdigit() for c, k in labels
        )
        short = bool(start.header) and len(start.header.cells) == len(cells) == shape.filled - 1  # type: ignore[union-attr]
        row_names = bool(start.header) and distinct and (short or not cells[0])
        if start.header and len(names_in(start.header)) < shape.filled and not row_names:
            raise source.error(
                f"it has {len(cells):,} names over rows of {shape.filled:,} cells. Correct the "
                "names, put a cell that holds the separator in quotes or, to number the "
                f"columns, pass {source.options.spell('skip_lines', start.header.line)}.",
                start.header.line,
            )
        cells = [""] * (row_names and short) + cells
        self.required = max(len(cells), shape.filled if not cells else 0, 1)
        # The last columns may fill up later, but not the thousands that a spreadsheet can add.
        cells += [""] * (min(shape.width, 2 * shape.filled + 64) - len(cells))
        cells = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]
        self.unnamed = {at for at, cell in enumerate(cells) if not cell}
        if not self.has_header:
            self.unnamed -= set(range(shape.filled))
        self.names: list[str | None] = []
        given, taken = set(map(fold, cells)), set()
        for place, cell in enumerate(cells):
            name = base = cell or str(place + 1)
            number = 1
            while fold(name) in taken or (name != cell and fold(name) in given):
                name = f"{base}.{(number := number + 1)}"
            if name != base:
                source.note(f"Another column is called {base!r}: read it as {name!r}.")
            taken.add(fold(name))
            self.names.append(name)
        if row_names:
            source.note("Left out the first column, which has no name and holds row names.")
            self.names[0] = None

    def is_data(self, row: Row) -> bool:
        """False for a row to skip. One that looks like damaged data raises."""
        new, self._judged = row.line > self._judged, max(self._judged, row.line)  # if read twice
        if not any(row.cells) and (len(self.names) > 1 or '"' not in row.text):
            self.empty_rows += new
            return False
        if row.cells in self.repeats or self.is_status(row):
            if new:
                self._skip(row)
            return False
        self.refuse_open_quote(row)
        if len(row.cells) < self.required or row.filled > len(self.names):
            raise self._uneven(row, self.required)
        return True

    def is_status(self, row: Row, set_apart: bool = False) -> bool:
        """Whether it is a message or a comment, and not a row with a typo or a cell too few."""
        shape, fits = self.shape, self.shape.fits(row)
        values, words = shape.count(row)
        if COMMENT.match(row.text) and not (fits and values and shape.wordy[0]):
            return True
        if shape.width == 1 or (fits and values and not (words and self._is_stamped_text(row))):
            return False
        if row.filled == 1 and row.kinds[0] == WORD and not any(compress(shape.typed, [1])):
            prose = re.search(r'^[^\w"]|: |[^\W\d] .+ ', row.cells[0])
            return set_apart or (not fits and bool(prose))
        text = " ".join(compress(row.cells, shape.typed)) if any(shape.typed) else ""
        if not fits:
            enough = min(sum(shape.typed), max(sum(shape.typed) - 1, 2))
            return bool(re.search(r"[^\W\d]{2}|[-=*]{3}", text)) and row.kinds.count("v") < enough
        message = (words > 1 or (words and row.cells[0])) and re.search(r"(^| )\W*[^\W\d]{2}", text)
        if not message or any(compress(row.cells, shape.wordy)):
            return False
        # Other names would start another table.
        names = len(set(filter(None, row.cells))) == shape.filled and " " not in row.cells[0]
        if self.separator == " ":
            names = not {*row.cells}.isdisjoint(self.header.cells if self.header else ())
        return set_apart or bool(values) or not names

    def _is_stamped_text(self, row: Row) -> bool:
        """A time, and then a message where the readings should be."""
        timed = row.kinds[0] == "v" and ":" in row.cells[0] and "v" not in row.kinds[1:]
        return timed and (self.shape.filled > 2 or self.dialect != Dialect(self.separator))

    def refuse_open_quote(self, row: Row) -> None:
        mark = re.escape(self.separator)
        if row.text.count('"') % 2 and re.search(rf'(^|{mark}) *"[^"]*$', row.text):
            raise self.source.error('a quote (") opens a cell and nothing closes it.', row.line)

    def _uneven(self, row: Row, width: int) -> ValueError:
        cells, spell = len(row.cells), self.source.options.spell
        advice = "Put a cell that holds the separator in quotes"
        if self.separator == GAP:
            advice = "Write it like the rows above"
        elif cells < width:
            advice = "Write NA for a blank" if self.separator == " " else "Add those missing"
        return self.source.error(
            f"this row has {cells:,} cell{'s' * (cells != 1)}, but the table has {width:,} "
            f"column{'s' * (width != 1)}. {advice}, or pass {spell('skip_lines', row.line)} (or "
            f"{spell('separator', ';')} or the like, if the separator was misjudged).",
            row.line,
        )

    def _without_footer(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """The blocks, without the legend and the totals at the end of the last."""
        held = [next(blocks)]  # the last block may be short, so the one before it waits too
        for block in blocks:
            held.append(block)
            if len(held) > 2:
                yield held.pop(0)
        line, last = held[0][0], "".join(text for _, text in held)
        start = last.rfind("\n", 0, max(len(last) - _FOOTER_CHARACTERS, 0)) + 1
        start *= not last.count('"', start) % 2  # or it may be inside a quoted cell
        kept, texts = last[:start], records(last[start:], self.separator)
        end = len(texts)
        while end and self._is_footer(texts, end - 1, kept):
            end -= 1
        kept += "".join(text + "\n" for text in texts[:end])
        for number, text in numbered(line + kept.count("\n") if texts[end:] else 0, texts[end:]):
            if any((row := self.row(number, text)).cells):
                self._skip(row)
            else:
                self.empty_rows += 1
        yield line, kept

    def _is_footer(self, texts: list[str], index: int, before: str) -> bool:
        row = self.row(0, texts[index])
        if not any(row.cells):
            return '"' not in row.text or len(self.names) > 1
        label = next(filter(None, row.cells))
        if re.fullmatch(_TOTAL, label) and set(row.kinds.replace(WORD, "", 1)) - {BLANK} == {"v"}:
            earlier = before + "\n".join(texts[:index])
            again = re.search(rf"(?i)\b{re.escape(label.rstrip(':'))}\b", earlier)
            return not again and fold(label) not in self._categories and earlier.count("\n") > 0
        if self.shape.fits(row) and self.shape.count(row)[0]:
            return False
        # After an empty row, lines with few cells are notes whatever they say.
        for above in (
            self.row(0, text) for text in reversed(texts[max(index - 50, 0) : index + 1])
        ):
            if not any(above.cells) or 2 * above.filled > self.shape.filled + 1 > 2:
                break
            if self.shape.fits(above) and (self.shape.count(above)[0] or self.shape.width == 1):
                break
        set_apart = not any(above.cells) and row.kinds[0] == WORD
        return (set_apart and not self.shape.fits(row)) or self.is_status(row, set_apart)

    def _skip(self, row: Row) -> None:
        self.skipped_count += 1
        self.skipped[row.line] = row.excerpt
        if len(self.skipped) > 6:
            del self.skipped[max(self.skipped)]

    def note_skipped(self) -> None:
        if count := self.skipped_count:
            lines = sorted(self.skipped)
            where = ", ".join(map(str, lines)) + ", ..." * (count > len(lines))
            what = "1 line that is" if count == 1 else f"{count:,} lines that are"
            example = self.skipped[lines[0]]
            self.source.note(f"Skipped {what} not data ({where}), such as {example}.")
