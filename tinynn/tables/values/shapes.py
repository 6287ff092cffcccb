"""Reduces a text to its shape, which has a 0 for each digit: 12.5 kg becomes 00.0 kg.

Many cells share a shape, so a slow pattern runs once for each shape and not for each cell.
"""

from collections.abc import Sequence

LONGEST = 400  # characters in a number or a date

_DIGITS_TO_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_FULL_WIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_FULL_WIDTH_LEAD_BYTE = b"\xef"  # in UTF-8


def narrowed(texts: Sequence[str]) -> Sequence[str]:
    """Put plain digits and signs in place of the full-width ones of East Asian text."""
    if _FULL_WIDTH_LEAD_BYTE not in "".join(texts).encode(errors="replace"):
        return texts
    return [text.translate(_FULL_WIDTH_TO_ASCII) for text in texts]


def shapes_of(texts: Sequence[str]) -> list[str]:
    """Return each text's shape. All are translated in one call, with a NUL between them."""
    if not texts:
        return []
    data = "\0".join(texts).encode(errors="replace")
    shapes = data.translate(_DIGITS_TO_ZEROS).decode().split("\0")
    if len(shapes) > len(texts):  # a text holds a NUL of its own
        return shapes_of([text.replace("\0", "?") for text in texts])
    return shapes
