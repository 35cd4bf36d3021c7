"""What goes into and comes out of the eye: plain values that mirror the ROS messages."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_SIDE = 16_384  # px, of any frame
DEFAULT_FOV_DEG = 70.0  # across a camera of which nothing is known

_LONGEST_CARRY = 0.25  # s for which a fixation's velocity is trusted


@dataclass(frozen=True)
class Header:
    """When and where something was captured. Whole nanoseconds survive being copied."""

    nanoseconds: int = 0
    frame_id: str = ""

    @classmethod
    def at(cls, time: float, frame_id: str = "") -> Header:
        """Stamp a time in seconds."""
        return cls(round(time * 1e9), frame_id)

    @property
    def time(self) -> float:
        """The stamp in seconds."""
        return self.nanoseconds * 1e-9


@dataclass(frozen=True)
class Pinhole:
    """A frame's size and intrinsics, in pixels. (0, 0) is the centre of the top-left pixel.

    Rays follow REP 103's body axes: x forward, y left, z up.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        if not (0 < self.width <= MAX_SIDE and 0 < self.height <= MAX_SIDE):
            raise ValueError(
                f"a frame is 1 to {MAX_SIDE} px a side, not {self.width}×{self.height}"
            )
        focused = all(1e-3 <= focal <= 1e9 for focal in (self.fx, self.fy))
        if not (focused and abs(self.cx) + abs(self.cy) <= 1e9):
            raise ValueError(f"intrinsics must be finite, with positive focal lengths: {self}")

    @classmethod
    def from_fov(cls, width: int, height: int, fov: float) -> Pinhole:
        """Describe an ideal camera that sees `fov` radians across."""
        focal = width / 2 / math.tan(fov / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    def resized(self, width: int, height: int) -> Pinhole:
        """Describe the same view with another number of pixels."""
        x, y = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        return replace(
            self, width=width, height=height, fx=self.fx * x, fy=self.fy * y, cx=cx, cy=cy
        )

    def fits(self, width: int, height: int) -> bool:
        """Say whether a frame has the same shape, and so may be the same view."""
        return abs(self.width * height / (self.height * width) - 1) < 0.01

    def zoomed(self, zoom: float) -> Pinhole:
        """Describe the view at a magnification."""
        return self if zoom == 1 else replace(self, fx=self.fx * zoom, fy=self.fy * zoom)

    def ray(self, x: float, y: float) -> tuple[float, float, float]:
        """Return a vector from the camera through a pixel."""
        return 1.0, (self.cx - x) / self.fx, (self.cy - y) / self.fy

    def pixel(self, ray: tuple[float, float, float]) -> tuple[float, float]:
        """Return where a ray meets the image plane. One from behind lands far outside the frame."""
        forward = max(ray[0], 1e-3)
        return self.cx - self.fx * ray[1] / forward, self.cy - self.fy * ray[2] / forward

    def clamp(self, x: float, y: float) -> tuple[float, float]:
        """Return the nearest point in the frame."""
        return min(max(x, 0), self.width - 1), min(max(y, 0), self.height - 1)


@dataclass(frozen=True)
class Frame:
    """A picture in one of the encodings of `encodings.py`: H×W×C, uint8 or uint16."""

    header: Header
    pixels: NDArray[np.generic]
    encoding: str = "bgr8"


@dataclass(frozen=True)
class Fixation:
    """Where the eye should look at the header's time, in pixels, and how that moves, in px/s."""

    header: Header
    x: float
    y: float
    x_velocity: float = 0.0
    y_velocity: float = 0.0

    def at(self, time: float) -> tuple[float, float]:
        """Return the point, carried a little way forward."""
        elapsed = min(max(time - self.header.time, 0), _LONGEST_CARRY)
        elapsed *= self.header.nanoseconds != 0
        return self.x + self.x_velocity * elapsed, self.y + self.y_velocity * elapsed


@dataclass(frozen=True)
class ImageVector:
    """All that the rest of the system learns of a frame."""

    header: Header
    retina_id: str
    scale: float
    fixation: tuple[int, int]
    camera: Pinhole
    samples: NDArray[Any]  # uint8: N×3 in BGR order, or N×1 in grey. Signed responses are float32

    @property
    def encoding(self) -> str:
        """The name that sensor_msgs gives to such samples."""
        if self.samples.dtype == np.float32:
            return f"32FC{self.samples.shape[1]}"
        return "mono8" if self.samples.shape[1] == 1 else "bgr8"
