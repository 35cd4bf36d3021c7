"""Gaze: turns each frame's target, or its lack, into a fixation and a command for the head."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from retina_ros.devices.heads import STALE, STILL, Command, Condition, Rates
from retina_ros.devices.poses import PoseHistory
from retina_ros.gaze.motion import SHORTEST_STEP, Motion, Tracks, at_rest
from retina_ros.gaze.pursuit import Pursuit
from retina_ros.gaze.roaming import Errand, Interest, Roaming, top_speed, way_to
from retina_ros.gaze.sight import Bearing, Sight
from retina_ros.retina.records import Fixation, Header
from retina_ros.vision.saliency import Peaks
from retina_ros.vision.target import Target

STATES = ("explore", "pursue", "coast", "search", "home", "hold")

_OLDEST = 2.0  # s; the longest delay of a camera's video
_SILENT = 1.0  # s after which saliency is taken not to be running
_GLIMPSE, _SIGHTINGS = 0.15, 4  # s and frames. The head does not go after what was seen for less
_COASTING, _FLEEING = 2.5, 3.0  # s over which an unseen target slows: while coasting, and searching
_LEAD = 0.6  # of the retina's reach: a hidden target comes out ahead more often than behind
_ALL_ROUND = 3.2  # rad from home that exploring may turn
_AT_HOME = 0.015  # rad
_LONGEST_TURN = 2.5  # rad asked for at once, so that the long way round is kept to


@dataclass(frozen=True)
class GazeSettings:
    """How the head is steered. See the gaze node's parameters."""

    gain: float = 8.0
    max_speed: float = 2.0
    coast_time: float = 2.0
    search_time: float = 8.0
    explore: bool = True


@dataclass(frozen=True)
class GazeState:
    """What gaze is doing, one of STATES, and the angles of what the eye is on."""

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
    """Pursues a target. Once that is lost it coasts, searches, goes home, and explores or holds."""

    _motion: Motion | None  # of the latest sighting
    _quarry: Motion | None  # of the latest that was more than a glimpse
    _homing: Errand | None

    def __init__(self, settings: GazeSettings | None = None) -> None:
        self.settings = settings or GazeSettings()
        self.poses, self.head = PoseHistory(), Condition(Header())
        self._pursuit = Pursuit(self.settings.gain, self.settings.max_speed)
        self._time = self._peaked = -math.inf
        self._tracker_heard = self._wandering = False
        self._choice: int | None = None
        self._bearing: Bearing = (0.0, 0.0)
        self._forget()

    def step(self, target: Target, now: float) -> Decision:
        """Answer a target that arrives at `now`."""
        self._tracker_heard = True
        return self._decide(target, now)

    def attend(self, peaks: Peaks, now: float) -> Decision | None:
        """Remember a view's peaks. If there is no tracker, answer them as well."""
        self._peaked, decision, time = now, None, peaks.header.time or now
        if not self._tracker_heard:  # one that falls silent must stop the head
            nothing = Target(
                peaks.header, False, 0, *peaks.fixation, peaks.camera, peaks.view_radius
            )
            decision = self._decide(nothing, now)
        self.roaming.attention.note(peaks, self._sight(peaks, time), time)
        return decision

    def wander(self, wandering: bool) -> None:
        """Explore whatever the tracker finds, until told otherwise or a new target is chosen."""
        self._wandering = wandering
        if wandering:
            self._motion = self._quarry = self._homing = None

    def hold(self, header: Header, now: float) -> tuple[Command, GazeState]:
        """Stop the head, for want of frames."""
        self._pursuit.sent(STILL, self.head, now)
        return Command(header), GazeState(header, "hold", *self._bearing)

    def _forget(self) -> None:
        self.roaming, self._state = Roaming(), "hold"
        self._motion = self._quarry = self._homing = None

    def _sight(self, seen: Target | Peaks, time: float) -> Sight:
        return Sight(seen.camera, self.poses.at(time), seen.view_radius, self.head.measured)

    def _decide(self, target: Target, now: float) -> Decision:
        time = target.header.time or now
        period, self._time = time - self._time, time
        if period < 0:
            self._forget()
        if target.choice != self._choice:  # the last target is no longer wanted
            self._wandering &= self._choice is None
            self._choice, self._motion, self._quarry, self._homing = target.choice, None, None, None
        sight, speed = self._sight(target, time), self.head.max_speed
        # A stamp from another clock (a bag, a camera of its own) must not be extrapolated from.
        present = min(max(now, time), time + _OLDEST)
        head: Tracks | None
        if target.found and not self._wandering:
            self._state = "pursue"
            eye = head = self._pursue(sight.bearing(target.x, target.y), time, min(period, _OLDEST))
            point = target.x, target.y
        else:
            self._enter(self._next_state(sight, time, now))
            eye, head = self._seek(sight, time)
            self._bearing = eye[0].predict(time)[0], eye[1].predict(time)[0]
            point = sight.pixel(*self._bearing)
            speed = speed if self._state == "coast" else top_speed(sight, self.head)
        rates: Rates = STILL
        if head:
            period = min(max(period, SHORTEST_STEP), STALE)
            pose = self.poses.at(present)
            rates = self._pursuit.rates(head, pose, self.head, present, period, speed)
        self._pursuit.sent(rates, self.head, present)
        return Decision(
            Fixation(target.header, *point, *_drift(eye, sight, time)),
            Command(target.header, *rates),
            GazeState(target.header, self._state, *self._bearing),
        )

    def _pursue(self, bearing: Bearing, time: float, period: float) -> Tracks:
        self._bearing = bearing
        if self._motion and time - self._motion.seen <= max(STALE, 1.5 * period):
            self._motion.take(bearing, time, self.head)
        else:
            self._motion = Motion(bearing, time)
        if time - self._motion.born >= _GLIMPSE and self._motion.sightings >= _SIGHTINGS:
            self._quarry, self._homing = self._motion, None
        return self._motion.tracks

    def _next_state(self, sight: Sight, time: float, now: float) -> str:
        settings, quarry = self.settings, self._quarry
        if self._motion and time - self._motion.seen < min(_GLIMPSE, settings.coast_time):
            return "coast"
        if quarry and time - quarry.seen < settings.coast_time:
            return "coast"
        if quarry and time - quarry.seen < settings.coast_time + settings.search_time:
            return "search"
        if quarry and settings.search_time and self._can_turn:
            home = self.head.home_pan, self.head.home_tilt
            self._homing = self._homing or Errand(way_to(home, sight.pose.pan, self.head), time)
            if self._homing.distance(sight) > _AT_HOME and not self._homing.stuck(
                sight, self.head, time
            ):
                return "home"
        self._quarry = self._homing = None
        curious = settings.explore or self._wandering
        return "explore" if curious and 0 <= now - self._peaked < _SILENT else "hold"

    def _enter(self, state: str) -> None:
        if state != self._state:
            self._state = state
            self.roaming.restart()
            if state == "search" and self._motion is self._quarry:
                self.roaming.attention.forget_visits()

    @property
    def _can_turn(self) -> bool:
        return bool(self.poses) and not self.head.problem and self.head.max_speed > 0

    def _seek(self, sight: Sight, time: float) -> tuple[Tracks, Tracks | None]:
        """Return what the eye and the head should follow, while there is no target."""
        state, quarry = self._state, self._quarry
        if state == "coast":
            assert self._motion
            motion = quarry if quarry and time - self._motion.seen >= _GLIMPSE else self._motion
            tracks = motion.onward(time, _COASTING, _LEAD * sight.reach)
            return tracks, tracks if motion is quarry else None
        interest = Interest((sight.pose.pan, sight.pose.tilt), (math.inf, math.inf), 1.0)
        if state == "search" and quarry:
            pan, lost = quarry.onward(time, _FLEEING)[0].predict(time)[0], time - quarry.seen
            spreads = (1 + 0.6 * lost) * sight.reach, (0.6 + 0.1 * lost) * sight.reach
            interest = Interest((pan, quarry.bearing[1]), spreads, 3.0)
        elif state == "explore":
            level = self.head.home_tilt if self._can_turn else sight.pose.tilt
            interest = Interest((0, level), (math.inf, 0.6), 0.3)
        turning = self._can_turn and state in ("search", "explore")
        head = self.head
        if state == "explore":  # or a joint with no end stops would wind up its cables
            low, high = (head.nearest(head.home_pan + way * _ALL_ROUND, 0)[0] for way in (-1, 1))
            head = replace(head, pan_min=low, pan_max=high)
        self.roaming.step(sight, head if turning else None, interest, time)
        eye, errand = (
            at_rest(self.roaming.eye, time),
            self.roaming.errand if turning else self._homing,
        )
        if not errand:
            return eye, None
        pan = sight.pose.pan
        pan += min(max(errand.goal[0] - pan, -_LONGEST_TURN), _LONGEST_TURN)
        return eye, at_rest((pan, errand.goal[1]), time)


def _drift(tracks: Tracks, sight: Sight, time: float) -> tuple[float, float]:
    """Return the velocity across the frame of what the eye is on, in px/s."""
    step = 0.02
    (x, y), (later_x, later_y) = (
        sight.after(ahead).pixel(*(track.predict(time + ahead)[0] for track in tracks))
        for ahead in (0, step)
    )
    return (later_x - x) / step, (later_y - y) / step
