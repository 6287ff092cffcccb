"""What a lesson is made of: paragraphs, tables and pictures, yielded one after another."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import plot
from ..files import atomic_write
from ..reporting import number, table

WIDTH = 78


@dataclass(frozen=True)
class Picture:
    """Titled panels side by side. Each draws on the Axes given as its `ax`, only if asked to."""

    name: str
    panels: dict[str, Callable[..., object]]
    width: float | None = None  # in inches, if the usual is too narrow

    def save(self, folder: Path) -> Path:
        axes = plot.offscreen(len(self.panels))
        if self.width:
            axes[0].figure.set_figwidth(self.width)
        for ax, (title, draw) in zip(axes, self.panels.items(), strict=True):
            draw(ax=ax)
            ax.set_title(title)
        with atomic_write(path := folder / f"{self.name}.png") as file:
            axes[0].figure.savefig(file, format="png", dpi=100)
        return path


@dataclass(frozen=True)
class Animation:
    name: str
    make: Callable[[], Any]

    def save(self, folder: Path) -> Path:
        self.make().save(path := folder / f"{self.name}.gif", dpi=80)
        return path


Page = Iterator[str | Picture | Animation]


def heading(text: str, rule: str = "-") -> str:
    return f"{text}\n{rule * len(text)}"


def say(paragraph: str) -> str:
    """Wrap a paragraph. Spaces inside `backticks` never break a line, and the ticks are dropped."""
    parts = " ".join(paragraph.split()).split("`")
    parts[1::2] = [part.replace(" ", "\0") for part in parts[1::2]]
    return textwrap.fill("".join(parts), WIDTH, break_on_hyphens=False).replace("\0", " ")


def rows(header: Sequence[str], body: Iterable[Sequence[Any]], left: int = 0) -> str:
    """A table, given row by row. Text stays, whole numbers get commas, others six decimals."""

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return value
        return f"{value:,}" if isinstance(value, int) else number(value)

    lines = [header, *([cell(value) for value in row] for row in body)]
    return table(list(zip(*lines, strict=True)), left)
