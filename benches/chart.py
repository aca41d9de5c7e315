"""Draws the headline rows: ``python -m benches.chart ROWS.json CHART.png``."""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def main(rows_path: str, chart_path: str) -> None:
    rows = {
        r["name"]: r for r in json.loads(Path(rows_path).read_text()) if r["group"] == "headline"
    }
    jobs = sorted(
        (name for name in rows if f"{name}, one thread" in rows), key=lambda n: rows[n]["ratio"]
    )
    series = [
        ("quickbag, two threads", "#1f5fa8", [rows[job]["ratio"] for job in jobs]),
        ("quickbag, one thread", "#8ab4e0", [rows[f"{job}, one thread"]["ratio"] for job in jobs]),
        ("fastest peer", "#999999", [max(rows[job]["peers"].values(), default=0) for job in jobs]),
    ]
    figure = Figure((8, 4.6), layout="constrained")
    axes, positions = figure.add_subplot(), np.arange(len(jobs))
    for series_index, (label, color, ratios) in enumerate(series):
        bars = axes.barh(
            positions + 0.28 * (1 - series_index), ratios, 0.28, label=label, color=color
        )
        axes.bar_label(bars, [f"{r:.0f}×" if r else "" for r in ratios], padding=3, fontsize=8)
    axes.set_yticks(positions, jobs)
    axes.set_xlabel("speedup over scikit-learn")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(chart_path, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
