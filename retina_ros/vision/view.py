"""A cortical image, read through square windows on the scene."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.retina import Cortex
from retina_ros.retina.records import Header, ImageVector, Pinhole
from retina_ros.vision.box import Box


@dataclass(frozen=True)
class Window:
    """A square of the frame, `span` px across, as a picture. What is not seen is black."""

    x: float
    y: float
    span: float
    pixels: NDArray[Any]

    @property
    def step(self) -> float:
        """Frame pixels to one of the picture's."""
        return self.span / len(self.pixels)

    def to_frame(self, box: Box) -> Box:
        """Turn a box in the picture's pixels into one in the frame's."""
        middle, step = (len(self.pixels) - 1) / 2, self.step
        x, y = self.x + (box.x - middle) * step, self.y + (box.y - middle) * step
        return Box(x, y, box.width * step, box.height * step)

    def from_frame(self, box: Box) -> Box:
        """Turn a box in the frame's pixels into one in the picture's."""
        middle, step = (len(self.pixels) - 1) / 2, self.step
        x, y = middle + (box.x - self.x) / step, middle + (box.y - self.y) / step
        return Box(x, y, box.width / step, box.height / step)

    def seen(
        self, fixation: tuple[float, float], radius: float, camera: Pinhole, margin: float
    ) -> NDArray[np.uint8]:
        """Return 255 for pixels that are `margin` of them inside a retina's rim and the frame."""
        side = len(self.pixels)
        mask = np.zeros((side, side), np.uint8)
        x, y, radius, _ = self.from_frame(Box(*fixation, radius))
        cv2.circle(mask, (round(x), round(y)), max(round(radius - margin), 0), (255,), -1)
        frame = self.from_frame(Box.from_corner(0, 0, camera.width, camera.height))
        offsets = np.abs(np.arange(side) - np.array(frame[:2])[:, None]) + margin
        mask[:, offsets[0] > frame.width / 2] = mask[offsets[1] > frame.height / 2] = 0
        return mask


class View:
    """What one imagevector shows through a compact cortex: `radius` px about the fixation."""

    def __init__(self, vector: ImageVector, cortex: Cortex) -> None:
        self.header: Header = vector.header
        self.camera: Pinhole = vector.camera
        self.fixation: tuple[float, float] = vector.fixation
        self.radius = cortex.retina.layout.radius * vector.scale
        image = cortex.render(vector.samples)
        self._image = image if image.shape[2] == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        self._cortex = cortex

    def window(self, x: float, y: float, span: float, side: int) -> Window:
        """Unwarp the square about a point of the frame into `side`×`side` pixels."""
        step = span / side / self.radius
        steps = (np.arange(side, dtype=np.float32) - (side - 1) / 2) * np.float32(step)
        across = steps + np.float32((x - self.fixation[0]) / self.radius)
        down = steps + np.float32((y - self.fixation[1]) / self.radius)
        image: Any = self._image
        if step * image.shape[1] > 3:  # each sample stands for several columns
            image = cv2.blur(image, (3, 1))
        pixels: Any = cv2.remap(image, *cortex_places(self._cortex, across, down), cv2.INTER_LINEAR)
        return Window(x, y, span, pixels)

    def whole(self, side: int) -> Window:
        """Return a window on all that is seen."""
        return self.window(*self.fixation, 2 * self.radius, side)

    def seen(self, window: Window, margin: float = 0.0) -> NDArray[np.uint8]:
        """Return the mask of what a window shows of this view."""
        return window.seen(self.fixation, self.radius, self.camera, margin)


def cortex_places(cortex: Cortex, x: NDArray[Any], y: NDArray[Any]) -> tuple[Any, Any]:
    """Return a compact cortex's columns and rows for each y by each x, in retina radii.

    It spans one radius either way, and a right angle up and down. Beyond the rim is column -2.
    """
    (height, width), alpha = cortex.shape, np.float32(cortex.alpha / cortex.retina.layout.radius)
    along, up = np.meshgrid(np.abs(x) + alpha, -y)
    distances, turns = cv2.cartToPolar(up, along)
    columns = (distances - alpha) * np.copysign(np.float32(width / 2), x) + (width - 1) / 2
    columns = np.minimum(np.maximum(columns, 0), width - 1)
    columns[y[:, None] ** 2 > 1 - x**2] = -2
    return columns, turns * (height / math.pi) - 0.5
