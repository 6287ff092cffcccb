"""Tells apart the rows of words that may stand above a table: a title, names, units and a rule."""

import re
from collections.abc import Sequence

_JOINING_WORDS = frozenset({"the", "of", "and", "for", "with", "from", "by", "in", "on", "at"})
# What a title calls its table. The second kind is no likely name for a column of numbers.
_CONTENTS = frozenset({"data", "results", "measurements", "readings", "figures", "table", "log"})
_DOCUMENTS = frozenset({"report", "dataset", "database", "spreadsheet", "overview", "statistics"})
_UNIT = r"""(?x) [(\[].*[)\]] | .*[/%°²³^].* | -+ | [kcmnuµ]?[gmslVAWJN] | [kMG]?(Hz|Pa|Wh|W|B)
    | (?i: h | hr | min | sec | ml | deg | rad | rpm | ppm | m?bar | psi | lbs? | ft | usd | eur
         | years | days | hours | minutes | seconds | grams | met(re|er)s | degrees | percent )"""


def is_sentence(words: Sequence[str]) -> bool:
    """Whether words read like "Results of the survey", and not like "Id from to" or "x y z"."""
    if len(words) < 3 or not words[0][:1].isupper() or any("_" in word for word in words):
        return False
    joining = {"from", "in", "on"} if {"to", "out", "off"} & set(words) else set()
    count = sum(word in _JOINING_WORDS - joining for word in words[1:-1])
    return 0 < count <= len(words) / 2


def may_be_title(line: str, spaced: bool, set_apart: bool, ends_above_words: bool) -> bool:
    """Whether a line has two signs of a title. Many a header has one."""
    words = line.replace(",", " ").split()
    if len(words) < 2 or not words[0][0].isupper() or re.search(r"[_(\[]", line):
        return False
    later = [word for word in words[1:] if word[0].isalpha()]
    # A title ends with what it calls the table. Anywhere else, such a word names a column.
    noun = [words[0], *later][-1].lower().rstrip(":.")
    lowered = bool(later) and all(word.islower() and re.fullmatch(r"\D\D+", word) for word in later)
    signs = [
        set_apart,
        noun in _CONTENTS | _DOCUMENTS,
        noun in _DOCUMENTS and not ends_above_words,
        bool(re.search(r": .*[^:]$|^[^.]*\w{4}\.$", line)),
        # Names that spaces part are all in one case, but between commas they may be phrases.
        lowered if spaced else bool(re.search(r", (19|20)\d\d$", line)),
    ]
    return sum(signs) > 1


def are_units(cells: Sequence[str]) -> bool:
    return 3 * sum(bool(re.fullmatch(_UNIT, cell)) for cell in cells) > len(cells)


def is_rule(cells: Sequence[str]) -> bool:
    """A line of dashes under the header, as in Markdown and a database's output."""
    return all(re.fullmatch(r"(:?[-=][-=+:]+)?", cell) for cell in cells) and any(cells)
