"""Tables and plots of an evaluation."""

from __future__ import annotations

import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from retina_ros.evaluating.loop import FPS
from retina_ros.evaluating.suite import Result

_COLOURS = {"retina": "C0", "shrunk": "C2", "nanotrack": "C1", "colour": "C3"}


def table(part: str, result: Result) -> str:
    """Return Markdown, with a row for each measure and a column for each contestant."""
    pooled = result.pooled()
    rows = [[part, *pooled], ["---"] * (len(pooled) + 1)]
    for key in dict.fromkeys(key for score in pooled.values() for key in score):
        values = (score.get(key) for score in pooled.values())
        cells = ["" if v is None else f"{v:.3f}" if math.isfinite(v) else "never" for v in values]
        rows.append([key.replace("_", " "), *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def plot(results: Mapping[str, Result]) -> bytes:
    """Return a PNG picture with a panel for each part."""
    columns = min(len(results), 3)
    rows = math.ceil(len(results) / columns)
    figure = Figure((4.6 * columns, 3.1 * rows), layout="constrained")
    for index, (part, result) in enumerate(results.items(), 1):
        axes = figure.add_subplot(rows, columns, index, title=part)
        {"explore": _reached, "videos": _bars, "fixations": _bars}.get(part, _errors)(axes, result)
        axes.legend(fontsize="small")
        axes.grid(alpha=0.3)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=80)
    return buffer.getvalue()


def _errors(axes: Any, result: Result) -> None:
    """Draw the median over trials. One that ended early, with the target regained, stays put."""
    for name, trials in result.curves.items():
        for key in sorted(trials[0]):
            length = max(len(curves[key]) for curves in trials)
            padded = [
                np.pad(curves[key], (0, length - len(curves[key])), "edge") for curves in trials
            ]
            style = {"label": name, "color": _COLOURS[name]}
            style = {"label": "retina with the best PID", "color": "k"} if key == "pid" else style
            axes.plot(np.arange(length) / FPS, np.median(padded, axis=0), **style)
    axes.set(
        xlabel="seconds", ylabel="median pointing error, degrees", yscale="log", ylim=(0.1, 180)
    )


def _reached(axes: Any, result: Result) -> None:
    for name, trials in result.curves.items():
        times = np.median([curves["times"] for curves in trials], axis=0)
        axes.step(
            [0, *times],
            range(len(times) + 1),
            where="post",
            label=name,
            color=_COLOURS.get(name, "k" if name == "random" else "grey"),
        )
    axes.set(xlabel="seconds", ylabel="objects reached (median)")


def _bars(axes: Any, result: Result) -> None:
    pooled = result.pooled()
    keys = [key for key in next(iter(pooled.values())) if key != "ms_a_frame"]
    for index, (name, score) in enumerate(pooled.items()):
        places, values = (
            np.arange(len(keys)) + index / (len(pooled) + 1),
            [score[key] for key in keys],
        )
        axes.bar(places, values, 1 / (len(pooled) + 1), label=name, color=_COLOURS.get(name))
    axes.set_xticks(
        np.arange(len(keys)) + 0.5 - 1 / (len(pooled) + 1), [key.replace("_", " ") for key in keys]
    )
