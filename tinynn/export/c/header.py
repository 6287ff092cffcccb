"""A model as one self-contained C header. See docs/export.md."""

import re
import zlib

from ...files import FilePath, atomic_write
from ...storage.models import AnyModel
from ..plan import Plan, make_plan
from . import jacobian as c_jacobian
from . import self_test as c_self_test
from .activations import each
from .comment import Entry, opening_comment
from .network import Group, add_network, add_weights, declare, each_member, group_members
from .source import Cost, Source, array, characters, function, listed, places, string, utf8
from .table import Constants, add_encoder

_PREDICT = "void $_predict(const $_real *x, $_real *out)"
_CLASSIFY = "int $_classify(const $_real *x)"
_LONGEST_LITERAL = 4095  # C99's promise
_LINKAGE = """
/* Kernels stay out of line: the code is smaller, and compilers vectorise it more reliably. */
#ifdef __GNUC__
#define $_KERNEL static __attribute__((noinline))
#define $_FUNCTION static inline __attribute__((unused))
#define $_DATA static const __attribute__((unused))
#else
#define $_KERNEL static
#define $_FUNCTION static inline
#define $_DATA static const
#endif
"""


def export_c(
    model: AnyModel,
    path: FilePath,
    name: str = "model",
    *,
    jacobian: bool = False,
    self_test: bool = False,
    real: str = "auto",
) -> None:
    """Write the model as one header for C99 or C++, whose opening comment documents it.

    `void NAME_predict(const NAME_real *x, NAME_real *out)` takes raw readings in the training
    columns' order, and gives what `forward`, `predict` or, for a Classifier, `predict_proba` would.

    name: the prefix of every name in the header. Models in one program need different ones.
    jacobian: add NAME_jacobian, the derivatives of the outputs by the inputs.
    self_test: add NAME_self_test, which checks a device against results from Python.
    real: NAME_real, "float" or "double". "auto" is float unless a column or target needs double.
    """
    plan = make_plan(model, real)
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(
            f"name must start with a letter and have only ASCII letters, digits and underscores, "
            f"as C requires; {name!r} does not."
        )
    header = _header(model, plan, jacobian, self_test)
    # With the content in the guard, another model of the same name is an error, not skipped.
    guard = f"$_H_{zlib.crc32(header.encode()):08X}"
    header = header.replace("\n#include", f"\n#ifndef {guard}\n#define {guard}\n\n#include", 1)
    with atomic_write(path) as file:
        file.write(f"{header}\n\n#endif\n".replace("$_", f"{name}_").encode())


def _header(model: AnyModel, plan: Plan, jacobian: bool, self_test: bool) -> str:
    source, groups = Source(plan.double), group_members(plan)
    for reserved in ("UNKNOWN CATEGORY", "NO BLANKS"):
        source.constant(reserved)
    prefix = "OUT" if plan.classes is None else "CLASS"
    outputs = [source.constant(prefix, name) for name in plan.outputs] if plan.columns else []
    constants = Constants(source, plan)

    source.add("#include <math.h>")
    source.add(f"typedef {'double' if plan.double else 'float'} $_real;")
    source.add(f"#define $_INPUTS {plan.inputs}\n#define $_OUTPUTS {len(plan.outputs)}")
    if plan.columns:
        constants.add()
        source.add(places("out", outputs, plan.outputs))
    source.add(_LINKAGE)

    _add_predict(source, plan, groups, constants)
    entries = [Entry(_PREDICT, f"Reads x[{plan.inputs}] and writes out[{len(plan.outputs)}].")]
    if plan.classes is not None:
        _add_classify(source, plan)
        meaning = "The likeliest class's place in out. $_class_names[place] is its name, in UTF-8."
        entries.append(Entry(_CLASSIFY, meaning))
    cost = source.cost
    if jacobian:
        source.cost = Cost()
        c_jacobian.add_jacobian(source, plan, groups, _features(source, plan))
        meaning = (
            "Writes d out[o] / d x[i] to jacobian[o * $_INPUTS + i]; 0 unless x[i] is a number."
        )
        entries.append(Entry(c_jacobian.SIGNATURE, meaning, source.cost))
    if self_test:
        source.cost = Cost(arrays=cost.arrays + source.real_bytes * len(plan.outputs) + 40)
        c_self_test.add_self_test(source, model, plan, constants)
        meaning = (
            f"Counts outputs that differ from Python's on {c_self_test.ROWS} rows: 0 is a pass."
        )
        entries.append(Entry(c_self_test.SIGNATURE, meaning, source.cost))
    return opening_comment(plan, groups, entries, cost) + "\n" + source.text()


def _features(source: Source, plan: Plan) -> list[str]:
    """Statements that turn x into the array `features`."""
    if not plan.columns and not plan.double:
        return ["const float *features = x;"]
    source.cost.arrays += 4 * plan.features
    source.cost.code += 10 if plan.columns else 40
    fill = (
        "$_encode(x, features);"
        if plan.columns
        else each(plan.inputs, "features[i] = (float)x[i];")
    )
    return [declare({"features": plan.features}), fill]


def _add_predict(source: Source, plan: Plan, groups: list[Group], constants: Constants) -> None:
    if plan.columns:
        add_encoder(source, plan, constants)
    add_weights(source, groups)
    for group in groups:
        add_network(source, group)

    width, members = plan.last_width, len(plan.members)
    body = [*_features(source, plan), declare({"y": width})]
    if members == 1:
        body.append("$_network($_weights, features, y);")
    else:
        body += [
            declare({"one": width}),
            "const float *w = $_weights;",
            each(width, "y[i] = 0.0f;"),
        ]
        for group in groups:
            call = f"w = $_network{group.suffix}(w, features, one);"
            body += each_member(group, [call, each(width, "y[i] += one[i];")])
        body.append(each(width, f"y[i] /= {members}.0f;"))
        source.cost.code += 50 + 60 * len(groups)

    y = "(double)y[i]" if plan.double else "y[i]"
    if plan.center is not None and plan.scale is not None:
        for part, values in (("center", plan.center), ("scale", plan.scale)):
            text = array(f"$_real $_target_{part}[$_OUTPUTS]", listed(source.reals(values)))
            source.add(text, data=source.real_bytes * width, code=20)
        body.append(each(width, f"out[i] = $_target_center[i] + $_target_scale[i] * {y};"))
    elif plan.binary:
        body += [each(1, f"out[1] = {y};"), "out[0] = 1 - out[1];"]
    else:
        body.append(each(width, f"out[i] = {y};"))
    arrays = 4 * width * min(members, 2)
    source.add(function("", f"$_FUNCTION {_PREDICT}", body), code=50, arrays=arrays)


def _add_classify(source: Source, plan: Plan) -> None:
    names = []
    for at, name in enumerate(plan.outputs):
        source.cost.data += 4 + len(utf8(name)) + 1
        if len(utf8(name)) <= _LONGEST_LITERAL:
            names.append(string(name))
        else:
            names.append(f"$_class_name{at}")
            source.add(array(f"char {names[-1]}[]", listed(characters(name), 12)))
    text = array("char *const $_class_names[$_OUTPUTS]", listed(names, 1))
    source.add(text.replace("static const", "$_DATA", 1))
    body = [
        "$_real out[$_OUTPUTS];",
        "int best = 0;",
        "$_predict(x, out);",
        "for (int i = 1; i < $_OUTPUTS; i++) best = out[i] > out[best] ? i : best;",
        "return best;",
    ]
    arrays = source.real_bytes * len(plan.outputs)
    source.add(function("", f"$_FUNCTION {_CLASSIFY}", body), code=70, arrays=arrays)
