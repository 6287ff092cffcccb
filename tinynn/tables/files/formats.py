"""Chooses the reader for a file's format."""

from collections.abc import Sequence

from ..values.reading import ReadOptions
from .arff import ArffTable, is_arff
from .file_table import FileTable, Vocabulary
from .parquet import ParquetTable
from .sheets import SheetTable
from .source import File, Source, name_of
from .text import TextTable, read_head

_WORKBOOK_ENDINGS = (".xlsx", ".xlsm")
_PARQUET_ENDINGS = (".parquet", ".pq")


def find_table(source: Source, known: Vocabulary | None = None) -> FileTable:
    """Return the table in a file. `known` is given if the file is read for a model."""
    name = source.name.lower()
    if name.endswith(_WORKBOOK_ENDINGS):
        return SheetTable(source, known)
    if name.endswith(_PARQUET_ENDINGS):
        return ParquetTable(source)
    blocks = source.blocks()
    head = read_head(blocks)
    if is_arff(head):
        return ArffTable(source, head, blocks)
    return TextTable(source, known, head, blocks)


def check_sheet_option(files: Sequence[File], options: ReadOptions) -> None:
    """Refuse the option `sheet` if none of the files is a workbook."""
    names = [name_of(file) for file in files]
    has_workbook = any(name.lower().endswith(_WORKBOOK_ENDINGS) for name in names)
    if options.sheet is not None and names and not has_workbook:
        option = options.spell("sheet", options.sheet)
        raise ValueError(f"{option} is for a workbook, and {names[0]} does not end in .xlsx.")
