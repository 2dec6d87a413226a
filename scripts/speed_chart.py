#!/usr/bin/env python3
"""Draws docs/speed.svg from the table of ADL queries in docs/performance.md. Needs matplotlib."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs"
PEERS = {"Awkward": ("Awkward Array", "#1f5fa8"), "Numba": ("hand-written Numba loops", "#e08a1e")}
QUERIES = [f"Q{number}" for number in range(1, 9)]
WIDTH = 0.4


def ratios(peer: str) -> list[str]:
    row = next(row for row in (DOCS / "performance.md").read_text().splitlines() if row.startswith(f"| against {peer}"))
    return [cell.strip() for cell in row.split("|")[2 : 2 + len(QUERIES)]]


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gawky"})
    figure, axes = plt.subplots(figsize=(7.5, 3.2), layout="constrained")
    for side, (peer, (label, colour)) in zip((-0.5, 0.5), PEERS.items(), strict=True):
        places, found = [query + side * WIDTH for query in range(len(QUERIES))], ratios(peer)
        heights = [float(ratio) - 1 for ratio in found]
        bars = axes.bar(places, heights, WIDTH, bottom=1, color=colour, label=f"against {label}")
        axes.bar_label(bars, found, fontsize=9)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set(yscale="log", ylim=(0.6, 80), ylabel="times as fast", title="gawky on the ADL queries, one CPU thread")
    axes.set_xticks(range(len(QUERIES)), QUERIES)
    axes.set_yticks([1, 3, 10, 30], ["1", "3", "10", "30"])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
