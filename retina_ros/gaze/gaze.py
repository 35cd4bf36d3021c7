"""Gaze: turns each target into a fixation for the eye and a command for the head."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

from retina_ros.devices.heads import STALE, Command, Condition
from retina_ros.devices.poses import Pose, PoseHistory
from retina_ros.gaze.motion import AngleTrack
from retina_ros.gaze.pursuit import Pursuit
from retina_ros.retina.angles import angles, direction, to_camera, to_world, wrap
from retina_ros.retina.records import Fixation, Header
from retina_ros.vision.target import Target

_JUMP = 0.12  # rad from its prediction, past which a target is taken for a new one
_MEMORY = 0.08  # s over which the target's motion is estimated, with a head of sure timing
_WARINESS = 2.0  # and otherwise, in multiples of its uncertainty
_SURE = 0.15  # s of uncertainty below which the target's acceleration is estimated too
_OLDEST = 2.0  # s; the longest delay of a camera's video
_WAIT = 0.5  # s for which the eye stays where the target vanished
_DWELL = 0.2  # s at each fixation while the eye looks round the frame
_SHORTEST_STEP = 1e-4  # s


@dataclass(frozen=True)
class GazeSettings:
    """How the head is steered. See the gaze node's parameters."""

    gain: float = 8.0
    max_speed: float = 2.0


@dataclass(frozen=True)
class GazeState:
    """What gaze is doing, "pursue" or "hold", and the angles of what it pursued last."""

    header: Header
    state: str
    pan: float
    tilt: float


@dataclass(frozen=True)
class Decision:
    """Gaze's answer to one frame."""

    fixation: Fixation
    command: Command
    state: GazeState


class Gaze:
    """Pursues the target. When it is lost the head holds still, and only the eye looks about."""

    def __init__(self, settings: GazeSettings | None = None) -> None:
        settings = settings or GazeSettings()
        self.poses, self.head = PoseHistory(), Condition(Header())
        self._pursuit = Pursuit(settings.gain, settings.max_speed)
        self._tracks: tuple[AngleTrack, AngleTrack] | None = None
        self._bearing = (0.0, 0.0)
        self._time = -math.inf
        self._scan_from: float | None = None

    def step(self, target: Target, now: float) -> Decision:
        """Answer a target that arrives at `now`."""
        time = target.header.time or now
        period, self._time = time - self._time, time
        if period < 0:
            self._tracks = self._scan_from = None
        if not target.found:
            return Decision(self._scan(target, time), *self.hold(target.header, now))
        pose = self.poses.at(time)
        # A reckoned tilt may be far out, and is then no ground for turning pan faster.
        unsure = 0.0 if self.head.measured else pose.tilt
        ray = target.camera.ray(target.x, target.y)
        pan, tilt = angles(to_world(ray, pose.pan, pose.tilt - unsure, pose.roll or 0))
        self._bearing = pan, tilt + unsure
        tracks = self._follow(time)
        self._scan_from = time + _WAIT
        # A stamp from another clock (a bag, a camera of its own) must not be extrapolated from.
        present = min(max(now, time), time + _OLDEST)
        period = min(max(period, _SHORTEST_STEP), STALE)
        rates = self._pursuit.rates(tracks, self.poses.at(present), self.head, present, period)
        self._pursuit.sent(rates, present)
        return Decision(
            Fixation(
                target.header, target.x, target.y, *_drift(tracks, pose, target, time, unsure)
            ),
            Command(target.header, *rates),
            GazeState(target.header, "pursue", *self._bearing),
        )

    def hold(self, header: Header, now: float) -> tuple[Command, GazeState]:
        """Stop the head."""
        self._pursuit.sent((0.0, 0.0), now)
        return Command(header), GazeState(header, "hold", *self._bearing)

    def _follow(self, time: float) -> tuple[AngleTrack, AngleTrack]:
        pan, tilt = self._bearing
        if (tracks := self._tracks) and time - tracks[0].time <= STALE:
            surprise = wrap(pan - tracks[0].predict(time)[0]), tilt - tracks[1].predict(time)[0]
            if math.hypot(*surprise) < _JUMP + self.head.uncertainty:
                if time - tracks[0].time >= _SHORTEST_STEP:
                    memory = max(_MEMORY, _WARINESS * self.head.uncertainty)
                    tracks[0].update(pan, time, memory, self.head.uncertainty < _SURE)
                    tracks[1].update(tilt, time, memory, self.head.uncertainty < _SURE)
                return tracks
        self._tracks = AngleTrack(pan, time), AngleTrack(tilt, time)
        return self._tracks

    def _scan(self, target: Target, time: float) -> Fixation:
        if self._scan_from is None:
            self._scan_from = time
        if time < self._scan_from:
            return Fixation(target.header, target.x, target.y)
        points = _scan_points(target.camera.width, target.camera.height, target.view_radius)
        return Fixation(
            target.header, *points[int((time - self._scan_from) / _DWELL) % len(points)]
        )


def _drift(
    tracks: tuple[AngleTrack, AngleTrack], pose: Pose, target: Target, time: float, unsure: float
) -> tuple[float, float]:
    """Return the target's velocity across the frame, in px/s."""
    step, pixels = 0.02, []
    for ahead in (0, step):
        head = pose.after(ahead)
        ray = direction(
            tracks[0].predict(time + ahead)[0], tracks[1].predict(time + ahead)[0] - unsure
        )
        pixels.append(
            target.camera.pixel(to_camera(ray, head.pan, head.tilt - unsure, head.roll or 0))
        )
    return (pixels[1][0] - pixels[0][0]) / step, (pixels[1][1] - pixels[0][1]) / step


@functools.lru_cache(maxsize=4)
def _scan_points(width: int, height: int, radius: float) -> list[tuple[float, float]]:
    """Return the centre, then enough fixations for the retina to have covered the whole frame."""
    columns, rows = (min(1 + int(side / (1.3 * radius)), 64) for side in (width, height))
    centre = (float(width // 2), float(height // 2))
    grid = [
        ((column + 0.5) * width / columns, (row + 0.5) * height / rows)
        for row in range(rows)
        for column in range(columns)
    ]
    return [centre, *sorted(grid, key=lambda point: math.dist(point, centre))]
