"""Boxes round things."""

from __future__ import annotations

import math
from typing import NamedTuple

from retina_ros.retina.records import Pinhole

_CONTEXT = 1.5


class Box(NamedTuple):
    """A centre and a size, in pixels unless something else is said."""

    x: float
    y: float
    width: float = 0.0
    height: float = 0.0

    @classmethod
    def from_corner(cls, left: float, top: float, width: float, height: float) -> Box:
        """Describe the pixels from (left, top) on."""
        return cls(left + (width - 1) / 2, top + (height - 1) / 2, width, height)

    @property
    def span(self) -> float:
        """The side of the square in which to look for it: about three times its own."""
        margin = (self.width + self.height) / 2
        return _CONTEXT * math.sqrt((self.width + margin) * (self.height + margin))

    def cut(self, other: Box) -> Box:
        """Return the part that lies in another box. If none does, it has no area."""
        centre, size = [], []
        for axis in (0, 1):
            low = max(box[axis] - box[axis + 2] / 2 for box in (self, other))
            high = min(box[axis] + box[axis + 2] / 2 for box in (self, other))
            centre.append((low + high) / 2)
            size.append(max(high - low, 0.0))
        return Box(*centre, *size)

    def within(self, camera: Pinhole) -> Box:
        """Return the part that lies in a camera's frame."""
        return self.cut(Box.from_corner(0, 0, camera.width, camera.height))

    def holds(self, x: float, y: float) -> bool:
        """Say whether a point is inside."""
        return abs(x - self.x) < self.width / 2 and abs(y - self.y) < self.height / 2

    def overlap(self, other: Box) -> float:
        """Return the area that two boxes share, over the area that they cover."""
        shared, mine, theirs = (box.width * box.height for box in (self.cut(other), self, other))
        return shared / (mine + theirs - shared) if shared else 0.0
