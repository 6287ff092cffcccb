"""Writes predictions in the format that the output's name asks for. A user's text stays text."""

import gzip
import math
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import IO, Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..files import atomic_write
from ..tables.cells import Text, spell
from ..tables.values.words import number_in

_CELLS_AT_ONCE = 2**16
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
_SHEET_ROWS = 2**20  # the most that a sheet can have
_SHEET_COLUMNS = 2**14
_SHEET_DIGITS = 15
_SHEET_CHARACTERS = 32_767  # in one cell
# Text under one of these names would be a damaged file to whatever opens it.
_OTHER_FORMATS = (
    ".xls .xlsm .xlsb .ods .json .jsonl .ndjson .xml .html .arff .feather .arrow .orc .avro .npy "
    ".npz .pkl .h5 .db .sqlite .pdf .zip .bz2 .xz .zst .lz4 .7z .tar .tgz .tnn .onnx"
)


class Numbers(NamedTuple):
    """Holds a column of numbers, and says how many of their digits mean something."""

    values: Array
    digits: int


Output = Numbers | Text


class Writer(ABC):
    """Writes a header, and then rows in any number of parts."""

    @abstractmethod
    def write_header(self, names: Sequence[str]) -> None:
        """Write the columns' names."""

    @abstractmethod
    def write_rows(self, columns: Sequence[Output]) -> None:
        """Write some more rows."""

    def close(self) -> None:  # noqa: B027
        """Write whatever the format needs at its end."""


@contextmanager
def open_writer(path: str) -> Iterator[Writer]:
    """Give a writer for a path, or for standard output if it is "-". A failure leaves no file."""
    name = path.lower()
    is_packed = name.endswith(".gz")
    ending = os.path.splitext(name.removesuffix(".gz"))[1]
    is_binary = ending in (".xlsx", ".parquet", ".pq")
    if ending in _OTHER_FORMATS.split() or (is_packed and is_binary):
        raise ValueError(
            f"predict cannot write {path}. Give -o a name that ends in .csv, .tsv, .csv.gz, .xlsx "
            "or .parquet."
        )
    with ExitStack() as stack:
        out: Any = sys.stdout.buffer if path == "-" else stack.enter_context(atomic_write(path))
        if is_packed:  # with no name and no time in it, the same rows give the same bytes
            out = stack.enter_context(gzip.GzipFile(filename="", mode="wb", fileobj=out, mtime=0))
        writer: Writer
        if ending == ".xlsx":
            writer = _SheetWriter(out, _require("openpyxl", path))
        elif is_binary:
            writer = _ParquetWriter(out, _require("pyarrow", path))
        else:
            writer = _TextWriter(out, separator="\t" if ending == ".tsv" else ",")
        stack.callback(writer.close)
        yield writer


def _require(package: str, path: str) -> Any:
    try:
        return import_module(package)
    except ImportError:
        raise ImportError(f"writing {path} needs {package}: pip install {package}") from None


class _TextWriter(Writer):
    """Writes UTF-8 text that is safe to open in a spreadsheet."""

    def __init__(self, out: IO[bytes], separator: str) -> None:
        self._out = out
        self._separator = separator

    def write_header(self, names: Sequence[str]) -> None:
        self._write(self._separator.join(_text_cell(name) for name in names) + "\n")

    def write_rows(self, columns: Sequence[Output]) -> None:
        formats, arrays = [], []
        for column in columns:
            if isinstance(column, Text):
                cells = [_text_cell(label) for label in column.labels]
                formats.append("%s")
                arrays.append(column.spread(cells, blank="", dtype=object))
            else:
                formats.append(f"%.{column.digits}g")
                arrays.append(column.values)
        row_format = self._separator.join(formats) + "\n"
        step = _CELLS_AT_ONCE // len(arrays) + 1
        for start in range(0, len(arrays[0]), step):
            block = np.column_stack(
                [array[start : start + step].astype(object) for array in arrays]
            )
            # Formatting many rows in one call is several times quicker than a call for each.
            block_format = row_format * len(block)
            self._write(block_format % tuple(block.ravel().tolist()))

    def _write(self, text: str) -> None:
        data = text.encode()
        while data:  # under `python -u`, standard output may take only a part
            data = data[self._out.write(data) :]


def _text_cell(text: str) -> str:
    """Quote a text if it needs it, and keep a spreadsheet from running it as a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@")) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = "'" + text
    # Where the separator is ; or a tab, a spreadsheet would start a new cell at one.
    if not text or re.search(r'[",;\t\r\n]', text):
        return '"' + text.replace('"', '""') + '"'
    return text


class _SheetWriter(Writer):
    """Writes a workbook with one sheet."""

    def __init__(self, out: IO[bytes], openpyxl: Any) -> None:
        self._out = out
        self._cells = openpyxl.cell.cell
        self._book = openpyxl.Workbook(write_only=True)
        self._sheet = self._book.create_sheet("Predictions")
        self._rows = 1

    def write_header(self, names: Sequence[str]) -> None:
        if len(names) > _SHEET_COLUMNS:
            raise ValueError(f"a sheet holds {_SHEET_COLUMNS:,} columns. Write .csv or .parquet.")
        self._sheet.append([self._text(name) for name in names])

    def write_rows(self, columns: Sequence[Output]) -> None:
        cells = [self._column(column) for column in columns]
        self._rows += len(cells[0])
        if self._rows > _SHEET_ROWS:
            raise ValueError(f"a sheet holds {_SHEET_ROWS:,} rows. Write .csv or .parquet.")
        for row in zip(*cells, strict=True):
            self._sheet.append(
                [self._text(cell) if isinstance(cell, str) else cell for cell in row]
            )

    def _column(self, column: Output) -> list[Any]:
        if isinstance(column, Text):
            cells = [_as_number_if_plain(label) for label in column.labels]
            return list(column.spread(cells, blank=None, dtype=object))
        return [float(f"{value:.{column.digits}g}") for value in column.values.tolist()]

    def _text(self, text: str) -> Any:
        """Return a cell that holds a text, even one that looks like a formula or an error."""
        if len(text) > _SHEET_CHARACTERS or self._cells.ILLEGAL_CHARACTERS_RE.search(text):
            raise ValueError(f"a sheet cannot hold the text {text[:40]!r}. Write .csv or .parquet.")
        cell = self._cells.WriteOnlyCell(self._sheet, text)
        cell.data_type = "s"
        return cell

    def close(self) -> None:
        self._book.save(self._out)


def _as_number_if_plain(label: str) -> float | str:
    """Return a label such as 12 as a number. One that a sheet would change, as 007, stays text."""
    number = number_in(label)
    if number is None or not math.isfinite(number) or len(label) > _SHEET_DIGITS:
        return label
    return number if spell(number) == label else label


class _ParquetWriter(Writer):
    """Writes numbers as float64, and all else as strings."""

    def __init__(self, out: IO[bytes], pyarrow: Any) -> None:
        self._out = out
        self._pyarrow = pyarrow
        self._names: list[str] = []
        self._file: Any = None  # is opened with the first rows, which show the types

    def write_header(self, names: Sequence[str]) -> None:
        self._names = list(names)

    def write_rows(self, columns: Sequence[Output]) -> None:
        from pyarrow.parquet import ParquetWriter

        table = self._pyarrow.table([self._array(column) for column in columns], names=self._names)
        if self._file is None:
            self._file = ParquetWriter(self._out, table.schema)
        self._file.write_table(table)

    def _array(self, column: Output) -> Any:
        if isinstance(column, Text):
            return self._pyarrow.array(column.objects(), type=self._pyarrow.string())
        return self._pyarrow.array(column.values.astype(np.float64))

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
