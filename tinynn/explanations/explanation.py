"""`tn.explain`: what matters to a model, how, and why a row got its prediction."""

import html
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, Floats
from ..checks import whole_number
from ..files import FilePath, atomic_write
from ..reporting import counted
from ..tables.names import listed, utf8
from .analysis import Analysis
from .page.context import RowSource
from .page.page import write_page
from .values import as_given
from .view import ModelView, place_of_class


class Explanation:
    """A model's explanation on one table. It shows in a notebook, as a page.

    Its numbers are of the prediction or, for two classes, of the second's probability. With more
    classes or several targets, each array has a last axis for them.
    """

    def __init__(self, analysis: Analysis, source: RowSource, positive: int | None) -> None:
        self._analysis = analysis
        self._view = analysis.view
        self._source = source
        self._positive = positive
        self._is_flat = self._view.is_flat(analysis.cells)

    @property
    def importances(self) -> dict[str, float]:
        """The error that shuffling each column adds, as a share of a constant's. Largest first.

        With no y, it is the error against the model's own predictions.
        """
        return dict(self._analysis.importances)

    @property
    def base(self) -> Any:
        """The mean prediction over the table, from which contributions start."""
        base = self._analysis.base
        return base.item() if self._is_flat else base.copy()

    def effect(self, column: str | int, cycle: str | None = None) -> tuple[Array, Floats]:
        """Return values of a column, and the mean prediction if all rows had each of them.

        Args:
            column: A name, or a position in the training table.
            cycle: For a date, "day", "week" or "year". The values are then hours, weekdays or
                months, counted from 0 at midnight, Monday or January.
        """
        place, effects = self._view.place_of(column), self._analysis.effects
        if cycle is None:
            effect = effects.of_column(place)
            return as_given(self._view.columns[place], effect.values), self._shaped(effect.means)
        if cycle not in (cycles := effects.cycles_of(place)):
            has = f"only {listed(cycles)}" if cycles else "none"
            raise ValueError(
                f"{cycle!r} is not a cycle of {self._view.names[place]!r} that the model reads "
                f"and these rows vary in. It has {has}."
            )
        effect = effects.of_cycle(place, cycle)
        return effect.values.astype(int), self._shaped(effect.means)

    def contributions(self, rows: Any) -> dict[str, Floats]:
        """Return each column's Shapley value for each of these rows, a table as for `predict`.

        With `base` they sum to the prediction, or to the probability.
        """
        values = self._shaped(self._analysis.shapley.values(self._view.cells(rows)))
        return dict(zip(self._view.names, np.moveaxis(values, 1, 0).copy(), strict=True))

    def _shaped(self, values: Floats) -> Floats:
        return values[..., 0] if self._is_flat else values

    @cached_property
    def html(self) -> str:
        """The page, which needs no other file and no network."""
        return write_page(self._analysis, self._source, self._positive)

    def save(self, path: FilePath) -> None:
        """Write the page, to open in a browser, to print or to send on."""
        page = utf8(self.html)
        with atomic_write(path) as file:
            file.write(page)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles apart from the notebook's.
        return (
            f'<iframe title="tinynn explanation" srcdoc="{html.escape(self.html)}" sandbox '
            'style="width: 100%; height: 820px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        return (
            f"<Explanation of {listed(self._view.targets)} on "
            f"{counted(len(self._analysis.cells), 'row')}: it shows in a notebook; "
            ".save('report.html') writes it>"
        )


def explain(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    positive: Any = None,
    random_state: int = 0,
) -> Explanation:
    """Explain a fitted Classifier or Regressor on a table, best one that it has not learned from.

    Args:
        model: It may be refitted afterwards, without changing the explanation.
        X: A table, as for `predict`. Rows are compared with these, so they should be typical.
        y: The true answers. Without them the page has no scores, thresholds or mistakes.
        sample_weight: (rows,), how much each row counts.
        positive: Of two classes, the one that the page speaks of. By default, the rarer.
        random_state: The same seed gives the same explanation.
    """
    view = ModelView(model)
    place = None if positive is None else place_of_class(view.classes, positive, "positive")
    analysis = Analysis(view, X, y, sample_weight, whole_number("random_state", random_state, 0))
    index = X.index if hasattr(X, "iloc") else range(len(analysis.cells))
    return Explanation(analysis, RowSource("", "Row", index.__getitem__), place)
