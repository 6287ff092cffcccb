"""Turns what a caller passes into what the core takes, or says what is wrong with it."""

import math
import operator
import sys
from collections.abc import Callable, Collection
from numbers import Complex, Number, Real
from typing import Any, TypeVar

import numpy as np

from .arrays import FLOAT32, FLOAT32_MAX, FLOAT64, Array

_CORE_TYPES = (FLOAT64, FLOAT32)
MAX_COUNT = 2**62
_Read = TypeVar("_Read")


def whole_number(name: str, value: Any, low: int, high: int = MAX_COUNT) -> int:
    """An int in [low, high]. Whole floats such as 1e6 count."""
    value = _scalar(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, (bool, np.ndarray)) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    whole = operator.index(value)
    if whole < low:
        raise ValueError(f"{name} must be at least {low}, not {whole}.")
    if whole > high:
        raise ValueError(f"{name} must be at most {high:,}, not {whole:,}.")
    return whole


def number(name: str, value: Any) -> float:
    """A float that is finite in float32."""
    value = _scalar(value)
    if not _is_real(value):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if value != value or abs(value) > FLOAT32_MAX:
        raise ValueError(f"{name} must be finite in float32, not {value}.")
    return float(value)


def _scalar(value: Any) -> Any:
    """NumPy's scalars and arrays of no dimensions as Python's numbers."""
    return value.item() if isinstance(value, (np.generic, np.ndarray)) and not value.ndim else value


def _is_real(value: Any) -> bool:
    """Decimal, which databases give, is a Number but neither Real nor Complex."""
    if isinstance(value, (float, int, Real, np.bool_)):
        return True
    return isinstance(value, Number) and not isinstance(value, Complex)


def positive(name: str, value: Any, zero: bool = False) -> float:
    result = number(name, value)
    if result < 0 or (result == 0 and not zero):
        raise ValueError(f"{name} must be {'0 or more' if zero else 'above 0'}, not {value}.")
    return result


def fraction(name: str, value: Any) -> float:
    result = number(name, value)
    if not 0 <= result < 1:
        raise ValueError(f"{name} must be at least 0 and below 1, not {value}.")
    return result


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        own = name == "activation" and callable(value)
        hint = " tinynn.reference.Neuron and Network take your own function." if own else ""
        names = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {names}, not {value!r}.{hint}")
    return str(value)


def floats(name: str, values: Any) -> Array:
    """An aligned, contiguous array of native float32 or float64. Copies only if it must."""
    if type(values) is not np.ndarray:
        values = _as_array(name, values)
    if values.dtype in _CORE_TYPES:
        flags = values.flags
        return values if flags.aligned and flags.forc else np.array(values, order="C")
    kind = values.dtype.kind
    if kind in "biu":
        return np.asarray(values, FLOAT32, "C")
    if kind == "f":  # wide floats stay wide, so that one too large for float32 is told from inf
        with np.errstate(over="ignore"):
            return np.asarray(values, FLOAT64 if values.itemsize > 4 else FLOAT32, "C")
    if kind == "O":
        return _from_objects(name, values)
    if kind == "c":
        raise TypeError(f"{name} is complex. Pass its real and imaginary parts as columns.")
    held = "text" if kind in "SUT" else f"values of type {values.dtype}"
    raise TypeError(
        f"{name} must hold numbers, but it holds {held}. "
        "Classifier and Regressor take tables with text and dates."
    )


def _as_array(name: str, values: Any) -> Array:
    masked = sys.modules.get("numpy.ma")  # slow to import, and unused if nobody has
    if masked and isinstance(values, masked.MaskedArray):
        raise TypeError(f"{name} is a masked array. Fill or drop its masked values first.")
    if hasattr(type(values), "toarray"):
        raise TypeError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    if isinstance(values, dict):
        raise TypeError(
            f"{name} is a dict. Pass np.column_stack(list({name}.values())), or use Classifier or "
            "Regressor, which take named columns."
        )
    try:  # NumPy's own way into a pandas object takes several times as long
        return np.asarray(values.to_numpy() if hasattr(values, "iloc") else values)
    except ValueError as error:
        shapes = list(dict.fromkeys(np.asarray(row, object).shape for row in values))
        detail = f": it has rows of shape {shapes[0]} and {shapes[1]}" if len(shapes) > 1 else ""
        raise ValueError(f"{name} is ragged{detail}.") from error


def _from_objects(name: str, values: Array) -> Array:
    for position, value in enumerate(values.flat):
        if not _is_real(value):
            where = f" at {place(values.shape, position)}" if values.ndim else ""
            if isinstance(value, (list, tuple, np.ndarray)):
                raise ValueError(f"{name} is ragged: it has a sequence{where}.")
            raise TypeError(f"{name} must hold numbers, but it has {value!r:.60}{where}.")
        if isinstance(value, int) and abs(value) > FLOAT32_MAX:
            raise not_finite_error(name, FLOAT32_MAX * 2, place(values.shape, position))
    return values.astype(FLOAT64, order="C")


def place(shape: tuple[int, ...], position: int, by_column: bool = False) -> str:
    if len(shape) != 2:
        return f"position {position}"
    row, column = np.unravel_index(position, shape, "F" if by_column else "C")
    return f"row {row}, column {column}"


def not_finite_error(name: str, value: float, where: str) -> ValueError:
    if math.isnan(value):
        return ValueError(f"{name} has a NaN at {where}. Classifier and Regressor accept blanks.")
    what = "an infinite value" if math.isinf(value) else "a value too large for float32"
    return ValueError(f"{name} has {what} at {where}.")


def input_rows(values: Any, inputs: int, name: str = "X") -> tuple[Array, bool]:
    """`values` as (rows, inputs), and whether it was one flat row.

    For a model of one input, a longer flat array is a column.
    """
    array = floats(name, values)
    if array.shape[1:] == (inputs,) and array.size:
        return array, False
    if array.size == 0:
        raise ValueError(
            f"{name} is empty: it has shape {array.shape}, and the model takes (rows, {inputs}) "
            "with at least one row."
        )
    if array.ndim < 2 and (array.size == inputs or inputs == 1):
        return array.reshape(-1, inputs), array.size == inputs
    raise ValueError(
        f"{name} has shape {array.shape}, but the model has {inputs} input{'s' * (inputs > 1)}: "
        f"it takes (rows, {inputs}), or ({inputs},) for one row."
    )


def target_rows(
    values: Any, X: Array, outputs: int, labels: bool = False, name: str = "y"
) -> Array:
    """`values` as (rows, outputs) or, where `labels` allows class numbers, as (rows, 1)."""
    array = floats(name, values)
    rows = len(X)
    for columns in (outputs, 1) if labels else (outputs,):
        if array.shape == (rows, columns):
            return array
        if array.ndim < 2 and array.size == rows * columns and 1 in (rows, columns):
            return array.reshape(rows, columns)
    wanted = f"({rows}, {outputs})" + (f" or ({rows},)" if labels or outputs == 1 else "")
    classes = outputs > 1 and not labels and array.shape in ((rows,), (rows, 1))
    hint = " Class numbers need output='softmax'." if classes and name == "y" else ""
    raise ValueError(
        f"{name} has shape {array.shape}, but X has shape {X.shape} and the model has {outputs} "
        f"output{'s' * (outputs > 1)}, so {name} must have shape {wanted}.{hint}"
    )


def validation_data(given: Any, read: Callable[[Any, Any, Any], _Read]) -> _Read | None:
    """What `read` makes of X, y and the weights, which may be None."""
    if given is None:
        return None
    if not isinstance(given, tuple | list) or len(given) not in (2, 3):
        raise ValueError("validation must be (X, y) or (X, y, weights).")
    try:
        return read(*[*given, None][:3])
    except (TypeError, ValueError) as error:
        raise type(error)(f"In the validation data: {error}") from None


def as_float32(array: Array) -> Array:
    """Row after row in float32. A value too large becomes infinite, for the core to report."""
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(array, FLOAT32)
