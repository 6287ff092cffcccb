"""Defines the flags that say how to read a file, which the commands share."""

import argparse
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .paths import InputFiles

if TYPE_CHECKING:  # these load NumPy, which `--help` should not wait for
    from ..tables.files.source import File
    from ..tables.values.reading import ReadOptions

_MOST_SKIPPED = 1_000_000  # lines


def add_files(parser: argparse.ArgumentParser) -> None:
    """Add the argument that names the table's files."""
    kinds = "CSV or other text, ARFF, .gz, .xlsx or .parquet; - for standard input"
    parser.add_argument(
        "files", metavar="FILE", nargs="+", action=InputFiles, help=f"the table: {kinds}"
    )


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each option of `read_csv` that is not about one column."""
    group = parser.add_argument_group("reading the file (seldom needed: the layout is detected)")
    add = group.add_argument
    add("--sheet", help="a workbook's sheet, by name or from 0 (default: the first with a table)")
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--separator", metavar="CHAR", help="between cells: a character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--header", action=argparse.BooleanOptionalAction, help="the first row names the columns")
    add("--skip-lines", type=_lines, action="extend", default=[], metavar="LINES", help="as 1-3,20")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="for dates such as 01/02/03")
    add_list(group, "--blanks", "TEXT", "more ways to write a blank, such as unknown or -999")
    add_list(group, "--not-blanks", "TEXT", "keep NA, ? or the like as a category")


def add_list(group: argparse._ActionsContainer, flag: str, metavar: str, help: str) -> None:
    """Add a flag that may be repeated, or list several values with commas."""
    group.add_argument(flag, action="append", default=[], metavar=metavar, help=help)


def _lines(text: str) -> list[int]:
    """Parse a list of line numbers and ranges, such as 1-3,20."""
    mistake = argparse.ArgumentTypeError(f"{text!r} is not a list of lines such as 1-3,20")
    lines: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d+)(?:-(\d+))?\s*", part)
        if not match:
            raise mistake
        first = int(match[1])
        last = int(match[2] or first)
        if not 0 < first <= last or len(lines) + last - first >= _MOST_SKIPPED:
            raise mistake
        lines += range(first, last + 1)
    return lines


def as_files(paths: Sequence[str]) -> list["File"]:
    """Return the paths, with standard input in place of "-"."""
    if "-" in paths and sys.stdin is None:
        raise ValueError("there is no standard input to read.")
    return [sys.stdin.buffer if path == "-" else path for path in paths]


def reading_options(arguments: argparse.Namespace) -> "ReadOptions":
    """Return the options that the flags set. Only `train` has those about columns."""
    from ..tables.files.formats import check_sheet_option
    from ..tables.values.reading import ReadOptions

    options = ReadOptions(
        encoding=arguments.encoding,
        separator=arguments.separator,
        decimal=arguments.decimal,
        header=arguments.header,
        skip_lines=arguments.skip_lines,
        date_order=arguments.date_order,
        blanks=_with_parts(arguments.blanks),
        not_blanks=_with_parts(arguments.not_blanks),
        categorical=tuple(getattr(arguments, "categorical", ())),
        drop=tuple(getattr(arguments, "drop", ())),
        sheet=arguments.sheet,
        flags=True,
    )
    check_sheet_option([*arguments.files, *getattr(arguments, "test", ())], options)
    return options


def _with_parts(values: list[str]) -> tuple[str, ...]:
    """Return each value and its parts between commas, unless it is one number such as -99,9."""
    parts = list(values)
    for value in values:
        if not re.fullmatch(r"-?\d+,\d+", value):
            parts += value.split(",")
    return tuple(dict.fromkeys(parts))
