"""Draws the first table as bars on a logarithmic scale."""

from __future__ import annotations

import math
from html import escape
from statistics import median

LEFT, WIDTH, TOP, ROW = 330, 400, 56, 34
COLOURS = {"debugpy": "#9aa0a6", "dapdbg": "#1a73e8"}
TICKS = (1, 2, 5, 10, 20, 50, 100)


def _x(ratio: float) -> float:
    return LEFT + WIDTH * math.log(min(max(ratio, 1), TICKS[-1])) / math.log(TICKS[-1])


def _text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#202124") -> str:
    return (
        f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'
    )


def draw(version: str, ratios: dict[str, dict[str, list[float]]]) -> str:
    bottom = TOP + ROW * len(ratios)
    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        _text(12, 22, f"CPU time against the plain run, Python {version}. Shorter is better."),
    ]
    for at, (way, colour) in enumerate(COLOURS.items()):
        parts.append(_text(LEFT + WIDTH - 100 + 80 * at, 22, f"■ {way}", colour=colour))
    for tick in TICKS:
        parts.append(f'<path d="M{_x(tick):.0f} {TOP - 6}V{bottom}" stroke="#e0e0e0"/>')
        parts.append(_text(_x(tick), TOP - 12, f"{tick}x", "middle"))
    for row, (name, ways) in enumerate(ratios.items()):
        parts.append(_text(LEFT - 10, TOP + ROW * row + 17, name.replace("`", ""), "end"))
        for at, (way, colour) in enumerate(COLOURS.items()):
            if ways.get(way):
                ratio, y = median(ways[way]), TOP + ROW * row + 13 * at
                width = _x(ratio) - LEFT + 2
                parts.append(
                    f'<rect x="{LEFT}" y="{y}" width="{width:.0f}" height="12" fill="{colour}"/>'
                )
                parts.append(_text(LEFT + width + 4, y + 11, f"{ratio:.2f}x"))
    size = f'width="{LEFT + WIDTH + 70}" height="{bottom + 10}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
