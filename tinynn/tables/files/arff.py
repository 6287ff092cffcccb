"""Reads ARFF, the format of Weka, whose header states each column's name and type."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, NoReturn

import numpy as np

from ...reporting import counted
from ..cells import Cells, Text, as_spelled
from ..containers import as_cells
from ..names import quoted
from ..values.conventions import Remedy
from ..values.kinds import BLANKS, DATE, kinds_of, spellings
from .file_table import FileTable, Scanned, as_file_cells, normalised
from .source import Block, Source

_DATA_LINE = re.compile(r"(?im)^[ \t]*@data[ \t]*(%.*)?\n")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = rf"(?i)\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)"
_ESCAPE = r"\\(?:u(?P<hex>[0-9a-fA-F]{4})|(?P<octal>[0-3]?[0-7]{1,2})|(?P<character>.))"
_ESCAPED_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}
_YEARS_AHEAD = 20  # Java puts a two-digit year in the century that ends this far from now
# The letters of Java's SimpleDateFormat, and those of strptime.
_DATE_CODES = {
    "yy": "%y",
    "y": "%Y",
    "M": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%d",
    "D": "%j",
    "E": "%a",
    "EEEE": "%A",
    "H": "%H",
    "h": "%I",
    "a": "%p",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "z": "%Z",
    "Z": "%z",
    "X": "%z",
}


class _Attribute(NamedTuple):
    """Describes a column, as the header declares it."""

    name: str
    kind: str  # "numeric", "nominal", "string" or "date"
    categories: frozenset[str] = frozenset()
    date_format: str = ""  # for strptime; without one, the dates are in ISO 8601


def is_arff(head: str) -> bool:
    """Return whether the start of a file has the declarations of ARFF."""
    if "@" not in head or not _DATA_LINE.search(head):
        return False
    return re.search(r"(?im)^[ \t]*@attribute\s", head) is not None


class ArffTable(FileTable):
    """Reads dense rows, given the `head` of the file and the `rest` of its blocks."""

    has_nulls = True

    def __init__(self, source: Source, head: str, rest: Iterator[Block]) -> None:
        super().__init__(source)
        data_line = _DATA_LINE.search(head)
        assert data_line
        declarations = head[: data_line.start()].split("\n")
        self._attributes = [
            self._declared(match[1], match[2], line)
            for line, text in enumerate(declarations, start=1)
            if (match := re.fullmatch(_ATTRIBUTE, text))
        ]
        if not self._attributes:
            raise source.error("it declares no attribute before @data.")
        self._set_names([attribute.name for attribute in self._attributes])
        self._blocks = chain([(len(declarations) + 1, head[data_line.end() :])], rest)

    def _declared(self, name: str, declaration: str, line: int) -> _Attribute:
        name = _unquoted(name)
        if nominal := re.fullmatch(r"\{(.*?)\}\s*(%.*)?", declaration.strip()):
            labels = [label for label in _values_in(nominal[1]) if label is not None]
            return _Attribute(name, "nominal", frozenset(normalised(as_spelled(labels)).labels))
        if re.match(r"(?i)numeric|real|integer", declaration):
            return _Attribute(name, "numeric")
        if re.match(r"(?i)string", declaration):
            return _Attribute(name, "string")
        if date := re.match(rf"(?i)date\s*({_QUOTED}|[^%]*)", declaration):
            date_format = self._strptime_format(_unquoted(date[1].strip()), line)
            return _Attribute(name, "date", date_format=date_format)
        problem = f"the type {quoted(declaration)} is not numeric, nominal, string or date."
        raise self.source.error(problem, line, name)

    def _strptime_format(self, pattern: str, line: int) -> str:
        """Translate a pattern of Java's SimpleDateFormat, such as yyyy-MM-dd'T'HH:mm."""
        codes = []
        for part in re.finditer(r"'(?P<quoted>[^']*)'|(?P<letter>[a-zA-Z])(?P=letter)*|.", pattern):
            if part["letter"]:
                code = _DATE_CODES.get(part[0]) or _DATE_CODES.get(part["letter"])
                if code is None:
                    problem = f"{part[0]!r} in the date format {quoted(pattern)} is not supported."
                    raise self.source.error(problem, line)
                codes.append(code)
            else:
                literal = part["quoted"] or part[0][0]  # two quotes in a row stand for one
                codes.append(literal.replace("%", "%%"))
        fields = [code for code in codes if re.fullmatch("%[a-zA-Z]", code)]
        if len(set(fields)) < len(fields):
            raise self.source.error(f"the date format {quoted(pattern)} repeats a part.", line)
        return "".join(codes)

    def blocks(self) -> Iterator[Block]:
        """Yield the lines after @data."""
        return self._blocks

    def read(self, blocks: list[Block]) -> Scanned:
        """Return the selected columns, each with the type that its attribute declares."""
        lines, rows = [], []
        for line, record in _data_lines(blocks):
            lines.append(line)
            rows.append(self._row(record, line))
        columns = {}
        for place in self._wanted:
            text = normalised(as_spelled([row[place] for row in rows]))
            columns[place] = self._typed(text, place, lines)
        return Scanned(np.array(lines, dtype=np.intp), columns)

    def _row(self, text: str, line: int) -> Sequence[str | None]:
        if text.startswith("{"):
            problem = "sparse rows are not supported. Convert them with Weka's SparseToNonSparse."
            raise self.source.error(problem, line)
        values = _values_in(text)
        width = len(self._attributes)
        while len(values) > width and values[-1] == "":
            values.pop()
        if len(values) == width:
            return values
        if len(values) == width + 1 and re.fullmatch(r"\{.*\}", values[-1] or ""):
            problem = "weighted rows are not supported. Declare the weights as an attribute."
            raise self.source.error(problem, line)
        raise self.source.error(
            f"this row has {counted(len(values), 'value')}, but the header declares "
            f"{counted(width, 'attribute')}. Correct it, or pass "
            f"{self.source.options.spell('skip_lines', line)}.",
            line,
        )

    def _typed(self, text: Text, place: int, lines: list[int]) -> Cells:
        """Convert a column's text to its declared type. A cell that is not of that type raises."""
        attribute = self._attributes[place]
        if attribute.kind == "string":
            return replace(text, declared=True)
        options = self.source.options
        blanks = spellings(BLANKS, options.blanks, options.not_blanks)
        values: list[object] = []
        for code, label in enumerate(text.labels):
            try:
                values.append(_converted(label, attribute))
            except ValueError:
                if label not in blanks:
                    row = int((text.codes == code).argmax())
                    self._refuse_cell(label, lines[row], place)
                values.append(None)
        is_iso_date = attribute.kind == "date" and not attribute.date_format
        if attribute.kind == "nominal" or is_iso_date:
            labels = ["" if value is None else str(value) for value in values]
            return replace(text.relabelled(labels), declared=not is_iso_date)
        by_code = as_cells([*values, None], attribute.name, self._zones.get(place, ""))
        return as_file_cells(by_code, [*values, None])[text.codes]

    def _refuse_cell(self, label: str, line: int, place: int) -> NoReturn:
        attribute = self._attributes[place]
        declared = {
            "numeric": "a number",
            "nominal": "among the attribute's values",
            "date": "a date in the attribute's format",
        }
        remedy = Remedy("blanks", label[:50], "if it means no value")
        advice = self._conventions.origin.advice([remedy], first="Correct it")
        problem = f"{quoted(label)} is not {declared[attribute.kind]}. {advice}"
        raise self.source.error(problem, line, self.names[place])


def _data_lines(blocks: list[Block]) -> Iterator[tuple[int, str]]:
    """Yield each line that is neither empty nor a comment, with its number."""
    for line, text in blocks:
        counted_to = 0
        for match in re.finditer(r"\S.*", text):
            line += text.count("\n", counted_to, match.start())
            counted_to = match.start()
            if not match[0].startswith("%"):
                yield line, match[0]


def _converted(label: str, attribute: _Attribute) -> object:
    """Return a cell as the attribute's type, or raise ValueError."""
    if attribute.kind == "numeric":
        is_code = label.isdecimal() and len(label) < 100  # a float64 may be too short for it
        return int(label) if is_code else float(label)
    if attribute.kind == "date":
        return _as_date(label, attribute.date_format)
    if label not in attribute.categories:
        raise ValueError(label)
    return label


def _as_date(label: str, date_format: str) -> datetime.datetime | datetime.time | str:
    """Return a date, or a time if the format has no day. ISO 8601 is left to the typing layer."""
    if not date_format:
        if kinds_of([label]) != DATE:
            raise ValueError(label)
        return label
    date = datetime.datetime.strptime(label, date_format)
    if not re.search("%[yYmbBdj]", date_format):
        return date.time()
    if "%y" in date_format and date.year > datetime.date.today().year + _YEARS_AHEAD:
        return date.replace(year=date.year - 100)
    return date


def _values_in(text: str) -> list[str | None]:
    """Split a row, or a list of nominal values, up to any comment. A bare ? gives None."""
    if "," in text and not re.search("""['"%]""", text):
        values = [value.strip() for value in text.split(",")]
    else:
        values = _quoted_values_in(text)
    return [None if value == "?" else _unquoted(value) for value in values]


def _quoted_values_in(text: str) -> list[str]:
    """Split at commas outside quotes or, if there are none, at spaces and tabs."""
    values = [""]
    words = []
    # A quote opens a value only at the start of a word: O'Brien has none.
    for token in re.findall(rf"{_QUOTED}|%.*|,|\s+|[^\s,%]+", text):
        if token == ",":
            values.append("")
        elif not token.startswith("%"):
            values[-1] += token
            if not token.isspace():
                words.append(token)
    return [value.strip() for value in values] if len(values) > 1 else words


def _unquoted(value: str) -> str:
    """Remove any quotes around a value, and undo the backslash escapes between them."""
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    text = re.sub(_ESCAPE, _escaped_character, value[1:-1])
    # Java writes a character past U+FFFF as two escapes, which UTF-16 joins again.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped_character(escape: re.Match[str]) -> str:
    if escape["hex"]:
        return chr(int(escape["hex"], 16))
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    return _ESCAPED_LETTERS.get(escape["character"], escape["character"])
