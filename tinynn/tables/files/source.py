"""A file as blocks of whole lines, and the messages that point into it."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import IO, Any

import numpy as np

from ..._native.csv import end_lines
from ...limits import MAX_ROW_BYTES
from .options import Options

File = str | os.PathLike[str] | IO[Any]

BLOCK_BYTES = 2**19  # stays in the cache between decoding and scanning
HEAD_LINES = 16  # the first block has at least these, for the layout to be judged from


class Source:
    def __init__(self, file: IO[bytes], name: str, options: Options, encoding: str) -> None:
        self.file, self.name, self.options, self._encoding = file, name, options, encoding
        self.notes: dict[str, None] = {}  # an ordered set: what was left out or reinterpreted

    @cached_property
    def size(self) -> int:
        """The file's bytes, or a guess. A compressed file gives more."""
        if isinstance(self.file, io.BytesIO):
            return len(self.file.getvalue())  # getbuffer would copy them
        with suppress(OSError, AttributeError):
            return os.fstat(self.file.fileno()).st_size or BLOCK_BYTES
        return BLOCK_BYTES

    def error(self, problem: str, line: int | None = None, column: str | None = None) -> ValueError:
        place = self.name + (f", line {line}" if line else "")
        return ValueError(f"{place}{f', column {column!r}' if column else ''}: {problem}")

    def note(self, text: str) -> None:
        self.notes[text] = None

    def blocks(self) -> Iterator[bytes]:
        """UTF-8 text in which every line ends with "\\n". Lines to skip are left empty."""
        line, rest, least = 1, b"", HEAD_LINES
        skip = frozenset(self.options.skip_lines)
        decoder, carriage = codecs.getincrementaldecoder(self._encoding)(), False
        more, is_utf8 = True, codecs.lookup(self._encoding).name == "utf-8"
        while more:
            raw = self.file.read(max(BLOCK_BYTES, len(rest) // 2))
            raw += self.file.readline(2**16)  # usually ends on a line, which saves two copies
            more = bool(raw)
            try:
                decoded = decoder.decode(raw, final=not more)
                raw = raw if is_utf8 else decoded.encode()
                del decoded  # its memory serves the next copy
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    line += rest.count(b"\n") + error.object.count(b"\n", 0, error.start)
                raise self._not_text(line) from None
            # One read may end between the two characters of a line break.
            text = rest + end_lines(raw.removeprefix(b"\n") if carriage else raw)
            carriage = raw.endswith(b"\r") if raw else carriage
            if line == 1:
                text = text.removeprefix(codecs.BOM_UTF8)
                if b"\0" in text[:8].partition(b"\n")[0]:
                    raise self._not_text(1)
            if not more and text and not text.endswith(b"\n"):
                text += b"\n"
            # Only the first line can be long: the others came whole in the last read.
            end = text.rfind(b"\n") + 1
            if max(len(text) - end, text.find(b"\n")) > MAX_ROW_BYTES:
                raise self.error(f"a row is longer than the limit of {MAX_ROW_BYTES >> 20} MB.")
            lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            if not lines or (more and lines < least and len(text) < MAX_ROW_BYTES):
                rest = text
                continue
            block, rest = text[:end].replace(b"\0", b" "), text[end:]
            if skip and not skip.isdisjoint(range(line, line + lines)):
                numbered = enumerate(block.splitlines(keepends=True), line)
                block = b"".join(b"\n" if number in skip else kept for number, kept in numbered)
            yield block
            line, least = line + lines, 1

    def _not_text(self, line: int) -> ValueError:
        spell = self.options.spell
        return self.error(
            f"this is not {self._encoding} text. Name its encoding, such as "
            f"{spell('encoding', 'cp1252')} or {spell('encoding', 'utf-16')}; or, if it is a "
            "workbook, save it as CSV.",
            line,
        )


@contextmanager
def open_source(file: File, options: Options) -> Iterator[Source]:
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            yield Source(opened, os.fspath(file), options, options.encoding)
        return
    if not hasattr(file, "read"):
        raise TypeError(f"expected a path or an open file, not {type(file).__name__}.")
    name = getattr(file, "name", None)
    name = name if isinstance(name, str) and name else "the file"
    name = "standard input" if name == "<stdin>" else name
    if isinstance(file.read(0), str):
        yield Source(io.BytesIO(file.read().encode()), name, options, "utf-8")
    else:
        yield Source(file, name, options, options.encoding)
