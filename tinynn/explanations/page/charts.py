"""Draws charts as SVG, which stays sharp in print."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from ...arrays import Array, Floats
from .axes import Axis
from .markup import Content, element

_WIDTH = 400
_TOP = 8
_RIGHT = _WIDTH - 24
_LETTER = 7.4  # the width of one in a tick's label
_STRIP = 22  # the height of the bars that show where the rows lie
_STRIP_BINS = 40


class Chart:
    """Draws the axes and the grid. Marks are then added in the axes' own units."""

    def __init__(
        self,
        x: Axis,
        y: Axis,
        description: str,
        titles: tuple[str, str] = ("", ""),
        height: int = 150,
        has_strip: bool = False,
    ) -> None:
        self._x, self._y = x, y
        x_title, y_title = titles
        widest = max((len(label) for _, label in y.ticks), default=0)
        self._left = 12 + _LETTER * max(widest, 4) + 18 * bool(y_title)
        self._bottom = _TOP + height
        self._foot = self._bottom + (_STRIP + 6) * has_strip
        box = f"0 0 {_WIDTH} {self._foot + 22 + 18 * bool(x_title)}"
        self.svg = element("svg", viewBox=box, role="img", aria_label=description)

        for value, label in y.ticks:
            down = float(self._down(value))
            self._add("line", x1=self._left, x2=_RIGHT, y1=down, y2=down, class_="rule")
            self._add("text", label, x=self._left - 6, y=down + 4, text_anchor="end")
        self._add("line", x1=self._left, x2=_RIGHT, y1=self._foot, y2=self._foot, class_="axis")
        self._label_across(x.ticks)
        if x_title:
            middle = (self._left + _RIGHT) / 2
            self._add("text", x_title, x=middle, y=self._foot + 35, text_anchor="middle")
        if y_title:
            turned = f"translate(12 {_TOP + height / 2}) rotate(-90)"
            self._add("text", y_title, transform=turned, text_anchor="middle")

    def line(self, xs: Array, ys: Array, style: str) -> None:
        """Join points with a line. `style` names classes of the style sheet."""
        self._add("polyline", points=" ".join(self._points(xs, ys)), class_=f"line {style}")

    def dots(self, xs: Array, ys: Array, style: str) -> None:
        # One path of empty strokes with round caps is a fifth the size of as many circles.
        path = "".join(f"M{point}h0" for point in self._points(xs, ys))
        self._add("path", d=path, class_=f"dots {style}")

    def whiskers(self, xs: Array, lows: Array, highs: Array, style: str) -> None:
        ends = zip(self._points(xs, lows), self._points(xs, highs), strict=True)
        path = "".join(f"M{low}L{high}" for low, high in ends)
        self._add("path", d=path, class_=f"whiskers {style}")

    def diagonal(self) -> None:
        """Draw the line on which both axes agree."""
        ends = np.array([self._x.low, self._x.high])
        self.line(ends, ends, "guide")

    def level(self, value: float) -> None:
        self.line(np.array([self._x.low, self._x.high]), np.array([value, value]), "guide")

    def strip(self, values: Floats, weights: Floats) -> None:
        """Draw a histogram under the chart, of the values that lie on its axis."""
        shown = (values >= self._x.low) & (values <= self._x.high)
        places, weights = self._x.share(values[shown]), weights[shown]
        distinct, bins = np.unique(places, return_inverse=True)
        if len(distinct) > _STRIP_BINS * 3 / 2:
            distinct = (np.arange(_STRIP_BINS) + 1 / 2) / _STRIP_BINS
            bins = np.minimum(places * _STRIP_BINS, _STRIP_BINS - 1).astype(int)
        totals = np.bincount(bins, weights, len(distinct))
        length = _RIGHT - self._left
        width = length / max(_STRIP_BINS, len(distinct)) - 1
        for place, total in zip(distinct[totals > 0], totals[totals > 0], strict=True):
            height = max(_STRIP * total / totals.max(), 1.0)
            left, top = self._left + place * length - width / 2, self._foot - height
            self._add("rect", x=left, y=top, width=width, height=height, class_="rows")

    def _label_across(self, ticks: Sequence[tuple[float, str]]) -> None:
        """Label the ticks, but for any that would run into the one before or off the chart."""
        free_from = 0.0
        for value, label in ticks:
            across, half = float(self._across(value)), _LETTER * len(label) / 2
            self._add("line", x1=across, x2=across, y1=self._foot, y2=self._foot + 4, class_="axis")
            if free_from <= across - half and across + half <= _WIDTH:
                self._add("text", label, x=across, y=self._foot + 17, text_anchor="middle")
                free_from = across + half + 4

    def _add(self, tag: str, text: str = "", **attributes: object) -> None:
        self.svg.append(element(tag, text, **attributes))

    def _points(self, xs: Array, ys: Array) -> list[str]:
        pairs = zip(self._across(xs).tolist(), self._down(ys).tolist(), strict=True)
        return [f"{across:.1f},{down:.1f}" for across, down in pairs]

    def _across(self, values: Array | float) -> Floats:
        return self._left + self._x.share(values) * (_RIGHT - self._left)

    def _down(self, values: Array | float) -> Floats:
        return self._bottom - self._y.share(values) * (self._bottom - _TOP)


def swatch(colour: str) -> Element:
    return element("i", class_=f"key {colour}")


def legend(entries: Sequence[tuple[Content, str]]) -> Element:
    """Name the colours of a chart, given each one's label and class."""
    keys = (element("span", swatch(colour), label) for label, colour in entries)
    return element("p", *keys, class_="legend")


def figure(title: Content | None, *parts: Element | None) -> Element:
    return element("figure", None if title is None else element("figcaption", title), *parts)


def side_by_side(*parts: Element) -> Element:
    return element("div", *parts, class_="grid")
