"""Runs the lessons and the demo: gives their text, and saves their pictures."""

import os
import warnings
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from .. import plot
from ..errors import TrainingWarning
from ..reporting import Printout
from . import TITLES, backprop, hidden_layer, one_neuron, one_weight, own_data
from .demo import demo as _demo
from .page import Page, heading

_PAGES = {
    "identity": one_weight.identity,
    "doubling": one_weight.doubling,
    "gates": one_neuron.gates,
    "watering": one_neuron.watering,
    "perceptron": one_neuron.perceptron,
    "xor": hidden_layer.xor,
    "backprop": backprop.backprop,
    "own-data": own_data.own_data,
}


def lesson(name: str | int, pictures: str | os.PathLike[str] | None = None) -> Printout:
    """Run a lesson, by name or number, and give its text.

    If `pictures` names a folder, its pictures and animations are saved there.
    """
    name = _known(name)
    title = heading(f"Lesson {list(TITLES).index(name) + 1}, {name}: {TITLES[name]}", "=")
    return Printout("\n\n".join([title, *_text(_PAGES[name](), pictures)]))


def _known(name: str | int) -> str:
    for number, known in enumerate(TITLES, 1):
        if str(name).lower() in (known, str(number)):
            return known
    raise ValueError(f"There is no lesson {name!r}. Choose from {', '.join(TITLES)}.")


def course(name: str | None, pictures: str | os.PathLike[str] | None = None) -> Iterator[str]:
    """Every lesson's text in turn or, given a name, that lesson's and what to run next."""
    if name is None:
        for index, each in enumerate(TITLES):
            gap = "\n\n" if index else ""
            yield gap + lesson(each, pictures)
        return
    yield lesson(name, pictures)
    if following := dict(pairwise(TITLES)).get(_known(name)):
        yield f"\nNext: tinynn lesson {following}"


def demo() -> str:
    return "\n\n".join(_text(_demo(), None))


def _text(page: Page, pictures: str | os.PathLike[str] | None) -> Iterator[str]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TrainingWarning)  # some runs fail on purpose, and say so
        parts = list(page)
    for part in parts:
        if isinstance(part, str):
            yield part
        elif pictures is not None:
            plot.offscreen()  # without matplotlib, fail before making the folder
            os.makedirs(pictures, exist_ok=True)
            yield f"Picture: {part.save(Path(pictures))}"
