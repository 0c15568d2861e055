"""Draws the figure of docs/performance.md.

cargo xtask bench sampling --json | python benches/plot_sampling.py > docs/sampling.svg
"""

import json
import math
import sys
from html import escape
from typing import Any

LEFT, DECADE, ROW, TOP = 150, 120, 22, 46
LOWEST, HIGHEST = 2, 6
OURS, PEER = "#0b61a4", "#c2571a"


def place(rate: float) -> float:
    return LEFT + DECADE * (math.log10(rate) - LOWEST)


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    position = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {position} fill="{colour}">{escape(words)}</text>'


def row(case: dict[str, Any], y: float) -> list[str]:
    ours, peer = place(case["ours"]), place(max(case["peers"].values()))
    name = case["name"] + (" *" if case["group"] == "untuned" else "")
    return [
        text(LEFT - 12, y + 4, name, "end"),
        f'<path d="M{peer:.0f} {y}H{ours:.0f}" stroke="#999"/>',
        f'<circle cx="{peer:.0f}" cy="{y}" r="4" fill="white" stroke="{PEER}" stroke-width="2"/>',
        f'<circle cx="{ours:.0f}" cy="{y}" r="5" fill="{OURS}"/>',
        text(max(ours, peer) + 10, y + 4, f"{case['ratio']:.1f}×"),
    ]


def main() -> None:
    cases = [case for case in json.load(sys.stdin)["cases"] if case["group"] != "reference"]
    cases.sort(key=lambda case: (case["group"], -case["ours"]))
    width, bottom = place(10**HIGHEST) + 50, TOP + ROW * len(cases)
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for power in range(LOWEST, HIGHEST + 1):
        x = place(10**power)
        parts.append(f'<path d="M{x:.0f} {TOP - 12}V{bottom - 8}" stroke="#e2e2e2"/>')
        parts.append(text(x, bottom + 8, f"{10**power:,}", "middle"))
    for index, case in enumerate(cases):
        parts += row(case, TOP + ROW * index)
    parts += [
        text(LEFT, 20, "○ best peer", colour=PEER),
        text(LEFT + 100, 20, "● Posterity", colour=OURS),
        text(LEFT + 200, 20, "* simulated data"),
        text(place(10**4), bottom + 30, "effective draws per CPU second", "middle"),
    ]
    size = f'width="{width:.0f}" height="{bottom + 42}"'
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    print("\n".join(parts) + "\n</svg>")


if __name__ == "__main__":
    main()
