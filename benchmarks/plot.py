"""Draws docs/pictures/performance.png from benchmarks/results/library.json."""

import json
from pathlib import Path

from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
results = json.loads((ROOT / "benchmarks/results/library.json").read_text())["results"]
figure, (peers, scaling) = pyplot.subplots(1, 2, figsize=(11, 3.8), layout="constrained")

titles = ("Frame to command", "Back-projection", "Sampling and cortex", "Sampling")
for place, title in enumerate(titles):
    (name, peer), *_, (_, ours) = results[title].items()
    rows = peers.barh(
        [place + 0.2, place - 0.2],
        [peer["median_ms"], ours["median_ms"]],
        0.38,
        color=["0.7", "C1"],
    )
    peers.bar_label(
        rows,
        [f"{name}: {peer['median_ms']:.1f}", f"retina_ros: {ours['median_ms']:.1f}"],
        padding=3,
    )
peers.set_yticks(range(len(titles)), titles)
peers.set(xlabel="ms", title="50k retina, 1080p, one thread")
peers.margins(x=0.9)

for title, rows in results.items():
    if title.endswith("nodes"):
        sizes = list(rows)[::-1]
        scaling.semilogy(sizes, [rows[size]["median_ms"] for size in sizes], "o-", label=title)
scaling.set(ylabel="ms", xlabel="Frame", title="Sampling and cortex, one thread")
scaling.tick_params("x", labelrotation=20)
scaling.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=True)
figure.savefig(ROOT / "docs/pictures/performance.png", dpi=90)
