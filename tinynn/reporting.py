"""A model and its answers, as text to read."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .arrays import Array
from .checks import whole_number

_MOST_COLUMNS = 6  # of inputs, weights or outputs; of more, the first and last two show
_MOST_LISTED_NEURONS = 24


class Printout(str):
    """A string that a prompt or notebook shows as it would be printed."""

    def __repr__(self) -> str:
        return str(self)


def report(model: Any, X: Any, y: Any, *, max_rows: int | None = 20) -> Printout:
    """The parameters of a Neuron or Network, its mean squared error, and a line for each row.

    Past `max_rows`, only the first and last rows are listed; None lists them all.
    """
    if not hasattr(model, "mse"):
        raise TypeError(
            f"report needs a Neuron or a Network, not {type(model).__name__}. "
            "To judge a Classifier or Regressor, use its score method."
        )
    if max_rows is not None:
        max_rows = whole_number("max_rows", max_rows, 0)
    error = f"MSE {number(model.mse(X, y))}"  # first, as it checks X and y
    return Printout("\n\n".join([describe(model), error, answers(model, X, y, max_rows)]))


def activation_name(activation: Any) -> str:
    """The reference also takes functions."""
    return str(getattr(activation, "__name__", activation))


def input_count(model: Any) -> int:
    return int(model.sizes[0] if hasattr(model, "sizes") else model.inputs)


def layers_of(model: Any) -> list[tuple[Array, Any, str]]:
    """Each layer's (outputs, inputs) weights, biases and activation. A neuron is one layer."""
    if not hasattr(model, "sizes"):
        return [(np.array([model.weights]), [model.bias], activation_name(model.activation))]
    names = map(activation_name, model.activations)
    return list(zip(map(np.asarray, model.weights), model.biases, names, strict=True))


def describe(model: Any) -> str:
    """What kind of model this is, and a line for each of its neurons."""
    if not hasattr(model, "sizes"):
        columns = [*_named("w", [model.weights]), ["bias", number(model.bias)]]
        return f"Neuron, {activation_name(model.activation)}\n{table(columns)}"
    parts = [f"Network {'-'.join(map(str, model.sizes))}, {len(model.parameters):,} parameters"]
    for k, (weights, biases, activation) in enumerate(layers_of(model), 1):
        title = f"layer {k}, {activation}"
        if sum(model.sizes[1:]) > _MOST_LISTED_NEURONS:
            low, high = number(weights.min()), number(weights.max())
            parts.append(f"  {title}: weights from {low} to {high}")
            continue
        labels = [title, *(f"neuron {i + 1}" for i in range(len(biases)))]
        columns = [labels, *_named("w", weights), ["bias", *map(number, biases)]]
        parts.append("\n" + table(columns, left=1))
    return "\n".join(parts)


def answers(model: Any, X: Any, y: Any, max_rows: int | None = None) -> str:
    """Each row's inputs, outputs and targets."""
    rows = np.asarray(X).reshape(-1, input_count(model))
    shown = _ends(len(rows), len(rows) if max_rows is None else max_rows)
    targets = np.asarray(y).reshape(len(rows), -1)[shown]
    outputs = model.forward(rows[shown]) if shown else []
    columns = [
        *_named("x", rows[shown], exact=True),
        *_named("output", np.reshape(outputs, (len(shown), -1 if shown else 1))),
        *_named("target", targets, exact=True),
    ]
    lines = table(columns).splitlines()
    if len(shown) < len(rows):
        lines.insert(1 + (len(shown) + 1) // 2, f"  ... {len(rows) - len(shown):,} more rows")
    return "\n".join(lines)


def number(value: float) -> str:
    """Six decimals, as the lessons print them, unless the number is too long for that."""
    return f"{value:.6f}" if abs(value) < 1e7 else f"{value:.6e}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """With nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else "?" for c in text)


def table(columns: Sequence[Sequence[str]], left: int = 0) -> str:
    """Columns, each headed by its first cell. The first `left` of them are aligned left."""
    padded = []
    for index, column in enumerate(columns):
        width = max(map(len, column))
        padded.append([cell.ljust(width) if index < left else cell.rjust(width) for cell in column])
    return "\n".join("  " + "   ".join(cells).rstrip() for cells in zip(*padded, strict=True))


def _named(name: str, rows: Iterable[Any], exact: bool = False) -> list[list[str]]:
    """Table columns headed name1, name2, ... `exact` suits given values: 1 stays "1"."""
    values = np.asarray(rows, float).T
    shown = _ends(len(values), _MOST_COLUMNS if len(values) <= _MOST_COLUMNS else 4)
    columns = [
        [
            name if len(values) == 1 else f"{name}{i + 1}",
            *(f"{value:.6g}" if exact else number(value) for value in values[i]),
        ]
        for i in shown
    ]
    if len(shown) < len(values):
        columns.insert(len(shown) // 2, ["..."] * len(columns[0]))
    return columns


def _ends(count: int, most: int) -> list[int]:
    """The first and last few of `count` places, `most` in all."""
    if count <= most:
        return list(range(count))
    return [*range((most + 1) // 2), *range(count - most // 2, count)]
