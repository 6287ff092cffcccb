"""C text: exact literals, users' words made harmless, and the fixed code of templates/.

Names have the prefix `$_`, which no user's text can spell, until the model's name replaces it.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ...arrays import Array
from ...tables.names import utf8

_TEMPLATES = Path(__file__).with_name("templates")
_LONGEST_LITERAL = 4095  # C99's promise
_C_TYPES = {"float32": "float", "float64": "double"}


class CSource:
    """A header's definitions in order, and the bytes of each array of constants."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.sizes: dict[str, int] = {}
        # A user's word must not become a macro that a template has.
        self._fixed = "".join(_template(path.stem) for path in _TEMPLATES.glob("*.h"))
        self._copies = dict.fromkeys(
            [*re.findall(r"\$_[A-Z_]+", self._fixed), "$_UNKNOWN_CATEGORY"], 1
        )

    def add(self, *lines: str) -> None:
        self.pieces.append("\n".join(lines))

    def include(self, *templates: str) -> None:
        self.pieces += map(_template, templates)

    def define(self, **macros: object) -> None:
        self.add(*(f"#define $_{name} {value}" for name, value in macros.items()))

    def typedef(self, **types: DTypeLike) -> None:
        self.add(*(f"typedef {c_type(dtype)} $_{name};" for name, dtype in types.items()))

    def arrays(self, arrays: Mapping[str, Array]) -> None:
        for name, values in arrays.items():
            if f"$_{name}_type" in self._fixed:
                self.typedef(**{f"{name}_type": values.dtype})
            lines = initialiser(literals(values), 4 if values.dtype.kind == "f" else 12)
            self.array(f"{c_type(values.dtype)} $_{name}[{values.size}]", lines, values.nbytes)

    def array(self, declaration: str, lines: list[str], size: int) -> None:
        self.sizes[declaration.split("$_")[1].split("[")[0]] = size
        self.add("\n    ".join([f"$_DATA {declaration} $_FLASH = {{", *lines]), "};")

    def constant(self, *words: str) -> str:
        """A new macro's name, as close to `words` as C allows."""
        stem = name = "$_" + "_".join(_upper_ascii(word) or "X" for word in words)
        while name in self._copies:
            self._copies[stem] += 1
            name = f"{stem}_{self._copies[stem]}"
        self._copies[name] = 1
        return name


@cache
def _template(name: str) -> str:
    return (_TEMPLATES / f"{name}.h").read_text("ascii").strip().replace("tnn_", "$_")


def c_type(dtype: DTypeLike) -> str:
    name = np.dtype(dtype).name
    return _C_TYPES.get(name, f"{name}_t")


def literals(values: Array) -> list[str]:
    """Exact literals of the array's own type. NaN is a blank, as is the least int32 or int64."""
    if values.dtype.kind != "f":
        blank = np.iinfo(values.dtype).min if values.itemsize >= 4 else None
        return ["$_BLANK" if value == blank else str(value) for value in values.ravel().tolist()]
    blanks = np.isnan(values).ravel()
    known = np.where(blanks, 0, values.ravel())
    texts = singles(known) if values.dtype == np.float32 else map(repr, known.tolist())
    return ["$_BLANK" if nan else text for nan, text in zip(blanks.tolist(), texts, strict=True)]


def singles(values: ArrayLike) -> list[str]:
    """The shortest literals that give these floats exactly."""
    with np.printoptions(legacy=False):
        return [f"{text}f" for text in np.asarray(values, np.float32).ravel().astype(str).tolist()]


def places(where: str, macros: list[str], names: list[str]) -> str:
    """Macros that number `names` from 0."""
    pairs = enumerate(zip(macros, names, strict=True))
    lines = [f"#define {macro} {at} /* {quoted(name)} */" for at, (macro, name) in pairs]
    return "\n".join([f"/* Places in {where}. */", *lines])


def initialiser(items: Iterable[str], per_line: int = 4) -> list[str]:
    """Lines of an initialiser."""
    cells = list(items)
    return [", ".join(cells[at : at + per_line]) + "," for at in range(0, len(cells), per_line)]


def quoted(text: str) -> str:
    """`text` for a comment, which it can neither close, nest, continue nor reorder."""
    text = text if len(text) <= 200 else text[:197] + "..."
    text = text.replace("\\", "\\\\").replace('"', '\\"')
    text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
    return '"' + re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?|(?<=\$)_", r"\\\g<0>", text) + '"'


def string(text: str) -> str:
    """An initialiser of `text` in UTF-8, in ASCII and free of trigraphs."""
    if len(utf8(text)) > _LONGEST_LITERAL:
        return "{" + "\n".join(initialiser((f"'\\{byte:o}'" for byte in utf8(text)), 12)) + "}"
    return '"' + "".join(map(_byte, utf8(text))) + '"'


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
