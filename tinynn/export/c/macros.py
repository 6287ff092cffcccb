"""The macros that name a table's inputs, categories and outputs."""

from itertools import count
from math import isclose

import numpy as np

from ...tables.columns import CategoryColumn
from ...tables.packing import category_codes
from ..exported import ExportedModel
from .source import CSource, literals, places, quoted


class Macros:
    """Adds them to `source`, and keeps the codes of each column's categories and of the unknown."""

    def __init__(self, source: CSource, exported: ExportedModel) -> None:
        self._real = exported.real
        columns = dict(enumerate(exported.columns))
        categorical = {at: c for at, c in columns.items() if isinstance(c, CategoryColumn)}
        self.codes = {at: category_codes(column) for at, column in categorical.items()}
        taken = {code for codes in self.codes.values() for code in codes.values()}
        marks = exported.blank_marks
        self.unknown = next(code for code in count(-1, -1) if code not in {*taken, *marks})
        if exported.whole and any(
            code % 1 or abs(code) > np.iinfo(self._real).max for code in taken
        ):
            raise ValueError(
                'With real="int", a category that is a number must be a whole one. '
                "Multiply the codes with fractions, or make them words, and fit again."
            )
        if not columns:
            return
        prefix = "OUT" if exported.classes is None else "CLASS"
        outputs = [source.constant(prefix, name) for name in exported.outputs]
        inputs = [source.constant("IN", column.name) for column in exported.columns]
        source.add(places("x", inputs, [column.name for column in exported.columns]))
        for at, column in categorical.items():
            lines, rare = [], set(column.rare)
            for text, code in self.codes[at].items():
                note = ", too rare to learn from: as unknown" if text in rare else ""
                name = source.constant(column.name, text)
                lines.append(f"#define {name} {self._value(code)} /* {quoted(text)}{note} */")
            if lines:
                source.add(f"/* Values of x[{inputs[at]}]. */", *lines)
        if self.codes:
            source.add(
                "/* Any value that is not listed is an unknown category. This one never is. */",
                f"#define $_UNKNOWN_CATEGORY {self._value(self.unknown)}",
            )
        source.add(places("out", outputs, exported.outputs))
        if exported.whole and exported.integers:
            scaled = () if exported.front_end else exported.reading_scales.items()
            scales = {source.constant("SCALE_IN", columns[at].name): s for at, s in scaled}
            names = ["PROBABILITY"] if prefix == "CLASS" else [f"OUT {n}" for n in exported.outputs]
            names = [source.constant("SCALE", name) for name in names]
            scales |= zip(names, exported.integers.scales, strict=False)
            source.add(
                "/* Inputs and outputs are the true values times these scales, rounded. */",
                *(f"#define {name} {scale:.15g}" for name, scale in scales.items()),
                f"#define $_BLANK (-{np.iinfo(self._real).max} - 1)",
                "#define $_is_blank(v) ((v) == $_BLANK)",
            )

    def add_input(self, source: CSource, exported: ExportedModel) -> None:
        """Define `$_input(x, i)`: x[i], or a blank if training took that number for one."""
        tests, scales = [], exported.reading_scales
        for mark, columns in exported.blank_marks.items():
            for at in columns:
                value = mark * scales.get(at, 1)
                # Rounded to a whole number, a mark such as -0.1 would take a real reading with it.
                if exported.whole and not isclose(value, value := round(value)):
                    continue
                if not exported.whole or abs(value) <= np.iinfo(self._real).max:
                    test = f"i == {at} && x[i] == {self._value(value)}"
                    tests.append(f"    if ({test}) return $_BLANK;")
        start = "$_INLINE $_real $_input(const $_real *x, int i)\n{"
        lines = [start, *tests, "    return x[i];\n}"] if tests else ["#define $_input(x, i) x[i]"]
        source.add(*lines)

    def _value(self, code: float) -> str:
        whole = code % 1 == 0 and abs(code) < 2**24
        text = str(int(code)) if whole else literals(np.array([code], self._real))[0]
        return f"({text})" if code < 0 else text
