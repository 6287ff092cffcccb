"""C text: exact literals, users' words made harmless, and a header that keeps count of its size.

All code is written with the prefix `$_`, which becomes the model's name at the end.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from operator import mod

import numpy as np
from numpy.typing import ArrayLike

_LITERALS = np.array([[f"%.{count}{style}f" for count in range(13)] for style in "ef"], object)


@dataclass
class Cost:
    """Bytes on a Cortex-M4. `data` and `arrays` are exact, `code` is measured and rounded up."""

    data: int = 0
    code: int = 0
    arrays: int = 0  # on the stack


class Source:
    """A header's definitions in order. What is added counts towards the current `cost`."""

    def __init__(self, double: bool) -> None:
        self.double = double
        self.real_bytes = 8 if double else 4
        self.cost = Cost()
        self._pieces: dict[str, None] = {}
        self._copies: dict[str, int] = {}  # of each macro's name

    def add(self, text: str, data: int = 0, code: int = 0, arrays: int = 0) -> None:
        """Append a definition, unless it is there already: each caller adds what it calls."""
        text = text.strip("\n")
        if text not in self._pieces:
            self._pieces[text] = None
            self.cost.data += data
            self.cost.code += code
            self.cost.arrays += arrays

    def text(self) -> str:
        return "\n\n".join(self._pieces)

    def reals(self, values: ArrayLike) -> list[str]:
        """Literals of the type `$_real`."""
        numbers = np.asarray(values, np.float64)
        blank = np.isnan(numbers)
        known = np.where(blank, 0, numbers)
        texts = map(repr, known.tolist()) if self.double else singles(known)
        return ["($_real)NAN" if nan else text for nan, text in zip(blank, texts, strict=True)]

    def real(self, value: float) -> str:
        return self.reals([value])[0]

    def constant(self, *words: str) -> str:
        """A new macro's name, as close to `words` as C allows."""
        stem = name = "$_" + "_".join(_upper_ascii(word) or "X" for word in words)
        while name in self._copies:
            self._copies[stem] += 1
            name = f"{stem}_{self._copies[stem]}"
        self._copies[name] = 1
        return name


def singles(values: ArrayLike) -> list[str]:
    """For each value, in any locale, the shortest literal that is nearer to it than to any other
    float by a safe margin. Working out the lengths in bulk is several times quicker than `repr`.
    """
    with np.errstate(under="ignore"):
        narrow = np.asarray(values, np.float32).ravel()
        exact = narrow.astype(np.float64)
        slack = 0.499999 * np.abs(exact - np.nextafter(narrow, np.float32(0)))
    size = np.abs(exact)
    plain = (size == 0) | ((size >= 1e-4) & (size < 1e7))
    scale = np.ones(len(exact))
    scale[~plain] = 10 ** -np.floor(np.log10(size[~plain]))
    shown, slack, decimals = exact * scale, slack * scale, np.ones(len(exact), int)
    for count in range(1, 12):  # from 1e-4 up, 12 decimals are the 9 digits that always do
        moved = shown * 10.0**count
        decimals += np.abs(np.rint(moved) - moved) > slack * 10.0**count
    return list(map(mod, _LITERALS[plain.astype(int), decimals].tolist(), exact.tolist()))


def indent(lines: Iterable[str]) -> str:
    return textwrap.indent("\n".join(lines), "    ")


def function(comment: str, signature: str, body: Iterable[str]) -> str:
    return (f"/* {comment} */\n" if comment else "") + f"{signature}\n{{\n{indent(body)}\n}}"


def array(declaration: str, rows: Iterable[str]) -> str:
    lines = "\n".join(rows).replace("\n", "\n    ")  # `indent` is slow on so many
    return f"static const {declaration} = {{\n    {lines}\n}};"


def places(where: str, macros: list[str], names: list[str]) -> str:
    """Macros that number `names` from 0."""
    pairs = enumerate(zip(macros, names, strict=True))
    lines = [f"#define {macro} {at} /* {quoted(name)} */" for at, (macro, name) in pairs]
    return "\n".join([f"/* Places in {where}. */", *lines])


def listed(items: Iterable[str], per_line: int = 4) -> list[str]:
    """Lines of an initialiser."""
    cells = list(items)
    return [", ".join(cells[at : at + per_line]) + "," for at in range(0, len(cells), per_line)]


def index_type(count: int) -> tuple[str, int]:
    """The smallest type that C promises can count to `count`, and its bytes on a Cortex-M4."""
    return ("unsigned short", 2) if count < 2**16 else ("unsigned long", 4)


def quoted(text: str) -> str:
    """`text` for a comment, which it can neither close, nest, continue nor reorder."""
    text = text if len(text) <= 200 else text[:197] + "..."
    text = text.replace("\\", "\\\\").replace('"', '\\"')
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    return '"' + re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?|(?<=\$)_", r"\\\g<0>", text) + '"'


def utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def string(text: str) -> str:
    """A literal of `text` in UTF-8, in ASCII and free of trigraphs."""
    return '"' + "".join(map(_byte, utf8(text))) + '"'


def characters(text: str) -> list[str]:
    """The same as an array's items, for text longer than a compiler must accept in a literal."""
    return [f"'\\{byte:o}'" for byte in utf8(text) + b"\0"]


def _byte(byte: int) -> str:
    letter = chr(byte)
    if letter in '"\\?':
        return "\\" + letter
    return letter if " " <= letter <= "~" and letter != "$" else f"\\{byte:03o}"


def _upper_ascii(text: str) -> str:
    text = re.sub(r"^-(?=\d)", "MINUS_", unicodedata.normalize("NFKD", text[:200]).upper())
    for sign, word in (("<=", "LE"), (">=", "GE"), ("<", "LT"), (">", "GT")):
        text = text.replace(sign, f" {word} ")
    text = re.sub(r"\+$", " PLUS", re.sub(r"(?<=\w)-$", " MINUS", text))
    text = "".join(letter for letter in text if not unicodedata.combining(letter))
    return "_".join(re.findall("[A-Z0-9]+", text))[:32].rstrip("_")
