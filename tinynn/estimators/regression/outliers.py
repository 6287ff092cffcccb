"""Sets aside the targets that cannot be real: a lone typo, or a rare code for a blank."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...arrays import Floats, Mask
from ...tables.names import listed
from ...tables.values.amounts import sentinel_in
from ..fitting import Outcome
from ..preparation import Labelled
from ..result import Evaluation
from ..tasks.regression import spans_decades

_GAP = 20  # times as far from the median as any of the other values
_MOST_TYPOS, _ROWS_PER_TYPO = 3, 500  # more such rows are a real tail, as large claims are


def fit_without_outliers(data: Labelled, fit: Callable[[Labelled], Outcome]) -> Outcome:
    """`data` may have rows of weight 0, so that rows are numbered as the user knows them."""
    rows = np.flatnonzero(data.weights)
    outcome = fit(data.counted())
    y = data.y[rows]
    codes, far = np.zeros((2, *y.shape), bool)
    for values, coded, typed in zip(y.T, codes.T, far.T, strict=True):
        code = sentinel_in(values, True) or sentinel_in(values[~_far_out(values)], True)
        coded[:] = values == code
        typed[~coded] = _far_out(values[~coded])
    if far.any() and _explained(y, far, outcome.evaluation):
        far[:] = False
    aside = (codes | far).any(axis=1)
    if not aside.any() or aside.all():
        return outcome

    split, tested = outcome.split, outcome.split.testing
    missed = rows[aside & (np.isin(np.arange(len(rows)), tested) | (not len(tested)))]
    outcome = _scored_with(data.of(missed), fit(data.of(rows[~aside])))
    which = f"row{'s' * int(aside.sum() > 1)} {listed(rows[aside].tolist())}"
    value = f"{y[codes if codes.any() else far][0]:.15g}"
    if codes.any():
        note = f"Trained without {which}, where y is {value}, which looks like a code for a blank."
        advice = f"If it is, drop those rows, or read the file with --blanks={value}."
    else:
        note = f"Trained without {which}, where y is far beyond all its other values ({value})."
        advice = "Check for a typo. If it is real, the predictions make no allowance for it."
    fitted, scope = outcome.fitted, f"{outcome.fitted.result.scope} {note}"
    result = replace(fitted.result, set_aside=tuple(rows[aside].tolist()), scope=scope)
    notes = (*fitted.notes, note, advice)
    return outcome._replace(fitted=replace(fitted, result=result, notes=notes), split=split)


def _far_out(values: Floats) -> Mask:
    """Marks the very few values beyond a wide gap. A long tail has no such gap in it."""
    most = min(max(len(values) // _ROWS_PER_TYPO, 1), _MOST_TYPOS, len(values) - 1)
    ordered = np.sort(values)
    wide = spans_decades(ordered[:-most, None]).all()
    gap = np.exp(2 * np.log(ordered[:-most]).std().clip(None, 100)) if wide else _GAP
    distances = np.abs(values - ordered[len(values) // 2])
    farthest = np.sort(np.partition(distances, -most - 1)[-most - 1 :])
    gaps = (farthest[:-1] > 0) & (farthest[1:] / gap > farthest[:-1])
    return np.asarray((distances > farthest[gaps.argmax()]) & gaps.any())


def _explained(y: Floats, far: Mask, held_out: Evaluation | None) -> bool:
    """Far-out values that the columns predict are the very thing to learn."""
    if held_out is None:  # too few rows to call any of them odd
        return True
    own = np.isin(held_out.targets, held_out.task.targets(y)[far]).any(axis=1)
    outputs = (held_out.outputs, held_out.constant)
    model, constant = (held_out.task.errors(held_out.targets, each)[own].sum() for each in outputs)
    return bool(model < constant / 2)


def _scored_with(aside: Labelled, outcome: Outcome) -> Outcome:
    """The score counts the rows set aside too, since they may be real after all."""
    fitted, own, count = outcome.fitted, outcome.evaluation, len(aside.y)
    if own is None or not count:
        return outcome
    outputs = fitted.predictor.outputs(fitted.predictor.encoder.cells(aside.table), 1)
    whole = Evaluation(
        own.task,
        np.concatenate([own.targets, own.task.targets(aside.y)]),
        np.concatenate([own.outputs, outputs]),
        own.constant[0],
        np.concatenate([own.weights, aside.weights]),
        np.concatenate([own.units, own.units.max() + 1 + np.arange(count)]),
    )
    score, spread = whole.score(whole.outputs)
    result = fitted.result
    result = replace(
        result,
        validation_score=score,
        validation_spread=spread,
        baseline_score=whole.score(whole.constant)[0],
        scope=f"{result.scope} It also counts {count:,} set aside, and is "
        f"{result.validation_score:.4f} without.",
    )
    return outcome._replace(fitted=replace(fitted, result=result), evaluation=whole)
