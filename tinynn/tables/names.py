"""Compares column names, and shows a user's text in a message."""

import unicodedata
from collections.abc import Sequence
from typing import Any

_LONGEST_QUOTE = 60  # characters


def fold(text: str) -> str:
    """Return the form of a text that ignores letter case, spacing and how accents are stored."""
    composed = unicodedata.normalize("NFC", text.casefold())
    return " ".join(composed.split())


def utf8(text: str) -> bytes:
    """Encode a text, with an escape for any lone surrogate that a file's name or a cell holds."""
    return text.encode(errors="backslashreplace")


def quoted(text: Any) -> str:
    """Return a value's repr, with a long text cut short."""
    if isinstance(text, str) and len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    return repr(text)


def listed(names: Sequence[Any], most: int = 8) -> str:
    """List the first `most` names in quotes, and count the rest."""
    shown = ", ".join(quoted(name) for name in names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most:,} more"
    return shown
