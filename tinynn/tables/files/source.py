"""Opens a file, reads its text in blocks of whole rows, and makes messages that point into it."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from ...limits import MAX_ROW_BYTES
from ..notes import Notes
from ..values.reading import ReadOptions

File = str | os.PathLike[str] | IO[Any]
Block = tuple[int, str]  # the number of its first line, and lines that each end with "\n"

BLOCK_BYTES = 2**18  # stays in the cache while it is parsed
_ROWS_IN_A_BLOCK = 1000  # at the least, since each column of each block costs some calls
_CELL_EDGES = ",;\t| \n"
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


class Source:
    """Holds an open file, the options for reading it, and the notes on what was left out of it."""

    def __init__(self, stream: IO[Any], name: str, options: ReadOptions) -> None:
        self.stream = stream
        self.name = name
        self.options = options
        self.notes = Notes()
        self.sheet: str | None = None  # the one being read, if a workbook has several

    def error(self, problem: str, line: int | None = None, column: str | None = None) -> ValueError:
        """Return an error that names the file and the place in it."""
        place = self.name
        if self.sheet is not None:
            place += f", sheet {self.sheet!r}"
        if line:
            place += f", line {line}"
        if column:
            place += f", column {column!r}"
        return ValueError(f"{place}: {problem}")

    @contextmanager
    def library_errors(self, form: str, package: str) -> Iterator[None]:
        """Name the file in whatever exception a library raises for a damaged one."""
        try:
            yield
        except ImportError:
            advice = f"reading {self.name} needs {package}: pip install {package}"
            raise ImportError(advice) from None
        except MemoryError:
            raise
        except Exception as error:
            raise self.error(f"it cannot be read as {form}: {error}.") from None

    def blocks(self) -> Iterator[Block]:
        """Yield the file's text. Lines to skip are left empty, and no block ends inside quotes."""
        lines_to_skip = frozenset(self.options.skip_lines)
        decoder = self._decoder()
        line = 1
        rest = ""  # what was read, but is not yet in a block
        size = BLOCK_BYTES
        at_end = False
        while not at_end:
            # Reading more while a row is unfinished keeps the cost of a huge row linear.
            text, at_end = self._read_on(rest, decoder, max(size, len(rest) // 4), line)
            end = text.rfind("\n") + 1
            if max(len(text) - end, text.find("\n")) > MAX_ROW_BYTES:
                raise self.error(f"a row is longer than the limit of {MAX_ROW_BYTES >> 20} MB.")
            can_grow = not at_end and len(text) < MAX_ROW_BYTES
            if end == 0 or (can_grow and _ends_in_quotes(text[:end])):
                rest = text
                continue
            block, rest = text[:end].replace("\0", " "), text[end:]
            count = block.count("\n")
            if lines_to_skip and not lines_to_skip.isdisjoint(range(line, line + count)):
                block = with_lines_emptied((line, block), lines_to_skip)
            yield line, block
            line += count
            size = min(max(BLOCK_BYTES, _ROWS_IN_A_BLOCK * len(block) // count), 8 * BLOCK_BYTES)

    def _decoder(self) -> io.IncrementalNewlineDecoder:
        from_bytes = None
        if not isinstance(self.stream.read(0), str):
            from_bytes = codecs.getincrementaldecoder(self.options.encoding)()
        return io.IncrementalNewlineDecoder(from_bytes, translate=True)

    def _read_on(
        self, rest: str, decoder: io.IncrementalNewlineDecoder, size: int, line: int
    ) -> tuple[str, bool]:
        """Return `rest`, which starts on `line`, with more text, and whether the file has ended."""
        try:
            data = self.stream.read(size)
            text = rest + decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            line += rest.count("\n") + error.object.count(b"\n", 0, error.start)
            raise self._not_text(line) from None
        except UnicodeError:
            raise self._not_text(line) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"it cannot be unpacked: {error}.") from None
        if line == 1:
            text = text.removeprefix("\ufeff")
            if "\0" in text[:8].partition("\n")[0]:  # UTF-16, or a binary format
                raise self._not_text(line)
        if not data and text and not text.endswith("\n"):
            text += "\n"
        return text, not data

    def _not_text(self, line: int) -> ValueError:
        if self.name.lower().endswith(_OTHER_SPREADSHEETS):
            return self.error("this format cannot be read. Save it as .xlsx from a spreadsheet.")
        spell = self.options.spell
        return self.error(
            f"this is not {self.options.encoding} text. Name its encoding, such as "
            f"{spell('encoding', 'cp1252')} or {spell('encoding', 'utf-16')}. A workbook, or a "
            "Parquet or gzip file, needs a name that ends in .xlsx, .parquet or .gz.",
            line,
        )


def with_lines_emptied(block: Block, numbers: frozenset[int]) -> str:
    """Return a block's text with some lines left empty, so that the others keep their numbers."""
    first, text = block
    lines = enumerate(text.split("\n"), start=first)
    return "\n".join("" if number in numbers else line for number, line in lines)


def _ends_in_quotes(text: str) -> bool:
    """Return whether the last quote opens a cell. A wrong yes only makes a block longer."""
    end = text.rfind('"') + 1
    if end == 0:
        return False
    start = len(text[:end].rstrip('"'))  # of the last run of quotes
    quotes_are_unpaired = text.count('"') % 2 == 1
    if (end - start) % 2 == 0:  # doubled quotes stand for themselves
        return quotes_are_unpaired
    if text[start - 1] not in _CELL_EDGES:  # it closes a cell
        return False
    return quotes_are_unpaired or text[end] not in _CELL_EDGES


@contextmanager
def open_source(file: File, options: ReadOptions) -> Iterator[Source]:
    """Open a path, or take an open file. A path that ends in .gz is unpacked as it is read."""
    with ExitStack() as stack:
        if isinstance(file, str | os.PathLike):
            opener: Any = gzip.open if name_of(file).lower().endswith(".gz") else open
            stream = stack.enter_context(opener(file, "rb"))
        elif hasattr(file, "read"):
            stream = file
        else:
            raise TypeError(f"expected a path or an open file, not {type(file).__name__}.")
        yield Source(stream, name_of(file), options)


def name_of(file: File) -> str:
    """Return what messages call a file. Its ending gives the file's format."""
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    name = getattr(file, "name", None)
    if name == "<stdin>":
        return "standard input"
    return name if isinstance(name, str) and name else "the file"
