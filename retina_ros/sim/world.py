"""The simulated world: a 360° photograph and things that move in it, seen by a camera."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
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
from retina_ros.sim.ball import Finish, draw_ball, paint
from retina_ros.sim.figures import Figure
from retina_ros.vision.box import Box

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
    return _ray(ball_angles(seconds), pose)


def _ray(bearing: tuple[float, float], pose: Pose) -> Ray:
    return to_camera(direction(*bearing), pose.pan, pose.tilt, pose.roll or 0)


@dataclass(frozen=True)
class Actor:
    """Something in the room: its pan and tilt, and its height in radians, at each time.

    With no figure it is an orange ball.
    """

    path: Callable[[float], tuple[float, float]]
    height: Callable[[float], float] = lambda _: BALL_WIDTH
    figure: Figure | None = None
    rests: float = math.inf  # s at which the figure stops changing shape


class World:
    """Renders frames, with motion blur and sensor noise.

    Later `actors` pass in front of earlier ones, and all behind a `screen` between two pans.
    `boxes` holds where each was last drawn, seen or not. Only scoring may use it.
    """

    def __init__(
        self,
        scene: NDArray[np.uint8],
        camera: Pinhole,
        seed: int = 0,
        actors: Sequence[Actor] = (Actor(ball_angles),),
        screen: tuple[float, float] | None = None,
    ) -> None:
        self.camera, self._actors, self._screen = camera, actors, screen
        self.boxes: list[Box | None] = []
        self._hidden = slice(0, 0)  # the screen's columns in the last frame
        scene = room.with_screen(scene, *screen) if screen else scene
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
        if self._screen:
            right, left = (self._pixel((pan, pose.tilt), pose)[0] for pan in self._screen)
            self._hidden = slice(*(round(self.camera.clamp(x, 0)[0]) for x in (left, right)))
        screen = frame[:, self._hidden].copy()
        self.boxes = [self._draw(frame, actor, seconds, pose) for actor in self._actors]
        frame[:, self._hidden] = screen
        start = self._rng.integers(len(self._noise) - frame.size)
        noise = self._noise[start : start + frame.size].reshape(frame.shape)
        cv2.add(frame, noise, frame)
        return frame

    def visible(self, box: Box | None) -> float:
        """Return the share of one of `boxes` that was in the frame and not behind the screen."""
        if box is None:
            return 0.0
        part, columns = box.within(self.camera), self._hidden
        screen = Box.from_corner(columns.start, 0, columns.stop - columns.start, self.camera.height)
        return (part.width - part.cut(screen).width) * part.height / (box.width * box.height)

    def _pixel(self, bearing: tuple[float, float], pose: Pose) -> tuple[float, float]:
        return self.camera.pixel(_ray(bearing, pose))

    def _draw(self, frame: Any, actor: Actor, seconds: float, pose: Pose) -> Box | None:
        if (ray := _ray(actor.path(seconds), pose))[0] <= 0.2:
            return None
        x, y = centre = self.camera.pixel(ray)
        height = 2 * self.camera.fx * math.tan(actor.height(seconds) / 2) / ray[0] ** 1.5
        if math.dist(centre, self.camera.clamp(x, y)) >= height:
            return None
        later = self._pixel(actor.path(seconds + _EXPOSURE), pose.after(_EXPOSURE))
        smear = later[0] - x, later[1] - y
        if actor.figure is None:
            draw_ball(frame, centre, height / 2, Finish(), smear)
            return Box(x, y, height, height)
        sprite = actor.figure.draw(min(seconds, actor.rests), height)
        paint(frame, sprite, (round(x), round(y)), smear, 0.6)
        return Box(x, y, sprite.shape[1], sprite.shape[0])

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
