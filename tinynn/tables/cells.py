"""One column in any container, as an array of numbers, dates or durations, or as text."""

from __future__ import annotations

import datetime
import numbers
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain, count
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Mask, Rows

EXACT_WHOLES = 2**53  # below this, float64 tells a whole number from its neighbours
_PLAIN_NUMBERS = frozenset({float, int, np.float64, np.float32, np.int64, type(None)})


@dataclass(frozen=True, eq=False)
class Text:
    """Row i holds labels[codes[i]], or a blank where its code is -1. A label may come twice."""

    codes: Rows
    labels: list[str]
    declared: bool = False  # its container called it categorical
    numbers: frozenset[str] = frozenset()  # the labels that were numbers, and not text

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Text:
        return replace(self, codes=self.codes[rows])

    def counts(self) -> Rows:
        """How many rows hold each label."""
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    def spread(self, values: Sequence[Any], blank: Any, dtype: Any = np.float64) -> Array:
        """A value for each row, from a value for each label."""
        spread: Array = np.fromiter(chain(values, [blank]), dtype)[self.codes]
        return spread

    def objects(self) -> Array:
        """Each row's label, or None."""
        return self.spread(self.labels, None, object)

    def first_row(self, among: Any) -> tuple[int, str]:
        """The first row whose label is marked in `among`, and that label."""
        row = int(np.append(among, False)[self.codes].argmax())
        return row, self.labels[self.codes[row]]

    def relabelled(self, labels: Sequence[str]) -> Text:
        """With each label replaced. Those that become the same merge, and "" is a blank."""
        codes, distinct = factorised(["", *labels])
        return replace(self, codes=np.append(codes[1:] - 1, -1)[self.codes], labels=distinct[1:])


Cells = Array | Text  # an array holds real numbers, datetime64 or timedelta64


def as_array(values: Any, what: str) -> Array:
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


def as_cells(values: Any, what: str, utc: bool = False) -> Cells:
    """The cells of a list, an array, or a pandas, polars or Arrow column.

    A date with a time zone becomes the time on its local clock or, with `utc`, that in UTC.
    """
    if type(values) is not np.ndarray:
        library = type(values).__module__.partition(".")[0]
        if library == "pandas" and hasattr(values, "factorize"):
            values = _from_pandas(values, what, utc)
        elif library == "polars":
            values = _from_polars(values, utc)
        elif library == "pyarrow":
            values = _from_arrow(values, what, utc)
        elif isinstance(values, list) and values and not isinstance(values[0], float | list | int):
            return _from_objects(values, what, utc)
        if isinstance(values, Text):
            return values
    array = as_array(values, what)
    if array.ndim != 1:
        raise ValueError(f"{what} must have one value for each row, but has shape {array.shape}.")
    return array if array.dtype.kind in "fiubMm" else _from_objects(array.tolist(), what, utc)


def as_seconds(cells: Cells) -> Cells:
    """Dates as seconds since 1970, and durations as seconds. Other cells stay as they are."""
    if isinstance(cells, Text) or cells.dtype.kind not in "Mm":
        return cells
    if cells.dtype.kind == "M":  # whole microseconds divide the same whatever the array's unit
        cells = cells.astype("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(cells / np.timedelta64(1, "s"))


def as_text(cells: Cells) -> Text:
    """Numbers and dates as the labels of categories."""
    if isinstance(cells, Text):
        return cells
    values = as_seconds(cells) if cells.dtype.kind == "m" else cells
    distinct, codes = np.unique(np.asarray(values), return_inverse=True)
    return _text(codes, list(distinct))


def blanks_in(cells: Cells) -> Mask:
    return cells.codes < 0 if isinstance(cells, Text) else np.isnan(cells)


def may_be_rounded(cells: Cells) -> bool:
    """Whether they are so large that different whole numbers could be one float64."""
    if isinstance(cells, Text) or cells.dtype.kind not in "fiu" or cells.dtype.itemsize < 8:
        return False
    return bool((np.abs(cells) >= EXACT_WHOLES).any())


def joined(pieces: Sequence[Cells]) -> Cells:
    """Pieces of a column end to end. A piece may list a label twice, and the result does not."""
    if not any(isinstance(piece, Text) for piece in pieces):
        return np.concatenate(pieces)  # type: ignore[arg-type]
    texts = list(map(as_text, pieces))
    places: defaultdict[str, int] = defaultdict(count().__next__)
    codes = [
        np.fromiter(chain(map(places.__getitem__, text.labels), [-1]), np.intp)[text.codes]
        for text in texts
    ]
    numbers = frozenset().union(*(text.numbers for text in texts))
    return Text(np.concatenate(codes), list(places), numbers=numbers)


def factorised(values: Sequence[Any]) -> tuple[Rows, list[Any]]:
    """Each value's place among the distinct ones, and those in the order that they come."""
    places: defaultdict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(places.__getitem__, values), np.intp, len(values)), list(places)


def as_objects(values: Any) -> list[Any]:
    """A column's values as Python's own, from an array or a pandas, polars or Arrow column."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def as_spelled(values: list[Any]) -> Text:
    """Any values as the labels of categories, with no number converted on the way."""
    return _text(*factorised(values))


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
    if hasattr(value, "total_seconds"):
        return spell(value.total_seconds())
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    return str(value)


def _from_pandas(series: Any, what: str, utc: bool) -> Any:
    dtype, array = series.dtype, getattr(series, "array", series)
    if dtype.name == "category":
        return _from_codes(array.codes.astype(np.intp), dtype.categories, what, utc)
    if isinstance(dtype, np.dtype):
        return series.to_numpy()
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(array.__arrow_array__(), what, utc)
    if dtype.kind in "fiub":
        return series.to_numpy(np.float64, na_value=np.nan)
    if dtype.kind == "M":
        return (array.tz_convert(None) if utc else array.tz_localize(None)).to_numpy()
    if dtype.type is str and len(series) > 1000:  # quicker than making a str of every cell
        codes, distinct = series.factorize()
        return _text(codes, distinct.tolist())
    return _from_objects(series.tolist(), what, utc)


def _from_polars(series: Any, utc: bool) -> Any:
    polars = sys.modules["polars"]
    if getattr(series.dtype, "time_zone", None) and not utc:
        series = series.dt.replace_time_zone(None)
    declared = isinstance(series.dtype, polars.Categorical | polars.Enum)
    if not declared and (series.dtype != polars.String or len(series) <= 1000):
        return series.to_numpy()
    series = series.cast(polars.String)
    distinct = series.drop_nulls().unique(maintain_order=True)
    codes = series.cast(polars.Enum(distinct)).to_physical().cast(polars.Int64).fill_null(-1)
    return _text(codes.to_numpy(), distinct.to_list(), declared)


def _from_arrow(column: Any, what: str, utc: bool) -> Any:
    from pyarrow import compute, types

    column = column.combine_chunks() if hasattr(column, "chunks") else column
    declared = types.is_dictionary(column.type)
    if declared or types.is_string(column.type) or types.is_large_string(column.type):
        coded = column if declared else column.dictionary_encode()
        codes = coded.indices.cast("int64").fill_null(-1).to_numpy().astype(np.intp)
        if declared:
            return _from_codes(codes, coded.dictionary, what, utc)
        return _text(codes, coded.dictionary.to_pylist())
    if getattr(column.type, "tz", None) and not utc:
        column = compute.local_timestamp(column)
    if getattr(column.type, "extension_name", "") == "pandas.period":
        return _from_objects(column.to_pandas().tolist(), what, utc)
    return column.to_numpy(zero_copy_only=False)


def _from_codes(codes: Rows, categories: Any, what: str, utc: bool) -> Cells:
    """A column of a categorical type. Dates and durations are no less so for being stored thus."""
    values = as_objects(categories)
    if values and all(map(_is_moment, values)):
        return np.asarray(_from_objects([*values, None], what, utc)[codes])
    return _text(codes, values, declared=True)


def _from_objects(values: list[Any], what: str, utc: bool) -> Cells:
    if _PLAIN_NUMBERS.issuperset(types := set(map(type, values))):
        return _floats(values, what)
    if not utc and any(issubclass(each, datetime.datetime) for each in types):
        # Before they are compared, as one instant in two zones is equal but has two clocks.
        values = [v.replace(tzinfo=None) if getattr(v, "tzinfo", None) else v for v in values]
    try:
        codes, distinct = factorised(values)
    except TypeError:
        row = next((row for row, value in enumerate(values) if value.__hash__ is None), 0)
        raise TypeError(
            f"{what} holds a {type(values[row]).__name__} at row {row}: each cell of the "
            "argument must be a string, a number or a date."
        ) from None
    if types == {str}:
        return _text(codes, distinct)
    distinct = [None if is_blank(value) else value for value in distinct]
    filled = [value for value in distinct if value is not None]
    if filled and all(isinstance(value, datetime.timedelta | np.timedelta64) for value in filled):
        return np.array(distinct, "timedelta64[us]")[codes]
    if filled and all(map(_is_moment, filled)):
        return np.array(list(map(_as_utc, distinct)), "datetime64[us]")[codes]
    if all(_is_number(value) for value in filled):
        return _floats(distinct, what)[codes]
    if any(isinstance(value, complex) for value in filled):
        as_array(np.array(1j), what)
    return _text(codes, distinct)


def _is_moment(value: Any) -> bool:
    times = datetime.date | np.datetime64 | datetime.timedelta | np.timedelta64
    return isinstance(value, times) or type(value).__name__ == "Period"


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)


def _floats(values: list[Any], what: str) -> Floats:
    try:
        return np.fromiter(values, np.float64, len(values))
    except OverflowError:
        raise ValueError(f"{what} holds a whole number too large to compute with.") from None


def _as_utc(moment: Any) -> Any:
    moment = moment.start_time if type(moment).__name__ == "Period" else moment
    if getattr(moment, "tzinfo", None) is None:
        return moment
    return moment.astimezone(datetime.timezone.utc).replace(tzinfo=None)


def _text(codes: Rows, distinct: list[Any], declared: bool = False) -> Text:
    blank = list(map(is_blank, distinct))
    labels = [spell(value) for value, empty in zip(distinct, blank, strict=True) if not empty]
    if len(labels) < len(distinct):
        renumbered = np.cumsum(np.logical_not([*blank, True])) - 1
        codes = np.where([*blank, True], -1, renumbered)[codes]
    floats = (
        spell(value) for value in distinct if isinstance(value, float | np.floating | Decimal)
    )
    return Text(codes, labels, declared, frozenset(floats))
