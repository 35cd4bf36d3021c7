"""The moves that calibration makes, and what it works out from them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retina_ros.calibrating import vision
from retina_ros.calibrating.rig import Rig
from retina_ros.devices.calibration import LONGEST_DELAY, Axis, Calibration
from retina_ros.devices.heads import STILL
from retina_ros.devices.lens import Lens
from retina_ros.devices.link import Report

_SHARES = (0.03, 0.07, 0.12, 0.18, 0.26, 0.36, 0.48, 0.62, 0.8, 1.0)
_ZOOMS = (0.05, 0.12, 0.22, 0.35, 0.5, 0.65, 0.8, 0.9, 1.0)
_DEADEST = 0.4  # the widest dead band that is believed
_MOVING = 0.4  # s
_UNMOVED = 0.002  # rad


@dataclass(frozen=True)
class _Move:
    """One move as the picture showed it, and as the device reported it, if it does."""

    share: float
    angle: float
    rate: float
    roll: float  # about the optical axis, which a pan gives when the camera looks up or down
    seen_after: float  # s from the command
    units: float
    reported_after: float


class Procedure:
    """Turns each axis out and back at rising speeds, then steps through the zoom."""

    def __init__(
        self, rig: Rig, lens: Lens, max_speed: float, say: Callable[[str], object]
    ) -> None:
        self._rig, self._max_speed, self._say = rig, max_speed, say
        self._camera = lens.pinhole(*rig.size)
        self._resting = 0.6 + LONGEST_DELAY / 2  # until the delay is known
        self._report = Report()

    def run(self) -> Calibration:
        """Calibrate at the widest view. The head and the zoom end about where they began."""
        self._film(STILL, 0, 0.5)
        zoom, level = self._report.zoom, self._report.position
        try:
            if zoom:
                self._zoom_to(0)
            pans, tilts = self._climb(0, "pan"), self._climb(1, "tilt")
            zooms = self._sweep_zoom() if zoom is not None else {}
        finally:
            if zoom is not None:
                self._rig.remote.zoom(zoom)
        # A pan turns about the vertical, which shows how far from level the camera looks.
        sine = -sum(m.roll * m.angle for m in pans) / sum(m.angle**2 for m in pans)
        pan, tilt = _axis(pans), _axis(tilts)
        if level and tilt.radians:
            offset = math.asin(min(max(sine, -1), 1)) - tilt.radians * level[1]
            tilt = Axis(tilt.shares, tilt.rates, tilt.radians, offset)
        # The time that a motor takes to speed up passes for delay, so only the slower moves count.
        slow = sorted(pans + tilts, key=lambda move: abs(move.rate))[
            : max(4, len(pans + tilts) // 2)
        ]
        total = min(max(float(np.median([move.seen_after for move in slow])), 0), LONGEST_DELAY)
        reported = [move.reported_after for move in slow if math.isfinite(move.reported_after)]
        command = min(max(float(np.median(reported)) if reported else total / 2, 0), total)
        fov = math.degrees(2 * math.atan(self._camera.width / 2 / self._camera.fx))
        return Calibration(
            fov, command, total - command, pan, tilt, tuple(zooms), tuple(zooms.values())
        )

    def _film(
        self, speeds: tuple[float, float], moving: float, resting: float
    ) -> tuple[Any, Any, Any]:
        """Return the pictures, the times of commands and the reports of position."""
        events = self._rig.remote.events
        events.clear()
        pictures = self._rig.film(speeds, moving, resting)
        if len(pictures) < 3:
            raise ValueError(f"only {len(pictures)} frames came in {moving + resting:.1f} s")
        happened = [events.popleft() for _ in range(len(events))]
        reports = [(event.time, event.what) for event in happened if isinstance(event.what, Report)]
        self._report = reports[-1][1] if reports else self._report
        sent = [event.time for event in happened if event.what == speeds][:1]
        sent += [event.time for event in happened if event.what == STILL][:1]
        return (
            pictures,
            sent,
            [(time, report.position) for time, report in reports if report.position],
        )

    def _climb(self, axis: int, name: str) -> list[_Move]:
        steps = self._rig.remote.link.steps[axis]
        moves: list[_Move] = []
        for share in sorted({max(1, round(share * steps)) / steps for share in _SHARES}):
            if moves and abs(moves[-1].rate) * share / abs(moves[-1].share) > self._max_speed:
                break
            if not moves and share > _DEADEST:  # the picture may be frozen, or another camera's
                break
            pair = [self._move(axis, share), self._move(axis, -share)]
            self._say(
                f"{name} at {share:4.0%}: "
                + ", ".join(f"{m.rate if m else 0:+.3f}" for m in pair)
                + " rad/s"
            )
            moves += [move for move in pair if move]
        if len({move.share > 0 for move in moves}) < 2:
            raise ValueError(
                f"the {name} axis was not seen to move both ways: is it at an end stop, "
                "or is this another camera's video?"
            )
        return moves

    def _move(self, axis: int, share: float) -> _Move | None:
        start = self._report.position
        pictures, sent, positions = self._film(
            (0.0, share) if axis else (share, 0.0), _MOVING, self._resting
        )
        times, images = zip(*pictures, strict=True)
        turns = [vision.turn(*pair, self._camera) for pair in itertools.pairwise(images)]
        roll, down, left = np.cumsum([np.zeros(3), *turns], axis=0).T
        angles = down if axis else np.copysign(np.hypot(left, roll), left)
        if abs(angles[-1]) < _UNMOVED or len(sent) < 2:
            return None
        middle = sum(sent) / 2
        rate, halfway = _ramp(np.array(times), angles, sent[1] - sent[0])
        self._resting = min(self._resting, max(halfway - middle, 0) + 0.35)
        units, reported = 0.0, math.nan
        if start and positions and (units := positions[-1][1][axis] - start[axis]):
            when, where = np.array([(time, at[axis] - start[axis]) for time, at in positions]).T
            reported = _ramp(when, where, sent[1] - sent[0])[1] - middle
        return _Move(share, angles[-1], rate, roll[-1], halfway - middle, units, reported)

    def _zoom_to(self, share: float) -> NDArray[Any]:
        self._rig.remote.zoom(share)
        for _ in range(20):
            before = self._report.zoom
            pictures = self._film(STILL, 0, self._resting)[0]
            if self._report.zoom == before:
                break
        return pictures[-1][1]

    def _sweep_zoom(self) -> dict[float, float]:
        picture, reached, table = self._film(STILL, 0, 0.5)[0][-1][1], self._report.zoom or 0.0, {}
        table[reached] = 1.0
        for share in _ZOOMS:
            closer, now = self._zoom_to(share), self._report.zoom or 0.0
            if now <= reached:
                break
            if not (ratio := vision.magnification(picture, closer)):
                self._say(f"zoom at {now:4.0%}: too little detail, so the rest is extrapolated")
                first = max(zoom for zoom in table if zoom < reached) if len(table) > 1 else None
                if first is not None:
                    growth = (table[reached] / table[first]) ** (1 / (reached - first))
                    table[1.0] = table[reached] * growth ** (1 - reached)
                break
            table[now], picture, reached = table[reached] * ratio, closer, now
            self._say(f"zoom at {now:4.0%}: {table[now]:.2f}×")
        return table if len(table) > 1 else {}


def _ramp(times: NDArray[Any], values: NDArray[Any], duration: float) -> tuple[float, float]:
    """Return the steady rate of a move from 0 to its last value, and the time it was halfway."""
    progress = values / values[-1]
    steady = (progress > 0.15) & (progress < 0.85)
    if steady.sum() < 4:  # too few for a slope, so take the motor to have run as long as asked
        halfway = times[steady] + (0.5 - progress[steady]) * duration
        crossing = np.interp(0.5, np.maximum.accumulate(progress), times)
        return values[-1] / duration, float(np.mean(halfway) if steady.any() else crossing)
    slope, offset = np.polyfit(progress[steady] - 0.5, times[steady] - times[0], 1)
    return values[-1] / slope, float(times[0] + offset)


def _axis(moves: list[_Move]) -> Axis:
    """Make a curve that never slows as the share grows, and find the scale of the position."""
    sign = np.sign(sum(move.share * move.angle for move in moves))
    points = []
    for way in (-1, 1):
        side = [move for move in moves if move.share * way > 0]
        speeds = np.maximum.accumulate([abs(move.rate) for move in side])
        points += [
            (move.share, way * sign * speed) for move, speed in zip(side, speeds, strict=True)
        ]
    shares, rates = zip(*sorted(points), strict=True)
    # The larger moves are the more exact, and a median passes over one that crossed ±180°.
    larger = sorted(moves, key=lambda move: abs(move.angle))[len(moves) // 2 :]
    units = float(np.median([move.units / move.angle for move in larger]))
    return Axis(shares, rates, 1 / units if units else 0.0)
