"""What a tracker reports."""

from __future__ import annotations

from dataclasses import dataclass

from retina_ros.retina.angles import angles
from retina_ros.retina.records import Header, Pinhole
from retina_ros.vision.box import Box


@dataclass(frozen=True)
class Target:
    """What the tracker saw in one frame. If nothing is found, (x, y) is the fixation."""

    header: Header
    found: bool
    confidence: float
    x: float
    y: float
    camera: Pinhole
    view_radius: float  # px from the fixation that the retina covers
    width: float = 0.0  # px; 0 if the size is not known
    height: float = 0.0
    choice: int = 0  # counts the user's choices of a target

    @property
    def box(self) -> Box:
        """The target's centre and size."""
        return Box(self.x, self.y, self.width, self.height)

    @property
    def offsets(self) -> tuple[float, float]:
        """The pan and tilt from the optical axis to the target, in radians."""
        return angles(self.camera.ray(self.x, self.y))
