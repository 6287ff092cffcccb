"""A first layer that is a table to look rows up in. csrc/kernels/dense/lookup.h says how."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import FLOAT32, Array, Floats, Mask, Rows, Singles
from .library import ffi

_TERM = np.dtype([("feature", np.uint32), ("factor", FLOAT32)])


@dataclass(frozen=True, eq=False)
class NativeLookup:
    """The entries of a table, each a weighted sum of some features' weights.

    The first entries are those of the plain features, which are inputs as they stand. A row numbers
    its entries from the one after those, which must be all zeros.
    """

    features: int
    plain: Rows  # the numbers of the plain features
    categories: int  # columns that take one entry
    curves: int  # columns that interpolate between two
    continues: Mask  # (entries,): whether an entry adds its terms to the entry before it
    term_entries: Rows  # (terms,), rising
    term_features: Rows
    term_factors: Floats
    offsets: Singles | None = None  # (features,), added to each feature by way of the biases
    _memory: tuple[Any, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        # Not left until its first use, when two threads could each make it and free the other's.
        has_a_table = self.categories or self.curves
        object.__setattr__(self, "_memory", self._as_struct() if has_a_table else (ffi.NULL,))

    @property
    def inputs(self) -> int:
        """How many values a row takes."""
        return len(self.plain) + self.categories + 2 * self.curves

    @property
    def entries(self) -> int:
        return len(self.continues)

    @property
    def struct(self) -> Any:
        """The tnn_lookup, or NULL if all the features are plain."""
        return self._memory[0]

    def _as_struct(self) -> tuple[Any, ...]:
        """Return the struct, and then the arrays that it points to."""
        # The biases are one more feature, and their entry is the last.
        factors = np.append(np.zeros(self.features) if self.offsets is None else self.offsets, 1)
        in_biases = np.flatnonzero(factors)
        terms = np.empty(len(self.term_features) + len(in_biases), _TERM)
        terms["feature"] = np.append(self.term_features, in_biases)
        terms["factor"] = np.append(self.term_factors, factors[in_biases])
        entries = np.zeros((self.entries + 1, 2), np.uint32)
        entries[:-1, 0] = np.bincount(self.term_entries, minlength=self.entries)
        entries[:-1, 1] = self.continues
        entries[-1, 0] = len(in_biases)

        arrays = ffi.from_buffer("tnn_entry[]", entries), ffi.from_buffer("tnn_term[]", terms)
        counts = len(self.plain), self.categories, self.curves, self.entries, len(terms)
        return ffi.new("tnn_lookup *", (*counts, *arrays)), *arrays


@dataclass(frozen=True, eq=False)
class LocatedRows:
    """Stands for a (rows, features) matrix, which a network can fit or predict from.

    Where a column has many features, it holds only the row's place among their knots or categories.
    """

    values: Singles  # (rows, lookup.inputs), row after row
    lookup: NativeLookup

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), self.lookup.features

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Array) -> LocatedRows:
        return LocatedRows(np.ascontiguousarray(self.values[rows]), self.lookup)

    def __sub__(self, means: Singles) -> LocatedRows:
        """Return the same rows with `means`, (features,), subtracted from their features."""
        lookup = self.lookup
        values = self.values - np.pad(means[lookup.plain], (0, lookup.inputs - len(lookup.plain)))
        offsets = -means if lookup.offsets is None else lookup.offsets - means
        offsets[lookup.plain] = 0
        return LocatedRows(values, replace(lookup, offsets=offsets))

    def values_for(self, features: int) -> Singles:
        """Return the values, once it is sure that C may read them for a network of that width."""
        values = self.values
        if features != self.lookup.features or values.shape[1] != self.lookup.inputs:
            raise ValueError(f"X has shape {self.shape}, but the model has {features} inputs.")
        if not len(values):
            raise ValueError("X is empty.")
        return np.require(values, FLOAT32, ["C", "A"])
