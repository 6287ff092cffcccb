"""What an estimator hands to a solver, and what it gets back."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from .._native import jobs
from ..history import History
from ..limits import MAX_NETWORKS, MAX_WIDTH
from ..network import Network

_BLOCK_ROWS = 1000  # copied at a time, so that the copy is the only large array made
_PROMINENT = 4  # times the average row's weight or rarity; past it a row is sampled more often


@dataclass(frozen=True)
class Options:
    """An estimator's parameters, checked. None stands for "auto"."""

    hidden: tuple[int, ...] | None
    networks: int | None
    activation: str | None
    steps: int | None
    rate: float | None
    weight_decay: float | None
    batch_size: int | None
    seed: int
    threads: int
    progress: bool | None

    @classmethod
    def from_parameters(cls, given: dict[str, Any]) -> Options:
        def unless_auto(name: str, check: Any, *limits: Any, **flags: Any) -> Any:
            value = given[name]
            automatic = isinstance(value, str) and value == "auto"
            return None if automatic else check(name, value, *limits, **flags)

        return cls(
            unless_auto("hidden_layer_sizes", _layers),
            unless_auto("n_networks", checks.whole_number, 1, MAX_NETWORKS),
            unless_auto(
                "activation", checks.choice, ("relu", "silu", "tanh", "sigmoid", "identity")
            ),
            unless_auto("steps", checks.whole_number, 1),
            unless_auto("rate", checks.positive),
            unless_auto("weight_decay", checks.positive, zero=True),
            unless_auto("batch_size", checks.whole_number, 1),
            _seed(given["random_state"]),
            thread_count(given["n_jobs"]),
            given["progress"],
        )


@dataclass(frozen=True)
class Problem:
    """Every training row, encoded. The solver may overwrite `features`."""

    features: NDArray[np.float32]  # (rows, features)
    smooth: NDArray[np.bool_]  # (features,): False for a piece of a column's range
    targets: NDArray[Any]  # (rows, targets) scaled to deviation 1, or (rows,) class numbers
    classes: int  # 0 for regression
    weights: NDArray[np.float64] | None  # all above 0
    spare: NDArray[np.bool_]  # (features,): those that a solver may do without
    columns: NDArray[np.intp]  # (features,): the column that each comes from, in rising order

    @property
    def outputs(self) -> int:
        """A network's: two classes need only one."""
        return int(1 if self.classes == 2 else self.classes or self.targets.shape[1])

    @property
    def loss(self) -> str:
        return "cross_entropy" if self.classes else "mse"

    def weights_of(self, rows: NDArray[np.intp]) -> NDArray[np.float64] | None:
        return None if self.weights is None else self.weights[rows]

    def sample(self, most: int, used: NDArray[np.bool_], generator: np.random.Generator) -> Problem:
        """A shuffled copy of at `most` so many rows, with the `used` features in Fortran order.

        Rows with a heavy weight, a rare class or a far target come more often, and weigh that much
        less, so that neither the copy nor a part of it misses them.
        """
        count = len(self.targets)
        weights = np.ones(count) if self.weights is None else self.weights
        if self.classes:
            rarity = count / self.classes / np.bincount(self.targets)[self.targets]
        else:
            rarity = np.square(self.targets).mean(axis=1)
        copies = (np.maximum(weights / weights.mean(), rarity) / _PROMINENT).clip(1)
        order = generator.permutation(count)
        ends = copies[order].cumsum()
        marks = np.linspace(0.5, ends[-1] - 0.5, min(math.ceil(ends[-1]), most))
        rows = generator.permutation(order[ends.searchsorted(marks)])

        features = np.empty((len(rows), used.sum()), np.float32, "F")
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            features[block] = self.features[rows[block]].compress(used, axis=1)
        weights = (weights / copies)[rows]
        smooth, spare, columns = self.smooth[used], self.spare[used], self.columns[used]
        return Problem(features, smooth, self.targets[rows], self.classes, weights, spare, columns)


@dataclass(frozen=True)
class Solution:
    networks: list[Network]
    histories: list[History]
    stop_reason: str  # a sentence
    rows: NDArray[np.intp]  # the rows to judge the model by
    outputs: NDArray[np.float32]  # (len(rows), outputs)
    held_out: bool  # each row's outputs came from networks that did not train on it
    used: NDArray[np.bool_] | None = None  # the features that the networks take; None for all
    # For a used feature that a curve replaces, the curve's weight on each feature.
    curves: dict[int, NDArray[np.float64]] = field(default_factory=dict)


def thread_count(n_jobs: Any) -> int:
    """As in joblib, -1 is all cores and -2 all but one."""
    if isinstance(n_jobs, int | np.integer) and n_jobs < 0:
        return max(1, jobs.default_threads() + 1 + int(n_jobs))
    return jobs.thread_count(None if n_jobs is None else checks.whole_number("n_jobs", n_jobs, 1))


def _layers(name: str, sizes: Any) -> tuple[int, ...]:
    widths = [sizes] if isinstance(sizes, str) or not hasattr(sizes, "__iter__") else sizes
    return tuple(checks.whole_number(name, width, 1, MAX_WIDTH) for width in widths)


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return checks.whole_number("random_state", random_state, 0, 2**64 - 1)
