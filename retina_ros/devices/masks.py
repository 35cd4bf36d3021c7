"""Hides parts of the frame that are no part of the scene, such as a burnt-in clock."""

from __future__ import annotations

import re

from retina_ros.devices.sources import Pixels


class Mask:
    """Boxes written as "x,y,width,height" in pixels, with ";" between them."""

    def __init__(self, text: str) -> None:
        self._boxes = []
        for box in filter(str.strip, text.split(";")):
            values = re.split(r"\s*,\s*|\s+", box.strip())
            if len(values) != 4 or not all(value.isdecimal() for value in values):
                raise ValueError(f"a mask is x,y,width,height in whole pixels, not '{box.strip()}'")
            x, y, width, height = map(int, values)
            self._boxes.append((slice(y, y + height), slice(x, x + width)))

    def apply(self, pixels: Pixels) -> Pixels:
        """Paint the boxes grey, in place unless the frame is read-only."""
        if self._boxes and not pixels.flags.writeable:
            pixels = pixels.copy()
        for box in self._boxes:
            pixels[box] = 128
        return pixels
