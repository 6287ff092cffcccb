"""Where a file's table starts and ends, and what its columns are called."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from ..._native.csv import Row, sample
from ...limits import MAX_COLUMNS
from ..names import fold
from .aligned import ALIGNED
from .header import Top, names_in
from .options import SEPARATOR_NAMES, SEPARATORS, Expected
from .sample import BLANK, NUMBER, WORD, kinds_of
from .separators import ONE_COLUMN, Split, find_split, split_at_spaces
from .source import Source
from .texts import fold_all
from .titles import is_rule, is_sentence, may_be_title

_TOTAL = r"(?i)(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|average|mean):?"


@dataclass
class Layout:
    separator: str
    names: list[str | None]  # None for row names
    unnamed: set[int]  # columns to leave out if they prove empty
    required: int  # cells that a row must have
    has_header: bool
    top: Top
    start: int  # the first row of data among top.rows
    line: int  # where the blocks start
    blocks: Iterator[bytes]
    row_bytes: float  # on average, at the start


def find_layout(source: Source, expected: Expected | None = None) -> Layout:
    blocks = source.blocks()
    head = b""
    for block in blocks:
        head += block
        if not head.isspace() or len(head) > 2**20:
            break
    if not head.strip(b" \t\n,;"):
        raise source.error("there is no table in it.")
    head, chosen = _choose_split(head, source, expected)
    if not chosen.rows:
        if b'"' in head.replace(b'""', b""):
            raise lone_quote(source, head.count(b"\n", 0, head.index(b'"')) + 1)
        raise source.error("there is no table in it.")
    if max(chosen.width, chosen.rows[0].width) > MAX_COLUMNS:
        raise source.error(f"it has more than the limit of {MAX_COLUMNS:,} columns.")
    if chosen.aligned:
        aligned = chosen.aligned
        head = aligned.separate(head, 1)
        blocks = (aligned.separate(block, aligned.first_line) for block in blocks)

    top = Top(chosen)
    index, has_header = _find_start(top, head, chosen.separator, source, expected)
    first = top.rows[index]
    if index:
        lines = f"lines 1 to {first.line - 1}" if first.line > 2 else "line 1"
        source.note(f"Skipped {lines} above the table: {_excerpt(top.rows[0])}.")
    names: list[str | None]
    if has_header:
        names, unnamed = _read_names(top, index, chosen.separator, source)
        offset = first.end
        for row in top.rows[index + 1 : index + 2]:
            if row.offset == offset and is_rule(row.cells):
                offset = row.end
    else:
        # The last columns may fill up later, but not the thousands that a spreadsheet can add.
        width = min(top.width, 2 * top.filled_width + 64)
        names = [str(place + 1) for place in range(width)]
        unnamed = set(range(top.filled_width, width))
        offset = first.offset
    required = next((p for p in reversed(range(len(names))) if p not in unnamed), 0) + 1
    body = head[offset:]
    measured = min(len(body), 2**14 + 64 * required)
    categories = expected.all_categories() if expected else set()
    row_bytes = measured / max(body.count(b"\n", 0, measured), 1)
    return Layout(
        chosen.separator,
        names,
        unnamed,
        required,
        has_header,
        top,
        index + has_header,
        head.count(b"\n", 0, offset) + 1,
        _without_totals(chain([body], blocks), chosen.separator, source, categories),
        max(row_bytes, required),
    )


def lone_quote(source: Source, line: int) -> ValueError:
    return source.error('a quote (") opens a cell and nothing closes it.', line)


def header_or_data(row: Row, source: Source, why: str = "") -> ValueError:
    spell = source.options.spell
    return source.error(
        f"{_excerpt(row)} could be a header or a row of data{why}. Pass {spell('header', True)} or "
        f"{spell('header', False)}.",
        row.line,
    )


def _choose_split(head: bytes, source: Source, expected: Expected | None) -> tuple[bytes, Split]:
    separator = source.options.separator
    hint = re.match(rb'"?sep=([^\n])"?\n', head)  # a first line that tells Excel the separator
    if hint and hint[1].decode("latin-1") in SEPARATORS:
        head, separator = head[hint.end() - 1 :], separator or hint[1].decode()
    if separator:
        separator = SEPARATOR_NAMES.get(separator, separator)
        return head, split_at_spaces(head) if separator == " " else Split(head, separator)
    if expected and len(expected.kinds) == 1 and not expected.numbered:
        whole = Split(head, ONE_COLUMN)
        if whole.rows and fold(whole.rows[0].cells[0]) in map(fold, expected.kinds):
            return head, whole
    return head, find_split(head)


def _find_start(
    top: Top, head: bytes, separator: str, source: Source, expected: Expected | None
) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    options = source.options
    if expected and not expected.numbered and options.header is not False:
        index = top.find_names([fold(name) for name in expected.kinds])
        if index is not None:
            return index, True
    index, has_header, start = top.first_full_row(), options.header, 0
    spaced = separator in (" ", ALIGNED)
    if has_header is None and index + 1 < len(top.rows):
        line = _line_of(top.rows[index], head)
        sentence = separator == " " and is_sentence(line.split(" "))
        twice = top.has_names_too(index)
        if sentence or (twice and top.typed and (spaced or ", " in line)):
            start = index + 1  # a title that happens to have as many words as there are columns
            index = top.first_full_row(start)
        elif (twice and not top.typed) or _may_be_title(top, index, head, separator):
            title = top.rows[index]
            raise source.error(
                f"{_excerpt(title)} could be the header, or a title above the table. Pass "
                f"{options.spell('header', True)} or {options.spell('skip_lines', title.line)}.",
                title.line,
            )
    if has_header is None:
        categories = expected.all_categories() if expected else set()
        has_header = top.is_header(index, categories)
    if has_header is None:
        raise header_or_data(top.rows[index], source)
    if has_header:
        return index, True
    index = top.first_data_row(index, start)
    if index and not spaced and options.header is None:
        _refuse_short_header(top, index, head, source)
    return index, False


def _may_be_title(top: Top, index: int, head: bytes, separator: str) -> bool:
    """Whether a row is spaced as prose is, reads like a title, and has no place among the data."""
    row, *below = top.rows[index : index + 3]
    line = _line_of(row, head).replace(ALIGNED, "")
    if separator == ",":
        prose = line.count(",") == line.count(", ") and ", " not in _line_of(below[0], head)
    else:
        prose = separator in (" ", ALIGNED) and not re.search(r'  |\t|"', line)
    set_apart = row.end < below[0].offset and below[0].end == below[-1].offset
    ends_above_words = top.width - 1 in top.wordy
    return (
        prose
        and may_be_title(line.removeprefix("# "), separator != ",", set_apart, ends_above_words)
        and top.is_header(index, ()) is not False
    )


def _line_of(row: Row, head: bytes) -> str:
    return head[row.offset : head.index(b"\n", row.offset)].decode().strip()


def _refuse_short_header(top: Top, index: int, head: bytes, source: Source) -> None:
    """Rows that outgrow their names, as unquoted decimal commas make them, are not a table."""
    above, first = top.rows[index - 1 : index + 1]
    names = above.cells[: above.filled]
    listing = len(names) > 1 and set(kinds_of(names)) == {WORD} and not names[0].startswith("#")
    if listing and above.line + 1 == first.line and not re.search("[,;|] ", _line_of(above, head)):
        raise source.error(
            f"this row has {top.filled_width:,} cells under {len(names):,} names. Put a cell that "
            f"holds the separator in quotes or, if line {above.line} is a title, pass "
            f"{source.options.spell('skip_lines', above.line)}.",
            first.line,
        )


def _read_names(
    top: Top, index: int, separator: str, source: Source
) -> tuple[list[str | None], set[int]]:
    row = top.rows[index]
    cells = names_in(row)[: row.filled]
    if separator == " " and cells[0] == "#" and row.width > top.width:
        del cells[0]
    one_short = row.width == top.width - 1 < top.filled_width
    row_names = (one_short or not cells[0]) and top.has_row_names(index + 1)
    if row_names and one_short:
        cells.insert(0, "")
    elif row.width >= top.width:  # columns with values and no name
        cells += [""] * (top.filled_width - len(cells))

    # One call for all the names, which may be thousands.
    joined = unicodedata.normalize("NFC", "\0".join(map(str.strip, cells)))
    cells = " ".join(joined.split()).split("\0")
    keys = fold_all(cells)
    if len({"", *keys}) > len(keys):  # none is empty or comes twice
        return [*cells], set()
    names: list[str | None] = []
    unnamed, taken = set(), dict.fromkeys(keys, 0)  # how often each name has come so far
    for place, (name, key) in enumerate(zip(cells, keys, strict=True)):
        if not name and place == 0 and row_names:
            source.note("Left out the first column, which has no name and holds row names.")
            names.append(None)
            continue
        if not name:
            unnamed.add(place)
            name = key = str(place + 1)
        if taken.get(key) or (place in unnamed and key in taken):
            while f"{key}.{taken[key] + 1}" in taken or not taken[key]:
                taken[key] += 1
            taken[key] += 1
            source.note(f"Another column is called {name!r}: read it as '{name}.{taken[key]}'.")
            name = f"{name}.{taken[key]}"
            key = fold(name)
        taken[key] = 1
        names.append(name)
    return names, unnamed


def _without_totals(
    blocks: Iterator[bytes], separator: str, source: Source, categories: Collection[str]
) -> Iterator[bytes]:
    """The blocks, without last rows that are labelled as the totals of the others."""
    last = next(blocks)
    for block in blocks:
        if len(block) < 2**16:  # the end of the file: keep it with the rows before
            last += block
            if len(last) < 2**20:
                continue
            block = b""
        yield last
        last = block
    while True:
        start = last.rfind(b"\n", 0, len(last.rstrip(b' \t\n,;|"\x1f'))) + 1
        rows, _ = sample(last[start:], separator, 1)
        filled = list(filter(None, rows[0].cells)) if rows else []
        if not (
            len(filled) > 1
            and re.fullmatch(_TOTAL, filled[0])
            and set(kinds_of(filled[1:])) - {BLANK} == {NUMBER}
            and fold(filled[0]) not in categories
            and last.count(b"\n", 0, start) > 1
            and not re.search(rb"(?i)\b%s\b" % filled[0].rstrip(":").encode(), last[:start])
        ):
            break
        source.note(f"Skipped a last row that sums up the others: {_excerpt(rows[0])}.")
        last = last[:start]
    yield last


def _excerpt(row: Row) -> str:
    return quoted(", ".join(filter(None, row.cells[:20])))


def quoted(text: str) -> str:
    """A user's text, short enough for a message."""
    return repr(text if len(text) <= 50 else text[:47] + "...")


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more
