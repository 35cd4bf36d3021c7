"""A model of pan-tilt motors: the simulated head, and the reckoning of real ones."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, replace

from retina_ros.devices.heads import Condition
from retina_ros.devices.poses import Pose
from retina_ros.retina.records import Header


@dataclass(frozen=True)
class Motors:
    """The limits of the simulated head, in radians and seconds. Travel is either way from zero."""

    max_speed: float = 2.0
    max_acceleration: float = 10.0
    pan_travel: float = 3.0
    tilt_travel: float = 1.0
    delay: float = 0.06
    interval: float = 0.0  # between its looks at the newest command
    speed_step: float = 0.0  # its speeds are multiples of this


@dataclass
class _Axis:
    travel: float
    angle: float = 0.0
    rate: float = 0.0
    wanted: float = 0.0

    def advance(self, seconds: float, acceleration: float) -> None:
        ramp = min(abs(self.wanted - self.rate) / acceleration, seconds)
        rate = self.rate + math.copysign(acceleration * ramp, self.wanted - self.rate)
        rate = self.wanted if ramp < seconds else rate
        self.angle += (self.rate + rate) / 2 * ramp + rate * (seconds - ramp)
        self.rate = rate
        if abs(self.angle) >= self.travel:
            self.angle, self.rate = math.copysign(self.travel, self.angle), 0.0


class SimulatedHead:
    """A head that obeys each command late, and within its limits."""

    description = "simulated"

    def __init__(self, motors: Motors | None = None) -> None:
        self._motors = motors = motors or Motors()
        self._flaws = Condition(
            Header(),
            delay=motors.delay,
            max_speed=motors.max_speed,
            pan_min=-motors.pan_travel,
            pan_max=motors.pan_travel,
            tilt_min=-motors.tilt_travel,
            tilt_max=motors.tilt_travel,
            interval=motors.interval,
            speed_step=motors.speed_step,
        )
        self._axes = _Axis(self._motors.pan_travel), _Axis(self._motors.tilt_travel)
        self._coming: deque[tuple[float, tuple[float, float]]] = deque()
        self._time: float | None = None

    def drive(self, pan_velocity: float, tilt_velocity: float, now: float) -> None:
        """Turn at these rates, once the delay has passed."""
        self._run_until(now)
        flaws = self._flaws
        rates = flaws.rounded(pan_velocity), flaws.rounded(tilt_velocity)
        self._coming.append((flaws.takes(now) + flaws.delay, rates))

    def pose(self, now: float) -> Pose:
        """Return the angles at `now`."""
        self._run_until(now)
        pan, tilt = self._axes
        return Pose(Header.at(now), pan.angle, tilt.angle, pan.rate, tilt.rate)

    def condition(self, now: float) -> Condition:
        """Say that all is well."""
        return replace(self._flaws, header=Header.at(now))

    def close(self) -> None:
        """Do nothing."""

    def _run_until(self, now: float) -> None:
        if self._time is None or now < self._time:
            self._coming = deque([(now, (0.0, 0.0))])
            self._time = now
        top = self._motors.max_speed
        while True:
            due = self._coming and self._coming[0][0] <= now
            until = self._coming[0][0] if due else now
            for axis in self._axes:
                axis.advance(until - self._time, self._motors.max_acceleration)
            self._time = until
            if not due:
                return
            for axis, rate in zip(self._axes, self._coming.popleft()[1], strict=True):
                axis.wanted = min(max(rate, -top), top)
