"""Colour-opponent cells (the 2019 paper, section 6.1).

Exact surrounds would hold nine times the centres' weights. So wide windows are sampled at a
third as many places, and each surround is a weighted sum of the nearest of them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.layout import MIN_NODES, spiral
from retina_ros.retina.retina import Retina, whole_pixel
from retina_ros.retina.tables import GatherTable, WindowTable

CELLS = ("r-g centre", "b-y centre", "g-r surround", "y-b surround", "red-green", "blue-yellow")
SURROUND = 3  # times the centre's sigma and width
LEAK = 0.9  # the surround's weight in a double-opponent cell

_SPARSER, _WIDER, _NEAREST = 3, 2.4, 7  # the wide windows: how few, how wide, and how many are read
_SCALES = (1, 2.5, 6)  # of the scene's detail, in centre sigmas
_BGR_TO_OPPONENT = np.array([[0, 1], [-1, -0.5], [1, -0.5]], np.float32)  # yellow is (r + g) / 2


class Opponent:
    """A retina's four single-opponent and two double-opponent cells at each node, as in `CELLS`."""

    def __init__(self, retina: Retina) -> None:
        from scipy.spatial import KDTree

        self.retina = retina
        places = spiral(retina.layout, max(len(retina) // _SPARSER, MIN_NODES)) * retina.scale
        under = KDTree(retina.centres).query(places)[1]
        self._fields = (
            np.vstack([retina.centres, places]),
            np.append(retina.sigmas, _WIDER * retina.sigmas[under]),
            np.append(retina.widths, np.ceil(_WIDER * retina.widths[under])).astype(np.int32),
        )
        self._wide = len(retina) + KDTree(places).query(retina.centres, _NEAREST)[1]
        self._x, self._y = np.ascontiguousarray(retina.centres.T, np.float32)
        self.reach = WindowTable.reach_of(self._fields[0], self._fields[2])

    def sample(self, frame: Any, fixation: Sequence[float], order: str = "bgr") -> Any:
        """Return float32 N×6 responses, in grey levels, to a colour frame in "bgr" or "rgb" order.

        A fourth channel is ignored. Cells that lie outside the frame give 0.
        """
        frame, (x, y) = self.retina.as_frame(frame), whole_pixel(fixation)
        height, width, channels = frame.shape
        if channels < 3 or order not in ("bgr", "rgb"):
            raise ValueError("opponent cells need a colour frame, in bgr or rgb order")
        backend = self.retina.backend
        samples = backend.empty(frame, (len(self._fields[0]), channels), np.float32)
        self._sample(frame, x, y, samples)
        mix = np.zeros((channels, 2), np.float32)
        mix[:3] = _BGR_TO_OPPONENT[:: 1 if order == "bgr" else -1]
        cells = backend.empty(frame, (len(self.retina), len(CELLS)), np.float32)
        self._gather(samples @ backend.beside(frame, mix), cells)
        if min(x, y, width - 1 - x, height - 1 - y) < self.retina.radius:
            outside = np.abs(self._x + np.float32(x - (width - 1) / 2)) > width / 2
            outside |= np.abs(self._y + np.float32(y - (height - 1) / 2)) > height / 2
            cells[backend.beside(frame, np.flatnonzero(outside))] = 0
        return cells

    @functools.cached_property
    def _sample(self) -> Callable[..., None]:
        backend = self.retina.backend
        return backend.sampler(WindowTable.build(*self._fields, backend.threads))

    @functools.cached_property
    def _gather(self) -> Callable[..., None]:
        count = len(self.retina)
        nodes = np.column_stack([np.arange(count), self._wide])
        parts = np.array_split(nodes, -(-count // 4096))
        surround = np.vstack([self._surround_weights(part) for part in parts])
        centre = np.broadcast_to(np.arange(nodes.shape[1]) == 0, nodes.shape)
        weights = np.stack([centre, -surround, centre - LEAK * surround], axis=-1).reshape(-1, 3)
        outputs = np.arange(count).repeat(nodes.shape[1])
        return self.retina.backend.gatherer(
            GatherTable.sums(outputs, nodes.ravel(), weights, count)
        )

    def _surround_weights(self, nodes: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return the weights that best predict the surround of each row's first node.

        This is kriging, for scenes with as much contrast at one scale as at another.
        """
        centres, sigmas, _ = self._fields
        unit = sigmas[nodes[:, :1]]
        points = (centres[nodes] - centres[nodes[:, :1]]).view(complex)[..., 0] / unit
        points = np.column_stack([points, np.zeros(len(nodes))]).astype(np.complex64)
        spreads = np.column_stack([sigmas[nodes] / unit, np.full(len(nodes), SURROUND)]) ** 2
        apart = np.abs(points[:, :, None] - points[:, None]) ** 2
        blur = (spreads[:, :, None] + spreads[:, None]).astype(np.float32)
        system: Any = sum(
            s**2 / (s**2 + blur) * np.exp(-0.5 * apart / (s**2 + blur)) for s in _SCALES
        )
        system = system.astype(float) + 1e-3 * np.eye(points.shape[1])
        wanted = system[:, :, -1:].copy()
        system[:, -1] = system[:, :, -1] = wanted[:, -1] = 1  # the weights sum to 1
        system[:, -1, -1] = 0
        return np.linalg.solve(system, wanted)[:, :-1, 0]


def rectify(responses: Any) -> Any:
    """Part N×C signed responses into N×2C: each one's positive part, and then its negative."""
    # As a complex number each lies beside its negative, which is twice as fast as repeating it.
    parts = (responses.astype(np.float32).reshape(-1) * np.complex64(1 - 1j)).view(np.float32)
    return np.maximum(parts, 0, out=parts).reshape((len(responses), -1))
