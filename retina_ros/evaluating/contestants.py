"""Our tracker and its rivals, behind one interface and steered by the same gaze."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from retina_ros.benchmark.peers import nanotrack
from retina_ros.gaze.gaze import Decision, Gaze
from retina_ros.pipeline import Pipeline
from retina_ros.retina.records import Fixation, Frame, Header, Pinhole
from retina_ros.vision.box import Box
from retina_ros.vision.colour import Colour
from retina_ros.vision.follower import Follower
from retina_ros.vision.model import Model
from retina_ros.vision.saliency import open_saliency
from retina_ros.vision.target import Target
from retina_ros.vision.tracker import Tracker
from retina_ros.vision.view import View, Window

NAMES = ("retina", "shrunk", "nanotrack", "colour")

_NANOTRACK_FOUND = 0.97  # the score that best told a target from none, in trials of another seed
_FEWEST = 30  # pixels of the colour that make a target


class Contestant(Protocol):
    """A tracker with a gaze."""

    def begin(self, gaze: Gaze, frame: Frame, box: Box, colour: Colour) -> None:
        """Take a new target, in the frame that comes next."""

    def step(self, frame: Frame, camera: Pinhole) -> tuple[Target, Decision]:
        """Answer a frame."""


def enter(name: str, models: Path, follower: str = "") -> Contestant | None:
    """Return one of NAMES, or None for NanoTrack if its `models` are not there."""
    if name == "nanotrack":
        return _NanoTrack(tracker) if (tracker := nanotrack(models)) else None
    if name == "colour":
        return _Centroid()
    return _Ours(follower) if name == "retina" else _Shrunk(follower)


class _Ours:
    def __init__(self, follower: str) -> None:
        tracker = Tracker(backend="cpu", follower=follower)
        self._pipeline = Pipeline(tracker, backend="cpu", saliency=open_saliency(backend="cpu"))

    def begin(self, gaze: Gaze, frame: Frame, box: Box, colour: Colour) -> None:
        self._pipeline.gaze = gaze
        self._pipeline.select(box)

    def step(self, frame: Frame, camera: Pinhole) -> tuple[Target, Decision]:
        step = self._pipeline.step(frame, camera)
        return step.target, step.decision


class _Rival:
    """A tracker that reads the whole frame. With no imagevector, its search has no saliency."""

    def begin(self, gaze: Gaze, frame: Frame, box: Box, colour: Colour) -> None:
        self._gaze, self._colour, self._fixation = gaze, colour, Fixation(Header(), box.x, box.y)

    def step(self, frame: Frame, camera: Pinhole) -> tuple[Target, Decision]:
        target = self._track(frame, camera)
        decision = self._gaze.step(target, frame.header.time)
        self._fixation = decision.fixation
        return target, decision

    def _track(self, frame: Frame, camera: Pinhole) -> Target:
        raise NotImplementedError


class _ShrunkView(View):
    """The whole frame, evenly shrunk to a number of pixels."""

    def __init__(self, frame: Frame, camera: Pinhole, fixation: Fixation, pixels: int) -> None:
        self.header, self.camera = frame.header, camera
        self.fixation = camera.clamp(*fixation.at(frame.header.time))
        self.radius = math.hypot(camera.width, camera.height)
        self._zoom = zoom = min(math.sqrt(pixels / (camera.width * camera.height)), 1)
        self._image = cv2.resize(frame.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)  # type: ignore[arg-type]

    def window(self, x: float, y: float, span: float, side: int) -> Window:
        corner = (np.array([x, y]) + 0.5 - span * (side - 1) / (2 * side)) * self._zoom - 0.5
        matrix = np.c_[span / side * self._zoom * np.eye(2), corner]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return Window(x, y, span, cv2.warpAffine(self._image, matrix, (side, side), flags=flags))

    def whole(self, side: int) -> Window:
        width, height = self.camera.width, self.camera.height
        return self.window((width - 1) / 2, (height - 1) / 2, max(width, height), side)


class _Shrunk(_Rival):
    """Our follower and its network, on a frame with as many pixels as the cortical image."""

    def __init__(self, follower: str) -> None:
        self._model = Model(follower, "follower", backend="cpu")

    def begin(self, gaze: Gaze, frame: Frame, box: Box, colour: Colour) -> None:
        super().begin(gaze, frame, box, colour)
        self._follower = Follower(self._model, box)

    def _track(self, frame: Frame, camera: Pinhole) -> Target:
        pixels = math.prod(self._model.cortex.shape)
        return self._follower.follow(_ShrunkView(frame, camera, self._fixation, pixels))


class _NanoTrack(_Rival):
    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker

    def begin(self, gaze: Gaze, frame: Frame, box: Box, colour: Colour) -> None:
        super().begin(gaze, frame, box, colour)
        corner = box.x - (box.width - 1) / 2, box.y - (box.height - 1) / 2
        self._tracker.init(frame.pixels, [round(value) for value in (*corner, *box[2:])])
        self._given: Box | None = box

    def _track(self, frame: Frame, camera: Pinhole) -> Target:
        if given := self._given:  # as is usual, it is not asked about the frame that it was shown
            self._given = None
            return _report(frame, camera, True, given)
        box = Box.from_corner(*self._tracker.update(frame.pixels)[1])
        score = self._tracker.getTrackingScore()
        return _report(frame, camera, score > _NANOTRACK_FOUND, box)


class _Centroid(_Rival):
    """The teacher of the 2019 paper's section 6.2: the centroid of the pixels of one colour."""

    def _track(self, frame: Frame, camera: Pinhole) -> Target:
        moments = cv2.moments(self._colour.mask(frame.pixels), binaryImage=True)  # type: ignore[arg-type]
        area = max(moments["m00"], 1)
        size = (math.sqrt(12 * moments[name] / area) for name in ("mu20", "mu02"))
        box = Box(moments["m10"] / area, moments["m01"] / area, *size)
        return _report(frame, camera, area >= _FEWEST, box)


def _report(frame: Frame, camera: Pinhole, found: bool, box: Box) -> Target:
    return Target(frame.header, found, found, box.x, box.y, camera, math.inf, box.width, box.height)
