"""One neuron, and how it learns. There are four ideas, as in csrc/neuron.h and neuron.c:

1. Neuron            a weight for each input, a bias and an activation
2. forward           its output for one row of inputs
3. mse               how wrong it is over all the rows
4. gradient_descent  nudge each parameter, see how the mse moves, and step the other way

The class at the end gives them the calls of `tinynn.Neuron`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..history import History
from .activations import Activation, function_of, name_of, slope_of, step
from .descent import new_history, record
from .generators import park_miller
from .inputs import Vector, as_examples, as_row, is_table, one_of

Data = list[tuple[Vector, float]]  # each row's inputs, and its target: the output that we want


@dataclass(eq=False)
class PlainNeuron:
    """1. Neuron: a weight for each input, a bias and an activation."""

    weights: Vector
    bias: float
    activate: Callable[[float], float]


def weighted_sum(weights: Iterable[float], bias: float, x: Vector) -> float:
    total = 0.0
    for weight, value in zip(weights, x):
        total += weight * value
    return total + bias


def forward(neuron: PlainNeuron, x: Vector) -> float:
    """2. forward: the output for one row of inputs, activation(weights . x + bias)."""
    return neuron.activate(weighted_sum(neuron.weights, neuron.bias, x))


def mse(neuron: PlainNeuron, data: Data) -> float:
    """3. mse: how wrong the neuron is over all the rows, as the mean squared error."""
    squares = 0.0
    for x, y in data:
        error = forward(neuron, x) - y
        squares += error * error
    return squares / len(data)


def nudged_mse(neuron: PlainNeuron, data: Data, p: int, eps: float) -> float:
    """The mse with parameter p raised by eps. The parameters are the weights, then the bias."""
    parameters = [*neuron.weights, neuron.bias]
    parameters[p] += eps
    return mse(PlainNeuron(parameters[:-1], parameters[-1], neuron.activate), data)


def backprop(neuron: PlainNeuron, data: Data) -> Vector:
    """The same slopes by the chain rule, as backprop_neuron in csrc/layer.c."""
    steepness = slope_of(name_of(neuron.activate))
    slopes = [0.0] * (len(neuron.weights) + 1)
    for x, y in data:
        total = weighted_sum(neuron.weights, neuron.bias, x)
        output = neuron.activate(total)
        delta = 2 * (output - y) * steepness(total, output)
        for p, value in enumerate([*x, 1.0]):  # the bias is a weight whose input is always 1
            slopes[p] += delta * value / len(data)
    return slopes


def gradient(
    neuron: PlainNeuron, data: Data, eps: float, method: str, trained: range
) -> tuple[float, Vector]:
    """The mse, and a slope for each parameter: (mse of the nudged neuron - mse) / eps."""
    before = mse(neuron, data)
    if method == "backprop":
        return before, [s if p in trained else 0.0 for p, s in enumerate(backprop(neuron, data))]
    slopes = [0.0] * (len(neuron.weights) + 1)
    for p in trained:
        nudged = nudged_mse(neuron, data, p, eps)
        if method == "central":  # nudge both ways
            slopes[p] = (nudged - nudged_mse(neuron, data, p, -eps)) / (2 * eps)
        else:
            slopes[p] = (nudged - before) / eps
    return before, slopes


def gradient_descent(
    neuron: PlainNeuron,
    data: Data,
    iterations: int,
    rate: float,
    eps: float,
    method: str,
    trained: range,
) -> History:
    """4. gradient_descent: nudge each parameter, see how the mse moves, and step the other way."""
    history = new_history("iteration")
    for iteration in range(iterations + 1):  # the last only records the result
        loss, slopes = gradient(neuron, data, eps, method, trained)
        record(history, iteration, loss, rate)
        history.parameters.append([*neuron.weights, neuron.bias])
        history.gradients.append(slopes)
        if iteration < iterations:
            neuron.weights = [w - rate * slope for w, slope in zip(neuron.weights, slopes)]
            neuron.bias -= rate * slopes[-1]
    history.steps = iterations
    return history


class Neuron(PlainNeuron):
    """`tinynn.Neuron` in plain Python. One row gives a float, and many rows a list.

    `activation` is a name, or your own function from a float to a float.
    """

    def __init__(
        self, weights: Iterable[float], bias: float = 0.0, activation: Activation = "sigmoid"
    ) -> None:
        super().__init__([float(w) for w in weights], float(bias), function_of(activation))

    @classmethod
    def random(cls, inputs: int, seed: int = 42, activation: Activation = "sigmoid") -> "Neuron":
        return cls(islice(park_miller(seed), inputs), 0.0, activation)

    def __repr__(self) -> str:
        return f"reference.Neuron({self.weights}, {self.bias}, {self.activation!r})"

    @property
    def activation(self) -> Activation:
        """Its name or, if it has none, the function."""
        return name_of(self.activate)

    @activation.setter
    def activation(self, activation: Activation) -> None:
        self.activate = function_of(activation)

    @property
    def inputs(self) -> int:
        return len(self.weights)

    @property
    def parameters(self) -> Vector:
        """A copy of the weights, then the bias."""
        return [*self.weights, self.bias]

    @parameters.setter
    def parameters(self, values: Iterable[float]) -> None:
        *self.weights, self.bias = as_row(values, self.inputs + 1, "parameters")

    def weighted_sum(self, x: Any) -> Any:
        return self._each_row(lambda row: weighted_sum(self.weights, self.bias, row), x)

    def forward(self, x: Any) -> Any:
        return self._each_row(lambda row: forward(self, row), x)

    def decide(self, x: Any, threshold: float = 0.5) -> Any:
        return self._each_row(lambda row: forward(self, row) >= threshold, x)

    def mse(self, X: Any, y: Any) -> float:
        return mse(self, self._data(X, y))

    def gradient(self, X: Any, y: Any, eps: float = 1e-3, method: str = "forward") -> Vector:
        return gradient(self, self._data(X, y), eps, *self._options(method, "all"))[1]

    def gradient_descent(
        self,
        X: Any,
        y: Any,
        iterations: int = 1000,
        rate: float = 1e-3,
        eps: float = 1e-3,
        method: str = "forward",
        train: str = "all",
    ) -> History:
        data, options = self._data(X, y), self._options(method, train)
        learner = PlainNeuron(self.weights, self.bias, self.activate)  # in case the run overflows
        history = gradient_descent(learner, data, iterations, rate, eps, *options)
        self.weights, self.bias = learner.weights, learner.bias
        return history

    def perceptron_rule(self, X: Any, y: Any, epochs: int = 100, rate: float = 1.0) -> History:
        """Move the weights towards each row that is wrongly 0, and away from each wrongly 1."""
        data, history = self._data(X, y), new_history("epoch")
        for epoch in range(epochs + 1):
            # For answers of 0 and 1, the mean squared error is the share of rows wrong.
            record(history, epoch, mse(PlainNeuron(self.weights, self.bias, step), data), rate)
            history.parameters.append(self.parameters)
            if history.loss[-1] == 0 or epoch == epochs:
                break
            for row, target in data:
                error = target - step(weighted_sum(self.weights, self.bias, row))
                self.weights = [w + rate * error * x for w, x in zip(self.weights, row)]
                self.bias += rate * error
        return history

    def _each_row(self, function: Callable[[Vector], float], x: Any) -> Any:
        if is_table(x, self.inputs):
            return [self._each_row(function, row) for row in x]
        return function(as_row(x, self.inputs))

    def _data(self, X: Any, y: Any) -> Data:
        return [(row, target) for row, (target,) in zip(*as_examples(X, y, self.inputs, 1))]

    def _options(self, method: str, train: str) -> tuple[str, range]:
        """The method, and which parameters learn."""
        everything = range(self.inputs + 1)
        choices = {"all": everything, "weights": everything[:-1], "bias": everything[-1:]}
        one_of("method", method, ("forward", "central", "backprop"))
        return method, choices[one_of("train", train, choices)]
