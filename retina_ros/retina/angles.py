"""Pan and tilt angles, in radians. Positive pan looks left and positive tilt down (REP 103)."""

from __future__ import annotations

import math
from typing import Any

Ray = tuple[float, float, float]


def direction(pan: float, tilt: float) -> Ray:
    """Return the unit vector along which a head at these angles looks."""
    return math.cos(tilt) * math.cos(pan), math.cos(tilt) * math.sin(pan), -math.sin(tilt)


def angles(ray: Ray) -> tuple[float, float]:
    """Return the pan and tilt that look along a ray."""
    return math.atan2(ray[1], ray[0]), math.atan2(-ray[2], math.hypot(ray[0], ray[1]))


def to_world(
    ray: tuple[Any, Any, Any], pan: float, tilt: float, roll: float = 0
) -> tuple[Any, Any, Any]:
    """Turn a ray, or arrays of rays, from the camera's axes to those of the head's base."""
    y, z = _turn(ray[1], ray[2], roll)
    x, z = _turn(ray[0], z, -tilt)
    return (*_turn(x, y, pan), z)


def to_camera(ray: Ray, pan: float, tilt: float, roll: float = 0) -> Ray:
    """Turn a ray from the axes of the head's base to the camera's."""
    x, y = _turn(ray[0], ray[1], -pan)
    x, z = _turn(x, ray[2], tilt)
    return (x, *_turn(y, z, -roll))


def wrap(angle: float) -> float:
    """Return the same direction within ±π."""
    return math.remainder(angle, math.tau)


def _turn(a: Any, b: Any, angle: float) -> tuple[Any, Any]:
    cos, sin = math.cos(angle), math.sin(angle)
    return a * cos - b * sin, a * sin + b * cos
