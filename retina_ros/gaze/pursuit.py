"""The control law that turns the head after a target."""

from __future__ import annotations

from collections import deque

from retina_ros.devices.heads import Condition
from retina_ros.devices.poses import Pose
from retina_ros.gaze.motion import Tracks
from retina_ros.retina.angles import wrap

_CAUTION = 0.4  # the most gain, times the uncertainty


class Pursuit:
    """Feeds the target's velocity forward, and corrects the error that will be left.

    A command acts `delay` seconds after it is sent. So the error is taken at that time, between
    the target's predicted place and the head's once the commands on their way have acted.
    """

    def __init__(self, gain: float, max_speed: float) -> None:
        self._gain, self._max_speed = gain, max_speed
        self._sent: deque[tuple[float, float, float]] = deque(maxlen=1000)

    def rates(
        self,
        tracks: Tracks,
        head: Pose,
        condition: Condition,
        now: float,
        period: float,
        speed: float,
    ) -> tuple[float, float]:
        """Return rates up to `speed`, for a head at `head` now and a command every `period`."""
        # Neither a slow camera nor a head of uncertain timing may overshoot.
        gain, delay = (
            min(self._gain, 0.7 / period, _CAUTION / (condition.uncertainty or 1e-9)),
            condition.delay,
        )
        rates, speed = [], min(speed, self._max_speed)
        for track, angle, coming in zip(
            tracks, (head.pan, head.tilt), self._coming(now, delay), strict=True
        ):
            error = wrap(track.predict(now + delay)[0] - angle - coming)
            rate = track.predict(now + delay + period / 2)[1] + gain * error
            rates.append(min(max(rate, -speed), speed))
        return rates[0], rates[1]

    def sent(self, rates: tuple[float, float], now: float) -> None:
        """Note a command as it is sent."""
        if self._sent and now < self._sent[-1][0]:
            self._sent.clear()
        self._sent.append((now, *rates))

    def _coming(self, now: float, delay: float) -> tuple[float, float]:
        pan = tilt = 0.0
        end, horizon = now, now - delay
        for time, pan_rate, tilt_rate in reversed(self._sent):
            span = max(end - max(time, horizon), 0)
            pan, tilt, end = pan + pan_rate * span, tilt + tilt_rate * span, time
            if time <= horizon:
                break
        return pan, tilt
