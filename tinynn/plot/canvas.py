"""What every plot shares: Axes to draw on, colours, and text that is shown as it is."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any  # matplotlib is imported only when something is drawn

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#555555")
# Without these, matplotlib reads a name such as "$5 to $10" as a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_LABEL = 30
_PANEL_INCHES = (4.8, 3.8)


def _matplotlib(module: str) -> Any:
    try:
        import_module("matplotlib")
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib. Install it with `python -m pip install matplotlib`."
        ) from error
    return import_module(f"matplotlib.{module}")


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        _, ax = _matplotlib("pyplot").subplots(layout="constrained")
    return ax


def offscreen(panels: int = 1) -> list[Any]:
    """Axes side by side on a figure that opens no window: save it with `ax.figure.savefig`."""
    width, height = _PANEL_INCHES
    figure = _matplotlib("figure").Figure((panels * width, height), layout="constrained")
    return list(figure.subplots(1, panels, squeeze=False)[0])


def short(value: object) -> str:
    """A class or column name on one line, cut so that it leaves room for the picture."""
    text = " ".join(str(value).split()).removesuffix(".0" if not isinstance(value, str) else "")
    if len(text) <= _LONGEST_LABEL:
        return text
    half = _LONGEST_LABEL // 2 - 1
    return f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str], **placing: Any) -> None:
    # The labels go in afterwards, as some releases drop those that start with an underscore.
    box = ax.legend(handles, ["label"] * len(handles), **placing)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, **LITERAL)
