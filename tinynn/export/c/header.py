"""A model as one self-contained C header. See docs/export.md."""

import re
import zlib
from typing import Any

import numpy as np

from ...estimators.model.intervals import trusted_ranges
from ...files import FilePath, atomic_write
from ...storage.models import AnyModel
from ...tables.names import utf8
from ...tables.packing import pack_operations, pack_ranges
from ..exported import ExportedModel
from .comment import opening_comment
from .forecast import add_forecast, time_ahead
from .integers import add_integers
from .macros import Macros
from .network import add_networks
from .self_test import add_self_test
from .source import CSource, c_type, initialiser, literals, string
from .window import WindowCode


def export_c(
    model: AnyModel,
    path: FilePath,
    name: str = "model",
    *,
    jacobian: bool = False,
    self_test: bool = False,
    interval: float | None = None,
    real: str = "auto",
) -> None:
    """Write the model as one header for C99 or C++, whose opening comment documents it.

    `void NAME_predict(const NAME_real *x, NAME_real *out)` takes raw readings in the training
    columns' order, and gives what `forward`, `predict` or, for a Classifier, `predict_proba` would.
    For a model with a window, NAME_push takes the samples one at a time, and gives that x.

    name: the prefix of every name in the header. Models in one program need different ones.
    jacobian: add NAME_jacobian, the derivatives of the outputs by the inputs.
    self_test: add NAME_self_test, which checks a device against results from Python.
    interval: add NAME_predict_interval with this coverage, such as 0.9, for a float Regressor.
    real: NAME_real, "float" or "double". "auto" is float unless a column or target needs double,
        or the model was fitted with solver="lm", which computes in double as it does in Python.
        "int", for an int8 model, takes and gives whole numbers, and uses no floating point.
    """
    exported = ExportedModel(model, real)
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(
            f"name must start with a letter and have only ASCII letters, digits and underscores, "
            f"as C requires; {name!r} does not."
        )
    if jacobian and exported.front_end:
        raise ValueError("A model with a window rounds its samples, so it has no Jacobian.")
    if jacobian and exported.integers:
        raise ValueError('A model with precision="int8" moves in steps, so it has no Jacobian.')
    if interval is not None and (exported.kind != "Regressor" or exported.integers):
        raise ValueError('A header has intervals only for a Regressor with precision="float32".')
    header = _header(exported, jacobian, self_test, interval)
    # With the content in the guard, another model of the same name is an error, not skipped.
    guard = f"$_H_{zlib.crc32(header.encode()):08X}"
    header = header.replace("\n#include", f"\n#ifndef {guard}\n#define {guard}\n\n#include", 1)
    with atomic_write(path) as file:
        file.write(f"{header}\n\n#endif\n".replace("$_", f"{name}_").encode())


def _header(
    exported: ExportedModel, jacobian: bool, self_test: bool, interval: float | None
) -> str:
    source = CSource()
    window = WindowCode(exported) if exported.front_end else None
    libraries = ["stddef", "stdint"] if exported.whole else ["math", "stddef", "stdint"]
    if window:
        libraries.append("string")
    source.add(*(f"#include <{name}.h>" for name in libraries))
    if exported.wrong_in_float:
        advice = "Use precision='int8' with real='int' or, to accept rounding, real='float'."
        source.add(
            "#if defined(__SIZEOF_DOUBLE__) && __SIZEOF_DOUBLE__ == 4",
            f'#error "A double has only 32 bits here. {advice}"',
            "#endif",
        )
    source.typedef(real=exported.real)
    source.define(INPUTS=exported.inputs, OUTPUTS=len(exported.outputs))
    macros = Macros(source, exported)
    source.include("platform")
    source.define(USED=sum(column.width > 0 for column in exported.columns))
    if exported.columns:
        if not exported.whole:
            source.include("blanks")
        macros.add_input(source, exported)
        ranges = pack_ranges(exported.columns, exported.real, exported.reading_scales)
        source.typedef(limit=ranges["limits"].dtype if exported.whole else exported.real)
        source.define(CHECK=ranges["checks"][0] if len(set(ranges["checks"])) == 1 else 0)
        source.arrays(ranges)
        source.include("outside_range")
    task, none = exported.regression, np.zeros(0, bool)
    for link, marks in {
        "logged": task.exponentiated if task else none,
        "floored": task.floored if task else none,
    }.items():
        mixed = marks.any() and not marks.all()
        source.arrays({f"{link}_targets": marks.astype(np.uint8)} if mixed else {})
        test = f"$_READ(uint8_t, $_{link}_targets + (o))" if mixed else int(marks.any())
        source.add(f"#define $_{link.upper()}(o) {test}")
    if exported.integers:
        add_integers(source, exported, exported.integers)
    else:
        _add_floats(source, exported)
    if exported.classes is not None:
        size = max(len(utf8(name)) for name in exported.outputs) + 1
        source.define(NAME_SIZE=size)
        names = initialiser(map(string, exported.outputs), 1)
        source.array("char $_labels[$_OUTPUTS][$_NAME_SIZE]", names, size * len(names))
        source.include("class_names")
    if jacobian:
        source.include("jacobian")
    if interval is not None:
        _add_interval(source, exported.fitted, exported.real, interval)
    if window:
        window.add_to(source, self_test)
    if self_test:
        add_self_test(source, exported, macros)
    return opening_comment(exported, source, window) + "\n" + "\n\n".join(source.pieces)


def _add_floats(source: CSource, exported: ExportedModel) -> None:
    real, task = exported.real, exported.regression
    add_networks(source, exported.networks)
    source.typedef(number=exported.number)
    source.include("numbers", f"{c_type(exported.number)}_math", "layers", "activations")
    if exported.columns:
        packed = pack_operations(exported.columns, real)
        operations = packed["operations"]
        source.define(
            KINDS=np.bitwise_or.reduce(1 << operations % 8),
            ANY=np.bitwise_or.reduce(operations),
            ALL=np.bitwise_and.reduce(operations),
            floor="floor" if real is np.float64 else "floorf",
        )
        source.arrays(packed)
        source.include("encode")
    if exported.forecast:
        add_forecast(source, exported, exported.forecast)
    source.define(TARGETS=int(task is not None), FORECASTS=int(exported.forecast is not None))
    if task:
        source.define(CAP=literals(np.array([task.cap], exported.number))[0])
        source.arrays(
            {"target_centers": task.center.astype(real), "target_scales": task.scale.astype(real)}
        )
    source.include("predict")
    if exported.classes is not None:
        source.include("classify")


def _add_interval(source: CSource, fitted: Any, real: type, coverage: float) -> None:
    intervals, relative = fitted.require_intervals(), int(fitted.task.relative.any())
    network, factors = intervals.network, intervals.factors(coverage)
    layers = zip(network.biases, network.weights, strict=True)
    source.define(COVERAGE=float(coverage), SPREAD_NEURONS=network.sizes[1], RELATIVE=relative)
    if intervals.time is not None:
        [growth] = literals(np.array([intervals.growth], real))
        ahead = time_ahead(intervals.time, real)
        if fitted.forecast:
            ahead = "$_since_the_end(x, $_series(x))"
        source.add(f"#define $_GROWTH(x) ({growth} * {ahead})")
    source.arrays(
        {
            "spread_weights": np.concatenate([np.column_stack(each).ravel() for each in layers]),
            "spread_factors": factors.T.astype(np.float32),
            "spread_unseen": intervals.unseen.astype(np.float32),
            "spread_widths": np.array([c.width for c in fitted.predictor.encoder.used], np.int32),
            "trusted": trusted_ranges(fitted.predictor.encoder.columns).astype(real),
        }
    )
    source.include("interval")
