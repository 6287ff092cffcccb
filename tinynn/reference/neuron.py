"""One neuron: output = activation(weights . inputs + bias). Compare csrc/neuron.h."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from ..history import History
from .activations import ACTIVATIONS, step
from .descent import finite_differences, gradient_descent, new_history, record
from .generators import park_miller
from .inputs import Matrix, Vector, as_examples, as_row, is_table, one_of


def weighted_sum(weights: Iterable[float], bias: float, row: Vector) -> float:
    total = 0.0
    for weight, value in zip(weights, row):
        total += weight * value
    return total + bias


def mse(parameters: Vector, activation: str, rows: Matrix, targets: Vector) -> float:
    """The mean squared error of the neuron with these parameters: its weights, then its bias."""
    weights, bias, activate = parameters[:-1], parameters[-1], ACTIVATIONS[activation]
    total = 0.0
    for row, target in zip(rows, targets):
        error = activate(weighted_sum(weights, bias, row)) - target
        total += error * error
    return total / len(rows)


class Neuron:
    """`tinynn.Neuron` in plain Python. One row gives a float, and many rows a list."""

    def __init__(
        self, weights: Iterable[float], bias: float = 0.0, activation: str = "sigmoid"
    ) -> None:
        self.weights = [float(weight) for weight in weights]
        self.bias = float(bias)
        self.activation = one_of("activation", activation, ACTIVATIONS)

    @classmethod
    def random(cls, inputs: int, seed: int = 42, activation: str = "sigmoid") -> "Neuron":
        return cls(islice(park_miller(seed), inputs), 0.0, activation)

    def __repr__(self) -> str:
        return f"reference.Neuron({self.weights}, {self.bias}, {self.activation!r})"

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
        return self._apply(lambda z: z, x)

    def forward(self, x: Any) -> Any:
        return self._apply(ACTIVATIONS[self.activation], x)

    def decide(self, x: Any, threshold: float = 0.5) -> Any:
        return self._apply(lambda z: ACTIVATIONS[self.activation](z) >= threshold, x)

    def mse(self, X: Any, y: Any) -> float:
        return mse(self.parameters, self.activation, *self._examples(X, y))

    def gradient(self, X: Any, y: Any, eps: float = 1e-3, method: str = "forward") -> Vector:
        _, slopes = self._measure(X, y, eps, method, "all")(self.parameters)
        return slopes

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
        measure = self._measure(X, y, eps, method, train)
        history = gradient_descent(measure, self.parameters, iterations, rate)
        self.parameters = history.parameters[-1]
        return history

    def perceptron_rule(self, X: Any, y: Any, epochs: int = 100, rate: float = 1.0) -> History:
        """Move the weights towards each row that is wrongly 0, and away from each wrongly 1."""
        rows, targets = self._examples(X, y)
        history = new_history("epoch")

        for epoch in range(epochs + 1):
            # For answers of 0 and 1, the mean squared error is the share of rows wrong.
            record(history, epoch, mse(self.parameters, "step", rows, targets), rate)
            history.parameters.append(self.parameters)
            if history.loss[-1] == 0 or epoch == epochs:
                break
            for row, target in zip(rows, targets):
                error = target - step(weighted_sum(self.weights, self.bias, row))
                self.weights = [w + rate * error * x for w, x in zip(self.weights, row)]
                self.bias += rate * error
        return history

    def _apply(self, function: Callable[[float], float], x: Any) -> Any:
        if is_table(x, self.inputs):
            return [self._apply(function, row) for row in x]
        return function(weighted_sum(self.weights, self.bias, as_row(x, self.inputs)))

    def _examples(self, X: Any, y: Any) -> tuple[Matrix, Vector]:
        rows, targets = as_examples(X, y, self.inputs, 1)
        return rows, [target for (target,) in targets]

    def _measure(
        self, X: Any, y: Any, eps: float, method: str, train: str
    ) -> Callable[[Vector], tuple[float, Vector]]:
        """A function from parameters to their loss and slopes on these examples."""
        rows, targets = self._examples(X, y)
        one_of("method", method, ("forward", "central"))
        everything = range(self.inputs + 1)
        choices = {"all": everything, "weights": everything[:-1], "bias": everything[-1:]}
        trained = choices[one_of("train", train, choices)]

        def loss_at(parameters: Vector) -> float:
            return mse(parameters, self.activation, rows, targets)

        return lambda parameters: finite_differences(loss_at, parameters, eps, method, trained)
