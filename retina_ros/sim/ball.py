"""Paints a shaded ball, or any other small shape, into a frame."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Point = tuple[float, float]


@dataclass(frozen=True)
class Finish:
    """How a ball looks. An `ambient` of 1 with no `gloss` gives a flat disc."""

    colour: tuple[float, float, float] = (15, 125, 255)  # BGR
    light: tuple[float, float, float] = (-0.4, -0.55, 0.73)  # right, down, towards the camera
    ambient: float = 0.55
    gloss: float = 0.35


def shade_ball(radius: float, finish: Finish, offset: Point = (0, 0)) -> NDArray[np.float32]:
    """Return a square sprite, BGR and opacity, with the ball `offset` px from its middle pixel."""
    steps = np.arange(-math.ceil(radius) - 1, math.ceil(radius) + 2, dtype=np.float32)
    x, y = (steps - float(offset[0])) / float(radius), (steps - float(offset[1])) / float(radius)
    squared = x**2 + y[:, None] ** 2
    z = np.sqrt(np.maximum(1 - squared, 0))
    lx, ly, lz = map(float, finish.light)
    lit = np.maximum(x * lx + y[:, None] * ly + z * lz, 0)
    mirror = (x * lx + y[:, None] * ly + z * (lz + 1)) / math.hypot(lx, ly, lz + 1)
    highlight = 255 * float(finish.gloss) * np.exp(np.maximum(50 * (mirror - 1), -20))
    matte = float(finish.ambient) + float(1 - finish.ambient) * lit
    opacity = np.clip((1 - np.sqrt(squared)) * float(radius) + 0.5, 0, 1)
    planes = [np.minimum(matte * float(level) + highlight, 255) for level in finish.colour]
    return cv2.merge([*planes, opacity])  # type: ignore[return-value]


def paint(
    frame: NDArray[np.uint8],
    sprite: NDArray[np.float32],
    centre: tuple[int, int],
    smear: Point = (0, 0),
    softness: float = 0.0,
) -> None:
    """Blend a sprite into a frame, smeared over `smear` px and blurred by a sigma of `softness`."""
    margin = math.ceil(max(map(abs, smear)) / 2 + 2 * softness)
    opacity = sprite[..., 3]
    layer: Any = cv2.multiply(sprite, cv2.merge([opacity] * 3 + [np.ones_like(opacity)]))
    layer = cv2.copyMakeBorder(layer, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    if math.hypot(*smear) >= 1:
        layer = cv2.filter2D(layer, -1, _streak(smear), borderType=cv2.BORDER_CONSTANT)
    if softness > 0.3:
        layer = cv2.GaussianBlur(layer, (0, 0), softness, borderType=cv2.BORDER_CONSTANT)
    left, top = centre[0] - layer.shape[1] // 2, centre[1] - layer.shape[0] // 2
    rows = slice(max(top, 0), max(top + layer.shape[0], 0))
    behind = frame[rows, max(left, 0) : max(left + layer.shape[1], 0)]
    if behind.size:
        layer = layer[max(-top, 0) :, max(-left, 0) :][: behind.shape[0], : behind.shape[1]]
        through = cv2.multiply(behind, cv2.merge([1 - layer[..., 3]] * 3), dtype=cv2.CV_32F)
        behind[:] = cv2.convertScaleAbs(through + cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR))


def draw_ball(
    frame: NDArray[np.uint8], centre: Point, radius: float, finish: Finish, smear: Point = (0, 0)
) -> None:
    """Paint a ball with its centre at a sub-pixel position."""
    x, y = round(centre[0]), round(centre[1])
    paint(frame, shade_ball(radius, finish, (centre[0] - x, centre[1] - y)), (x, y), smear)


def _streak(smear: Point) -> NDArray[np.float32]:
    half = math.ceil(max(map(abs, smear)) / 2)
    kernel = np.zeros((2 * half + 1,) * 2, np.float32)
    path = np.rint(np.linspace(-0.5, 0.5, 8 * half)[:, None] * smear).astype(int) + half
    np.add.at(kernel, (path[:, 1], path[:, 0]), 1 / len(path))
    return kernel
