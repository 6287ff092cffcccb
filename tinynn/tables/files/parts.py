"""One file's table, in blocks whose cells are not yet read as numbers, dates or categories."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..cells import Cells, Text, may_be_rounded
from ..names import fold, listed
from ..table import as_table
from .layout import Layout
from .scanning import Scanned, Scanner
from .source import Source, library_errors

_BATCH_CELLS = 2**18


class Part:
    source: Source
    names: list[str | None]  # None for row names
    blocks: Iterator[Any]
    has_header = True
    required = 0  # the columns that every row has
    unnamed: Collection[int] = ()  # columns to leave out if they prove empty
    usual_mark = "."

    def prepare(self, blocks: list[Any], marks: Mapping[int, str | None]) -> dict[int, str]:
        """Look at the first blocks. Returns the decimal marks that plain numbers show."""
        return {}

    def scan(self, block: Any, wanted: Collection[int], wordy: Collection[int]) -> Scanned:
        """The `wanted` columns of a block, with the `wordy` ones as text."""
        raise NotImplementedError

    def find(self, wanted: Collection[str], lists: bool = True) -> list[int]:
        return find_columns(wanted, self.names, self.source, lists)


class TextPart(Part):
    def __init__(self, source: Source, known: Collection[str], categories: Collection[str]) -> None:
        self.source, self.layout = source, (layout := Layout(source, known, categories))
        self.names, self.blocks, self.has_header = layout.names, layout.blocks, layout.has_header
        self.required, self.unnamed = layout.required, layout.unnamed
        self.usual_mark = "," if layout.separator == ";" else "."

    def prepare(self, blocks: list[Any], marks: Mapping[int, str | None]) -> dict[int, str]:
        self._scanner = Scanner(self.layout, blocks, marks)
        return dict.fromkeys(self._scanner.plain & self._scanner.shown.keys(), self._scanner.mark)

    def scan(self, block: Any, wanted: Collection[int], wordy: Collection[int]) -> Scanned:
        return self._scanner.scan(block, wanted, wordy)


class ParquetPart(Part):
    """Its rows count as lines, from 1."""

    utc = False  # whether dates with a time zone are wanted in UTC

    def __init__(self, source: Source) -> None:
        self.source = source
        with library_errors(source, "Parquet", "pyarrow"):
            from pyarrow import parquet

            file = parquet.ParquetFile(source.file)
        schema = file.schema_arrow
        index = (schema.pandas_metadata or {}).get("index_columns", ())
        self.names = [name for name in schema.names if name not in index]
        if labels := [name for name in schema.names if name in index]:
            source.note(f"Left out {listed(labels)}, which is the index that pandas stored.")
        self.required, self.blocks = len(self.names), self._batches(file)

    def _batches(self, file: Any) -> Iterator[tuple[int, Any]]:
        line = 1
        with library_errors(self.source, "Parquet", "pyarrow"):
            for batch in file.iter_batches(
                _BATCH_CELLS // max(self.required, 1) + 1, columns=self.names
            ):
                yield line, batch
                line += batch.num_rows

    def scan(self, block: Any, wanted: Collection[int], wordy: Collection[int]) -> Scanned:
        line, table = block[0], as_table(block[1], self.source.name)
        columns: dict[int, Cells] = {}
        for at in wanted:
            cells = columns[at] = table.cells(at, self.utc)
            if not isinstance(cells, Text) and cells.dtype.kind in "iuf":
                cells = columns[at] = cells.astype(np.float64)
            truths = not isinstance(cells, Text) and cells.dtype.kind == "b"
            if at in wordy or truths or may_be_rounded(cells):
                columns[at] = table.labels(at)
        return np.arange(line, line + table.rows), columns


def open_part(
    source: Source, known: Collection[str] = (), categories: Collection[str] = ()
) -> Part:
    """`known` and `categories` are the names and the categories that a model knows, folded."""
    if source.name.lower().endswith((".parquet", ".pq")):
        return ParquetPart(source)
    return TextPart(source, known, categories)


def find_columns(
    wanted: Collection[str], names: Sequence[str | None], source: Source, lists: bool = True
) -> list[int]:
    """The place of each wanted name. A flag's value that is no name may list several."""
    if not wanted:
        return []
    exact = {name: place for place, name in enumerate(names) if name is not None}
    places = {fold(name): place for name, place in exact.items()}
    if source.options.flags and lists:
        parts = ([name] if fold(name) in places else name.split(",") for name in wanted)
        wanted = [name for part in parts for name in part]
    if missing := [name for name in wanted if fold(name) not in places]:
        from difflib import get_close_matches

        close = get_close_matches(fold(missing[0]), places, 1)
        hint = f"Did you mean {names[places[close[0]]]!r}? " if close else ""
        columns = "is no column" if len(missing) == 1 else "are no columns"
        raise source.error(
            f"there {columns} {listed(missing)}. {hint}It has {listed([*exact], 12)}."
        )
    return [exact.get(name, places[fold(name)]) for name in wanted]
