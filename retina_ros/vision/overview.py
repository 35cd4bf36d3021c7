"""All that a retina sees, as one small flat picture."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina import Retina
from retina_ros.retina.records import ImageVector
from retina_ros.retina.tables import TAPS, GatherTable
from retina_ros.vision.view import Window


class Overview:
    """Gives windows of `side` pixels that just hold the retina, straight from its imagevectors."""

    def __init__(self, retina: Retina, side: int) -> None:
        self._retina, self._side = retina, side
        self._gather = retina.backend.gatherer(_table(retina, side))

    def window(self, vector: ImageVector) -> Window:
        """Return a BGR window on an imagevector."""
        samples = self._retina.as_vector(vector.samples)
        pixels: NDArray[np.uint8] = np.empty((self._side, self._side, samples.shape[1]), np.uint8)
        self._gather(samples, pixels)
        span = 2 * self._retina.layout.radius * vector.scale
        return Window(
            *vector.fixation, span, pixels if pixels.shape[2] == 3 else pixels.repeat(3, 2)
        )


def _table(retina: Retina, side: int) -> GatherTable:
    """Each pixel is a mean of its nearest nodes, and of all the others that fall in it."""
    from scipy.spatial import KDTree

    per_pixel, middle = side / 2 / retina.layout.radius, (side - 1) / 2
    places = retina.layout.centres[:, ::-1] * per_pixel + middle
    grid = np.indices((side, side)).reshape(2, -1).T
    inside = np.flatnonzero(np.hypot(*(grid - middle).T) <= side / 2)
    nearest = KDTree(places, balanced_tree=False).query(grid[inside], k=TAPS)[1]
    own = np.rint(places).clip(0, side - 1).astype(np.int64) @ (side, 1)
    pairs = [
        inside.repeat(TAPS) * len(places) + nearest.ravel(),
        own * len(places) + np.arange(len(places)),
    ]
    pixels, nodes = np.divmod(np.unique(np.concatenate(pairs)), len(places))
    sigmas = 0.5 * np.maximum(retina.layout.spacings[nodes] * per_pixel, 1)
    weights = np.exp(-0.5 * ((grid[pixels] - places[nodes]) ** 2).sum(axis=1) / sigmas**2) + 1e-9
    return GatherTable.means(pixels, nodes, weights, side * side)
