"""Cortical images: an imagevector laid out so that the fovea is magnified.

Most maps treat each hemifield apart. A point (x, y) of the right one has r = hypot(x + alpha, y),
which runs along the image's rows away from its middle, and theta = atan2(y, x + alpha), which runs
down its columns. The left hemifield is the mirror image. The two polar maps are whole instead: r
runs from left to right, and theta once round from top to bottom, starting to the right of the
fixation. A cortex is the same at every scale of its retina.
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

LAYOUTS = ("compact", "paper", "log-alpha", "log-polar", "linear-polar")
MAX_OVERLAP = 0.5

_PAPER_WINDOW = 7
_MOST_PIXELS = 50_000_000


class Cortex:
    """Renders a retina's imagevectors as images of `shape` (rows, columns).

    In the "paper" layout each node is projected as a Gaussian, and the rest is black. In the others
    each pixel is a weighted mean of its four nearest nodes, so there are no holes. With `overlap`,
    each hemifield goes on past the meridian by that share of the retina's radius.
    """

    def __init__(self, retina: Retina, layout: str = "compact", overlap: float = 0.0) -> None:
        if layout not in LAYOUTS:
            raise ValueError(f"unknown cortex '{layout}': choose {', '.join(LAYOUTS)}")
        if not 0 <= overlap <= MAX_OVERLAP:
            raise ValueError(f"overlap must be 0 to {MAX_OVERLAP}, not {overlap}")
        self.retina, self.layout = retina, layout
        self._whole, self._log = layout.endswith("-polar"), layout.startswith("log-")
        if overlap and self._whole:
            raise ValueError(f"the {layout} map has no hemifields to overlap")
        radius = retina.layout.radius
        self.alpha, self._overlap = radius / 31, overlap * radius
        # Each sets _per_r and _per_theta: the pixels to a unit of r (or log r), and to a radian.
        size = {"compact": self._size_compact, "paper": self._size_paper}.get(layout, self._size)
        self.shape = size(radius)
        if math.prod(self.shape) > _MOST_PIXELS:
            raise ValueError(f"this retina's {layout} cortex passes {_MOST_PIXELS:,} pixels")

    def render(self, vector: Any) -> Any:
        """Turn an N×C imagevector into a uint8 H×W×C image."""
        vector = self.retina.as_vector(vector)
        image = self.retina.backend.empty(vector, (*self.shape, vector.shape[1]), np.uint8)
        self._gather(vector, image)
        return image

    def positions(self) -> NDArray[np.float64]:
        """Return the (x, y) that each pixel shows, in retina radii from the fixation: H×W×2."""
        rows, columns = (np.arange(n) - (0 if self._whole else (n - 1) / 2) for n in self.shape)
        steps, theta = np.abs(columns) / self._per_r, rows[:, None] / self._per_theta
        r = self.alpha * np.exp(steps) if self._log else self.alpha + steps
        x = r * np.cos(theta)
        if not self._whole:
            x = np.sign(columns) * (x - self.alpha - self._overlap)
        return np.stack([x, r * np.sin(theta)], axis=-1) / self.retina.layout.radius

    def table(self) -> GatherTable:
        """Return each pixel's nodes and weights."""
        tables = {"compact": self._nearest_in_map, "paper": self._projected}
        return tables.get(self.layout, self._nearest_in_retina)()

    @functools.cached_property
    def _gather(self) -> Callable[..., None]:
        return self.retina.backend.gatherer(self.table())

    @property
    def _nodes(self) -> NDArray[np.float64]:
        return self.retina.layout.centres.astype(float)

    def _size_compact(self, radius: float) -> tuple[int, int]:
        """Give 192×368 for 50,000 nodes. Multiples of 16 suit strided convolutions."""
        rows, columns = (_sixteens(k * math.sqrt(len(self.retina))) for k in (0.85, 1.62))
        self._per_r, self._per_theta = columns / 2 / radius, rows / math.pi
        return rows, columns + _sixteens(2 * self._overlap * self._per_r)

    def _size_paper(self, _: float) -> tuple[int, int]:
        """Take the paper's values for its small retina, and its authors' for their large one."""
        small = len(self.retina) < 20_000
        self.alpha, self._sigma, self._per_r = (10, 1.2, 1.0) if small else (15, 0.8, 0.5)
        across, down = self._nodes.T
        r, theta = self._polar(np.abs(across), down)
        self._per_theta = self._per_r * _mean_distance(r) / _mean_distance(theta)
        r, theta = self._polar(np.append(across, -across), np.tile(down, 2))
        theta = theta[np.append(across, -across) >= -self._overlap]
        return (
            2 * math.ceil(np.abs(theta).max() * self._per_theta + _PAPER_WINDOW / 2),
            2 * math.ceil((r.max() - self.alpha) * self._per_r + _PAPER_WINDOW / 2),
        )

    def _size(self, radius: float) -> tuple[int, int]:
        """Give a pixel to each node round the rim, so that no part of the map aliases."""
        spacings = self.retina.layout.spacings
        fine, coarse = np.percentile(spacings, [2, 80]).tolist()
        turn = math.tau if self._whole else math.pi
        rows = _sixteens(turn * radius / coarse)
        self._per_theta = rows / turn
        if self._whole:
            self.alpha = min(fine, radius / 2) * self._log  # where the map starts
        self._per_r = self._per_theta if self._log else 1 / fine  # logarithmic maps are conformal
        if self._whole:
            span = math.log(radius / self.alpha) if self._log else radius
            return rows, math.ceil(span * self._per_r)
        return rows, _sixteens(2 * math.log1p((radius + self._overlap) / self.alpha) * self._per_r)

    def _polar(self, x: NDArray[np.float64], y: NDArray[np.float64]) -> tuple[Any, Any]:
        x = x + self.alpha + self._overlap
        return np.hypot(x, y), np.arctan2(y, x)

    def _place(self, nodes: NDArray[np.float64], side: Any) -> NDArray[np.float64]:
        """Return the (row, column) of nodes in the left (-1) or right (1) hemifield's map."""
        r, theta = self._polar(nodes[:, 0] * side, nodes[:, 1])
        offsets = np.column_stack([theta * self._per_theta, side * (r - self.alpha) * self._per_r])
        return offsets + (np.array(self.shape) - 1) / 2

    def _nearest_in_map(self) -> GatherTable:
        # Each map takes all the nodes, so that it runs on past the meridian and fills its corners.
        pixels = np.indices(self.shape).transpose(1, 2, 0)
        halves = [
            _nearest(self._place(self._nodes, side), half)
            for side, half in zip((-1, 1), np.split(pixels, 2, axis=1), strict=True)
        ]
        distances, nodes = (np.concatenate(pair, axis=1) for pair in zip(*halves, strict=True))
        return _blend(distances, nodes)

    def _nearest_in_retina(self) -> GatherTable:
        layout = self.retina.layout
        distances, nodes = _nearest(self._nodes, self.positions() * layout.radius)
        return _blend(2 * distances / layout.spacings[nodes[..., :1]], nodes)

    def _projected(self) -> GatherTable:
        across = self._nodes[:, 0]
        sides, nodes = np.nonzero([across < self._overlap, across >= -self._overlap])
        places = self._place(self._nodes[nodes], 2 * sides - 1)
        steps = np.indices((_PAPER_WINDOW,) * 2).reshape(2, -1).T
        pixels = np.rint(places).astype(np.int64)[:, None] + steps - _PAPER_WINDOW // 2
        weights = np.exp(-0.5 * ((pixels - places[:, None]) ** 2).sum(axis=2) / self._sigma**2)
        inside = ((pixels >= 0) & (pixels < self.shape)).all(axis=2)
        outputs = pixels[inside] @ np.array([self.shape[1], 1])
        nodes = nodes[np.nonzero(inside)[0]]
        return GatherTable.means(outputs, nodes, weights[inside], math.prod(self.shape))


def _nearest(nodes: NDArray[np.float64], points: Any) -> tuple[Any, Any]:
    from scipy.spatial import KDTree

    return KDTree(nodes, balanced_tree=False).query(points, k=TAPS)


def _blend(distances: Any, nodes: Any) -> GatherTable:
    weights = np.exp(distances[..., :1] ** 2 - distances**2)
    return GatherTable.rows(nodes.reshape(-1, TAPS), weights.reshape(-1, TAPS))


def _sixteens(length: float) -> int:
    return 16 * math.ceil(length / 16)


def _mean_distance(values: NDArray[np.float64]) -> float:
    """Return the mean of |a - b| over all pairs."""
    count = len(values)
    return float(2 * np.sort(values) @ (2 * np.arange(count) - count + 1) / count**2)
