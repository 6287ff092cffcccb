"""Reads lines as programs print them: named readings, a time stamp before the cells, or a tuple."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ..values.amounts import UNIT
from ..values.kinds import NUMBER, kinds_of
from .rows import GAP, Dialect
from .source import Block

_CLOCK = r"""
    (?: (?: \d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}                               # 2024-01-31
          | (?:\w{3},?[ ])? (?:\d\d?[ ]\w{3} | \w{3}[ ]+\d\d?,?) [ ]\d{4}  # Wed, 31 Jan 2024
        ) (?:[T_]|,?[ ]+)
      | (?P<ctime>\w{3}[ ]\w{3}[ ]+\d+[ ])                                # Wed Jan 31
    )?
    \d\d?:\d\d? (?::\d\d? (?:[.:]\d+|,\d{3}(?=[] ]))? )?
    (?:[ ]?[AP]M)? (?:Z|[-+]\d\d:?\d\d|[ ]UTC)?
    (?(ctime) (?:[ ][A-Z]+)? [ ]\d{4} )"""
# A logger or a serial monitor puts this before each line.
_STAMP = rf"""(?mx) ^[ ]*\[? ({_CLOCK})
    (?: \]?[ \t]*(?:-?>|[-:](?=[ ]))[ \t]* | \][ \t]* | [ \t]+ ) (?=[^\s,;|])"""
_STAMPED_EMPTY_LINE = rf"(?mx) ^[ ]*\[? (?:{_CLOCK}) \]?[ \t]*->[ \t]*$"
_TIME_BEFORE_PAIRS = rf"""(?x)
    ^(?:\[|[IWED][ ]\()? ({_CLOCK} | [\d.]+) [-\])\s,;|>:]+
    (?: \[?(?:DEBUG|INFO|WARN|WARNING|ERROR)\W+ )?
    (?: \w+:[ ](?=[^\W\d]\w*[:=]) )?                                      # a tag such as "app: "
"""
_PAIR = rf"""(?x)
    (?: (?P<name> [^\W\d] (?:[\w.()/%°\[\]]|[ ](?=[^\W\d]|[(\[]))* ) [ ]*[:=][ \t]*
      | (?<=\s)(?=[-\d]) )                                                # a second reading
    (?P<value>
        [-+]?[\d.]+(?:,\d+)?(?:[eE][-+]?\d+)? (?:[ ]?(?:{UNIT}|\*[CF]))? (?![^\s,;|])
      | [^\s,;|]* )
    (?:[\s,;|]+|$)"""
_BRACKETS = r"(?m)^[(\[](?=.*, )([^][()\n]*)[)\]]$"  # a tuple or a list, as Python prints it
_TERMINAL_COLOUR = r"\x1b\[[\d;]*m"


def log_dialects(sample: list[str]) -> list[Dialect]:
    """Return dialects for lines of pairs such as T:23.5 H:40, stamped lines, or tuples."""
    later = [line for line in sample[len(sample) // 2 :] if ":" in line or "=" in line]
    most_of_them = len(sample) / 4
    name_lists = Counter(tuple(_pairs(line)) for line in later)
    usual, count = name_lists.most_common(1)[0] if later else ((), 0)
    if usual and count > most_of_them:
        related = [names for names in name_lists if not set(usual).isdisjoint(names)]
        all_names = list(dict.fromkeys(name for names in [usual, *related] for name in names))
        return [Dialect(GAP, partial(_without_names, all_names), all_names)]
    if sum(bool(re.match(_STAMP, line)) for line in later) > most_of_them:
        return [Dialect(mark, partial(_with_stamps_as_cells, mark)) for mark in ",;\t "]
    if re.match(_BRACKETS, sample[len(sample) // 2]):
        return [Dialect(",", partial(re.sub, _BRACKETS, r"\1"))]
    return []


def _with_stamps_as_cells(separator: str, text: str) -> str:
    return re.sub(_STAMP, rf'"\1"{separator}', re.sub(_STAMPED_EMPTY_LINE, "", text))


def _pairs(line: str) -> dict[str, str]:
    """Return each name and its value, if the line holds nothing else but a time before them."""
    if line.startswith("{"):  # JSON
        line = line.replace('"', "")
    line = re.sub(_TERMINAL_COLOUR, "", line.strip(" {}"))
    pairs: dict[str, str] = {}
    position = 0
    if time := re.match(_TIME_BEFORE_PAIRS, line):
        pairs["time"] = time[1]
        position = time.end()
    has_a_name = False
    pattern = re.compile(_PAIR)
    while match := pattern.match(line, position):
        name = match["name"]
        if name in pairs or not (name or pairs):
            break
        if not name:  # a second reading, as in T: 20°C 68°F
            name = f"{list(pairs)[-1]}.2"
        has_a_name = has_a_name or not name.startswith("time.")
        pairs[name] = match["value"]
        position = match.end()
    if has_a_name and position == len(line) and NUMBER in kinds_of(list(pairs.values())):
        return pairs
    return {}


def _without_names(names: Sequence[str], text: str) -> str:
    """Rewrite lines of pairs as their values, in the order of `names`."""
    lines = []
    for line in re.sub(_STAMPED_EMPTY_LINE, "", text).split("\n"):
        pairs = _pairs(line) if line else {}
        if pairs and pairs.keys() <= set(names):
            lines.append(GAP.join(pairs.get(name, "") for name in names))
        else:  # a message, which is known by its first word
            lines.append(re.sub(_STAMP, "", line) if line else "")
    return "\n".join(lines)


def _reading_names(line: str) -> set[str]:
    return _pairs(line).keys() - {"time"}


def has_a_line_for_each_reading(head: str) -> bool:
    """Return whether the text ends in lines such as "T: 23.5" and "H: 40", again and again."""
    last_lines = head.rstrip().rsplit("\n", maxsplit=60)[1:]
    lines = [line for line in last_lines if re.search(r"\w", line)]
    found = [_reading_names(line) for line in lines if re.search(r"\D[:=]", line)]
    lone_names = [min(names) for names in found if len(names) == 1]
    names_repeat = 1 < len(set(lone_names)) <= len(lone_names) / 3
    return names_repeat and 2 * len(lone_names) > len(lines)


def join_readings(blocks: Iterable[Block]) -> Iterator[Block]:
    """Move readings up to one line, until a name comes again or a line holds none."""
    lines: list[str] = []
    first_line = 1  # the number of lines[0]
    row_start = 0  # the place in `lines` of the row that is being put together
    row_names: set[str] = set()
    for number, text in blocks:
        if text.isspace():  # it ends any row, and may have millions of lines
            yield first_line, "\n".join([*lines, text])
            first_line = number + text.count("\n")
            lines, row_start, row_names = [], 0, set()
            continue
        for line in text.split("\n")[:-1]:
            names = _reading_names(line) if line else set()
            if row_names and names and row_names.isdisjoint(names):
                lines[row_start] += "; " + re.sub(_TIME_BEFORE_PAIRS, "", line)
                row_names |= names
                lines.append("")
            else:
                row_start, row_names = len(lines), names
                lines.append(line)
        # The last row may go on in the next block.
        yield first_line, "\n".join([*lines[:row_start], ""])
        first_line += row_start
        lines, row_start = lines[row_start:], 0
    yield first_line, "\n".join([*lines, ""])
