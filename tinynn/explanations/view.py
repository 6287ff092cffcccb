"""The one file here that touches an estimator, and only through its public calls."""

import copy
from typing import Any

import numpy as np

from ..arrays import Array, Floats
from ..estimators.options import thread_count
from ..tables.cells import spell
from ..tables.encoder import CellMatrix, Encoder
from ..tables.names import listed
from .sampling import row_cost


class ModelView:
    """Sees a Classifier or a Regressor as a function of a matrix of cells.

    In that matrix a date is seconds, a category its index, and a blank NaN. A table is read once,
    and its cells can then be mixed millions of times.

    Attributes:
        columns: the columns that the model reads, in the order of the cells.
        left_out: why it ignores each of the others.
        classes: a Classifier's classes, or None.
        cost: the work of predicting a row.
        outputs: how many numbers explain a prediction. Two classes need only the second's.
    """

    def __init__(self, model: Any) -> None:
        if not hasattr(model, "outside_range"):
            raise TypeError(
                f"Only a Classifier or a Regressor can be explained, not a {type(model).__name__}."
            )
        self._model = model = copy.copy(model)  # a later fit must not change the explanation
        self.summary: str = model.summary()  # raises the usual error if it is not fitted
        if model.window is not None:
            raise ValueError(
                "A model with a window answers for a stretch of samples, so a single row has no "
                "effects or reasons. `tinynn evaluate` ranks its channels."
            )
        self.encoder = Encoder(model.columns_, named=hasattr(model, "feature_names_in_"))
        self.columns = self.encoder.used
        self.names = [column.name for column in self.columns]
        self.left_out: dict[str, str] = model.left_out_
        self.targets: list[str] = model.target_names_
        self.classes: Array | None = getattr(model, "classes_", None)
        self.training_rows: int = model.n_rows_
        self.validation_score: float | None = model.validation_score_
        self.validation_spread: float | None = model.validation_spread_
        self.is_surrogate: bool = model.solver == "lm"
        self.cost = row_cost(len(self.columns), model.n_parameters_)
        self.outputs = len(self.targets)
        if self.classes is not None and len(self.classes) > 2:
            self.outputs = len(self.classes)

    @property
    def threads(self) -> int:
        """How many threads the model may use."""
        return thread_count(self._model.n_jobs)

    def on_one_thread(self) -> "ModelView":
        view = copy.copy(self)
        view._model = copy.copy(self._model).set_params(n_jobs=1)
        return view

    def cells(self, X: Any) -> Floats:
        """Read a table as the model does, into a matrix of its own."""
        cells = np.array(self.encoder.cells(X), np.float64)
        self.encoder.refuse_infinite(cells)
        return cells

    def place_of(self, column: str | int) -> int:
        """Return the place among the cells of a column that is given by name or by position."""
        names = [each.name for each in self.encoder.columns]
        if isinstance(column, int | np.integer) and -len(names) <= column < len(names):
            column = names[column]
        if column in self.left_out:
            raise ValueError(f"The model leaves out {column!r}: {self.left_out[str(column)]}.")
        if column not in self.names:
            raise ValueError(f"The model has no column {column!r}. It reads {listed(self.names)}.")
        return self.names.index(str(column))

    def predict_all(self, cells: Array) -> Floats:
        """Return (rows, targets) predictions, or (rows, classes) probabilities."""
        call = self._model.predict if self.classes is None else self._model.predict_proba
        return np.reshape(call(CellMatrix(cells)), (len(cells), -1))

    def predict(self, cells: Array) -> Floats:
        """Return (rows, outputs) predictions or probabilities."""
        return self.predict_all(cells)[:, -self.outputs :]

    def is_flat(self, cells: Array) -> bool:
        """Return whether users get one number for a row, and not an array of them."""
        if self.classes is not None:
            return self.outputs == 1
        return bool(self._model.predict(CellMatrix(cells[:1])).ndim == 1)

    def interval(self, cells: Array, coverage: float) -> tuple[Floats, Floats] | None:
        """Return the (rows, targets) ends of a Regressor's intervals, if it has any."""
        try:
            low, high = self._model.predict_interval(CellMatrix(cells), coverage)
        except ValueError:  # it held out too few rows for this coverage
            return None
        return low.reshape(len(cells), -1), high.reshape(len(cells), -1)

    def outside_range(self, cells: Array) -> dict[str, Array]:
        """Mark, for each column, the rows that hold something unlike any training row."""
        return dict(self._model.outside_range(CellMatrix(cells), by_column=True))


def require_two_classes(classes: Array | None, option: str) -> list[str]:
    """Return a model's two classes as text, or raise an error that names the `option`."""
    if classes is None or len(classes) != 2:
        has = "predicts numbers" if classes is None else f"has {len(classes):,}"
        raise ValueError(f"{option} is for a model of two classes, and this one {has}.")
    return [spell(each) for each in classes]


def place_of_class(classes: Array | None, label: Any, option: str) -> int:
    """Return which of two classes a label is, or spells."""
    spellings = require_two_classes(classes, option)
    if spell(label) not in spellings:
        raise ValueError(f"{option} must be one of {listed(spellings)}, not {label!r}.")
    return spellings.index(spell(label))
