"""The one rule by which column names and categories match."""

import unicodedata


def fold(text: str) -> str:
    """The form of `text` that ignores letter case, stray spaces and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text.casefold()).split())
