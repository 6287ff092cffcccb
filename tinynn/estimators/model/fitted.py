"""All that a fit leaves behind, as one value that never changes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Mask
from ...limits import MAX_COLUMNS, MAX_NETWORKS
from ...network import Network
from ...reporting import counted
from ...tables.columns import column_from_dict, column_to_dict
from ...tables.encoder import Encoder
from ...windows.front_end import FrontEnd, channel_of
from ..tasks.classification import Classification
from ..tasks.losses import LOSSES
from ..tasks.regression import Regression
from ..tasks.task import Task
from .forecast import Forecast, Forecaster
from .integers import IntegerPredictor
from .intervals import Intervals
from .predictor import Predictor
from .result import Result


@dataclass(frozen=True, eq=False)
class Fitted:
    """An estimator takes it in one assignment, so no thread or interrupt sees half a model."""

    predictor: Predictor
    task: Task
    result: Result
    intervals: Intervals | None = None
    target_positions: list[int] | None = None  # in the file that the `train` command read
    notes: tuple[str, ...] = ()  # for one warning on the columns; they are not stored
    front_end: FrontEnd | None = None  # of a stream; the predictor then reads its features

    @property
    def inputs(self) -> Encoder:
        """The encoder of the columns that the user gives."""
        return self.front_end.encoder if self.front_end else self.predictor.encoder

    @property
    def forecast(self) -> Forecast | None:
        """The level and the slope of each series, if later rows carry on from those."""
        return self.predictor.forecast if isinstance(self.predictor, Forecaster) else None

    @property
    def labelled_by_file(self) -> bool:
        """Whether the `train` command found the target in no column, but in the files' names."""
        return self.target_positions == []

    def cells(self, X: Any) -> Array:
        """Return what the predictor reads: a row for each of X's rows, or of its whole windows."""
        if self.front_end:
            X = self.front_end.table(self.front_end.samples(X))
        return self.predictor.encoder.cells(X)

    def cells_by_column(self) -> dict[str, list[int]]:
        """Return the places among the cells of each column in use. A channel has several."""
        places: dict[str, list[int]] = {}
        for place, column in enumerate(self.predictor.encoder.used):
            name = channel_of(column.name) if self.front_end else column.name
            places.setdefault(name, []).append(place)
        return places

    def outside_range(self, cells: Array) -> dict[str, Mask]:
        """Mark, for each of the user's columns in use, the rows unlike any in training."""
        outside = self.predictor.encoder.outside_range(cells)
        if not self.front_end:
            return outside
        marks, channels = np.array(list(outside.values())), self.cells_by_column()
        return {name: np.logical_or.reduce(marks[own]) for name, own in channels.items()}

    def describe_columns(self) -> dict[str, str]:
        """Return how each of the user's columns is used, by its name."""
        descriptions = {column.name: column.description for column in self.inputs.columns}
        if self.front_end:
            places = self.cells_by_column()
            for name in self.front_end.channels:
                descriptions[name] = f"channel, {counted(len(places.get(name, ())), 'feature')}"
        return descriptions

    def describe_rows(self) -> str:
        """Return what it learned from, such as "40 rows"."""
        if self.front_end:
            return f"{self.result.rows:,} windows of {self.front_end.window:,} samples"
        return f"{self.result.rows:,} rows"

    def describe_networks(self) -> str:
        """Return a line on the networks' number, layers and size."""
        networks = self.predictor.networks
        deep = [network for network in networks if len(network.sizes) > 2] or networks
        shapes = dict.fromkeys("-".join(map(str, network.sizes)) for network in deep)
        text = f"{counted(len(deep), 'network')} of {', '.join(shapes)}"
        if len(deep) < len(networks):
            text += " and a linear path"
        text += f", {sum(len(network.parameters) for network in networks):,} parameters"
        if isinstance(self.predictor, IntegerPredictor):
            text += " in 8 bits"
        if len(self.result.histories) > len(deep):
            text += f", distilled from {len(self.result.histories)}"
        return text

    def describe_fit(self) -> list[str]:
        """Return lines on the loss, and on how later rows follow their series."""
        lines = self.task.describe_loss()
        if self.forecast:
            lines = [*lines, self.forecast.describe(self.predictor.encoder)]
        return lines

    def require_intervals(self) -> Intervals:
        """Return the intervals, or raise an error that says why there are none."""
        if self.intervals is not None:
            return self.intervals
        if self.result.validation_score is None:
            why = "had too few rows for that"
        elif self.result.validation_spread is None:
            why = "was saved by tinynn 0.2.0. Fit it again"
        else:
            why = "had only one. Give it more validation rows"
        raise ValueError(f"Intervals are calibrated on held-out rows, and this model {why}.")

    def interval(self, cells: Array, outputs: Array, coverage: float) -> tuple[Floats, Floats]:
        """Return the low and high ends around a Regressor's predictions from these outputs."""
        intervals, task = self.require_intervals(), self.task
        assert isinstance(task, Regression)
        low, high = intervals.factors(coverage)
        encoder, forecast = self.predictor.encoder, self.forecast
        ends = forecast.ends_of(encoder, cells) if forecast else np.zeros(len(cells))
        spreads = intervals.spreads(encoder, cells, outputs, ends)
        return task.moved(outputs, low * spreads), task.moved(outputs, high * spreads)

    def to_dict(self) -> dict[str, Any]:
        encoder, forecast = self.predictor.encoder, self.forecast
        return {
            "named": encoder.named,
            "columns": list(map(column_to_dict, encoder.columns)),
            "networks": [network.to_dict() for network in self.predictor.networks],
            "float64": self.predictor.float64,
            "target": {**self.task.to_dict(), "positions": self.target_positions},
            "intervals": self.intervals and self.intervals.to_dict(),
            "result": self.result.to_dict(),
            "integers": self.predictor.to_dict(),
            "forecast": forecast and forecast.to_dict(),
            "front_end": self.front_end and self.front_end.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any], of_classes: bool) -> Fitted:
        if not 0 < len(data["columns"]) <= MAX_COLUMNS:
            raise ValueError(f"a model has 1 to {MAX_COLUMNS:,} columns.")
        if not 0 < len(data["networks"]) <= MAX_NETWORKS + 1:  # one may be a linear path
            raise ValueError(f"a model has 1 to {MAX_NETWORKS:,} networks.")
        encoder = Encoder(list(map(column_from_dict, data["columns"])), bool(data["named"]))
        networks = list(map(Network.from_dict, data["networks"]))
        target = data["target"]
        kind: type[Task] = Classification if of_classes else LOSSES[target["loss"]]
        task, positions = kind.from_dict(target), target["positions"]
        ends = (encoder.encoding.features, *task.last_layer)
        if any((net.sizes[0], net.sizes[-1], net.activations[-1]) != ends for net in networks):
            raise ValueError("the networks do not match the model's columns and target.")
        stored = data["intervals"]
        intervals = None if stored is None else Intervals.from_dict(stored, encoder, task.outputs)
        positions = None if positions is None else list(map(int, positions))
        predictor = Predictor(encoder, networks, bool(data["float64"]))
        if data["integers"] is not None:
            predictor = IntegerPredictor.from_dict(data["integers"], encoder, networks, task)
        elif data["forecast"] is not None:
            if of_classes:
                raise ValueError("a Classifier has no levels for its series.")
            forecast = Forecast.from_dict(data["forecast"], encoder, task.outputs)
            predictor = Forecaster.of(predictor, forecast)
        front_end = None if data["front_end"] is None else FrontEnd.from_dict(data["front_end"])
        if front_end:
            front_end.check_features([column.name for column in encoder.columns])
        result = Result.from_dict(data["result"])
        return cls(predictor, task, result, intervals, positions, front_end=front_end)
