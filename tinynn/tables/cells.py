"""One column in any container, as one of three things: numbers, dates or text."""

from __future__ import annotations

import datetime
import numbers
import sys
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .names import fold

EXACT_WHOLES = 2**53  # below this, float64 tells a whole number from its neighbours
_PLAIN_NUMBERS = frozenset({float, int, np.float64, np.float32, np.int64, type(None)})


@dataclass(frozen=True, eq=False)
class Text:
    """Row i holds labels[codes[i]], or a blank where its code is -1."""

    codes: NDArray[np.intp]
    labels: list[str]
    declared: bool = False  # its container called it categorical

    def __len__(self) -> int:
        return len(self.codes)

    def counts(self) -> NDArray[np.intp]:
        """How many rows hold each label."""
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    def spread(self, values: list[Any], blank: Any, dtype: Any = np.float64) -> NDArray[Any]:
        """A value for each row, from a value for each label."""
        spread: NDArray[Any] = np.array([*values, blank], dtype)[self.codes]
        return spread

    def first_row(self, among: list[bool]) -> tuple[int, str]:
        """The first row whose label is marked in `among`, and that label."""
        row = int(self.spread(among, False, bool).argmax())
        return row, self.labels[self.codes[row]]

    def merged(self) -> Text:
        """Sorted, without unused labels, and with the commonest spelling of those that match."""
        counts = self.counts().tolist()
        keys = list(map(fold, self.labels))
        spellings: dict[str, tuple[int, str]] = {}
        for key, label, count in zip(keys, self.labels, counts, strict=True):
            if count:
                candidate = (-count, " ".join(label.split()))
                spellings[key] = min(candidate, spellings.get(key, candidate))
        position = {key: index for index, key in enumerate(sorted(spellings))}
        codes = self.spread([position.get(key, -1) for key in keys], -1, np.intp)
        return Text(codes, [spellings[key][1] for key in position], self.declared)


Cells = NDArray[Any] | Text  # an array holds real numbers (NaN is blank) or datetime64 (NaT)


def as_array(values: Any, what: str) -> NDArray[Any]:
    """An array of any shape that keeps each value's type, or an error naming `what`."""
    if type(values) is not np.ndarray:
        if hasattr(values, "toarray"):
            raise TypeError(f"{what} is sparse, and only dense data is supported. Use .toarray().")
        if hasattr(values, "filled") and hasattr(values, "mask"):
            raise TypeError(f"{what} is a masked array. Use .filled(np.nan) to mark its blanks.")
        try:
            array = np.asarray(values)
        except ValueError:
            raise ValueError(f"{what} is ragged: its rows differ in length.") from None
        # NumPy turns the numbers of a mixed list into text, NaN included.
        mixed = array.dtype.kind in "US" and isinstance(values, list | tuple)
        values = np.array(values, object) if mixed else array
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {what} must hold real numbers.")
    return values  # type: ignore[no-any-return]


def as_cells(values: Any, what: str) -> Cells:
    """The cells of a list, an array, or a pandas or polars series."""
    if type(values) is not np.ndarray:
        library = type(values).__module__.partition(".")[0]
        if library == "pandas" and hasattr(values, "factorize"):
            values = _from_pandas(values, what)
        elif library == "polars":
            values = _from_polars(values)
        elif isinstance(values, list) and values and isinstance(values[0], str):
            return _from_objects(values, what)
        if isinstance(values, Text):
            return values
    array = as_array(values, what)
    if array.ndim != 1:
        raise ValueError(f"{what} must have one value for each row, but has shape {array.shape}.")
    if array.dtype.kind in "fiubM":
        return array
    if array.dtype.kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"))
    return _from_objects(array.tolist(), what)


def as_text(cells: Cells) -> Text:
    """Numbers and dates as the labels of categories."""
    if isinstance(cells, Text):
        return cells
    distinct, codes = np.unique(cells, return_inverse=True)
    return _text(codes, list(distinct))


def may_be_rounded(cells: Cells) -> bool:
    """Whether they are floats so large that different whole numbers could have become one."""
    if isinstance(cells, Text) or cells.dtype != np.float64:
        return False
    return bool((np.abs(cells) >= EXACT_WHOLES).any())


def as_objects(values: Any) -> list[Any]:
    """A column's values as Python's own, from an array or a pandas, polars or Arrow column."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def as_spelled(values: list[Any]) -> Text:
    """Any values as the labels of categories, with no number converted on the way."""
    return _text(*_factorised(values))


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    # pandas.NA is neither equal nor unequal to itself.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def spell(value: Any) -> str:
    """A cell as text, with one spelling for 3 and 3.0."""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    return str(value)


def _from_pandas(series: Any, what: str) -> Any:
    dtype = series.dtype
    if dtype.name == "category":
        categorical = series.array if hasattr(series, "array") else series
        return _text(categorical.codes.astype(np.intp), dtype.categories.tolist(), declared=True)
    if isinstance(dtype, np.dtype):
        return series.to_numpy()
    if dtype.kind in "fiub":
        return series.to_numpy(np.float64, na_value=np.nan)
    if dtype.type is str and len(series) > 1000:  # quicker than making a str of every cell
        codes, distinct = series.factorize()
        return _text(codes, distinct.tolist())
    return _from_objects(series.tolist(), what) if dtype.kind != "M" else _utc(series)


def _utc(series: Any) -> Any:
    return series.to_numpy("datetime64[us]", na_value=np.datetime64("NaT", "us"))


def _from_polars(series: Any) -> Any:
    polars = sys.modules["polars"]
    declared = isinstance(series.dtype, polars.Categorical | polars.Enum)
    if not declared and (series.dtype != polars.String or len(series) <= 1000):
        return series.to_numpy()
    series = series.cast(polars.String)
    distinct = series.drop_nulls().unique(maintain_order=True)
    codes = series.cast(polars.Enum(distinct)).to_physical().cast(polars.Int64).fill_null(-1)
    return _text(codes.to_numpy(), distinct.to_list(), declared)


def _from_objects(values: list[Any], what: str) -> Cells:
    if _PLAIN_NUMBERS.issuperset(map(type, values)):
        return _floats(values, what)
    try:
        codes, distinct = _factorised(values)
    except TypeError:
        row = next((row for row, value in enumerate(values) if value.__hash__ is None), 0)
        raise TypeError(
            f"{what} holds a {type(values[row]).__name__} at row {row}: each cell of the "
            "argument must be a string, a number or a date."
        ) from None
    filled = [value for value in distinct if value is not None]
    if all(isinstance(value, datetime.date | np.datetime64) for value in filled) and filled:
        return np.array(list(map(_without_zone, distinct)), "datetime64[us]")[codes]
    if all(isinstance(value, datetime.timedelta) for value in filled):
        seconds = [value if value is None else value.total_seconds() for value in distinct]
        return _floats(seconds, what)[codes]
    if all(_is_number(value) for value in filled):
        return _floats(distinct, what)[codes]
    if any(isinstance(value, complex) for value in filled):
        as_array(np.array(1j), what)
    return _text(codes, distinct)


def _factorised(values: list[Any]) -> tuple[NDArray[np.intp], list[Any]]:
    """Each value's place among the distinct ones, and those, with None for a blank."""
    position = {value: index for index, value in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(position.__getitem__, values), np.intp, len(values))
    return codes, [None if is_blank(value) else value for value in position]


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)


def _floats(values: list[Any], what: str) -> NDArray[np.float64]:
    try:
        return np.fromiter(values, np.float64, len(values))
    except OverflowError:
        raise ValueError(f"{what} holds a whole number too large to compute with.") from None


def _without_zone(moment: Any) -> Any:
    if getattr(moment, "tzinfo", None) is None:
        return moment
    return moment.astimezone(datetime.timezone.utc).replace(tzinfo=None)


def _text(codes: NDArray[np.intp], distinct: list[Any], declared: bool = False) -> Text:
    blank = list(map(is_blank, distinct))
    labels = [spell(value) for value, empty in zip(distinct, blank, strict=True) if not empty]
    if len(labels) < len(distinct):
        renumbered = np.cumsum(np.logical_not([*blank, True])) - 1
        codes = np.where([*blank, True], -1, renumbered)[codes]
    return Text(codes, labels, declared)
