"""An estimator's parameters, checked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from .._native import jobs
from ..limits import MAX_NETWORKS, MAX_WIDTH


@dataclass(frozen=True)
class Options:
    """None stands for "auto"."""

    solver: str
    split: str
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
    drop: Any
    categorical: Any
    max_bytes: int | None
    precision: str
    effort: float

    def __post_init__(self) -> None:
        if self.precision == "int8" and self.activation not in (None, "relu"):
            raise ValueError(f'precision="int8" needs activation="relu", not {self.activation!r}.')

    @classmethod
    def from_parameters(cls, given: dict[str, Any], solvers: tuple[str, ...]) -> Options:
        def unless_auto(name: str, check: Any, *limits: Any, **flags: Any) -> Any:
            value = given[name]
            automatic = isinstance(value, str) and value == "auto"
            return None if automatic else check(name, value, *limits, **flags)

        return cls(
            checks.choice("solver", given["solver"], solvers),
            checks.choice("split", given["split"], ("auto", "random", "time", "groups")),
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
            given["drop"],
            given["categorical"],
            None
            if given["max_bytes"] is None
            else checks.whole_number("max_bytes", given["max_bytes"], 1),
            checks.choice("precision", given["precision"], ("float32", "int8")),
            checks.positive("effort", given["effort"]),
        )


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
