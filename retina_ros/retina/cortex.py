"""Cortical images: each hemifield in polar coordinates, joined to the other at the fovea.

A point (x, y) of the right hemifield has r = hypot(x + alpha, y), which runs along the image's
rows away from its middle, and theta = atan2(y, x + alpha), which runs down its columns. The left
hemifield is the mirror image. A cortex is the same at every scale of its retina.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.retina import Retina
from retina_ros.retina.tables import TAPS, GatherTable

LAYOUTS = ("compact", "paper")

_PAPER_WINDOW = 7


class Cortex:
    """Renders a retina's imagevectors as images of `shape` (rows, columns).

    In the "compact" layout each pixel is a weighted mean of its four nearest nodes, so there are
    no holes. In the "paper" layout each node is projected as a Gaussian, and the rest is black.
    """

    def __init__(self, retina: Retina, layout: str = "compact") -> None:
        if layout not in LAYOUTS:
            raise ValueError(f"unknown cortex '{layout}': choose {', '.join(LAYOUTS)}")
        self.retina, self.layout = retina, layout
        radius, count = retina.layout.radius, len(retina)
        if layout == "compact":
            # 192×368 for 50,000 nodes. Multiples of 16 suit strided convolutions.
            rows, columns = (16 * math.ceil(k * math.sqrt(count) / 16) for k in (0.85, 1.62))
            self.alpha = radius / 31
            self._per_r, self._per_theta = columns / 2 / radius, rows / math.pi
        else:
            # The paper's values for its small retina, and its authors' for their large one.
            small = count < 20_000
            self.alpha, self._sigma, self._per_r = (10, 1.2, 1.0) if small else (15, 0.8, 0.5)
            r, theta = self._polar(np.abs(self._nodes[:, 0]), self._nodes[:, 1])
            self._per_theta = self._per_r * _mean_distance(r) / _mean_distance(theta)
            rows = 2 * math.ceil(np.abs(theta).max() * self._per_theta + _PAPER_WINDOW / 2)
            columns = 2 * math.ceil(np.ptp(r) * self._per_r + _PAPER_WINDOW / 2)
        self.shape = (rows, columns)

    def render(self, vector: Any) -> Any:
        """Turn an N×C imagevector into a uint8 H×W×C image."""
        vector = self.retina.as_vector(vector)
        image = self.retina.backend.empty(vector, (*self.shape, vector.shape[1]), np.uint8)
        self._gather(vector, image)
        return image

    def positions(self) -> NDArray[np.float64]:
        """Return the (x, y) that each pixel shows, in retina radii from the fixation: H×W×2."""
        rows, columns = (np.arange(length) - (length - 1) / 2 for length in self.shape)
        r, theta = np.abs(columns) / self._per_r + self.alpha, rows[:, None] / self._per_theta
        x = np.sign(columns) * (r * np.cos(theta) - self.alpha)
        return np.stack([x, r * np.sin(theta)], axis=-1) / self.retina.layout.radius

    def table(self) -> GatherTable:
        """Return each pixel's nodes and weights."""
        return self._nearest() if self.layout == "compact" else self._projected()

    @functools.cached_property
    def _gather(self) -> Callable[..., None]:
        return self.retina.backend.gatherer(self.table())

    @property
    def _nodes(self) -> NDArray[np.float64]:
        return self.retina.layout.centres.astype(float)

    def _polar(self, x: NDArray[np.float64], y: NDArray[np.float64]) -> tuple[Any, Any]:
        return np.hypot(x + self.alpha, y), np.arctan2(y, x + self.alpha)

    def _place(self, nodes: NDArray[np.float64], side: Any) -> NDArray[np.float64]:
        """Return the (row, column) of nodes in the left (-1) or right (1) hemifield's map."""
        r, theta = self._polar(nodes[:, 0] * side, nodes[:, 1])
        offsets = np.column_stack([theta * self._per_theta, side * (r - self.alpha) * self._per_r])
        return offsets + (np.array(self.shape) - 1) / 2

    def _nearest(self) -> GatherTable:
        from scipy.spatial import KDTree

        # Each map takes all the nodes, so that it runs on past the meridian and fills its corners.
        pixels = np.indices(self.shape).transpose(1, 2, 0)
        halves = [
            KDTree(self._place(self._nodes, side), balanced_tree=False).query(half, k=TAPS)
            for side, half in zip((-1, 1), np.split(pixels, 2, axis=1), strict=True)
        ]
        distances, nodes = (np.concatenate(pair, axis=1) for pair in zip(*halves, strict=True))
        weights = np.exp(distances[..., :1] ** 2 - distances**2)
        count = math.prod(self.shape)
        return GatherTable.build(
            np.arange(count).repeat(TAPS), nodes.ravel(), weights.ravel(), count
        )

    def _projected(self) -> GatherTable:
        places = self._place(self._nodes, np.where(self._nodes[:, 0] < 0, -1, 1))
        steps = np.indices((_PAPER_WINDOW,) * 2).reshape(2, -1).T
        pixels = np.rint(places).astype(np.int64)[:, None] + steps - _PAPER_WINDOW // 2
        weights = np.exp(-0.5 * ((pixels - places[:, None]) ** 2).sum(axis=2) / self._sigma**2)
        inside = ((pixels >= 0) & (pixels < self.shape)).all(axis=2)
        outputs = pixels[inside] @ np.array([self.shape[1], 1])
        nodes = np.nonzero(inside)[0]
        return GatherTable.build(outputs, nodes, weights[inside], math.prod(self.shape))


def _mean_distance(values: NDArray[np.float64]) -> float:
    """Return the mean of |a - b| over all pairs."""
    count = len(values)
    return float(2 * np.sort(values) @ (2 * np.arange(count) - count + 1) / count**2)
