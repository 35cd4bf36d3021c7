"""Baxter's wrist as a gimbal: w0 pans about the forearm, w1 tilts and w2 rolls the picture."""

from __future__ import annotations

import math

from retina_ros.devices.driver import limit
from retina_ros.devices.heads import Rates
from retina_ros.devices.poses import Pose
from retina_ros.retina.records import Header

JOINTS = ("w0", "w1", "w2")

# The URDF's limits, less a margin.
_W0_TRAVEL, _W1_LOW, _W1_HIGH, _TOP_SPEED = 3.0, -1.52, 2.04, 4.0
_STRAIGHT = 0.15  # rad of w1 within which w0 hardly steers, and mostly spins the picture
_BRAKING = 0.35  # s


def pose(header: Header, angles: tuple[float, ...], rates: tuple[float, ...]) -> Pose:
    """Return the gimbal's pose. Tilt is 0 with the camera at right angles to the forearm.

    Bent the other way, the wrist is the same gimbal turned half round, and upside down.
    """
    (w0, w1, w2), side = angles, _side(angles[1])
    half_turn = math.pi * (side < 0)
    return Pose(
        header, w0 + half_turn, abs(w1) - math.pi / 2, rates[0], side * rates[1], w2 + half_turn
    )


def joint_rates(angles: tuple[float, ...], rates: Rates) -> tuple[float, float, float]:
    """Return the rates of w0, w1 and w2. They keep within limits, and keep the wrist bent."""
    (w0, w1, _), side = angles, _side(angles[1])
    low, high = (_STRAIGHT, _W1_HIGH) if side > 0 else (_W1_LOW, -_STRAIGHT)
    return (
        limit(rates[0], w0, -_W0_TRAVEL, _W0_TRAVEL, _TOP_SPEED, _BRAKING),
        limit(side * rates[1], w1, low, high, _TOP_SPEED, _BRAKING),
        0.0,
    )


def _side(w1: float) -> int:
    return 1 if w1 >= 0 else -1
