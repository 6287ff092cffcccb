"""Collects the sentences that tell a user what was left out or reinterpreted."""

from collections.abc import Iterator

from .names import listed


class Notes:
    """Keeps one note for each kind of finding, however many columns have that finding."""

    def __init__(self) -> None:
        self._sentences: dict[str, str] = {}  # by kind of finding
        self._columns: dict[str, dict[str, None]] = {}  # an ordered set for each kind

    def add(self, sentence: str, kind: str = "", column: str = "") -> None:
        """Add a note. Of several notes of one `kind`, later ones only add their column's name."""
        kind = kind or sentence
        self._sentences.setdefault(kind, sentence)
        self._columns.setdefault(kind, {})[column] = None

    def withdraw(self, kind: str) -> None:
        """Take back any note of this kind."""
        self._sentences.pop(kind, None)
        self._columns.pop(kind, None)

    def __iter__(self) -> Iterator[str]:
        for kind, sentence in self._sentences.items():
            others = list(self._columns[kind])[1:]
            if not others:
                yield sentence
            elif len(others) == 1:
                yield f"{sentence} Likewise column {listed(others)}."
            else:
                yield f"{sentence} Likewise columns {listed(others)}."
