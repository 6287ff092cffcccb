"""An estimator's parameters: as the user gave them, and checked."""

from __future__ import annotations

import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .. import checks
from .._native import jobs
from ..limits import MAX_NETWORKS, MAX_WIDTH

_ACTIVATIONS = ("relu", "silu", "tanh", "sigmoid", "identity")


@dataclass(eq=False, repr=False)
class Parameters:
    """Stored untouched, as scikit-learn asks. Classifier documents them."""

    hidden_layer_sizes: Any = "auto"
    n_networks: int | str = "auto"
    activation: str = "auto"
    solver: str = "adam"
    random_state: Any = 0
    n_jobs: int | None = None
    _: KW_ONLY
    drop: Any = None
    categorical: Any = None
    steps: int | str = "auto"
    rate: float | str = "auto"
    weight_decay: float | str = "auto"
    batch_size: int | str = "auto"
    progress: bool | None = None
    split: str = "auto"
    effort: float = 1.0
    max_bytes: int | None = None
    precision: str = "float32"


class Options:
    """The parameters, checked. None stands for "auto"."""

    def __init__(self, given: Parameters, solvers: tuple[str, ...]) -> None:
        def unless_auto(name: str, check: Any, *limits: Any, **flags: Any) -> Any:
            value = getattr(given, name)
            automatic = isinstance(value, str) and value == "auto"
            return None if automatic else check(name, value, *limits, **flags)

        self.solver = checks.choice("solver", given.solver, solvers)
        self.split = checks.choice("split", given.split, ("auto", "random", "time", "groups"))
        self.hidden: tuple[int, ...] | None = unless_auto("hidden_layer_sizes", _layers)
        self.networks: int | None = unless_auto("n_networks", checks.whole_number, 1, MAX_NETWORKS)
        self.activation: str | None = unless_auto("activation", checks.choice, _ACTIVATIONS)
        self.steps: int | None = unless_auto("steps", checks.whole_number, 1)
        self.rate: float | None = unless_auto("rate", checks.positive)
        self.weight_decay: float | None = unless_auto("weight_decay", checks.positive, zero=True)
        self.batch_size: int | None = unless_auto("batch_size", checks.whole_number, 1)
        self.seed, self.threads = _seed(given.random_state), thread_count(given.n_jobs)
        self.progress, self.drop, self.categorical = given.progress, given.drop, given.categorical
        budget = given.max_bytes
        self.max_bytes = None if budget is None else checks.whole_number("max_bytes", budget, 1)
        self.precision = checks.choice("precision", given.precision, ("float32", "int8"))
        self.effort = checks.positive("effort", given.effort)
        if self.precision == "int8" and self.activation not in (None, "relu"):
            raise ValueError(f'precision="int8" needs activation="relu", not {self.activation!r}.')

    def changed(self, **options: Any) -> Options:
        twin = copy.copy(self)
        vars(twin).update(options)
        return twin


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
