"""The eye: a retina that is fitted to a camera and moved about its frames."""

from __future__ import annotations

import math
from collections.abc import Sequence

from retina_ros.retina import encodings
from retina_ros.retina.records import Fixation, Frame, ImageVector, Pinhole
from retina_ros.retina.retina import MIN_SCALE, Retina


class Eye:
    """Samples each frame at the latest fixation, carried forward to the frame's stamp.

    With `fit`, the retina shrinks until it lies inside a small frame. The eye looks at the
    centre until it is told otherwise, and again when the frame's size changes.
    """

    def __init__(self, retina: Retina, fit: bool = True) -> None:
        self.retina = retina
        self._largest, self._fit = retina, fit
        self._fixation: Fixation | None = None
        self._size: tuple[int, int] | None = None

    def look(self, fixation: Fixation) -> None:
        """Move the eye before the next frame."""
        if not math.isfinite(fixation.x + fixation.y + fixation.x_velocity + fixation.y_velocity):
            raise ValueError(f"a fixation must be finite: {fixation}")
        self._fixation = fixation

    def see(self, frame: Frame, camera: Pinhole, at: Sequence[float] = ()) -> ImageVector:
        """Sample a frame that `camera` describes, `at` a point or else where the eye is looking."""
        if (size := (camera.width, camera.height)) != self._size:
            self._resize(size)
        x, y = (round(value) for value in at or self._aim(frame.header.time, camera))
        pixels, *point = encodings.prepare(frame, x, y, self.retina.size // 2)
        samples = encodings.finish(self.retina.sample(pixels, point), frame.encoding)
        samples.flags.writeable = False
        return ImageVector(frame.header, self.retina.id, self.retina.scale, (x, y), camera, samples)

    def _resize(self, size: tuple[int, int]) -> None:
        if self._size is not None:
            self._fixation = None
        self._size = size
        if self._fit:
            largest = self._largest
            shrink = 1 if min(size) >= largest.size else (min(size) - 4) / largest.size
            self.retina = largest.scaled(max(MIN_SCALE, largest.scale * shrink))

    def _aim(self, time: float, camera: Pinhole) -> tuple[float, float]:
        if (fixation := self._fixation) is None:
            return camera.width // 2, camera.height // 2
        return camera.clamp(*fixation.at(time))
