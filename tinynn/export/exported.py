"""Any model as the one form that both exporters write out.

inputs -> features -> mean of the networks -> outputs
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Array
from ..estimators.model.fitted import Fitted
from ..estimators.model.forecast import Forecast, Forecaster
from ..estimators.model.integers import IntegerPredictor
from ..estimators.tasks.classification import Classification
from ..estimators.tasks.regression import Regression, target_scales
from ..network import Network
from ..neuron import Neuron
from ..storage.models import AnyModel, kind_of
from ..tables.cells import spell
from ..tables.columns import CategoryColumn, Column, NumberColumn, UnusedColumn
from ..tables.packing import numbers_of
from ..tables.rounding import beyond_float, needs_double
from ..tables.values.parser import blank_numbers
from ..windows.front_end import FrontEnd

_NOTICEABLE_ROUNDING = 0.01  # of a feature or a scaled target


class ExportedModel:
    """One snapshot of `model`, with inputs and outputs of the type `real`."""

    fitted: Fitted | None = None
    columns: Sequence[Column] = ()  # none: the inputs are the features
    classes: Array | None = None
    regression: Regression | None = None
    integers: IntegerPredictor | None = None  # what an int8 model predicts with, not `networks`
    forecast: Forecast | None = None  # what later rows get on top of `networks`
    front_end: FrontEnd | None = None  # of a stream; `columns` are then its features

    def __init__(self, model: AnyModel, real: str) -> None:
        self.kind = kind_of(model)
        self.flat = self.kind == "Neuron"  # Python gives (rows,) and not (rows, 1)
        if isinstance(model, Neuron):
            self.networks, self.outputs = [Network.from_neurons([[model]])], ["y"]
        elif isinstance(model, Network):
            self.networks, self.outputs = [model], [f"y{at}" for at in range(model.sizes[-1])]
        else:
            self._take(model.snapshot())
        if not all(np.isfinite(network.parameters).all() for network in self.networks):
            raise ValueError(
                "The model has an infinite or NaN parameter, so it cannot be exported."
            )
        self.features, *_, self.last_width = self.networks[0].sizes
        self.inputs = len(self.columns) or self.features
        self._choose_type(checks.choice("real", real, ("auto", "float", "double", "int")))

    def _take(self, fitted: Fitted) -> None:
        task, predictor = fitted.task, fitted.predictor
        self.fitted, self.networks = fitted, predictor.networks
        self.columns, self.front_end = predictor.encoder.columns, fitted.front_end
        self.integers = predictor if isinstance(predictor, IntegerPredictor) else None
        self.forecast = predictor.forecast if isinstance(predictor, Forecaster) else None
        if isinstance(task, Regression):
            self.regression, self.outputs, self.flat = task, task.names, task.flat
        elif isinstance(task, Classification):
            self.classes, self.outputs = task.classes, list(map(spell, task.classes))

    def _choose_type(self, real: str) -> None:
        """Set `real`, the type of inputs and outputs, and `number`, that of the networks' sums."""
        columns, targets = self.columns, target_scales(self.regression)
        for name in beyond_float(columns, targets) if real == "float" else ():
            raise ValueError(f"The values of {name!r} are beyond float's range. Use real='auto'.")
        fine = self.integers.double if self.integers else needs_double(columns, targets)
        # A close fit has large weights that nearly cancel, which float's rounding would spoil.
        predicts_in_double = self.fitted is not None and self.fitted.predictor.float64
        # So would it move a row across the end of training, or from one series to another.
        fine = fine or (self.forecast is not None and not self.forecast.exact_in_float32)
        double = (fine or predicts_in_double) if real == "auto" else real == "double"
        self.whole = real == "int"
        self.number: Any = np.float64 if double and predicts_in_double else np.float32
        self.wrong_in_float = double and needs_double(columns, targets, _NOTICEABLE_ROUNDING)
        self.real: Any = np.float64 if double else np.float32
        self.reading_scales: dict[int, float] = {}  # by position: from a reading to an integer
        if self.whole and self.integers:
            self.real, positions = self.integers.whole_type, self.integers.encoder.positions
            self.reading_scales = {positions[t.column]: t.scale for t in self.integers.tables}
        elif self.whole:
            raise ValueError(
                'real="int" needs a Classifier or Regressor fitted with precision="int8".'
            )

    def series_keys(self, codes_of: Callable[[CategoryColumn], list[float]]) -> Array:
        """Return each series' keys as an export's inputs hold them: (series, keys)."""
        assert self.forecast is not None
        keys = self.forecast.series.copy()
        for place, position in enumerate(self.forecast.keys):
            column = self.columns[position]
            if isinstance(column, CategoryColumn):
                keys[:, place] = np.take(codes_of(column), keys[:, place].astype(np.intp))
        return keys.astype(self.real)

    @property
    def blank_marks(self) -> dict[float, list[int]]:
        """The numbers that stand for a blank, such as -999, and in which columns."""
        marks: dict[float, list[int]] = {}
        for at, column in enumerate(self.columns):
            if isinstance(column, UnusedColumn) or not column.reading.blanks:
                continue
            if isinstance(column, NumberColumn) or numbers_of(column):
                for mark in blank_numbers(column.reading.blanks).tolist():
                    marks.setdefault(mark, []).append(at)
        return marks
