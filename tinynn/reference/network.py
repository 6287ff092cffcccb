"""A network: layers of neurons, each fed by all the outputs of the one before."""

import math
from collections.abc import Iterable, Sequence
from operator import add
from typing import Any

from ..history import History
from .activations import ACTIVATIONS, Activation, pull_back
from .descent import finite_differences, new_history, record
from .generators import shuffled, split_mix
from .inputs import Matrix, Vector, as_examples, as_row, is_table, one_of
from .layers import Layer, backward, forward
from .losses import LOSSES, OUTPUTS
from .neuron import Neuron
from .optimizers import Optimizer, cosine, shrink
from .parameters import flatten, unflatten

Example = tuple[Vector, Vector, float]  # a row, its targets, and its weight (1 on average)


def mean_loss(layers: list[Layer], examples: list[Example], loss: str) -> float:
    total = 0.0
    for row, targets, weight in examples:
        sums, values = forward(layers, row)
        row_loss, _ = LOSSES[loss](layers[-1].activation, sums[-1], values[-1], targets)
        total += weight * row_loss
    return total / len(examples)


def backpropagate(layers: list[Layer], examples: list[Example], loss: str) -> tuple[float, Vector]:
    """The mean loss and its exact slopes, from one pass forward and one back for each row."""
    total, gradient = 0.0, [0.0] * len(flatten(layers))
    for row, targets, weight in examples:
        sums, values = forward(layers, row)
        row_loss, slopes = LOSSES[loss](layers[-1].activation, sums[-1], values[-1], targets)
        total += weight * row_loss
        slopes = [slope * weight / len(examples) for slope in slopes]
        by_parameters, _ = backward(layers, sums, values, slopes)
        gradient = list(map(add, gradient, by_parameters))
    return total / len(examples), gradient


class Network:
    """`tinynn.Network` in plain Python, with the same starting weights and shuffles."""

    def __init__(
        self,
        sizes: Sequence[int],
        activation: Activation | Sequence[Activation] = "tanh",
        output: Activation = "sigmoid",
        seed: int = 0,
    ) -> None:
        one_for_all = isinstance(activation, str) or callable(activation)
        hidden: Any = [activation] * (len(sizes) - 2) if one_for_all else activation
        if len(hidden) != len(sizes) - 2:
            raise ValueError("sizes needs inputs and outputs, and each hidden layer an activation.")
        self.sizes, self.seed = tuple(sizes), seed
        self.activations: tuple[Any, ...] = (  # names, or your own functions
            *(a if callable(a) else one_of("activation", a, ACTIVATIONS) for a in hidden),
            output if callable(output) else one_of("output", output, [*ACTIVATIONS, "softmax"]),
        )
        self._epochs = 0
        self._optimizer = Optimizer("none", [])

        numbers = (2 * (bits >> 40) / 2**24 - 1 for bits in split_mix(seed))  # from -1 to 1
        start: Vector = []
        for k, (inputs, outputs, name) in enumerate(zip(sizes, sizes[1:], self.activations)):
            if k >= 2 and name in ("relu", "silu"):  # He's limit: values do not fade with depth
                limit = math.sqrt(6 / inputs)
            elif name == "relu" or (name == "identity" and k == len(sizes) - 2):
                limit = math.sqrt(1 / inputs)  # small weights reach a low loss soonest
            else:
                limit = math.sqrt(6 / (inputs + outputs))  # Glorot's
            start += [limit * next(numbers) for _ in range(inputs * outputs)]
            start += [0.01 if name == "relu" else 0.0] * outputs  # at 0 a ReLU has no slope
        self.layers = self._layers_with(start)

    @classmethod
    def from_neurons(cls, layers: Sequence[Sequence[Neuron]]) -> "Network":
        *hidden, output = (neurons[0].activation for neurons in layers)
        network = cls([layers[0][0].inputs, *map(len, layers)], hidden, output)
        for layer, neurons, inputs in zip(network.layers, layers, network.sizes):
            if any(neuron.activation != layer.activation for neuron in neurons):
                raise ValueError("the neurons of one layer must share an activation.")
            layer.weights = [as_row(neuron.weights, inputs, "a neuron") for neuron in neurons]
            layer.biases = [neuron.bias for neuron in neurons]
        return network

    def __repr__(self) -> str:
        *hidden, output = self.activations
        return f"reference.Network({list(self.sizes)}, {hidden}, {output!r})"

    @property
    def weights(self) -> list[Matrix]:
        return [layer.weights for layer in self.layers]

    @property
    def biases(self) -> Matrix:
        return [layer.biases for layer in self.layers]

    @property
    def parameters(self) -> Vector:
        """A flat copy of every weight and bias."""
        return flatten(self.layers)

    @parameters.setter
    def parameters(self, values: Iterable[float]) -> None:
        self.layers = self._layers_with(as_row(values, len(self.parameters), "parameters"))

    def forward(self, x: Any) -> Any:
        return self.layer_outputs(x)[-1]

    def layer_outputs(self, x: Any) -> list[Any]:
        if is_table(x, self.sizes[0]):
            return [list(layer) for layer in zip(*map(self.layer_outputs, x))]
        _, values = forward(self.layers, as_row(x, self.sizes[0]))
        return values[1:]

    def jacobian(self, x: Any) -> list[Any]:
        """The slope of each output by each input: backpropagation, one output at a time."""
        if is_table(x, self.sizes[0]):
            return [self.jacobian(row) for row in x]
        sums, values = forward(self.layers, as_row(x, self.sizes[0]))
        jacobian = []
        for output in range(self.sizes[-1]):
            slopes = pull_back(self.activations[-1], sums[-1], values[-1], self._one_hot(output))
            _, by_inputs = backward(self.layers, sums, values, slopes)
            jacobian.append(by_inputs)
        return jacobian

    def mse(self, X: Any, y: Any) -> float:
        return self.loss(X, y)

    def loss(self, X: Any, y: Any, loss: str = "mse", sample_weight: Any = None) -> float:
        return mean_loss(self.layers, self._examples(X, y, loss, sample_weight), loss)

    def gradient(
        self,
        X: Any,
        y: Any,
        method: str = "backprop",
        eps: float = 1e-3,
        loss: str = "mse",
        sample_weight: Any = None,
    ) -> Vector:
        examples = self._examples(X, y, loss, sample_weight)
        _, slopes = self._measure(self.parameters, examples, loss, method, eps)
        return slopes

    def backward(self, X: Any, output_gradient: Any) -> Vector:
        """From a loss's slopes by the outputs to its slopes by the parameters, summed over rows."""
        gradient = [0.0] * len(self.parameters)
        for row, slopes in zip(*as_examples(X, output_gradient, self.sizes[0], self.sizes[-1])):
            sums, values = forward(self.layers, row)
            deltas = pull_back(self.activations[-1], sums[-1], values[-1], slopes)
            by_parameters, _ = backward(self.layers, sums, values, deltas)
            gradient = list(map(add, gradient, by_parameters))
        return gradient

    def gradient_descent(
        self,
        X: Any,
        y: Any,
        iterations: int = 1000,
        rate: float = 1e-3,
        method: str = "backprop",
        eps: float = 1e-3,
        loss: str = "mse",
    ) -> History:
        """Take all the slopes, move each parameter against its own, and repeat."""
        examples, parameters = self._examples(X, y, loss, None), self.parameters
        history = new_history("iteration")
        for iteration in range(iterations + 1):  # the last only records the result
            value, slopes = self._measure(parameters, examples, loss, method, eps)
            record(history, iteration, value, rate)
            history.parameters.append(parameters)
            history.gradients.append(slopes)
            parameters = [p - rate * slope for p, slope in zip(parameters, slopes)]
        history.steps = iterations
        self.parameters = history.parameters[-1]
        return history

    def fit(
        self,
        X: Any,
        y: Any,
        epochs: int = 100,
        batch_size: int | None = 32,
        rate: float = 1e-3,
        optimizer: str = "adam",
        loss: str = "mse",
        *,
        schedule: str = "constant",
        warmup: float = 0.05,
        momentum: float = 0.0,
        betas: tuple[float, float] | None = None,
        weight_decay: float = 0.0,
        l1: float = 0.0,
        sample_weight: Any = None,
        shuffle: bool = True,
        method: str = "backprop",
        eps: float = 1e-3,
    ) -> History:
        """Gradient descent on a few rows at a time. An epoch visits every row once."""
        examples = self._examples(X, y, loss, sample_weight)
        one_of("schedule", schedule, ("constant", "cosine"))
        parameters, rows = self.parameters, len(examples)
        if one_of("optimizer", optimizer, ("sgd", "adam", "soap")) != self._optimizer.name:
            self._optimizer = Optimizer(optimizer, self.sizes)
        batch_size = batch_size or rows
        steps = epochs * math.ceil(rows / batch_size)
        first_layer = self.sizes[0] * self.sizes[1]  # its weights come first among the parameters

        history = new_history("epoch")
        for epoch in range(1, epochs + 1):
            mixed = shuffle and batch_size < rows
            order = shuffled(rows, self.seed, self._epochs) if mixed else range(rows)
            total = 0.0
            for start in range(0, rows, batch_size):
                batch = [examples[i] for i in order[start : start + batch_size]]
                batch_loss, gradient = self._measure(parameters, batch, loss, method, eps)
                total += batch_loss * len(batch)
                if optimizer == "adam":
                    direction = self._optimizer.adam(gradient, *(betas or (0.9, 0.999)))
                elif optimizer == "soap":
                    direction = self._optimizer.soap(gradient, *(betas or (0.8, 0.95)))
                else:
                    direction = self._optimizer.sgd(gradient, momentum)
                size = rate * (cosine(history.steps, steps, warmup) if schedule == "cosine" else 1)
                kept = 1.0 - size * weight_decay
                parameters = [kept * p - size * d for p, d in zip(parameters, direction)]
                parameters[:first_layer] = [shrink(p, size * l1) for p in parameters[:first_layer]]
                history.steps += 1
            record(history, epoch, total / rows, rate)
            history.parameters.append(parameters)
            self.layers = self._layers_with(parameters)
            self._epochs += 1
        return history

    def _layers_with(self, parameters: Vector) -> list[Layer]:
        return unflatten(parameters, self.sizes, self.activations)

    def _measure(
        self, parameters: Vector, examples: list[Example], loss: str, method: str, eps: float
    ) -> tuple[float, Vector]:
        """The loss at these parameters, and its slopes by either route."""
        if one_of("method", method, ("backprop", "forward", "central")) == "backprop":
            return backpropagate(self._layers_with(parameters), examples, loss)

        def loss_at(nudged: Vector) -> float:
            return mean_loss(self._layers_with(nudged), examples, loss)

        return finite_differences(loss_at, parameters, eps, method)

    def _one_hot(self, output: float) -> Vector:
        if output not in range(self.sizes[-1]):
            raise ValueError(f"class numbers run from 0 to {self.sizes[-1] - 1}; y has {output}.")
        return [float(i == output) for i in range(self.sizes[-1])]

    def _examples(self, X: Any, y: Any, loss: str, sample_weight: Any) -> list[Example]:
        output = self.activations[-1]
        if one_of("loss", loss, LOSSES) in OUTPUTS:
            one_of(f"with {loss}, the output", output, OUTPUTS[loss])
        if output == "softmax" and not hasattr(y[0], "__len__"):
            y = [self._one_hot(number) for number in y]
        rows, targets = as_examples(X, y, self.sizes[0], self.sizes[-1])
        weights = [1.0] * len(rows) if sample_weight is None else sample_weight
        weights = as_row(weights, len(rows), "sample_weight")
        mean = sum(weights) / len(rows)
        return list(zip(rows, targets, [weight / mean for weight in weights]))
