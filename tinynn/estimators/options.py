"""An estimator's parameters: as the user gave them, and checked."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from .. import checks
from .._native import jobs
from ..limits import MAX_NETWORKS, MAX_WIDTH
from ..windows.front_end import checked_window
from .tasks.losses import LOSSES

_ACTIVATIONS = ("relu", "silu", "tanh", "sigmoid", "identity")
_SPLITS = ("auto", "random", "time", "groups")
_FEWEST_ROWS_TO_VALIDATE = {"adam": 25, "lm": 10}
_SEEDS = np.iinfo(np.int32).max  # the bound on a seed that is drawn from a generator


@dataclass(eq=False, repr=False)
class Parameters:
    """They are stored untouched, as scikit-learn asks. Classifier documents them."""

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
    window: int | None = None
    time: Any = "auto"


@dataclass(frozen=True, kw_only=True)
class Options:
    """The parameters, checked. None stands for "auto"."""

    solver: str
    loss: str
    split: str
    time: str | int | None  # "auto", a column's name or position, or None for no time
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
    window: int | None

    @classmethod
    def checked(cls, given: Parameters, solvers: tuple[str, ...], loss: Any = "auto") -> Options:
        """Check each parameter, or raise an error that names it."""
        max_bytes = given.max_bytes
        options = cls(
            solver=checks.choice("solver", given.solver, solvers),
            loss=checks.choice("loss", loss, ("auto", *LOSSES)),
            split=checks.choice("split", given.split, _SPLITS),
            time=_column_choice("time", given.time),
            hidden=_unless_auto(given, "hidden_layer_sizes", _layers),
            networks=_unless_auto(given, "n_networks", checks.whole_number, 1, MAX_NETWORKS),
            activation=_unless_auto(given, "activation", checks.choice, _ACTIVATIONS),
            steps=_unless_auto(given, "steps", checks.whole_number, 1),
            rate=_unless_auto(given, "rate", checks.positive),
            weight_decay=_unless_auto(given, "weight_decay", checks.positive, zero=True),
            batch_size=_unless_auto(given, "batch_size", checks.whole_number, 1),
            seed=_seed(given.random_state),
            threads=thread_count(given.n_jobs),
            progress=given.progress,
            drop=given.drop,
            categorical=given.categorical,
            max_bytes=None if max_bytes is None else checks.whole_number("max_bytes", max_bytes, 1),
            precision=checks.choice("precision", given.precision, ("float32", "int8")),
            effort=checks.positive("effort", given.effort),
            window=None if given.window is None else checked_window(given.window),
        )
        if options.precision == "int8" and options.activation not in (None, "relu"):
            raise ValueError(
                f'precision="int8" needs activation="relu", not {options.activation!r}.'
            )
        return options

    @property
    def fewest_rows_to_validate(self) -> int:
        """With fewer different rows, none are held out."""
        return _FEWEST_ROWS_TO_VALIDATE[self.solver]

    @property
    def sets_the_networks(self) -> bool:
        """Whether the user chose the networks' number or layers, which then stay as they are."""
        return self.networks is not None or self.hidden is not None

    @property
    def for_a_chip(self) -> bool:
        """Whether the user asked for max_bytes or int8."""
        return self.max_bytes is not None or self.precision == "int8"

    @property
    def scores_its_one_network(self) -> bool:
        """Whether the model delivered has never trained on its validation rows."""
        return self.networks == 1 and self.solver == "adam"

    def with_adam_defaults(self) -> Options:
        """Return the options for a trial by Adam, without those meant for another solver."""
        return replace(self, solver="adam", steps=None, weight_decay=None)


def thread_count(n_jobs: Any) -> int:
    """Return the threads to use. As in joblib, -1 is all cores and -2 all but one."""
    if isinstance(n_jobs, int | np.integer) and n_jobs < 0:
        return max(1, jobs.default_threads() + 1 + int(n_jobs))
    return jobs.thread_count(None if n_jobs is None else checks.whole_number("n_jobs", n_jobs, 1))


def _unless_auto(given: Parameters, name: str, check: Any, *limits: Any, **flags: Any) -> Any:
    value = getattr(given, name)
    if isinstance(value, str) and value == "auto":
        return None
    return check(name, value, *limits, **flags)


def _column_choice(name: str, value: Any) -> str | int | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(
            f"{name} must be a column's name or position, 'auto' or None, not {value!r}."
        )
    return int(value)


def _layers(name: str, sizes: Any) -> tuple[int, ...]:
    widths = [sizes] if isinstance(sizes, str) or not hasattr(sizes, "__iter__") else sizes
    return tuple(checks.whole_number(name, width, 1, MAX_WIDTH) for width in widths)


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(_SEEDS))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(_SEEDS))
    return checks.whole_number("random_state", random_state, 0, np.iinfo(np.uint64).max)
