"""Many texts held as one string, and read by their shapes: a shape has 0 for each digit.

A column has few shapes, so a pattern runs once for each and NumPy picks out the digits.
"""

import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..._native import csv

Form = TypeVar("Form")

LONGEST = 64  # characters in a number or a date
_FEW = 200  # texts that plain Python handles sooner than NumPy starts
_BATCH = 2**14  # texts whose working arrays stay in the cache
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width forms of ASCII
_OTHER_SPACES = "\xa0\u2007\u2009\u202f\u3000"  # the scanner trims only spaces and tabs
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_SHAPE_LINES = bytes.maketrans(b'123456789\0\n"', b"000000000\n??")


def shapes_of(texts: Sequence[str]) -> list[str]:
    shapes = _narrowed("\0".join(texts)).translate(_ZEROS).decode().split("\0") if texts else []
    if max(map(len, shapes), default=0) > LONGEST:
        return [shape if len(shape) <= LONGEST else "a long text" for shape in shapes]
    return shapes


def _narrowed(text: str) -> bytes:
    # Every full-width form starts with this byte, and looking for it is quicker than translating.
    encoded = text.encode()
    return text.translate(_NARROW).encode() if b"\xef" in encoded else encoded


class Texts:
    """A million dates need no string each."""

    def __init__(self, joined: str) -> None:
        """Each text in `joined` is followed by a NUL."""
        if not joined.isascii():
            joined = unicodedata.normalize("NFC", joined)
            if any(space in joined for space in _OTHER_SPACES):
                joined = "\0".join(map(str.strip, joined.replace("\xa0", " ").split("\0")))
        self._joined = joined
        self._ends = np.flatnonzero(_ascii_codes(joined) == 0)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, place: int) -> str:
        return self._joined[self._ends[place - 1] + 1 if place else 0 : self._ends[place]]

    def tolist(self) -> list[str]:
        texts = self._joined.split("\0")
        texts.pop()
        return texts

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.concatenate(([0], self._ends + 1))[:-1]

    def find(self, wanted: Collection[str]) -> dict[str, list[int]]:
        """The places of those wanted texts that are here."""
        found: dict[str, list[int]] = {}
        if len(self) <= _FEW:
            texts = list(enumerate(self.tolist()))
        else:
            lengths = np.zeros((128, LONGEST + 1), bool)  # by first character
            initials = "".join(text[:1] or "\0" for text in wanted)
            lengths[_ascii_codes(initials), [min(len(text), LONGEST) for text in wanted]] = True
            firsts = _ascii_codes(self._joined)[self._starts]
            likely = lengths[firsts, np.minimum(self._ends - self._starts, LONGEST)]
            texts = [(place, self[place]) for place in np.flatnonzero(likely).tolist()]
        for place, text in texts:
            if text in wanted:
                found.setdefault(text, []).append(place)
        return found

    def by_form(
        self, form_of: Callable[[str], Form | None]
    ) -> Iterator[tuple[Form, NDArray[np.intp], NDArray[np.uint8]]]:
        """Each shape's form, if any, with its texts' places and their (texts, length) codes."""
        for first in range(0, len(self), 8 * _BATCH):
            starts = self._starts[first : first + 8 * _BATCH]
            narrowed = _narrowed(self._joined[starts[0] : self._ends[first + len(starts) - 1] + 1])
            codes = _ascii_codes(narrowed.decode())
            cells = csv.read_lines(narrowed.translate(_SHAPE_LINES), len(starts), csv.KEEP_TEXT)
            groups, shapes = cells.values.view(np.int64), cells.texts.split("\0")[:-1]
            order = cells.lines - 1  # an empty text has no row
            if len(shapes) > 1:
                order = order[
                    np.argsort(groups.astype(np.min_scalar_type(len(shapes))), kind="stable")
                ]
            end = 0
            for shape, count in zip(shapes, np.bincount(groups).tolist(), strict=True):
                start, end = end, end + count
                if len(shape) > LONGEST or not (form := form_of(shape)):
                    continue
                windows = sliding_window_view(codes, len(shape))
                for batch in range(start, end, _BATCH):
                    places = order[batch : min(batch + _BATCH, end)]
                    yield form, places + first, windows[starts[places] - starts[0]]


def _ascii_codes(text: str) -> NDArray[np.uint8]:
    """One byte for each character."""
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8)
