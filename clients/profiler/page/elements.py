"""Builds HTML as a tree, in which text stays text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from dapdbg.client.screen import escape

Child = Element | str | None


def element(tag: str, /, *children: Child, **attributes: str) -> Element:
    """`class_` stands for `class`."""
    made = Element(tag, {name.rstrip("_"): escape(text) for name, text in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            made.append(child)
        elif child and len(made):
            made[-1].tail = (made[-1].tail or "") + escape(child)
        elif child:
            made.text = (made.text or "") + escape(child)
    return made


def table(headings: Sequence[Child], rows: Iterable[Sequence[Child]], numbers: range) -> Element:
    """The columns in `numbers` are aligned to the right. An empty column is left out."""
    rows = list(rows)
    shown = [at for at in range(len(headings)) if any(row[at] not in (None, "") for row in rows)]

    def row(tag: str, cells: Sequence[Child]) -> Element:
        made = (element(tag, cells[at], class_="number" * (at in numbers)) for at in shown)
        return element("tr", *made)

    return element("table", row("th", headings), *(row("td", cells) for cells in rows))


def legend(labels: dict[str, str]) -> Element:
    """From a colour's name in style.css to what it means."""
    keys = (element("span", swatch(name), label) for name, label in labels.items())
    return element("span", *keys, class_="legend")


def swatch(colour: str, share: float | None = None) -> Element:
    width = "" if share is None else f";width:{share:.2%}"
    return element("i", style=f"background:var(--{colour}){width}")
