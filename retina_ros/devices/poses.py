"""Where a head points, and where it pointed."""

from __future__ import annotations

import bisect
from collections import deque
from dataclasses import dataclass

from retina_ros.retina.angles import wrap
from retina_ros.retina.records import Header

_LONGEST_GUESS = 0.2  # s past the last report for which the head is taken to keep moving


@dataclass(frozen=True)
class Pose:
    """The angles of the optical axis at the header's time, in radians, and their rates.

    `roll` is about that axis, and positive with the camera's right side down.
    """

    header: Header
    pan: float = 0.0
    tilt: float = 0.0
    pan_velocity: float = 0.0
    tilt_velocity: float = 0.0
    roll: float | None = None

    def after(self, seconds: float) -> Pose:
        """Carry the pose on at its present rates."""
        return Pose(
            Header(self.header.nanoseconds + round(seconds * 1e9), self.header.frame_id),
            self.pan + self.pan_velocity * seconds,
            self.tilt + self.tilt_velocity * seconds,
            self.pan_velocity,
            self.tilt_velocity,
            self.roll,
        )


class PoseHistory:
    """The head's recent poses. With none, there is no head, and the camera stands still."""

    def __init__(self) -> None:
        self._poses: deque[Pose] = deque(maxlen=2000)

    def add(self, pose: Pose) -> None:
        """Remember a pose. One from before the last means that the clock went back."""
        if self._poses and pose.header.time == self._poses[-1].header.time:
            self._poses.pop()
        elif self._poses and pose.header.time < self._poses[-1].header.time:
            self._poses.clear()
        self._poses.append(pose)

    def __bool__(self) -> bool:
        return bool(self._poses)

    def at(self, time: float) -> Pose:
        """Return the pose at a time, between reports or a little past the last."""
        if not self._poses:
            return Pose(Header.at(time))
        before = self._poses[-1]
        if (elapsed := time - before.header.time) > _LONGEST_GUESS:
            last = before.after(_LONGEST_GUESS)
            return Pose(last.header, last.pan, last.tilt, roll=last.roll)
        if elapsed >= 0:
            return before.after(elapsed)
        index = bisect.bisect(self._poses, time, key=lambda pose: pose.header.time)
        if index == 0:
            return self._poses[0]
        before, after = self._poses[index - 1], self._poses[index]
        span = after.header.time - before.header.time
        rates = wrap(after.pan - before.pan) / span, (after.tilt - before.tilt) / span
        start = Pose(before.header, before.pan, before.tilt, *rates, before.roll)
        return start.after(time - before.header.time)
