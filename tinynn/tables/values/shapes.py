"""A text's shape has a 0 for each digit. Many cells share one, so patterns run once a shape."""

from collections.abc import Sequence

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width forms of ASCII
LONGEST = 400  # characters in a number or a date


def narrowed(texts: Sequence[str]) -> Sequence[str]:
    """With plain digits and signs in place of the full-width ones of East Asian text."""
    wide = b"\xef" in "".join(texts).encode(errors="replace")
    return [text.translate(_NARROW) for text in texts] if wide else texts


def shapes_of(texts: Sequence[str]) -> list[str]:
    shapes = "\0".join(texts).encode(errors="replace").translate(_ZEROS).decode().split("\0")
    if len(shapes) > len(texts):  # a text holds a NUL, or there are none
        return shapes_of([text.replace("\0", "?") for text in texts]) if texts else []
    return shapes
