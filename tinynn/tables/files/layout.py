"""Tells a table's rows from the other rows of a text file or a sheet, and names its columns."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress

from ...reporting import counted
from ..cells import Text
from ..names import fold, quoted
from ..values.kinds import BLANK, WORD, spellings
from ..values.reading import Columns
from .doubts import header_or_data
from .file_table import FileTable, Vocabulary, tidy_name
from .header import find_start
from .rows import GAP, VALUE, Row, RowShape
from .source import Source
from .totals import DOUBTFUL_TOTAL, FOOTER_LABEL, totals_note

EMPTY_ROWS = "empty rows"  # a kind of note
_LINES_SHOWN = 6  # in the note on the lines that are skipped
_SPARE_COLUMNS = 64  # empty at first, that may fill up later
_LONE_MESSAGE = r"[^\W\d]{2}\D*|\D*[^\W\d]{2}\W+[^\W\d]{2}.*"  # among a single column's values
_MESSAGE_START = r"(?!\d)(.*\W)?[^\W\d]{2}"  # two letters that start a word, which a typo lacks


class Layout(FileTable):
    """Stands for a table that has to be found among titles, messages, totals and legends.

    `known` is None unless the file is read for a model.
    """

    def __init__(self, source: Source, known: Vocabulary | None) -> None:
        super().__init__(source)
        self.blanks = spellings(frozenset(), source.options.blanks, ())
        self._known = known or Vocabulary(names=(), categories=())
        # In a single column, words are data when predicting, or if the column is categorical.
        self._lone_words_are_data = known is not None or bool(source.options.categorical)
        self._first_skipped: list[Row] = []
        self._skipped_count = 0
        self._last_line_skipped = 0
        self._unlabelled_totals: list[int] = []  # their lines
        self._empty_rows = 0

    def _find_table(self, rows: Iterator[Row], shape: RowShape, names: Sequence[str] = ()) -> int:
        """Find the header, unless the `names` are given, and return the first line of data."""
        self.shape = shape
        self.separator = shape.separator
        self._check_width(shape.width)
        told = False if names else self.source.options.header
        above, header, line = find_start(rows, shape, self.source, told, self._known)
        self.header = header
        self.has_header = bool(header or names)
        # A logger that restarts prints its header, and any units, again.
        self.header_rows = [row.cells for row in above if header and row.line >= header.line]
        for row in above:
            if row is not header and not row.is_rule:
                self.skip(row)
        if header and self._has_open_quote(header):
            raise self._damaged(header, shape.filled)
        if not header and above and above[-1].line + 1 == line:
            last = above[-1]
            if WORD not in last.kinds or self._has_open_quote(last):  # it is damaged data
                raise self._damaged(last, shape.filled)
        self._name_columns(header.names if header else list(names))
        return line

    def _name_columns(self, cells: list[str]) -> None:
        shape, header, notes = self.shape, self.header, self.source.notes
        has_row_names = False
        if header:
            missing = max(shape.filled - len(cells), 0)
            has_row_names = shape.has_row_names and (missing == 1 or not cells[0])
            if missing and not has_row_names:
                raise self._too_few_names(header)
            cells = [""] * missing + cells
        cells = [tidy_name(cell) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        required = len(cells) or shape.filled
        if len(cells) > shape.width > 1 and len(shape.rows) > 5:  # loggers omit a last comment
            notes.add(f"Most rows end before column {cells[shape.width]!r}, so it is blank there.")
            required = shape.width
        # The last columns may fill up later, but not the thousands that a spreadsheet can add.
        width = min(shape.width, 2 * shape.filled + _SPARE_COLUMNS)
        cells += [""] * (width - len(cells))
        self._set_names(cells)
        self.required = required
        start = 0 if self.has_header else shape.filled
        self.unnamed = frozenset(place for place in range(start, len(cells)) if not cells[place])
        if has_row_names:
            notes.add("Left out the first column, which has no name and holds row names.")
            self.names[0] = None

    def _too_few_names(self, header: Row) -> ValueError:
        return self.source.error(
            f"it has {len(header.cells):,} names over rows of {self.shape.filled:,} cells. Correct "
            "the names, put a cell that holds the separator in quotes or, to number the columns, "
            f"pass {self.source.options.spell('skip_lines', header.line)}.",
            header.line,
        )

    def is_data(self, row: Row) -> bool:
        """Return False for a row to skip, and note it. A row that is damaged data raises."""
        if self._is_empty(row) or self.is_status(row):
            if row.line > self._last_line_skipped:  # a block may be read twice
                self._last_line_skipped = row.line
                self.skip(row)
            return False
        is_uneven = len(row.cells) < self.required or row.filled > len(self.names)
        if is_uneven or self._has_open_quote(row):
            raise self._damaged(row, self.required)
        return True

    def _is_empty(self, row: Row) -> bool:
        is_quoted_blank = len(self.names) == 1 and '"' in row.text
        return not any(row.cells) and not is_quoted_blank

    def is_status(self, row: Row) -> bool:
        """Return whether a row is a message or the header again, and not data with a mistake."""
        shape = self.shape
        values, words = shape.count(row)
        fits = shape.fits(row)
        if self._repeats_header(row):
            return True
        if row.is_comment and (words or not values or not fits):
            return True
        if shape.width == 1:
            is_message = words > 0 and re.fullmatch(_LONE_MESSAGE, row.cells[0]) is not None
            return is_message and not self._lone_words_are_data
        if fits and not words:
            return False
        if row.is_rule:
            return True
        if row.filled == 1 and not shape.typed[0]:
            return not self._has_open_quote(row) and (shape.filled > 2 or " " in row.cells[0])
        return self._has_message_for_values(row)

    def _repeats_header(self, row: Row) -> bool:
        is_stamped = len(row.cells) > 1 and ":" in row.cells[0]  # as by a serial monitor
        start = 1 if is_stamped else 0
        return any(row.cells[start:] == cells[start:] for cells in self.header_rows)

    def _has_message_for_values(self, row: Row) -> bool:
        """Return whether a row has a message where the table's rows have their values."""
        shape = self.shape
        in_typed_columns = compress(zip(row.cells, row.kinds, strict=True), shape.typed)
        misplaced = [cell for cell, kind in in_typed_columns if kind == WORD]
        message = next((cell for cell in misplaced if re.match(_MESSAGE_START, cell)), None)
        if message is None:
            return False
        if not shape.fits(row):  # it is data with a cell too few if it has nearly all its values
            typed = sum(shape.typed)
            return row.kinds.count(VALUE) < min(typed, max(typed - 1, 2))
        if any(compress(row.cells, shape.has_words)):
            return False
        values, words = shape.count(row)
        if values:  # it may be a time, with a message in place of the readings
            return values == 1 and ":" in row.cells[0] and (shape.filled > 2 or " " in message)
        if self.separator == " ":
            return self.header is None or set(row.cells).isdisjoint(self.header.cells)
        # Another word in each cell would name the columns of another table.
        are_names = len(set(row.cells) - {""}) == shape.filled and " " not in row.cells[0]
        return not are_names and (row.margin <= shape.margin or words > 1)

    def _has_open_quote(self, row: Row) -> bool:
        if row.stored or row.text.count('"') % 2 == 0:
            return False
        return re.search(rf'(^|{re.escape(self.separator)}) *"[^"]*$', row.text) is not None

    def _damaged(self, row: Row, width: int) -> ValueError:
        if self._has_open_quote(row):
            return self.source.error('a quote (") opens a cell and nothing closes it.', row.line)
        spell = self.source.options.spell
        skip = spell("skip_lines", row.line)
        if row.stored:
            problem = f"{row.excerpt} does not fit the table's columns. Correct it, or pass {skip}."
            return self.source.error(problem, row.line)
        if len(row.cells) >= width:
            advice = "Put a cell that holds the separator in quotes"
        elif self.separator == " ":
            advice = "Write NA for a blank"
        elif self.separator == GAP:
            advice = "Write it like the rows above"
        else:
            advice = "Add those missing"
        return self.source.error(
            f"this row has {counted(len(row.cells), 'cell')}, but the table has "
            f"{counted(width, 'column')}. {advice}, or pass {skip} (or "
            f"{spell('separator', ';')} or the like, if the separator was misjudged).",
            row.line,
        )

    def _footer_line(self, upwards: Iterable[Row], text_above: Callable[[Row], str]) -> int | None:
        """Return the line after the data, given the rows from the last one upwards.

        The footer starts at the highest total, message or empty line that only legends follow.
        """
        footer = None
        below: Row | None = None
        for row in upwards:
            if below is None or row.next_line < below.line:
                footer = row.next_line
            if self._is_empty(row) or self._is_total(row, text_above) or self.is_status(row):
                footer = row.line
            elif not self._starts_with_a_word(row) or self.shape.is_regular(row):
                self.may_end_in_totals = BLANK in row.kinds[: row.filled]
                break
            below = row
        return footer

    def _starts_with_a_word(self, row: Row) -> bool:
        return row.margin <= self.shape.margin and row.kinds[row.margin] == WORD

    def _is_total(self, row: Row, text_above: Callable[[Row], str]) -> bool:
        """Return whether a row below the data has numbers, and a label that no row above has."""
        label = next((cell for cell in row.cells if cell), "")
        if not re.fullmatch(FOOTER_LABEL, label) or fold(label) in self._known.categories:
            return False
        if label in ("Max", "Min") and not self.shape.typed[0]:  # these are also people's names
            return False
        has_other_words = row.kinds.count(WORD) != 1 and self.shape.count(row).words == 0
        if VALUE not in row.kinds or has_other_words:
            return False
        above = text_above(row)
        is_category = re.search(rf"(?i)\b{re.escape(label.rstrip(':'))}\b", above)
        return not is_category and above.count("\n") > 1

    def _skip_subtotal(self, row: Row) -> None:
        if WORD in row.kinds:  # its label shows the user what it is
            self.skip(row)
        else:
            self._unlabelled_totals.append(row.line)

    def _note_doubtful_total(self, row: Row | None) -> None:
        if row is not None:
            skip = self.source.options.spell("skip_lines", row.line)
            self.source.notes.add(
                f"Kept line {row.line}, {row.excerpt}, and any like it: it does not add up the "
                f"rows above ({skip} skips it).",
                kind=DOUBTFUL_TOTAL,
            )

    def skip(self, row: Row) -> None:
        """Record a row that is not data, for the note."""
        if any(row.cells):
            self._skipped_count += 1
            self._first_skipped = sorted([*self._first_skipped, row])[:_LINES_SHOWN]
        else:
            self._empty_rows += 1

    def note_skipped(self, empty_rows: bool) -> None:
        """Say which lines were not data, once all are read, and count the `empty_rows` if asked."""
        count = self._skipped_count
        if count:
            lines = [str(row.line) for row in self._first_skipped]
            if count > _LINES_SHOWN:
                lines.append("...")
            what = "1 line that is" if count == 1 else f"{count:,} lines that are"
            example = self._first_skipped[0].excerpt
            note = f"Skipped {what} not data ({', '.join(lines)}), such as {example}."
            self.source.notes.add(note)
        if self._unlabelled_totals:
            self.source.notes.add(totals_note(self._unlabelled_totals))
        if empty_rows and self._empty_rows:
            self.source.notes.add(f"Skipped {counted(self._empty_rows, 'empty row')}.", EMPTY_ROWS)

    def check_header(self, columns: Columns) -> None:
        """Refuse a header above text alone if its names turn out to be categories further down."""
        if not self.header or self.source.options.header is not None or any(self.shape.typed):
            return
        categories = {
            name: cells.labels
            for name, cells in columns.items()
            if isinstance(cells, Text) and 0 < 2 * len(cells.labels) <= len(cells)
        }
        repeated = [name for name, labels in categories.items() if name in labels]
        if 2 * len(repeated) > len(categories):
            why = f", since {quoted(repeated[0])} comes again in its column"
            raise header_or_data(self.header, self.source, why)
