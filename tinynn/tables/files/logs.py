"""Lines as programs print them: named readings, a time stamp before the cells, or a tuple."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ..values.amounts import UNIT
from ..values.kinds import NUMBER, kinds_of
from .rows import GAP, Dialect
from .source import Block

_CLOCK = r"""(?: (?: \d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}
          | (?:\w{3},?[ ])? (?:\d\d?[ ]\w{3} | \w{3}[ ]+\d\d?,?) [ ]\d{4} ) (?:[T_]|,?[ ]+)
        | (?P<ctime>\w{3}[ ]\w{3}[ ]+\d+[ ]) )?
    \d\d?:\d\d?(?::\d\d?(?:[.:]\d+|,\d{3}(?=[] ]))?)? (?:[ ]?[AP]M)? (?:Z|[-+]\d\d:?\d\d|[ ]UTC)?
    (?(ctime)(?:[ ][A-Z]+)?[ ]\d{4})"""
# What a logger or a serial monitor puts before each line.
_STAMP = rf"""(?mx) ^[ ]*\[? ({_CLOCK})
    (?: \]?[ \t]*(?:-?>|[-:](?=[ ]))[ \t]* | \][ \t]* | [ \t]+ ) (?=[^\s,;|])"""
_TIME_BEFORE_PAIRS = rf"""(?x) ^(?:\[|[IWED][ ]\()? ({_CLOCK} | [\d.]+) [-\])\s,;|>:]+
    (?: \[?(?:DEBUG|INFO|WARN|WARNING|ERROR)\W+ )? (?: \w+:[ ](?=[^\W\d]\w*[:=]) )?"""
_BRACKETS = r"(?m)^[(\[](?=.*, )([^][()\n]*)[)\]]$"  # a tuple or a list, as Python prints it
_PAIR = rf"""(?x) (?: ([^\W\d](?:[\w.()/%°\[\]]|[ ](?=[^\W\d]|[(\[]))*) [ ]*[:=][ \t]*
    | (?<=\s)(?=[-\d]) )
    ( [-+]?[\d.]+(?:,\d+)?(?:[eE][-+]?\d+)?(?:[ ]?(?:{UNIT}|\*[CF]))? (?![^\s,;|]) | [^\s,;|]* )
    (?:[\s,;|]+|$)"""


def log_dialects(sample: list[str]) -> Iterator[Dialect]:
    """Lines that are pairs such as T:23.5 H:40, begin with a time stamp, or stand in brackets."""
    later = [line for line in sample[len(sample) // 2 :] if ":" in line or "=" in line]
    found = Counter(tuple(_pairs(line)) for line in later)
    usual, count = max(found.items(), key=lambda item: item[1], default=((), 0))
    if usual and 4 * count > len(sample):
        names = [*{n: 0 for each in (usual, *found) if {*usual} & {*each} for n in each}]
        yield Dialect(GAP, partial(_without_names, names), names)
    elif 4 * sum(bool(re.match(_STAMP, line)) for line in later) > len(sample):
        yield from (Dialect(mark, partial(re.sub, _STAMP, rf'"\1"{mark}')) for mark in ",;\t ")
    elif re.match(_BRACKETS, sample[len(sample) // 2]):
        yield Dialect(",", partial(re.sub, _BRACKETS, r"\1"))


def _pairs(line: str) -> dict[str, str]:
    """Each name and its value, if the line holds nothing else but a time before them."""
    line = (line.replace('"', "") if line[:1] == "{" else line).strip(" {}")
    line = re.sub(r"\x1b\[[\d;]*m", "", line)  # a terminal's colours
    time, pair = re.match(_TIME_BEFORE_PAIRS, line), re.compile(_PAIR)
    pairs, at = ({"time": time[1]}, time.end()) if time else ({}, 0)
    while (match := pair.match(line, at)) and match[1] not in pairs and (match[1] or pairs):
        name = match[1] or f"{[*pairs][-1]}.2"  # a second reading, as in T: 20°C 68°F
        pairs[name], at = match[2], match.end()
    named = any(not name.startswith("time.") for name in [*pairs][bool(time) :])
    return pairs if named and at == len(line) and NUMBER in kinds_of([*pairs.values()]) else {}


def _without_names(names: Sequence[str], text: str) -> str:
    lines = text.split("\n")
    for index, pairs in enumerate(map(_pairs, lines)):
        if pairs and pairs.keys() <= set(names):
            lines[index] = GAP.join(pairs.get(name, "") for name in names)
        else:  # a message, which is known by its first word
            lines[index] = re.sub(_STAMP, "", lines[index])
    return "\n".join(lines)


def has_a_line_for_each_reading(head: str) -> bool:
    """Whether it ends in lines such as "T: 23.5" and "H: 40", with names that keep coming again."""
    lines = [line for line in head.rsplit("\n", 60)[1:] if re.search(r"\w", line)]
    found = (_pairs(line).keys() - {"time"} for line in lines if re.search(r"\D[:=]", line))
    names = [min(each) for each in found if len(each) == 1]
    return 2 * len(names) > len(lines) and 1 < len(set(names)) <= len(names) / 3


def join_readings(blocks: Iterable[Block]) -> Iterator[Block]:
    """Move readings up to one line, until a name comes again or a line holds none."""
    lines: list[str] = []
    names: set[str] = set()
    number, start = 1, 0
    for _, text in blocks:
        for line in text.split("\n")[:-1]:
            found = _pairs(line).keys() - {"time"}
            if names and found and names.isdisjoint(found):
                lines[start] += "; " + re.sub(_TIME_BEFORE_PAIRS, "", line)
                names, line = names | found, ""
            else:
                names, start = found, len(lines)
            lines.append(line)
        yield number, "\n".join([*lines[:start], ""])  # the last row may go on in the next block
        lines, number, start = lines[start:], number + start, 0
    yield number, "\n".join([*lines, ""])
