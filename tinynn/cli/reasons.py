"""Adds each row's largest contributions to the output of `predict`."""

import os
from argparse import Namespace
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Rows
from ..explanations.reasons import largest, toward_classes
from ..explanations.shapley import shapley_of
from ..explanations.values import spell_cell
from ..explanations.view import ModelView
from ..tables.cells import Text, as_spelled, spell
from ..training.progress import bar
from .output import Numbers, Output

_DIGITS = 4  # more than sampling makes sure of
_ROWS_AT_ONCE = 256
_FEW_ROWS = 30  # in a background


def background_files(arguments: Namespace) -> list[str]:
    """Return the files of the rows to compare with. By default they are the ones to predict."""
    if arguments.background:
        if "-" in arguments.background and "-" in arguments.files:
            raise ValueError("standard input cannot be both the table and its --background.")
        return list(arguments.background)
    for path in arguments.files:
        if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):
            raise ValueError(
                "--reasons compares each row with all the others, and a pipe can be read only "
                "once. Give a file, or pass --background FILE with typical rows."
            )
    return list(arguments.files)


class Reasons:
    """Gives three columns for each reason: a column's name, its value and its contribution.

    For classes they are of the `positive` class's probability, or else of the predicted one's.
    """

    def __init__(
        self, view: ModelView, background: Floats, count: int, positive: int | None
    ) -> None:
        if len(background) < 2:
            raise ValueError(
                "--reasons compares each row with the table's rows, and it has only "
                f"{len(background)}. Pass --background FILE with typical rows, such as the "
                "training file."
            )
        self._view = view
        self._count = min(count, len(view.columns))
        self._positive = positive
        self._background_rows = len(background)
        self._shapley = shapley_of(view, background, np.ones(len(background)), seed=0)
        prefixes = [f"{target} " for target in view.targets] if len(view.targets) > 1 else [""]
        self.names = [
            f"{prefix}{part} {number + 1}"
            for prefix in prefixes
            for number in range(self._count)
            for part in ("reason", "value", "contribution")
        ]

    def columns(self, cells: Array) -> list[Output]:
        """Return the output's columns for some rows."""
        cells = np.asarray(cells, np.float64)
        places = np.empty((len(self._view.targets), len(cells), self._count), np.intp)
        amounts = np.empty(places.shape)
        with bar(len(cells), "row") as show:
            for first in range(0, len(cells), _ROWS_AT_ONCE):
                rows = slice(first, first + _ROWS_AT_ONCE)
                for target, contributions in enumerate(self._contributions(cells[rows])):
                    places[target, rows], amounts[target, rows] = largest(
                        contributions, self._count
                    )
                show(min(rows.stop, len(cells)))
        columns: list[Output] = []
        for target, number in np.ndindex(len(places), self._count):
            own = places[target, :, number]
            columns.append(Text(own, self._view.names))
            columns.append(self._values(cells, own))
            columns.append(Numbers(amounts[target, :, number], _DIGITS))
        return columns

    def _contributions(self, cells: Floats) -> Any:
        """Return (targets, rows, columns) contributions."""
        values = self._shapley.values(cells)
        if self._view.classes is None:
            return np.moveaxis(values, 2, 0)
        if self._positive is None:
            return [toward_classes(values, self._view.predict(cells).argmax(axis=1))]
        return [toward_classes(values, np.full(len(cells), self._positive))]

    def _values(self, cells: Floats, places: Rows) -> Text:
        pairs = zip(places.tolist(), cells[np.arange(len(cells)), places].tolist(), strict=True)
        return as_spelled([spell_cell(self._view.columns[place], cell) for place, cell in pairs])

    def notes(self) -> list[str]:
        """Say what the contributions are measured from."""
        view, base = self._view, self._shapley.base
        if view.classes is None:
            what = f"the prediction, from its mean of {', '.join(f'{each:.6g}' for each in base)}"
        elif self._positive is None:
            what = "the predicted class's probability, from its mean"
        else:
            mean = base[0] if self._positive else 1 - base[0]
            what = f"P({spell(view.classes[self._positive])}), from its mean of {mean:.4g}"
        notes = [f"Contributions move {what} over {self._background_rows:,} rows."]
        if self._background_rows < _FEW_ROWS:
            notes.append("Those are few to compare with. Pass --background FILE with typical rows.")
        return notes
