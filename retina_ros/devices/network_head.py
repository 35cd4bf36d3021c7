"""A network camera's motors, made to look like any other head."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

import numpy as np

from retina_ros.devices.calibration import Axis, Calibration
from retina_ros.devices.heads import Condition
from retina_ros.devices.link import Link, Report
from retina_ros.devices.motors import Motors, SimulatedHead
from retina_ros.devices.poses import Pose, PoseHistory
from retina_ros.devices.remote import Remote
from retina_ros.retina.angles import wrap
from retina_ros.retina.records import Header

# What is assumed of a camera that has not been calibrated.
USUAL_VIDEO_DELAY = 0.15  # s
_USUAL_COMMAND_DELAY = 0.1  # s
_USUAL_TOP_SPEED = 1.5  # rad/s

_SETTLING = 1.0  # s over which the reckoned angles are drawn to the reported ones
_LOST_TOUCH = 2.0  # s without a report, after which the next is believed at once


class NetworkHead:
    """Turns rates into the device's speeds, and reckons its angles from what was really sent.

    Reports of position come too seldom and too late to steer by, so they only correct the drift.
    With no calibration, `max_zoom` stands in for a longest zoom that the camera does not state.
    """

    def __init__(
        self,
        remote: Remote,
        calibration: Calibration | None,
        max_zoom: float,
        steady: Callable[[], float] = time.monotonic,
    ) -> None:
        self._remote, self._calibration, self._max_zoom, self._steady = (
            remote,
            calibration,
            max_zoom,
            steady,
        )
        self._delay = calibration.command_delay if calibration else _USUAL_COMMAND_DELAY
        self._model = SimulatedHead(Motors(math.inf, 20.0, math.inf, math.inf, self._delay))
        self._reckoned = PoseHistory()
        self._offset, self._reported_offset = np.zeros(2), np.zeros(2)
        self._time, self._reported = steady(), -math.inf
        self._zoom, self._sent = 1.0, self._time
        self._axes = (
            (calibration.pan, calibration.tilt) if calibration else _usual_axes(remote.link)
        )

    @property
    def description(self) -> str:
        """What and where it is."""
        return self._remote.description

    def drive(self, pan_velocity: float, tilt_velocity: float, now: float) -> None:
        """Ask for the nearest speeds that the device has."""
        (pan, tilt), steps = self._axes, self._remote.link.steps
        self._remote.want((pan.share(pan_velocity, steps[0]), tilt.share(tilt_velocity, steps[1])))

    def pose(self, now: float) -> Pose:
        """Return the reckoned angles. With no report of position, zero is where it started."""
        reports, before = [], self._time
        while self._remote.events:
            event = self._remote.events.popleft()
            if isinstance(event.what, Report):
                reports.append((event.time, event.what))
            else:
                self._time, self._sent = max(self._time, event.time), event.time
                pan, tilt = (
                    axis.rate(share) for axis, share in zip(self._axes, event.what, strict=True)
                )
                self._model.drive(pan, tilt, self._time)
        self._time = max(self._time, self._steady())
        self._reckoned.add(pose := self._model.pose(self._time))
        for made, report in reports:
            self._take(made, report)
        self._offset += (self._reported_offset - self._offset) * min(
            (self._time - before) / _SETTLING, 1
        )
        pan, tilt = np.add(self._offset, (pose.pan, pose.tilt)).tolist()
        return Pose(Header.at(now), pan, tilt, pose.pan_velocity, pose.tilt_velocity)

    def condition(self, now: float) -> Condition:
        """Say how the head is, and how far its reckoning can be trusted."""
        measured, uncertainty = self._reported > -math.inf, _USUAL_COMMAND_DELAY + USUAL_VIDEO_DELAY
        if known := self._calibration:
            uncertainty = 0.03 + 0.15 * (known.command_delay + known.video_delay)
        problem = str(self._remote.problem or "")
        timing = {"interval": self._remote.gap, "beat": now - max(self._steady() - self._sent, 0)}
        return Condition(
            Header.at(now), problem, measured, self._zoom, self._delay, uncertainty, **timing
        )

    def close(self) -> None:
        """Stop, and hang up."""
        self._remote.close()

    def _take(self, made: float, report: Report) -> None:
        link, known = self._remote.link, self._calibration
        if not known and link.speeds and len(self._axes[0].shares) != 2 * len(link.speeds):
            self._axes = _usual_axes(link)  # it has connected since they were guessed
        if report.zoom is not None:
            share = min(max(report.zoom, 0), 1)
            self._zoom = 1 + share * ((link.max_zoom or self._max_zoom) - 1)
            if known and known.zoom_shares:
                self._zoom = math.exp(
                    np.interp(share, known.zoom_shares, np.log(known.magnifications))
                )
        if report.position and all(axis.radians for axis in self._axes):
            pose = self._reckoned.at(made)
            pan, tilt = (
                a.radians * at + a.offset for a, at in zip(self._axes, report.position, strict=True)
            )
            turns = self._offset[0] + wrap(pan - pose.pan - self._offset[0])
            self._reported_offset = np.array([turns, tilt - pose.tilt])
            if made - self._reported > _LOST_TOUCH:
                self._offset = self._reported_offset.copy()
            self._reported = made


def _usual_axes(link: Link) -> tuple[Axis, Axis]:
    """Assume the protocol's own signs, right and up, and the device's speeds if it lists them."""
    axes = []
    for steps, radians in zip(link.steps, link.radians or (0.0, 0.0), strict=True):
        least = max(1 / steps, 0.01)
        side = link.speeds or [(least, least * _USUAL_TOP_SPEED), (1.0, _USUAL_TOP_SPEED)]
        points = [(-share, rate) for share, rate in side[::-1]] + [(s, -rate) for s, rate in side]
        shares, rates = zip(*points, strict=True)
        axes.append(Axis(shares, rates, radians))
    return axes[0], axes[1]
