"""The simulated world: a 360° photograph and a moving ball, seen through a pinhole camera."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.devices import photos
from retina_ros.devices.poses import Pose
from retina_ros.retina.angles import Ray, direction, to_camera, to_world, wrap
from retina_ros.retina.records import Header, Pinhole
from retina_ros.sim import room
from retina_ros.sim.ball import Finish, draw_ball

BALL_WIDTH = math.radians(3)

_EXPOSURE = 0.008  # s
_NOISE = 2.0  # grey levels
_BLACK = 5  # the level that noise swings about, as on a real sensor
_GRID = 16  # px between the rays that are traced; the rest are interpolated


def load_scene(path: str | Path = "") -> NDArray[np.uint8]:
    """Read an equirectangular photograph, or with no path draw the room."""
    if not path:
        return room.draw_room()
    scene: Any = photos.read(Path(path).expanduser())
    height, width = scene.shape[:2]
    if abs(width / height - 2) > 0.1:
        raise ValueError(
            f"{path} is {width}×{height}: a scene is a 360° photograph, twice as wide as it is high"
        )
    if width > room.WIDTH:
        scene = cv2.resize(scene, (room.WIDTH, room.WIDTH // 2), interpolation=cv2.INTER_AREA)
    return scene  # type: ignore[no-any-return]


def ball_angles(seconds: float) -> tuple[float, float]:
    """Return the ball's pan and tilt, this long after the start."""
    return math.radians(30) * math.sin(seconds), math.radians(10) * math.sin(1.3 * seconds)


def ball_ray(seconds: float, pose: Pose) -> Ray:
    """Return the true direction of the ball, in the camera's axes. Only scoring may use this."""
    return to_camera(direction(*ball_angles(seconds)), pose.pan, pose.tilt, pose.roll or 0)


class World:
    """Renders frames, with motion blur and sensor noise."""

    def __init__(self, scene: NDArray[np.uint8], camera: Pinhole, seed: int = 0) -> None:
        self.camera = camera
        self._scene = cv2.cvtColor(scene, cv2.COLOR_BGR2BGRA)  # which OpenCV warps much faster
        self._per_radian = scene.shape[1] / math.tau
        # The scene is drawn with a little fewer pixels than it has, and enlarged afterwards.
        zoom = min(1.0, 0.85 * self._per_radian / camera.fx)
        self._draft = camera.resized(*(math.ceil(n * zoom) for n in (camera.width, camera.height)))
        columns, rows = (
            (np.arange(-1, math.ceil(side / _GRID) + 1) + 0.5) * _GRID - 0.5
            for side in (self._draft.width, self._draft.height)
        )
        self._rays = self._draft.ray(*np.meshgrid(columns, rows))  # type: ignore[arg-type]
        self._rng = np.random.default_rng(seed)
        noise = self._rng.standard_normal(3 * camera.width * (camera.height + 16), np.float32)
        self._noise = np.rint(noise * _NOISE + _BLACK).clip(0).astype(np.uint8)

    def render(self, seconds: float, pose: Pose) -> NDArray[np.uint8]:
        """Return the BGR view from a pose, this long after the start."""
        frame = self._background(pose)
        if (ray := ball_ray(seconds, pose))[0] > 0.2:
            centre = self.camera.pixel(ray)
            later = self.camera.pixel(ball_ray(seconds + _EXPOSURE, pose.after(_EXPOSURE)))
            radius = self.camera.fx * math.tan(BALL_WIDTH / 2) / ray[0] ** 1.5
            if math.dist(centre, self.camera.clamp(*centre)) < 2 * radius:
                smear = later[0] - centre[0], later[1] - centre[1]
                draw_ball(frame, centre, radius, Finish(), smear)
        start = self._rng.integers(len(self._noise) - frame.size)
        noise = self._noise[start : start + frame.size].reshape(frame.shape)
        cv2.add(frame, noise, frame)
        return frame

    def _background(self, pose: Pose) -> NDArray[np.uint8]:
        draft, (height, width) = self._draft, self._scene.shape[:2]
        x, y, z = to_world(self._rays, 0, pose.tilt, pose.roll or 0)
        grids = (
            (width - 1) / 2 - (np.arctan2(y, x) + wrap(pose.pan)) * self._per_radian,
            np.clip((0.5 - np.arctan2(z, np.hypot(x, y)) / math.pi) * height - 0.5, 0, height - 1),
        )
        inner = np.s_[_GRID : _GRID + draft.height, _GRID : _GRID + draft.width]
        columns, rows = (
            cv2.resize(grid.astype(np.float32), None, fx=_GRID, fy=_GRID)[inner] for grid in grids
        )
        view: Any = cv2.remap(self._scene, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
        view = cv2.cvtColor(view, cv2.COLOR_BGRA2BGR)
        smear = [
            1 + 2 * min(round(abs(rate) * _EXPOSURE * draft.fx / 2), 50)
            for rate in (pose.pan_velocity, pose.tilt_velocity)
        ]
        if max(smear) > 1:
            view = cv2.blur(view, smear)
        return cv2.resize(view, (self.camera.width, self.camera.height))  # type: ignore[return-value]


@dataclass(frozen=True)
class Truth:
    """What the simulator drew in one frame: the time since its start, and the camera's pose."""

    header: Header
    seconds: float
    pose: Pose

    @property
    def error(self) -> float:
        """The angle between the ball and the optical axis, in radians."""
        return math.acos(min(ball_ray(self.seconds, self.pose)[0], 1))
