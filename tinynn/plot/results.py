"""Predictions against the truth: a confusion matrix for classes, a scatter for numbers."""

from collections import Counter
from itertools import cycle
from typing import Any

import numpy as np

from ..arrays import Array
from .canvas import COLOURS, LITERAL, Axes, axes, short

_MOST_CLASSES = 30
_MOST_COUNTED_CLASSES = 16  # with more, the numbers no longer fit in their squares
_SLANT: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}


def confusion(actual: Any, predicted: Any, ax: Axes | None = None) -> Axes:
    """Count the rows of each actual class (down) by their predicted class (across).

    A square's shade is its share of the actual class, so rare classes show as clearly as
    common ones. Past 30 classes, the rarest are pooled.
    """
    # As objects, since a list may mix kinds of label.
    truths, guesses = (side.ravel().tolist() for side in _paired(actual, predicted, object))
    pairs, frequency = Counter(zip(truths, guesses, strict=True)), Counter(truths + guesses)
    pooled = len(frequency) > _MOST_CLASSES
    classes = [label for label, _ in frequency.most_common(_MOST_CLASSES - pooled)]
    classes.sort(key=lambda c: (1, c) if isinstance(c, int | float) else (0, str(c)))
    names = [short(label) for label in classes] + ["(others)"] * pooled
    places = {label: place for place, label in enumerate(classes)}
    counts = np.zeros((len(names), len(names)), int)
    right = 0
    for (truth, guess), count in pairs.items():
        counts[places.get(truth, -1), places.get(guess, -1)] += count
        right += count * (truth == guess)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)

    ax = axes(ax)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    size = float(np.clip(110 / len(names), 5, 10))
    slant = _SLANT if len(names) * max(map(len, names)) > 30 else {}
    ax.set_xticks(range(len(names)), names, fontsize=size, **slant, **LITERAL)
    ax.set_yticks(range(len(names)), names, fontsize=size, **LITERAL)
    if len(names) <= _MOST_COUNTED_CLASSES:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            count = counts[row, column]
            ax.text(column, row, str(count), color=colour, ha="center", va="center", size=size)
    ax.set(xlabel="predicted", ylabel="actual", title=f"{right:,} of {counts.sum():,} right")
    return ax


def predicted(actual: Any, predicted: Any, ax: Axes | None = None) -> Axes:
    """Predicted against actual values, one colour for each target. The diagonal is perfect."""
    truths, guesses = _paired(actual, predicted, float)
    ax = axes(ax)
    size = float(np.clip(25 / truths.size**0.25, 1.5, 7))
    for truth, guess, colour in zip(truths.T, guesses.T, cycle(COLOURS)):
        ax.plot(truth, guess, "o", color=colour, markersize=size, mew=0, alpha=0.6, rasterized=True)
    lows, highs = zip(ax.get_xlim(), ax.get_ylim(), strict=True)
    span = (min(lows), max(highs))
    ax.plot(span, span, color="black", linewidth=1)
    ax.set(xlabel="actual", ylabel="predicted", xlim=span, ylim=span, aspect="equal")
    ax.locator_params(nbins=5)
    ax.grid(alpha=0.25)
    return ax


def _paired(actual: Any, predicted: Any, dtype: Any) -> tuple[Array, Array]:
    """Both sides with shape (rows, targets)."""
    truths: Array = np.asarray(actual, dtype)
    guesses: Array = np.asarray(predicted, dtype)
    shapes = f"actual has shape {truths.shape} and predicted has shape {guesses.shape}"
    truths, guesses = (side[:, None] if side.ndim == 1 else side for side in (truths, guesses))
    if truths.shape != guesses.shape or truths.ndim != 2 or not truths.size:
        raise ValueError(f"{shapes}, but they must match and hold at least one row.")
    return truths, guesses
