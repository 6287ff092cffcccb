"""Columns as CSV text that is safe to open in a spreadsheet."""

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..tables.cells import Text

# A column: numbers with their significant digits, or text.
Output = tuple[Array, int] | Text

_CELLS_AT_ONCE = 2**16
_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)


def cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running a text as a formula; -1 is only a number."""
    if text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text):
        text = "'" + text
    # Where the separator is ; or a tab, a spreadsheet would start a new cell at one.
    if not text or re.search(r'[",;\t\r\n]', text):
        return '"' + text.replace('"', '""') + '"'
    return text


def header_text(names: Sequence[str]) -> bytes:
    return (",".join(map(cell, names)) + "\n").encode()


def rows_text(columns: Sequence[Output]) -> bytes:
    """One formatting call makes many rows, which is several times quicker than a call for each."""
    formats, arrays = [], []
    for column in columns:
        if isinstance(column, Text):
            formats.append("%s")
            arrays.append(column.spread(list(map(cell, column.labels)), "", object))
        else:
            formats.append(f"%.{column[1]}g")
            arrays.append(column[0])
    row_format, parts = ",".join(formats) + "\n", []
    step = _CELLS_AT_ONCE // len(arrays) + 1
    for start in range(0, len(arrays[0]), step):
        block = np.empty((len(arrays[0][start : start + step]), len(arrays)), object)
        for place, array in enumerate(arrays):
            block[:, place] = array[start : start + step]
        parts.append(row_format * len(block) % tuple(block.ravel().tolist()))
    return "".join(parts).encode()
