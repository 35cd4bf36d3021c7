"""Labelled examples for the tracker: orange balls and decoys, painted over photographs."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.retina import Retina
from retina_ros.retina.encodings import finish
from retina_ros.retina.tables import crop
from retina_ros.sim.ball import Finish, paint, shade_ball
from retina_ros.training.pictures import read_sizes, tint

_WITH_BALL = 0.65
_ORANGE_HUES = (17, 41)  # degrees
_RADII = (0.018, 0.4)  # of the ball, in retina radii
_PHOTO_SIDES = (1250, 760, 460, 280)  # px, of the shorter side
_SCALES = (1.0, 0.7, 0.5, 0.42, 0.26)  # as the eye fits the retina to smaller cameras


@dataclass(frozen=True)
class Example:
    """An imagevector, with the ball's centre and radius in retina radii. No ball has radius 0."""

    samples: NDArray[np.uint8]
    x: float
    y: float
    radius: float


class Examples:
    """An endless, seeded supply of examples.

    `recolour` shifts the photographs' hues, which turns a few photographs into much orange
    clutter. Evaluation leaves it off, and uses the retina at its own scale.
    """

    def __init__(self, paths: Sequence[Path], retina: Retina, seed: int, recolour: bool) -> None:
        sized = read_sizes(paths, _PHOTO_SIDES if recolour else (960,))
        self._photos = [size for sizes in sized for size in sizes]
        self._retinas = [retina.scaled(scale) for scale in (_SCALES if recolour else (1.0,))]
        self._recolour = recolour
        self._rng = np.random.default_rng(seed)
        self._noise = self._rng.standard_normal(4 * len(retina), np.float32)

    def make(self) -> Example:
        """Return the next example."""
        rng = self._rng
        retina = self._retinas[rng.integers(len(self._retinas))]
        frame, fixation = self._background(retina)
        unit = retina.radius
        for _ in range(rng.integers(5)):
            centre, radius = self._place(frame, fixation, unit, near=0.2)
            self._paint(frame, self._decoy(min(radius, 0.16 * unit), unit), centre, radius)
        x = y = radius = 0.0
        if rng.random() < _WITH_BALL:
            centre, radius = self._place(frame, fixation, unit, near=0.35)
            offset = tuple(rng.uniform(-0.5, 0.5, 2))
            sprite = shade_ball(radius, self._finish(self._orange()), (offset[0], offset[1]))
            self._paint(frame, self._occlude(self._mark(sprite)), centre, radius)
            x, y = (np.add(centre, offset) - fixation) / unit
        return Example(self._expose(retina.sample(frame, fixation)), x, y, radius / unit)

    def _background(self, retina: Retina) -> tuple[NDArray[np.uint8], tuple[int, int]]:
        rng = self._rng
        for _ in range(8):  # prefer a photograph that is not much smaller than the retina
            photo = self._photos[rng.integers(len(self._photos))]
            if min(photo.shape[:2]) >= 0.8 * retina.size:
                break
        x, y = (int(rng.beta(2, 2) * side) for side in photo.shape[1::-1])
        view, x, y = crop(photo, x, y, retina.size // 2)
        frame: Any = cv2.transform(view, tint(rng)) if self._recolour else view.copy()
        if rng.random() < 0.2:
            frame = cv2.blur(
                frame, tuple(map(int, 2 * rng.integers(0, 1 + int(6 * retina.scale), 2) + 1))
            )
        return frame, (x, y)

    def _place(
        self, frame: NDArray[np.uint8], fixation: tuple[int, int], unit: float, near: float
    ) -> tuple[tuple[int, int], float]:
        """Choose a centre in the frame and a radius. A share `near` lies about the fovea."""
        rng = self._rng
        while True:
            far = rng.uniform(0, 0.95) if rng.random() > near else abs(rng.normal(0, 0.06))
            angle = rng.uniform(0, math.tau)
            x = round(fixation[0] + far * unit * math.cos(angle))
            y = round(fixation[1] + far * unit * math.sin(angle))
            if 0 <= x < frame.shape[1] and 0 <= y < frame.shape[0]:
                low, high = _RADII
                return (x, y), max(2.0, unit * low * (high / low) ** rng.beta(1.3, 2.4))

    def _orange(self) -> tuple[float, float, float]:
        rng = self._rng
        saturation, value = np.minimum(1, rng.uniform((0.72, 0.68), (1.06, 1.1)))
        return _bgr(rng.uniform(*_ORANGE_HUES), saturation, value)

    def _other_colour(self) -> tuple[float, float, float]:
        """Choose what is not orange, and often its neighbours: red, yellow, skin, brown."""
        rng = self._rng
        hues, saturations, values = [
            ((-20, 9), (0.55, 1), (0.5, 1)),
            ((-8, 9), (0.55, 1), (0.5, 1)),
            ((50, 70), (0.5, 1), (0.5, 1)),
            ((10, 50), (0.05, 0.52), (0.4, 1)),
            ((10, 50), (0.4, 1), (0.1, 0.36)),
            ((70, 340), (0, 1), (0.2, 1)),
        ][rng.integers(6)]
        return _bgr(rng.uniform(*hues), rng.uniform(*saturations), rng.uniform(*values))

    def _finish(self, colour: tuple[float, float, float]) -> Finish:
        rng = self._rng
        if rng.random() < 0.25:
            return Finish(colour, ambient=1, gloss=0)
        light = rng.normal((0, -0.3, 0), (0.55, 0.45, 0)) + np.array([0, 0, 1])
        x, y, z = light / np.linalg.norm(light)
        return Finish(colour, (x, y, z), rng.uniform(0.25, 0.9), max(0, rng.uniform(-0.4, 0.8)))

    def _decoy(self, radius: float, unit: float) -> NDArray[np.float32]:
        """Return a ball of another colour, plain or patched, or something orange but not round."""
        rng = self._rng
        if rng.random() < 0.6:
            sprite = shade_ball(radius, self._finish(self._other_colour()))
            if rng.random() < 0.35:
                patches: Any = cv2.resize(rng.random((6, 6), np.float32), sprite.shape[:2])
                white = rng.uniform(150, 255) * rng.uniform((0.8, 0.9, 1), 1)
                sprite[patches > rng.uniform(0.5, 0.7), :3] = white
            return sprite
        half = math.ceil(1.5 * radius + 0.035 * unit) + 2
        sprite = shade_ball(half, self._finish(self._orange()))
        thin = rng.uniform(0.08, 0.36)
        shapes: list[list[tuple[float, float]]] = [
            [(-1, -thin), (1, -thin), (1, thin), (-1, thin)],
            [(-1, -1.5 * thin), (1, 0), (-1, 1.5 * thin)],
            [(-0.7, -0.7), (0.7, -0.7), (0.7, thin - 0.7), (thin - 0.7, thin - 0.7), (-0.7, 0.7)],
            [(-0.7, -0.6), (0.7, -0.6), (0.7, 0.6), (-0.7, 0.6)],
        ]
        corners = shapes[rng.integers(4 if radius > 0.05 * unit else 3)]
        turn = 0.92 * half * np.exp(1j * rng.uniform(0, math.tau))
        outline = np.array([complex(*corner) for corner in corners]) * turn + (half + 1) * (1 + 1j)
        mask = np.zeros(sprite.shape[:2], np.uint8)
        cv2.fillPoly(
            mask, [outline.view(float).reshape(-1, 2).astype(np.int32)], (255,), cv2.LINE_AA
        )
        sprite[..., 3] = mask / np.float32(255)
        return sprite

    def _mark(self, sprite: NDArray[np.float32]) -> NDArray[np.float32]:
        """Now and then, give a ball the seams of a basketball or the mottle of a fruit."""
        rng, side = self._rng, len(sprite)
        if rng.random() < 0.2:
            shade: Any = cv2.resize(rng.uniform(0.85, 1, (8, 8)).astype(np.float32), (side, side))
            for _ in range(rng.integers(4) * (side > 30)):
                ends = rng.integers(0, side, 2).tolist()
                cv2.line(shade, (0, ends[0]), (side, ends[1]), (0.3,), max(1, side // 45))
                shade = shade.T.copy()
            sprite[..., :3] *= shade[..., None]
        return sprite

    def _occlude(self, sprite: NDArray[np.float32]) -> NDArray[np.float32]:
        """Now and then, hide up to a third of a ball behind an edge or a bar."""
        rng = self._rng
        if rng.random() < 0.2:
            steps, angle = np.linspace(-1, 1, len(sprite)), rng.uniform(0, math.tau)
            along = steps * math.cos(angle) + steps[:, None] * math.sin(angle)
            start = rng.uniform(-0.2, 0.8)
            hidden = (along > start) & (
                along < start + (2 if start > 0.3 else rng.uniform(0.1, 0.4))
            )
            if rng.random() < 0.5:
                sprite[hidden, 3] = 0
            else:
                sprite[hidden, :3] = self._other_colour()
        return sprite

    def _paint(
        self, frame: NDArray[np.uint8], sprite: Any, centre: tuple[int, int], radius: float
    ) -> None:
        rng = self._rng
        smear = rng.normal(0, min(0.4 * radius, 7), 2) * (rng.random() < 0.35)
        softness = rng.uniform(0, min(0.15 * radius, 2.5)) * (rng.random() < 0.6)
        paint(frame, sprite, centre, (smear[0], smear[1]), softness)

    def _expose(self, vector: NDArray[np.float32]) -> NDArray[np.uint8]:
        """Vary exposure and white balance, and add noise where there is a picture."""
        rng = self._rng
        gains = min(1.05, rng.uniform(0.6, 1.3)) * rng.uniform(
            (0.85, 0.95, 0.95), (1.15, 1.05, 1.05)
        )
        noise = self._noise[rng.integers(len(vector)) :][: vector.size].reshape(vector.shape)
        exposed: Any = cv2.transform(vector[None], np.diag(gains))[0]
        return finish(exposed + noise * np.minimum(vector, np.float32(rng.uniform(0, 3))), "bgr8")


def _bgr(hue: float, saturation: float, value: float) -> tuple[float, float, float]:
    red, green, blue = colorsys.hsv_to_rgb(hue / 360 % 1, saturation, 255 * value)
    return blue, green, red
