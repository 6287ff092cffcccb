"""Rounds one ReLU network and its encoding to integers, and refits each layer to the rounding."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, Floats
from ...tables.columns import CategoryColumn
from ...tables.encoding import Encoding
from ...tables.operations import CYCLES, DAY, Ramp, Wave
from ...tables.packing import category_codes
from ...tables.rounding import TargetScales, needs_double
from ..predictor import Predictor
from ..tasks.regression import Regression
from ..tasks.task import Task
from . import integers
from .inputs import OWN_ROLES
from .integers import LARGEST, IntegerLayer, IntegerPredictor, IntegerTable, Link

_PERIODS = {"day": DAY, "week": 7 * DAY, "year": round(365.2425 * DAY)}
_KNOTS_IN_A_WAVE = 16
_SHORT_RAMP = 10  # readings
_READING_STEPS = 30  # at least, over each tenth of a column's distinct values
_OUTPUT_STEPS = 1000  # at least, in a target's deviation
_BITS = 256 / math.log(2)  # steps of a logarithm in integers, for each of a natural one
_DAMPING = 0.003  # keeps a refitted layer near the trained one, where the rows say little


def scale_of(column: Any, cells: Array) -> float:
    """The least power of ten that makes a column's readings whole, or fine enough to round."""
    if isinstance(column, CategoryColumn):
        codes = np.array([0, *category_codes(column).values()])
        for scale in 10.0 ** np.arange(10):
            if (np.rint(codes * scale) / scale == codes).all() and np.ptp(codes) * scale < 2**51:
                return float(scale)
        raise ValueError(
            f'With precision="int8", the categories of {column.name!r} that are numbers can have '
            "at most 15 digits, 9 of them decimals. Give them shorter codes, or words."
        )
    if any(feature.role in CYCLES for feature in column.features):
        return 1.0
    values = np.unique(np.append(cells[~np.isnan(cells)], [column.minimum, column.maximum]))
    if len(values) == 1:  # all that it tells is whether it is blank
        values = np.append(values, values + (abs(values[0]) or 1))
    deciles = np.quantile(values, [0.01, *np.arange(1, 10) / 10, 0.99], method="lower")
    bulk = deciles if np.ptp(deciles) else values
    spread = np.diff(np.unique(bulk)).min()
    room = min(integers.WIDEST_SPAN / 4 / np.ptp(bulk), 2**50 / np.abs(bulk).max())
    most = math.floor(math.log10(room))
    for digits in range(min(most, 0), most):
        scaled = values * 10.0**digits
        rounded = np.rint(scaled)
        whole = np.allclose(scaled, rounded, rtol=2e-7, atol=0) and np.diff(rounded).all()
        if whole or spread * 10.0**digits >= _READING_STEPS:
            return 10.0**digits
    return 10.0**most


def tabulate(
    columns: list[Any], scales: list[float]
) -> Iterator[tuple[IntegerTable, list[int], Floats]]:
    """For the columns in use: each table, the features that it holds, and the size of its steps."""
    first = 0
    for at, (column, scale) in enumerate(zip(columns, scales, strict=True)):
        roles = [role if role in OWN_ROLES else "" for role, _ in column.features]
        for role in dict.fromkeys(roles):
            own = [k for k, each in enumerate(roles) if each == role]
            part = replace(column, features=tuple(column.features[k] for k in own))
            kind, knots = _knots(part, scale, _PERIODS.get(role, 0))
            cells = np.r_[np.nan, knots / scale, [-1] * (kind == integers.CATEGORY)]
            exact: Any = Encoding([part]).encode(cells[:, None], "C")
            if kind == integers.CATEGORY:  # most categories may be no different from any other
                kept = np.r_[True, exact[1:-1].any(axis=1), True]
                kept[1] |= not kept[1:-1].any()
                knots, exact = knots[kept[1:-1]], exact[kept]
            steps = np.maximum(np.ptp(exact, axis=0).astype(np.float64), 1e-30) / 254
            values = np.rint((exact - exact.min(axis=0)) / steps - 127).astype(np.int8)
            yield IntegerTable(at, kind, scale, knots, values), [first + k for k in own], steps
        first += column.width


def _knots(column: Any, scale: float, period: int) -> tuple[int, NDArray[np.int64]]:
    if isinstance(column, CategoryColumn):
        return integers.CATEGORY, np.arange(max(len(column.categories), 1), dtype=np.int64)
    knots: Any
    if waves := [op.period for op in column.operations if isinstance(op, Wave)]:
        knots = np.linspace(0, period, round(_KNOTS_IN_A_WAVE * period / min(waves)) + 1)
    elif period:  # the first and the last second of each day
        knots = (np.arange(0, period + 1, DAY)[:, None] - [1, 0]).ravel()[1:]
    else:
        ends = np.array([op[:2] for op in column.operations if isinstance(op, Ramp)] or [(0, 0)])
        # Past the training range a curve can be so steep as to use up the 8 bits, so it stops.
        curved = any(role == "piece" for role, _ in column.features)
        reach = 0 if curved else 2 * (column.maximum - column.minimum)
        ends = column.center + ends / column.scale
        ends = ends.clip(column.minimum - reach, column.maximum + reach) * scale
        # A short ramp needs the whole readings on both sides of each end.
        short = ends[ends[:, 1] - ends[:, 0] < _SHORT_RAMP]
        knots = np.concatenate([ends, short - 0.45, short + 0.45]).ravel()
        limit = integers.WIDEST_SPAN / 2 - 1
        knots = knots.clip(column.center * scale - limit, column.center * scale + limit)
    return integers.CYCLE if period else integers.CURVE, np.unique(np.rint(knots).astype(np.int64))


def targets_of(task: Task | None) -> TargetScales:
    if not isinstance(task, Regression):
        return []
    return list(zip(task.names, task.center, task.scale, strict=True))


def scales_in_double(columns: list[Any], tables: list[IntegerTable], task: Task) -> bool:
    return needs_double(columns, targets_of(task)) or any(
        table.kind == integers.CYCLE or np.abs(table.knots).max() >= 2**22 for table in tables
    )


def quantize(model: Predictor, task: Task, scales: list[float], cells: Array) -> Predictor:
    """`scales` are those of the columns in use, and `cells` the rows to refit on."""
    encoder, [network] = model.encoder, model.networks
    tables, places, steps = map(list, zip(*tabulate(encoder.used, scales), strict=True))
    double = scales_in_double(encoder.used, tables, task)
    real = np.float64 if double else np.float32
    rounded = np.hstack([t.features(cells[:, t.column].astype(np.float64), real) for t in tables])
    exact = encoder.features(cells).astype(np.float64)
    order, units = np.concatenate(places), np.concatenate(steps) / 64
    layers = []
    for depth, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True), 1):
        sums, last = exact @ weights.T + biases, depth == len(network.biases)
        logits = last and not isinstance(task, Regression)
        layer, units = _round_layer(rounded, weights.T[order] * units[:, None], sums, logits)
        layers.append(layer)
        rounded, exact, order = layer.outputs(rounded, last), sums.clip(0), np.arange(len(biases))
    links, out_scales = _links(task, units, sums)
    parts: dict[str, Any] = {"tables": tables, "layers": layers, "links": links}
    return IntegerPredictor(
        encoder, [network], task=task, scales=out_scales, double=double, **parts
    )


def _round_layer(
    inputs: Floats, weights: Floats, sums: Floats, logits: bool
) -> tuple[IntegerLayer, Floats]:
    """The layer that comes nearest to `sums` from the integer `inputs`, and its outputs' units.

    Weights are rounded an input at a time, and those still to come make up for the error.
    """
    centred = inputs - inputs.mean(axis=0)
    covariance = centred.T @ centred
    covariance += np.diag(_DAMPING * covariance.diagonal() + 1e3 * len(sums))
    inverse = np.linalg.inv(covariance)
    weights = weights + inverse @ (centred.T @ (sums - centred @ weights))
    # Training does not limit a dead neuron's weight, which could leave no bits for the others.
    largest = np.abs(weights[inputs.any(axis=0)]).max(axis=0, initial=0)
    weights = weights.clip(-largest, largest)
    biases = sums.mean(axis=0) - inputs.mean(axis=0) @ weights
    limits = [
        largest * 256 / 127,
        np.abs(weights).sum(axis=0) * 256 / (integers.MOST_WEIGHT * 0.9),
        np.abs(sums).max(axis=0) * 2 / LARGEST,  # with room for rows unlike these
        np.abs(biases) * 1.2 / LARGEST,
    ]
    units = np.maximum.reduce(limits).clip(1e-30)
    if logits:  # one unit for all, and a whole factor
        units[:] = min(math.ceil(units.max() * _BITS), LARGEST) / _BITS
    weights *= 256 / units
    for at, spread in enumerate(np.linalg.cholesky((inverse + inverse.T) / 2).T):
        error = weights[at] - np.rint(weights[at]).clip(-127, 127)
        weights[at:] -= np.outer(spread[at:] / spread[at], error)
    weights = np.rint(weights)
    biases = np.rint((sums / units - np.floor(inputs @ weights / 256)).mean(axis=0))
    biases = biases.clip(-LARGEST, LARGEST)
    return IntegerLayer(weights.astype(np.int8), biases.astype(np.int16)), units


def _links(task: Task, units: Floats, sums: Floats) -> tuple[list[Link], list[float]]:
    """The links of last neurons that give `sums` in steps of `units`, and the outputs' scales."""
    if not isinstance(task, Regression):
        links = [Link(round(unit * _BITS), 0, 0) for unit in units]
        return links, [float(integers.CERTAIN)] * max(len(links), 2)
    links, scales = [], []
    for at, unit in enumerate(units):
        center, deviation = task.center[at], task.scale[at]
        if integers.logged_of(task)[at]:  # the outputs go up to 2**30
            low, high = deviation * np.exp(np.quantile(sums[:, at], [0.01, 1]).clip(-80, 80))
            scale = _power_of_ten(_OUTPUT_STEPS / 10 / low, 2**27 / high)
            links.append(_link(unit * _BITS, math.log(deviation * scale) * _BITS))
        else:
            wanted = _OUTPUT_STEPS / (deviation or abs(center) / 1000 or _OUTPUT_STEPS)
            room = min(LARGEST / (unit * deviation or 1e-300), 2**50 / (abs(center) or 1e-200))
            scale = _power_of_ten(wanted, room)
            links.append(_link(unit * deviation * scale, center * scale))
        scales.append(scale)
    return links, scales


def _power_of_ten(wanted: float, most: float) -> float:
    """The smallest that is at least 1 and at least `wanted`, capped at `most`."""
    return float(10.0 ** min(max(math.ceil(math.log10(wanted)), 0), math.floor(math.log10(most))))


def _link(factor: float, offset: float) -> Link:
    shift = int(np.clip(math.log2(LARGEST / max(factor, 1e-9)), 0, 30))
    return Link(min(round(factor * 2**shift), LARGEST), shift, round(offset))
