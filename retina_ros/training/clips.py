"""Labelled clips for the follower: invented objects that move and deform over photographs.

Each view is drawn as the window that the follower would read, with the retina's blur and rim.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retina_ros.sim.figures import KINDS, Figure
from retina_ros.training.pictures import read_sizes, tint
from retina_ros.vision.box import Box
from retina_ros.vision.follower import CELLS, MEMORIES, SIDE

VIEWS = 5  # in a clip. The target is in the first MEMORIES of them

_SPRITE = 96  # px across an object's picture
_ABSENT = 0.33
_LEAST_SEEN = 0.25  # of the target, for it to count as there
_PLACES = np.indices((_SPRITE, _SPRITE), np.float32)[::-1].transpose(1, 2, 0).copy()
_STEPS = np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2


@dataclass(frozen=True)
class View:
    """A window, the target's box in window sides from its middle, and its share of each cell.

    If the target is not `present`, the box is where it would have been.
    """

    pixels: NDArray[np.uint8]
    box: Box
    mask: NDArray[np.float32]
    present: bool


@dataclass(frozen=True)
class _Cast:
    """The sprites that may appear with a target. Its body has an offset, in window sides."""

    rivals: list[Any]
    cover: Any
    body: tuple[Any, Any] | None


class Clips:
    """An endless, seeded supply of clips."""

    def __init__(self, paths: Sequence[Path], seed: int) -> None:
        self._photos = [size for sizes in read_sizes(paths, (640, 440, 300, 200)) for size in sizes]
        self._rng = np.random.default_rng(seed)
        self._photos += [_clutter(self._rng) for _ in range(len(self._photos) // 6)]
        self._noise = self._rng.standard_normal((2 * SIDE, SIDE, 3), np.float32)

    def make(self) -> list[View]:
        """Return views of one object. The first differs most from the rest, as an old one would."""
        rng = self._rng
        scene, fixed = self._texture(2 * SIDE), rng.random() < 0.1
        textures = [self._texture(_SPRITE) for _ in range(rng.integers(1, 4))]
        if rng.random() < 0.25:  # camouflage
            textures[0] = cv2.resize(scene[: rng.integers(40, 160), :128], (_SPRITE, _SPRITE))
        figure = Figure.random(rng.choice(KINDS), rng) if rng.random() < 0.22 else None
        target = self._object(textures, figure)
        others = [self._rival(target, textures, figure) for _ in range(rng.choice([0, 1, 1, 2]))]
        cover = others[0] if others and rng.random() < 0.4 else self._cover()
        colours, sharpness = tint(rng), rng.random()
        if rng.random() < 0.3:  # much of the world is drab
            colours = colours - rng.uniform(0.8, 2.6) * (np.eye(3) - 1 / 3)
        # The target may be a part of something larger, as a head is of a body.
        body = self._object([textures[0], self._texture(_SPRITE)], None), rng.normal(0, 0.22, 2)
        cast = _Cast(others, cover, body if rng.random() < 0.2 else None)
        views = []
        for index in range(VIEWS):
            change = rng.uniform(0, 2.2) if index == 0 else rng.uniform(0, 0.9) ** 1.5
            elsewhere = rng.random() < (0.5 if index == 0 else 0.2)
            behind = self._texture(2 * SIDE) if elsewhere else scene
            if elsewhere and rng.random() < 0.3:  # the kind of place that a search would try
                behind = _recolour(behind, cv2.mean(target, target[..., 3]))
            present = index < MEMORIES or rng.random() > _ABSENT
            # Memories are of confident frames, in which the window was about right.
            slip = 0.4 if index < MEMORIES else 1.0
            if fixed:
                view = self._patch(scene, target, slip, present)
            else:
                sprite = target
                if figure and rng.random() < 0.7:
                    sprite = _fit(figure.draw(rng.uniform(0, 3 * change), 64))
                view = self._compose(behind, sprite, cast, change, slip, present)
            views.append(self._degrade(view, colours, change, sharpness, index >= MEMORIES))
        return views

    def _texture(self, side: int) -> Any:
        """Cut a square from a photograph, at any scale and now and then any angle."""
        rng = self._rng
        photo = self._photos[rng.integers(len(self._photos))]
        zoom = min(rng.uniform(0.8, 1.6), min(photo.shape[:2]) / side)
        x, y = (rng.uniform(0, length - zoom * side + 1) for length in photo.shape[1::-1])
        piece = photo[int(y) :, int(x) :][: int(zoom * side), : int(zoom * side)]
        piece = cv2.flip(cv2.resize(piece, (side, side)), int(rng.choice([1, 1, 0, -1])))
        return cv2.transform(piece, tint(rng))

    def _object(self, textures: list[Any], figure: Figure | None) -> Any:
        """Return a BGRA picture of a figure, or of a body with limbs cut from the textures."""
        rng = self._rng
        if figure:
            return _fit(figure.draw(rng.uniform(0, 9), 64))
        sprite = np.zeros((_SPRITE, _SPRITE, 4), np.uint8)
        joints, bulk = [np.full(2, _SPRITE / 2)], rng.uniform(0.4, 1.2)
        for part in range(rng.choice([1, 2, 3, 5, 7, 9])):
            mask, start = np.zeros(sprite.shape[:2], np.uint8), joints[rng.integers(len(joints))]
            if part == 0 or rng.random() < 0.3:
                corners = int(rng.choice([4, 5, 7, 24]))
                turns = (np.arange(corners) + 0.5) * math.tau / corners
                radii = rng.uniform(12, 30, 2) * bulk / (1 + 0.5 * bool(part))
                outline = np.column_stack([np.cos(turns), np.sin(turns)]) * radii
                outline += rng.normal(0, 10 / corners, outline.shape)
                cv2.fillPoly(mask, [(start + outline).astype(np.int32)], (255,))
                joints.append(start + 0.7 * outline[rng.integers(corners)])
            else:
                joints.append(np.clip(start + rng.normal(0, 15, 2), 16, _SPRITE - 16))
                line = np.array([start, joints[-1]], np.int32)
                cv2.polylines(mask, [line], False, (255,), int(rng.integers(3, 15)))
            texture = textures[rng.integers(len(textures))]
            if rng.random() < 0.3:  # nearly plain, like much clothing and paint
                texture = cv2.transform(texture, np.c_[0.3 * np.eye(3), rng.uniform(-20, 190, 3)])
            cv2.copyTo(cv2.cvtColor(texture, cv2.COLOR_BGR2BGRA), mask, sprite)
        x, y, width, height = cv2.boundingRect(sprite[..., 3])
        return _fit(sprite[y : y + height, x : x + width] / np.array([1, 1, 1, 255]))

    def _rival(self, target: Any, textures: list[Any], figure: Figure | None) -> Any:
        """Return something else, which may share the target's shape or some of its colours."""
        rng = self._rng
        if figure and rng.random() < 0.85:
            return self._object([], figure.look_alike(rng))
        if rng.random() < 0.3:
            opacity = target[..., 3:]
            return np.dstack([self._texture(_SPRITE) * (opacity / 255), opacity]).astype(np.uint8)
        if rng.random() < 0.4:  # other stuff of the same mean colours
            own = [_recolour(self._texture(_SPRITE), cv2.mean(texture)) for texture in textures]
            return self._object(own, None)
        shared = textures[: rng.integers(2) * (len(textures) > 1)]
        return self._object([*shared, self._texture(_SPRITE), self._texture(_SPRITE)], None)

    def _cover(self) -> Any:
        """Return something to pass in front: a post, a wall or another object."""
        texture = self._texture(_SPRITE)
        if self._rng.random() < 0.5:
            return self._object([texture], None)
        return _fit(
            np.dstack([texture, np.ones((_SPRITE, _SPRITE))])[:, : self._rng.integers(8, 60)]
        )

    def _deform(self, sprite: Any, change: float) -> Any:
        """Bend a sprite, slide its surface as a turning body's would, and light it anew."""
        rng = self._rng
        bend, slide = (
            cv2.resize(rng.normal(0, spread * change, (4, 4, 2)).astype("f4"), (_SPRITE, _SPRITE))
            for spread in (4, 3)
        )
        places = _PLACES + bend
        bent = cv2.remap(sprite, places + slide, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
        shape = cv2.remap(sprite, places, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
        cv2.copyTo(bent, cv2.inRange(cv2.min(bent[..., 3], shape[..., 3]), 255, 255), shape)  # type: ignore[call-overload]
        gains = np.exp(rng.normal(0, 0.17 * change) + rng.normal(0, 0.03 * change, 3))
        shape = cv2.transform(shape, np.diag([*gains, 1]))
        turn = cv2.getRotationMatrix2D((_SPRITE / 2,) * 2, rng.normal(0, 13 * change), 1)
        shape = cv2.warpAffine(shape, turn, (_SPRITE, _SPRITE))
        return cv2.flip(shape, 1) if rng.random() < 0.12 * change else shape

    def _place(self, canvas: Any, sprite: Any, centre: Any, zoom: float, squeeze: float) -> Any:
        """Blend in a sprite, `zoom` times as large as suits a window. Give its opacity and box."""
        left, top, width, height = cv2.boundingRect(cv2.inRange(sprite[..., 3], 100, 255))  # type: ignore[call-overload]
        own = Box.from_corner(left, top, max(width, 1), max(height, 1))
        stretch = np.array([math.exp(squeeze), math.exp(-squeeze)])
        stretch *= zoom * SIDE / Box(0, 0, *(stretch * own[2:])).span
        shift = (SIDE - 1) / 2 + centre * SIDE - stretch * own[:2]
        layer = cv2.warpAffine(sprite, np.c_[np.diag(stretch), shift], (SIDE, SIDE))
        opacity = layer[..., 3] / np.float32(255)
        through = cv2.multiply(canvas, cv2.merge([1 - opacity] * 3), dtype=cv2.CV_8U)
        cv2.add(through, cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), canvas)
        return opacity, Box(*centre, *(stretch * own[2:] / SIDE))

    def _aim(self, slip: float) -> tuple[Any, float]:
        """Return how far off centre the target is, and how much too large."""
        rng = self._rng
        centre = rng.normal(0, slip * rng.choice([0.05, 0.12, 0.22]), 2).clip(-0.42, 0.42)
        return centre, math.exp(np.clip(rng.normal(0, slip * rng.choice([0.15, 0.35])), -0.7, 0.7))

    def _compose(
        self,
        scene: Any,
        target: Any,
        cast: _Cast,
        change: float,
        slip: float,
        present: bool,
    ) -> View:
        rng = self._rng
        centre, zoom = self._aim(slip)
        canvas = _crop(scene, centre + rng.normal(0, rng.choice([0.02, 0.06, 0.2]), 2), zoom)
        for other in (other for other in cast.rivals if rng.random() < 0.7):
            place = rng.uniform(-0.5, 0.5, 2) * rng.choice([0.35, 1 if present else 0.6])
            self._place(canvas, self._deform(other, change), place, zoom * rng.uniform(0.7, 1.3), 0)
        mask, box = np.zeros((SIDE, SIDE), np.float32), _usual_box(target, centre, zoom)
        if present:
            sprite, squeeze = self._deform(target, change), rng.normal(0, 0.11 * change)
            if rng.random() < 0.1:  # a twin, which only its place tells apart
                place = rng.uniform(-0.55, 0.55, 2)
                if np.hypot(*place) > np.hypot(*centre) + 0.15:
                    self._place(canvas, self._deform(target, change), place, zoom, squeeze)
            if cast.body:
                self._place(
                    canvas,
                    self._deform(cast.body[0], change),
                    centre + zoom * cast.body[1],
                    1.6 * zoom,
                    0,
                )
            mask, box = self._place(canvas, sprite, centre, zoom, squeeze)
        if rng.random() < 0.35 * slip:
            place, whole = centre + rng.normal(0, 0.17, 2), mask.sum()
            mask = mask * (
                1 - self._place(canvas, cast.cover, place, rng.uniform(0.6, 1.9) ** slip, 0)[0]
            )
            present &= slip < 1 or mask.sum() > _LEAST_SEEN * whole
        return View(canvas, box, mask, present)

    def _patch(self, scene: Any, shape: Any, slip: float, present: bool) -> View:
        """Show a target that is only a part of the scene, such as a door or a parked car."""
        centre, zoom = self._aim(slip)
        box = _usual_box(shape, centre, zoom)
        inside = np.abs(_STEPS / SIDE - centre[:, None]) < np.array(box[2:])[:, None] / 2
        mask = np.outer(inside[1], inside[0]).astype(np.float32) * present
        return View(
            _crop(scene, centre, zoom) if present else self._texture(SIDE), box, mask, present
        )

    def _degrade(self, view: View, colours: Any, change: float, sharp: float, query: bool) -> View:
        """Add the light, blur and noise of a camera, and the edges of the retina and the frame."""
        rng = self._rng
        light = np.exp(rng.normal(0, 0.1 * change) + rng.normal(0, 0.02 * change, (3, 1)))
        pixels: Any = cv2.transform(view.pixels, light * (0.3 * colours + 0.7 * np.eye(3)))
        if rng.random() < 0.2:
            pixels = cv2.blur(pixels, (1 + 2 * int(rng.integers(4)), 1 + 2 * int(rng.integers(2))))
        if (
            blur := 20 * max(sharp - 0.55, 0) ** 2 + rng.uniform(0, 2.4) * (rng.random() < 0.25)
        ) > 0.3:
            pixels = cv2.GaussianBlur(pixels, (0, 0), blur)
        noise = self._noise[rng.integers(SIDE) :][:SIDE]
        pixels = cv2.addWeighted(pixels, 1, noise, rng.uniform(0, 4), 0, dtype=cv2.CV_8U)
        seen = np.ones((SIDE, SIDE), np.uint8)
        if sharp < 0.25 or rng.random() < 0.08:  # a large target fills much of the retina
            radius = SIDE * (0.22 + 0.8 * min(sharp, 0.25) ** 0.5) * rng.uniform(0.9, 1.1)
            seen[_STEPS**2 + _STEPS[:, None] ** 2 > radius**2] = 0
        for axis in (seen, seen.T):
            if rng.random() < (0.5 if sharp < 0.25 else 0.1):
                axis[:: rng.choice([1, -1])][: rng.integers(SIDE // 2 if query else SIDE // 3)] = 0
        mask = view.mask * seen
        present = view.present and (not query or mask.sum() > _LEAST_SEEN * view.mask.sum())
        cells: Any = cv2.resize(mask, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        return View(cv2.copyTo(pixels, seen), view.box, cells, bool(present))  # type: ignore[arg-type]


def _fit(sprite: Any) -> Any:
    """Centre BGR and opacity (0 to 1) in a square with room to bend it, as premultiplied bytes."""
    zoom = 0.66 * _SPRITE / max(sprite.shape[:2])
    shift = (_SPRITE - zoom * np.array(sprite.shape[1::-1])) / 2
    layer = np.dstack([sprite[..., :3], np.full(sprite.shape[:2], 255)]) * sprite[..., 3:]
    return cv2.warpAffine(layer.astype(np.uint8), np.c_[zoom * np.eye(2), shift], (_SPRITE,) * 2)


def _usual_box(sprite: Any, centre: Any, zoom: float) -> Box:
    """Return an undeformed sprite's box, in window sides."""
    size = np.array(cv2.boundingRect(sprite[..., 3])[2:])
    return Box(*centre, *(size * zoom / Box(0, 0, *size).span))


def _recolour(picture: Any, mean: Any) -> Any:
    """Shift a picture's colours to a mean."""
    return cv2.transform(picture, np.c_[np.eye(3), np.subtract(mean, cv2.mean(picture))[:3]])


def _clutter(rng: np.random.Generator) -> Any:
    """Return a heap of plain shapes of all sizes, as hard-edged as shelves and signs are."""
    side, fade = 3 * SIDE, rng.uniform(0.2, 1)
    picture = np.full((side, side, 3), rng.uniform(20, 230), np.uint8)
    for size in np.sort(5 / rng.uniform(0.003, 1, rng.integers(100, 900)) ** 0.55)[::-1]:
        colour = (fade * rng.uniform(0, 255, 3) + (1 - fade) * rng.uniform(0, 255)).tolist()
        corners = (rng.uniform(0, side, 2) + rng.normal(0, size, (3, 2))).astype(np.int32)
        if (shape := rng.integers(3)) == 0:
            cv2.fillPoly(picture, [corners], colour, cv2.LINE_AA)
        elif shape == 1:
            cv2.rectangle(picture, corners[0], corners[1], colour, -1)
        else:
            cv2.circle(picture, corners[0], int(size), colour, -1, cv2.LINE_AA)
    return picture


def _crop(scene: Any, centre: Any, zoom: float) -> Any:
    """Return a window in which the scene's middle lies at `centre`."""
    matrix = np.c_[zoom * np.eye(2), (SIDE - 1) / 2 + centre * SIDE - zoom * (len(scene) - 1) / 2]
    return cv2.warpAffine(scene, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
