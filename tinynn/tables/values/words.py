"""Decides which spellings are one category: typing varies, but AA and Aa are two genotypes."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, Floats, Mask
from ..cells import EXACT_WHOLES, Text, spell
from ..names import quoted
from .conventions import Origin

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))
_SHORT_WORDS = frozenset({"no", "ok", "on", "y", "n", "m", "f", "t"})  # are typed in any case
_LONGEST_SYMBOL = 4  # characters; a longer label is a word
_MIN_ROWS = 5  # of a spelling, for it to be tested as a category of its own
_MIN_Z_SCORE = 5  # for two spellings' rows to count as different
_ISO_CLOCK = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[T ]([\d:.]+)$")


def loosely(label: str, case_sensitive: bool = False) -> str:
    """Return a label without differences of case, spacing, width, hidden marks or a full stop."""
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label).translate(_INVISIBLE)
    if not case_sensitive:
        label = label.casefold()
    label = " ".join(label.split())
    if label.endswith(".") and label[-2:-1].isalpha():
        return label[:-1]
    return label


def merge_spellings(
    text: Text, keep_case: bool = False, others: Sequence[Array] = ()
) -> tuple[Text, bool, str]:
    """Give each category its commonest spelling, and sort the categories.

    `others` are numbers for each row, such as a target, which may tell two spellings apart. Returns
    the text, whether letter case tells its categories apart, and one example of a merger or "".
    """
    counts = text.counts().tolist()
    used = [code for code, count in enumerate(counts) if count]
    used.sort(key=lambda code: (-counts[code], text.labels[code]))
    keys = {code: loosely(text.labels[code]) for code in used}
    case_sensitive = False
    if len(set(keys.values())) < len(keys):
        cased_keys = {code: loosely(text.labels[code], case_sensitive=True) for code in used}
        if len(set(cased_keys.values())) > len(set(keys.values())):
            case_sensitive = keep_case or text.declared or _case_matters(text, cased_keys, others)
        if case_sensitive:
            keys = cased_keys

    commonest: dict[str, str] = {}
    merger = ""
    for code in used:
        label = text.labels[code]
        chosen = commonest.setdefault(keys[code], label.strip())
        if chosen != label and _tidy(chosen) != _tidy(label):
            merger = f"{quoted(_tidy(label))} as {quoted(chosen)}"

    order = sorted(commonest, key=lambda key: (key.casefold(), key))
    places = {key: place for place, key in enumerate(order)}
    new_codes = [places[keys[code]] if code in keys else -1 for code in range(len(counts))]
    codes = text.spread(new_codes, blank=-1, dtype=np.intp)
    merged = replace(text, codes=codes, labels=[commonest[key] for key in order])
    return merged, case_sensitive, merger


def note_merger(origin: Origin, name: str, merger: str) -> None:
    """Tell the user of a merger that `merge_spellings` returned, if there was one."""
    if merger:
        keep = origin.options.spell("categorical", name)
        note = f"Merged spellings in column {name!r}, such as {merger} ({keep} keeps letter case)."
        origin.note(note, kind="merged spellings", column=name, lost=True)


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def _case_matters(text: Text, cased_keys: dict[int, str], others: Sequence[Array]) -> bool:
    """Return whether common spellings are symbols such as mW and MW, or have rows that differ."""
    counts = text.counts().tolist()
    rows: Counter[str] = Counter()
    for code, spelling in cased_keys.items():
        rows[spelling] += counts[code]
    groups: dict[str, list[str]] = {}  # the spellings of each word, the commonest first
    for spelling, _ in rows.most_common():
        groups.setdefault(spelling.casefold(), []).append(spelling)
    varied = {word: group for word, group in groups.items() if len(group) > 1}
    typed_carelessly = any(len(word) > _LONGEST_SYMBOL or word == "yes" for word in varied)

    def rows_spelled(spelling: str) -> Mask:
        return text.rows_with([cased_keys.get(code) == spelling for code in range(len(counts))])

    for commonest, *rarer in varied.values():
        for spelling in rarer:
            is_common = 10 * rows[spelling] >= rows[commonest]
            if is_common and not typed_carelessly and _are_symbols(commonest, spelling):
                return True
            if rows[spelling] >= _MIN_ROWS and others:
                first, second = rows_spelled(commonest), rows_spelled(spelling)
                if any(_differ(values[first], values[second]) for values in others):
                    return True
    return False


def _are_symbols(first: str, second: str) -> bool:
    """Return whether two spellings of one word are very short, or mix cases as typists do not."""
    word = first.casefold()
    if word in _SHORT_WORDS or len(word) > _LONGEST_SYMBOL:
        return False
    usual_cases = {word, word.upper(), word.title()}
    return len(word) <= 2 or not usual_cases.issuperset({first, second})


def _differ(first: Array, second: Array) -> bool:
    """Compare two samples by a rank-sum test, which is robust to outliers."""
    both = np.concatenate([first, second])
    _, places, counts = np.unique(both, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[places]
    difference = ranks[: len(first)].mean() - ranks[len(first) :].mean()
    standard_error = ranks.std() * math.sqrt(1 / len(first) + 1 / len(second))
    return bool(abs(difference) > _MIN_Z_SCORE * standard_error)


def number_in(label: str) -> float | None:
    """Return the number that a category spells plainly, as 007 and True do, or None."""
    if "_" in label:  # float() would read 1_2 as 12
        return None
    try:
        return float(label)
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(label.strip().lower())


class Matcher:
    """Finds a label among known ones: as spelled, else loosely, else by the number it spells.

    `known` has a value for each known label, and any other label gets the value `unseen`.
    """

    def __init__(self, known: dict[str, float], case_sensitive: bool, unseen: float) -> None:
        self._exact = known
        self._case_sensitive = case_sensitive
        self._unseen = unseen
        # Long codes are not matched as numbers, unless they were all floats in training.
        any_exact = any(_is_finer_than_a_float(label) for label in known)
        self._number_limit = EXACT_WHOLES if any_exact else math.inf
        self._loose: dict[str | float, float] = {}
        for label, value in known.items():
            text, *numbers = self._keys(label)
            self._loose[text] = value
            if numbers:
                self._loose[numbers[0]] = value
                self._loose.setdefault(numbers[-1], value)

    def values(self, text: Text) -> Floats:
        """Return, for each row, the value of the known label that it matches, or NaN if blank."""
        return text.spread([self._value(label) for label in text.labels], blank=math.nan)

    def _value(self, label: str) -> float:
        if label in self._exact:
            return self._exact[label]
        for key in self._keys(label):
            if key in self._loose:
                return self._loose[key]
        return self._unseen

    def _keys(self, label: str) -> list[str | float]:
        """Return a label's loose spelling and then any numbers that it stands for, best first."""
        text = loosely(_ISO_CLOCK.sub(_shortest_clock, label), self._case_sensitive)
        number = number_in(label)
        if number is None or not abs(number) < self._number_limit:
            return [text]
        return [text, number, _before_widening(number)]


def _is_finer_than_a_float(label: str) -> bool:
    """Return whether a label is a long code with more digits than a float64 would spell."""
    number = number_in(label)
    return number is not None and abs(number) >= EXACT_WHOLES and spell(number) != label


def _shortest_clock(match: re.Match[str]) -> str:
    """Spell the time of an ISO date in one way, with or without a T or zeros at its end."""
    return f" {match[1]}".rstrip(" 0:.")


def _before_widening(number: float) -> float:
    """Return 0.2 for 0.20000000298023224, which is what a float32 of 0.2 becomes as a float64."""
    if number.is_integer():
        return number
    narrow = np.float32(number)
    return float(str(narrow)) if float(narrow) == number else number
