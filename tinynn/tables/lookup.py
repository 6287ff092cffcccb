"""Lays out an encoding as a table, so that a first layer costs by columns and not by features.

A column's ramps add up to a curve that is straight between their knots, and its one-hot features
to one value for each category. The table has an entry for each knot and category. It is worked out
from the features' operations, which stay the only description of the encoding.
"""

from typing import NamedTuple

import numpy as np

from .._native.arrays import Examples
from .._native.encode import LOCATE, ColumnProgram, NativeEncoding
from .._native.lookup import LocatedRows, NativeLookup
from .._native.network import NativeNetwork
from ..arrays import FLOAT32, Array, Floats, Mask, Rows, Singles
from ..limits import MAX_CATEGORIES, MAX_RAMP_SPANS
from .encoding import Encoding, scaling_of
from .operations import Feature, Lookup, Match, Ramp, as_rows

# What a column's lookup costs, in plain features. A column that costs less as it is stays plain.
_CURVE_COST = 5
_CATEGORY_COST = 2
_TABLE_COST = 24  # of having a table at all, whose sums must be laid across the lanes
_RAMP_COST = 1 / 8  # of encoding one, which a lookup saves too
_LEAST_WIDTH = 1e-30  # between two knots, so that its inverse fits float32

_Numbered = list[tuple[int, Feature]]  # features, each with its number among the network's inputs


class _Column(NamedTuple):
    cell: int  # its place in a row of cells
    center: float
    scale: float
    features: _Numbered

    def program(self, features: list[Feature]) -> ColumnProgram:
        return ColumnProgram(self.cell, self.center, self.scale, *as_rows(features))


class _Entries(NamedTuple):
    """A run of the table's entries, and how a row finds its own among them."""

    programs: list[ColumnProgram]
    continues: Mask
    term_entries: Rows  # counted from the start of the run
    term_features: Rows
    term_factors: Floats


class LookupTable:
    """The table for an encoding's features, or for those that a mask marks.

    Attributes:
        lookup: its entries.
        locator: encodes cells as the inputs of the table.
    """

    def __init__(self, encoding: Encoding, features: Mask | None = None) -> None:
        if features is None:
            features = np.ones(encoding.features, bool)
        plain, categories, curves = _sort_features(encoding, features)
        runs = [_plain_entries(plain), _category_entries(categories)]
        runs.append(_curve_entries(curves, first=len(runs[1].continues)))
        starts = np.cumsum([0] + [len(run.continues) for run in runs[:-1]])
        self.lookup = NativeLookup(
            features=int(features.sum()),
            plain=runs[0].term_features,
            categories=len(categories),
            curves=len(curves),
            continues=np.concatenate([run.continues for run in runs]),
            term_entries=np.concatenate(
                [run.term_entries + start for run, start in zip(runs, starts, strict=True)]
            ),
            term_features=np.concatenate([run.term_features for run in runs]),
            term_factors=np.concatenate([run.term_factors for run in runs]),
        )
        programs = [program for run in runs for program in run.programs]
        self.locator = NativeEncoding(programs, encoding.used)

    def locate(self, cells: Array) -> LocatedRows:
        """Return what stands for the features of a (rows, columns in use) matrix of cells."""
        values = self.locator.encode(cells, "C")
        if values is None:
            raise ValueError("X has an infinite value.")
        return LocatedRows(values, self.lookup)


def feature_means(rows: LocatedRows) -> Singles:
    """Return each feature's mean, as the slope of one neuron's mean output by its weight."""
    features = rows.lookup.features
    neuron = NativeNetwork((features, 1), ("identity",))
    shares = np.full((len(rows), 1), 1 / len(rows), FLOAT32)
    examples = Examples(rows.values_for(features), shares, "dot", lookup=rows.lookup)
    _, _, slopes = neuron.evaluate(examples, "backprop")
    return slopes[:features]


def _sort_features(encoding: Encoding, used: Mask) -> tuple[list[_Column], ...]:
    """Return the columns' plain features, those to look up by category, and those by knots."""
    whole, plain, categories, curves = [], [], [], []
    saving = 0.0
    marks, number = iter(used.tolist()), 0
    for cell, column in enumerate(column for column in encoding.columns if column.width):
        ramps: _Numbered = []
        matches: _Numbered = []
        others: _Numbered = []
        for feature in column.features:
            if not next(marks):
                continue
            if all(type(operation) is Ramp for operation in feature.operations):
                ramps.append((number, feature))
            elif all(map(_is_a_match, feature.operations)):
                matches.append((number, feature))
            else:
                others.append((number, feature))
            number += 1

        scaling = scaling_of(column)
        whole.append(_Column(cell, *scaling, sorted(ramps + matches + others)))
        ramps_cost = sum(1 + _RAMP_COST * len(feature.operations) for _, feature in ramps)
        if ramps_cost > _CURVE_COST:
            saving += ramps_cost - _CURVE_COST
            curves.append(_Column(cell, *scaling, ramps))
        else:
            others += ramps
        if len(matches) > _CATEGORY_COST:
            saving += len(matches) - _CATEGORY_COST
            categories.append(_Column(cell, *scaling, matches))
        else:
            others += matches
        if others:
            plain.append(_Column(cell, *scaling, sorted(others)))
    if saving < _TABLE_COST:
        return [column for column in whole if column.features], [], []
    return plain, categories, curves


def _is_a_match(operation: object) -> bool:
    return type(operation) is Match and operation.category < MAX_CATEGORIES


def _plain_entries(columns: list[_Column]) -> _Entries:
    """Give each plain feature an entry, which is just its own weights."""
    numbers = np.array([number for column in columns for number, _ in column.features], np.intp)
    programs = [column.program([feature for _, feature in column.features]) for column in columns]
    count = len(numbers)
    return _Entries(programs, np.zeros(count, bool), np.arange(count), numbers, np.ones(count))


def _category_entries(columns: list[_Column]) -> _Entries:
    """Give an entry to each category that a feature matches. Any other label takes entry 0."""
    programs, terms, count = [], [], 1
    for column in columns:
        entry_of: dict[int, int] = {}
        for number, feature in column.features:
            for category, weight in feature.operations:  # type: ignore[misc]
                entry = entry_of.setdefault(int(category), count + len(entry_of))
                terms.append((entry, number, weight))
        count += len(entry_of)
        numbers = np.zeros(max(entry_of) + 1, FLOAT32)
        numbers[list(entry_of)] = list(entry_of.values())
        programs.append(column.program([Feature("category", (Lookup(numbers),))]))
    entries, features, factors = np.reshape(sorted(terms), (-1, 3)).T
    continues = np.zeros(count, bool)
    return _Entries(programs, continues, entries.astype(np.intp), features.astype(np.intp), factors)


def _curve_entries(columns: list[_Column], first: int) -> _Entries:
    """Give an entry to each knot. The run's entries are numbered from `first`.

    Every ramp is 0 at z = 0. So each column has two chains of entries that start there, one for
    each side, and an entry adds to the one before it what the ramps rise in between. Far knots
    then cost the near ones no precision.
    """
    if not columns:
        none = np.zeros(0, np.intp)
        return _Entries([], np.zeros(0, bool), none, none, np.zeros(0))
    chains, features, nears, fars, slopes = _outward_ramps(columns)

    # A distance's bits rise with its value, so these keys sort by chain and then by distance.
    chain_count = 2 * len(columns)
    zeros = _keys(np.arange(chain_count), np.zeros(chain_count))
    near_keys, far_keys = _keys(chains, nears), _keys(chains, fars)
    keys = np.unique(np.concatenate([zeros, near_keys, far_keys]))
    distances = (keys & 0xFFFFFFFF).astype(np.uint32).view(FLOAT32).astype(np.float64)

    # A ramp has a term in each entry that it rises toward. A feature's terms there are added up.
    starts = keys.searchsorted(near_keys) + 1
    lengths = keys.searchsorted(far_keys) + 1 - starts
    if lengths.sum() > MAX_RAMP_SPANS:
        raise ValueError(
            f"the model's ramps span over {MAX_RAMP_SPANS:,} knots, which is the limit."
        )
    ramps = np.repeat(np.arange(len(starts)), lengths)
    entries = np.arange(len(ramps)) + (starts - (lengths.cumsum() - lengths))[ramps]
    rises = slopes[ramps] * (distances[entries] - distances[entries - 1])
    pairs, places = np.unique(entries.astype(np.int64) << 32 | features[ramps], return_inverse=True)
    factors = np.bincount(places, rises).astype(np.float64)

    programs = []
    bounds = [*keys.searchsorted(zeros).tolist(), len(keys)]
    for index, column in enumerate(columns):
        above, below, end = bounds[2 * index : 2 * index + 3]
        sides = distances[above:below], distances[below:end]
        programs.append(_locating_program(column, *sides, first + above))
    term_entries, term_features = (
        (pairs >> 32).astype(np.intp),
        (pairs & 0xFFFFFFFF).astype(np.intp),
    )
    return _Entries(programs, distances > 0, term_entries, term_features, factors)


def _outward_ramps(columns: list[_Column]) -> tuple[Rows, Rows, Floats, Floats, Floats]:
    """Cut the ramps at z = 0, and measure each part by its distance from there.

    Returns each part's chain, feature, near end, far end and slope. Chain 2c is column c above 0,
    and chain 2c + 1 is the same column below 0.
    """
    ramps = [
        (2 * index, number, *ramp)
        for index, column in enumerate(columns)
        for number, feature in column.features
        for ramp in feature.operations
    ]
    chains, features, lows, highs, weights = np.array(ramps, np.float64).T
    above = chains, features, lows, highs, weights
    below = chains + 1, features, -highs, -lows, -weights
    parts = np.hstack([above, below])
    chains, features, nears, fars, slopes = parts[:, parts[3] > 0]
    nears = np.where(nears > 0, nears, 0.0)
    return chains.astype(np.intp), features.astype(np.intp), nears, fars, slopes


def _keys(chains: Rows, distances: Floats) -> Array:
    return np.asarray(chains.astype(np.int64) << 32 | distances.astype(FLOAT32).view(np.uint32))


def _locating_program(column: _Column, above: Floats, below: Floats, first: int) -> ColumnProgram:
    """Describe the intervals between a column's knots, as `locate` in encode.h reads them.

    `above` and `below` are the knots' distances on each side, from 0. Their entries follow each
    other from `first`.
    """
    knots = np.concatenate([-below[:0:-1], above])
    count, negative = len(knots) - 1, len(below) - 1
    padded = 1 << max(count - 1, 0).bit_length()
    values = np.zeros(4 * padded, FLOAT32)
    lower_ends = values[:padded]
    lower_ends[:] = np.inf
    lower_ends[:count] = knots[:-1]

    entries, near_ends, inverse_widths = values[padded:].reshape(padded, 3)[:count].T
    entries[:negative] = first + len(above) + np.arange(negative)[::-1]
    entries[negative:] = first + np.arange(count - negative)
    near_ends[:negative] = knots[1 : negative + 1]
    near_ends[negative:] = knots[negative:-1]
    inverse_widths[:] = 1 / np.maximum(np.diff(knots), _LEAST_WIDTH)
    inverse_widths[:negative] *= -1
    operation = (0, LOCATE, knots[0], knots[-1], 1.0)
    return ColumnProgram(column.cell, column.center, column.scale, [operation], values)
