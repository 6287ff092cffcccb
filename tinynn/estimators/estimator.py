"""What Classifier and Regressor share: fitting, running, describing and storing a model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..errors import warn
from ..limits import MAX_COLUMNS, MAX_NETWORKS
from ..network import Ensemble, Network
from ..tables.cells import Text
from ..tables.column_types import plan_columns
from ..tables.columns import UnusedColumn, column_from_dict, column_to_dict
from ..tables.encoder import Encoder
from ..tables.table import Table
from . import defaults, ensemble, surrogate
from .problem import Options, Problem, thread_count
from .result import Result, judge
from .sklearn_compat import HasParameters, scikit_learn_class

_Self = TypeVar("_Self", bound="Estimator")

_SOLVERS = {"adam": (defaults.shapes, ensemble.solve), "lm": (surrogate.shapes, surrogate.solve)}
_BLOCK = 2**19  # features encoded at a time in prediction, so that they stay in the cache


class Estimator(HasParameters):
    _solvers: ClassVar[tuple[str, ...]]
    _score_name: ClassVar[str]
    target_names_: list[str]
    networks_: list[Network]

    def __init__(
        self,
        hidden_layer_sizes: Any = "auto",
        n_networks: int | str = "auto",
        activation: str = "auto",
        solver: str = "adam",
        random_state: Any = 0,
        n_jobs: int | None = None,
        *,
        drop: Any = None,
        categorical: Any = None,
        steps: int | str = "auto",
        rate: float | str = "auto",
        weight_decay: float | str = "auto",
        batch_size: int | str = "auto",
        progress: bool | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.n_networks = n_networks
        self.activation = activation
        self.solver = solver
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.drop = drop
        self.categorical = categorical
        self.steps = steps
        self.rate = rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.progress = progress

    def outside_range(self, X: Any, by_column: bool = False) -> Any:
        """Which rows hold a number beyond the training range, or a category never seen.

        Returns (rows,) booleans or, with `by_column`, a dict of them by the column's name.
        """
        outside = self._fitted_encoder().outside_range(X)
        return outside if by_column else np.logical_or.reduce(list(outside.values()))

    def summary(self) -> str:
        """What the model learned from, how well it did and why it stopped, as text."""
        self._fitted_encoder()
        result, count = self._result, len(self.networks_)
        distilled = len(result.histories) > count
        origin = f", distilled from {len(result.histories)}" if distilled else ""
        layers = dict.fromkeys("-".join(map(str, net.sizes)) for net in self.networks_)
        width = min(max(len(column.name) for column in self.columns_), 30)
        lines = [
            f"{type(self).__name__} for {self._describe_target()}, from {result.rows:,} rows",
            *(f"  {column.name:{width}}  {column.description}" for column in self.columns_),
            f"{count} network{'s' * (count > 1)} of {', '.join(layers)}, "
            f"{self.n_parameters_:,} parameters{origin}",
            result.stop_reason,
        ]
        if result.validation_score is not None:
            lines.append(
                f"Validation {self._score_name} {result.validation_score:.4f}"
                f"{' before distilling' * distilled}; "
                f"a constant scores {result.baseline_score:.4f}."
            )
        if not result.beats_constant:
            lines.append("The model is no better than a constant.")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """The fitted model as plain data."""
        encoder = self._fitted_encoder()
        return {
            "params": {name: _plain(value) for name, value in self.get_params().items()},
            "named": encoder.named,
            "columns": list(map(column_to_dict, encoder.columns)),
            "networks": [network.to_dict() for network in self.networks_],
            "target": {
                **self._target_to_dict(),
                "names": list(self.target_names_),
                "positions": self.target_positions_,
            },
            "result": self._result.to_dict(),
        }

    @classmethod
    def from_dict(cls: type[_Self], data: dict[str, Any]) -> _Self:
        if not 0 < len(data["columns"]) <= MAX_COLUMNS:
            raise ValueError(f"a model has 1 to {MAX_COLUMNS:,} columns.")
        if not 0 < len(data["networks"]) <= MAX_NETWORKS:
            raise ValueError(f"a model has 1 to {MAX_NETWORKS:,} networks.")
        model = cls().set_params(**{k: _unplain(v) for k, v in dict(data["params"]).items()})
        thread_count(model.n_jobs)  # the one parameter that prediction reads
        encoder = Encoder(list(map(column_from_dict, data["columns"])), bool(data["named"]))
        networks = list(map(Network.from_dict, data["networks"]))
        target = data["target"]
        model.target_names_ = list(map(str, target["names"]))
        ends = (encoder.encoding.features, *model._target_from_dict(target))
        if any((net.sizes[0], net.sizes[-1], net.activations[-1]) != ends for net in networks):
            raise ValueError("the networks do not match the model's columns and target.")
        model._adopt(encoder, networks, Result.from_dict(data["result"]))
        if target["positions"] is not None:
            model.target_positions_ = list(map(int, target["positions"]))
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_ensemble"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "networks_" in state:
            self._ensemble = Ensemble(self.networks_)

    def _describe_target(self) -> str:
        raise NotImplementedError

    def _target_to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def _target_from_dict(self, target: dict[str, Any]) -> tuple[int, str]:
        """Restores the target, and returns the outputs and the last activation that it needs."""
        raise NotImplementedError

    def _fit(
        self,
        table: Table,
        targets: NDArray[Any],
        classes: int,
        weights: NDArray[np.float64] | None,
        fitted: dict[str, Any],
    ) -> None:
        """Train, and only then change the model: it takes `fitted` as attributes too."""
        options = Options.from_parameters(self.get_params())
        shapes, solve = _SOLVERS[checks.choice("solver", self.solver, self._solvers)]
        if weights is not None and not weights.all():
            kept = weights > 0
            table, targets, weights = _rows_of(table, kept), targets[kept], weights[kept]
        if table.rows < 2:
            raise ValueError("X has only 1 sample to learn from, and a model needs 2 rows or more.")
        plan = plan_columns(table, self.drop, self.categorical, partial(shapes, options))
        encoder = Encoder(plan.columns, table.named)
        features = encoder.features(encoder.cells(plan.cells))
        smooth, spare = plan.smooth_features(), plan.spare_features()
        problem = Problem(
            features, smooth, targets, classes, weights, spare, plan.feature_columns()
        )
        solution = solve(options, problem)
        if solution.used is not None and (solution.curves or not solution.used.all()):
            encoder = Encoder(plan.columns_with(solution.used, solution.curves), table.named)
        result = judge(problem, solution)
        vars(self).update(fitted)
        self._adopt(encoder, solution.networks, result)

    def _warn_if_no_better_than_constant(self) -> None:
        result = self._result
        if not result.beats_constant:
            scores = f"its validation {self._score_name} is {result.validation_score or 0:.3f}"
            scores = f": {scores}, and a constant's is {result.baseline_score:.3f}"
            warn(
                f"The model is no better than a constant"
                f"{scores * (result.validation_score is not None)}. "
                "The columns may say little about the target, or there may be too few rows."
            )

    def _adopt(self, encoder: Encoder, networks: list[Network], result: Result) -> None:
        self._ensemble = Ensemble(networks)
        self._encoder, self._result = encoder, result
        self.networks_ = networks
        self.n_parameters_ = sum(len(network.parameters) for network in networks)
        self.columns_ = list(encoder.columns)
        self.left_out_ = {c.name: c.reason for c in self.columns_ if isinstance(c, UnusedColumn)}
        self.n_features_in_ = len(self.columns_)
        vars(self).pop("feature_names_in_", None)
        if encoder.named:
            self.feature_names_in_ = np.array([column.name for column in self.columns_], object)
        self.target_positions_: list[int] | None = None
        self.n_rows_ = result.rows
        self.validation_score_ = result.validation_score
        self.baseline_score_ = result.baseline_score
        self.stop_reason_ = result.stop_reason
        self.histories_ = result.histories

    def _fitted_encoder(self) -> Encoder:
        try:
            return self._encoder
        except AttributeError:
            error = scikit_learn_class("NotFittedError") or ValueError
            raise error(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    def _outputs(self, X: Any) -> NDArray[np.float32]:
        """The mean of the networks' outputs: (rows, outputs)."""
        encoder = self._fitted_encoder()
        cells = encoder.cells(X)
        if len(cells) == 1:
            return self._ensemble.forward(encoder.features(cells))
        threads = thread_count(self.n_jobs)
        blocks = self._blocks(len(cells))
        return np.concatenate(
            [self._ensemble.forward(encoder.features(cells, rows), threads) for rows in blocks]
        )

    def _blocks(self, rows: int) -> list[slice]:
        # An odd multiple of 32 rows fills whole vectors, and spreads the columns over the cache.
        step = max(_BLOCK // self._encoder.encoding.features // 32 | 1, 3) * 32
        return [slice(start, start + step) for start in range(0, rows, step)]


def _rows_of(table: Table, kept: NDArray[np.bool_]) -> Table:
    def fetch(position: int) -> Any:
        cells = table.cells(position)
        return replace(cells, codes=cells.codes[kept]) if isinstance(cells, Text) else cells[kept]

    def original(position: int) -> list[Any]:
        return list(compress(table.objects(position), kept))

    return replace(table, rows=int(kept.sum()), fetch=fetch, matrix=None, original=original)


def _plain(value: Any) -> Any:
    """A parameter as plain data. A random generator has no such form, and becomes None."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {"pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": list(map(_plain, value))}
    return list(map(_plain, value)) if hasattr(value, "__iter__") else None


def _unplain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unplain, value))
    if isinstance(value, dict) and "tuple" in value:
        return tuple(_unplain(value["tuple"]))
    if isinstance(value, dict):
        return dict(_unplain(value["pairs"]))
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(f"a parameter cannot be a {type(value).__name__}.")
