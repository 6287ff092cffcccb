"""What a model of one or two inputs says everywhere, with its examples."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from ..arrays import Array
from ..checks import input_rows
from ..reporting import input_count
from .canvas import COLOURS, LITERAL, Axes, axes, legend, short

_GRID = 240  # points along each side
_LEAST_CONTRAST = 0.01  # of the colour scale
_MARKERS = "os^DvP*"  # 7 markers and 8 colours give 56 different classes
_MOST_LEGEND_ENTRIES = 12


def curve(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """The output of a Neuron, Network or estimator of one input, as a line through the points.

    Each output or class gets a colour. A class's points lie at 1, and the other rows' at 0.
    """
    points, columns = _points(model, X, 1)
    x, targets = _span(points[:, 0]), np.asarray(y)
    outputs = _outputs(model, x[:, None], type(X), columns).reshape(_GRID, -1)
    labels = getattr(model, "classes_", getattr(model, "target_names_", None))
    labels = list(range(outputs.shape[1]) if labels is None else labels)
    if targets.size == len(points):
        targets = targets.reshape(-1, 1)
        targets = targets == np.array(labels) if outputs.shape[1] > 1 else targets
    if targets.shape != (len(points), outputs.shape[1]):
        raise ValueError(f"X has shape {points.shape}, but y has shape {np.shape(y)}.")
    ax, lines = axes(ax), []
    for output, target, colour in zip(outputs.T, targets.T, cycle(COLOURS)):
        ax.scatter(points[:, 0], target, _dot_size(points) / 2, colour, alpha=0.6, linewidths=0)
        lines += ax.plot(x, output, color=colour if outputs.shape[1] > 1 else COLOURS[5], lw=2)
    if 1 < len(lines) <= _MOST_LEGEND_ENTRIES:
        legend(ax, lines, [short(label) for label in labels], loc="best")
    ax.set_xlabel(short(columns[0] if columns else "x"), **LITERAL)
    ax.set_ylabel("output")
    ax.grid(alpha=0.25)
    return ax


def boundary(
    model: Any,
    X: Any,
    y: Any,
    ax: Axes | None = None,
    *,
    names: Sequence[str] | None = None,
    colorbar: bool = True,
) -> Axes:
    """Shade the plane by the model's answer, draw where that changes, and add the points.

    `model` is a Neuron, Network or estimator with two numeric inputs. A single output is cut
    halfway between the lowest and highest target; of several, the largest wins. `names`
    labels the two axes, and defaults to X's column names. `colorbar` is for numeric targets.
    """
    if len(getattr(model, "target_names_", ())) > 1:
        raise ValueError("A boundary shows one target, but the model has several.")
    points, columns = _points(model, X, 2)
    targets = np.asarray(y)
    if targets.ndim == 2:
        targets = targets[:, 0] if targets.shape[1] == 1 else targets.argmax(axis=1)
    if targets.shape != (len(points),):
        raise ValueError(f"X has shape {points.shape}, but y has shape {np.shape(y)}.")
    x1, x2 = np.meshgrid(*map(_span, points.T))
    grid = np.column_stack([x1.ravel(), x2.ravel()])
    outputs = _outputs(model, grid, type(X), columns).reshape(_GRID, _GRID, -1)

    ax = axes(ax)
    if hasattr(model, "classes_") or outputs.shape[2] > 1:
        classes = list(getattr(model, "classes_", range(outputs.shape[2])))
        if len(classes) == 2:
            _shade(ax, x1, x2, outputs[:, :, 1] - outputs[:, :, 0], -1, 1)
        else:
            _shade_classes(ax, x1, x2, outputs)
        _scatter_classes(ax, points, targets, classes)
    else:
        classes = list(np.unique(targets.astype(float)))
        if set(classes) <= {0, 1}:
            classes = [0, 1]
        low, high = classes[0], classes[-1]
        edge = None
        if getattr(model, "activation", None) == "step" and hasattr(model, "weighted_sum"):
            edge = np.reshape(model.weighted_sum(grid), x1.shape)  # a line with no staircase
        shading = _shade(ax, x1, x2, outputs[:, :, 0], low, high, edge)
        if len(classes) <= 2:
            _scatter_classes(ax, points, targets, classes)
        else:
            style = {"cmap": shading.cmap, "norm": shading.norm, "edgecolors": "black"}
            dots = ax.scatter(points[:, 0], points[:, 1], _dot_size(points), targets, **style)
            if colorbar:
                ax.figure.colorbar(dots, ax=ax, label="target")
    first, second = names or columns or ("x1", "x2")
    ax.set_xlabel(short(first), **LITERAL)
    ax.set_ylabel(short(second), **LITERAL)
    ax.locator_params(axis="x", nbins=6)  # more would overlap beside the legend
    return ax


def sample_points(model: Any, X: Any, inputs: int) -> Array:
    """A coarse grid over all that `curve` (one input) or `boundary` (two) shows."""
    points, _ = _points(model, X, inputs)
    sides = [_span(column)[:: _GRID // 24] for column in points.T]
    return np.column_stack([side.ravel() for side in np.meshgrid(*sides)])


def _points(model: Any, X: Any, count: int) -> tuple[Array, list[Any] | None]:
    """X as a (rows, count) array, and its column names if it has any, if the model can be drawn."""
    if not hasattr(model, "forward") and not hasattr(model, "predict"):
        raise TypeError(
            f"model must be a Neuron, Network or estimator, not {type(model).__name__}."
        )
    if getattr(model, "window", None):
        raise ValueError("This plot shows an answer for each row, but the model has a window.")
    for column in getattr(model, "columns_", ()):
        if column.kind in ("category", "date"):
            raise ValueError(
                f"This plot needs columns of numbers, but the model takes {column.name!r} "
                f"as a {column.kind}."
            )
    named = hasattr(X, "columns") or (hasattr(X, "keys") and not hasattr(X, "dtype"))  # no Series
    columns = list(getattr(X, "columns", X)) if named else None
    try:
        points = np.asarray(np.transpose([X[name] for name in columns]) if columns else X, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"This plot needs columns of numbers in X: {error}") from None
    points = points[:, None] if points.ndim == 1 == count else points
    if points.ndim != 2 or points.shape[1] != count or not len(points):
        raise ValueError(f"This plot needs X of shape (rows, {count}), not {points.shape}.")
    if hasattr(model, "weights"):
        input_rows(points, input_count(model))  # so that an error gives X's shape, not the grid's
    return points, columns


def _span(values: Array) -> Array:
    known = values[np.isfinite(values)]
    if not len(known):
        raise ValueError("This plot needs numbers in each column of X, but one is all blank.")
    low, high = known.min(), known.max()
    margin = (0.3 if len(values) < 10 else 0.1) * ((high - low) or abs(high) or 1)
    return np.linspace(low - margin, high + margin, _GRID)


def _outputs(model: Any, grid: Array, table_type: Any, columns: list[Any] | None) -> Array:
    if hasattr(model, "forward"):
        return np.asarray(model.forward(grid))
    rows = table_type(dict(zip(columns, grid.T, strict=True))) if columns else grid
    return np.asarray(getattr(model, "predict_proba", model.predict)(rows))


def _shade(
    ax: Axes, x1: Array, x2: Array, values: Array, low: float, high: float, edge: Any = None
) -> Any:
    """Blue at `low`, orange at `high`, and a line where `edge` (by default halfway) is 0."""
    from matplotlib.colors import LinearSegmentedColormap

    colours = LinearSegmentedColormap.from_list("tinynn", [COLOURS[0], "white", COLOURS[1]])
    image = _image(ax, x1, x2, values, cmap=colours, vmin=low, vmax=high)
    # Outputs that are all but equal cross the halfway mark by accident, which is no boundary.
    if np.ptp(values) > _LEAST_CONTRAST * (high - low):
        _outline(ax, x1, x2, values - (low + high) / 2 if edge is None else edge)
    return image


def _shade_classes(ax: Axes, x1: Array, x2: Array, outputs: Array) -> None:
    from matplotlib.colors import to_rgba_array

    winners = outputs.argmax(axis=2)
    _image(ax, x1, x2, to_rgba_array(COLOURS)[winners % len(COLOURS), :3])
    runner_up, best = np.moveaxis(np.sort(outputs, axis=2)[:, :, -2:], 2, 0)
    for winner in np.unique(winners):
        _outline(ax, x1, x2, outputs[:, :, winner] - np.where(winners == winner, runner_up, best))


def _image(ax: Axes, x1: Array, x2: Array, values: Array, **colouring: Any) -> Any:
    extent = (x1.min(), x1.max(), x2.min(), x2.max())
    return ax.imshow(values, origin="lower", extent=extent, aspect="auto", alpha=0.4, **colouring)


def _outline(ax: Axes, x1: Array, x2: Array, edge: Array) -> None:
    if edge.min() < 0 < edge.max():
        ax.contour(x1, x2, edge, levels=[0], colors="black", linewidths=1.2)


def _scatter_classes(ax: Axes, points: Array, targets: Array, classes: list[Any]) -> None:
    # Labels that the model never met still get their points, in further colours.
    labels = list(dict.fromkeys([*classes, *targets.tolist()]))
    size, (x1, x2) = _dot_size(points), points.T
    style: dict[str, Any] = {"edgecolors": "black", "linewidths": 0.5 * (size > 10), "zorder": 3}
    handles = [
        ax.scatter(x1[targets == label], x2[targets == label], size, colour, marker=mark, **style)
        for label, colour, mark in zip(labels, cycle(COLOURS), cycle(_MARKERS))
    ]
    if len(labels) <= _MOST_LEGEND_ENTRIES:
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        names = [short(label) for label in labels]
        legend(ax, handles, names, markerscale=(40 / size) ** 0.5, handletextpad=0.1, **beside)


def _dot_size(points: Array) -> float:
    return float(np.clip(300 / len(points) ** 0.5, 2, 110))
