"""NAME_self_test in exported C: a few rows, and what the model gave for them in Python."""

from typing import Any

import numpy as np

from ...arrays import Array, Floats
from ...estimators.tasks.classification import Classification
from ...tables.columns import CategoryColumn, NumberColumn
from ..exported import ExportedModel
from .macros import Macros
from .source import CSource, literals

ROWS = 8
_CANDIDATES = 128
_TOLERANCE = 1e-4  # of each output's scale: far above rounding, far below a real fault


def add_self_test(source: CSource, exported: ExportedModel, macros: Macros) -> None:
    real, scales = exported.real, exported.reading_scales
    units = np.array([scales.get(at, 1.0) for at in range(exported.inputs)])
    rows = _draw_rows(exported, macros) * units
    rows = np.rint(rows) if exported.whole else rows.astype(real).astype(np.float64)
    expected = _predict(exported, macros, rows / units).reshape(len(rows), -1)
    largest = np.abs(expected, dtype=np.float64).max(axis=0)
    if exported.whole and exported.integers:
        rows[np.isnan(rows)] = np.iinfo(real).min
        expected, tolerance = np.rint(expected * exported.integers.scales), 0 * largest
        relative = "0"
    else:
        scale = exported.regression.scale if exported.regression else np.maximum(largest, 1.0)
        tolerance = _TOLERANCE * scale + 4 * np.finfo(real).eps * largest
        relative = literals(np.array([_TOLERANCE], real))[0]

    # A probability of 0 or 1 hides errors, so half of a classifier's rows are its least certain.
    chosen = np.arange(ROWS)
    if exported.classes is not None:
        doubtful = ROWS // 2 + expected[ROWS // 2 :].max(axis=1).argsort(kind="stable")
        chosen[ROWS // 2 :] = doubtful[: ROWS // 2]

    of_window = "$_test_window()" if exported.front_end else 0
    source.define(TESTS=ROWS, RELATIVE_TOLERANCE=relative, WINDOW_FAULTS=of_window)
    tests = np.hstack([rows, expected])[chosen]
    source.arrays({"tests": tests.astype(real), "tolerances": tolerance.astype(real)})
    source.include("self_test")


def _draw_rows(exported: ExportedModel, macros: Macros) -> Floats:
    """Rows across the training range. The first two have blanks, the third unknown categories."""
    generator = np.random.default_rng(0)
    rows = generator.uniform(-1, 1, (_CANDIDATES, exported.inputs))
    for at, column in enumerate(exported.columns):
        if isinstance(column, NumberColumn):
            share = (rows[:, at] + 1) / 2
            rows[:, at] = column.minimum * (1 - share) + column.maximum * share
        elif isinstance(column, CategoryColumn):
            codes = [macros.codes[at][text] for text in column.categories]
            rows[:, at] = generator.choice(codes or [macros.unknown], _CANDIDATES)
            rows[2, at] = macros.unknown
        else:
            rows[:, at] = 0
        rows[at % 2, at] = np.nan
    return rows


def _predict(exported: ExportedModel, macros: Macros, rows: Floats) -> Array:
    cells, fitted = rows.copy(), exported.fitted
    if not fitted:
        return exported.networks[0].forward(rows)
    for at, codes in macros.codes.items():
        column: Any = exported.columns[at]
        indices = {float(exported.real(codes[t])): k for k, t in enumerate(column.categories)}
        cells[:, at] = [indices.get(code, -1 if code == code else code) for code in rows[:, at]]
    outputs = fitted.predictor.outputs(cells[:, fitted.predictor.encoder.positions], 1)
    task = fitted.task
    return (task.probabilities if isinstance(task, Classification) else task.predictions)(outputs)
