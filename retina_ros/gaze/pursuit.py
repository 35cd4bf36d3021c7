"""The control law that turns the head after a target."""

from __future__ import annotations

from collections import deque

from retina_ros.devices.heads import Condition, Rates
from retina_ros.devices.poses import Pose
from retina_ros.gaze.motion import SHORTEST_STEP, Tracks
from retina_ros.retina.angles import wrap

_CAUTION = 0.4  # the most gain, times the uncertainty


class Pursuit:
    """Feeds the target's velocity forward, and corrects the error that will be left.

    A command waits for the head's next beat, and acts `delay` seconds after that. So the error is
    taken then, between the target's predicted place and the head's once the commands on their way
    have acted.
    """

    def __init__(self, gain: float, max_speed: float) -> None:
        self._gain, self._max_speed = gain, max_speed
        self._taken: deque[tuple[float, float, float]] = deque(maxlen=1000)

    def rates(
        self, tracks: Tracks, pose: Pose, head: Condition, now: float, period: float, speed: float
    ) -> Rates:
        """Return rates up to `speed`, for a head at `pose` now and a command every `period`."""
        period, taken = max(period, head.interval), head.takes(now)
        # Neither a slow camera nor a head of uncertain timing may overshoot.
        gain = min(self._gain, 0.7 / period, _CAUTION / (head.uncertainty or 1e-9))
        rates, speed, acts = [], min(speed, self._max_speed), taken + head.delay
        coming = self._coming(now - head.delay, taken)
        for track, angle, turn in zip(tracks, (pose.pan, pose.tilt), coming, strict=True):
            error = wrap(track.predict(acts)[0] - angle - turn)
            rate = track.predict(acts + period / 2)[1] + gain * error
            rates.append(min(max(head.rounded(rate), -speed), speed))
        return rates[0], rates[1]

    def sent(self, rates: Rates, head: Condition, now: float) -> None:
        """Note a command as it is sent. It replaces any that is still waiting for the beat."""
        while self._taken and self._taken[-1][0] > now - SHORTEST_STEP:
            self._taken.pop()
        self._taken.append((head.takes(now), *rates))

    def _coming(self, start: float, end: float) -> Rates:
        """Return the turn from the commands that the head holds between two times."""
        pan = tilt = 0.0
        for time, pan_rate, tilt_rate in reversed(self._taken):
            span = max(end - max(time, start), 0)
            pan, tilt, end = pan + pan_rate * span, tilt + tilt_rate * span, min(time, end)
            if time <= start:
                break
        return pan, tilt
