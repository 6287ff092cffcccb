"""The ways to write a blank."""

from functools import lru_cache

from ..._native.csv_texts import find
from .texts import Texts, join

# In lower case. Among words, "none" and "null" may be categories, so they stay.
_BLANKS_AMONG_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "?"})
BLANKS = _BLANKS_AMONG_WORDS | {"null", "none", "nat", "-nan", "n.a.", "#na", ".", "\\n"}


class Blanks:
    """The usual spellings, with those that the user adds and without those they take away."""

    def __init__(self, more: tuple[str, ...], less: tuple[str, ...]) -> None:
        def spellings(usual: frozenset[str]) -> set[str]:
            words = usual | {word.strip().lower() for word in more}
            words -= {word.lower() for word in less}
            cased = {spell(word) for word in words for spell in (str.lower, str.upper, str.title)}
            return cased | {word for word in ("NaN", "NaT", *more) if word.lower() in words}

        self.among_words = spellings(_BLANKS_AMONG_WORDS)
        self._joined = join([word for word in spellings(BLANKS) if "\0" not in word])

    def find(self, texts: Texts) -> dict[int, str]:
        """By place, the texts that would be blanks among numbers or dates."""
        places = find(texts.joined, texts.count, self._joined)
        return dict(zip(places, texts.at(places), strict=True)) if places else {}


blanks_for = lru_cache(maxsize=16)(Blanks)
