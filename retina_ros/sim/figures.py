"""Things to follow: walking people, patterned balls and soft toys, each drawn from a seed."""

from __future__ import annotations

import colorsys
import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.sim.ball import Finish, shade_ball

KINDS = ("person", "ball", "toy")

_CLOTH = 64  # px across one repeat of a pattern
_FINE = 4  # bits of a coordinate that lie below the pixel


@dataclass(frozen=True)
class Figure:
    """A thing whose shape and pattern change as it moves. `colours` are four of BGR."""

    kind: str
    seed: int
    colours: NDArray[np.float64]

    @classmethod
    def random(cls, kind: str, rng: np.random.Generator, bright: bool = False) -> Figure:
        """Invent a figure."""
        shades = rng.uniform((0, 0.8, 200) if bright else (0, 0.25, 70), (1, 1, 250), (4, 3))
        colours = np.array([colorsys.hsv_to_rgb(*shade) for shade in shades])
        return cls(kind, int(rng.integers(2**31)), colours)

    def look_alike(self, rng: np.random.Generator) -> Figure:
        """Return one of the same kind and main colours, with another pattern and second colour."""
        other = Figure.random(self.kind, rng)
        other.colours[::2] = np.clip(self.colours[::2] + rng.normal(0, 8, (2, 3)), 0, 255)
        return other

    def draw(self, seconds: float, height: float) -> NDArray[np.float32]:
        """Return a sprite, BGR and opacity, with the figure's box about its middle pixel."""
        rng = np.random.default_rng(self.seed)
        side = 2 * math.ceil(0.55 * height) + 3
        cloths = [_cloth(rng, pair, side, seconds) for pair in np.split(self.colours, 2)]
        if self.kind == "ball":
            sprite = shade_ball(height / 2, Finish((255, 255, 255), gloss=0))
            sprite[..., :3] *= cloths[0][: len(sprite), : len(sprite)] / np.float32(255)
            return sprite
        canvas = np.zeros((side, side, 4), np.uint8)
        for part, strokes in enumerate((_person if self.kind == "person" else _toy)(rng, seconds)):
            mask = np.zeros((side, side), np.uint8)
            for *points, width in strokes:
                line = (np.array(points) * height + side // 2) * 2**_FINE
                thickness = max(1, round(width * height))
                cv2.polylines(mask, [line.astype(np.int32)], False, (255,), thickness, 8, _FINE)
            skin = np.full_like(cloths[0], np.array([120, 150, 205]) * rng.uniform(0.4, 1.15))
            cv2.copyTo(
                cv2.cvtColor([cloths[1], cloths[0], skin][part], cv2.COLOR_BGR2BGRA), mask, canvas
            )
        x, y, width, tall = cv2.boundingRect(canvas[..., 3])
        return canvas[y : y + tall, x : x + width].astype(np.float32) / np.array(
            [1, 1, 1, 255], "f4"
        )


def _cloth(rng: np.random.Generator, pair: NDArray[np.float64], side: int, seconds: float) -> Any:
    """Return stripes or blotches, mostly of the first colour, that slide as if round a body."""
    waves = rng.integers(-3, 4, (rng.integers(1, 5), 2, 1, 1)) + np.array([0, 4])[:, None, None]
    phases = (waves * np.indices((_CLOTH, _CLOTH))).sum(axis=1) * (math.tau / _CLOTH)
    field = np.sin(phases + rng.uniform(0, 6, (len(waves), 1, 1))).mean(axis=0)
    tile = pair.astype(np.uint8)[(field > np.quantile(field[::4], 0.68)).astype(int)]
    zoom, turn = _CLOTH / side, rng.uniform(0, math.pi)
    cos, sin, slide = zoom * math.cos(turn), zoom * math.sin(turn), rng.normal(0, 12) * seconds
    matrix = np.array([[cos, sin, slide % _CLOTH], [-sin, cos, 0]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(tile, matrix, (side, side), None, flags, cv2.BORDER_WRAP)


def _person(rng: np.random.Generator, seconds: float) -> list[list[Any]]:
    """Return the strokes of trousers, shirt and skin: points in heights, then a width."""
    stride, build = math.sin(rng.uniform(4, 7) * seconds + rng.uniform(0, 6)), rng.uniform(0.8, 1.3)
    legs, sleeves, skin = [], [], [[(0, -0.44), (0, -0.42), 0.12]]
    for swing in (stride, -stride):
        knee, elbow = (0.11 * swing, 0.24), (-0.13 * swing, -0.15)
        legs.append([(0, 0.02), knee, (0.17 * swing - 0.03, 0.46), 0.08 * build])
        sleeves.append([(0, -0.3), elbow, 0.06 * build])
        skin.append([elbow, (0.05 - 0.17 * swing, -0.02), 0.04])
    return [legs, [[(0, -0.26), (0, -0.03), 0.18 * build], *sleeves], skin]  # type: ignore[list-item]


def _toy(rng: np.random.Generator, seconds: float) -> list[list[Any]]:
    """Return the strokes of waving limbs, and of a body that swells and rocks."""
    turns = np.arange(5) * math.tau / 5 + 0.4 * np.sin(rng.uniform(1, 4, 5) * seconds)
    lengths = 0.34 + 0.08 * np.sin(rng.uniform(1, 4, 5) * seconds + rng.uniform(0, 6, 5))
    tips = lengths[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    body = [0.2 * tips[0], -0.2 * tips[0], 0.5 + 0.05 * math.sin(2 * seconds)]
    return [[[(0, 0), tip, 0.17] for tip in tips], [body]]
