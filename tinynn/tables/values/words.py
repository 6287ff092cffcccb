"""Which spellings are one category: typing varies, but AA and Aa are two genotypes."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, Floats
from ..cells import EXACT_WHOLES, Text, spell
from ..names import quoted
from .conventions import Origin

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))
_SHORT_WORDS = frozenset({"no", "ok", "on", "y", "n", "m", "f", "t"})  # are typed in any case
_MIN_ROWS = 5  # of a spelling, for it to be tested as a category of its own
_MIN_Z_SCORE = 5  # for two spellings' rows to count as different


def loosely(label: str, case_sensitive: bool = False) -> str:
    """Without differences of case, spacing, width, invisible marks or a last full stop."""
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label).translate(_INVISIBLE)
    label = " ".join((label if case_sensitive else label.casefold()).split())
    return label[:-1] if label[-1:] == "." and label[-2:-1].isalpha() else label


def merge_spellings(
    text: Text, keep_case: bool = False, others: Sequence[Array] = ()
) -> tuple[Text, bool, str]:
    """The categories, sorted, each in its commonest spelling; whether case matters; one merger.

    `others` are numbers for each row, such as a target, which may tell two spellings apart.
    """
    counts = text.counts().tolist()
    used = sorted((-count, text.labels[at], at) for at, count in enumerate(counts) if count)
    keys = {at: loosely(label) for _, label, at in used}
    sensitive = False
    if len(set(keys.values())) < len(keys):
        cased = {at: loosely(label, True) for _, label, at in used}
        if len(set(cased.values())) > len(set(keys.values())):
            sensitive = keep_case or text.declared or _case_matters(text, cased, others)
            keys = cased if sensitive else keys
    commonest: dict[str, str] = {}
    merger = ""
    for _, label, at in used:
        chosen = commonest.setdefault(keys[at], label.strip())
        if chosen != label and _tidy(chosen) != _tidy(label):
            merger = f"{quoted(_tidy(label))} as {quoted(chosen)}"
    order = sorted(commonest, key=lambda key: (key.casefold(), key))
    places = {key: place for place, key in enumerate(order)}
    codes = text.spread([places.get(keys.get(at), -1) for at in range(len(counts))], -1, np.intp)  # type: ignore[arg-type]
    return replace(text, codes=codes, labels=[commonest[key] for key in order]), sensitive, merger


def merger_note(name: str, merger: str, origin: Origin) -> str:
    keep = origin.options.spell("categorical", name)
    return f"Merged spellings in column {name!r}, such as {merger} ({keep} keeps letter case)."


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def _case_matters(text: Text, cased: dict[int, str], others: Sequence[Array]) -> bool:
    """Whether common spellings are symbols such as mW and MW, or have rows that differ."""
    rows: Counter[str] = Counter()
    for at, count in enumerate(text.counts().tolist()):
        rows[cased.get(at, "")] += count
    groups: dict[str, list[str]] = {}
    for spelling, _ in (+rows).most_common():
        groups.setdefault(spelling.casefold(), []).append(spelling)
    typed = any(len(key) > 4 or key == "yes" for key, group in groups.items() if len(group) > 1)
    for key, (first, *rest) in groups.items():
        for other in rest:
            usual = {key, key.upper(), key.title()}
            symbol = len(key) <= 2 or (len(key) <= 4 and not usual >= {first, other})
            evenly = 10 * rows[other] >= rows[first]
            if evenly and symbol and not typed and key not in _SHORT_WORDS:
                return True
            if rows[other] >= _MIN_ROWS and others:
                labels = [cased.get(at) for at in range(len(text.labels))]
                a, b = (text.spread([x == s for x in labels], False, bool) for s in (first, other))
                if any(_differ(values[a], values[b]) for values in others):
                    return True
    return False


def _differ(a: Array, b: Array) -> bool:
    """A rank-sum test, which is robust to outliers."""
    _, places, counts = np.unique(np.r_[a, b], return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[places]
    error = ranks.std() * math.sqrt(1 / len(a) + 1 / len(b))
    return bool(abs(ranks[: len(a)].mean() - ranks[len(a) :].mean()) > _MIN_Z_SCORE * error)


def number_in(label: str) -> float | None:
    """The number that a category spells plainly, as 007 and True do."""
    try:
        return None if "_" in label else float(label)  # float() would read 1_2 as 12
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(label.strip().lower())


class Matcher:
    """Finds a label among known ones: as spelled, else loosely, else by the number it spells."""

    def __init__(self, known: dict[str, float], case_sensitive: bool, unseen: float) -> None:
        self._exact, self._case_sensitive, self._unseen = known, case_sensitive, unseen
        numbers = {label: number_in(label) for label in known}
        # Long codes that were all floats in training can only be matched as floats.
        long = [label for label, x in numbers.items() if x and abs(x) >= EXACT_WHOLES]
        self._bound = math.inf if all(spell(numbers[x]) == x for x in long) else EXACT_WHOLES
        self._loose = {key: value for label, value in known.items() for key in self._keys(label)}

    def values(self, text: Text) -> Floats:
        """For each row, the value of the known label that it matches, or NaN for a blank."""
        return text.spread(list(map(self._value, text.labels)), math.nan)

    def _value(self, label: str) -> float:
        if label in self._exact:
            return self._exact[label]
        return next((self._loose[k] for k in self._keys(label) if k in self._loose), self._unseen)

    def _keys(self, label: str) -> list[str | float]:
        # A moment is the same with or without a T, or zeros at its end.
        text = re.sub(r"(?<=^\d{4}-\d\d-\d\d)[T ]([\d:.]+)$", _clock, label)
        number = number_in(label)
        distinct = [number] if number is not None and abs(number) < self._bound else []
        return [loosely(text, self._case_sensitive), *distinct]


def _clock(match: re.Match[str]) -> str:
    return (" " + match[1]).rstrip(" 0:.")
