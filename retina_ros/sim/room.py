"""Draws a cluttered room as a 360° panorama."""

from __future__ import annotations

import colorsys
import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH = 4096

_WALL = (1600, 900)  # px of one wall's picture: 6.4 m by 3.6 m, seen from the room's middle
_WOOD = (62, 84, 112)


def draw_room(seed: int = 0) -> NDArray[np.uint8]:
    """Return an equirectangular BGR picture of four furnished walls, a floor and a ceiling."""
    rng = np.random.default_rng(seed)
    quarter, (width, height) = WIDTH // 4, _WALL
    longitude = ((np.arange(quarter, dtype=np.float32) + 0.5) / quarter - 0.5) * (math.pi / 2)
    latitude = ((np.arange(WIDTH // 2, dtype=np.float32) + 0.5) / (WIDTH // 2) - 0.5) * math.pi
    drop = np.tan(latitude)[:, None] / np.cos(longitude) * (width / 2)
    across = np.broadcast_to(np.tan(longitude) * (width / 2), drop.shape)
    rows = np.flatnonzero(np.abs(drop).min(axis=1) < height / 2)
    band = slice(rows[0], rows[-1] + 1)

    near = np.minimum(height / 2 / np.abs(drop), 1)  # how far along its ray the floor is met
    tiles = (np.floor(across * near / 100) + np.floor(near * 8)).astype(np.int32) % 2
    palette = np.array([(140, 150, 156), (92, 98, 106), (226, 230, 232), (216, 221, 224)], np.uint8)
    bare = palette[tiles + 2 * (drop < 0)]
    quarters = []
    for wall in range(4):
        view = bare.copy()
        cv2.remap(
            _wall(rng, wall),
            across[band] + (width - 1) / 2,
            np.clip(drop[band] + (height - 1) / 2, -9, height + 9),
            cv2.INTER_LINEAR,
            view[band],
            cv2.BORDER_TRANSPARENT,
        )
        quarters.append(view)
    return np.roll(np.hstack(quarters), 3 * quarter // 2, axis=1)


def with_screen(scene: NDArray[np.uint8], low: float, high: float) -> NDArray[np.uint8]:
    """Return a panorama in which a wooden screen stands between two pans."""
    scene, width = scene.copy(), scene.shape[1]
    columns = np.arange(*(round((0.5 - pan / math.tau) * width) for pan in (high, low)))
    scene[:, columns % width] = np.outer(1.1 + 0.3 * np.sin(columns / 4), _WOOD)
    return scene


def _wall(rng: np.random.Generator, index: int) -> NDArray[np.uint8]:
    width, height = _WALL
    wall = np.empty((height, width, 3), np.uint8)
    _box(wall, 0, 0, width, height, [(200, 208, 206), (204, 190, 176), (182, 200, 186)][index % 3])
    _box(wall, 0, height - 28, width, 28, (235, 238, 240))
    for slot, furnish in enumerate(np.roll([_window, _shelves, _posters, _shelves], index)):
        furnish(wall, rng, 40 + slot * 390)
    for x in rng.integers(60, width - 60, 3).tolist():
        _plant(wall, rng, x)
    light: Any = cv2.resize(rng.uniform(190, 255, (3, 5)).astype(np.uint8), _WALL)
    return cv2.multiply(wall, cv2.merge([light] * 3), scale=1 / 255)  # type: ignore[return-value]


def _window(wall: Any, rng: np.random.Generator, x: int) -> None:
    _box(wall, x, 170, 340, 420, (245, 245, 245))
    wall[184:576, x + 14 : x + 326] = np.linspace((235, 180, 120), (250, 235, 215), 392)[:, None]
    for left in range(x + 14, x + 326, 39):
        top = int(rng.integers(400, 540))
        _box(wall, left, top, 39, 576 - top, (rng.uniform(130, 190), 135, 120))
    _box(wall, x + 164, 170, 12, 420, (245, 245, 245))
    _box(wall, x, 360, 340, 10, (245, 245, 245))
    for left in range(x + 30, x + 310, 20):
        _box(wall, left, 680, 14, 150, (225, 228, 230))


def _shelves(wall: Any, rng: np.random.Generator, x: int) -> None:
    top = int(rng.choice([230, 335]))
    _box(wall, x, top, 340, 890 - top, _WOOD)
    for y in range(top + 12, 800, 105):
        _box(wall, x + 12, y, 316, 93, (30, 40, 54))
        left = x + 14
        while left < x + 285:
            if rng.random() < 0.12:
                cv2.circle(wall, (left + 21, y + 72), 20, _colour(rng), -1, cv2.LINE_AA)
                left += 44
            else:
                thick, tall = int(rng.integers(9, 24)), int(rng.integers(55, 88))
                _box(wall, left, y + 93 - tall, thick, tall, _colour(rng))
                _box(wall, left + 2, y + 103 - tall, thick - 4, 6, (215, 222, 225))
                left += thick + int(rng.integers(1, 5))


def _posters(wall: Any, rng: np.random.Generator, x: int) -> None:
    for left, top in ((x, 190), (x + 180, 230), (x + 10, 400), (x + 185, 430)):
        _box(wall, left, top, 156, 180, (40, 40, 44))
        poster = wall[top + 7 : top + 173, left + 7 : left + 149]
        poster[:] = (228, 234, 238)
        for _ in range(7):
            cv2.fillPoly(
                poster, [rng.integers(-20, 180, (3, 2), np.int32)], _colour(rng), cv2.LINE_AA
            )
    cloth = np.array(_colour(rng))
    _box(wall, x - 10, 690, 360, 190, 0.6 * cloth)
    for left in (x + 25, x + 173):
        _box(wall, left, 675, 142, 110, 0.85 * cloth)
        _box(wall, left, 792, 142, 50, cloth)


def _plant(wall: Any, rng: np.random.Generator, x: int) -> None:
    for _ in range(45):
        centre = (x + int(rng.normal(0, 26)), int(rng.uniform(660, 815)))
        green = (rng.uniform(30, 70), rng.uniform(90, 165), rng.uniform(30, 75))
        cv2.ellipse(wall, centre, (26, 8), rng.uniform(0, 180), 0, 360, green, -1, cv2.LINE_AA)
    _box(wall, x - 32, 825, 64, 75, (205, 205, 200))


def _box(wall: Any, x: int, y: int, width: int, height: int, colour: Any) -> None:
    cv2.rectangle(wall, (x, y, width, height), tuple(map(float, colour)), -1)


def _colour(rng: np.random.Generator) -> tuple[float, ...]:
    """Choose any colour but orange."""
    hue, saturation, value = rng.uniform((0.15, 0.35, 110), (1.0, 0.9, 235))
    return colorsys.hsv_to_rgb(hue, saturation, value)[::-1]
