"""Estimates of where the head was, and of where the target is going."""

from __future__ import annotations

import bisect
import math
from collections import deque

from retina_ros.devices.heads import Pose
from retina_ros.retina.angles import wrap
from retina_ros.retina.records import Header

_LONGEST_GUESS = 0.2  # s past the last report for which the head is taken to keep moving


class PoseHistory:
    """The head's recent poses. With none, there is no head, and the camera stands still."""

    def __init__(self) -> None:
        self._poses: deque[Pose] = deque(maxlen=1000)

    def add(self, pose: Pose) -> None:
        """Remember a pose. One no later than the last means that the clock stalled or went back."""
        if self._poses and pose.header.time <= self._poses[-1].header.time:
            self._poses.clear()
        self._poses.append(pose)

    def at(self, time: float) -> Pose:
        """Return the pose at a time, between reports or a little past the last."""
        if not self._poses:
            return Pose(Header.at(time))
        index = bisect.bisect(self._poses, time, key=lambda pose: pose.header.time)
        if index == 0:
            return self._poses[0]
        before = self._poses[index - 1]
        elapsed = time - before.header.time
        if index == len(self._poses):
            if elapsed <= _LONGEST_GUESS:
                return before.after(elapsed)
            last = before.after(_LONGEST_GUESS)
            return Pose(last.header, last.pan, last.tilt)
        after = self._poses[index]
        span = after.header.time - before.header.time
        rates = wrap(after.pan - before.pan) / span, (after.tilt - before.tilt) / span
        return Pose(before.header, before.pan, before.tilt, *rates).after(elapsed)


class AngleTrack:
    """One angle of a target, with its rate and acceleration: a fading-memory polynomial filter."""

    _MEMORY = 0.08  # s

    def __init__(self, angle: float, time: float) -> None:
        self.time = time
        self._angle, self._rate, self._acceleration = angle, 0.0, 0.0

    def predict(self, time: float) -> tuple[float, float]:
        """Return the angle and its rate at a later time."""
        ahead = time - self.time
        rate = self._rate + self._acceleration * ahead
        return self._angle + (self._rate + rate) / 2 * ahead, rate

    def update(self, angle: float, time: float) -> None:
        """Take in a measurement that is later than the last."""
        step = time - self.time
        expected, rate = self.predict(time)
        surprise, kept = wrap(angle - expected), math.exp(-step / self._MEMORY)
        self._angle = expected + (1 - kept**3) * surprise
        self._rate = rate + 1.5 * (1 - kept) ** 2 * (1 + kept) * surprise / step
        self._acceleration += (1 - kept) ** 3 * surprise / step**2
        self.time = time
