"""A file as blocks of whole rows of text, and the messages that point into it."""

import codecs
import csv
import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from typing import IO, Any

from ...limits import MAX_ROW_BYTES
from ..cells import as_cells, as_text, spell
from ..names import listed
from ..values.reading import ReadOptions

File = str | os.PathLike[str] | IO[Any]
Block = tuple[int, str]  # the number of its first line, and lines that each end with "\n"

BLOCK_BYTES = 2**18  # stays in the cache while it is parsed
_ODDLY_SPELLED = "bool|duration|extension"  # types in the CSV that Arrow writes


class Source:
    def __init__(self, file: IO[Any], name: str, options: ReadOptions) -> None:
        self.name, self.options = name, options
        self.read: Callable[[int], Any] = file.read
        self.notes: dict[str, None] = {}  # an ordered set: what was left out or reinterpreted

    def error(self, problem: str, line: int | None = None, column: str | None = None) -> ValueError:
        place = self.name + (f", line {line}" if line else "")
        return ValueError(f"{place}{f', column {column!r}' if column else ''}: {problem}")

    def note(self, text: str) -> None:
        self.notes[text] = None

    def blocks(self) -> Iterator[Block]:
        """Lines to skip are left empty. No block ends inside a quoted cell."""
        line, rest, more, size = 1, "", True, BLOCK_BYTES
        skip = frozenset(self.options.skip_lines)
        is_text = isinstance(self.read(0), str)
        decoder = None if is_text else codecs.getincrementaldecoder(self.options.encoding)()
        newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
        while more:
            try:
                more = bool(raw := self.read(max(size, len(rest) // 4)))
                text = rest + newlines.decode(raw, final=not more)
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    line += rest.count("\n") + error.object.count(b"\n", 0, error.start)
                raise self._not_text(line) from None
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise self.error(f"it cannot be unpacked: {error}.") from None
            if line == 1 and "\0" in (text := text.removeprefix("\ufeff"))[:8].partition("\n")[0]:
                raise self._not_text(1)
            text += "\n" * (not more and text[-1:] not in "\n")
            end = text.rfind("\n") + 1
            if max(len(text) - end, text.find("\n")) > MAX_ROW_BYTES:
                raise self.error(f"a row is longer than the limit of {MAX_ROW_BYTES >> 20} MB.")
            if not end or (more and len(text) < MAX_ROW_BYTES and _ends_in_quotes(text[:end])):
                rest = text
                continue
            block, rest = text[:end].replace("\0", " "), text[end:]
            count = block.count("\n")
            if skip and not skip.isdisjoint(range(line, line + count)):
                numbered = enumerate(block.split("\n"), line)
                block = "\n".join("" if number in skip else kept for number, kept in numbered)
            yield line, block
            line += count
            # Each column of a block costs some calls, so long rows get larger blocks.
            size = min(max(BLOCK_BYTES, 1000 * len(block) // count), 8 * BLOCK_BYTES)

    def _not_text(self, line: int) -> ValueError:
        spell = self.options.spell
        return self.error(
            f"this is not {self.options.encoding} text. Name its encoding, such as "
            f"{spell('encoding', 'cp1252')} or {spell('encoding', 'utf-16')}. A workbook, or a "
            "Parquet or gzip file, needs a name that ends in .xlsx, .parquet or .gz.",
            line,
        )


def _ends_in_quotes(text: str) -> bool:
    """Whether the last quote opens a cell. A wrong yes only makes a block longer."""
    end = text.rfind('"') + 1
    start = len(text[:end].rstrip('"'))
    opens = (end - start) % 2 and text[start - 1] in ",;\t| \n"
    if end and (opens or (end - start) % 2 == 0):
        return bool(text.count('"') % 2 or (opens and text[end] not in ",;\t| \n"))
    return False


@contextmanager
def open_source(file: File, options: ReadOptions) -> Iterator[Source]:
    """A path's ending says whether it is compressed, a workbook or Parquet."""
    with ExitStack() as stack:
        if isinstance(file, str | os.PathLike):
            name = os.fspath(file)
            opener: Any = gzip.open if name.lower().endswith(".gz") else open
            stream = stack.enter_context(opener(name, "rb"))
        elif hasattr(file, "read"):
            stream, name = file, getattr(file, "name", "")
            name = name if isinstance(name, str) and name else "the file"
        else:
            raise TypeError(f"expected a path or an open file, not {type(file).__name__}.")
        source = Source(stream, "standard input" if name == "<stdin>" else name, options)
        if name.lower().endswith((".xlsx", ".xlsm")):
            source.read = io.StringIO(_sheet_as_text(source, stream)).read
        elif name.lower().endswith((".parquet", ".pq")):
            texts = chain(_parquet_as_text(source, stream), [""])
            source.read = lambda size: next(texts) if size else ""
        yield source


@contextmanager
def _library(source: Source, form: str, package: str) -> Iterator[None]:
    """Each library has its own exceptions for a damaged file."""
    try:
        yield
    except ImportError:
        raise ImportError(f"reading {source.name} needs {package}: pip install {package}") from None
    except MemoryError:
        raise
    except Exception as error:
        raise source.error(f"it cannot be read as {form}: {error}.") from None


def _sheet_as_text(source: Source, file: IO[bytes]) -> str:
    """A workbook's first sheet with a line for each row, so that its table is found as in a CSV."""
    with _library(source, "a workbook", "openpyxl"):
        import openpyxl

        first, *others = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        first.reset_dimensions()  # some programs state them wrongly
        rows = [list(map(_cell_text, row)) for row in first.values]
    if others:
        source.note(f"Read only the first of {len(others) + 1} sheets, {first.title!r}.")
    text, width = io.StringIO(), max(map(len, rows), default=0)
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _cell_text(value: Any) -> str:
    return "" if value is None else re.sub(r"[\r\n]+", " ", spell(value))


def _parquet_as_text(source: Source, file: IO[bytes]) -> Iterator[str]:
    """Its batches as CSV, in which the header is line 1."""
    with _library(source, "Parquet", "pyarrow"):
        import pyarrow.csv
        import pyarrow.parquet

        parquet = pyarrow.parquet.ParquetFile(file)
        schema = parquet.schema_arrow
        index = (schema.pandas_metadata or {}).get("index_columns", ())
        if left_out := [name for name in schema.names if name in index]:
            source.note(f"Left out {listed(left_out)}, the index that pandas stored.")
        fields = [field for field in schema if field.name not in index]
        declared = [field.name for field in fields if hasattr(field.type, "index_type")]
        told = {"separator": ",", "header": True, "skip_lines": ()}
        categorical = (*source.options.categorical, *declared)
        source.options = replace(source.options, categorical=categorical, **told)  # type: ignore[arg-type]
        names, rows = [field.name for field in fields], 2**18 // len(schema) + 1
        for number, batch in enumerate(parquet.iter_batches(rows, columns=names)):
            columns = batch.columns
            for at, column in enumerate(columns):
                if re.match(_ODDLY_SPELLED, str(column.type)):
                    cells = as_text(as_cells(column, source.name))
                    columns[at] = pyarrow.array(cells.objects(), "string")
            text, how = io.BytesIO(), pyarrow.csv.WriteOptions(include_header=not number)
            pyarrow.csv.write_csv(pyarrow.table(columns, names), text, how)
            yield text.getvalue().decode()
