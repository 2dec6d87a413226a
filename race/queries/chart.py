"""Draws the ratios of the queries."""

from pathlib import Path

import matplotlib.pyplot as plt

LABELS = {"Awkward": "Awkward Array", "Numba": "hand-written Numba loops", "CUDA": "hand-written CUDA"}
COLOURS = {"Awkward": "#1f5fa8", "Numba": "#e08a1e", "CUDA": "#3c8d4a"}


def draw(path: Path, title: str, queries: list[int], ratios: dict[str, list[float]]) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gawky"})
    figure, axes = plt.subplots(figsize=(7.5, 3.2), layout="constrained")
    width = 0.8 / len(ratios)
    for number, (peer, found) in enumerate(ratios.items()):
        places = [place + (number + 0.5) * width - 0.4 for place in range(len(queries))]
        heights = [ratio - 1 for ratio in found]
        bars = axes.bar(places, heights, width, bottom=1, color=COLOURS[peer], label=f"against {LABELS[peer]}")
        axes.bar_label(bars, [f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}" for ratio in found], fontsize=9)
    axes.axhline(1, color="black", linewidth=0.8)
    least, greatest = min(map(min, ratios.values())), max(map(max, ratios.values()))
    axes.set(yscale="log", ylabel="times as fast", title=title)
    ticks = [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000]
    axes.set_yticks(ticks, [str(tick) for tick in ticks])
    axes.set_ylim(0.6 * min(least, 1), 1.6 * max(greatest, 3))
    axes.set_xticks(range(len(queries)), [f"Q{query}" for query in queries])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
