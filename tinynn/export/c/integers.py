"""The constants of a model in integers."""

from typing import Any

import numpy as np

from ...estimators.small.integers import CATEGORY, CYCLE, IntegerPredictor
from ...estimators.small.sizes import pack_tables
from ...tables.packing import narrowest
from ..exported import ExportedModel
from .source import Source


def add_integers(source: Source, exported: ExportedModel, model: IntegerPredictor) -> None:
    real: Any = exported.real
    arrays, kinds = (
        pack_tables(exported.columns, model.tables, real),
        [t.kind for t in model.tables],
    )
    sizes = [exported.features, *(len(layer.biases) for layer in model.layers)]
    factors, shifts, offsets = zip(*model.links, strict=True)
    arrays |= {
        "weights": np.concatenate([layer.weights.T.ravel() for layer in model.layers]),
        "biases": np.concatenate([layer.biases for layer in model.layers]),
        "sizes": narrowest(sizes),
    }
    if exported.classes is None:
        arrays |= {"factors": np.array(factors, np.int16), "shifts": np.array(shifts, np.int8)}
        arrays["offsets"] = narrowest(offsets)
        arrays |= {} if exported.whole else {"output_scales": np.array(model.scales, real)}
    whole = np.dtype(np.int64 if model.wide else np.int32)
    knot = np.dtype(np.int16) if arrays["knots"].itemsize <= 2 and not model.wide else whole
    source.typedef(
        whole=whole,
        knot=knot,
        span=f"u{max(arrays['knots'].itemsize, 2)}",
        **{} if exported.whole else {"scaled": real if model.double else np.float32},
    )
    source.define(
        WHOLE=int(exported.whole),
        TABLES=len(kinds),
        CATEGORIES=int(CATEGORY in kinds),
        CYCLES=int(CYCLE in kinds),
        FEATURES=sizes[0],
        LAST=sizes[-1],
        DEPTH=len(sizes) - 1,
        VALUES=sum(sizes),
        FACTOR=factors[0],
    )
    source.arrays(arrays)
    source.include("integer_math", "integer_encode", "integer_network")
    source.include("integer_targets" if exported.classes is None else "integer_classes")
