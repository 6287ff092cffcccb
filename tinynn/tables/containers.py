"""Converts one column of a list, an array, pandas, polars or Arrow to `Cells`."""

import datetime
import numbers
import sys
from decimal import Decimal
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Mask, Rows
from .cells import Cells, Text, as_array, as_objects, factorised, holds, is_blank, text_of
from .values.zones import Micros, is_a_zone, on_the_clock_of, zone_of_offsets

_PLAIN_NUMBERS = frozenset({float, int, np.float64, np.float32, np.int64, type(None)})
_DURATIONS = (datetime.timedelta, np.timedelta64)
_MANY_ROWS = 1000  # with more, a library finds the distinct texts sooner than Python does


def as_cells(values: Any, what: str, zone: str = "") -> Cells:
    """Return the cells of a column in any container. An error names the column as `what`.

    A date that states its time zone is on the clock of `zone` or, with none, on its own.
    """
    local = _as_cells(values, what, utc=False)
    if not zone or not holds(local, "M") or stated_zone(values) in (None, zone):
        return local
    micros, offsets, filled = _clocks_and_offsets(values, what)
    micros[filled] = on_the_clock_of(zone, micros[filled], offsets[filled])
    return micros.view("datetime64[us]")


def zone_of(values: Any, what: str) -> str:
    """Return the time zone of a column of dates, or "" if it has none or several."""
    name = stated_zone(values)
    if name is None or ("/" in name and is_a_zone(name)):
        return name or ""
    _, offsets, filled = _clocks_and_offsets(values, what)
    return zone_of_offsets(offsets[filled])


def stated_zone(values: Any) -> str | None:
    """Return what a column calls its time zone: None if it states none, and "" if several."""
    dtype = getattr(values, "type", None) or getattr(values, "dtype", None)
    dtype = getattr(dtype, "pyarrow_dtype", dtype)
    dtype = getattr(dtype, "value_type", dtype)  # of Arrow's categories
    if zone := getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None):
        return str(zone)
    if dtype is not None and str(dtype) not in ("object", "category"):
        return None
    zones = {str(value.tzinfo) for value in as_objects(values) if getattr(value, "tzinfo", None)}
    if len(zones) > 1:
        return ""
    return zones.pop() if zones else None


def _clocks_and_offsets(values: Any, what: str) -> tuple[Micros, Micros, Mask]:
    """Return dates on their own clocks, how far those are ahead of UTC, and which are not blank."""
    local, instants = (np.array(_as_cells(values, what, utc), "M8[us]") for utc in (False, True))
    return local.view(np.int64), (local - instants).view(np.int64), ~np.isnat(local)


def _as_cells(values: Any, what: str, utc: bool) -> Cells:
    if type(values) is not np.ndarray:
        library = type(values).__module__.partition(".")[0]
        if library == "pandas" and hasattr(values, "factorize"):
            values = _from_pandas(values, what, utc)
        elif library == "polars":
            values = _from_polars(values, utc)
        elif library == "pyarrow":
            values = _from_arrow(values, what, utc)
        elif isinstance(values, list) and values and not isinstance(values[0], float | list | int):
            return from_objects(values, what, utc)
        if isinstance(values, Text):
            return values
    array = as_array(values, what)
    if array.ndim != 1:
        raise ValueError(f"{what} must have one value for each row, but has shape {array.shape}.")
    if array.dtype.kind in "fiubMm":
        return array
    return from_objects(array.tolist(), what, utc)


def _from_pandas(series: Any, what: str, utc: bool) -> Any:
    dtype = series.dtype
    array = getattr(series, "array", series)
    if dtype.name == "category":
        return _from_categorical(array.codes.astype(np.intp), dtype.categories, what, utc)
    if isinstance(dtype, np.dtype):
        return series.to_numpy()
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(array.__arrow_array__(), what, utc)
    if dtype.kind in "fiub":
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    if dtype.kind == "M":
        without_zone = array.tz_convert(None) if utc else array.tz_localize(None)
        return without_zone.to_numpy()
    if dtype.type is str and len(series) > _MANY_ROWS:
        codes, distinct = series.factorize()
        return text_of(codes, distinct.tolist())
    return from_objects(series.tolist(), what, utc)


def _from_polars(series: Any, utc: bool) -> Any:
    polars = sys.modules["polars"]
    if getattr(series.dtype, "time_zone", None) and not utc:
        series = series.dt.replace_time_zone(None)
    declared = isinstance(series.dtype, polars.Categorical | polars.Enum)
    long_text = series.dtype == polars.String and len(series) > _MANY_ROWS
    if not declared and not long_text:
        return series.to_numpy()
    series = series.cast(polars.String)
    distinct = series.drop_nulls().unique(maintain_order=True)
    codes = series.cast(polars.Enum(distinct)).to_physical()
    codes = codes.cast(polars.Int64).fill_null(-1)
    return text_of(codes.to_numpy(), distinct.to_list(), declared)


def _from_arrow(column: Any, what: str, utc: bool) -> Any:
    import pyarrow
    from pyarrow import compute, types

    if hasattr(column, "chunks"):
        column = column.combine_chunks()
    if types.is_dictionary(column.type):
        return _from_categorical(_arrow_codes(column), column.dictionary, what, utc)
    if str(column.type) in ("string", "large_string", "string_view"):
        encoded = column.cast(pyarrow.large_string()).dictionary_encode()
        return text_of(_arrow_codes(encoded), encoded.dictionary.to_pylist())
    if getattr(column.type, "extension_name", "") == "pandas.period":
        return from_objects(column.to_pandas().tolist(), what, utc)
    if types.is_time(column.type):
        column = column.cast(pyarrow.time64("us"), safe=False)  # Python has no nanoseconds
    elif getattr(column.type, "tz", None) and not utc:
        column = compute.local_timestamp(column)
    elif isinstance(column.type, pyarrow.BaseExtensionType) or str(column.type) == "binary_view":
        return from_objects(column.to_pylist(), what, utc)
    return column.to_numpy(zero_copy_only=False)


def _arrow_codes(encoded: Any) -> Rows:
    indices = encoded.indices.cast("int64").fill_null(-1)
    return np.array(indices.to_numpy(), dtype=np.intp)


def _from_categorical(codes: Rows, categories: Any, what: str, utc: bool) -> Cells:
    """Convert a column of a categorical type. Dates and durations stay dates and durations."""
    values = as_objects(categories)
    if values and all(_is_time(value) for value in values):
        by_code = from_objects([*values, None], what, utc)
        return by_code[codes]
    return text_of(codes, values, declared=True)


def from_objects(values: list[Any], what: str, utc: bool = False) -> Cells:
    """Return an array if the values are all numbers, all dates or all durations, and else text."""
    types = set(map(type, values))
    if _PLAIN_NUMBERS.issuperset(types):
        return _floats(values, what)
    if not utc and any(issubclass(each, datetime.datetime) for each in types):
        # This comes before any comparison: one instant in two zones is equal, but has two clocks.
        values = [_on_local_clock(value) for value in values]
    codes, distinct = _factorised_cells(values, what)
    if types == {str}:
        return text_of(codes, distinct)
    distinct = [None if is_blank(value) else value for value in distinct]
    array = _as_one_type(distinct, what)
    if array is not None:
        return array[codes]
    if any(isinstance(value, complex) for value in distinct):
        raise ValueError(f"Complex data not supported: {what} must hold real numbers.")
    # Among text, a duration is spelled 1:30:00, which is read as one again.
    distinct = [str(each) if isinstance(each, datetime.timedelta) else each for each in distinct]
    return text_of(codes, distinct)


def _factorised_cells(values: list[Any], what: str) -> tuple[Rows, list[Any]]:
    try:
        return factorised(values)
    except TypeError:
        row = next((row for row, value in enumerate(values) if value.__hash__ is None), 0)
        raise TypeError(
            f"{what} holds a {type(values[row]).__name__} at row {row}: each cell of the "
            "argument must be a string, a number or a date."
        ) from None


def _as_one_type(values: list[Any], what: str) -> Array | None:
    """Return an array of the values, which are None where blank, or None if their types differ."""
    filled = [value for value in values if value is not None]
    if filled and all(isinstance(value, _DURATIONS) for value in filled):
        return np.array(values, dtype="timedelta64[us]")
    if filled and all(_is_date(value) for value in filled):
        return np.array([_in_utc(value) for value in values], dtype="datetime64[us]")
    if all(_is_number(value) for value in filled):
        return _floats(values, what)
    return None


def _is_date(value: Any) -> bool:
    return isinstance(value, datetime.date | np.datetime64) or type(value).__name__ == "Period"


def _is_time(value: Any) -> bool:
    return _is_date(value) or isinstance(value, _DURATIONS)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)


def _floats(values: list[Any], what: str) -> Floats:
    try:
        return np.fromiter(values, np.float64, count=len(values))
    except OverflowError:
        raise ValueError(f"{what} holds a whole number too large to compute with.") from None


def _on_local_clock(value: Any) -> Any:
    if getattr(value, "tzinfo", None) is None:
        return value
    return value.replace(tzinfo=None)


def _in_utc(date: Any) -> Any:
    if type(date).__name__ == "Period":
        date = date.start_time
    if getattr(date, "tzinfo", None) is None:
        return date
    return date.astimezone(datetime.timezone.utc).replace(tzinfo=None)
