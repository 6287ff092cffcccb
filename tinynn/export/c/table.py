"""A table's columns in exported C: their constants, and the encoding of a row as features."""

from itertools import count

from ...tables.columns import CategoryColumn
from ..plan import Plan, numbers_of
from .activations import add_clip
from .source import Source, array, function, index_type, places, quoted, singles

_NAN_CHECK = """
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__ && !defined($_NO_BLANKS)
#error "-ffast-math hides NaN, which marks a blank. Add -fno-finite-math-only or -D$_NO_BLANKS."
#endif
"""


class Constants:
    """The macros that name a table's inputs and categories, and the numbers behind them."""

    def __init__(self, source: Source, plan: Plan) -> None:
        self._source, self._plan = source, plan
        self.codes = {
            at: _codes(column)
            for at, column in enumerate(plan.columns)
            if isinstance(column, CategoryColumn)
        }
        taken = {code for codes in self.codes.values() for code in codes.values()}
        self.unknown = next(code for code in count(-1, -1) if code not in taken)
        self.inputs = [source.constant("IN", column.name) for column in plan.columns]
        self.categories = {
            (at, text): source.constant(plan.columns[at].name, text)
            for at, codes in self.codes.items()
            for text in codes
        }

    def add(self) -> None:
        self._source.add(places("x", self.inputs, [column.name for column in self._plan.columns]))
        for at, codes in self.codes.items():
            column = self._plan.columns[at]
            assert isinstance(column, CategoryColumn)
            lines = [f"/* Values of x[{self.inputs[at]}]. */"]
            for text, code in codes.items():
                note = "" if text in column.categories else ", too rare to learn from: as unknown"
                name = self.categories[at, text]
                lines.append(f"#define {name} {self._value(code)} /* {quoted(text)}{note} */")
            if codes:
                self._source.add("\n".join(lines))
        if self.codes:
            self._source.add(
                "/* Any value that is not listed is an unknown category. This one never is. */\n"
                f"#define $_UNKNOWN_CATEGORY {self._value(self.unknown)}"
            )

    def _value(self, code: float) -> str:
        text = str(int(code)) if code % 1 == 0 and abs(code) < 2**24 else self._source.real(code)
        return f"({text})" if code < 0 else text


def _codes(column: CategoryColumn) -> dict[str, float]:
    """Numbers stand for themselves. Words count from 0 in alphabetical order (no 0, yes 1), or
    from -1000 down where they share a column with numbers, well away from any new one."""
    codes = numbers_of(column)
    taken = set(codes.values())
    free = (code for code in (count(-1000, -1) if codes else count()) if code not in taken)
    words = sorted((t for t in column.categories + column.rare if t not in codes), key=str.casefold)
    return codes | {word: next(free) for word in words}


def add_encoder(source: Source, plan: Plan, constants: Constants) -> None:
    """Define `$_encode`, which fills every feature, and the tables that it reads."""
    source.add(_NAN_CHECK)
    body = _add_ramps(source, plan, constants) + _add_flags(source, plan, constants)
    signature = "static void $_encode(const $_real *x, float *features)"
    source.add(function("From raw readings to the networks' inputs.", signature, body), code=10)


def _add_ramps(source: Source, plan: Plan, constants: Constants) -> list[str]:
    if not plan.ramps:
        return []
    index, index_bytes = index_type(max(plan.inputs, plan.features))
    add_clip(source)
    source.add(f"""
/* A number is centred and scaled to z, and a blank gives z = 0.
 * Each ramp then adds slope * (clip(z, low, high) - origin) to its feature. */
struct $_ramp {{
    $_real center, scale;
    float low, high, origin, slope;
    {index} input, feature;
}};
""")
    inputs, features, center, scale, *shape = zip(*plan.ramps, strict=True)
    fields = [source.reals(center), source.reals(scale), *map(singles, shape)]
    fields += [[constants.inputs[at] for at in inputs], list(map(str, features))]
    rows = [f"{{{', '.join(cells)}}}," for cells in zip(*fields, strict=True)]
    size = _struct_bytes(source, 2 * source.real_bytes + 16 + 2 * index_bytes)
    source.add(array(f"struct $_ramp $_ramps[{len(rows)}]", rows), data=size * len(rows))
    source.cost.code += 150 if source.double else 100

    value = "r->slope * ($_clip(z, r->low, r->high) - r->origin)"
    lines = [f"features[r->feature] = {value};"]
    if len({ramp.feature for ramp in plan.ramps}) < len(plan.ramps):
        source.cost.code += 40
        lines = [
            "if (r == $_ramps || r->feature != r[-1].feature) features[r->feature] = 0.0f;",
            f"features[r->feature] += {value};",
        ]
    return each_ramp(plan, lines)


def each_ramp(plan: Plan, statements: list[str]) -> list[str]:
    """`statements` for each ramp `r`, with its input as `v` and scaled as `z`."""
    return [
        f"for (const struct $_ramp *r = $_ramps; r < $_ramps + {len(plan.ramps)}; r++) {{",
        "    const $_real v = x[r->input];",
        "    const float z = isnan(v) ? 0.0f : (float)((v - r->center) * r->scale);",
        *("    " + statement for statement in statements),
        "}",
    ]


def _add_flags(source: Source, plan: Plan, constants: Constants) -> list[str]:
    index, index_bytes = index_type(max(plan.inputs, plan.features))
    matches, blanks, lines = [], [], []
    for at, feature, category in plan.flags:
        if category is None:
            blanks.append(f"{{{constants.inputs[at]}, {feature}}},")
        else:
            code = constants.categories[at, category]
            matches.append(f"{{{code}, {constants.inputs[at]}, {feature}}},")
    match_bytes = _struct_bytes(source, source.real_bytes + 2 * index_bytes)
    for name, rows, fields, size, test, meaning in (
        ("match", matches, "$_real code; ", match_bytes, "x[f->input] == f->code", "one category"),
        ("blank", blanks, "", 2 * index_bytes, "isnan(x[f->input])", "a blank"),
    ):
        if rows:
            kind, table = f"struct $_{name}", f"$_{name}_flags"
            source.add(
                f"/* Features that are 1 for {meaning}, and otherwise 0. */\n"
                f"{kind} {{ {fields}{index} input, feature; }};\n"
                + array(f"{kind} {table}[{len(rows)}]", rows),
                data=size * len(rows),
                code=80,
            )
            lines += [
                f"for (const {kind} *f = {table}; f < {table} + {len(rows)}; f++)",
                f"    features[f->feature] = {test} ? 1.0f : 0.0f;",
            ]
    return lines


def _struct_bytes(source: Source, field_bytes: int) -> int:
    return field_bytes + -field_bytes % source.real_bytes
