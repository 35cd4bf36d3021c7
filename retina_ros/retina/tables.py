"""The tables of the two linear operators. NumPy builds them once; every back end reads them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

BAND = 16  # image rows whose windows are visited together
TAPS = 4  # a gather's lists are padded to a multiple of this
PADDING = 16  # zeros after the last weight, so that a wide load stays inside the table


@dataclass(frozen=True)
class WindowTable:
    """Separable Gaussian windows, in the order that reads a frame fastest.

    That is by ring (one for each thread), then by band of image rows, then by width.
    """

    nodes: NDArray[np.int32]  # N: the output that each window gives
    corners: NDArray[np.int16]  # N×2: its top-left pixel, from the fixation
    runs: NDArray[np.int64]  # R×4: start, stop, width and first weight of windows of one width
    rings: NDArray[np.int64]  # the run that starts each ring, then R
    weights: NDArray[np.float32]  # for each window, its row weights and then its column weights
    reach: int  # every window lies in [-reach, reach) on both axes. It is even

    @classmethod
    def build(
        cls,
        centres: NDArray[np.float64],
        sigmas: NDArray[np.float64],
        widths: NDArray[np.int32],
        rings: int = 1,
    ) -> WindowTable:
        """Tabulate windows. Rings are stretches of consecutive nodes that cost about the same."""
        corners = _corners(centres, widths)
        cost = np.cumsum(widths + 6.0)
        ring = np.minimum(cost * rings // cost[-1], rings - 1).astype(np.int64)
        band = (corners[:, 1] - corners[:, 1].min()) // BAND
        key = (ring * (band.max() + 1) + band) * (int(widths.max()) + 1) + widths
        nodes = np.argsort(key, kind="stable")
        offsets = (corners - centres)[nodes, ::-1].astype(np.float32)
        exponents = (-0.5 / sigmas[nodes] ** 2).astype(np.float32)
        widths = widths[nodes].astype(np.int64)

        starts = np.flatnonzero(np.diff(key[nodes], prepend=-1))
        firsts = 2 * (np.cumsum(widths) - widths)
        weights = np.zeros(2 * widths.sum() + PADDING, np.float32)
        for width in np.unique(widths):
            chosen = np.flatnonzero(widths == width)
            distances = offsets[chosen, :, None] + np.arange(width, dtype=np.float32)
            gaussian = np.exp(distances**2 * exponents[chosen, None, None])
            gaussian /= gaussian.sum(axis=2, keepdims=True)
            weights[firsts[chosen, None] + np.arange(2 * width)] = gaussian.reshape(-1, 2 * width)
        return cls(
            nodes=nodes.astype(np.int32),
            corners=corners[nodes].astype(np.int16),
            runs=np.column_stack(
                [starts, np.append(starts[1:], len(nodes)), widths[starts], firsts[starts]]
            ),
            rings=np.searchsorted(ring[nodes[starts]], np.arange(rings + 1)),
            weights=weights,
            reach=cls.reach_of(centres[nodes], widths),
        )

    @staticmethod
    def reach_of(centres: NDArray[np.float64], widths: NDArray[Any]) -> int:
        """Return half the side of the square, about the fixation, that holds these windows."""
        corners = _corners(centres, widths)
        reach = int(max(-corners.min(), (corners + widths[:, None]).max()))
        return reach + reach % 2


def _corners(centres: NDArray[np.float64], widths: NDArray[Any]) -> NDArray[np.int64]:
    """Return the top-left pixel of each window."""
    return np.floor(centres - widths[:, None] / 2 + 1).astype(np.int64)


@dataclass(frozen=True)
class GatherTable:
    """For each output, a short list of nodes, and their weights under each of K kernels."""

    starts: NDArray[np.int32]  # where each output's list starts, then their total length
    nodes: NDArray[np.int32]
    weights: NDArray[np.float32]  # a row of K for each of `nodes`

    @classmethod
    def means(cls, outputs: Any, nodes: Any, weights: Any, count: int) -> GatherTable:
        """Tabulate `count` weighted means from (output, node, weight) entries in any order."""
        totals = np.bincount(outputs, weights, count)
        return cls.sums(outputs, nodes, (weights / totals[outputs])[:, None], count)

    @classmethod
    def sums(cls, outputs: Any, nodes: Any, weights: Any, count: int) -> GatherTable:
        """Tabulate `count` weighted sums from (output, node, K weights) entries in any order."""
        lengths = np.bincount(outputs, minlength=count)
        starts = np.append(0, np.cumsum(-(-lengths // TAPS) * TAPS))
        order = np.argsort(outputs, kind="stable")
        slots = np.empty_like(order)
        slots[order] = np.arange(len(order)) + np.repeat(
            starts[:-1] - np.cumsum(lengths) + lengths, lengths
        )
        table = cls(
            starts.astype(np.int32),
            np.zeros(starts[-1], np.int32),
            np.zeros((starts[-1], weights.shape[1]), np.float32),
        )
        table.nodes[slots], table.weights[slots] = nodes, weights
        return table

    @classmethod
    def rows(cls, nodes: Any, weights: Any) -> GatherTable:
        """Tabulate a weighted mean for each row of two arrays of one shape."""
        count, taps = nodes.shape
        return cls.means(np.arange(count).repeat(taps), nodes.ravel(), weights.ravel(), count)


def crop(frame: Any, x: int, y: int, reach: int) -> tuple[Any, int, int]:
    """View the part of a frame within `reach` of (x, y), and give that point's place in it."""
    left, top = max(x - reach, 0), max(y - reach, 0)
    return frame[top : max(y + reach, 0), left : max(x + reach, 0)], x - left, y - top
