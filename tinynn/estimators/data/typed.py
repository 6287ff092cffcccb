"""What the Type stage returns: each column read as numbers, dates or categories."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Rows
from ...tables.cells import Cells, Text
from ...tables.columns import UnusedColumn
from ...tables.values.reading import Reading
from ..tasks.task import Task
from .labelled import Labelled

MOST_ONE_HOT = 12  # categories; a column of more gets target encoding


@dataclass(frozen=True)
class TypedColumn:
    """A column to learn from. Its cells are numbers, seconds or text."""

    name: str
    cells: Cells
    reading: Reading
    blanks_only: bool = False  # its text says nothing, but its blanks might

    @property
    def kind(self) -> str:
        """One of "number", "date", "time" and "category"."""
        return "category" if isinstance(self.cells, Text) else self.reading.kind

    @property
    def numbers(self) -> Array:
        """The cells, with a category as its code."""
        return self.cells.codes if isinstance(self.cells, Text) else np.asarray(self.cells)


@dataclass(frozen=True)
class SetAside:
    """Rows whose target cannot be real. They are scored, but not learned from."""

    data: Labelled
    places: Rows  # for each, the place among the remaining rows where it stood
    finding: str  # a sentence
    advice: str


@dataclass(frozen=True)
class TypedData:
    data: Labelled  # without the rows of weight 0, and those set aside
    validation: Labelled | None  # the user's own, still unread
    tasks: list[Task]  # one for each loss that may suit the target, in order of preference
    columns: list[TypedColumn | UnusedColumn]
    # By position: columns that look like IDs and are left out, but may yet predict the target.
    doubtful: dict[int, TypedColumn]
    set_aside: SetAside | None
    notes: list[str]  # sentences on what was merged or left out, and might matter
    time: int | None = None  # the position of the column that the user named as the time

    @property
    def used(self) -> dict[int, TypedColumn]:
        """The columns to learn from, by position."""
        return {
            position: column
            for position, column in enumerate(self.columns)
            if isinstance(column, TypedColumn)
        }
