"""Between a frame's pixels and directions round the head."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.poses import Pose
from retina_ros.retina.angles import angles, direction, to_camera, to_world
from retina_ros.retina.records import Pinhole

Bearing = tuple[float, float]  # the pan and tilt that would centre something


@dataclass(frozen=True)
class Sight:
    """A camera at a pose, with a retina that reaches `radius` px."""

    camera: Pinhole
    pose: Pose
    radius: float
    measured: bool = True

    @property
    def reach(self) -> float:
        """The angle that the retina covers from the fixation, within the frame."""
        camera = self.camera
        return math.atan(min(self.radius, max(camera.width, camera.height) / 2) / camera.fx)

    def after(self, seconds: float) -> Sight:
        """Carry the pose on at its present rates."""
        return replace(self, pose=self.pose.after(seconds))

    def bearing(self, x: float, y: float) -> Bearing:
        """Return the direction of a pixel."""
        pan, tilt = angles(to_world(self.camera.ray(x, y), *self._turn))
        return pan, tilt + self._unsure

    def pixel(self, pan: float, tilt: float) -> tuple[float, float]:
        """Return where a direction falls, which may be far outside the frame."""
        return self.camera.pixel(to_camera(direction(pan, tilt - self._unsure), *self._turn))

    def shows(self, bearings: NDArray[np.float64], margin: float) -> Any:
        """Say which of K×2 directions fall inside the frame by `margin` of its half sides."""
        rays: Any = unit_vectors(bearings - (0, self._unsure)).T
        forward, left, up = to_camera(rays, *self._turn)
        camera, forward = self.camera, np.maximum(forward, 1e-3)
        across = (camera.cx + 0.5 - camera.fx * left / forward) / camera.width
        down = (camera.cy + 0.5 - camera.fy * up / forward) / camera.height
        return np.maximum(np.abs(2 * across - 1), np.abs(2 * down - 1)) <= 1 - margin

    @property
    def _unsure(self) -> float:
        # A reckoned tilt may be far out, and is then no ground for turning pan faster.
        return 0.0 if self.measured else self.pose.tilt

    @property
    def _turn(self) -> tuple[float, float, float]:
        return self.pose.pan, self.pose.tilt - self._unsure, self.pose.roll or 0


def unit_vectors(bearings: Any) -> NDArray[np.float64]:
    """Return the K×3 directions of K×2 pans and tilts. Further columns are ignored."""
    pans, tilts = bearings[:, 0], bearings[:, 1]
    level = np.cos(tilts)
    return np.column_stack([level * np.cos(pans), level * np.sin(pans), -np.sin(tilts)])


def separations(these: Any, those: Any) -> NDArray[np.float64]:
    """Return the angle between each of J×2 bearings and each of K×2."""
    cosines = unit_vectors(np.asarray(these)) @ unit_vectors(np.asarray(those)).T
    return np.arccos(cosines.clip(-1, 1))  # type: ignore[no-any-return]
