"""What every pan-tilt head looks like, and the driver that guards it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

from retina_ros.retina.records import Header

STALE = 0.3  # s


@dataclass(frozen=True)
class Command:
    """Rates for the head, in rad/s. The header is that of the frame they came from."""

    header: Header
    pan_velocity: float = 0.0
    tilt_velocity: float = 0.0


@dataclass(frozen=True)
class Pose:
    """The angles of the optical axis at the header's time, in radians, and their rates."""

    header: Header
    pan: float = 0.0
    tilt: float = 0.0
    pan_velocity: float = 0.0
    tilt_velocity: float = 0.0

    def after(self, seconds: float) -> Pose:
        """Carry the pose on at its present rates."""
        return Pose(
            Header(self.header.nanoseconds + round(seconds * 1e9), self.header.frame_id),
            self.pan + self.pan_velocity * seconds,
            self.tilt + self.tilt_velocity * seconds,
            self.pan_velocity,
            self.tilt_velocity,
        )


class Head(Protocol):
    """A gimbal. No method may block."""

    def drive(self, pan_velocity: float, tilt_velocity: float, now: float) -> None:
        """Turn at these rates until told otherwise. Zeros stop it."""

    def pose(self, now: float) -> Pose:
        """Return the latest known angles."""


class Driver:
    """Passes on only sound commands, and stops the head when they cease.

    `now` is the clock that stamps messages. `steady` is one that cannot stall or jump.
    """

    def __init__(self, head: Head, max_speed: float, timeout: float = STALE) -> None:
        self.head = head
        self._max_speed, self._timeout = max_speed, timeout
        self._deadline = math.inf

    def command(self, command: Command, now: float, steady: float) -> None:
        """Obey a command, or raise ValueError. A zero stamp means now."""
        rates = command.pan_velocity, command.tilt_velocity
        if not all(map(math.isfinite, rates)):
            raise ValueError(f"its rates {rates} are not finite")
        age = now - command.header.time if command.header.nanoseconds else 0
        if abs(age) > self._timeout:
            when = f"{age:.2f} s old" if age > 0 else f"{-age:.2f} s in the future"
            raise ValueError(f"its stamp is {when}, and the timeout is {self._timeout} s")
        pan, tilt = (min(max(rate, -self._max_speed), self._max_speed) for rate in rates)
        self.head.drive(pan, tilt, now)
        self._deadline = steady + self._timeout if pan or tilt else math.inf

    def watch(self, now: float, steady: float) -> bool:
        """Stop a moving head whose last command is stale, and say whether that happened."""
        if expired := steady >= self._deadline:
            self.stop(now)
        return expired

    def stop(self, now: float) -> None:
        """Stop the head."""
        self._deadline = math.inf
        self.head.drive(0.0, 0.0, now)
