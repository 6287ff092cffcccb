"""A network's layers: their sizes, their activations and their places in the parameters."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from ._native.arrays import ACTIVATIONS, finite_array, require_finite_parameters
from ._native.network import NativeNetwork, Predictor, count_parameters
from .checks import Array
from .limits import MAX_LAYERS, MAX_PARAMETERS, MAX_WIDTH

_HIDDEN_ACTIVATIONS = [name for name in ACTIVATIONS if name != "softmax"]


def _is_list(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim > 0
    return not isinstance(values, (str, bytes)) and isinstance(values, (list, Sequence))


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


class SeparateLayers:
    """Each of a network's layers as a network of its own, which shows what passes between them."""

    def __init__(self, network: NativeNetwork) -> None:
        self._parameters = network.parameters
        layers = map(network.layer, range(len(network.activations)))
        self._forwards = [Predictor([layer]).forward for layer in layers]

    def outputs(self, x: ArrayLike) -> list[Array]:
        outputs = []
        try:
            for forward in self._forwards:
                x = forward(x)
                outputs.append(x)
            return outputs
        except ValueError as error:
            failure = error
        require_finite_parameters(self._parameters)  # a layer counts positions from its own start
        raise failure


def assign(
    network: NativeNetwork, name: str, views: tuple[Array, ...], layers: Sequence[ArrayLike]
) -> None:
    """Copy `layers` into `views`: all of them or, if any is unsound, none."""
    if not _is_list(layers) or len(layers) != len(views):
        raise ValueError(f"{name} must be a list of {len(views)} arrays, one for each layer.")
    checked = []
    for k, view in enumerate(views):
        values = finite_array(f"{name}[{k}]", layers[k], view.shape)
        own = np.may_share_memory(values, network.parameters)  # so it may be overwritten first
        checked.append(values.copy() if own else values)
    for view, values in zip(views, checked, strict=True):
        view[:] = values
