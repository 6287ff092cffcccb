"""Decides what each column of a training table is, and whether to use it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Mask
from ..limits import MAX_CATEGORIES
from .cells import Cells, Text
from .columns import CategoryColumn, Column, NumberColumn, UnusedColumn
from .cycles import calendar_features
from .encoder import Encoder
from .identifiers import like_an_id, names_the_row
from .names import listed
from .operations import BLANK_FLAG, Feature, Lookup, Match
from .parsing import refuse_infinite, type_table
from .ramps import Shape
from .table import Table
from .values.kinds import NUMBER, kinds_of
from .values.reading import Reading

Shaper = Callable[[Floats], Shape]  # from a column's sorted values

_SAMPLE = 20_000  # values that decide a column's shape
_FEW_LABELS = 10  # always categories, however seldom each occurs
MOST_ONE_HOT = 12  # categories; a column of more is described by their effects on the target
_ONE_HOT_CELLS = 1e8  # features times rows that such columns may take in all, at 4 bytes each
_ONE_HOT_FEATURES = 40_000
_PIECE_ROWS, _PIECE_SHARE = 20, 0.01  # from which one of many categories gets a piece as well
_MEASURE = re.compile(r"[-+(\[<>~$€£¥ ]*\d+[^\w-].*|\d+[a-z]+\d+[a-z]+")  # 5 ft 3, 12h30m


@dataclass(frozen=True)
class TypedTable:
    encoder: Encoder
    cells: Table  # the table again, with the work of converting it kept
    doubtful: dict[int, Cells]  # by position: left out as IDs, but they may predict the target
    notes: list[str]  # sentences on what was left out or cut, and might matter


def plan_columns(
    table: Table,
    drop: Any,
    categorical: Any,
    shaper: Shaper,
    most_one_hot: int = MOST_ONE_HOT,
    also_categorical: Sequence[int] = (),
    kept: Sequence[int] = (),
    y: Array | None = None,
) -> TypedTable:
    """How to encode each column, or why not to. The columns at `kept` are not taken for IDs."""
    table.find(table.names)  # refuses two columns of one name
    dropped = _chosen(table, drop, "drop")
    forced = _chosen(table, categorical, "categorical") | set(also_categorical)
    wanted = [position for position in range(len(table.names)) if position not in dropped]
    typed, notes = type_table(table, wanted, forced, y)
    converted: dict[int, Cells] = {}
    doubtful: dict[int, Cells] = {}
    readings: dict[int, Reading] = {}
    settled: dict[int, Column] = {}
    unread: list[str] = []
    for position, name in enumerate(table.names):
        if position in dropped:
            settled[position] = UnusedColumn(name, "unused", "dropped on request", False)
            continue
        cells, reading = typed.pop(position)
        if isinstance(cells, Text):
            reason = _why_not_text(name, cells, position in forced)
        else:
            reason = _why_not_numbers(name, cells, len(table.names) == 1 or position in kept)
        if not reason:
            readings[position], converted[position] = reading, cells
            continue
        if reason not in ("constant", "all blank"):
            unread += [name] * (not reason.startswith("like an ID"))
            if not isinstance(cells, Text) or (cells.counts() - 1).sum() >= _FEW_LABELS:
                doubtful[position] = cells
        if isinstance(cells, Text) and _partly_blank(cells.codes < 0):
            settled[position] = CategoryColumn(name, "category", (BLANK_FLAG,), [], [], reading)
            converted[position] = Text(np.minimum(cells.codes, 0), ["filled"])
        else:
            settled[position] = UnusedColumn(name, "unused", reason, isinstance(cells, Text))
    if not converted:
        counts = [at for at, cells in doubtful.items() if not isinstance(cells, Text)]
        if counts := [at for at in counts if not names_the_row(table.names[at])]:
            return plan_columns(table, drop, categorical, shaper, most_one_hot, (), counts, y)
        reasons = [f"{c.name}: {c.reason}" for c in settled.values() if isinstance(c, UnusedColumn)]
        raise ValueError(f"X has no column to learn from: {listed(reasons)}.")

    texts = {at: cells for at in readings if isinstance(cells := converted[at], Text)}
    room = min(_ONE_HOT_CELLS / table.rows, _ONE_HOT_FEATURES)
    for position, text in sorted(texts.items(), key=lambda item: len(item[1].labels)):
        one_hot = len(text.labels) <= max(min(most_one_hot, room), 2)
        settled[position] = _categories(
            table.names[position], text, readings[position], one_hot, room
        )
        room -= settled[position].width
    for position in readings.keys() - texts.keys():
        settled[position] = _numbers(
            table.names[position], converted[position], readings[position], shaper
        )
    encoder = Encoder([settled[position] for position in range(len(table.names))], table.named)
    if unread:
        notes.append(
            f"The text in {listed(unread)} differs from row to row, and is not used. Turn what "
            "matters in it into numbers or categories, or list it in categorical= or drop=."
        )
    if cut := [table.names[at] for at, text in texts.items() if len(text.labels) > MAX_CATEGORIES]:
        notes.append(
            f"Only the commonest {MAX_CATEGORIES:,} categories of {listed(cut)} are used. To learn "
            "from the others, group them."
        )
    return TypedTable(encoder, replace(table, fetch=converted.__getitem__), doubtful, notes)


def _chosen(table: Table, choices: Any, option: str) -> set[int]:
    """The positions of the columns that an option lists, by name or by position."""
    if choices is None:
        return set()
    positions = set()
    for choice in [choices] if isinstance(choices, str) or np.ndim(choices) == 0 else choices:
        if isinstance(choice, str):
            [position] = table.find([choice])
        elif isinstance(choice, int | np.integer) and not isinstance(choice, bool):
            width = len(table.names)
            position = int(choice) % width if -width <= choice < width else None
        else:
            raise TypeError(f"{option} must list columns by name or position, not {choice!r}.")
        if position is None:
            raise ValueError(
                f"{option} lists the column {choice!r}, but X has {listed(table.names)}."
            )
        positions.add(position)
    return positions


def _why_not_text(name: str, text: Text, forced: bool) -> str | None:
    filled, distinct = int(text.counts().sum()), len(text.labels)
    if distinct + (filled < len(text)) < 2:
        return "constant" if distinct else "all blank"
    if forced or distinct <= max(filled / 2, _FEW_LABELS):
        return None
    wordy = sum(label.count(" ") for label in text.labels[:100]) > min(distinct, 100)
    kind = "free text" if wordy else "like an ID"
    some = text.labels[:100]
    units = {*kinds_of(some)} == {NUMBER} and not all(map(str.isdigit, some))  # as 3.3V and 250mV
    if units or all(map(_MEASURE.fullmatch, some)):
        kind = f"numbers or dates in a form that is not read, such as {text.labels[0][:40]!r}"
    kind = "like an ID" if names_the_row(name) else kind
    return f"{kind}, {distinct:,} different values in {filled:,} rows"


def _partly_blank(blank: Mask) -> bool:
    """Whether it has enough blanks, and enough filled cells, to learn from which is which."""
    return bool(min(blank.sum(), (~blank).sum()) >= max(_FEW_LABELS, len(blank) / 100))


def _why_not_numbers(name: str, cells: Array, kept: bool) -> str | None:
    values = _filled(cells)
    if not len(values):
        return "all blank"
    minimum, maximum = float(values.min()), float(values.max())
    if not math.isfinite(maximum - minimum):
        refuse_infinite(cells, name)
        raise ValueError(f"column {name!r} of X spans more than a float64 can hold.")
    if len(values) == len(cells) and _same(minimum, maximum):  # blanks would say something
        return "constant"
    if not kept and like_an_id(name, values) and not _partly_blank(np.isnan(cells)):
        return "like an ID, a new number in each row"
    return None


def _filled(cells: Array) -> Floats:
    values = np.ascontiguousarray(cells, np.float64)
    return values[~np.isnan(values)]


def _same(minimum: float, maximum: float) -> bool:
    """A few last bits of difference are rounding, as between 0.1 + 0.2 and 0.3."""
    return maximum - minimum <= 4 * math.ulp(maximum)


def _categories(name: str, text: Text, reading: Reading, one_hot: bool, room: float) -> Column:
    """Unless `one_hot`, its effect is 0 until the estimator learns it from the target."""
    counts = text.counts()
    kept = np.zeros(len(counts), bool)
    kept[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]] = True
    if one_hot:
        features = [Feature("category", (Match(index),)) for index in range(len(counts))]
    else:
        common = np.flatnonzero(counts[kept] >= max(_PIECE_ROWS, _PIECE_SHARE * len(text))).tolist()
        features = [Feature("effect", (Lookup(np.zeros(kept.sum(), np.float32)),))]
        features += [Feature("piece", (Match(index),)) for index in common if len(common) <= room]
    features += [BLANK_FLAG] * (int(counts.sum()) < len(text))
    categories, rare = (list(compress(text.labels, marks)) for marks in (kept, ~kept))
    return CategoryColumn(name, "category", tuple(features), categories, rare, reading)


def _numbers(name: str, cells: Any, reading: Reading, shaper: Shaper) -> Column:
    values, kind = _filled(cells), reading.kind
    flags = [BLANK_FLAG] * (len(values) < len(cells))
    if len(values) > _SAMPLE:  # at random, since a fixed stride could follow a grid's period
        picks = np.random.default_rng(0).integers(len(values), size=_SAMPLE)
        values = np.append(values[picks], (values.min(), values.max()))
    values = np.sort(values)
    low, high = float(values[0]), float(values[-1])
    center, scale, features = Shape(low, 1.0, []) if _same(low, high) else shaper(values)
    if features and kind != "number":
        features += calendar_features(kind, values, center, scale)
    exact = max(-low, high) < 1e38 and bool((values.astype(np.float32) == values).all())
    return NumberColumn(name, kind, (*features, *flags), center, scale, low, high, exact, reading)
