"""An estimate of where the target is going."""

from __future__ import annotations

import math

from retina_ros.retina.angles import wrap


class AngleTrack:
    """One angle of a target, with its rate and acceleration: a fading-memory polynomial filter."""

    def __init__(self, angle: float, time: float) -> None:
        self.time = time
        self._angle, self._rate, self._acceleration = angle, 0.0, 0.0

    def predict(self, time: float) -> tuple[float, float]:
        """Return the angle and its rate at a later time."""
        ahead = time - self.time
        rate = self._rate + self._acceleration * ahead
        return self._angle + (self._rate + rate) / 2 * ahead, rate

    def update(self, angle: float, time: float, memory: float, curving: bool) -> None:
        """Take in a measurement that is later than the last. Older ones fade over `memory` seconds.

        Acceleration is estimated only if `curving`: with a head whose speeds are guessed, that
        would feed its own errors back, and swing.
        """
        step = time - self.time
        expected, rate = self.predict(time)
        surprise, kept = wrap(angle - expected), math.exp(-step / memory)
        if curving:
            self._angle = expected + (1 - kept**3) * surprise
            self._rate = rate + 1.5 * (1 - kept) ** 2 * (1 + kept) * surprise / step
            self._acceleration += (1 - kept) ** 3 * surprise / step**2
        else:
            self._angle = expected + (1 - kept**2) * surprise
            self._rate, self._acceleration = rate + (1 - kept) ** 2 * surprise / step, 0.0
        self.time = time
