"""Reads y and the row weights: labels for a Classifier, numbers for a Regressor."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Mask, Rows
from ...limits import MAX_CLASSES
from ...tables.cells import as_array, as_objects, as_spelled, is_blank
from ...tables.names import listed
from ...tables.parsing import as_numbers, refuse_infinite
from ...tables.table import as_table
from ...tables.values.words import merge_spellings
from ..sklearn_compat import scikit_learn_class


def read_numbers(y: Any, rows: int) -> tuple[Floats, list[str], bool]:
    """Return y as (rows, targets), the targets' names, and whether it was one flat column."""
    columns, flat = _columns(y, rows)
    numbers = np.empty((rows, len(columns)))
    for out, (name, column) in zip(numbers.T, columns, strict=True):
        what = "y" if name == "y" else f"column {name!r} of y"
        try:
            out[:] = as_numbers(column, what)
        except ValueError as error:
            raise ValueError(
                f"{error} A Regressor predicts numbers; a Classifier, labels."
            ) from None
        _refuse_missing(np.isnan(out))
        refuse_infinite(out, name, "y")
    return numbers, [name for name, _ in columns], flat


def in_order(y: Any, rows: int, names: list[str]) -> Floats:
    """Return y as (rows, targets) for a model of these targets, by name if it has theirs."""
    values, given, _ = read_numbers(y, rows)
    if len(given) != len(names):
        raise ValueError(f"y has {len(given)} targets, not {len(names)}.")
    if given != names and sorted(given) == sorted(names):
        return values[:, list(map(given.index, names))]
    return values


def read_labels(y: Any, rows: int) -> tuple[Array, str]:
    """Return y as (rows,) labels, exactly as given, and its name."""
    columns, flat = _columns(y, rows)
    if len(columns) > 1:
        raise ValueError(
            f"y has {len(columns)} columns, but a Classifier predicts one label a row."
        )
    [(name, column)] = columns
    if not flat and (warning := scikit_learn_class("DataConversionWarning")):
        message = "A column-vector y was passed when a 1d array was expected; it was flattened."
        warnings.warn(message, warning, stacklevel=5)
    if hasattr(column, "to_pylist") and (column.null_count or hasattr(column.type, "index_type")):
        column = column.to_pylist()  # NumPy would turn the nulls of an Arrow dictionary into labels
    if isinstance(column, list | tuple) and set(map(type, column)) == {str}:
        column = np.array(column)
    labels = as_array(column, "y")
    if labels.ndim != 1:
        raise ValueError(f"y must have one label for each row, but has shape {labels.shape}.")
    return labels, name


def number_classes(labels: Array) -> tuple[Array, Rows]:
    """Return the sorted classes, and each row's place among them."""
    if labels.dtype.kind in "OUST":
        values = labels.tolist()
        try:
            distinct = list(dict.fromkeys(values))
        except TypeError as error:
            raise TypeError(f"Unknown label type in y: {error}.") from None
        if any(map(is_blank, distinct)):
            _refuse_missing(np.array(list(map(is_blank, values))))
        try:
            distinct.sort()
        except TypeError:
            distinct.sort(key=lambda label: (type(label).__name__, str(label)))
        classes = np.fromiter(distinct, object, len(distinct)).astype(labels.dtype)
        place = {label: index for index, label in enumerate(distinct)}
        numbers = np.fromiter(map(place.__getitem__, values), np.intp, len(values))
    else:
        _refuse_missing(labels != labels)
        classes, numbers = np.unique(labels, return_inverse=True)
    for label in classes.tolist():
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"Unknown label type: y is continuous, with values such as {label:g}. Use a "
                "Regressor or, if these are classes, pass them as text."
            )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. If it is a "
            "quantity, use a Regressor."
        )
    return classes, numbers


def known_classes(y: Any, rows: int, classes: Array) -> Rows:
    """Return each label's place among a model's classes."""
    labels, numbers = number_classes(read_labels(y, rows)[0])
    places = {label: place for place, label in enumerate(classes.tolist())}
    if unknown := [label for label in labels.tolist() if label not in places]:
        raise ValueError(f"y has {listed(unknown)}, but the classes are {listed(list(places))}.")
    return np.array([places[label] for label in labels.tolist()], np.intp)[numbers]


def read_weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights = as_array(sample_weight, "sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows:,} rows.")
    weights = as_numbers(weights, "sample_weight").astype(np.float64)
    wrong = ~(np.isfinite(weights) & (weights >= 0))
    if wrong.any():
        row = wrong.argmax()
        raise ValueError(f"sample_weight is {weights[row]} at row {row}; it must be 0 or more.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so there is nothing to learn from.")
    return weights / weights.max()  # type: ignore[no-any-return]


def read_groups(groups: Any, rows: int) -> Rows | None:
    """Return a number for each row's group."""
    if groups is None:
        return None
    if np.shape(groups) != (rows,):
        raise ValueError(f"groups has shape {np.shape(groups)}, but X has {rows:,} rows.")
    numbers = merge_spellings(as_spelled(as_objects(groups)))[0].codes
    if numbers.min() < 0:
        raise ValueError(f"groups is blank at row {numbers.argmin()}. Every row needs a group.")
    return numbers


def weigh_classes(class_weight: Any, classes: Array, numbers: Rows, weights: Floats) -> Floats:
    """Multiply each row's weight by its class's."""
    if class_weight is None:
        return weights
    if isinstance(class_weight, Mapping):
        labels = classes.tolist()
        unknown = [label for label in class_weight if label not in labels]
        # A rare class may be absent from one fold, so an unknown key alone is no error.
        if unknown and not all(label in class_weight for label in labels):
            raise ValueError(f"class_weight lists {listed(unknown)}, but y has {listed(labels)}.")
        factors = np.array([class_weight.get(label, 1.0) for label in labels], np.float64)
        if not (np.isfinite(factors).all() and factors.min() >= 0 and factors.any()):
            raise ValueError(f"class_weight must be 0 or more, and not all 0: {class_weight}.")
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(numbers, weights, len(classes))
        factors = 1 / np.where(totals > 0, totals, 1.0)
    else:
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.")
    return factors[numbers] / factors.max() * weights  # type: ignore[no-any-return]


def _columns(y: Any, rows: int) -> tuple[list[tuple[str, Any]], bool]:
    """Return each target's name and values, and whether y is a single flat column."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    tabular = isinstance(y, Mapping) or hasattr(y, "columns")
    if not tabular and not hasattr(y, "name") and not hasattr(y, "to_pylist"):
        texts = isinstance(y, list | tuple) and y and isinstance(y[0], str)
        y = y if texts else as_array(y, "y")
        if not texts and y.ndim not in (1, 2):
            raise ValueError(f"y must have a value for each row of X, but has shape {y.shape}.")
        tabular = not texts and y.ndim == 2
    if tabular:
        table = as_table(y, "y")
        columns = [(name, table.fetch(position)) for position, name in enumerate(table.names)]
    else:
        name = getattr(y, "name", None)
        columns = [(name if name and isinstance(name, str) else "y", y)]
    if len(columns[0][1]) != rows:
        raise ValueError(f"X has {rows:,} rows, but y has {len(columns[0][1]):,}.")
    return columns, not tabular or (isinstance(y, Mapping) and len(columns) == 1)


def _refuse_missing(missing: Mask) -> None:
    if missing.any():
        raise ValueError(
            f"y is missing (blank or NaN) at row {missing.argmax()}, and in {missing.sum():,} of "
            f"{len(missing):,} rows in all. Drop the rows that have no target."
        )
