"""NAME_self_test in exported C: a few rows, and what the model gave for them in Python."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...storage.models import AnyModel
from ...tables.columns import CategoryColumn, NumberColumn
from ..exported import ExportedModel
from .macros import Macros
from .source import Source

ROWS = 8
_CANDIDATES = 128
_TOLERANCE = 1e-4  # of each output's scale: far above rounding, far below a real fault


def add_self_test(source: Source, model: AnyModel, exported: ExportedModel, macros: Macros) -> None:
    real = np.float64 if exported.double else np.float32
    rows = _draw_rows(exported, macros).astype(real).astype(np.float64)
    expected = _predict(model, exported, macros, rows).reshape(len(rows), -1).astype(np.float64)
    largest = np.abs(expected).max(axis=0)
    scale = np.maximum(largest, 1.0) if exported.scale is None else exported.scale
    tolerance = _TOLERANCE * scale + 4 * np.finfo(real).eps * largest

    # A probability of 0 or 1 hides errors, so half of a classifier's rows are its least certain.
    chosen = np.arange(ROWS)
    if exported.classes is not None:
        doubtful = ROWS // 2 + expected[ROWS // 2 :].max(axis=1).argsort(kind="stable")
        chosen[ROWS // 2 :] = doubtful[: ROWS // 2]

    source.define(TESTS=ROWS)
    tests = np.hstack([rows, expected])[chosen]
    source.arrays({"tests": tests.astype(real), "tolerances": tolerance.astype(real)})
    source.include("self_test")


def _draw_rows(exported: ExportedModel, macros: Macros) -> NDArray[np.float64]:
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


def _predict(
    model: Any, exported: ExportedModel, macros: Macros, rows: NDArray[np.float64]
) -> NDArray[Any]:
    if not exported.columns:
        return np.asarray(model.forward(rows))
    cells = rows.astype(object)
    for at, codes in macros.codes.items():
        texts = {float(np.float32(c)) if not exported.double else c: t for t, c in codes.items()}
        texts[macros.unknown] = max(codes, key=len, default="") + " (unknown)"
        cells[:, at] = [texts.get(code) for code in rows[:, at].tolist()]
    return np.asarray(
        model.predict(cells) if exported.classes is None else model.predict_proba(cells)
    )
