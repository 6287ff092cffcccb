"""How column names match, and how a user's text appears in a message."""

import unicodedata
from collections.abc import Sequence
from typing import Any


def fold(text: str) -> str:
    """The form of `text` that ignores letter case, stray spaces and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text.casefold()).split())


def utf8(text: str) -> bytes:
    """With an escape for a lone surrogate, which a file's name or a cell can hold."""
    return text.encode(errors="backslashreplace")


def quoted(text: Any) -> str:
    return repr(text[:57] + "..." if isinstance(text, str) and len(text) > 60 else text)


def listed(names: Sequence[Any], most: int = 8) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest
