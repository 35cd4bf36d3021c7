"""The tessellation's Delaunay graph, and filters on it (the 2003 paper, section 9)."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.layout import Layout
from retina_ros.retina.retina import Retina
from retina_ros.retina.tables import GatherTable

Kernel = Callable[[NDArray[np.float32], NDArray[np.float32]], Any]

MAX_KERNELS, MAX_RINGS = 32, 8
ORIENTATIONS, WAVELENGTH = 4, 4.0

_LONGEST_EDGE = 2.5  # spacings. Longer ones only close the hull
_MOST_WEIGHTS = 500_000_000
_BGR_TO_GREY = np.array([[0.114], [0.587], [0.299]], np.float32)


def neighbours(layout: Layout) -> Any:
    """Return the Delaunay graph, as a symmetric N×N boolean CSR matrix."""
    from scipy import sparse, spatial

    try:
        starts, others = spatial.Delaunay(layout.centres).vertex_neighbor_vertices
    except spatial.QhullError as error:
        raise ValueError("this retina's nodes lie in a line, and have no triangulation") from error
    nodes = np.arange(len(layout)).repeat(np.diff(starts))
    lengths = np.hypot(*(layout.centres[nodes] - layout.centres[others]).T)
    short = lengths < _LONGEST_EDGE * np.maximum(layout.spacings[nodes], layout.spacings[others])
    return sparse.csr_matrix((short[short], (nodes[short], others[short])), (len(layout),) * 2)


def regularity(layout: Layout) -> float:
    """Return the share of nodes that have exactly six neighbours."""
    return float(np.mean(np.diff(neighbours(layout).indptr) == 6))


class Filter:
    """A kernel that is placed at every node, over the nodes within `rings` edges of it.

    `kernel(x, y)` takes offsets in that node's spacings, so it grows with eccentricity. It returns
    a weight for each, or a row of K weights for a bank. `balanced` makes each node's weights sum to
    0 with a positive half of 1, so that an even field gives nothing; otherwise they are used as is.
    """

    def __init__(
        self, retina: Retina, kernel: Kernel, rings: int = 1, balanced: bool = False
    ) -> None:
        from scipy import sparse

        if not 0 <= rings <= MAX_RINGS:
            raise ValueError(f"rings must be 0 to {MAX_RINGS}, not {rings}")
        layout, self.retina = retina.layout, retina
        self.kernels = _weights(kernel, np.zeros((2, 1), np.float32)).shape[1]
        if len(layout) * (1 + 3 * rings * (rings + 1)) * self.kernels > _MOST_WEIGHTS:
            raise ValueError(f"this filter would pass the limit of {_MOST_WEIGHTS:,} weights")
        reach = sparse.identity(len(layout), bool, "csr")
        step = reach + neighbours(layout)
        for _ in range(rings):
            reach = reach @ step
        reach.sort_indices()
        firsts, lengths, nodes = reach.indptr[:-1], np.diff(reach.indptr), reach.indices
        outputs = np.arange(len(layout)).repeat(lengths)
        offsets = (layout.centres[nodes] - layout.centres[outputs]).T / layout.spacings[outputs]
        weights = _weights(kernel, offsets)

        def totals(values: Any) -> Any:
            return np.add.reduceat(values, firsts).repeat(lengths, axis=0)

        if balanced:  # each weight gives up a share in proportion to its size
            sizes = np.abs(weights)
            weights -= sizes * totals(weights) / (totals(sizes) + 1e-20)
            weights *= (halves := totals(np.abs(weights)) / 2) > 1e-3 * totals(sizes)
            weights /= halves + 1e-20
        table = GatherTable.sums(outputs, nodes, weights, len(layout))
        self._gather = retina.backend.gatherer(table)

    def apply(self, vector: Any) -> Any:
        """Turn an N×C imagevector into float32 N×K×C responses."""
        vector = self.retina.as_vector(vector)
        shape = (len(vector), self.kernels, vector.shape[1])
        self._gather(vector, responses := self.retina.backend.empty(vector, shape, np.float32))
        return responses


class Gabor:
    """Pairs of even and odd Gabor filters, `wavelength` spacings long, and cut off near two sigmas.

    `angles` are those of the stripes that each pair likes, from the x axis towards the y axis.
    """

    def __init__(
        self, retina: Retina, orientations: int = ORIENTATIONS, wavelength: float = WAVELENGTH
    ) -> None:
        if not (1 <= orientations <= MAX_KERNELS // 2 and 2 <= wavelength <= 10):
            raise ValueError(
                f"orientations ({orientations}) must be 1 to {MAX_KERNELS // 2}, "
                f"and the wavelength ({wavelength}) 2 to 10 spacings"
            )
        self.retina, self.angles = retina, np.arange(orientations) * math.pi / orientations
        waves = np.array([-np.sin(self.angles), np.cos(self.angles)]) * math.tau / wavelength

        def kernel(x: Any, y: Any) -> Any:
            phases = np.column_stack([x, y]) @ waves.astype(np.float32)
            envelope = np.exp((x**2 + y**2) * (-0.5 / (0.3 * wavelength) ** 2))
            return np.hstack([np.cos(phases), np.sin(phases)]) * envelope[:, None]

        self.filter = Filter(retina, kernel, math.ceil(wavelength / 2), balanced=True)
        self._pairs = np.tile(np.eye(orientations, dtype=np.float32), (2, 1))

    def energy(self, vector: Any) -> Any:
        """Return the contrast at each orientation, float32 N×K, in a grey or BGR imagevector."""
        vector = self.retina.as_vector(vector)
        if vector.shape[1] >= 3:
            vector = vector[:, :3].astype(np.float32) @ self.retina.backend.beside(
                vector, _BGR_TO_GREY
            )
        squares = self.filter.apply(vector[:, :1])[..., 0]
        squares *= squares
        return np.sqrt(squares @ self.retina.backend.beside(vector, self._pairs))


def _weights(kernel: Kernel, offsets: Any) -> NDArray[np.float32]:
    weights = np.array(kernel(*offsets), np.float32)
    weights = weights[:, None] if weights.ndim == 1 else weights
    fits = weights.ndim == 2 and len(weights) == offsets.shape[1]
    if not (fits and 1 <= weights.shape[1] <= MAX_KERNELS and np.isfinite(weights).all()):
        raise ValueError(f"a kernel must return 1 to {MAX_KERNELS} finite weights for each offset")
    return weights
