"""Pictures of learning as it happens: the path over the loss, and an animation."""

import base64
import copy
import tempfile
from collections.abc import Callable, Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..checks import choice, whole_number
from ..reporting import input_count
from .canvas import COLOURS, Axes, axes, offscreen
from .curves import loss
from .regions import boundary, curve, sample_points
from .slices import LossSlice, parameter_names

_GRID = 61  # points along each parameter
_MOST_DOTS, _ARROWS = 30, 2
_FRAME_MILLISECONDS, _LAST_FRAME_REPEATS = 120, 8


def surface(
    neuron: Any,
    X: Any,
    y: Any,
    history: Any = None,
    ax: Axes | None = None,
    *,
    over: str | Sequence[str] | None = None,
) -> Axes:
    """The mse as a curve over one parameter or as contours over two, and the descent's path.

    `over` names them, from "w1", "w2", ... and "bias". By default they are the first two that
    moved in `history`. The other parameters are held at the neuron's own values.
    """
    names, own = parameter_names(neuron, "surface"), np.array(neuron.parameters)
    path = own[None] if history is None else _path(neuron, history)
    if over is None:
        shown = np.flatnonzero(np.ptp(path, axis=0))[:2].tolist() or [0, 1]
    else:
        over = [over] if isinstance(over, str) else list(dict.fromkeys(over))
        shown = [names.index(choice("over", name, names)) for name in over]
    if len(shown) not in (1, 2):
        raise ValueError(f"over must name one or two parameters, not {len(shown)}.")

    mse_at = LossSlice(neuron, X, y, shown)
    path = path[:, shown]
    margin = 0.4 * np.ptp(path, axis=0).max() or max(2, 1.5 * np.abs(path).max())
    sides = np.linspace(path.min(axis=0) - margin, path.max(axis=0) + margin, _GRID).T
    losses = np.reshape([mse_at(point) for point in product(*sides)], [_GRID] * len(shown))
    ax = axes(ax)
    if len(shown) == 1:
        ax.plot(sides[0], losses, color=COLOURS[0], lw=2)
        heights = [mse_at(path[0])] if history is None else history.loss
        _draw_path(ax, np.column_stack([path, heights]))
        ax.margins(y=0.1)
        ax.grid(alpha=0.25)
    else:  # levels at quantiles show the shape of a valley and of a steep wall alike
        levels = np.nanquantile(losses, np.linspace(0, 1, 15) ** 1.5)
        levels = np.unique([*levels, levels[-1] + 1e-6])  # even a flat loss needs two
        shades = [str(grey) for grey in np.linspace(1, 0.55, len(levels))]
        filled = ax.contourf(*sides, losses.T, levels, colors=shades)
        ax.figure.colorbar(filled, ax=ax, label="loss", format="%.3g")
        _draw_path(ax, path)
    ax.set(xlabel=names[shown[0]], ylabel=names[shown[1]] if shown[1:] else "loss")
    held = [i for i in range(len(names)) if i not in shown]
    if held:
        values = ", ".join(f"{names[i]} = {own[i]:.3g}" for i in held[:3])
        ax.set_xlabel(f"{ax.get_xlabel()}  (with {values}{', ...' * (len(held) > 3)})")
    return ax


def _draw_path(ax: Axes, points: Array) -> None:
    colour = COLOURS[5]
    ax.plot(*points.T, color=colour, lw=1.2, gid="path")
    ax.plot(*points[:_MOST_DOTS].T, "o", color=colour, markersize=3.5)
    ax.plot(*points[-1], "*", color=colour, markersize=13, markeredgecolor="black", mew=0.6)
    for before, after in pairwise(points[: _ARROWS + 1]):
        ax.annotate("", after, before, arrowprops={"arrowstyle": "-|>", "color": colour})
    if len(points) > 1:
        ax.annotate("start", points[0], (-5, -12), textcoords="offset points", ha="right")


def animation(model: Any, X: Any, y: Any, history: Any, *, frames: int = 30) -> Any:
    """The curve (one input) or boundary (two) as the model learned, beside its loss.

    `history` is from `gradient_descent`, `perceptron_rule` or `fit`. The result plays in a
    notebook, and `.save("name.gif")` writes it. The model is left as it is.
    """
    if not hasattr(model, "weights"):
        raise TypeError(f"An animation needs a Neuron or a Network, not a {type(model).__name__}.")
    inputs = input_count(model)
    if inputs > 2:
        raise ValueError(f"An animation needs a model of one or two inputs, not {inputs}.")
    path, probe = _path(model, history), copy.deepcopy(model)
    left, right = offscreen(2)
    probe.parameters = path[-1]
    (curve if inputs == 1 else boundary)(probe, X, y, left)
    limits = left.get_ylim()
    loss(history, right)
    (dot,) = right.plot([], [], "o", color="black")
    left.set_title(history.unit)
    left.figure.draw_without_rendering()
    left.figure.set_layout_engine("none")  # or the panels would shift from frame to frame

    def draw(entry: int) -> list[Any]:
        for artist in [*left.images, *left.collections, *left.lines]:
            artist.remove()
        probe.parameters = path[entry]
        if inputs == 1:
            curve(probe, X, y, left).set_ylim(limits)
        else:
            boundary(probe, X, y, left, colorbar=False)
        done, value = history.iterations[entry], history.loss[entry]
        left.set_title(f"{history.unit} {done:,}: loss {value:.3g}")
        dot.set_data([done], [value])
        return []

    points = sample_points(model, X, inputs)

    def outputs_at(entry: int) -> Array:
        probe.parameters = path[entry]
        return np.ravel(probe.forward(points)).astype(float)

    entries = _spread(len(path), outputs_at, whole_number("frames", frames, 2))
    return _player(left.figure, draw, entries + entries[-1:] * _LAST_FRAME_REPEATS)


def _path(model: Any, history: Any) -> Array:
    if getattr(history, "parameters", None) is None or not len(history.parameters):
        raise ValueError(
            "This needs a History that has the parameters: from gradient_descent, perceptron_rule, "
            "or fit by epochs (not steps or 'lm') with epochs times parameters up to 2,000,000."
        )
    path = np.asarray(history.parameters, float)
    if path.shape[1] != len(model.parameters):
        raise ValueError(f"The history is of another model, with {path.shape[1]:,} parameters.")
    return path


def _spread(count: int, outputs_at: Callable[[int], Array], frames: int) -> list[int]:
    """Entries between which the picture changes by equal amounts, however long that took."""
    if count <= frames:
        return list(range(count))
    # Measured between a few entries only, or a late oscillation would take all the frames.
    marks = np.unique(np.geomspace(1, count, 4 * frames).round().astype(int) - 1)
    pictures = map(outputs_at, marks)
    changes = [np.abs(after - before).mean() for before, after in pairwise(pictures)]
    moved = np.cumsum([0, *changes])
    entries = marks[moved.searchsorted(np.linspace(0, moved[-1], frames)[:-1])]
    return sorted({*entries.tolist(), count - 1})


def _player(figure: Any, draw: Any, entries: list[int]) -> Any:
    from matplotlib.animation import FuncAnimation

    class Player(FuncAnimation):
        def save(self, filename: Any, writer: Any = None, *more: Any, **options: Any) -> None:
            if writer is None and str(filename).lower().endswith(".gif"):
                writer = "pillow"  # it comes with matplotlib, unlike the default, ffmpeg
            super().save(filename, writer, *more, **options)

        def _repr_html_(self) -> str:
            with tempfile.TemporaryDirectory() as folder:
                self.save(gif := Path(folder, "learning.gif"), dpi=80)
                text = base64.b64encode(gif.read_bytes()).decode()
            return f'<img alt="A model as it learns" src="data:image/gif;base64,{text}">'

    return Player(figure, draw, entries, interval=_FRAME_MILLISECONDS)
