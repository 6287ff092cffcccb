"""Reads the table's columns and looks at its target."""

from ..data.labelled import Labelled
from ..data.typed import TypedData
from ..options import Options
from ..tasks.regression import Regression
from ..tasks.task import Task
from .columns import named_time, type_columns
from .losses import regression_tasks
from .outliers import set_outliers_aside


def type_data(
    options: Options, task: Task, data: Labelled, validation: Labelled | None
) -> TypedData:
    """Decide what each column is, and which losses may suit the target."""
    tasks, set_aside = [task], None
    if isinstance(task, Regression):
        data, set_aside = set_outliers_aside(options, data)
        tasks = regression_tasks(options, task, data, validation)
    else:
        data = data.without_weightless_rows()
    if data.table.rows < 2:
        raise ValueError("X has only 1 sample to learn from, and a model needs 2 rows or more.")
    time = named_time(options, data.table)
    columns, doubtful, notes = type_columns(options, data)
    return TypedData(data, validation, tasks, columns, doubtful, set_aside, notes, time)
