"""The usual controller, at its best: a PID on the target's offset, with gains found by search."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retina_ros.devices.motors import Motors, SimulatedHead
from retina_ros.evaluating.loop import CAMERA, FPS, Moment, pointing_errors
from retina_ros.gaze.sight import Bearing, Sight

Gains = tuple[float, ...]  # proportional, integral and derivative

_GRID = ((1, 2, 3, 4, 5, 6.5), (0.1, 2, 4, 7, 10, 14), (0.02, 0.2, 0.4, 0.6, 0.8))
_SMOOTHING = 0.5  # share of each new difference that enters the derivative


def best_pid(
    moments: Sequence[Moment], motors: Motors, scored: slice
) -> tuple[Gains, NDArray[np.float64]]:
    """Return the gains with the least median error on this very trial, and their errors.

    The PID gets the trial's own detections, as directions in the room, so it never loses sight.
    """
    sightings = [
        Sight(CAMERA, m.pose, 1).bearing(m.target.x, m.target.y) if m.target.found else None
        for m in moments
    ]
    truths = [moment.bearing for moment in moments]
    errors: dict[Gains, NDArray[np.float64]] = {}

    def cost(gains: Gains) -> float:
        if gains not in errors:
            errors[gains] = _replay(sightings, truths, motors, gains)
        return float(np.median(errors[gains][scored]))

    best: Gains = min(itertools.product(*_GRID), key=cost)
    for ratio in (1.25, 1.25, 1.1, 1.1):  # finer grids about the best
        finer = ((gain / ratio, gain, gain * ratio) for gain in best)
        best = min(itertools.product(*finer), key=cost)
    return best, errors[best]


def _replay(
    sightings: list[Bearing | None], truths: list[Bearing], motors: Motors, gains: Gains
) -> NDArray[np.float64]:
    head, poses = SimulatedHead(motors), []
    terms = [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]  # each axis's error, its integral and derivative
    for index, sighting in enumerate(sightings):
        poses.append(pose := head.pose(index / FPS))
        if sighting:
            for axis, error in zip(
                terms, (sighting[0] - pose.pan, sighting[1] - pose.tilt), strict=True
            ):
                change = _SMOOTHING * ((error - axis[0]) * FPS - axis[2])
                axis[:] = error, axis[1] + error / FPS, axis[2] + change
            pan, tilt = (gains[0] * p + gains[1] * i + gains[2] * d for p, i, d in terms)
            head.drive(pan, tilt, index / FPS)
    return pointing_errors(poses, truths)
