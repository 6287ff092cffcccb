"""Says which rows a score speaks for."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Array
from ...tables.columns import Column
from ...tables.names import listed
from ..data.split import MOST_LEVELS, Split, has_gaps


def describe_scope(split: Split, rows: int, swept: list[str], windows: str = "") -> str:
    """Return sentences on the `rows` that were scored, and on those that the score speaks for.

    If the rows are windows of a stream, `windows` says what they were held out in.
    """
    if not split.holds_out and windows:
        return f"There is no score: too few windows or {windows} to hold any out."
    if not split.holds_out:
        return "There is no score: too few different rows to hold any out."
    has_copies = len(np.unique(split.units)) < len(split.units)
    at_random = "at random, copies together" if has_copies else "at random"
    sentences = {
        "random": f"It speaks for more rows like these: {rows:,} were held out {at_random}.",
        "groups": f"It speaks for new groups: {rows:,} rows were held out in whole groups.",
        "stretches": "It speaks for other stretches of this log: its rows come in runs of near "
        f"copies, so {rows:,} were held out in long stretches.",
        "time": f"It speaks for later rows: the latest {rows:,} were predicted from those before "
        "them, and the model then learned from all.",
        "validation": f"It speaks for rows like the {rows:,} given for validation.",
    }
    if windows:
        which = (
            "other stretches of these recordings" if windows == "stretches" else f"new {windows}"
        )
        sentences["groups"] = f"It speaks for {which}: {rows:,} windows were held out in whole "
        sentences["groups"] += f"{windows}."
    text = sentences[split.kind]
    if split.level_of is not None:
        text = f"It speaks for points between those of the grid: the {rows:,} rows at one level "
        text += f"of {split.level_of!r} were held out."
    if len(split.test) and split.kind not in ("time", "validation"):
        if split.learns_from_test_rows:
            text += " A twin fitted without them predicted them, and the model learned from all."
        else:
            text += " The model has not learned from them."
    if swept:
        text += f" The gaps between the levels of {listed(swept)} are untested."
    if split.kind == "time" and split.time is not None and split.time.part_of_a_year:
        text += " The dates cover only part of a year, so the seasons could not be learned, and "
        text += "the score does not hold for the other parts."
    if split.time is not None and split.time.hint and split.kind == "time":
        text += f" {split.time.hint}"
    return text


def swept_columns(split: Split, columns: Sequence[Column], cells: Array) -> list[str]:
    """Name the numbers that were set to a few levels, of which the score has tested no new one."""
    training, scored = split.folds(1)[0]
    if len(split.test):
        training, scored = split.without_test_rows().learning, split.test
    return [
        column.name
        for column, values in zip(columns, cells.T, strict=True)
        if column.kind == "number" and _is_swept(values[training], values[scored])
    ]


def _is_swept(trained: Array, scored: Array) -> bool:
    if len(np.unique(trained[: 2 * MOST_LEVELS])) > MOST_LEVELS:  # spares most columns a sort
        return False
    levels, counts = np.unique(trained[~np.isnan(trained)], return_counts=True)
    if not 1 < len(levels) <= MOST_LEVELS or counts.mean() <= 2:
        return False
    was_set = has_gaps(levels) and counts.max() < MOST_LEVELS * counts.min()
    return bool(was_set and np.isin(scored, levels).all())
