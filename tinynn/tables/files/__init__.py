"""Finds the table in a file, and reads its cells.

`reader` drives every format through one interface, `FileTable`:

    text      `dialects` and `logs` split lines into cells, and `scanning` makes columns of them
    sheets    `workbook` loads a sheet's cells with their types
    parquet   the file states its columns and their types
    arff      so does this one

Text and sheets share `layout`, `header` and `totals`, which tell a table's rows from other rows.
"""
