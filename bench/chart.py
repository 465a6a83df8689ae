"""Draws the benchmark's main table as an SVG chart.

./run bench --suite scenarios --json | python3 bench/chart.py > docs/speed.svg
"""

import json
import math
import sys
from dataclasses import dataclass
from html import escape
from typing import Any

PEER = "llama.cpp"
WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT = 760, 104, 650, 84, 28
OUR_COLOUR, PEER_COLOUR, INK, MUTED, GRID = "#0969da", "#bc4c00", "#1f2328", "#59636e", "#d8dee4"


@dataclass
class Axis:
    """Logarithmic, because the times span three orders of magnitude."""

    low: float
    high: float

    def x(self, time: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(time / self.low) / math.log(self.high / self.low)

    def ticks(self) -> list[float]:
        first, last = math.ceil(math.log10(self.low)), math.floor(math.log10(self.high))
        return [10.0**power for power in range(first, last + 1)]


def number(value: float) -> str:
    return f"{value:.1f}" if value < 10 else f"{value:,.0f}"


def text(x: float, y: float, words: str, colour: str = INK, anchor: str = "start") -> str:
    place = f'x="{x:.1f}" y="{y + 4.5}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, width: int) -> str:
    return f'<path d="M{x1:.1f} {y1}L{x2:.1f} {y2}" stroke="{GRID}" stroke-width="{width}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="5" fill="{colour}"/>'


def draw_row(axis: Axis, y: float, name: str, ours: float, theirs: float) -> list[str]:
    side = 1 if ours <= theirs else -1  # each label goes on the outer side of its dot
    our_anchor, their_anchor = ("end", "start")[::side]
    return [
        text(20, y, name),
        line(axis.x(ours), y, axis.x(theirs), y, 3),
        dot(axis.x(ours), y, OUR_COLOUR),
        dot(axis.x(theirs), y, PEER_COLOUR),
        text(axis.x(ours) - 9 * side, y, number(ours), OUR_COLOUR, our_anchor),
        text(axis.x(theirs) + 9 * side, y, number(theirs), PEER_COLOUR, their_anchor),
        text(WIDTH - 20, y, f"{number(theirs / ours)}×", anchor="end"),
    ]


def draw(report: dict[str, Any]) -> str:
    kernels = report["judged"]
    cases = [case for case in report["suites"]["scenarios"] if "target" in case["us"]]
    if any(PEER in case["us"] for case in cases):  # it lacks some stages
        cases = [case for case in cases if PEER in case["us"]]
    rows = [(case["name"], case["us"][kernels], case["us"][PEER]) for case in cases]
    times = [time for _, *pair in rows for time in pair]
    axis = Axis(min(times) / 2, max(times) * 2)
    bottom = TOP + ROW_HEIGHT * len(rows) - ROW_HEIGHT // 2
    height = bottom + 62
    title = "Microseconds to pick one token"

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="Helvetica, Arial, sans-serif" font-size="13">',
        f"<title>{title}</title>",
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="white"/>',
        f'<g font-size="17" font-weight="bold">{text(20, 26, title)}</g>',
        dot(25, 53, OUR_COLOUR) + text(36, 53, f"logitsieve ({kernels})"),
        dot(185, 53, PEER_COLOUR) + text(196, 53, PEER),
        text(WIDTH - 20, 53, "speed-up", MUTED, "end"),
    ]
    for tick in axis.ticks():
        parts.append(line(axis.x(tick), TOP - ROW_HEIGHT // 2, axis.x(tick), bottom, 1))
        parts.append(text(axis.x(tick), bottom + 12, f"{tick:,g}", MUTED, "middle"))
    for index, row in enumerate(rows):
        parts += draw_row(axis, TOP + ROW_HEIGHT * index, *row)
    method = f"Log scale. Geometric mean of {report['rows']} real rows, on {report['cpu']}."
    return "\n".join([*parts, text(20, bottom + 42, method, MUTED), "</svg>\n"])


def main() -> None:
    try:
        chart = draw(json.load(sys.stdin))
    except json.JSONDecodeError as error:
        sys.exit(f"error: the input is not the benchmark's JSON: {error}")
    except KeyError as error:
        sys.exit(f"error: the report has no {error}; it needs the scenarios suite, with {PEER}")
    sys.stdout.buffer.write(chart.encode())


if __name__ == "__main__":
    main()
