"""What the user, or a model, already knows about a file."""

import codecs
import io
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
SEPARATORS = "\t ,;|:^~!#&*/=@"
DATE_ORDERS = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class Options:
    """The keywords of read_csv. With `flags`, messages spell them as the command line does."""

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_lines: Collection[int] = ()
    date_order: str | None = None
    blanks: Sequence[str] = ()
    not_blanks: Sequence[str] = ()
    categorical: Sequence[str] = ()
    drop: Sequence[str] = ()
    flags: bool = False

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), codecs.lookup(self.encoding).name)
        except LookupError:
            raise ValueError(
                f"{self.encoding!r} is not an encoding. Try utf-8, cp1252, latin-1 or utf-16."
            ) from None
        if self.separator not in (None, *SEPARATORS, *SEPARATOR_NAMES):
            raise ValueError(
                f"the separator must be tab, space or one of {SEPARATORS.strip()} and not "
                f"{self.separator!r}."
            )
        for name, choices in (("decimal", (".", ",")), ("date_order", DATE_ORDERS)):
            if getattr(self, name) not in (None, *choices):
                listed = ", ".join(map(repr, choices))
                raise ValueError(f"{name} must be one of {listed}, not {getattr(self, name)!r}.")
        if not isinstance(self.header, bool | None):  # to pandas, header=0 means that there is one
            raise ValueError(f"header must be True, False or None, not {self.header!r}.")
        if not isinstance(self.skip_lines, Collection) or not all(
            hasattr(line, "__index__") and line > 0 for line in self.skip_lines
        ):
            raise ValueError("skip_lines must be a list or range of line numbers, from 1.")

    def spell(self, name: str, value: object) -> str:
        """How the user would set an option."""
        if not self.flags:
            listed = name in ("skip_lines", "blanks", "not_blanks", "categorical", "drop")
            return f"{name}={[value] if listed else value!r}"
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            return f"--{flag}" if value else f"--no-{flag}"
        return f"--{flag}{'=' if str(value).startswith('-') else ' '}{shlex.quote(str(value))}"


@dataclass(frozen=True)
class Expected:
    """The columns that a model reads."""

    kinds: Mapping[str, str]  # name -> "number", "date" or "category"
    categories: Mapping[str, Collection[str]] = field(default_factory=dict)  # folded
    # The lists of names that a file with no header may hold, in order of preference.
    arrangements: Sequence[Sequence[str]] = ()
    numbered: bool = False  # the model knows its columns by position only

    def all_categories(self) -> set[str]:
        return set().union(*self.categories.values())
