"""What every pan-tilt head looks like."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from retina_ros.devices.poses import Pose
from retina_ros.retina.records import Header

STALE = 0.3  # s

Rates = tuple[float, float]  # of pan and tilt, in rad/s
STILL = (0.0, 0.0)

_EXACT = 1e-6


@dataclass(frozen=True)
class Command:
    """Rates for the head, in rad/s. The header is that of the frame they came from."""

    header: Header
    pan_velocity: float = 0.0
    tilt_velocity: float = 0.0


@dataclass(frozen=True)
class Condition:
    """What others need to know of a head, besides its angles. See PanTiltState.msg."""

    header: Header
    problem: str = ""
    measured: bool = True
    zoom: float = 1.0
    delay: float = 0.06
    uncertainty: float = 0.0
    max_speed: float = 20.0
    pan_min: float = -1000.0
    pan_max: float = 1000.0
    tilt_min: float = -1.57
    tilt_max: float = 1.57
    home_pan: float = 0.0
    home_tilt: float = 0.0
    interval: float = 0.0
    beat: float = 0.0
    speed_step: float = 0.0

    def __post_init__(self) -> None:
        small = self.delay, self.uncertainty, self.interval, self.speed_step
        if not (0.1 <= self.zoom <= 1000 and all(0 <= value <= 10 for value in small)):
            raise ValueError(f"a zoom, time or step is out of range: {self}")
        if not (
            self.max_speed >= 0 and self.pan_min <= self.pan_max and self.tilt_min <= self.tilt_max
        ):
            raise ValueError(f"its limits leave the head no room: {self}")

    @property
    def lag(self) -> float:
        """The mean time from a command to the head's response."""
        return self.delay + self.interval / 2

    def takes(self, now: float) -> float:
        """Return when the head will take a command that is sent now."""
        if self.interval < _EXACT:
            return now
        return now + max((self.beat - now + _EXACT) % self.interval - _EXACT, 0)

    def rounded(self, rate: float) -> float:
        """Return the nearest of the head's speeds."""
        return round(rate / self.speed_step) * self.speed_step if self.speed_step > _EXACT else rate

    def nearest(self, pan: float, tilt: float) -> tuple[float, float]:
        """Return the angles within the head's travel that are nearest to these."""
        return min(max(pan, self.pan_min), self.pan_max), min(
            max(tilt, self.tilt_min), self.tilt_max
        )


class Head(Protocol):
    """A gimbal. No method but `close` may block."""

    @property
    def description(self) -> str:
        """What and where it is."""

    def drive(self, pan_velocity: float, tilt_velocity: float, now: float) -> None:
        """Turn at these rates; zeros stop it. This is called many times a second, even at rest."""

    def pose(self, now: float) -> Pose | None:
        """Return the latest angles, if any are known."""

    def condition(self, now: float) -> Condition:
        """Say how the head is. While it has a problem, it is given only zeros."""

    def close(self) -> None:
        """Make sure that the last stop has gone out, and let go."""
