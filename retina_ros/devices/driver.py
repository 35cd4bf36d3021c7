"""The driver: everything that stands between a command and any head."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from retina_ros.devices.heads import STALE, STILL, Command, Condition, Head, Rates
from retina_ros.devices.poses import Pose
from retina_ros.retina.angles import wrap

_BRAKING = 0.25  # s, beyond the head's delay, over which it slows towards a limit or home
_JOG_PRIORITY = 2.0  # s for which a jog shuts out other commands
_HOMING_PATIENCE = 15.0  # s
_AT_HOME = 0.015  # rad


@dataclass(frozen=True)
class Limits:
    """What a head may do, in radians and seconds."""

    max_speed: float = 1.0
    pan_min: float = -1000.0
    pan_max: float = 1000.0
    tilt_min: float = -1.57
    tilt_max: float = 1.57
    home_pan: float = 0.0
    home_tilt: float = 0.0
    timeout: float = STALE

    def __post_init__(self) -> None:
        if not (self.pan_min < self.pan_max and self.tilt_min < self.tilt_max):
            raise ValueError("pan_min must be less than pan_max, and tilt_min than tilt_max")


class Driver:
    """Passes on only sound commands, within limits, and stops the head when they cease.

    `now` is the clock that stamps messages. `steady` is one that cannot stall or jump. Commands
    carry their frame's stamp, so they may be older than the timeout by `video_delay`.
    """

    def __init__(self, head: Head, limits: Limits, video_delay: float = 0.0) -> None:
        self.head, self.enabled = head, True
        self._limits, self._video_delay = limits, video_delay
        self._rates: Rates | None = STILL  # None is homing
        self._deadline, self._jogged = math.inf, -math.inf
        self._clock, self._clock_moved = math.nan, math.inf
        self._stalled, self._turned, self._way_home = False, 0.0, STILL

    @property
    def turning(self) -> bool:
        """Whether the head has been asked to turn."""
        return self._rates != STILL

    def command(self, command: Command, now: float, steady: float, jog: bool = False) -> None:
        """Obey a command, or raise ValueError. A zero stamp means now. A jog goes first."""
        rates, timeout = (command.pan_velocity, command.tilt_velocity), self._limits.timeout
        if not all(map(math.isfinite, rates)):
            raise ValueError(f"its rates {rates} are not finite")
        age = now - command.header.time if command.header.nanoseconds else 0
        if not -timeout <= age <= timeout + self._video_delay:
            when = f"{age:.2f} s old" if age > 0 else f"{-age:.2f} s in the future"
            raise ValueError(f"its stamp is {when}, and the timeout is {timeout} s")
        if jog:
            self._jogged = steady
        elif self._rates is None or steady - self._jogged < _JOG_PRIORITY:
            return
        self._rates, self._deadline = rates, steady + timeout
        self.watch(now, steady)

    def go_home(self, now: float, steady: float) -> None:
        """Turn to the home position, deaf to all but jogs until it is there."""
        if problem := self.condition(now).problem:
            raise ValueError(problem)
        self._rates, self._deadline, self._turned = None, steady + _HOMING_PATIENCE, steady

    def watch(self, now: float, steady: float) -> bool:
        """Drive the head. Call this often. It says whether it stopped for want of commands."""
        if now != self._clock:
            self._clock, self._clock_moved = now, steady
        self._stalled = steady - self._clock_moved >= self._limits.timeout
        condition, pose = self.condition(now), self.head.pose(now)
        expired = steady >= self._deadline and self._rates not in (STILL, None)
        if condition.problem or pose is None or steady >= self._deadline:
            self.stop(now)
            return expired
        limits, braking = self._limits, _BRAKING + 2 * condition.lag + condition.uncertainty
        rates = self._homeward(pose, braking, steady) if self._rates is None else self._rates
        self.head.drive(
            limit(rates[0], pose.pan, limits.pan_min, limits.pan_max, limits.max_speed, braking),
            limit(rates[1], pose.tilt, limits.tilt_min, limits.tilt_max, limits.max_speed, braking),
            now,
        )
        return False

    def stop(self, now: float) -> None:
        """Stop the head, and forget what it was doing."""
        self._rates, self._deadline = STILL, math.inf
        self.head.drive(0.0, 0.0, now)

    def condition(self, now: float) -> Condition:
        """Return the head's condition, with the driver's limits and any reason to hold it still."""
        own, limits = self.head.condition(now), self._limits
        lows, highs = (
            own.nearest(limits.pan_min, limits.tilt_min),
            own.nearest(limits.pan_max, limits.tilt_max),
        )
        condition = replace(
            own,
            max_speed=min(own.max_speed, limits.max_speed),
            pan_min=lows[0],
            pan_max=highs[0],
            tilt_min=lows[1],
            tilt_max=highs[1],
            home_pan=limits.home_pan,
            home_tilt=limits.home_tilt,
        )
        if not self.enabled:
            return replace(condition, problem="the head is disabled")
        if self._stalled:
            return replace(condition, problem="the clock has stalled")
        return condition

    def _homeward(self, pose: Pose, braking: float, steady: float) -> Rates:
        """Return the rates that lead home, and end the homing once there."""
        limits = self._limits
        errors = limits.home_pan - pose.pan, limits.home_tilt - pose.tilt
        if limits.pan_min <= pose.pan + wrap(errors[0]) <= limits.pan_max:
            errors = wrap(errors[0]), errors[1]
        if math.dist(errors, self._way_home) > _AT_HOME / 5:
            self._turned, self._way_home = steady, errors
        # A dead band, or a limit, may hold it short of home.
        if math.hypot(*errors) < _AT_HOME or steady - self._turned > 2 * braking + 1:
            self._rates = STILL
            return STILL
        return errors[0] / braking, errors[1] / braking


def limit(rate: float, angle: float, low: float, high: float, top: float, braking: float) -> float:
    """Slow a rate so that it comes to rest at a limit. From beyond one, it may only come back."""
    return min(
        max(rate, -top, min((low - angle) / braking, 0.0)), top, max((high - angle) / braking, 0.0)
    )
