"""The flags that say how to read a file, shared by the commands."""

import argparse
import re
import sys
from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from .paths import InputFiles

if TYPE_CHECKING:
    from ..tables.files.source import File
    from ..tables.values.reading import ReadOptions

_MOST_SKIPPED = 1_000_000


def add_files(parser: argparse.ArgumentParser) -> None:
    kinds = "CSV or other text, .gz, .xlsx or .parquet; - for standard input"
    parser.add_argument(
        "files", metavar="FILE", nargs="+", action=InputFiles, help=f"the table: {kinds}"
    )


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file (seldom needed: the layout is detected)")
    add = group.add_argument
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 (default: utf-8)")
    add("--separator", metavar="CHAR", help="between cells: a character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--header", action=argparse.BooleanOptionalAction, help="the first row names the columns")
    add("--skip-lines", type=_lines, action="extend", default=[], metavar="LINES", help="as 1-3,20")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="for dates such as 01/02/03")
    add_list(group, "--blanks", "TEXT", "more ways to write a blank, such as unknown or -999")
    add_list(group, "--not-blanks", "TEXT", "keep NA, ? or the like as a category")


def add_list(group: argparse._ActionsContainer, flag: str, metavar: str, help: str) -> None:
    """A flag that may be repeated, or list several values with commas."""
    group.add_argument(flag, action="append", default=[], metavar=metavar, help=help)


def _lines(text: str) -> list[int]:
    lines: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d+)(?:-(\d+))?\s*", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 0 < first <= last or len(lines) + last - first >= _MOST_SKIPPED:
            raise argparse.ArgumentTypeError(f"{text!r} is not a list of lines such as 1-3,20")
        lines += range(first, last + 1)
    return lines


def as_files(paths: Sequence[str]) -> list["File"]:
    if "-" in paths and sys.stdin is None:
        raise ValueError("there is no standard input to read.")
    return [sys.stdin.buffer if path == "-" else path for path in paths]


def reading_options(arguments: argparse.Namespace) -> "ReadOptions":
    from ..tables.values.reading import ReadOptions

    given: Any = {f.name: getattr(arguments, f.name, f.default) for f in fields(ReadOptions)}
    blanks = {name: _with_parts(given[name]) for name in ("blanks", "not_blanks")}
    return ReadOptions(**given | blanks | {"flags": True})


def _with_parts(values: Any) -> tuple[str, ...]:
    """Each value and its parts between commas, unless it is one number such as -99,9."""
    lists = [value for value in values if not re.fullmatch(r"-?\d+,\d+", value)]
    return tuple(dict.fromkeys(values + [part for value in lists for part in value.split(",")]))
