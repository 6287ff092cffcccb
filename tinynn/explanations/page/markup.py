"""Builds the page as a tree of elements, so that a user's text can only ever be text."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, tostring

from ...reporting import printable

Content = Element | str
_LONGEST_NAME = 60  # characters


def element(tag: str, *children: Content | None, **attributes: object) -> Element:
    """Make an element. A child of None is skipped, and `class_` or `aria_label` are respelled."""
    names = (name.rstrip("_").replace("_", "-") for name in attributes)
    values = (f"{v:.1f}" if isinstance(v, float) else str(v) for v in attributes.values())
    parent = Element(tag, dict(zip(names, values, strict=True)))
    for child in children:
        if isinstance(child, Element):
            parent.append(child)
        elif child and len(parent):
            parent[-1].tail = (parent[-1].tail or "") + child
        elif child:
            parent.text = (parent.text or "") + child
    return parent


def as_html(root: Element) -> str:
    return f"<!DOCTYPE html>\n{tostring(root, encoding='unicode', method='html')}\n"


def plain(text: object) -> str:
    """Return a user's text on one line of bounded length, with no control characters."""
    line = printable(" ".join(str(text).split()))
    return line if len(line) <= _LONGEST_NAME else line[: _LONGEST_NAME - 1] + "…"


def name(text: object) -> Element:
    """Mark a column's or a class's name. Its writing direction does not affect its neighbours."""
    return element("bdi", plain(text), class_="name")


def names(texts: Sequence[object], most: int = 6, joined_by: str = "and") -> Element:
    """List some names as a sentence does, and count the rest."""
    items: list[Content] = [name(text) for text in texts[:most]]
    if len(texts) > most:
        items.append(f"{len(texts) - most:,} more")
    parts = [part for item in items for part in (", ", item)][1:]
    if len(items) > 1:
        parts[-2] = f" {joined_by} "
    return element("span", *parts)


def paragraph(*parts: Content | None) -> Element:
    return element("p", *parts)


def aside(*parts: Content | None) -> Element:
    """Make a paragraph of small print."""
    return element("p", *parts, class_="aside")


def notice(title: str, *parts: Content) -> Element:
    """Make a paragraph that warns."""
    return element("p", element("strong", title), " ", *parts, class_="notice")


def section(title: str, *parts: Element | None, is_long: bool = False) -> Element:
    """Make a section. In print, a long one starts a sheet, and any other is kept on one."""
    return element("section", element("h2", title), *parts, class_="long" if is_long else "whole")


def table(headings: Sequence[Content], rows: Iterable[Sequence[Content]], layout: str) -> Element:
    """Make a table.

    `layout` has a letter for each column: t for text, n for a number, b for a bar, c for a class's
    chance and r for reasons.
    """

    def row(tag: str, cells: Sequence[Content]) -> Element:
        pairs = zip(cells, layout, strict=True)
        return element("tr", *(element(tag, cell, class_=kind) for cell, kind in pairs))

    head = element("thead", row("th", headings)) if headings else None
    return element("table", head, element("tbody", *(row("td", cells) for cells in rows)))


def bar(start: float, end: float, low: float, high: float, colour: str = "c0") -> Element:
    """Draw a bar from `start` to `end`, on a track from `low` to `high`."""
    left, right = sorted(100 * (value - low) / (high - low or 1.0) for value in (start, end))
    style = f"margin-left: {left:.1f}%; width: {right - left:.1f}%"
    return element("div", class_=f"bar {colour}", style=style)


def percent(share: float, is_precise: bool = False) -> str:
    """Return a share as a percentage, with a decimal if asked or if it is near 0% or 100%."""
    near_an_end = 0 < abs(share) < 0.0995 or 0.99 < share < 1
    if 0.9995 <= share < 1:
        return ">99.9%"
    decimals = int(is_precise or near_an_end)
    return f"{round(100 * share, decimals) + 0.0:,.{decimals}f}%"
