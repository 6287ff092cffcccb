"""Gives each column the features that its own values call for, without a look at the target."""

from itertools import compress

import numpy as np

from ...limits import MAX_CATEGORIES
from ...tables.cells import Text
from ...tables.columns import CategoryColumn, Column, NumberColumn, UnusedColumn
from ...tables.cycles import calendar_features
from ...tables.operations import BLANK_FLAG, Feature, Lookup, Match
from ...tables.ramps import Shape, plain_shape, robust_shape, same_but_for_rounding
from ..data.typed import MOST_ONE_HOT, TypedColumn
from ..options import Options

_SAMPLE = 20_000  # values that decide how a column is scaled
_MOST_ONE_HOT_FOR_LM = 200  # categories in a column
_MOST_ONE_HOT_CELLS = 1e8  # one-hot features times rows, over the whole table
_MOST_ONE_HOT_FEATURES = 40_000
_COMMON_ROWS = 20  # from which one of many categories gets a feature of its own
_COMMON_SHARE = 0.01  # of the rows, which it needs too


def columns_with_features(
    options: Options, columns: list[TypedColumn | UnusedColumn], of_windows: bool = False
) -> list[Column]:
    encoded: dict[int, Column] = {}
    texts = []
    for position, column in enumerate(columns):
        if isinstance(column, UnusedColumn):
            encoded[position] = column
        elif column.blanks_only:
            encoded[position] = CategoryColumn(
                column.name, "category", (BLANK_FLAG,), [], [], column.reading
            )
        elif isinstance(column.cells, Text):
            texts.append((len(column.cells.labels), position, column))
        else:
            encoded[position] = _number_column(options, column, of_windows)

    # The columns of fewest categories get their one-hot features first, while there is room.
    most_one_hot = _MOST_ONE_HOT_FOR_LM if options.solver == "lm" else MOST_ONE_HOT
    used_features = 0
    for count, position, column in sorted(texts):
        room = min(_MOST_ONE_HOT_CELLS / len(column.cells), _MOST_ONE_HOT_FEATURES) - used_features
        one_hot = count <= max(min(most_one_hot, room), 2)
        encoded[position] = _category_column(column, one_hot, room)
        used_features += encoded[position].width
    return [encoded[position] for position in range(len(columns))]


def _category_column(column: TypedColumn, one_hot: bool, room: float) -> CategoryColumn:
    """Without `one_hot` the column gets an effect, which is 0 until target encoding fills it."""
    text = column.cells
    assert isinstance(text, Text)
    counts = text.counts()
    kept = np.zeros(len(counts), bool)
    kept[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]] = True
    if one_hot:
        features = [Feature("category", (Match(index),)) for index in range(len(counts))]
    else:
        features = [Feature("effect", (Lookup(np.zeros(kept.sum(), np.float32)),))]
        common = np.flatnonzero(counts[kept] >= max(_COMMON_ROWS, _COMMON_SHARE * len(text)))
        if len(common) <= room:
            features += [Feature("piece", (Match(index),)) for index in common.tolist()]
    if counts.sum() < len(text):
        features.append(BLANK_FLAG)
    categories = list(compress(text.labels, kept))
    rare = list(compress(text.labels, ~kept))
    return CategoryColumn(
        column.name, "category", tuple(features), categories, rare, column.reading
    )


def _number_column(options: Options, column: TypedColumn, of_windows: bool) -> NumberColumn:
    cells = np.ascontiguousarray(column.numbers, np.float64)
    values = cells[~np.isnan(cells)]
    has_blanks = len(values) < len(cells)
    low, high = float(values.min()), float(values.max())
    if len(values) > _SAMPLE:  # at random, since a fixed stride could follow a grid's period
        picks = np.random.default_rng(0).integers(len(values), size=_SAMPLE)
        values = np.append(values[picks], (low, high))
    values = np.sort(values)

    if same_but_for_rounding(low, high):  # only its blanks say anything
        shape = Shape(low, 1.0, [])
    elif options.solver == "lm":
        shape = plain_shape(values)
    else:
        shape = robust_shape(values, compact=options.networks == 1)
    features = list(shape.features)
    if features and column.kind != "number":
        features += calendar_features(column.kind, values, shape.center, shape.scale)
    if has_blanks:
        features.append(BLANK_FLAG)
    with np.errstate(over="ignore"):
        exact_in_float32 = bool((values.astype(np.float32) == values).all())
    return NumberColumn(
        column.name,
        column.kind,
        tuple(features),
        shape.center,
        shape.scale,
        low,
        high,
        exact_in_float32,
        column.reading,
        of_windows,
    )
