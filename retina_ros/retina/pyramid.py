"""The space-variant difference-of-Gaussians pyramid (the 2003 paper, sections 6 and 7)."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.layout import MIN_NODES, Layout, spacings_of, spiral
from retina_ros.retina.retina import Retina
from retina_ros.retina.tables import GatherTable

# Sigmas in the coarser level's spacing. With a field of 0.25 under it, the first makes one of 0.5.
_REDUCE, _EXPAND = (0.43, 12), (0.5, 4)  # each with its number of nodes


def level_sizes(nodes: int) -> list[int]:
    """Return the node counts of the levels above a retina: a quarter as many each time."""
    quarters = (nodes // 4**level for level in itertools.count(1))
    return list(itertools.takewhile(lambda count: count >= MIN_NODES, quarters))


class Pyramid:
    """Parts an imagevector into octaves, whose superposition gives it back.

    A level's response is its own Gaussian field less the coarser level's about it. The last level
    keeps its Gaussians, which hold the mean. `centres` lists each level's nodes at scale 1, and
    `levels` their rows in a pyramid vector. Levels are spirals of the retina's own density, unless
    `coarser` gives tessellations.
    """

    def __init__(self, retina: Retina, coarser: Sequence[Layout] | None = None) -> None:
        layout, self.retina = retina.layout, retina
        self.centres = [layout.centres.astype(float)]
        if coarser is None:
            self.centres += [spiral(layout, count) for count in level_sizes(len(layout))]
        else:
            self.centres += [c.centres.astype(float) * (layout.radius / c.radius) for c in coarser]
        ends = np.cumsum([0, *map(len, self.centres)]).tolist()
        self.levels = list(itertools.starmap(slice, itertools.pairwise(ends)))
        self._reduce, self._expand = [], []
        for fine, coarse in itertools.pairwise(self.centres):
            spacings = spacings_of(coarse)
            self._reduce.append(self._blur(fine, coarse, lambda _, s=spacings: s, *_REDUCE))
            self._expand.append(self._blur(coarse, fine, spacings.take, *_EXPAND))

    def __len__(self) -> int:
        return self.levels[-1].stop

    def decompose(self, vector: Any) -> Any:
        """Turn an N×C imagevector into a float32 pyramid vector, finest level first."""
        vector = self.retina.as_vector(vector)
        bands = self._empty(vector, len(self))
        bands[self.levels[0]] = vector
        steps = zip(itertools.pairwise(self.levels), self._reduce, self._expand, strict=True)
        for (fine, coarse), reduce, expand in steps:
            reduce(bands[fine], bands[coarse])
            expand(bands[coarse], surround := self._empty(bands, fine.stop - fine.start))
            bands[fine] -= surround
        return bands

    def superpose(self, bands: Any, finest: int = 0) -> Any:
        """Sum the levels from `finest` up into an N×C imagevector, which `backproject` can show."""
        bands = self.retina.backend.array(bands)
        if bands.ndim != 2 or len(bands) != len(self) or not 1 <= bands.shape[1] <= 4:
            raise ValueError(f"this pyramid has {len(self)} rows of 1 to 4, not {bands.shape}")
        if not 0 <= finest < len(self.levels):
            raise ValueError(f"the levels are 0 to {len(self.levels) - 1}, not {finest}")
        total = bands[self.levels[-1]].astype(np.float32)
        for level in reversed(range(len(self._expand))):
            self._expand[level](total, total := self._empty(bands, len(self.centres[level])))
            if level >= finest:
                total += bands[self.levels[level]]
        return total

    def _empty(self, like: Any, rows: int) -> Any:
        return self.retina.backend.empty(like, (rows, like.shape[1]), np.float32)

    def _blur(
        self,
        sources: NDArray[np.float64],
        targets: NDArray[np.float64],
        spacing: Callable[..., Any],
        sigma: float,
        taps: int,
    ) -> Callable[..., None]:
        """Return the gather of Gaussian means. `spacing` is given each target's nearest source."""
        from scipy.spatial import KDTree

        distances, nodes = KDTree(sources).query(targets, taps)
        exponents = 0.5 * (distances / (sigma * spacing(nodes[:, 0])[:, None] + 1e-9)) ** 2
        weights = np.exp(exponents[:, :1] - exponents)
        return self.retina.backend.gatherer(GatherTable.rows(nodes, weights))
