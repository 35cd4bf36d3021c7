"""The retina: samples frames into imagevectors, and projects them back."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.retina.kernels import Backend, Cpu, open_backend
from retina_ros.retina.layout import MAX_RADIUS, Layout
from retina_ros.retina.tables import WindowTable

MIN_SCALE, MAX_SCALE = 0.01, 16.0

_MAX_WEIGHTS = 2_000_000_000
_FAR = 2**30  # px; no fixation beyond this sees any frame


class Retina:
    """A layout at one scale, on one back end.

    `centres` (N×2, x and y from the fixation), `sigmas` and `widths` give each receptive field in
    pixels. They all lie in a square of side `size`, whose pixel `size // 2` is the fixation.
    """

    def __init__(self, layout: Layout, backend: Backend, scale: float = 1.0) -> None:
        if not MIN_SCALE <= scale <= MAX_SCALE:
            raise ValueError(f"scale must be {MIN_SCALE} to {MAX_SCALE:g}, not {scale}")
        self.layout, self.backend, self.scale = layout, backend, scale
        self.sigmas, widths = layout.fields(scale)
        if self.radius + widths.max() > MAX_RADIUS or (widths**2).sum() > _MAX_WEIGHTS:
            raise ValueError(
                f"at scale {scale} this retina passes the limits of {2 * MAX_RADIUS} px across "
                f"and {_MAX_WEIGHTS:,} weights"
            )
        self.centres: NDArray[np.float64] = layout.centres.astype(float) * scale
        self.widths: NDArray[np.int32] = widths.astype(np.int32)
        for array in (self.centres, self.sigmas, self.widths):
            array.flags.writeable = False
        self.size = 2 * WindowTable.reach_of(self.centres, self.widths)

    @classmethod
    def load(
        cls, name: str | Path = "50k", backend: str = "auto", threads: int = 1, scale: float = 1.0
    ) -> Retina:
        """Open "4k", "50k" or a retina file, on the back end "auto", "cpu" or "cuda"."""
        return cls(Layout.load(name), open_backend(backend, threads), scale)

    def __len__(self) -> int:
        return len(self.layout)

    @property
    def id(self) -> str:
        """The layout's hash, which is the same at every scale."""
        return self.layout.id

    @property
    def radius(self) -> float:
        """Pixels from the fixation to the outermost node."""
        return self.layout.radius * self.scale

    def scaled(self, scale: float) -> Retina:
        """Return the same retina at another scale, where 1 is the size it was built at."""
        return self if scale == self.scale else Retina(self.layout, self.backend, scale)

    def sample(self, frame: Any, fixation: Sequence[float]) -> Any:
        """Sample a uint8 H×W or H×W×C frame into a float32 N×C imagevector, from 0 to 255.

        The fixation (x, y) is rounded to a whole pixel, and may lie anywhere. Fields are
        renormalised where they cross the frame's edge, and give 0 outside it.
        """
        frame = self.as_frame(frame)
        vector = self.backend.empty(frame, (len(self), frame.shape[2]), np.float32)
        self._sample(frame, *whole_pixel(fixation), vector)
        return vector

    def sample_batch(self, frames: Sequence[Any], fixations: Sequence[Sequence[float]]) -> Any:
        """Sample B frames at B fixations into B×N×C. One frame or one fixation serves for all."""
        arrays = [self.as_frame(frame) for frame in frames]
        points = [whole_pixel(fixation) for fixation in fixations]
        count = max(len(arrays), len(points))
        if not count or {len(arrays), len(points)} - {1, count}:
            raise ValueError(f"cannot pair {len(arrays)} frames with {len(points)} fixations")
        if len({(type(array), array.shape[2]) for array in arrays}) > 1:
            raise ValueError("a batch's frames must have the same channels, on the same device")
        vectors = self.backend.empty(arrays[0], (count, len(self), arrays[0].shape[2]), np.float32)
        for i in range(count):
            self._sample(arrays[i % len(arrays)], *points[i % len(points)], vectors[i])
        return vectors

    def backproject(self, vector: Any) -> Any:
        """Show what an imagevector holds, as a uint8 `size`×`size`×C image."""
        vector = self.as_vector(vector)
        image = self.backend.empty(vector, (self.size, self.size, vector.shape[1]), np.uint8)
        if vector.shape[1] <= 3:
            self._spread(vector, image)
        else:
            image[..., :3] = self.backproject(vector[:, :3])
            image[..., 3:] = self.backproject(vector[:, 3:])
        return image

    def heat_map(self) -> NDArray[np.float32]:
        """Return the sum of all receptive fields over the square. A zero inside it is a hole."""
        heat = np.empty((self.size, self.size), np.float32)
        Cpu().spreader(self._windows(1))(np.zeros((len(self), 1)), np.empty_like(heat, "u1"), heat)
        return heat

    def holes(self) -> NDArray[np.bool_]:
        """Mark the square's pixels that no field covers, out to one node spacing inside the rim."""
        offsets = np.arange(self.size, dtype=np.float32) - self.size // 2
        rim = self.radius - float(self.layout.spacings.max()) * self.scale
        return (self.heat_map() == 0) & (np.hypot(offsets[:, None], offsets) <= rim)

    def as_vector(self, vector: Any) -> Any:
        """Check that an array is an imagevector of this retina, and view it as N×C."""
        vector = self.backend.array(vector)
        if vector.ndim == 1:
            vector = vector[:, None]
        if vector.ndim != 2 or len(vector) != len(self) or not 1 <= vector.shape[1] <= 4:
            raise ValueError(
                f"this retina's imagevectors are {len(self)} nodes by 1 to 4 channels, "
                f"not {vector.shape}"
            )
        return vector

    def as_frame(self, frame: Any) -> Any:
        """Check that an array is a frame, and view it as H×W×C."""
        frame = self.backend.array(frame)
        if frame.dtype != np.uint8:
            raise TypeError(f"a frame must be an array of uint8, not {frame.dtype}")
        if frame.ndim == 2:
            frame = frame[:, :, None]
        if frame.ndim != 3 or not frame.size or frame.shape[2] > 4:
            raise ValueError(f"a frame is H×W, or H×W×C with 1 to 4 channels, not {frame.shape}")
        return frame

    def _windows(self, rings: int) -> WindowTable:
        return WindowTable.build(self.centres, self.sigmas, self.widths, rings)

    @functools.cached_property
    def _sample(self) -> Callable[..., None]:
        return self.backend.sampler(self._windows(self.backend.threads))

    @functools.cached_property
    def _spread(self) -> Callable[..., None]:
        return self.backend.spreader(self._windows(1))


def whole_pixel(fixation: Sequence[float]) -> tuple[int, int]:
    """Check a fixation, and round it."""
    if len(fixation) != 2 or not (abs(fixation[0]) < _FAR and abs(fixation[1]) < _FAR):
        raise ValueError(f"a fixation is a finite pixel (x, y), not {fixation}")
    return math.floor(fixation[0] + 0.5), math.floor(fixation[1] + 0.5)
