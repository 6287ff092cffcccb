"""Many texts held as one string of bytes, so that a million dates need no string each."""

import unicodedata
from collections.abc import Iterable, Sequence

from ..._native.csv_texts import Shapes, pick
from ..names import fold

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width forms of ASCII
_OTHER_SPACES = "\xa0\u2007\u2009\u202f\u3000"  # the scanner trims only spaces and tabs


def join(texts: Sequence[str]) -> bytes:
    return "\0".join([*texts, ""]).encode()


def split(joined: bytes) -> list[str]:
    texts = joined.decode().split("\0")
    texts.pop()
    return texts


def fold_all(texts: Iterable[str]) -> list[str]:
    """`fold` of each, in one call."""
    return fold("\0".join([*map(str.strip, texts), ""])).split("\0")[:-1]


def shapes_of(joined: bytes, count: int) -> Shapes:
    # Every full-width form starts with this byte, and looking for it is quicker than translating.
    narrowed = joined.decode().translate(_NARROW).encode() if b"\xef" in joined else joined
    return Shapes(narrowed, count)


class Texts:
    def __init__(self, joined: bytes, count: int) -> None:
        """Each of the `count` texts in `joined` is followed by a NUL."""
        if not joined.isascii():
            text = unicodedata.normalize("NFC", joined.decode())
            if any(space in text for space in _OTHER_SPACES):
                text = "\0".join(map(str.strip, text.replace("\xa0", " ").split("\0")))
            joined = text.encode()
        self.joined, self.count = joined, count

    def at(self, places: list[int]) -> list[str]:
        """The texts at some places, which must rise."""
        return split(pick(self.joined, places))

    def shapes(self) -> Shapes:
        return shapes_of(self.joined, self.count)
