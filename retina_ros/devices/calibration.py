"""What `retina calibrate` learns of a pan-tilt camera, and its file (see docs/formats.md)."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from retina_ros.devices import documents

FORMAT_VERSION = 1
LONGEST_DELAY = 2.0  # s


@dataclass(frozen=True)
class Axis:
    """How one axis answers, in the picture's own sense: positive looks left, or down.

    `rates` (rad/s) are at `shares` of top speed, which rise, and leave out those too small to
    move it. If its position is known, the angle is `radians` for each unit, plus `offset`.
    """

    shares: tuple[float, ...]
    rates: tuple[float, ...]
    radians: float = 0.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        shares, rates = np.array(self.shares), np.array(self.rates)
        if len(shares) != len(rates) or len(shares) < 2:
            raise ValueError("an axis needs as many rates as shares, and at least two")
        if not (np.all(np.diff(shares) > 0) and -1 <= shares[0] < 0 < shares[-1] <= 1):
            raise ValueError("an axis's shares must rise from below 0 to above it, within ±1")
        sign = np.sign(rates[-1])
        if np.any(np.diff(rates * sign) < 0) or np.any(rates * sign * shares <= 0):
            raise ValueError("an axis's rates must grow with its shares, and none be zero")

    def rate(self, share: float) -> float:
        """Return the rate at a share of top speed."""
        return float(np.interp(share, self.shares, self.rates)) if share else 0.0

    def share(self, rate: float, steps: int) -> float:
        """Return the nearest of a device's `steps` speeds to a rate, clear of its dead band."""
        side = [(abs(r), s) for s, r in zip(self.shares, self.rates, strict=True) if r * rate > 0]
        side.sort(key=lambda point: abs(point[1]))
        if not side or abs(rate) < side[0][0] / 2:
            return 0.0
        speeds, shares = zip(*side, strict=True)
        return round(float(np.interp(abs(rate), speeds, shares)) * steps) / steps


@dataclass(frozen=True)
class Calibration:
    """A camera and its head. The zoom table gives magnifications, and may be empty."""

    fov_deg: float
    command_delay: float
    video_delay: float
    pan: Axis
    tilt: Axis
    zoom_shares: tuple[float, ...] = ()
    magnifications: tuple[float, ...] = ()

    def to_bytes(self) -> bytes:
        """Return the content of a calibration file."""
        content = {"version": FORMAT_VERSION, **_plain(dataclasses.asdict(self))}
        return yaml.safe_dump(content, sort_keys=False, default_flow_style=None).encode()

    @classmethod
    def load(cls, path: str | Path) -> Calibration:
        """Read a calibration file."""
        with documents.reading(path, "file from `retina calibrate`") as document:
            if (version := documents.number(document, "version")) != FORMAT_VERSION:
                raise ValueError(
                    f"it has format version {version:g}, and this release reads {FORMAT_VERSION}"
                )
            zooms, sizes = (
                documents.numbers(document, key) for key in ("zoom_shares", "magnifications")
            )
            if len(zooms) != len(sizes) or np.any(np.diff(zooms) <= 0) or np.any(sizes < 0.5):
                raise ValueError("zoom_shares must rise, each with a magnification of 1 or more")
            return cls(
                documents.number(document, "fov_deg", 1, 170),
                documents.number(document, "command_delay", 0, LONGEST_DELAY),
                documents.number(document, "video_delay", 0, LONGEST_DELAY),
                _axis(document, "pan"),
                _axis(document, "tilt"),
                tuple(zooms.tolist()),
                tuple(sizes.tolist()),
            )


def _axis(document: Any, name: str) -> Axis:
    shares, rates = (
        documents.numbers(document, f"{name}.{key}").tolist() for key in ("shares", "rates")
    )
    radians, offset = (documents.number(document, f"{name}.{key}") for key in ("radians", "offset"))
    return Axis(tuple(shares), tuple(rates), radians, offset)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else float(f"{value:.6g}")
