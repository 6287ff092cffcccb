"""A neuron's mse as a function of one or two of its parameters."""

import copy
from contextlib import suppress
from typing import Any

import numpy as np


def parameter_names(neuron: Any, plot: str) -> list[str]:
    """What the plots call a neuron's parameters. Anything but a neuron is refused."""
    if not hasattr(neuron, "weighted_sum"):
        raise TypeError(f"plot.{plot} needs a Neuron, not a {type(neuron).__name__}.")
    return [*(f"w{i + 1}" for i in range(neuron.inputs)), "bias"]


class LossSlice:
    """Call it with values for the `varied` parameters. The neuron is left as it is."""

    def __init__(self, neuron: Any, X: Any, y: Any, varied: list[int]) -> None:
        neuron.mse(X, y)  # checks X and y
        self._probe, self._data, self._varied = copy.deepcopy(neuron), (X, y), varied

    def __call__(self, values: Any) -> float:
        parameters = np.array(self._probe.parameters)
        parameters[self._varied] = values
        with suppress(ValueError):  # it overflows, which leaves a gap
            self._probe.parameters = parameters
            return float(self._probe.mse(*self._data))
        return np.nan
