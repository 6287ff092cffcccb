"""Short ways to write a workbook and to read a file with its notes."""

import re
import warnings
import zipfile

import openpyxl
from csv_cases import plain

import tinynn as tn


def save_sheets(path, sheets, change=None):
    """Write each sheet's rows. `change` may then alter the workbook before it is saved."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    if change:
        change(book)
    book.save(path)
    return path


def edit_part(path, part, pattern, replacement):
    """Change the XML inside a workbook, to make it as another program would have written it."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts[part], count = re.subn(pattern, replacement, parts[part])
    assert count
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


def read_file(path, **options):
    """Return a file's columns as lists, and its notes."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = tn.read_csv(path, **options)
    return {name: plain(column) for name, column in table.items()}, [str(w.message) for w in caught]
