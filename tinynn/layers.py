"""A network's layers: their sizes, their activations and their places in the parameters."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from ._native.arrays import ACTIVATIONS, finite_floats, require_finite_parameters
from ._native.network import NativeNetwork, NativePredictor, count_parameters
from .arrays import Array
from .limits import MAX_LAYERS, MAX_PARAMETERS, MAX_WIDTH

_HIDDEN_ACTIVATIONS = [name for name in ACTIVATIONS if name != "softmax"]


def _is_list(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim > 0
    return not isinstance(values, (str, bytes)) and isinstance(values, Sequence)


def check_sizes(sizes: Any) -> tuple[int, ...]:
    if not _is_list(sizes) or len(sizes) < 2:
        raise ValueError(
            f"sizes must list the inputs and then each layer's neurons, such as [2, 4, 1], "
            f"not {sizes!r}."
        )
    if len(sizes) - 1 > MAX_LAYERS:
        raise ValueError(f"The network has {len(sizes) - 1:,} layers; the limit is {MAX_LAYERS:,}.")
    widths = [checks.whole_number(f"sizes[{k}]", n, 1, MAX_WIDTH) for k, n in enumerate(sizes)]
    count = count_parameters(widths)
    if count > MAX_PARAMETERS:
        raise ValueError(f"The network has {count:,} parameters; the limit is {MAX_PARAMETERS:,}.")
    return tuple(widths)


def check_activations(hidden: Any, output: Any, sizes: tuple[int, ...]) -> tuple[str, ...]:
    layers = len(sizes) - 2
    if not _is_list(hidden):
        hidden = [checks.choice("activation", hidden, _HIDDEN_ACTIVATIONS)] * layers
    if len(hidden) != layers:
        raise ValueError(f"activation has {len(hidden)} names for {layers} hidden layers.")
    if output == "softmax" and sizes[-1] == 1:
        raise ValueError("A softmax of one output is always 1. Use output='sigmoid'.")
    names = [checks.choice("activation", name, _HIDDEN_ACTIVATIONS) for name in hidden]
    return (*names, checks.choice("output", output, ACTIVATIONS))


def blocks(network: NativeNetwork) -> Iterator[Array]:
    """For each layer, an (inputs + 1, outputs) view whose last row is the biases."""
    start = 0
    for inputs, outputs in pairwise(network.sizes):
        end = start + (inputs + 1) * outputs
        yield network.parameters[start:end].reshape(inputs + 1, outputs)
        start = end


def outputs_by_layer(network: NativeNetwork, x: ArrayLike) -> list[Array]:
    """Runs each layer as a network of its own."""
    require_finite_parameters(network.parameters)  # a layer would count positions from its start
    outputs = []
    for k, block in enumerate(blocks(network)):
        layer = NativeNetwork(network.sizes[k : k + 2], (network.activations[k],), block.ravel())
        outputs.append(x := NativePredictor([layer]).forward(x))
    return outputs


def assign(name: str, views: tuple[Array, ...], layers: Sequence[ArrayLike]) -> None:
    """Copy `layers` into `views`: all of them or, if any is unsound, none."""
    if not _is_list(layers) or len(layers) != len(views):
        raise ValueError(f"{name} must be a list of {len(views)} arrays, one for each layer.")
    # Copies, since `layers` may be views of the parameters that are about to be overwritten.
    copies = [finite_floats(f"{name}[{k}]", layers[k], v.shape).copy() for k, v in enumerate(views)]
    for view, values in zip(views, copies, strict=True):
        view[:] = values
