"""What the page shows. The loop's thread only pins values up; the server's threads draw them."""

from __future__ import annotations

import base64
import json
import math
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import cv2

from retina_ros.devices.heads import Condition
from retina_ros.devices.poses import Pose, PoseHistory
from retina_ros.gaze.gaze import GazeState
from retina_ros.gaze.sight import Sight
from retina_ros.retina import Layout, encodings
from retina_ros.retina.records import Frame, Header, ImageVector, Pinhole
from retina_ros.vision.box import Box
from retina_ros.vision.follower import within_reach
from retina_ros.vision.target import Target
from retina_ros.vision.tracker import RECALL

PANELS = ("backprojection", "saliency", "opponent", "pyramid", "gabor")  # each has NAME/image

_PLOT, _PATH = 10.0, 3.0  # s of history in a plot, and in the scan path
_FINEST = 0.02  # s between the points of either
_FRESH = 1.0  # s after which a topic counts as silent
_REDRAW = 0.03  # s for which every browser gets the same answer
_LONGEST_WAIT = 0.05  # s for the gap between two frames, in which drawing delays neither
_WIDEST, _QUALITY = 960, 80  # of a JPEG picture
_FOVEA = 0.1  # of the radius, where the shipped 50k retina is evenly dense
_LOOKS = 4000  # frames that a box may have been drawn on


@dataclass(frozen=True)
class _Look:
    """An imagevector without its samples, and where the head pointed."""

    header: Header
    camera: Pinhole
    fixation: tuple[int, int]
    radius: float
    pose: Pose

    @property
    def sight(self) -> Sight:
        return Sight(self.camera, self.pose, self.radius)


class Board:
    """The latest of everything. No method but `state` does more than store a reference."""

    def __init__(self) -> None:
        self.poses, self.recorder = PoseHistory(), {"bag": "", "problem": ""}
        self.layout: Layout | None = None
        self._latest: dict[str, tuple[float, Any]] = {}
        self._frames: deque[Frame] = deque(maxlen=3)
        self._looks: deque[_Look] = deque(maxlen=_LOOKS)
        self._targets: deque[Target] = deque(maxlen=8)
        self._series: dict[str, deque[tuple[float, ...]]] = {
            name: deque(maxlen=round(_PLOT / _FINEST)) for name in ("error", "latency", "path")
        }
        self._drawing, self._lull = threading.Lock(), threading.Event()
        self._drawn: dict[str, tuple[float, bytes]] = {}

    def pin(self, name: str, value: Any) -> None:
        """Keep the newest picture of a panel, or the head's condition."""
        self._latest[name] = time.monotonic(), value

    def on_frame(self, frame: Frame) -> None:
        """Keep a few, so that one can be shown with what was found in it."""
        self._frames.append(frame)
        self.pin("camera", frame)
        self._lull.set()  # in one process, the loop has answered the frame by now

    def on_vector(self, vector: ImageVector) -> None:
        """Note where the retina was."""
        known = self.layout and self.layout.id == vector.retina_id
        radius = self.layout.radius * vector.scale if self.layout and known else 0.0
        pose = self.poses.at(vector.header.time)
        if self._looks and vector.header.time < self._looks[-1].header.time:  # a bag has looped
            self._looks = deque(maxlen=_LOOKS)
        self._looks.append(_Look(vector.header, vector.camera, vector.fixation, radius, pose))
        self.pin("look", self._looks[-1])

    def on_target(self, target: Target) -> None:
        """Note the target, and its angle from the optical axis."""
        self._targets.append(target)
        if target.found:
            forward, *aside = target.camera.ray(target.x, target.y)
            self._plot("error", math.degrees(math.atan2(math.hypot(*aside), forward)))

    def on_gaze(self, state: GazeState, now: float) -> None:
        """Note a state, which gaze publishes with each command."""
        self.pin("gaze", state)
        if state.header.frame_id or state.state != "hold":  # or it answers silence, and no frame
            self._plot("latency", 1000 * (now - state.header.time))
            self._plot("path", state.pan, state.tilt)

    def state(self, panel: str) -> bytes:
        """Return everything as JSON, with the picture of one of PANELS."""
        with self._drawing:
            if time.monotonic() - self._drawn.get(panel, (-math.inf,))[0] > _REDRAW:
                self._lull.clear()
                self._lull.wait(_LONGEST_WAIT)
                now = time.monotonic()
                self._drawn[panel] = now, json.dumps(self._describe(panel, now)).encode()
            return self._drawn[panel][1]

    def place(self, box: Box, nanoseconds: int) -> tuple[Box, int]:
        """Return a box that was drawn on some frame, and a stamp, as the tracker can use them.

        It can catch up from a recent frame, if the retina has covered the box since. Otherwise the
        box is taken to stand still, and is moved on by how far the head has turned.
        """
        looks = list(self._looks)
        stamps = [look.header.nanoseconds for look in looks]
        if nanoseconds not in stamps:
            raise ValueError("that picture is too old: choose again")
        looks = looks[stamps.index(nanoseconds) :]
        bearing, stamp = looks[0].sight.bearing(box.x, box.y), 0
        place = Box(*looks[-1].sight.pixel(*bearing), *box[2:])
        for look in reversed(looks):
            moved = Box(*look.sight.pixel(*bearing), *box[2:])
            forgotten = looks[-1].header.time - look.header.time > 0.8 * RECALL
            if forgotten or not within_reach(moved, look.fixation, look.radius):
                break
            place, stamp = moved, look.header.nanoseconds
        return place, stamp

    def _plot(self, name: str, *values: float) -> None:
        series, now = self._series[name], time.monotonic()
        if not series or now - series[-1][0] >= _FINEST:
            series.append((now, *values))

    def _describe(self, panel: str, now: float) -> dict[str, Any]:
        fresh = {
            name: value for name, (at, value) in self._latest.copy().items() if now - at < _FRESH
        }
        series = {name: list(points) for name, points in self._series.items()}
        head: Condition | None = fresh.get("head")
        state = {
            "gaze": fresh["gaze"].state if "gaze" in fresh else "",
            "head": head and head.problem,
            **self.recorder,
            "cortex": _jpeg(fresh.get("cortex")),
            "panel": _jpeg(fresh.get(panel)),
            **{
                name: [
                    (round(at - now, 2), round(v, 2)) for at, v in series[name] if now - at < _PLOT
                ]
                for name in ("error", "latency")
            },
        }
        if "look" not in fresh:
            return {**state, "camera": _jpeg(fresh.get("camera"))}
        frames = {frame.header: frame for frame in list(self._frames)}
        looks = list(self._looks)[:-9:-1] or [fresh["look"]]
        look = next((look for look in looks if look.header in frames), looks[0])
        target = next((t for t in list(self._targets) if t.header == look.header and t.found), None)
        sight = look.sight
        path = (sight.pixel(pan, tilt) for at, pan, tilt in series["path"] if now - at < _PATH)
        return {
            **state,
            "camera": _jpeg(frames.get(look.header, fresh.get("camera"))),
            "view": {
                "stamp": str(look.header.nanoseconds),  # too large for JavaScript's numbers
                "size": (look.camera.width, look.camera.height),
                "fixation": look.fixation,
                "radii": (_FOVEA * look.radius, look.radius),
                "target": target and target.box,
                "path": [(round(x), round(y)) for x, y in path],
            },
        }


def _jpeg(frame: Frame | None) -> str | None:
    if frame is None:
        return None
    pixels: Any = encodings.to_bgr(frame)
    height, width, _ = pixels.shape
    if (shrink := max(height, width) / _WIDEST) > 1:
        pixels = cv2.resize(pixels, (math.ceil(width / shrink), math.ceil(height / shrink)))
    data = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1]
    return f"data:image/jpeg;base64,{base64.b64encode(data.data).decode()}"
