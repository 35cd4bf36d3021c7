"""How well a classifier did, in figures and in a picture."""

from __future__ import annotations

import io
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from retina_ros.data.sheets import plain

_MOST_NAMED = 30  # labels, on a confusion matrix


def confusion(logs: Any, truth: Any, items: Sequence[Hashable] | None = None) -> NDArray[np.int64]:
    """Count true labels by predicted ones. The samples of one of `items` pool their evidence."""
    if items is not None:
        keys: dict[tuple[Hashable, int], int] = {}
        groups = [
            keys.setdefault(pair, len(keys)) for pair in zip(items, truth.tolist(), strict=True)
        ]
        pooled = np.zeros((len(keys), logs.shape[1]))
        np.add.at(pooled, groups, logs)
        logs, truth = pooled, [label for _, label in keys]
    matrix = np.zeros((logs.shape[1],) * 2, np.int64)
    np.add.at(matrix, (truth, logs.argmax(axis=1)), 1)
    return matrix


def f1(matrix: NDArray[np.int64]) -> float:
    """Return the mean F1 of the labels that occur."""
    present = matrix.sum(axis=1) > 0
    totals = (matrix.sum(axis=0) + matrix.sum(axis=1))[present]
    return float(np.mean(2 * matrix.diagonal()[present] / totals))


def plot(
    history: Sequence[Mapping[str, float]],
    matrix: NDArray[np.int64],
    labels: Sequence[str],
    title: str,
) -> bytes:
    """Return a PNG picture of the curves and the confusion matrix."""
    figure = Figure((14, 4.6), layout="constrained")
    *curves, grid = figure.subplots(1, 3)
    for axes, measure in zip(curves, ("loss", "accuracy"), strict=True):
        for split in ("train", "validation"):
            values = [epoch[f"{split}_{measure}"] for epoch in history]
            axes.plot(range(1, len(values) + 1), values, "o-", label=split)
        axes.set(xlabel="epoch", ylabel=measure)
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.legend()
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    grid.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    grid.set(xlabel="predicted", ylabel="true", title=title)
    if len(labels) <= _MOST_NAMED:
        names = [plain(label[:20]) for label in labels]
        grid.set_xticks(range(len(names)), names, rotation=45, ha="right")
        grid.set_yticks(range(len(names)), names)
        for row, column in np.argwhere(matrix):
            colour = "white" if shares[row, column] > 0.5 else "black"
            grid.text(
                column, row, matrix[row, column], ha="center", va="center", color=colour, size=8
            )
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=90)
    return buffer.getvalue()
