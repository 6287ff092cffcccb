"""NAME_self_test in exported C: a few rows, and what the model gave for them in Python."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...storage.models import AnyModel
from ...tables.columns import CategoryColumn, NumberColumn
from ..plan import Plan
from .source import Source, array, function, indent, listed
from .table import Constants

SIGNATURE = "int $_self_test(void)"
ROWS = 8
_CANDIDATES = 128
_TOLERANCE = 1e-4  # of each output's scale: far above rounding, far below a real fault


def add_self_test(source: Source, model: AnyModel, plan: Plan, constants: Constants) -> None:
    real = np.float64 if plan.double else np.float32
    rows = _draw_rows(plan, constants).astype(real).astype(np.float64)
    expected = _predict(model, plan, constants, rows).reshape(len(rows), -1).astype(np.float64)
    largest = np.abs(expected).max(axis=0)
    scale = np.maximum(largest, 1.0) if plan.scale is None else plan.scale
    tolerance = _TOLERANCE * scale + 4 * np.finfo(real).eps * largest

    # A probability of 0 or 1 hides errors, so half of a classifier's rows are its least certain.
    chosen = np.arange(ROWS)
    if plan.classes is not None:
        doubtful = ROWS // 2 + expected[ROWS // 2 :].max(axis=1).argsort(kind="stable")
        chosen[ROWS // 2 :] = doubtful[: ROWS // 2]

    for name, length, table in (("x", "$_INPUTS", rows), ("out", "$_OUTPUTS", expected)):
        lines = [f"{{\n{indent(listed(source.reals(row)))}\n}}," for row in table[chosen]]
        text = array(f"$_real $_test_{name}[{ROWS}][{length}]", lines)
        source.add(text, data=source.real_bytes * table[chosen].size)
    text = array("$_real $_test_tolerance[$_OUTPUTS]", listed(source.reals(tolerance)))
    source.add(text, data=source.real_bytes * len(tolerance))
    body = [
        "int wrong = 0;",
        "/* `volatile`, so that the device does the work and not the compiler. */",
        f"for (volatile int row = 0; row < {ROWS}; row = row + 1) {{",
        "    $_real out[$_OUTPUTS];",
        "    $_predict($_test_x[row], out);",
        "    for (int i = 0; i < $_OUTPUTS; i++) {",
        "        const $_real error = out[i] - $_test_out[row][i];",
        "        if (!(-$_test_tolerance[i] <= error && error <= $_test_tolerance[i])) wrong++;",
        "    }",
        "}",
        "return wrong;",
    ]
    source.add(function("", f"$_FUNCTION {SIGNATURE}", body), code=200)


def _draw_rows(plan: Plan, constants: Constants) -> NDArray[np.float64]:
    """Rows across the training range. The first two have blanks, the third unknown categories."""
    generator = np.random.default_rng(0)
    rows = generator.uniform(-1, 1, (_CANDIDATES, plan.inputs))
    for at, column in enumerate(plan.columns):
        if isinstance(column, NumberColumn):
            share = (rows[:, at] + 1) / 2
            rows[:, at] = column.minimum * (1 - share) + column.maximum * share
        elif isinstance(column, CategoryColumn):
            codes = [constants.codes[at][text] for text in column.categories]
            rows[:, at] = generator.choice(codes or [constants.unknown], _CANDIDATES)
            rows[2, at] = constants.unknown
        else:
            rows[:, at] = 0
        rows[at % 2, at] = np.nan
    return rows


def _predict(
    model: Any, plan: Plan, constants: Constants, rows: NDArray[np.float64]
) -> NDArray[Any]:
    if not plan.columns:
        return np.asarray(model.forward(rows))
    cells = rows.astype(object)
    for at, codes in constants.codes.items():
        texts = {float(np.float32(c)) if not plan.double else c: t for t, c in codes.items()}
        texts[constants.unknown] = max(codes, key=len, default="") + " (unknown)"
        cells[:, at] = [texts.get(code) for code in rows[:, at].tolist()]
    return np.asarray(model.predict(cells) if plan.classes is None else model.predict_proba(cells))
