"""One fit, from a raw table to a fitted model, in six stages."""

from dataclasses import replace

from .compress.stage import compress
from .data.labelled import Labelled
from .data.solution import Solution
from .data.split import Split
from .data.typed import TypedData
from .encode.stage import encode
from .evaluate.stage import Outcome, evaluate
from .options import Options
from .select.stage import select_model
from .split.stage import split_rows
from .stream import cut_stream, with_front_end
from .tasks.task import Task
from .type.stage import type_data


def fit(options: Options, task: Task, data: Labelled, validation: Labelled | None) -> Outcome:
    """Run Type, Split, Encode, Select, Compress and Evaluate. Each returns a plain value."""
    if options.window is not None:
        cut = cut_stream(options, task, data, validation)
        return with_front_end(fit(cut.options, task, cut.data, cut.validation), cut)
    typed = type_data(options, task, data, validation)
    split = split_rows(options, typed)
    solution = _build_model(options, typed, split)
    tested = _model_to_test(options, typed, split, solution)
    return evaluate(options, typed, split, solution, tested)


def _build_model(
    options: Options, typed: TypedData, split: Split, twin_of: Solution | None = None
) -> Solution:
    """Run the three stages that learn from the split's learning rows."""
    problem = encode(options, typed, split)
    solution = select_model(options, problem, typed.tasks, twin_of)
    return compress(options, solution)


def _model_to_test(options: Options, typed: TypedData, split: Split, built: Solution) -> Solution:
    """Return the model itself or, if it has learned from the test rows, a twin that has not."""
    if not split.learns_from_test_rows:
        return built
    same_loss = replace(typed, tasks=[built.problem.task])
    return _build_model(options, same_loss, split.without_test_rows(), built)
