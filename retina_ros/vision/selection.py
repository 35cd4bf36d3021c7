"""The ways to choose a target: a box, a point or a colour."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np

from retina_ros.retina.records import MAX_SIDE, Pinhole
from retina_ros.vision.box import Box
from retina_ros.vision.colour import Colour
from retina_ros.vision.view import View

Selection = Box | Colour  # a box with no size is a point

SMALLEST = 4  # px, of a box's side

_SIDE = 96  # samples across the window in which a point's object is outlined
_USUAL = 0.15  # retina radii across an object whose outline cannot be found


def parse(text: str) -> Selection:
    """Read X,Y,W,H (a box by its top-left pixel), X,Y (a point) or a colour."""
    if "," not in text:
        return Colour.parse(text)
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 4):
        raise ValueError(f"'{text}' is neither a box, X,Y,W,H, nor a point, X,Y")
    return from_numbers(*numbers)


def from_numbers(x: float, y: float, width: float = 0, height: float = 0) -> Box:
    """Return the box from a top-left pixel, or with no size the point."""
    if not all(abs(number) <= MAX_SIDE for number in (x, y, width, height)):
        raise ValueError(f"{x:g},{y:g},{width:g},{height:g} are not pixels of any frame")
    if not width and not height:
        return Box(x, y)
    if min(width, height) < SMALLEST:
        raise ValueError(f"a box is at least {SMALLEST} px a side, not {width:g}×{height:g}")
    return Box.from_corner(x, y, width, height)


def in_frame(box: Box, camera: Pinhole) -> Box:
    """Return a point, or the part of a box that is in the frame. Refuse one that is outside it."""
    part = box.within(camera)
    if min(part[2:]) < 1 if box.width else math.dist(box[:2], camera.clamp(box.x, box.y)) >= 1:
        raise ValueError(
            f"the chosen {'box' if box.width else 'point'}, about ({box.x:g}, {box.y:g}), is "
            f"outside the {camera.width}×{camera.height} frame"
        )
    return part if box.width else box


def outline(view: View, x: float, y: float) -> Box:
    """Return the box of the thing at a point: the first that fits, in ever wider windows."""
    for share in (0.25, 0.5, 1.0, 2.0):
        window = view.window(x, y, share * view.radius, _SIDE)
        labels = np.full((_SIDE, _SIDE), cv2.GC_BGD, np.uint8)
        for radius, label in ((0.46, cv2.GC_PR_BGD), (0.12, cv2.GC_PR_FGD), (0.03, cv2.GC_FGD)):
            cv2.circle(labels, (_SIDE // 2,) * 2, round(radius * _SIDE), (label,), -1)
        cv2.setRNGSeed(0)
        cv2.grabCut(window.pixels, labels, None, None, None, 2, cv2.GC_INIT_WITH_MASK)  # type: ignore[call-overload]
        parts: Any
        _, parts, boxes, _ = cv2.connectedComponentsWithStats(labels & 1)
        box = Box.from_corner(*boxes[parts[_SIDE // 2, _SIDE // 2], :4].tolist())
        reach = max(abs(box[axis] - _SIDE / 2) + box[axis + 2] / 2 for axis in (0, 1))
        if min(box[2:]) > 0.12 * _SIDE and reach < 0.4 * _SIDE:
            return window.to_frame(box)
    return Box(x, y, _USUAL * view.radius, _USUAL * view.radius)
