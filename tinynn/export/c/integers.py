"""The constants of a model in integers."""

import numpy as np

from ..._native.integers import CATEGORY, CYCLE
from ...estimators.model.integer_packing import pack
from ...estimators.model.integers import IntegerPredictor
from ...tables.packing import narrowest
from ..exported import ExportedModel
from .source import CSource, c_type


def add_integers(source: CSource, exported: ExportedModel, model: IntegerPredictor) -> None:
    real = exported.real
    data, count, knot = pack(exported.columns, model.tables, model.layers)
    arrays, kinds = {"data": data}, [table.kind for table in model.tables]
    sizes = [exported.features, *(len(layer.biases) for layer in model.layers)]
    factors, shifts, offsets = zip(*model.links, strict=True)
    if not exported.whole:
        scaled = real if model.double else np.float32
        source.typedef(scaled=scaled)
        arrays["scales"] = narrowest([table.scale for table in model.tables], scaled)
    if exported.classes is None:
        arrays |= {"factors": np.array(factors, np.int16), "shifts": np.array(shifts, np.int8)}
        arrays["offsets"] = narrowest(offsets)
        arrays |= {} if exported.whole else {"output_scales": np.array(model.scales, real)}
    source.typedef(count=count, knot=knot, whole=model.whole_type)
    source.add(f"typedef {'unsigned' if knot.itemsize == 2 else f'u{c_type(knot)}'} $_span;")
    source.define(
        WHOLE=int(exported.whole),
        BEYOND=np.iinfo(knot).max,
        HALVINGS=(len(exported.outputs) - 1).bit_length(),
        CATEGORIES=int(CATEGORY in kinds),
        CYCLES=int(CYCLE in kinds),
        FEATURES=sizes[0],
        LAST=sizes[-1],
        VALUES=sum(sizes),
        FACTOR=factors[0],
        CEILING=model.ceiling,
    )
    source.arrays(arrays)
    source.include("integer_arithmetic", "integer_locate", "integer_network")
    if exported.classes is None:
        source.include("integer_link", "integer_targets")
    else:
        source.include("integer_softmax", "integer_classes")
