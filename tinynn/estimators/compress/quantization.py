"""Rounds one ReLU network to integers, by quantisation with error feedback (as in GPTQ)."""

import math

import numpy as np

from ..._native.integers import LARGEST_READING
from ...arrays import Array, Floats
from ..model.integers import (
    CERTAIN,
    FEATURE_STEP,
    LARGEST,
    LARGEST_WEIGHT,
    MOST_BITS,
    MOST_WEIGHT,
    ONE,
    STEPS_IN_A_LOG,
    IntegerLayer,
    IntegerPredictor,
    Link,
)
from ..model.predictor import Predictor
from ..tasks.regression import MOST_LOG, Regression
from ..tasks.task import Task
from .curves import TINY
from .integer_tables import scales_in_double, tabulate

_OUTPUT_STEPS = 1000  # at least, in a target's deviation
_SMALL_TARGET = 0.01  # the quantile of a logged target that still gets a tenth as many steps
_DAMPING = 0.003  # keeps a refitted layer near the trained one, where the rows say little
_ROUNDING_VARIANCE = (FEATURE_STEP / 2) ** 2  # of an input, which does the same for a quiet one
_SPARE = 1.2  # times the room that the weights and biases need before they are rounded


def quantize(model: Predictor, task: Task, scales: list[float], cells: Array) -> Predictor:
    """`scales` are those of the columns in use, and `cells` the rows to refit each layer on."""
    encoder, [network] = model.encoder, model.networks
    tabulated = tabulate(encoder.used, scales)
    tables = [each.table for each in tabulated]
    double = scales_in_double(encoder.used, tables, task)
    real = np.float64 if double else np.float32
    columns = cells.T.astype(np.float64)

    # Each layer gets the integers before it, and is fitted to the sums that the floats give.
    rounded = np.hstack([table.features(columns[table.column], real) for table in tables])
    exact = encoder.features(cells).astype(np.float64)
    order = np.concatenate([each.features for each in tabulated])
    units = np.concatenate([each.steps for each in tabulated]) / FEATURE_STEP
    layers: list[IntegerLayer] = []
    for weights, biases in zip(network.weights, network.biases, strict=True):
        sums = exact @ weights.T + biases
        last = len(layers) == len(network.biases) - 1
        logits = last and not isinstance(task, Regression)
        layer, units = _round_layer(rounded, weights.T[order] * units[:, None], sums, logits)
        layers.append(layer)
        rounded, exact = layer.outputs(rounded, last), sums.clip(0)
        order = np.arange(len(biases))

    links, output_scales = _links(task, units, sums)
    return IntegerPredictor(
        encoder,
        [network],
        task=task,
        tables=tables,
        layers=layers,
        links=links,
        scales=output_scales,
        double=double,
    )


def _round_layer(
    inputs: Floats, weights: Floats, sums: Floats, logits: bool
) -> tuple[IntegerLayer, Floats]:
    """Return the layer that comes nearest to `sums` from integer `inputs`, and its outputs' units.

    Weights are rounded an input at a time, and those still to come make up for the error.
    """
    centred = inputs - inputs.mean(axis=0)
    covariance = centred.T @ centred
    covariance += np.diag(_DAMPING * covariance.diagonal() + _ROUNDING_VARIANCE * len(sums))
    inverse = np.linalg.inv(covariance)
    weights = weights + inverse @ (centred.T @ (sums - centred @ weights))
    # Training does not limit a dead neuron's weight, which could leave no bits for the others.
    largest = np.abs(weights[inputs.any(axis=0)]).max(axis=0, initial=0)
    weights = weights.clip(-largest, largest)
    biases = sums.mean(axis=0) - inputs.mean(axis=0) @ weights

    least_units = [
        largest * ONE / LARGEST_WEIGHT,
        np.abs(weights).sum(axis=0) * ONE * _SPARE / MOST_WEIGHT,
        np.abs(sums).max(axis=0) * 2 / LARGEST,  # with room for rows unlike these
        np.abs(biases) * _SPARE / LARGEST,
    ]
    units = np.maximum.reduce(least_units).clip(TINY)
    if logits:  # they need one unit for all, and a whole factor
        units[:] = min(math.ceil(units.max() * STEPS_IN_A_LOG), LARGEST) / STEPS_IN_A_LOG

    weights *= ONE / units
    feedback = np.linalg.cholesky((inverse + inverse.T) / 2).T
    for row, shares in enumerate(feedback):
        error = weights[row] - np.rint(weights[row]).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        weights[row:] -= np.outer(shares[row:] / shares[row], error)
    weights = np.rint(weights)
    biases = np.rint((sums / units - np.floor(inputs @ weights / ONE)).mean(axis=0))
    biases = biases.clip(-LARGEST, LARGEST)
    return IntegerLayer(weights.astype(np.int8), biases.astype(np.int16)), units


def _links(task: Task, units: Floats, sums: Floats) -> tuple[list[Link], list[float]]:
    """Return the links of last neurons whose `sums` come in `units`, and the outputs' scales."""
    if not isinstance(task, Regression):
        links = [Link(round(unit * STEPS_IN_A_LOG), 0, 0) for unit in units]
        return links, [float(CERTAIN)] * max(len(links), 2)
    links, scales = [], []
    for target, unit in enumerate(units):
        center, deviation = task.center[target], task.scale[target]
        if task.exponentiated[target]:
            logs = np.quantile(sums[:, target], [_SMALL_TARGET, 1]).clip(-MOST_LOG, task.cap)
            small, large = deviation * np.exp(logs)
            room = 2**MOST_BITS / (8 * large)  # with room for rows unlike these
            scale = _power_of_ten(_OUTPUT_STEPS / 10 / small, room)
            offset = math.log(deviation * scale) * STEPS_IN_A_LOG
            links.append(_link(unit * STEPS_IN_A_LOG, offset))
        else:
            wanted = _OUTPUT_STEPS / (deviation or abs(center) / _OUTPUT_STEPS or _OUTPUT_STEPS)
            with np.errstate(divide="ignore", over="ignore"):
                room = min(LARGEST / (unit * deviation), LARGEST_READING / 2 / np.abs(center))
            scale = _power_of_ten(wanted, room)
            links.append(_link(unit * deviation * scale, center * scale))
        scales.append(scale)
    return links, scales


def _power_of_ten(wanted: float, most: float) -> float:
    """Return the smallest one that is at least 1 and at least `wanted`, but not above `most`."""
    digits = min(max(math.ceil(math.log10(wanted)), 0), np.floor(np.log10(most)))
    return float(10.0**digits)


def _link(factor: float, offset: float) -> Link:
    shift = int(np.clip(math.log2(LARGEST / max(factor, TINY)), 0, MOST_BITS))
    return Link(min(round(factor * 2**shift), LARGEST), shift, round(offset))
