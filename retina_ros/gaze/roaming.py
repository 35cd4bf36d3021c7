"""Looking about: the eye jumps between points in the frame, while the head turns to new ground."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from retina_ros.devices.heads import Condition
from retina_ros.gaze.attention import Attention
from retina_ros.gaze.sight import Bearing, Sight, separations

DWELL = 0.2  # s at each fixation

_MARGIN = 0.08  # of the frame's half sides, in which the eye does not settle
_PACE = 2.5  # the head's top speed, in the retina's reach a second
_RESTLESS = 0.6  # curiosity that the head has, beyond the eye's
_RESOLVE = 0.3  # extra worth of keeping to an errand, so that the head does not dither
_PROGRESS = 0.01  # rad


@dataclass(frozen=True)
class Interest:
    """Where looking should pay: about a bearing, within these spreads of pan and tilt.

    `curiosity` weighs a direction that has not been seen against a peak of full strength.
    """

    bearing: Bearing
    spreads: tuple[float, float]
    curiosity: float

    def weights(self, bearings: Any) -> Any:
        """Return a weight for each of K×2 directions."""
        offsets = (bearings - self.bearing + math.pi) % math.tau - math.pi
        return np.exp(-0.5 * ((offsets / self.spreads) ** 2).sum(axis=1)) + 1e-3


class Errand:
    """A turn of the head to some angles, which is given up if an end stop is in the way."""

    def __init__(self, goal: Bearing, time: float) -> None:
        self.goal = goal
        self._nearest, self._gained = math.inf, time

    def distance(self, sight: Sight) -> float:
        """Return the angle that is left."""
        return math.dist(self.goal, (sight.pose.pan, sight.pose.tilt))

    def stuck(self, sight: Sight, head: Condition, time: float) -> bool:
        """Say whether the head has come no nearer for a while."""
        if (distance := self.distance(sight)) < self._nearest - _PROGRESS:
            self._nearest, self._gained = distance, time
        return time - self._gained > 1 + 2 * (head.lag + head.uncertainty)


class Roaming:
    """Chooses, at each saccade, a bearing for the eye and an errand for the head."""

    def __init__(self) -> None:
        self.attention = Attention()
        self.eye: Bearing = (0.0, 0.0)
        self.errand: Errand | None = None
        self._wanted: Any = self.eye  # what the errand is to see
        self._chosen = -math.inf

    def restart(self) -> None:
        """Choose afresh at the next step."""
        self.errand, self._chosen = None, -math.inf

    def step(self, sight: Sight, head: Condition | None, interest: Interest, time: float) -> None:
        """Move on if it is time. With no `head`, only the eye moves."""
        if time - self._chosen < DWELL - 1e-3:
            return
        self._chosen = time
        if head and self.errand and self.errand.stuck(sight, head, time):
            self.attention.inhibit(self._wanted, time)
            self.errand = None
        bearings, appeal, novelty = self.attention.options(sight, time)
        weights = interest.weights(bearings)
        values = (appeal + interest.curiosity * novelty) * weights
        shown = sight.shows(bearings, _MARGIN) & sight.after(DWELL).shows(bearings, 0)
        self.eye = sight.bearing(sight.camera.width // 2, sight.camera.height // 2)
        if shown.any():
            self.eye = tuple(bearings[(values * shown).argmax()].tolist())  # type: ignore[assignment]
        self.attention.inhibit(self.eye, time)
        if head:
            self._send(sight, head, bearings, values + _RESTLESS * novelty * weights, time)

    def _send(self, sight: Sight, head: Condition, bearings: Any, values: Any, time: float) -> None:
        """Turn to the most value for the time that it takes, allowing for the head's momentum."""
        soon = sight.pose.after(head.lag + DWELL)
        goals = np.array([way_to(bearing, sight.pose.pan, head) for bearing in bearings.tolist()])
        travel = np.abs(goals - (soon.pan, soon.tilt)).max(axis=1)
        short = np.hypot(*((goals - bearings + math.pi) % math.tau - math.pi).T)
        # Near things are seen on the way, so the head is drawn to where much is to be had.
        company = np.exp(-2 * (separations(bearings, bearings) / sight.reach) ** 2) @ values**3
        worth = (values + np.cbrt(company)) * (short < 0.7 * sight.reach)
        if self.errand:
            worth *= 1 + _RESOLVE * (
                np.abs(goals - self.errand.goal).max(axis=1) < 0.3 * sight.reach
            )
        best = (worth / (1 + travel / max(top_speed(sight, head), 1e-3))).argmax()
        goal = goals[best, 0].item(), goals[best, 1].item()
        if not self.errand or math.dist(goal, self.errand.goal) > 0.1 * sight.reach:
            self.errand, self._wanted = Errand(goal, time), tuple(bearings[best].tolist())


def top_speed(sight: Sight, head: Condition) -> float:
    """Return the rate at which the scene can still be taken in."""
    return min(head.max_speed, _PACE * sight.reach)


def way_to(bearing: Bearing, pan: float, head: Condition) -> Bearing:
    """Return the head's angles for a bearing: the short way from `pan`, if its travel allows."""
    near = pan + math.remainder(bearing[0] - pan, math.tau)
    far = near - math.copysign(math.tau, near - pan)
    goals = [head.nearest(each, bearing[1]) for each in (near, far)]
    return goals[1] if abs(goals[1][0] - far) < abs(goals[0][0] - near) else goals[0]
