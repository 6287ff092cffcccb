"""Reads a Parquet file through pyarrow, in batches, with the types that the file states."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..cells import Cells, as_text, holds
from ..containers import as_cells, zone_of
from ..names import listed
from ..table import pandas_index_in
from .file_table import FileTable, Scanned, as_file_cells
from .source import Source

Batch = tuple[int, Any]  # the line of its first row, and an Arrow table

_CELLS_IN_A_BATCH = 2**18
_FIRST_LINE = 2  # messages count the rows as in a CSV file, whose line 1 is the header


class ParquetTable(FileTable):
    """Reads only the selected columns, so that one which holds lists can be left out."""

    has_nulls = True
    has_lines = False

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        with source.library_errors("Parquet", "pyarrow"):
            from pyarrow.parquet import ParquetFile

            # In nanoseconds, which is the default, dates past 2262 would wrap around.
            self._file = ParquetFile(source.stream, coerce_int96_timestamp_unit="us")
            self._schema = self._file.schema_arrow
            index = pandas_index_in(self._schema)
            self._categorical = self._categorical_names()
        if left_out := [name for name, as_column in index.items() if as_column is None]:
            source.notes.add(f"Left out {listed(left_out)}, the index that pandas stored.")
        self._fields = [field for field in self._schema if field.name not in left_out]
        self._fields.sort(key=lambda field: field.name not in index)  # the last is often the target
        if not self._fields:
            raise source.error("there is no table in it.")
        self._set_names([index.get(field.name) or field.name for field in self._fields])

    def _categorical_names(self) -> set[str]:
        """Return the columns that were categorical when written. Only text comes back as such."""
        import pyarrow

        described = (self._schema.pandas_metadata or {}).get("columns", ())
        names = {each["name"] for each in described if each.get("pandas_type") == "categorical"}
        stored = (self._file.metadata.metadata or {}).get(b"ARROW:schema")
        if stored:
            schema = pyarrow.ipc.read_schema(pyarrow.py_buffer(base64.b64decode(stored)))
            names |= {field.name for field in schema if pyarrow.types.is_dictionary(field.type)}
        return names

    def blocks(self) -> Iterator[Batch]:
        """Yield the selected columns in batches of rows."""
        import pyarrow

        for place in self._wanted:
            stored_type = self._fields[place].type
            if pyarrow.types.is_nested(getattr(stored_type, "storage_type", stored_type)):
                problem = f"it holds {stored_type}, and a cell must be one number, date or text."
                raise self._unreadable(place, problem)
        names = list(dict.fromkeys(self._fields[place].name for place in self._wanted))
        rows = _CELLS_IN_A_BATCH // max(len(names), 1) + 1
        line = _FIRST_LINE
        with self.source.library_errors("Parquet", "pyarrow"):
            for batch in self._file.iter_batches(batch_size=rows, columns=names):
                yield line, pyarrow.Table.from_batches([batch])
                line += batch.num_rows
            if line == _FIRST_LINE:
                yield line, self._schema.empty_table()

    def read(self, blocks: list[Batch]) -> Scanned:
        """Return the selected columns of some batches."""
        import pyarrow

        first_line = blocks[0][0]
        table = pyarrow.concat_tables([batch for _, batch in blocks])
        names = [field.name for field in self._fields]
        columns = {}
        for place in self._wanted:
            namesakes = table.schema.get_all_field_indices(names[place])
            earlier = names[:place].count(names[place]) if len(namesakes) > 1 else 0
            columns[place] = self._cells(table.column(namesakes[earlier]), place)
        return Scanned(np.arange(first_line, first_line + table.num_rows), columns)

    def _cells(self, column: Any, place: int) -> Cells:
        import pyarrow

        try:
            cells = as_cells(column, "it", self._zones.get(place, ""))
            if holds(cells, "M") and place not in self._zones:
                self.stated_zones[str(self.names[place])] = zone_of(column, "it")
            cells = as_file_cells(cells, column)
        except (pyarrow.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise self._unreadable(place, f"its {column.type} cannot be read: {error}.") from None
        if self._fields[place].name in self._categorical and not holds(cells, "Mm"):
            return replace(as_text(cells), declared=True)
        return cells
